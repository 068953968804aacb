//! Improves a bend that spans seams or grounds, by trying straight lines.
//!
//! No new line lets the body touch ground that is dearer than any which the old ones crossed.

use npcgrid_protocol::Cell;
use npcgrid_protocol::route::{EVEN_WEIGHT, Place, Weight};

use super::bend::Bend;
use super::line::{Line, length};
use super::window_map::WindowMap;

/// A bend is not moved for less than so many cells.
const LEAST_GAIN_CELLS: f64 = 0.1;
/// Covers the rounding of equal costs.
const TOLERANCE: f64 = 1e-3;

/// What has become of a bend.
pub enum Eased {
    /// Its ends can be joined directly.
    Gone,
    /// It is cheaper by this place.
    Moved(Place),
    Not,
}

pub fn ease(bend: &Bend, grid: &mut WindowMap, work: &mut u32) -> Eased {
    let Some(mut easer) = Easer::new(bend, grid, work) else { return Eased::Not };
    let direct = easer.line(bend.from, bend.to.cell).filter(|line| line.end == bend.to);
    if direct.is_some_and(|line| line.cost <= easer.cost + TOLERANCE) {
        return Eased::Gone;
    }
    if easer.may_gain(length(bend.from.cell, bend.to.cell)) {
        easer.slide([bend.to, bend.from], -1);
        easer.slide([bend.from, bend.to], 1);
    }
    if easer.at == bend.at { Eased::Not } else { Eased::Moved(easer.at) }
}

struct Easer<'a> {
    bend: &'a Bend,
    grid: &'a mut WindowMap,
    work: &'a mut u32,
    /// The best place for the bend so far, and the cost of the way by it.
    at: Place,
    cost: f64,
    dearest: Weight,
}

impl<'a> Easer<'a> {
    fn new(bend: &'a Bend, grid: &'a mut WindowMap, work: &'a mut u32) -> Option<Self> {
        let (mut cost, mut dearest) = (0.0, 0);
        for end in [bend.from.cell, bend.to.cell] {
            let (leg_cost, leg_dearest) = match grid.has_weights {
                true => Line::trace(grid, bend.at, end, work).map(|it| (it.cost, it.dearest))?,
                false => (f64::from(EVEN_WEIGHT) * length(bend.at.cell, end), EVEN_WEIGHT),
            };
            (cost, dearest) = (cost + leg_cost, dearest.max(leg_dearest));
        }
        Some(Self { bend, grid, work, at: bend.at, cost, dearest })
    }

    fn line(&mut self, from: Place, to: Cell) -> Option<Line> {
        Line::trace(self.grid, from, to, self.work).filter(|it| it.dearest_touched <= self.dearest)
    }

    /// Whether a way of so many cells could be enough cheaper.
    fn may_gain(&self, cells: f64) -> bool {
        (cells + LEAST_GAIN_CELLS) * f64::from(self.grid.least_weight) < self.cost
    }

    /// Moves the bend along its leg towards `near`, by halves, for as far as that pays. After both
    /// legs it lies where they touch whatever holds them. `inner` is the sign of that side.
    fn slide(&mut self, [near, far]: [Place; 2], inner: i64) {
        let reach = |at: Cell| (near.cell.x - at.x).abs().max((near.cell.y - at.y).abs());
        let mut stride = reach(self.at.cell);
        while stride > 1 {
            stride = (stride + 1) / 2;
            let (at, whole) = (self.at.cell, i64::from(reach(self.at.cell)));
            if i64::from(stride) >= whole {
                continue;
            }
            // Of the two cells astride the leg, the inner may clip what the leg only brushes.
            let astride = [0, whole - 1].map(|rounding| {
                let [dx, dy] = [near.cell.x - at.x, near.cell.y - at.y]
                    .map(|it| (i64::from(it) * i64::from(stride) + rounding).div_euclid(whole));
                at.shifted(dx as i32, dy as i32)
            });
            let depths = astride.map(|cell| inner * self.bend.inwardness(near.cell, at, cell));
            let cell = astride[usize::from(depths[1] < depths[0])];
            if self.may_gain(length(near.cell, cell) + length(cell, far.cell)) {
                self.try_cell(cell, [near, far]);
            }
        }
    }

    fn try_cell(&mut self, cell: Cell, [near, far]: [Place; 2]) -> Option<()> {
        // The line that is likelier to be blocked goes first.
        let first = self.line(far, cell)?;
        let second = self.line(first.end, near.cell).filter(|line| line.end == near)?;
        let cost = first.cost + second.cost;
        let gains = cost + LEAST_GAIN_CELLS * f64::from(self.grid.least_weight) < self.cost;
        gains.then(|| (self.at, self.cost) = (first.end, cost))
    }
}
