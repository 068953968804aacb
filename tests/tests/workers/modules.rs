//! A game's own advisors, on real workers.

use std::sync::Arc;
use std::time::{Duration, Instant};

use npcgrid_grid::{AdvisorStatus, WorkerState};
use npcgrid_protocol::link::ALPN;
use npcgrid_protocol::link::module::{ModuleRequest, PIECE_BYTES, UploadReply};
use npcgrid_protocol::module::{Limits, Manifest, Module};
use npcgrid_protocol::wire::Packed;
use npcgrid_protocol::{Blob, Failure, Job, JobKind, Origin, Outcome};
use npcgrid_runtime::drivers::Driver;
use npcgrid_worker::{Cap, Options, State, Worker};
use quinn::Connection;

use crate::peers::MockServer;
use crate::process::WorkerProcess;
use crate::requests::{reply, send};
use crate::rig::{PATIENCE, Rig, right_outcome, until};

/// By the glimpse's first byte: 0 loops for ever, 1 recurses, 2 grows, 3 gives too much advice and
/// 4 gives the end of its data. Any other comes back whole, with `VERSION` added to that byte.
const SOURCE: &str = r#"(module
  (memory (export "memory") 40)
  (global $data_end (mut i32) (i32.const 0))
  (func (export "reserve") (param i32) (result i32) (i32.const 0))
  (func (export "reserve_data") (param i32) (result i32)
    (global.set $data_end (i32.add (i32.const 0x40000) (local.get 0)))
    (i32.const 0x40000))
  (func $recurse (call $recurse) (call $recurse))
  (func (export "advise") (param $place i32) (param $length i32) (result i64)
    (block $echo (block $data (block $flood (block $grow (block $deep (block $spin
      (br_table $spin $deep $grow $flood $data $echo (i32.load8_u (i32.const 0))))
      (loop (br 0)))
      (call $recurse))
      (loop (drop (memory.grow (i32.const 1000))) (br 0)))
      (return (i64.const 0x200000)))
      (return (i64.or (i64.const 4) (i64.shl
        (i64.extend_i32_u (i32.sub (global.get $data_end) (i32.const 4))) (i64.const 32)))))
    (i32.store8 (i32.const 0) (i32.add (i32.load8_u (i32.const 0)) (i32.const VERSION)))
    (i64.extend_i32_u (local.get $length))))"#;
const ENDLESS: &[u8] = &[0];
/// Fuel for longer than any test waits.
const AMPLE: u64 = Limits::MAX.work;

fn module(version: u8, data: &[u8], work: u64) -> Arc<Module> {
    let code = Blob::new(&wat::parse_str(SOURCE.replace("VERSION", &version.to_string())).unwrap());
    let data = Blob::new(data);
    let manifest = Manifest::new("boss", &code, &data, Limits { work, ..Limits::default() });
    let (id, program) = (manifest.id(), npcgrid_sandbox::compile(&manifest, &code, &data).unwrap());
    Arc::new(Module { id, manifest, code, data, deadline: PATIENCE, max_open_jobs: 9, program })
}

impl Rig {
    fn advisor(&self) -> AdvisorStatus {
        self.driver.status().advisors.remove(0)
    }

    async fn install(&mut self, module: &Arc<Module>, workers: usize) {
        self.driver.set_modules(&[Arc::clone(module)]);
        until("the workers to have the module", || self.advisor().workers == workers).await;
    }

    fn start(&mut self, module: &Arc<Module>, glimpse: &[u8]) -> Job {
        let (id, kind, module) = (self.next_job().id, JobKind::MODULE, Some(Arc::clone(module)));
        let job =
            Job { id, kind, module, glimpse: glimpse.into(), deadline: PATIENCE, ..Job::default() };
        self.submit(&job);
        job
    }

    async fn run(&mut self, module: &Arc<Module>, glimpse: &[u8]) -> Result<Vec<u8>, Failure> {
        self.start(module, glimpse);
        match self.outcome().await {
            Outcome::Accepted { advice, origin: Origin::Worker, .. } => Ok(advice),
            Outcome::Failed { failure, .. } => Err(failure),
            other => panic!("{other:?}"),
        }
    }

    async fn hire_pair(&mut self) -> [Worker; 2] {
        let urls = [self.invite(false), self.invite(false)];
        [self.hire(&urls[0]).await, self.hire(&urls[1]).await]
    }
}

/// Sends a module as a server that has not checked it would, and returns the worker's last word.
async fn upload(connection: &Connection, source: &str) -> UploadReply {
    let step = async |request: ModuleRequest<'_>| {
        UploadReply::decode(&reply(send(connection, &request.encoded()).await).await).unwrap()
    };
    let code = Blob::new(&wat::parse_str(source.replace("VERSION", "1")).unwrap());
    let limits = Limits { memory_bytes: 10 << 20, ..Limits::default() };
    let manifest = Manifest::new("boss", &code, &Blob::new(b""), limits);
    let module = manifest.id();
    step(ModuleRequest::Offer(manifest)).await;
    for (offset, piece) in (0..).step_by(PIECE_BYTES).zip(code.bytes().chunks(PIECE_BYTES)) {
        step(ModuleRequest::Piece { module, offset, bytes: Packed(piece) }).await;
    }
    step(ModuleRequest::Install(module)).await
}

/// Waits until `worker` is well into a job.
async fn until_computing(worker: &Worker) {
    let before = worker.status().cpu_time;
    until("a job to run", || worker.status().cpu_time > before + Duration::from_millis(100)).await;
}

#[tokio::test]
async fn a_module_and_its_data_go_once_and_a_new_version_sends_only_what_changed() {
    let mut rig = Rig::new();
    let data = [&[7; 2_000_000][..], b"last"].concat();
    let (old, new) = (module(1, &data, AMPLE), module(2, &data, AMPLE));
    let workers = rig.hire_pair().await;
    rig.install(&old, 2).await;
    assert_eq!(rig.run(&old, &[4]).await.unwrap(), b"last");

    workers[0].pause();
    rig.install(&new, 1).await;
    workers[0].resume();
    rig.install(&new, 2).await;
    let largest = vec![9; Limits::default().glimpse_bytes as usize];
    assert_eq!(rig.run(&new, &largest).await.unwrap(), [&[11], &largest[1..]].concat());
    let status = rig.driver.status();
    assert!((4_200_000..4_500_000).contains(&status.bytes_sent), "{status:?}");
    assert_eq!(workers[0].status().modules, [format!("boss {}", rig.advisor().version)]);
}

#[tokio::test]
async fn a_module_that_misbehaves_fails_its_own_job_and_nobody_is_banned() {
    let (mut rig, boss) = (Rig::new(), module(1, b"", 50_000_000));
    let _workers = rig.hire_pair().await;
    rig.install(&boss, 2).await;
    let failures = [Failure::OutOfFuel, Failure::Trapped, Failure::OutOfMemory, Failure::BadAdvice];
    for (first_byte, failure) in (0..).zip(failures) {
        assert_eq!(rig.run(&boss, &[first_byte]).await, Err(failure));
        assert_eq!(rig.run(&boss, &[9]).await, Ok(vec![10]));
    }
    assert_eq!(rig.states(), [WorkerState::Active; 2]);
}

#[tokio::test]
async fn a_worker_with_one_thread_answers_routes_in_the_middle_of_an_endless_job_until_it_is_replaced()
 {
    let (mut rig, boss) = (Rig::new(), module(1, b"", AMPLE));
    let url = rig.invite(true);
    let worker = rig.hire_with(&url, Options::default()).await;
    rig.install(&boss, 1).await;
    let endless = rig.start(&boss, ENDLESS);
    until_computing(&worker).await;
    rig.get_advice(|_| {}).await;
    assert_eq!(rig.advisor().open_jobs, 1);

    let (id, replaces) = (rig.next_job().id, Some(endless.id));
    rig.submit(&Job { id, replaces, glimpse: vec![9], ..endless.clone() });
    assert_eq!(rig.outcome().await, Outcome::Failed { id: endless.id, failure: Failure::Replaced });
    assert_eq!(
        rig.outcome().await,
        Outcome::Accepted { id, advice: vec![10], origin: Origin::Worker }
    );
}

/// Time enters only by raising what is allowed, so a slow machine cannot fail this.
#[tokio::test]
async fn the_cap_on_cpu_holds_in_the_middle_of_a_job_and_dropping_the_worker_ends_it() {
    let (mut rig, boss) = (Rig::new(), module(1, b"", AMPLE));
    let (url, start) = (rig.invite(true), Instant::now());
    let worker = rig.hire_with(&url, Options::default().max_cpu(0.2)).await;
    rig.install(&boss, 1).await;
    rig.start(&boss, ENDLESS);
    for state in [State::Resting(Cap::Cpu), State::Joined, State::Resting(Cap::Cpu)] {
        until("the worker to rest or to go on", || worker.status().state == state).await;
    }
    let status = worker.status();
    let allowed = 0.2 * (start.elapsed().as_secs_f64() + 2.0) + 1.0;
    assert!(status.cpu_time.as_secs_f64() < allowed && status.jobs == 0, "{status:?}");
    drop(worker);
    rig.until_listed(0).await;
}

#[cfg(unix)]
#[tokio::test]
async fn the_program_names_its_modules_and_stops_in_two_stages_in_the_middle_of_a_job() {
    WorkerProcess::prepare();
    for (is_hurried, code) in [(false, 0), (true, 130)] {
        let (mut rig, boss) = (Rig::new(), module(1, b"", AMPLE));
        let mut worker = WorkerProcess::join(&rig.invite(true));
        rig.install(&boss, 1).await;
        rig.start(&boss, ENDLESS);
        until("the job to be sent", || rig.driver.status().workers[0].outstanding_jobs == 1).await;
        rig.get_advice(|_| {}).await;
        worker.signal("INT");
        until("the first stage", || worker.log().contains("finishing the jobs")).await;
        if is_hurried {
            worker.signal("INT");
        }
        assert_eq!(worker.exit_code().await, Some(code));
        assert!(worker.log().contains(r#"name="boss""#), "{}", worker.log());
    }
}

#[tokio::test]
async fn a_worker_that_declines_modules_is_sent_none_and_does_the_other_jobs() {
    WorkerProcess::prepare();
    let (mut rig, boss) = (Rig::new(), module(1, &[7; 1_000_000], AMPLE));
    rig.install(&boss, 0).await;
    let url = rig.invite(true).to_string();
    let workers = [&["--no-modules"][..], &["--max-memory", "100MB"]]
        .map(|flags| WorkerProcess::start(&[&[&*url, "--normal-priority"], flags].concat()));
    until("the refusal", || workers[1].log().contains("may use 269 MB")).await;
    rig.until_listed(2).await;
    rig.get_advice(|_| {}).await;
    assert!(rig.advisor().workers == 0 && rig.driver.status().bytes_sent < 100_000);
    assert!(!workers[0].log().contains("update"), "{}", workers[0].log());
}

#[tokio::test]
async fn a_worker_checks_a_module_itself_whatever_the_server_says() {
    let server = MockServer::start(ALPN, true);
    let (worker, connection) = (server.hire(), server.welcome().await);
    let importing = SOURCE.replacen("(memory", r#"(import "env" "system" (func)) (memory"#, 1);
    assert_eq!(upload(&connection, &importing).await, UploadReply::Refused);
    assert_eq!(upload(&connection, SOURCE).await, UploadReply::Ready { threads: 1 });
    assert_eq!((worker.status().state, worker.status().modules.len()), (State::Joined, 1));
}

#[tokio::test]
async fn a_flood_of_jobs_is_told_that_the_queue_is_full_and_sheds_no_route() {
    let (mut rig, boss) = (Rig::new(), module(1, b"", AMPLE));
    let url = rig.invite(true);
    let _worker = rig.hire(&url).await;
    rig.install(&boss, 1).await;
    let endless = rig.start(&boss, ENDLESS);
    for _ in 1..20_000 {
        let id = rig.next_job().id;
        rig.driver.submit(Duration::ZERO, Arc::new(Job { id, ..endless.clone() }));
    }
    let route = rig.next_job();
    rig.submit(&route);
    for _ in 0..=20_000 - boss.max_open_jobs {
        let outcome = rig.outcome().await;
        let is_full = matches!(outcome, Outcome::Failed { failure: Failure::QueueFull, .. });
        assert!(is_full || outcome == right_outcome(&route, Origin::Worker), "{outcome:?}");
    }
    assert_eq!((rig.advisor().jobs.queue_full, rig.advisor().open_jobs), (19_991, 9));
}

#[tokio::test]
async fn a_worker_declines_a_module_that_it_could_not_compile_within_its_memory() {
    let server = MockServer::start(ALPN, true);
    let options = Options::default().low_priority(false).max_memory(50_000_000);
    let (_worker, connection) = (Worker::start(&server.url, &options), server.welcome().await);
    for (loads, reply) in [(20_000, UploadReply::Refused), (20, UploadReply::Ready { threads: 1 })]
    {
        let function =
            format!("(func {}) (memory", "(drop (i32.load (i32.const 0)))".repeat(loads));
        assert_eq!(upload(&connection, &SOURCE.replacen("(memory", &function, 1)).await, reply);
    }
}
