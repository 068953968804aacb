//! Sends players' batches out as jobs, and brings their counts back exactly once.
//!
//! A job is forgotten at its first outcome, and a journal takes counts only from the one job that it
//! is waiting for. So no duplicate, late answer or reused id can add a count.

use std::time::Duration;

use npcgrid_protocol::mining::{MiningGlimpse, take_counts};
use npcgrid_protocol::wire::{self, Packed, WireError, require};
use npcgrid_protocol::{JobId, JobKind, Origin};

use super::players::Players;
use super::recount::Recounter;
use super::tree::Scratch;
use crate::jobs::{JobEnd, Outbox, Pool};
use crate::rules::PredictionRules;
use crate::slot::Slot;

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

/// Whose batches a job has, and how many of each.
#[derive(Debug, Default)]
struct Key {
    job: JobId,
    shares: [(Slot, usize); MAX_PLAYERS_PER_JOB],
    share_count: usize,
}

impl Key {
    fn shares(&self) -> &[(Slot, usize)] {
        &self.shares[..self.share_count]
    }
}

#[derive(Debug, Default)]
pub(super) struct Mining {
    keys: Pool<Key>,
    last_posted_at: Option<Duration>,
    ticks_since_post: u32,
    failures_in_a_row: u32,
    recounter: Recounter,
    moves: Vec<u8>,
    scratch: Scratch,
}

impl Mining {
    /// Posts the jobs that are due.
    pub(super) fn dispatch(
        &mut self,
        rules: &PredictionRules,
        players: &mut Players,
        now: Duration,
        outbox: &mut Outbox,
    ) {
        self.ticks_since_post = self.ticks_since_post.saturating_add(1);
        for _ in 0..MAX_JOBS_PER_TICK {
            let is_time = match self.failures_in_a_row {
                PATIENCE.. => self.has_waited(PROBING, now),
                _ => self.has_waited(GATHERING, now) || players.queue.len() >= MAX_PLAYERS_PER_JOB,
            };
            if !is_time || self.keys.in_use() >= MAX_JOBS_OUT || !has_a_taker(players) {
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
        let mut key = Key { job: job.id, ..Key::default() };
        let mut room = recipe.most_batches();
        self.moves.clear();
        while room > 0
            && key.share_count < MAX_PLAYERS_PER_JOB
            && let Some(player) = players.queue.pop_front()
        {
            let Some(journal) = players.journal(player).filter(|it| it.is_queued) else { continue };
            journal.is_queued = false;
            let batches = journal.ask(recipe, job.id, room);
            let count = batches.len() / recipe.batch_bytes();
            self.moves.extend_from_slice(batches);
            key.shares[key.share_count] = (player, count);
            key.share_count += 1;
            room -= count;
            job.players.extend(players.get(player).map(|learner| learner.id));
        }
        wire::encode(&MiningGlimpse { recipe, moves: Packed(&self.moves) }, &mut job.glimpse);
        let batches = recipe.most_batches() - room;
        job.work = (batches * recipe.most_patterns() * WORK_PER_PATTERN) as u32;
        job.audit_rate = rules.audit_rate;
        let key_index = self.keys.take();
        self.keys[key_index] = key;
        // An outcome may come at the very deadline, and by another clock than the game's.
        let patience = job.deadline.saturating_mul(2);
        outbox.post_with_patience(job, key_index, patience);
        (self.last_posted_at, self.ticks_since_post) = (Some(now), 0);
    }

    /// Takes in the end of one of its jobs.
    pub(super) fn finish(&mut self, rules: &PredictionRules, players: &mut Players, end: JobEnd) {
        let key = std::mem::take(&mut self.keys[end.key_index]);
        self.keys.release(end.key_index);
        let is_counted = end.advice.is_some_and(|(advice, origin)| {
            self.check(rules, players, &key, advice, origin).is_ok()
                && self.count(rules, players, &key, advice).is_ok()
        });
        if !is_counted {
            self.fail(players, &key);
        }
    }

    /// One wrong count discredits the whole job. The server's own are not counted a second time.
    fn check(
        &mut self,
        rules: &PredictionRules,
        players: &mut Players,
        key: &Key,
        mut advice: &[u8],
        origin: Origin,
    ) -> Result<(), WireError> {
        let recipe = rules.recipe;
        for &(player, count) in key.shares() {
            let waiting = players.journal(player).and_then(|it| it.awaiting(key.job));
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
        key: &Key,
        mut advice: &[u8],
    ) -> Result<(), WireError> {
        for &(player, batches) in key.shares() {
            let journal = players.journal(player);
            let mut journal = journal.and_then(|it| it.release(key.job).then_some(it));
            for _ in 0..batches {
                let counts = take_counts(&mut advice)?;
                if let Some(journal) = &mut journal {
                    journal.count(rules, counts, &mut self.scratch);
                }
            }
            if journal.is_some() {
                players.mark_dirty(player);
            }
        }
        self.failures_in_a_row = 0;
        Ok(())
    }

    fn fail(&mut self, players: &mut Players, key: &Key) {
        self.failures_in_a_row = self.failures_in_a_row.saturating_add(1);
        for &(player, _) in key.shares() {
            if players.journal(player).is_some_and(|it| it.release(key.job)) {
                players.queue_if_due(player);
            }
        }
    }
}

/// Whether anyone in the queue is still there. If so, they are now at its front.
fn has_a_taker(players: &mut Players) -> bool {
    while let Some(&first) = players.queue.front() {
        if players.journal(first).is_some_and(|journal| journal.is_queued) {
            return true;
        }
        players.queue.pop_front();
    }
    false
}
