//! A driver whose jobs are computed between ticks, so that a tick's CPU time holds none of that.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use cpu_time::ThreadTime;
use npcgrid::internal::{Driver, compute, with_driver};
use npcgrid::{Server, Settings, Status};
use npcgrid_advisor::Advisor;
use npcgrid_protocol::{Job, Origin, Outcome};

#[derive(Debug, Default)]
struct Tray {
    advisor: Advisor,
    jobs: Vec<Arc<Job>>,
    outcomes: VecDeque<Outcome>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Aside(Arc<Mutex<Tray>>);

impl Aside {
    pub(super) fn server(settings: &Settings) -> (Server, Self) {
        let aside = Self::default();
        (with_driver(settings, Box::new(aside.clone())), aside)
    }

    /// Answers every job, for the next tick, and returns the CPU time that it took.
    pub(super) fn compute(&self) -> Duration {
        let (started, Tray { advisor, jobs, outcomes }) = (ThreadTime::now(), &mut *self.tray());
        outcomes.extend(jobs.drain(..).filter_map(|job| {
            Some(Outcome::Accepted {
                id: job.id,
                advice: compute(advisor, &job)?.advice,
                origin: Origin::Local,
            })
        }));
        started.elapsed()
    }

    fn tray(&self) -> MutexGuard<'_, Tray> {
        self.0.lock().expect("only one thread takes it")
    }
}

impl Driver for Aside {
    fn submit(&mut self, _now: Duration, job: Arc<Job>) {
        self.tray().jobs.push(job);
    }

    fn poll(&mut self, _now: Duration) -> Option<Outcome> {
        self.tray().outcomes.pop_front()
    }

    fn status(&self) -> Status {
        Status::default()
    }
}
