//! The server's own CPU: what it costs, and whose turn it is.

use std::time::Duration;

use npcgrid_protocol::JobId;

use super::Grid;
use crate::meter::Reading;
use crate::work_queue::WorkQueue;

impl Grid {
    /// The CPU time so far of the threads that ship and that compute, and the `handshakes` that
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
            work: self.local.work_done() + self.referee_work(),
            jobs: self.totals.jobs_submitted,
            replicas: self.totals.replicas_sent,
            bytes: self.totals.bytes_sent,
            handshakes,
        };
        self.prices = self.meter.read(reading, self.pool.worker_count());
        let unit_nanos = self.prices.unit_nanos;
        self.queues().into_iter().for_each(|queue| queue.reprice(now, unit_nanos));
    }

    /// The next job that a budget lets start.
    pub(super) fn start_computing(&mut self, now: Duration) -> Option<JobId> {
        self.queues().into_iter().find_map(|queue| queue.start(now))
    }

    pub(super) fn referee_work(&self) -> u64 {
        self.disputes.work_done() + self.audits.work_done()
    }

    /// The most urgent first.
    pub(super) fn queues(&mut self) -> [&mut WorkQueue; 3] {
        [&mut self.disputes, &mut self.local, &mut self.audits]
    }
}
