//! Whether heavy jobs hold up a game's tick or its routes.
//!
//! All the workers share this machine, so heavy jobs slow them down in a way that workers with
//! machines of their own would not see. The control is the same load on another server's workers.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use npcgrid::{Changes, Server};

use super::host::{Host, JobCounter, Place};
use super::workload::millis;
use crate::Random;
use crate::game::TICK;
use crate::game::scenario::Hunt;
use crate::studies::runner::{mean, quantile};

pub(super) const NPCS: usize = 500;
const SEED: u64 = 1;
/// Few enough to have a core each, so that a job takes about as long as it should.
pub(super) const WORKERS: usize = 2;
/// One job takes both workers, and the others wait.
const OPEN_JOBS: usize = 3;
/// From the start of a load until it is measured.
const LEAD_IN: Duration = Duration::from_millis(500);

/// Where heavy jobs are running.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub(super) enum Load {
    #[strum(to_string = "nowhere")]
    Nowhere,
    #[strum(to_string = "on another grid")]
    OtherGrid,
    #[strum(to_string = "on this grid")]
    ThisGrid,
}

/// What the hunt got over a stretch of play.
#[derive(Debug, Clone, Copy)]
pub(super) struct Service {
    pub median_tick_micros: f64,
    pub mean_route_millis: f64,
    pub p95_route_millis: f64,
    pub routes: usize,
    pub failed_routes: usize,
}

/// A hunt on one server, and another server that only takes heavy jobs.
#[derive(Debug)]
pub(super) struct Neighbours {
    hunt: Hunt,
    host: Host,
    other: (Server, Host),
    /// For this grid, and for the other.
    counters: [JobCounter; 2],
}

impl Neighbours {
    pub fn start() -> Result<Self> {
        let (server, host) = Host::start(Place::Grid, WORKERS)?;
        let other = Host::start(Place::Grid, WORKERS)?;
        host.await_workers(&server)?;
        other.1.await_workers(&other.0)?;
        let mut random = Random::new(SEED);
        let terrain = Hunt::dungeon_for(NPCS, &mut random);
        let hunt = Hunt::new(server, &Place::Grid.setup()?, terrain, NPCS, random)?;
        let mut neighbours = Self { hunt, host, other, counters: Default::default() };
        // The first routes wait for the terrain to reach the workers.
        neighbours.play(Load::Nowhere, &mut std::iter::empty(), 2 * LEAD_IN)?;
        Ok(neighbours)
    }

    /// Lets the last load finish, and then measures this one for so long.
    pub fn measure(
        &mut self,
        load: Load,
        mut glimpses: impl Iterator<Item = Vec<u8>>,
        length: Duration,
    ) -> Result<Service> {
        while self.counters.iter().any(|counter| counter.open() > 0) {
            self.play(Load::Nowhere, &mut glimpses, TICK)?;
        }
        self.play(load, &mut glimpses, LEAD_IN)?;
        self.host.clock.take();
        let tick_micros = self.play(load, &mut glimpses, length)?;
        let routes = self.host.clock.take();
        ensure!(!routes.latency_millis.is_empty(), "no route was answered");
        Ok(Service {
            median_tick_micros: quantile(&tick_micros, 0.5),
            mean_route_millis: mean(&routes.latency_millis),
            p95_route_millis: quantile(&routes.latency_millis, 0.95),
            routes: routes.latency_millis.len(),
            failed_routes: routes.failed,
        })
    }

    /// Plays in real time, and returns the CPU time of each of the hunt's ticks.
    fn play(
        &mut self,
        load: Load,
        glimpses: &mut impl Iterator<Item = Vec<u8>>,
        length: Duration,
    ) -> Result<Vec<f64>> {
        let Self { hunt, host, other: (other, _), counters: [here, there] } = self;
        let window = |place| if load == place { OPEN_JOBS } else { 0 };
        let tick = |_| {
            let due = Instant::now() + TICK;
            for job in here.top_up(window(Load::ThisGrid), &mut *glimpses) {
                hunt.game.job(job);
            }
            let cpu = hunt.step()?.cpu;
            here.settle(hunt.game.server())?;

            let mut changes = Changes::new();
            for job in there.top_up(window(Load::OtherGrid), &mut *glimpses) {
                changes.job(job);
            }
            other.tick(TICK.as_secs_f64(), &changes)?;
            there.settle(other)?;
            host.clock.watch_until(due);
            Ok(1e3 * millis(cpu))
        };
        (0..length.div_duration_f64(TICK).round() as usize).map(tick).collect()
    }
}
