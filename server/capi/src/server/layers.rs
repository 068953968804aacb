//! Starting and ending instances.

use super::handle::{Server, lock};
use super::values::layer_number;
use crate::error::{guard, guard_lookup};
use crate::memory::OutList;

/// Gives the layer `to` the terrain that `from` has now, as a new instance.
///
/// They share one copy of all that neither changes. Links and entities are not copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_copy_layer(server: *mut Server, from: u32, to: u32) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let mut game = unsafe { lock(server)? };
        Ok(game.server.copy_layer(layer_number(from)?, layer_number(to)?)?)
    })
}

/// Removes a layer with all in it: its entities, its terrain, and the links to and from it.
///
/// The entities are despawned at once, so report no more on them. `npcgrid_removed` lists them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_remove_layer(server: *mut Server, layer: u32) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let mut game = unsafe { lock(server)? };
        game.removed = game.server.remove_layer(layer_number(layer)?);
        Ok(())
    })
}

/// Lists the ids of the entities that the last `npcgrid_remove_layer` despawned.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_removed(
    server: *mut Server,
    ids: *mut u64,
    capacity: usize,
    count: *mut usize,
) -> i32 {
    guard_lookup(|| {
        // SAFETY: the caller keeps the contract.
        let (game, out) = unsafe { (lock(server)?, OutList::new("ids", ids, capacity, count)?) };
        out.fill(game.removed.iter().copied())
    })
}
