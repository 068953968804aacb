//! A tile as a long journey sees it: its rooms, what each costs, and the ways between them.

use serde::{Deserialize, Serialize};
use zerocopy::little_endian::{U32, U64};

use super::bits::count_runs;
use super::place::{DIRECTIONS, Place};
use super::sheet::{EVEN_WEIGHT, MAX_WEIGHT, Weight};
use crate::Cell;
use crate::tile::TILE_SIDE;
use crate::wire::{self, Packed, WireError, records, require};

/// The most gates within one tile.
pub const MAX_INNER_GATES: usize = 96;
/// The most faces of one tile, and the most squeezes out of it.
pub const MAX_FACES: usize = 1024;

records! {
    /// Cells along a side of a tile from which a step leads to one sheet of the next tile, if that
    /// has room there.
    pub struct Face {
        /// A bit for each. A run of them is all in one room.
        pub cells: U64,
        /// The index of its direction.
        pub side: u8,
        /// The sheet that has the cells.
        pub sheet: u8,
        /// That of the next tile.
        pub far_sheet: u8,
    }

    /// A place at which two rooms of one tile meet.
    pub struct InnerGate {
        pub(super) place: [u8; 3],
        /// The rooms.
        pub rooms: [u8; 2],
    }

    /// A [squeeze](super::Steps) into another tile, whose summary lists the way back.
    pub struct Squeeze {
        pub(super) place: [u8; 3],
        pub(super) direction: u8,
        pub(super) far_sheet: u8,
        /// The room that it leaves.
        pub room: u8,
    }
}

impl Face {
    const fn open(side: u8) -> Self {
        Self { cells: U64::MAX_VALUE, side, sheet: 0, far_sheet: 0 }
    }

    /// The place that is `offset` along it, counted from the tile's least corner.
    #[inline]
    pub fn place(self, offset: u32) -> Place {
        let (offset, last) = (offset as i32, TILE_SIDE - 1);
        let (x, y) =
            [(offset, 0), (offset, last), (0, offset), (last, offset)][self.side as usize % 4];
        Place { cell: Cell::new(x, y), sheet: self.sheet }
    }

    /// The room of an open cell, given those of its runs.
    #[inline]
    pub fn room(self, offset: u32, rooms: &[u8]) -> u8 {
        rooms[count_runs(self.cells.get() << (63 - offset)) - 1]
    }
}

impl InnerGate {
    /// Its place, counted from the tile's least corner.
    pub fn place(self) -> Place {
        unpacked(self.place)
    }
}

impl Squeeze {
    /// Where it starts and ends, counted from the tile's least corner.
    pub fn ends(self) -> [Place; 2] {
        let (from, (dx, dy)) = (unpacked(self.place), DIRECTIONS[usize::from(self.direction % 8)]);
        [from, Place { cell: from.cell.shifted(dx, dy), sheet: self.far_sheet }]
    }
}

pub(super) fn packed(Place { cell, sheet }: Place) -> [u8; 3] {
    [cell.x as u8, cell.y as u8, sheet]
}

fn unpacked([x, y, sheet]: [u8; 3]) -> Place {
    Place { cell: Cell::new(i32::from(x) % TILE_SIDE, i32::from(y) % TILE_SIDE), sheet }
}

/// The [rooms](super::Rooms) of a tile that lead anywhere.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Summary<'a> {
    /// The ways out over its sides.
    #[serde(borrow)]
    pub faces: Packed<'a, Face>,
    /// The room of each run of each face.
    #[serde(borrow)]
    pub rooms: Packed<'a, u8>,
    /// By room. Those past the end are of open ground.
    #[serde(borrow)]
    pub weights: Packed<'a, U32>,
    /// The ways between its rooms.
    #[serde(borrow)]
    pub gates: Packed<'a, InnerGate>,
    /// The other ways out.
    #[serde(borrow)]
    pub squeezes: Packed<'a, Squeeze>,
}

impl<'a> Summary<'a> {
    /// The summary of a tile with no open cell.
    pub const SOLID: Self = Self {
        faces: Packed(&[]),
        rooms: Packed(&[]),
        weights: Packed(&[]),
        gates: Packed(&[]),
        squeezes: Packed(&[]),
    };
    /// The summary of one sheet of open ground.
    pub const OPEN: Self = Self {
        faces: Packed(&[Face::open(0), Face::open(1), Face::open(2), Face::open(3)]),
        rooms: Packed(&[0; 4]),
        ..Self::SOLID
    };

    /// Reads one summary from the front of `bytes`, and leaves the rest there.
    pub fn take(bytes: &mut &'a [u8]) -> Result<Self, WireError> {
        let summary: Self = wire::take(bytes)?;
        let are_few = summary.faces.len().max(summary.squeezes.len()) <= MAX_FACES
            && summary.gates.len() <= MAX_INNER_GATES;
        require(are_few, "a tile has too many openings")?;
        let run_count = summary.faces.iter().map(|face| count_runs(face.cells.get())).sum();
        require(summary.rooms.len() == run_count, "the rooms do not match the openings")?;
        let is_in_range = |weight: &U32| (1..=MAX_WEIGHT).contains(&weight.get());
        require(summary.weights.iter().all(is_in_range), "a weight is out of range")?;
        Ok(summary)
    }

    /// The faces of one side, each with the rooms of its runs.
    #[inline]
    pub fn side(self, side: usize) -> impl Iterator<Item = (Face, &'a [u8])> {
        let faces = self.faces.0.iter().scan(self.rooms.0, |rooms, &face| {
            Some((face, rooms.split_off(..count_runs(face.cells.get()))?))
        });
        faces.filter(move |(face, _)| usize::from(face.side) == side)
    }

    /// The weight of a room.
    #[inline]
    pub fn weight(&self, room: u8) -> Weight {
        self.weights.get(usize::from(room)).map_or(EVEN_WEIGHT, |weight| weight.get())
    }
}
