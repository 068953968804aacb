//! A window of tiles, laid out so that a search crosses 64 cells in one step.

use npcgrid_protocol::route::{Square, Window};
use npcgrid_protocol::tile::{TILE_SIDE, Tile};
use npcgrid_protocol::wire::WireError;
use npcgrid_protocol::{Blob, Cell, Rect};

const SIDE: usize = TILE_SIDE as usize;
const SOLID_TILE: u8 = 0;
const OPEN_TILE: u8 = 1;
const FIRST_BLOB_TILE: u8 = 2;
/// The slot that all solid tiles share.
const SOLID_SLOT: u8 = 0;
const UNMARKED: u8 = u8::MAX;

const JOB_WORK: u32 = 1000;
const BLOB_WORK: u32 = 30;
const MARKING_WORK: u32 = 1000;

type Lines = [u64; SIDE];

/// What searches need to know of a tile, worked out when one first enters it.
#[derive(Debug, Clone)]
struct Marks {
    /// For each [`heading`], the cells of each line at which a straight run must stop: walls, starts,
    /// and cells beside which a wall has just ended.
    stops: [Lines; 4],
    /// The cells of each row at which a taut route can bend.
    corners: Lines,
}

#[derive(Debug, Clone, Copy)]
struct Entry {
    tile: u8,
    slot: u8,
}

/// The cells of a window. All round it lies a ring of solid tiles, so no step needs a bounds test.
#[derive(Debug, Default)]
pub struct WindowMap {
    last_cell: Cell,
    stride: i32,
    entries: Vec<Entry>,
    tiles: Vec<Tile>,
    /// By slot.
    marks: Vec<Marks>,
    pub work: u32,
}

impl WindowMap {
    pub fn load(&mut self, window: &Window<'_>, blobs: &[Blob]) -> Result<(), WireError> {
        self.tiles.clear();
        self.tiles.extend([Tile::SOLID, Tile::OPEN]);
        for blob in blobs {
            self.tiles.push(Tile::from_blob(blob)?);
        }
        let solid = Entry { tile: SOLID_TILE, slot: SOLID_SLOT };
        let entry = |&square: &Square| match square {
            Square::SOLID => solid,
            Square::OPEN => Entry { tile: OPEN_TILE, slot: UNMARKED },
            Square(blob) => Entry { tile: FIRST_BLOB_TILE + blob, slot: UNMARKED },
        };
        self.last_cell = window.cells(TILE_SIDE).max;
        self.stride = i32::from(window.columns) + 2;
        self.entries.clear();
        self.entries.resize(self.stride as usize, solid);
        for row in window.squares.chunks(window.columns.into()) {
            self.entries.extend([solid].into_iter().chain(row.iter().map(entry)).chain([solid]));
        }
        self.entries.resize(self.entries.len() + self.stride as usize, solid);
        self.marks.clear();
        self.marks.push(Marks { stops: [[u64::MAX; SIDE]; 4], corners: [0; SIDE] });
        self.work = JOB_WORK + BLOB_WORK * blobs.len() as u32;
        Ok(())
    }

    pub fn cells(&self) -> Rect {
        Rect { min: Cell::default(), max: self.last_cell }
    }

    /// The solid bits of the tile's row that holds `cell`.
    #[inline]
    pub fn row(&self, cell: Cell) -> u64 {
        self.tile(cell).rows[within_tile(cell.y)]
    }

    #[inline]
    pub fn is_solid(&self, cell: Cell) -> bool {
        self.row(cell) >> within_tile(cell.x) & 1 != 0
    }

    /// The corner bits of the tile's row that holds `cell`.
    #[inline]
    pub fn corners(&mut self, cell: Cell) -> u64 {
        let slot = self.slot(cell);
        self.marks[slot].corners[within_tile(cell.y)]
    }

    /// Numbers the rows of the tiles that have been entered, densely.
    #[inline]
    pub fn row_index(&mut self, cell: Cell) -> usize {
        self.slot(cell) * SIDE + within_tile(cell.y)
    }

    /// Numbers the cells of the tiles that have been entered, densely.
    #[inline]
    pub fn cell_index(&mut self, cell: Cell) -> usize {
        self.row_index(cell) * SIDE + within_tile(cell.x)
    }

    /// Makes straight runs stop at `cell`.
    pub fn add_stop(&mut self, cell: Cell) {
        let (slot, x, y) = (self.slot(cell), within_tile(cell.x), within_tile(cell.y));
        for (lines, (across, along)) in
            self.marks[slot].stops.iter_mut().zip([(y, x), (y, x), (x, y), (x, y)])
        {
            lines[across] |= 1 << along;
        }
    }

    /// How many straight steps of `(dx, dy)` lead from `from` to the next stop.
    #[inline(always)]
    pub fn steps_to_stop(&mut self, from: Cell, dx: i32, dy: i32) -> i32 {
        let mut steps = 1;
        loop {
            let at = from.shifted(dx * steps, dy * steps);
            let (along, across) = if dy == 0 { (at.x, at.y) } else { (at.y, at.x) };
            let (slot, along) = (self.slot(at), within_tile(along) as u32);
            let line = self.marks[slot].stops[heading(dx, dy)][within_tile(across)];
            let (clear, room) = if dx + dy > 0 {
                ((line >> along).trailing_zeros(), 64 - along)
            } else {
                ((line << (63 - along)).leading_zeros(), along + 1)
            };
            if clear < room {
                return steps + clear as i32;
            }
            steps += room as i32;
        }
    }

    #[inline]
    fn entry_index(&self, cell: Cell) -> usize {
        let [x, y] = [cell.x, cell.y].map(|along| (along >> TILE_SIDE.ilog2()) + 1);
        (y * self.stride + x) as usize
    }

    #[inline]
    fn tile(&self, cell: Cell) -> &Tile {
        &self.tiles[usize::from(self.entries[self.entry_index(cell)].tile)]
    }

    #[inline]
    fn slot(&mut self, cell: Cell) -> usize {
        match self.entries[self.entry_index(cell)].slot {
            UNMARKED => self.mark(cell),
            slot => slot.into(),
        }
    }

    #[cold]
    fn mark(&mut self, cell: Cell) -> usize {
        let [west, here, east] = [-1, 0, 1].map(|x| self.tall_rows(cell.shifted(x * TILE_SIDE, 0)));
        // Whether the cell to the west, or to the east, of each is solid.
        let west: [u64; SIDE + 2] = std::array::from_fn(|y| here[y] << 1 | west[y] >> 63);
        let east: [u64; SIDE + 2] = std::array::from_fn(|y| here[y] >> 1 | east[y] << 63);
        let mut marks = Marks { stops: [[0; SIDE]; 4], corners: [0; SIDE] };
        let Marks { stops: [eastward, westward, southward, northward], corners } = &mut marks;
        for row in 0..SIDE {
            let (north, y, south) = (row, row + 1, row + 2);
            let past_west_wall = west[north] & !here[north] | west[south] & !here[south];
            let past_east_wall = east[north] & !here[north] | east[south] & !here[south];
            eastward[row] = here[y] | past_west_wall;
            westward[row] = here[y] | past_east_wall;
            southward[row] = here[y] | west[north] & !west[y] | east[north] & !east[y];
            northward[row] = here[y] | west[south] & !west[y] | east[south] & !east[y];
            corners[row] = !here[y] & (past_west_wall & !west[y] | past_east_wall & !east[y]);
        }
        transpose(southward);
        transpose(northward);
        let (slot, index) = (self.marks.len(), self.entry_index(cell));
        self.marks.push(marks);
        self.entries[index].slot = slot as u8;
        self.work += MARKING_WORK;
        slot
    }

    /// The rows of the tile that holds `cell`, between the nearest rows of its two neighbours.
    fn tall_rows(&self, cell: Cell) -> [u64; SIDE + 2] {
        let mut rows = [0; SIDE + 2];
        rows[0] = self.tile(cell.shifted(0, -TILE_SIDE)).rows[SIDE - 1];
        rows[1..=SIDE].copy_from_slice(&self.tile(cell).rows);
        rows[SIDE + 1] = self.tile(cell.shifted(0, TILE_SIDE)).rows[0];
        rows
    }
}

#[inline]
pub fn within_tile(coordinate: i32) -> usize {
    coordinate as usize % SIDE
}

/// East, west, south and north are 0 to 3.
#[inline(always)]
fn heading(dx: i32, dy: i32) -> usize {
    2 * usize::from(dy != 0) + usize::from(dx + dy < 0)
}

/// Turns rows into columns, by swapping ever smaller blocks across the diagonal.
fn transpose(lines: &mut Lines) {
    #[inline(always)]
    fn swap_blocks<const WIDTH: usize>(lines: &mut Lines) {
        let low_blocks = u64::MAX / ((1 << WIDTH) + 1);
        for band in lines.chunks_exact_mut(2 * WIDTH) {
            let (upper, lower) = band.split_at_mut(WIDTH);
            for (upper, lower) in upper.iter_mut().zip(lower) {
                let difference = (*upper >> WIDTH ^ *lower) & low_blocks;
                *upper ^= difference << WIDTH;
                *lower ^= difference;
            }
        }
    }
    swap_blocks::<32>(lines);
    swap_blocks::<16>(lines);
    swap_blocks::<8>(lines);
    swap_blocks::<4>(lines);
    swap_blocks::<2>(lines);
    swap_blocks::<1>(lines);
}
