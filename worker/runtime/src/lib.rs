//! npcgrid's worker: a [session] without I/O, and the threads and QUIC client that drive it.
//!
//! **Internal to npcgrid.** Game clients use the `npcgrid-worker` crate, which exports the types at
//! the root of this one. The rest is for the simulator and the tests, and is not promised.

mod advisor_pool;
pub mod backoff;
pub mod budget;
mod connection;
pub mod dial;
mod disconnect;
mod error;
mod meter;
pub mod module_cache;
mod module_runs;
mod options;
pub mod session;
mod status;
mod streams;
mod worker;

pub use budget::Cap;
pub use error::WorkerError;
pub use options::Options;
pub use status::{State, Status};
pub use worker::{Worker, start_with};
