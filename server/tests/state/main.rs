//! The state folder, with real files, servers, workers and processes.

mod bans;
#[cfg(feature = "program")]
mod command_line;
mod files;
mod kills;
mod listing;
mod rig;
#[cfg(feature = "program")]
mod secrets;
mod tickets;
