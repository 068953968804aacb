//! `[world]`: the game's units and axes, and the measures by which its levels are baked.

use npcgrid_protocol::{Cell, Rect};
use serde::Deserialize;

use super::check::{Fault, PLAIN, Scale, fault};
use super::file::{Number, any_case};
use crate::point::{Point, Up};
use crate::position::{Height, Layer, MAX_COORDINATE_METRES, MAX_HEIGHT_METRES, Position};

/// `[world]`.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WorldTable {
    unit: Number,
    cell: Number,
    #[serde(default, deserialize_with = "any_case")]
    up: Option<Up>,
    climb: Number,
    slope: Number,
    headroom: Number,
    inset: Number,
}

/// The checked `[world]` table. It cannot change while a game runs.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct WorldRules {
    /// The game's world units in one metre.
    pub unit: f64,
    /// The terrain cells in one metre.
    pub cells_per_metre: f64,
    /// The axis of heights.
    pub up: Up,
    /// The highest step, which is no more than the headroom.
    pub climb: Height,
    /// The steepest floor.
    pub slope_degrees: f32,
    /// The least space over a floor.
    pub headroom: Height,
    /// How far the rims of meshes are grown, if the settings say.
    pub inset: Option<Height>,
}

impl Default for WorldRules {
    fn default() -> Self {
        Self {
            unit: 1.0,
            cells_per_metre: 1.0,
            up: Up::Y,
            climb: Height::from_metres(0.9),
            slope_degrees: 45.0,
            headroom: Height::from_metres(2.0),
            inset: None,
        }
    }
}

impl WorldRules {
    pub(super) fn new(table: &WorldTable) -> Result<Self, Fault> {
        let usual = Self::default();
        PLAIN.read("unit", &table.unit, 0.001..=10_000.0)?;
        let unit = table.unit.as_ref().map_or(usual.unit, |unit| *unit.get_ref());
        let length = Scale::length(unit);
        length.read("cell", &table.cell, 0.05..=16.0)?;
        let height = |key, value, range| {
            Ok(length.read(key, value, range)?.map(|metres| Height::from_metres(metres.into())))
        };
        let headroom = height("headroom", &table.headroom, 0.1..=64.0)?.unwrap_or(usual.headroom);
        let climb = height("climb", &table.climb, 0.0..=32.0)?;
        if let Some(given) = table.climb.as_ref().filter(|_| climb > Some(headroom)) {
            return Err(fault(given, "`climb` may be no more than `headroom`".into()));
        }
        Ok(Self {
            unit,
            cells_per_metre: table.cell.as_ref().map_or(1.0, |cell| unit / cell.get_ref()),
            up: table.up.unwrap_or(usual.up),
            climb: climb.unwrap_or(usual.climb.min(Height(headroom.0 / 2))),
            slope_degrees: (PLAIN.read("slope", &table.slope, 0.0..=85.0)?)
                .unwrap_or(usual.slope_degrees),
            headroom,
            inset: height("inset", &table.inset, 0.0..=8.0)?,
        })
    }

    /// The square metres that some cells touch.
    pub(crate) fn squares_of(&self, Rect { min, max }: Rect) -> Rect {
        let metres = |cells: i32, edge: f64| (f64::from(cells) + edge) / self.cells_per_metre;
        let [left, top] = [min.x, min.y].map(|cells| metres(cells, 0.0).floor() as i32);
        let [right, bottom] = [max.x, max.y].map(|cells| (metres(cells, 1.0).ceil() - 1.0) as i32);
        Rect { min: Cell::new(left, top), max: Cell::new(right, bottom) }
    }

    /// Whether every number of a game's point is finite, and within the limit for its axis.
    #[inline]
    pub(crate) fn holds(&self, point: Point) -> bool {
        let ([x, y], height) = point.split(self.up);
        let [far, high] = [MAX_COORDINATE_METRES, MAX_HEIGHT_METRES].map(f64::from);
        (x.abs() <= far * self.unit)
            & (y.abs() <= far * self.unit)
            & height.is_none_or(|height| height.abs() <= high * self.unit)
    }

    /// The position of a point that the world [holds](Self::holds). One with no height gets zero.
    #[inline]
    pub(crate) fn position(&self, layer: Layer, point: Point) -> Position {
        let (([x, y], height), unit) = (point.split(self.up), self.unit);
        let mut position =
            Position::of_checked(if unit == 1.0 { [x, y] } else { [x / unit, y / unit] });
        position.height = height.map_or(Height(0), |height| Height::from_metres(height / unit));
        position.on(layer)
    }

    /// The reverse, with or without the height.
    pub(crate) fn point(&self, position: Position, has_height: bool) -> Point {
        let plan = position.to_metres().map(|metres| metres * self.unit);
        let height = position.height.metres() * self.unit;
        if has_height { self.up.join(plan, height).into() } else { plan.into() }
    }
}
