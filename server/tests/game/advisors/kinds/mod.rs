//! A kind's advisor, as a game sees it. But for the examples, closures stand in for the modules.

mod examples;
mod faults;
mod glimpses;
mod levels;
mod plans;
mod teams;

use std::collections::VecDeque;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use npcgrid::{Settings, SettingsError, Source, Status};
use npcgrid_advisor::Registry;
use npcgrid_guest::{Advice, Glimpse};
use npcgrid_protocol::{Failure, Job, Origin, Outcome};
use npcgrid_runtime::drivers::{Driver, Lockstep, with_driver};

use crate::stage::{KINDS, Stage};

const DELAY: Duration = Duration::from_millis(200);
const OGRE: &str = "kinds.ogre.advisor = 'brain'\n";

/// The stage's kinds and `rest`, with an advisor `brain` whose module is never run.
fn try_settings(rest: &str) -> Result<Settings, SettingsError> {
    let module = r#"(module (memory (export "memory") 1)
        (func (export "reserve") (param i32) (result i32) unreachable)
        (func (export "advise") (param i32 i32) (result i64) unreachable))"#;
    let text = format!("advisors.brain.module = 'brain.wasm'\n{rest}\n{KINDS}");
    Settings::from_toml_with(&text, &[("brain.wasm", &wat::parse_str(module).unwrap())])
}

type Answer = Box<dyn FnMut(&Glimpse) -> Option<Vec<u8>> + Send>;

/// Stands in for the workers that have the module.
struct Workers {
    /// With none, the job fails.
    answer: Answer,
    delay: Duration,
    jobs: Vec<Arc<Job>>,
    pending: VecDeque<(Duration, Outcome)>,
    most_pending: usize,
}

#[derive(Clone)]
struct Brain(Arc<Mutex<Workers>>);

impl Brain {
    fn workers(&self) -> MutexGuard<'_, Workers> {
        self.0.lock().unwrap()
    }

    fn think<A: Into<Advice>>(&self, mut advise: impl FnMut(&Glimpse) -> A + Send + 'static) {
        self.workers().answer = Box::new(move |glimpse| Some(advise(glimpse).into().to_bytes()));
    }

    fn fail(&self) {
        self.workers().answer = Box::new(|_| None);
    }

    fn jobs(&self) -> Vec<Arc<Job>> {
        self.workers().jobs.clone()
    }

    fn last_job(&self) -> Arc<Job> {
        self.jobs().pop().unwrap()
    }

    fn revoke(&self, job: &Job) {
        self.workers().pending.push_front((Duration::ZERO, Outcome::Revoked { id: job.id }));
    }
}

fn read(job: &Job) -> Glimpse<'_> {
    Glimpse::from_bytes(&job.glimpse).unwrap()
}

/// Gives the modules' jobs to a [`Brain`], and the rest to lockstep.
struct Switch(Lockstep, Brain);

impl fmt::Debug for Switch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Driver for Switch {
    fn submit(&mut self, now: Duration, job: Arc<Job>) {
        if job.module.is_none() {
            return self.0.submit(now, job);
        }
        assert!(job.glimpse.len() <= job.glimpse_limit());
        let (workers, id) = (&mut *self.1.workers(), job.id);
        let outcome = match (workers.answer)(&read(&job)) {
            Some(advice) => Outcome::Accepted { id, advice, origin: Origin::Worker },
            None => Outcome::Failed { id, failure: Failure::Trapped },
        };
        workers.pending.push_back((now + workers.delay, outcome));
        workers.most_pending = workers.most_pending.max(workers.pending.len());
        workers.jobs.push(job);
    }

    fn poll(&mut self, now: Duration) -> Option<Outcome> {
        let due = self.1.workers().pending.pop_front_if(|(at, _)| *at <= now);
        due.map(|(_, outcome)| outcome).or_else(|| self.0.poll(now))
    }

    fn status(&self) -> Status {
        self.0.status()
    }
}

/// A stage with the settings in `rest`, whose advisor gives no plans until it is told to think.
fn stage(rest: &str) -> (Stage, Brain) {
    let (answer, (jobs, pending, most_pending)) =
        (Box::new(|_: &Glimpse| None), Default::default());
    let brain =
        Brain(Arc::new(Mutex::new(Workers { answer, delay: DELAY, jobs, pending, most_pending })));
    brain.think(|_| Advice::default());
    let switch = Switch(Lockstep::new(&Registry::built_in(), DELAY), brain.clone());
    (Stage::over(with_driver(&try_settings(rest).unwrap(), Box::new(switch))), brain)
}

impl Stage {
    fn is_advised(&self, id: u64) -> bool {
        self.orders[&id].source == Source::Worker
    }
}

#[test]
fn faulty_settings_name_their_fault() {
    for (rest, cause) in [
        ("kinds.ogre.advisor = 'brawn'", "there is no advisor \"brawn\""),
        ("kinds.ogre = { role = 'item', advisor = 'brain' }", "only NPCs have an advisor"),
        ("kinds.ogre.advice = { refresh = 1 }", "`advice` needs an `advisor`"),
        (
            "kinds.ogre = { advisor = 'brain', advice.per = 'pack' }",
            "needs the kind to have a `pack`",
        ),
        ("kinds.ogre = { advisor = 'brain', advice.per = 'binding' }", "needs `bindings = true`"),
        ("kinds.ogre = { advisor = 'brain', advice.per = 'herd' }", "unknown variant `herd`"),
        ("kinds.ogre = { advisor = 'brain', advice.refresh = 0 }", "`refresh` must be from"),
        ("kinds.ogre = { advisor = 'brain', advice.max_age = nan }", "`max_age` must be from"),
    ] {
        let error = try_settings(rest).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    try_settings("kinds.ogre = { advisor = 'BRAIN', bindings = true, advice.per = 'Binding' }")
        .unwrap();
}
