//! What an operator sees: the game's activity, the grid's status, and the workers.

use std::ffi::c_char;

use npcgrid_runtime::exhaustive::{
    ActivityFields, JobCountsFields, SourceCountsFields, StatusFields, WorkerStatusFields,
};

use super::handle::{Server, lock};
use crate::error::guard;
use crate::memory::{Out, OutList, chars};

/// The game as it is now, and totals since the server started. It can grow.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct Activity {
    /// The ticks so far, without those that were refused.
    pub ticks: u64,
    /// The sum of their `dt`s.
    pub game_time: f64,
    /// The seconds that they took, by the wall clock.
    pub tick_time: f64,
    /// NPCs, players and items.
    pub entities: u64,
    /// NPCs alone.
    pub npcs: u64,
    /// Orders to move that rested on workers' advice.
    pub steered_worker: u64,
    /// Those that rested on the server's own advice, or needed none.
    pub steered_local: u64,
    /// Those whose advice was missing or stale.
    pub steered_fallback: u64,
    /// Turns of kinds' advisors that came to nothing although no job failed.
    pub dropped_advice: u64,
}

/// Tells the size of the game, and what its ticks have cost and been advised by.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_activity(
    server: *mut Server,
    activity: *mut Activity,
    size: usize,
) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let (game, out) = unsafe { (lock(server)?, Out::growing("activity", activity, size)?) };
        let ActivityFields { ticks, game_time, entities, npcs, steered, tick_time, dropped_advice } =
            ActivityFields::of(game.server.activity());
        let SourceCountsFields { worker, local, fallback } = SourceCountsFields::of(steered);
        out.set(Activity {
            ticks,
            game_time: game_time.as_secs_f64(),
            tick_time: tick_time.as_secs_f64(),
            entities: entities as u64,
            npcs: npcs as u64,
            steered_worker: worker,
            steered_local: local,
            steered_fallback: fallback,
            dropped_advice,
        });
        Ok(())
    })
}

/// The grid as it is now, and totals since the server started. It can grow.
#[derive(Debug, Clone, Copy, PartialEq)]
#[repr(C)]
pub struct Status {
    /// Why nothing is being offloaded, as a fixed name such as "no_workers". Empty if all is well.
    pub hindrance: [c_char; 32],
    /// The same in a sentence, with the remedy.
    pub hindrance_message: [c_char; 256],
    /// The length of the list of `npcgrid_workers`.
    pub worker_count: u64,
    /// Jobs answered by workers.
    pub jobs_worker: u64,
    /// Jobs answered by the server itself.
    pub jobs_local: u64,
    /// Jobs that failed because there was nowhere to run them.
    pub jobs_unplaced: u64,
    /// Jobs that failed because a queue or a budget was full.
    pub jobs_shed: u64,
    /// Jobs that failed at their deadline.
    pub jobs_late: u64,
    /// Jobs that failed because replicas disagreed and the referee could not decide in time.
    pub jobs_disputed: u64,
    /// Jobs that failed because the server's advisor could not read them.
    pub jobs_refused: u64,
    /// Jobs answered by workers, and later found to be wrong or to rest on a banned ticket.
    pub jobs_revoked: u64,
    /// Bytes of glimpses and blobs sent to workers.
    pub bytes_sent: u64,
    /// Bytes of advice received from workers.
    pub bytes_received: u64,
    /// The local advisor's work, in units of about a nanosecond of one core.
    pub local_work: u64,
    /// The referee's work, in the same units.
    pub referee_work: u64,
    /// Replicas of jobs sent to workers.
    pub replicas_sent: u64,
    /// Agreed jobs that the referee checked all the same.
    pub audits: u64,
    /// Tickets that the referee banned.
    pub convictions: u64,
    /// Why the recording ended before it was told to. Empty if it did not.
    pub recording_fault: [c_char; 512],
    /// Why the state folder cannot be read or written. Empty while it can.
    pub state_fault: [c_char; 512],
    /// The length of the list of `npcgrid_advisors`.
    pub advisor_count: u64,
    /// Jobs that failed because their advisor had all the jobs under way that it may have.
    pub jobs_queue_full: u64,
    /// Jobs that a newer one replaced.
    pub jobs_replaced: u64,
    /// Jobs that failed because their module trapped.
    pub jobs_trapped: u64,
    /// Jobs that failed because their module used up its fuel.
    pub jobs_out_of_fuel: u64,
    /// Jobs that failed because their module asked for more memory than its limit.
    pub jobs_out_of_memory: u64,
    /// Jobs that failed because their module's advice was over the limit, or outside its memory.
    pub jobs_bad_advice: u64,
}

impl From<npcgrid::Status> for Status {
    fn from(status: npcgrid::Status) -> Self {
        let StatusFields {
            advisors,
            workers,
            banned_tickets: _,
            hindrance,
            jobs,
            bytes_sent,
            bytes_received,
            replicas_sent,
            audits,
            convictions,
            local_work,
            referee_work,
            recording_fault,
            state_fault,
        } = StatusFields::of(status);
        let JobCountsFields {
            worker,
            local,
            unplaced,
            shed,
            late,
            disputed,
            refused,
            revoked,
            queue_full,
            replaced,
            trapped,
            out_of_fuel,
            out_of_memory,
            bad_advice,
        } = JobCountsFields::of(jobs);
        Self {
            hindrance: chars(hindrance.map_or("", npcgrid::Hindrance::code)),
            hindrance_message: chars(&hindrance.map(|it| it.to_string()).unwrap_or_default()),
            worker_count: workers.len() as u64,
            jobs_worker: worker,
            jobs_local: local,
            jobs_unplaced: unplaced,
            jobs_shed: shed,
            jobs_late: late,
            jobs_disputed: disputed,
            jobs_refused: refused,
            jobs_revoked: revoked,
            bytes_sent,
            bytes_received,
            local_work,
            referee_work,
            replicas_sent,
            audits,
            convictions,
            recording_fault: chars(recording_fault.as_deref().unwrap_or_default()),
            state_fault: chars(state_fault.as_deref().unwrap_or_default()),
            advisor_count: advisors.len() as u64,
            jobs_queue_full: queue_full,
            jobs_replaced: replaced,
            jobs_trapped: trapped,
            jobs_out_of_fuel: out_of_fuel,
            jobs_out_of_memory: out_of_memory,
            jobs_bad_advice: bad_advice,
        }
    }
}

/// Tells what has become of the jobs so far, and why nothing is offloaded if that is so.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_status(
    server: *mut Server,
    status: *mut Status,
    size: usize,
) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let (game, out) = unsafe { (lock(server)?, Out::growing("status", status, size)?) };
        out.set(game.server.status().into());
        Ok(())
    })
}

/// Whether a worker gets jobs. More may be added.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub enum WorkerState {
    /// It gets its share.
    Active = 0,
    /// It is connected but has stopped answering.
    Silent = 1,
    /// Its ticket is banned.
    Banned = 2,
    /// It came without a ticket, and its replies do not count yet.
    Probation = 3,
}

same_numbers!(WorkerState: Active, Silent, Banned, Probation);

/// One worker. It can grow.
#[derive(Debug, Clone, Copy, PartialEq)]
#[repr(C)]
pub struct Worker {
    /// The name on its ticket. Several workers may share one.
    pub name: [c_char; 264],
    /// The smoothed seconds from sending it a job to its reply, or -1 if there are none.
    pub round_trip: f64,
    /// Jobs that it holds and has not answered.
    pub outstanding_jobs: u32,
    /// An `NpcgridWorkerState`.
    pub state: u8,
    /// Whether its advice needs no second opinion.
    pub trusted: bool,
    /// Zero.
    pub reserved: [u8; 2],
}

/// Lists each connected worker and each banned ticket. `size` is that of one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_workers(
    server: *mut Server,
    workers: *mut Worker,
    size: usize,
    capacity: usize,
    count: *mut usize,
) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let (game, out) = unsafe {
            (lock(server)?, OutList::growing("workers", workers, size, capacity, count)?)
        };
        let workers = game.server.status().workers.into_iter().map(WorkerStatusFields::of);
        out.fill(workers.map(
            |WorkerStatusFields { name, state, trusted, round_trip, outstanding_jobs }| Worker {
                name: chars(&name),
                round_trip: round_trip.map_or(-1.0, |time| time.as_secs_f64()),
                outstanding_jobs: outstanding_jobs as u32,
                state: state as u8,
                trusted,
                reserved: [0; 2],
            },
        ))
    })
}
