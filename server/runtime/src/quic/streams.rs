//! What goes over each of a connection's streams. `None` means that the stream broke off.

use std::time::Duration;

use npcgrid_protocol::Blob;
use npcgrid_protocol::link::{self, Dismissal, Reply, Welcome};
use npcgrid_protocol::wire::WireError;
use npcgrid_quic::{MODULE_PRIORITY, MessageError, close, read_message};
use quinn::{Connection, RecvStream, SendStream, VarInt};
use tokio::sync::mpsc::Receiver;
use tokio::time::timeout;

/// Welcomes a worker, and then sends it `blobs` in order for as long as there are any.
/// A worker that makes no room for the next within `patience` is dismissed.
pub(super) async fn supply(
    connection: &Connection,
    welcome: &Welcome,
    mut blobs: Receiver<Blob>,
    patience: Duration,
) -> Option<()> {
    let too_slow = |_| close(connection, Dismissal::TooSlow, "the worker stopped reading");
    let open = async {
        connection.open_uni().await.ok()?.write_all(&link::encoded(welcome)).await.ok()?;
        connection.open_uni().await.ok()
    };
    let mut stream = timeout(patience, open).await.map_err(too_slow).ok()??;
    // Ahead of the jobs, which are of no use without them.
    stream.set_priority(1).ok()?;
    while let Some(blob) = blobs.recv().await {
        let write = async {
            stream.write_all(&link::blob_header(&blob)).await?;
            stream.write_all(blob.bytes()).await
        };
        timeout(patience, write).await.map_err(too_slow).ok()?.ok()?;
    }
    Some(())
}

/// Sends a built-in job on a new stream, and returns the advice in the reply, if it has any.
pub(super) async fn ask(connection: &Connection, request: Vec<u8>) -> Option<Option<Vec<u8>>> {
    let (mut unanswered, mut receive) = send(connection, request, 0).await?;
    let advice = |bytes: Vec<u8>| Ok(Reply::decode(&bytes)?.advice().map(<[u8]>::to_vec));
    let advice = read(connection, &mut receive, Reply::MAX_BYTES, advice).await?;
    // A job may be declined before all of it has been sent.
    if advice.is_some() {
        unanswered.0 = None;
    }
    Some(advice)
}

/// Sends a request about a module, behind all else, and returns a reply of at most `limit` bytes.
pub(super) async fn ask_of_module(
    connection: &Connection,
    request: Vec<u8>,
    limit: usize,
) -> Option<Vec<u8>> {
    let (mut unanswered, mut receive) = send(connection, request, MODULE_PRIORITY).await?;
    let reply = read(connection, &mut receive, limit, Ok).await?;
    unanswered.0 = None;
    Some(reply)
}

async fn send(
    connection: &Connection,
    request: Vec<u8>,
    priority: i32,
) -> Option<(ResetOnDrop, RecvStream)> {
    let (send, receive) = connection.open_bi().await.ok()?;
    let mut unanswered = ResetOnDrop(Some(send));
    let send = unanswered.0.as_mut()?;
    send.set_priority(priority).ok()?;
    send.write_chunk(request.into()).await.ok()?;
    send.finish().ok()?;
    Some((unanswered, receive))
}

/// Reads a whole stream as one message. A malformed one closes the connection, with the cause.
pub(super) async fn read<T>(
    connection: &Connection,
    stream: &mut RecvStream,
    limit: usize,
    decode: impl FnOnce(Vec<u8>) -> Result<T, WireError>,
) -> Option<T> {
    let cause = match read_message(stream, limit).await.map(decode) {
        Ok(Ok(message)) => return Some(message),
        Ok(Err(error)) => error.to_string(),
        Err(MessageError::Broken(_)) => return None,
        Err(error) => error.to_string(),
    };
    tracing::warn!(address = %connection.remote_address(), "a worker broke the protocol: {cause}");
    close(connection, Dismissal::Malformed, &cause);
    None
}

/// quinn goes on sending a stream that is dropped, and a stale job would hold up fresh ones.
struct ResetOnDrop(Option<SendStream>);

impl Drop for ResetOnDrop {
    fn drop(&mut self) {
        if let Some(stream) = &mut self.0 {
            // This fails only when nothing is left to send.
            let _ = stream.reset(VarInt::from_u32(0));
        }
    }
}
