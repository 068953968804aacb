//! The cells of a Tiled map, as its layers are laid on them.

use std::ops::RangeInclusive;

use npcgrid_engine::ground::{ground_numbered, number_of};
use npcgrid_engine::terrain::{MAX_MAP_SIDE, Map};
use npcgrid_protocol::{Cell, Rect};

use super::outline::Outline;
use crate::limits::Limit;
use crate::{Ground, LevelError};

const SIDE: Limit = Limit::new(MAX_MAP_SIDE as u64, "cells along one side of a map");
const AREA: Limit = Limit::new(1 << 26, "cells within the bounds of a Tiled map");
const STEPS: Limit = Limit::new(1 << 28, "steps to draw the objects of a Tiled map");
/// A shape that reaches no further than this into a cell only touches it.
const HAIR: f64 = 1e-3;

#[derive(Debug)]
pub(super) struct Canvas {
    area: Rect,
    /// The number of each cell's ground, row by row.
    cells: Vec<u8>,
    steps: u64,
}

impl Canvas {
    /// All open ground.
    pub fn new(area: Rect) -> Result<Self, LevelError> {
        SIDE.check(area.width().max(area.height()))?;
        AREA.check(area.area())?;
        Ok(Self { area, cells: vec![number_of(Ground::Open); area.area() as usize], steps: 0 })
    }

    /// A wall stays a wall, whatever is laid over it.
    pub fn paint(&mut self, cell: Cell, ground: Ground) {
        if self.area.contains(cell) {
            let [x, y] = [cell.x - self.area.min.x, cell.y - self.area.min.y].map(|it| it as usize);
            let number = &mut self.cells[y * self.area.width() as usize + x];
            if *number != number_of(Ground::Blocked) {
                *number = number_of(ground);
            }
        }
    }

    /// Paints each cell that an outline passes through or holds.
    pub fn draw(&mut self, outline: &Outline, ground: Ground) -> Result<(), LevelError> {
        let Outline { corners, is_closed } = outline;
        let Some(&last) = corners.last() else { return Ok(()) };
        let closing = is_closed.then_some([last, corners[0]]);
        let edges = || corners.windows(2).map(|pair| [pair[0], pair[1]]).chain(closing);
        let turn = |[a, b]: [[f64; 2]; 2]| {
            (a[0] - last[0]) * (b[1] - last[1]) - (a[1] - last[1]) * (b[0] - last[0])
        };
        let has_area = *is_closed && edges().map(|edge| turn(edge).abs()).sum::<f64>() > HAIR;
        // A line on the border of two cells takes the second. The side of an area takes neither.
        let inside = if has_area { [HAIR, 1.0 - HAIR] } else { [-HAIR, 1.0 - HAIR] };
        let heights = corners.iter().map(|corner| corner[1]);
        let rows = [heights.clone().fold(f64::MAX, f64::min), heights.fold(f64::MIN, f64::max)];
        let mut crossings = Vec::new();
        for y in self.lines(1, rows, inside) {
            self.spend(corners.len())?;
            let [top, bottom] = inside.map(|offset| f64::from(y) + offset);
            let middle = f64::from(y) + 0.5;
            crossings.clear();
            for [a, b] in edges() {
                let x_at =
                    |y: f64| a[0] + (b[0] - a[0]) * ((y - a[1]) / (b[1] - a[1])).clamp(0.0, 1.0);
                if a[1].min(b[1]) <= bottom && a[1].max(b[1]) >= top {
                    let [from, to] =
                        if a[1] == b[1] { [a[0], b[0]] } else { [x_at(top), x_at(bottom)] };
                    self.fill(y, [from.min(to), from.max(to)], inside, ground)?;
                }
                crossings
                    .extend((has_area && (a[1] < middle) != (b[1] < middle)).then(|| x_at(middle)));
            }
            crossings.sort_unstable_by(f64::total_cmp);
            crossings
                .as_chunks()
                .0
                .iter()
                .try_for_each(|&span| self.fill(y, span, inside, ground))?;
        }
        Ok(())
    }

    /// Counts some work against the limit.
    fn spend(&mut self, steps: usize) -> Result<(), LevelError> {
        self.steps += steps as u64;
        STEPS.check(self.steps)
    }

    /// The ground of each cell.
    pub fn grounds(&self) -> impl Iterator<Item = Ground> {
        self.cells.iter().map(|&number| ground_numbered(number))
    }

    pub fn to_map(&self) -> Result<Map, LevelError> {
        let [width, height] = [self.area.width(), self.area.height()].map(|side| side as u32);
        Ok(Map::from_fn(width, height, |x, y| {
            ground_numbered(self.cells[(y * width + x) as usize])
        })?)
    }

    fn fill(
        &mut self,
        y: i32,
        span: [f64; 2],
        inside: [f64; 2],
        ground: Ground,
    ) -> Result<(), LevelError> {
        let columns = self.lines(0, span, inside);
        self.spend(columns.size_hint().0)?;
        columns.for_each(|x| self.paint(Cell::new(x, y), ground));
        Ok(())
    }

    /// The columns or rows whose `inside`, which counts from their first side, meets a range.
    fn lines(&self, axis: usize, [least, most]: [f64; 2], inside: [f64; 2]) -> RangeInclusive<i32> {
        let [first, last] = [self.area.min, self.area.max].map(|corner| [corner.x, corner.y][axis]);
        first.max((least - inside[1]).ceil() as i32)..=last.min((most - inside[0]).floor() as i32)
    }
}
