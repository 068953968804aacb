//! The benchmark's tables and plots.

use std::collections::BTreeMap;

use npcgrid_protocol::JobKind;

use super::census::{KINDS, Sums};
use super::contest::{Bill, Contest, Length};
use super::scene::{Scene, Way};
use super::{auto_over_best, cpu_ratio};
use crate::studies::runner::{Estimate, Panel, Row, Scale, Sweep};

const SERVER: &str = "whole server (µs/NPC/s)";
const TICK: &str = "tick thread (µs/NPC/s)";
const EGRESS: &str = "egress (bytes/NPC/s)";
const NETWORK: &str = "grid and QUIC (µs/NPC/s)";

type Contests = Sweep<Scene, Contest>;
type Measure = fn(&Bill) -> f64;

fn row_of(scene: Scene) -> Row {
    Row::of("scene", scene.name().as_str())
}

pub(super) fn costs(contests: &Contests) -> impl Iterator<Item = Row> {
    let columns: [(&str, Measure); 5] = [
        (SERVER, Bill::cpu),
        (TICK, |bill| bill.tick),
        ("advisor (µs/NPC/s)", |bill| bill.advisor),
        (NETWORK, |bill| bill.network),
        (EGRESS, |bill| bill.egress_bytes),
    ];
    contests.iter().flat_map(move |(scene, trials)| {
        let row = |way: &str, cost: &dyn Fn(&Contest, Measure) -> f64| {
            let row = row_of(*scene).and("NPCs", scene.npcs).and("way", way);
            columns.into_iter().fold(row, |row, (heading, measure)| {
                row.and(heading, trials.mean(|contest| cost(contest, measure)))
            })
        };
        let played = Way::ALL.map(|way| row(way.into_str(), &|it, measure| measure(&it.bill(way))));
        played.into_iter().chain([row("distant seldom", &|it, measure| it.distant_seldom(measure))])
    })
}

pub(super) fn cost_panels() -> [Panel; 4] {
    [("The whole server", SERVER), ("Its tick", TICK), ("Shipping", NETWORK), ("Egress", EGRESS)]
        .map(|(title, y)| {
            Panel::new(title, ("scene", Scale::Category), (y, Scale::Linear)).series("way")
        })
}

pub(super) fn service(contests: &Contests) -> impl Iterator<Item = Row> {
    contests.iter().flat_map(|(scene, trials)| {
        Way::ALL.map(|way| {
            let mean = |measure: Measure| trials.mean(|contest| measure(&contest.bill(way)));
            row_of(*scene)
                .and("way", way.into_str())
                .and("shipped (of jobs)", mean(|bill| bill.shipped_share))
                .and("failed (of jobs)", mean(|bill| bill.failed_share))
                .and("advised (share)", mean(|bill| bill.advised_share))
                .and("distant (share)", mean(|bill| bill.distant_share))
                .and("field's age (s)", mean(|bill| bill.advice_age_seconds))
                .and("players lost (per minute)", mean(|bill| bill.players_lost_per_minute))
        })
    })
}

pub(super) fn verdicts(contests: &Contests) -> impl Iterator<Item = Row> {
    contests.iter().map(|(scene, trials)| {
        let mean = |way, measure: Measure| trials.mean(|contest| measure(&contest.bill(way)));
        let local = |measure: Measure| trials.samples(|it| measure(&it.bill(Way::Local)));
        row_of(*scene)
            .and("work (µs/job)", mean(Way::Local, |bill| bill.advisor / bill.jobs))
            .and("break-even (µs/job)", trials.mean(Contest::break_even_micros))
            .and("replicas (per job)", mean(Way::Grid, |bill| bill.replicas_per_job))
            .and("fitted (µs/replica)", mean(Way::Grid, |bill| bill.fitted_replica_micros))
            .and("saving (local/grid)", cpu_ratio(trials, Way::Local, Way::Grid))
            .and("saving (seldom/grid)", cpu_ratio(trials, Way::Seldom, Way::Grid))
            .and("ceiling (local/tick)", Estimate::ratio(&local(Bill::cpu), &local(|it| it.tick)))
            .and("auto (over best)", auto_over_best(trials))
            .and("pace (of real time)", trials.mean(|contest| contest.pace))
    })
}

pub(super) fn jobs(
    censuses: &Sweep<Scene, BTreeMap<JobKind, Sums>>,
    length: Length,
) -> impl Iterator<Item = Row> {
    censuses.iter().flat_map(move |(scene, trials)| {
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
