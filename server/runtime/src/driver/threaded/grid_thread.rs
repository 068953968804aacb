//! The loop on the grid's thread: events into the grid, its actions and outcomes out.

use std::pin::pin;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, Sender, SyncSender};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use npcgrid_grid::Action;
use npcgrid_protocol::{Job, Outcome};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

use super::advisor_thread::{Batch, thread_cpu};
use super::module_thread::{Finished, Runs};
use super::{IdleSleep, MAX_QUEUED_JOBS, SharedGrid, Wakeup};
use crate::quic::{Event, Links, Reply, TicketIndex};

/// How often the grid hears what links can carry, besides those that it has just sent on.
const PATH_INTERVAL: Duration = Duration::from_millis(200);
/// How often it hears what the threads have spent.
const CPU_INTERVAL: Duration = Duration::from_secs(1);

/// The players whose workers are connected, from a change until the next tick takes them.
pub(super) type Players = Arc<Mutex<Option<Arc<[u64]>>>>;

pub(super) struct GridThread {
    pub grid: SharedGrid,
    pub wakeup: Arc<Wakeup>,
    pub index: TicketIndex,
    pub idle_sleep: IdleSleep,
    pub jobs: Receiver<Arc<Job>>,
    pub module_jobs: Receiver<Arc<Job>>,
    pub outcomes: Sender<Outcome>,
    pub players: Players,
    pub to_compute: SyncSender<Arc<Job>>,
    pub computed: mpsc::Receiver<Batch>,
    pub runs: Runs,
    pub finished: mpsc::UnboundedReceiver<Finished>,
}

impl GridThread {
    /// Runs until the driver is dropped.
    pub async fn run(mut self, mut links: Links) {
        let start = Instant::now();
        let mut timer = pin!(sleep_until(start));
        let (mut timer_at, mut paths_at) = (None, Duration::ZERO);
        let (mut advisor_cpu, mut cpu_at) = (Duration::ZERO, Duration::ZERO);
        while !self.wakeup.is_stopping.load(Ordering::Acquire) {
            tokio::select! {
                () = self.wakeup.notify.notified() => {
                    let (mut grid, now) = (self.grid.lock(), start.elapsed());
                    if now >= paths_at + PATH_INTERVAL {
                        paths_at = now;
                        for (worker, path) in links.some_paths() {
                            grid.handle_path(now, worker, path);
                        }
                    }
                    if now >= cpu_at + CPU_INTERVAL {
                        cpu_at = now;
                        grid.handle_cpu(now, thread_cpu(), advisor_cpu, links.handshakes());
                    }
                    // Jobs may have lost their workers with a ticket.
                    grid.handle_timeout(now);
                    let queues = [&self.jobs, &self.module_jobs];
                    for job in queues.into_iter().flat_map(|it| it.try_iter().take(MAX_QUEUED_JOBS)) {
                        grid.handle_job(now, job);
                    }
                }
                Some(batch) = self.computed.recv() => {
                    let (mut grid, now) = (self.grid.lock(), start.elapsed());
                    advisor_cpu += batch.cpu;
                    for (id, computed) in batch.jobs {
                        grid.handle_computed(now, id, computed);
                    }
                }
                Some((id, run, cpu)) = self.finished.recv() => {
                    self.runs.finish(id);
                    self.grid.lock().handle_run(start.elapsed(), id, run, cpu);
                }
                event = links.next_event() => self.handle(start.elapsed(), event, &mut links),
                () = &mut timer, if timer_at.is_some() => {
                    timer_at = None;
                    self.grid.lock().handle_timeout(start.elapsed());
                }
            }
            // Nearly every reply moves the timeout later. Waking early now and then is cheaper than
            // following it.
            if let Some(at) = self.drain(start.elapsed(), &mut links)
                && timer_at.is_none_or(|timer_at| at < timer_at)
                && let Some(instant) = start.checked_add(at)
            {
                timer_at = Some(at);
                timer.as_mut().reset(instant);
            }
        }
        links.close().await;
    }

    fn handle(&self, now: Duration, event: Event, links: &mut Links) {
        let mut grid = self.grid.lock();
        match event {
            Event::Arrived(pending) => {
                let admission = grid.handle_arrival(now, &pending.arrival);
                links.receive(pending, admission);
            }
            Event::Replied { worker, id, reply, .. } => match reply {
                Reply::BuiltIn(advice) => grid.handle_reply(now, worker, id, advice),
                Reply::Module(bytes) => grid.handle_run_reply(now, worker, id, &bytes),
            },
            Event::Uploaded(worker, reply) => grid.handle_upload_reply(now, worker, &reply),
            Event::Left(worker) => grid.handle_leave(now, worker),
        }
    }

    /// Does what the grid asks, and returns its next timeout.
    fn drain(&mut self, now: Duration, links: &mut Links) -> Option<Duration> {
        let mut grid = self.grid.lock();
        self.idle_sleep.fit(grid.egress_per_ticket());
        if grid.has_convictions() {
            self.index.request_refresh();
        }
        while let Some(action) = grid.poll_action() {
            match action {
                Action::Send(dispatch) => {
                    if let Some(path) = links.path(dispatch.worker) {
                        grid.handle_path(now, dispatch.worker, path);
                    }
                    links.send(dispatch);
                }
                Action::Cancel { worker, id } => links.cancel(worker, id),
                // The queue has room for all that the grid can have outstanding.
                Action::Compute(job) => drop(self.to_compute.try_send(job)),
                Action::Run(job) => self.runs.start(job),
                Action::Stop(id) => self.runs.stop(id),
                Action::Upload(worker, request) => links.upload(worker, request),
                Action::Dismiss(worker, why) => links.dismiss(worker, why),
            }
        }
        while let Some(outcome) = grid.poll_outcome() {
            // The game may have dropped its server.
            let _ = self.outcomes.send(outcome);
        }
        if let Some(players) = grid.poll_players() {
            *self.players.lock().unwrap_or_else(PoisonError::into_inner) = Some(players);
        }
        grid.poll_timeout()
    }
}
