//! A running worker: its thread, and its round of connecting and serving.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use npcgrid_advisor::{Registry, with_default_float_mode};
use npcgrid_protocol::link::Hello;
use npcgrid_protocol::url::UrlParts;
use quinn::Connection;
use tokio::runtime::Builder;
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

use crate::advisors::{Advisors, lower_priority};
use crate::dial::Dialer;
use crate::error::Ending;
use crate::meter::Meter;
use crate::session::{self, Workshop};
use crate::status::SharedStatus;
use crate::{JoinUrl, Options, State, Status, WorkerError};

/// A connection that ends sooner, as when the server is full, does not reset the back-off.
const STEADY_CONNECTION: Duration = Duration::from_secs(5);

/// What the worker's owner wants of it. There is no way back from the last two.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wish {
    Work,
    Pause,
    Finish,
    Quit,
}

/// A worker on background threads. Only [`stop`](Self::stop) and dropping it ever wait.
///
/// Dropping it abandons the jobs that it holds, tells the server, and joins its threads.
#[derive(Debug)]
pub struct Worker {
    status: SharedStatus,
    wish: watch::Sender<Wish>,
    thread: Option<JoinHandle<()>>,
}

impl Worker {
    /// Starts to work for the server at `url`, without waiting to reach it.
    pub fn start(url: &JoinUrl, options: &Options) -> Result<Self, WorkerError> {
        with_default_float_mode(|| options.check())?;
        let (wish, wishes) = watch::channel(Wish::Work);
        let status = SharedStatus::default();
        let run = {
            let (url, options, status) = (url.clone(), options.clone(), status.clone());
            move || {
                let result = catch_unwind(AssertUnwindSafe(|| run(url, &options, &status, wishes)));
                if let Err(error) = result.unwrap_or_else(|_| Err(system("its thread panicked"))) {
                    status.enter(State::Failed(error));
                }
            }
        };
        let thread = thread::Builder::new().name("npcgrid-worker".into());
        let thread = thread.spawn(|| with_default_float_mode(run));
        Ok(Self { status, wish, thread: Some(thread.map_err(system)?) })
    }

    /// What it is doing, and what it has done. It is cheap enough to call every frame.
    pub fn status(&self) -> Status {
        self.status.lock().clone()
    }

    /// Has it finish its jobs and leave the server. Once [`State::Paused`], it uses no CPU or network.
    pub fn pause(&self) {
        self.change_wish(&[Wish::Work], Wish::Pause);
    }

    /// Has a paused worker join again.
    pub fn resume(&self) {
        self.change_wish(&[Wish::Pause], Wish::Work);
    }

    /// Has it finish its jobs, for at most five seconds, and leave for good: [`State::Stopped`].
    pub fn finish(&self) {
        self.change_wish(&[Wish::Work, Wish::Pause], Wish::Finish);
    }

    /// Does as [`finish`](Self::finish), waits for its threads to end, and gives its last status.
    pub fn stop(mut self) -> Status {
        self.finish();
        self.join_thread();
        self.status()
    }

    fn change_wish(&self, from: &[Wish], to: Wish) {
        self.wish.send_if_modified(|wish| {
            let changes = from.contains(wish);
            if changes {
                *wish = to;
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
        self.wish.send_replace(Wish::Quit);
        self.join_thread();
    }
}

/// The network thread. It keeps its priority, so that a busy machine declines jobs promptly and
/// stays connected.
fn run(
    url: JoinUrl,
    options: &Options,
    status: &SharedStatus,
    mut wishes: watch::Receiver<Wish>,
) -> Result<(), WorkerError> {
    let instance = getrandom::u64().map_err(system)?.to_le_bytes();
    let hello = Hello { ticket: url.ticket(), instance, kinds: Registry::built_in().kinds() };
    let meter = Meter::new(options, status.clone());
    let advisors = Advisors::new(options.threads, Arc::clone(&meter.effort));
    let workshop = Arc::new(Workshop { hello, advisors, meter, status: status.clone() });

    let mut runtime = Builder::new_current_thread();
    // One more than the advisors, to look up the server's name.
    runtime.enable_all().thread_name("npcgrid-advisor").max_blocking_threads(options.threads + 1);
    if options.low_priority {
        runtime.on_thread_start(lower_priority);
    }
    runtime.build().map_err(system)?.block_on(async {
        let mut dialer = Dialer::new(url, options.dialling.clone());
        let result = tokio::select! {
            result = work(&mut dialer, &workshop, wishes.clone()) => result,
            _ = wishes.wait_for(|&wish| wish == Wish::Quit) => Ok(()),
        };
        dialer.hang_up().await;
        // Said now, since the runtime may yet wait seconds for a name server.
        status.enter(result.map_or_else(State::Failed, |()| State::Stopped));
    });
    Ok(())
}

async fn work(
    dialer: &mut Dialer,
    workshop: &Arc<Workshop>,
    mut wishes: watch::Receiver<Wish>,
) -> Result<(), WorkerError> {
    let mut outage_start = Instant::now();
    loop {
        let wish = *wishes.borrow_and_update();
        match wish {
            Wish::Work => {}
            Wish::Pause => {
                workshop.status.enter(State::Paused);
                let _ = wishes.changed().await;
                dialer.hurry();
                outage_start = Instant::now();
                continue;
            }
            Wish::Finish | Wish::Quit => return Ok(()),
        }
        let connection = tokio::select! {
            connection = rest_and_connect(dialer, workshop, &mut outage_start) => connection?,
            _ = wishes.changed() => continue,
        };
        let connected_at = Instant::now();
        match session::run(&connection, workshop, &mut wishes).await {
            Ok(()) => {}
            Err(Ending::Final(error)) => return Err(error),
            Err(Ending::Passing(cause)) => {
                workshop.status.report_trouble(format!("lost the server: {cause}"));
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
    workshop: &Workshop,
    outage_start: &mut Instant,
) -> Result<Connection, WorkerError> {
    let rest = workshop.meter.budget().rest();
    if let Some((cap, end)) = rest.filter(|&(_, end)| Instant::from(end) > Instant::now()) {
        workshop.status.enter(State::Resting(cap));
        sleep_until(end.into()).await;
        *outage_start = Instant::now();
    }
    workshop.status.lock().state = State::Connecting;
    dialer.connect(*outage_start, &workshop.status).await
}

fn system(cause: impl ToString) -> WorkerError {
    WorkerError::System(cause.to_string())
}
