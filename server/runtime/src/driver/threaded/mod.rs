//! The driver for real time: the grid and QUIC on one thread, the server's own advisor on another,
//! and the keeper of its tickets on a third.

mod advising;
mod guests;
mod keeper;
mod nap;
mod rounds;
mod shell;

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, SyncSender, channel, sync_channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use npcgrid_advisor::{Advisor, Registry, with_default_float_mode};
use npcgrid_grid::{Grid, GridSettings, Hindrance, MAX_COMPUTING_JOBS, Prices, Status};
use npcgrid_protocol::{Failure, Job, JobId, Outcome};
use tokio::runtime::Builder;
use tokio::sync::{Notify, mpsc};

use super::{Driver, NetworkError, ReadStatus, StatusReader, compute};
use crate::quic::{self, Door, Limits, Listener};
use crate::state::{Identity, Lock, StateDir, Store};
pub use keeper::Keeper;
use nap::Nap;
use shell::{Players, Shell};

/// The most jobs on their way to the grid's thread, and the most that were shed and not yet polled.
const MAX_QUEUED_JOBS: usize = 8192;

/// Runs jobs off the tick thread, against the monotonic clock. Dropping it joins its threads.
///
/// `submit` and `poll` only touch queues, and allocate nothing. `flush` makes the one system call that
/// wakes the grid's thread.
#[derive(Debug)]
pub struct Threaded {
    jobs: SyncSender<Arc<Job>>,
    outcomes: Receiver<Outcome>,
    players: Players,
    bell: Arc<Bell>,
    has_unflushed_jobs: bool,
    /// Jobs that found the queue full.
    shed: VecDeque<JobId>,
    gauges: Arc<Gauges>,
    threads: Vec<JoinHandle<()>>,
    /// Keeps other servers out of the state folder.
    occupancy: Option<Lock>,
}

impl Threaded {
    /// A driver that opens no port.
    pub fn local(settings: &GridSettings) -> Result<Self, NetworkError> {
        with_default_float_mode(|| Self::start(settings, None, Limits::default()))
    }

    /// A driver that also takes workers, over QUIC on the UDP port at `address`.
    pub fn listen(settings: &GridSettings, address: SocketAddr) -> Result<Self, NetworkError> {
        Self::listen_within(settings, address, Limits::default())
    }

    /// The same, with other limits on its peers.
    pub fn listen_within(
        settings: &GridSettings,
        address: SocketAddr,
        limits: Limits,
    ) -> Result<Self, NetworkError> {
        with_default_float_mode(|| {
            Self::start(settings, Some((address, Identity::generate()?, Store::default())), limits)
        })
    }

    /// As [`listen`](Self::listen), with the key and the tickets of a state folder.
    pub fn listen_with(
        settings: &GridSettings,
        address: SocketAddr,
        state: &StateDir,
    ) -> Result<Self, NetworkError> {
        let (occupancy, identity, store) = state.occupy()?;
        let mut driver = with_default_float_mode(|| {
            Self::start(settings, Some((address, identity, store)), Limits::default())
        })?;
        driver.occupancy = Some(occupancy);
        Ok(driver)
    }

    fn start(
        settings: &GridSettings,
        port: Option<(SocketAddr, Identity, Store)>,
        limits: Limits,
    ) -> Result<Self, NetworkError> {
        let grid = Grid::new(settings, Prices::default(), u64::from_le_bytes(quic::random()?));
        let grid = SharedGrid(Arc::new(Mutex::new(grid)));
        let bell = Arc::new(Bell::default());
        let (door, knocks) = Door::new(settings.open_joining());
        let open = |(address, identity, store): (_, Identity, _)| -> Result<_, NetworkError> {
            let certificate = identity.certificate_hash();
            let (listener, bound) = Listener::bind(address, identity, door.clone())?;
            let address = settings.public_address().cloned().unwrap_or_else(|| bound.into());
            let (grid, bell, door) = (grid.clone(), Arc::clone(&bell), door.clone());
            set_exams(&mut grid.lock());
            let keeper = Keeper::new(store, address, certificate, limits, grid, bell, door)?;
            if let Some(url) = keeper.public_url() {
                tracing::info!(%url, "anyone may join");
            }
            Ok((listener, keeper))
        };
        let (listener, keeper) = port.map(open).transpose()?.unzip();
        let (job_sender, jobs) = sync_channel(MAX_QUEUED_JOBS);
        // The grid bounds these: it has two for a job at most. No revocation must wait for room.
        let (outcomes, outcome_receiver) = channel();
        let players = Players::default();
        let (to_compute, compute_receiver) = sync_channel(MAX_COMPUTING_JOBS);
        let (computed_sender, computed) = mpsc::channel(MAX_COMPUTING_JOBS);
        let gauges = Gauges { grid: grid.clone(), shed: 0.into(), keeper: keeper.clone() };
        let mut driver = Self {
            jobs: job_sender,
            outcomes: outcome_receiver,
            players: players.clone(),
            bell: Arc::clone(&bell),
            has_unflushed_jobs: false,
            shed: VecDeque::with_capacity(MAX_QUEUED_JOBS),
            gauges: Arc::new(gauges),
            threads: Vec::new(),
            occupancy: None,
        };
        if let Some(keeper) = keeper {
            driver.spawn("npcgrid-keeper", move || keeper.run(&knocks))?;
        }
        let nap = Nap::default();
        let shell = Shell {
            grid,
            bell,
            door,
            nap: nap.clone(),
            jobs,
            outcomes,
            players,
            to_compute,
            computed,
        };
        driver
            .spawn("npcgrid-advisor", move || advising::run(&compute_receiver, &computed_sender))?;

        // The runtime is made on its own thread: a game that uses tokio itself could not drop it.
        let (report, started) = sync_channel(1);
        driver.spawn("npcgrid-grid", move || {
            let mut builder = Builder::new_current_thread();
            builder.enable_all().on_thread_park(move || nap.take());
            let setup = builder.build().and_then(|runtime| {
                let links = runtime.block_on(async { quic::Links::open(listener, limits) })?;
                Ok((runtime, links))
            });
            match setup {
                Ok((runtime, links)) => {
                    drop(report);
                    runtime.block_on(shell.run(links));
                }
                Err(error) => drop(report.send(error)),
            }
        })?;
        started.recv().map_or(Ok(driver), |error| Err(NetworkError::System(error)))
    }

    fn spawn(
        &mut self,
        name: &str,
        run: impl FnOnce() + Send + 'static,
    ) -> Result<(), NetworkError> {
        let thread =
            thread::Builder::new().name(name.into()).spawn(|| with_default_float_mode(run));
        self.threads.push(thread.map_err(NetworkError::System)?);
        Ok(())
    }
}

/// The right answers are this build's, since it is this build that will referee.
fn set_exams(grid: &mut Grid) {
    let mut advisor = Advisor::new();
    for job in Registry::built_in().exams() {
        if let Some(computed) = compute(&mut advisor, &job) {
            grid.add_exam(job, computed.advice);
        }
    }
}

impl Driver for Threaded {
    fn submit(&mut self, _now: Duration, job: Arc<Job>) {
        let id = job.id;
        self.has_unflushed_jobs = true;
        if self.jobs.try_send(job).is_err() {
            self.gauges.shed.fetch_add(1, Ordering::Relaxed);
            // Beyond this a job gets no outcome, and the engine gives up on it at its deadline.
            if self.shed.len() < MAX_QUEUED_JOBS {
                self.shed.push_back(id);
            }
        }
    }

    fn flush(&mut self) {
        if std::mem::take(&mut self.has_unflushed_jobs) {
            self.bell.ring.notify_one();
        }
    }

    fn poll(&mut self, _now: Duration) -> Option<Outcome> {
        let shed = self.shed.pop_front().map(|id| Outcome::Failed { id, failure: Failure::Shed });
        shed.or_else(|| self.outcomes.try_recv().ok())
    }

    fn poll_players(&mut self) -> Option<Arc<[u64]>> {
        self.players.try_lock().ok()?.take()
    }

    fn status(&self) -> Status {
        self.gauges.status()
    }

    fn status_reader(&self) -> Option<StatusReader> {
        Some(self.gauges.clone())
    }

    fn keeper(&self) -> Option<&Keeper> {
        self.gauges.keeper.as_ref()
    }
}

impl Drop for Threaded {
    fn drop(&mut self) {
        self.bell.is_stopping.store(true, Ordering::Release);
        self.bell.ring.notify_one();
        self.gauges.keeper.iter().for_each(|keeper| keeper.wake());
        for thread in self.threads.drain(..) {
            // A thread that panicked has said so itself.
            let _ = thread.join();
        }
        self.gauges.keeper.iter().for_each(|keeper| keeper.finish());
    }
}

/// What a status is read from.
#[derive(Debug)]
struct Gauges {
    grid: SharedGrid,
    /// Jobs that never reached the grid.
    shed: AtomicU64,
    /// There is none without a port.
    keeper: Option<Keeper>,
}

impl ReadStatus for Gauges {
    fn status(&self) -> Status {
        let mut status = self.grid.lock().status();
        status.jobs.shed += self.shed.load(Ordering::Relaxed);
        match &self.keeper {
            Some(keeper) => status.state_fault = keeper.fault(),
            None => status.hindrance = Some(Hindrance::NoPort),
        }
        status
    }
}

/// Wakes the grid's thread, to take jobs or to stop. Unlike tokio's channels it never allocates.
#[derive(Debug, Default)]
struct Bell {
    ring: Notify,
    is_stopping: AtomicBool,
}

/// The grid, which other threads lock only to read the status or to change a ticket.
#[derive(Debug, Clone)]
struct SharedGrid(Arc<Mutex<Grid>>);

impl SharedGrid {
    /// A panic on the grid's thread must not take the game down with it.
    fn lock(&self) -> MutexGuard<'_, Grid> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
