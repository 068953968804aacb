//! The volunteer's program.

mod invitation;
mod report;
mod screen;
mod signals;

use std::error::Error;
use std::io::{self, Write};
use std::process::{self, ExitCode};
use std::time::{Duration, Instant};

use clap::Parser;
use npcgrid_worker::{Options, State, Worker};
use tokio::time::sleep;

use crate::invitation::Invitation;
use crate::report::{Report, totals};
use crate::screen::Screen;
use crate::signals::Signals;

const REFRESH_INTERVAL: Duration = Duration::from_millis(250);
/// What a shell reports for a program that Ctrl-C killed.
const INTERRUPTED: i32 = 130;

/// Lends this machine's spare CPU to the NPCs of an npcgrid game server.
///
/// It needs the join URL from the server's operator, npcgrid://HOST:PORT/CERTIFICATE/TICKET, which is
/// a secret. Put it in the variable NPCGRID_URL or in a file, or run with --url-file - and paste it.
///
/// It runs until you stop it, and reconnects by itself when the link drops. Ctrl-C lets it finish its
/// jobs, and a second Ctrl-C quits at once.
#[derive(Parser)]
#[command(version, allow_negative_numbers = true)]
struct Arguments {
    #[command(flatten)]
    invitation: Invitation,
    /// How many jobs to compute at once, from 1 to 256
    #[arg(long, value_name = "N", default_value_t = 1)]
    threads: usize,
    /// Use at most this much CPU on average, such as 25%, where 100% is one core; 1% or more
    #[arg(long, value_name = "PERCENT", value_parser = cores)]
    max_cpu: Option<f64>,
    /// Receive at most this much a second on average, such as 50KB or 2MB; 20KB or more
    #[arg(long, value_name = "SIZE", value_parser = bytes)]
    max_download: Option<u64>,
    /// Send at most this much a second on average; 20KB or more
    #[arg(long, value_name = "SIZE", value_parser = bytes)]
    max_upload: Option<u64>,
    /// Do not run the game's own advisors, which are WebAssembly modules that the server sends
    #[arg(long)]
    no_modules: bool,
    /// Decline any module that could take more memory than this for one job, or to compile; 1400MB by default
    #[arg(long, value_name = "SIZE", value_parser = bytes)]
    max_memory: Option<u64>,
    /// Compete with other programs for the CPU, rather than give way to them
    #[arg(long)]
    normal_priority: bool,
}

impl Arguments {
    fn options(&self) -> Options {
        let mut options = Options::default().threads(self.threads);
        if let Some(cores) = self.max_cpu {
            options = options.max_cpu(cores);
        }
        if let Some(bytes) = self.max_download {
            options = options.max_download(bytes);
        }
        if let Some(bytes) = self.max_upload {
            options = options.max_upload(bytes);
        }
        if let Some(bytes) = self.max_memory {
            options = options.max_memory(bytes);
        }
        options.modules(!self.no_modules).low_priority(!self.normal_priority)
    }
}

fn cores(text: &str) -> Result<f64, &'static str> {
    amount(text, "%").map(|percent| percent / 100.0).ok_or("it must be a percentage, such as 25%")
}

fn bytes(text: &str) -> Result<u64, &'static str> {
    let bytes = |(unit, bytes): (&str, f64)| Some((amount(text, unit)? * bytes).round() as u64);
    let units = [("kb", 1e3), ("mb", 1e6)];
    units.into_iter().find_map(bytes).ok_or("it must be in KB or MB, such as 50KB")
}

/// A cap must name its unit, since one that is misread is no cap at all.
fn amount(text: &str, unit: &str) -> Option<f64> {
    text.to_ascii_lowercase().strip_suffix(unit)?.trim().parse().ok()
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    #[cfg(feature = "wasm")]
    npcgrid_sandbox::use_guard_pages();
    let Err(error) = work(&Arguments::parse()).await else { return ExitCode::SUCCESS };
    let _ = writeln!(io::stderr(), "error: {error}");
    ExitCode::FAILURE
}

async fn work(arguments: &Arguments) -> Result<(), Box<dyn Error>> {
    let url = arguments.invitation.url()?;
    #[cfg(unix)]
    arguments.invitation.hide_argument();
    let (mut screen, mut signals) = (Screen::open(), Signals::listen()?);
    // Never dropped, since that would wait for a name server or a starved thread.
    let worker = Box::leak(Box::new(Worker::start(&url, &arguments.options())?));
    let (mut report, mut is_finishing) = (Report::new(url.address(), Instant::now()), false);
    loop {
        let status = worker.status();
        match status.state {
            State::Stopped => {
                tracing::info!("stopped, with thanks: {}", totals(&status));
                return Ok(());
            }
            State::Failed(error) => {
                screen.clear();
                return Err(error.into());
            }
            _ => screen.show(&report.line(&status, Instant::now())),
        }
        tokio::select! {
            () = sleep(REFRESH_INTERVAL) => {}
            () = signals.next() => {
                if std::mem::replace(&mut is_finishing, true) {
                    screen.clear();
                    process::exit(INTERRUPTED);
                }
                worker.finish();
                tracing::info!("finishing the jobs in hand; press Ctrl-C again to quit at once");
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cap_is_read_with_its_unit_and_refused_without() {
        assert_eq!(cores("25%"), Ok(0.25));
        assert_eq!(["50KB", "50 kb", "1.5MB"].map(bytes), [50_000, 50_000, 1_500_000].map(Ok));
        assert!(cores("25").is_err() && bytes("50").is_err() && bytes("KB").is_err());
    }
}
