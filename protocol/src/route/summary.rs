//! A tile as a long journey sees it: where its borders are open, and which openings are joined.

use std::iter;

use crate::Cell;
use crate::tile::{TILE_SIDE, Tile};
use crate::wire::{WireError, require};

const LAST: usize = TILE_SIDE as usize - 1;
/// The most open runs on a tile's four borders, and so the most components that reach them.
const MAX_RUNS: usize = 4 * TILE_SIDE as usize / 2;

/// A border of a tile. Rows count southwards and columns eastwards.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    /// The first row.
    North,
    /// The last row.
    South,
    /// The first column.
    West,
    /// The last column.
    East,
}

impl Side {
    /// In the order of a summary.
    pub const ALL: [Self; 4] = [Self::North, Self::South, Self::West, Self::East];
}

/// A cell on a border of a tile.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Door(pub(super) u8);

impl Door {
    /// The cell that is `offset` along `side`.
    pub fn new(side: Side, offset: u32) -> Self {
        Self((side as u8) << 6 | offset as u8)
    }

    /// A door that `cell` can reach without leaving `tile`, which holds it.
    pub fn reached_from(tile: &Tile, cell: Cell) -> Option<Self> {
        let mut borders = [0; 4];
        Flood::new(tile, &mut [0; LAST + 1], cell).find_map(|(y, row)| {
            mark_borders(&mut borders, y, row);
            let side = Side::ALL.into_iter().find(|&side| borders[side as usize] != 0)?;
            Some(Self::new(side, borders[side as usize].trailing_zeros()))
        })
    }

    /// The cell, counted from the tile's least corner.
    pub fn cell(self) -> Cell {
        let (offset, last) = (i32::from(self.0 % 64), TILE_SIDE - 1);
        match Side::ALL[usize::from(self.0 / 64)] {
            Side::North => Cell::new(offset, 0),
            Side::South => Cell::new(offset, last),
            Side::West => Cell::new(0, offset),
            Side::East => Cell::new(last, offset),
        }
    }
}

/// The open runs on a tile's borders, each with the connected part of the tile that it leads into.
///
/// It travels as four little-endian words of open cells, then one byte for each run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Summary {
    borders: [u64; 4],
    /// For each side, how many runs the earlier ones have. Then how many there are in all.
    runs_before: [u8; 5],
    components: [u8; MAX_RUNS],
}

impl Summary {
    /// The summary of a tile with no solid cell.
    pub const OPEN: Self =
        Self { borders: [u64::MAX; 4], runs_before: [0, 1, 2, 3, 4], components: [0; MAX_RUNS] };
    /// The summary of a tile with no open cell.
    pub const SOLID: Self =
        Self { borders: [0; 4], runs_before: [0; 5], components: [0; MAX_RUNS] };

    /// Floods a tile from each of its openings.
    pub fn of(tile: &Tile) -> Self {
        let mut left = [0; 4];
        tile.rows.iter().enumerate().for_each(|(y, row)| mark_borders(&mut left, y, !row));
        let mut summary = Self::with_borders(left);
        let (mut reached, mut component) = ([0; LAST + 1], 0);
        while let Some(side) = Side::ALL.into_iter().find(|&side| left[side as usize] != 0) {
            let door = Door::new(side, left[side as usize].trailing_zeros());
            let mut found = [0; 4];
            for (y, row) in Flood::new(tile, &mut reached, door.cell()) {
                mark_borders(&mut found, y, row);
            }
            for side in Side::ALL {
                left[side as usize] &= !found[side as usize];
                for (offset, _) in runs(found[side as usize]) {
                    summary.components[summary.run_of(Door::new(side, offset))] = component;
                }
            }
            component += 1;
        }
        summary
    }

    /// Reads one summary from the front of `bytes`, and leaves the rest there.
    pub fn take(bytes: &mut &[u8]) -> Result<Self, WireError> {
        let words = bytes.split_off(..size_of::<[u64; 4]>()).ok_or(WireError::CutShort)?;
        let words = words.as_chunks().0;
        let mut summary = Self::with_borders([0, 1, 2, 3].map(|i| u64::from_le_bytes(words[i])));
        let count = usize::from(summary.runs_before[4]);
        let components = bytes.split_off(..count).ok_or(WireError::CutShort)?;
        let are_few = components.iter().all(|&component| usize::from(component) < count);
        require(are_few, "a tile has more components than openings")?;
        summary.components[..count].copy_from_slice(components);
        Ok(summary)
    }

    /// Appends the summary to `bytes`.
    pub fn write(&self, bytes: &mut Vec<u8>) {
        bytes.extend_from_slice(self.borders.map(u64::to_le_bytes).as_flattened());
        bytes.extend_from_slice(&self.components[..self.runs_before[4].into()]);
    }

    /// The open cells along a side.
    #[inline]
    pub fn border(&self, side: Side) -> u64 {
        self.borders[side as usize]
    }

    /// Which part of the tile a door leads into, unless it is solid. It is less than 128.
    #[inline]
    pub fn component(&self, door: Door) -> Option<u8> {
        let is_open = self.borders[usize::from(door.0 / 64)] >> (door.0 % 64) & 1 != 0;
        is_open.then(|| self.components[self.run_of(door)])
    }

    fn with_borders(borders: [u64; 4]) -> Self {
        let mut runs_before = [0; 5];
        for (side, &border) in borders.iter().enumerate() {
            runs_before[side + 1] = runs_before[side] + count_runs(border) as u8;
        }
        Self { borders, runs_before, components: [0; MAX_RUNS] }
    }

    #[inline]
    fn run_of(&self, open: Door) -> usize {
        let (side, offset) = (usize::from(open.0 / 64), open.0 % 64);
        usize::from(self.runs_before[side]) + count_runs(self.borders[side] << (63 - offset)) - 1
    }
}

/// The first bit and the length of each run of set bits.
pub fn runs(mut bits: u64) -> impl Iterator<Item = (u32, u32)> {
    iter::from_fn(move || {
        let first = (bits != 0).then(|| bits.trailing_zeros())?;
        let length = (bits >> first).trailing_ones();
        bits &= bits.wrapping_add(1 << first);
        Some((first, length))
    })
}

/// The runs of `open` that hold any of `seeds`, which are all open.
#[inline]
pub fn spread(seeds: u64, open: u64) -> u64 {
    // A carry ripples up a run in one step. Going down takes six, each of twice the reach.
    let mut reached = (open.wrapping_add(seeds) ^ open) & open | seeds;
    let mut passable = open;
    for reach in [1, 2, 4, 8, 16, 32] {
        reached |= passable & reached >> reach;
        passable &= passable >> reach;
    }
    reached
}

#[inline]
fn count_runs(bits: u64) -> usize {
    (bits & !(bits << 1)).count_ones() as usize
}

/// Adds to `borders` those of `cells`, in row `y`, that lie on one.
fn mark_borders(borders: &mut [u64; 4], y: usize, cells: u64) {
    borders[Side::North as usize] |= if y == 0 { cells } else { 0 };
    borders[Side::South as usize] |= if y == LAST { cells } else { 0 };
    borders[Side::West as usize] |= (cells & 1) << y;
    borders[Side::East as usize] |= cells >> LAST << y;
}

/// Gives each row's newly reached cells, as a flood spreads through a tile.
struct Flood<'a> {
    tile: &'a Tile,
    reached: &'a mut [u64; LAST + 1],
    /// The cell that the flood springs from, until its row has been filled.
    spring: u64,
    /// The rows beside those that have grown.
    due: u64,
}

impl<'a> Flood<'a> {
    fn new(tile: &'a Tile, reached: &'a mut [u64; LAST + 1], from: Cell) -> Self {
        let [spring, due] = [from.x, from.y].map(|along| 1 << along.rem_euclid(TILE_SIDE));
        Self { tile, reached, spring, due }
    }
}

impl Iterator for Flood<'_> {
    type Item = (usize, u64);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        while self.due != 0 {
            let y = self.due.trailing_zeros() as usize;
            self.due &= self.due - 1;
            let beside = self.reached[y.saturating_sub(1)] | self.reached[LAST.min(y + 1)];
            let open = !(self.tile.rows[y] | self.reached[y]);
            let seeds = (beside | std::mem::take(&mut self.spring)) & open;
            if seeds != 0 {
                let row = spread(seeds, open);
                self.reached[y] |= row;
                self.due |= 1 << y << 1 | 1 << y >> 1;
                return Some((y, row));
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::*;
    use crate::Rect;

    fn flood_cell_by_cell(tile: &Tile, from: Cell) -> BTreeSet<Cell> {
        let inside = Rect::at(Cell::default()).in_cells(TILE_SIDE);
        let (mut reached, mut due) = (BTreeSet::new(), vec![from]);
        while let Some(cell) = due.pop() {
            if inside.contains(cell) && !tile.is_solid(cell) && reached.insert(cell) {
                due.extend([(1, 0), (-1, 0), (0, 1), (0, -1)].map(|(x, y)| cell.shifted(x, y)));
            }
        }
        reached
    }

    proptest! {
        #[test]
        fn doors_share_a_component_exactly_when_they_are_joined(
            noise: [[[u64; 3]; 32]; 2], x in 0..TILE_SIDE, y in 0..TILE_SIDE,
        ) {
            let row = |[a, b, c]: [u64; 3]| a & (b | c);
            let tile = Tile { rows: std::array::from_fn(|y| row(noise.as_flattened()[y])) };
            let mut bytes = Vec::new();
            Summary::of(&tile).write(&mut bytes);
            let summary = Summary::take(&mut bytes.as_slice()).unwrap();
            let joined = flood_cell_by_cell(&tile, Cell::new(x, y));
            let door = Door::reached_from(&tile, Cell::new(x, y));
            let own = door.map(|door| summary.component(door).unwrap());
            for other in (0..=u8::MAX).map(Door) {
                let is_shared = own.is_some() && summary.component(other) == own;
                prop_assert_eq!(is_shared, joined.contains(&other.cell()));
            }
        }
    }

    #[test]
    fn the_uniform_summaries_are_those_of_their_tiles() {
        assert_eq!(Summary::of(&Tile::OPEN), Summary::OPEN);
        assert_eq!(Summary::of(&Tile::SOLID), Summary::SOLID);
    }
}
