//! The memory and the CPU time that 10,000 players' habits take.

use std::hint::black_box;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use anyhow::{Result, ensure};
use cpu_time::ThreadTime;
use npcgrid::internal::{Driver, Lockstep, with_driver};
use npcgrid::{Changes, Move, Status};
use npcgrid_protocol::{Job, Origin, Outcome};

use crate::Random;
use crate::runner::{Panel, Report, Row, Run, Scale};
use crate::scenario::duel::{Duel, Fighter, Temper};

const PLAYERS: usize = 10_000;
const MOVES_PER_SECOND: f64 = 2.0;
/// Each player moves on one tick in ten.
const TICKS_PER_MOVE: usize = 10;

const HEADLINE: (&str, Origin) = ("adaptive", Origin::Worker);

/// One trial. Times are nanoseconds for one move, or for one call.
#[derive(Debug)]
struct Cost {
    tick_nanos: f64,
    mining_nanos: f64,
    predict_nanos: f64,
    /// Of the glimpses and the advice, for one move and one replica.
    wire_bytes: f64,
    bytes_per_player: f64,
}

pub(super) fn add_to(report: Report, run: &Run) -> Result<Report> {
    let points = vec![HEADLINE, ("adaptive", Origin::Local), ("paper", Origin::Worker)];
    // The tree of a random player is full after some 250 moves.
    let (moves, seeds) = run.pick(([280, 40], 3), ([16, 8], 1));
    let sweep = run.sweep(points, seeds, |&point, seed| trial(point, moves, seed))?;
    let core_share = |cost: &Cost| cost.tick_nanos * MOVES_PER_SECOND * PLAYERS as f64 / 1e9;
    let rows = sweep.iter().map(|((predictor, origin), trials)| {
        let by = if *origin == Origin::Worker { "workers" } else { "server" };
        Row::of("predictor, miner", format!("{predictor}, {by}").as_str())
            .and("tick (ns/move)", trials.mean(|it| it.tick_nanos))
            .and("tick (share of a core)", trials.mean(core_share))
            .and("mining (ns/move)", trials.mean(|it| it.mining_nanos))
            .and("predict (ns)", trials.mean(|it| it.predict_nanos))
            .and("job (bytes/move)", trials.mean(|it| it.wire_bytes))
            .and("heap (bytes/player)", trials.mean(|it| it.bytes_per_player))
    });
    let panels = [("The tick", "tick (ns/move)"), ("Memory", "heap (bytes/player)")];
    let x = ("predictor, miner", Scale::Category);
    let panels = panels.map(|(title, y)| Panel::new(title, x, (y, Scale::Linear)));
    Ok(report
        .table("10,000 players, who each make two moves a second", rows, panels)
        .figure("tick_core_share", sweep.at(HEADLINE).mean(core_share))
        .figure("bytes_per_player", sweep.at(HEADLINE).mean(|it| it.bytes_per_player))
        .figure("predict_nanos", sweep.at(HEADLINE).mean(|it| it.predict_nanos)))
}

fn trial(
    (predictor, origin): (&str, Origin),
    [warm_up, measured]: [usize; 2],
    seed: u64,
) -> Result<Cost> {
    let settings = Duel::setup()?.with("prediction.predictor", predictor)?.settings()?;
    let totals = Arc::<Totals>::default();
    let driver = Metered { inner: Lockstep::new(Duration::ZERO), origin, totals: totals.clone() };
    let mut server = with_driver(&settings, Box::new(driver));
    let (mut random, mut changes) = (Random::new(seed), Changes::new());
    let mut fighters = Vec::new();
    for id in 0..PLAYERS {
        let temper = if random.chance(0.5) { Temper::Combos } else { Temper::Random };
        fighters.push(Fighter::new(temper, random.fork()));
        changes.spawn(id as u64, server.kind("fighter")?, [id as f64, 0.0]);
    }

    let mut cpu = Duration::ZERO;
    for tick in 0..(warm_up + measured) * TICKS_PER_MOVE {
        if tick == warm_up * TICKS_PER_MOVE {
            cpu = Duration::ZERO;
            [&totals.nanos, &totals.bytes].iter().for_each(|total| total.store(0, Relaxed));
        }
        let movers = fighters.iter_mut().enumerate().skip(tick % TICKS_PER_MOVE);
        for (id, fighter) in movers.step_by(TICKS_PER_MOVE) {
            changes.make_move(id as u64, Move::from_index(fighter.strike()));
        }
        let started = ThreadTime::now();
        server.tick(1.0 / MOVES_PER_SECOND / TICKS_PER_MOVE as f64, &changes)?;
        cpu += started.elapsed();
        changes.clear();
    }
    let lag = server.habits(0)?.waiting_moves;
    ensure!(lag < 16, "the mining is {lag} moves behind");

    let ids = Vec::from_iter((0..10 * PLAYERS).map(|_| random.below(PLAYERS) as u64));
    let started = ThreadTime::now();
    ids.iter().for_each(|&id| drop(black_box(server.predict(id))));
    let predict_nanos = started.elapsed().as_nanos() as f64 / ids.len() as f64;

    let (moves, mining) = ((measured * PLAYERS) as f64, totals.nanos.load(Relaxed) as f64);
    let bytes = -allocation_counter::measure(|| drop(server)).bytes_current;
    Ok(Cost {
        tick_nanos: (cpu.as_nanos() as f64 - mining) / moves,
        mining_nanos: mining / moves,
        predict_nanos,
        wire_bytes: totals.bytes.load(Relaxed) as f64 / moves,
        bytes_per_player: bytes as f64 / PLAYERS as f64,
    })
}

#[derive(Debug, Default)]
struct Totals {
    nanos: AtomicU64,
    bytes: AtomicU64,
}

/// Lockstep, with its mining timed apart from the tick, and its advice passed off as `origin`'s.
#[derive(Debug)]
struct Metered {
    inner: Lockstep,
    origin: Origin,
    totals: Arc<Totals>,
}

impl Driver for Metered {
    fn submit(&mut self, now: Duration, job: Arc<Job>) {
        self.totals.bytes.fetch_add(job.glimpse.len() as u64, Relaxed);
        let started = ThreadTime::now();
        self.inner.submit(now, job);
        self.totals.nanos.fetch_add(started.elapsed().as_nanos() as u64, Relaxed);
    }

    fn poll(&mut self, now: Duration) -> Option<Outcome> {
        let mut outcome = self.inner.poll(now)?;
        if let Outcome::Accepted { advice, origin, .. } = &mut outcome {
            self.totals.bytes.fetch_add(advice.len() as u64, Relaxed);
            *origin = self.origin;
        }
        Some(outcome)
    }

    fn status(&self) -> Status {
        self.inner.status()
    }
}
