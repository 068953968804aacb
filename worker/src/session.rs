//! One connection, from the hello to its end.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use npcgrid_advisor::Registry;
use npcgrid_protocol::Blob;
use npcgrid_protocol::link::{self, BlobCache, Dismissal, Hello, Welcome};
use quinn::{Connection, ConnectionError, ReadError, ReadExactError, RecvStream, SendStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{MissedTickBehavior, interval, timeout};

use crate::advisors::Advisors;
use crate::desk::{Desk, read_whole};
use crate::error::Ending;
use crate::meter::Meter;
use crate::status::SharedStatus;
use crate::worker::Wish;
use crate::{State, WorkerError};

const WELCOME_TIMEOUT: Duration = Duration::from_secs(20);
/// How long a worker that is leaving waits for its last jobs.
const FINISH_TIMEOUT: Duration = Duration::from_secs(5);
/// How often the meter is read when nothing else happens.
const READING_INTERVAL: Duration = Duration::from_millis(250);

/// What a worker keeps from one connection to the next.
pub(crate) struct Workshop {
    pub hello: Hello,
    pub advisors: Advisors,
    pub meter: Meter,
    pub status: SharedStatus,
}

/// Joins over `connection` and computes its jobs, until it ends or the worker chooses to leave.
pub(crate) async fn run(
    connection: &Connection,
    workshop: &Arc<Workshop>,
    wishes: &mut watch::Receiver<Wish>,
) -> Result<(), Ending> {
    workshop.meter.start_connection();
    let result = serve(connection, workshop, wishes).await;
    drop(workshop.meter.read(connection));
    let (dismissal, cause) = match &result {
        Err(Ending::Final(WorkerError::MalformedByServer(cause))) => {
            (Dismissal::Malformed, cause.as_str())
        }
        _ => (Dismissal::Stopping, ""),
    };
    connection.close((dismissal as u32).into(), cause.as_bytes());
    result
}

async fn serve(
    connection: &Connection,
    workshop: &Arc<Workshop>,
    wishes: &mut watch::Receiver<Wish>,
) -> Result<(), Ending> {
    let exams = tokio::select! {
        joined = timeout(WELCOME_TIMEOUT, join(connection, &workshop.hello)) => {
            joined.map_err(|_| ConnectionError::TimedOut)??
        }
        _ = wishes.wait_for(|&wish| wish != Wish::Work) => return Ok(()),
    };
    let (cache_writer, mut cache) = watch::channel(BlobCache::default());
    let mut blobs = pin!(receive_blobs(connection, cache_writer));
    let desk = |cache: &watch::Receiver<BlobCache>, is_exam| Desk {
        workshop: Arc::clone(workshop),
        connection: connection.clone(),
        cache: cache.clone(),
        is_exam,
    };
    // QUIC's limit on streams bounds both. Only the first keeps the worker from leaving.
    let (mut jobs, mut declines) = (JoinSet::new(), JoinSet::new());
    let mut readings = interval(READING_INTERVAL);
    readings.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let mut arrival: Option<(SendStream, RecvStream)> = None;
    let mut leaving_since = None;
    loop {
        // Ended tasks are all collected, since a flood of new ones could outrun one at a time.
        while declines.try_join_next().is_some() {}
        while let Some(answered) = jobs.try_join_next() {
            answered.unwrap_or(Ok(()))?;
        }
        let wish = *wishes.borrow_and_update();
        let (rest, is_overdrawn) = {
            let budget = workshop.meter.read(connection);
            (budget.rest(), budget.is_overdrawn())
        };
        leaving_since = (wish != Wish::Work).then(|| leaving_since.unwrap_or_else(Instant::now));
        let state = match (leaving_since, rest) {
            _ if is_overdrawn => return Ok(()),
            (Some(since), _) if jobs.is_empty() || since.elapsed() > FINISH_TIMEOUT => {
                return Ok(());
            }
            (Some(_), _) => State::Leaving,
            (None, Some((cap, _))) => State::Resting(cap),
            (None, None) => State::Joined,
        };
        if let Some((send, receive)) = arrival.take() {
            let is_exam = send.id().index() < exams;
            if state == State::Joined || is_exam && state != State::Leaving {
                jobs.spawn(desk(&cache, is_exam).answer(send, receive));
            } else {
                declines.spawn(desk(&cache, is_exam).decline(send));
            }
        }
        workshop.status.enter(state);
        tokio::select! {
            Err(ending) = &mut blobs => return Err(ending),
            streams = connection.accept_bi() => arrival = Some(streams?),
            Some(answered) = jobs.join_next() => answered.unwrap_or(Ok(()))?,
            _ = wishes.changed() => {}
            _ = cache.changed() => {}
            _ = readings.tick() => {}
        }
    }
}

/// Returns how many of the connection's first jobs are exams: one of each kind that both sides have.
async fn join(connection: &Connection, hello: &Hello) -> Result<u64, Ending> {
    // If this fails, the wait for the welcome finds out why.
    let _ = connection.open_uni().await?.write_all(&link::encoded(hello)).await;
    let welcome = read_whole(connection.accept_uni().await?, Welcome::MAX_BYTES).await?;
    let welcome = Welcome::decode(&welcome.unwrap_or_default()).map_err(Ending::malformed)?;
    tracing::info!("joined the server at {}", connection.remote_address());
    if let Some(kind) =
        welcome.kinds.iter().find(|kind| !Registry::built_in().kinds().contains(kind))
    {
        tracing::warn!(
            "this build cannot compute the server's {kind}, and will get no such jobs; \
             install the worker that matches the server"
        );
    }
    Ok(hello.kinds.iter().filter(|kind| welcome.kinds.contains(kind)).count() as u64)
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
        // A window full of empty blobs would otherwise keep the thread from all else.
        tokio::task::coop::consume_budget().await;
    }
}
