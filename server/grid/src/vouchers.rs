//! Which tickets vouched for the advice that may still be in use, so that a ban can revoke it.
//!
//! A job leaves only by being returned to the caller, who withdraws its advice. So no built-in advice
//! stays in use that cannot be traced to its voters.

use std::collections::VecDeque;
use std::num::NonZeroU32;
use std::time::Duration;

use npcgrid_protocol::{Job, JobId};
use rustc_hash::FxHashMap;

use crate::TicketId;

/// No advice that rests on a ticket's word stays in use for longer than this after its vote, by
/// the grid's clock.
pub const ADVICE_LIFETIME: Duration = Duration::from_secs(15 * 60);
/// The most votes that are kept for advice that newer advice replaces, for modules', and for the rest.
pub const MAX_VOTES: usize = 1 << 18;

/// From acceptance. It leaves a minute for the longest deadline, and one for the driver.
const KEPT: Duration = Duration::from_secs(ADVICE_LIFETIME.as_secs() - 120);
/// Advice is withdrawn in batches, since the engine goes through all its NPCs for each.
const BATCH_TIME: Duration = Duration::from_secs(60);
const BATCH_VOTES: usize = 4096;

#[derive(Debug, Clone, Copy)]
struct Vote {
    job: JobId,
    /// How many places before it the same ticket's last vote is, if that may still be kept.
    gap: Option<NonZeroU32>,
    /// The second at which its advice is withdrawn, unless it has been already.
    ends_at: Option<NonZeroU32>,
}

impl Vote {
    fn end(&self) -> Option<Duration> {
        self.ends_at.map(|second| Duration::from_secs(second.get().into()))
    }
}

/// Votes in the order of their jobs' acceptance. Each ticket's are linked, newest first.
#[derive(Debug, Default)]
struct Log {
    /// The first is for advice that stands.
    votes: VecDeque<Vote>,
    /// How many have left the front.
    dropped: u64,
    /// The number of each ticket's last vote.
    latest: FxHashMap<TicketId, u64>,
}

/// Where the votes for one job are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Voucher {
    log: usize,
    number: u64,
}

/// There are three logs, so that no flood of fields cuts the life of routes short, nor either of them
/// that of modules' advice.
#[derive(Debug, Default)]
pub(crate) struct Vouchers([Log; 3]);

impl Vouchers {
    /// Notes that `job` was accepted on the word of `tickets`, of which there must be one.
    pub fn add(
        &mut self,
        now: Duration,
        job: &Job,
        tickets: impl Iterator<Item = TicketId>,
    ) -> Voucher {
        let sort = if job.module.is_some() { 2 } else { usize::from(!job.droppable) };
        let Log { votes, dropped, latest } = &mut self.0[sort];
        let voucher = Voucher { log: sort, number: *dropped + votes.len() as u64 };
        let ends_at = NonZeroU32::new((now + KEPT).as_secs().try_into().unwrap_or(u32::MAX));
        for (ticket, number) in tickets.zip(voucher.number..) {
            let last = latest.insert(ticket, number).filter(|last| last >= dropped);
            let gap = last.and_then(|last| NonZeroU32::new((number - last) as u32));
            votes.push_back(Vote { job: job.id, gap, ends_at });
        }
        voucher
    }

    /// Forgets the jobs that `ticket` vouched for, and returns them.
    pub fn take(&mut self, ticket: TicketId) -> Vec<JobId> {
        let mut jobs = Vec::new();
        for log in &mut self.0 {
            let mut next = log.latest.remove(&ticket);
            while let Some(number) = next
                && let Some(place) = log.place_of(number)
            {
                next = log.votes[place].gap.map(|gap| number - u64::from(gap.get()));
                jobs.extend(log.void(place));
            }
        }
        jobs
    }

    /// Forgets one job.
    pub fn forget(&mut self, Voucher { log, number }: Voucher) {
        let log = &mut self.0[log];
        log.place_of(number).and_then(|place| log.void(place));
    }

    /// When [`take_oldest`](Self::take_oldest) will next have jobs, if no more are added.
    pub fn next_end(&self) -> Option<Duration> {
        self.0.iter().filter_map(|log| log.votes.front()?.end()).min()
    }

    /// Forgets the jobs for which there is no more time or room, and returns them.
    pub fn take_oldest(&mut self, now: Duration) -> Vec<JobId> {
        let mut jobs = Vec::new();
        for log in &mut self.0 {
            let ends_by = |log: &Log, at| log.votes.front().is_some_and(|it| it.end() <= Some(at));
            // It leaves room for the votes of the next job, so that the log never has to grow.
            if ends_by(log, now) || log.votes.len() > MAX_VOTES - 64 {
                while ends_by(log, now + BATCH_TIME) || log.votes.len() > MAX_VOTES - BATCH_VOTES {
                    jobs.extend(log.void(0));
                }
            }
        }
        jobs
    }
}

impl Log {
    fn place_of(&self, number: u64) -> Option<usize> {
        number.checked_sub(self.dropped).map(|place| place as usize)
    }

    /// Voids the vote at `place` and the others for its job, and returns the job if it stood.
    fn void(&mut self, place: usize) -> Option<JobId> {
        let Vote { job, ends_at, .. } = self.votes[place];
        ends_at?;
        let before = self.votes.range(..place).rev().take_while(|vote| vote.job == job).count();
        let its = self.votes.range_mut(place - before..).take_while(|vote| vote.job == job);
        its.for_each(|vote| vote.ends_at = None);
        while self.votes.front().is_some_and(|vote| vote.ends_at.is_none()) {
            self.votes.pop_front();
            self.dropped += 1;
        }
        Some(job)
    }
}
