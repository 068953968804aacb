//! `npcgrid-server job`.

mod recorded;
mod rerun;

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use npcgrid::Replay;
use npcgrid_protocol::Requester;

use self::recorded::{Recorded, find_jobs};
use crate::flags::seconds;
use crate::replay::is_broken_pipe;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Arguments {
    /// A file that `run --record` or `Server::record` made
    file: PathBuf,
    /// Runs the first plain job to which the game gave this id
    #[arg(long, value_name = "ID", group = "one")]
    id: Option<u64>,
    /// Runs the job that has this number in the list
    #[arg(long, value_name = "N", group = "one")]
    number: Option<u64>,
    /// Lists only the jobs for this NPC
    #[arg(long, value_name = "ID", conflicts_with = "one")]
    npc: Option<u64>,
    /// Passes over the jobs that began before this game time
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "0")]
    from: Duration,
    #[command(flatten)]
    rerun: rerun::Arguments,
}

impl Arguments {
    fn selects(&self, Recorded { job, time, .. }: &Recorded) -> bool {
        *time >= self.from
            && self.id.is_none_or(|id| job.requester == Requester::Game(id))
            && self.npc.is_none_or(|id| job.requester == Requester::Npc(id))
            && self.number.is_none_or(|number| job.id.0 == number)
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let mut jobs = find_jobs(Replay::open(&arguments.file)?, |job| arguments.selects(job));
    let wanted = match (arguments.id, arguments.number) {
        (Some(id), _) => format!("no plain job had the id {id}"),
        (_, Some(number)) => format!("no advisor's job had the number {number}"),
        (None, None) => return unless_broken_pipe(list(jobs)),
    };
    let job = jobs.next().with_context(|| format!("{wanted} in that time"))??;
    unless_broken_pipe(rerun::run(&job, &arguments.rerun))
}

/// Standard output is kept for the lines of JSON.
fn list(jobs: impl Iterator<Item = Result<Recorded>>) -> Result<()> {
    let mut count = 0;
    for job in jobs {
        writeln!(io::stdout(), "{}", job?.summary())?;
        count += 1;
    }
    match count {
        0 => eprintln!("The recording has no such job for an advisor of the game's own."),
        _ => eprintln!("Listed {count}. `--number N` runs one again."),
    }
    Ok(())
}

/// A reader that has seen enough, such as `head`, is no failure.
fn unless_broken_pipe(result: Result<()>) -> Result<()> {
    result.or_else(|error| if is_broken_pipe(&error) { Ok(()) } else { Err(error) })
}
