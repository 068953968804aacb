//! The threads that compute, and the short queue for them.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use npcgrid_advisor::Advisor;
use npcgrid_protocol::link::Reply;
use npcgrid_protocol::{Blob, JobKind};
use tokio::sync::Semaphore;
use tokio::time::timeout;

/// A job that would wait longer for a thread is handed back, for the server to send elsewhere.
const LONGEST_WAIT: Duration = Duration::from_millis(500);

/// Computes at most one job per thread at a time, in the order of their arrival.
#[derive(Clone)]
pub(crate) struct Advisors {
    turns: Arc<Semaphore>,
    /// Kept for their scratch memory.
    idle: Arc<Mutex<Vec<Advisor>>>,
}

impl Advisors {
    pub fn new(threads: usize) -> Self {
        Self { turns: Arc::new(Semaphore::new(threads)), idle: Arc::default() }
    }

    /// The advice and the work that it took, or else the reply that declines the job.
    pub async fn advise(
        &self,
        kind: JobKind,
        glimpse: Vec<u8>,
        blobs: Vec<Blob>,
    ) -> Result<(Vec<u8>, u32), Reply<'static>> {
        let turn = timeout(LONGEST_WAIT, Arc::clone(&self.turns).acquire_owned()).await;
        let Ok(Ok(turn)) = turn else { return Err(Reply::Busy) };
        let idle = Arc::clone(&self.idle);
        let computation = tokio::task::spawn_blocking(move || {
            let idle = || idle.lock().unwrap_or_else(PoisonError::into_inner);
            let advisor = idle().pop();
            let (mut advisor, mut advice) = (advisor.unwrap_or_default(), Vec::new());
            let work = advisor.advise(kind, &glimpse, &blobs, &mut advice);
            idle().push(advisor);
            // Held until here, since the computation goes on even if its job is cancelled.
            drop(turn);
            work.inspect_err(|error| tracing::debug!(%error, "refusing a job"))
                .ok()
                .map(|work| (advice, work))
        });
        computation.await.ok().flatten().ok_or(Reply::Refused)
    }
}
