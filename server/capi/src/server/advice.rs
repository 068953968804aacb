//! What comes of the jobs that a game puts to its own advisors, and how those advisors fare.

use std::ffi::c_char;
use std::ptr;
use std::time::Duration;

use npcgrid_runtime::exhaustive::{AdvisorStatusFields, JobCountsFields};

use super::handle::{Server, lock};
use crate::error::{guard, guard_lookup};
use crate::memory::{OutList, chars};

/// Why a job ended without advice. More may be added.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub enum Failure {
    /// Neither workers nor the server could take it.
    Unplaced = 0,
    /// It was shed under load.
    Shed = 1,
    /// Its deadline passed.
    Late = 2,
    /// Its replicas disagreed, and the referee could not decide in time.
    Disputed = 3,
    /// The server could not run it.
    Refused = 4,
    /// Its advisor had all the jobs under way that it may have.
    QueueFull = 5,
    /// A newer job took its place.
    Replaced = 6,
    /// Its module panicked, overflowed its stack, or did something that WebAssembly forbids.
    Trapped = 7,
    /// Its module used up its fuel.
    OutOfFuel = 8,
    /// Its module asked for more memory than its limit.
    OutOfMemory = 9,
    /// Its module's advice was over the limit, or outside the module's memory.
    BadAdvice = 10,
}

same_numbers!(
    Failure: Unplaced, Shed, Late, Disputed, Refused, QueueFull, Replaced, Trapped, OutOfFuel,
    OutOfMemory, BadAdvice
);

/// How one job ended. It can grow.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct Advice {
    /// The game's id for the job.
    pub id: u64,
    /// The advisor's bytes, or null if it failed. They are valid until the server's next tick.
    pub bytes: *const u8,
    /// How many they are.
    pub length: usize,
    /// Whether there is no advice.
    pub has_failed: bool,
    /// An `NpcgridFailure`, if `has_failed`.
    pub failure: u8,
    /// An `NpcgridSource`: who computed the bytes.
    pub source: u8,
    /// Zero.
    pub reserved: [u8; 5],
}

impl From<&npcgrid::Advice> for Advice {
    fn from(&npcgrid::Advice { id, ref result, source, .. }: &npcgrid::Advice) -> Self {
        Self {
            id,
            bytes: result.as_ref().map_or(ptr::null(), Vec::as_ptr),
            length: result.as_ref().map_or(0, Vec::len),
            has_failed: result.is_err(),
            failure: result.as_ref().err().map_or(0, |&failure| failure as u8),
            source: source as u8,
            reserved: [0; _],
        }
    }
}

/// Lists the jobs that ended on the last tick. Each is listed on one tick only. `size` is that of one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_advice(
    server: *mut Server,
    advice: *mut Advice,
    size: usize,
    capacity: usize,
    count: *mut usize,
) -> i32 {
    guard_lookup(|| {
        // SAFETY: the caller keeps the contract.
        let (game, out) =
            unsafe { (lock(server)?, OutList::growing("advice", advice, size, capacity, count)?) };
        out.fill(game.server.advice().iter().map(Advice::from))
    })
}

/// Lists the ids of the jobs whose advice the last tick revoked, since it is no longer believed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_revoked(
    server: *mut Server,
    ids: *mut u64,
    capacity: usize,
    count: *mut usize,
) -> i32 {
    guard_lookup(|| {
        // SAFETY: the caller keeps the contract.
        let (game, out) = unsafe { (lock(server)?, OutList::new("ids", ids, capacity, count)?) };
        out.fill(game.server.revoked().iter().copied())
    })
}

/// One of the game's own advisors. Its totals run on across reloads. It can grow.
#[derive(Debug, Clone, Copy, PartialEq)]
#[repr(C)]
#[expect(missing_docs, reason = "its jobs are counted as those of the status are")]
pub struct Advisor {
    /// Its name in the settings.
    pub name: [c_char; 72],
    /// The first twelve digits of the hash of its module, data and limits.
    pub version: [c_char; 16],
    /// The workers that have this version, ready to run.
    pub workers: u64,
    /// Its jobs that have not ended.
    pub open_jobs: u64,
    /// The median of the seconds from job to advice, or -1 if there has been none.
    pub latency: f64,
    /// The 95th percentile of the same.
    pub latency_p95: f64,
    /// The seconds of CPU that the server has spent on it.
    pub cpu_spent: f64,
    /// An estimate of the seconds of the server's CPU that workers have saved. It may be negative.
    pub cpu_saved: f64,
    /// Its jobs by how they ended, as in `NpcgridStatus`.
    pub jobs_worker: u64,
    pub jobs_local: u64,
    pub jobs_unplaced: u64,
    pub jobs_shed: u64,
    pub jobs_late: u64,
    pub jobs_disputed: u64,
    pub jobs_refused: u64,
    pub jobs_revoked: u64,
    pub jobs_queue_full: u64,
    pub jobs_replaced: u64,
    pub jobs_trapped: u64,
    pub jobs_out_of_fuel: u64,
    pub jobs_out_of_memory: u64,
    pub jobs_bad_advice: u64,
}

impl From<npcgrid::AdvisorStatus> for Advisor {
    fn from(advisor: npcgrid::AdvisorStatus) -> Self {
        let AdvisorStatusFields {
            name,
            version,
            workers,
            open_jobs,
            jobs,
            latency,
            latency_p95,
            cpu_spent,
            cpu_saved,
        } = AdvisorStatusFields::of(advisor);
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
        let seconds = |time: Option<Duration>| time.map_or(-1.0, |time| time.as_secs_f64());
        Self {
            name: chars(&name),
            version: chars(&version),
            workers: workers as u64,
            open_jobs: open_jobs as u64,
            latency: seconds(latency),
            latency_p95: seconds(latency_p95),
            cpu_spent,
            cpu_saved,
            jobs_worker: worker,
            jobs_local: local,
            jobs_unplaced: unplaced,
            jobs_shed: shed,
            jobs_late: late,
            jobs_disputed: disputed,
            jobs_refused: refused,
            jobs_revoked: revoked,
            jobs_queue_full: queue_full,
            jobs_replaced: replaced,
            jobs_trapped: trapped,
            jobs_out_of_fuel: out_of_fuel,
            jobs_out_of_memory: out_of_memory,
            jobs_bad_advice: bad_advice,
        }
    }
}

/// Lists the game's own advisors, in the order of their names. `size` is that of one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_advisors(
    server: *mut Server,
    advisors: *mut Advisor,
    size: usize,
    capacity: usize,
    count: *mut usize,
) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let (game, out) = unsafe {
            (lock(server)?, OutList::growing("advisors", advisors, size, capacity, count)?)
        };
        out.fill(game.server.status().advisors.into_iter().map(Advisor::from))
    })
}
