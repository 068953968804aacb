//! The threads that compute.

use std::sync::{Arc, Mutex, PoisonError};

use npcgrid_advisor::{Advisor, Registry};
use thread_priority::{ThreadPriority, set_current_thread_priority};
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;

use crate::meter::Effort;
use crate::session::Task;

/// Computes at most one job per thread at a time.
pub(crate) struct AdvisorPool {
    registry: Registry,
    /// A session counts only its own jobs, and those of an earlier connection may still be running.
    threads: Arc<Semaphore>,
    /// Kept for their scratch memory.
    idle: Mutex<Vec<Advisor>>,
    effort: Arc<Effort>,
}

impl AdvisorPool {
    pub fn new(registry: Registry, threads: usize, effort: Arc<Effort>) -> Self {
        Self {
            registry,
            threads: Arc::new(Semaphore::new(threads)),
            idle: Mutex::default(),
            effort,
        }
    }

    /// The advice, unless the advisor refuses the job.
    pub async fn advise(self: Arc<Self>, task: Task) -> Option<Vec<u8>> {
        let permit = Arc::clone(&self.threads).acquire_owned().await.ok()?;
        let computation = spawn_blocking(move || {
            let Task { kind, glimpse, blobs, .. } = task;
            let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
            let advisor = idle().pop();
            let mut advisor = advisor.unwrap_or_else(|| self.registry.advisor());
            let mut advice = Vec::new();
            let advised = self.effort.count(|| advisor.advise(kind, &glimpse, &blobs, &mut advice));
            idle().push(advisor);
            // Held until here, since the computation goes on even if its connection ends.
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
