//! What a worker is doing, and what it has done.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::WorkerError;

/// A worker's state, and its totals since it started.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Status {
    /// What it is doing.
    pub state: State,
    /// Why it is not connected, once a connection or an attempt at one has failed.
    pub trouble: Option<String>,
    /// Jobs that it computed.
    pub jobs: u64,
    /// Jobs that it turned down, mostly for being too busy.
    pub declined_jobs: u64,
    /// Its work, in units of about a nanosecond of one core.
    pub work: u64,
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
    /// Stopped for good.
    Failed(WorkerError),
}

/// The status, as the worker's threads write it and its owner reads it.
#[derive(Debug, Clone, Default)]
pub(crate) struct SharedStatus(Arc<Mutex<Status>>);

impl SharedStatus {
    pub fn lock(&self) -> MutexGuard<'_, Status> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes why there is no connection, and logs it unless that would repeat the last line.
    pub fn report_trouble(&self, trouble: String) {
        let mut status = self.lock();
        if status.trouble.as_ref() != Some(&trouble) {
            tracing::warn!("{trouble}; trying again");
        }
        (status.state, status.trouble) = (State::Connecting, Some(trouble));
    }
}
