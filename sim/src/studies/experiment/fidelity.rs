//! How far late advice leads an NPC from the exact field, in each way of navigating.

use std::time::Duration;

use anyhow::Result;

use super::server_behind;
use crate::Random;
use crate::game::scenario::Fidelity;
use crate::studies::runner::{Panel, Report, Row, Run, Scale, Study, cross};

pub(super) const STUDY: Study = Study {
    name: "fidelity",
    title: "The angle between an order and the exact live field, against round trip",
    measure,
};

const SOURCES: usize = 300;

#[derive(Debug)]
struct Outcome {
    median_degrees: f64,
    p90_degrees: f64,
    p99_degrees: f64,
    still_share: f64,
    fallback_share: f64,
    advice_per_second: f64,
}

fn measure(run: &Run) -> Result<Report> {
    let (seconds, seeds) = run.pick((300, 30), (100, 5));
    let points = cross(&["taylor", "classic", "near-far", "exact"], &[0.0, 0.5, 1.0, 2.0]);
    let sweep = run.sweep(points, seeds, |&(mode, round_trip), seed| {
        trial(mode, round_trip, Duration::from_secs(seconds), seed)
    })?;
    let rows = sweep.iter().map(|&((mode, round_trip), ref trials)| {
        Row::of("mode", mode)
            .and("round trip (s)", round_trip)
            .and("median (degrees)", trials.mean(|it| it.median_degrees))
            .and("p90 (degrees)", trials.mean(|it| it.p90_degrees))
            .and("p99 (degrees)", trials.mean(|it| it.p99_degrees))
            .and("still (share)", trials.mean(|it| it.still_share))
            .and("fallback (share)", trials.mean(|it| it.fallback_share))
            .and("advice (per s)", trials.mean(|it| it.advice_per_second))
    });
    let panels = [("90th percentile", "p90 (degrees)"), ("Median", "median (degrees)")];
    let panels = panels.map(|(title, y)| {
        Panel::new(title, ("round trip (s)", Scale::Linear), (y, Scale::Log)).series("mode")
    });
    let p90_at = |round_trip| sweep.at(("near-far", round_trip)).mean(|it| it.p90_degrees);
    let no_advice = sweep.at(("classic", 0.0)).mean(|it| it.p90_degrees);
    Ok(Report::default()
        .table("Heading error", rows, panels)
        .note("`classic` uses no advice, and `exact` needs none.")
        .figure("p90_degrees_1s", p90_at(1.0))
        .figure("p90_degrees_2s", p90_at(2.0))
        .figure("p90_degrees_no_advice", no_advice))
}

fn trial(mode: &str, round_trip: f64, length: Duration, seed: u64) -> Result<Outcome> {
    let (setup, mut random) =
        (Fidelity::setup()?.with("navigation.mode", mode)?, Random::new(seed));
    let server = server_behind(&setup, Some(round_trip), random.fork())?;
    let mut scene = Fidelity::new(server, &setup, SOURCES, random)?;
    while scene.game.now() < length {
        scene.step()?;
    }
    Ok(Outcome {
        median_degrees: scene.error_degrees(0.5),
        p90_degrees: scene.error_degrees(0.9),
        p99_degrees: scene.error_degrees(0.99),
        still_share: scene.still_share(),
        fallback_share: scene.game.world().tally().advice_share().fallback,
        advice_per_second: scene.game.server().status().jobs.worker as f64 / length.as_secs_f64(),
    })
}
