//! One trial: a server for each placement plays the same scene in real time, and their ticks alternate.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use npcgrid_grid::{jobs_submitted, prices_of};

use super::instance::{Instance, Totals};
use super::scene::{Placement, Scene};
use crate::game::{Game, Terrain, failed_jobs};
use crate::studies::runner::Estimate;

/// How many NPCs are looked at each second, for the age of their advice.
const SAMPLED_NPCS: usize = 500;

/// The two parts of a trial, in seconds of game time.
#[derive(Debug, Clone, Copy)]
pub(super) struct Length {
    pub warm_up: u32,
    pub measured: u32,
}

/// What one server spent. CPU is in microseconds. That and bytes are for one NPC and one second.
#[derive(Debug, Clone, Copy)]
pub(super) struct Cost {
    pub tick: f64,
    pub advisor: f64,
    pub network: f64,
    pub egress_bytes: f64,
    pub jobs: f64,
    /// Of the jobs.
    pub shipped_share: f64,
    pub audited_share: f64,
    pub failed_share: f64,
    pub replicas_per_job: f64,
    /// Of the moving NPC-ticks.
    pub advised_share: f64,
    pub advice_age_seconds: f64,
    pub players_lost_per_minute: f64,
    /// What the server itself takes its mean replica to cost, at the end.
    pub fitted_replica_micros: f64,
}

impl Cost {
    /// The whole server's CPU.
    pub fn cpu(&self) -> f64 {
        self.tick + self.advisor + self.network
    }

    fn between(before: &Totals, after: &Totals, ages: &[f64], npcs: f64, seconds: f64) -> Self {
        let gain = |of: fn(&Totals) -> u64| (of(after) - of(before)) as f64;
        let micros = |of: fn(&Totals) -> Duration| 1e6 * (of(after) - of(before)).as_secs_f64();
        let (npc_seconds, jobs) = (npcs * seconds, gain(|it| jobs_submitted(&it.status)));
        let (shipped, replicas) =
            (gain(|it| it.status.jobs.worker), gain(|it| it.status.replicas_sent));
        let (prices, replica_bytes) =
            (prices_of(&after.status), gain(|it| it.status.bytes_sent) / replicas);
        let players_lost = after.players_lost.zip(before.players_lost);
        Self {
            tick: micros(|it| it.tick_cpu) / npc_seconds,
            advisor: micros(|it| it.advisor_cpu) / npc_seconds,
            network: micros(|it| it.network_cpu) / npc_seconds,
            egress_bytes: gain(|it| it.egress_bytes) / npc_seconds,
            jobs: jobs / npc_seconds,
            shipped_share: shipped / jobs,
            audited_share: gain(|it| it.status.audits) / jobs,
            failed_share: gain(|it| failed_jobs(&it.status.jobs)) / jobs,
            replicas_per_job: replicas / jobs,
            advised_share: 1.0 - (after.tally - before.tally).advice_share().fallback,
            advice_age_seconds: Estimate::of(ages).mean,
            players_lost_per_minute: players_lost
                .map_or(f64::NAN, |(after, before)| 60.0 * (after - before) as f64 / seconds),
            fitted_replica_micros: (prices.replica_nanos + prices.byte_nanos * replica_bytes) / 1e3,
        }
    }
}

#[derive(Debug)]
pub(super) struct Comparison {
    /// In the order of [`Placement::ALL`].
    costs: Vec<Cost>,
    /// Game time over real time. Under 1, the cost of keep-alives is overstated by as much.
    pub pace: f64,
}

impl Comparison {
    pub fn play(scene: Scene, map: Option<&Terrain>, length: Length, seed: u64) -> Result<Self> {
        let enter = |&placement: &Placement| Instance::new(scene, placement, map, seed);
        let mut instances = Placement::ALL.iter().map(enter).collect::<Result<Vec<_>>>()?;
        instances.iter().try_for_each(Instance::await_workers)?;
        let all_totals =
            |all: &[Instance]| all.iter().map(Instance::totals).collect::<Result<Vec<_>>>();
        for _ in 0..length.warm_up {
            play_a_second(&mut instances, scene.tick())?;
        }

        let (before, started) = (all_totals(&instances)?, Instant::now());
        let mut samples = Placement::ALL.map(|_| Vec::new());
        for _ in 0..length.measured {
            play_a_second(&mut instances, scene.tick())?;
            for (sample, instance) in samples.iter_mut().zip(&instances) {
                sample.extend(advice_ages(instance.play.game()));
            }
        }
        let (after, seconds) = (all_totals(&instances)?, f64::from(length.measured));
        let cost = |((before, after), sample): (_, &Vec<f64>)| {
            Cost::between(before, after, sample, scene.npcs as f64, seconds)
        };
        let costs = before.iter().zip(&after).zip(&samples).map(cost).collect();
        Ok(Self { costs, pace: seconds / started.elapsed().as_secs_f64() })
    }

    pub fn cost(&self, placement: Placement) -> Cost {
        self.costs[placement as usize]
    }

    /// What shipping a job costs the server beyond keeping it, with its share of the keep-alives.
    pub fn shipping_micros(&self) -> f64 {
        let per_job = |cost: Cost| cost.network / cost.jobs;
        per_job(self.cost(Placement::Grid)) - per_job(self.cost(Placement::Local))
    }

    /// The work at which a job costs as much to compute as to ship and now and then to audit.
    pub fn break_even_micros(&self) -> f64 {
        self.shipping_micros() / (1.0 - self.cost(Placement::Grid).audited_share)
    }
}

pub(super) fn play_a_second(instances: &mut [Instance], tick: Duration) -> Result<()> {
    let (mut due, turn) = (Instant::now(), tick / instances.len() as u32);
    for _ in 0..Duration::from_secs(1).div_duration_f64(tick).round() as usize {
        for instance in instances.iter_mut() {
            instance.step()?;
            due += turn;
            thread::sleep(due.saturating_duration_since(Instant::now()));
        }
    }
    instances.iter_mut().try_for_each(Instance::catch_up)
}

/// Those of some NPCs' field advice.
fn advice_ages(game: &Game) -> impl Iterator<Item = f64> {
    let orders = game.server().orders();
    let sample = orders.iter().step_by(orders.len().div_ceil(SAMPLED_NPCS).max(1));
    sample.filter_map(|order| game.advice_age(order.id))
}
