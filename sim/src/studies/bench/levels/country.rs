//! Generated country of any size: rolling hills with houses, and the same plan as a flat map.

use anyhow::Result;
use npcgrid::{Ground, Map};

use crate::Random;
use crate::game::level::{Place, Shapes};
use crate::game::point::Point;

pub(super) const CELL_METRES: f64 = 0.5;
/// The side of a pair of the ground's triangles.
const QUAD_METRES: u32 = 8;
/// Each square of this side has one house. No house stands on its edges, which are the streets.
const PLOT_METRES: u32 = 32;
const HOUSE_METRES: f64 = 3.0;

#[derive(Debug)]
pub(super) struct Country {
    side_metres: u32,
    /// By plot, row by row: the least and the greatest corner, in whole metres.
    houses: Vec<[Point; 2]>,
}

impl Country {
    /// `side_metres` is a multiple of 32.
    pub(super) fn new(side_metres: u32, random: &mut Random) -> Self {
        let plots = side_metres / PLOT_METRES;
        let house = |plot: u32| {
            let corner = [plot % plots, plot / plots].map(|it| f64::from(it * PLOT_METRES));
            let least = corner.map(|at| at + (2 + random.below(12)) as f64);
            [least, least.map(|at| at + (5 + random.below(12)) as f64)]
        };
        Self { side_metres, houses: (0..plots * plots).map(house).collect() }
    }

    /// A place on the edge of a plot, near to `point`.
    pub(super) fn street(&self, point: Point) -> Place {
        let [x, z] = point.map(|at| at.clamp(1.0, f64::from(self.side_metres) - 1.0));
        let x = (x / f64::from(PLOT_METRES)).floor() * f64::from(PLOT_METRES) + 1.0;
        [x, height([x, z]), z]
    }

    /// The place on the ground at `point`, unless that is within a metre of a house or the edge.
    pub(super) fn place(&self, point @ [x, z]: Point) -> Option<Place> {
        let is_inside =
            point.iter().all(|at| (1.0..f64::from(self.side_metres) - 1.0).contains(at));
        (is_inside && !self.is_house(point, 1.0)).then(|| [x, height(point), z])
    }

    fn is_house(&self, point: Point, margin: f64) -> bool {
        let [column, row] = point.map(|at| at as u32 / PLOT_METRES);
        let [least, most] = self.houses[(row * (self.side_metres / PLOT_METRES) + column) as usize];
        (0..2).all(|axis| (least[axis] - margin..most[axis] + margin).contains(&point[axis]))
    }

    /// The ground and the houses. With a deck over it all, every cell has two floors.
    pub(super) fn shapes(&self, has_deck: bool) -> Shapes {
        let (mut shapes, quads) = (Shapes::default(), self.side_metres / QUAD_METRES);
        for (x, z) in (0..quads).flat_map(|z| (0..quads).map(move |x| (x, z))) {
            let corners =
                [[x, z], [x + 1, z + 1]].map(|it| it.map(|it| f64::from(it * QUAD_METRES)));
            shapes.floor(corners, height);
            if has_deck {
                shapes.floor(corners, |point| height(point) + 12.0);
            }
        }
        for &[[west, north], [east, south]] in &self.houses {
            let corners = [[west, north], [west, south], [east, north], [east, south]].map(height);
            let [low, high] =
                [f64::min, f64::max].map(|pick| corners.into_iter().fold(corners[0], pick));
            shapes.block([[west, low - 1.0, north], [east, high + HOUSE_METRES, south]]);
        }
        shapes
    }

    pub(super) fn flat(&self) -> Result<Map> {
        let cells = (f64::from(self.side_metres) / CELL_METRES) as u32;
        Ok(Map::from_fn(cells, cells, |x, z| {
            let middle = [x, z].map(|at| (f64::from(at) + 0.5) * CELL_METRES);
            if self.is_house(middle, 0.0) { Ground::Blocked } else { Ground::Open }
        })?)
    }
}

/// No slope is steeper than 20 degrees.
fn height([x, z]: Point) -> f64 {
    20.0 * libm::sin(x / 190.0) * libm::cos(z / 230.0) + 3.0 * libm::sin(x / 31.0 + z / 43.0)
}
