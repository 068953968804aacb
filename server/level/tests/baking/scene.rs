//! Triangles to bake, and a look at what came of them. Y is up.

use std::collections::BTreeSet;

use npcgrid::{Ground, Level, Mesh, Settings};
use npcgrid_engine::ground::GroundSet;
use npcgrid_engine::position::Height;
use npcgrid_engine::terrain::{Floor, SpanRef, Terrain, cells_of};
use npcgrid_protocol::Cell;
use npcgrid_runtime::tools::rulebook_of;

pub type Point = [f64; 3];
/// A cell's column and row, and the height of its floor.
pub type Place = (i32, i32, Height);

#[derive(Debug, Clone, Default)]
pub struct Scene {
    pub triangles: Vec<[Point; 3]>,
    grounds: Vec<Ground>,
}

impl Scene {
    pub fn quad(mut self, [a, b, c, d]: [Point; 4]) -> Self {
        self.triangles.extend([[a, b, c], [a, c, d]]);
        self
    }

    pub fn floor(self, area: [f64; 4], height: f64) -> Self {
        self.ramp(area, [height; 2])
    }

    /// It goes from one height to the other along x.
    pub fn ramp(self, [x0, z0, x1, z1]: [f64; 4], [y0, y1]: [f64; 2]) -> Self {
        self.quad([[x0, y0, z0], [x0, y0, z1], [x1, y1, z1], [x1, y1, z0]])
    }

    /// A wall of no thickness, which faces east if it runs south.
    pub fn wall(self, [x0, z0, x1, z1]: [f64; 4], [low, high]: [f64; 2]) -> Self {
        self.quad([[x0, low, z0], [x0, high, z0], [x1, high, z1], [x1, low, z1]])
    }

    /// A closed box whose faces look outwards.
    pub fn block(self, [x0, z0, x1, z1]: [f64; 4], heights @ [low, high]: [f64; 2]) -> Self {
        let sides = [[x1, z0, x1, z1], [x1, z1, x0, z1], [x0, z1, x0, z0], [x0, z0, x1, z0]];
        let lids = self.floor([x0, z0, x1, z1], high).floor([x1, z0, x0, z1], low);
        sides.into_iter().fold(lids, |scene, side| scene.wall(side, heights))
    }

    /// Treads and risers that climb along x from height zero.
    pub fn stair(self, [x, z0, z1]: [f64; 3], [run, rise]: [f64; 2], steps: u32) -> Self {
        (0..steps).map(f64::from).fold(self, |scene, step| {
            let (x, low) = (x + step * run, step * rise);
            scene.wall([x, z1, x, z0], [low, low + rise]).floor([x, z0, x + run, z1], low + rise)
        })
    }

    /// Gives a ground to the triangles that `add` adds.
    pub fn of(mut self, ground: Ground, add: impl FnOnce(Self) -> Self) -> Self {
        self.grounds.resize(self.triangles.len(), Ground::Open);
        self = add(self);
        self.grounds.resize(self.triangles.len(), ground);
        self
    }

    pub fn moved(mut self, map: impl Fn(Point) -> Point) -> Self {
        self.triangles.as_flattened_mut().iter_mut().for_each(|point| *point = map(*point));
        self
    }

    /// Turned about the origin, seen from above.
    pub fn turned(self, degrees: f64) -> Self {
        let (sin, cos) = libm::sincos(degrees.to_radians());
        self.moved(|[x, y, z]| [x * cos - z * sin, y, x * sin + z * cos])
    }

    pub fn mesh(&self) -> Mesh {
        let indices = (0..self.triangles.len() as u32).map(|it| [3 * it, 3 * it + 1, 3 * it + 2]);
        let mut grounds = self.grounds.clone();
        grounds.resize(self.triangles.len(), Ground::Open);
        let mesh = Mesh::new(self.triangles.as_flattened().to_vec(), indices.collect());
        mesh.unwrap().with_grounds(grounds).unwrap()
    }

    pub fn bake(&self, settings: &Settings) -> Baked {
        Baked::new(&settings.bake_mesh(&self.mesh()).unwrap(), settings)
    }
}

/// A level as the engine walks it. Points are in metres.
pub struct Baked(Terrain);

impl Baked {
    pub fn new(level: &Level, settings: &Settings) -> Self {
        let rulebook = rulebook_of(settings);
        let mut terrain = Terrain::new(rulebook.world(), rulebook.grounds());
        terrain.set_level(0, level).unwrap();
        Self(terrain)
    }

    pub fn floor(&self) -> &Floor {
        self.0.layer(0).unwrap()
    }

    /// Each span on which a body can stand.
    pub fn spans(&self) -> impl Iterator<Item = SpanRef<'_>> {
        let cells = self.floor().tiles().listed().flat_map(|at| cells_of(at).cells());
        cells.flat_map(|cell| self.floor().spans(cell)).filter(|it| it.is_open(GroundSet::NONE))
    }

    pub fn places(&self) -> BTreeSet<Place> {
        self.spans().map(place_of).collect()
    }

    pub fn span(&self, [x, y, z]: Point) -> Option<SpanRef<'_>> {
        let [x, z] = [x, z].map(|it| (it * self.floor().world().cells_per_metre).floor() as i32);
        self.floor().span_at(Cell::new(x, z), Height::from_metres(y))
    }

    pub fn ground(&self, point: Point) -> Option<Ground> {
        self.span(point).map(SpanRef::ground)
    }

    /// All that can be walked to from a span.
    pub fn island<'a>(&'a self, start: SpanRef<'a>) -> BTreeSet<Place> {
        let (mut island, mut due) = (BTreeSet::from([place_of(start)]), vec![start]);
        while let Some(span) = due.pop() {
            let steps =
                [(1, 0), (-1, 0), (0, 1), (0, -1)].map(|(x, y)| self.floor().step(span, x, y));
            let open = steps.into_iter().flatten().filter(|it| it.is_open(GroundSet::NONE));
            due.extend(open.filter(|&next| island.insert(place_of(next))));
        }
        island
    }

    /// Whether there is a way between two points, at both of which there must be a floor.
    #[track_caller]
    pub fn joins(&self, from: Point, to: Point) -> bool {
        let (Some(from), Some(to)) = (self.span(from), self.span(to)) else {
            panic!("there is no floor at {from:?} or at {to:?}");
        };
        self.island(from).contains(&place_of(to))
    }
}

pub fn place_of(span: SpanRef<'_>) -> Place {
    (span.cell.x, span.cell.y, span.height())
}
