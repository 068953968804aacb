//! A thread that computes for the local advisor and the referee.

use std::sync::Arc;
use std::time::Duration;

use cpu_time::ThreadTime;
use npcgrid_advisor::Registry;
use npcgrid_grid::Computed;
use npcgrid_protocol::{Job, JobId};
use tokio::sync::mpsc::Sender;

use super::job_queue::JobQueue;
use crate::driver::compute;

/// Results go back after about a millisecond of work. Waking the grid's thread for each would cost
/// as much as a small job does.
const BATCH_WORK: u64 = 1_000_000;

/// Jobs that were computed one after another.
pub(super) struct Batch {
    pub jobs: Vec<(JobId, Option<Computed>)>,
    /// The thread's CPU time since its last batch.
    pub cpu: Duration,
}

/// Zero where the system will not say, which leaves the prices at their least.
pub(super) fn thread_cpu() -> Duration {
    ThreadTime::try_now().map_or(Duration::ZERO, |time| time.as_duration())
}

/// Computes `jobs` until the grid's thread has gone.
pub(super) fn run(advisors: &Registry, jobs: &JobQueue<Arc<Job>>, results: &Sender<Batch>) {
    let (mut advisor, mut counted) = (advisors.advisor(), Duration::ZERO);
    while let Some(first) = jobs.next() {
        let (mut batch, mut work) = (Vec::new(), 0);
        for job in std::iter::once(first).chain(std::iter::from_fn(|| jobs.try_next())) {
            let computed = compute(&mut advisor, &job);
            work += computed.as_ref().map_or(0, |computed| u64::from(computed.work));
            batch.push((job.id, computed));
            if work >= BATCH_WORK {
                break;
            }
        }
        let cpu = thread_cpu().saturating_sub(counted);
        counted += cpu;
        if results.blocking_send(Batch { jobs: batch, cpu }).is_err() {
            return;
        }
    }
}
