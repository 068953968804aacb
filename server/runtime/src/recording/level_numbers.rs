//! Which levels a recording has stored, so that one that many layers share is stored once.

use std::collections::BTreeMap;
use std::sync::Weak;

use npcgrid_engine::terrain::{Tiles, weak_tiles_of};

use crate::Level;

#[derive(Debug, Default)]
pub(super) struct LevelNumbers {
    /// By address, which the weak pointer keeps from being used again.
    known: BTreeMap<usize, (u64, Weak<Tiles>)>,
    last_number: u64,
    /// How many the last sweep left.
    survivors: usize,
}

impl LevelNumbers {
    pub(super) fn get(&self, level: &Level) -> Option<u64> {
        self.known.get(&weak_tiles_of(level).as_ptr().addr()).map(|&(number, _)| number)
    }

    pub(super) fn insert(&mut self, level: &Level) -> u64 {
        let tiles = weak_tiles_of(level);
        self.last_number += 1;
        self.known.insert(tiles.as_ptr().addr(), (self.last_number, tiles));
        self.last_number
    }

    /// Forgets the levels that the game has dropped, and gives their numbers. It looks only once
    /// their count has doubled, so that each level costs the same however many there are.
    pub(super) fn sweep(&mut self) -> Vec<u64> {
        if self.known.len() < 2 * self.survivors {
            return Vec::new();
        }
        let gone = self.known.extract_if(.., |_, (_, tiles)| tiles.strong_count() == 0);
        let numbers = gone.map(|(_, (number, _))| number).collect();
        self.survivors = self.known.len();
        numbers
    }
}
