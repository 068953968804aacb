//! Tells a room that is walled in from one whose way out leaves the window.

use npcgrid_protocol::tile::TILE_SIDE;
use npcgrid_protocol::{Cell, Rect};
use rustc_hash::FxHashMap;

use super::MAX_SEARCH_WORK;
use super::gates::{GateGraph, Room};
use super::links::{Flow, Links};

/// Bounds the memory of a job's floods.
const MAX_GATES: usize = 1 << 20;

const ROOM_WORK: u32 = 100;
const FLOOD_WORK: u32 = 3;

/// What floods have found in one tile, with a bit for each room.
#[derive(Debug, Default)]
struct Marks {
    flooded: [u64; 4],
    /// The flooded rooms that may lead out.
    escaping: [u64; 4],
}

/// Floods rooms, and none of them twice in a job.
#[derive(Debug, Default)]
pub struct RoomPockets {
    tiles: FxHashMap<Cell, Marks>,
    flood: Vec<Room>,
}

impl RoomPockets {
    /// The cells round the pocket that holds a room, unless it leads out of the window. Of a pocket
    /// that an earlier call has given, it gives only the room's tile. Past the budget, every pocket
    /// is taken to lead out, which proves nothing.
    pub fn round(
        &mut self,
        graph: &mut GateGraph,
        links: &Links<Room>,
        room: Room,
        flow: Flow,
    ) -> Option<Rect> {
        self.flood.clear();
        let (mut bounds, mut done) = (Rect::at(room.tile()), 0);
        let mut escapes = self.enter(room);
        while !escapes && let Some(&room) = self.flood.get(done) {
            bounds = bounds.union(Rect::at(room.tile()));
            graph.work += ROOM_WORK;
            for gate in graph.gates_round(room.tile()).into_iter().flatten() {
                graph.work += FLOOD_WORK;
                escapes |=
                    graph.gates[gate as usize].beyond(room).is_some_and(|far| self.enter(far));
            }
            let mut exit_count = 0;
            escapes |=
                graph.exits(room.tile()).inspect(|_| exit_count += 1).any(|it| it.rooms[0] == room);
            graph.work += FLOOD_WORK * exit_count;
            escapes = escapes
                || graph.work > 2 * MAX_SEARCH_WORK
                || graph.gates.len() > MAX_GATES
                || (links.within(flow, room, room).iter())
                    .any(|end| end.far.is_none_or(|far| self.enter(far)));
            done += 1;
        }
        if escapes {
            for &room in &self.flood {
                let (word, bit) = bit_of(room);
                self.tiles.entry(room.tile()).or_default().escaping[word] |= bit;
            }
        }
        (!escapes).then(|| bounds.in_cells(TILE_SIDE))
    }

    /// Adds a room to the flood, and tells whether it is known to lead out.
    fn enter(&mut self, room: Room) -> bool {
        let (marks, (word, bit)) = (self.tiles.entry(room.tile()).or_default(), bit_of(room));
        if marks.flooded[word] & bit == 0 {
            marks.flooded[word] |= bit;
            self.flood.push(room);
        }
        marks.escaping[word] & bit != 0
    }
}

fn bit_of(room: Room) -> (usize, u64) {
    (usize::from(room.number / 64), 1 << (room.number % 64))
}
