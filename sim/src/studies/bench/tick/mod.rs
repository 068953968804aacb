//! What the tick costs the game's thread, with advice and with the whole field computed on it.

mod bare;
mod savings;

use std::time::Duration;

use anyhow::Result;

use super::Pacer;
use super::pacer::other_threads_cpu;
use crate::Random;
use crate::game::Id;
use crate::game::scenario::Field;
use crate::studies::runner::{
    Estimate, Panel, Report, Row, Run, Scale, Study, Trials, cross, quantile,
};

pub(super) const STUDY: Study = Study {
    name: "tick",
    title: "CPU and memory per moving NPC, in an open field with 100 sources in sight",
    measure,
};

const ADVISED: &str = "near-far";
const EXACT: &str = "exact";
/// Advised, with the NPCs in clumps that each chase a player.
const CLUMPS: &str = "clumps";
const CLUMP_NPCS: usize = 300;
const HEADLINE_NPCS: usize = 100_000;
const MILLION: usize = 1_000_000;

/// The lengths of a trial's two parts. A round of refreshes takes ten ticks.
#[derive(Debug, Clone, Copy)]
struct Ticks {
    warm_up: usize,
    measured: usize,
}

const FULL: Ticks = Ticks { warm_up: 100, measured: 100 };
const AT_A_MILLION: Ticks = Ticks { warm_up: 30, measured: 40 };
const QUICK: Ticks = Ticks { warm_up: 11, measured: 10 };

/// One trial. Times are nanoseconds for one NPC and one tick.
#[derive(Debug)]
struct Cost {
    tick_nanos: f64,
    median_nanos: f64,
    p99_nanos: f64,
    process_nanos: f64,
    exchange_nanos: f64,
    sweep_nanos: f64,
    bytes_per_npc: f64,
    allocations_per_tick: f64,
    advised_share: f64,
    moving_share: f64,
    advice_age_seconds: f64,
    in_sight: f64,
}

fn measure(run: &Run) -> Result<Report> {
    let mut points = cross(&[1000, 10_000, HEADLINE_NPCS], &[ADVISED, EXACT]);
    points.push((HEADLINE_NPCS, CLUMPS));
    let (ticks, seeds) = run.pick((FULL, 6), (QUICK, 2));
    let sizes = run.sweep(points, seeds, |&point, seed| trial(point, ticks, seed))?;
    // A million gets fewer and shorter trials, paired with equal ones at the headline size.
    let points = cross(&[HEADLINE_NPCS, MILLION], &[ADVISED]);
    let (ticks, seeds) = run.pick((AT_A_MILLION, 3), (QUICK, 1));
    let growth = run.sweep(points, seeds, |&point, seed| trial(point, ticks, seed))?;

    let points = || sizes.iter().chain(growth.iter().skip(1));
    let row = |(npcs, mode): (usize, &str)| Row::of("NPCs", npcs).and("mode", mode);
    let costs = points().map(|(point, trials)| {
        row(*point)
            .and("tick thread (ns/NPC)", trials.mean(|cost| cost.tick_nanos))
            .and("median tick (ns/NPC)", trials.mean(|cost| cost.median_nanos))
            .and("p99 tick (ns/NPC)", trials.mean(|cost| cost.p99_nanos))
            .and("all threads (ns/NPC)", trials.mean(|cost| cost.process_nanos))
            .and("bare exchange (ns/NPC)", trials.mean(|cost| cost.exchange_nanos))
            .and("bare sweep (ns/NPC)", trials.mean(|cost| cost.sweep_nanos))
            .and("heap (bytes/NPC)", trials.mean(|cost| cost.bytes_per_npc))
    });
    let checks = points().map(|(point, trials)| {
        row(*point)
            .and("advised (share)", trials.mean(|cost| cost.advised_share))
            .and("moving (share)", trials.mean(|cost| cost.moving_share))
            .and("advice age (s)", trials.mean(|cost| cost.advice_age_seconds))
            .and("in sight (at the end)", trials.mean(|cost| cost.in_sight))
            .and("allocations (per tick)", trials.mean(|cost| cost.allocations_per_tick))
    });
    let panels = [
        ("The mean tick", "tick thread (ns/NPC)"),
        ("The worst ticks", "p99 tick (ns/NPC)"),
        ("With the advisor's thread", "all threads (ns/NPC)"),
        ("Memory", "heap (bytes/NPC)"),
    ]
    .map(|(title, y)| Panel::new(title, ("NPCs", Scale::Log), (y, Scale::Linear)).series("mode"));

    let ratio = |above: &Trials<Cost>, below: &Trials<Cost>| {
        let [above, below] = [above, below].map(|trials| trials.samples(|cost| cost.tick_nanos));
        Estimate::ratio(&above, &below)
    };
    let headline = sizes.at((HEADLINE_NPCS, ADVISED));
    let [hundred_thousand, million] = [HEADLINE_NPCS, MILLION].map(|n| growth.at((n, ADVISED)));
    let report = Report::default()
        .table("Cost of one tick, by CPU time", costs, panels)
        .table("What was measured", checks, [])
        .figure("speedup_vs_exact", ratio(sizes.at((HEADLINE_NPCS, EXACT)), headline))
        .figure("advised_share", headline.mean(|cost| cost.advised_share))
        .figure("growth_to_million", ratio(million, hundred_thousand))
        .figure("bytes_per_npc", headline.mean(|cost| cost.bytes_per_npc))
        .figure("tick_nanos_per_npc", headline.mean(|cost| cost.tick_nanos))
        .figure("clumps_over_open", ratio(sizes.at((HEADLINE_NPCS, CLUMPS)), headline))
        .figure("p99_over_median", headline.mean(|cost| cost.p99_nanos / cost.median_nanos))
        .figure(
            "million_ticks_per_second",
            million.mean(|cost| 1e9 / MILLION as f64 / cost.tick_nanos),
        )
        .figure("million_over_bare_exchange", million.mean(|it| it.tick_nanos / it.exchange_nanos))
        .figure("million_over_bare_sweep", million.mean(|it| it.tick_nanos / it.sweep_nanos))
        .figure("allocations_per_tick", headline.mean(|cost| cost.allocations_per_tick))
        .figure(
            "allocations_per_tick_in_clumps",
            sizes.at((HEADLINE_NPCS, CLUMPS)).mean(|cost| cost.allocations_per_tick),
        );
    savings::measure(run, report)
}

fn trial((npcs, mode): (usize, &str), ticks: Ticks, seed: u64) -> Result<Cost> {
    let setup = Field::setup()?.with("grid.local_budget", 1.0)?;
    let setup = setup.with("navigation.mode", if mode == EXACT { EXACT } else { ADVISED })?;
    let (server, pacer) = Pacer::local_server(&setup)?;
    let mut field = Field::new(server, &setup, npcs, Random::new(seed))?;
    if mode == CLUMPS {
        field.gather(CLUMP_NPCS, Random::new(seed));
    }
    for _ in 0..ticks.warm_up {
        field.step()?;
        pacer.wait(field.game.server())?;
    }

    let (tally, elsewhere) = (field.game.world().tally(), other_threads_cpu());
    let (mut costs, mut ages) = (Vec::new(), Vec::new());
    for _ in 0..ticks.measured {
        costs.push(field.step()?);
        ages.extend((0..npcs.min(100) as Id).filter_map(|id| field.game.advice_age(id)));
        pacer.wait(field.game.server())?;
    }
    let elsewhere = other_threads_cpu().saturating_sub(elsewhere);
    let tally = field.game.world().tally() - tally;
    let in_sight = field.in_sight(setup.number("kinds.wolf.sight")?);

    let (positions, orders) = (field.game.world().positions(), field.game.server().orders());
    let exchange_nanos = bare::exchange_nanos(positions, orders);

    // Advice is allocated on one thread and freed on another, so no thread's running count is the
    // server's size. What dropping it frees is.
    let server = field.game.into_server();
    let bytes = -allocation_counter::measure(|| drop(server)).bytes_current;

    let per_npc = |cpu: Duration| cpu.as_nanos() as f64 / npcs as f64;
    let nanos: Vec<_> = costs.iter().map(|cost| per_npc(cost.cpu)).collect();
    let (tick_nanos, ticks) = (Estimate::of(&nanos).mean, costs.len() as f64);
    Ok(Cost {
        tick_nanos,
        median_nanos: quantile(&nanos, 0.5),
        p99_nanos: quantile(&nanos, 0.99),
        process_nanos: tick_nanos + per_npc(elsewhere) / ticks,
        exchange_nanos,
        sweep_nanos: bare::sweep_nanos(npcs, bytes as usize),
        bytes_per_npc: bytes as f64 / npcs as f64,
        allocations_per_tick: costs.iter().map(|cost| cost.allocations).sum::<u64>() as f64 / ticks,
        advised_share: 1.0 - tally.advice_share().fallback,
        moving_share: tally.moving_share(),
        advice_age_seconds: Estimate::of(&ages).mean,
        in_sight,
    })
}
