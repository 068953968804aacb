//! Finds what stands in the way of a square that moves in a line, a row of cells at a time.
//!
//! Each row is entered where the square's middle is as its edge comes to that row, and searched
//! both ways from there. So the sweep keeps to the storey that it began on, and follows it up stairs.

use std::ops::ControlFlow;

use npcgrid_protocol::tile::{TILE_SIDE, Tile, TileAt};
use npcgrid_protocol::{Cell, Vec2, floor};

use super::floor::{Floor, share_tile};
use super::footprint::{Obstacle, overlap};
use super::sheet::within_tile;
use super::spans::SpanRef;
use crate::ground::GroundSet;
use crate::position::Height;

/// Wider than any sweep.
const FAR_CELLS: f32 = 1e9;
/// More than the rounding of a column that is found by a slant.
const ROUNDING_CELLS: f32 = 0.02;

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
    /// The span in which the step ends, if nothing is in its way.
    pub(super) fn landing(&self) -> Option<SpanRef<'a>> {
        let mut is_clear = true;
        let last = self.obstacles(|_| {
            is_clear = false;
            f32::NEG_INFINITY
        });
        is_clear.then(|| self.floor.run(last, self.middle(1.0), self.closed))
    }

    /// Shows `visit` the obstacles, among them all that the square could meet first. It answers with
    /// the share of the step past which it has no interest. Returns a span of the last row entered.
    #[inline]
    pub(super) fn obstacles(&self, mut visit: impl FnMut(Obstacle) -> f32) -> SpanRef<'a> {
        let (Self { at, step, half, start, .. }, mut until) = (*self, f32::INFINITY);
        let first = self.stretch(start, &mut |obstacle| until = visit(obstacle));
        let ahead = if step.y < 0.0 { -1 } else { 1 };
        let (edge, mut stretch) = (half * ahead as f32, first);
        for (way, last) in [(-ahead, floor(at.y - edge)), (ahead, floor(at.y + step.y + edge))] {
            stretch = first;
            loop {
                let row = stretch.entry.cell.y - start.cell.y;
                let (left, enter) = ((last - row) * way, self.overlap(row + way).0);
                if left <= 0 || enter >= until {
                    break;
                }
                let mut visit = |obstacle| until = visit(obstacle);
                stretch = match self.open_rows(stretch, way, left) {
                    0 => match self.next(stretch, way, enter, &mut visit) {
                        ControlFlow::Continue(next) => next,
                        ControlFlow::Break(()) => break,
                    },
                    rows => {
                        let column = self.middle(self.overlap(row + rows * way).0);
                        let cell = Cell::new(column, stretch.entry.cell.y + rows * way);
                        self.stretch(SpanRef { cell, ..stretch.entry }, &mut visit)
                    }
                };
            }
        }
        stretch.entry
    }

    /// The column that the square's middle is in after a `share` of the step.
    #[inline]
    fn middle(&self, share: f32) -> i32 {
        self.start.cell.x + floor(self.at.x + self.step.x * share.clamp(0.0, 1.0))
    }

    /// How many of the next `most` rows are plainly open within the sheet of the `last`. A sweep
    /// spends most of its rows here, at one word each.
    #[inline]
    fn open_rows(&self, last: Stretch<'a>, way: i32, most: i32) -> i32 {
        let (Self { closed, start, at, step, half, .. }, SpanRef { cell, sheet }) =
            (*self, last.entry);
        let y = within_tile(cell.y) as i32;
        let rows = most.min(if way > 0 { TILE_SIDE - 1 - y } else { y });
        if !last.is_in_sheet || rows < 2 {
            return 0;
        }
        // Columns count from the tile's edge, and take in a little more than the square does.
        let x = at.x + (start.cell.x - TileAt::of(cell).origin().x) as f32;
        let width = half + ROUNDING_CELLS;
        let (least, greatest) = (x + step.x.min(0.0) - width, x + step.x.max(0.0) + width);
        let (slant, reach) = match step.y.abs() < 1.0 {
            true => (0.0, FAR_CELLS),
            false => (step.x / step.y, (half + 0.5) * (step.x / step.y).abs() + width),
        };
        let middle = x + ((cell.y - start.cell.y) as f32 + 0.5 - at.y) * slant;
        let is_open = |&rows: &i32| {
            let middle = middle + (rows * way) as f32 * slant;
            let (low, high) = (middle - reach, middle + reach);
            let low = if low > least { low } else { least };
            let high = if high < greatest { high } else { greatest };
            (low >= 0.0) & (high < TILE_SIDE as f32)
                && sheet.row(y + rows * way, closed) & Tile::columns(low as i32, high as i32) == 0
        };
        (1..rows + 1).take_while(is_open).count() as i32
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
        let (Self { floor: ground, closed, start, .. }, mut from) = (*self, last.entry);
        let (column, row) =
            (self.middle(enter).clamp(last.columns[0], last.columns[1]), from.cell.y + way);
        let entry = if ground.has_heights() {
            from = ground.run(from, column, closed);
            ground.step(from, 0, way)
        } else {
            ground.span_at(Cell::new(column, row), Height(0))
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
