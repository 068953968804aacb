//! How much wrong advice cheaters get past plain voting, and past the referee.

use std::time::Duration;

use anyhow::Result;
use strum::VariantArray;

use crate::game::network::RoundTrips;
use crate::game::scenario::{Cheat, CheatStats, CheatTrial, Defence, Load};
use crate::studies::runner::{Estimate, Panel, Report, Row, Run, Scale, Study, Trials, cross};

pub(super) const STUDY: Study = Study {
    name: "cheaters",
    title: "Wrong advice accepted from 200 workers, some of whom cheat",
    measure,
};

pub(super) const HEAVY_STUDY: Study = Study {
    name: "heavy-cheaters",
    title: "The part of `cheaters` in which each job takes 100 ms",
    measure: |run| with_heavy_jobs(Report::default(), run, round_trips(run)?.as_ref()),
};

const SHARES: [f64; 3] = [0.1, 0.3, 0.5];
const LENGTH: Duration = Duration::from_secs(600);
const PER_CHEATER: &str = "wrong per cheater";
const OTHERS: [Defence; 5] = [
    Defence::Lossy,
    Defence::OpenJoining,
    Defence::FirstReply,
    Defence::Plurality(3),
    Defence::Plurality(5),
];

/// Heavy jobs at 200 a second keep the workers about half busy.
const HEAVY: Load = Load::Heavy { interval: Duration::from_millis(5) };
/// Each referee with a load that it can take whole, and the time in which that makes as many jobs
/// as a run of light ones has.
const LONG_RUNS: [(Defence, Load, Duration); 2] = [
    (
        Defence::Default,
        Load::Heavy { interval: Duration::from_millis(40) },
        Duration::from_secs(24_000),
    ),
    (Defence::TrustedReferee, HEAVY, Duration::from_secs(3000)),
];

fn round_trips(run: &Run) -> Result<Option<RoundTrips>> {
    run.data("latency/SeattleData_1").map(|path| RoundTrips::load(&path)).transpose()
}

fn measure(run: &Run) -> Result<Report> {
    let round_trips = round_trips(run)?;
    let load = Load::Light;
    let sweep = |defences: &[Defence], seeds, length| {
        let points = cross(defences, &cross(Cheat::VARIANTS, &SHARES)).into_iter();
        let points =
            points.map(|(defence, (cheat, share))| CheatTrial { defence, cheat, share, load });
        run.sweep(points.collect(), seeds, |it, seed| it.run(length, round_trips.as_ref(), seed))
    };
    let default = sweep(&[Defence::Default], run.pick(20, 1), LENGTH)?;
    let others = sweep(&OTHERS, run.pick(3, 1), run.pick(LENGTH, LENGTH / 5))?;

    let rows = default.iter().chain(others.iter()).map(|(trial, trials)| {
        Row::of("defence", trial.defence.to_string())
            .and("cheat", trial.cheat.to_string())
            .and("cheaters (share)", trial.share)
            .and(PER_CHEATER, trials.mean(wrong_per_cheater))
            .and("wrong (%)", trials.mean(|it| 100.0 * wrong_share(it)))
            .and("wrong, 2nd half (%)", trials.mean(|it| 100.0 * steady_share(it)))
            .and("replicas", trials.mean(replicas))
            .and("failed (%)", trials.mean(|it| 100.0 * it.failed as f64 / it.jobs as f64))
            .and("referee (s)", trials.mean(|it| it.refereeing.as_secs_f64()))
            .and("bans per cheater", trials.mean(|it| per_cheater(it, it.cheaters_banned)))
            .and("honest banned", trials.mean(|it| it.honest_banned as f64))
    });
    let panels = Cheat::VARIANTS.iter().map(|cheat| {
        let (x, y) = (("cheaters (share)", Scale::Category), (PER_CHEATER, Scale::Log));
        let panel = Panel::new(&format!("Cheating {cheat}"), x, y);
        panel.series("defence").only("cheat", cheat.to_string()).sharing_y()
    });
    let worst = |measure: fn(&CheatStats) -> f64| {
        Estimate::greatest(default.iter().map(|(_, trials)| trials.mean(measure)))
    };
    let worst_of = |defence| {
        let rows = others.iter().filter(|(trial, _)| trial.defence == defence);
        Estimate::greatest(rows.map(|(_, trials)| trials.mean(wrong_per_cheater)))
    };
    let plain = OTHERS.into_iter().filter(|defence| !defence.has_referee());
    let control =
        CheatTrial { defence: Defence::Plurality(3), cheat: Cheat::Colluding, share: 0.3, load };
    let alone = default.iter().filter(|(trial, _)| trial.cheat == Cheat::Alone);
    let lone_lies: u64 = alone.flat_map(|(_, trials)| trials.iter()).flat_map(|it| it.wrong).sum();
    let shortened = run.pick(None, Some("All but the default ran a fifth as long."));
    let report = shortened
        .into_iter()
        .fold(Report::default(), Report::note)
        .table("Cheaters, over the whole run", rows, panels)
        .note("Advice that was accepted and later revoked counts as wrong.")
        .note("A point at the foot of a plot is 0.")
        .note("Each figure is the worst of its defence's rows, but for the control.")
        .figure("wrong_per_cheater", worst(wrong_per_cheater))
        .figure("wrong_per_cheater_no_referee", Estimate::least(plain.map(worst_of)))
        .figure("wrong_per_cheater_open_joining", worst_of(Defence::OpenJoining))
        .figure("honest_banned", worst(|it| it.honest_banned as f64))
        .figure("wrong_share", worst(wrong_share))
        .figure("wrong_share_steady", worst(steady_share))
        .figure("mean_replicas", worst(replicas))
        .figure("lone_lies_accepted", lone_lies as f64)
        .figure("control_wrong_share", others.at(control).mean(steady_share));
    with_heavy_jobs(report, run, round_trips.as_ref())
}

fn with_heavy_jobs(report: Report, run: &Run, round_trips: Option<&RoundTrips>) -> Result<Report> {
    let referees = LONG_RUNS.map(|(defence, ..)| defence);
    let points = cross(&referees, &cross(Cheat::VARIANTS, &SHARES)).into_iter();
    let points = points.map(|(defence, (cheat, share))| {
        (CheatTrial { defence, cheat, share, load: HEAVY }, run.pick(LENGTH, LENGTH / 10))
    });
    let play =
        |&(trial, length): &(CheatTrial, Duration), seed| trial.run(length, round_trips, seed);
    let timed = run.sweep(points.collect(), run.pick(3, 1), play)?;
    // Fewer jobs give fewer chances to lie, so the worst case also gets as many as light jobs do.
    let points = LONG_RUNS.map(|(defence, load, length)| {
        let trial = CheatTrial { defence, cheat: Cheat::InMajority, share: SHARES[0], load };
        (trial, run.pick(length, length / 10))
    });
    let long = run.sweep(points.into(), run.pick(5, 1), play)?;

    let all = || timed.iter().chain(long.iter());
    let row = |((trial, length), trials): &((CheatTrial, Duration), Trials<CheatStats>)| {
        Row::of("defence", trial.defence.to_string())
            .and("cheat", trial.cheat.to_string())
            .and("cheaters (share)", trial.share)
            .and("minutes", length.as_secs_f64() / 60.0)
            .and(PER_CHEATER, trials.mean(wrong_per_cheater))
            .and("wrong (%)", trials.mean(|it| 100.0 * wrong_share(it)))
            .and("taken (%)", trials.mean(|it| 100.0 * accepted(it) / it.jobs as f64))
            .and("audited (%)", trials.mean(|it| 100.0 * it.audited as f64 / accepted(it)))
            .and("referee (s)", trials.mean(|it| it.refereeing.as_secs_f64()))
            .and("bans per cheater", trials.mean(|it| per_cheater(it, it.cheaters_banned)))
            .and("honest banned", trials.mean(|it| it.honest_banned as f64))
    };
    let title = "100 ms jobs, cheating in majority";
    let panel = Panel::by_category(title, "cheaters (share)", PER_CHEATER)
        .series("defence")
        .only("cheat", Cheat::InMajority.to_string());
    let worst = |defence| {
        let rows = all().filter(|((trial, _), _)| trial.defence == defence);
        Estimate::greatest(rows.map(|(_, trials)| trials.mean(wrong_per_cheater)))
    };
    let honest_banned: u64 = all().flat_map(|(_, it)| it.iter()).map(|it| it.honest_banned).sum();
    Ok(report
        .table("Jobs of 100 ms, 200 a second", timed.iter().map(row), [panel])
        .table("Jobs of 100 ms, the worst case in a long run", long.iter().map(row), [])
        .figure("wrong_per_cheater_heavy", worst(Defence::Default))
        .figure("wrong_per_cheater_heavy_trusted", worst(Defence::TrustedReferee))
        .figure("honest_banned_heavy", honest_banned as f64))
}

fn accepted(stats: &CheatStats) -> f64 {
    stats.accepted.iter().sum::<u64>() as f64
}

fn wrong_share(stats: &CheatStats) -> f64 {
    stats.wrong.iter().sum::<u64>() as f64 / accepted(stats)
}

/// In the second half alone, which shows whether the wrong advice ever ends.
fn steady_share(stats: &CheatStats) -> f64 {
    stats.wrong[1] as f64 / stats.accepted[1] as f64
}

fn wrong_per_cheater(stats: &CheatStats) -> f64 {
    per_cheater(stats, stats.wrong.iter().sum())
}

fn per_cheater(stats: &CheatStats, count: u64) -> f64 {
    count as f64 / stats.cheaters as f64
}

fn replicas(stats: &CheatStats) -> f64 {
    stats.replicas as f64 / stats.jobs as f64
}
