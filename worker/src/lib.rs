//! Lends a machine's spare CPU to the NPCs of an npcgrid game server.
//!
//! A [`Worker`] needs only the URL that the server's operator gave out. It runs on threads of its
//! own, and reconnects unaided.
//!
//! ```no_run
//! use npcgrid_worker::{JoinUrl, Options, Worker};
//!
//! let url: JoinUrl = std::env::var("NPCGRID_URL")?.parse()?;
//! let worker = Worker::start(&url, &Options::default().max_cpu(0.25))?;
//! worker.pause(); // A match begins, and needs the whole machine.
//! worker.resume(); // Back in the lobby.
//! println!("computed {} jobs", worker.stop().jobs);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod advisors;
mod backoff;
mod budget;
mod desk;
mod dial;
mod error;
mod meter;
mod options;
mod session;
mod status;
mod tls;
mod worker;

pub use budget::Cap;
pub use error::WorkerError;
pub use npcgrid_protocol::url::{JoinUrl, UrlError};
pub use options::Options;
pub use status::{State, Status};
pub use worker::Worker;

/// For the C ABI, and for tests and the simulator, which play a worker by hand. Nothing here is promised.
#[doc(hidden)]
pub mod internal {
    pub use npcgrid_advisor::with_default_float_mode;

    pub use crate::backoff::longest_pause;
    pub use crate::dial::{Dialling, client_config};
    pub use crate::options::with_dialling;
    pub use crate::tls::tls_config;
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
