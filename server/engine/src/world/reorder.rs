//! Keeps NPCs that are close in the world close in memory, so that what one has read of its
//! surroundings is still in the cache for the next.
//!
//! It goes along the regions' tour, a few on each tick, and moves their NPCs to the next places in
//! the arrays.

use super::{Listener, World};
use crate::prefetch::{FITS_IN_CACHE, prefetch, prefetch_at};
use crate::rules::Role;

/// An NPC crosses a fraction of a region in this long.
const ROUND_SECONDS: f32 = 10.0;
/// The round after many have spawned.
const HURRIED_SECONDS: f32 = 2.0;

#[derive(Debug, Default)]
pub(super) struct Reordering {
    /// How many regions this round has visited, and how many NPCs it has placed.
    visited: usize,
    placed: usize,
    /// How many more it may look at. It is negative after a crowded region.
    credit: f32,
    is_hurried: bool,
    /// How many NPCs have spawned since the round began.
    pub(super) newcomers: usize,
}

impl World {
    /// Does a tick's share, while the regions are still as the last tick sorted them.
    pub(super) fn reorder(&mut self, listener: &mut impl Listener) {
        let (count, round) = (self.npcs.len(), &mut self.reordering);
        if count < FITS_IN_CACHE {
            return;
        }
        if round.newcomers > count / 4 {
            *round = Reordering { is_hurried: true, ..Reordering::default() };
        }
        let seconds = if round.is_hurried { HURRIED_SECONDS } else { ROUND_SECONDS };
        round.credit += count as f32 * self.clock.last_dt / seconds;
        while self.reordering.credit > 0.0 {
            let Some(&id) = self.regions.tour().get(self.reordering.visited) else {
                return self.reordering = Reordering::default();
            };
            self.reordering.visited += 1;
            let region = self.regions[id].clone();
            for entry in self.regions.entries(&region) {
                prefetch(&self.bodies.marks[entry.slot]);
                prefetch_at(&self.npcs.all, entry.npc as usize);
            }
            for place in 0..self.regions.entries(&region).len() {
                let entry = self.regions.entries(&region)[place];
                if self.rulebook.traits(entry.kind).role != Role::Npc {
                    continue;
                }
                // One that was placed with another region earlier in the round stays there.
                let npc = self.index(entry.slot);
                if npc >= self.reordering.placed {
                    self.swap_npcs(npc, self.reordering.placed, listener);
                    self.reordering.placed += 1;
                }
                self.reordering.credit -= 1.0;
            }
        }
    }
}
