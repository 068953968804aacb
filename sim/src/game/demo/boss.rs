//! The boss's demo: the same fights twice, on the server's budget alone and then with workers.

use std::time::Duration;

use anyhow::Result;
use npcgrid::Server;
use npcgrid_report::Estimate;

use super::controls::SharedControls;
use super::screen::Screen;
use super::summary::Scores;
use super::{Demo, SEED};
use crate::Random;
use crate::game::network::{LOOPBACK, LoopbackWorkers};
use crate::game::scenario::{BossFights, FlatScenario, HOSTED_FIGHTS};
use crate::game::{Terrain, failed_jobs};

/// In a long demo the rest of the time is left for the workers, and the sliders.
const LONGEST_ALONE: Duration = Duration::from_secs(30);
/// Few enough for workers on two cores to do every search twice.
const ROLLOUTS: u32 = 200;

/// What came of one of the two rounds.
#[derive(Debug)]
struct Round {
    /// Those of each fight, per minute.
    scores: Vec<f64>,
    kills: f64,
    advised_share: f64,
    /// Since the demo began: by workers, by the server, and not at all.
    jobs: [u64; 3],
}

impl Round {
    fn of(fights: &BossFights) -> Self {
        let advisors = fights.game.server().status().advisors;
        let jobs = advisors.first().map(|advisor| advisor.jobs).unwrap_or_default();
        Self {
            scores: fights.per_minute(|it| it.score),
            kills: npcgrid_report::mean(&fights.per_minute(|it| it.kills)),
            advised_share: fights.advised_share(),
            jobs: [jobs.worker, jobs.local, failed_jobs(&jobs)],
        }
    }

    fn score(&self) -> Estimate {
        Estimate::of(&self.scores)
    }

    fn row(&self, name: &str, earlier_jobs: [u64; 3]) -> String {
        let [workers, server, failed] = [0, 1, 2].map(|it| self.jobs[it] - earlier_jobs[it]);
        let (score, kills, advised) =
            (self.score().to_string(), self.kills, 100.0 * self.advised_share);
        format!("  {name:14}{score:>12}{kills:8.1}{advised:14.0}%{workers:13}{server:11}{failed:8}")
    }
}

impl Demo {
    pub(super) fn present_boss(&self) -> Result<()> {
        let map = self.map.as_deref().map(Terrain::load).transpose()?;
        // This machine stands in for the volunteers too, so it plays only some of a server's fights.
        let (budget, hosted) =
            (BossFights::budget_for(self.npcs()), HOSTED_FIGHTS.max(self.npcs()));
        let mut setup = BossFights::setup()?.with("grid.local_budget", budget)?;
        // The time that a search may take is the same however far away the workers are.
        let deadline = setup.number("advisors.boss.deadline")? + self.round_trip.as_secs_f64();
        setup = setup.with("advisors.boss.deadline", deadline.min(60.0))?;
        let mut server = Server::listen(&setup.settings()?, LOOPBACK)?;
        let shared = SharedControls::new(self.controls(), self.length());
        let dashboard = shared.serve(&mut server, self.http)?;
        let mut fights = BossFights::start(server, &setup, map, self.npcs(), Random::new(SEED))?;

        fights.rollouts = ROLLOUTS;

        let mut screen = Screen::new();
        let jobs = format!(
            "Each boss asks for a search of {ROLLOUTS} rollouts every second, and with no plan\n           \
             fights by a tuned rule. These are {} of a server's {hosted} fights, so they get\n           \
             {budget} of a core out of its default budget of 0.5.",
            self.npcs()
        );
        screen.say(&self.introduction((self.npcs(), &mut fights), dashboard.address(), &jobs))?;
        screen.say("First the server is alone.")?;
        let half_time = LONGEST_ALONE.min(self.length() / 2);
        self.play(&mut fights, half_time, None, None, &shared, &screen)?;
        let alone = Round::of(&fights);

        screen.say("Now the workers join, and the same fights begin again.")?;
        let link = self.controls().link();
        let mut loopback = LoopbackWorkers::start(fights.game.server_mut(), self.workers, link)?;
        Self::wait_for(&loopback, &fights.game, &screen)?;
        fights.restart();
        let tick_cpu =
            self.play(&mut fights, self.length(), Some(&mut loopback), None, &shared, &screen)?;
        screen.end_status();
        let helped = Round::of(&fights);

        let mut summary = self.summary((self.npcs(), &mut fights), &loopback, tick_cpu);
        let scores = [("score_alone", &alone), ("score_with_workers", &helped)];
        summary.scores =
            Scores(scores.map(|(key, it)| (key, it.score().mean.round() as usize)).into());
        screen.say(&format!("\n{summary}\n\n{}", comparison(&alone, &helped)))?;
        self.end_with_json(&summary, &screen)
    }
}

fn comparison(alone: &Round, helped: &Round) -> String {
    let gain = Estimate::difference(&helped.scores, &alone.scores);
    let verdict = match gain.interval() {
        [low, _] if gain.margin.is_some() && low > 0.0 => {
            let percent = 100.0 * gain.mean / alone.score().mean.max(1.0);
            format!("With workers the boss scores {percent:.0}% more: {gain} points a minute.")
        }
        _ => format!(
            "The workers made no clear gain: {gain} points a minute. That takes some seconds, and\n\
             idle cores for the workers: two for every 40 fights."
        ),
    };
    format!(
        "A boss's minute      score   kills  advised moves  workers' jobs  server's  failed\n\
         {}\n{}\n\
         {verdict}\n\
         The score is the damage dealt, and 50 for each kill. ± is a 95% interval over the fights.\n\
         Alone, the server would do better with smaller searches: `experiment boss` measures that.",
        alone.row("Server alone", [0; 3]),
        helped.row("With workers", alone.jobs),
    )
}
