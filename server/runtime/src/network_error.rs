//! What can go wrong in starting a driver.

use std::io;
use std::net::SocketAddr;

use crate::StateError;

/// Why a server could not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum NetworkError {
    /// The port could not be opened.
    #[error("cannot listen on UDP {address}: {cause}")]
    #[non_exhaustive]
    Listen {
        /// The address asked for.
        address: SocketAddr,
        /// What the system said.
        cause: io::Error,
    },
    /// The state folder is in use by another server, or could not be read or written.
    #[error(transparent)]
    State(#[from] StateError),
    /// The system could not supply a thread, random bytes or a key.
    #[error("the system refused a thread, random bytes or a key: {0}")]
    System(io::Error),
}
