//! Finds where a tile is stored: by indexing where tiles are dense, by hashing elsewhere.

use npcgrid_protocol::tile::TileAt;
use npcgrid_protocol::{Cell, Rect};
use rustc_hash::FxHashMap;

/// The table may have this many entries for each listed tile, so that far-flung edits stay cheap.
const ENTRIES_PER_TILE: u64 = 64;

/// Where a level keeps a tile's content.
pub(super) type Slot = u32;

/// The slot of every tile of an unbounded plane.
#[derive(Debug, Clone)]
pub(super) struct Directory {
    fill: Slot,
    /// Each tile whose slot is not `fill`.
    listed: FxHashMap<TileAt, Slot>,
    /// Holds every tile that was ever listed.
    extent: Option<Rect>,
    /// A copy of the slots of one rectangle, row by row.
    table: Vec<Slot>,
    table_origin: Cell,
    table_width: u32,
    table_height: u32,
    table_holds_all: bool,
}

impl Directory {
    pub fn new(fill: Slot) -> Self {
        Self {
            fill,
            listed: FxHashMap::default(),
            extent: None,
            table: Vec::new(),
            table_origin: Cell::default(),
            table_width: 0,
            table_height: 0,
            table_holds_all: true,
        }
    }

    pub fn fill(&self) -> Slot {
        self.fill
    }

    pub fn extent(&self) -> Option<Rect> {
        self.extent
    }

    /// The tiles that differ from the fill, in no particular order.
    pub fn listed(&self) -> impl ExactSizeIterator<Item = TileAt> {
        self.listed.keys().copied()
    }

    #[inline]
    pub fn get(&self, at: TileAt) -> Slot {
        match self.table_index(at) {
            Some(index) => self.table[index],
            None if self.table_holds_all => self.fill,
            None => self.get_outlier(at),
        }
    }

    /// Points a tile at a slot. Call [`refit`](Self::refit) after the last of several.
    pub fn set(&mut self, at: TileAt, slot: Slot) {
        if slot == self.fill {
            self.listed.remove(&at);
        } else {
            self.listed.insert(at, slot);
            let tile = Rect::at(Cell::new(at.x, at.y));
            self.extent = Some(self.extent.map_or(tile, |extent| extent.union(tile)));
        }
        match self.table_index(at) {
            Some(index) => self.table[index] = slot,
            None => self.table_holds_all = false,
        }
    }

    /// Stretches the table over all tiles, if they are dense enough.
    pub fn refit(&mut self) {
        let Some(extent) = self.extent.filter(|_| !self.table_holds_all) else { return };
        // The margin spares a world that streams in from being copied at every edit.
        let area = extent.grown(1 + extent.width().min(extent.height()) as i32 / 8);
        if area.area() > ENTRIES_PER_TILE * self.listed.len() as u64 {
            return;
        }
        self.table = area.cells().map(|Cell { x, y }| self.get(TileAt { x, y })).collect();
        self.table_origin = area.min;
        (self.table_width, self.table_height) = (area.width() as u32, area.height() as u32);
        self.table_holds_all = true;
    }

    #[inline]
    fn table_index(&self, at: TileAt) -> Option<usize> {
        let x = at.x.wrapping_sub(self.table_origin.x) as u32;
        let y = at.y.wrapping_sub(self.table_origin.y) as u32;
        (x < self.table_width && y < self.table_height).then(|| (y * self.table_width + x) as usize)
    }

    #[inline(never)]
    fn get_outlier(&self, at: TileAt) -> Slot {
        self.listed.get(&at).copied().unwrap_or(self.fill)
    }
}
