//! Why a change to the terrain, or a question about it, is refused.

use crate::point::Point;
use crate::position::{Layer, MAX_COORDINATE_METRES, MAX_HEIGHT_METRES};

/// The most tiles that differ from their layer's fill, over all layers: four of the largest maps.
/// A tile counts once for each sheet and each named ground in it. A level that layers share
/// counts once.
pub const MAX_TILES: usize = 1 << 18;
/// The most links at one time.
pub const MAX_LINKS: usize = 1 << 16;
/// The most cells along either side of a box that is painted.
pub const MAX_PAINTED_SIDE: u64 = 4096;
/// The most cells in one door.
pub const MAX_DOOR_CELLS: usize = 1 << 16;
/// The longest line of sight that may be asked for, and the furthest that a search for a place goes.
pub const MAX_QUERY_METRES: f32 = 10_000.0;

/// Why the terrain was left as it was, or a question about it was not answered.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TerrainError {
    /// The layers would hold too many tiles between them.
    #[error("the terrain would hold {tiles} tiles of 64 x 64 cells, over the limit of {MAX_TILES}")]
    #[non_exhaustive]
    TooManyTiles {
        /// How many, at the least.
        tiles: usize,
    },
    /// Part of a patch lies outside the world.
    #[error("the patch at ({x}, {y}) reaches over {MAX_COORDINATE_METRES} cells from the origin")]
    #[non_exhaustive]
    OutOfRange {
        /// The patch's first column.
        x: i32,
        /// The patch's first row.
        y: i32,
    },
    /// This point is not finite, or is too far out.
    #[error(
        "the point {0} must be finite, within {MAX_COORDINATE_METRES} metres of the origin, \
         and within {MAX_HEIGHT_METRES} metres of height zero"
    )]
    Coordinates(String),
    /// A level, a ground or a kind was made with other settings than the server's.
    #[error("the level, the ground or the kind comes from other settings")]
    OtherSettings,
    /// The settings have no ground of this name.
    #[error("there is no ground {0:?} in the settings")]
    UnknownGround(String),
    /// A flat patch was given for this layer, which has storeys.
    #[error("layer {0} has storeys, so it takes no flat patch: paint it, or give it new geometry")]
    HasStoreys(Layer),
    /// A box to paint is too large.
    #[error("a box that is painted may be at most {MAX_PAINTED_SIDE} cells wide")]
    BoxTooLarge,
    /// No ground that is a door lies at this point.
    #[error("there is no door at {0}: a door is a ground with `door = true`")]
    NoDoor(String),
    /// The door has too many cells.
    #[error("a door may have at most {MAX_DOOR_CELLS} cells")]
    DoorTooLarge,
    /// No link has this id.
    #[error("there is no link with id {0}")]
    UnknownLink(u64),
    /// This link's cost is negative, too great or not a number.
    #[error("the cost of link {0} must be from 0 to 1,000,000 metres")]
    LinkCost(u64),
    /// This link ends where it starts.
    #[error("link {0} ends where it starts")]
    LinkToItself(u64),
    /// There would be too many links.
    #[error("there may be at most {MAX_LINKS} links")]
    TooManyLinks,
    /// A query's range or line is negative, too long or not a number.
    #[error("a query may reach from 0 to {MAX_QUERY_METRES} metres")]
    QueryTooLong,
}

impl TerrainError {
    pub(crate) fn coordinates(point: Point) -> Self {
        Self::Coordinates(format!("{point:?}"))
    }
}
