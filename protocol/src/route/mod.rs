//! Route and itinerary jobs: many starts, one goal, and a tree of waypoints in reply.
//!
//! A route job searches the cells of a window of tiles. An itinerary job searches the tile
//! [summaries](Summary) of a much larger window of districts, and names stops that are one route
//! job apart. Both are for a body of one cell: the engine thickens the walls for larger ones.
//! Cells are counted from the window's least corner, and nothing is known of what lies outside it.

mod advice;
mod summary;

use serde::{Deserialize, Serialize};
use zerocopy::little_endian::{I32, U16};

pub use self::advice::{MAX_WAYPOINTS, PackedVerdict, RouteAdvice, Verdict, Waypoint};
pub use self::summary::{Door, Side, Summary, runs, spread};
use crate::tile::TILE_SIDE;
use crate::wire::{self, Packed, WireError, records, require};
use crate::{Cell, JobKind, MAX_BLOBS_PER_JOB, MAX_GLIMPSE_BYTES, Rect};

impl JobKind {
    /// Routes over cells.
    pub const ROUTE: Self = Self { id: 2, version: 1 };
    /// Stops along a long journey, over summaries of tiles.
    pub const ITINERARY: Self = Self { id: 3, version: 1 };
}

/// The most starts in one job. With more, each would get too few waypoints in a crowded reply.
pub const MAX_STARTS: usize = 128;
/// The most squares in a window. At most [`MAX_BLOBS_PER_JOB`] of them are not solid.
pub const MAX_SQUARES: usize = 400;
/// The tiles along one side of a district, whose summaries make one blob, row by row.
pub const DISTRICT_TILES: i32 = 8;
/// The cells along one side of a district.
pub const DISTRICT_SIDE: i32 = DISTRICT_TILES * TILE_SIDE;
/// The way to an itinerary's stop stays within this many tiles of the stop's own.
pub const LEG_TILES: i32 = 4;

records! {
    /// What one tile or district of a window holds: nothing, only walls, or the blob of this index.
    pub struct Square(pub u8);
}

impl Square {
    /// No cell is solid.
    pub const OPEN: Self = Self(254);
    /// Every cell is solid.
    pub const SOLID: Self = Self(255);
}

/// The terrain that a job may search.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Window<'a> {
    /// The squares in each row.
    pub columns: u8,
    /// Row by row.
    #[serde(borrow)]
    pub squares: Packed<'a, Square>,
}

impl Window<'_> {
    /// Its cells, given those along the side of a square.
    pub fn cells(&self, square_side: i32) -> Rect {
        let rows = self.squares.len() as i32 / i32::from(self.columns);
        let max = Cell::new(i32::from(self.columns) - 1, rows - 1);
        Rect { min: Cell::default(), max }.in_cells(square_side)
    }

    fn check(&self, blob_count: usize, start_count: usize) -> Result<(), WireError> {
        let count = self.squares.len();
        require((1..=MAX_SQUARES).contains(&count), "the window is empty or too large")?;
        require(count.is_multiple_of(self.columns.into()), "the window is not a rectangle")?;
        let passable = self.squares.iter().filter(|&&square| square != Square::SOLID);
        require(passable.clone().count() <= MAX_BLOBS_PER_JOB, "too much of the window is open")?;
        require(blob_count <= MAX_BLOBS_PER_JOB, "there are too many blobs")?;
        let mut mixed = passable.filter(|&&square| square != Square::OPEN);
        require(mixed.all(|square| usize::from(square.0) < blob_count), "a blob is missing")?;
        require((1..=MAX_STARTS).contains(&start_count), "there are no starts or too many")
    }
}

records! {
    /// A cell of a window, packed.
    pub struct Spot([U16; 2]);
}

impl Spot {
    /// Packs a cell that is inside the window.
    pub fn new(cell: Cell) -> Self {
        Self([cell.x, cell.y].map(|coordinate| U16::new(coordinate as u16)))
    }

    /// The cell.
    pub fn cell(self) -> Cell {
        Cell::new(self.0[0].get().into(), self.0[1].get().into())
    }
}

/// The glimpse of a [`JobKind::ROUTE`]. Its blobs are tiles.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct RouteGlimpse<'a> {
    /// Of tiles.
    #[serde(borrow)]
    pub window: Window<'a>,
    /// Where every route ends.
    pub goal: Cell,
    /// Where each begins.
    #[serde(borrow)]
    pub starts: Packed<'a, Spot>,
}

impl<'a> RouteGlimpse<'a> {
    /// Reads and checks the glimpse of a job that has `blob_count` blobs.
    pub fn decode(bytes: &'a [u8], blob_count: usize) -> Result<Self, WireError> {
        let glimpse: Self = wire::decode(bytes, MAX_GLIMPSE_BYTES)?;
        glimpse.window.check(blob_count, glimpse.starts.len())?;
        let cells = glimpse.window.cells(TILE_SIDE);
        let mut ends = glimpse.starts.iter().map(|start| start.cell()).chain([glimpse.goal]);
        require(ends.all(|end| cells.contains(end)), "a start or the goal is outside the window")?;
        Ok(glimpse)
    }
}

records! {
    /// A start or the goal of an itinerary. It may lie outside the window.
    pub struct Endpoint {
        cell: [I32; 2],
        door: U16,
    }
}

impl Endpoint {
    /// A cell, with a door of its tile that it can reach without leaving the tile, if any.
    pub fn new(cell: Cell, door: Option<Door>) -> Self {
        let door = door.map_or(u16::MAX, |door| door.0.into());
        Self { cell: [cell.x.into(), cell.y.into()], door: door.into() }
    }

    /// The cell.
    pub fn cell(self) -> Cell {
        Cell::new(self.cell[0].get(), self.cell[1].get())
    }

    /// Its way out of its tile.
    pub fn door(self) -> Option<Door> {
        self.door.get().try_into().ok().map(Door)
    }
}

/// The glimpse of a [`JobKind::ITINERARY`]. Its blobs are districts.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct ItineraryGlimpse<'a> {
    /// Of districts.
    #[serde(borrow)]
    pub window: Window<'a>,
    /// The goal, then the starts. If the goal is outside the window, itineraries end at its edge.
    #[serde(borrow)]
    pub ends: Packed<'a, Endpoint>,
}

impl<'a> ItineraryGlimpse<'a> {
    /// Reads and checks the glimpse of a job that has `blob_count` blobs.
    pub fn decode(bytes: &'a [u8], blob_count: usize) -> Result<Self, WireError> {
        let glimpse: Self = wire::decode(bytes, MAX_GLIMPSE_BYTES)?;
        glimpse.window.check(blob_count, glimpse.ends.len().saturating_sub(1))?;
        let fits = glimpse.window.squares.len() <= MAX_BLOBS_PER_JOB;
        require(fits, "the window has too many districts")?;
        Ok(glimpse)
    }
}
