//! Has memory on its way before steering reads it. Nothing here changes an order.

use super::Scene;
use super::sense::Helm;
use crate::cache::{FITS_IN_CACHE, prefetch, prefetch_at};
use crate::columns::LANES;
use crate::pack::Roster;
use crate::wide::bits;
use crate::world::Npcs;

/// What sensing the blocks after `block` will read. Each stage needs the one before to have come.
#[inline(always)]
pub(super) fn for_blocks_after(scene: &Scene, npcs: &Npcs, block: usize) {
    prefetch_at(&npcs.helms.blocks, block + 6);
    prefetch_at(&npcs.advice.blocks, block + 4);
    prefetch_at(&npcs.cruises.blocks, block + 3);
    prefetch_at(&npcs.neighbours.blocks, block + 3);
    if let Some(helms) = npcs.helms.blocks.get(block + 3) {
        for lane in 0..LANES {
            prefetch(&scene.bodies.spots[helms.slot[lane]]);
            prefetch(&npcs.orders[helms.row[lane] as usize].velocity[0]);
        }
    }
    // Spots are small, and stay in the cache for longest.
    if scene.bodies.slot_count() > 8 * FITS_IN_CACHE
        && let Some(advice) = npcs.advice.blocks.get(block + 1)
    {
        advice.prefetch(&scene.bodies.spots);
    }
}

/// What an NPC's pilot will read.
#[inline(always)]
pub(super) fn for_pilot(scene: &Scene, roster: &Roster, npcs: &Npcs, npc: usize, close: u8) {
    let Helm { slot, row, .. } = npcs.helms.get(npc);
    prefetch(&npcs.minds[npc]);
    prefetch(&npcs.memories[npc]);
    prefetch(&npcs.orders[row as usize]);
    prefetch(&scene.bodies.all[slot]);
    roster.prefetch(slot);
    scene.bindings.prefetch(slot);
    for place in bits(close) {
        prefetch(&scene.bodies.marks[npcs.neighbour(npc, place)]);
    }
}

/// What that leads on to.
#[inline(always)]
pub(super) fn more_for_pilot(scene: &Scene, npcs: &Npcs, npc: usize, close: u8) {
    if let Some(course) = &npcs.memories[npc].course {
        prefetch(&**course);
    }
    for place in bits(close) {
        if let Some(other) =
            npcs.minds.get(scene.bodies.marks[npcs.neighbour(npc, place)].npc as usize)
        {
            prefetch(&other.stance);
        }
    }
}
