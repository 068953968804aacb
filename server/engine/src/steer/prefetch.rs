//! Starts to load memory before steering reads it. Nothing here changes an order.

use super::Scene;
use super::batch::Rows;
use crate::columns::LANES;
use crate::prefetch::{FITS_IN_CACHE, prefetch, prefetch_at};
use crate::wide::bits;

/// How many NPCs ahead of the one that is planned.
pub(super) const PLANS_AHEAD: usize = 3;

/// What sampling the blocks after `block` will read. Each step needs the one before to have come.
#[inline(always)]
pub(super) fn for_blocks_after(scene: &Scene, rows: &Rows, block: usize) {
    prefetch_at(rows.kinematics, block + 3);
    prefetch_at(rows.caches, block + 3);
    prefetch_at(rows.neighbours, block + 3);
    if scene.rulebook.has_influences {
        prefetch_at(rows.advice, block + 4);
    }
    // Spots are small, and stay in the cache for longest.
    if scene.bodies.slot_count() > 8 * FITS_IN_CACHE {
        let slots = rows.keys.get(block + 3).into_iter().flat_map(|keys| keys.slot);
        slots.for_each(|slot| prefetch(&scene.bodies.spots[slot]));
        if let Some(advice) = rows.advice.get(block + 1).filter(|_| scene.rulebook.has_influences) {
            advice.prefetch(&scene.bodies.spots);
        }
    }
}

/// What planning an NPC will read of itself, and of the neighbours that are `close`.
#[inline(always)]
pub(super) fn for_plan(scene: &Scene, rows: &Rows, row: usize, close: u8) {
    let (block, lane) = (row / LANES, row % LANES);
    let slot = rows.keys[block].slot[lane];
    prefetch(&rows.npcs[row]);
    prefetch(&rows.agents[row]);
    prefetch(&rows.fields[row]);
    prefetch(&scene.bodies.all[slot]);
    prefetch(&scene.bodies.marks[slot]);
    prefetch(&scene.stances[slot]);
    scene.intents.prefetch(slot);
    for other in bits(close).map(|place| rows.neighbours[block].slots[place][lane]) {
        prefetch(&scene.presences[other]);
        prefetch(&scene.stances[other]);
    }
}

/// What that leads on to.
#[inline(always)]
pub(super) fn more_for_plan(scene: &Scene, rows: &Rows, row: usize) {
    rows.agents[row].corridor.as_deref().inspect(|corridor| prefetch(*corridor));
    prefetch(&scene.bodies.all[rows.npcs[row].goal.entity()]);
}
