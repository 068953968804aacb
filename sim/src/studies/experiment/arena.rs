//! The offloading paper's tournament: what steering by stale advice wins or loses in a deathmatch.

use std::time::Duration;

use anyhow::Result;

use crate::game::scenario::arena::{Matchup, Navigator, Outcome, Strategy};
use crate::studies::runner::{
    Estimate, Panel, Report, Row, Run, Scale, Study, Sweep, Value, cross,
};

pub(super) const STUDY: Study = Study {
    name: "arena",
    title: "Steered bots against standard ones in a deathmatch, against round trip",
    measure,
};

/// A mode and a round trip.
type Steering = (&'static str, f64);

// These two send no jobs, so they have no round trip.
const EXACT: Steering = ("exact", 0.0);
const CLASSIC: Steering = ("classic", 0.0);
const LATE_NEAR_FAR: Steering = ("near-far", 2.0);
const LATE_TAYLOR: Steering = ("taylor", 2.0);

const ROUND_TRIPS: [f64; 4] = [0.0, 1.0, 2.0, 3.0];
const AGEING_ROUND_TRIPS: [f64; 6] = [0.0, 1.0, 2.0, 3.0, 5.0, 8.0];
const RIVAL_SKILLS: [usize; 3] = [3, 4, 5];

const ROUND_TRIP: &str = "round trip (s)";
const LEAD: &str = "score difference";
const AGE: &str = "advice age (s)";
const GAIN: &str = "gain over classic";

/// How much is played in one arena.
#[derive(Debug, Clone, Copy)]
struct Schedule {
    game_seconds: u64,
    /// At each point of the tournament.
    games: usize,
    /// At each point of the other tables, whose differences are far smaller.
    close_games: usize,
}

type Games = Sweep<Matchup, Outcome>;

/// All the games in one arena.
#[derive(Debug)]
struct ArenaResults {
    name: &'static str,
    tournament: Games,
    /// Those that the losses and the gains are taken from.
    close: Games,
    controls: Games,
}

fn measure(run: &Run) -> Result<Report> {
    let schedule = |game_seconds, games, close_games| Schedule { game_seconds, games, close_games };
    // The larger arena needs less play, since each game averages over more bots.
    let arenas = [
        ArenaResults::play(
            run,
            "paper",
            1,
            run.pick(schedule(600, 24, 160), schedule(120, 3, 40)),
        )?,
        ArenaResults::play(
            run,
            "hundred",
            11,
            run.pick(schedule(120, 8, 40), schedule(20, 3, 10)),
        )?,
    ];
    let rows = |of: fn(&ArenaResults) -> Vec<Row>| arenas.iter().flat_map(of);
    let by_arena = |title: &str, x, y| {
        arenas.each_ref().map(|ArenaResults { name, .. }| {
            Panel::new(&format!("{title} ({name} arena)"), (x, Scale::Linear), (y, Scale::Linear))
                .only("arena", *name)
        })
    };
    // Each panel varies one thing, in one mode, and holds the rest as they usually are.
    let leads = |title, series, mode| {
        let Matchup { strategy, rival_skill, .. } = Matchup::USUAL;
        let held: [(_, Value); 3] = [
            ("strategy", strategy.to_string().into()),
            ("rival skill", rival_skill.into()),
            ("mode", Value::from(mode)),
        ];
        by_arena(title, ROUND_TRIP, LEAD).map(|panel| {
            let held = held.iter().filter(|(heading, _)| *heading != series).cloned();
            held.fold(panel.series(series), |panel, (heading, value)| panel.only(heading, value))
        })
    };
    let panels = [
        leads("Modes", "mode", "near-far"),
        leads("Strategies in near-far", "strategy", "near-far"),
        leads("Strategies in taylor", "strategy", "taylor"),
        leads("Near-far by rival skill", "rival skill", "near-far"),
    ];
    let report = Report::default()
        .table("Steered less standard", rows(ArenaResults::leads), panels.into_iter().flatten())
        .table("Loss against exact, over the mean score", rows(ArenaResults::losses), [])
        .table(
            "Ageing advice",
            rows(ArenaResults::gains),
            by_arena("Near-far less classic", AGE, GAIN),
        )
        .table("Controls: equal navigation", rows(ArenaResults::controls), []);

    let [paper, hundred] =
        arenas.each_ref().map(|arena| loss_share(&arena.close, LATE_NEAR_FAR, &Strategy::ALL));
    let worse = if paper.interval()[1] > hundred.interval()[1] { paper } else { hundred };
    Ok(report
        .figure("loss_share_2s", worse)
        .figure("loss_share_2s_paper", paper)
        .figure("loss_share_2s_hundred", hundred))
}

impl ArenaResults {
    fn play(run: &Run, name: &'static str, scale: usize, schedule: Schedule) -> Result<Self> {
        let steerings = [cross(&["taylor", "near-far"], &ROUND_TRIPS), vec![EXACT, CLASSIC]];
        let tournament = cross(&RIVAL_SKILLS, &each_strategy(&steerings.concat()))
            .into_iter()
            .map(|(rival_skill, matchup)| Matchup { rival_skill, ..matchup });

        let mut close = each_strategy(&[EXACT, LATE_NEAR_FAR, CLASSIC]);
        let ageing = AGEING_ROUND_TRIPS.into_iter().filter(|&seconds| seconds != LATE_NEAR_FAR.1);
        close.extend(ageing.map(|round_trip| Matchup { round_trip, ..Matchup::USUAL }));

        let controls = [Navigator::Standard, Navigator::Steered].map(|navigator| Matchup {
            navigators: [navigator; 2],
            ..steered(Matchup::USUAL.strategy, LATE_NEAR_FAR)
        });

        let length = Duration::from_secs(schedule.game_seconds);
        let sweep = |matchups, games| {
            run.sweep(matchups, games, |it: &Matchup, seed| it.play(scale, length, seed))
        };
        Ok(Self {
            name,
            tournament: sweep(tournament.collect(), schedule.games)?,
            close: sweep(close, schedule.close_games)?,
            controls: sweep(controls.into(), schedule.close_games)?,
        })
    }

    fn row(&self) -> Row {
        Row::of("arena", self.name)
    }

    fn leads(&self) -> Vec<Row> {
        let mut rows = Vec::new();
        for (matchup, trials) in self.tournament.iter() {
            let row = |round_trip| {
                self.row()
                    .and("strategy", matchup.strategy.to_string())
                    .and("rival skill", matchup.rival_skill)
                    .and("mode", matchup.mode)
                    .and(ROUND_TRIP, round_trip)
                    .and(LEAD, trials.mean(|it| it.lead))
                    .and("death difference", trials.mean(|it| it.extra_deaths))
                    .and("mean score", trials.mean(|it| it.score))
            };
            rows.push(row(matchup.round_trip));
            // The same games again, so that they are drawn as a level line.
            if [EXACT.0, CLASSIC.0].contains(&matchup.mode) {
                rows.extend(ROUND_TRIPS.last().copied().map(row));
            }
        }
        rows
    }

    fn losses(&self) -> Vec<Row> {
        let row = |name: &str, strategies: &[Strategy]| {
            self.row()
                .and("strategy", name)
                .and("near-far at 2 s (share)", loss_share(&self.close, LATE_NEAR_FAR, strategies))
                .and("taylor at 2 s (share)", loss_share(&self.tournament, LATE_TAYLOR, strategies))
                .and("classic (share)", loss_share(&self.close, CLASSIC, strategies))
        };
        let each = Strategy::ALL.map(|strategy| row(&strategy.to_string(), &[strategy]));
        each.into_iter().chain([row("all four", &Strategy::ALL)]).collect()
    }

    /// How much more `near-far` leads by than the fallback does, which is what `max_age` gives up.
    fn gains(&self) -> Vec<Row> {
        let classic = self.close.at(steered(Matchup::USUAL.strategy, CLASSIC));
        let rows = AGEING_ROUND_TRIPS.map(|round_trip| {
            let advised = self.close.at(Matchup { round_trip, ..Matchup::USUAL });
            let [with, without] = [advised, classic].map(|trials| trials.samples(|it| it.lead));
            self.row()
                .and(ROUND_TRIP, round_trip)
                .and(AGE, advised.mean(|it| it.advice_age_seconds))
                .and("advised (share)", advised.mean(|it| it.advised_share))
                .and(LEAD, Estimate::of(&with))
                .and(GAIN, Estimate::difference(&with, &without))
        });
        rows.into()
    }

    fn controls(&self) -> Vec<Row> {
        let rows = self.controls.iter().map(|(matchup, trials)| {
            let are_steered = matchup.navigators[0] == Navigator::Steered;
            self.row()
                .and("both sides", if are_steered { "steered" } else { "standard" })
                .and(LEAD, trials.mean(|it| it.lead))
                .and("mean score", trials.mean(|it| it.score))
                .and("melee kills (share)", trials.mean(|it| it.melee_share))
                .and("sources in play", trials.mean(|it| it.sources))
        });
        rows.collect()
    }
}

fn steered(strategy: Strategy, (mode, round_trip): Steering) -> Matchup {
    Matchup { strategy, mode, round_trip, ..Matchup::USUAL }
}

fn each_strategy(steerings: &[Steering]) -> Vec<Matchup> {
    let pairs = cross(&Strategy::ALL, steerings).into_iter();
    pairs.map(|(strategy, steering)| steered(strategy, steering)).collect()
}

/// The lead with `exact` less that with `steering`, over the mean score with `exact`.
/// Each seed gives one sample, which is summed over `strategies`.
fn loss_share(games: &Games, steering: Steering, strategies: &[Strategy]) -> Estimate {
    let summed = |steering, measure: fn(&Outcome) -> f64| {
        let samples = strategies.iter().map(|&it| games.at(steered(it, steering)).samples(measure));
        samples.reduce(|sums, more| paired(&sums, 1.0, &more)).unwrap_or_default()
    };
    let [exact, other] = [EXACT, steering].map(|steering| summed(steering, |it| it.lead));
    Estimate::ratio(&paired(&exact, -1.0, &other), &summed(EXACT, |it| it.score))
}

/// `left + times * right`, seed by seed.
fn paired(left: &[f64], times: f64, right: &[f64]) -> Vec<f64> {
    left.iter().zip(right).map(|(left, right)| left + times * right).collect()
}
