//! The example advisors' modules, as the repository keeps them, against new builds of their source.

#[path = "../../../server/examples/hounds.rs"]
#[expect(dead_code, reason = "only its scene is played")]
mod hounds;
#[path = "../../../server/examples/sentry.rs"]
#[expect(dead_code, reason = "only its scene is played")]
mod sentry;

use std::fs;
use std::ops::ControlFlow;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use npcgrid::{Settings, Status};
use npcgrid_advisor::Registry;
use npcgrid_protocol::module::Program;
use npcgrid_protocol::{Job, Outcome};
use npcgrid_runtime::drivers::{Driver, Lockstep, with_driver};
use npcgrid_runtime::tools::load_module;
use npcgrid_sim::Random;
use npcgrid_sim::game::scenario::BossFights;

/// Lockstep that passes on a copy of each job.
#[derive(Debug)]
struct Tap(Lockstep, mpsc::Sender<Arc<Job>>);

impl Driver for Tap {
    fn submit(&mut self, now: Duration, job: Arc<Job>) {
        self.1.send(Arc::clone(&job)).unwrap();
        self.0.submit(now, job);
    }

    fn poll(&mut self, now: Duration) -> Option<Outcome> {
        self.0.poll(now)
    }

    fn status(&self) -> Status {
        self.0.status()
    }
}

/// The jobs that an example's advisor gets in its scene.
fn jobs_of(example: &str) -> Vec<Arc<Job>> {
    let (sender, jobs) = mpsc::channel();
    let lockstep = Lockstep::new(&Registry::built_in(), Duration::from_millis(200));
    let server = |settings: Settings| with_driver(&settings, Box::new(Tap(lockstep, sender)));
    match example {
        "hounds" => _ = hounds::hunt(server(Settings::load(hounds::SETTINGS).unwrap()), [7.0, 1.0]),
        "sentry" => _ = sentry::watch(server(Settings::load(sentry::SETTINGS).unwrap())),
        "boss" => {
            let setup = BossFights::setup().unwrap();
            let server = server(setup.settings().unwrap());
            let mut fights = BossFights::new(server, &setup, None, 2, Random::new(1)).unwrap();
            while fights.game.now() < Duration::from_secs(15) {
                fights.step().unwrap();
            }
        }
        _ => panic!("the example {example:?} has no scene here"),
    }
    jobs.try_iter().filter(|job| job.module.is_some()).collect()
}

#[test]
#[ignore = "worker/guest/examples/check builds the modules, and runs this"]
fn each_gives_the_advice_of_the_one_that_is_kept() {
    let files = Vec::from_iter(fs::read_dir(std::env::var_os("FRESH_MODULES").unwrap()).unwrap());
    assert!(files.len() >= 3);
    for path in files.into_iter().map(|file| file.unwrap().path()) {
        let example = path.file_stem().unwrap().to_str().unwrap();
        let jobs = jobs_of(example);
        assert!(jobs.len() >= 10, "{example}");
        let kept = jobs[0].module.as_ref().unwrap();
        let (_, fresh) = load_module(&path, &kept.data, kept.manifest.limits).unwrap();
        for job in &jobs {
            let advice = |program: &dyn Program| {
                program.run(&job.glimpse, Box::new(|| ControlFlow::Continue(()))).advice.unwrap()
            };
            let is_same = advice(&*fresh) == advice(&*kept.program);
            assert!(is_same, "run `worker/guest/examples/build {example}`");
        }
    }
}
