//! One share of the server's CPU, which built-in jobs and modules' jobs both draw on.

use std::time::Duration;

use npcgrid_protocol::{Job, JobId};

use crate::work_queue::{MAX_RUNNING, Pace, WorkQueue};

/// A quarter of a second is kept, so that a tick's jobs can start together.
const BUILT_IN: Pace =
    Pace { burst_seconds: 0.25, max_running: MAX_RUNNING, max_running_work: u64::MAX, threads: 1 };
/// A module's work is known only afterwards, so little is handed over before the last is paid for.
pub(crate) const LOCAL_MODULES: Pace =
    Pace { burst_seconds: 0.25, max_running: 32, max_running_work: 20_000_000, threads: 1 };
/// The referee's cases come at random, and a single one may take seconds of its budget.
pub(crate) const REFEREED_MODULES: Pace = Pace { burst_seconds: 10.0, ..LOCAL_MODULES };

/// Built-in jobs may use the whole budget, and modules get what they leave. So the two together
/// keep within it, and no route waits for a heavy job to be paid off.
#[derive(Debug)]
pub(crate) struct Budget {
    pub built_in: WorkQueue,
    /// Its units are nanoseconds of CPU time, as measured.
    pub modules: WorkQueue,
}

impl Budget {
    /// A budget of `share` of each of so many `threads`.
    pub fn new(share: f64, threads: usize, unit_nanos: f64, modules: Pace) -> Self {
        let share = share * threads as f64;
        let modules = Pace { threads, ..modules };
        Self {
            built_in: WorkQueue::new(share, unit_nanos, BUILT_IN),
            modules: WorkQueue::new(share, 1.0, modules),
        }
    }

    pub fn is_open(&self) -> bool {
        self.built_in.is_open()
    }

    pub fn queue_for(&mut self, job: &Job) -> &mut WorkQueue {
        if job.module.is_some() { &mut self.modules } else { &mut self.built_in }
    }

    pub fn work_done(&self) -> u64 {
        self.built_in.work_done() + self.modules.work_done()
    }

    /// The next job that may start now.
    pub fn start(&mut self, now: Duration) -> Option<JobId> {
        self.built_in.start(now).or_else(|| self.modules.start(now))
    }

    pub fn next_start(&self) -> Option<Duration> {
        self.built_in.next_start().into_iter().chain(self.modules.next_start()).min()
    }

    /// Settles up for a built-in job, if it ran on this budget.
    pub fn finish_built_in(
        &mut self,
        now: Duration,
        id: JobId,
        work: Option<u64>,
        unit_nanos: f64,
    ) {
        if let Some(work) = self.built_in.finish(id, work) {
            self.modules.charge(now, work as f64 * unit_nanos);
        }
    }
}
