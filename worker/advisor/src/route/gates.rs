//! A window of districts as a graph: the rooms of its tiles, and the gates between them.

use std::borrow::Cow;
use std::ops::Range;

use npcgrid_protocol::route::{
    DIRECTIONS, DISTRICT_SIDE, DISTRICT_TILES, EVEN_WEIGHT, Endpoint, Place, Square, Summary,
    Weight, Window, runs,
};
use npcgrid_protocol::tile::TILE_SIDE;
use npcgrid_protocol::wire::{WireError, require};
use npcgrid_protocol::{Cell, Rect};

use super::MAX_SEARCH_WORK;

/// Two rooms of neighbouring tiles have at most one gate in each stretch of this many cells.
/// Fewer gates would bend itineraries, and more would only slow the search.
const STRETCH_CELLS: u32 = 16;
/// A border with more openings than this ends the job.
const MAX_OPENINGS: u32 = 2048;
const TILES_PER_DISTRICT: u32 = (DISTRICT_TILES * DISTRICT_TILES) as u32;
const SOLID_SUMMARY: u32 = 0;
const UNKNOWN_SUMMARY: u32 = 1;
const OPEN_SUMMARY: u32 = 2;
const FIRST_CHUNK_SUMMARY: u32 = 3;

/// The tiles with which a tile keeps the gates that they share. The last is itself.
const BORDERS: [(i32, i32); 5] = [(1, 0), (0, 1), (1, 1), (-1, 1), (0, 0)];

const TILE_WORK: u32 = 10;
const SUMMARY_WORK: u32 = 60;
const FACE_WORK: u32 = 3;
const GATE_WORK: u32 = 40;

/// A connected part of one tile.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Room {
    column: i16,
    row: i16,
    pub number: u8,
}

impl Room {
    fn new(tile: Cell, number: u8) -> Self {
        Self { column: tile.x as i16, row: tile.y as i16, number }
    }

    /// Its tile, counted in tiles.
    pub fn tile(self) -> Cell {
        Cell::new(self.column.into(), self.row.into())
    }
}

/// An open place from which two rooms can be entered. They are one and the same at the end of a
/// way or a link.
#[derive(Debug, Clone, Copy)]
pub struct Gate {
    pub place: Place,
    pub rooms: [Room; 2],
}

impl Gate {
    #[inline]
    pub fn beyond(&self, room: Room) -> Option<Room> {
        let [near, far] = self.rooms;
        if near == room { Some(far) } else { (far == room).then_some(near) }
    }
}

#[derive(Debug, Clone)]
struct TileEntry {
    summary: u32,
    /// The gates on each of its [`BORDERS`], once they have been looked for.
    borders: [Option<Range<u32>>; BORDERS.len()],
}

/// Gates are found only on the borders that a search comes to.
#[derive(Debug)]
pub struct GateGraph<'a> {
    last_tile: Cell,
    tiles: Vec<TileEntry>,
    summaries: Vec<Summary<'a>>,
    pub gates: Vec<Gate>,
    pub work: u32,
}

impl<'a> GateGraph<'a> {
    pub fn new(window: &Window<'_>, chunks: &'a [Cow<[u8]>]) -> Result<Self, WireError> {
        let mut summaries = vec![Summary::SOLID, Summary::SOLID, Summary::OPEN];
        summaries.reserve(chunks.len() * TILES_PER_DISTRICT as usize);
        for mut bytes in chunks.iter().map(|chunk| &chunk[..]) {
            for _ in 0..TILES_PER_DISTRICT {
                summaries.push(Summary::take(&mut bytes)?);
            }
            require(bytes.is_empty(), "a district has too many summaries")?;
        }
        let area = window.cells(DISTRICT_SIDE).in_squares(TILE_SIDE);
        let mut tiles = Vec::with_capacity(area.area() as usize);
        tiles.extend(area.cells().map(|Cell { x, y }| {
            let district = y / DISTRICT_TILES * i32::from(window.columns) + x / DISTRICT_TILES;
            let within = (y % DISTRICT_TILES * DISTRICT_TILES + x % DISTRICT_TILES) as u32;
            let summary = match window.squares[district as usize] {
                Square::SOLID => SOLID_SUMMARY,
                Square::UNKNOWN => UNKNOWN_SUMMARY,
                Square::OPEN => OPEN_SUMMARY,
                Square(chunk) => {
                    FIRST_CHUNK_SUMMARY + u32::from(chunk) * TILES_PER_DISTRICT + within
                }
            };
            TileEntry { summary, borders: Default::default() }
        }));
        let work = TILE_WORK * area.area() as u32 + SUMMARY_WORK * summaries.len() as u32;
        Ok(Self { last_tile: area.max, tiles, summaries, gates: Vec::new(), work })
    }

    /// The window, counted in tiles.
    pub fn tiles(&self) -> Rect {
        Rect { min: Cell::default(), max: self.last_tile }
    }

    pub fn is_shown(&self, tile: Cell) -> bool {
        self.tiles().contains(tile) && self.tiles[self.index(tile)].summary != UNKNOWN_SUMMARY
    }

    /// The room of an endpoint, unless its tile is not shown.
    pub fn room_of(&self, end: Endpoint) -> Option<Room> {
        let tile = tile_of(end.place().cell);
        self.is_shown(tile).then(|| Room::new(tile, end.room()))
    }

    #[inline]
    pub fn weight(&self, room: Room) -> Weight {
        self.summary(room.tile()).weight(room.number)
    }

    pub fn least_weight(&self) -> Weight {
        let weights = self.summaries.iter().flat_map(|summary| summary.weights.0);
        weights.map(|weight| weight.get()).fold(EVEN_WEIGHT, Weight::min)
    }

    /// The indices of the gates in and round a tile.
    pub fn gates_round(&mut self, tile: Cell) -> [Range<u32>; 9] {
        let border_count = if self.summary(tile).squeezes.is_empty() { 2 } else { 4 };
        let mut all: [Range<u32>; 9] = Default::default();
        (0..border_count).for_each(|border| all[border] = self.border(tile, border));
        for (border, &(dx, dy)) in BORDERS[..border_count].iter().enumerate() {
            all[4 + border] = self.border(tile.shifted(-dx, -dy), border);
        }
        all[8] = self.border(tile, 4);
        all
    }

    /// The open places of a tile from which a step leads to what is not shown, a few to a side.
    pub fn exits(&self, tile: Cell) -> impl Iterator<Item = Gate> {
        let exit = move |place, number| Gate {
            place: placed(tile, place),
            rooms: [Room::new(tile, number); 2],
        };
        let (summary, directions) = (self.summary(tile), DIRECTIONS[..4].iter().enumerate());
        let sides = directions.filter(move |&(_, &(dx, dy))| !self.is_shown(tile.shifted(dx, dy)));
        let openings =
            sides.flat_map(move |(side, _)| summary.side(side)).flat_map(move |(face, rooms)| {
                let middles =
                    stretches().flat_map(move |stretch| middles(face.cells.get() & stretch));
                middles.map(move |offset| exit(face.place(offset), face.room(offset, rooms)))
            });
        let squeezes =
            summary.squeezes.0.iter().filter(move |squeeze| {
                !self.is_shown(tile_of(placed(tile, squeeze.ends()[1]).cell))
            });
        openings.chain(squeezes.map(move |squeeze| exit(squeeze.ends()[0], squeeze.room)))
    }

    fn border(&mut self, tile: Cell, border: usize) -> Range<u32> {
        let other = tile.shifted(BORDERS[border].0, BORDERS[border].1);
        if !(self.tiles().contains(tile) && self.tiles().contains(other)) {
            return 0..0;
        }
        let index = self.index(tile);
        if let Some(gates) = &self.tiles[index].borders[border] {
            return gates.clone();
        }
        let first_gate = self.gates.len() as u32;
        match BORDERS[border] {
            (0, 0) => self.add_inner_gates(tile),
            (1, 0) => self.add_openings([tile, other], 3),
            (0, 1) => self.add_openings([tile, other], 1),
            _ => {}
        }
        self.add_squeezes([tile, other]);
        self.tiles[index].borders[border].insert(first_gate..self.gates.len() as u32).clone()
    }

    fn add_inner_gates(&mut self, tile: Cell) {
        let gates = self.summary(tile).gates.0;
        self.gates.extend(gates.iter().map(|gate| Gate {
            place: placed(tile, gate.place()),
            rooms: gate.rooms.map(|number| Room::new(tile, number)),
        }));
        self.work += GATE_WORK * gates.len() as u32;
    }

    fn add_openings(&mut self, [tile, other]: [Cell; 2], side: usize) {
        let (near, far, mut opening_count) = (self.summary(tile), self.summary(other), 0);
        for stretch in stretches() {
            let first_of_stretch = self.gates.len();
            for (ours, our_rooms) in near.side(side) {
                self.work += FACE_WORK * far.faces.len() as u32;
                let facing = far.side(side ^ 1).filter(|(theirs, _)| {
                    (theirs.sheet, theirs.far_sheet) == (ours.far_sheet, ours.sheet)
                });
                for (theirs, their_rooms) in facing {
                    for offset in middles(ours.cells.get() & theirs.cells.get() & stretch) {
                        opening_count += 1;
                        if opening_count > MAX_OPENINGS {
                            return self.work = self.work.max(2 * MAX_SEARCH_WORK + 1);
                        }
                        let known = &self.gates[first_of_stretch..];
                        self.work += GATE_WORK + known.len() as u32;
                        let here = Room::new(tile, ours.room(offset, our_rooms));
                        let rooms = [here, Room::new(other, theirs.room(offset, their_rooms))];
                        if known.iter().all(|gate| gate.rooms != rooms) {
                            self.gates
                                .push(Gate { place: placed(tile, ours.place(offset)), rooms });
                        }
                    }
                }
            }
        }
    }

    fn add_squeezes(&mut self, [tile, other]: [Cell; 2]) {
        let [ours, theirs] = [tile, other].map(|tile| self.summary(tile).squeezes.0);
        for squeeze in ours {
            let [from, to] = squeeze.ends().map(|end| placed(tile, end));
            if other != tile && tile_of(to.cell) == other {
                self.work += FACE_WORK * theirs.len() as u32;
                let back = theirs.iter().find(|back| placed(other, back.ends()[0]) == to);
                self.gates.extend(back.map(|back| Gate {
                    place: from,
                    rooms: [Room::new(tile, squeeze.room), Room::new(other, back.room)],
                }));
            }
        }
    }

    fn index(&self, tile: Cell) -> usize {
        (tile.y * (self.last_tile.x + 1) + tile.x) as usize
    }

    #[inline]
    fn summary(&self, tile: Cell) -> Summary<'a> {
        self.summaries[self.tiles[self.index(tile)].summary as usize]
    }
}

/// The tile that holds a cell, counted in tiles.
pub fn tile_of(cell: Cell) -> Cell {
    Rect::at(cell).in_squares(TILE_SIDE).min
}

fn placed(tile: Cell, within: Place) -> Place {
    within.shifted(tile.x * TILE_SIDE, tile.y * TILE_SIDE)
}

fn stretches() -> impl Iterator<Item = u64> {
    (0..64).step_by(STRETCH_CELLS as usize).map(|shift| ((1 << STRETCH_CELLS) - 1) << shift)
}

/// The middle of each run of set bits.
fn middles(cells: u64) -> impl Iterator<Item = u32> {
    runs(cells).map(|(first, length)| first + length / 2)
}
