//! The benchmark's tables and plots.

use std::collections::BTreeMap;

use npcgrid_protocol::JobKind;

use super::comparison::{Comparison, Cost, Length};
use super::job_stats::{KINDS, Sums};
use super::scene::{Placement, Scene};
use super::{auto_over_best, cpu_ratio};
use crate::studies::runner::{Estimate, Panel, Row, Sweep};

const SERVER: &str = "whole server (µs/NPC/s)";
const TICK: &str = "tick thread (µs/NPC/s)";
const EGRESS: &str = "egress (bytes/NPC/s)";
const NETWORK: &str = "grid and QUIC (µs/NPC/s)";

type Comparisons = Sweep<Scene, Comparison>;
type Measure = fn(&Cost) -> f64;

fn row_of(scene: Scene) -> Row {
    Row::of("scene", scene.name().as_str())
}

pub(super) fn costs(comparisons: &Comparisons) -> impl Iterator<Item = Row> {
    let columns: [(&str, Measure); 5] = [
        (SERVER, Cost::cpu),
        (TICK, |cost| cost.tick),
        ("advisor (µs/NPC/s)", |cost| cost.advisor),
        (NETWORK, |cost| cost.network),
        (EGRESS, |cost| cost.egress_bytes),
    ];
    comparisons.iter().flat_map(move |(scene, trials)| {
        Placement::ALL.map(|placement| {
            let row = row_of(*scene).and("NPCs", scene.npcs).and("way", placement.into_str());
            columns.into_iter().fold(row, |row, (heading, measure)| {
                row.and(heading, trials.mean(|comparison| measure(&comparison.cost(placement))))
            })
        })
    })
}

pub(super) fn cost_panels() -> [Panel; 4] {
    [("The whole server", SERVER), ("Its tick", TICK), ("Shipping", NETWORK), ("Egress", EGRESS)]
        .map(|(title, y)| Panel::by_category(title, "scene", y).series("way"))
}

pub(super) fn service(comparisons: &Comparisons) -> impl Iterator<Item = Row> {
    comparisons.iter().flat_map(|(scene, trials)| {
        Placement::ALL.map(|placement| {
            let mean =
                |measure: Measure| trials.mean(|comparison| measure(&comparison.cost(placement)));
            row_of(*scene)
                .and("way", placement.into_str())
                .and("shipped (of jobs)", mean(|cost| cost.shipped_share))
                .and("failed (of jobs)", mean(|cost| cost.failed_share))
                .and("advised (share)", mean(|cost| cost.advised_share))
                .and("field's age (s)", mean(|cost| cost.advice_age_seconds))
                .and("players lost (per minute)", mean(|cost| cost.players_lost_per_minute))
        })
    })
}

pub(super) fn verdicts(comparisons: &Comparisons) -> impl Iterator<Item = Row> {
    comparisons.iter().map(|(scene, trials)| {
        let mean = |placement, measure: Measure| {
            trials.mean(|comparison| measure(&comparison.cost(placement)))
        };
        let local = |measure: Measure| trials.samples(|it| measure(&it.cost(Placement::Local)));
        row_of(*scene)
            .and("work (µs/job)", mean(Placement::Local, |cost| cost.advisor / cost.jobs))
            .and("break-even (µs/job)", trials.mean(Comparison::break_even_micros))
            .and("replicas (per job)", mean(Placement::Grid, |cost| cost.replicas_per_job))
            .and("fitted (µs/replica)", mean(Placement::Grid, |cost| cost.fitted_replica_micros))
            .and("saving (local/grid)", cpu_ratio(trials, Placement::Local, Placement::Grid))
            .and("saving (seldom/grid)", cpu_ratio(trials, Placement::Seldom, Placement::Grid))
            .and("ceiling (local/tick)", Estimate::ratio(&local(Cost::cpu), &local(|it| it.tick)))
            .and("auto (over best)", auto_over_best(trials))
            .and("pace (of real time)", trials.mean(|comparison| comparison.pace))
    })
}

pub(super) fn jobs(
    all_job_stats: &Sweep<Scene, BTreeMap<JobKind, Sums>>,
    length: Length,
) -> impl Iterator<Item = Row> {
    all_job_stats.iter().flat_map(move |(scene, trials)| {
        let occurs = |(kind, _): &(JobKind, _)| trials.iter().any(|it| it.contains_key(kind));
        KINDS.into_iter().filter(occurs).map(move |(kind, name)| {
            let sums = |of: fn(&Sums) -> f64| trials.samples(|it| it.get(&kind).map_or(0.0, of));
            let ratio = |above, below| Estimate::ratio(&sums(above), &sums(below));
            let seconds = vec![f64::from(length.measured); trials.iter().count()];
            row_of(*scene)
                .and("kind", name)
                .and("jobs (per s)", Estimate::ratio(&sums(|it| it.jobs), &seconds))
                .and("glimpse (bytes)", ratio(|it| it.glimpse_bytes, |it| it.jobs))
                .and("work (µs/job)", ratio(|it| it.cpu_micros, |it| it.jobs))
                .and("unit (ns)", ratio(|it| 1e3 * it.cpu_micros, |it| it.counted))
                .and("estimated (over counted)", ratio(|it| it.estimated, |it| it.counted))
        })
    })
}
