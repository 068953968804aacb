//! Real workers, with their own threads and their own copies of each module, in another process.

use std::io;

use anyhow::{Context, Result};
use npcgrid_worker::{Options, Worker};

/// Starts a worker for the join URL that ends each line of standard input, and runs them until that
/// input ends.
pub fn run_volunteers() -> Result<()> {
    npcgrid_sandbox::use_guard_pages();
    // At low priority they would starve whenever anything else ran on this machine.
    let options = Options::default().low_priority(false);
    let start = |line: io::Result<String>| {
        let url = line?.rsplit(' ').next().context("expected a join URL")?.parse()?;
        Ok(Worker::start(&url, &options)?)
    };
    io::stdin().lines().map(start).collect::<Result<Vec<_>>>().map(drop)
}
