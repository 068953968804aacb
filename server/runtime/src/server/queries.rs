//! What a game may ask about its levels. A place has as many numbers as the point that was given.

use npcgrid_advisor::with_default_float_mode;

use super::Server;
use crate::{Ground, Kind, Point, TerrainError};

impl Server {
    /// The ground under a point. Where there is no floor, it is blocked.
    pub fn ground_at(&self, layer: u16, point: impl Into<Point>) -> Result<Ground, TerrainError> {
        with_default_float_mode(|| self.engine.ground_at(layer, point.into()))
    }

    /// Whether nothing hides one who stands at `to` from one who stands at `from`, as NPCs see it.
    /// They may be up to 10 km apart.
    pub fn line_of_sight(
        &self,
        layer: u16,
        from: impl Into<Point>,
        to: impl Into<Point>,
    ) -> Result<bool, TerrainError> {
        with_default_float_mode(|| self.engine.line_of_sight(layer, from.into(), to.into()))
    }

    /// The nearest place at which a body of `kind` has room, within `range` and 256 cells of `point`.
    pub fn nearest_place(
        &self,
        layer: u16,
        point: impl Into<Point>,
        kind: Kind,
        range: f64,
    ) -> Result<Option<Point>, TerrainError> {
        with_default_float_mode(|| self.engine.nearest_place(layer, point.into(), kind, range))
    }

    /// A place that a body of `kind` can walk to from `point`, without going further than `range`
    /// from there or taking a link. `None` if it has no room near `point`. Equal seeds give equal
    /// places.
    pub fn random_place(
        &self,
        layer: u16,
        point: impl Into<Point>,
        kind: Kind,
        range: f64,
        seed: u64,
    ) -> Result<Option<Point>, TerrainError> {
        with_default_float_mode(|| self.engine.random_place(layer, point.into(), kind, range, seed))
    }
}
