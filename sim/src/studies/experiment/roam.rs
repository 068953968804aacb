//! What roaming in packs does to a map, against fixed patrols and lone mobs.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, bail};
use strum::VariantArray;

use super::server_behind;
use crate::Random;
use crate::game::point::{Cell, centre_of, distance};
use crate::game::scenario::roam::{
    FRAME, Footage, FormationStats, Intruder, MAX_SIZE, RoamStyle, RoamingMobs, Sizes,
};
use crate::game::{TICK, Terrain, dungeon};
use crate::studies::runner::{Estimate, Panel, Report, Row, Run, Scale, Study, cross};

pub(super) const STUDY: Study = Study {
    name: "roam",
    title: "Packs against fixed patrols and lone mobs: coverage, sizes, formation and sneaking past",
    measure,
};

const ROUND_TRIP_SECONDS: f64 = 0.5;
/// Before anything is measured, so that packs have formed.
const SETTLING: Duration = Duration::from_secs(60);
const WATCHED_FRAMES: usize = 1200;
/// The longest crossing, with its waits.
const CROSSING_FRAMES: usize = 400;
const FRAMES_BETWEEN_CROSSINGS: usize = 30;
/// So few guards, who see so little, that a crossing can succeed at all.
const GUARDS: usize = 40;
const GUARD_SIGHT_METRES: f64 = 8.0;
/// Coverage is counted in squares this wide, of which at least half must be open.
const SQUARE_CELLS: i32 = 8;
const MOBS: usize = 120;
const PACK_HABITS: [RoamStyle; 2] = [RoamStyle::Packs, RoamStyle::LastingPacks];

#[derive(Debug)]
struct Watch {
    visited_share: f64,
    gini: f64,
    dashed_share: f64,
    sneaked_share: f64,
}

fn measure(run: &Run) -> Result<Report> {
    let terrain = match run.data("maps/den520d.map") {
        Some(path) => Terrain::load(&path)?,
        None => dungeon(7, &mut Random::new(0)),
    };
    let report = guarding(run, &terrain, Report::default())?;
    let report = sizes(run, &terrain, report)?;
    formation(run, &terrain, report)
}

fn guarding(run: &Run, terrain: &Terrain, report: Report) -> Result<Report> {
    let (seeds, crossings) = run.pick((12, 15), (2, 2));
    let sweep = run.sweep(RoamStyle::VARIANTS.into(), seeds, |&style, seed| {
        watch(terrain, style, crossings, seed)
    })?;
    let rows = sweep.iter().map(|(style, trials)| {
        Row::of("mobs", style.to_string())
            .and("visited (share)", trials.mean(|it| it.visited_share))
            .and("unevenness (Gini)", trials.mean(|it| it.gini))
            .and("unseen, at a dash (share)", trials.mean(|it| it.dashed_share))
            .and("unseen, after watching (share)", trials.mean(|it| it.sneaked_share))
    });
    let panels = [
        ("Squares visited in ten minutes", "visited (share)"),
        ("How unevenly", "unevenness (Gini)"),
        ("Crossings after watching", "unseen, after watching (share)"),
    ]
    .map(|(title, y)| Panel::by_category(title, "mobs", y));
    let mut report = report.table("Guarding a map", rows, panels);
    for (style, trials) in sweep.iter() {
        let name = style.to_string().replace(' ', "_");
        report = report
            .figure(&format!("gini_{name}"), trials.mean(|it| it.gini))
            .figure(&format!("unseen_share_{name}"), trials.mean(|it| it.sneaked_share));
    }
    Ok(report)
}

fn sizes(run: &Run, terrain: &Terrain, report: Report) -> Result<Report> {
    let (seeds, seconds) = run.pick((10, 240), (2, 20));
    let sweep = run.sweep(cross(&PACK_HABITS, &[5, 30]), seeds, |&(style, rate), seed| {
        let dt = Duration::from_secs(1) / rate;
        let mut roaming =
            settled(terrain, style, MOBS, ROUND_TRIP_SECONDS, dt, &mut Random::new(seed))?;
        let mut sizes = Sizes::default();
        for _ in 0..seconds {
            (0..rate).try_for_each(|_| roaming.step(dt).map(drop))?;
            sizes.note(&roaming);
        }
        Ok(sizes)
    })?;
    let name = |(style, rate): (RoamStyle, u32)| format!("{style}, {rate} Hz");
    let statistics = sweep.iter().map(|(point, trials)| {
        Row::of("mobs", name(*point).as_str())
            .and("in a pack (share)", trials.mean(Sizes::packed_share))
            .and("mean pack size", trials.mean(Sizes::mean_size))
            .and("departures (per mob and minute)", trials.mean(Sizes::departures_per_minute))
    });
    let shares = sweep.iter().flat_map(|(point, trials)| {
        (1..=MAX_SIZE).map(|size| {
            Row::of("mobs", name(*point).as_str())
                .and("size of party", size)
                .and("mobs (share)", trials.mean(|it| it.share(size)))
        })
    });
    let panel = Panel::new(
        "Mobs by the size of their party",
        ("size of party", Scale::Linear),
        ("mobs (share)", Scale::Linear),
    );
    let ratio = |measure: fn(&Sizes) -> f64| {
        let [slow, fast] = [5, 30].map(|rate| sweep.at((RoamStyle::Packs, rate)).samples(measure));
        Estimate::ratio(&slow, &fast)
    };
    Ok(report
        .table("Packs at two tick rates", statistics, [])
        .table("Sizes", shares, [panel.series("mobs")])
        .figure("mean_size_5_over_30", ratio(Sizes::mean_size))
        .figure("packed_share_5_over_30", ratio(Sizes::packed_share))
        .figure("departures_5_over_30", ratio(Sizes::departures_per_minute)))
}

fn formation(run: &Run, terrain: &Terrain, report: Report) -> Result<Report> {
    let (seeds, ticks) = run.pick((4, 4800), (1, 400));
    let sweep =
        run.sweep(cross(&PACK_HABITS, &[0.0, 0.5, 1.0]), seeds, |&(style, round_trip), seed| {
            let mut roaming =
                settled(terrain, style, MOBS, round_trip, TICK, &mut Random::new(seed))?;
            let mut formation = FormationStats::new(&style.setup()?)?;
            for _ in 0..ticks {
                formation.step(&mut roaming, TICK)?;
            }
            Ok((formation, roaming.game.world().tally()))
        })?;
    let rows = sweep.iter().map(|((style, round_trip), trials)| {
        let most = |measure: fn(&FormationStats) -> f64| {
            Estimate::from(trials.iter().map(|it| measure(&it.0)).fold(0.0, f64::max))
        };
        Row::of("mobs", style.to_string())
            .and("round trip (s)", round_trip.to_string().as_str())
            .and("in place (share)", trials.mean(|it| it.0.in_place_share()))
            .and("furthest (m)", most(|it| it.furthest_metres))
            .and("longest over 15 m (s)", most(|it| it.longest_astray.as_secs_f64()))
            .and(
                "left behind (per follower and hour)",
                trials.mean(|it| it.0.left_behind_per_hour()),
            )
            .and(
                "wall violations",
                trials.iter().map(|it| it.1.wall_violations as usize).sum::<usize>(),
            )
    });
    let panel = Panel::by_category(
        "Followers within two body widths of their slot",
        "round trip (s)",
        "in place (share)",
    );
    let shares = sweep.iter().map(|(_, trials)| trials.mean(|it| it.0.in_place_share()));
    let astray = sweep.iter().flat_map(|(_, trials)| trials.iter().map(|it| it.0.longest_astray));
    Ok(report
        .table("Keeping formation", rows, [panel.series("mobs")])
        .figure("least_in_place_share", Estimate::least(shares))
        .figure("longest_astray_seconds", astray.max().unwrap_or_default().as_secs_f64()))
}

fn settled(
    terrain: &Terrain,
    style: RoamStyle,
    mobs: usize,
    round_trip: f64,
    dt: Duration,
    random: &mut Random,
) -> Result<RoamingMobs> {
    let setup = style.setup()?;
    let server = server_behind(&setup, Some(round_trip), random.fork())?;
    let mut roaming = RoamingMobs::new(server, &setup, style, terrain.clone(), mobs, random)?;
    roaming.game = roaming.game.ignoring_overlaps();
    while roaming.game.now() < SETTLING {
        roaming.step(dt)?;
    }
    Ok(roaming)
}

fn watch(terrain: &Terrain, style: RoamStyle, crossings: usize, seed: u64) -> Result<Watch> {
    let mut random = Random::new(seed);
    let mut roaming =
        settled(terrain, style, GUARDS, ROUND_TRIP_SECONDS, TICK, &mut random.fork())?;
    let mut footage = Vec::new();
    while footage.len() < WATCHED_FRAMES + crossings * FRAMES_BETWEEN_CROSSINGS + CROSSING_FRAMES {
        (0..FRAME.div_duration_f64(TICK).round() as u32)
            .try_for_each(|_| roaming.step(TICK).map(drop))?;
        footage.push(roaming.positions().to_vec());
    }

    let intruder = Intruder::new(terrain, GUARD_SIGHT_METRES, &footage[..WATCHED_FRAMES]);
    let (mut dashed, mut sneaked) = (0, 0);
    for start in (0..crossings).map(|crossing| crossing * FRAMES_BETWEEN_CROSSINGS) {
        let ends = far_apart(terrain, &roaming.ground, &mut random)?;
        let (past, future) = footage[start..].split_at(WATCHED_FRAMES);
        dashed += u32::from(intruder.dashes(ends, future));
        sneaked += u32::from(intruder.sneaks(ends, past, future));
    }
    let densities = densities(&roaming.ground, &footage[..WATCHED_FRAMES]);
    let visited = densities.iter().filter(|&&density| density > 0.0).count();
    Ok(Watch {
        visited_share: visited as f64 / densities.len() as f64,
        gini: gini(&densities),
        dashed_share: f64::from(dashed) / crossings as f64,
        sneaked_share: f64::from(sneaked) / crossings as f64,
    })
}

/// Two cells that are half the map's width apart, or more.
fn far_apart(terrain: &Terrain, ground: &[Cell], random: &mut Random) -> Result<[Cell; 2]> {
    for _ in 0..10_000 {
        let [start, end] = [(); 2].map(|()| *random.pick(ground));
        if distance(centre_of(start), centre_of(end)) >= f64::from(terrain.size()[0]) / 2.0 {
            return Ok([start, end]);
        }
    }
    bail!("the map's open ground is too small to cross")
}

/// For each square, the mobs that were filmed in it for each of its open cells.
fn densities(ground: &[Cell], footage: &Footage) -> Vec<f64> {
    let mut squares = BTreeMap::<Cell, (i32, u32)>::new();
    for cell in ground {
        squares.entry(cell.map(|at| at / SQUARE_CELLS)).or_default().0 += 1;
    }
    for position in footage.iter().flatten() {
        squares.entry(position.map(|at| at as i32 / SQUARE_CELLS)).or_default().1 += 1;
    }
    let open = squares.into_values().filter(|(cells, _)| 2 * cells >= SQUARE_CELLS * SQUARE_CELLS);
    open.map(|(cells, mobs)| f64::from(mobs) / f64::from(cells)).collect()
}

/// 0 if all are equal, and near 1 if one has everything.
fn gini(values: &[f64]) -> f64 {
    let gaps: f64 = values.iter().flat_map(|a| values.iter().map(move |b| (a - b).abs())).sum();
    gaps / (2.0 * values.len() as f64 * values.iter().sum::<f64>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gini_coefficient_has_its_textbook_values() {
        assert_eq!(
            [&[3.0; 4], &[0.0, 0.0, 0.0, 5.0], &[1.0, 2.0, 3.0, 4.0]].map(|it| gini(it)),
            [0.0, 0.75, 0.25]
        );
    }
}
