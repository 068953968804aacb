//! The tasks that read and write a connection's streams.

use std::sync::Arc;

use npcgrid_protocol::Blob;
use npcgrid_protocol::link::module::ModuleRequest;
use npcgrid_protocol::link::{self, Request, Welcome};
use npcgrid_protocol::module::Run;
use npcgrid_quic::{MODULE_PRIORITY, MessageError, read_rest};
use quinn::{Connection, ReadError, ReadExactError, RecvStream, SendStream};
use tokio::sync::{Semaphore, mpsc, oneshot};

use crate::disconnect::Disconnect;
use crate::module_cache::Installed;

/// What a connection's tasks report. They share one queue, which keeps each stream's in order.
pub(crate) enum Event {
    Welcome(Vec<u8>),
    Blob(Blob),
    Request(u64, Vec<u8>, oneshot::Sender<Vec<u8>>),
    Computed(u64, Option<Vec<u8>>),
    Ran(u64, Run),
    Installed(u64, Option<Box<Installed>>),
    StreamEnd(u64),
    Failed(Disconnect),
}

/// Sends the hello, and then reads the welcome and the blobs. It ends only with an error.
pub(crate) async fn join(
    connection: Connection,
    hello: Vec<u8>,
    events: mpsc::Sender<Event>,
) -> Result<Event, Disconnect> {
    // If this fails, the wait for the welcome finds out why.
    let _ = connection.open_uni().await?.write_all(&hello).await;
    let welcome = read(connection.accept_uni().await?, Vec::new(), Welcome::MAX_BYTES).await?;
    let _ = events.send(Event::Welcome(welcome.unwrap_or_default())).await;

    let ended = |error| match error {
        ReadExactError::ReadError(ReadError::ConnectionLost(error)) => error.into(),
        _ => Disconnect::malformed("the blob stream ended"),
    };
    let mut stream = connection.accept_uni().await?;
    let (mut header, mut bytes) = ([0; 4], Vec::new());
    loop {
        stream.read_exact(&mut header).await.map_err(ended)?;
        bytes.resize(link::blob_len(header).map_err(Disconnect::malformed)?, 0);
        stream.read_exact(&mut bytes).await.map_err(ended)?;
        let _ = events.send(Event::Blob(Blob::new(&bytes))).await;
    }
}

/// Serves one job's stream, until the server has the reply or no longer wants it.
pub(crate) async fn answer(
    (mut send, mut receive): (SendStream, RecvStream),
    events: mpsc::Sender<Event>,
    module_streams: Arc<Semaphore>,
) -> Result<Event, Disconnect> {
    let (stream, mut permit) = (send.id().index(), None);
    let reply = async {
        let start = match receive.read_chunk(1, true).await {
            Ok(first) => first.map_or(Vec::new(), |chunk| chunk.bytes.to_vec()),
            Err(error) => return broken(error),
        };
        let mut limit = Request::MAX_BYTES;
        if start == [ModuleRequest::FIRST_BYTE] {
            (permit, limit) = (module_streams.acquire().await.ok(), ModuleRequest::MAX_BYTES);
            let _ = send.set_priority(MODULE_PRIORITY);
        }
        let Some(request) = read(receive, start, limit).await? else { return Ok(None) };
        let (sender, reply) = oneshot::channel();
        let _ = events.send(Event::Request(stream, request, sender)).await;
        Ok::<_, Disconnect>(reply.await.ok())
    };
    let reply = tokio::select! {
        biased;
        _ = send.stopped() => None,
        reply = reply => reply?,
    };
    if let Some(reply) = reply
        && send.write_chunk(reply.into()).await.is_ok()
        && send.finish().is_ok()
    {
        // Closing the connection any sooner would lose the reply.
        let _ = send.stopped().await;
    }
    Ok(Event::StreamEnd(stream))
}

/// All of a stream that began with `start`, or `None` if the server took it back.
async fn read(
    mut stream: RecvStream,
    start: Vec<u8>,
    limit: usize,
) -> Result<Option<Vec<u8>>, Disconnect> {
    match read_rest(&mut stream, start, limit).await {
        Ok(bytes) => Ok(Some(bytes)),
        Err(MessageError::Broken(error)) => broken(error),
        Err(error) => Err(Disconnect::malformed(error)),
    }
}

fn broken(error: ReadError) -> Result<Option<Vec<u8>>, Disconnect> {
    match error {
        ReadError::ConnectionLost(error) => Err(error.into()),
        _ => Ok(None),
    }
}
