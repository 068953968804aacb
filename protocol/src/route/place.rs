//! Where a body can be, and the links between such places.

use serde::{Deserialize, Serialize};
use zerocopy::little_endian::{F32, I32};

use crate::Cell;
use crate::wire::records;

/// North, south, west and east, which are also the sides of a tile, and then the diagonals. Rows
/// count southwards. Flipping the lowest bit of an index gives the way back.
pub const DIRECTIONS: [(i32, i32); 8] =
    [(0, -1), (0, 1), (-1, 0), (1, 0), (-1, -1), (1, 1), (1, -1), (-1, 1)];

/// A cell of one sheet.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    /// The cell.
    pub cell: Cell,
    /// The index of the sheet in the cell's tile.
    pub sheet: u8,
}

impl Place {
    /// Another cell of the sheet with the same index.
    #[inline]
    pub fn shifted(self, dx: i32, dy: i32) -> Self {
        Self { cell: self.cell.shifted(dx, dy), ..self }
    }
}

impl From<Cell> for Place {
    #[inline]
    fn from(cell: Cell) -> Self {
        Self { cell, sheet: 0 }
    }
}

records! {
    /// A start, the goal, or an end of a link. It may lie outside the window.
    #[derive(Serialize, Deserialize)]
    #[serde(into = "(Cell, u8, u8)", from = "(Cell, u8, u8)")]
    pub struct Endpoint {
        cell: [I32; 2],
        sheet: u8,
        room: u8,
    }
}

impl Endpoint {
    /// One that is outside every window.
    pub const OUTSIDE: Self = Self { cell: [I32::new(-1); 2], sheet: 0, room: 0 };

    /// A place, and for an itinerary the [room](super::Rooms) of its tile that holds it.
    pub fn new(Place { cell, sheet }: Place, room: u8) -> Self {
        Self { cell: [cell.x.into(), cell.y.into()], sheet, room }
    }

    /// The place.
    pub fn place(self) -> Place {
        Place { cell: Cell::new(self.cell[0].get(), self.cell[1].get()), sheet: self.sheet }
    }

    /// The room.
    pub fn room(self) -> u8 {
        self.room
    }
}

impl From<(Cell, u8, u8)> for Endpoint {
    fn from((cell, sheet, room): (Cell, u8, u8)) -> Self {
        Self::new(Place { cell, sheet }, room)
    }
}

impl From<Endpoint> for (Cell, u8, u8) {
    fn from(end: Endpoint) -> Self {
        (end.place().cell, end.sheet, end.room)
    }
}

records! {
    /// A way in one direction that is no walk. With an end outside the window it cannot be taken,
    /// but shows that the ground at its other end is not walled in.
    pub struct Link {
        /// Its start and its end.
        pub ends: [Endpoint; 2],
        /// The cells of open ground that it counts as.
        pub cost: F32,
    }
}

impl Link {
    /// The chunk that lists some.
    pub fn bytes_of(links: &[Self]) -> &[u8] {
        zerocopy::IntoBytes::as_bytes(links)
    }
}
