//! A seeded tournament in the real OpenArena server: three steered bots against three stock ones.

mod bout;
mod installation;
mod plan;
mod report;

use std::fs;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Mutex;
use std::thread;
use std::time::Instant;

use anyhow::{Context, Result};
use clap::Parser;
use indicatif::{ProgressBar, ProgressStyle};
use npcgrid_report::cores;

use crate::bout::Outcome;
use crate::installation::Installation;
use crate::plan::{Mode, Plan};
use crate::report::Report;

/// Plays bots that npcgrid steers against OpenArena's own, and plots score against latency.
///
/// The flat map comes from the folder NPCGRID_DATA, as openarena/flat.bsp and flat.aas.
#[derive(Debug, Parser)]
#[command(name = "tournament")]
struct Arguments {
    /// Plays two one-minute matches a point, on the first map alone
    #[arg(long)]
    quick: bool,
    /// The folder for openarena.json and openarena.svg
    #[arg(long, value_name = "DIR", default_value = "results")]
    out: PathBuf,
    /// The seed of each point's first match. The others count up from it
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(i32).range(0..1 << 30))]
    seed: i32,
    /// The matches for each point [default: 40]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i32).range(2..=10_000))]
    matches: Option<i32>,
    /// The length of a match [default: 10]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=60))]
    minutes: Option<u32>,
    /// The maps [default: flat,oa_dm1]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    maps: Vec<String>,
    /// The navigation modes, and the control [default: control,classic,taylor,near-far]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    modes: Vec<Mode>,
    /// The round trips [default: 0,1,2]
    #[arg(long, value_name = "SECONDS", value_delimiter = ',')]
    #[arg(value_parser = round_trip, allow_negative_numbers = true)]
    round_trips: Vec<f64>,
    /// The settings of the steered bots [default: the module's own]
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
    /// How many matches run at once [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// The dedicated server
    #[arg(long, value_name = "FILE", default_value = "/usr/lib/ioquake3/ioq3ded")]
    engine: PathBuf,
    /// The folder that holds the game's baseoa
    #[arg(long, value_name = "DIR", default_value = "/usr/lib/openarena-server")]
    game: PathBuf,
}

fn round_trip(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|it| (0.0..=60.0).contains(it)).ok_or("it must be 0 to 60 seconds")
}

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
    let bouts = Vec::from_iter(plan.bouts());
    let mut outcomes = vec![Outcome::default(); bouts.len()];
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} matches, {eta} left")?;
    let progress = ProgressBar::new(bouts.len() as u64).with_style(style);
    let queue = Mutex::new(bouts.iter().zip(&mut outcomes));
    let next = || queue.lock().ok()?.next();
    let work = || {
        while let Some((bout, outcome)) = next() {
            *outcome = bout.play(installation).inspect_err(|_| while next().is_some() {})?;
            progress.inc(1);
            // Off a terminal there is no bar.
            if progress.is_hidden() && bout.seed == plan.seeds.end - 1 {
                eprintln!("{}/{} matches: {}", progress.position(), bouts.len(), bout.point);
            }
        }
        anyhow::Ok(())
    };
    let result = thread::scope(|scope| {
        let threads = Vec::from_iter((0..threads.min(bouts.len())).map(|_| scope.spawn(work)));
        threads.into_iter().try_for_each(|it| it.join().expect("a match's thread has panicked"))
    });
    progress.finish_and_clear();
    result.map(|()| outcomes)
}
