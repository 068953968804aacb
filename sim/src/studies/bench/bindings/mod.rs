//! What bindings cost the game's thread, and what lazy updates save.

mod walkers;

use anyhow::Result;
use strum::VariantArray;

use self::walkers::Updates;
use super::deferred::DeferredDriver;
use crate::Random;
use crate::game::scenario::battle::{Battle, Deployment, USUAL_DENSITY};
use crate::studies::runner::{
    Estimate, Panel, Report, Row, Run, Scale, Study, Trials, cross, quantile,
};

pub(super) const STUDY: Study = Study {
    name: "bindings",
    title: "The tick's CPU with and without bindings, and lazy against per-tick updates",
    measure,
};

const SIZES: [usize; 2] = [20_000, 200_000];
const OFF: &str = "off";
const LONE: &str = "lone";
const ROLLOUTS: &str = "rollouts";
const TICK: &str = "tick thread (ns/character)";
const INDEX: &str = "couplings (ns/character)";

/// Times are nanoseconds for one character and one tick.
#[derive(Debug)]
struct Cost {
    tick_nanos: f64,
    worst_over_median: f64,
    advisor_nanos: f64,
    allocations: f64,
    fighting_share: f64,
}

fn measure(run: &Run) -> Result<Report> {
    let sizes = run.pick(SIZES, [2000, 20_000]);
    let (ticks, seeds) = run.pick((30, 4), (15, 3));
    let points = cross(&sizes, &[OFF, LONE, "score", ROLLOUTS]);
    let battles =
        run.sweep(points, seeds, |&(size, tuning), seed| battle(size, tuning, ticks, seed))?;
    let points = cross(&sizes, Updates::VARIANTS);
    let walks = run.sweep(points, run.pick(5, 2), |&(size, updates), seed| {
        Ok(walkers::cost(size, updates, seed))
    })?;

    let tick = |point| battles.at(point).samples(|cost| cost.tick_nanos);
    let costs = battles.iter().map(|&((size, tuning), ref trials): &(_, Trials<Cost>)| {
        Row::of("characters", size)
            .and("bindings", tuning)
            .and(TICK, trials.mean(|cost| cost.tick_nanos))
            .and("over lone", Estimate::ratio(&tick((size, tuning)), &tick((size, LONE))))
            .and("worst tick over median", trials.mean(|cost| cost.worst_over_median))
            .and("advisor (ns/character)", trials.mean(|cost| cost.advisor_nanos))
            .and("allocations (per tick)", trials.mean(|cost| cost.allocations))
            .and("NPCs fighting (share)", trials.mean(|cost| cost.fighting_share))
    });
    let index = |point| walks.at(point).samples(|&nanos| nanos);
    let gain =
        |size, updates| Estimate::ratio(&index((size, Updates::PerTick)), &index((size, updates)));
    let updates = walks.iter().map(|&((size, updates), ref trials)| {
        Row::of("characters", size)
            .and("updates", updates.to_string())
            .and(INDEX, trials.mean(|&nanos| nanos))
            .and("gain over per-tick", gain(size, updates))
    });

    let [small, large] = sizes;
    let tenfold = |large: Vec<f64>, small: Vec<f64>| {
        Estimate::ratio(&Vec::from_iter(large.iter().map(|it| 10.0 * it)), &small)
    };
    let panel = |title, y, series| {
        Panel::new(title, ("characters", Scale::Log), (y, Scale::Linear)).series(series)
    };
    Ok(Report::default()
        .table("The battle's ticks", costs, [panel("The battle's ticks", TICK, "bindings")])
        .table("Keeping couplings up to date", updates, [panel("Couplings", INDEX, "updates")])
        .figure("cpu_over_lone", Estimate::ratio(&tick((small, ROLLOUTS)), &tick((small, LONE))))
        .figure("growth_tenfold", tenfold(tick((large, ROLLOUTS)), tick((small, ROLLOUTS))))
        .figure("lazy_speedup", gain(small, Updates::Lazy))
        .figure(
            "lazy_growth_tenfold",
            tenfold(index((large, Updates::Lazy)), index((small, Updates::Lazy))),
        ))
}

fn battle(characters: usize, tuning: &str, ticks: usize, seed: u64) -> Result<Cost> {
    const WARM_UP: usize = 15;
    let setup = match tuning {
        OFF => Battle::setup()?.with("kinds.orc.bindings", false)?,
        tuning => Battle::setup()?.with("bindings.tuning", tuning)?,
    };
    let (server, deferred) = DeferredDriver::server(&setup.settings()?);
    let mut random = Random::new(seed);
    let deployment = Deployment::battle(characters / 2, USUAL_DENSITY, &mut random);
    let mut battle = Battle::new(server, &setup, deployment, random)?;
    let (mut nanos, mut advisor_nanos, mut allocations, mut fighting) = (Vec::new(), 0.0, 0, 0);
    for tick in 0..WARM_UP + ticks {
        let cost = battle.step()?;
        let advisor = deferred.compute();
        if tick >= WARM_UP {
            nanos.push(cost.cpu.as_nanos() as f64 / characters as f64);
            advisor_nanos += advisor.as_nanos() as f64 / characters as f64;
            allocations += cost.allocations;
            fighting += battle.combatants().count();
        }
    }
    Ok(Cost {
        tick_nanos: Estimate::of(&nanos).mean,
        worst_over_median: quantile(&nanos, 1.0) / quantile(&nanos, 0.5),
        advisor_nanos: advisor_nanos / ticks as f64,
        allocations: allocations as f64 / ticks as f64,
        fighting_share: fighting as f64 / (ticks * characters / 2) as f64,
    })
}
