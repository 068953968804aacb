//! Judges baked floors by casting rays at the triangles. Y is up, and the unit is a metre.

use npcgrid_engine::terrain::SpanRef;
use rustc_hash::FxHashMap;

use crate::scene::{Baked, Point, Scene};
use crate::settings;

/// How near to a cell's side a body's centre may come, as a share of the cell.
const SKIN: f64 = 0.1;
/// A ray that falls through a crack is tried again this far to each side.
const CRACK: f64 = 0.01;

/// Triangles, by the square metres that their bounds touch.
pub struct Judge(FxHashMap<[i64; 2], Vec<[Point; 3]>>);

impl Judge {
    pub fn new(triangles: &[[Point; 3]]) -> Self {
        let mut squares = FxHashMap::<_, Vec<_>>::default();
        for &triangle in triangles {
            squares_of(&triangle)
                .for_each(|square| squares.entry(square).or_default().push(triangle));
        }
        Self(squares)
    }

    /// The height of the highest point at which a line meets a triangle.
    fn hit(&self, from: Point, to: Point) -> Option<f64> {
        let mut highest = None::<f64>;
        for near in squares_of(&[from, to]).filter_map(|square| self.0.get(&square)) {
            for &[a, b, c] in near {
                let (start, end) = (volume(a, b, c, from), volume(a, b, c, to));
                // A line that lies in a triangle's plane does not pass through it.
                if start * end < 0.0 && (start - end).abs() > 1e-9 {
                    let turns =
                        [volume(from, to, a, b), volume(from, to, b, c), volume(from, to, c, a)];
                    if turns.iter().all(|&it| it >= -1e-9) || turns.iter().all(|&it| it <= 1e-9) {
                        let height = from[1] + (to[1] - from[1]) * start / (start - end);
                        highest = Some(highest.map_or(height, |other| other.max(height)));
                    }
                }
            }
        }
        highest
    }

    /// The highest face within `reach` of a point's height.
    pub fn floor(&self, [x, y, z]: Point, reach: f64) -> Option<f64> {
        let beside = [[0.0, 0.0], [CRACK, 0.0], [-CRACK, 0.0], [0.0, CRACK], [0.0, -CRACK]];
        let mut rays = beside.into_iter().map(|[dx, dz]| [x + dx, z + dz]);
        rays.find_map(|[x, z]| self.hit([x, y + reach, z], [x, y - reach, z]))
    }

    /// What is wrong with the floors, and with the steps between them.
    pub fn faults(&self, baked: &Baked) -> Vec<String> {
        let (floor, mut faults) = (baked.floor(), Vec::new());
        let (cell, climb) = (floor.world().cells_per_metre.recip(), floor.world().climb.metres());
        let point = |span: SpanRef<'_>, [x, z]: [f64; 2]| {
            let along = |line: i32, offset: f64| (f64::from(line) + 0.5 + offset) * cell;
            [along(span.cell.x, x), span.height().metres(), along(span.cell.y, z)]
        };
        let edge = 0.5 - SKIN;
        for span in baked.spans() {
            for offset in [[0.0, 0.0], [edge, edge], [edge, -edge], [-edge, edge], [-edge, -edge]] {
                let point = point(span, offset);
                if self.floor(point, climb + cell).is_none() {
                    faults.push(format!("no floor at {point:.2?}"));
                }
            }
            for next in [(1, 0), (0, 1)].into_iter().filter_map(|(x, y)| floor.step(span, x, y)) {
                let (from, to) = (point(span, [0.0; 2]), point(next, [0.0; 2]));
                if !self.is_a_walk(from, to, climb) {
                    faults.push(format!("no way from {from:.2?} to {to:.2?}"));
                }
            }
        }
        faults
    }

    /// Whether feet get from one point to another by low steps, with nothing in the body's way.
    fn is_a_walk(&self, from: Point, to: Point, climb: f64) -> bool {
        // None of them is longer than a tenth of a metre.
        let length = to[0] - from[0] + to[2] - from[2];
        let steps = (length * 10.0) as u32 + 1;
        let reach = climb + 0.02 + length / f64::from(steps);
        let end = (1..=steps).try_fold(from, |feet, step| {
            let [x, _, z] = [0, 1, 2]
                .map(|it| from[it] + (to[it] - from[it]) * f64::from(step) / f64::from(steps));
            let height = self.floor([x, feet[1], z], reach)?;
            let waist = feet[1].max(height) + reach;
            self.hit([feet[0], waist, feet[2]], [x, waist, z]).is_none().then_some([x, height, z])
        });
        end.is_some_and(|feet| (feet[1] - to[1]).abs() <= reach)
    }
}

/// Six times that of a tetrahedron, with a sign.
fn volume(a: Point, b: Point, c: Point, d: Point) -> f64 {
    let from_a = |to: Point| [to[0] - a[0], to[1] - a[1], to[2] - a[2]];
    let (u, v, w) = (from_a(b), from_a(c), from_a(d));
    u[0] * (v[1] * w[2] - v[2] * w[1])
        + u[1] * (v[2] * w[0] - v[0] * w[2])
        + u[2] * (v[0] * w[1] - v[1] * w[0])
}

fn squares_of(points: &[Point]) -> impl Iterator<Item = [i64; 2]> + use<> {
    let [xs, zs] = [0, 2].map(|axis| {
        let metres = || points.iter().map(|point| point[axis].floor() as i64);
        metres().min().unwrap()..=metres().max().unwrap()
    });
    xs.flat_map(move |x| zs.clone().map(move |z| [x, z]))
}

/// Bakes a scene without growing it, and holds every floor and every step to the triangles.
#[track_caller]
pub fn judged(scene: &Scene, world: &str) -> Baked {
    let baked = scene.bake(&settings(&format!("inset = 0, {world}")));
    let faults = Judge::new(&scene.triangles).faults(&baked);
    assert!(faults.is_empty(), "{world}: {} faults, such as {}", faults.len(), faults[0]);
    baked
}

#[test]
fn the_judge_finds_a_wall_a_hole_and_a_high_step_that_were_not_baked() {
    let plain = Scene::default().floor([0.0, 0.0, 8.0, 4.0], 0.0);
    let (baked, half) = (judged(&plain, ""), Scene::default().floor([0.0, 0.0, 4.0, 4.0], 0.0));
    let stepped = half.clone().floor([4.0, 0.0, 8.0, 4.0], 1.2);
    for scene in [plain.wall([4.2, 0.0, 4.2, 4.0], [0.0, 3.0]), half, stepped] {
        assert!(!Judge::new(&scene.triangles).faults(&baked).is_empty(), "{scene:?}");
    }
}
