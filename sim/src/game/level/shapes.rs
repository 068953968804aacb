//! Triangles for generated levels.

use anyhow::Result;
use npcgrid::Mesh;

use super::{Axes, Place, Triangle};
use crate::game::point::Point;

/// A box, by its least and greatest corner.
pub type Block = [Place; 2];

/// Triangles that are anticlockwise from outside.
#[derive(Debug, Clone, Default)]
pub struct Shapes(pub Vec<Triangle>);

impl Shapes {
    fn quad(&mut self, [a, b, c, d]: [Place; 4]) {
        self.0.extend([[a, b, c], [a, c, d]]);
    }

    /// Adds a rectangle of floor, whose corners are as high as `height` says.
    pub fn floor(
        &mut self,
        [[west, north], [east, south]]: [Point; 2],
        height: impl Fn(Point) -> f64,
    ) {
        let corners = [[west, north], [west, south], [east, south], [east, north]];
        self.quad(corners.map(|[x, z]| [x, height([x, z]), z]));
    }

    /// Adds the squares of a grid that have a height, as one rectangle for each level run in a row.
    pub fn squares(
        &mut self,
        (origin, side): (Point, f64),
        [columns, rows]: [u32; 2],
        height: impl Fn(u32, u32) -> Option<f64>,
    ) {
        let corner =
            |x: u32, z: u32| [origin[0] + side * f64::from(x), origin[1] + side * f64::from(z)];
        for z in 0..rows {
            let mut x = 0;
            while x < columns {
                let its = height(x, z);
                let end = (x..columns).find(|&x| height(x, z) != its).unwrap_or(columns);
                if let Some(its) = its {
                    self.floor([corner(x, z), corner(end, z + 1)], |_| its);
                }
                x = end;
            }
        }
    }

    /// Adds a box that stands on something, and so needs no underside.
    pub fn block(&mut self, [[west, low, north], [east, high, south]]: Block) {
        self.floor([[west, north], [east, south]], |_| high);
        let round = [[west, north], [west, south], [east, south], [east, north], [west, north]];
        for (&[ax, az], &[bx, bz]) in round.iter().zip(&round[1..]) {
            self.quad([[ax, low, az], [bx, low, bz], [bx, high, bz], [ax, high, az]]);
        }
    }

    /// Adds a box with an underside.
    pub fn slab(&mut self, block @ [[west, low, north], [east, _, south]]: Block) {
        self.block(block);
        self.quad(
            [[west, north], [east, north], [east, south], [west, south]].map(|[x, z]| [x, low, z]),
        );
    }

    /// The same triangles, as a server takes them.
    pub fn mesh(&self, axes: Axes) -> Result<Mesh> {
        let vertices = self.0.as_flattened().iter().map(|&corner| axes.point(corner)).collect();
        let triangles = (0..self.0.len() as u32).map(|index| [0, 1, 2].map(|it| 3 * index + it));
        Ok(Mesh::new(vertices, triangles.collect())?)
    }
}
