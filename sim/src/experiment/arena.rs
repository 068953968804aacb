//! The offloading paper's tournament: what steering by stale advice wins or loses in a deathmatch.

use std::time::Duration;

use anyhow::Result;

use crate::Random;
use crate::game::TICK;
use crate::network::{Conditions, Volunteer};
use crate::runner::{Estimate, Panel, Report, Row, Run, Scale, Study, Sweep, Trials, Value, cross};
use crate::scenario::arena::{Arena, Navigator, Side, Skill, Strategy};

pub(super) const STUDY: Study = Study {
    name: "arena",
    title: "Steered bots against standard ones in a deathmatch, against round trip",
    measure,
};

const WORKERS: usize = 8;
/// Far past the longest round trip, so that no job is given up for being late.
const DEADLINE_SECONDS: f64 = 30.0;
const ROUND_TRIPS: [f64; 4] = [0.0, 1.0, 2.0, 3.0];
const AGEING_ROUND_TRIPS: [f64; 8] = [0.0, 0.5, 1.0, 2.0, 3.0, 4.0, 6.0, 8.0];

const ROUND_TRIP: &str = "round trip (s)";
const LEAD: &str = "score difference";
const AGE: &str = "advice age (s)";
const GAIN: &str = "gain over classic";

/// One size of arena, and how much is played in it.
#[derive(Debug, Clone, Copy)]
struct Venue {
    name: &'static str,
    scale: usize,
    /// At each point. A larger arena needs fewer, since each game averages over more bots.
    games: usize,
    length: Duration,
}

/// Who meets whom. The first side always has skill 3.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Fixture {
    navigators: [Navigator; 2],
    strategy: Strategy,
    mode: &'static str,
    round_trip: f64,
    rival_skill: usize,
}

impl Fixture {
    /// The paper's own comparison, from which each of the others differs in a few things.
    const USUAL: Self = Self {
        navigators: [Navigator::Steered, Navigator::Standard],
        strategy: Strategy::SelfAware,
        mode: "near-far",
        round_trip: 0.0,
        rival_skill: 3,
    };
}

#[derive(Debug)]
struct Outcome {
    /// The mean score of the first side's bots, less that of the second's.
    lead: f64,
    /// The mean score of all bots.
    score: f64,
    melee_share: f64,
    sources: f64,
    advised_share: f64,
    advice_age_seconds: f64,
}

type Games = Sweep<Fixture, Outcome>;

/// All the games of one venue.
#[derive(Debug)]
struct Season {
    name: &'static str,
    tournament: Games,
    ageing: Games,
    controls: Games,
}

fn measure(run: &Run) -> Result<Report> {
    let venue = |name, scale, full, quick| {
        let (games, seconds) = run.pick((full, 600), quick);
        Venue { name, scale, games, length: Duration::from_secs(seconds) }
    };
    let seasons = [
        Season::play(run, venue("paper", 1, 80, (4, 120)))?,
        Season::play(run, venue("hundred", 11, 8, (3, 20)))?,
    ];
    let rows = |of: fn(&Season) -> Vec<Row>| seasons.iter().flat_map(of);
    let by_arena = |title: &str, x, y| {
        seasons.each_ref().map(|Season { name, .. }| {
            Panel::new(&format!("{title} ({name} arena)"), (x, Scale::Linear), (y, Scale::Linear))
                .only("arena", *name)
        })
    };
    // Each panel varies one thing, in one mode, and holds the rest as they usually are.
    let leads = |title, series, mode| {
        let Fixture { strategy, rival_skill, .. } = Fixture::USUAL;
        let held: [(_, Value); 3] = [
            ("strategy", strategy.name().into()),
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
    let mut report = Report::default()
        .table("Steered less standard", rows(Season::leads), panels.into_iter().flatten())
        .table("What near-far loses against exact at 2 s", rows(Season::losses), [])
        .table("Ageing advice", rows(Season::gains), by_arena("Near-far less classic", AGE, GAIN))
        .table("Controls: equal navigation", rows(Season::controls), []);

    let [paper, hundred] = seasons.each_ref().map(|season| season.loss_share(&Strategy::ALL));
    let worse = if paper.interval()[1] > hundred.interval()[1] { paper } else { hundred };
    report = report.figure("loss_share_2s", worse);
    for season @ Season { name, .. } in &seasons {
        report = report
            .figure(&format!("loss_share_2s_{name}"), season.loss_share(&Strategy::ALL))
            .figure(&format!("useful_age_seconds_{name}"), season.useful_age_seconds());
    }
    Ok(report)
}

impl Season {
    fn play(run: &Run, venue: Venue) -> Result<Self> {
        let usual = Fixture::USUAL;
        let mut entrants = Strategy::ALL.map(|strategy| Fixture { strategy, ..usual }).to_vec();
        entrants.extend([4, 5].map(|rival_skill| Fixture { rival_skill, ..usual }));
        // `exact` sends no jobs, so it has no round trip.
        let links = [cross(&["taylor", "near-far"], &ROUND_TRIPS), vec![("exact", 0.0)]].concat();
        let tournament = cross(&entrants, &links)
            .into_iter()
            .map(|(entrant, (mode, round_trip))| Fixture { mode, round_trip, ..entrant });

        let mut ageing = vec![Fixture { mode: "classic", ..usual }];
        ageing.extend(AGEING_ROUND_TRIPS.map(|round_trip| Fixture { round_trip, ..usual }));

        let standard = Fixture { navigators: [Navigator::Standard; 2], ..usual };
        let mut controls =
            vec![Fixture { navigators: [Navigator::Steered; 2], round_trip: 2.0, ..usual }];
        controls.extend((1..=5).map(|rival_skill| Fixture { rival_skill, ..standard }));

        let sweep = |fixtures, games| run.sweep(fixtures, games, |it, seed| play(venue, it, seed));
        Ok(Self {
            name: venue.name,
            tournament: sweep(tournament.collect(), venue.games)?,
            // These differences are the smallest.
            ageing: sweep(ageing, 4 * venue.games)?,
            controls: sweep(controls, venue.games)?,
        })
    }

    fn row(&self) -> Row {
        Row::of("arena", self.name)
    }

    fn leads(&self) -> Vec<Row> {
        let mut rows = Vec::new();
        for (fixture, trials) in self.tournament.iter() {
            let row = |round_trip| {
                self.row()
                    .and("strategy", fixture.strategy.name())
                    .and("rival skill", fixture.rival_skill)
                    .and("mode", fixture.mode)
                    .and(ROUND_TRIP, round_trip)
                    .and(LEAD, trials.mean(|it| it.lead))
                    .and("mean score", trials.mean(|it| it.score))
            };
            rows.push(row(fixture.round_trip));
            // The same games again, so that they are drawn as a level line.
            rows.extend(ROUND_TRIPS.last().filter(|_| fixture.mode == "exact").copied().map(row));
        }
        rows
    }

    /// The lead with `exact` less that with `near-far` at 2 s, over the mean score with `exact`.
    /// Each seed gives one sample, which is summed over `strategies`.
    fn loss_share(&self, strategies: &[Strategy]) -> Estimate {
        let summed = |mode, round_trip, measure: fn(&Outcome) -> f64| {
            let samples = strategies.iter().map(|&strategy| {
                let fixture = Fixture { strategy, mode, round_trip, ..Fixture::USUAL };
                self.tournament.at(fixture).samples(measure)
            });
            samples.reduce(|sums, more| paired(&sums, 1.0, &more)).unwrap_or_default()
        };
        let [exact, late] = [("exact", 0.0), ("near-far", 2.0)]
            .map(|(mode, round_trip)| summed(mode, round_trip, |it| it.lead));
        Estimate::ratio(&paired(&exact, -1.0, &late), &summed("exact", 0.0, |it| it.score))
    }

    fn losses(&self) -> Vec<Row> {
        let row = |name, strategies: &[Strategy]| {
            self.row().and("strategy", name).and("loss (share)", self.loss_share(strategies))
        };
        let each = Strategy::ALL.map(|strategy| row(strategy.name(), &[strategy]));
        each.into_iter().chain([row("all four", &Strategy::ALL)]).collect()
    }

    /// For each round trip, the games in `near-far` and how much more they lead by than `classic`.
    fn gains_by_round_trip(&self) -> [(f64, &Trials<Outcome>, Estimate); AGEING_ROUND_TRIPS.len()] {
        let classic = self.ageing.at(Fixture { mode: "classic", ..Fixture::USUAL });
        AGEING_ROUND_TRIPS.map(|round_trip| {
            let advised = self.ageing.at(Fixture { round_trip, ..Fixture::USUAL });
            let [with, without] = [advised, classic].map(|trials| trials.samples(|it| it.lead));
            (round_trip, advised, Estimate::difference(&with, &without))
        })
    }

    fn gains(&self) -> Vec<Row> {
        let rows = self.gains_by_round_trip().map(|(round_trip, trials, gain)| {
            self.row()
                .and(ROUND_TRIP, round_trip)
                .and(AGE, trials.mean(|it| it.advice_age_seconds))
                .and("advised (share)", trials.mean(|it| it.advised_share))
                .and(GAIN, gain)
        });
        rows.into()
    }

    /// The greatest mean age up to which every gain is clear of zero, or zero if the first is not.
    fn useful_age_seconds(&self) -> f64 {
        let gains = self.gains_by_round_trip();
        let last = gains.iter().take_while(|(.., gain)| gain.interval()[0] > 0.0).last();
        last.map_or(0.0, |(_, trials, _)| trials.mean(|it| it.advice_age_seconds).mean)
    }

    fn controls(&self) -> Vec<Row> {
        let rows = self.controls.iter().map(|(fixture, trials)| {
            let are_steered = fixture.navigators[0] == Navigator::Steered;
            self.row()
                .and("both sides", if are_steered { "steered" } else { "standard" })
                .and("rival skill", fixture.rival_skill)
                .and(LEAD, trials.mean(|it| it.lead))
                .and("mean score", trials.mean(|it| it.score))
                .and("melee kills (share)", trials.mean(|it| it.melee_share))
                .and("sources in play", trials.mean(|it| it.sources))
        });
        rows.collect()
    }
}

/// `left + times * right`, seed by seed.
fn paired(left: &[f64], times: f64, right: &[f64]) -> Vec<f64> {
    left.iter().zip(right).map(|(left, right)| left + times * right).collect()
}

fn play(venue: Venue, fixture: &Fixture, seed: u64) -> Result<Outcome> {
    let setup = (fixture.strategy.setup()?)
        .with("navigation.mode", fixture.mode)?
        .with("navigation.max_age", f64::INFINITY)?
        .with("grid.placement", "grid")?
        .with("grid.deadline", DEADLINE_SECONDS)?;
    let link = Conditions::with_round_trip(Duration::from_secs_f64(fixture.round_trip));
    let mut random = Random::new(seed);
    let server = setup.virtual_server(vec![Volunteer::behind(link); WORKERS], random.fork())?;
    let sides = [
        Side { navigator: fixture.navigators[0], skill: Skill::level(3)? },
        Side { navigator: fixture.navigators[1], skill: Skill::level(fixture.rival_skill)? },
    ];
    let mut arena = Arena::new(server, &setup, sides, venue.scale, random)?;

    let (mut ages, mut sources) = (Vec::new(), Vec::new());
    for tick in 0..venue.length.div_duration_f64(TICK).round() as u32 {
        arena.step()?;
        // A prime, so that the samples fall on every phase of the refresh.
        if tick % 17 == 0 {
            ages.extend(arena.bots().filter_map(|id| arena.game.advice_age(id)));
            sources.push(arena.sources() as f64);
        }
    }
    let (kills, bots) = (arena.kills(), arena.bots().len() as f64);
    let [first, second] = kills.by_side.map(f64::from);
    Ok(Outcome {
        lead: (first - second) / (bots / 2.0),
        score: (first + second) / bots,
        melee_share: f64::from(kills.melee) / (first + second).max(1.0),
        sources: Estimate::of(&sources).mean,
        advised_share: arena.game.world().tally().advice_share().worker,
        advice_age_seconds: Estimate::of(&ages).mean,
    })
}
