//! Mining jobs: batches of players' moves, and how often each pattern occurs in each batch.
//!
//! A move is its place in the game's list of moves. A glimpse has no ids, names or times, and does
//! not say which of its batches are one player's.

use serde::{Deserialize, Serialize};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use crate::wire::{self, Packed, WireError, require};
use crate::{JobKind, MAX_ADVICE_BYTES, MAX_GLIMPSE_BYTES};

impl JobKind {
    /// The patterns in batches of players' moves.
    pub const MINING: Self = Self { id: 5, version: 1 };
}

/// Stands among the moves where a bout ended.
pub const BREAK: u8 = u8::MAX;
/// The most moves in a pattern.
pub const MAX_PATTERN_LENGTH: usize = 8;
/// The most moves in a sequence.
pub const MAX_SEQUENCE_LENGTH: usize = 16;

/// Room for a recipe and the length of the batches.
const GLIMPSE_FRAME_BYTES: usize = 8;
/// Room for the length of one batch's counts.
const COUNTS_FRAME_BYTES: usize = 2;

/// What the sequences of a batch are, and which patterns a sequence holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Shape {
    /// The batch is cut into sequences of this length, and a [`BREAK`] ends one early. A pattern may
    /// skip moves.
    Subsequences(u8),
    /// The batch is written newest move first. Each move and those that led up to it are a sequence,
    /// which holds its own beginnings: "c", "c after b", "c after a and b".
    Contexts,
}

/// How each batch of a job is laid out and mined.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recipe {
    /// What its sequences are.
    pub shape: Shape,
    /// How many there are.
    pub sequences: u8,
    /// The most moves in a pattern.
    pub pattern_length: u8,
    /// How many sequences must hold a pattern for it to be reported.
    pub least_count: u8,
}

/// One pattern of a batch. They are listed in lexicographic order, so all of a pattern but its last
/// move is the latest shorter one.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned,
)]
#[repr(C)]
pub struct Count {
    /// How many moves it has.
    pub length: u8,
    /// The last of them.
    pub last: u8,
    /// How many sequences hold it.
    pub count: u8,
}

impl Recipe {
    /// The size of each batch.
    pub fn batch_bytes(self) -> usize {
        let sequences = usize::from(self.sequences);
        match self.shape {
            Shape::Subsequences(length) => sequences * usize::from(length),
            Shape::Contexts => sequences + usize::from(self.pattern_length) - 1,
        }
    }

    /// No batch has more patterns than this.
    pub fn most_patterns(self) -> usize {
        let longest = usize::from(self.pattern_length);
        let in_one_sequence = match self.shape {
            Shape::Subsequences(length) => {
                let ways = (0..longest).scan(1, |ways, taken| {
                    *ways = *ways * usize::from(length).saturating_sub(taken) / (taken + 1);
                    Some(*ways)
                });
                ways.sum()
            }
            Shape::Contexts => longest,
        };
        usize::from(self.sequences) * in_one_sequence / usize::from(self.least_count)
    }

    /// How many batches a job may carry, so that no count is ever left out for lack of room.
    pub fn most_batches(self) -> usize {
        let counts_bytes = COUNTS_FRAME_BYTES + self.most_patterns() * size_of::<Count>();
        let asked = (MAX_GLIMPSE_BYTES - GLIMPSE_FRAME_BYTES) / self.batch_bytes();
        asked.min(MAX_ADVICE_BYTES / counts_bytes)
    }

    /// The sequences of `batch`. None is empty.
    pub fn sequences_of(self, batch: &[u8]) -> impl Iterator<Item = &[u8]> {
        let (step, length) = match self.shape {
            Shape::Subsequences(length) => (length.into(), length.into()),
            Shape::Contexts => (1, self.pattern_length.into()),
        };
        let sequences = batch.windows(length).step_by(step).filter(|moves| moves[0] != BREAK);
        sequences.map(move |moves| match self.shape {
            Shape::Subsequences(_) => moves.split(|&it| it == BREAK).next().unwrap_or(moves),
            Shape::Contexts => moves,
        })
    }

    /// Checks what can be checked of a batch's `counts` without mining it.
    ///
    /// They must form a tree in which no pattern outnumbers its beginning, over the batch's own
    /// moves, and single moves must be counted exactly. Contexts must also add up to the batch's
    /// fingerprint, which takes a deliberate forgery to get past.
    pub fn check_counts(self, batch: &[u8], counts: &[Count]) -> Result<(), WireError> {
        let Survey { mut singles, holders, mut fingerprint } = self.survey(batch);
        let mut path = [(Count { length: 0, last: 0, count: u8::MAX }, 0); MAX_PATTERN_LENGTH + 1];
        let mut depth = 0;
        for &pattern @ Count { length, last, count } in counts {
            let (at, most) = (usize::from(length), holders[usize::from(last)]);
            let follows = (1..=self.pattern_length).contains(&length) && at <= depth + 1;
            require(
                follows && (at > depth || path[at].0.last < last),
                "a pattern is out of order",
            )?;
            let (parent, parent_hash) = path[at - 1];
            let is_possible = (self.least_count..=parent.count.min(most)).contains(&count);
            require(is_possible, "a count is impossible")?;
            if length == 1 {
                let truth = std::mem::take(&mut singles[usize::from(last)]);
                require(count == truth, "a move is miscounted")?;
            }
            (path[at], depth) = ((pattern, extend_hash(parent_hash, last)), at);
            fingerprint = fingerprint.wrapping_sub(path[at].1.wrapping_mul(count.into()));
        }
        let is_left_out = |&symbol: &u8| singles[usize::from(symbol)] >= self.least_count;
        require(!batch.iter().any(is_left_out), "a move is left out")?;
        require(self.shape != Shape::Contexts || fingerprint == 0, "the counts do not add up")
    }

    fn survey(self, batch: &[u8]) -> Survey {
        let mut survey = Survey { singles: [0; 256], holders: [0; 256], fingerprint: 0 };
        for moves in self.sequences_of(batch) {
            let mut hash = 0;
            for (at, &symbol) in moves.iter().enumerate() {
                if !moves[..at].contains(&symbol) {
                    survey.holders[usize::from(symbol)] += 1;
                    let is_single = at == 0 || self.shape != Shape::Contexts;
                    survey.singles[usize::from(symbol)] += u8::from(is_single);
                }
                hash = extend_hash(hash, symbol);
                survey.fingerprint = survey.fingerprint.wrapping_add(hash);
            }
        }
        survey
    }

    fn check(self) -> Result<(), WireError> {
        let length = usize::from(self.pattern_length);
        require((1..=MAX_PATTERN_LENGTH).contains(&length), "patterns are empty or too long")?;
        require((1..=self.sequences).contains(&self.least_count), "no pattern could be reported")?;
        match self.shape {
            Shape::Subsequences(length) => require(
                (1..=MAX_SEQUENCE_LENGTH).contains(&length.into()),
                "sequences are empty or too long",
            ),
            Shape::Contexts => require(self.least_count == 1, "every context must be counted"),
        }
    }
}

/// What one pass over a batch tells.
struct Survey {
    /// For each move, its count as a pattern by itself.
    singles: [u8; 256],
    /// For each move, the sequences that have it anywhere.
    holders: [u8; 256],
    /// The sum of the hashes of every beginning of every sequence.
    fingerprint: u64,
}

fn extend_hash(hash: u64, symbol: u8) -> u64 {
    let product = (hash ^ (u64::from(symbol) + 1)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ (product >> 29)
}

/// The glimpse of a [`JobKind::MINING`]. It has no blobs.
///
/// Its advice is a [`Packed`] list of [`Count`]s for each batch, one after another.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct MiningGlimpse<'a> {
    /// For every batch.
    pub recipe: Recipe,
    /// The batches, end to end.
    #[serde(borrow)]
    pub moves: Packed<'a, u8>,
}

impl<'a> MiningGlimpse<'a> {
    /// Reads and checks a glimpse.
    pub fn decode(bytes: &'a [u8]) -> Result<Self, WireError> {
        let glimpse @ Self { recipe, moves } = wire::decode(bytes, MAX_GLIMPSE_BYTES)?;
        recipe.check()?;
        require(moves.len().is_multiple_of(recipe.batch_bytes()), "a batch is cut short")?;
        let fits = (1..=recipe.most_batches()).contains(&glimpse.batches().len());
        require(fits, "there are no batches or too many")?;
        Ok(glimpse)
    }

    /// Each batch.
    pub fn batches(&self) -> impl ExactSizeIterator<Item = &'a [u8]> + use<'a> {
        self.moves.0.chunks_exact(self.recipe.batch_bytes())
    }
}

/// Reads one batch's counts from the front of `advice`, and leaves the rest there.
pub fn take_counts<'a>(advice: &mut &'a [u8]) -> Result<&'a [Count], WireError> {
    wire::take::<Packed<Count>>(advice).map(|counts| counts.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    const PAIRS: Recipe =
        Recipe { shape: Shape::Subsequences(2), sequences: 4, pattern_length: 2, least_count: 2 };
    const CONTEXTS: Recipe =
        Recipe { shape: Shape::Contexts, sequences: 3, pattern_length: 2, least_count: 1 };

    fn verdict(recipe: Recipe, batch: &[u8], counts: &[(u8, char, u8)]) -> &'static str {
        let count = |&(length, last, count)| Count { length, last: last as u8, count };
        match recipe.check_counts(batch, &Vec::from_iter(counts.iter().map(count))) {
            Err(WireError::Invalid(fault)) => fault,
            _ => "sound",
        }
    }

    #[test]
    fn each_kind_of_wrong_count_is_named() {
        let right = [(1, 'a', 4), (2, 'b', 2), (1, 'b', 2), (1, 'c', 2), (2, 'a', 2)];
        assert_eq!(verdict(PAIRS, b"abcaabca", &right), "sound");
        assert_eq!(verdict(PAIRS, b"abcaabca", &right[..3]), "a move is left out");
        for (at, wrong, fault) in [
            (0, (2, 'a', 4), "a pattern is out of order"),
            (2, (3, 'b', 2), "a pattern is out of order"),
            (2, (2, 'b', 2), "a pattern is out of order"),
            (0, (1, 'a', 3), "a move is miscounted"),
            (1, (2, 'b', 3), "a count is impossible"),
            (1, (2, 'b', 1), "a count is impossible"),
            (1, (2, 'z', 2), "a count is impossible"),
            (4, (2, 'a', 3), "a count is impossible"),
        ] {
            let mut counts = right;
            counts[at] = wrong;
            assert_eq!(verdict(PAIRS, b"abcaabca", &counts), fault, "{counts:?}");
        }
    }

    #[test]
    fn a_plausible_lie_about_contexts_does_not_add_up() {
        let mut counts = [(1, 'a', 2), (2, 'b', 1), (2, 'c', 1), (1, 'b', 1), (2, 'a', 1)];
        assert_eq!(verdict(CONTEXTS, b"abac", &counts), "sound");
        counts[4].1 = 'c';
        assert_eq!(verdict(CONTEXTS, b"abac", &counts), "the counts do not add up");
    }

    #[test]
    fn a_job_whose_counts_might_not_fit_is_refused() {
        let decodes = |batches: usize| {
            let (moves, mut bytes) = (b"abac".repeat(batches), Vec::new());
            wire::encode(&MiningGlimpse { recipe: CONTEXTS, moves: Packed(&moves) }, &mut bytes);
            MiningGlimpse::decode(&bytes).is_ok()
        };
        assert_eq!([0, 1, 409, 410].map(decodes), [false, true, true, false]);
    }
}
