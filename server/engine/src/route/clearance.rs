//! Clearance maps: the terrain as each size of body sees it. They are made on need, and kept until
//! an edit.

use npcgrid_protocol::route::{DISTRICT_SIDE, DISTRICT_TILES, Door, Summary};
use npcgrid_protocol::tile::{TILE_SIDE, Tile, TileAt};
use npcgrid_protocol::{Blob, Cell, Rect};
use rustc_hash::FxHashMap;

use super::MAX_BODY_SIZE;
use super::body::Body;
use super::budget::Budget;
use crate::ground::GroundSet;
use crate::position::Layer;
use crate::terrain::Floor;

/// Past this many tiles, districts and bodies, the cache starts afresh. One survey needs 7,865.
const MAX_ENTRIES: usize = 1 << 17;

const LOOKUP_WORK: u32 = 40;
const TILE_WORK: u32 = 300;
const THICKENING_WORK: u32 = 1500;
const SUMMARY_WORK: u32 = 1000;
/// What a flood takes for each unit of a tile's roughness.
const FLOOD_WORK: u32 = 4;
const BYTE_WORK: u32 = 2;

/// A tile or a district, as a job is given it.
#[derive(Debug, Clone)]
pub enum Chunk {
    Open,
    Solid,
    Mixed {
        blob: Blob,
        /// About how many nodes a search finds in it.
        roughness: u32,
    },
}

#[derive(Debug)]
struct TileChunk {
    chunk: Chunk,
    /// Empty until a district needs it.
    summary: Vec<u8>,
}

/// The chunks of one body, by their place in tiles or districts.
#[derive(Debug, Default)]
struct Chunks {
    tiles: FxHashMap<Cell, TileChunk>,
    districts: FxHashMap<Cell, Chunk>,
}

#[derive(Debug, Default)]
pub struct ClearanceCache {
    bodies: FxHashMap<Body, Chunks>,
    /// How many entries have been made since it was last empty, less those removed.
    entries: usize,
    bytes: Vec<u8>,
}

impl ClearanceCache {
    pub fn map<'a>(
        &'a mut self,
        body: Body,
        floor: &'a Floor,
        budget: &'a mut Budget,
    ) -> ClearanceMap<'a> {
        if self.entries > MAX_ENTRIES {
            self.bodies.clear();
            self.entries = 0;
        }
        self.entries += usize::from(!self.bodies.contains_key(&body));
        let chunks = self.bodies.entry(body).or_default();
        ClearanceMap {
            body,
            floor,
            budget,
            chunks,
            entries: &mut self.entries,
            bytes: &mut self.bytes,
        }
    }

    pub fn invalidate(&mut self, layer: Layer, change: Rect) {
        for body in (1..=MAX_BODY_SIZE).map(|size| Body { layer, size }) {
            if let Some(chunks) = self.bodies.get_mut(&body) {
                let anchors = Rect { min: change.grown(body.overhang()).min, max: change.max };
                self.entries -= remove(&mut chunks.tiles, anchors.in_squares(TILE_SIDE));
                self.entries -= remove(&mut chunks.districts, anchors.in_squares(DISTRICT_SIDE));
            }
        }
    }
}

/// Removes the chunks of an area, and tells how many there were.
fn remove<T>(chunks: &mut FxHashMap<Cell, T>, area: Rect) -> usize {
    let before = chunks.len();
    if area.area() < before as u64 {
        area.cells().for_each(|place| drop(chunks.remove(&place)));
    } else {
        chunks.retain(|&place, _| !area.contains(place));
    }
    before - chunks.len()
}

/// The cache, for one body. A cell is solid on it if the body has no room at that anchor.
#[derive(Debug)]
pub struct ClearanceMap<'a> {
    body: Body,
    floor: &'a Floor,
    pub budget: &'a mut Budget,
    chunks: &'a mut Chunks,
    entries: &'a mut usize,
    bytes: &'a mut Vec<u8>,
}

impl ClearanceMap<'_> {
    /// The tile at a place counted in tiles.
    pub fn tile(&mut self, place: Cell) -> &Chunk {
        &self.tile_chunk(place).chunk
    }

    /// The district at a place counted in districts, unless the budget runs out first.
    pub fn district(&mut self, place: Cell) -> Option<&Chunk> {
        self.budget.spend(LOOKUP_WORK);
        if !self.chunks.districts.contains_key(&place) {
            let chunk = self.draw_district(place)?;
            self.chunks.districts.insert(place, chunk);
            *self.entries += 1;
        }
        self.chunks.districts.get(&place)
    }

    /// A way out of its tile for the body at `anchor`.
    pub fn door(&mut self, anchor: Cell) -> Option<Door> {
        self.budget.spend(THICKENING_WORK);
        Door::reached_from(&thickened(self.floor, TileAt::of(anchor), self.body), anchor)
    }

    fn tile_chunk(&mut self, place: Cell) -> &mut TileChunk {
        self.budget.spend(LOOKUP_WORK);
        self.chunks.tiles.entry(place).or_insert_with(|| {
            let at = TileAt { x: place.x, y: place.y };
            let tile = thickened(self.floor, at, self.body);
            self.budget.spend(if self.body.size == 1 { TILE_WORK } else { THICKENING_WORK });
            *self.entries += 1;
            let chunk = if tile == Tile::OPEN {
                Chunk::Open
            } else if tile == Tile::SOLID {
                Chunk::Solid
            } else {
                let shared = self.floor.stack(at).blob().filter(|_| self.body.size == 1).cloned();
                Chunk::Mixed {
                    blob: shared.unwrap_or_else(|| tile.to_blob()),
                    roughness: corners(&tile),
                }
            };
            TileChunk { chunk, summary: Vec::new() }
        })
    }

    fn draw_district(&mut self, place: Cell) -> Option<Chunk> {
        let cells = Rect::at(place).in_cells(DISTRICT_SIDE).grown(self.body.overhang());
        if !self.floor.tiles().extent().is_some_and(|extent| extent.meets(cells)) {
            return Some(if self.floor.is_bounded() { Chunk::Solid } else { Chunk::Open });
        }
        self.bytes.clear();
        let (mut is_open, mut is_solid) = (true, true);
        for place in Rect::at(place).in_cells(DISTRICT_TILES).cells() {
            if self.budget.is_spent() {
                return None;
            }
            let chunk = self.tile(place);
            is_open &= matches!(chunk, Chunk::Open);
            is_solid &= matches!(chunk, Chunk::Solid);
            self.write_summary(place)?;
        }
        self.budget.spend(BYTE_WORK * self.bytes.len() as u32);
        Some(match (is_open, is_solid) {
            (true, _) => Chunk::Open,
            (_, true) => Chunk::Solid,
            _ => {
                // Past the fixed part there is a byte for each opening, and two make a gate.
                let fixed = DISTRICT_TILES.pow(2) as usize * size_of::<[u64; 4]>();
                let roughness = (self.bytes.len() - fixed) as u32 / 2;
                Chunk::Mixed { blob: Blob::new(self.bytes), roughness }
            }
        })
    }

    fn write_summary(&mut self, place: Cell) -> Option<()> {
        let TileChunk { chunk, summary } = self.chunks.tiles.get_mut(&place)?;
        match chunk {
            Chunk::Open => Summary::OPEN.write(self.bytes),
            Chunk::Solid => Summary::SOLID.write(self.bytes),
            Chunk::Mixed { blob, roughness } => {
                if summary.is_empty() {
                    Summary::of(&Tile::from_blob(blob).ok()?).write(summary);
                    self.budget.spend(SUMMARY_WORK + FLOOD_WORK * *roughness);
                }
                self.bytes.extend_from_slice(summary);
            }
        }
        Some(())
    }
}

/// The anchors of a tile at which the body has no room.
fn thickened(floor: &Floor, at: TileAt, body: Body) -> Tile {
    const SIDE: usize = TILE_SIDE as usize;
    let size = usize::from(body.size);
    if size == 1 {
        return floor.stack(at).first().tile(GroundSet::NONE);
    }
    let beside =
        |x, y| floor.stack(TileAt { x: at.x + x, y: at.y + y }).first().tile(GroundSet::NONE).rows;
    let rows = beside(0, 0)
        .into_iter()
        .zip(beside(1, 0))
        .chain(beside(0, 1).into_iter().zip(beside(1, 1)));
    let mut wide = [0; SIDE + MAX_BODY_SIZE as usize];
    for (wide, (west, east)) in wide.iter_mut().zip(rows) {
        *wide = (1..size).fold(west, |solid, by| solid | west >> by | east << (SIDE - by));
    }
    Tile {
        rows: std::array::from_fn(|y| wide[y..y + size].iter().fold(0, |solid, row| solid | row)),
    }
}

/// How often the ends of a tile's walls move from one row to the next.
fn corners(tile: &Tile) -> u32 {
    let moves = tile.rows.windows(2).map(|pair| pair[0] ^ pair[1]);
    moves.map(|moved| (moved ^ moved << 1).count_ones()).sum()
}
