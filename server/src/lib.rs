//! NPC AI for game servers, with the heavy thinking done by untrusted workers.

mod driver;
mod quic;

pub use driver::NetworkError;
pub use npcgrid_grid::{JobCounts, Status, WorkerState, WorkerStatus};
pub use npcgrid_protocol::url::{JoinUrl, UrlError};

/// For the simulator and the tests. Nothing here is promised.
#[doc(hidden)]
pub mod internal {
    pub use crate::driver::{Driver, Lockstep, Threaded, compute};
}
