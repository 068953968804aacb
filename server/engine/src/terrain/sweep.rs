//! Finds what stands in the way of a square that moves in a line, a row of cells at a time.
//!
//! Each row is entered where the square's middle is as its edge comes to that row, and searched
//! both ways from there. So the sweep keeps to the storey that it began on, and follows it up stairs.

use std::ops::ControlFlow;

use npcgrid_protocol::tile::{Tile, TileAt};
use npcgrid_protocol::{Cell, Vec2, floor};

use super::floor::{Floor, share_tile};
use super::footprint::{Obstacle, overlap};
use super::spans::SpanRef;
use crate::ground::GroundSet;

/// Wider than any sweep.
const FAR_CELLS: f32 = 1e9;

/// A square and its step, in cells from the least corner of the span that its middle starts in.
#[derive(Debug, Clone, Copy)]
pub(super) struct Sweep<'a> {
    pub(super) floor: &'a Floor,
    pub(super) closed: GroundSet,
    pub(super) start: SpanRef<'a>,
    pub(super) at: Vec2,
    pub(super) step: Vec2,
    pub(super) half: f32,
}

/// The open part of a row that the square covers, round the cell at which it is entered.
#[derive(Clone, Copy)]
struct Stretch<'a> {
    entry: SpanRef<'a>,
    columns: [i32; 2],
    /// Whether all of it is in the sheet of its entry, as most are. Bits then say all.
    is_in_sheet: bool,
}

impl<'a> Sweep<'a> {
    /// Shows `visit` the obstacles, among them all that the square could meet first. It answers with
    /// the share of the step past which it has no interest.
    #[inline]
    pub(super) fn obstacles(&self, mut visit: impl FnMut(Obstacle) -> f32) {
        let (Self { at, step, half, .. }, mut until) = (*self, f32::INFINITY);
        let first = self.stretch(self.start, &mut |obstacle| until = visit(obstacle));
        let ahead = if step.y < 0.0 { -1 } else { 1 };
        let edge = half * ahead as f32;
        for (way, last) in [(-ahead, floor(at.y - edge)), (ahead, floor(at.y + step.y + edge))] {
            let mut stretch = first;
            for row in (1..=last * way).map(|rows| rows * way) {
                let enter = self.overlap(row).0;
                if enter >= until {
                    break;
                }
                match self.next(stretch, way, enter, &mut |obstacle| until = visit(obstacle)) {
                    ControlFlow::Continue(next) => stretch = next,
                    ControlFlow::Break(()) => break,
                }
            }
        }
    }

    #[inline]
    fn overlap(&self, row: i32) -> (f32, f32) {
        overlap(self.at.y, self.step.y, [row as f32, row as f32 + 1.0], self.half)
    }

    /// Goes on to the row that is `way` from the `last`, unless that is shut where it is entered.
    #[inline]
    fn next(
        &self,
        last: Stretch<'a>,
        way: i32,
        enter: f32,
        visit: &mut impl FnMut(Obstacle),
    ) -> ControlFlow<(), Stretch<'a>> {
        let Self { floor: ground, closed, start, at, step, .. } = *self;
        let middle = start.cell.x + floor(at.x + step.x * enter.clamp(0.0, 1.0));
        let (column, row) =
            (middle.clamp(last.columns[0], last.columns[1]), last.entry.cell.y + way);
        let (mut from, cell) = (last.entry, Cell::new(column, row));
        let entry = if last.is_in_sheet && share_tile(from.cell, cell) || ground.has_heights() {
            from = match last.is_in_sheet {
                true => SpanRef { cell: Cell::new(column, from.cell.y), ..from },
                false => ground.run(from, column, closed),
            };
            ground.step(from, 0, way)
        } else {
            Some(SpanRef { cell, sheet: ground.stack(TileAt::of(cell)).first() })
        };
        let y = (row - start.cell.y) as f32;
        let Some(entry) = entry.filter(|span| span.is_open(closed)) else {
            visit(Obstacle { min: Vec2::new(-FAR_CELLS, y), max: Vec2::new(FAR_CELLS, y + 1.0) });
            return ControlFlow::Break(());
        };
        let next = self.stretch(entry, visit);
        let is_one_sheet = last.is_in_sheet && next.is_in_sheet && share_sheet(from, entry);
        if ground.has_heights() && !is_one_sheet {
            let shared =
                [last.columns[0].max(next.columns[0]), last.columns[1].min(next.columns[1])];
            for column in shared.into_iter().filter_map(|end| self.cliff([from, entry], end)) {
                let min = Vec2::new((column - start.cell.x) as f32, y + f32::from(way < 0));
                visit(Obstacle { min, max: min + Vec2::new(1.0, 0.0) });
            }
        }
        ControlFlow::Continue(next)
    }

    /// Searches a row both ways from `entry`.
    #[inline]
    fn stretch(&self, entry: SpanRef<'a>, visit: &mut impl FnMut(Obstacle)) -> Stretch<'a> {
        let Self { floor: ground, closed, start, at, step, half } = *self;
        let row = entry.cell.y - start.cell.y;
        let (enter, leave) = self.overlap(row);
        let [a, b] = [enter.max(0.0), leave.min(1.0)].map(|share| at.x + step.x * share);
        let ends = if a < b { [a - half, b + half] } else { [b - half, a + half] };
        let [low, high] = ends.map(|x| start.cell.x + floor(x));
        let wanted = [low.min(entry.cell.x), high.max(entry.cell.x)];
        let [west, east] = wanted.map(|column| Cell::new(column, entry.cell.y));
        if share_tile(west, east)
            && entry.sheet.row(west.y, closed) & Tile::columns(west.x, east.x) == 0
        {
            return Stretch { entry, columns: wanted, is_in_sheet: true };
        }
        let columns = match ground.has_heights() {
            true => wanted.map(|column| ground.run(entry, column, closed).cell.x),
            false => self.flat_run(entry.cell, wanted),
        };
        for (side, beyond) in [-1, 1].into_iter().enumerate() {
            if columns[side] != wanted[side] {
                let min = Vec2::new((columns[side] + beyond - start.cell.x) as f32, row as f32);
                visit(Obstacle { min, max: min + Vec2::new(1.0, 1.0) });
            }
        }
        Stretch { entry, columns, is_in_sheet: false }
    }

    /// How far a row of a flat floor is open from `entry`, towards each of two columns.
    #[inline]
    fn flat_run(&self, entry: Cell, [low, high]: [i32; 2]) -> [i32; 2] {
        let row = |x| self.floor.row(entry.y, x, self.closed);
        if high - low < 64 {
            let (solid, x) = (row(low), entry.x - low);
            let west = (solid << (63 - x) << 1).leading_zeros() as i32;
            let east = (solid >> x >> 1).trailing_zeros() as i32;
            return [(entry.x - west).max(low), (entry.x + east).min(high)];
        }
        let (mut west, mut east) = (entry.x, entry.x);
        while west > low && row(west - 64) == 0 {
            west -= 64;
        }
        while east < high && row(east + 1) == 0 {
            east += 64;
        }
        west -= row(west - 64).leading_zeros() as i32;
        east += row(east + 1).trailing_zeros() as i32;
        [west.max(low), east.min(high)]
    }

    /// The first column on the way to `end` at which two open rows are no longer joined, as where a
    /// ramp has risen from the floor beside it.
    fn cliff(&self, [mut ours, mut theirs]: [SpanRef<'a>; 2], end: i32) -> Option<i32> {
        let (way, dy) = ((end - ours.cell.x).signum(), theirs.cell.y - ours.cell.y);
        while ours.cell.x != end {
            if share_sheet(ours, theirs) {
                let [a, b] = [ours, theirs].map(|span| span.open_cells(way, self.closed));
                let cells = way * a.min(b).min((end - ours.cell.x).abs());
                (ours.cell.x, theirs.cell.x) = (ours.cell.x + cells, theirs.cell.x + cells);
                if ours.cell.x == end {
                    break;
                }
            }
            (ours, theirs) = (self.floor.step(ours, way, 0)?, self.floor.step(theirs, way, 0)?);
            if self.floor.step(ours, 0, dy) != Some(theirs) {
                return Some(ours.cell.x);
            }
        }
        None
    }
}

/// Tiles that are alike share their sheets, so the tile must be the same too.
#[inline]
fn share_sheet(a: SpanRef<'_>, b: SpanRef<'_>) -> bool {
    std::ptr::eq(a.sheet, b.sheet) && share_tile(a.cell, b.cell)
}
