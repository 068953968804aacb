//! `npcgrid-server check`.

use std::io::{Write, stdout};
use std::path::PathBuf;

use npcgrid::Settings;

#[derive(clap::Args)]
pub struct Arguments {
    /// The settings file
    file: PathBuf,
}

pub fn run(Arguments { file }: &Arguments) -> anyhow::Result<()> {
    Settings::load(file)?;
    Ok(writeln!(stdout(), "{}: ok", file.display())?)
}
