//! One connection, from the hello to its end.

use std::convert::Infallible;
use std::pin::pin;

use npcgrid_advisor::Advisor;
use npcgrid_protocol::Blob;
use npcgrid_protocol::link::{self, BlobCache, Dismissal, Hello, Reply, Request, Welcome};
use npcgrid_protocol::wire::Packed;
use quinn::{Connection, ReadError, ReadExactError, ReadToEndError, RecvStream, SendStream};
use tokio::sync::watch;
use tokio::task::JoinSet;

use crate::advisors::Advisors;
use crate::error::Ending;
use crate::status::SharedStatus;
use crate::{State, WorkerError};

/// Joins over `connection`, and computes its jobs until it ends.
pub(crate) async fn run(
    connection: &Connection,
    hello: &Hello,
    advisors: &Advisors,
    status: &SharedStatus,
) -> Ending {
    let Err(ending) = serve(connection, hello, advisors, status).await;
    if let Ending::Final(WorkerError::MalformedByServer(cause)) = &ending {
        connection.close((Dismissal::Malformed as u32).into(), cause.as_bytes());
    }
    ending
}

async fn serve(
    connection: &Connection,
    hello: &Hello,
    advisors: &Advisors,
    status: &SharedStatus,
) -> Result<Infallible, Ending> {
    join(connection, hello).await?;
    {
        let mut status = status.lock();
        (status.state, status.trouble) = (State::Joined, None);
    }
    let (cache_writer, cache) = watch::channel(BlobCache::default());
    let mut blobs = pin!(receive_blobs(connection, cache_writer));
    let desk = Desk { cache, advisors: advisors.clone(), status: status.clone() };
    // QUIC's limit on streams bounds these.
    let mut jobs = JoinSet::new();
    loop {
        tokio::select! {
            ending = &mut blobs => return ending,
            streams = connection.accept_bi() => {
                let (send, receive) = streams?;
                jobs.spawn(desk.clone().answer(send, receive));
            }
            Some(Ok(answered)) = jobs.join_next() => answered?,
        }
    }
}

async fn join(connection: &Connection, hello: &Hello) -> Result<(), Ending> {
    // If this fails, the wait for the welcome finds out why.
    let _ = connection.open_uni().await?.write_all(&link::encoded(hello)).await;
    let welcome = read_whole(connection.accept_uni().await?, Welcome::MAX_BYTES).await?;
    let welcome = Welcome::decode(&welcome.unwrap_or_default()).map_err(Ending::malformed)?;
    tracing::info!("joined the server at {}", connection.remote_address());
    for kind in welcome.kinds.iter().filter(|kind| !Advisor::KINDS.contains(kind)) {
        tracing::warn!("this build cannot compute the server's {kind}, and will get no such jobs");
    }
    Ok(())
}

async fn receive_blobs(
    connection: &Connection,
    cache: watch::Sender<BlobCache>,
) -> Result<Infallible, Ending> {
    let broken = |error| match error {
        ReadExactError::ReadError(ReadError::ConnectionLost(error)) => error.into(),
        _ => Ending::malformed("the blob stream ended"),
    };
    let mut stream = connection.accept_uni().await?;
    let (mut header, mut bytes) = ([0; 4], Vec::new());
    loop {
        stream.read_exact(&mut header).await.map_err(broken)?;
        bytes.resize(link::blob_len(header).map_err(Ending::malformed)?, 0);
        stream.read_exact(&mut bytes).await.map_err(broken)?;
        cache.send_modify(|cache| cache.push(Blob::new(&bytes)));
    }
}

/// All of a stream, or `None` if the server took it back.
async fn read_whole(mut stream: RecvStream, limit: usize) -> Result<Option<Vec<u8>>, Ending> {
    match stream.read_to_end(limit).await {
        Ok(bytes) => Ok(Some(bytes)),
        Err(ReadToEndError::TooLong) => {
            Err(Ending::malformed(format!("the message is over the limit of {limit} bytes")))
        }
        Err(ReadToEndError::Read(ReadError::ConnectionLost(error))) => Err(error.into()),
        Err(ReadToEndError::Read(_)) => Ok(None),
    }
}

/// What it takes to answer a job.
#[derive(Clone)]
struct Desk {
    cache: watch::Receiver<BlobCache>,
    advisors: Advisors,
    status: SharedStatus,
}

impl Desk {
    async fn answer(mut self, mut send: SendStream, receive: RecvStream) -> Result<(), Ending> {
        let Some(request) = read_whole(receive, Request::MAX_BYTES).await? else { return Ok(()) };
        let request = Request::decode(&request).map_err(Ending::malformed)?;
        let computed = tokio::select! {
            computed = self.compute(request) => computed,
            _ = send.stopped() => return Ok(()),
        };
        let reply = match &computed {
            Ok((advice, work)) => {
                let mut status = self.status.lock();
                status.jobs += 1;
                status.work += u64::from(*work);
                link::encoded(&Reply::Advice(Packed(advice)))
            }
            Err(decline) => {
                self.status.lock().declined_jobs += 1;
                link::encoded(decline)
            }
        };
        // This fails only when the server no longer wants the reply.
        let _ = send.write_chunk(reply.into()).await;
        Ok(())
    }

    async fn compute(&mut self, request: Request<'_>) -> Result<(Vec<u8>, u32), Reply<'static>> {
        // A job may overtake its blobs, which come on another stream.
        let newest = request.blob_numbers.iter().max().copied();
        let has_arrived = |cache: &BlobCache| newest.is_none_or(|newest| newest < cache.arrived());
        let get = |cache: watch::Ref<'_, BlobCache>| cache.get(&request.blob_numbers);
        let blobs = self.cache.wait_for(has_arrived).await.ok().and_then(get).ok_or(Reply::Miss)?;
        self.advisors.advise(request.kind, request.glimpse.to_vec(), blobs).await
    }
}
