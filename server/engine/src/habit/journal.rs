//! One player's batches, from the first move of each until its counts can no longer be taken back.
//!
//! A tree that evicts cannot subtract a batch. So while workers' counts are in it, the journal keeps
//! two earlier copies of the tree and the batches since the older, to go back and count them again.

use std::ops::RangeInclusive;

use npcgrid_protocol::JobId;
use npcgrid_protocol::mining::{BREAK, Count, Recipe, Shape};

use super::forecast::Context;
use super::rules::PredictionRules;
use super::tree::{Scratch, Tree};

/// The source of counts that the server made itself. No job has this id.
const LOCAL: JobId = JobId(0);

#[derive(Debug, Default)]
pub(super) struct Journal {
    pub(super) tree: Tree,
    /// The batch that is being filled, oldest move first.
    open: Vec<u8>,
    /// Whole batches, oldest first: those that `sources` lists, then those that are asked about,
    /// then the rest.
    batches: Vec<u8>,
    /// The job that counted each batch that could still be counted again.
    sources: Vec<JobId>,
    /// The one job that is out, and how many batches it has. With no more, they come back in order.
    asked: Option<(JobId, usize)>,
    /// The tree before the first of `sources`, and `recall_batches` later.
    checkpoints: [Tree; 2],
    /// Spans the workers' jobs that are in the older checkpoint, among other players' jobs.
    settled: Option<RangeInclusive<JobId>>,
    /// Moves that will never be counted.
    pub(super) dropped_moves: u64,
}

impl Journal {
    /// Notes a move or a break, which comes after `context`.
    pub(super) fn write(&mut self, rules: &PredictionRules, context: &Context, symbol: u8) {
        let (recipe, open) = (rules.recipe, &mut self.open);
        open.reserve_exact(recipe.batch_bytes() - open.len());
        match recipe.shape {
            Shape::Contexts => {
                if open.is_empty() {
                    open.extend(context[..lead_in(recipe)].iter().rev());
                }
                open.push(symbol);
            }
            Shape::Subsequences(length) if symbol == BREAK => {
                open.resize(open.len().next_multiple_of(length.into()), BREAK);
            }
            Shape::Subsequences(_) => open.push(symbol),
        }
        if open.len() == recipe.batch_bytes() {
            self.close_batch(rules);
        }
    }

    /// When the journal is full, the oldest batch that is neither counted nor asked about is lost.
    fn close_batch(&mut self, rules: &PredictionRules) {
        let (recipe, size) = (rules.recipe, rules.recipe.batch_bytes());
        if recipe.shape == Shape::Contexts {
            self.open.reverse();
        }
        if self.batches.len() == self.batches.capacity() {
            let room = (2 * self.batches.len()).clamp(4 * size, (rules.most_batches() + 1) * size);
            self.batches.reserve_exact(room - self.batches.len());
        }
        self.batches.append(&mut self.open);
        if self.batches.len() > rules.most_batches() * size {
            let lost = (self.sources.len() + self.asked.map_or(0, |(_, count)| count)) * size;
            let moves = moves_in(recipe, &self.batches[lost..][..size]);
            self.dropped_moves = self.dropped_moves.saturating_add(moves);
            self.batches.drain(lost..lost + size);
        }
    }

    /// The whole batches that are not yet counted.
    fn waiting(&self, recipe: Recipe) -> &[u8] {
        &self.batches[self.sources.len() * recipe.batch_bytes()..]
    }

    /// Whether it has batches for a job.
    pub(super) fn is_due(&self, recipe: Recipe) -> bool {
        self.asked.is_none() && !self.waiting(recipe).is_empty()
    }

    /// Gives `job` the oldest batches that wait, up to `most`.
    pub(super) fn ask(&mut self, recipe: Recipe, job: JobId, most: usize) -> &[u8] {
        let count = most.min(self.waiting(recipe).len() / recipe.batch_bytes());
        self.asked = Some((job, count));
        &self.waiting(recipe)[..count * recipe.batch_bytes()]
    }

    /// The batches that wait, if `job` is still to count the first of them.
    pub(super) fn awaiting(&self, recipe: Recipe, job: JobId) -> Option<&[u8]> {
        self.asked.filter(|&(asked, _)| asked == job).map(|_| self.waiting(recipe))
    }

    /// Stops waiting for `job`, and tells whether it was.
    pub(super) fn release(&mut self, job: JobId) -> bool {
        self.asked.take_if(|(asked, _)| *asked == job).is_some()
    }

    /// Merges the checked `counts` of the oldest batch that waits. `source` is the job, if workers
    /// did it.
    pub(super) fn count(
        &mut self,
        rules: &PredictionRules,
        counts: &[Count],
        source: Option<JobId>,
        scratch: &mut Scratch,
    ) {
        let (recipe, recall) = (rules.recipe, rules.recall_batches);
        if self.sources.len() == 2 * recall {
            self.settle(rules);
        }
        let is_in_doubt = source.is_some() || !self.sources.is_empty();
        if is_in_doubt && self.sources.is_empty() {
            self.reserve(rules);
        }
        if is_in_doubt && self.sources.len().is_multiple_of(recall) {
            self.checkpoints[self.sources.len() / recall].copy(&self.tree, &rules.merge);
        }
        let batch = &self.waiting(recipe)[..recipe.batch_bytes()];
        let (sequences, moves) = (recipe.sequences_of(batch).count(), moves_in(recipe, batch));
        self.tree.add(counts, sequences as u32, &rules.merge, scratch);
        self.tree.moves = self.tree.moves.saturating_add(moves);
        if is_in_doubt {
            self.sources.push(source.unwrap_or(LOCAL));
        } else {
            self.batches.drain(..recipe.batch_bytes());
        }
    }

    /// Takes at once all the memory that the way back will need.
    fn reserve(&mut self, rules: &PredictionRules) {
        self.checkpoints[1].copy(&Tree::default(), &rules.merge);
        self.sources.reserve_exact(2 * rules.recall_batches);
        let most_bytes = (rules.most_batches() + 1) * rules.recipe.batch_bytes();
        self.batches.reserve_exact(most_bytes - self.batches.len());
    }

    /// Lets go of the older checkpoint, and of the batches up to the newer.
    fn settle(&mut self, rules: &PredictionRules) {
        self.checkpoints.swap(0, 1);
        self.batches.drain(..rules.recall_batches * rules.recipe.batch_bytes());
        for job in self.sources.drain(..rules.recall_batches).filter(|&job| job != LOCAL) {
            self.settled = Some(self.settled.as_ref().map_or(job, |span| *span.start())..=job);
        }
    }

    /// Whether the tree holds the counts of `job`, given that it once served a player with this id.
    pub(super) fn rests_on(&self, job: JobId) -> bool {
        self.has_settled(job) || self.sources.contains(&job)
    }

    fn has_settled(&self, job: JobId) -> bool {
        self.settled.as_ref().is_some_and(|span| span.contains(&job))
    }

    /// Takes back all that rests on the jobs in `revoked`, each of which served a player with this
    /// id, and tells whether anything did. Those batches wait again.
    pub(super) fn revoke(&mut self, rules: &PredictionRules, revoked: &[JobId]) -> bool {
        if revoked.iter().any(|&job| self.has_settled(job)) {
            // No copy is known to be sound, and wrong counts are worse than none.
            let before = if self.sources.is_empty() { &self.tree } else { &self.checkpoints[0] };
            self.dropped_moves = self.dropped_moves.saturating_add(before.moves);
            self.tree.copy(&Tree::default(), &rules.merge);
            self.sources.clear();
            self.settled = None;
        } else {
            let first = self.sources.iter().position(|job| revoked.contains(job));
            let Some(checkpoint) = first.map(|at| at / rules.recall_batches) else { return false };
            self.tree.copy(&self.checkpoints[checkpoint], &rules.merge);
            self.sources.truncate(checkpoint * rules.recall_batches);
        }
        self.asked = None;
        true
    }

    /// The moves and breaks that are not yet counted, oldest first, and what led up to them, newest
    /// first. With none, that is empty too.
    pub(super) fn uncounted(&self, recipe: Recipe) -> (Vec<u8>, Vec<u8>) {
        let mut batches =
            Vec::from_iter(self.waiting(recipe).chunks(recipe.batch_bytes()).map(Vec::from));
        if recipe.shape == Shape::Contexts {
            batches.iter_mut().for_each(|batch| batch.reverse());
        }
        batches.extend((!self.open.is_empty()).then(|| self.open.clone()));
        let moves = batches.iter().flat_map(|batch| &batch[lead_in(recipe)..]);
        let before = batches.first().map_or(&[][..], |batch| &batch[..lead_in(recipe)]);
        (moves.copied().collect(), before.iter().rev().copied().collect())
    }
}

/// How many moves of earlier batches a batch repeats, as the context of its first.
fn lead_in(recipe: Recipe) -> usize {
    if recipe.shape == Shape::Contexts { usize::from(recipe.pattern_length) - 1 } else { 0 }
}

fn moves_in(recipe: Recipe, batch: &[u8]) -> u64 {
    batch[..batch.len() - lead_in(recipe)].iter().filter(|&&symbol| symbol != BREAK).count() as u64
}
