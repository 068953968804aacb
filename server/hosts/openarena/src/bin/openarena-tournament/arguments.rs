//! The command line.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use serde::Serialize;
use strum::Display;

/// Plays bots that npcgrid steers against OpenArena's own, and plots score against latency.
///
/// The flat map comes from the folder NPCGRID_DATA, as openarena/flat.bsp and flat.aas.
#[derive(Debug, Parser)]
#[command(name = "tournament")]
pub struct Arguments {
    /// Plays two one-minute matches a point, on the first map alone
    #[arg(long)]
    pub quick: bool,
    /// The folder for openarena.json and openarena.svg
    #[arg(long, value_name = "DIR", default_value = "results")]
    pub out: PathBuf,
    /// The seed of each point's first match. The others count up from it
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(i32).range(0..1 << 30))]
    pub seed: i32,
    /// The matches for each point [default: 40]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i32).range(2..=10_000))]
    pub matches: Option<i32>,
    /// The length of a match [default: 10]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=60))]
    pub minutes: Option<u32>,
    /// The maps [default: flat,oa_dm1]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub maps: Vec<String>,
    /// The navigation modes, and the control [default: control,classic,taylor,near-far]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub modes: Vec<Mode>,
    /// The round trips [default: 0,1,2]
    #[arg(long, value_name = "SECONDS", value_delimiter = ',')]
    #[arg(value_parser = round_trip, allow_negative_numbers = true)]
    pub round_trips: Vec<f64>,
    /// The settings of the steered bots [default: the module's own]
    #[arg(long, value_name = "FILE")]
    pub settings: Option<PathBuf>,
    /// How many matches run at once [default: one for each core]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    /// The dedicated server
    #[arg(long, value_name = "FILE", default_value = "/usr/lib/ioquake3/ioq3ded")]
    pub engine: PathBuf,
    /// The folder that holds the game's baseoa
    #[arg(long, value_name = "DIR", default_value = "/usr/lib/openarena-server")]
    pub game: PathBuf,
}

fn round_trip(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|it| (0.0..=60.0).contains(it)).ok_or("it must be 0 to 60 seconds")
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, ValueEnum, Serialize)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    /// Nobody is steered
    Control,
    /// The goal alone, with no field
    Classic,
    /// The whole field, on the server
    Exact,
    /// The plain polynomial
    Taylor,
    /// Near sources live, and a polynomial for the rest
    NearFar,
}

impl Mode {
    pub fn takes_advice(self) -> bool {
        matches!(self, Self::Taylor | Self::NearFar)
    }
}
