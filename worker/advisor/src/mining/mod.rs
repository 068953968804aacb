//! The patterns in batches of players' moves. All of it is integer arithmetic.

mod prefix_span;

use std::ops::ControlFlow;

use npcgrid_protocol::mining::{Count, MiningGlimpse, Shape};
use npcgrid_protocol::wire::{self, Packed, WireError};

pub use self::prefix_span::{Found, PrefixSpan, Search, Sequences};

const WORK_PER_STEP: u32 = 5;
const WORK_PER_PATTERN: u32 = 25;
const WORK_PER_MOVE: u32 = 10;

/// Answers mining jobs, in memory that it keeps from one to the next.
#[derive(Debug, Default)]
pub(crate) struct MiningAdvisor {
    sequences: Sequences,
    miner: PrefixSpan,
    counts: Vec<Count>,
}

impl MiningAdvisor {
    /// Appends the counts of each batch, and returns the work that they took.
    ///
    /// It needs no budget: a glimpse is refused unless all its patterns fit in the advice.
    pub fn advise(&mut self, glimpse: &[u8], advice: &mut Vec<u8>) -> Result<u32, WireError> {
        let glimpse @ MiningGlimpse { recipe, moves } = MiningGlimpse::decode(glimpse)?;
        let search = Search {
            least_count: recipe.least_count.into(),
            max_length: recipe.pattern_length.into(),
            has_gaps: recipe.shape != Shape::Contexts,
        };
        let Self { sequences, miner, counts } = self;
        let mut work = WORK_PER_MOVE * moves.len() as u32;
        for batch in glimpse.batches() {
            sequences.clear();
            counts.clear();
            for moves in recipe.sequences_of(batch) {
                sequences.push(moves.iter().map(|&symbol| symbol.into()));
            }
            _ = miner.mine(sequences, search, |Found { length, last, count }| {
                counts.push(Count { length: length as u8, last: last as u8, count: count as u8 });
                ControlFlow::Continue(())
            });
            wire::encode(&Packed(counts), advice);
            work += WORK_PER_STEP * miner.steps() as u32 + WORK_PER_PATTERN * counts.len() as u32;
        }
        Ok(work)
    }
}
