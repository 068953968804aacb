//! How well the example boss plays on a server's own budget, and with workers.

use std::time::Duration;

use anyhow::{Context, Result};

use crate::Random;
use crate::game::failed_jobs;
use crate::game::network::{Conditions, Volunteer};
use crate::game::scenario::{BossFights, HOSTED_FIGHTS, USUAL_ROLLOUTS};
use crate::studies::runner::{Estimate, Panel, Report, Row, Run, Scale, Study, mean};

pub(super) const STUDY: Study = Study {
    name: "boss",
    title: "The score of a boss that plans by tree search, on a server with 200 fights",
    measure,
};

/// The share of the budget that searches are sized to use, so that hardly any has to wait.
const FIT: f64 = 0.95;
const ROUND_TRIP: f64 = 0.15;
const SCORE: &str = "score (per minute)";

/// Where the boss's moves come from.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Advice {
    None,
    /// The server alone, with a search of so many rollouts every so many seconds.
    Server(u32, f64),
    /// Workers, who are a round trip of so many seconds away, and are enough for every search.
    Workers(u32, f64),
}

#[derive(Debug, Clone)]
struct Outcome {
    /// Those of each fight, per minute.
    scores: Vec<f64>,
    kills: Vec<f64>,
    damage_taken: Vec<f64>,
    advised_share: f64,
    answered_share: f64,
    job_seconds: f64,
    delay_seconds: f64,
}

fn measure(run: &Run) -> Result<Report> {
    let length = Duration::from_secs(run.pick(30, 20));
    let play = |points: Vec<(Advice, usize)>| -> Result<Vec<(Advice, Outcome)>> {
        let sweep =
            run.sweep(points, 1, |&(advice, fights), seed| trial(advice, fights, length, seed))?;
        let points =
            sweep.iter().map(|((advice, _), trials)| trials.iter().map(|it| (*advice, it.clone())));
        Ok(points.flatten().collect())
    };
    let usual = Advice::Workers(USUAL_ROLLOUTS, ROUND_TRIP);
    let near = |rollouts, fights| (Advice::Workers(rollouts, ROUND_TRIP), fights);
    // The costly ones play only the first of the fights, and come first so that the cores end together.
    let far = (Advice::Workers(USUAL_ROLLOUTS, 0.8), 30);
    let mut results = play(run.pick(
        vec![(usual, 80), near(2000, 16), far, near(150, 100), near(50, 100)],
        vec![(usual, 24), near(100, 24)],
    ))?;
    let find = |results: &[(Advice, Outcome)], advice| {
        results.iter().position(|it| it.0 == advice).context("that point was not played")
    };

    let rollout_seconds = results[find(&results, usual)?].1.job_seconds / f64::from(USUAL_ROLLOUTS);
    let budget = FIT * BossFights::budget_for(1);
    let fitted =
        |refresh: f64| Advice::Server((budget * refresh / rollout_seconds) as u32, refresh);
    let overloaded = Advice::Server(USUAL_ROLLOUTS, 1.0);
    let alone = [Advice::None, overloaded, fitted(1.0), fitted(2.0)];
    results.extend(play(
        alone[..run.pick(4, 3)]
            .iter()
            .map(|&it| (it, run.pick(HOSTED_FIGHTS, HOSTED_FIGHTS / 5)))
            .collect(),
    )?);
    results.sort_by_key(|(advice, _)| advice.order());

    let scores = |advice| find(&results, advice).map(|index| &results[index].1.scores[..]);
    let on_server = results.iter().filter(|(advice, _)| matches!(advice, Advice::Server(..)));
    let on_server = on_server.map(|(_, outcome)| &outcome.scores[..]);
    let strongest = on_server.max_by(|a, b| mean(a).total_cmp(&mean(b))).unwrap_or_default();
    let workers = scores(usual)?;
    let gain_over = |other: &[f64]| Estimate::ratio(workers, &other[..workers.len()]);

    let rows = results.iter().map(|(advice, outcome)| row(*advice, outcome));
    let searches = results.iter().filter(|(advice, _)| *advice != Advice::None);
    let (_, rule) = &results[find(&results, Advice::None)?];
    // The rule does no rollouts, so it is drawn as a level line under those that do.
    let level = [50.0, 2000.0].map(|rollouts| (Advice::None.to_string(), rollouts, rule));
    let points = searches.map(|(advice, it)| (advice.to_string(), advice.rollouts().into(), it));
    let points = level.into_iter().chain(points).map(|(advice, rollouts, outcome)| {
        Row::of("advice", advice)
            .and("rollouts", rollouts)
            .and(SCORE, Estimate::of(&outcome.scores))
    });
    let panel =
        Panel::new("Score against effort", ("rollouts", Scale::Log), (SCORE, Scale::Linear));
    Ok(Report::default()
        .table("A boss's minute", rows, [])
        .plot("Score against effort", points, [panel.series("advice")])
        .caption("Means over fights, each with a seed of its own, with 95% intervals.")
        .note("The score is the damage dealt, and 50 for each kill.")
        .note(run.pick(
            "The server has its default budget.",
            "The server has a fifth of the fights and of the budget.",
        ))
        .figure("score_rule", Estimate::of(&rule.scores))
        .figure("score_server", Estimate::of(scores(overloaded)?))
        .figure("score_server_strongest", Estimate::of(strongest))
        .figure("score_workers", Estimate::of(workers))
        .figure("workers_over_server", gain_over(scores(overloaded)?))
        .figure("workers_over_strongest", gain_over(strongest)))
}

impl Advice {
    fn rollouts(self) -> u32 {
        match self {
            Self::None => 0,
            Self::Server(rollouts, _) | Self::Workers(rollouts, _) => rollouts,
        }
    }

    /// Its place in the table.
    fn order(self) -> (String, u32) {
        (self.to_string(), self.rollouts())
    }
}

impl std::fmt::Display for Advice {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::None => write!(f, "none"),
            Self::Server(_, refresh) => write!(f, "server, every {refresh} s"),
            Self::Workers(_, round_trip) => write!(f, "workers, {round_trip} s away"),
        }
    }
}

fn row(advice: Advice, outcome: &Outcome) -> Row {
    Row::of("advice", advice.to_string())
        .and("rollouts", advice.rollouts() as usize)
        .and("fights", outcome.scores.len())
        .and(SCORE, Estimate::of(&outcome.scores))
        .and("kills", Estimate::of(&outcome.kills))
        .and("damage taken", Estimate::of(&outcome.damage_taken))
        .and("job (ms)", Estimate::from(1e3 * outcome.job_seconds))
        .and("answered (%)", Estimate::from(100.0 * outcome.answered_share))
        .and("delay (s)", Estimate::from(outcome.delay_seconds))
        .and("advised moves (%)", Estimate::from(100.0 * outcome.advised_share))
}

fn trial(advice: Advice, count: usize, length: Duration, seed: u64) -> Result<Outcome> {
    let (mut setup, mut random) = (BossFights::setup()?, Random::new(seed));
    let mut volunteers = Vec::new();
    match advice {
        Advice::None => setup = setup.with("grid.local_budget", 0)?,
        Advice::Server(_, refresh) => {
            setup = setup.with("kinds.dragon.advice.refresh", refresh)?;
            setup = setup.with("grid.local_budget", BossFights::budget_for(count))?;
        }
        Advice::Workers(_, round_trip) => {
            let deadline = setup.number("advisors.boss.deadline")? + round_trip;
            // A part of the fights gets none of the budget that all of them would share.
            setup =
                setup.with("advisors.boss.deadline", deadline)?.with("grid.placement", "grid")?;
            let link = Conditions::with_round_trip(Duration::from_secs_f64(round_trip));
            volunteers = vec![Volunteer::behind(link); count];
        }
    }
    let server = setup.virtual_server(volunteers, random.fork())?;
    let mut fights = BossFights::new(server, &setup, None, count, random)?;
    fights.rollouts = advice.rollouts();
    while fights.game.now() < length {
        fights.step()?;
    }
    let advisor = fights.game.server().status().advisors.pop().unwrap_or_default();
    let answered = (advisor.jobs.worker + advisor.jobs.local) as f64;
    Ok(Outcome {
        scores: fights.per_minute(|it| it.score),
        kills: fights.per_minute(|it| it.kills),
        damage_taken: fights.per_minute(|it| it.damage_taken),
        advised_share: fights.advised_share(),
        answered_share: answered / (answered + failed_jobs(&advisor.jobs) as f64).max(1.0),
        job_seconds: (advisor.cpu_spent + advisor.cpu_saved) / answered.max(1.0),
        delay_seconds: advisor.latency.unwrap_or_default().as_secs_f64(),
    })
}
