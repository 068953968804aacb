//! Whether crowds keep apart and get there, however late their advice.

use anyhow::Result;
use strum::VariantArray;

use super::{server_behind, state_name};
use crate::Random;
use crate::game::scenario::{Crowd, Formation, Straggler};
use crate::studies::runner::{Estimate, Panel, Report, Row, Run, Study, cross};

pub(super) const STUDY: Study = Study {
    name: "crowds",
    title: "Overlaps and arrivals in three crowds, with late advice and with none",
    measure,
};

/// In seconds. `None` is a grid with no workers, which gives no advice.
const ROUND_TRIPS: [Option<f64>; 5] = [Some(0.0), Some(0.5), Some(1.0), Some(2.0), None];

#[derive(Debug)]
struct Outcome {
    overlap_share: f64,
    worst_second_share: f64,
    there_share: f64,
    claimed_share: f64,
    seconds: f64,
    worker_share: f64,
    seed: u64,
    stragglers: Vec<Straggler>,
}

fn measure(run: &Run) -> Result<Report> {
    let points = cross(Formation::VARIANTS, &ROUND_TRIPS);
    let sweep = run.sweep(points, run.pick(20, 2), |&(formation, round_trip), seed| {
        trial(formation, round_trip, seed)
    })?;
    let rows = sweep.iter().map(|(point, trials)| {
        row_of(point)
            .and("overlap (share)", trials.mean(|it| it.overlap_share))
            .and("worst second (share)", trials.mean(|it| it.worst_second_share))
            .and("there (share)", trials.mean(|it| it.there_share))
            .and("said arrived (share)", trials.mean(|it| it.claimed_share))
            .and("length (s)", trials.mean(|it| it.seconds))
            .and("by workers (share)", trials.mean(|it| it.worker_share))
    });
    let panels = [
        ("NPC-ticks spent overlapping", "overlap (share)"),
        ("The same, in the worst second", "worst second (share)"),
        ("NPCs that got there", "there (share)"),
        ("Time until all were there", "length (s)"),
    ];
    let panels =
        panels.map(|(title, y)| Panel::by_category(title, "round trip (s)", y).series("crowd"));

    let means = |measure: fn(&Outcome) -> f64| sweep.iter().map(move |(_, at)| at.mean(measure));
    let worst = Estimate::greatest(means(|it| it.overlap_share));
    let least = Estimate::least(means(|it| it.there_share));
    let report = Report::default()
        .table("Crowds", rows, panels)
        .figure("worst_overlap_share", worst)
        .figure("least_there_share", least);

    let stragglers = Vec::from_iter(sweep.iter().filter_map(|(point, trials)| {
        let all = trials.iter().flat_map(|it| it.stragglers.iter().map(|wolf| (it.seed, wolf)));
        let (seed, wolf) = all.max_by(|a, b| a.1.short_metres.total_cmp(&b.1.short_metres))?;
        let row = row_of(point)
            .and("in all trials", trials.iter().map(|it| it.stragglers.len()).sum::<usize>())
            .and("furthest off (m)", Estimate::from(wolf.short_metres))
            .and("its state", state_name(wolf.state).as_str())
            .and("its id", wolf.id as usize)
            .and("its trial's seed", seed.to_string().as_str());
        Some(row)
    }));
    if stragglers.is_empty() {
        return Ok(report);
    }
    Ok(report.table("NPCs that did not get there", stragglers, []))
}

fn row_of((formation, round_trip): &(Formation, Option<f64>)) -> Row {
    let round_trip = round_trip.map_or("no advice".to_owned(), |seconds| seconds.to_string());
    Row::of("crowd", formation.to_string()).and("round trip (s)", round_trip.as_str())
}

fn trial(formation: Formation, round_trip: Option<f64>, seed: u64) -> Result<Outcome> {
    let (setup, mut random) = (Crowd::setup()?, Random::new(seed));
    let server = server_behind(&setup, round_trip, random.fork())?;
    let mut crowd = Crowd::new(server, &setup, formation, formation.usual_wolves(), random)?;
    while !crowd.is_over() {
        crowd.step()?;
    }
    let tally = crowd.game.world().tally();
    Ok(Outcome {
        overlap_share: tally.overlap_share(),
        worst_second_share: crowd.worst_second_share(),
        there_share: crowd.there_share(),
        claimed_share: crowd.claimed_share(),
        seconds: crowd.game.now().as_secs_f64(),
        worker_share: tally.advice_share().worker,
        seed,
        stragglers: crowd.stragglers(),
    })
}
