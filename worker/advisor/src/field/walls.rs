//! The walls round one region.

use npcgrid_protocol::field::{MAX_TILE_REACH, Walls};
use npcgrid_protocol::tile::{Tile, TileAt, line_of_sight};
use npcgrid_protocol::wire::WireError;
use npcgrid_protocol::{Blob, Cell, Vec2};

/// The directory's side: a power of two that covers every place a glimpse can name.
const SIDE: usize = 16;
const _: () = assert!(2 * (MAX_TILE_REACH as usize) < SIDE);

const TILE_WORK: u32 = 20;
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
        let end = || Cell::new(to.x.floor() as i32, to.y.floor() as i32);
        self.is_open() || (!self.is_solid(end()) && self.can_see(from, to))
    }

    #[inline]
    fn is_solid(&self, cell: Cell) -> bool {
        let TileAt { x, y } = TileAt::of(cell);
        self.tiles[usize::from(self.directory[y as usize % SIDE][x as usize % SIDE])].is_solid(cell)
    }
}
