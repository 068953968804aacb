//! The patterns in batches of players' moves. All of it is integer arithmetic.

mod prefix_span;

use std::ops::ControlFlow;

use npcgrid_protocol::mining::{BREAK, Count, MiningGlimpse, Recipe, Shape};
use npcgrid_protocol::wire::{self, Packed, WireError};
use npcgrid_protocol::{Blob, JobKind};

pub use self::prefix_span::{Found, PrefixSpan, Search, Sequences};
use crate::exam_random::ExamRandom;
use crate::registry::Advise;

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

impl Advise for MiningAdvisor {
    fn kind(&self) -> JobKind {
        JobKind::MINING
    }

    /// It needs no budget: a glimpse is refused unless all its patterns fit in the advice.
    fn advise(
        &mut self,
        glimpse: &[u8],
        _: &[Blob],
        advice: &mut Vec<u8>,
    ) -> Result<u32, WireError> {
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

    /// Patterns with gaps, some of them too rare to report, in sequences that breaks cut short.
    fn exam(&self, glimpse: &mut Vec<u8>) -> Vec<Blob> {
        let mut random = ExamRandom::new();
        let shape = Shape::Subsequences(6);
        let recipe = Recipe { shape, sequences: 12, pattern_length: 4, least_count: 2 };
        let symbol = |_| if random.below(12) == 0 { BREAK } else { 50 * random.below(5) as u8 };
        let moves = Vec::from_iter((0..4 * recipe.batch_bytes()).map(symbol));
        wire::encode(&MiningGlimpse { recipe, moves: Packed(&moves) }, glimpse);
        Vec::new()
    }
}
