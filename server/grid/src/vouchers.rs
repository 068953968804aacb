//! Which tickets vouched for the advice that may still be in use, so that a ban can revoke it.

use std::collections::VecDeque;
use std::time::Duration;

use npcgrid_protocol::{Job, JobId};

use crate::TicketId;

/// How long advice is taken to be in use: that which newer advice replaces, and the rest.
const LIFETIMES: [Duration; 2] = [Duration::from_secs(15), Duration::from_secs(600)];
/// The most vouchers of each sort. Past it, the oldest are forgotten.
const MAX_VOUCHERS: usize = 1 << 15;

#[derive(Debug, Clone, Copy)]
struct Voucher {
    ends_at: Duration,
    job: JobId,
    ticket: TicketId,
}

#[derive(Debug, Default)]
pub(crate) struct Vouchers([VecDeque<Voucher>; 2]);

impl Vouchers {
    pub fn add(&mut self, now: Duration, job: &Job, ticket: TicketId) {
        let sort = usize::from(!job.droppable);
        let queue = &mut self.0[sort];
        while queue.len() >= MAX_VOUCHERS || queue.front().is_some_and(|old| old.ends_at < now) {
            queue.pop_front();
        }
        queue.push_back(Voucher { ends_at: now + LIFETIMES[sort], job: job.id, ticket });
    }

    /// Forgets the jobs that `ticket` vouched for, and returns them, newest first.
    pub fn take(&mut self, ticket: TicketId) -> Vec<JobId> {
        let its = self.0.iter().flatten().filter(|voucher| voucher.ticket == ticket);
        let mut jobs = Vec::from_iter(its.map(|voucher| voucher.job));
        jobs.sort_unstable_by(|a, b| b.cmp(a));
        self.forget(&jobs);
        jobs
    }

    /// Forgets `jobs`, which are listed newest first, so that none is revoked twice.
    pub fn forget(&mut self, jobs: &[JobId]) {
        let stays = |voucher: &Voucher| jobs.binary_search_by(|job| voucher.job.cmp(job)).is_err();
        self.0.iter_mut().for_each(|queue| queue.retain(stays));
    }
}
