//! A driver whose jobs are computed between ticks, so that a tick's CPU time holds none of that.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use cpu_time::ThreadTime;
use npcgrid::{Server, Settings, Status};
use npcgrid_advisor::Advisor;
use npcgrid_grid::Computed;
use npcgrid_protocol::{Job, Origin, Outcome};
use npcgrid_runtime::drivers::{Driver, compute, with_driver};

#[derive(Debug, Default)]
struct Queues {
    advisor: Advisor,
    jobs: Vec<Arc<Job>>,
    outcomes: VecDeque<Outcome>,
}

#[derive(Debug, Clone)]
pub(super) struct DeferredDriver {
    queues: Arc<Mutex<Queues>>,
    origin: Origin,
}

impl DeferredDriver {
    pub(super) fn server(settings: &Settings) -> (Server, Self) {
        Self::server_advised_by(Origin::Local, settings)
    }

    /// The same, with the advice passed off as `origin`'s.
    pub(super) fn server_advised_by(origin: Origin, settings: &Settings) -> (Server, Self) {
        let deferred = Self { queues: Arc::default(), origin };
        (with_driver(settings, Box::new(deferred.clone())), deferred)
    }

    /// Answers every job, for the next tick, and returns the CPU time that it took.
    pub(super) fn compute(&self) -> Duration {
        let mut total = Duration::ZERO;
        self.compute_each(|_, _, cpu| total += cpu);
        total
    }

    /// The same, but shows each job to `observe`, with its answer and its CPU time.
    pub(super) fn compute_each(&self, mut observe: impl FnMut(&Job, &Computed, Duration)) {
        let Queues { advisor, jobs, outcomes } = &mut *self.queues();
        outcomes.extend(jobs.drain(..).filter_map(|job| {
            let started = ThreadTime::now();
            let computed = compute(advisor, &job)?;
            observe(&job, &computed, started.elapsed());
            Some(Outcome::Accepted { id: job.id, advice: computed.advice, origin: self.origin })
        }));
    }

    fn queues(&self) -> MutexGuard<'_, Queues> {
        self.queues.lock().expect("only one thread takes it")
    }
}

impl Driver for DeferredDriver {
    fn submit(&mut self, _now: Duration, job: Arc<Job>) {
        self.queues().jobs.push(job);
    }

    fn poll(&mut self, _now: Duration) -> Option<Outcome> {
        self.queues().outcomes.pop_front()
    }

    fn status(&self) -> Status {
        Status::default()
    }
}
