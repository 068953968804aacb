//! The ground of one layer, and the questions that each NPC asks of it each tick.

use std::fmt;

use npcgrid_protocol::tile::{TILE_SIDE, Tile, TileAt, line_of_sight, straddle};
use npcgrid_protocol::{Blob, Cell, Rect, Vec2};

use super::directory::{Directory, Slot};
use super::{Ground, MAX_TILES, Map, TerrainError};

/// The first slots, each shared by all the tiles that are wholly of one ground.
const UNIFORM: [Ground; 3] = [Ground::Open, Ground::Blocked, Ground::Unknown];
const OPEN_SLOT: Slot = 0;

/// The ground of one layer.
pub struct Floor {
    directory: Directory,
    /// By slot, apart from the rest because ticks read nothing else.
    solid: Vec<Tile>,
    details: Vec<Details>,
    free: Vec<Slot>,
}

struct Details {
    /// Which of the solid cells are unknown, if any are.
    unknown: Option<Box<Tile>>,
    blob: Option<Blob>,
}

/// All that there is to know of one tile.
struct Content {
    solid: Tile,
    unknown: Tile,
}

impl Floor {
    /// What a cell is.
    pub fn ground(&self, cell: Cell) -> Ground {
        let slot = self.directory.get(TileAt::of(cell));
        let tiles = [&self.solid[slot as usize], self.unknown(slot)];
        Ground::from_bits(tiles.map(|tile| u64::from(tile.is_solid(cell))))
    }

    /// Whether a cell is blocked or unknown.
    #[inline]
    pub fn is_solid(&self, cell: Cell) -> bool {
        self.tile(TileAt::of(cell)).is_solid(cell)
    }

    /// The solid bits of the 64 cells of row `y` that start at column `x`, which is bit 0.
    #[inline]
    pub fn row(&self, y: i32, x: i32) -> u64 {
        let (at, y) = (TileAt::of(Cell::new(x, y)), within_tile(y));
        straddle(self.tile(at).rows[y], self.tile(TileAt { x: at.x + 1, ..at }).rows[y], x as u32)
    }

    /// Whether no cell from `min` to `max`, both included, is solid.
    #[inline]
    pub fn is_open(&self, min: Cell, max: Cell) -> bool {
        if ((min.x ^ max.x) | (min.y ^ max.y)) as u32 >= TILE_SIDE as u32 {
            return self.is_open_across_tiles(min, max);
        }
        self.is_open_in_tile(min, max)
    }

    /// Whether no wall hides `to` from `from`, which both count from the least corner of `origin`.
    #[inline]
    pub fn is_in_view(&self, origin: Cell, from: Vec2, to: Vec2) -> bool {
        line_of_sight(from, to, |cell| self.is_solid(origin.shifted(cell.x, cell.y)))
    }

    /// The solid cells of a tile.
    #[inline]
    pub fn tile(&self, at: TileAt) -> &Tile {
        &self.solid[self.directory.get(at) as usize]
    }

    /// Those of a tile's solid cells that are unknown.
    pub fn unknown_tile(&self, at: TileAt) -> &Tile {
        self.unknown(self.directory.get(at))
    }

    /// What everything outside the [`extent`](Self::extent) is.
    pub fn fill(&self) -> Ground {
        UNIFORM[self.directory.fill() as usize]
    }

    /// The solid cells of a tile as they travel, unless it has none.
    #[inline]
    pub fn tile_blob(&self, at: TileAt) -> Option<&Blob> {
        self.details[self.directory.get(at) as usize].blob.as_ref()
    }

    /// Whether everything outside the [`extent`](Self::extent) is solid, rather than open.
    pub fn is_bounded(&self) -> bool {
        self.directory.fill() != OPEN_SLOT
    }

    /// Whole tiles of cells, outside which the floor is all of one ground.
    pub fn extent(&self) -> Option<Rect> {
        self.directory.extent().map(|tiles| tiles.in_cells(TILE_SIDE))
    }

    pub(super) fn filled(fill: Ground) -> Self {
        let contents = UNIFORM.map(Content::uniform);
        Self {
            directory: Directory::new(Content::uniform(fill).shared_slot().unwrap_or(OPEN_SLOT)),
            details: contents.iter().map(Content::details).collect(),
            solid: contents.map(|content| content.solid).into(),
            free: Vec::new(),
        }
    }

    /// How many tiles differ from the fill.
    pub(super) fn tile_count(&self) -> usize {
        self.directory.listed().len()
    }

    /// Pastes all of `patch`, or none of it if the floor would then hold over `most_tiles`.
    pub(super) fn paste(
        &mut self,
        origin: Cell,
        patch: &Map,
        most_tiles: usize,
    ) -> Result<Option<Rect>, TerrainError> {
        let max = origin.shifted(patch.width() as i32 - 1, patch.height() as i32 - 1);
        let area = Rect { min: origin, max };
        if self.tile_count() + area.in_squares(TILE_SIDE).area() as usize > most_tiles {
            let fill = self.directory.fill();
            let count = tiles_of(area).fold(self.tile_count(), |count, at| {
                let listed_after = self.pasted(at, area, patch).0.shared_slot() != Some(fill);
                count + usize::from(listed_after) - usize::from(self.directory.get(at) != fill)
            });
            if count > most_tiles {
                return Err(TerrainError::TooManyTiles { tiles: MAX_TILES + count - most_tiles });
            }
        }
        let changes = tiles_of(area).filter_map(|at| {
            let (content, change) = self.pasted(at, area, patch);
            change.inspect(|_| self.store(at, content))
        });
        let change = changes.reduce(Rect::union);
        self.directory.refit();
        Ok(change)
    }

    /// A tile as it would be with `patch` laid over `area`, and the cells that would differ.
    fn pasted(&self, at: TileAt, area: Rect, patch: &Map) -> (Content, Option<Rect>) {
        let slot = self.directory.get(at);
        let (mut solid, mut unknown) = (self.tile(at).clone(), self.unknown(slot).clone());
        let Rect { min, max } = area.intersection(cells_of(at));
        let mask = Tile::columns(min.x, max.x);
        let (mut changed_columns, mut changed_rows) = (0, 0);
        for y in min.y..=max.y {
            let bits = patch.bits((min.x - area.min.x) as u32, (y - area.min.y) as u32);
            for (tile, bits) in [&mut solid, &mut unknown].into_iter().zip(bits) {
                let row = &mut tile.rows[within_tile(y)];
                let flipped = (*row ^ bits << within_tile(min.x)) & mask;
                *row ^= flipped;
                changed_columns |= flipped;
                changed_rows |= u64::from(flipped != 0) << within_tile(y);
            }
        }
        let corner = |bit: fn(u64) -> u32| {
            at.origin().shifted(bit(changed_columns) as i32, bit(changed_rows) as i32)
        };
        let change = (changed_rows != 0)
            .then(|| Rect { min: corner(u64::trailing_zeros), max: corner(u64::ilog2) });
        (Content { solid, unknown }, change)
    }

    fn store(&mut self, at: TileAt, content: Content) {
        let old = self.directory.get(at);
        if old as usize >= UNIFORM.len() {
            self.free.push(old);
        }
        let slot = content.shared_slot().unwrap_or_else(|| match self.free.pop() {
            Some(slot) => {
                self.details[slot as usize] = content.details();
                self.solid[slot as usize] = content.solid;
                slot
            }
            None => {
                self.details.push(content.details());
                self.solid.push(content.solid);
                self.solid.len() as Slot - 1
            }
        });
        self.directory.set(at, slot);
    }

    fn unknown(&self, slot: Slot) -> &Tile {
        self.details[slot as usize].unknown.as_deref().unwrap_or(&Tile::OPEN)
    }

    #[inline]
    fn is_open_in_tile(&self, min: Cell, max: Cell) -> bool {
        self.tile(TileAt::of(min)).is_open(min, max)
    }

    #[inline(never)]
    fn is_open_across_tiles(&self, min: Cell, max: Cell) -> bool {
        let area = Rect { min, max };
        let is_open = |at| {
            let part = area.intersection(cells_of(at));
            self.is_open_in_tile(part.min, part.max)
        };
        let (first, last) = (TileAt::of(min), TileAt::of(max));
        if min.x > max.x || min.y > max.y {
            true
        } else if area.in_squares(TILE_SIDE).area() <= self.tile_count().max(4) as u64 {
            (first.y..last.y + 1).all(|y| (first.x..last.x + 1).all(|x| is_open(TileAt { x, y })))
        } else {
            // The area has more tiles than are listed, so some of it is fill.
            let mut listed = self.directory.listed().filter(|&at| area.meets(cells_of(at)));
            !self.is_bounded() && listed.all(is_open)
        }
    }
}

impl fmt::Debug for Floor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Floor({} tiles, the rest {:?})", self.tile_count(), self.fill())
    }
}

impl Content {
    fn uniform(ground: Ground) -> Self {
        let [solid, unknown] =
            ground.to_bits().map(|bits| Tile { rows: [bits; TILE_SIDE as usize] });
        Self { solid, unknown }
    }

    /// The slot that it shares with its like, if it is wholly of one ground.
    fn shared_slot(&self) -> Option<Slot> {
        let is_all = |ground: &Ground| {
            let mut rows = self.solid.rows.iter().zip(&self.unknown.rows);
            rows.all(|(&solid, &unknown)| [solid, unknown] == ground.to_bits())
        };
        UNIFORM.iter().position(is_all).map(|slot| slot as Slot)
    }

    fn details(&self) -> Details {
        Details {
            unknown: (self.unknown != Tile::OPEN).then(|| Box::new(self.unknown.clone())),
            blob: (self.solid != Tile::OPEN).then(|| self.solid.to_blob()),
        }
    }
}

#[inline]
fn within_tile(coordinate: i32) -> usize {
    coordinate.rem_euclid(TILE_SIDE) as usize
}

fn cells_of(at: TileAt) -> Rect {
    Rect::at(Cell::new(at.x, at.y)).in_cells(TILE_SIDE)
}

fn tiles_of(area: Rect) -> impl Iterator<Item = TileAt> {
    area.in_squares(TILE_SIDE).cells().map(|Cell { x, y }| TileAt { x, y })
}
