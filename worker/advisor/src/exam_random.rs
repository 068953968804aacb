//! Random places and walls for exams.

use npcgrid_protocol::Cell;
use npcgrid_protocol::field::Place;
use npcgrid_protocol::tile::{TILE_SIDE, Tile};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

/// Draws the same values every time.
pub(crate) struct ExamRandom(ChaCha8Rng);

impl ExamRandom {
    pub fn new() -> Self {
        Self(ChaCha8Rng::seed_from_u64(1))
    }

    pub fn below(&mut self, bound: i32) -> i32 {
        (self.0.next_u32() >> 1) as i32 % bound
    }

    pub fn cell(&mut self, side: i32) -> Cell {
        Cell::new(self.below(side), self.below(side))
    }

    /// Within 32 metres of the origin along each axis.
    pub fn place(&mut self) -> Place {
        Place::from_steps([(); 2].map(|()| self.below(4096) as i16 - 2048))
    }

    /// One cell in `2^halvings` is solid.
    pub fn tile(&mut self, halvings: u32) -> Tile {
        let mut solid_bit = |x| u64::from(self.below(1 << halvings) == 0) << x;
        Tile { rows: std::array::from_fn(|_| (0..TILE_SIDE).map(&mut solid_bit).sum()) }
    }
}
