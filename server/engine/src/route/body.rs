//! Where a square body fits, and which cells it sweeps.

use npcgrid_protocol::{Cell, Rect, Vec2};

use super::budget::Budget;
use crate::ground::GroundSet;
use crate::position::{Layer, Position};
use crate::terrain::Floor;

/// How far past its own size a start looks for room, in cells.
const START_REACH: i32 = 8;
const FIT_WORK: u32 = 15;

/// A position to the nearest half cell, which is all that placing a body needs.
#[derive(Debug, Clone, Copy)]
pub struct HalfCell([i32; 2]);

impl From<Position> for HalfCell {
    fn from(position: Position) -> Self {
        let cell = position.square();
        let within = Position::corner_of(cell).to(position);
        Self([2 * cell.x + i32::from(within.x >= 0.5), 2 * cell.y + i32::from(within.y >= 0.5)])
    }
}

impl HalfCell {
    fn cell(self) -> Cell {
        Cell::new(self.0[0] >> 1, self.0[1] >> 1)
    }
}

/// Agents of one size on one layer, to whom the terrain looks the same.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Body {
    pub layer: Layer,
    pub size: u8,
}

impl Body {
    /// The cells that it covers beyond its anchor, along each axis.
    pub fn overhang(self) -> i32 {
        i32::from(self.size) - 1
    }

    /// The centre of its square.
    pub fn centre(self, anchor: Cell) -> Position {
        let half = f32::from(self.size) / 2.0;
        Position::corner_of(anchor).moved(Vec2::new(half, half)).on(self.layer)
    }

    /// The anchor that puts its centre nearest to `point`.
    pub fn centred_on(self, point: HalfCell) -> Cell {
        let [x, y] = point.0.map(|half| (half - self.overhang()) >> 1);
        Cell::new(x, y)
    }

    /// The anchors at which it begins and ends a journey, unless either end has no room for it.
    pub fn anchors(
        self,
        floor: &Floor,
        start: HalfCell,
        goal: HalfCell,
        budget: &mut Budget,
    ) -> Option<[Cell; 2]> {
        if floor.is_solid(goal.cell(), GroundSet::NONE) {
            return None;
        }
        let size = i32::from(self.size);
        let goal = self.nearest_room(floor, goal, size, budget)?;
        Some([self.nearest_room(floor, start, size + START_REACH, budget)?, goal])
    }

    /// Whether it touches no solid cell on the straight way between two anchors. Only the part of
    /// the way that can touch the rows of `area` is looked at.
    pub fn sweeps_clear(self, floor: &Floor, mut ends: [Cell; 2], area: Rect) -> bool {
        ends.sort_unstable_by_key(|end| end.y);
        let [top, bottom] = ends;
        let [run, rise] = [bottom.x - top.x, bottom.y - top.y].map(i64::from);
        if rise == 0 {
            return self.fits_all(floor, Rect::at(top).union(Rect::at(bottom)));
        }
        // The anchors on either side of the way, where it crosses a row.
        let astride = |y: i32| {
            let along = run * i64::from(y - top.y);
            let cell = |x: i64| Cell::new(top.x + x as i32, y);
            Rect { min: cell(along.div_euclid(rise)), max: cell(-(-along).div_euclid(rise)) }
        };
        let area = area.grown(self.size.into());
        let mut rows = top.y.max(area.min.y)..bottom.y.min(area.max.y);
        rows.all(|y| self.fits_all(floor, astride(y).union(astride(y + 1))))
    }

    fn fits_all(self, floor: &Floor, anchors: Rect) -> bool {
        floor.is_open(
            anchors.min,
            anchors.max.shifted(self.overhang(), self.overhang()),
            GroundSet::NONE,
        )
    }

    /// The nearest anchor with room that is not behind a wall from `point`.
    fn nearest_room(
        self,
        floor: &Floor,
        point: HalfCell,
        reach: i32,
        budget: &mut Budget,
    ) -> Option<Cell> {
        let (cell, ideal) = (point.cell(), self.centred_on(point));
        if self.fits_all(floor, Rect::at(ideal)) {
            return Some(ideal);
        }
        let corner = Position::corner_of(cell);
        let [x, y] = point.0.map(|half| 0.25 + 0.5 * (half & 1) as f32);
        let (from, is_buried) = (Vec2::new(x, y), floor.is_solid(cell, GroundSet::NONE));
        let mut best: Option<(f32, Cell)> = None;
        for ring in 1..=reach {
            let least_distance = ring as f32 - 0.5;
            if best.is_some_and(|(distance, _)| distance <= least_distance) {
                break;
            }
            budget.spend(FIT_WORK * 8 * ring as u32);
            let sides =
                (-ring..ring).flat_map(|i| [(i, -ring), (ring, i), (-i, ring), (-ring, -i)]);
            for anchor in sides.map(|(dx, dy)| ideal.shifted(dx, dy)) {
                let to = corner.to(self.centre(anchor));
                let distance = (to - from).length();
                if best.is_none_or(|(least, _)| distance < least)
                    && self.fits_all(floor, Rect::at(anchor))
                    && (is_buried || floor.is_in_view(corner.moved(from), corner.moved(to)))
                {
                    best = Some((distance, anchor));
                }
            }
        }
        best.map(|(_, anchor)| anchor)
    }
}
