//! What a game may ask about its levels, so that it needs no second map. They change nothing.

use std::f32::consts::TAU;

use npcgrid_protocol::Vec2;

use super::Engine;
use crate::chance::draw;
use crate::ground::GroundSet;
use crate::point::Point;
use crate::position::Layer;
use crate::rules::Kind;
use crate::terrain::{Ground, MAX_QUERY_METRES, TerrainError};

impl Engine {
    /// The ground under a point. Where there is no floor, it is blocked.
    pub fn ground_at(&self, layer: Layer, point: Point) -> Result<Ground, TerrainError> {
        let position = self.position(layer, point)?;
        Ok(self.world.terrain.layer(layer).map_or(Ground::Open, |floor| floor.ground_at(position)))
    }

    /// Whether nothing hides one who stands at `to` from one who stands at `from`.
    pub fn line_of_sight(
        &self,
        layer: Layer,
        from: Point,
        to: Point,
    ) -> Result<bool, TerrainError> {
        let (from, to) = (self.position(layer, from)?, self.position(layer, to)?);
        if from.to(to).length() > MAX_QUERY_METRES {
            return Err(TerrainError::QueryTooLong);
        }
        Ok(self.world.terrain.layer(layer).is_none_or(|floor| floor.is_in_view(from, to)))
    }

    /// The nearest place within `range` of `point` at which a body of `kind` has room.
    pub fn nearest_place(
        &self,
        layer: Layer,
        point: Point,
        kind: Kind,
        range: f64,
    ) -> Result<Option<Point>, TerrainError> {
        let (position, metres) = (self.position(layer, point)?, self.metres(range)?);
        let body = self.body(kind)?;
        let Some(floor) = self.world.terrain.layer(layer) else { return Ok(Some(point)) };
        let place = floor.nearest_place(position, metres, body);
        Ok(place.map(|place| self.world.rulebook.world.point(place, point.has_height())))
    }

    /// A place within `range` of `point` that a body of `kind` can walk to from there. Each `seed`
    /// gives its own.
    pub fn random_place(
        &self,
        layer: Layer,
        point: Point,
        kind: Kind,
        range: f64,
        seed: u64,
    ) -> Result<Option<Point>, TerrainError> {
        let (position, metres) = (self.position(layer, point)?, self.metres(range)?);
        let (body, draw) =
            (self.body(kind)?, |which| draw([seed as u32, (seed >> 32) as u32, which]));
        let place = match self.world.terrain.layer(layer) {
            Some(floor) => floor.nearest_place(position, body.0 + 1.0, body).map(|start| {
                let left = (metres - position.to(start).length()).max(0.0);
                floor.random_place(start, left, body, draw(0))
            }),
            None => {
                let (sine, cosine) = libm::sincosf(TAU * draw(0));
                Some(position.moved(Vec2::new(cosine, sine) * (metres * draw(1).sqrt())))
            }
        };
        Ok(place.map(|place| self.world.rulebook.world.point(place, point.has_height())))
    }

    pub(super) fn check_kind(&self, kind: Kind) -> Result<(), TerrainError> {
        (kind.index() < self.world.rulebook.kinds.len())
            .then_some(())
            .ok_or(TerrainError::OtherSettings)
    }

    /// The radius of a kind, and the grounds that are closed to one with no tags.
    fn body(&self, kind: Kind) -> Result<(f32, GroundSet), TerrainError> {
        self.check_kind(kind)?;
        let rulebook = &self.world.rulebook;
        Ok((rulebook.traits(kind).radius, rulebook.grounds.filter(kind, 0).closed))
    }

    fn metres(&self, range: f64) -> Result<f32, TerrainError> {
        let metres = (range / self.world.rulebook.world.unit) as f32;
        (0.0..=MAX_QUERY_METRES)
            .contains(&metres)
            .then_some(metres)
            .ok_or(TerrainError::QueryTooLong)
    }
}
