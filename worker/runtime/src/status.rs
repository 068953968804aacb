//! What a worker is told to do, what it is doing, and what it has done.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::{Cap, WorkerError};

/// A worker's state, and its totals since it started.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Status {
    /// What it is doing.
    pub state: State,
    /// Why it is not connected, once a connection or an attempt at one has failed.
    pub trouble: Option<String>,
    /// While it is connecting, the longest that it now waits between attempts.
    pub retry_interval: Option<Duration>,
    /// Jobs that it computed, without the exams that open each connection.
    pub jobs: u64,
    /// Jobs that it turned down, mostly for resting or for being too busy.
    pub declined_jobs: u64,
    /// Its work, in units of about a nanosecond of one core.
    pub work: u64,
    /// The CPU time of its jobs and of its networking.
    pub cpu_time: Duration,
    /// What it received over its connections, packet headers included.
    pub bytes_received: u64,
    /// What it sent over its connections, packet headers included.
    pub bytes_sent: u64,
    /// The game's own advisors that it has been sent, each as its name and its version:
    /// `boss 5f1c03a9be72`.
    pub modules: Vec<String>,
}

/// What a worker is doing.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum State {
    /// Trying to reach the server, for the first time or again.
    #[default]
    Connecting,
    /// Joined, and computing whatever jobs come.
    Joined,
    /// Taking no jobs until it is back under this cap.
    Resting(Cap),
    /// Finishing its last jobs, to pause or to stop.
    Leaving,
    /// Away from the server until it is resumed.
    Paused,
    /// Stopped for good, as it was asked to.
    Stopped,
    /// Stopped for good, by something that trying again would not cure.
    Failed(WorkerError),
}

/// What the worker's owner wants of it. There is no way back from the last two.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Command {
    Work,
    Pause,
    Finish,
    Quit,
}

/// The status, as the worker's threads write it and its owner reads it.
#[derive(Debug, Clone, Default)]
pub(crate) struct SharedStatus(Arc<Mutex<Status>>);

impl SharedStatus {
    pub fn lock(&self) -> MutexGuard<'_, Status> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Moves to a state in which it is not trying to connect.
    pub fn enter(&self, state: State) {
        let mut status = self.lock();
        (status.state, status.trouble, status.retry_interval) = (state, None, None);
    }

    /// Notes why there is no connection, and logs it unless that would repeat the last line.
    pub fn report_trouble(&self, trouble: String) {
        // A log can block, so it is written without the lock.
        if self.lock().trouble.as_ref() != Some(&trouble) {
            tracing::warn!("{trouble}; trying again");
        }
        let mut status = self.lock();
        (status.state, status.trouble) = (State::Connecting, Some(trouble));
    }
}
