//! What goes over each of a connection's streams. `None` means that the stream broke off.

use std::time::Duration;

use npcgrid_advisor::Registry;
use npcgrid_protocol::Blob;
use npcgrid_protocol::link::{self, Dismissal, Reply, Welcome};
use npcgrid_protocol::wire::WireError;
use quinn::{Connection, RecvStream, SendStream, VarInt};
use tokio::sync::mpsc::Receiver;
use tokio::time::timeout;

use super::dismiss;

/// Welcomes a worker, and then sends it `blobs` in order for as long as there are any.
/// A worker that makes no room for the next within `patience` is dismissed.
pub(super) async fn supply(
    connection: &Connection,
    mut blobs: Receiver<Blob>,
    patience: Duration,
) -> Option<()> {
    let too_slow = |_| dismiss(connection, Dismissal::TooSlow, "the worker stopped reading");
    let open = async {
        let welcome = link::encoded(&Welcome { kinds: Registry::built_in().kinds() });
        connection.open_uni().await.ok()?.write_all(&welcome).await.ok()?;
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

/// Sends a request on a new stream, and returns the advice in the reply, if it has any.
pub(super) async fn ask(connection: &Connection, request: Vec<u8>) -> Option<Option<Vec<u8>>> {
    let (send, mut receive) = connection.open_bi().await.ok()?;
    let mut unanswered = ResetOnDrop(Some(send));
    let send = unanswered.0.as_mut()?;
    send.write_chunk(request.into()).await.ok()?;
    send.finish().ok()?;
    let advice = |bytes: &[u8]| {
        Ok(match Reply::decode(bytes)? {
            Reply::Advice(advice) => Some(advice.to_vec()),
            Reply::Busy | Reply::Miss | Reply::Refused => None,
        })
    };
    let advice = read_message(connection, &mut receive, Reply::MAX_BYTES, advice).await?;
    // A job may be declined before all of it has been sent.
    if advice.is_some() {
        unanswered.0 = None;
    }
    Some(advice)
}

/// Reads a whole stream as one message. A malformed one closes the connection, with the cause.
///
/// It copies each piece as it comes. quinn's `read_to_end` keeps the whole packet of each until the
/// end, and a peer may send one byte to a packet.
pub(super) async fn read_message<T>(
    connection: &Connection,
    stream: &mut RecvStream,
    limit: usize,
    decode: impl FnOnce(&[u8]) -> Result<T, WireError>,
) -> Option<T> {
    let mut bytes = Vec::new();
    let cause = loop {
        match stream.read_chunk(limit + 1, true).await.ok()? {
            Some(piece) if bytes.len() + piece.bytes.len() <= limit => {
                bytes.extend_from_slice(&piece.bytes);
            }
            Some(_) => break format!("the message is over the limit of {limit} bytes"),
            None => match decode(&bytes) {
                Ok(message) => return Some(message),
                Err(error) => break error.to_string(),
            },
        }
    };
    tracing::warn!(address = %connection.remote_address(), "a worker broke the protocol: {cause}");
    dismiss(connection, Dismissal::Malformed, &cause);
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
