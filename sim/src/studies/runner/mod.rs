//! What every experiment and benchmark shares: seeds, sweeps, intervals, progress and files.
//!
//! A [`Study`] says what varies and what is measured, and the runner does the rest:
//!
//! ```
//! use npcgrid_sim::Random;
//! use npcgrid_sim::studies::runner::{Panel, Report, Row, Run};
//!
//! fn dice(run: &Run) -> anyhow::Result<Report> {
//!     let sweep = run.sweep(vec![6, 20], run.pick(100, 10), |&sides, seed| {
//!         Ok(1.0 + Random::new(seed).below(sides) as f64)
//!     })?;
//!     let rows = sweep
//!         .iter()
//!         .map(|(sides, trials)| Row::of("sides", *sides).and("roll", trials.mean(|&roll| roll)));
//!     let panel = Panel::by_category("Rolls", "sides", "roll");
//!     let mean_of_six = sweep.at(6).mean(|&roll| roll);
//!     Ok(Report::default().table("Dice", rows, [panel]).figure("mean_of_six", mean_of_six))
//! }
//! ```

mod destination;
mod progress;
mod report;
mod sweep;

use std::cell::RefCell;
use std::fmt::Debug;
use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use npcgrid_report::Machine;
pub use npcgrid_report::{Estimate, Panel, Row, Scale, Value, cores, mean, quantile};

use self::destination::{Destination, Written};
pub use self::progress::Progress;
use self::report::Provenance;
pub use self::report::Report;
pub use self::sweep::{Sweep, Trials, cross};
use crate::Random;

/// The environment variable that names the folder of real maps, round trips and sequences.
pub const DATA_VARIABLE: &str = "NPCGRID_DATA";

/// An experiment or a benchmark.
#[derive(Debug, Clone, Copy)]
pub struct Study {
    /// Its name on the command line and in the names of its files.
    pub name: &'static str,
    /// What it measures, in one line.
    pub title: &'static str,
    /// Runs its trials.
    pub measure: fn(&Run) -> Result<Report>,
}

/// How to run a study.
#[derive(Debug, Clone)]
pub struct Options {
    /// Whether to trade precision for a run of a few seconds.
    pub quick: bool,
    /// What every trial's seed is drawn from.
    pub seed: u64,
    /// How many trials run at once. An experiment's results do not depend on it.
    pub threads: usize,
    /// The folder of real data. Without one, studies generate theirs.
    pub data: Option<PathBuf>,
    /// The folder for the result files.
    pub out: PathBuf,
}

impl Study {
    /// Runs the study, writes its files, and prints its tables to `screen`.
    pub fn run(&self, options: &Options, screen: &mut dyn Write) -> Result<()> {
        options.conduct(self.name, self.title, screen, self.measure)
    }
}

impl Options {
    /// Runs a study that need not be built in, writes its files, and prints its tables to `screen`.
    pub fn conduct(
        &self,
        name: &str,
        title: &str,
        screen: &mut dyn Write,
        measure: impl FnOnce(&Run) -> Result<Report>,
    ) -> Result<()> {
        if let Some(data) = &self.data {
            ensure!(data.is_dir(), "{DATA_VARIABLE} is {}, which is no folder", data.display());
        }
        let destination = Destination::prepare(&self.out, name)?;
        let run = Run { name, options: self, files_read: RefCell::default() };
        let started = Instant::now();
        let report = measure(&run)?;

        let files_read = run.files_read.take().join(", ");
        let provenance = Provenance {
            name,
            title,
            quick: self.quick,
            seed: self.seed,
            data: if files_read.is_empty() { "generated".to_owned() } else { files_read },
            seconds: started.elapsed().as_secs_f64(),
            machine: Machine::this_one(),
        };
        let Written { files, earlier } = destination.write(&report, &provenance)?;
        let paths: Vec<_> = files.iter().map(|path| path.display().to_string()).collect();
        writeln!(screen, "{title}\nSeed: {}. Data: {}.\n", self.seed, provenance.data)?;
        writeln!(screen, "{report}\nWrote {}", paths.join(", "))?;
        if let Some(folder) = earlier {
            writeln!(screen, "The files that had those names are now in {}", folder.display())?;
        }
        report.failure.map_or(Ok(()), |cause| Err(anyhow!(cause)))
    }
}

/// One run of a study, as the study sees it.
#[derive(Debug)]
pub struct Run<'a> {
    name: &'a str,
    options: &'a Options,
    files_read: RefCell<Vec<String>>,
}

impl Run<'_> {
    /// `full`, or `quick` in a quick run.
    pub fn pick<T>(&self, full: T, quick: T) -> T {
        if self.options.quick { quick } else { full }
    }

    /// The path of a file of real data, which the results will name, or `None` if the run has no
    /// real data and the study should generate its own.
    pub fn data(&self, file: &str) -> Option<PathBuf> {
        let path = self.options.data.as_ref()?.join(file);
        self.credit(file);
        Some(path)
    }

    /// Has the results name a file that the study read.
    pub fn credit(&self, file: &str) {
        self.files_read.borrow_mut().push(file.to_owned());
    }

    /// Runs `trial` at each of `points`, with the same `seeds` seeds at each.
    pub fn sweep<P: Debug + Sync, T: Send>(
        &self,
        points: Vec<P>,
        seeds: usize,
        trial: impl Fn(&P, u64) -> Result<T> + Sync,
    ) -> Result<Sweep<P, T>> {
        self.sweep_on(self.options.threads, points, seeds, trial)
    }

    /// A [`sweep`](Self::sweep) on so many threads, for trials that mostly wait for the clock.
    pub fn sweep_on<P: Debug + Sync, T: Send>(
        &self,
        threads: usize,
        points: Vec<P>,
        seeds: usize,
        trial: impl Fn(&P, u64) -> Result<T> + Sync,
    ) -> Result<Sweep<P, T>> {
        // Drawn, not counted up: runs with neighbouring seeds must share no trial.
        let mut random = Random::new(self.options.seed);
        let seeds: Vec<_> = (0..seeds).map(|_| random.seed()).collect();
        let progress = Progress::new(self.name, points.len() * seeds.len(), "trials");
        Sweep::run(points, &seeds, threads.max(1), || progress.advance(), trial)
    }
}
