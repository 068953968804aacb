//! Times routes from their tick to their outcome, more finely than a game's ticks could.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use npcgrid::Status;
use npcgrid_protocol::module::Module;
use npcgrid_protocol::{Job, JobId, JobKind, Outcome};
use npcgrid_runtime::drivers::{Driver, Threaded};

use super::workload::millis;

const POLL_INTERVAL: Duration = Duration::from_millis(1);

/// The routes that have ended.
#[derive(Debug, Default)]
pub(super) struct Routes {
    pub latency_millis: Vec<f64>,
    pub failed: usize,
}

/// A driver, and a handle by which its outcomes can be collected between ticks.
#[derive(Debug, Clone)]
pub(super) struct RouteClock(Arc<Mutex<State>>);

#[derive(Debug)]
struct State {
    driver: Threaded,
    submitted: HashMap<JobId, Instant>,
    collected: VecDeque<Outcome>,
    routes: Routes,
}

impl RouteClock {
    pub fn new(driver: Threaded) -> Self {
        let (submitted, collected, routes) = Default::default();
        Self(Arc::new(Mutex::new(State { driver, submitted, collected, routes })))
    }

    /// Sleeps until `end`, and notes when each route comes in.
    pub fn watch_until(&self, end: Instant) {
        while let Some(left) = end.checked_duration_since(Instant::now()) {
            thread::sleep(left.min(POLL_INTERVAL));
            self.state().collect();
        }
    }

    /// Those since the last call.
    pub fn take(&self) -> Routes {
        std::mem::take(&mut self.state().routes)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().expect("a panic ends the run")
    }
}

impl State {
    fn collect(&mut self) {
        // The threaded driver goes by its own clock.
        while let Some(outcome) = self.driver.poll(Duration::ZERO) {
            match &outcome {
                Outcome::Accepted { id, .. } => {
                    let latency = self.submitted.remove(id).map(|at| millis(at.elapsed()));
                    self.routes.latency_millis.extend(latency);
                }
                Outcome::Failed { id, .. } => {
                    self.routes.failed += usize::from(self.submitted.remove(id).is_some());
                }
                Outcome::Revoked { .. } => {}
            }
            self.collected.push_back(outcome);
        }
    }
}

impl Driver for RouteClock {
    fn submit(&mut self, now: Duration, job: Arc<Job>) {
        let mut state = self.state();
        if [JobKind::ROUTE, JobKind::ITINERARY].contains(&job.kind) {
            state.submitted.insert(job.id, Instant::now());
        }
        state.driver.submit(now, job);
    }

    fn set_modules(&mut self, modules: &[Arc<Module>]) {
        self.state().driver.set_modules(modules);
    }

    fn flush(&mut self) {
        self.state().driver.flush();
    }

    fn poll(&mut self, _now: Duration) -> Option<Outcome> {
        let mut state = self.state();
        state.collect();
        state.collected.pop_front()
    }

    fn status(&self) -> Status {
        self.state().driver.status()
    }
}
