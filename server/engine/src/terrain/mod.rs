//! The ground of every layer, as sparse tiles of one bit per cell.

mod directory;
mod file;
mod floor;
mod map;
mod moving_ai;
#[cfg(test)]
mod tests;
mod walls;

use npcgrid_protocol::{Cell, Rect};

pub use self::floor::Floor;
pub use self::map::{Ground, MAX_MAP_SIDE, Map, MapError, map_of_words, words_of};
pub(crate) use self::walls::{Footing, Walls, size_in_cells};
use crate::position::{Layer, MAX_COORDINATE_METRES};

/// The most tiles that differ from their layer's fill, over all layers: four of the largest maps.
pub const MAX_TILES: usize = 1 << 18;

/// Why the terrain was left as it was.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TerrainError {
    /// The layers would hold too many tiles between them.
    #[error("the terrain would hold {tiles} tiles of 64 x 64 cells, over the limit of {MAX_TILES}")]
    #[non_exhaustive]
    TooManyTiles {
        /// How many.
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
}

/// The ground of all layers. A layer that was never set is open and unbounded.
#[derive(Debug)]
pub struct Terrain {
    /// By layer. Boxed, so that a high layer number costs little.
    floors: Vec<Option<Box<Floor>>>,
    spare_tiles: usize,
    revision: u32,
}

impl Default for Terrain {
    fn default() -> Self {
        Self { floors: Vec::new(), spare_tiles: MAX_TILES, revision: 0 }
    }
}

impl Terrain {
    /// Terrain on which every layer is open.
    pub fn new() -> Self {
        Self::default()
    }

    /// The ground of a layer, unless all of it is open.
    #[inline]
    pub fn layer(&self, layer: Layer) -> Option<&Floor> {
        self.floors.get(usize::from(layer))?.as_deref()
    }

    /// The layers that are not wholly open, in order.
    pub fn layers(&self) -> impl Iterator<Item = Layer> {
        (0..=Layer::MAX)
            .zip(&self.floors)
            .filter_map(|(layer, floor)| floor.as_ref().and(Some(layer)))
    }

    /// A number that changes whenever any ground may have.
    pub fn revision(&self) -> u32 {
        self.revision
    }

    /// Replaces a layer with `map`, from the origin. Everything outside the map is blocked.
    pub fn set_map(&mut self, layer: Layer, map: &Map) -> Result<(), TerrainError> {
        let mut floor = Box::new(Floor::filled(Ground::Blocked));
        let freed = self.layer(layer).map_or(0, Floor::tile_count);
        floor.paste(Cell::default(), map, self.spare_tiles + freed)?;
        self.take(layer);
        self.put(layer, floor);
        Ok(())
    }

    /// Makes a whole layer one kind of ground.
    pub fn clear(&mut self, layer: Layer, fill: Ground) {
        self.take(layer);
        self.put(layer, Box::new(Floor::filled(fill)));
    }

    /// Pastes `patch` with its first cell at `origin`, and gives the bounds of what changed.
    pub fn edit(
        &mut self,
        layer: Layer,
        origin: Cell,
        patch: &Map,
    ) -> Result<Option<Rect>, TerrainError> {
        let limit = i64::from(MAX_COORDINATE_METRES);
        let fits = |first: i32, count: u32| {
            -limit <= i64::from(first) && i64::from(first) + i64::from(count) - 1 <= limit
        };
        if !fits(origin.x, patch.width()) || !fits(origin.y, patch.height()) {
            return Err(TerrainError::OutOfRange { x: origin.x, y: origin.y });
        }
        let mut floor = self.take(layer).unwrap_or_else(|| Box::new(Floor::filled(Ground::Open)));
        let change = floor.paste(origin, patch, self.spare_tiles);
        self.put(layer, floor);
        change
    }

    fn take(&mut self, layer: Layer) -> Option<Box<Floor>> {
        let floor = self.floors.get_mut(usize::from(layer))?.take()?;
        self.spare_tiles += floor.tile_count();
        Some(floor)
    }

    fn put(&mut self, layer: Layer, floor: Box<Floor>) {
        self.revision = self.revision.wrapping_add(1);
        if floor.is_bounded() || floor.tile_count() > 0 {
            let index = usize::from(layer);
            self.floors.resize_with(self.floors.len().max(index + 1), || None);
            self.spare_tiles -= floor.tile_count();
            self.floors[index] = Some(floor);
        }
    }
}
