//! The real programs, with libfaketime moving their wall clocks.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use npcgrid_tests::process::Process;
use serde_json::{Value, json};

use crate::program::{Program, command, folder, wait_for};

const DEADLINE: Duration = Duration::from_secs(1);
const TICK: f64 = 0.05;
/// So short a tick that no new job falls due.
const INSTANT: f64 = 1e-6;
const SETTINGS: &str = "
    grid = { placement = 'grid', deadline = 1 }
    kinds.wolf.role = 'npc'
    kinds.hero.role = 'player'
    influence = [{ on = 'wolf', from = 'hero' }]
";

/// A wall clock, as the file that libfaketime reads its offset from.
struct Clock {
    file: PathBuf,
    library: String,
}

impl Clock {
    fn new(file: PathBuf) -> Self {
        let found = Command::new("faketime").args(["-m", "now", "printenv", "LD_PRELOAD"]).output();
        let library = String::from_utf8(found.expect("faketime").stdout).unwrap().trim().to_owned();
        let clock = Self { file, library };
        clock.set("+0");
        clock
    }

    fn set(&self, offset: &str) {
        let draft = self.file.with_extension("draft");
        fs::write(&draft, offset).and_then(|()| fs::rename(draft, &self.file)).unwrap();
    }

    fn variables(&self) -> [(&str, &str); 4] {
        [
            ("LD_PRELOAD", &self.library),
            ("FAKETIME_TIMESTAMP_FILE", self.file.to_str().unwrap()),
            ("FAKETIME_NO_CACHE", "1"),
            ("FAKETIME_DONT_FAKE_MONOTONIC", "1"),
        ]
    }
}

/// The status after a tick of `dt`.
fn play(server: &Program, dt: f64) -> Value {
    server.tick(json!({"dt": dt}));
    server.get("/v1/status").ok()
}

/// The first status that `is_so`, in ticks of `dt`.
fn play_until(server: &Program, dt: f64, what: &str, is_so: impl Fn(&Value) -> bool) -> Value {
    wait_for(what, || Some(play(server, dt)).filter(&is_so))
}

fn get_advice(server: &Program) {
    let answered = |status: &Value| status["jobs"]["worker"].as_u64().unwrap();
    let before = answered(&play(server, TICK));
    play_until(server, TICK, "advice", |status| answered(status) >= before + 3);
}

#[test]
#[ignore = "needs faketime"]
fn a_job_ends_at_its_deadline_though_the_wall_clocks_jump_a_month_either_way() {
    let folder = folder(SETTINGS);
    let [ours, theirs] = ["server", "worker"].map(|name| Clock::new(folder.path().join(name)));
    let server = Program::start_with(folder, "run --config npcgrid.toml", &ours.variables());
    let invited = server.post("/v1/invites", json!({"name": "alice", "trusted": true})).ok();
    let (mut worker, their_log) =
        (command("npcgrid-worker", server.folder.path()), server.path("worker.log"));
    worker.args([invited["url"].as_str().unwrap(), "--normal-priority"]).envs(theirs.variables());
    let mut worker = Process(worker.stdout(File::create(&their_log).unwrap()).spawn().unwrap());
    let spawn = json!([
        {"id": 1, "kind": "wolf", "pos": [0, 0]},
        {"id": 2, "kind": "hero", "pos": [20, 0]},
    ]);
    server.tick(json!({"dt": TICK, "spawn": spawn}));

    let failures = |status: &Value| ["late", "unplaced"].map(|it| status["jobs"][it].as_u64());
    let is_clear = |status: &Value| status["workers"][0]["outstanding_jobs"] == 0;
    get_advice(&server);
    for (our_offset, their_offset) in [("+30d", "-30d"), ("-30d", "+30d")] {
        let before = play_until(&server, INSTANT, "a lull", is_clear);
        let start = Instant::now();
        worker.signal("STOP");
        play_until(&server, TICK, "a job to be sent", |status| !is_clear(status));
        ours.set(our_offset);
        theirs.set(their_offset);
        // By the wall clock it would end at once, or in two months.
        play_until(&server, INSTANT, "the job to end", |it| failures(it) != failures(&before));
        assert!(start.elapsed() >= DEADLINE);
        play_until(&server, INSTANT, "the idle timeout", |it| it["workers"] == json!([]));
        worker.signal("CONT");
        get_advice(&server);
    }

    worker.signal("TERM");
    assert_eq!(wait_for("the worker to exit", || worker.0.try_wait().unwrap()).code(), Some(0));
    for log in [fs::read_to_string(their_log).unwrap(), server.log()] {
        let days = BTreeSet::from_iter(log.lines().map(|line| &line[.."YYYY-MM-DD".len()]));
        assert!(days.len() >= 3, "a clock did not jump: {log}");
    }
}
