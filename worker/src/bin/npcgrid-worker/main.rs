//! The volunteer's program.

mod invitation;

use std::convert::Infallible;
use std::error::Error;
use std::process::ExitCode;

use clap::Parser;
use npcgrid_worker::{Options, Worker};

use crate::invitation::Invitation;

/// Lends this machine's spare CPU to the NPCs of an npcgrid game server.
///
/// It runs until you stop it, and reconnects by itself when the link drops.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(flatten)]
    invitation: Invitation,
    /// How many jobs to compute at once, from 1 to 256
    #[arg(long, value_name = "N", default_value_t = 1)]
    threads: usize,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    tracing_subscriber::fmt().with_target(false).init();
    let Err(error) = work(&arguments);
    eprintln!("error: {error}");
    ExitCode::FAILURE
}

fn work(arguments: &Arguments) -> Result<Infallible, Box<dyn Error>> {
    let url = arguments.invitation.url()?;
    let worker = Worker::start(&url, &Options::default().threads(arguments.threads))?;
    Err(worker.wait().into())
}
