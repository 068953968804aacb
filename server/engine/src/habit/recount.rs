//! Holds workers' counts to the moves themselves.
//!
//! Counts outlive their job for ever, and can be exported, so no ban could take a wrong one back.
//! None is therefore taken on a worker's word.

use std::ops::Range;
use std::slice::Iter;

use npcgrid_protocol::mining::{Count, MAX_SEQUENCE_LENGTH, Recipe, Shape};
use npcgrid_protocol::wire::{WireError, require};

/// What is left of a sequence after a pattern that it holds.
#[derive(Debug, Clone, Copy)]
struct Rest {
    /// The last move of the pattern.
    last: u8,
    length: u8,
    /// The first in the lowest byte.
    moves: u128,
}

const _: () = assert!(MAX_SEQUENCE_LENGTH <= size_of::<u128>());

/// A stack of the sequences that hold each beginning of the pattern in hand.
#[derive(Debug, Default)]
pub(super) struct Recounter(Vec<Rest>);

impl Recounter {
    /// Fails unless `counts` are exactly those of `batch`. It stops at the first that is wrong, so
    /// no lie costs more than the truth.
    pub(super) fn check(
        &mut self,
        recipe: Recipe,
        batch: &[u8],
        counts: &[Count],
    ) -> Result<(), WireError> {
        self.0.clear();
        self.0.extend(recipe.sequences_of(batch).map(|moves| Rest {
            last: 0,
            length: moves.len() as u8,
            moves: moves.iter().rev().fold(0, |word, &symbol| word << 8 | u128::from(symbol)),
        }));
        let mut counts = counts.iter();
        let is_right = self.match_longer(recipe, 0..self.0.len(), 1, &mut counts);
        require(is_right && counts.next().is_none(), "a count is wrong")
    }

    /// Whether the next `counts` are those of the patterns, of `length` moves or more, that go on
    /// from the one that `holders` hold.
    fn match_longer(
        &mut self,
        recipe: Recipe,
        holders: Range<usize>,
        length: u8,
        counts: &mut Iter<Count>,
    ) -> bool {
        let top = self.0.len();
        for holder in holders {
            let Rest { length: mut left, mut moves, .. } = self.0[holder];
            let (first, most) =
                (self.0.len(), if recipe.shape == Shape::Contexts { 1 } else { left });
            for _ in 0..left.min(most) {
                let last = moves as u8;
                (left, moves) = (left - 1, moves >> 8);
                if self.0[first..].iter().all(|earlier| earlier.last != last) {
                    self.0.push(Rest { last, length: left, moves });
                }
            }
        }
        self.0[top..].sort_unstable_by_key(|rest| rest.last);
        let mut start = top;
        while let Some(&Rest { last, .. }) = self.0.get(start) {
            let count = self.0[start..].iter().take_while(|rest| rest.last == last).count();
            let holders = start..start + count;
            start += count;
            if count >= recipe.least_count.into()
                && (counts.next() != Some(&Count { length, last, count: count as u8 })
                    || (length < recipe.pattern_length
                        && !self.match_longer(recipe, holders, length + 1, counts)))
            {
                return false;
            }
        }
        self.0.truncate(top);
        true
    }
}
