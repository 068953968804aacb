//! The real `npcgrid-server`, over loopback. It is a process of its own, so the kernel counts its
//! CPU apart from the client's.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use npcgrid::{Access, StateDir};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use ureq::Agent;

use super::{Api, DT, Population, obey};
use crate::game::Setup;
use crate::game::point::Point;

const PATIENCE: Duration = Duration::from_secs(120);

/// The server's executable.
#[derive(Debug)]
pub(super) struct Program(PathBuf);

impl Program {
    pub(super) const REMEDY: &str = "build both programs with `cargo build --release --workspace`";

    /// Looks beside the simulator. Under `cargo run` it builds what is missing.
    pub(super) fn find() -> Result<Self> {
        ensure!(cfg!(target_os = "linux"), "this benchmark reads CPU time from Linux's /proc");
        let path = env::current_exe()?.with_file_name("npcgrid-server");
        if let (false, Some(cargo)) = (path.exists(), env::var_os("CARGO")) {
            let mut build = Command::new(cargo);
            // Naming the simulator too keeps the features of what has been compiled for it.
            build.args(["build", "-p", "npcgrid-sim", "-p", "npcgrid", "--bin", "npcgrid-server"]);
            build.args((!cfg!(debug_assertions)).then_some("--release"));
            build.status().context("cannot run Cargo")?;
        }
        ensure!(path.exists(), "there is no {}: {}", path.display(), Self::REMEDY);
        Ok(Self(path))
    }
}

/// Killed when dropped.
struct Process(Child);

impl Process {
    /// Starts a server on a free port, and returns it with the address that it logs.
    fn start(program: &Program, setup: &Setup, state: &Path) -> Result<(Self, String)> {
        let mut settings = NamedTempFile::new()?;
        settings.write_all(setup.to_toml().as_bytes())?;
        let mut command = Command::new(&program.0);
        command.args(["run", "--http", "127.0.0.1:0", "--log-format", "json", "--lockstep"]);
        command.args(["--advice-delay", &DT.to_string(), "--config"]).arg(settings.path());
        command.arg("--state-dir").arg(state);
        let child = command.env_remove("NPCGRID_TOKEN").stderr(Stdio::piped()).spawn();
        let mut process = Self(child.with_context(|| program.0.display().to_string())?);

        let log = BufReader::new(process.0.stderr.as_mut().context("the server has no log")?);
        let mut others = Vec::new();
        for line in log.lines() {
            let line = line?;
            let event: Value = serde_json::from_str(&line).unwrap_or_default();
            match event["address"].as_str() {
                Some(address) if event["message"] == "serving HTTP" => {
                    return Ok((process, address.to_owned()));
                }
                _ => others.push(line),
            }
        }
        bail!("npcgrid-server did not start: {}", others.join(" "))
    }

    /// All its threads' time, in the kernel and out of it.
    fn cpu(&self) -> Result<Duration> {
        let threads = fs::read_dir(format!("/proc/{}/task", self.0.id()))?.map(|thread| {
            let statistics = fs::read_to_string(thread?.path().join("schedstat"))?;
            Ok(Duration::from_nanos(statistics.split(' ').next().unwrap_or_default().parse()?))
        });
        threads.sum::<Result<_>>().context("cannot read the server's CPU time from /proc")
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[derive(Serialize)]
struct Tick {
    dt: f64,
    update: Vec<Update>,
}

#[derive(Serialize)]
struct Update {
    id: u64,
    pos: Point,
}

#[derive(Deserialize)]
struct Reply {
    orders: Vec<Order>,
}

#[derive(Deserialize)]
struct Order {
    id: u64,
    velocity: Point,
}

/// A game that keeps one connection open.
pub(super) struct ThroughHttp {
    client: Agent,
    url: String,
    authorization: String,
    process: Process,
}

impl ThroughHttp {
    pub(super) fn new(program: &Program, setup: &Setup, population: &Population) -> Result<Self> {
        let state = tempfile::tempdir()?;
        let (process, address) = Process::start(program, setup, state.path())?;
        let authorization = format!("Bearer {}", StateDir::open(&state)?.token(Access::Full)?);
        let client = Agent::config_builder().proxy(None).timeout_global(Some(PATIENCE)).build();
        let url = format!("http://{address}/v1/tick");
        let api = Self { client: client.into(), url, authorization, process };
        let spawns =
            population.spawns().map(|(id, kind, pos)| json!({"id": id, "kind": kind, "pos": pos}));
        let goals =
            (0..).zip(&population.goals).map(|(id, point)| json!({"id": id, "point": point}));
        let (spawns, goals) = (Value::from_iter(spawns), Value::from_iter(goals));
        api.post(&json!({"dt": DT, "spawn": spawns, "goals": goals}))?;
        Ok(api)
    }

    fn post(&self, tick: &impl Serialize) -> Result<Reply> {
        let request = self.client.post(&self.url).content_type("application/json");
        let request = request.header("authorization", &self.authorization);
        let mut reply = request.send(serde_json::to_vec(tick)?).context("POST /v1/tick")?;
        Ok(serde_json::from_slice(&reply.body_mut().read_to_vec()?)?)
    }
}

impl Api for ThroughHttp {
    fn tick(&mut self, wolves: &mut [Point]) -> Result<()> {
        let update = (0..).zip(&*wolves).map(|(id, &pos)| Update { id, pos }).collect();
        let Reply { orders } = self.post(&Tick { dt: DT, update })?;
        orders.iter().for_each(|order| obey(wolves, order.id, order.velocity));
        Ok(())
    }

    fn cpu(&self) -> Result<Duration> {
        self.process.cpu()
    }

    fn advice_cpu(&self) -> Option<Duration> {
        None
    }
}
