//! How well each predictor foretells simulated fighters, and recorded people.

use std::ops::Range;
use std::path::Path;

use anyhow::{Result, ensure};

use super::server_behind;
use crate::Random;
use crate::game::Setup;
use crate::game::scenario::duel::{
    Behaviour, CHANGE_AFTER, Duel, Engine, Guesser, Markov, NoGuess, RepeatLast, STYLES, Score,
};
use crate::studies::mine::SequenceFile;
use crate::studies::runner::{
    DATA_VARIABLE, Estimate, Panel, Report, Row, Run, Scale, Study, Sweep, cross,
};

pub(super) const STUDY: Study = Study {
    name: "duel",
    title: "Guessing players' next moves, with the mining done by workers 0.2 s away",
    measure,
};

const ROUND_TRIP_SECONDS: f64 = 0.2;
const MOVES: usize = 2 * CHANGE_AFTER;
/// Recovery is judged over this many moves at a time.
const WINDOW: usize = 10;
const RECOVERED_SHARE: f64 = 0.9;
/// How long after a change recovery is looked for.
const RECOVERY_MOVES: usize = 150;
/// Players at a time, and seeds.
const FULL_SIZE: (usize, usize) = (64, 16);
const RECORDED: &str = "sequences/Canadarm1_actions.txt";

const TEMPERS: [Behaviour; 3] = [Behaviour::Combos, Behaviour::Changeable, Behaviour::Random];

const NONE: &str = "none";
const REPEAT_LAST: &str = "repeat-last";
const MARKOV: &str = "Markov";
/// With the settings of the paper's experiment, and with thresholds that suit six styles.
const PAPER: &str = "paper";
const PAPER_TUNED: &str = "paper, tuned";
const OURS: &str = "adaptive";
const OURS_BY_ERROR: &str = "adaptive, MSS-BE";
const BEST: &str = "best possible";
const LEARNERS: [&str; 7] = [NONE, REPEAT_LAST, MARKOV, PAPER, PAPER_TUNED, OURS, OURS_BY_ERROR];

/// Who plays, and the predictor.
type Point = (Behaviour, &'static str);
/// The score of each beat.
type Duels = Sweep<Point, Vec<Score>>;

fn measure(run: &Run) -> Result<Report> {
    let (players, seeds) = run.pick(FULL_SIZE, (16, 3));
    let points = cross(&TEMPERS, &[&LEARNERS[..], &[BEST]].concat());
    let duels = run.sweep(points, seeds, |&point, seed| trial(point, players, MOVES, seed))?;

    let rows = duels.iter().map(|&(point @ (behaviour, predictor), _)| {
        let ratio = |above, below| {
            Estimate::ratio(
                &over(&duels, point, 0..MOVES, above),
                &over(&duels, point, 0..MOVES, below),
            )
        };
        Row::of("players", behaviour.to_string())
            .and("predictor", predictor)
            .and("accuracy", ratio(|it| it.guessed, |it| it.moves))
            .and("of the best (share)", share_of_best(&duels, point, 0..MOVES))
            .and("stated chance", ratio(|it| it.claimed, |it| it.moves))
            .and("damage avoided (share)", ratio(|it| it.blocked, |it| it.attacks))
            .and("counters (per move)", ratio(|it| it.counters, |it| it.moves))
            .and("landed (per move)", ratio(|it| it.landed, |it| it.moves))
    });
    let panels = [("Accuracy", "accuracy"), ("Damage avoided", "damage avoided (share)")];
    let panels =
        panels.map(|(title, y)| Panel::by_category(title, "players", y).series("predictor"));

    let ends = [0, 10, 20, 40, 60, 80, 100, 150, 200, 300];
    let recovery =
        cross(&[MARKOV, PAPER_TUNED, OURS], &ends).into_iter().map(|(predictor, end)| {
            let share = share_of_best(&duels, (Behaviour::Changeable, predictor), window_to(end));
            Row::of("predictor", predictor)
                .and("moves since", end)
                .and("of the best (share)", share)
        });
    let axes = (("moves since", Scale::Linear), ("of the best (share)", Scale::Linear));
    let recovering = Panel::new("After a change of habits", axes.0, axes.1).series("predictor");

    let changes = changes_of_habit(run)?;
    let random = over(&duels, (Behaviour::Random, OURS), 0..MOVES, |it| it.guessed / it.moves);
    let report = Report::default()
        .table("Duels of 1,000 moves, from the first", rows, panels)
        .table("Over the last ten moves, after a change of habits", recovery, [recovering])
        .figure("share_of_best", share_of_best(&duels, (Behaviour::Combos, OURS), 0..MOVES))
        .figure(
            "share_100_moves_after_change",
            share_of_best(&changes, (Behaviour::Changeable, OURS), window_to(100)),
        )
        .figure("moves_to_recover", moves_to_recover(&changes))
        .figure("random_accuracy", Estimate::of(&random));
    match run.data(RECORDED) {
        Some(path) => Recorded::load(&path)?.add_to(report),
        None => {
            Ok(report.note(format!("Recorded sequences are left out: {DATA_VARIABLE} is not set.")))
        }
    }
}

/// A measure of some of the moves, for each seed.
fn over(duels: &Duels, point: Point, moves: Range<usize>, of: fn(Score) -> f64) -> Vec<f64> {
    duels.at(point).samples(|beats| of(beats[moves.clone()].iter().copied().sum()))
}

fn share_of_best(duels: &Duels, (behaviour, predictor): Point, moves: Range<usize>) -> Estimate {
    let [own, best] =
        [predictor, BEST].map(|it| over(duels, (behaviour, it), moves.clone(), |it| it.guessed));
    Estimate::ratio(&own, &best)
}

/// The duels that recovery is judged on, at full size even in a quick run. With fewer players a
/// window's noise exceeds what ten moves gain, and any window that is low by chance delays the verdict.
fn changes_of_habit(run: &Run) -> Result<Duels> {
    let ((players, seeds), moves) = (FULL_SIZE, CHANGE_AFTER + RECOVERY_MOVES);
    let points = cross(&[Behaviour::Changeable], &[OURS, BEST]);
    run.sweep(points, seeds, |&point, seed| trial(point, players, moves, seed))
}

/// The window that ends so many moves after the change.
fn window_to(end: usize) -> Range<usize> {
    CHANGE_AFTER + end - WINDOW..CHANGE_AFTER + end
}

/// The end of the first of three windows in a row that are good enough, over all seeds together.
fn moves_to_recover(duels: &Duels) -> f64 {
    let is_good = |end| {
        share_of_best(duels, (Behaviour::Changeable, OURS), window_to(end)).mean >= RECOVERED_SHARE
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
    if predictor == BEST {
        return Ok((0..moves).map(|_| duel.beat_knowing_all()).collect());
    }
    let mut guesser = guesser(predictor, Duel::setup()?, STYLES.into(), players, random)?;
    (0..moves).map(|_| duel.beat(&mut *guesser)).collect()
}

fn guesser(
    predictor: &str,
    setup: Setup,
    styles: usize,
    players: usize,
    random: Random,
) -> Result<Box<dyn Guesser>> {
    let setup = match predictor {
        NONE => return Ok(Box::new(NoGuess)),
        REPEAT_LAST => return Ok(Box::new(RepeatLast::default())),
        MARKOV => return Ok(Box::new(Markov::new(styles, usize::MAX))),
        PAPER => (setup.with("prediction.predictor", "paper")?.with("prediction.nodes", 7)?)
            .with("prediction.support", 0.7)?
            .with("prediction.error", 0.5)?,
        PAPER_TUNED => {
            (setup.with("prediction.predictor", "paper")?).with("prediction.support", 0.002)?
        }
        OURS_BY_ERROR => {
            (setup.with("prediction.merge", "mss-be")?).with("prediction.support", 0.002)?
        }
        _ => setup,
    };
    Ok(Box::new(Engine::new(server_behind(&setup, Some(ROUND_TRIP_SECONDS), random)?, players)?))
}

/// Sequences of actions, taken as one player's bouts. The last fifth is the test.
struct Recorded {
    styles: usize,
    bouts: Vec<Vec<u8>>,
}

impl Recorded {
    fn load(path: &Path) -> Result<Self> {
        let SequenceFile { names, sequences, .. } = SequenceFile::load(path, None)?;
        ensure!(names.len() <= u8::MAX.into(), "{RECORDED} has more than 255 actions");
        let bouts = sequences.iter().map(|bout| bout.iter().map(|&it| it as u8).collect());
        Ok(Self { styles: names.len(), bouts: bouts.collect() })
    }

    fn first_tested(&self) -> usize {
        self.bouts.len() * 4 / 5
    }

    /// In the test, and over all the bouts. A bout's first move is not guessed.
    fn accuracies(&self, guesser: &mut dyn Guesser) -> Result<[f64; 2]> {
        let mut verdicts = [Vec::new(), Vec::new()];
        for (number, bout) in self.bouts.iter().enumerate() {
            for (at, &made) in bout.iter().enumerate() {
                let is_right = guesser.guess(0)?.is_some_and(|guess| guess.style == made);
                verdicts[0].extend(
                    (at > 0 && number >= self.first_tested()).then_some(f64::from(is_right)),
                );
                verdicts[1].extend((at > 0).then_some(f64::from(is_right)));
                guesser.watch(&[Some(made)])?;
            }
            guesser.watch(&[None])?;
        }
        Ok(verdicts.map(|verdicts| Estimate::of(&verdicts).mean))
    }

    fn add_to(&self, report: Report) -> Result<Report> {
        const TRAINED: &str = "Markov, trained on the rest";
        let names = Vec::from_iter((0..self.styles).map(|number| number.to_string()));
        let setup = Duel::setup()?.with("prediction.moves", names)?;
        let training = self.bouts[..self.first_tested()].iter().map(|bout| bout.len() + 1).sum();
        let mut results =
            vec![(TRAINED, self.accuracies(&mut Markov::new(self.styles, training))?)];
        for predictor in LEARNERS {
            let mut guesser = guesser(predictor, setup.clone(), self.styles, 1, Random::new(0))?;
            results.push((predictor, self.accuracies(&mut *guesser)?));
        }
        let rows = results.iter().map(|&(predictor, accuracies)| {
            let [tested, all] = accuracies.map(|share| (share * 1e4).round() / 100.0);
            Row::of("predictor", predictor).and("last fifth (%)", tested).and("all (%)", all)
        });
        let report = report.table("Accuracy on recorded sequences", rows, []);
        let keys = [(OURS, "recorded_accuracy"), (TRAINED, "recorded_markov_accuracy")];
        Ok(keys.into_iter().fold(report, |report, (predictor, key)| {
            let tested = results.iter().find(|it| it.0 == predictor).map(|it| it.1[0]);
            report.figure(key, tested.unwrap_or(f64::NAN))
        }))
    }
}
