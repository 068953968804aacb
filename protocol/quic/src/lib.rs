//! How the server and the worker set up QUIC, read a message and close a connection.
//!
//! **Internal to npcgrid.** The messages themselves are in [`npcgrid_protocol::link`].

mod client;
mod liveness;
mod server;
mod transport;

use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use npcgrid_protocol::link::Dismissal;
use quinn::{Connection, Endpoint, ReadError, RecvStream, VarInt};
use socket2::SockRef;
use tokio::time::timeout;

pub use client::{client_config, tls_config};
pub use liveness::{Silence, keep_alive, take_pings};
pub use server::server_config;

/// How long a side that is stopping waits for its last packets to leave.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_millis(100);

/// Only modules and their jobs make messages longer than this.
const LONG_MESSAGE_BYTES: usize = 16 << 10;
/// The priority of their streams, which all others overtake.
pub const MODULE_PRIORITY: i32 = -1;
/// What a worker may send ahead once it has been let in.
pub const WORKER_WINDOW_BYTES: u32 = 2 << 20;

/// Why a stream gave no message.
#[derive(Debug, thiserror::Error)]
pub enum MessageError {
    /// The stream is longer than so many bytes.
    #[error("the message is over the limit of {0} bytes")]
    TooLong(usize),
    /// The stream or its connection broke off.
    #[error(transparent)]
    Broken(#[from] ReadError),
}

/// Binds a socket whose buffers hold a tick's packets while its thread is busy. The system may
/// grant less than `buffer_bytes`.
pub fn bind(address: SocketAddr, buffer_bytes: usize) -> io::Result<UdpSocket> {
    let socket = UdpSocket::bind(address)?;
    let options = SockRef::from(&socket);
    let resized = options.set_recv_buffer_size(buffer_bytes);
    if let Err(error) = resized.and(options.set_send_buffer_size(buffer_bytes)) {
        tracing::debug!(%error, "keeping the system's socket buffers");
    }
    Ok(socket)
}

/// Reads a whole stream of at most `limit` bytes.
///
/// It copies each piece as it comes. quinn's `read_to_end` keeps the whole packet of each until the
/// end, and a peer may send one byte to a packet.
pub async fn read_message(stream: &mut RecvStream, limit: usize) -> Result<Vec<u8>, MessageError> {
    read_rest(stream, Vec::new(), limit).await
}

/// As [`read_message`], for a stream whose first `bytes` have been read.
pub async fn read_rest(
    stream: &mut RecvStream,
    mut bytes: Vec<u8>,
    limit: usize,
) -> Result<Vec<u8>, MessageError> {
    while let Some(chunk) = stream.read_chunk(limit + 1, true).await? {
        if bytes.len() + chunk.bytes.len() > limit {
            return Err(MessageError::TooLong(limit));
        }
        // Thousands of streams may be open, so none that is short holds spare capacity.
        if bytes.len() < LONG_MESSAGE_BYTES {
            bytes.reserve_exact(chunk.bytes.len());
        }
        bytes.extend_from_slice(&chunk.bytes);
    }
    Ok(bytes)
}

/// Closes a connection and tells the peer why, unless it has closed for another reason already.
pub fn close(connection: &Connection, why: Dismissal, detail: &str) {
    if connection.close_reason().is_none() {
        tracing::debug!(address = %connection.remote_address(), %why, detail, "closing a connection");
        connection.close(VarInt::from_u32(why as u32), detail.as_bytes());
    }
}

/// Closes all of an endpoint's connections, and gives the peers a moment to hear of it.
pub async fn shut_down(endpoint: &Endpoint) {
    endpoint.close(VarInt::from_u32(Dismissal::Stopping as u32), &[]);
    // A peer that misses this finds out from the silence.
    let _ = timeout(SHUTDOWN_TIMEOUT, endpoint.wait_idle()).await;
}
