//! Jobs on their way out of the engine, built in recycled buffers.

use std::collections::VecDeque;
use std::mem;
use std::sync::Arc;
use std::time::Duration;

use npcgrid_protocol::{Job, JobId, JobKind, MAX_BLOBS_PER_JOB, MAX_GLIMPSE_BYTES, Whereabouts};

/// A job has room for so many players and views: one for each start of a route or NPC of a field.
const USUAL_SHOWN: usize = 128;
/// How many old jobs are tried for reuse before a new one is allocated.
const REUSE_ATTEMPTS: usize = 16;

/// Notes that `job` shows a player.
pub(crate) fn name_player(job: &mut Job, id: u64) {
    if !job.players.contains(&id) {
        job.players.push(id);
    }
}

/// How many spare jobs, or things kept for jobs, to make when all of `in_use` are.
pub(crate) fn restock_count(in_use: usize) -> usize {
    (in_use / 2).clamp(8, 256)
}

/// Numbers the jobs, queues them for the driver, and reuses each once the driver lets go of it.
#[derive(Debug)]
pub struct Outbox {
    deadline: Duration,
    last_id: JobId,
    ready: VecDeque<Arc<Job>>,
    /// Oldest first, which is the likeliest to be free.
    lent: VecDeque<Arc<Job>>,
    /// Allocations whose job is out as a draft.
    shells: Vec<Arc<Job>>,
}

impl Outbox {
    /// An outbox whose jobs fail after `deadline`.
    pub fn new(deadline: Duration) -> Self {
        let (ready, lent) = (VecDeque::new(), VecDeque::new());
        Self { deadline, last_id: JobId(0), ready, lent, shells: Vec::new() }
    }

    /// How long a job may take. Whoever waits for one gives up after this much game time.
    pub fn deadline(&self) -> Duration {
        self.deadline
    }

    /// An empty job with the next id and room for the largest glimpse, to fill in and post.
    pub fn draft(&mut self, kind: JobKind) -> Job {
        let Job { mut glimpse, mut blobs, mut players, mut views, .. } =
            self.reclaim().unwrap_or_else(|| self.restock());
        glimpse.clear();
        blobs.clear();
        players.clear();
        views.clear();
        self.last_id.0 += 1;
        let (id, deadline) = (self.last_id, self.deadline);
        Job { id, kind, glimpse, blobs, players, views, deadline, ..Job::default() }
    }

    /// Queues a finished draft for the driver.
    pub fn post(&mut self, job: Job) {
        debug_assert!(job.glimpse.len() <= MAX_GLIMPSE_BYTES);
        debug_assert!(job.blobs.len() <= MAX_BLOBS_PER_JOB);
        let mut shell = self.shells.pop().unwrap_or_default();
        *Arc::make_mut(&mut shell) = job;
        self.ready.push_back(shell);
    }

    /// Whether no job waits for the driver.
    pub(crate) fn is_empty(&self) -> bool {
        self.ready.is_empty()
    }

    /// Gives `whereabouts` to each job that waits and has none.
    pub(crate) fn enclose(&mut self, whereabouts: &Arc<Whereabouts>) {
        for job in self.ready.iter_mut().filter_map(Arc::get_mut) {
            job.whereabouts.get_or_insert_with(|| Arc::clone(whereabouts));
        }
    }

    /// Takes them from the jobs that the driver has let go of.
    pub(crate) fn release_whereabouts(&mut self) {
        self.lent.iter_mut().filter_map(Arc::get_mut).for_each(|job| job.whereabouts = None);
    }

    /// The oldest job that the driver has not yet taken.
    pub fn poll(&mut self) -> Option<Arc<Job>> {
        let job = self.ready.pop_front()?;
        self.lent.push_back(Arc::clone(&job));
        Some(job)
    }

    /// Adds half as many jobs again, so that the next busy tick finds enough, and returns one.
    #[cold]
    fn restock(&mut self) -> Job {
        let blank = || Job {
            glimpse: Vec::with_capacity(MAX_GLIMPSE_BYTES),
            players: Vec::with_capacity(USUAL_SHOWN),
            views: Vec::with_capacity(USUAL_SHOWN),
            ..Job::default()
        };
        for _ in 0..restock_count(self.lent.len() + self.ready.len()) {
            self.lent.push_front(Arc::new(blank()));
        }
        self.lent.reserve(self.ready.len() + 1);
        self.ready.reserve(self.lent.len() + 1);
        blank()
    }

    fn reclaim(&mut self) -> Option<Job> {
        for _ in 0..self.lent.len().min(REUSE_ATTEMPTS) {
            let mut shell = self.lent.pop_front()?;
            if let Some(job) = Arc::get_mut(&mut shell).map(mem::take) {
                self.shells.push(shell);
                return Some(job);
            }
            self.lent.push_back(shell);
        }
        None
    }
}
