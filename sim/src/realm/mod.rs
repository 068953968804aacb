//! A whole simulated online game.

use anyhow::{Result, bail};
use clap::Subcommand;

/// The realm's commands.
#[derive(Debug, Subcommand)]
pub enum Command {
    /// Play a whole simulated online game, and log it
    Realm,
}

impl Command {
    /// Runs the command.
    pub fn run(self) -> Result<()> {
        bail!("not built yet")
    }
}
