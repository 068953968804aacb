//! How well each predictor foretells simulated fighters and [`recorded`] people, and how well it
//! knows that.

mod predictors;
mod recorded;

use std::ops::Range;

use anyhow::Result;

use self::predictors::{Predictor, chains};
use crate::Random;
use crate::game::scenario::duel::{Behaviour, CHANGE_AFTER, Duel, Score};
use crate::studies::runner::{
    DATA_VARIABLE, Estimate, Panel, Report, Row, Run, Scale, Study, Sweep, cross,
};

pub(super) const STUDY: Study = Study {
    name: "duel",
    title: "Guessing players' next moves, beside Markov chains that learn as they go",
    measure,
};

const MOVES: usize = 2 * CHANGE_AFTER;
/// Recovery is judged over this many moves at a time.
const WINDOW: usize = 10;
const RECOVERED_SHARE: f64 = 0.9;
/// How long after a change recovery is looked for.
const RECOVERY_MOVES: usize = 150;
/// Players at a time, and seeds.
const FULL_SIZE: (usize, usize) = (64, 16);
/// With fewer guesses than this in a fifth, luck alone could put it 3 points out.
const LEAST_GUESSES: f64 = 1000.0;

/// A new server has this many moves to warm up on, by all its players together.
const WARM_UP_MOVES: usize = 2000;

const BEHAVIOURS: [Behaviour; 4] =
    [Behaviour::Combos, Behaviour::Changeable, Behaviour::Random, Behaviour::Newcomers];

/// Who plays, and the predictor.
type Point = (Behaviour, Predictor);
/// The score of each beat.
type Duels = Sweep<Point, Vec<Score>>;

/// What every predictor made of one set of players: a score for each seed.
struct Contest {
    players: String,
    scores: Vec<(Predictor, Vec<Score>)>,
    /// Ours over all seeds, without the moves that a new server warms up on.
    warm: Score,
}

impl Contest {
    fn samples(&self, predictor: Predictor, of: fn(&Score) -> f64) -> Vec<f64> {
        let own = self.scores.iter().filter(|it| it.0 == predictor);
        own.flat_map(|(_, scores)| scores).map(of).collect()
    }

    fn accuracy(&self, predictor: Predictor) -> Estimate {
        Estimate::of(&self.samples(predictor, Score::accuracy))
    }

    fn best_chain(&self) -> Predictor {
        let is_better = |a, b| self.accuracy(a).mean > self.accuracy(b).mean;
        chains().fold(Predictor::None, |best, it| if is_better(it, best) { it } else { best })
    }

    /// Ours over the best chain.
    fn lead(&self) -> Estimate {
        let [ours, chain] =
            [Predictor::Adaptive, self.best_chain()].map(|it| self.samples(it, Score::accuracy));
        Estimate::difference(&ours, &chain)
    }

    /// Over all seeds.
    fn total(&self, predictor: Predictor) -> Score {
        let own = self.scores.iter().filter(|it| it.0 == predictor);
        own.flat_map(|(_, scores)| scores).copied().sum()
    }
}

/// The stated chance, the accuracy and the guesses in each fifth that has enough to judge by.
fn judged_fifths(score: Score) -> impl Iterator<Item = [f64; 3]> {
    let judged = score.fifths.into_iter().filter(|it| it.guesses >= LEAST_GUESSES);
    judged.map(|it| [it.stated / it.guesses, it.right / it.guesses, it.guesses])
}

/// The furthest that the stated chance is from the accuracy, overall or in a fifth.
fn worst_gap(score: Score) -> f64 {
    let overall = (score.stated_chance() - score.accuracy()).abs();
    judged_fifths(score).map(|[stated, right, _]| (stated - right).abs()).fold(overall, f64::max)
}

fn measure(run: &Run) -> Result<Report> {
    let (players, seeds) = run.pick(FULL_SIZE, (16, 3));
    let predictors = Vec::from_iter(Predictor::learners().chain([Predictor::Best]));
    let points = cross(&BEHAVIOURS, &predictors);
    let duels = run.sweep(points, seeds, |&point, seed| trial(point, players, MOVES, seed))?;
    let mut contests = Vec::from(BEHAVIOURS.map(|behaviour| {
        let scores = |&predictor: &Predictor| {
            let trials = duels.at((behaviour, predictor)).iter();
            (predictor, trials.map(|beats| beats.iter().copied().sum()).collect())
        };
        let ours = duels.at((behaviour, Predictor::Adaptive)).iter();
        let warm = ours.flat_map(|beats| &beats[WARM_UP_MOVES / players..]).copied().sum();
        Contest {
            warm,
            players: behaviour.to_string(),
            scores: predictors.iter().map(scores).collect(),
        }
    }));
    let generated = contests.len();
    contests.extend(recorded::contests(run)?);

    let changes = changes_of_habit(run)?;
    let ours = |behaviour| (behaviour, Predictor::Adaptive);
    let random = over(&duels, ours(Behaviour::Random), 0..MOVES, Score::accuracy);
    let gaps = contests.iter().map(|it| worst_gap(it.warm));
    let report = add_standings(Report::default(), &contests);
    let report = add_recovery(add_details(report, &contests), &duels)
        .figure("share_of_best", share_of_best(&duels, ours(Behaviour::Combos), 0..MOVES))
        .figure(
            "share_100_moves_after_change",
            share_of_best(&changes, ours(Behaviour::Changeable), window_to(100)),
        )
        .figure("moves_to_recover", moves_to_recover(&changes))
        .figure("random_accuracy", Estimate::of(&random))
        .figure("least_lead_over_chains", Estimate::least(contests.iter().map(Contest::lead)))
        .figure("worst_calibration_gap", gaps.fold(0.0, f64::max));
    Ok(match &contests[generated..] {
        [] => report.note(format!("Recorded sequences are left out: {DATA_VARIABLE} is not set.")),
        recorded @ [first, ..] => report
            .figure("recorded_accuracy", first.accuracy(Predictor::Adaptive))
            .figure("recorded_markov_accuracy", first.accuracy(first.best_chain()))
            .figure("recorded_least_lead", Estimate::least(recorded.iter().map(Contest::lead))),
    })
}

/// Ours beside the best chain, in accuracy and in knowing it.
fn add_standings(report: Report, contests: &[Contest]) -> Report {
    let standings = contests.iter().map(|it| {
        let gap = |score| (worst_gap(score) * 1e3).round() / 1e3;
        Row::of("players", it.players.as_str())
            .and("adaptive", it.accuracy(Predictor::Adaptive))
            .and("best chain", it.best_chain().to_string())
            .and("its accuracy", it.accuracy(it.best_chain()))
            .and("lead (share of moves)", it.lead())
            .and("adaptive's worst gap", gap(it.total(Predictor::Adaptive)))
            .and("once it is warm", gap(it.warm))
            .and("the chain's worst gap", gap(it.total(it.best_chain())))
    });
    let lead = Panel::by_category("Lead over the best chain", "players", "lead (share of moves)");

    let mut fifths = Vec::new();
    for name in ["adaptive", "best chain"] {
        let row = |players: &str, [stated, right, guesses]: [f64; 3]| {
            let row = Row::of("predictor", name).and("players", players).and("guesses", guesses);
            let [stated, right] = [stated, right].map(|chance| (chance * 1e3).round() / 1e3);
            row.and("stated chance", stated).and("true chance", right)
        };
        fifths.extend([0.0, 1.0].map(|chance| row("perfect", [chance, chance, 0.0])));
        for it in contests {
            let predictor = if name == "adaptive" { Predictor::Adaptive } else { it.best_chain() };
            fifths.extend(judged_fifths(it.total(predictor)).map(|fifth| row(&it.players, fifth)));
        }
    }
    let calibration = ["adaptive", "best chain"].map(|name| {
        let title = format!("Stated against true chance: {name}");
        let panel = Panel::linear(&title, "stated chance", "true chance");
        panel.series("players").only("predictor", name).sharing_y()
    });
    report.table("In each fifth of the stated chance", fifths, calibration).table(
        "Accuracy from the first move",
        standings,
        [lead],
    )
}

fn add_details(report: Report, contests: &[Contest]) -> Report {
    let rows = contests.iter().flat_map(|contest| {
        contest.scores.iter().map(|&(predictor, _)| {
            let mean = |of| Estimate::of(&contest.samples(predictor, of));
            Row::of("players", contest.players.as_str())
                .and("predictor", predictor.to_string())
                .and("accuracy", mean(Score::accuracy))
                .and("stated chance", mean(Score::stated_chance))
                .and("damage avoided (share)", mean(|it| it.blocked / it.attacks))
                .and("counters (per move)", mean(|it| it.counters / it.moves))
                .and("landed (per move)", mean(|it| it.landed / it.moves))
        })
    });
    report.table("Every predictor", rows, [])
}

fn add_recovery(report: Report, duels: &Duels) -> Report {
    let ends = [0, 10, 20, 40, 60, 80, 100, 150, 200, 300];
    let chain = Predictor::Markov { order: 4, is_shared: false };
    let predictors = [chain, Predictor::PaperTuned, Predictor::Adaptive];
    let rows = cross(&predictors, &ends).into_iter().map(|(predictor, end)| {
        let share = share_of_best(duels, (Behaviour::Changeable, predictor), window_to(end));
        let row = Row::of("predictor", predictor.to_string());
        row.and("moves since", end).and("of the best (share)", share)
    });
    let axes = (("moves since", Scale::Linear), ("of the best (share)", Scale::Linear));
    let panel = Panel::new("After a change of habits", axes.0, axes.1).series("predictor");
    report.table("Over the last ten moves, after a change of habits", rows, [panel])
}

/// A measure of some of the moves, for each seed.
fn over(duels: &Duels, point: Point, moves: Range<usize>, of: fn(&Score) -> f64) -> Vec<f64> {
    duels.at(point).samples(|beats| of(&beats[moves.clone()].iter().copied().sum()))
}

fn share_of_best(duels: &Duels, (behaviour, predictor): Point, moves: Range<usize>) -> Estimate {
    let accuracy = |predictor| over(duels, (behaviour, predictor), moves.clone(), Score::accuracy);
    Estimate::ratio(&accuracy(predictor), &accuracy(Predictor::Best))
}

/// The duels that recovery is judged on, at full size even in a quick run. With fewer players a
/// window's noise exceeds what ten moves gain, and any window that is low by chance delays the verdict.
fn changes_of_habit(run: &Run) -> Result<Duels> {
    let ((players, seeds), moves) = (FULL_SIZE, CHANGE_AFTER + RECOVERY_MOVES);
    let points = cross(&[Behaviour::Changeable], &[Predictor::Adaptive, Predictor::Best]);
    run.sweep(points, seeds, |&point, seed| trial(point, players, moves, seed))
}

/// The window that ends so many moves after the change.
fn window_to(end: usize) -> Range<usize> {
    CHANGE_AFTER + end - WINDOW..CHANGE_AFTER + end
}

/// The end of the first of three windows in a row that are good enough, over all seeds together.
fn moves_to_recover(duels: &Duels) -> f64 {
    let is_good = |end| {
        share_of_best(duels, (Behaviour::Changeable, Predictor::Adaptive), window_to(end)).mean
            >= RECOVERED_SHARE
    };
    let mut ends = (WINDOW..=RECOVERY_MOVES - 2 * WINDOW).step_by(WINDOW);
    let first = ends.find(|&end| (0..3).all(|later| is_good(end + later * WINDOW)));
    first.map_or(f64::NAN, |end| end as f64)
}

fn trial(
    (behaviour, predictor): Point,
    players: usize,
    moves: usize,
    seed: u64,
) -> Result<Vec<Score>> {
    let mut random = Random::new(seed);
    let mut duel = Duel::new(behaviour, players, random.fork());
    match predictor.guesser(Duel::setup()?, players, random)? {
        Some(mut guesser) => (0..moves).map(|_| duel.beat(&mut *guesser)).collect(),
        None => Ok((0..moves).map(|_| duel.beat_knowing_all()).collect()),
    }
}
