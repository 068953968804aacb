//! A whole simulated online game, after the Zereal platform of Tveit, Rein, Iversen and Matskin.
//!
//! A [`Config`] describes a square of subworlds. Each process plays a [`Shard`] of them, a second
//! at a time, and between seconds hands the agents who have crossed a border to its [`Peers`]. All
//! that the agents do is logged, and the analysis mines those logs. `docs/realm.md` is the manual.

mod agent;
mod analysis;
mod census;
mod command;
mod config;
mod land;
mod log;
#[cfg(feature = "mpi")]
mod mpi;
mod peers;
mod play;
mod reason;
mod shard;
mod signals;
pub mod studies;
mod subworld;
mod truth;
mod watch;

use self::census::Census;
pub use self::command::Command;
use self::config::Config;
use self::peers::Peers;
use self::shard::Shard;
use self::signals::Signals;
