//! What can go wrong in starting a driver or inviting a worker.

use std::io;
use std::net::SocketAddr;

/// Why a server could not start, or could not invite a worker.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum NetworkError {
    /// The server was started without a port.
    #[error("this server does not listen for workers, so it cannot invite any")]
    NotListening,
    /// The port could not be opened.
    #[error("cannot listen on UDP {address}: {cause}")]
    Listen {
        /// The address asked for.
        address: SocketAddr,
        /// What the system said.
        cause: io::Error,
    },
    /// A worker's name is empty, too long, or has a control character.
    #[error("a worker's name must have 1 to 64 characters, none of them a control character")]
    Name,
    /// The server has minted all the tickets that it may.
    #[error("the server already has its limit of {0} tickets")]
    TooManyTickets(usize),
    /// The system could not supply a thread, random bytes or a key.
    #[error("the system refused a thread, random bytes or a key: {0}")]
    System(io::Error),
}
