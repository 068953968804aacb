//! Plain jobs, and the bytes that a game attaches to entities.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use npcgrid::{
    Changes, Failure, Goal, Hindrance, InputError, PlainJob, Server, Settings, Source, Status,
};
use npcgrid_protocol::module::Module;
use npcgrid_protocol::{Job, JobId, Origin, Outcome};
use npcgrid_runtime::drivers::{Driver, with_driver};

pub const MIRROR: &str = "[advisors.Mirror]\nmodule = 'mirror.wasm'\nfuel = 0.01\n";

/// The module of `mirror.wat`, with `mark` in place of its "!".
pub fn mirror(mark: u8) -> Vec<u8> {
    wat::parse_str(include_str!("mirror.wat").replace("0x21", &mark.to_string())).unwrap()
}

pub fn settings(text: &str, mark: u8) -> Settings {
    let files = [("mirror.wasm", &mirror(mark)[..]), ("rules.bin", b"rules")];
    Settings::from_toml_with(&format!("kinds.wolf = {{}}\n{text}"), &files).unwrap()
}

pub fn job(id: u64, glimpse: &str) -> PlainJob {
    PlainJob::new(id, "mirror", glimpse)
}

pub fn batch(jobs: impl IntoIterator<Item = PlainJob>) -> Changes {
    let mut changes = Changes::new();
    jobs.into_iter().for_each(|job| changes.job(job));
    changes
}

/// The jobs that end on a tick of a second, by id, each with its advice or its failure as text.
pub fn tick(server: &mut Server, jobs: impl IntoIterator<Item = PlainJob>) -> Vec<String> {
    server.tick(1.0, &batch(jobs)).unwrap();
    let mut ends = Vec::from_iter(server.advice().iter().map(|advice| match &advice.result {
        Ok(bytes) => format!("{} {}", advice.id, bytes.escape_ascii()),
        Err(failure) => format!("{} {}", advice.id, <&str>::from(failure)),
    }));
    ends.sort();
    ends
}

/// A driver that does only what the test says.
#[derive(Debug, Default)]
pub struct Script {
    pub submitted: Vec<Arc<Job>>,
    pub outcomes: VecDeque<Outcome>,
    modules: Vec<Vec<String>>,
}

#[derive(Debug, Clone, Default)]
pub struct Scripted(pub Arc<Mutex<Script>>);

impl Scripted {
    pub fn server(settings: &Settings) -> (Server, Self) {
        let driver = Self::default();
        (with_driver(settings, Box::new(driver.clone())), driver)
    }

    fn job(&self, index: usize) -> Arc<Job> {
        self.0.lock().unwrap().submitted[index].clone()
    }

    /// Has workers answer the job that was submitted at `index`.
    pub fn answer(&self, index: usize) {
        self.give(index, |id| Outcome::Accepted {
            id,
            advice: b"go".into(),
            origin: Origin::Worker,
        });
    }

    pub fn revoke(&self, index: usize) {
        self.give(index, |id| Outcome::Revoked { id });
    }

    fn give(&self, index: usize, outcome: impl FnOnce(JobId) -> Outcome) {
        let id = self.job(index).id;
        self.0.lock().unwrap().outcomes.push_back(outcome(id));
    }
}

impl Driver for Scripted {
    fn submit(&mut self, _: Duration, job: Arc<Job>) {
        self.0.lock().unwrap().submitted.push(job);
    }

    fn set_modules(&mut self, modules: &[Arc<Module>]) {
        let names = modules.iter().map(|module| module.manifest.name.clone());
        self.0.lock().unwrap().modules.push(names.collect());
    }

    fn poll(&mut self, _: Duration) -> Option<Outcome> {
        self.0.lock().unwrap().outcomes.pop_front()
    }

    fn status(&self) -> Status {
        Status::default()
    }
}

#[test]
fn each_job_ends_once_with_its_advice_or_the_cause_of_its_failure() {
    let settings = settings(&format!("{MIRROR}data = 'rules.bin'"), b'!');
    let mut server = Server::lockstep(&settings, Duration::from_secs(1));
    let glimpses = ["abc", "", "Trap", "Loop", "Grow", "Bad"];
    assert_eq!(tick(&mut server, (0..).zip(glimpses).map(|(id, it)| job(id, it))), [""; 0]);
    assert_eq!(
        tick(&mut server, []),
        [
            "0 cba!rules",
            "1 !rules",
            "2 trapped",
            "3 out_of_fuel",
            "4 out_of_memory",
            "5 bad_advice"
        ]
    );
    for advice in server.advice() {
        assert_eq!(advice.source, if advice.id < 2 { Source::Local } else { Source::Fallback });
    }
    assert_eq!(tick(&mut server, [job(0, "again")]), [""; 0]);
    assert_eq!(tick(&mut server, []), ["0 niaga!rules"]);
}

#[test]
fn a_newer_job_replaces_an_older_one_and_a_full_queue_says_so() {
    let settings = settings(&format!("{MIRROR}queue = 3"), b'!');
    let mut server = Server::lockstep(&settings, Duration::from_secs(2));
    let mut ends = tick(&mut server, [job(1, "a"), job(2, "b").replaces(99)]);
    ends.extend(tick(&mut server, [job(3, "c").replaces(1), job(4, "d").replaces(4), job(5, "e")]));
    (0..3).for_each(|_| ends.extend(tick(&mut server, [])));
    ends.sort();
    assert_eq!(ends, ["1 replaced", "2 b!", "3 c!", "4 d!", "5 queue_full"]);
}

#[test]
fn a_job_waits_for_its_driver_however_fast_the_game_ticks() {
    let (mut server, driver) =
        Scripted::server(&settings(&format!("{MIRROR}deadline = 0.5"), b'!'));
    tick(&mut server, [job(7, "a").keep_from([3, 4])]);
    let posted = driver.job(0);
    assert_eq!((&*posted.players, posted.deadline), (&[3, 4][..], Duration::from_millis(500)));
    assert_ne!(server.status().hindrance, Some(Hindrance::NoNpcs));
    assert!((0..1000).all(|_| tick(&mut server, []).is_empty()));
    driver.answer(0);
    driver.answer(0);
    assert_eq!(tick(&mut server, []), ["7 go"]);
    assert_eq!(server.advice()[0].source, Source::Worker);
}

#[test]
fn jobs_are_posted_after_the_engines_own() {
    let (mut server, driver) =
        Scripted::server(&settings(&format!("[[influence]]\n{MIRROR}"), b'!'));
    let mut changes = batch([job(1, "a")]);
    (1..3).for_each(|id| changes.spawn(id, server.kind("wolf").unwrap(), [id as f64, 0.0]));
    server.tick(1.0, &changes).unwrap();
    let submitted = &driver.0.lock().unwrap().submitted;
    assert_eq!(Vec::from_iter(submitted.iter().map(|it| it.module.is_some())), [false, true]);
}

#[test]
fn revoked_advice_is_reported_once_unless_its_id_is_in_use_again() {
    let (mut server, driver) = Scripted::server(&settings(MIRROR, b'!'));
    tick(&mut server, [job(10, "a"), job(11, "b"), job(12, "c")]);
    (0..3).for_each(|index| driver.answer(index));
    tick(&mut server, []);
    let mut revoke = |indices: &[usize], jobs: Vec<PlainJob>| {
        indices.iter().for_each(|&index| driver.revoke(index));
        server.tick(60.0, &batch(jobs)).unwrap();
        server.revoked().to_vec()
    };
    assert_eq!(revoke(&[0, 1], vec![job(11, "d")]), [10]);
    assert_eq!(revoke(&[0], vec![]), [0; 0]);
    (0..20).for_each(|_| _ = revoke(&[], vec![]));
    assert_eq!(revoke(&[2], vec![]), [12]);
}

#[test]
fn only_so_many_jobs_are_remembered_for_their_revocation() {
    let (mut server, driver) = Scripted::server(&settings(MIRROR, b'!'));
    tick(&mut server, (0..65_537).map(|id| job(id, "")));
    (0..65_537).for_each(|index| driver.answer(index));
    (0..2).for_each(|index| driver.revoke(index));
    assert_eq!(tick(&mut server, []).len(), 65_537);
    assert_eq!(server.revoked(), [1]);
}

#[test]
fn a_faulty_job_or_attachment_refuses_the_whole_tick() {
    let settings = settings(&format!("{MIRROR}max_glimpse = 4"), b'!');
    let (mut server, driver) = Scripted::server(&settings);
    tick(&mut server, [job(1, "four")]);
    let attach = |id, length| {
        let mut changes = Changes::new();
        changes.attach(id, &vec![0; length]);
        changes
    };
    let mut with_bad_goal = Changes::new();
    with_bad_goal.goal(9, Goal::None);
    for (mut changes, error) in [
        (batch([PlainJob::new(2, "mirage", "")]), InputError::UnknownAdvisor("mirage".into())),
        (batch([job(1, "")]), InputError::DuplicateJob(1)),
        (batch([job(2, ""), job(2, "")]), InputError::DuplicateJob(2)),
        (batch([job(2, "fives")]), InputError::GlimpseTooLong(2, 5, 4)),
        (batch([job(2, "").keep_from(0..4097)]), InputError::TooManyPlayers(2)),
        (attach(9, 1), InputError::UnknownId(9)),
        (attach(8, 65_537), InputError::AttachmentTooLong(8, 65_537)),
        (with_bad_goal, InputError::UnknownId(9)),
    ] {
        changes.spawn(8, server.kind("wolf").unwrap(), [0.0; 2]);
        changes.job(job(3, "fine"));
        assert_eq!(server.tick(1.0, &changes), Err(error));
    }
    tick(&mut server, [job(2, ""), job(3, "")]);
    assert_eq!((server.activity().entities, driver.0.lock().unwrap().submitted.len()), (0, 3));
}

#[test]
fn attachments_have_a_limit_in_all_and_what_is_replaced_or_despawned_makes_room() {
    let mut server = Server::lockstep(&settings("", b'!'), Duration::ZERO);
    let (wolf, most) = (server.kind("wolf").unwrap(), vec![7; 65_536]);
    let mut apply = |build: &dyn Fn(&mut Changes)| {
        let mut changes = Changes::new();
        build(&mut changes);
        server.tick(0.0, &changes).map(drop)
    };
    apply(&|it| (0..4098).for_each(|id| it.spawn(id, wolf, [id as f64 * 2.0, 0.0]))).unwrap();
    for first in (0..4096).step_by(512) {
        apply(&|it| (first..first + 512).for_each(|id| it.attach(id, &most))).unwrap();
    }
    assert_eq!(apply(&|it| it.attach(4096, &[1])), Err(InputError::TooMuchAttached));
    apply(&|it| (0..2).for_each(|_| it.attach(0, &most))).unwrap();
    apply(&|it| [(4096, &most[..]), (1, &[])].iter().for_each(|(id, its)| it.attach(*id, its)))
        .unwrap();
    apply(&|it| it.despawn(2)).unwrap();
    apply(&|it| it.attach(4097, &most)).unwrap();
    assert_eq!(apply(&|it| it.attach(1, &[1])), Err(InputError::TooMuchAttached));
}

#[test]
fn a_reload_swaps_or_removes_a_module_and_jobs_end_on_the_one_that_they_began_on() {
    let mut server = Server::lockstep(&settings(MIRROR, b'1'), Duration::from_secs(2));
    tick(&mut server, [job(1, "a")]);
    server.reload(&settings(MIRROR, b'2')).unwrap();
    tick(&mut server, [job(2, "b")]);
    server.reload(&settings("", b'2')).unwrap();
    let unknown = InputError::UnknownAdvisor("mirror".into());
    assert_eq!(server.tick(1.0, &batch([job(3, "c")])), Err(unknown));
    assert_eq!([tick(&mut server, []), tick(&mut server, [])], [["1 a1"], ["2 b2"]]);
}

#[test]
fn the_driver_is_given_the_modules_at_the_start_and_after_each_reload_that_is_taken() {
    let (mut server, driver) = Scripted::server(&settings(MIRROR, b'!'));
    let more = format!("advisors.echo.module = 'mirror.wasm'\n{MIRROR}");
    server.reload(&settings(&format!("kinds.elk = {{}}\n{more}"), b'!')).unwrap_err();
    server.reload(&settings(&more, b'!')).unwrap();
    assert_eq!(driver.0.lock().unwrap().modules, [vec!["Mirror"], vec!["echo", "Mirror"]]);
    assert!(server.advisor_names().eq(["echo", "Mirror"]));
}

#[test]
fn each_failure_is_counted_under_its_own_name() {
    for &failure in <Failure as strum::VariantArray>::VARIANTS {
        let mut counts = npcgrid::JobCounts::default();
        npcgrid_grid::count_outcome(&mut counts, &Outcome::Failed { id: JobId(1), failure });
        assert_eq!(serde_json::json!(counts)[<&str>::from(failure)], 1, "{failure:?}");
    }
}
