//! The lifecycle of a job: drafted, posted, then answered, failed or expired, and perhaps revoked.
//!
//! The [`Outbox`] knows the owner of each job in flight, and reports the job's end to that owner
//! exactly once. An owner keeps what it needs to read the advice, usually in a `Pool`.

mod pool;

use std::collections::{BTreeMap, VecDeque};
use std::mem;
use std::sync::Arc;
use std::time::Duration;

use npcgrid_protocol::module::Module;
use npcgrid_protocol::{
    Failure, Job, JobId, JobKind, MAX_BLOBS_PER_JOB, MAX_GLIMPSE_BYTES, Origin, Outcome, Requester,
    Whereabouts,
};

pub(crate) use self::pool::Pool;

/// There is room for this many jobs in flight from the start.
const USUAL_FLIGHTS: usize = 1024;
/// Room for the batches in which the grid withdraws old advice, so that only a ban allocates.
const USUAL_REVOCATIONS: usize = 8192;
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

/// The end of a job, as its owner hears of it.
#[derive(Debug, Clone, Copy)]
pub struct JobEnd<'a> {
    /// The job.
    pub id: JobId,
    /// The owner for which the outbox was open when the job was posted.
    pub owner: usize,
    /// Where the owner keeps the job's key: what it needs to read the advice.
    pub key_index: usize,
    /// The advice, not yet checked, and who computed it. There is none if the job failed or expired.
    pub advice: Option<(&'a [u8], Origin)>,
    /// Why there is no advice, if that is so.
    pub failure: Option<Failure>,
}

/// A job that has been posted and has not ended.
#[derive(Debug, Clone, Copy)]
struct Flight {
    /// What its owner hears if no outcome comes.
    expiry: JobEnd<'static>,
    posted: Duration,
    patience: Duration,
}

/// Numbers the jobs, queues them for the driver, and follows each to its end. A job's buffers are
/// reused once the driver lets go of it.
#[derive(Debug)]
pub struct Outbox {
    deadline: Duration,
    last_id: JobId,
    /// Who is posting, and the game time.
    sender: (usize, Duration),
    /// By rising id, and so by the time of posting.
    flights: VecDeque<Flight>,
    /// The flights that only an outcome ends. A game may ask for very many, which end in any order.
    untimed: BTreeMap<JobId, JobEnd<'static>>,
    revoked: Vec<JobId>,
    ready: VecDeque<Arc<Job>>,
    /// Oldest first, which is the likeliest to be free.
    lent: VecDeque<Arc<Job>>,
    /// Allocations whose job is out as a draft.
    shells: Vec<Arc<Job>>,
}

impl Outbox {
    /// An outbox whose jobs fail after `deadline`.
    pub fn new(deadline: Duration) -> Self {
        Self {
            deadline,
            last_id: JobId(0),
            sender: (0, Duration::ZERO),
            flights: VecDeque::with_capacity(USUAL_FLIGHTS),
            untimed: BTreeMap::new(),
            revoked: Vec::with_capacity(USUAL_REVOCATIONS),
            ready: VecDeque::new(),
            lent: VecDeque::new(),
            shells: Vec::new(),
        }
    }

    /// Counts the jobs that are posted from here on as `owner`'s, and as posted at game time `now`.
    pub fn open_for(&mut self, owner: usize, now: Duration) -> &mut Self {
        self.sender = (owner, now);
        self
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

    /// An empty job for a game's own advisor. It is not reused, since it may be large, and would
    /// keep alive a module that a reload has replaced.
    pub(crate) fn draft_for(&mut self, module: &Arc<Module>, requester: Requester) -> Job {
        self.last_id.0 += 1;
        let (id, kind, deadline) = (self.last_id, JobKind::MODULE, module.deadline);
        Job { id, kind, module: Some(Arc::clone(module)), deadline, requester, ..Job::default() }
    }

    /// Queues a finished draft for the driver. Its end will be reported with `key_index`, at the
    /// latest when its deadline has passed in game time.
    pub fn post(&mut self, job: Job, key_index: usize) {
        self.post_with_patience(job, key_index, self.deadline);
    }

    /// The same for a job whose advice is worth waiting for past the deadline.
    pub(crate) fn post_with_patience(&mut self, job: Job, key_index: usize, patience: Duration) {
        let (expiry, posted) = (self.queue(job, key_index), self.sender.1);
        // Drafts may be posted in another order than they were numbered in.
        let place = self.flights.partition_point(|flight| flight.expiry.id < expiry.id);
        self.flights.insert(place, Flight { expiry, posted, patience });
    }

    /// The same for a job that the driver alone ends, by its own clock.
    pub(crate) fn post_untimed(&mut self, job: Job, key_index: usize) {
        let end = self.queue(job, key_index);
        self.untimed.insert(end.id, end);
    }

    /// Hands a job on, and returns what its owner hears if no outcome comes.
    fn queue(&mut self, job: Job, key_index: usize) -> JobEnd<'static> {
        debug_assert!(job.glimpse.len() <= job.glimpse_limit());
        debug_assert!(job.blobs.len() <= MAX_BLOBS_PER_JOB);
        let (id, owner) = (job.id, self.sender.0);
        let mut shell = self.shells.pop().unwrap_or_default();
        *Arc::make_mut(&mut shell) = job;
        self.ready.push_back(shell);
        JobEnd { id, owner, key_index, advice: None, failure: Some(Failure::Late) }
    }

    /// Ends the job that `outcome` is about, unless it has ended already. A revocation is kept
    /// for `take_revoked`.
    pub fn finish<'a>(&mut self, outcome: &'a Outcome) -> Option<JobEnd<'a>> {
        let (id, advice, failure) = match outcome {
            Outcome::Accepted { id, advice, origin } => (*id, Some((&advice[..], *origin)), None),
            Outcome::Failed { id, failure } => (*id, None, Some(*failure)),
            Outcome::Revoked { id } => {
                self.revoked.push(*id);
                return None;
            }
        };
        let end = match self.find(id) {
            Some(place) => self.flights.remove(place)?.expiry,
            None => self.untimed.remove(&id)?,
        };
        Some(JobEnd { advice, failure, ..end })
    }

    /// Fails the jobs that should have ended by `now`, the oldest first.
    pub fn expire(&mut self, now: Duration, mut fail: impl FnMut(JobEnd)) {
        let mut place = 0;
        while let Some(&Flight { expiry, posted, patience }) = self.flights.get(place)
            && now.saturating_sub(posted) > self.deadline
        {
            if now - posted > patience {
                self.flights.remove(place);
                fail(expiry);
            } else {
                place += 1;
            }
        }
    }

    pub(crate) fn is_in_flight(&self, id: JobId) -> bool {
        self.find(id).is_some() || self.untimed.contains_key(&id)
    }

    fn find(&self, id: JobId) -> Option<usize> {
        self.flights.binary_search_by_key(&id, |flight| flight.expiry.id).ok()
    }

    /// If any jobs have been revoked since the last call, gives `revoke` a test for them.
    pub(crate) fn take_revoked(&mut self, revoke: impl FnOnce(&dyn Fn(JobId) -> bool)) {
        self.revoked.sort_unstable();
        if let Some((&first, &last)) = self.revoked.first().zip(self.revoked.last()) {
            // Most batches are older than any advice in use.
            revoke(&|job| {
                (first..=last).contains(&job) && self.revoked.binary_search(&job).is_ok()
            });
        }
        self.revoked.clear();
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
        if job.module.is_none() {
            self.lent.push_back(Arc::clone(&job));
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_job_ends_once_in_whatever_order_the_drafts_were_posted() {
        let mut outbox = Outbox::new(Duration::from_secs(1));
        let drafts = [(); 4].map(|()| outbox.draft(JobKind::default()));
        let ids = drafts.each_ref().map(|job| job.id);
        for (key_index, job) in drafts.into_iter().enumerate().rev() {
            outbox.post(job, key_index);
        }
        for (key_index, id) in ids.into_iter().enumerate() {
            let outcome = Outcome::Failed { id, failure: Failure::Shed };
            assert_eq!(outbox.finish(&outcome).map(|end| end.key_index), Some(key_index));
            assert!(outbox.finish(&outcome).is_none());
        }
        outbox.expire(Duration::MAX, |end| panic!("{end:?} has ended already"));
    }
}
