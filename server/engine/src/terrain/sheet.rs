//! One tile's worth of floor that does not overlap itself, as planes of bits.

use npcgrid_protocol::Cell;
use npcgrid_protocol::tile::{TILE_SIDE, Tile};

use super::relief::Relief;
use crate::ground::{Ground, GroundSet, number_of};

/// A part of a tile with at most one span in each cell. A flat tile is one sheet.
///
/// Two cells of a sheet that share a side, and that both have a ground, are joined: a body can step
/// from one to the other. So within a sheet, bits alone say where a body can go.
///
/// Its methods take any cell, as if the sheet were in the tile that holds it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sheet {
    /// The cells that are closed to every body.
    pub(super) solid: Tile,
    /// The cells of each ground but open ground, none of them empty. On a flat sheet, the solid
    /// cells that are in no plane are blocked.
    pub(super) planes: Vec<(Ground, Tile)>,
    pub(super) relief: Option<Box<Relief>>,
}

impl Sheet {
    /// A flat sheet of one ground.
    pub(super) fn filled(ground: Ground) -> Self {
        let mut sheet = Self { solid: Tile::OPEN, planes: Vec::new(), relief: None };
        sheet.paint(&Tile::SOLID, ground);
        sheet
    }

    /// Its heights, unless it is flat.
    #[inline]
    pub fn relief(&self) -> Option<&Relief> {
        self.relief.as_deref()
    }

    /// The cells of each ground that it has, but for open ground and the walls of a flat sheet.
    pub fn planes(&self) -> &[(Ground, Tile)] {
        &self.planes
    }

    /// The ground of a cell, unless the sheet has no floor to stand on there.
    #[inline]
    pub fn ground(&self, cell: Cell) -> Option<Ground> {
        match self.planes.iter().find(|(_, plane)| plane.is_solid(cell)) {
            Some(&(ground, _)) => Some(ground),
            None if self.solid.is_solid(cell) => self.relief.is_none().then_some(Ground::Blocked),
            None => Some(Ground::Open),
        }
    }

    /// Whether it has one.
    #[inline]
    pub(super) fn has_ground(&self, cell: Cell) -> bool {
        !self.solid.is_solid(cell) || self.ground(cell).is_some()
    }

    /// The cells of row `y` that are solid, or of a `closed` ground.
    #[inline]
    pub fn row(&self, y: i32, closed: GroundSet) -> u64 {
        let y = within_tile(y);
        self.planes_of(closed).fold(self.solid.rows[y], |solid, plane| solid | plane.rows[y])
    }

    /// All such cells.
    pub fn tile(&self, closed: GroundSet) -> Tile {
        Tile { rows: std::array::from_fn(|y| self.row(y as i32, closed)) }
    }

    /// Whether there is no such cell from `min` to `max`.
    #[inline]
    pub fn is_open(&self, min: Cell, max: Cell, closed: GroundSet) -> bool {
        self.solid.is_open(min, max) && self.planes_of(closed).all(|plane| plane.is_open(min, max))
    }

    #[inline]
    fn planes_of(&self, grounds: GroundSet) -> impl Iterator<Item = &Tile> {
        let planes = if grounds.is_empty() { &[] } else { &self.planes[..] };
        planes.iter().filter(move |(ground, _)| grounds.contains(*ground)).map(|(_, plane)| plane)
    }

    /// The cells of `ground`.
    pub fn cells_of(&self, ground: Ground) -> Tile {
        if let Some((_, plane)) = self.planes.iter().find(|(other, _)| *other == ground) {
            return plane.clone();
        }
        let rest = |y: usize| {
            let base = match ground {
                Ground::Open => !self.solid.rows[y],
                Ground::Blocked if self.relief.is_none() => self.solid.rows[y],
                _ => 0,
            };
            self.planes.iter().fold(base, |rest, (_, plane)| rest & !plane.rows[y])
        };
        Tile { rows: std::array::from_fn(rest) }
    }

    /// Makes `cells` of one ground. Among storeys, they must all have a ground already.
    pub(super) fn paint(&mut self, cells: &Tile, ground: Ground) {
        let set = |tile: &mut Tile, is_set: bool| {
            for (row, cells) in tile.rows.iter_mut().zip(cells.rows) {
                *row = if is_set { *row | cells } else { *row & !cells };
            }
        };
        let is_implied =
            ground == Ground::Open || ground == Ground::Blocked && self.relief.is_none();
        if !is_implied && self.planes.iter().all(|(other, _)| *other != ground) {
            self.planes.push((ground, Tile::OPEN));
            self.planes.sort_unstable_by_key(|&(ground, _)| number_of(ground));
        }
        set(&mut self.solid, matches!(ground, Ground::Blocked | Ground::Unknown));
        self.planes.iter_mut().for_each(|(other, plane)| set(plane, *other == ground));
        self.planes.retain(|(_, plane)| *plane != Tile::OPEN);
        self.planes.shrink_to_fit();
    }
}

#[inline]
pub(super) fn within_tile(coordinate: i32) -> usize {
    coordinate.rem_euclid(TILE_SIDE) as usize
}
