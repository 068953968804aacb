//! Keeps bodies out of walls. Against terrain a body is a square, which slides along cells without
//! catching on the seams between them.

use npcgrid_protocol::{Cell, Vec2, floor};

use super::{Floor, Ground};
use crate::position::Position;

/// A body stops this short of a wall: more than a position's rounding.
const SKIN_METRES: f32 = 0.003;
/// The least half-width, so that even a point has room for that skin.
const MIN_HALF_METRES: f32 = 0.02;
/// How much narrower than its cells a body is taken to be, so that it fits a door of its own width.
const DOOR_PLAY_METRES: f32 = 0.05;
/// The longest sweep whose box is looked at first.
const BOXED_METRES: f32 = 16.0;
/// How many cells out a buried body looks for open ground.
const MAX_DIG_CELLS: i32 = 8;

/// The side of the square of open cells that a body of `radius` needs.
#[inline]
pub(crate) fn size_in_cells(radius: f32) -> u8 {
    ((2.0 * radius + 0.999) as u8).max(1)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Axis {
    X,
    Y,
}

impl Axis {
    fn unit(self) -> Vec2 {
        if self == Self::X { Vec2::new(1.0, 0.0) } else { Vec2::new(0.0, 1.0) }
    }
}

#[derive(Debug, Clone, Copy)]
struct Hit {
    /// How much of the step can be taken.
    share: f32,
    /// The axis along which the wall is met.
    axis: Axis,
}

/// One body among the walls of its layer.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Walls<'a> {
    pub(crate) floor: &'a Floor,
    cell: Cell,
    /// The centre, from its cell's least corner.
    at: Vec2,
    /// The half-width, less however far it already overlaps a wall.
    half: f32,
    /// The step that would end that overlap.
    pub(crate) relief: Vec2,
    /// A step that is shorter than this along both axes is known to be clear.
    room: f32,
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
    pub(crate) fn of(floor: &'a Floor, position: Position, radius: f32) -> Self {
        let walls = Walls::unchecked(floor, position, radius);
        if walls.is_open_around(Vec2::ZERO, walls.half + 0.5 * SKIN_METRES) {
            Self::Free(walls)
        } else {
            walls.overlapping()
        }
    }
}

impl<'a> Walls<'a> {
    /// The walls round a body of `radius` at `position`, unless it is caught in them.
    pub(crate) fn round(floor: &'a Floor, position: Position, radius: f32) -> Option<Self> {
        match Footing::of(floor, position, radius) {
            Footing::Free(walls) => Some(walls),
            Footing::Caught(_) | Footing::Stranded => None,
        }
    }

    /// The same, if the body could go `metres` in any direction. Most can, and this is one look.
    #[inline]
    pub(crate) fn roomy(
        floor: &'a Floor,
        position: Position,
        radius: f32,
        metres: f32,
    ) -> Option<Self> {
        let walls = Self::unchecked(floor, position, radius);
        // Half of the skin covers the rounding of a step at full speed.
        walls.has_room(metres).then_some(Self { room: metres + 0.5 * SKIN_METRES, ..walls })
    }

    #[inline]
    fn unchecked(floor: &'a Floor, position: Position, radius: f32) -> Self {
        let cell = position.cell();
        let at = Position::corner_of(cell).to(position);
        let fitting = 0.5 * f32::from(size_in_cells(radius)) - DOOR_PLAY_METRES;
        let half = radius.min(fitting).max(MIN_HALF_METRES);
        Self { floor, cell, at, half, relief: Vec2::ZERO, room: 0.0 }
    }

    fn overlapping(mut self) -> Footing<'a> {
        let middle = Vec2::new(0.5, 0.5) - self.at;
        match self.floor.ground(self.cell) {
            Ground::Open => {}
            Ground::Blocked => {
                let open = self.cells_within(MAX_DIG_CELLS).filter(|&(_, solid)| !solid);
                let steps = open.map(|(offset, _)| middle + offset);
                let nearest =
                    steps.min_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
                return nearest.map_or(Footing::Stranded, Footing::Caught);
            }
            _ => return Footing::Stranded,
        }
        let (mut clearance, mut away) = (self.half + SKIN_METRES, Vec2::ZERO);
        for (offset, _) in self.cells_within(self.half as i32 + 1).filter(|&(_, solid)| solid) {
            let Vec2 { x, y } = middle + offset;
            let gap = x.abs().max(y.abs()) - 0.5;
            if gap < clearance {
                let axis = if x.abs() > y.abs() { Axis::X } else { Axis::Y }.unit();
                (clearance, away) = (gap, axis * -axis.dot(middle + offset).signum());
            }
        }
        if clearance < 2.0 * SKIN_METRES {
            return Footing::Caught(middle.at_most(0.1));
        }
        self.relief = away * (self.half + SKIN_METRES - clearance);
        self.half = self.half.min(clearance - 0.5 * SKIN_METRES);
        Footing::Free(self)
    }

    fn cells_within(&self, cells: i32) -> impl Iterator<Item = (Vec2, bool)> + use<'a> {
        let (floor, centre) = (self.floor, self.cell);
        (-cells..=cells).flat_map(move |y| {
            let solid = floor.row(centre.y + y, centre.x - cells);
            let cell = move |x: i32| (Vec2::new(x as f32, y as f32), solid >> (x + cells) & 1 != 0);
            (-cells..=cells).map(cell)
        })
    }

    /// Whether nothing is solid within `margin` of the box that `step` spans.
    #[inline]
    fn is_open_around(&self, step: Vec2, margin: f32) -> bool {
        let span = |at: f32, step: f32| {
            let (low, high) = if step < 0.0 { (at + step, at) } else { (at, at + step) };
            (floor(low - margin), floor(high + margin))
        };
        let (x, y) = (span(self.at.x, step.x), span(self.at.y, step.y));
        self.floor.is_open(self.cell.shifted(x.0, y.0), self.cell.shifted(x.1, y.1))
    }

    /// Whether the body could go `metres` in any direction.
    #[inline]
    pub(crate) fn has_room(&self, metres: f32) -> bool {
        metres < 4.0 && self.is_open_around(Vec2::ZERO, self.half + metres + SKIN_METRES)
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

    /// Whether the body could take all of `step` if it stood at `start`.
    pub(crate) fn is_clear_from(&self, start: Position, step: Vec2) -> bool {
        Self::round(self.floor, start, self.half).is_some_and(|walls| walls.is_clear(step))
    }

    /// Whether the body can come as close to the end of `step` as the walls there allow.
    pub(crate) fn leads_to(&self, step: Vec2) -> bool {
        let Some(Hit { share, .. }) = self.cast(step) else { return true };
        let thin = Self { half: self.half.min(SKIN_METRES), ..*self };
        let short_of = |share: f32| step.length() * (1.0 - share);
        short_of(share) <= self.corner_metres()
            && thin.cast(step).is_none_or(|hit| short_of(hit.share) < 0.05)
    }

    /// How close its centre can come to a point in a corner.
    pub(crate) fn corner_metres(&self) -> f32 {
        1.5 * self.half + 0.05
    }

    /// As much of `step` as can be taken in a straight line.
    pub(crate) fn clip(&self, step: Vec2) -> Vec2 {
        self.cast(step).map_or(step, |hit| step * hit.share)
    }

    /// Turns `step` along the wall that it meets, at its full length but never past `aim` along
    /// that wall. A step that meets a wall squarely with no aim turns to the side of `hand`.
    pub(crate) fn slide(&self, step: Vec2, aim: Option<Vec2>, hand: f32) -> Vec2 {
        let Some(Hit { share, axis }) = self.cast(step) else { return step };
        let (normal, tangent) = (axis.unit(), axis.unit().perpendicular());
        let (inwards, sideways) = (step.dot(normal) * share, step.dot(tangent));
        let side = if sideways.abs() > 1e-3 * step.length() { sideways.signum() } else { hand };
        let full = (step.length_squared() - inwards * inwards).max(0.0).sqrt();
        let useful = aim.map_or(full, |aim| (aim.dot(tangent) * side).max(sideways.abs()));
        let along = tangent * (side * full.min(useful));
        let (slanting, parallel) = (self.clip(along + normal * inwards), self.clip(along));
        if parallel.length_squared() > slanting.length_squared() { parallel } else { slanting }
    }

    /// A step to the side of a corner that `step` would catch with the edge of the body alone.
    pub(crate) fn sidestep(&self, step: Vec2) -> Option<Vec2> {
        let Hit { share, axis } = self.cast(step)?;
        let (normal, tangent) =
            (axis.unit() * step.dot(axis.unit()).signum(), axis.unit().perpendicular());
        let front = self.at + step * share + normal * (self.half + 0.5);
        let is_solid =
            |Vec2 { x, y }: Vec2| self.floor.is_solid(self.cell.shifted(floor(x), floor(y)));
        let caught = match [-self.half, 0.0, self.half].map(|by| is_solid(front + tangent * by)) {
            [true, false, false] => -tangent,
            [false, false, true] => tangent,
            _ => return None,
        };
        let edge = front.dot(caught) + self.half;
        let overlap = edge - floor(edge) as f32 + 2.0 * SKIN_METRES;
        // One that is turning in behind the corner has to go round it the other way.
        let turns_in = step.dot(caught) > step.dot(normal);
        (!turns_in).then(|| self.clip((step * share - caught * overlap).at_most(step.length())))
    }

    #[inline]
    fn cast(&self, step: Vec2) -> Option<Hit> {
        if self.are_beyond(step.x.abs()) && self.are_beyond(step.y.abs()) {
            return None;
        }
        self.sweep(step)
    }

    /// Sweeps the square along `step`, a row of cells at a time.
    fn sweep(&self, step: Vec2) -> Option<Hit> {
        let (at, half) = (self.at, self.half);
        // The box round a short sweep is mostly open, and costs one word for each row.
        if step.length_squared() < BOXED_METRES * BOXED_METRES
            && self.is_open_around(step, half + SKIN_METRES)
        {
            return None;
        }
        let ahead = if step.y < 0.0 { -1 } else { 1 };
        let first = floor(at.y - half * ahead as f32);
        let last = floor(at.y + step.y + half * ahead as f32);
        let mut best: Option<Hit> = None;
        for row in (0..=(last - first).abs()).map(|rows| first + rows * ahead) {
            let (enter, leave) = overlap(at.y, step.y, row, half);
            if best.is_some_and(|best| enter >= best.share) {
                break;
            }
            let [from, to] = [enter.max(0.0), leave.min(1.0)].map(|share| at.x + step.x * share);
            let lead = if step.x < 0.0 { -half } else { half };
            let Some(column) = self.first_solid(row, floor(from - lead), floor(to + lead)) else {
                continue;
            };
            let sideways = overlap(at.x, step.x, column, half).0;
            let (share, axis) =
                if sideways > enter { (sideways, Axis::X) } else { (enter, Axis::Y) };
            if best.is_none_or(|best| share < best.share) {
                best = Some(Hit { share, axis });
            }
        }
        best.map(|Hit { share, axis }| {
            let skin = SKIN_METRES / step.dot(axis.unit()).abs();
            Hit { share: (share.min(1.0) - skin).max(0.0), axis }
        })
    }

    /// The first solid cell of a row on the way from column `from` to column `to`.
    #[inline]
    fn first_solid(&self, row: i32, mut from: i32, to: i32) -> Option<i32> {
        loop {
            let end = to.clamp(from - 63, from + 63);
            let low = from.min(end);
            let solid = self.floor.row(self.cell.y + row, self.cell.x + low);
            let solid = solid & (u64::MAX >> (63 - (end - from).abs()));
            if solid != 0 {
                let bit = if to < from { solid.ilog2() } else { solid.trailing_zeros() };
                return Some(low + bit as i32);
            }
            if end == to {
                return None;
            }
            from = end;
        }
    }
}

/// The shares of a step along one axis between which a body overlaps the cells of one line.
#[inline]
fn overlap(at: f32, step: f32, line: i32, half: f32) -> (f32, f32) {
    let (low, high) = (line as f32 - half - at, line as f32 + 1.0 + half - at);
    match step {
        ..-1e-9 => (high / step, low / step),
        1e-9.. => (low / step, high / step),
        _ => (f32::NEG_INFINITY, f32::INFINITY),
    }
}
