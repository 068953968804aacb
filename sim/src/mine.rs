//! The `mine` command.

use anyhow::{Result, bail};
use clap::Args;

/// What to mine.
#[derive(Debug, Args)]
pub struct Mine {}

impl Mine {
    /// Prints the patterns.
    pub fn run(self) -> Result<()> {
        bail!("not built yet")
    }
}
