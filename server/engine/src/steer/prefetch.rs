//! Starts to load memory before steering reads it. Nothing here changes an order.

use super::Scene;
use super::store::SteeringStore;
use crate::columns::LANES;
use crate::field::FieldStore;
use crate::prefetch::{FITS_IN_CACHE, prefetch, prefetch_at};
use crate::wide::bits;
use crate::world::{Npcs, Orders};

/// What sampling the blocks after `block` will read. Each step needs the one before to have come.
#[inline(always)]
pub(super) fn for_blocks_after(
    scene: &Scene,
    npcs: &Npcs,
    orders: &Orders,
    store: &SteeringStore,
    field: &FieldStore,
    block: usize,
) {
    prefetch_at(&npcs.keys.blocks, block + 6);
    prefetch_at(&orders.places, (block + 6) * LANES);
    prefetch_at(&field.advice.blocks, block + 4);
    prefetch_at(&store.kinematics.blocks, block + 3);
    prefetch_at(&store.caches.blocks, block + 3);
    prefetch_at(&store.neighbours.blocks, block + 3);
    if let Some(places) = orders.places.as_chunks::<LANES>().0.get(block + 3) {
        for (&slot, &place) in npcs.keys.blocks[block + 3].slot.iter().zip(places) {
            prefetch(&scene.bodies.spots[slot]);
            prefetch(&orders.all[place as usize].velocity[0]);
        }
    }
    // Spots are small, and stay in the cache for longest.
    if scene.bodies.slot_count() > 8 * FITS_IN_CACHE
        && let Some(advice) = field.advice.blocks.get(block + 1)
    {
        advice.prefetch(&scene.bodies.spots);
    }
}

/// What planning an NPC will read of the NPC itself...
#[inline(always)]
pub(super) fn for_plan(
    scene: &Scene,
    npcs: &Npcs,
    orders: &Orders,
    store: &SteeringStore,
    field: &FieldStore,
    npc: usize,
) {
    let slot = npcs.keys.get(npc).slot;
    prefetch(&npcs.all[npc]);
    prefetch(&store.agents[npc]);
    prefetch(&field.states[npc]);
    prefetch(orders.get(npc));
    prefetch(&scene.bodies.all[slot]);
    scene.intents.prefetch(slot);
}

/// ...and of the neighbours that are `close`.
#[inline(always)]
pub(super) fn neighbours(scene: &Scene, store: &SteeringStore, npc: usize, close: u8) {
    for place in bits(close) {
        prefetch(&scene.bodies.marks[store.neighbour(npc, place)]);
    }
}

/// What those lead on to.
#[inline(always)]
pub(super) fn more_for_plan(scene: &Scene, store: &SteeringStore, npc: usize, close: u8) {
    if let Some(corridor) = &store.agents[npc].corridor {
        prefetch(&**corridor);
    }
    for place in bits(close) {
        let other = scene.bodies.marks[store.neighbour(npc, place)].npc as usize;
        store.agents.get(other).inspect(|other| prefetch(&other.stance));
    }
}
