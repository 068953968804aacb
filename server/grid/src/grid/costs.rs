//! The server's own CPU: what it costs, and whose turn it is.

use std::sync::Arc;
use std::time::Duration;

use npcgrid_protocol::JobId;

use super::{Action, Grid};
use crate::budget::Budget;
use crate::meter::Reading;

impl Grid {
    /// The CPU time so far of the threads that ship and that compute built-in jobs, and the `handshakes` that
    /// the first has made. The prices are fitted to them, and should be about once a second.
    /// Otherwise they stay as they were given.
    pub fn handle_cpu(
        &mut self,
        now: Duration,
        network_cpu: Duration,
        advisor_cpu: Duration,
        handshakes: u64,
    ) {
        let reading = Reading {
            at: now,
            network_cpu,
            advisor_cpu,
            work: self.budgets().iter().map(|budget| budget.built_in.work_done()).sum(),
            jobs: self.totals.jobs_submitted,
            replicas: self.totals.replicas_sent,
            bytes: self.totals.bytes_sent,
            handshakes,
        };
        self.prices = self.meter.read(reading, self.pool.worker_count());
        let unit_nanos = self.prices.unit_nanos;
        self.budgets().into_iter().for_each(|budget| budget.built_in.reprice(now, unit_nanos));
    }

    /// Starts the jobs that the budgets allow.
    pub(super) fn start_computing(&mut self, now: Duration) {
        while let Some(id) = self.next_to_start(now) {
            let job = Arc::clone(&self.jobs[&id].job);
            let action = if job.module.is_some() { Action::Run } else { Action::Compute };
            self.actions.push_back(action(job));
        }
    }

    fn next_to_start(&mut self, now: Duration) -> Option<JobId> {
        self.budgets().into_iter().find_map(|budget| budget.start(now))
    }

    /// The most urgent first.
    pub(super) fn budgets(&mut self) -> [&mut Budget; 3] {
        [&mut self.disputes, &mut self.local, &mut self.audits]
    }
}
