//! One player's batches, from the first move of each until its counts are in the tree.

use npcgrid_protocol::JobId;
use npcgrid_protocol::mining::{BREAK, Count, MAX_PATTERN_LENGTH, Recipe, Shape};

use super::tree::{Scratch, Tree};
use crate::rules::PredictionRules;

/// A player's latest moves, the newest first.
pub(super) type Context = [u8; MAX_PATTERN_LENGTH - 1];

#[derive(Debug)]
pub(super) struct Journal {
    pub(super) context: Context,
    pub(super) tree: Tree,
    /// The batch that is being filled, oldest move first.
    open: Vec<u8>,
    /// Whole batches that are not yet counted, oldest first.
    batches: Vec<u8>,
    /// The one job that is out, and how many batches it has. With no more, they come back in order.
    asked: Option<(JobId, usize)>,
    /// Moves that will never be counted.
    pub(super) dropped_moves: u64,
    /// Whether it is listed among those who wait for a job.
    pub(super) is_queued: bool,
}

impl Default for Journal {
    fn default() -> Self {
        let (tree, open, batches, asked, dropped_moves, is_queued) = Default::default();
        Self { context: [BREAK; _], tree, open, batches, asked, dropped_moves, is_queued }
    }
}

impl Journal {
    /// Notes a move or a break. Several breaks in a row are one.
    pub(super) fn note(&mut self, rules: &PredictionRules, symbol: u8) {
        if symbol != BREAK || self.context[0] != BREAK {
            self.write(rules, symbol);
            self.context.rotate_right(1);
            self.context[0] = symbol;
        }
    }

    fn write(&mut self, rules: &PredictionRules, symbol: u8) {
        let (recipe, open, context) = (rules.recipe, &mut self.open, &self.context);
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

    /// When the journal is full, the oldest batch that is not asked about is lost.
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
            let lost = self.asked.map_or(0, |(_, count)| count) * size;
            let moves = moves_in(recipe, &self.batches[lost..][..size]);
            self.dropped_moves = self.dropped_moves.saturating_add(moves);
            self.batches.drain(lost..lost + size);
        }
    }

    /// Whether it has batches for a job.
    pub(super) fn is_due(&self) -> bool {
        self.asked.is_none() && !self.batches.is_empty()
    }

    /// Gives `job` the oldest batches that wait, up to `most`.
    pub(super) fn ask(&mut self, recipe: Recipe, job: JobId, most: usize) -> &[u8] {
        let count = most.min(self.batches.len() / recipe.batch_bytes());
        self.asked = Some((job, count));
        &self.batches[..count * recipe.batch_bytes()]
    }

    /// The batches that wait, if `job` is still to count the first of them.
    pub(super) fn awaiting(&self, job: JobId) -> Option<&[u8]> {
        self.asked.filter(|&(asked, _)| asked == job).map(|_| &self.batches[..])
    }

    /// Stops waiting for `job`, and tells whether it was.
    pub(super) fn release(&mut self, job: JobId) -> bool {
        self.asked.take_if(|(asked, _)| *asked == job).is_some()
    }

    /// Merges the checked `counts` of the oldest batch.
    pub(super) fn count(
        &mut self,
        rules: &PredictionRules,
        counts: &[Count],
        scratch: &mut Scratch,
    ) {
        let recipe = rules.recipe;
        let batch = &self.batches[..recipe.batch_bytes()];
        let (sequences, moves) = (recipe.sequences_of(batch).count(), moves_in(recipe, batch));
        self.tree.add(counts, sequences as u32, &rules.merge, scratch);
        self.tree.moves = self.tree.moves.saturating_add(moves);
        self.batches.drain(..recipe.batch_bytes());
    }

    /// The moves and breaks that are not yet counted, oldest first, and what led up to them, newest
    /// first. With none, that is empty too.
    pub(super) fn uncounted(&self, recipe: Recipe) -> (Vec<u8>, Vec<u8>) {
        let mut batches = Vec::from_iter(self.batches.chunks(recipe.batch_bytes()).map(Vec::from));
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
