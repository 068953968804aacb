//! Terrain as it travels: squares of 64 by 64 cells, one bit each.

use serde::{Deserialize, Serialize};

use crate::wire::WireError;
use crate::{Blob, Cell, Vec2, floor};

/// The cells along one side of a tile.
pub const TILE_SIDE: i32 = 64;

/// A tile's place, counted in tiles.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct TileAt {
    /// The column of tiles.
    pub x: i32,
    /// The row of tiles.
    pub y: i32,
}

impl TileAt {
    /// The tile that holds `cell`.
    #[inline]
    pub const fn of(cell: Cell) -> Self {
        Self { x: cell.x.div_euclid(TILE_SIDE), y: cell.y.div_euclid(TILE_SIDE) }
    }

    /// The tile's least cell.
    #[inline]
    pub const fn origin(self) -> Cell {
        Cell::new(self.x * TILE_SIDE, self.y * TILE_SIDE)
    }
}

/// Which cells of one tile are solid.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tile {
    /// Bit `x` of row `y` is set where that cell is solid.
    pub rows: [u64; TILE_SIDE as usize],
}

impl Tile {
    /// A tile with no solid cell.
    pub const OPEN: Self = Self { rows: [0; TILE_SIDE as usize] };
    /// A tile with no open cell.
    pub const SOLID: Self = Self { rows: [u64::MAX; TILE_SIDE as usize] };

    /// Reads a blob of little-endian rows.
    pub fn from_blob(blob: &Blob) -> Result<Self, WireError> {
        match blob.bytes().as_chunks() {
            (rows, []) if rows.len() == TILE_SIDE as usize => {
                Ok(Self { rows: std::array::from_fn(|y| u64::from_le_bytes(rows[y])) })
            }
            _ => Err(WireError::Invalid("a tile blob is not 512 bytes long")),
        }
    }

    /// Writes the rows as a blob.
    pub fn to_blob(&self) -> Blob {
        Blob::new(self.rows.map(u64::to_le_bytes).as_flattened())
    }

    /// Whether `cell` is solid, taking this to be the tile that holds it.
    #[inline]
    pub fn is_solid(&self, cell: Cell) -> bool {
        self.rows[cell.y.rem_euclid(TILE_SIDE) as usize] >> cell.x.rem_euclid(TILE_SIDE) & 1 != 0
    }

    /// Whether no cell from `min` to `max` is solid, taking this to be the tile that holds both.
    #[inline]
    pub fn is_open(&self, min: Cell, max: Cell) -> bool {
        let [first, last] = [min.y, max.y].map(|y| y.rem_euclid(TILE_SIDE) as usize);
        if first > last {
            return true;
        }
        // Most bodies span one or two rows, and then nothing here is hard to predict.
        let mut solid = self.rows[first] | self.rows[last];
        if last - first > 1 {
            solid = self.rows[first..last].iter().fold(solid, |solid, row| solid | row);
        }
        solid & Self::columns(min.x, max.x) == 0
    }

    /// The bits of a row from column `first` to column `last`.
    #[inline]
    pub fn columns(first: i32, last: i32) -> u64 {
        u64::MAX << first.rem_euclid(TILE_SIDE) & u64::MAX >> (63 - last.rem_euclid(TILE_SIDE))
    }
}

/// The 64 bits that start at bit `x % 64` of `low` and run on into `high`.
#[inline]
pub fn straddle(low: u64, high: u64, x: u32) -> u64 {
    ((u128::from(high) << 64 | u128::from(low)) >> (x % 64)) as u64
}

/// Whether the segment between two points crosses no solid cell but those that hold its ends.
///
/// The ends are spared so that a torch on a wall is seen. The walk takes a fixed number of steps,
/// so rounding can never carry it past the far end.
pub fn line_of_sight(from: Vec2, to: Vec2, mut is_solid: impl FnMut(Cell) -> bool) -> bool {
    let mut x = Crossings::new(from.x, to.x);
    let mut y = Crossings::new(from.y, to.y);
    while x.left + y.left > 1 {
        if y.left == 0 || (x.left > 0 && x.next < y.next) {
            x.cross();
        } else {
            y.cross();
        }
        if is_solid(Cell::new(x.cell, y.cell)) {
            return false;
        }
    }
    true
}

/// The cells that a segment passes through, each a step along one axis from the last, and each with
/// the share of the segment at which it is entered.
pub fn cells_along(from: Vec2, to: Vec2) -> impl Iterator<Item = (Cell, f32)> {
    let (mut x, mut y) = (Crossings::new(from.x, to.x), Crossings::new(from.y, to.y));
    let first = (Cell::new(x.cell, y.cell), 0.0);
    std::iter::once(first).chain((0..x.left + y.left).map(move |_| {
        let axis = if y.left == 0 || (x.left > 0 && x.next < y.next) { &mut x } else { &mut y };
        let share = axis.next.min(1.0);
        axis.cross();
        (Cell::new(x.cell, y.cell), share)
    }))
}

/// Where a segment crosses the grid lines of one axis, as fractions of its length.
struct Crossings {
    cell: i32,
    step: i32,
    left: u32,
    next: f32,
    spacing: f32,
}

impl Crossings {
    #[inline]
    fn new(from: f32, to: f32) -> Self {
        let (cell, last) = (floor(from), floor(to));
        let first = cell as f32;
        let spacing = (to - from).abs().recip();
        let (step, ahead) = if to > from { (1, first + 1.0 - from) } else { (-1, from - first) };
        Self { cell, step, left: cell.abs_diff(last), next: ahead * spacing, spacing }
    }

    #[inline]
    fn cross(&mut self) {
        self.cell += self.step;
        self.left -= 1;
        self.next += self.spacing;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_tile_survives_its_blob_and_a_short_blob_is_refused() {
        let mut tile = Tile::OPEN;
        tile.rows[63] = 1 << 2;
        let back = Tile::from_blob(&tile.to_blob()).unwrap();
        assert!(back.is_solid(Cell::new(66, -1)) && !back.is_solid(Cell::new(3, 63)));
        assert!(Tile::from_blob(&Blob::new(&[0; 511])).is_err());
    }

    /// How much of the segment lies inside the cell, by clipping; negative if it misses.
    fn share_inside(from: Vec2, to: Vec2, cell: Cell) -> f32 {
        let slab = |from: f32, to: f32, low: i32| {
            let [a, b] = [low, low + 1].map(|edge| (edge as f32 - from) / (to - from));
            (a.min(b), a.max(b))
        };
        let (x, y) = (slab(from.x, to.x, cell.x), slab(from.y, to.y, cell.y));
        x.1.min(y.1).min(1.0) - x.0.max(y.0).max(0.0)
    }

    proptest! {
        #[test]
        fn sight_is_blocked_by_the_cells_that_clipping_says_it_crosses(
            ends in prop::array::uniform4(-6.0f32..6.0),
        ) {
            let (from, to) = (Vec2::new(ends[0], ends[1]), Vec2::new(ends[2], ends[3]));
            let holder = |point: Vec2| Cell::new(point.x.floor() as i32, point.y.floor() as i32);
            for wall in (-7..7).flat_map(|x| (-7..7).map(move |y| Cell::new(x, y))) {
                let inside = share_inside(from, to, wall);
                if inside.abs() > 1e-3 {
                    let hides = inside > 0.0 && wall != holder(from) && wall != holder(to);
                    prop_assert_eq!(line_of_sight(from, to, |cell| cell == wall), !hides);
                }
            }
        }
    }
}
