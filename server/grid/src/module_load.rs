//! The jobs of modules that one worker holds.
//!
//! They are counted apart from its built-in jobs, which overtake them on the link and on the worker.
//! Otherwise one slow module would make the worker seem too slow for routes.

use std::time::Duration;

use npcgrid_protocol::link::module::MAX_QUEUED_RUNS;

/// A worker with this many bytes unanswered gets no more, so that they never fill QUIC's send window.
const MAX_OUTSTANDING_BYTES: usize = 192 << 10;
/// Beside its round trip, a worker is given this much work ahead, so that it is never left idle.
const LEAD: Duration = Duration::from_millis(20);
/// How long a worker gets no such job after it has declined one, or let one expire.
const REST: Duration = Duration::from_secs(1);
/// How much of its slowest answer is remembered with each one that follows.
const SLOWEST_MEMORY: f64 = 0.9;

#[derive(Debug, Default)]
pub(crate) struct ModuleLoad {
    jobs: usize,
    bytes: usize,
    work: Duration,
    rests_until: Duration,
    slowest_answer: Duration,
}

impl ModuleLoad {
    pub fn jobs(&self) -> usize {
        self.jobs
    }

    /// How long a new job would wait for one of the worker's `threads`.
    pub fn wait(&self, threads: usize) -> Duration {
        if self.jobs < threads { Duration::ZERO } else { self.work / threads.max(1) as u32 }
    }

    /// Whether a new job would start within `patience` of its arrival.
    pub fn has_room(&self, now: Duration, threads: usize, patience: Duration) -> bool {
        now >= self.rests_until
            && self.jobs < threads + MAX_QUEUED_RUNS
            && self.bytes < MAX_OUTSTANDING_BYTES
            && self.wait(threads) <= patience + LEAD
    }

    pub fn add(&mut self, bytes: usize, work: Duration) {
        self.jobs += 1;
        self.bytes += bytes;
        self.work += work;
    }

    pub fn remove(&mut self, bytes: usize, work: Duration) {
        self.jobs -= 1;
        self.bytes -= bytes;
        self.work -= work;
    }

    /// How long an answer may take before it is slower than this worker has lately been. Replacing
    /// a machine that is merely slow would only give the others more to do.
    pub fn patience(&self) -> Duration {
        2 * self.slowest_answer
    }

    pub fn note_answer(&mut self, taken: Duration) {
        self.slowest_answer = self.slowest_answer.mul_f64(SLOWEST_MEMORY).max(taken);
    }

    pub fn rest(&mut self, now: Duration) {
        self.rests_until = now + REST;
    }
}
