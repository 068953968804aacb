//! What threads, a terse game and a slower rate for the unwatched save of the tick.

use std::time::Duration;

use anyhow::Result;

use super::{AT_A_MILLION, CLUMP_NPCS, FULL, HEADLINE_NPCS, MILLION, QUICK, Ticks};
use crate::Random;
use crate::game::TickCost;
use crate::game::scenario::Field;
use crate::studies::bench::Pacer;
use crate::studies::bench::pacer::other_threads_cpu;
use crate::studies::runner::{Estimate, Report, Row, Run};

#[derive(Debug, Clone, Copy, PartialEq)]
struct Case {
    name: &'static str,
    npcs: usize,
    players: usize,
    threads: u8,
    slowdown: u8,
    is_terse: bool,
    is_clumped: bool,
}

const OPEN: Case = Case {
    name: "open",
    npcs: HEADLINE_NPCS,
    players: 1000,
    threads: 1,
    slowdown: 4,
    is_terse: false,
    is_clumped: false,
};
const OPEN_ON_TWO: Case = Case { threads: 2, ..OPEN };
const CLUMPS: Case = Case { name: "clumps", is_clumped: true, ..OPEN };
const CLUMPS_ON_TWO: Case = Case { threads: 2, ..CLUMPS };
const TERSE: Case = Case { name: "terse", is_terse: true, ..OPEN };
const UNWATCHED: Case = Case { name: "few players", players: 10, ..OPEN };
const FULL_RATE: Case = Case { name: "few players, full rate", slowdown: 1, ..UNWATCHED };
const A_MILLION: Case = Case { name: "a million", npcs: MILLION, ..OPEN_ON_TWO };

/// One trial, for one NPC and one tick.
#[derive(Debug)]
struct Cost {
    wall_nanos: f64,
    /// The CPU time of every thread, less that of the game itself.
    process_nanos: f64,
    orders: f64,
}

pub(super) fn measure(run: &Run, report: Report) -> Result<Report> {
    let cases = vec![OPEN, OPEN_ON_TWO, CLUMPS, CLUMPS_ON_TWO, TERSE, UNWATCHED, FULL_RATE];
    let (ticks, seeds) = run.pick((FULL, 5), (QUICK, 1));
    let sweep = run.sweep(cases, seeds, |&case, seed| trial(case, ticks, seed))?;
    let (ticks, seeds) = run.pick((AT_A_MILLION, 3), (QUICK, 1));
    let million = run.sweep(vec![A_MILLION], seeds, |&case, seed| trial(case, ticks, seed))?;

    let rows = sweep.iter().chain(million.iter()).map(|(case, trials)| {
        Row::of("case", case.name)
            .and("threads", usize::from(case.threads))
            .and("tick, by the wall clock (ns/NPC)", trials.mean(|cost| cost.wall_nanos))
            .and("all threads (ns/NPC)", trials.mean(|cost| cost.process_nanos))
            .and("orders returned (share)", trials.mean(|cost| cost.orders))
    });
    let ratio = |above, below, of: fn(&Cost) -> f64| {
        Estimate::ratio(&sweep.at(above).samples(of), &sweep.at(below).samples(of))
    };
    let rate = million.at(A_MILLION).mean(|cost| 1e9 / MILLION as f64 / cost.wall_nanos);
    Ok(report
        .table("Threads, a terse game and the unwatched", rows, [])
        .figure("two_thread_speedup", ratio(OPEN, OPEN_ON_TWO, |it| it.wall_nanos))
        .figure("two_thread_speedup_in_clumps", ratio(CLUMPS, CLUMPS_ON_TWO, |it| it.wall_nanos))
        .figure("terse_over_full", ratio(TERSE, OPEN, |it| it.wall_nanos))
        .figure("unwatched_saving", ratio(FULL_RATE, UNWATCHED, |it| it.process_nanos))
        .figure("million_ticks_per_second_on_two_threads", rate))
}

fn trial(case: Case, ticks: Ticks, seed: u64) -> Result<Cost> {
    let setup = Field::setup()?.with("grid.local_budget", 1.0)?.with("threads", case.threads)?;
    let setup = setup.with("navigation.unwatched_slowdown", case.slowdown)?;
    let (server, pacer) = Pacer::local_server(&setup)?;
    let mut field =
        Field::with_players(server, &setup, [case.npcs, case.players], Random::new(seed))?;
    if case.is_clumped {
        field.gather(CLUMP_NPCS, Random::new(seed));
    }
    if case.is_terse {
        field.game.be_terse();
    }
    let mut play = |ticks: usize| {
        let step = |_| field.step().and_then(|cost| pacer.wait(field.game.server()).map(|()| cost));
        (0..ticks).map(step).collect::<Result<Vec<TickCost>>>()
    };
    play(ticks.warm_up)?;
    let before = other_threads_cpu();
    let costs = play(ticks.measured)?;
    let elsewhere = other_threads_cpu().saturating_sub(before);

    let npc_ticks = (case.npcs * costs.len()) as f64;
    let nanos = |total: Duration| total.as_nanos() as f64 / npc_ticks;
    Ok(Cost {
        wall_nanos: nanos(costs.iter().map(|cost| cost.wall).sum()),
        process_nanos: nanos(elsewhere + costs.iter().map(|cost| cost.cpu).sum::<Duration>()),
        orders: costs.iter().map(|cost| cost.orders).sum::<usize>() as f64 / npc_ticks,
    })
}
