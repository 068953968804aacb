//! A running worker: its thread, and its loop of connecting and serving.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use npcgrid_advisor::{Registry, with_default_float_mode};
use npcgrid_protocol::JobKind;
use npcgrid_protocol::link::Hello;
use npcgrid_protocol::module::STACK_BYTES;
use npcgrid_protocol::url::{JoinUrl, UrlParts};
use quinn::Connection;
use tokio::runtime::Builder;
use tokio::sync::{Semaphore, watch};
use tokio::time::{Instant, sleep_until};

use crate::advisor_pool::{AdvisorPool, lower_priority};
use crate::budget::Budget;
use crate::connection::{self, Context};
use crate::dial::{Dialer, Dialling};
use crate::disconnect::Disconnect;
use crate::meter::Meter;
use crate::module_cache::ModuleCache;
use crate::session::Holdings;
use crate::status::{Command, SharedStatus};
use crate::{Options, State, Status, WorkerError};

/// A connection that ends sooner, as when the server is full, does not reset the back-off.
const STEADY_CONNECTION: Duration = Duration::from_secs(5);

/// A worker on background threads. Only [`stop`](Self::stop) and dropping it ever wait.
///
/// Dropping it abandons the jobs that it holds, tells the server, and joins its threads.
#[derive(Debug)]
pub struct Worker {
    status: SharedStatus,
    command: watch::Sender<Command>,
    thread: Option<JoinHandle<()>>,
}

impl Worker {
    /// Starts to work for the server at `url`, without waiting to reach it.
    pub fn start(url: &JoinUrl, options: &Options) -> Result<Self, WorkerError> {
        start_with(url, options, Registry::built_in(), Dialling::default())
    }

    /// What it is doing, and what it has done. It is cheap enough to call every frame.
    pub fn status(&self) -> Status {
        self.status.lock().clone()
    }

    /// Has it finish its jobs and leave the server. Once [`State::Paused`], it uses no CPU or network.
    pub fn pause(&self) {
        self.change_command(&[Command::Work], Command::Pause);
    }

    /// Has a paused worker join again.
    pub fn resume(&self) {
        self.change_command(&[Command::Pause], Command::Work);
    }

    /// Has it finish its jobs, for at most five seconds, and leave for good: [`State::Stopped`].
    pub fn finish(&self) {
        self.change_command(&[Command::Work, Command::Pause], Command::Finish);
    }

    /// Does as [`finish`](Self::finish), waits for its threads to end, and gives its last status.
    pub fn stop(mut self) -> Status {
        self.finish();
        self.join_thread();
        self.status()
    }

    fn change_command(&self, from: &[Command], to: Command) {
        self.command.send_if_modified(|command| {
            let changes = from.contains(command);
            if changes {
                *command = to;
            }
            changes
        });
    }

    fn join_thread(&mut self) {
        // The thread catches its own panics.
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.command.send_replace(Command::Quit);
        self.join_thread();
    }
}

/// As [`Worker::start`], for the job kinds in `advisors`, and with other ways to reach the server.
pub fn start_with(
    url: &JoinUrl,
    options: &Options,
    advisors: Registry,
    dialling: Dialling,
) -> Result<Worker, WorkerError> {
    let budget = with_default_float_mode(|| options.check().map(|()| Budget::new(options)))?;
    let (command, commands) = watch::channel(Command::Work);
    let status = SharedStatus::default();
    let instance = getrandom::u64().map_err(system)?.to_le_bytes();
    let meter = Meter::new(status.clone());
    let mut kinds = advisors.kinds();
    kinds.extend((options.modules && cfg!(feature = "wasm")).then_some(JobKind::MODULE));
    let context = Context {
        hello: Hello { ticket: url.ticket(), instance, kinds },
        threads: options.threads,
        advisors: AdvisorPool::new(advisors, options.threads, Arc::clone(&meter.effort)).into(),
        compiler: Arc::new(Semaphore::new(1)),
        holdings: Holdings { budget, modules: ModuleCache::new(options.max_memory) },
        started_at: Instant::now(),
        meter,
        status: status.clone(),
        commands,
    };
    let (url, low_priority, shared) = (url.clone(), options.low_priority, status.clone());
    let run = move || {
        let run = AssertUnwindSafe(|| run(Dialer::new(url, dialling), context, low_priority));
        if let Err(error) = catch_unwind(run).unwrap_or_else(|_| Err(system("its thread panicked")))
        {
            shared.enter(State::Failed(error));
        }
    };
    let thread = thread::Builder::new().name("npcgrid-worker".into());
    let thread = thread.spawn(|| with_default_float_mode(run)).map_err(system)?;
    Ok(Worker { status, command, thread: Some(thread) })
}

/// The network thread. It keeps its priority, so that a busy machine declines jobs promptly and
/// stays connected.
fn run(mut dialer: Dialer, mut context: Context, low_priority: bool) -> Result<(), WorkerError> {
    let mut runtime = Builder::new_current_thread();
    // Each advisor may have a module's job paused beside it. One more thread compiles, and one looks
    // up the server's name.
    runtime.max_blocking_threads(2 * context.threads + 2).thread_stack_size(STACK_BYTES);
    runtime.enable_all().thread_name("npcgrid-advisor");
    if low_priority {
        runtime.on_thread_start(lower_priority);
    }
    runtime.build().map_err(system)?.block_on(async {
        let mut commands = context.commands.clone();
        let result = tokio::select! {
            result = work(&mut dialer, &mut context) => result,
            _ = commands.wait_for(|&command| command == Command::Quit) => Ok(()),
        };
        dialer.close().await;
        // Said now, since the runtime may yet wait seconds for a name server.
        context.status.enter(result.map_or_else(State::Failed, |()| State::Stopped));
    });
    Ok(())
}

async fn work(dialer: &mut Dialer, context: &mut Context) -> Result<(), WorkerError> {
    let (mut outage_start, mut commands) = (Instant::now(), context.commands.clone());
    loop {
        let command = *commands.borrow_and_update();
        match command {
            Command::Work => {}
            Command::Pause => {
                context.status.enter(State::Paused);
                let _ = commands.changed().await;
                dialer.reset_backoff();
                outage_start = Instant::now();
                continue;
            }
            Command::Finish | Command::Quit => return Ok(()),
        }
        let connection = tokio::select! {
            connection = rest_and_connect(dialer, context, &mut outage_start) => connection?,
            _ = commands.changed() => continue,
        };
        let connected_at = Instant::now();
        match connection::run(&connection, context).await {
            Ok(()) => {}
            Err(Disconnect::Fatal(error)) => return Err(error),
            Err(Disconnect::Transient(cause)) => {
                context.status.report_trouble(format!("lost the server: {cause}"));
            }
        }
        if connected_at.elapsed() >= STEADY_CONNECTION {
            outage_start = Instant::now();
        }
    }
}

/// A new connection brings no new budget, so whatever is owed is paid first.
async fn rest_and_connect(
    dialer: &mut Dialer,
    context: &Context,
    outage_start: &mut Instant,
) -> Result<Connection, WorkerError> {
    let Context { holdings: Holdings { budget, .. }, started_at, status, .. } = context;
    if let Some((cap, end)) = budget.rest().filter(|&(_, end)| end > started_at.elapsed()) {
        status.enter(State::Resting(cap));
        sleep_until(*started_at + end).await;
        *outage_start = Instant::now();
    }
    status.lock().state = State::Connecting;
    dialer.connect(*outage_start, status).await
}

fn system(cause: impl ToString) -> WorkerError {
    WorkerError::System(cause.to_string())
}
