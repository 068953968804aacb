//! The server's end of the link to workers. It moves bytes, and leaves every decision to the grid.

mod greeting;
mod links;
mod listener;
mod reset;
mod streams;
mod ticket_index;

use std::io;

use crate::NetworkError;

pub(crate) use links::{Event, Links, Reply};
pub(crate) use listener::Listener;
pub(crate) use ticket_index::{Refresh, TicketIndex};

/// Bytes that nobody can guess.
pub(crate) fn random<const BYTES: usize>() -> Result<[u8; BYTES], NetworkError> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes)
        .map_err(|error| NetworkError::System(io::Error::other(error.to_string())))?;
    Ok(bytes)
}
