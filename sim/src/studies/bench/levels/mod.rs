//! Levels with storeys: whether NPCs get across them, and what they cost beside Recast and Detour.

mod costs;
mod country;
mod course;
mod detour;
mod large;
mod tick;
mod walks;

use anyhow::Result;

use self::costs::{Planner, RouteCost};
use self::course::{CELL_METRES, Course};
use self::detour::Detour;
use self::walks::{Walk, Walks};
use crate::Random;
use crate::game::Setup;
use crate::game::level::Place;
use crate::studies::experiment::state_name;
use crate::studies::runner::{Estimate, Panel, Report, Row, Run, Study, mean};

pub(super) const STUDY: Study = Study {
    name: "levels",
    title: "Trips over 3D levels at a 0.5 s round trip, and their costs beside Recast and Detour",
    measure,
};

const WORST_LISTED: usize = 8;
const LENGTH: &str = "length over Detour's (ratio)";

fn measure(run: &Run) -> Result<Report> {
    let (setup, detour) = (course::setup(CELL_METRES)?, Detour::build()?);
    let (courses, mut report) = match run.data("meshes") {
        Some(folder) => (Course::load_all(&folder, &setup)?, Report::default()),
        None => {
            let mut keep = Course::keep(&setup)?;
            if let Some(detour) = &detour {
                let lengths = detour.run(&keep, &[keep.trips[0].start])?.lengths;
                keep.trips.iter_mut().zip(lengths).for_each(|(trip, it)| trip.detour_metres = it);
            }
            let note =
                "NPCGRID_DATA names no folder of meshes, so the trips are over the generated keep.";
            (vec![keep], Report::default().note(note))
        }
    };
    report = trips(run, &setup, &courses, report)?;
    report = compare(run, &setup, &courses, detour.as_ref(), report)?;
    report = large::measure(run, tick::measure(run, report)?)?;
    Ok(if detour.is_some() { report } else { report.note(detour::ABSENT) })
}

/// The heap that `value` alone holds.
fn bytes_of<T>(value: T) -> f64 {
    -allocation_counter::measure(|| drop(value)).bytes_current as f64
}

/// Each trip is made by one NPC, alone on a new server.
fn trips(run: &Run, setup: &Setup, courses: &[Course], report: Report) -> Result<Report> {
    let stride = run.pick(1, 4);
    let sweep = run.sweep(Vec::from_iter(courses), 1, |course, seed| {
        let (mut random, level) = (Random::new(seed), (&course.level, &course.solids));
        let trips = course.trips.iter().step_by(stride);
        trips
            .map(|&trip| Walks::make(setup, level, &[trip], random.fork()))
            .collect::<Result<Vec<_>>>()
    })?;
    let mut all = Vec::from_iter(sweep.iter().flat_map(|(course, trials)| {
        trials.iter().flatten().map(|walks| (course.name.as_str(), walks))
    }));

    let rows = Vec::from_iter(courses.iter().map(|course| {
        let its = Vec::from_iter(all.iter().filter(|it| it.0 == course.name).copied());
        let count = |of: fn(&Walks) -> u64| its.iter().map(|it| of(it.1)).sum::<u64>() as usize;
        Row::of("level", course.name.as_str())
            .and("trips", its.len())
            .and("arrived (share)", arrived_share(&its))
            .and(LENGTH, length_over_detour(&its))
            .and(
                "longest (ratio)",
                Estimate::from(its.iter().map(|it| stretch(it.1)).fold(f64::NAN, f64::max)),
            )
            .and("through a wall (steps)", count(|it| it.tally.wall_violations))
            .and("off the floor (steps)", count(|it| it.tally.floor_violations))
    }));
    let faulty_steps: u64 = all.iter().map(|it| it.1.tally.faulty_steps()).sum();
    let mut report = report
        .table(
            "Trips, judged by the triangles",
            rows,
            [Panel::by_category("Trips", "level", "arrived (share)")],
        )
        .figure("arrived_share", arrived_share(&all))
        .figure("faulty_steps", faulty_steps as f64);
    if let length @ Estimate { samples: 1.., .. } = length_over_detour(&all) {
        report = report.figure("length_over_detour", length);
    }

    let is_sound = |walks: &Walks| walks.all[0].has_arrived && walks.first_fault.is_none();
    all.sort_by(|(_, a), (_, b)| {
        is_sound(a).cmp(&is_sound(b)).then(stretch(b).total_cmp(&stretch(a)))
    });
    let worst = all.iter().take(WORST_LISTED).map(|&(name, walks)| trip_row(name, walks));
    let every = all.iter().map(|&(name, walks)| trip_row(name, walks));
    Ok(report.table("The worst trips, failures first", worst, []).listing("trips", every))
}

fn arrived_share(trips: &[(&str, &Walks)]) -> f64 {
    trips.iter().filter(|it| it.1.all[0].has_arrived).count() as f64 / trips.len() as f64
}

/// The ratio of the sums, over the trips that arrived. Its interval is over trips.
fn length_over_detour(trips: &[(&str, &Walks)]) -> Estimate {
    let arrived = trips.iter().map(|it| it.1.all[0]).filter(|walk| walk.has_arrived);
    let (ours, theirs): (Vec<_>, Vec<_>) =
        arrived.filter_map(|walk| Some((walk.metres, walk.trip.detour_metres?))).unzip();
    Estimate::ratio(&ours, &theirs)
}

fn stretch(walks: &Walks) -> f64 {
    walks.all[0].metres / walks.all[0].trip.detour_metres.unwrap_or(f64::NAN)
}

fn trip_row(level: &str, walks: &Walks) -> Row {
    let Walk { trip, has_arrived, end, state, .. } = walks.all[0];
    let text = |[x, y, z]: Place| format!("{x:.2} {y:.2} {z:.2}");
    let end =
        if has_arrived { "goal".into() } else { format!("{} at {}", state_name(state), text(end)) };
    Row::of("level", level)
        .and("start", text(trip.start))
        .and("goal", text(trip.goal))
        .and(LENGTH, Estimate::from(stretch(walks)))
        .and("first faulty step", walks.first_fault.map_or("none".into(), text))
        .and("ended", end)
}

/// One turn of each library on one level.
#[derive(Debug)]
struct Turn {
    bake_seconds: f64,
    bytes: f64,
    lone: RouteCost,
    crowd: RouteCost,
    detour: Option<detour::Outcome>,
}

fn turn(
    setup: &Setup,
    course: &Course,
    detour: Option<&Detour>,
    npcs: usize,
    seed: u64,
) -> Result<Turn> {
    let (level, bake_seconds) = costs::bake(setup, &course.mesh)?;
    let mut planner = Planner::new(setup, &course.level)?;
    let starts = planner.crowd(course, npcs, &mut Random::new(seed))?;
    // As for Detour, what is prepared once for a level is ready, and no route is known beforehand.
    planner.route(&starts, course.trips[0].start)?;
    let lone = course.trips.iter().map(|trip| planner.route(&[trip.start], trip.goal));
    let lone = lone.collect::<Result<Vec<_>>>()?;
    let [search, tick] = [|it: &RouteCost| it.search, |it: &RouteCost| it.tick]
        .map(|of| mean(&Vec::from_iter(lone.iter().map(of))));
    Ok(Turn {
        bake_seconds,
        bytes: bytes_of(level),
        lone: RouteCost { search, tick },
        crowd: planner.route(&starts, course.trips[0].goal)?,
        detour: detour.map(|detour| detour.run(course, &starts)).transpose()?,
    })
}

/// A heading, a key among the figures, and what it is for us and for Recast or Detour.
type Comparison = (&'static str, &'static str, fn(&Turn) -> f64, fn(&detour::Outcome) -> f64);

const COMPARISONS: [Comparison; 6] = [
    ("bake (ms)", "bake_over_recast", |it| 1e3 * it.bake_seconds, |it| 1e3 * it.bake),
    ("memory (kB)", "memory_over_detour", |it| it.bytes / 1e3, |it| it.bytes / 1e3),
    (
        "one route, all CPU (µs)",
        "route_over_detour",
        |it| 1e6 * (it.lone.search + it.lone.tick),
        |it| 1e6 * it.lone,
    ),
    (
        "one route, on the tick (µs)",
        "route_tick_over_detour",
        |it| 1e6 * it.lone.tick,
        |it| 1e6 * it.lone,
    ),
    (
        "crowd, all CPU (µs/NPC)",
        "crowd_over_detour",
        |it| 1e6 * (it.crowd.search + it.crowd.tick),
        best_for_crowd,
    ),
    (
        "the same, if Detour searches for each",
        "crowd_over_detour_searches",
        |it| 1e6 * (it.crowd.search + it.crowd.tick),
        |it| 1e6 * it.crowd[0],
    ),
];

fn best_for_crowd(outcome: &detour::Outcome) -> f64 {
    1e6 * outcome.crowd[0].min(outcome.crowd[1])
}

fn compare(
    run: &Run,
    setup: &Setup,
    courses: &[Course],
    detour: Option<&Detour>,
    mut report: Report,
) -> Result<Report> {
    let (npcs, seeds) = run.pick((1000, 6), (300, 2));
    let sweep = run.sweep(Vec::from_iter(courses), seeds, |course, seed| {
        turn(setup, course, detour, npcs, seed)
    })?;
    let mut rows = Vec::new();
    for (heading, key, ours, theirs) in COMPARISONS {
        let mut sums = [vec![0.0; seeds], vec![0.0; seeds]];
        for (course, turns) in sweep.iter() {
            let both = [
                turns.samples(ours),
                turns.samples(|it| it.detour.as_ref().map_or(f64::NAN, theirs)),
            ];
            sums.iter_mut().flatten().zip(both.iter().flatten()).for_each(|(sum, it)| *sum += it);
            rows.push(
                Row::of("cost", heading)
                    .and("level", course.name.as_str())
                    .and("npcgrid", Estimate::of(&both[0]))
                    .and("Recast and Detour", Estimate::of(&both[1]))
                    .and("ratio", Estimate::ratio(&both[0], &both[1])),
            );
        }
        if detour.is_some() {
            report = report.figure(key, Estimate::ratio(&sums[0], &sums[1]));
        }
    }
    Ok(report.table(&format!("Costs by CPU time, with a crowd of {npcs}"), rows, []))
}
