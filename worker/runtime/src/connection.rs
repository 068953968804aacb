//! Drives a [`Session`] over a QUIC connection. It moves bytes, and leaves every decision to that.

use std::collections::HashMap;
use std::mem;
use std::sync::Arc;
use std::time::Duration;

use npcgrid_protocol::Blob;
use npcgrid_protocol::link::{self, Dismissal, Hello, Request, Welcome};
use npcgrid_quic::{MessageError, read_message};
use quinn::{Connection, ConnectionError, ReadError, ReadExactError, RecvStream, SendStream};
use tokio::sync::{mpsc, oneshot, watch};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until};

use crate::advisor_pool::AdvisorPool;
use crate::budget::Budget;
use crate::disconnect::Disconnect;
use crate::meter::Meter;
use crate::session::{Action, Session};
use crate::status::{Command, SharedStatus};
use crate::{State, WorkerError};

/// How often the meter is read when nothing else happens.
const READING_INTERVAL: Duration = Duration::from_millis(250);
const MAX_QUEUED_EVENTS: usize = 64;

/// What a worker keeps from one connection to the next.
pub(crate) struct Context {
    pub hello: Hello,
    pub threads: usize,
    pub advisors: Arc<AdvisorPool>,
    /// The session has it while there is one.
    pub budget: Budget,
    /// Where the session's and the budget's times count from.
    pub started_at: Instant,
    pub meter: Meter,
    pub status: SharedStatus,
    pub commands: watch::Receiver<Command>,
}

/// What a connection's tasks report. They share one queue, which keeps each stream's in order.
enum Event {
    Welcome(Vec<u8>),
    Blob(Blob),
    Request(u64, Vec<u8>, oneshot::Sender<Vec<u8>>),
    Computed(u64, Option<Vec<u8>>),
    StreamEnd(u64),
    Failed(Disconnect),
}

/// Joins over `connection` and computes its jobs, until it ends or the worker chooses to leave.
pub(crate) async fn run(connection: &Connection, context: &mut Context) -> Result<(), Disconnect> {
    let (now, budget) = (context.started_at.elapsed(), mem::take(&mut context.budget));
    let mut session = Session::new(now, &context.hello.kinds, context.threads, budget);
    context.meter.start_connection();
    let result = drive(&mut session, connection, context).await;
    session.handle_usage(context.started_at.elapsed(), context.meter.read(connection));
    count_jobs(&mut session, &context.status);
    context.budget = session.into_budget();
    match &result {
        Err(Disconnect::Fatal(WorkerError::MalformedByServer(cause))) => {
            npcgrid_quic::close(connection, Dismissal::Malformed, cause);
        }
        _ => npcgrid_quic::close(connection, Dismissal::Stopping, ""),
    }
    result
}

async fn drive(
    session: &mut Session,
    connection: &Connection,
    context: &mut Context,
) -> Result<(), Disconnect> {
    let (sender, mut receiver) = mpsc::channel(MAX_QUEUED_EVENTS);
    // QUIC's limit on streams bounds these. Dropping the set ends its tasks.
    let (mut tasks, mut replies) = (JoinSet::new(), HashMap::new());
    let reading = join(connection.clone(), link::encoded(&context.hello), sender.clone());
    tasks.spawn(report(&sender, reading));
    let mut events = Vec::new();
    loop {
        while tasks.try_join_next().is_some() {}
        let now = context.started_at.elapsed();
        session.handle_usage(now, context.meter.read(connection));
        session.set_leaving(now, *context.commands.borrow_and_update() != Command::Work);
        for event in events.drain(..) {
            match event {
                Event::Welcome(bytes) => welcome(session, connection, &bytes)?,
                Event::Blob(blob) => session.handle_blob(now, blob),
                Event::Request(stream, bytes, reply) => {
                    replies.insert(stream, reply);
                    session.handle_request(now, stream, &bytes).map_err(Disconnect::malformed)?;
                }
                Event::Computed(stream, advice) => {
                    session.handle_computed(stream, advice.as_deref());
                }
                Event::StreamEnd(stream) => {
                    replies.remove(&stream);
                    session.handle_stream_end(stream);
                }
                Event::Failed(disconnect) => return Err(disconnect),
            }
        }
        while let Some(action) = session.poll_action(now) {
            match action {
                Action::Compute(task) => {
                    let (stream, advice) =
                        (task.stream, Arc::clone(&context.advisors).advise(task));
                    let computed = async move { Ok(Event::Computed(stream, advice.await)) };
                    tasks.spawn(report(&sender, computed));
                }
                // This fails only when the server no longer wants the reply.
                Action::Reply(stream, bytes) => {
                    _ = replies.remove(&stream).map(|it| it.send(bytes));
                }
                Action::Leave => return Ok(()),
                Action::GiveUp => return Err(ConnectionError::TimedOut.into()),
            }
        }
        count_jobs(session, &context.status);
        // Until the welcome, the status keeps the trouble with the last connection.
        let is_welcomed = session.state() != State::Connecting;
        if is_welcomed {
            context.status.enter(session.state());
        }
        let wake_at = session.poll_timeout().unwrap_or(Duration::MAX).min(now + READING_INTERVAL);
        tokio::select! {
            _ = receiver.recv_many(&mut events, MAX_QUEUED_EVENTS) => {}
            streams = connection.accept_bi(), if is_welcomed => {
                tasks.spawn(report(&sender, answer(streams?, sender.clone())));
            }
            _ = context.commands.changed() => {}
            () = sleep_until(context.started_at + wake_at) => {}
        }
    }
}

fn welcome(session: &mut Session, connection: &Connection, bytes: &[u8]) -> Result<(), Disconnect> {
    let missing = session.handle_welcome(bytes).map_err(Disconnect::malformed)?;
    tracing::info!("joined the server at {}", connection.remote_address());
    if let Some(kind) = missing {
        tracing::warn!(
            "this build cannot compute the server's {kind}, and will get no such jobs; \
             update the worker to match the server"
        );
    }
    Ok(())
}

fn count_jobs(session: &mut Session, status: &SharedStatus) {
    let (counts, mut status) = (session.take_counts(), status.lock());
    status.jobs += counts.computed;
    status.declined_jobs += counts.declined;
}

/// Runs `task`, and queues the event that it ends with.
fn report<T: Future<Output = Result<Event, Disconnect>>>(
    events: &mpsc::Sender<Event>,
    task: T,
) -> impl Future<Output = ()> + use<T> {
    let events = events.clone();
    async move { _ = events.send(task.await.unwrap_or_else(Event::Failed)).await }
}

/// Sends the hello, and then reads the welcome and the blobs. It ends only with an error.
async fn join(
    connection: Connection,
    hello: Vec<u8>,
    events: mpsc::Sender<Event>,
) -> Result<Event, Disconnect> {
    // If this fails, the wait for the welcome finds out why.
    let _ = connection.open_uni().await?.write_all(&hello).await;
    let welcome = read(connection.accept_uni().await?, Welcome::MAX_BYTES).await?;
    let _ = events.send(Event::Welcome(welcome.unwrap_or_default())).await;

    let broken = |error| match error {
        ReadExactError::ReadError(ReadError::ConnectionLost(error)) => error.into(),
        _ => Disconnect::malformed("the blob stream ended"),
    };
    let mut stream = connection.accept_uni().await?;
    let (mut header, mut bytes) = ([0; 4], Vec::new());
    loop {
        stream.read_exact(&mut header).await.map_err(broken)?;
        bytes.resize(link::blob_len(header).map_err(Disconnect::malformed)?, 0);
        stream.read_exact(&mut bytes).await.map_err(broken)?;
        let _ = events.send(Event::Blob(Blob::new(&bytes))).await;
    }
}

/// Serves one job's stream, until the server has the reply or no longer wants it.
async fn answer(
    (mut send, receive): (SendStream, RecvStream),
    events: mpsc::Sender<Event>,
) -> Result<Event, Disconnect> {
    let stream = send.id().index();
    let reply = async {
        let Some(request) = read(receive, Request::MAX_BYTES).await? else { return Ok(None) };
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

/// All of a stream, or `None` if the server took it back.
async fn read(mut stream: RecvStream, limit: usize) -> Result<Option<Vec<u8>>, Disconnect> {
    match read_message(&mut stream, limit).await {
        Ok(bytes) => Ok(Some(bytes)),
        Err(MessageError::Broken(ReadError::ConnectionLost(error))) => Err(error.into()),
        Err(MessageError::Broken(_)) => Ok(None),
        Err(error) => Err(Disconnect::malformed(error)),
    }
}
