//! Keeps one body out of walls, and off the edges of its floor. Steps are in metres.

use npcgrid_protocol::{Vec2, floor};

use super::floor::{Floor, share_tile};
use super::footprint::{Footprint, Hit};
use super::spans::{MIDDLE, SpanRef};
use super::sweep::Sweep;
use crate::ground::{Ground, GroundSet};
use crate::position::Position;

/// The longest sweep whose box is looked at first, in cells.
const BOXED_CELLS: f32 = 16.0;
/// How far a buried body looks for open ground: so many metres, up to so many cells.
const MAX_DIG_METRES: f32 = 8.0;
const MAX_DIG_CELLS: i32 = 16;

/// One body among the walls of its layer.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Walls<'a> {
    pub(crate) floor: &'a Floor,
    /// The named grounds that are walls to it.
    pub(crate) closed: GroundSet,
    pub(super) span: SpanRef<'a>,
    /// The centre, in cells from its span's least corner.
    pub(super) at: Vec2,
    /// Narrower by however far it already overlaps a wall.
    body: Footprint,
    /// The step that would end that overlap.
    pub(crate) relief: Vec2,
    /// A step that is shorter than this along both axes is known to be clear.
    room: f32,
    cells_per_metre: f32,
}

/// Where a body stands.
pub(crate) enum Footing<'a> {
    Free(Walls<'a>),
    /// Its centre is in a wall or on the very edge of one. This step leads out.
    Caught(Vec2),
    /// It is on unknown ground, or too deep in a wall to find the way out.
    Stranded,
}

impl<'a> Footing<'a> {
    #[inline]
    pub(crate) fn of(floor: &'a Floor, position: Position, radius: f32, closed: GroundSet) -> Self {
        match Walls::unchecked(floor, position, radius, closed) {
            Some(walls) => walls.footing(),
            None => Self::off_the_floor(floor, position, radius, closed),
        }
    }

    /// For a body that is in a wall, or in the air.
    #[cold]
    fn off_the_floor(floor: &'a Floor, position: Position, radius: f32, closed: GroundSet) -> Self {
        if floor.ground_at(position) == Ground::Unknown {
            return Self::Stranded;
        }
        let scale = floor.world().cells_per_metre as f32;
        let caught = |(_, cells): (SpanRef, Vec2)| Self::Caught(cells * scale.recip());
        if let Some(span) = floor.brushed_span(position, closed) {
            return caught(span);
        }
        let below = floor.span_under(floor.cell_of(position), position.height);
        let below = below.filter(|span| span.is_open(closed));
        let is_airborne = below.is_some_and(|span| span.height() <= position.height);
        let cells = ((MAX_DIG_METRES * scale) as i32).clamp(1, MAX_DIG_CELLS);
        if !is_airborne && let Some(span) = floor.open_span_near(position, cells, closed) {
            return caught(span);
        }
        let landed = below.map(|span| position.at_height(span.height()));
        let walls = landed.and_then(|landed| Walls::unchecked(floor, landed, radius, closed));
        walls.map_or(Self::Stranded, Walls::footing)
    }
}

impl<'a> Walls<'a> {
    /// The walls round a body of `radius` at `position`, unless it is caught in them.
    pub(crate) fn round(
        floor: &'a Floor,
        position: Position,
        radius: f32,
        closed: GroundSet,
    ) -> Option<Self> {
        match Footing::of(floor, position, radius, closed) {
            Footing::Free(walls) => Some(walls),
            Footing::Caught(_) | Footing::Stranded => None,
        }
    }

    /// The same, if its centre is on open ground. It may overlap a wall, until [`footing`] has looked.
    ///
    /// [`footing`]: Self::footing
    #[inline]
    pub(crate) fn unchecked(
        floor: &'a Floor,
        position: Position,
        radius: f32,
        closed: GroundSet,
    ) -> Option<Self> {
        let (cell, at) = floor.locate(position);
        let span = floor.span_at(cell, position.height)?;
        let cells_per_metre = floor.world().cells_per_metre as f32;
        let (body, relief) = (Footprint::new(radius, cells_per_metre), Vec2::ZERO);
        let closed = closed & floor.tiles().named_grounds();
        let walls = Self { floor, closed, span, at, body, relief, room: 0.0, cells_per_metre };
        span.is_open(closed).then_some(walls)
    }

    /// These walls, if the body could go `metres` in any direction. Most can, and this is one look.
    #[inline]
    pub(crate) fn with_room(self, metres: f32) -> Option<Self> {
        // Half of the skin covers the rounding of a step at full speed.
        let room = metres + 0.5 * self.body.skin / self.cells_per_metre;
        self.has_room(metres).then_some(Self { room, ..self })
    }

    /// Allows for any wall that the body overlaps.
    #[inline]
    pub(crate) fn footing(mut self) -> Footing<'a> {
        let Footprint { half, skin, .. } = self.body;
        if self.is_surely_open(Vec2::ZERO, half + 0.5 * skin) {
            return Footing::Free(self);
        }
        let (mut clearance, mut away) = (half + skin, Vec2::ZERO);
        self.sweep(Vec2::ZERO, half + skin).obstacles(|obstacle| {
            let (gap, way) = self.body.clearance(self.at, obstacle);
            if gap < clearance {
                (clearance, away) = (gap, way);
            }
            f32::INFINITY
        });
        let metres_per_cell = self.cells_per_metre.recip();
        if clearance < 2.0 * skin {
            return Footing::Caught(((MIDDLE - self.at) * metres_per_cell).at_most(0.1));
        }
        self.relief = away * ((half + skin - clearance) * metres_per_cell);
        self.body.half = half.min(clearance - 0.5 * skin);
        Footing::Free(self)
    }

    /// Whether the whole body has room where it is.
    pub(crate) fn fits(&self) -> bool {
        self.relief.length() * self.cells_per_metre <= self.body.skin
    }

    /// These walls, with some more `grounds` among them, unless the body is well onto those already.
    pub(crate) fn shunning(&self, grounds: GroundSet) -> Self {
        let closed = self.closed | grounds;
        if closed == self.closed || !self.span.is_open(closed) {
            return *self;
        }
        match (Self { closed, room: 0.0, ..*self }).footing() {
            Footing::Free(walls) if walls.body.half > 0.5 * self.body.half => {
                Self { relief: (self.relief + walls.relief), ..walls }
            }
            _ => *self,
        }
    }

    /// These walls, with only some of the same grounds `closed`.
    pub(crate) fn with_closed(&self, closed: GroundSet) -> Self {
        Self { closed, ..*self }
    }

    /// Where its centre is, on the floor.
    pub(crate) fn position(&self) -> Position {
        self.floor.position(self.span.cell, self.at).at_height(self.span.height())
    }

    /// The walls round the same body at `position`, unless it would be caught in them.
    pub(crate) fn elsewhere(&self, position: Position) -> Option<Self> {
        let walls = Self::unchecked(self.floor, position, 0.0, self.closed)?;
        match (Self { body: self.body, ..walls }).footing() {
            Footing::Free(walls) => Some(walls),
            Footing::Caught(_) | Footing::Stranded => None,
        }
    }

    /// Whether nothing is solid within `margin` of the box that `step` spans, both in cells. Among
    /// storeys it says no wherever one sheet cannot tell.
    #[inline]
    fn is_surely_open(&self, step: Vec2, margin: f32) -> bool {
        let range = |at: f32, step: f32| {
            let (low, high) = if step < 0.0 { (at + step, at) } else { (at, at + step) };
            (floor(low - margin), floor(high + margin))
        };
        let (x, y, cell) = (range(self.at.x, step.x), range(self.at.y, step.y), self.span.cell);
        let (min, max) = (cell.shifted(x.0, y.0), cell.shifted(x.1, y.1));
        if share_tile(min, max) {
            self.span.sheet.is_open(min, max, self.closed)
        } else {
            !self.floor.has_heights() && self.floor.is_open(min, max, self.closed)
        }
    }

    /// Whether the body could go `metres` in any direction.
    #[inline]
    pub(crate) fn has_room(&self, metres: f32) -> bool {
        let margin = self.body.half + metres * self.cells_per_metre + self.body.skin;
        let is_open_past_seams = || self.sweep(Vec2::ZERO, margin).landing().is_some();
        metres < 4.0
            && (self.is_surely_open(Vec2::ZERO, margin)
                || self.floor.has_heights() && is_open_past_seams())
    }

    /// Whether a step of `metres` in any direction is known to be clear, without a look.
    #[inline]
    pub(crate) fn are_beyond(&self, metres: f32) -> bool {
        metres < self.room
    }

    /// Whether the body can take all of `step`.
    pub(crate) fn is_clear(&self, step: Vec2) -> bool {
        self.cast(step).is_none()
    }

    /// Whether the body could take all of `step` if it stood at `start`, which is near.
    pub(crate) fn is_clear_from(&self, start: Position, step: Vec2) -> bool {
        self.elsewhere(self.on_floor(start)).is_some_and(|walls| walls.is_clear(step))
    }

    /// `position`, at the height that the body would have if it went straight there.
    #[inline]
    pub(crate) fn on_floor(&self, position: Position) -> Position {
        if !self.floor.has_heights() {
            return position;
        }
        let here = self.position();
        position.at_height(self.floor.moved(here, here.to(position)).height)
    }

    /// Whether going straight to `position` would end on its layer and its storey.
    #[inline]
    pub(crate) fn lands_on(&self, position: Position) -> bool {
        position.layer == self.floor.layer
            && (!self.floor.has_heights() || self.lands_among_storeys(position))
    }

    fn lands_among_storeys(&self, position: Position) -> bool {
        let (cell, within) = self.floor.locate(position);
        let span = |height| self.floor.span_at(cell, height);
        if self.floor.spans(cell).nth(1).is_none() {
            return span(position.height) == self.floor.spans(cell).next();
        }
        let cells =
            Vec2::new((cell.x - self.span.cell.x) as f32, (cell.y - self.span.cell.y) as f32);
        let line = Sweep { closed: GroundSet::NONE, ..self.sweep(cells + within - self.at, 0.0) };
        let landing = line.landing().filter(|landing| landing.cell == cell);
        landing.or_else(|| span(self.on_floor(position).height)) == span(position.height)
    }

    /// Whether the body can come as close to the end of `step` as the walls there allow.
    pub(crate) fn leads_to(&self, step: Vec2) -> bool {
        let Some(Hit { share, .. }) = self.cast(step) else { return true };
        let short_of = |share: f32| step.length() * (1.0 - share);
        short_of(share) <= self.corner_metres()
            && self.thin().cast(step).is_none_or(|hit| short_of(hit.share) < 0.05)
    }

    /// The walls round a point at the body's centre.
    pub(crate) fn thin(&self) -> Self {
        let half = self.body.half.min(self.body.skin);
        Self { body: Footprint { size: 1, half, ..self.body }, ..*self }
    }

    /// How close its centre can come to a point in a corner.
    pub(crate) fn corner_metres(&self) -> f32 {
        1.5 * self.body.half / self.cells_per_metre + 0.05
    }

    /// As much of `step` as can be taken in a straight line.
    pub(crate) fn clip(&self, step: Vec2) -> Vec2 {
        self.cast(step).map_or(step, |hit| step * hit.share)
    }

    /// Turns `step` along the wall that it meets, at its full length but never past `aim` along
    /// that wall. A step that meets a wall squarely with no aim turns to the side of `hand`.
    pub(crate) fn slide(&self, step: Vec2, aim: Option<Vec2>, hand: f32) -> Vec2 {
        let Some(Hit { share, normal }) = self.cast(step) else { return step };
        let tangent = normal.perpendicular();
        let (inwards, sideways) = (step.dot(normal) * share, step.dot(tangent));
        let side = if sideways.abs() > 1e-3 * step.length() { sideways.signum() } else { hand };
        let full = (step.length_squared() - inwards * inwards).max(0.0).sqrt();
        let useful = aim.map_or(full, |aim| (aim.dot(tangent) * side).max(sideways.abs()));
        let along = tangent * (side * full.min(useful));
        let (slanting, parallel) = (self.clip(along + normal * inwards), self.clip(along));
        if parallel.length_squared() > slanting.length_squared() { parallel } else { slanting }
    }

    /// A step to the side of a corner that `step` would catch with the edge of a square body alone.
    /// A disc needs none, since it slides round a corner.
    pub(crate) fn sidestep(&self, step: Vec2) -> Option<Vec2> {
        let Hit { share, normal: axis } = self.cast(step).filter(|_| !self.body.is_disc())?;
        let Footprint { half, skin, .. } = self.body;
        let (normal, tangent) = (axis * step.dot(axis).signum(), axis.perpendicular());
        let stop = self.at + step * (share * self.cells_per_metre);
        let front = stop + normal * (half + 0.5);
        let is_solid = |point: Vec2| {
            let cell = self.span.cell.shifted(floor(point.x), floor(point.y));
            !self.floor.span_at(cell, self.span.height()).is_some_and(|it| it.is_open(self.closed))
        };
        let caught = match [-half, 0.0, half].map(|by| is_solid(front + tangent * by)) {
            [true, false, false] => -tangent,
            [false, false, true] => tangent,
            _ => return None,
        };
        let edge = front.dot(caught) + half;
        let overlap = (edge - floor(edge) as f32 + 2.0 * skin) / self.cells_per_metre;
        // One that is turning in behind the corner has to go round it the other way.
        let turns_in = step.dot(caught) > step.dot(normal);
        (!turns_in).then(|| self.clip((step * share - caught * overlap).at_most(step.length())))
    }

    #[inline]
    fn cast(&self, step: Vec2) -> Option<Hit> {
        if self.are_beyond(step.x.abs()) && self.are_beyond(step.y.abs()) {
            return None;
        }
        self.first_hit(step * self.cells_per_metre)
    }

    fn first_hit(&self, step: Vec2) -> Option<Hit> {
        let Footprint { half, skin, .. } = self.body;
        // The box round a short sweep is mostly open, and costs one word for each row.
        if step.length_squared() < BOXED_CELLS * BOXED_CELLS
            && self.is_surely_open(step, half + skin)
        {
            return None;
        }
        let mut first: Option<Hit> = None;
        self.sweep(step, half).obstacles(|obstacle| {
            let hit = self.body.hit(self.at, step, obstacle);
            first = hit.filter(|hit| first.is_none_or(|first| hit.share < first.share)).or(first);
            first.map_or(f32::INFINITY, |first| first.share)
        });
        first.map(|Hit { share, normal }| {
            let skin = skin / step.dot(normal).abs();
            Hit { share: (share.min(1.0) - skin).max(0.0), normal }
        })
    }

    #[inline]
    fn sweep(&self, step: Vec2, half: f32) -> Sweep<'a> {
        Sweep { floor: self.floor, closed: self.closed, start: self.span, at: self.at, step, half }
    }
}
