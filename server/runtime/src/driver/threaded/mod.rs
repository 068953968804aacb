//! The driver for real time: the grid and QUIC on one thread, and the ticket store on another. The
//! server's own advisor has `advisor_threads`, and the game's modules as many.

mod advisor_thread;
mod grid_thread;
mod guests;
mod idle_sleep;
mod job_queue;
mod module_thread;
mod status_source;
mod store_thread;
mod tickets;

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::TrySendError::{Disconnected, Full};
use std::sync::mpsc::{Receiver, SyncSender, channel, sync_channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use npcgrid_advisor::{Registry, with_default_float_mode};
use npcgrid_grid::{Greeter, Grid, GridSettings, Limits, MAX_COMPUTING_JOBS, Prices, Status};
use npcgrid_protocol::module::{Module, STACK_BYTES};
use npcgrid_protocol::{Failure, Job, JobId, JobKind, Outcome};
use tokio::runtime::Builder;
use tokio::sync::{Notify, mpsc};

use super::{Driver, ReadStatus, StatusReader, compute};
use crate::NetworkError;
use crate::quic::{self, Listener, TicketIndex};
use crate::state::{Identity, Lock, StateDir, Store};
use grid_thread::{GridThread, Players};
use guests::Guests;
use idle_sleep::IdleSleep;
use job_queue::JobQueue;
use module_thread::Runs;
use status_source::StatusSource;
pub use tickets::SharedTickets;

/// The most built-in jobs on their way to the grid's thread, and the most jobs of modules.
const MAX_QUEUED_JOBS: usize = 8192;

/// Runs jobs off the tick thread, against the monotonic clock. Dropping it joins its threads.
///
/// `submit` and `poll` only touch queues, and allocate nothing. `flush` makes the one system call that
/// wakes the grid's thread.
#[derive(Debug)]
pub struct Threaded {
    jobs: SyncSender<Arc<Job>>,
    /// Apart, so that no flood of them sheds a route.
    module_jobs: SyncSender<Arc<Job>>,
    outcomes: Receiver<Outcome>,
    players: Players,
    wakeup: Arc<Wakeup>,
    has_unflushed_jobs: bool,
    /// Jobs that found their queue full.
    shed: VecDeque<(JobId, Failure)>,
    source: Arc<StatusSource>,
    threads: Vec<JoinHandle<()>>,
    /// Keeps other servers out of the state folder.
    occupancy: Option<Lock>,
}

impl Threaded {
    /// A driver that computes the job kinds of `advisors`, and opens no port.
    pub fn local(settings: &GridSettings, advisors: Registry) -> Result<Self, NetworkError> {
        with_default_float_mode(|| Self::start(settings, advisors, None, Limits::default()))
    }

    /// A driver that also takes workers, over QUIC on the UDP port at `address`.
    pub fn listen(
        settings: &GridSettings,
        advisors: Registry,
        address: SocketAddr,
        limits: Limits,
    ) -> Result<Self, NetworkError> {
        let port = Some((address, Identity::generate()?, Store::default()));
        with_default_float_mode(|| Self::start(settings, advisors, port, limits))
    }

    /// As [`listen`](Self::listen), with the key and the tickets of a state folder.
    pub fn listen_with(
        settings: &GridSettings,
        advisors: Registry,
        address: SocketAddr,
        state: &StateDir,
    ) -> Result<Self, NetworkError> {
        let (occupancy, identity, store) = state.occupy()?;
        let (port, limits) = (Some((address, identity, store)), Limits::default());
        let mut driver = with_default_float_mode(|| Self::start(settings, advisors, port, limits))?;
        driver.occupancy = Some(occupancy);
        Ok(driver)
    }

    fn start(
        settings: &GridSettings,
        advisors: Registry,
        port: Option<(SocketAddr, Identity, Store)>,
        limits: Limits,
    ) -> Result<Self, NetworkError> {
        let mut grid = Grid::new(settings, Prices::default(), u64::from_le_bytes(quic::random()?));
        grid.set_limits(limits);
        let kinds = [advisors.kinds(), vec![JobKind::MODULE]].concat();
        let greeter = Greeter { kinds, admits_guests: settings.open_joining() };
        let grid = SharedGrid(Arc::new(Mutex::new(grid)));
        let wakeup = Arc::new(Wakeup::default());
        let (index, requests) = TicketIndex::new();
        let open = |(address, identity, store): (_, Identity, _)| -> Result<_, NetworkError> {
            let certificate = identity.certificate_hash();
            let (listener, bound) = Listener::bind(address, identity, index.clone())?;
            let address = settings.public_address().cloned().unwrap_or_else(|| bound.into());
            let (grid, wakeup, index) = (grid.clone(), Arc::clone(&wakeup), index.clone());
            set_exams(&mut grid.lock(), &advisors);
            let guests = greeter.admits_guests.then(|| Guests::new(limits.remembered_sites));
            let tickets =
                SharedTickets::new(store, address, certificate, guests, grid, wakeup, index)?;
            if let Some(url) = tickets.public_url() {
                tracing::info!(%url, "anyone may join");
            }
            Ok((listener, tickets))
        };
        let (listener, tickets) = port.map(open).transpose()?.unzip();
        let (job_sender, jobs) = sync_channel(MAX_QUEUED_JOBS);
        let (module_job_sender, module_jobs) = sync_channel(MAX_QUEUED_JOBS);
        // The grid bounds these: it has two for a job at most. No revocation must wait for room.
        let (outcomes, outcome_receiver) = channel();
        let players = Players::default();
        let (to_compute, compute_receiver) = sync_channel(MAX_COMPUTING_JOBS);
        let (computed_sender, computed) = mpsc::channel(MAX_COMPUTING_JOBS);
        let ((to_run, tasks), (finished_sender, finished)) = (channel(), mpsc::unbounded_channel());
        let source = StatusSource {
            grid: grid.clone(),
            shed: 0.into(),
            overflow: Mutex::default(),
            tickets: tickets.clone(),
        };
        let mut driver = Self {
            jobs: job_sender,
            module_jobs: module_job_sender,
            outcomes: outcome_receiver,
            players: players.clone(),
            wakeup: Arc::clone(&wakeup),
            has_unflushed_jobs: false,
            shed: VecDeque::with_capacity(MAX_QUEUED_JOBS),
            source: Arc::new(source),
            threads: Vec::new(),
            occupancy: None,
        };
        if let Some(tickets) = tickets {
            driver.spawn("npcgrid-store", move || tickets.run(&requests))?;
        }
        let idle_sleep = IdleSleep::default();
        let grid_thread = GridThread {
            grid,
            wakeup,
            index,
            idle_sleep: idle_sleep.clone(),
            jobs,
            module_jobs,
            outcomes,
            players,
            to_compute,
            computed,
            runs: Runs::new(to_run),
            finished,
        };
        let (tasks, to_compute) = (JobQueue::new(tasks), JobQueue::new(compute_receiver));
        for _ in 0..settings.advisor_threads() {
            let (tasks, finished) = (Arc::clone(&tasks), finished_sender.clone());
            driver.spawn("npcgrid-module", move || module_thread::run(&tasks, &finished))?;
            let (advisors, jobs) = (advisors.clone(), Arc::clone(&to_compute));
            let computed = computed_sender.clone();
            driver.spawn("npcgrid-advisor", move || {
                advisor_thread::run(&advisors, &jobs, &computed);
            })?;
        }

        // The runtime is made on its own thread: a game that uses tokio itself could not drop it.
        let (report, started) = sync_channel(1);
        driver.spawn("npcgrid-grid", move || {
            let mut builder = Builder::new_current_thread();
            builder.enable_all().on_thread_park(move || idle_sleep.sleep());
            let setup = builder.build().and_then(|runtime| {
                let links =
                    runtime.block_on(async { quic::Links::open(listener, greeter, limits) })?;
                Ok((runtime, links))
            });
            match setup {
                Ok((runtime, links)) => {
                    drop(report);
                    runtime.block_on(grid_thread.run(links));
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
        let builder = thread::Builder::new().name(name.into()).stack_size(STACK_BYTES);
        let thread = builder.spawn(|| with_default_float_mode(run));
        self.threads.push(thread.map_err(NetworkError::System)?);
        Ok(())
    }
}

/// The right answers are this build's, since it is this build that will referee.
fn set_exams(grid: &mut Grid, advisors: &Registry) {
    let mut advisor = advisors.advisor();
    for job in advisors.exams() {
        if let Some(computed) = compute(&mut advisor, &job) {
            grid.add_exam(job, computed.advice);
        }
    }
}

impl Driver for Threaded {
    fn submit(&mut self, _now: Duration, job: Arc<Job>) {
        self.has_unflushed_jobs = true;
        let queue = if job.module.is_some() { &self.module_jobs } else { &self.jobs };
        let Err(Full(job) | Disconnected(job)) = queue.try_send(job) else { return };
        if let Some(module) = &job.module {
            *self.source.overflow().entry(module.manifest.name.clone()).or_default() += 1;
            self.shed.push_back((job.id, Failure::QueueFull));
        } else {
            self.source.shed.fetch_add(1, Ordering::Relaxed);
            self.shed.push_back((job.id, Failure::Shed));
        }
    }

    fn set_modules(&mut self, modules: &[Arc<Module>]) {
        self.source.grid.lock().set_modules(modules);
        self.wakeup.notify.notify_one();
    }

    fn flush(&mut self) {
        if std::mem::take(&mut self.has_unflushed_jobs) {
            self.wakeup.notify.notify_one();
        }
    }

    fn poll(&mut self, _now: Duration) -> Option<Outcome> {
        let shed = self.shed.pop_front().map(|(id, failure)| Outcome::Failed { id, failure });
        shed.or_else(|| self.outcomes.try_recv().ok())
    }

    fn poll_players(&mut self) -> Option<Arc<[u64]>> {
        self.players.try_lock().ok()?.take()
    }

    fn status(&self) -> Status {
        self.source.status()
    }

    fn status_reader(&self) -> Option<StatusReader> {
        Some(self.source.clone())
    }

    fn has_threads(&self) -> bool {
        true
    }

    fn tickets(&self) -> Option<&SharedTickets> {
        self.source.tickets.as_ref()
    }
}

impl Drop for Threaded {
    fn drop(&mut self) {
        self.wakeup.is_stopping.store(true, Ordering::Release);
        self.wakeup.notify.notify_one();
        self.source.tickets.iter().for_each(|tickets| tickets.wake());
        for thread in self.threads.drain(..) {
            // A thread that panicked has said so itself.
            let _ = thread.join();
        }
        self.source.tickets.iter().for_each(|tickets| tickets.finish());
    }
}

/// Wakes the grid's thread, to take jobs or to stop. Unlike tokio's channels it never allocates.
#[derive(Debug, Default)]
struct Wakeup {
    notify: Notify,
    is_stopping: AtomicBool,
}

/// The grid, which other threads lock only to read the status, or to change a ticket or the modules.
#[derive(Debug, Clone)]
struct SharedGrid(Arc<Mutex<Grid>>);

impl SharedGrid {
    /// A panic on the grid's thread must not take the game down with it.
    fn lock(&self) -> MutexGuard<'_, Grid> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
