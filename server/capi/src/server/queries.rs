//! What a game may ask about its levels. Each point has `dimensions` numbers, which is 2 or 3.

use npcgrid::Point;
use npcgrid_runtime::tools::number_of;

use super::handle::{Server, lock};
use super::values::{self, layer_number};
use crate::error::guard_lookup;
use crate::memory::{Growing, Out, growing, unused};

/// Gives the number of the ground under `point`. Where there is no floor, it is blocked.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_ground_at(
    server: *mut Server,
    layer: u32,
    point: *const f64,
    dimensions: u32,
    ground: *mut u32,
) -> i32 {
    guard_lookup(|| {
        // SAFETY: the caller keeps the contract.
        let (game, point, out) = unsafe {
            (lock(server)?, values::point("point", point, dimensions)?, Out::new("ground", ground)?)
        };
        out.set(number_of(game.server.ground_at(layer_number(layer)?, point)?).into());
        Ok(())
    })
}

/// Tells whether nothing hides one who stands at `to` from one who stands at `from`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_line_of_sight(
    server: *mut Server,
    layer: u32,
    from: *const f64,
    to: *const f64,
    dimensions: u32,
    is_visible: *mut bool,
) -> i32 {
    guard_lookup(|| {
        // SAFETY: the caller keeps the contract.
        let (game, from, to, out) = unsafe {
            (
                lock(server)?,
                values::point("from", from, dimensions)?,
                values::point("to", to, dimensions)?,
                Out::new("is_visible", is_visible)?,
            )
        };
        out.set(game.server.line_of_sight(layer_number(layer)?, from, to)?);
        Ok(())
    })
}

/// Where to look for a place, and for whom. It can grow.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub struct Search {
    /// Where it starts.
    pub point: [f64; 3],
    /// How far from there it goes.
    pub range: f64,
    /// How many numbers of the point count: 2 or 3.
    pub dimensions: u32,
    /// The point's layer.
    pub layer: u32,
    /// The body that needs the place, from `npcgrid_kind`.
    pub kind: u32,
    /// Zero.
    pub reserved: u32,
}

// SAFETY: it holds only numbers.
unsafe impl Growing for Search {}

/// What a search has found. It never grows.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct Found {
    /// The place, with as many numbers as the search's point.
    pub point: [f64; 3],
    /// Zero if there is none.
    pub is_found: u64,
}

/// Finds the nearest place at which a body has room, within the range and 256 cells.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_nearest_place(
    server: *mut Server,
    search: *const Search,
    size: usize,
    found: *mut Found,
) -> i32 {
    // SAFETY: the caller keeps the contract.
    unsafe { find(server, search, size, found, None) }
}

/// Finds a place that a body can walk to, within the range and by no link. Equal seeds give equal
/// places. There is none if the body has no room near the point.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_random_place(
    server: *mut Server,
    search: *const Search,
    size: usize,
    seed: u64,
    found: *mut Found,
) -> i32 {
    // SAFETY: the caller keeps the contract.
    unsafe { find(server, search, size, found, Some(seed)) }
}

/// With no `seed`, the nearest place.
unsafe fn find(
    server: *mut Server,
    search: *const Search,
    size: usize,
    found: *mut Found,
    seed: Option<u64>,
) -> i32 {
    guard_lookup(|| {
        // SAFETY: the contract is the same.
        let (game, search, out) =
            unsafe { (lock(server)?, growing("search", search, size)?, Out::new("found", found)?) };
        let Search { point, range, dimensions, layer, kind, reserved } = search;
        unused("search", reserved == 0)?;
        let (point, kind) = (values::point_of(point, dimensions)?, game.batch.kind(kind)?);
        let place = match seed {
            None => game.server.nearest_place(layer_number(layer)?, point, kind, range)?,
            Some(seed) => {
                game.server.random_place(layer_number(layer)?, point, kind, range, seed)?
            }
        };
        out.set(place.map(Found::at).unwrap_or_default());
        Ok(())
    })
}

impl Found {
    fn at(place: Point) -> Self {
        let number = |axis| place.coordinates().get(axis).copied().unwrap_or(0.0);
        Self { point: std::array::from_fn(number), is_found: 1 }
    }
}
