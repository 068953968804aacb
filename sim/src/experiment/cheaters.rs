//! How much wrong advice cheaters get past plain voting, and past the referee.

use std::time::Duration;

use anyhow::Result;

use crate::network::RoundTrips;
use crate::runner::{Estimate, Panel, Report, Row, Run, Scale, Study, cross};
use crate::scenario::{Cheat, Defence, Siege, Toll};

pub(super) const STUDY: Study = Study {
    name: "cheaters",
    title: "Wrong advice accepted from 200 workers, some of whom cheat",
    measure,
};

const SHARES: [f64; 3] = [0.1, 0.3, 0.5];
const LENGTH: Duration = Duration::from_secs(600);
const OTHERS: [Defence; 5] = [
    Defence::Lossy,
    Defence::OpenJoining,
    Defence::FirstReply,
    Defence::Plurality(3),
    Defence::Plurality(5),
];

fn measure(run: &Run) -> Result<Report> {
    let round_trips = run.data("latency/SeattleData_1").map(|path| RoundTrips::load(&path));
    let round_trips = round_trips.transpose()?;
    let sweep = |defences: &[Defence], seeds, length| {
        let points = cross(defences, &cross(&Cheat::ALL, &SHARES)).into_iter();
        let points = points.map(|(defence, (cheat, share))| Siege { defence, cheat, share });
        run.sweep(points.collect(), seeds, |it, seed| it.run(length, round_trips.as_ref(), seed))
    };
    let default = sweep(&[Defence::Default], run.pick(20, 1), LENGTH)?;
    let others = sweep(&OTHERS, run.pick(3, 1), run.pick(LENGTH, LENGTH / 5))?;

    let rows = default.iter().chain(others.iter()).map(|(siege, trials)| {
        Row::of("defence", siege.defence.name().as_str())
            .and("cheat", siege.cheat.name())
            .and("cheaters (share)", siege.share)
            .and("wrong, 2nd half (%)", trials.mean(|it| 100.0 * steady_share(it)))
            .and("wrong per cheater", trials.mean(wrong_per_cheater))
            .and("replicas", trials.mean(replicas))
            .and("failed (%)", trials.mean(|it| 100.0 * it.failed as f64 / it.jobs as f64))
            .and("referee (s)", trials.mean(|it| it.refereeing.as_secs_f64()))
            .and("bans per cheater", trials.mean(|it| per_cheater(it, it.cheaters_banned)))
            .and("honest banned", trials.mean(|it| it.honest_banned as f64))
    });
    let panels = Cheat::ALL.map(|cheat| {
        let (x, y) =
            (("cheaters (share)", Scale::Category), ("wrong, 2nd half (%)", Scale::Linear));
        let panel = Panel::new(&format!("Cheating {}", cheat.name()), x, y);
        panel.series("defence").only("cheat", cheat.name()).sharing_y()
    });
    let worst = |measure: fn(&Toll) -> f64| {
        Estimate::greatest(default.iter().map(|(_, trials)| trials.mean(measure)))
    };
    let control = Siege { defence: Defence::Plurality(3), cheat: Cheat::Colluding, share: 0.3 };
    let alone = default.iter().filter(|(siege, _)| siege.cheat == Cheat::Alone);
    let lone_lies: u64 = alone.flat_map(|(_, trials)| trials.iter()).flat_map(|it| it.wrong).sum();
    Ok(Report::default()
        .table("Cheaters", rows, panels)
        .note("Advice that was accepted and later revoked counts as wrong.")
        .note("Each figure but the control is the worst of the default's rows.")
        .figure("honest_banned", worst(|it| it.honest_banned as f64))
        .figure("wrong_share_steady", worst(steady_share))
        .figure("wrong_per_cheater", worst(wrong_per_cheater))
        .figure("mean_replicas", worst(replicas))
        .figure("lone_lies_accepted", lone_lies as f64)
        .figure("control_wrong_share", others.at(control).mean(steady_share)))
}

fn steady_share(toll: &Toll) -> f64 {
    toll.wrong[1] as f64 / toll.accepted[1] as f64
}

fn wrong_per_cheater(toll: &Toll) -> f64 {
    per_cheater(toll, toll.wrong.iter().sum())
}

fn per_cheater(toll: &Toll, count: u64) -> f64 {
    count as f64 / toll.cheaters as f64
}

fn replicas(toll: &Toll) -> f64 {
    toll.replicas as f64 / toll.jobs as f64
}
