//! Sends players' batches out as jobs, and brings their counts back exactly once.
//!
//! A job is forgotten at its first outcome, and a journal takes counts only from the one job that it
//! is waiting for. So no duplicate, late answer or reused id can add a count.

use std::collections::VecDeque;
use std::time::Duration;

use npcgrid_protocol::mining::{MiningGlimpse, take_counts};
use npcgrid_protocol::wire::{self, Packed, WireError, require};
use npcgrid_protocol::{JobId, JobKind, Origin, Outcome};

use super::players::Players;
use super::recount::Recounter;
use super::tree::Scratch;
use crate::outbox::Outbox;
use crate::rules::PredictionRules;

/// How long batches wait for others to share a job with.
const GATHERING: Wait = Wait { time: Duration::from_millis(250), ticks: 16 };
const MAX_PLAYERS_PER_JOB: usize = 32;
const MAX_JOBS_PER_TICK: usize = 32;
const MAX_JOBS_OUT: usize = 1024;
/// After this many failures in a row, one job is tried each [`PROBING`] until one succeeds.
const PATIENCE: u32 = 8;
const PROBING: Wait = Wait { time: Duration::from_secs(1), ticks: 64 };
/// In the units of [`Job::work`](npcgrid_protocol::Job::work), for each pattern that there may be.
const WORK_PER_PATTERN: usize = 30;

/// A time or a number of ticks, whichever is over first: in a game of turns, no time passes.
#[derive(Debug, Clone, Copy)]
struct Wait {
    time: Duration,
    ticks: u32,
}

/// A job that is out.
#[derive(Debug)]
struct Errand {
    job: JobId,
    given_up_at: Duration,
    /// Whose batches it has, and how many of each.
    shares: [(u64, usize); MAX_PLAYERS_PER_JOB],
    share_count: usize,
}

impl Errand {
    fn shares(&self) -> &[(u64, usize)] {
        &self.shares[..self.share_count]
    }
}

#[derive(Debug, Default)]
pub(super) struct Mining {
    /// Oldest first.
    errands: VecDeque<Errand>,
    last_posted_at: Option<Duration>,
    ticks_since_post: u32,
    failures_in_a_row: u32,
    recounter: Recounter,
    moves: Vec<u8>,
    scratch: Scratch,
}

impl Mining {
    /// Gives up on the jobs that are overdue, and posts those that are due.
    pub(super) fn dispatch(
        &mut self,
        rules: &PredictionRules,
        players: &mut Players,
        now: Duration,
        outbox: &mut Outbox,
    ) {
        while self.errands.front().is_some_and(|errand| errand.given_up_at < now)
            && let Some(errand) = self.errands.pop_front()
        {
            self.fail(players, &errand);
        }
        self.ticks_since_post = self.ticks_since_post.saturating_add(1);
        for _ in 0..MAX_JOBS_PER_TICK {
            let is_time = match self.failures_in_a_row {
                PATIENCE.. => self.has_waited(PROBING, now),
                _ => self.has_waited(GATHERING, now) || players.queue.len() >= MAX_PLAYERS_PER_JOB,
            };
            if !is_time || self.errands.len() >= MAX_JOBS_OUT || !has_a_taker(players) {
                break;
            }
            self.post(rules, players, now, outbox);
        }
    }

    fn has_waited(&self, wait: Wait, now: Duration) -> bool {
        self.ticks_since_post >= wait.ticks
            || self.last_posted_at.is_none_or(|at| now - at >= wait.time)
    }

    fn post(
        &mut self,
        rules: &PredictionRules,
        players: &mut Players,
        now: Duration,
        outbox: &mut Outbox,
    ) {
        let (recipe, mut job) = (rules.recipe, outbox.draft(JobKind::MINING));
        // An outcome may come at the very deadline, and by another clock than the game's.
        let given_up_at = now.saturating_add(2 * outbox.deadline());
        let mut errand = Errand { job: job.id, given_up_at, shares: [(0, 0); _], share_count: 0 };
        let mut room = recipe.most_batches();
        self.moves.clear();
        while room > 0
            && errand.share_count < MAX_PLAYERS_PER_JOB
            && let Some(id) = players.queue.pop_front()
        {
            let Some(learner) = players.learners.get_mut(&id).filter(|it| it.is_queued) else {
                continue;
            };
            learner.is_queued = false;
            let batches = learner.journal.ask(recipe, job.id, room);
            let count = batches.len() / recipe.batch_bytes();
            self.moves.extend_from_slice(batches);
            errand.shares[errand.share_count] = (id, count);
            errand.share_count += 1;
            room -= count;
            job.players.push(id);
        }
        wire::encode(&MiningGlimpse { recipe, moves: Packed(&self.moves) }, &mut job.glimpse);
        let batches = recipe.most_batches() - room;
        job.work = (batches * recipe.most_patterns() * WORK_PER_PATTERN) as u32;
        job.audit_rate = rules.audit_rate;
        outbox.post(job);
        self.errands.push_back(errand);
        (self.last_posted_at, self.ticks_since_post) = (Some(now), 0);
    }

    /// Takes in the end of a job, and tells whether it was a mining job that was out.
    pub(super) fn handle(
        &mut self,
        rules: &PredictionRules,
        players: &mut Players,
        outcome: &Outcome,
    ) -> bool {
        let (Outcome::Accepted { id, .. } | Outcome::Failed { id, .. }) = outcome else {
            return false;
        };
        let place = self.errands.binary_search_by_key(id, |errand| errand.job);
        let Some(errand) = place.ok().and_then(|at| self.errands.remove(at)) else { return false };
        let taken = match outcome {
            Outcome::Accepted { advice, origin, .. } => self
                .check(rules, players, &errand, advice, *origin)
                .and_then(|()| self.count(rules, players, &errand, advice))
                .is_ok(),
            _ => false,
        };
        if !taken {
            self.fail(players, &errand);
        }
        true
    }

    /// One wrong count discredits the whole job. The server's own are not counted a second time.
    fn check(
        &mut self,
        rules: &PredictionRules,
        players: &Players,
        errand: &Errand,
        mut advice: &[u8],
        origin: Origin,
    ) -> Result<(), WireError> {
        let recipe = rules.recipe;
        for &(id, count) in errand.shares() {
            let learner = players.learners.get(&id);
            let waiting = learner.and_then(|it| it.journal.awaiting(errand.job));
            let mut batches = waiting.unwrap_or_default().chunks(recipe.batch_bytes());
            for _ in 0..count {
                let counts = take_counts(&mut advice)?;
                batches.next().map_or(Ok(()), |batch| match origin {
                    Origin::Worker => self.recounter.check(recipe, batch, counts),
                    Origin::Local => recipe.check_counts(batch, counts),
                })?;
            }
        }
        require(advice.is_empty(), "there are more counts than batches")
    }

    fn count(
        &mut self,
        rules: &PredictionRules,
        players: &mut Players,
        errand: &Errand,
        mut advice: &[u8],
    ) -> Result<(), WireError> {
        for &(id, batches) in errand.shares() {
            let journal = players.learners.get_mut(&id).map(|learner| &mut learner.journal);
            let mut journal = journal.and_then(|it| it.release(errand.job).then_some(it));
            for _ in 0..batches {
                let counts = take_counts(&mut advice)?;
                if let Some(journal) = &mut journal {
                    journal.count(rules, counts, &mut self.scratch);
                }
            }
            if journal.is_some() {
                players.stir(id);
            }
        }
        self.failures_in_a_row = 0;
        Ok(())
    }

    fn fail(&mut self, players: &mut Players, errand: &Errand) {
        self.failures_in_a_row = self.failures_in_a_row.saturating_add(1);
        for (id, _) in errand.shares() {
            if players.learners.get_mut(id).is_some_and(|it| it.journal.release(errand.job)) {
                players.queue_if_due(*id);
            }
        }
    }
}

/// Whether anyone in the queue is still there. If so, they are now at its front.
fn has_a_taker(Players { learners, queue, .. }: &mut Players) -> bool {
    while queue.front().is_some_and(|id| learners.get(id).is_none_or(|it| !it.is_queued)) {
        queue.pop_front();
    }
    !queue.is_empty()
}
