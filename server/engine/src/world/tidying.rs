//! Keeps NPCs that are close in the world close in memory, so that what one has read of its
//! surroundings is still in the cache for the next.
//!
//! It goes along the regions' tour, a few on each tick, and moves their NPCs to the next places in
//! the arrays.

use super::World;
use crate::cache::{FITS_IN_CACHE, prefetch};
use crate::rules::Role;

/// An NPC crosses a fraction of a region in this long.
const ROUND_SECONDS: f32 = 10.0;
/// The round after many have spawned.
const HURRIED_SECONDS: f32 = 2.0;

#[derive(Debug, Default)]
pub(super) struct Tidying {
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
    pub(super) fn tidy(&mut self) {
        let Self { rulebook, clock, bodies, npcs, regions, tidying, .. } = self;
        if npcs.len() < FITS_IN_CACHE {
            return;
        }
        if tidying.newcomers > npcs.len() / 4 {
            *tidying = Tidying { is_hurried: true, ..Tidying::default() };
        }
        let seconds = if tidying.is_hurried { HURRIED_SECONDS } else { ROUND_SECONDS };
        tidying.credit += npcs.len() as f32 * clock.last_dt / seconds;
        while tidying.credit > 0.0 {
            let Some(&id) = regions.tour().get(tidying.visited) else {
                return *tidying = Tidying::default();
            };
            tidying.visited += 1;
            let entries = regions.entries(&regions[id]).iter();
            let entries = entries.filter(|entry| rulebook.traits(entry.kind).role == Role::Npc);
            for entry in entries.clone() {
                prefetch(&bodies.marks[entry.slot]);
                prefetch(&npcs.minds[entry.npc as usize]);
                prefetch(&npcs.memories[entry.npc as usize]);
            }
            for entry in entries {
                let npc = bodies.marks[entry.slot].npc as usize;
                // One that was placed with another region earlier in the round stays there.
                if npc >= tidying.placed {
                    npcs.swap(npc, tidying.placed, bodies);
                    tidying.placed += 1;
                }
                tidying.credit -= 1.0;
            }
        }
    }
}
