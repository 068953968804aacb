//! One server with its game and its workers, and the totals of what it spends.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use npcgrid::{Server, Status};
use npcgrid_grid::jobs_submitted;

use super::scene::{Placement, Running, Scene};
use crate::game::network::{Conditions, LOOPBACK, Relay};
use crate::game::{Tally, Terrain, failed_jobs};
use crate::studies::bench::fleet::{FOR_EVER, Fleet};
use crate::studies::bench::usage::Thread;

pub(super) const WORKERS: usize = 128;
/// Bare loopback would bring a tick's replies back together, which is cheaper than on any real grid.
pub(super) const ROUND_TRIP: Duration = Duration::from_millis(100);
const JITTER: Duration = Duration::from_millis(40);
const POLL_INTERVAL: Duration = Duration::from_millis(20);
const PATIENCE: Duration = Duration::from_secs(60);

/// Totals since the server started.
#[derive(Debug, Clone)]
pub(super) struct Totals {
    /// The game's thread, from filling in the changes to the return of the tick.
    pub tick_cpu: Duration,
    pub advisor_cpu: Duration,
    /// Every other thread of the server's: the grid's with QUIC, and the store thread.
    pub network_cpu: Duration,
    pub egress_bytes: u64,
    pub players_lost: Option<usize>,
    pub tally: Tally,
    pub status: Status,
}

#[derive(Debug)]
pub(super) struct Instance {
    pub play: Running,
    /// All that the server started.
    threads: Vec<Thread>,
    workers: Option<(Relay, Fleet)>,
    tick_cpu: Duration,
    /// The jobs that had been submitted when it last caught up.
    jobs_owed: u64,
}

impl Instance {
    pub fn new(
        scene: Scene,
        placement: Placement,
        map: Option<&Terrain>,
        seed: u64,
    ) -> Result<Self> {
        let (settings, others) =
            (placement.applied_to(scene.setup()?)?.settings()?, Thread::all()?);
        let mut server = match placement.has_workers() {
            true => Server::listen(&settings, LOOPBACK)?,
            false => Server::local(&settings)?,
        };
        let mut threads = Thread::all()?;
        threads.retain(|thread| !others.contains(thread));
        let workers = placement.has_workers().then(|| start_workers(&mut server)).transpose()?;
        let play = scene.start(server, map, seed)?;
        Ok(Self { play, threads, workers, tick_cpu: Duration::ZERO, jobs_owed: 0 })
    }

    pub fn await_workers(&self) -> Result<()> {
        let expected = if self.workers.is_some() { WORKERS } else { 0 };
        self.wait_for("workers to join", |status| status.workers.len() == expected).map(drop)
    }

    pub fn step(&mut self) -> Result<()> {
        self.tick_cpu += self.play.step()?.cpu;
        Ok(())
    }

    /// Holds the game until as many jobs have ended as had begun at the last call. On a busy machine
    /// that slows game time down, where otherwise advice would go stale and its cost unpaid.
    pub fn catch_up(&mut self) -> Result<()> {
        let has_paid = |Status { jobs, .. }: &Status| {
            jobs.worker + jobs.local + failed_jobs(jobs) >= self.jobs_owed
        };
        self.jobs_owed = jobs_submitted(&self.wait_for("jobs to end", has_paid)?);
        Ok(())
    }

    pub fn totals(&self) -> Result<Totals> {
        let (mut advisor_cpu, mut network_cpu) = Default::default();
        for thread in &self.threads {
            let is_advisor = thread.is_named("npcgrid-advisor");
            *(if is_advisor { &mut advisor_cpu } else { &mut network_cpu }) += thread.cpu()?;
        }
        Ok(Totals {
            tick_cpu: self.tick_cpu,
            advisor_cpu,
            network_cpu,
            egress_bytes: self.workers.as_ref().map_or(0, |(relay, _)| relay.egress_bytes()),
            players_lost: self.play.players_lost(),
            tally: self.play.game().world().tally(),
            status: self.play.game().server().status(),
        })
    }

    fn wait_for(&self, what: &str, is_done: impl Fn(&Status) -> bool) -> Result<Status> {
        let started = Instant::now();
        loop {
            let status = self.play.game().server().status();
            if is_done(&status) {
                return Ok(status);
            }
            ensure!(started.elapsed() < PATIENCE, "waited {PATIENCE:?} for {what}");
            thread::sleep(POLL_INTERVAL);
        }
    }
}

/// Starts a process of workers, each with its own ticket and connection, behind a relay.
fn start_workers(server: &mut Server) -> Result<(Relay, Fleet)> {
    let invite = |number| server.invite(format!("worker-{number}"));
    let urls = (0..WORKERS).map(invite).collect::<Result<Vec<_>, _>>()?;
    let link = Conditions { round_trip: ROUND_TRIP, jitter: JITTER, ..Conditions::default() };
    let relay = Relay::start(LOOPBACK, urls[0].address().parse()?, link)?;
    let mut fleet = Fleet::start()?;
    for url in urls {
        fleet.add(&url.via(relay.address()), FOR_EVER)?;
    }
    Ok((relay, fleet))
}
