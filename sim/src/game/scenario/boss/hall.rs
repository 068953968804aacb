//! The ground of one fight, and how many halls make one map.

use npcgrid_guest::{Ground, Vec2};

use crate::Random;
use crate::game::Terrain;
use crate::game::point::{Cell, Point, centre_of};

const SIDE: i32 = 30;
/// From one hall to the next. The rock between is thicker than a boss can see.
const PITCH: i32 = 52;
/// Where the pillars stand, give or take a cell. Each is two cells wide.
const PILLARS: [Cell; 8] =
    [[6, 6], [14, 5], [22, 6], [5, 14], [23, 14], [6, 22], [14, 23], [22, 22]];
/// Heroes come in about this far from the boss.
const ENTRANCE_METRES: f32 = 13.0;
const ENTRANCE_DRAWS: usize = 8;

/// A square of ground, with coordinates of its own.
#[derive(Debug)]
pub(super) struct Hall {
    pub ground: Ground,
    /// The middles of its open cells, which are all connected.
    places: Vec<Vec2>,
    /// Its least corner on the whole map.
    corner: Cell,
}

impl Hall {
    /// An open floor with eight pillars.
    pub fn with_pillars(random: &mut Random) -> Terrain {
        let pillars = PILLARS.map(|cell| cell.map(|it| it + random.below(3) as i32 - 1));
        let covers =
            |pillar: &Cell, cell: Cell| (0..2).all(|i| (0..2).contains(&(cell[i] - pillar[i])));
        Terrain::from_fn([SIDE as u16; 2], |cell| !pillars.iter().any(|it| covers(it, cell)))
    }

    /// The part of `map` round the cell `middle`.
    pub fn cut_from(map: &Terrain, middle: Cell) -> Terrain {
        let [left, top] = middle.map(|it| it - SIDE / 2);
        Terrain::from_fn([SIDE as u16; 2], |[x, y]| map.is_open([left + x, top + y]))
    }

    /// The largest region of `floor`, as the hall with this `index` among `count`.
    pub fn new(floor: &Terrain, index: usize, count: usize) -> Self {
        let cells = floor.main_region();
        let mut rows = [u64::MAX; SIDE as usize];
        cells.iter().for_each(|&[x, y]| rows[y as usize] &= !(1 << x));
        let columns = Self::columns(count);
        Self {
            ground: Ground::from_fn(SIDE as u32, SIDE as u32, |_, y| rows[y as usize]),
            places: cells.into_iter().map(|it| centre_of(it).map(|it| it as f32).into()).collect(),
            corner: [index % columns, index / columns].map(|it| 1 + it as i32 * PITCH),
        }
    }

    fn columns(count: usize) -> usize {
        (count as f64).sqrt().ceil() as usize
    }

    /// One map that holds all of `halls`.
    pub fn map_of(halls: &[Self]) -> Terrain {
        let columns = Self::columns(halls.len());
        let size = [columns, halls.len().div_ceil(columns)];
        let size = size.map(|count| ((count as i32 - 1) * PITCH + SIDE + 2) as u16);
        let mut map = Terrain::from_fn(size, |_| false);
        for hall in halls {
            for &place in &hall.places {
                map.set(hall.on_map(place).map(|it| it as i32), true);
            }
        }
        map
    }

    /// The open place that is nearest to its middle.
    pub fn lair(&self) -> Vec2 {
        let middle = Vec2::new(0.5, 0.5) * SIDE as f32;
        nearest(self.places.iter().copied(), |place| place.distance(middle))
    }

    /// A place for a hero to come in, out of the boss's arms and within its sight.
    pub fn entrance(&self, boss: Vec2, random: &mut Random) -> Vec2 {
        let draws = (0..ENTRANCE_DRAWS).map(|_| *random.pick(&self.places));
        nearest(draws, |place| (place.distance(boss) - ENTRANCE_METRES).abs())
    }

    pub fn on_map(&self, place: Vec2) -> Point {
        [
            f64::from(self.corner[0]) + f64::from(place.x),
            f64::from(self.corner[1]) + f64::from(place.y),
        ]
    }

    pub fn in_hall(&self, point: Point) -> Vec2 {
        [0, 1].map(|axis| (point[axis] - f64::from(self.corner[axis])) as f32).into()
    }
}

fn nearest(places: impl Iterator<Item = Vec2>, distance: impl Fn(Vec2) -> f32) -> Vec2 {
    places.min_by(|&a, &b| distance(a).total_cmp(&distance(b))).unwrap_or_default()
}
