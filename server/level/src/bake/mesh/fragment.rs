//! Cuts triangles into the parts that lie over each cell.

use std::ops::Range;

use super::polygon::Polygon;
use super::triangle::{Incline, Triangle};
use crate::bake::columns::SIDE;
use crate::bake::recipe::Recipe;

/// What lies this near to a line of the grid is on it, and in neither cell. It covers the rounding
/// of single-precision files some kilometres from the origin.
const HAIR_METRES: f64 = 0.002;
/// An upright triangle runs along a line of the grid if its normal is this near to an axis.
const ALIGNED: f64 = 0.99;

/// The part of one triangle over one cell.
#[derive(Debug, Clone, Copy)]
pub(super) struct Fragment {
    pub low: f64,
    pub high: f64,
    /// Where in the cell it is highest, from 0 to 1.
    pub peak: [f32; 2],
    /// The share of the cell that it covers.
    pub area: f32,
    pub triangle: u32,
    pub cell: u16,
    pub kind: Kind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    /// It is solid, and covers all of the cell.
    Whole,
    /// It is solid, and covers some of the cell, or none if it is upright.
    Part,
    /// It is part of a door, and is not solid.
    Door,
    /// It is beside the cell, and may grow into it.
    Near,
    /// It is a wall on the line between this cell and the one before it along an axis.
    OnLine(u8),
}

impl Fragment {
    pub fn is_solid(&self) -> bool {
        self.kind <= Kind::Part
    }

    /// The plane of a triangle over all of a cell.
    pub fn whole(cell: u16, index: u32, triangle: &Triangle) -> Self {
        let height = triangle.height(middle_of(cell));
        let half = 0.5 * (triangle.rise(0) + triangle.rise(1));
        let (low, high) = (height - half, height + half);
        Self { low, high, peak: [0.5; 2], area: 1.0, triangle: index, cell, kind: Kind::Whole }
    }

    fn new(cell: u16, triangle: u32, kind: Kind, polygon: &Polygon) -> Self {
        let [low, high] = polygon.range(2);
        let peak = polygon.corners().iter().find(|corner| corner[2] == high).unwrap_or(&[0.0; 3]);
        let middle = middle_of(cell);
        let peak = [0, 1].map(|axis| (peak[axis] - middle[axis] + 0.5) as f32);
        Self { low, high, peak, area: polygon.area() as f32, triangle, cell, kind }
    }
}

pub(super) fn middle_of(cell: u16) -> [f64; 2] {
    [cell % SIDE as u16, cell / SIDE as u16].map(|along| f64::from(along) + 0.5)
}

/// [`HAIR_METRES`] in cells.
pub(super) fn hair(recipe: &Recipe) -> f64 {
    HAIR_METRES / recipe.cell
}

/// Appends the fragments of the triangle with this `index`.
pub(super) fn cut(index: u32, triangle: &Triangle, recipe: &Recipe, out: &mut Vec<Fragment>) {
    let (hair, polygon) = (hair(recipe), Polygon::new(triangle.corners));
    let within = |line: f64| [line + hair, line + 1.0 - hair];
    let mut cut_into = |kind, polygon: &Polygon, bounds: [&dyn Fn(f64) -> [f64; 2]; 2]| {
        for y in lines_near(polygon.range(1), bounds[1](0.0)) {
            let Some(row) = polygon.between(1, bounds[1](y.into())) else { continue };
            for x in lines_near(row.range(0), bounds[0](0.0)) {
                let cell = y * SIDE as u16 + x;
                if kind == Kind::Part && triangle.covers_cell(middle_of(cell), 0.0) {
                    out.push(Fragment::whole(cell, index, triangle));
                } else if let Some(part) = row.between(0, bounds[0](x.into())) {
                    out.push(Fragment::new(cell, index, kind, &part));
                }
            }
        }
    };
    if triangle.role.is_door {
        // Each line of the grid goes to the cell after it, so that a door on one is not lost.
        let half_open = |line: f64| [line - hair, line + 1.0 - hair];
        return cut_into(Kind::Door, &polygon, [&half_open; 2]);
    }
    cut_into(Kind::Part, &polygon, [&within; 2]);
    let on_line = |line: f64| [line - hair, line + hair];
    match (triangle.incline, triangle.normal.map(|part| part.abs() > ALIGNED)) {
        (Incline::Upright, [true, ..]) => cut_into(Kind::OnLine(0), &polygon, [&on_line, &within]),
        (Incline::Upright, [_, true, _]) => {
            cut_into(Kind::OnLine(1), &polygon, [&within, &on_line]);
        }
        (Incline::Gentle, _) if triangle.growth > 0.0 => {
            let reach = triangle.growth + hair;
            let round = |line: f64| [line - reach, line + 1.0 + reach];
            cut_into(Kind::Near, &polygon, [&round; 2]);
        }
        _ => {}
    }
}

/// The lines of the tile whose `bounds`, which count from the line, meet a range.
fn lines_near([least, most]: [f64; 2], bounds: [f64; 2]) -> Range<u16> {
    let clamp = |line: f64| line.clamp(0.0, SIDE as f64) as u16;
    clamp((least - bounds[1]).ceil())..clamp((most - bounds[0]).floor() + 1.0)
}
