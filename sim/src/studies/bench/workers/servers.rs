//! Two servers that play the same hunt in real time, with alternating ticks: one for three workers,
//! and one for a crowd.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use npcgrid::{JoinUrl, Server, Status};

use crate::Random;
use crate::game::TICK;
use crate::game::network::LOOPBACK;
use crate::game::scenario::Hunt;
use crate::studies::bench::fleet::{FOR_EVER, Fleet};
use crate::studies::bench::usage::{Thread, resident_kib};
use crate::studies::runner::quantile;

pub(super) const FEW: usize = 3;
pub(super) const MEAN_STAY: Duration = Duration::from_secs(600);
const NPCS: usize = 1000;
const SEED: u64 = 1;
/// How long the workers may take to join.
const PATIENCE: Duration = Duration::from_secs(300);

/// What one server did over a stretch of play.
#[derive(Debug)]
pub(super) struct Side {
    pub median_tick_micros: f64,
    pub p99_tick_micros: f64,
    /// Of the moving NPC-ticks, those that were steered by workers' advice.
    pub worker_share: f64,
    pub network_cpu_seconds: f64,
    pub before: Status,
    pub after: Status,
}

/// A stretch of play.
#[derive(Debug)]
pub(super) struct Window {
    pub few: Side,
    pub crowd: Side,
    pub seconds: f64,
    /// At its end.
    pub resident_kib: f64,
}

#[derive(Debug)]
pub(super) struct Servers {
    /// Few workers, and then the crowd.
    hunts: [Hunt; 2],
    /// Their network threads.
    networks: Vec<Thread>,
    fleet: Fleet,
    /// The tickets of the crowd that has yet to come.
    waiting: Vec<JoinUrl>,
    workers: usize,
}

impl Servers {
    /// Each server begins with a few workers, and the second has tickets for `workers` in all.
    pub fn new(workers: usize) -> Result<Self> {
        let (mut fleet, setup) = (Fleet::start()?, Hunt::setup()?);
        let mut networks = Vec::new();
        let mut hunt = |tickets: usize, stay| {
            let mut server = Server::listen(&setup.settings()?, LOOPBACK)?;
            networks.push(Thread::named("npcgrid-grid", &networks)?);
            let invite = |number| server.invite(format!("worker-{number}"));
            let mut urls = (0..tickets).map(invite).collect::<Result<Vec<_>, _>>()?;
            urls.drain(..FEW).try_for_each(|url| fleet.add(&url, stay))?;
            let mut random = Random::new(SEED);
            let terrain = Hunt::dungeon_for(NPCS, &mut random);
            anyhow::Ok((Hunt::new(server, &setup, terrain, NPCS, random)?, urls))
        };
        let ((few, _), (crowded, waiting)) = (hunt(FEW, FOR_EVER)?, hunt(workers, MEAN_STAY)?);
        Ok(Self { hunts: [few, crowded], networks, fleet, waiting, workers })
    }

    /// Lets the crowd in, and plays until nearly all of it is there at once.
    pub fn fill(&mut self) -> Result<()> {
        self.waiting.drain(..).try_for_each(|url| self.fleet.add(&url, MEAN_STAY))?;
        let started = Instant::now();
        loop {
            let joined = self.play(Duration::from_secs(1))?.crowd.after.workers.len();
            if 100 * joined >= 99 * self.workers {
                return Ok(());
            }
            ensure!(started.elapsed() < PATIENCE, "only {joined} of {} joined", self.workers);
        }
    }

    /// Plays so much game time, at the pace of the clock.
    pub fn play(&mut self, length: Duration) -> Result<Window> {
        let statuses = self.hunts.each_ref().map(|hunt| hunt.game.server().status());
        let tallies = self.hunts.each_ref().map(|hunt| hunt.game.world().tally());
        let (started, network_cpu) = (Instant::now(), self.network_cpu()?);
        let (mut micros, mut due) = ([Vec::new(), Vec::new()], started);
        for _ in 0..length.div_duration_f64(TICK).round() as usize {
            for (hunt, micros) in self.hunts.iter_mut().zip(&mut micros) {
                micros.push(1e6 * hunt.step()?.cpu.as_secs_f64());
                // Ticks that ran back to back to catch up would find warmer caches.
                due = (due + TICK / 2).max(Instant::now());
                thread::sleep(due.saturating_duration_since(Instant::now()));
            }
        }
        let network_cpu_now = self.network_cpu()?;
        let [few, crowd] = [0, 1].map(|side| {
            let game = &self.hunts[side].game;
            Side {
                median_tick_micros: quantile(&micros[side], 0.5),
                p99_tick_micros: quantile(&micros[side], 0.99),
                worker_share: (game.world().tally() - tallies[side]).advice_share().worker,
                network_cpu_seconds: network_cpu_now[side] - network_cpu[side],
                before: statuses[side].clone(),
                after: game.server().status(),
            }
        });
        Ok(Window {
            few,
            crowd,
            seconds: started.elapsed().as_secs_f64(),
            resident_kib: resident_kib()?,
        })
    }

    /// Pauses the games, and returns the share of a core that keep-alives and churn alone take
    /// of each server.
    pub fn idle_loads(&self, length: Duration) -> Result<[f64; 2]> {
        let (started, before) = (Instant::now(), self.network_cpu()?);
        thread::sleep(length);
        let (after, seconds) = (self.network_cpu()?, started.elapsed().as_secs_f64());
        Ok([0, 1].map(|side| (after[side] - before[side]) / seconds))
    }

    /// In seconds.
    fn network_cpu(&self) -> Result<[f64; 2]> {
        Ok([self.networks[0].cpu()?, self.networks[1].cpu()?].map(|cpu| cpu.as_secs_f64()))
    }
}
