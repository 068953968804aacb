//! What mobs cost in packs, against the same mobs each roaming alone.

use std::time::Duration;

use anyhow::Result;
use cpu_time::ProcessTime;
use strum::Display;

use super::deferred::DeferredDriver;
use crate::Random;
use crate::game::scenario::roam::{RoamStyle, RoamingMobs, Sizes, hills};
use crate::studies::runner::{Estimate, Panel, Report, Row, Run, Study, cross};

pub(super) const STUDY: Study = Study {
    name: "packs",
    title: "CPU and glimpse bytes per roaming mob among hills, in packs and alone",
    measure,
};

const TICKS_PER_SECOND: u32 = 30;
const TICK: Duration = Duration::from_nanos(1_000_000_000 / TICKS_PER_SECOND as u64);
/// The density and the default sight, as in the benchmark of the tick.
const SQUARE_METRES_PER_MOB: f64 = 50.0;
const SIGHT_METRES: f64 = 40.0;
/// Packs form in long ticks with no advice, which costs the run little.
const GATHERING: (Duration, u32) = (Duration::from_millis(400), 50);
const WARM_UP_SECONDS: u32 = 1;
/// Four times the default.
const SELDOM_REFRESH_SECONDS: u32 = 2;

/// Whether mobs feel each other's influence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display)]
#[strum(serialize_all = "lowercase")]
enum Field {
    #[strum(to_string = "repulsion")]
    Felt,
    /// With advice a quarter as often as by default.
    Seldom,
    /// As with the default settings, which have no influence rules.
    None,
}

/// One trial. Times are nanoseconds for one mob and one tick.
#[derive(Debug)]
struct Cost {
    process_nanos: f64,
    engine_nanos: f64,
    advisor_nanos: f64,
    glimpse_bytes_per_second: f64,
    advised_share: f64,
    moving_share: f64,
    packed_share: f64,
    mean_size: f64,
    allocations_per_tick: f64,
}

fn measure(run: &Run) -> Result<Report> {
    let (mobs, seconds, seeds) = run.pick((100_000, 1, 3), (4000, 1, 2));
    let styles = [RoamStyle::Lone, RoamStyle::LastingPacks, RoamStyle::Packs];
    let points = cross(&styles, &[Field::Felt, Field::Seldom, Field::None]);
    let sweep = run.sweep(points, seeds, |&point, seed| trial(point, mobs, seconds, seed))?;

    let row = |(style, field): (RoamStyle, Field)| {
        Row::of("mobs", style.to_string()).and("field", field.to_string())
    };
    let over_lone = |style, field, measure: fn(&Cost) -> f64| {
        let [packs, lone] =
            [style, RoamStyle::Lone].map(|it| sweep.at((it, field)).samples(measure));
        Estimate::ratio(&packs, &lone)
    };
    let cpu: fn(&Cost) -> f64 = |cost| cost.process_nanos;
    let cores = |cost: &Cost| cost.process_nanos * mobs as f64 * f64::from(TICKS_PER_SECOND) / 1e9;
    let costs = sweep.iter().map(|(point, trials)| {
        row(*point)
            .and("process (ns/mob)", trials.mean(|cost| cost.process_nanos))
            .and("over lone", over_lone(point.0, point.1, cpu))
            .and("engine (ns/mob)", trials.mean(|cost| cost.engine_nanos))
            .and("advisor (ns/mob)", trials.mean(|cost| cost.advisor_nanos))
            .and("cores for real time", trials.mean(cores))
            .and("glimpses (bytes/mob/s)", trials.mean(|cost| cost.glimpse_bytes_per_second))
    });
    let checks = sweep.iter().map(|(point, trials)| {
        row(*point)
            .and("advised (share)", trials.mean(|cost| cost.advised_share))
            .and("moving (share)", trials.mean(|cost| cost.moving_share))
            .and("in a pack (share)", trials.mean(|cost| cost.packed_share))
            .and("mean pack size", trials.mean(|cost| cost.mean_size))
            .and("allocations (per tick)", trials.mean(|cost| cost.allocations_per_tick))
    });
    let panels =
        [("CPU time of a tick", "process (ns/mob)"), ("Glimpses", "glimpses (bytes/mob/s)")]
            .map(|(title, y)| Panel::by_category(title, "mobs", y).series("field"));

    let bytes: fn(&Cost) -> f64 = |cost| cost.glimpse_bytes_per_second;
    let headline = sweep.at((RoamStyle::LastingPacks, Field::Felt));
    let engine_millis = |cost: &Cost| cost.engine_nanos * mobs as f64 / 1e6;
    let advised = sweep.iter().map(|(_, trials)| trials.mean(|cost| cost.advised_share));
    Ok(Report::default()
        .table("Cost of one tick, by CPU time", costs, panels)
        .table("What was measured", checks, [])
        .note(format!("{mobs} mobs at {TICKS_PER_SECOND} ticks a second. The first two figures are for lasting packs."))
        .note("\"seldom\" is the repulsion with advice a quarter as often.")
        .figure("cpu_over_lone", over_lone(RoamStyle::LastingPacks, Field::Felt, cpu))
        .figure("bytes_over_lone", over_lone(RoamStyle::LastingPacks, Field::Felt, bytes))
        .figure("cpu_over_lone_paper_chances", over_lone(RoamStyle::Packs, Field::Felt, cpu))
        .figure("bytes_over_lone_paper_chances", over_lone(RoamStyle::Packs, Field::Felt, bytes))
        .figure("cpu_over_lone_no_field", over_lone(RoamStyle::LastingPacks, Field::None, cpu))
        .figure("cpu_over_lone_defaults", over_lone(RoamStyle::Packs, Field::None, cpu))
        .figure("cpu_over_lone_seldom", over_lone(RoamStyle::LastingPacks, Field::Seldom, cpu))
        .figure("engine_millis_per_tick", headline.mean(engine_millis))
        .figure("least_advised_share", Estimate::least(advised)))
}

fn trial((style, field): (RoamStyle, Field), mobs: usize, seconds: u32, seed: u64) -> Result<Cost> {
    let mut setup = style.setup()?.with("kinds.wolf.sight", SIGHT_METRES)?;
    // Regions do not ask evenly after a reload, so the time measured is a whole number of refreshes.
    let seconds = if field == Field::Seldom { seconds * SELDOM_REFRESH_SECONDS } else { seconds };
    match field {
        Field::Felt => {}
        Field::Seldom => setup = setup.with("navigation.refresh", SELDOM_REFRESH_SECONDS)?,
        Field::None => setup = setup.with("influence", toml::Value::Array(Vec::new()))?,
    }
    let unadvised = setup.clone().with("navigation.mode", "classic")?;
    let unadvised = unadvised.with("influence", toml::Value::Array(Vec::new()))?;
    let (server, deferred) = DeferredDriver::server(&unadvised.settings()?);
    let mut random = Random::new(seed);
    let terrain = hills((mobs as f64 * SQUARE_METRES_PER_MOB).sqrt() as u16, &mut random);
    let mut roaming = RoamingMobs::new(server, &setup, style, terrain, mobs, &mut random)?;
    roaming.game = roaming.game.ignoring_overlaps();
    play(&mut roaming, &deferred, GATHERING)?;
    roaming.game.server_mut().reload(&setup.settings()?)?;
    play(&mut roaming, &deferred, (TICK, WARM_UP_SECONDS * TICKS_PER_SECOND))?;

    let (tally, started, ticks) =
        (roaming.game.world().tally(), ProcessTime::now(), seconds * TICKS_PER_SECOND);
    let spent = play(&mut roaming, &deferred, (TICK, ticks))?;
    let (process_cpu, tally) = (started.elapsed(), roaming.game.world().tally() - tally);

    let mut sizes = Sizes::default();
    sizes.note(&roaming);
    let each = |cpu: Duration| cpu.as_nanos() as f64 / mobs as f64 / f64::from(ticks);
    Ok(Cost {
        process_nanos: each(process_cpu),
        engine_nanos: each(spent.engine),
        advisor_nanos: each(spent.advisor),
        glimpse_bytes_per_second: spent.glimpse_bytes as f64 / mobs as f64 / f64::from(seconds),
        advised_share: 1.0 - tally.advice_share().fallback,
        moving_share: tally.moving_share(),
        packed_share: sizes.packed_share(),
        mean_size: sizes.mean_size(),
        allocations_per_tick: spent.allocations as f64 / f64::from(ticks),
    })
}

/// The sums of some ticks.
#[derive(Debug, Default)]
struct Spent {
    engine: Duration,
    advisor: Duration,
    glimpse_bytes: usize,
    /// Not counting the advisor's.
    allocations: u64,
}

/// Answers every job, so that packs and lone mobs are both advised in full.
fn play(
    roaming: &mut RoamingMobs,
    deferred: &DeferredDriver,
    (dt, ticks): (Duration, u32),
) -> Result<Spent> {
    let mut spent = Spent::default();
    for _ in 0..ticks {
        let cost = roaming.step(dt)?;
        spent.engine += cost.cpu;
        spent.allocations += cost.allocations;
        deferred.compute_each(|job, _, cpu| {
            spent.advisor += cpu;
            spent.glimpse_bytes += job.glimpse.len();
        });
    }
    Ok(spent)
}
