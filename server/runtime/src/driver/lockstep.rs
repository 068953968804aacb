//! Advice computed within the tick, so that equal input gives equal output at any speed.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use npcgrid_advisor::{Advisor, Registry};
use npcgrid_grid::{Computed, Hindrance, Status, Tallies, count_outcome};
use npcgrid_protocol::module::{Module, Run, STACK_BYTES};
use npcgrid_protocol::{Failure, Job, JobId, Origin, Outcome};

use super::{Driver, compute};

const MAX_DELAY: Duration = Duration::from_secs(60);

/// An outcome that is not yet due.
#[derive(Debug)]
struct Held {
    id: JobId,
    module: Option<Arc<Module>>,
    submitted_at: Duration,
    release_at: Duration,
    advice: Result<Vec<u8>, Failure>,
}

/// Computes each job as it is submitted, and releases the advice a fixed game time later.
///
/// It has no port or budget. Deadlines stretch to cover a delay of up to a minute. A job whose
/// deadline is still shorter than the delay fails at it, as it would on a link that slow.
#[derive(Debug)]
pub struct Lockstep {
    advice_delay: Duration,
    advisor: Advisor,
    /// Soonest first.
    held: VecDeque<Held>,
    status: Status,
    tallies: Tallies,
}

impl Lockstep {
    /// A driver whose advice takes effect `advice_delay` after its glimpse.
    pub fn new(advisors: &Registry, advice_delay: Duration) -> Self {
        let mut status = Status::default();
        status.hindrance = Some(Hindrance::NoPort);
        let (held, tallies) = Default::default();
        Self { advice_delay, advisor: advisors.advisor(), held, status, tallies }
    }

    /// A job's advice or its failure, and how long that takes to come.
    fn answer(&mut self, job: &Job) -> (Result<Vec<u8>, Failure>, Duration) {
        let Some(module) = &job.module else {
            if self.advice_delay > job.deadline {
                return (Err(Failure::Late), job.deadline);
            }
            let computed = compute(&mut self.advisor, job).ok_or(Failure::Refused);
            let advice = computed.map(|Computed { advice, work }| {
                self.status.local_work += u64::from(work);
                advice
            });
            return (advice, self.advice_delay);
        };
        let tally = self.tallies.of(module);
        tally.open_jobs += 1;
        if tally.open_jobs > module.max_open_jobs {
            return (Err(Failure::QueueFull), Duration::ZERO);
        }
        if self.advice_delay > MAX_DELAY {
            return (Err(Failure::Late), job.deadline);
        }
        let Some(Run { advice, work, .. }) = run(module, &job.glimpse) else {
            return (Err(Failure::Shed), Duration::ZERO);
        };
        self.status.local_work += work;
        tally.cpu_spent += Duration::from_nanos(work).as_secs_f64();
        (advice.map_err(Failure::from), self.advice_delay)
    }

    fn hold(&mut self, held: Held) {
        let place = self.held.partition_point(|other| other.release_at <= held.release_at);
        self.held.insert(place, held);
    }

    /// Ends a job that is not yet due.
    fn replace(&mut self, now: Duration, older: JobId) {
        let place = self.held.iter().rposition(|held| held.id == older && held.release_at > now);
        if let Some(held) = place.and_then(|place| self.held.remove(place)) {
            let outcome = Outcome::Failed { id: held.id, failure: Failure::Replaced };
            // Its place in the queue is free at once, for the job that replaces it.
            self.count(&held, &outcome, now);
            self.hold(Held {
                module: None,
                release_at: now,
                advice: Err(Failure::Replaced),
                ..held
            });
        }
    }

    fn count(&mut self, held: &Held, outcome: &Outcome, now: Duration) {
        if let Some(module) = &held.module {
            self.tallies.of(module).end(outcome, now.saturating_sub(held.submitted_at));
        }
    }
}

/// Waits for a thread of its own, since the game's may have too little stack for a module.
fn run(module: &Module, glimpse: &[u8]) -> Option<Run> {
    let job = || module.program.run(glimpse, Box::new(|| ControlFlow::Continue(())));
    let builder = thread::Builder::new().name("npcgrid-module".into()).stack_size(STACK_BYTES);
    thread::scope(|scope| builder.spawn_scoped(scope, job).ok()?.join().ok())
}

impl Driver for Lockstep {
    fn submit(&mut self, now: Duration, job: Arc<Job>) {
        if let Some(older) = job.replaces {
            self.replace(now, older);
        }
        let (advice, delay) = self.answer(&job);
        let (id, module, release_at) = (job.id, job.module.clone(), now.saturating_add(delay));
        self.hold(Held { id, module, submitted_at: now, release_at, advice });
    }

    fn set_modules(&mut self, modules: &[Arc<Module>]) {
        self.tallies.modules = modules.to_vec();
    }

    fn poll(&mut self, now: Duration) -> Option<Outcome> {
        let mut held = self.held.pop_front_if(|held| held.release_at <= now)?;
        let outcome = match &mut held.advice {
            Ok(advice) => Outcome::Accepted {
                id: held.id,
                advice: std::mem::take(advice),
                origin: Origin::Local,
            },
            Err(failure) => Outcome::Failed { id: held.id, failure: *failure },
        };
        self.count(&held, &outcome, now);
        count_outcome(&mut self.status.jobs, &outcome);
        Some(outcome)
    }

    fn least_deadline(&self) -> Duration {
        self.advice_delay.min(MAX_DELAY) + Duration::from_secs(1)
    }

    fn status(&self) -> Status {
        let mut status = self.status.clone();
        status.advisors = self.tallies.status(|_| 0);
        status
    }
}
