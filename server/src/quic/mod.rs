//! The server's end of the link to workers. It moves bytes, and leaves every decision to the grid.

mod door;
mod links;
mod listener;
mod streams;

use std::io;

use npcgrid_protocol::link::Dismissal;
use quinn::{Connection, VarInt};

use crate::NetworkError;

pub(crate) use door::{Door, Knock};
pub(crate) use links::{Event, Links};
pub(crate) use listener::Listener;

/// Bytes that nobody can guess.
pub(crate) fn random<const BYTES: usize>() -> Result<[u8; BYTES], NetworkError> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes)
        .map_err(|error| NetworkError::System(io::Error::other(error.to_string())))?;
    Ok(bytes)
}

/// Closes a connection, and tells the worker why.
fn dismiss(connection: &Connection, dismissal: Dismissal, detail: &str) {
    tracing::debug!(address = %connection.remote_address(), %dismissal, detail, "dismissing a worker");
    connection.close(VarInt::from_u32(dismissal as u32), detail.as_bytes());
}
