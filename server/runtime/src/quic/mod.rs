//! The server's end of the link to workers. It moves bytes, and leaves every decision to the grid.

mod door;
mod gate;
mod greeting;
mod headcount;
mod limits;
mod links;
mod listener;
mod reset;
mod streams;

use std::io;

use npcgrid_protocol::link::Dismissal;
use quinn::{Connection, VarInt};

use crate::NetworkError;

pub(crate) use door::{Door, Knock};
pub use limits::Limits;
pub(crate) use links::{Event, Links};
pub(crate) use listener::Listener;

/// Bytes that nobody can guess.
pub(crate) fn random<const BYTES: usize>() -> Result<[u8; BYTES], NetworkError> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes)
        .map_err(|error| NetworkError::System(io::Error::other(error.to_string())))?;
    Ok(bytes)
}

/// Closes a connection and tells the worker why, unless it has closed for another reason already.
fn dismiss(connection: &Connection, dismissal: Dismissal, detail: &str) {
    if connection.close_reason().is_some() {
        return;
    }
    tracing::debug!(address = %connection.remote_address(), %dismissal, detail, "dismissing a worker");
    connection.close(VarInt::from_u32(dismissal as u32), detail.as_bytes());
}
