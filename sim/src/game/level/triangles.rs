//! Judges a body's steps by the triangles of a level. It shares no code with the baker.

use super::{Place, Triangle, plan};
use crate::game::Setup;
use crate::game::point::{Point, advanced, distance};

/// The index has at most this many entries for each triangle, however large they are.
const ENTRIES_PER_TRIANGLE: usize = 16;
/// A body may stand on a steep face, such as the bevel of a step, this near to a gentler one.
const FOOT_METRES: f64 = 0.35;
/// A point this near to a triangle's edge, as a share of its size, is on it.
const SEAM: f64 = 1e-9;

/// What a body can do, in metres.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    climb: f64,
    /// The rise of the steepest floor over its run.
    gradient: f64,
    headroom: f64,
}

impl Limits {
    /// Those of `[world]`, or else the ones that the manual gives as its defaults.
    pub fn of(setup: &Setup) -> Self {
        let metres = |key| setup.number(key).ok().map(|units| units / setup.unit());
        let headroom = metres("world.headroom").unwrap_or(2.0);
        let climb = metres("world.climb").unwrap_or(f64::min(0.9, headroom / 2.0));
        let gradient = libm::tan(setup.number("world.slope").unwrap_or(45.0).to_radians());
        Self { climb, gradient, headroom }
    }

    /// The highest step.
    pub fn climb(self) -> f64 {
        self.climb
    }
}

/// Why a step cannot be taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// The body's middle passes through a triangle, above the height that it could step over.
    ThroughWall,
    /// It ends more than a step from any floor, on too steep a one, or a cliff from where it began.
    OffFloor,
}

/// Triangles, indexed by the squares of the ground that they lie over.
#[derive(Debug)]
pub struct Triangles {
    all: Vec<Triangle>,
    limits: Limits,
    squares: Squares,
    by_square: Vec<Vec<u32>>,
}

#[derive(Debug, Clone, Copy)]
struct Squares {
    bounds: [Point; 2],
    side: f64,
}

impl Squares {
    fn of(self, point: Point) -> [usize; 2] {
        let [least, most] = self.bounds;
        [0, 1].map(|axis| ((point[axis].min(most[axis]) - least[axis]) / self.side) as usize)
    }

    fn count(self, area: [Point; 2]) -> usize {
        let [[west, north], [east, south]] = area.map(|corner| self.of(corner));
        (east - west + 1).saturating_mul(south - north + 1)
    }

    fn under(self, area: [Point; 2]) -> impl Iterator<Item = usize> {
        let [[west, north], [east, south]] = area.map(|corner| self.of(corner));
        let columns = self.of(self.bounds[1])[0] + 1;
        (north..=south).flat_map(move |row| (west..=east).map(move |column| row * columns + column))
    }
}

impl Triangles {
    /// Indexes triangles whose corners are finite. Either face of one may be up.
    pub fn new(all: Vec<Triangle>, limits: Limits) -> Self {
        let mut squares = Squares { bounds: bounds(all.as_flattened()), side: 0.5 };
        let entries = |squares: Squares| {
            let counts = all.iter().map(|triangle| squares.count(bounds(triangle)));
            counts.fold(squares.count(squares.bounds), usize::saturating_add)
        };
        while entries(squares) > ENTRIES_PER_TRIANGLE * all.len() + (1 << 18) {
            squares.side *= 2.0;
        }
        let mut by_square = vec![Vec::new(); squares.count(squares.bounds)];
        for (index, triangle) in (0..).zip(&all) {
            squares.under(bounds(triangle)).for_each(|square| by_square[square].push(index));
        }
        Self { all, limits, squares, by_square }
    }

    /// Every triangle.
    pub fn all(&self) -> &[Triangle] {
        &self.all
    }

    /// What its bodies can do.
    pub fn limits(&self) -> Limits {
        self.limits
    }

    /// Its length along either axis of the ground.
    pub fn size(&self) -> Point {
        advanced(self.squares.bounds[1], self.squares.bounds[0], -1.0)
    }

    /// The place on the floor at the end of a short step, if a body can take it.
    pub fn step(&self, from: Place, to: Place) -> Result<Place, Fault> {
        let Limits { climb, gradient, .. } = self.limits;
        let (start, end) = (self.floor(from).unwrap_or(from), self.floor(to));
        if self.is_blocked(start, end.unwrap_or(to)) {
            return Err(Fault::ThroughWall);
        }
        let reach = climb + gradient * distance(plan(from), plan(to));
        end.filter(|end| (end[1] - start[1]).abs() <= reach).ok_or(Fault::OffFloor)
    }

    /// The place within a step above or below `place` at which a body can stand.
    pub fn floor(&self, place @ [x, _, z]: Place) -> Option<Place> {
        let height = self.surface(place, f64::INFINITY)?;
        let round = [0.0, -1.0, 1.0].map(|feet| feet * FOOT_METRES);
        let mut feet = round.iter().flat_map(|dx| round.map(|dz| [x + dx, height, z + dz]));
        feet.any(|foot| self.surface(foot, self.limits.gradient).is_some())
            .then_some([x, height, z])
    }

    /// Whether a triangle stands between two places on the floor, at the knee or at the chest.
    pub fn is_blocked(&self, from: Place, to: Place) -> bool {
        let Limits { climb, headroom, .. } = self.limits;
        let heights = [0.05, 0.6].map(|share| climb + share * (headroom - climb));
        let lines = heights.map(|lift| [from, to].map(|[x, y, z]| [x, y + lift, z]));
        self.near(bounds(&[from, to])).any(|triangle| lines.iter().any(|&it| pierces(it, triangle)))
    }

    /// The height of the nearest triangle within a step of `place` that is no steeper than so.
    fn surface(&self, [x, y, z]: Place, steepest: f64) -> Option<f64> {
        let heights = self.near([[x, z]; 2]).filter_map(|&[a, b, c]| {
            let (u, v, p) = (minus(b, a), minus(c, a), minus([x, y, z], a));
            let [nx, ny, nz] = cross(u, v);
            let (s, t) = ((p[2] * v[0] - p[0] * v[2]) / ny, (u[2] * p[0] - u[0] * p[2]) / ny);
            let is_inside = s >= -SEAM && t >= -SEAM && s + t <= 1.0 + SEAM;
            (is_inside && libm::hypot(nx, nz) <= (steepest + SEAM) * ny.abs())
                .then(|| a[1] + s * u[1] + t * v[1])
        });
        let near = heights.filter(|height| (height - y).abs() <= self.limits.climb + 1e-3);
        near.min_by(|a, b| (a - y).abs().total_cmp(&(b - y).abs()))
    }

    /// Some triangles more than once.
    fn near(&self, area: [Point; 2]) -> impl Iterator<Item = &Triangle> {
        let indices = self.squares.under(area).flat_map(|square| &self.by_square[square]);
        indices.map(|&index| &self.all[index as usize])
    }
}

/// The least and the greatest corner of some places, seen from above.
fn bounds(places: &[Place]) -> [Point; 2] {
    let first = places.first().copied().map(plan).unwrap_or_default();
    places.iter().fold([first; 2], |[least, most], &[x, _, z]| {
        [[least[0].min(x), least[1].min(z)], [most[0].max(x), most[1].max(z)]]
    })
}

/// Whether a line crosses the plane of a triangle, and passes each of its edges on the same side.
fn pierces([from, to]: [Place; 2], &[a, b, c]: &Triangle) -> bool {
    let volume = |p: Place, q: Place, r: Place, s: Place| {
        let (normal, out) = (cross(minus(q, p), minus(r, p)), minus(s, p));
        normal[0] * out[0] + normal[1] * out[1] + normal[2] * out[2]
    };
    if (volume(a, b, c, from) > 0.0) == (volume(a, b, c, to) > 0.0) {
        return false;
    }
    let sides = [(a, b), (b, c), (c, a)].map(|(p, q)| volume(from, to, p, q));
    sides.iter().all(|&side| side >= 0.0) || sides.iter().all(|&side| side <= 0.0)
}

fn minus(a: Place, b: Place) -> Place {
    [0, 1, 2].map(|axis| a[axis] - b[axis])
}

pub(super) fn cross(a: Place, b: Place) -> Place {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}
