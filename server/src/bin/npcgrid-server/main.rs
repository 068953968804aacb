//! The server program: npcgrid for a game in any language, over HTTP.

mod api;
mod check;
mod check_level;
mod flags;
mod game;
mod job;
mod logging;
mod replay;
mod run;
mod signals;
mod tickets;
mod token;

use std::process::ExitCode;

use clap::Parser;

/// NPC AI for a game server, with the heavy thinking done by untrusted workers.
#[derive(Parser)]
#[command(name = "npcgrid-server", version)]
enum Command {
    /// Serves a game over HTTP, and its workers over QUIC
    Run(run::Arguments),
    /// Checks a settings file, a level or an advisor's module, and names its first fault
    Check(check::Arguments),
    /// Plays a recording, checks its orders, and explains them
    Replay(replay::Arguments),
    /// Lists a recording's jobs for the game's own advisors, or runs one of them again
    Job(job::Arguments),
    #[command(flatten)]
    Tickets(tickets::Command),
}

fn main() -> ExitCode {
    #[cfg(feature = "wasm")]
    npcgrid_sandbox::use_guard_pages();
    let outcome = match Command::parse() {
        Command::Run(arguments) => run::run(&arguments),
        Command::Check(arguments) => check::run(&arguments),
        Command::Replay(arguments) => replay::run(&arguments),
        Command::Job(arguments) => job::run(&arguments),
        Command::Tickets(command) => tickets::run(&command),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
