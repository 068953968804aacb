//! Follows a straight line over seams and grounds.

use npcgrid_protocol::Cell;
use npcgrid_protocol::route::{Place, Weight};

use super::window_map::WindowMap;

const STEP_WORK: u32 = 4;
const QUADRANT_WORK: u32 = 30;
const WEIGHT_WORK: u32 = 6;

/// A straight line along which the body has room.
#[derive(Debug, Clone, Copy)]
pub struct Line {
    pub end: Place,
    /// Its length in cells, times the weights under its middle.
    pub cost: f64,
    /// The greatest of those weights.
    pub dearest: Weight,
    /// The greatest under any part of the body.
    pub dearest_touched: Weight,
}

impl Line {
    /// Goes from `from` to `to` half a cell at a time, since each quarter of a cell has its own
    /// three neighbours that the body overlaps.
    pub fn trace(grid: &mut WindowMap, from: Place, to: Cell, work: &mut u32) -> Option<Self> {
        let offset = [to.x - from.cell.x, to.y - from.cell.y];
        let ([dx, dy], [columns, rows]) =
            (offset.map(i32::signum), offset.map(|it| i64::from(it.abs())));
        // Time runs from 0 to `end`, and each axis comes to a half of a cell at its own period.
        let (periods, end) = ([rows.max(1), columns.max(1)], 2 * columns.max(1) * rows.max(1));
        let mut due = [0, 1].map(|axis| if offset[axis] == 0 { i64::MAX } else { periods[axis] });
        let (mut sides, mut now, mut sum) = ([dx, dy], 0, 0);
        let mut weight = grid.weight(from);
        let mut line = Self { end: from, cost: 0.0, dearest: weight, dearest_touched: weight };
        let mut is_roomy = grid.is_roomy(from);
        while now < end && offset != [0, 0] {
            *work += STEP_WORK;
            let next = due[0].min(due[1]);
            sum += (next - now) * i64::from(weight);
            let are_due = due.map(|due| due == next);
            let [across, down] = [0, 1].map(|axis| are_due[axis] && sides[axis] == [dx, dy][axis]);
            let mut onward = line.end.shifted(dx * i32::from(across), dy * i32::from(down));
            if !is_roomy {
                let round = grid.quadrant(line.end, sides[0], sides[1])?;
                let weights = round.map(|place| grid.weight(place));
                *work += QUADRANT_WORK + WEIGHT_WORK * grid.sheet(line.end).grounds.len() as u32;
                line.dearest_touched = weights.into_iter().fold(line.dearest_touched, Weight::max);
                if let Some(index) = (usize::from(across) + 2 * usize::from(down)).checked_sub(1) {
                    (onward, weight) = (round[index], weights[index]);
                    line.dearest = line.dearest.max(weight);
                }
            }
            if across | down {
                (line.end, is_roomy) = (onward, grid.is_roomy(onward));
            }
            for axis in 0..2 {
                if are_due[axis] {
                    (due[axis], sides[axis]) = (next + periods[axis], -sides[axis]);
                }
            }
            now = next;
        }
        line.cost = sum as f64 / end as f64 * length(from.cell, to);
        Some(line)
    }
}

/// In cells.
#[inline]
pub fn length(from: Cell, to: Cell) -> f64 {
    let [dx, dy] = [to.x - from.x, to.y - from.y].map(f64::from);
    (dx * dx + dy * dy).sqrt()
}
