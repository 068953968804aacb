//! A window of districts as a graph: the connected parts of tiles, and the gates between them.

use std::ops::Range;

use npcgrid_protocol::route::{
    DISTRICT_SIDE, DISTRICT_TILES, Door, Endpoint, Side, Square, Summary, Window, runs,
};
use npcgrid_protocol::tile::TILE_SIDE;
use npcgrid_protocol::wire::{WireError, require};
use npcgrid_protocol::{Blob, Cell, Rect};

use super::MAX_SEARCH_WORK;

/// Two parts of neighbouring tiles have at most one gate in each stretch of this many cells.
/// Fewer gates would bend itineraries, and more would only slow the search.
const STRETCH_CELLS: u32 = 16;
const TILES_PER_DISTRICT: u32 = (DISTRICT_TILES * DISTRICT_TILES) as u32;
const SOLID_SUMMARY: u32 = 0;
const OPEN_SUMMARY: u32 = 1;
const FIRST_BLOB_SUMMARY: u32 = 2;

const TILE_WORK: u32 = 5;
const SUMMARY_WORK: u32 = 40;
const GATE_WORK: u32 = 40;
const FLOOD_WORK: u32 = 3;

/// A connected part of one tile.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Room {
    column: i16,
    row: i16,
    component: u8,
}

impl Room {
    fn new(tile: Cell, component: u8) -> Self {
        Self { column: tile.x as i16, row: tile.y as i16, component }
    }

    /// Its tile, counted in tiles.
    pub fn tile(self) -> Cell {
        Cell::new(self.column.into(), self.row.into())
    }
}

/// An open cell from which two rooms can be entered. They are one and the same at the end of a way.
#[derive(Debug, Clone, Copy)]
pub struct Gate {
    pub cell: Cell,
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
    /// The gates on its east and its south border, once they have been looked for.
    borders: [Option<Range<u32>>; 2],
    /// By component: the rooms that floods have reached, and those of them that lead out.
    flooded: u128,
    escaping: u128,
}

/// Gates are found only on the borders that a search comes to.
#[derive(Debug, Default)]
pub struct GateGraph {
    last_tile: Cell,
    tiles: Vec<TileEntry>,
    summaries: Vec<Summary>,
    pub gates: Vec<Gate>,
    flood: Vec<Room>,
    pub work: u32,
}

impl GateGraph {
    pub fn load(&mut self, window: &Window<'_>, blobs: &[Blob]) -> Result<(), WireError> {
        self.summaries.clear();
        self.summaries.extend([Summary::SOLID, Summary::OPEN]);
        for mut bytes in blobs.iter().map(Blob::bytes) {
            for _ in 0..TILES_PER_DISTRICT {
                self.summaries.push(Summary::take(&mut bytes)?);
            }
            require(bytes.is_empty(), "a district has too many summaries")?;
        }
        let area = window.cells(DISTRICT_SIDE).in_squares(TILE_SIDE);
        self.last_tile = area.max;
        self.tiles.clear();
        self.tiles.extend(area.cells().map(|Cell { x, y }| {
            let district = y / DISTRICT_TILES * i32::from(window.columns) + x / DISTRICT_TILES;
            let within = (y % DISTRICT_TILES * DISTRICT_TILES + x % DISTRICT_TILES) as u32;
            let summary = match window.squares[district as usize] {
                Square::SOLID => SOLID_SUMMARY,
                Square::OPEN => OPEN_SUMMARY,
                Square(blob) => FIRST_BLOB_SUMMARY + u32::from(blob) * TILES_PER_DISTRICT + within,
            };
            TileEntry { summary, borders: [None, None], flooded: 0, escaping: 0 }
        }));
        self.gates.clear();
        self.work = TILE_WORK * area.area() as u32 + SUMMARY_WORK * self.summaries.len() as u32;
        Ok(())
    }

    /// The window, counted in tiles.
    pub fn tiles(&self) -> Rect {
        Rect { min: Cell::default(), max: self.last_tile }
    }

    /// The room of an endpoint, unless it is outside the window or walled in within its tile.
    pub fn room_of(&self, end: Endpoint) -> Option<Room> {
        let tile = Some(tile_of(end.cell())).filter(|&tile| self.tiles().contains(tile))?;
        Some(Room::new(tile, self.summary(tile).component(end.door()?)?))
    }

    /// The indices of the gates on each border of a tile.
    pub fn gates_round(&mut self, tile: Cell) -> [Range<u32>; 4] {
        let (west, north) = (tile.shifted(-1, 0), tile.shifted(0, -1));
        [(tile, Side::East), (tile, Side::South), (west, Side::East), (north, Side::South)]
            .map(|(tile, side)| self.border(tile, side))
    }

    /// The open cells of a tile that lie on the edge of the window, a few to a side.
    pub fn exits(&self, tile: Cell) -> impl Iterator<Item = Gate> {
        let is_outer =
            [tile.y == 0, tile.y == self.last_tile.y, tile.x == 0, tile.x == self.last_tile.x];
        let sides = Side::ALL.into_iter().filter(move |&side| is_outer[side as usize]);
        sides.flat_map(move |side| {
            let summary = self.summary(tile);
            let openings = stretches(summary.border(side)).flat_map(runs);
            openings.filter_map(move |(first, length)| {
                let door = Door::new(side, first + length / 2);
                let room = Room::new(tile, summary.component(door)?);
                Some(Gate { cell: cell_of(tile, door), rooms: [room; 2] })
            })
        })
    }

    /// The cells round the pocket that holds an endpoint, unless it reaches the edge of the window.
    /// Of a pocket that an earlier call has given, it gives only the endpoint's tile. Past the budget,
    /// every pocket is taken to reach the edge, which proves nothing.
    pub fn pocket_round(&mut self, end: Endpoint) -> Option<Rect> {
        let tile = Some(tile_of(end.cell())).filter(|&tile| self.tiles().contains(tile))?;
        let mut bounds = Rect::at(tile);
        self.flood.clear();
        let mut escapes = self.room_of(end).is_some_and(|room| self.enter(room));
        let mut done = 0;
        while !escapes && let Some(&room) = self.flood.get(done) {
            bounds = bounds.union(Rect::at(room.tile()));
            escapes = self.work > 2 * MAX_SEARCH_WORK
                || self.exits(room.tile()).any(|exit| exit.rooms[0] == room);
            for gate in self.gates_round(room.tile()).into_iter().flatten() {
                self.work += FLOOD_WORK;
                escapes |=
                    self.gates[gate as usize].beyond(room).is_some_and(|far| self.enter(far));
            }
            done += 1;
        }
        if escapes {
            for &room in &self.flood {
                let index = self.index(room.tile());
                self.tiles[index].escaping |= 1 << room.component;
            }
        }
        (!escapes).then(|| bounds.in_cells(TILE_SIDE))
    }

    /// Adds a room to the flood, and tells whether it is known to lead out.
    fn enter(&mut self, room: Room) -> bool {
        let (index, bit) = (self.index(room.tile()), 1 << room.component);
        let entry = &mut self.tiles[index];
        if entry.flooded & bit == 0 {
            entry.flooded |= bit;
            self.flood.push(room);
        }
        entry.escaping & bit != 0
    }

    /// The gates on the east or the south side of a tile.
    fn border(&mut self, tile: Cell, side: Side) -> Range<u32> {
        let (axis, other, facing) = match side {
            Side::East => (0, tile.shifted(1, 0), Side::West),
            _ => (1, tile.shifted(0, 1), Side::North),
        };
        if !(self.tiles().contains(tile) && self.tiles().contains(other)) {
            return 0..0;
        }
        let index = self.index(tile);
        if let Some(gates) = &self.tiles[index].borders[axis] {
            return gates.clone();
        }
        let [near, far] = [index, self.index(other)].map(|index| self.tiles[index].summary);
        let [near, far] = [near, far].map(|summary| &self.summaries[summary as usize]);
        let first_gate = self.gates.len() as u32;
        for stretch in stretches(near.border(side) & far.border(facing)) {
            let first_of_stretch = self.gates.len();
            for (first, length) in runs(stretch) {
                self.work += GATE_WORK;
                let [door, far_door] =
                    [side, facing].map(|side| Door::new(side, first + length / 2));
                let (Some(here), Some(there)) = (near.component(door), far.component(far_door))
                else {
                    continue;
                };
                let rooms = [Room::new(tile, here), Room::new(other, there)];
                if self.gates[first_of_stretch..].iter().all(|gate| gate.rooms != rooms) {
                    self.gates.push(Gate { cell: cell_of(tile, door), rooms });
                }
            }
        }
        self.tiles[index].borders[axis].insert(first_gate..self.gates.len() as u32).clone()
    }

    fn index(&self, tile: Cell) -> usize {
        (tile.y * (self.last_tile.x + 1) + tile.x) as usize
    }

    fn summary(&self, tile: Cell) -> &Summary {
        &self.summaries[self.tiles[self.index(tile)].summary as usize]
    }
}

/// The tile that holds a cell, counted in tiles.
pub fn tile_of(cell: Cell) -> Cell {
    Rect::at(cell).in_squares(TILE_SIDE).min
}

fn cell_of(tile: Cell, door: Door) -> Cell {
    door.cell().shifted(tile.x * TILE_SIDE, tile.y * TILE_SIDE)
}

fn stretches(border: u64) -> impl Iterator<Item = u64> {
    let first = (1 << STRETCH_CELLS) - 1;
    (0..64).step_by(STRETCH_CELLS as usize).map(move |shift| border & first << shift)
}
