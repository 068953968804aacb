//! The memory and the CPU time that 10,000 players' habits take.

use std::hint::black_box;
use std::time::Duration;

use anyhow::{Result, ensure};
use cpu_time::ThreadTime;
use npcgrid::{Changes, Move};
use npcgrid_protocol::Origin;
use strum::Display;

use crate::Random;
use crate::game::scenario::duel::{Behaviour, Duel, Fighter};
use crate::studies::bench::deferred::DeferredDriver;
use crate::studies::runner::{Panel, Report, Row, Run, Scale};

const PLAYERS: usize = 10_000;
const MOVES_PER_SECOND: f64 = 2.0;
/// Each player moves on one tick in ten.
const TICKS_PER_MOVE: usize = 10;
const DT: f64 = 1.0 / MOVES_PER_SECOND / TICKS_PER_MOVE as f64;

/// Which predictor runs, and who mines for it.
#[derive(Debug, Clone, Copy, PartialEq, Display)]
enum Case {
    #[strum(to_string = "adaptive")]
    Adaptive,
    #[strum(to_string = "long patterns, workers")]
    LongPatterns,
    #[strum(to_string = "paper, workers")]
    Paper,
}

/// One trial. Times are nanoseconds for one move, or for one call.
#[derive(Debug)]
struct Cost {
    tick_nanos: f64,
    /// What is left of that once a tick with no moves is taken off.
    move_nanos: f64,
    mining_nanos: f64,
    predict_nanos: f64,
    /// Of the glimpses and the advice, for one move and one replica.
    wire_bytes: f64,
    bytes_per_player: f64,
}

pub(super) fn add_to(report: Report, run: &Run) -> Result<Report> {
    let points = vec![Case::Adaptive, Case::LongPatterns, Case::Paper];
    // The tree of a random player is full after some 250 moves.
    let (moves, seeds) = run.pick(([280, 40], 3), ([16, 8], 1));
    let sweep = run.sweep(points, seeds, |&point, seed| trial(point, moves, seed))?;
    let core_share = |cost: &Cost| cost.tick_nanos * MOVES_PER_SECOND * PLAYERS as f64 / 1e9;
    let rows = sweep.iter().map(|(case, trials)| {
        Row::of("predictor, miner", case.to_string())
            .and("tick (ns/move)", trials.mean(|it| it.tick_nanos))
            .and("over an idle tick (ns/move)", trials.mean(|it| it.move_nanos))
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
        .figure("tick_core_share", sweep.at(Case::Adaptive).mean(core_share))
        .figure("nanos_per_move", sweep.at(Case::Adaptive).mean(|it| it.move_nanos))
        .figure("bytes_per_player", sweep.at(Case::Adaptive).mean(|it| it.bytes_per_player))
        .figure("predict_nanos", sweep.at(Case::Adaptive).mean(|it| it.predict_nanos)))
}

fn trial(case: Case, [warm_up, measured]: [usize; 2], seed: u64) -> Result<Cost> {
    let setup = match case {
        Case::Adaptive => Duel::setup()?,
        Case::LongPatterns => Duel::setup()?.with("prediction.pattern_length", 8)?,
        Case::Paper => Duel::setup()?.with("prediction.predictor", "paper")?,
    };
    let (mut server, deferred) =
        DeferredDriver::server_advised_by(Origin::Worker, &setup.settings()?);
    let (mut random, mut changes) = (Random::new(seed), Changes::new());
    let mut fighters = Vec::new();
    for id in 0..PLAYERS {
        let behaviour = if random.chance(0.5) { Behaviour::Combos } else { Behaviour::Random };
        fighters.push(Fighter::new(behaviour, random.fork()));
        changes.spawn(id as u64, server.kind("fighter")?, [id as f64, 0.0]);
    }

    let (mut cpu, mut mining, mut wire_bytes) = (Duration::ZERO, Duration::ZERO, 0);
    for tick in 0..(warm_up + measured) * TICKS_PER_MOVE {
        if tick == warm_up * TICKS_PER_MOVE {
            (cpu, mining, wire_bytes) = (Duration::ZERO, Duration::ZERO, 0);
        }
        let movers = fighters.iter_mut().enumerate().skip(tick % TICKS_PER_MOVE);
        for (id, fighter) in movers.step_by(TICKS_PER_MOVE) {
            changes.make_move(id as u64, Move::from_index(fighter.strike()));
        }
        let started = ThreadTime::now();
        server.tick(DT, &changes)?;
        cpu += started.elapsed();
        deferred.compute_each(|job, computed, spent| {
            mining += spent;
            wire_bytes += job.glimpse.len() + computed.advice.len();
        });
        changes.clear();
    }
    let started = ThreadTime::now();
    for _ in 0..measured * TICKS_PER_MOVE {
        server.tick(DT, &changes)?;
    }
    let idle = started.elapsed();
    let lag = server.habits(0)?.waiting_moves;
    ensure!(lag < 16, "the mining is {lag} moves behind");

    let ids = Vec::from_iter((0..10 * PLAYERS).map(|_| random.below(PLAYERS) as u64));
    let started = ThreadTime::now();
    ids.iter().for_each(|&id| drop(black_box(server.predict(id))));
    let predict_nanos = started.elapsed().as_nanos() as f64 / ids.len() as f64;

    let moves = (measured * PLAYERS) as f64;
    let bytes = -allocation_counter::measure(|| drop((server, deferred))).bytes_current;
    Ok(Cost {
        tick_nanos: cpu.as_nanos() as f64 / moves,
        move_nanos: cpu.saturating_sub(idle).as_nanos() as f64 / moves,
        mining_nanos: mining.as_nanos() as f64 / moves,
        predict_nanos,
        wire_bytes: wire_bytes as f64 / moves,
        bytes_per_player: bytes as f64 / PLAYERS as f64,
    })
}
