//! The blocks of occluders that glimpses name. Each is made once, when it is first wanted, and
//! only so many on one tick.

use npcgrid_protocol::field::{BlockGrid, MAX_TILE_REACH, Walls};
use npcgrid_protocol::occluders::{BLOCK_LEVELS, Occluders};
use npcgrid_protocol::tile::{TILE_SIDE, TileAt};
use npcgrid_protocol::{Blob, Cell, Rect};
use rustc_hash::FxHashMap;

use crate::position::Layer;
use crate::terrain::{Floor, Terrain};
use crate::world::{Area, Region};

/// The work that one tick may put into blocks: about two milliseconds.
const WORK_PER_TICK: isize = 2_000_000;
const BLOCK_WORK: usize = 5000;
const SHEET_WORK: usize = 100_000;
const NODE_WORK: usize = 60;
/// A block is at least this wide, so that a glimpse names few however small the cells are.
const LEAST_BLOCK_METRES: f32 = 32.0;
/// Past this many bytes all blocks are dropped, and those that are still wanted are made again.
const MAX_BYTES: usize = 256 << 20;
/// What a block takes besides its bytes.
const ENTRY_BYTES: usize = 100;
const MAX_WANTED: usize = 64;

/// The blocks of one level that cover what a region may see.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Window {
    layer: Layer,
    level: u8,
    blocks: Rect,
}

impl Window {
    /// For an `area` that reaches no more than `range_metres` beyond its region.
    pub(super) fn new(floor: &Floor, region: &Region, area: Area, range_metres: f32) -> Self {
        let reach = i32::from(MAX_TILE_REACH);
        let metres = (TILE_SIDE as f32 + 2.0 * range_metres) / (2 * reach) as f32;
        let cells = metres.max(LEAST_BLOCK_METRES) * floor.world().cells_per_metre as f32;
        let level = (cells.ceil() as u32).next_power_of_two().ilog2() as u8;
        let level = level.clamp(*BLOCK_LEVELS.start(), *BLOCK_LEVELS.end());
        let [min, max] = [area.min, area.max].map(|at| floor.cell_of(region.corner().moved(at)));
        let all =
            Self { layer: region.layer, level, blocks: Rect { min, max }.in_squares(1 << level) };
        Self { blocks: all.blocks.intersection(Rect::at(all.middle()).grown(reach)), ..all }
    }

    fn middle(&self) -> Cell {
        let Rect { min, max } = self.blocks;
        Cell::new(min.x.midpoint(max.x), min.y.midpoint(max.y))
    }

    pub(super) fn cells(&self) -> Rect {
        self.blocks.in_cells(1 << self.level)
    }

    /// How its blocks lie from a region's origin.
    pub(super) fn grid(&self, floor: &Floor, region: &Region) -> BlockGrid {
        let (cell, within) = floor.locate(region.corner());
        let corner = Rect::at(self.middle()).in_cells(1 << self.level).min;
        BlockGrid {
            cells_per_metre: floor.world().cells_per_metre as f32,
            origin: [(cell.x - corner.x) as f32 + within.x, (cell.y - corner.y) as f32 + within.y],
            level: self.level,
            eye_level: floor.eye_level().0,
        }
    }
}

/// The blocks of one layer.
#[derive(Debug, Default)]
struct Page {
    /// By level, then by place.
    blocks: [FxHashMap<Cell, Blob>; *BLOCK_LEVELS.end() as usize + 1],
    /// Every block outside the extent of its tiles.
    fill: Option<Blob>,
    /// The key under which other layers may find it.
    lent_as: Option<usize>,
}

#[derive(Debug, Default)]
pub(super) struct Atlas {
    pages: FxHashMap<Layer, Page>,
    /// For each level that is in use, the layer whose page serves all that share it.
    lenders: FxHashMap<usize, Layer>,
    /// The windows that were not finished when they were asked for.
    wanted: Vec<Window>,
    budget: isize,
    bytes: usize,
}

impl Atlas {
    /// Goes on with what was wanted, so that it is there on its region's next turn.
    pub(super) fn begin_tick(&mut self, terrain: &Terrain) {
        if self.bytes > MAX_BYTES {
            *self = Self::default();
        }
        // One block may take more than is left, and the next tick makes up for that.
        self.budget = self.budget.min(0) + WORK_PER_TICK;
        while let Some(&window) = self.wanted.first()
            && terrain
                .layer(window.layer)
                .is_none_or(|it| self.make(terrain, it, window, |_, _| {}))
        {
            self.wanted.remove(0);
        }
    }

    /// Appends the blocks of a window that hide anything. Returns whether all were ready.
    pub(super) fn list(
        &mut self,
        (terrain, floor): (&Terrain, &Floor),
        window: Window,
        walls: &mut Vec<Walls>,
        blobs: &mut Vec<Blob>,
    ) -> bool {
        let middle = window.middle();
        let is_ready = self.make(terrain, floor, window, |Cell { x, y }, blob| {
            if !read(&blob).is_clear() {
                walls.push(Walls { tile: [(x - middle.x) as i8, (y - middle.y) as i8], blob: 0 });
                blobs.push(blob);
            }
        });
        if !is_ready && self.wanted.len() < MAX_WANTED && !self.wanted.contains(&window) {
            self.wanted.push(window);
        }
        is_ready
    }

    /// Drops the blocks of a layer that hold any of `cells`.
    pub(super) fn forget(&mut self, layer: Layer, cells: Rect) {
        let Some(page) = self.pages.get_mut(&layer) else { return };
        if let Some(key) = page.lent_as.take().filter(|key| self.lenders.get(key) == Some(&layer)) {
            self.lenders.remove(&key);
        }
        for level in BLOCK_LEVELS {
            let (blocks, stale) =
                (&mut page.blocks[usize::from(level)], cells.in_squares(1 << level));
            self.bytes -= match stale.area() < blocks.len() as u64 {
                true => stale.cells().filter_map(|at| blocks.remove(&at)).map(size).sum::<usize>(),
                false => blocks.extract_if(|&at, _| stale.contains(at)).map(|it| size(it.1)).sum(),
            };
        }
        if cells == Rect::EVERYWHERE {
            self.pages.remove(&layer);
        }
    }

    fn make(
        &mut self,
        terrain: &Terrain,
        floor: &Floor,
        Window { layer, level, blocks }: Window,
        mut visit: impl FnMut(Cell, Blob),
    ) -> bool {
        let key = |floor: &Floor| std::ptr::from_ref(floor.tiles()).addr();
        let lender = self.lenders.entry(key(floor)).or_insert(layer);
        if terrain.layer(*lender).map(key) != Some(key(floor)) {
            *lender = layer;
        }
        let page = self.pages.entry(*lender).or_default();
        page.lent_as = Some(key(floor));
        let mut maker = Maker { floor, page, budget: &mut self.budget, bytes: &mut self.bytes };
        blocks.cells().all(|at| maker.block(level, at).map(|blob| visit(at, blob)).is_some())
    }
}

struct Maker<'a> {
    floor: &'a Floor,
    page: &'a mut Page,
    budget: &'a mut isize,
    bytes: &'a mut usize,
}

impl Maker<'_> {
    /// A block, unless the budget runs out first. Its quarters are kept, so that no work is lost
    /// and an edit makes only the blocks that hold it again.
    fn block(&mut self, level: u8, at: Cell) -> Option<Blob> {
        let (floor, cells) = (self.floor, Rect::at(at).in_cells(1 << level));
        let tile = TileAt::of(cells.min);
        if floor.tiles().extent().is_none_or(|extent| !extent.meets(cells)) {
            return Some(self.page.fill.get_or_insert_with(|| floor.occluders(tile)).clone());
        } else if let Some(blob) = self.page.blocks[usize::from(level)].get(&at) {
            return Some(blob.clone());
        } else if *self.budget <= 0 {
            return None;
        }
        let (blob, work) = if level == *BLOCK_LEVELS.start() {
            let sheets = floor.stack(tile).sheets().filter(|sheet| sheet.relief().is_some());
            let blob = floor.occluders(tile);
            let work = SHEET_WORK * sheets.count() + NODE_WORK * blob.bytes().len();
            (blob, work)
        } else {
            let mut quarter = |x, y| self.block(level - 1, Cell::new(2 * at.x + x, 2 * at.y + y));
            let quarters = [quarter(0, 0)?, quarter(1, 0)?, quarter(0, 1)?, quarter(1, 1)?];
            let headroom = floor.world().headroom.0;
            let (blob, nodes) = Occluders::join(headroom, quarters.each_ref().map(read), level);
            (blob, NODE_WORK * nodes)
        };
        *self.budget -= (BLOCK_WORK + work) as isize;
        *self.bytes += size(blob.clone());
        self.page.blocks[usize::from(level)].insert(at, blob.clone());
        Some(blob)
    }
}

fn read(blob: &Blob) -> Occluders<'_> {
    Occluders::read(blob).expect("the engine wrote it")
}

fn size(blob: Blob) -> usize {
    ENTRY_BYTES + blob.bytes().len()
}
