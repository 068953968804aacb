//! The `realm`, `merge` and `analyze` commands.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};

use super::analysis::Findings;
use super::log::{self, Format, Logs};
use super::play::Play;
use super::signals::survive_size_limit;
use super::truth::Truth;
use crate::studies::runner::Options;

/// The realm's commands.
#[derive(Debug, Subcommand)]
pub enum Command {
    /// Play a whole simulated online game, on threads or under mpirun, and log it
    Realm(Play),
    /// Join the logs of a realm's subworlds into one, in order of time
    Merge(Merge),
    /// Report on a realm's logs: player types, boredom, frustration and weapon balance
    #[command(alias = "analyse")]
    Analyze(Analyze),
}

/// The arguments of `merge`.
#[derive(Debug, Args)]
pub struct Merge {
    /// The folder that a run wrote; or several folders or files of one run
    #[arg(required = true)]
    logs: Vec<PathBuf>,
    /// Which of a folder's logs to merge [default: jsonl, if it has those]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    /// The merged log [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

/// The arguments of `analyze`.
#[derive(Debug, Args)]
pub struct Analyze {
    /// The folder that a run wrote, or a merged log; or several folders or files of one run
    #[arg(required = true)]
    logs: Vec<PathBuf>,
    /// The run's truth.csv, to check the findings against once they are made
    #[arg(long, value_name = "FILE")]
    truth: Option<PathBuf>,
    /// The folder for report.json, report.svg and the CSV files
    #[arg(long, value_name = "DIR", default_value = "results")]
    out: PathBuf,
}

impl Command {
    /// Runs the command.
    pub fn run(self) -> Result<()> {
        survive_size_limit()?;
        match self {
            Self::Realm(play) => play.run(),
            Self::Merge(merge) => merge.run(),
            Self::Analyze(analyze) => analyze.run(),
        }
    }
}

impl Merge {
    fn run(self) -> Result<()> {
        let extent = log::merge(Logs::open(&self.logs, self.format)?, self.out.as_deref())?;
        if let Some(warning) = extent.warning() {
            writeln!(io::stderr(), "warning: {warning}")?;
        }
        if let Some(out) = self.out {
            let (entries, seconds) = (extent.entries, extent.last_second);
            writeln!(io::stdout(), "Wrote {}: {entries} entries over {seconds} s.", out.display())?;
        }
        Ok(())
    }
}

impl Analyze {
    fn run(self) -> Result<()> {
        let logs = Logs::open(&self.logs, None)?;
        let truths = self.truth.map(|path| Truth::load(&path, &logs.header.run)).transpose()?;
        let options =
            Options { quick: false, seed: logs.header.seed, threads: 1, data: None, out: self.out };
        options.conduct(
            "report",
            "What a realm's logs tell of its players and weapons",
            &mut io::stdout(),
            |run| {
                self.logs.iter().for_each(|path| run.credit(&path.display().to_string()));
                let progress = logs.progress("analyze");
                let findings = Findings::new(logs, Some(&progress))?;
                Ok(findings.report(truths.map(|truths| findings.accuracy(&truths)).as_ref()))
            },
        )
    }
}
