//! What mining costs: beside Python's `prefixspan`, and for a server full of players.

mod crowd;
mod python;

use std::ops::ControlFlow;

use anyhow::{Result, ensure};
use cpu_time::ThreadTime;
use npcgrid_advisor::mining::{Found, PrefixSpan, Search, Sequences};

use self::python::Python;
use crate::Random;
use crate::studies::runner::{Estimate, Panel, Report, Row, Run, Scale, Study};

pub(super) const STUDY: Study = Study {
    name: "mining",
    title: "PrefixSpan beside Python's, and the cost of learning 10,000 players' habits",
    measure,
};

const SEQUENCES: usize = 10_000;
const LENGTH: usize = 8;
const SYMBOLS: usize = 6;
/// A support of 3%.
const LEAST_COUNT: u32 = 300;

/// What one miner found, in lexicographic order, and its CPU time.
#[derive(Debug)]
struct Mined {
    patterns: Vec<(Vec<u32>, u32)>,
    seconds: f64,
}

fn measure(run: &Run) -> Result<Report> {
    let python = Python::find();
    let sweep = run.sweep(vec![()], run.pick(10, 2), |(), seed| race(python.as_ref(), seed))?;
    let trials = sweep.at(());
    let ours = trials.samples(|(ours, _)| ours.seconds);
    let theirs = Vec::from_iter(trials.iter().filter_map(|(_, theirs)| *theirs));
    let rows = [("npcgrid", &ours), ("Python", &theirs)].into_iter();
    let rows = rows.filter(|(_, seconds)| !seconds.is_empty()).map(|(miner, seconds)| {
        let millis = Vec::from_iter(seconds.iter().map(|seconds| 1000.0 * seconds));
        Row::of("miner", miner)
            .and("patterns", trials.mean(|(ours, _)| ours.patterns.len() as f64))
            .and("CPU (ms)", Estimate::of(&millis))
    });
    let panel = Panel::new("One search", ("miner", Scale::Category), ("CPU (ms)", Scale::Log));
    let title = "10,000 random sequences of 8 over 6 symbols, at 3% support";
    let report = Report::default().table(title, rows, [panel]);
    let report = match python {
        Some(_) => report
            .figure("speedup_vs_python", Estimate::ratio(&theirs, &ours))
            .note("Both miners found the same patterns and counts in every trial."),
        None => report.note(python::ABSENT),
    };
    crowd::add_to(report, run)
}

/// Our result, and Python's time for the same.
fn race(python: Option<&Python>, seed: u64) -> Result<(Mined, Option<f64>)> {
    let mut random = Random::new(seed);
    let row = |_| Vec::from_iter((0..LENGTH).map(|_| random.below(SYMBOLS) as u32));
    let rows = Vec::from_iter((0..SEQUENCES).map(row));
    let ours = mine(&rows);
    let Some(python) = python else { return Ok((ours, None)) };
    let theirs = python.mine(&rows, LEAST_COUNT)?;
    let counts = [&ours, &theirs].map(|it| it.patterns.len());
    ensure!(ours.patterns == theirs.patterns, "the miners' patterns differ; there are {counts:?}");
    Ok((ours, Some(theirs.seconds)))
}

/// Timed as Python is: from lists of symbols to a list of whole patterns.
fn mine(rows: &[Vec<u32>]) -> Mined {
    let started = ThreadTime::now();
    let (mut sequences, mut path, mut patterns) = (Sequences::default(), Vec::new(), Vec::new());
    rows.iter().for_each(|row| sequences.push(row.iter().copied()));
    let search = Search { least_count: LEAST_COUNT, max_length: u32::MAX, has_gaps: true };
    _ = PrefixSpan::default().mine(&sequences, search, |Found { length, last, count }| {
        path.truncate(length as usize - 1);
        path.push(last);
        patterns.push((path.clone(), count));
        ControlFlow::Continue(())
    });
    Mined { patterns, seconds: started.elapsed().as_secs_f64() }
}
