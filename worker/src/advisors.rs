//! The threads that compute, and the short queue for them.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use npcgrid_advisor::Advisor;
use npcgrid_protocol::{Blob, JobKind};
use thread_priority::{ThreadPriority, set_current_thread_priority};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use crate::meter::Effort;

/// Computes at most one job per thread at a time, in the order of their arrival.
pub(crate) struct Advisors {
    turns: Arc<Semaphore>,
    /// Kept for their scratch memory.
    idle: Arc<Mutex<Vec<Advisor>>>,
    effort: Arc<Effort>,
}

/// The right to one thread, for one job.
pub(crate) struct Turn<'a> {
    advisors: &'a Advisors,
    permit: OwnedSemaphorePermit,
}

impl Advisors {
    pub fn new(threads: usize, effort: Arc<Effort>) -> Self {
        Self { turns: Arc::new(Semaphore::new(threads)), idle: Arc::default(), effort }
    }

    /// Waits for a thread, for at most `patience`.
    pub async fn turn(&self, patience: Duration) -> Option<Turn<'_>> {
        let permit = timeout(patience, Arc::clone(&self.turns).acquire_owned()).await;
        Some(Turn { advisors: self, permit: permit.ok()?.ok()? })
    }
}

impl Turn<'_> {
    /// The advice, unless the advisor refuses the job.
    pub async fn advise(
        self,
        kind: JobKind,
        glimpse: Vec<u8>,
        blobs: Vec<Blob>,
    ) -> Option<Vec<u8>> {
        let Self { advisors, permit } = self;
        let (idle, effort) = (Arc::clone(&advisors.idle), Arc::clone(&advisors.effort));
        let computation = tokio::task::spawn_blocking(move || {
            let idle = || idle.lock().unwrap_or_else(PoisonError::into_inner);
            let advisor = idle().pop();
            let (mut advisor, mut advice) = (advisor.unwrap_or_default(), Vec::new());
            let advised = effort.count(|| advisor.advise(kind, &glimpse, &blobs, &mut advice));
            idle().push(advisor);
            // Held until here, since the computation goes on even if its job is cancelled.
            drop(permit);
            advised.inspect_err(|error| tracing::debug!(%error, "refusing a job")).ok()?;
            Some(advice)
        });
        computation.await.ok().flatten()
    }
}

/// Makes the calling thread give way to all others.
pub(crate) fn lower_priority() {
    if let Err(error) = set_current_thread_priority(ThreadPriority::Min) {
        tracing::warn!(%error, "computing at normal priority, since the system refused a lower one");
    }
}
