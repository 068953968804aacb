//! Lets a game run as fast as the server's advisor thread keeps up, and no faster.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use cpu_time::{ProcessTime, ThreadTime};
use npcgrid::{Server, Status};
use npcgrid_advisor::Registry;
use npcgrid_protocol::{Job, Outcome};
use npcgrid_runtime::drivers::{Driver, Threaded, with_driver};

use crate::game::{Setup, failed_jobs};

const POLL_INTERVAL: Duration = Duration::from_micros(250);
/// Beyond any job's deadline.
const PATIENCE: Duration = Duration::from_secs(120);

/// Waits between ticks until every job has ended.
///
/// Advice then takes effect a tick after its glimpse, as on a server that runs in real time with a
/// core to spare, whether the game is small enough to race ahead or too large for real time.
#[derive(Debug)]
pub struct Pacer {
    submitted: Arc<AtomicU64>,
}

impl Pacer {
    /// A server with the driver and the threads of [`Server::local`], and the pacer for it.
    pub fn local_server(setup: &Setup) -> Result<(Server, Self)> {
        let (settings, submitted) = (setup.settings()?, Arc::default());
        let driver = Threaded::local(&setup.grid_settings()?, Registry::built_in())?;
        let counted =
            Counted { driver, submitted: Arc::clone(&submitted), polled: 0, due: 0, flushed: 0 };
        Ok((with_driver(&settings, Box::new(counted)), Self { submitted }))
    }

    /// Returns when `server` has no job under way.
    pub fn wait(&self, server: &Server) -> Result<()> {
        let started = Instant::now();
        loop {
            let jobs = server.status().jobs;
            if jobs.local + failed_jobs(&jobs) >= self.submitted.load(Relaxed) {
                return Ok(());
            }
            ensure!(started.elapsed() < PATIENCE, "the server's advisor has stopped answering");
            thread::sleep(POLL_INTERVAL);
        }
    }
}

/// Counts the jobs begun, which a status does not, and keeps a quick outcome from the tick of its
/// own job, so that a run does not depend on how its threads were scheduled.
#[derive(Debug)]
struct Counted {
    driver: Threaded,
    submitted: Arc<AtomicU64>,
    /// The jobs of all ticks so far, and of all but the last.
    flushed: u64,
    due: u64,
    polled: u64,
}

impl Driver for Counted {
    fn submit(&mut self, now: Duration, job: Arc<Job>) {
        self.submitted.fetch_add(1, Relaxed);
        self.driver.submit(now, job);
    }

    fn flush(&mut self) {
        self.due = std::mem::replace(&mut self.flushed, self.submitted.load(Relaxed));
        self.driver.flush();
    }

    fn poll(&mut self, now: Duration) -> Option<Outcome> {
        if self.polled == self.due {
            return None;
        }
        self.polled += 1;
        // A job counts as ended a moment before its outcome is queued.
        (0..PATIENCE.div_duration_f64(POLL_INTERVAL) as u32).find_map(|_| {
            self.driver.poll(now).or_else(|| {
                thread::sleep(POLL_INTERVAL);
                None
            })
        })
    }

    fn status(&self) -> Status {
        self.driver.status()
    }
}

/// The CPU time of the whole process but the calling thread.
pub(super) fn other_threads_cpu() -> Duration {
    ProcessTime::now().as_duration().saturating_sub(ThreadTime::now().as_duration())
}
