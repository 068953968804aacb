//! The walls round one region.

use npcgrid_protocol::field::{MAX_TILE_REACH, Region, Walls};
use npcgrid_protocol::tile::{TILE_SIDE, Tile, TileAt, line_of_sight, straddle};
use npcgrid_protocol::wire::WireError;
use npcgrid_protocol::{Blob, Cell, Vec2};

use super::shared_lines::Tracer;

/// The directory's side: a power of two that covers every place a glimpse can name.
const SIDE: usize = 16;
const _: () = assert!(2 * (MAX_TILE_REACH as usize) < SIDE);

const TILE_WORK: u32 = 20;
pub(super) const VISTA_WORK: u32 = 150;
pub(super) const LINE_WORK: u32 = 15;
/// For each cell that a line crosses.
pub(super) const STEP_WORK: u32 = 3;

#[derive(Debug)]
pub(super) struct WallMap {
    /// The open tile, then the region's own.
    tiles: Vec<Tile>,
    directory: [[u16; SIDE]; SIDE],
    /// Since it was loaded.
    pub(super) work: u32,
}

impl Default for WallMap {
    fn default() -> Self {
        Self { tiles: vec![Tile::OPEN], directory: [[0; SIDE]; SIDE], work: 0 }
    }
}

impl WallMap {
    pub(super) fn load(&mut self, walls: &[Walls], blobs: &[Blob]) -> Result<(), WireError> {
        self.tiles.truncate(1);
        self.directory = [[0; SIDE]; SIDE];
        self.work = TILE_WORK * walls.len() as u32;
        for &Walls { tile: [x, y], blob } in walls {
            let entry = &mut self.directory[y as usize % SIDE][x as usize % SIDE];
            if *entry != 0 {
                return Err(WireError::Invalid("a tile is listed twice"));
            }
            *entry = self.tiles.len() as u16;
            self.tiles.push(Tile::from_blob(&blobs[usize::from(blob)])?);
        }
        Ok(())
    }

    pub(super) fn is_open(&self) -> bool {
        self.tiles.len() == 1
    }

    #[inline]
    pub(super) fn can_see(&mut self, from: Vec2, to: Vec2) -> bool {
        let mut steps = 0;
        let is_clear = line_of_sight(from, to, |cell| {
            steps += 1;
            self.is_solid(cell)
        });
        self.work += LINE_WORK + STEP_WORK * steps;
        is_clear
    }

    pub(super) fn can_walk(&mut self, from: Vec2, to: Vec2) -> bool {
        self.is_open() || (!self.is_solid(Cell::holding(to)) && self.can_see(from, to))
    }

    /// What can be told at a glance of the view from `eye`.
    pub(super) fn mask(&mut self, eye: Vec2) -> SightMask {
        self.work += VISTA_WORK;
        let corner = Cell::holding(eye).shifted(-SightMask::MIDDLE, -SightMask::MIDDLE);
        let mut rows: [u64; TILE_SIDE as usize] = std::array::from_fn(|row| {
            let at = TileAt::of(corner.shifted(0, row as i32));
            let y = (corner.y + row as i32).rem_euclid(TILE_SIDE) as usize;
            let [low, high] = [at.x, at.x + 1].map(|x| self.tile(TileAt { x, ..at }).rows[y]);
            straddle(low, high, corner.x as u32)
        });
        let middle = SightMask::MIDDLE as usize;
        (middle + 1..rows.len()).for_each(|row| rows[row] |= rows[row - 1]);
        (0..middle).rev().for_each(|row| rows[row] |= rows[row + 1]);
        SightMask { corner, rows }
    }

    #[inline]
    fn is_solid(&self, cell: Cell) -> bool {
        self.tile(TileAt::of(cell)).is_solid(cell)
    }

    #[inline]
    fn tile(&self, TileAt { x, y }: TileAt) -> &Tile {
        &self.tiles[usize::from(self.directory[y as usize % SIDE][x as usize % SIDE])]
    }
}

pub(super) struct WallTracer<'a>(pub(super) &'a mut WallMap, pub(super) &'a Region<'a>);

impl WallTracer<'_> {
    /// Sources are sighted where they are now: where they are expected may be inside a wall.
    #[inline]
    pub(super) fn place(&self, source: usize) -> Vec2 {
        let Region { sources, centroids, .. } = self.1;
        sources
            .get(source)
            .map_or_else(|| centroids[source - sources.len()].place, |it| it.place)
            .offset()
    }

    /// The cells at its ends count too, so that nothing in a wall joins the two sides of it.
    fn joins(&mut self, [one, other]: [Vec2; 2]) -> bool {
        !self.0.is_solid(Cell::holding(one)) && self.0.can_walk(one, other)
    }
}

impl Tracer for WallTracer<'_> {
    #[inline]
    fn sees(&mut self, _: u8, eye: Vec2, source: usize) -> bool {
        self.0.can_see(eye, self.place(source))
    }

    fn joins_subjects(&mut self, _: [u8; 2], eyes: [Vec2; 2]) -> bool {
        self.joins(eyes)
    }

    fn joins_sources(&mut self, sources: [usize; 2]) -> bool {
        self.joins(sources.map(|source| self.place(source)))
    }
}

/// The square of a tile's size round an eye.
pub(super) struct SightMask {
    corner: Cell,
    /// Each has a bit for every column with a solid cell in any row from the eye's to this one.
    rows: [u64; TILE_SIDE as usize],
}

impl SightMask {
    const MIDDLE: i32 = TILE_SIDE / 2;

    /// Whether the whole box from the eye to `point` is known to be open. Most are, and then no
    /// line need be walked.
    #[inline]
    pub(super) fn is_open_to(&self, point: Vec2) -> bool {
        let Cell { x, y } = Cell::holding(point).shifted(-self.corner.x, -self.corner.y);
        let columns = Tile::columns(x.min(Self::MIDDLE), x.max(Self::MIDDLE));
        (0..TILE_SIDE).contains(&(x | y)) && self.rows[y as usize] & columns == 0
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_vista_is_open_just_where_no_cell_of_the_box_is_solid(
            solid in prop::collection::vec((-64i32..64, -64i32..64), 0..60),
            eye in prop::array::uniform2(-30.0f32..30.0),
            offsets in prop::collection::vec(prop::array::uniform2(-40.0f32..40.0), 50),
        ) {
            let places = [[-1, -1], [0, -1], [-1, 0], [0, 0]];
            let blobs = places.map(|[x, y]| {
                let mut tile = Tile::OPEN;
                for &(column, row) in solid.iter().filter(|it| (it.0 >> 6, it.1 >> 6) == (x, y)) {
                    tile.rows[(row & 63) as usize] |= 1 << (column & 63);
                }
                tile.to_blob()
            });
            let listed = (0..).zip(places).map(|(blob, at)| Walls { tile: at.map(|it| it as i8), blob });
            let mut walls = WallMap::default();
            walls.load(&Vec::from_iter(listed), &blobs).unwrap();

            let mask = walls.mask(Vec2::new(eye[0], eye[1]));
            for offset in offsets {
                let point = [eye[0] + offset[0], eye[1] + offset[1]];
                let [from, to] = [eye, point].map(|at| at.map(|it| it.floor() as i32));
                let spans = |axis: usize, at: i32| (from[axis] - at) * (to[axis] - at) <= 0;
                let is_open = !solid.iter().any(|&(x, y)| spans(0, x) && spans(1, y));
                let is_covered = (0..2).all(|axis| (-32..32).contains(&(to[axis] - from[axis])));
                prop_assert_eq!(mask.is_open_to(Vec2::new(point[0], point[1])), is_open && is_covered);
            }
        }
    }
}
