//! The thread that computes for the local advisor and the referee.

use std::sync::Arc;
use std::sync::mpsc::Receiver;

use npcgrid_advisor::Advisor;
use npcgrid_grid::Computed;
use npcgrid_protocol::{Job, JobId};
use tokio::sync::mpsc::Sender;

use crate::driver::compute;

/// Results go back after about a millisecond of work. Waking the grid's thread for each would cost
/// as much as a small job does.
const BATCH_WORK: u64 = 1_000_000;

/// Jobs that were computed one after another.
pub(super) type Batch = Vec<(JobId, Option<Computed>)>;

/// Computes `jobs` until the grid's thread has gone.
pub(super) fn run(jobs: &Receiver<Arc<Job>>, results: &Sender<Batch>) {
    let mut advisor = Advisor::new();
    while let Ok(first) = jobs.recv() {
        let (mut batch, mut work) = (Batch::new(), 0);
        for job in std::iter::once(first).chain(jobs.try_iter()) {
            let computed = compute(&mut advisor, &job);
            work += computed.as_ref().map_or(0, |computed| u64::from(computed.work));
            batch.push((job.id, computed));
            if work >= BATCH_WORK {
                break;
            }
        }
        if results.blocking_send(batch).is_err() {
            return;
        }
    }
}
