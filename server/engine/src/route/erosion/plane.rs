//! A bit for each cell of a tile, and of a margin round it.

use std::ops::RangeInclusive;

use npcgrid_protocol::Cell;
use npcgrid_protocol::route::ones;
use npcgrid_protocol::tile::{TILE_SIDE, Tile};

use crate::rules::MAX_BODY_SIZE;

/// The widest margin that any body needs.
const MAX_MARGIN: i32 = MAX_BODY_SIZE as i32 / 2 + 3;
/// The bit of a row that is the tile's first column.
const FIRST_BIT: i32 = 32;

/// Cells count from the tile's least corner.
#[derive(Debug, Clone)]
pub struct Plane([u128; (TILE_SIDE + 2 * MAX_MARGIN) as usize]);

impl Plane {
    pub const EMPTY: Self = Self([0; _]);
    /// The columns that are the last of their tile.
    pub const LAST_COLUMNS: u128 = 1 << (FIRST_BIT - 1) | 1 << (FIRST_BIT + TILE_SIDE - 1);

    /// The plane whose rows within `margin` of the tile are given by `row`.
    #[inline]
    pub fn from_fn(margin: i32, mut row: impl FnMut(i32) -> u128) -> Self {
        let mut plane = Self::EMPTY;
        rows(margin).for_each(|y| plane.0[(y + MAX_MARGIN) as usize] = row(y));
        plane
    }

    /// A row, from those of the tile to the west, of the tile itself and of that to the east.
    #[inline]
    pub fn joined([west, own, east]: [u64; 3]) -> u128 {
        u128::from(west >> FIRST_BIT)
            | u128::from(own) << FIRST_BIT
            | u128::from(east) << (FIRST_BIT + TILE_SIDE)
    }

    /// The columns within `margin` of the tile.
    pub fn columns(margin: i32) -> u128 {
        !(u128::MAX << (TILE_SIDE + 2 * margin)) << (FIRST_BIT - margin)
    }

    /// The set cells of row `y`.
    pub fn cells(row: u128, y: i32) -> impl Iterator<Item = Cell> {
        let bits = ones(row as u64).chain(ones((row >> 64) as u64).map(|bit| bit + 64));
        bits.map(move |bit| Cell::new(bit as i32 - FIRST_BIT, y))
    }

    /// For each cell of row `y`, the bit of the cell `dx` further along it.
    #[inline]
    pub fn row(&self, dx: i32, y: i32) -> u128 {
        let row = self.0[(y + MAX_MARGIN) as usize];
        if dx < 0 { row << -dx } else { row >> dx }
    }

    #[inline]
    pub fn has(&self, cell: Cell) -> bool {
        self.row(cell.x, cell.y) >> FIRST_BIT & 1 != 0
    }

    pub fn set(&mut self, cell: Cell, is_set: bool) {
        let (row, bit) = (&mut self.0[(cell.y + MAX_MARGIN) as usize], 1 << (cell.x + FIRST_BIT));
        *row = if is_set { *row | bit } else { *row & !bit };
    }

    /// Within one cell of the tile, the cells from which every cell of a stencil is set.
    pub fn eroded(&self, stencil: impl Iterator<Item = (i32, RangeInclusive<i32>)>) -> Self {
        let mut eroded = Self::from_fn(1, |_| Self::columns(1));
        for (dy, columns) in stencil {
            let width = columns.end() - columns.start() + 1;
            for y in rows(1) {
                // Each step doubles the length of the run that a bit stands for.
                let (mut run, mut length) = (self.row(0, y + dy), 1);
                while length < width {
                    let more = length.min(width - length);
                    (run, length) = (run & run >> more, length + more);
                }
                eroded.0[(y + MAX_MARGIN) as usize] &= run << -columns.start();
            }
        }
        eroded
    }

    /// Its cells without the margin.
    pub fn tile(&self) -> Tile {
        Tile { rows: std::array::from_fn(|y| (self.row(0, y as i32) >> FIRST_BIT) as u64) }
    }
}

/// The rows within `margin` of a tile.
pub fn rows(margin: i32) -> std::ops::Range<i32> {
    -margin..TILE_SIDE + margin
}
