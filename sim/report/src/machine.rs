//! The machine that a result was measured on.

use std::fs;

use serde::Serialize;

/// The hardware and the build.
#[derive(Debug, Serialize)]
pub struct Machine {
    processor: Option<String>,
    cores: usize,
    system: &'static str,
    architecture: &'static str,
    version: &'static str,
    debug_build: bool,
}

impl Machine {
    /// The one that runs this program.
    pub fn this_one() -> Self {
        let processor = fs::read_to_string("/proc/cpuinfo").ok().and_then(|text| {
            let line = text.lines().find(|line| line.starts_with("model name"))?;
            Some(line.split_once(':')?.1.trim().to_owned())
        });
        Self {
            processor,
            cores: cores(),
            system: std::env::consts::OS,
            architecture: std::env::consts::ARCH,
            version: env!("CARGO_PKG_VERSION"),
            debug_build: cfg!(debug_assertions),
        }
    }
}

/// How many threads this machine runs at once.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
