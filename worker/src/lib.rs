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

pub use npcgrid_protocol::url::{JoinUrl, UrlError};
pub use npcgrid_worker_runtime::{Cap, Options, State, Status, Worker, WorkerError};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
