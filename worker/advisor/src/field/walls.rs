//! The walls round one region.

use npcgrid_protocol::field::{MAX_TILE_REACH, Walls};
use npcgrid_protocol::tile::{TILE_SIDE, Tile, TileAt, line_of_sight, straddle};
use npcgrid_protocol::wire::WireError;
use npcgrid_protocol::{Blob, Cell, Vec2};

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
    pub(super) fn vista(&mut self, eye: Vec2) -> Vista {
        self.work += VISTA_WORK;
        let corner = Cell::holding(eye).shifted(-Vista::MIDDLE, -Vista::MIDDLE);
        let mut rows: [u64; TILE_SIDE as usize] = std::array::from_fn(|row| {
            let at = TileAt::of(corner.shifted(0, row as i32));
            let y = (corner.y + row as i32).rem_euclid(TILE_SIDE) as usize;
            let [low, high] = [at.x, at.x + 1].map(|x| self.tile(TileAt { x, ..at }).rows[y]);
            straddle(low, high, corner.x as u32)
        });
        let middle = Vista::MIDDLE as usize;
        (middle + 1..rows.len()).for_each(|row| rows[row] |= rows[row - 1]);
        (0..middle).rev().for_each(|row| rows[row] |= rows[row + 1]);
        Vista { corner, rows }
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

/// The square of a tile's size round an eye.
pub(super) struct Vista {
    corner: Cell,
    /// Each has a bit for every column with a solid cell in any row from the eye's to this one.
    rows: [u64; TILE_SIDE as usize],
}

impl Vista {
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
