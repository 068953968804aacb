//! A running worker: its thread, and its round of connecting and serving.

use std::thread::{self, JoinHandle};
use std::time::Duration;

use npcgrid_advisor::Advisor;
use npcgrid_protocol::link::Hello;
use tokio::runtime::Builder;
use tokio::sync::oneshot;
use tokio::time::Instant;

use crate::advisors::Advisors;
use crate::dial::Dialer;
use crate::error::Ending;
use crate::status::SharedStatus;
use crate::{JoinUrl, State, Status, WorkerError, session};

const MAX_THREADS: usize = 256;
/// A connection that ends sooner, as when the server is full, does not reset the back-off.
const STEADY_CONNECTION: Duration = Duration::from_secs(5);

/// How much of the machine a worker may use.
#[derive(Debug, Clone)]
pub struct Options {
    threads: usize,
}

impl Options {
    /// How many jobs it computes at once: 1 to 256, and 1 by default.
    #[must_use]
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = threads;
        self
    }
}

impl Default for Options {
    fn default() -> Self {
        Self { threads: 1 }
    }
}

/// A worker on background threads. Dropping it stops it.
#[derive(Debug)]
pub struct Worker {
    status: SharedStatus,
    /// Dropped to stop the thread.
    keep_running: Option<oneshot::Sender<()>>,
    thread: Option<JoinHandle<()>>,
}

impl Worker {
    /// Starts to work for the server at `url`, without waiting to reach it.
    pub fn start(url: &JoinUrl, options: &Options) -> Result<Self, WorkerError> {
        if !(1..=MAX_THREADS).contains(&options.threads) {
            return Err(WorkerError::Threads(options.threads));
        }
        let instance = getrandom::u64().map_err(system)?.to_le_bytes();
        let hello = Hello { ticket: url.ticket(), instance, kinds: Advisor::KINDS.to_vec() };
        let (url, advisors) = (url.clone(), Advisors::new(options.threads));
        let (keep_running, stopped) = oneshot::channel();
        let status = SharedStatus::default();
        let run = {
            let status = status.clone();
            move || {
                if let Err(error) = run(url, &hello, &advisors, &status, stopped) {
                    status.lock().state = State::Failed(error);
                }
            }
        };
        let thread = thread::Builder::new().name("npcgrid-worker".into()).spawn(run);
        Ok(Self { status, keep_running: Some(keep_running), thread: Some(thread.map_err(system)?) })
    }

    /// What it is doing, and what it has done.
    pub fn status(&self) -> Status {
        self.status.lock().clone()
    }

    /// Leaves the server, and returns when the worker's threads have ended.
    pub fn stop(self) {
        drop(self);
    }

    /// Lets it work until something happens that trying again would not cure, and returns that.
    pub fn wait(mut self) -> WorkerError {
        self.join_thread();
        match self.status().state {
            State::Failed(error) => error,
            State::Connecting | State::Joined => system("its thread panicked"),
        }
    }

    fn join_thread(&mut self) {
        // A thread that panicked has said so itself.
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.keep_running = None;
        self.join_thread();
    }
}

fn run(
    url: JoinUrl,
    hello: &Hello,
    advisors: &Advisors,
    status: &SharedStatus,
    stopped: oneshot::Receiver<()>,
) -> Result<(), WorkerError> {
    let runtime = Builder::new_current_thread().enable_all().thread_name("npcgrid-advisor").build();
    runtime.map_err(system)?.block_on(async {
        let mut dialer = Dialer::new(url);
        let result = tokio::select! {
            _ = stopped => Ok(()),
            result = work(&mut dialer, hello, advisors, status) => result,
        };
        dialer.hang_up().await;
        result
    })
}

async fn work(
    dialer: &mut Dialer,
    hello: &Hello,
    advisors: &Advisors,
    status: &SharedStatus,
) -> Result<(), WorkerError> {
    let mut outage_start = Instant::now();
    loop {
        let connection = dialer.connect(outage_start, status).await?;
        let connected_at = Instant::now();
        match session::run(&connection, hello, advisors, status).await {
            Ending::Final(error) => return Err(error),
            Ending::Passing(cause) => status.report_trouble(format!("lost the server: {cause}")),
        }
        if connected_at.elapsed() >= STEADY_CONNECTION {
            outage_start = Instant::now();
        }
    }
}

fn system(cause: impl ToString) -> WorkerError {
    WorkerError::System(cause.to_string())
}
