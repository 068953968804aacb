//! Players killed for each NPC killed, with NPCs that fight alone, and in bindings with and
//! without advice.

use std::time::Duration;

use anyhow::Result;
use npcgrid::Server;

use crate::Random;
use crate::game::scenario::battle::{Battle, Deployment, Fallen, USUAL_DENSITY};
use crate::studies::runner::{Estimate, Panel, Report, Row, Run, Scale, Study, Sweep, Trials};

pub(super) const STUDY: Study = Study {
    name: "battle",
    title: "Players killed for each NPC killed: lone NPCs, score-driven bindings and rollouts",
    measure,
};

const LONE: &str = "lone";
const SCORE: &str = "score";
const ROLLOUTS: &str = "rollouts";
const ROUND_TRIPS: [f64; 3] = [0.0, 0.5, 1.0];
const RATIO: &str = "players per NPC killed";

/// One way of playing the battle.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Point {
    tuning: &'static str,
    /// With none, no advice comes.
    round_trip: Option<f64>,
    density: f64,
    weak_margin: Option<f64>,
    /// A key of `[bindings]`, and its value.
    setting: Option<(&'static str, f64)>,
}

impl Point {
    fn new(tuning: &'static str, round_trip: f64) -> Self {
        // Lone NPCs get the margin at which they do best: they never run.
        let weak_margin = (tuning == LONE).then_some(1.0);
        Self {
            tuning,
            round_trip: Some(round_trip),
            density: USUAL_DENSITY,
            weak_margin,
            setting: None,
        }
    }
}

fn measure(run: &Run) -> Result<Report> {
    let (full_size, size, seconds, seeds) = run.pick((10_000, 1000, 120, 10), (1000, 400, 40, 3));
    let play = |size| move |point: &Point, seed| trial(*point, size, seconds, seed);
    let advised = |tuning| ROUND_TRIPS.map(|round_trip| Point::new(tuning, round_trip));
    let mut points =
        vec![Point::new(LONE, 0.0), Point { round_trip: None, ..Point::new(ROLLOUTS, 0.0) }];
    points.extend([SCORE, ROLLOUTS].into_iter().flat_map(advised));
    let small = run.sweep(points.clone(), seeds, play(size))?;
    // Advice must beat the local rule at its best, which is when it takes no fight at bad odds.
    let unadvised = [1.0, 2.0, 4.0, 8.0, 100.0].map(|target| Point {
        round_trip: None,
        weak_margin: Some(0.0),
        setting: Some(("target_score", target)),
        ..Point::new(SCORE, 0.0)
    });
    let unadvised = run.sweep(unadvised.into(), seeds, play(size))?;
    let large = run.sweep(points, 1, play(full_size))?;

    let table = |sweep: &Sweep<Point, Fallen>| {
        let lone = sweep.at(Point::new(LONE, 0.0));
        Vec::from_iter(sweep.iter().map(|(point, trials)| {
            let row = match (point.tuning, point.round_trip) {
                (tuning @ (SCORE | ROLLOUTS), Some(seconds)) => {
                    Row::of("NPCs", tuning).and("round trip", format!("{seconds} s").as_str())
                }
                (LONE, _) => Row::of("NPCs", LONE).and("round trip", "none"),
                _ => Row::of("NPCs", "local rule").and("round trip", "none"),
            };
            columns(row, trials).and("gain over lone", gain(trials, lone))
        }))
    };
    let panel = |title: &str| Panel::by_category(title, "round trip", RATIO).series("NPCs");
    let [small_title, large_title] = [size, full_size].map(|size| format!("{size} a side"));
    let (lone, rollouts) = (small.at(Point::new(LONE, 0.0)), small.at(Point::new(ROLLOUTS, 1.0)));
    let gain_of = |tuning, round_trip| gain(small.at(Point::new(tuning, round_trip)), lone);
    let unadvised_rows = unadvised.iter().map(|(point, trials)| {
        let row = Row::of("target_score", point.setting.map_or(0.0, |(_, value)| value));
        columns(row, trials).and("gain over lone", gain(trials, lone))
    });
    let rules = unadvised.iter().chain(small.iter()).filter(|it| it.0.round_trip.is_none());
    let by_advice = Estimate::least(rules.map(|(_, rule)| gain(rollouts, rule)));
    let mut report = Report::default()
        .table(&small_title, table(&small), [panel(&small_title)])
        .table(&large_title, table(&large), [panel(&large_title)])
        .table("The local rule by score, with a weak margin of 0", unadvised_rows, [])
        .figure("kill_ratio_gain_by_advice", by_advice)
        .figure("kill_ratio_gain", gain_of(ROLLOUTS, 1.0))
        .figure("kill_ratio_gain_0s", gain_of(ROLLOUTS, 0.0))
        .figure("kill_ratio_gain_by_score", gain_of(SCORE, 1.0))
        .note(
            "`kill_ratio_gain` is that of rollouts at a round trip of 1 s over lone NPCs, and \
             `kill_ratio_gain_by_advice` over the best local rule. The sweeps are at 0 s.",
        );

    let sweeps: [(_, _, &[f64], &[_]); 3] = [
        ("The weak margin (θ)", "weak_margin", &[0.0, 0.2, 0.4, 0.6, 0.8, 1.0], &[LONE, SCORE]),
        ("The target score (α)", "target_score", &[-0.5, 0.0, 0.5, 1.0, 2.0, 4.0], &[SCORE]),
        ("The sampling period", "sample", &[0.2, 0.5, 1.0, 2.0, 4.0], &[SCORE]),
    ];
    for (title, key, values, tunings) in sweeps {
        let point =
            |tuning, value| Point { setting: Some((key, value)), ..Point::new(tuning, 0.0) };
        let points = tunings
            .iter()
            .flat_map(|&tuning| values.iter().map(move |&value| point(tuning, value)));
        let sweep = run.sweep(points.collect(), seeds, play(size))?;
        let rows = sweep.iter().map(|(point, trials)| {
            columns(
                Row::of("NPCs", point.tuning)
                    .and(key, point.setting.map_or(0.0, |(_, value)| value)),
                trials,
            )
        });
        report = report.table(
            title,
            rows,
            [Panel::new(title, (key, Scale::Linear), (RATIO, Scale::Linear)).series("NPCs")],
        );
    }

    // The paper gives no density, so the result must not rest on ours.
    let (title, x) = ("The density", "each side (per km²)");
    let crowded = |tuning| {
        [100.0, 200.0, 400.0, 800.0].map(|density| Point { density, ..Point::new(tuning, 0.0) })
    };
    let sweep = run.sweep(
        [LONE, SCORE, ROLLOUTS].into_iter().flat_map(crowded).collect(),
        run.pick(5, 2),
        play(size),
    )?;
    let rows = sweep.iter().map(|(point, trials)| {
        columns(Row::of("NPCs", point.tuning).and(x, point.density), trials)
    });
    Ok(report.table(
        title,
        rows,
        [Panel::new(title, (x, Scale::Log), (RATIO, Scale::Linear)).series("NPCs")],
    ))
}

fn columns(row: Row, trials: &Trials<Fallen>) -> Row {
    let [players, npcs] = counts(trials);
    row.and(RATIO, Estimate::ratio(&players, &npcs))
        .and("players killed", Estimate::of(&players))
        .and("NPCs killed", Estimate::of(&npcs))
}

fn counts(trials: &Trials<Fallen>) -> [Vec<f64>; 2] {
    [trials.samples(|it| it.players as f64), trials.samples(|it| it.npcs as f64)]
}

fn gain(trials: &Trials<Fallen>, baseline: &Trials<Fallen>) -> Estimate {
    Estimate::ratio_of_ratios(&counts(trials), &counts(baseline))
}

fn trial(point: Point, size: usize, seconds: u64, seed: u64) -> Result<Fallen> {
    let mut setup = Battle::setup()?.with("bindings.tuning", point.tuning)?;
    let margin = point.weak_margin.map(|margin| ("weak_margin", margin));
    for (key, value) in margin.into_iter().chain(point.setting) {
        setup = setup.with(&format!("bindings.{key}"), value)?;
    }
    let mut random = Random::new(seed);
    let deployment = Deployment::battle(size, point.density, &mut random);
    // Honest replicas are identical, so each job is computed once and held back for the round trip.
    let server = match point.round_trip {
        Some(seconds) => Server::lockstep(&setup.settings()?, Duration::from_secs_f64(seconds)),
        None => super::server_behind(&setup, None, Random::new(seed))?,
    };
    let mut battle = Battle::new(server, &setup, deployment, random)?;
    while battle.game.now() < Duration::from_secs(seconds) {
        battle.step()?;
    }
    Ok(battle.fallen())
}
