//! The length of a way, which is asked with a tick and answered on that one or a later one.

use npcgrid::Point;

use super::handle::{Server, lock};
use super::values::{layer_number, point_of};
use crate::error::{Result, guard_lookup};
use crate::memory::OutList;

/// A way to measure. `npcgrid_way_lengths` has its answer after this tick or a later one.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub struct WayQuery {
    /// The game's own, which the answer repeats.
    pub id: u64,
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
    /// The body that would walk it, from `npcgrid_kind`. It has no tags.
    pub kind: u32,
}

impl WayQuery {
    pub(super) fn ends(&self) -> Result<[(u16, Point); 2]> {
        Ok([
            (layer_number(self.from_layer)?, point_of(self.from, self.dimensions)?),
            (layer_number(self.to_layer)?, point_of(self.to, self.dimensions)?),
        ])
    }
}

/// What came of measuring a way. More may be added.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub enum Way {
    /// There is one.
    Found = 0,
    /// There is none.
    Unreachable = 1,
    /// It is not known. The game may ask again.
    Failed = 2,
}

/// The answer to one `NpcgridWayQuery`. It can grow.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct WayLength {
    /// The query's id.
    pub id: u64,
    /// An `NpcgridWay`.
    pub way: u64,
    /// If it was found, the world units that are walked, as seen from above.
    pub length: f64,
    /// The same with each ground and link counted at its cost.
    pub cost: f64,
}

impl From<&npcgrid::WayLength> for WayLength {
    fn from(&npcgrid::WayLength { id, way, .. }: &npcgrid::WayLength) -> Self {
        let (way, length, cost) = match way {
            npcgrid::Way::Found { length, cost, .. } => (Way::Found, length, cost),
            npcgrid::Way::Unreachable => (Way::Unreachable, 0.0, 0.0),
            _ => (Way::Failed, 0.0, 0.0),
        };
        Self { id, way: way as u64, length, cost }
    }
}

/// Lists the ways that were measured on the last tick. `size` is that of one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_way_lengths(
    server: *mut Server,
    ways: *mut WayLength,
    size: usize,
    capacity: usize,
    count: *mut usize,
) -> i32 {
    guard_lookup(|| {
        // SAFETY: the caller keeps the contract.
        let (game, out) =
            unsafe { (lock(server)?, OutList::growing("ways", ways, size, capacity, count)?) };
        out.fill(game.server.way_lengths().iter().map(WayLength::from))
    })
}
