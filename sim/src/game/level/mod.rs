//! Levels with storeys, as the game knows them: by their triangles, and never by npcgrid's bake.

mod island;
pub mod keep;
mod shapes;
mod solids;
mod triangles;

use anyhow::Result;
use npcgrid::{Mesh, Up};

pub use self::island::Island;
pub use self::shapes::{Block, Shapes};
pub use self::solids::{Door, Solids};
pub use self::triangles::{Fault, Limits, Triangles};
use super::Setup;
use super::point::{Point, distance};

/// A point in metres. The second number is its height.
pub type Place = [f64; 3];

/// The corners of a triangle.
pub type Triangle = [Place; 3];

/// A place, seen from above.
pub fn plan([x, _, z]: Place) -> Point {
    [x, z]
}

/// The straight distance between two places.
pub fn separation(from: Place, to: Place) -> f64 {
    libm::hypot(distance(plan(from), plan(to)), to[1] - from[1])
}

/// The place that is so many `metres` from one towards another, or else that other.
pub fn towards(from: Place, to: Place, metres: f64) -> Place {
    let share = metres / separation(from, to);
    if share < 1.0 {
        [0, 1, 2].map(|axis| from[axis] + share * (to[axis] - from[axis]))
    } else {
        to
    }
}

/// How a server counts, which may differ from the game's metres and axes.
#[derive(Debug, Clone, Copy)]
pub struct Axes {
    up: Up,
    /// The server's units in a metre.
    pub unit: f64,
}

impl Axes {
    /// Those of a server with these settings.
    pub fn of(setup: &Setup) -> Result<Self> {
        Ok(Self { up: setup.settings()?.up(), unit: setup.unit() })
    }

    /// A place, as the server takes it.
    pub fn point(self, place: Place) -> [f64; 3] {
        self.up.join(plan(place), place[1]).map(|metres| metres * self.unit)
    }

    /// The reverse of [`point`](Self::point).
    pub fn place(self, point: [f64; 3]) -> Place {
        let ([x, z], height) = self.up.split(point);
        [x, height, z].map(|units| units / self.unit)
    }

    /// The triangles of a mesh that was made for the server.
    pub fn triangles(self, mesh: &Mesh) -> Vec<Triangle> {
        let corner = |vertex: u32| self.place(mesh.vertices()[vertex as usize]);
        mesh.triangles().iter().map(|triangle| triangle.map(corner)).collect()
    }
}

/// The settings of a game on a level whose cells are so many metres wide.
pub fn level_setup(cell_metres: f64) -> Result<Setup> {
    Setup::parse(include_str!("../../../settings/level.toml"))?.with("world.cell", cell_metres)
}
