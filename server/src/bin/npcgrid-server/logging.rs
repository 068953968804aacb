//! The log, on standard error.
//!
//! Text from users is logged as a field and never within a message, so that it is quoted and its
//! control characters are escaped.

use std::io::stderr;

use tracing::Level;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::time::{FormatTime, SystemTime};

#[derive(clap::Args)]
#[group(id = "logging")]
pub struct Arguments {
    /// The form of the log, which goes to standard error
    #[arg(long, value_name = "FORMAT", default_value = "text", ignore_case = true)]
    log_format: Format,
    /// The least that is logged: error, warn, info, debug or trace
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log_level: Level,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn start(arguments: &Arguments) {
    let log = tracing_subscriber::fmt()
        .with_writer(stderr)
        .with_target(false)
        .with_max_level(arguments.log_level)
        // It would report a closed standard error on standard error, and panic.
        .log_internal_errors(false);
    match arguments.log_format {
        Format::Text => log.init(),
        Format::Json => log.json().flatten_event(true).init(),
    }
}

/// The time as the log writes it, such as `2026-03-01T18:30:00.000000Z`.
pub fn timestamp() -> String {
    let mut text = String::new();
    SystemTime.format_time(&mut Writer::new(&mut text)).expect("a string takes any text");
    text
}
