//! A seeded tournament in the real OpenArena server: three steered bots against three stock ones.

mod arguments;
mod game;
mod installation;
mod plan;
mod report;

use std::fs;
use std::num::NonZeroUsize;
use std::process::ExitCode;
use std::sync::Mutex;
use std::thread;
use std::time::Instant;

use anyhow::{Context, Result};
use clap::Parser;
use indicatif::{ProgressBar, ProgressStyle};
use npcgrid_report::cores;

use crate::arguments::Arguments;
use crate::game::{Game, Outcome};
use crate::installation::Installation;
use crate::plan::Plan;
use crate::report::Report;

fn main() -> ExitCode {
    match run(&Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: &Arguments) -> Result<()> {
    let installation = Installation::find(&arguments.engine, &arguments.game)?;
    let plan = Plan::new(arguments, &installation)?;
    let out = &arguments.out;
    // No long run should end with nowhere to write.
    (fs::create_dir_all(out).and_then(|()| tempfile::tempfile_in(out)))
        .with_context(|| format!("cannot write to the folder {}", out.display()))?;
    if installation.fast_clock.is_none() {
        eprintln!("With `faketime` installed, the same matches run several times faster.");
    }
    plan.notes.iter().for_each(|note| eprintln!("{note}"));

    let started = Instant::now();
    let threads = arguments.threads.map_or_else(cores, NonZeroUsize::get);
    let outcomes = play_all(&plan, &installation, threads)?;
    let report = Report::new(&plan, &outcomes);
    print!("{report}");
    let json = report.json(started.elapsed());
    for (name, text) in [("openarena.json", json), ("openarena.svg", report.svg()?)] {
        let path = out.join(name);
        fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
        println!("Wrote {}", path.display());
    }
    Ok(())
}

/// The outcomes of all the plan's matches, in its order. The first failure ends the tournament.
fn play_all(plan: &Plan, installation: &Installation, threads: usize) -> Result<Vec<Outcome>> {
    let games = Vec::from_iter(Game::all(plan));
    let mut outcomes = vec![Outcome::default(); games.len()];
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} matches, {eta} left")?;
    let progress = ProgressBar::new(games.len() as u64).with_style(style);
    let queue = Mutex::new(games.iter().zip(&mut outcomes));
    let next = || queue.lock().ok()?.next();
    let work = || {
        while let Some((game, outcome)) = next() {
            *outcome = game.play(installation).inspect_err(|_| while next().is_some() {})?;
            progress.inc(1);
            // Off a terminal there is no bar.
            if progress.is_hidden() && game.seed == plan.seeds.end - 1 {
                eprintln!("{}/{} matches: {}", progress.position(), games.len(), game.point);
            }
        }
        anyhow::Ok(())
    };
    let result = thread::scope(|scope| {
        let threads = Vec::from_iter((0..threads.min(games.len())).map(|_| scope.spawn(work)));
        threads.into_iter().try_for_each(|it| it.join().expect("a match's thread has panicked"))
    });
    progress.finish_and_clear();
    result.map(|()| outcomes)
}
