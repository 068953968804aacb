//! A window of tiles, laid out so that a search crosses 64 cells in one step.

use npcgrid_protocol::route::{
    DIRECTIONS, EVEN_WEIGHT, MAX_PLANES, MAX_WEIGHT, NO_SHEET, Place, Sheet, Square, Weight,
    Window, chunks,
};
use npcgrid_protocol::tile::{TILE_SIDE, Tile};
use npcgrid_protocol::wire::{WireError, require};
use npcgrid_protocol::{Blob, Cell, Rect};

use super::marks::{Marks, SIDE, heading};

/// The first of a map's sheets: solid for being so, solid for not being shown, and open.
const SOLID_SHEET: u16 = 0;
const UNKNOWN_SHEET: u16 = 1;
const OPEN_SHEET: u16 = 2;
/// The slot that all solid sheets share.
const SOLID_SLOT: u16 = 0;
const UNMARKED: u16 = u16::MAX;

const JOB_WORK: u32 = 1000;
const PLANE_WORK: u32 = 30;
const BYTES_PER_WORK: usize = 8;
const MARKING_WORK: u32 = 1000;
const PLANE_MARKING_WORK: u32 = 1500;

#[derive(Debug, Clone, Copy)]
struct Entry {
    sheet: u16,
    slot: u16,
}

/// The places of a window. All round it lies a ring of solid tiles, so no step needs a bounds test.
#[derive(Debug, Default)]
pub struct WindowMap {
    last_cell: Cell,
    stride: i32,
    /// The tiles of the window and its ring.
    tile_count: usize,
    /// The most sheets of any tile.
    sheet_count: u8,
    /// For each index of a sheet, row by row.
    entries: Vec<Entry>,
    sheets: Vec<Sheet>,
    /// Where the sheets of each chunk start, and then where the last end.
    chunk_starts: Vec<u16>,
    /// By slot.
    marks: Vec<Marks>,
    /// Whether no place is [special](Self::special).
    pub is_plain: bool,
    /// Whether any ground is dearer or cheaper than open ground.
    pub has_weights: bool,
    pub least_weight: Weight,
    pub work: u32,
}

impl WindowMap {
    pub fn load(&mut self, window: &Window<'_>, blobs: &[Blob]) -> Result<(), WireError> {
        self.read_sheets(blobs)?;
        self.last_cell = window.cells(TILE_SIDE).max;
        let area = self.cells().in_squares(TILE_SIDE);
        self.stride = i32::from(window.columns) + 2;
        self.tile_count = area.grown(1).area() as usize;
        let counts = self.chunk_starts.windows(2).map(|chunk| chunk[1] - chunk[0]);
        self.sheet_count = counts.max().unwrap_or(1) as u8;
        self.entries.clear();
        self.entries.resize(self.tile_count, Entry { sheet: UNKNOWN_SHEET, slot: SOLID_SLOT });
        let solid = Entry { sheet: SOLID_SHEET, slot: SOLID_SLOT };
        self.entries.resize(self.tile_count * usize::from(self.sheet_count), solid);
        let mut plane_count = 0;
        for (tile, &square) in area.cells().zip(window.squares.iter()) {
            let first = self.entry_index(Rect::at(tile).in_cells(TILE_SIDE).min.into());
            let sheets = match square {
                Square::UNKNOWN => continue,
                Square::SOLID => {
                    self.entries[first] = solid;
                    continue;
                }
                Square::OPEN => OPEN_SHEET..OPEN_SHEET + 1,
                Square(chunk) => {
                    self.chunk_starts[usize::from(chunk)]..self.chunk_starts[usize::from(chunk) + 1]
                }
            };
            for (index, sheet) in sheets.enumerate() {
                self.entries[first + index * self.tile_count] = Entry { sheet, slot: UNMARKED };
                plane_count += self.sheets[usize::from(sheet)].plane_count();
            }
        }
        require(plane_count <= MAX_PLANES, "the window has too many sheets")?;
        self.is_plain = self.sheets.iter().all(Sheet::is_plain);
        self.has_weights = self.sheets.iter().any(|sheet| !sheet.grounds.is_empty());
        self.least_weight = self.find_least_weight(window.squares.contains(&Square::OPEN));
        self.marks.clear();
        self.marks.push(Marks::SOLID);
        self.work += JOB_WORK + (self.entries.len() - self.tile_count) as u32;
        Ok(())
    }

    fn read_sheets(&mut self, blobs: &[Blob]) -> Result<(), WireError> {
        self.sheets.clear();
        self.sheets.extend([Tile::SOLID, Tile::SOLID, Tile::OPEN].map(Sheet::from));
        self.chunk_starts.clear();
        self.chunk_starts.push(self.sheets.len() as u16);
        let (mut plane_count, mut bytes) = (0, 0);
        for chunk in chunks(blobs) {
            let first = self.sheets.len();
            Sheet::read_all(&chunk, &mut self.sheets)?;
            plane_count += self.sheets[first..].iter().map(Sheet::plane_count).sum::<usize>();
            require(plane_count <= MAX_PLANES, "the window has too many sheets")?;
            self.chunk_starts.push(self.sheets.len() as u16);
            bytes += chunk.len() - size_of::<Tile>();
        }
        self.work = PLANE_WORK * plane_count as u32 + (bytes / BYTES_PER_WORK) as u32;
        Ok(())
    }

    fn find_least_weight(&self, has_open_square: bool) -> Weight {
        let first = usize::from(OPEN_SHEET) + usize::from(!has_open_square);
        let weights = self.sheets[first..].iter().flat_map(|sheet| {
            sheet.weights().filter(|&weight| (0..SIDE).any(|y| sheet.row_of(weight, y) != 0))
        });
        if self.has_weights { weights.min().unwrap_or(MAX_WEIGHT) } else { EVEN_WEIGHT }
    }

    pub fn cells(&self) -> Rect {
        Rect { min: Cell::default(), max: self.last_cell }
    }

    /// Whether a place that may be anywhere is in the window, and open.
    pub fn has_room(&self, place: Place) -> bool {
        self.cells().contains(place.cell) && place.sheet < self.sheet_count && !self.is_solid(place)
    }

    /// Whether a cell of the window or its ring is not shown.
    #[inline]
    pub fn is_unknown(&self, cell: Cell) -> bool {
        self.entries[self.entry_index(cell.into())].sheet == UNKNOWN_SHEET
    }

    #[inline]
    pub fn sheet(&self, place: Place) -> &Sheet {
        &self.sheets[usize::from(self.entries[self.entry_index(place)].sheet)]
    }

    /// The solid bits of the sheet's row that holds `place`.
    #[inline]
    pub fn row(&self, place: Place) -> u64 {
        self.sheet(place).solid.rows[within_tile(place.cell.y)]
    }

    #[inline]
    pub fn is_solid(&self, place: Place) -> bool {
        has_cell(self.row(place), place)
    }

    #[inline]
    pub fn weight(&self, place: Place) -> Weight {
        if self.has_weights { self.sheet(place).weight(place.cell) } else { EVEN_WEIGHT }
    }

    /// Where a step along an axis or through a squeeze leads, by the index of its direction.
    #[inline]
    pub fn step(&self, from: Place, direction: usize) -> Option<Place> {
        let sheet = match self.sheet(from).steps(from.cell) {
            Some(steps) => steps[direction],
            None if direction < 4 => from.sheet,
            None => NO_SHEET,
        };
        let (dx, dy) = DIRECTIONS[direction];
        let to = Place { cell: from.cell.shifted(dx, dy), sheet };
        (sheet < self.sheet_count && !self.is_solid(to)).then_some(to)
    }

    /// The places at `(dx, 0)`, `(0, dy)` and `(dx, dy)` from `from`, if the body has room anywhere
    /// between all four. Either may be zero.
    #[inline]
    pub fn quadrant(&self, from: Place, dx: i32, dy: i32) -> Option<[Place; 3]> {
        let step = |from, along: i32, axis| match along {
            0 => Some(from),
            _ => self.step(from, axis + usize::from(along > 0)),
        };
        let (beside, ahead) = (step(from, dx, 2)?, step(from, dy, 0)?);
        let across = step(beside, dy, 0)?;
        (step(ahead, dx, 2)? == across).then_some([beside, ahead, across])
    }

    /// The corner bits of the sheet's row that holds `place`.
    #[inline]
    pub fn corners(&mut self, place: Place) -> u64 {
        self.marks(place).corners[within_tile(place.cell.y)]
    }

    /// The cells of that row from which a search must try every step: those by a seam or a change
    /// of weight, and those at which a link ends.
    #[inline]
    pub fn special(&mut self, place: Place) -> u64 {
        self.marks(place).special[within_tile(place.cell.y)]
    }

    #[inline]
    pub fn is_special(&mut self, place: Place) -> bool {
        !self.is_plain && has_cell(self.special(place), place)
    }

    /// Whether all the cells round a place are open, joined to it and of its weight.
    #[inline]
    pub fn is_roomy(&mut self, place: Place) -> bool {
        has_cell(self.marks(place).roomy[within_tile(place.cell.y)], place)
    }

    /// Numbers the rows of the sheets that have been entered, densely.
    #[inline]
    pub fn row_index(&mut self, place: Place) -> usize {
        self.slot(place) * SIDE + within_tile(place.cell.y)
    }

    /// Numbers the places of the sheets that have been entered, densely.
    #[inline]
    pub fn place_index(&mut self, place: Place) -> usize {
        self.row_index(place) * SIDE + within_tile(place.cell.x)
    }

    /// Makes straight runs stop at `place`.
    pub fn add_stop(&mut self, place: Place) {
        let [x, y] = [place.cell.x, place.cell.y].map(within_tile);
        for (lines, (across, along)) in
            self.marks(place).stops.iter_mut().zip([(y, x), (y, x), (x, y), (x, y)])
        {
            lines[across] |= 1 << along;
        }
    }

    pub fn add_special(&mut self, place: Place) {
        self.add_stop(place);
        self.marks(place).special[within_tile(place.cell.y)] |= 1 << within_tile(place.cell.x);
        self.is_plain = false;
    }

    /// How many straight steps of `(dx, dy)` lead from `from` to the next stop.
    #[inline(always)]
    pub fn steps_to_stop(&mut self, from: Place, dx: i32, dy: i32) -> i32 {
        let mut steps = 1;
        loop {
            let at = from.shifted(dx * steps, dy * steps);
            let Cell { x, y } = at.cell;
            let (along, across) = if dy == 0 { (x, y) } else { (y, x) };
            let along = within_tile(along) as u32;
            let line = self.marks(at).stops[heading(dx, dy)][within_tile(across)];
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
    fn entry_index(&self, Place { cell, sheet }: Place) -> usize {
        let [x, y] = [cell.x, cell.y].map(|along| (along >> TILE_SIDE.ilog2()) + 1);
        usize::from(sheet) * self.tile_count + (y * self.stride + x) as usize
    }

    #[inline]
    fn marks(&mut self, place: Place) -> &mut Marks {
        let slot = self.slot(place);
        &mut self.marks[slot]
    }

    #[inline]
    fn slot(&mut self, place: Place) -> usize {
        match self.entries[self.entry_index(place)].slot {
            UNMARKED => self.mark(place),
            slot => slot.into(),
        }
    }

    #[cold]
    fn mark(&mut self, place: Place) -> usize {
        let round = [-1, 0, 1]
            .map(|x| [-1, 0, 1].map(|y| self.sheet(place.shifted(x * TILE_SIDE, y * TILE_SIDE))));
        let is_plain = round.as_flattened().iter().all(|sheet| sheet.is_plain());
        let planes = if is_plain { 0 } else { round[1][1].plane_count() as u32 };
        let (marks, slot, index) = (Marks::of(&round), self.marks.len(), self.entry_index(place));
        self.marks.push(marks);
        self.entries[index].slot = slot as u16;
        self.work += MARKING_WORK + PLANE_MARKING_WORK * planes;
        slot
    }
}

#[inline]
pub fn within_tile(coordinate: i32) -> usize {
    coordinate as usize % SIDE
}

#[inline]
fn has_cell(row: u64, place: Place) -> bool {
    row >> within_tile(place.cell.x) & 1 != 0
}
