//! One triangle as the rasteriser needs it: in a tile's cells along the ground, and metres up.

use npcgrid_engine::Up;

use super::polygon::range_of;
use crate::Ground;
use crate::bake::recipe::Recipe;

/// A triangle whose normal rises by less than this is upright: it has no top to speak of.
const UPRIGHT: f64 = 0.02;
/// One whose normal rises by less than this is a wall, in that no navmesh would have it.
const WALL: f64 = 0.17;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Incline {
    /// Within `slope`.
    Gentle,
    Steep,
    Upright,
}

/// What the rest of its mesh says about a triangle.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Role {
    /// It is a face of a closed shape, and looks out of it.
    pub bounds_solid: bool,
    /// It is part of a door that stands on the floor.
    pub is_door: bool,
    /// It has a corner on the mesh's rim.
    pub is_on_rim: bool,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Triangle {
    pub corners: [[f64; 3]; 3],
    /// Of length one, on the side from which the corners run anticlockwise in the game's axes.
    pub normal: [f64; 3],
    /// For each edge, `[a, b, c]` such that `ax + by + c` is the distance inside it.
    edges: [[f64; 3]; 3],
    /// The same for the height.
    plane: [f64; 3],
    /// In square metres.
    pub area: f64,
    pub incline: Incline,
    pub ground: Ground,
    pub role: Role,
    /// How many cells it grows by.
    pub growth: f64,
}

impl Triangle {
    /// `None` if the corners lie on one line.
    pub fn new(corners: [[f64; 3]; 3], recipe: &Recipe) -> Option<Self> {
        let [a, b, c] = corners;
        let [u, v] = [b, c].map(|corner| [0, 1, 2].map(|axis| corner[axis] - a[axis]));
        let [x, y, twice_area] = cross(u, v);
        let normal = [x, y, twice_area * recipe.cell];
        let length = dot(normal, normal).sqrt();
        if length < 1e-12 {
            return None;
        }
        // Putting Y last mirrors the game's axes.
        let handedness = if recipe.world.up == Up::Y { -1.0 } else { 1.0 };
        let normal = normal.map(|part| part / length * handedness);
        let incline = match normal[2].abs() {
            rise if rise >= recipe.least_uprightness => Incline::Gentle,
            ..UPRIGHT => Incline::Upright,
            _ => Incline::Steep,
        };
        let (mut edges, mut plane) = ([[0.0, 0.0, f64::NEG_INFINITY]; 3], [0.0; 3]);
        if twice_area != 0.0 {
            edges = [[a, b], [b, c], [c, a]].map(|[from, to]| {
                let [x, y] = [from[1] - to[1], to[0] - from[0]];
                let scale = twice_area.signum() / (x * x + y * y).sqrt();
                [x * scale, y * scale, -(x * from[0] + y * from[1]) * scale]
            });
            let [x, y] = [-x / twice_area, -y / twice_area];
            plane = [x, y, a[2] - x * a[0] - y * a[1]];
        }
        let (area, ground, role) = (0.5 * length * recipe.cell, Ground::Open, Role::default());
        Some(Self { corners, normal, edges, plane, area, incline, ground, role, growth: 0.0 })
    }

    /// Whether it is near to upright, and too high to step over.
    pub fn is_wall(&self, recipe: &Recipe) -> bool {
        let [low, high] = range_of(self.corners.map(|corner| corner[2]));
        self.normal[2].abs() < WALL && high - low > recipe.climb
    }

    /// Whether it lies over or under a point, with its edges moved out by `tolerance`.
    #[inline]
    pub fn covers(&self, [x, y]: [f64; 2], tolerance: f64) -> bool {
        let is_inside = |[a, b, c]: [f64; 3]| a * x + b * y + c >= -tolerance;
        is_inside(self.edges[0]) & is_inside(self.edges[1]) & is_inside(self.edges[2])
    }

    /// The same for all of the cell with this middle.
    #[inline]
    pub fn covers_cell(&self, [x, y]: [f64; 2], tolerance: f64) -> bool {
        let is_inside =
            |[a, b, c]: [f64; 3]| a * x + b * y + c - 0.5 * (a.abs() + b.abs()) >= -tolerance;
        is_inside(self.edges[0]) & is_inside(self.edges[1]) & is_inside(self.edges[2])
    }

    /// The height of its plane.
    #[inline]
    pub fn height(&self, [x, y]: [f64; 2]) -> f64 {
        self.plane[0] * x + self.plane[1] * y + self.plane[2]
    }

    /// How far its plane rises or falls across one cell along `axis`.
    #[inline]
    pub fn rise(&self, axis: usize) -> f64 {
        self.plane[axis].abs()
    }

    /// The shortest way from a point outside it to its outline, seen from above.
    pub fn way_from(&self, [x, y]: [f64; 2]) -> [f64; 3] {
        let [a, b, c] = self.corners;
        let ways = [[a, b], [b, c], [c, a]].map(|[from, to]| {
            let start = [from[0] - x, from[1] - y, 0.0];
            let edge = [to[0] - from[0], to[1] - from[1], 0.0];
            let share = (-dot(start, edge) / dot(edge, edge)).clamp(0.0, 1.0);
            [0, 1, 2].map(|axis| start[axis] + edge[axis] * share)
        });
        ways.into_iter().fold(ways[0], |a, b| if dot(b, b) < dot(a, a) { b } else { a })
    }
}

pub(super) fn cross(u: [f64; 3], v: [f64; 3]) -> [f64; 3] {
    [u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]]
}

pub(super) fn dot(u: [f64; 3], v: [f64; 3]) -> f64 {
    u[0] * v[0] + u[1] * v[1] + u[2] * v[2]
}
