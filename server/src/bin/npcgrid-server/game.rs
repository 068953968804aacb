//! The thread that owns the [`Server`]. Routes call on it and wait, so a long tick holds up only
//! the requests that need the game.

use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::anyhow;
use axum::body::Bytes;
use axum::extract::FromRef;
use axum::http::StatusCode;
use npcgrid::{Changes, RecordingError, Server, Settings, TicketHandle};
use npcgrid_runtime::http::{ProgramMetrics, Refusal};
use npcgrid_runtime::observe::refresh_watch;
use tokio::sync::oneshot;

/// How often the dashboard's view of a paused game is brought up to date.
pub const REFRESH_PERIOD: Duration = Duration::from_millis(100);

type Call = Box<dyn FnOnce(&mut Game) + Send>;

#[derive(Debug)]
pub struct Game {
    pub server: Server,
    /// A name that is new at each start, by which a game can tell that its world has been lost.
    pub run: String,
    /// The last tick's, kept so that the next can reuse their memory.
    pub changes: Changes,
    /// The last tick's, for a game that has lost it. It is empty before the first.
    pub reply: Bytes,
    pub metrics: Arc<ProgramMetrics>,
}

impl Game {
    pub fn new(server: Server, metrics: Arc<ProgramMetrics>) -> anyhow::Result<Self> {
        let run = getrandom::u64().map_err(|error| anyhow!("cannot name this run: {error}"))?;
        let run = format!("{run:016x}");
        Ok(Self { server, run, changes: Changes::new(), reply: Bytes::new(), metrics })
    }

    /// Answers calls in order until no [`Handle`] is left, then finishes any recording.
    pub fn run(mut self, calls: Receiver<Call>) -> Result<(), RecordingError> {
        let mut refreshed = Instant::now();
        loop {
            let ticks = self.server.activity().ticks;
            match calls.recv_timeout(REFRESH_PERIOD.saturating_sub(refreshed.elapsed())) {
                Ok(call) => call(&mut self),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return self.server.stop_recording(),
            }
            if self.server.activity().ticks > ticks {
                refreshed = Instant::now();
            } else if refreshed.elapsed() >= REFRESH_PERIOD {
                refresh_watch(&self.server);
                refreshed = Instant::now();
            }
        }
    }

    /// Takes on the settings that were read from a file, and logs and counts the outcome.
    fn reload(&mut self, read: Result<(PathBuf, Settings), String>) -> Result<(), Refusal> {
        let outcome = read.and_then(|(path, settings)| {
            self.server.reload(&settings).map_err(|error| format!("{}: {error}", path.display()))
        });
        match &outcome {
            Ok(()) => tracing::info!("reloaded the settings"),
            Err(cause) => tracing::error!(?cause, "the reload failed, so the old settings stay"),
        }
        self.metrics.reload_failures.fetch_add(outcome.is_err().into(), Relaxed);
        self.metrics.is_reload_failing.store(outcome.is_err(), Relaxed);
        outcome.map_err(|cause| Refusal::new(StatusCode::CONFLICT, cause))
    }
}

/// The way to a [`Game`] from other threads.
#[derive(Debug, Clone)]
pub struct Handle {
    /// It holds at most one call for each connection.
    calls: Sender<Call>,
    pub metrics: Arc<ProgramMetrics>,
    tickets: TicketHandle,
    /// The settings file. Reloads take turns at it, so that the last to be read is the last applied.
    config: Arc<Mutex<Option<PathBuf>>>,
}

impl FromRef<Handle> for TicketHandle {
    fn from_ref(handle: &Handle) -> Self {
        handle.tickets.clone()
    }
}

impl Handle {
    /// A handle, and what to give [`Game::run`].
    pub fn new(tickets: TicketHandle, config: Option<PathBuf>) -> (Self, Receiver<Call>) {
        let (calls, receiver) = channel();
        (
            Self { calls, metrics: Arc::default(), tickets, config: Arc::new(config.into()) },
            receiver,
        )
    }

    /// Reads the settings file again. The game ticks on while its modules are compiled.
    pub async fn reload(&self) -> Result<(), Refusal> {
        let (answer, answered) = oneshot::channel();
        let (calls, config) = (self.calls.clone(), Arc::clone(&self.config));
        tokio::task::spawn_blocking(move || {
            let config = config.lock().unwrap_or_else(PoisonError::into_inner);
            let read = read_settings(config.clone());
            _ = calls.send(Box::new(|game| _ = answer.send(game.reload(read))));
        });
        answered.await.map_err(gone)?
    }

    /// The settings in force, for work that is done off the game's thread.
    pub async fn settings(&self) -> Result<Settings, Refusal> {
        self.call(|game| Ok(game.server.settings().clone())).await
    }

    /// Runs `act` on the game's thread.
    pub async fn call<T: Send + 'static>(
        &self,
        act: impl FnOnce(&mut Game) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let (answer, answered) = oneshot::channel();
        // If the game is gone the call is dropped, and `answer` with it.
        _ = self.calls.send(Box::new(|game| _ = answer.send(act(game))));
        answered.await.map_err(gone)?
    }
}

fn read_settings(config: Option<PathBuf>) -> Result<(PathBuf, Settings), String> {
    let path = config.ok_or("the server was started without --config")?;
    let settings = Settings::load(&path).map_err(|error| error.to_string())?;
    Ok((path, settings))
}

fn gone(_: oneshot::error::RecvError) -> Refusal {
    Refusal::new(StatusCode::GONE, "the game has stopped")
}
