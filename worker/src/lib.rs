//! Lends a machine's spare CPU to the NPCs of an npcgrid game server.
//!
//! A [`Worker`] needs only the URL that the server's operator gave out. It runs on threads of its
//! own, and reconnects unaided.
//!
//! ```no_run
//! use npcgrid_worker::{JoinUrl, Options, Worker};
//!
//! let url: JoinUrl = std::env::var("JOIN_URL")?.parse()?;
//! let worker = Worker::start(&url, &Options::default().threads(2))?;
//! // ... the game client runs ...
//! println!("computed {} jobs", worker.status().jobs);
//! worker.stop();
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod advisors;
mod dial;
mod error;
mod session;
mod status;
mod tls;
mod worker;

pub use error::WorkerError;
pub use npcgrid_protocol::url::{JoinUrl, UrlError};
pub use status::{State, Status};
pub use worker::{Options, Worker};

/// For tests that play a worker by hand. Nothing here is promised.
#[doc(hidden)]
pub mod internal {
    pub use crate::tls::tls_config;
}
