//! The `mine` command: the workers' PrefixSpan, over a file.

mod file;
mod plain;

use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, value_parser};
use npcgrid_advisor::mining::{Found, PrefixSpan, Search, Sequences};

pub use self::file::{Format, SequenceFile};

/// A share is read to nine places, so that 7% of 100 sequences is 7 and not 7.000000000000001.
const BILLION: u64 = 1_000_000_000;
const MAX_LENGTH: u32 = 1000;

/// What to mine.
#[derive(Debug, Args)]
#[command(allow_negative_numbers = true)]
pub struct Mine {
    /// An SPMF file, or a plain file with one sequence on each line
    file: PathBuf,
    /// The share of the sequences that must hold a pattern, as 0.03 or 3%
    #[arg(long, value_name = "SHARE", default_value = "0.5", value_parser = billionths)]
    support: u64,
    /// In place of --support: how many sequences must hold it
    #[arg(long, value_name = "N", conflicts_with = "support", value_parser = value_parser!(u32).range(1..))]
    min_count: Option<u32>,
    /// The most items in a pattern, up to 1000 [default: no limit]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(MAX_LENGTH)))]
    max_length: Option<u32>,
    /// Give up if there are more patterns than this
    #[arg(long, value_name = "N", default_value_t = 1_000_000, value_parser = value_parser!(u32).range(1..=100_000_000))]
    max_patterns: u32,
    /// How the file is written [default: spmf if it has a -1 or a -2, or else plain]
    #[arg(long)]
    format: Option<Format>,
}

impl Mine {
    /// Prints the patterns in lexicographic order, each with how many sequences hold it.
    pub fn run(self) -> Result<()> {
        let SequenceFile { format, names, sequences } =
            SequenceFile::load(&self.file, self.format)?;
        let by_share = (self.support * sequences.len() as u64).div_ceil(BILLION).max(1);
        let least_count = self.min_count.unwrap_or(by_share as u32);
        let patterns = self.find(&sequences, least_count)?;

        let (mut screen, mut path) = (BufWriter::new(io::stdout().lock()), Vec::new());
        let after_item = if format == Format::Spmf { " -1 " } else { " " };
        for &Found { length, last, count } in &patterns {
            path.truncate(length as usize - 1);
            path.push(&names[last as usize]);
            path.iter().try_for_each(|name| write!(screen, "{name}{after_item}"))?;
            writeln!(screen, "#SUP: {count}")?;
        }
        screen.flush()?;
        let (found, of) = (patterns.len(), sequences.len());
        eprintln!("{found} patterns, each in at least {least_count} of {of} sequences.");
        Ok(())
    }

    fn find(&self, rows: &[Vec<u32>], least_count: u32) -> Result<Vec<Found>> {
        let (mut sequences, mut patterns) = (Sequences::default(), Vec::new());
        rows.iter().for_each(|row| sequences.push(row.iter().copied()));
        let max_length = self.max_length.unwrap_or(u32::MAX);
        let search = Search { least_count, max_length, has_gaps: true };
        let is_too_many = |patterns: &[Found]| patterns.len() > self.max_patterns as usize;
        let ending = PrefixSpan::default().mine(&sequences, search, |found| {
            patterns.push(found);
            let gives_up = is_too_many(&patterns) || found.length > MAX_LENGTH;
            if gives_up { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        ensure!(
            !is_too_many(&patterns),
            "there are over {} patterns; raise --support or --max-patterns, or set --max-length",
            self.max_patterns
        );
        ensure!(ending.is_continue(), "a pattern has over {MAX_LENGTH} items; set --max-length");
        Ok(patterns)
    }
}

fn billionths(text: &str) -> Result<u64, &'static str> {
    let (number, whole) = text.strip_suffix('%').map_or((text, 1.0), |number| (number, 100.0));
    let share = number.trim().parse().ok().map(|number: f64| number / whole);
    let share = share.filter(|share| (0.0..=1.0).contains(share));
    let share = share.ok_or("expected a share from 0 to 1, or from 0% to 100%")?;
    Ok((share * BILLION as f64).round() as u64)
}
