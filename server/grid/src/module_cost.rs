//! What the jobs of one advisor cost, as learnt from those that have run.
//!
//! Nobody can tell from a glimpse how long a game's own code will take over it.

use std::time::Duration;

/// How much of the evidence is kept with each job: about the last ten count.
const MEMORY: f64 = 0.9;
/// The heaviest job is forgotten more slowly.
const PEAK_MEMORY: f64 = 0.99;
/// What an instance costs to make and to drop, in units of work.
const INSTANCE_WORK: f64 = 50_000.0;
/// A job is taken to be this heavy until one has run, so that the first go to workers one by one.
const FIRST_GUESS: Duration = Duration::from_millis(100);
/// A unit of work takes a nanosecond, until the server has timed more than about this many.
const PRIOR_WORK: f64 = 1e6;

/// Fading sums.
#[derive(Debug, Default)]
pub(crate) struct ModuleCost {
    jobs: f64,
    work: f64,
    peak_work: f64,
    /// Of the jobs that the server ran itself.
    timed_work: f64,
    timed_nanos: f64,
}

impl ModuleCost {
    /// A job burnt this much fuel.
    pub fn learn(&mut self, work: u64) {
        self.jobs = MEMORY * self.jobs + 1.0;
        self.work = MEMORY * self.work + work as f64;
        self.peak_work = (PEAK_MEMORY * self.peak_work).max(work as f64);
    }

    /// A job burnt this much fuel on the server, in this much CPU time.
    pub fn learn_timed(&mut self, work: u64, cpu: Duration) {
        self.learn(work);
        self.timed_work = MEMORY * self.timed_work + work as f64 + INSTANCE_WORK;
        self.timed_nanos = MEMORY * self.timed_nanos + cpu.as_nanos() as f64;
    }

    /// The CPU time that the server would need for a job of this much work.
    pub fn time_for(&self, work: f64) -> Duration {
        let unit_nanos = (self.timed_nanos + PRIOR_WORK) / (self.timed_work + PRIOR_WORK);
        Duration::from_nanos(((work + INSTANCE_WORK) * unit_nanos) as u64)
    }

    /// The time of a usual job.
    pub fn usual(&self) -> Duration {
        if self.jobs > 0.0 { self.time_for(self.work / self.jobs) } else { FIRST_GUESS }
    }

    /// The time of the heaviest recent job, if any has run.
    pub fn longest(&self) -> Option<Duration> {
        (self.jobs > 0.0).then(|| self.time_for(self.peak_work))
    }
}
