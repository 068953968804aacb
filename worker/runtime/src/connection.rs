//! Drives a [`Session`] over a QUIC connection. It moves bytes, and leaves every decision to that.

use std::collections::HashMap;
use std::mem;
use std::sync::Arc;
use std::time::Duration;

use npcgrid_protocol::link::module::{MAX_OPEN_PIECES, MAX_QUEUED_RUNS};
use npcgrid_protocol::link::{self, Dismissal, Hello};
use quinn::{Connection, ConnectionError};
use tokio::sync::{Semaphore, mpsc, watch};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until};

use crate::advisor_pool::AdvisorPool;
use crate::disconnect::Disconnect;
use crate::meter::Meter;
use crate::module_runs::{ModuleRuns, install};
use crate::session::{Action, Holdings, Session};
use crate::status::{Command, SharedStatus};
use crate::streams::{Event, answer, join};
use crate::{State, WorkerError};

/// How often the meter is read when nothing else happens.
const READING_INTERVAL: Duration = Duration::from_millis(250);
/// The same while a module's job runs, which the caps can pause only after a reading.
const BUSY_READING_INTERVAL: Duration = Duration::from_millis(25);
const MAX_QUEUED_EVENTS: usize = 64;

/// What a worker keeps from one connection to the next.
pub(crate) struct Context {
    pub hello: Hello,
    pub threads: usize,
    pub advisors: Arc<AdvisorPool>,
    pub compiler: Arc<Semaphore>,
    /// The session has them while there is one.
    pub holdings: Holdings,
    /// Where the session's and the budget's times count from.
    pub started_at: Instant,
    pub meter: Meter,
    pub status: SharedStatus,
    pub commands: watch::Receiver<Command>,
}

/// Joins over `connection` and computes its jobs, until it ends or the worker chooses to leave.
pub(crate) async fn run(connection: &Connection, context: &mut Context) -> Result<(), Disconnect> {
    let (now, holdings) = (context.started_at.elapsed(), mem::take(&mut context.holdings));
    let mut session = Session::new(now, &context.hello.kinds, context.threads, holdings);
    context.meter.start_connection();
    let result = drive(&mut session, connection, context).await;
    session.handle_usage(context.started_at.elapsed(), context.meter.read(connection));
    count_jobs(&mut session, &context.status);
    context.holdings = session.into_holdings();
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
    let pinged = connection.clone();
    tasks.spawn(report(&sender, async move {
        npcgrid_quic::keep_alive(&pinged).await;
        Err(ConnectionError::TimedOut.into())
    }));
    let (mut events, mut runs) = (Vec::new(), ModuleRuns::new(Arc::clone(&context.meter.effort)));
    // An honest server never has more such streams open. Each may hold a megabyte.
    let module_streams =
        Arc::new(Semaphore::new(context.threads + MAX_QUEUED_RUNS + MAX_OPEN_PIECES));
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
                Event::Ran(stream, run) => {
                    runs.finish(stream);
                    session.handle_run(stream, &run);
                }
                Event::Installed(stream, module) => {
                    session.handle_installed(stream, module.map(|module| *module));
                    context.status.lock().modules = session.module_labels();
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
                Action::Run(task) => {
                    let (stream, run) = (task.stream, runs.start(task));
                    tasks.spawn(report(&sender, async move { Ok(Event::Ran(stream, run.await)) }));
                }
                Action::Signal(stream, signal) => runs.signal(stream, signal),
                Action::Install(stream, download) => {
                    let effort = Arc::clone(&context.meter.effort);
                    let module = install(download, Arc::clone(&context.compiler), effort);
                    let installed =
                        async move { Ok(Event::Installed(stream, module.await.map(Box::new))) };
                    tasks.spawn(report(&sender, installed));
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
        runs.poll_effort();
        let interval =
            if session.runs_a_module() { BUSY_READING_INTERVAL } else { READING_INTERVAL };
        let wake_at = session.poll_timeout().unwrap_or(Duration::MAX).min(now + interval);
        tokio::select! {
            _ = receiver.recv_many(&mut events, MAX_QUEUED_EVENTS) => {}
            streams = connection.accept_bi(), if is_welcomed => {
                tasks.spawn(report(&sender, answer(streams?, sender.clone(), Arc::clone(&module_streams))));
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
