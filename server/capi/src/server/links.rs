//! Links: the ways that a game performs.

use super::batch::Batch;
use super::handle::{Server, lock};
use super::values::{layer_number, point_of};
use crate::error::{Result, guard};
use crate::memory::{Growing, growing, list};

/// A way from one place to another that is no walk, such as a ladder or a teleporter. It can grow.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub struct Link {
    /// Where it starts.
    pub from: [f64; 3],
    /// Where it ends.
    pub to: [f64; 3],
    /// How many numbers of each point count: 2 or 3.
    pub dimensions: u32,
    /// The layer on which it starts.
    pub from_layer: u32,
    /// The layer on which it ends.
    pub to_layer: u32,
    /// Unless it is zero, the link also leads back.
    pub is_two_way: u32,
    /// Unless it is zero, the link cannot be used until it is switched on.
    pub is_off: u32,
    /// If it is zero, the link costs the distance between its ends, or a metre between layers.
    pub has_cost: u32,
    /// The length of a walk that is as dear, if `has_cost`.
    pub cost: f64,
    /// The kinds that may use it, from `npcgrid_kind`. With none, all may.
    pub kinds: *const u32,
    /// How many those are.
    pub kind_count: usize,
}

// SAFETY: it holds only numbers and raw pointers.
unsafe impl Growing for Link {}

impl Link {
    unsafe fn read(&self, batch: &Batch) -> Result<npcgrid::Link> {
        let end = |layer, numbers| -> Result<_> {
            Ok((layer_number(layer)?, point_of(numbers, self.dimensions)?))
        };
        let mut link =
            npcgrid::Link::new(end(self.from_layer, self.from)?, end(self.to_layer, self.to)?);
        // SAFETY: the contract covers the list that the link points to.
        let kinds = unsafe { list("kinds", self.kinds, self.kind_count)? };
        link.kinds = kinds.iter().map(|&kind| batch.kind(kind)).collect::<Result<_>>()?;
        (link.is_two_way, link.is_on) = (self.is_two_way != 0, self.is_off == 0);
        link.cost = (self.has_cost != 0).then_some(self.cost);
        Ok(link)
    }
}

/// Adds a link, or replaces the one with this id. Links' ids have nothing to do with entities'.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_set_link(
    server: *mut Server,
    id: u64,
    link: *const Link,
    size: usize,
) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let (mut game, link) = unsafe { (lock(server)?, growing("link", link, size)?) };
        // SAFETY: as above.
        let link = unsafe { link.read(&game.batch)? };
        Ok(game.server.set_link(id, &link)?)
    })
}

/// Switches a link on or off. NPCs that are on their way to one that goes off find another way.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_switch_link(server: *mut Server, id: u64, is_on: bool) -> i32 {
    // SAFETY: the caller keeps the contract.
    guard(|| Ok(unsafe { lock(server)? }.server.switch_link(id, is_on)?))
}

/// Removes a link.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_remove_link(server: *mut Server, id: u64) -> i32 {
    // SAFETY: the caller keeps the contract.
    guard(|| Ok(unsafe { lock(server)? }.server.remove_link(id)?))
}
