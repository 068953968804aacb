//! The real programs, with libfaketime moving their wall clocks.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use ureq::Agent;

use crate::process::{WorkerProcess, program};
use crate::rig::{find, until};

const DEADLINE: Duration = Duration::from_secs(1);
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

struct ServerProcess {
    child: Child,
    base: String,
    agent: Agent,
}

impl ServerProcess {
    async fn start(folder: &Path, clock: &Clock) -> Self {
        fs::write(folder.join("npcgrid.toml"), SETTINGS).unwrap();
        let (mut command, log) = (Command::new(program("npcgrid-server")), folder.join("log"));
        command
            .args("run --config npcgrid.toml --listen 127.0.0.1:0 --http 127.0.0.1:0".split(' '));
        command.current_dir(folder).envs(clock.variables()).stderr(File::create(&log).unwrap());
        let agent = Agent::config_builder().proxy(None).build().into();
        let mut server = Self { child: command.spawn().unwrap(), base: String::new(), agent };
        let base = || {
            let log = fs::read_to_string(&log).unwrap();
            let (address, _) = log.split_once("serving HTTP address=")?.1.split_once('\n')?;
            Some(format!("http://{address}"))
        };
        server.base = find("the HTTP port", base).await;
        server
    }

    fn post(&self, path: &str, body: &Value) -> Value {
        let request = self.agent.post(self.base.clone() + path).content_type("application/json");
        serde_json::from_reader(request.send(body.to_string()).unwrap().into_body().into_reader())
            .unwrap()
    }

    /// The status after a tick of `dt`.
    fn play(&self, dt: f64) -> Value {
        self.post("/v1/tick", &json!({"dt": dt}));
        let reply = self.agent.get(self.base.clone() + "/v1/status").call().unwrap();
        serde_json::from_reader(reply.into_body().into_reader()).unwrap()
    }

    async fn get_advice(&self) {
        let answered = || self.play(0.05)["jobs"]["worker"].as_u64().unwrap();
        let before = answered();
        until("advice", || answered() >= before + 3).await;
    }
}

impl Drop for ServerProcess {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}

#[tokio::test]
#[ignore = "needs faketime"]
async fn a_job_ends_at_its_deadline_though_the_wall_clocks_jump_a_month_either_way() {
    let folder = tempfile::tempdir().unwrap();
    let [ours, theirs] = ["server", "worker"].map(|name| Clock::new(folder.path().join(name)));
    let server = ServerProcess::start(folder.path(), &ours).await;
    let invited = server.post("/v1/invites", &json!({"name": "alice", "trusted": true}));
    let arguments = [invited["url"].as_str().unwrap(), "--normal-priority"];
    let mut worker = WorkerProcess::start_with(&arguments, &theirs.variables());
    let spawn = json!([
        {"id": 1, "kind": "wolf", "pos": [0, 0]},
        {"id": 2, "kind": "hero", "pos": [20, 0]},
    ]);
    server.post("/v1/tick", &json!({"dt": 0.05, "spawn": spawn}));

    let failures = |status: &Value| ["late", "unplaced"].map(|it| status["jobs"][it].as_u64());
    let is_clear = |status: &Value| status["workers"][0]["outstanding_jobs"] == 0;
    server.get_advice().await;
    for (our_offset, their_offset) in [("+30d", "-30d"), ("-30d", "+30d")] {
        let before = find("a lull", || Some(server.play(1e-6)).filter(is_clear)).await;
        let start = Instant::now();
        worker.signal("STOP");
        until("a job to be sent", || !is_clear(&server.play(0.05))).await;
        ours.set(our_offset);
        theirs.set(their_offset);
        // By the wall clock it would end at once, or in two months.
        until("the job to end", || failures(&server.play(1e-6)) != failures(&before)).await;
        assert!(start.elapsed() >= DEADLINE);
        until("the idle timeout", || server.play(1e-6)["workers"] == json!([])).await;
        worker.signal("CONT");
        server.get_advice().await;
    }

    worker.signal("TERM");
    assert_eq!(worker.exit_code().await, Some(0));
    for log in [worker.log(), fs::read_to_string(folder.path().join("log")).unwrap()] {
        let days = BTreeSet::from_iter(log.lines().map(|line| &line[.."YYYY-MM-DD".len()]));
        assert!(days.len() >= 3, "a clock did not jump: {log}");
    }
}
