//! The fixed part of a subworld: walls, rooms, locked doors, and the gates in its border.

mod direction;
mod layer;
mod route;

pub use self::direction::{Direction, Side, steps_between};
pub use self::layer::{Layer, MAX_VISION_CELLS, squared_distance};
pub use self::route::{Pathfinder, Route};
use crate::Random;
use crate::game::point::{Cell, centre_of};
use crate::game::{Doorway, PLOT_CELLS, Terrain};

/// A gate and its tunnel reach this far to either side of their middle.
const GATE_REACH_CELLS: i32 = 1;
/// How many cells are drawn in search of a free one, before the search waits a second.
const MAX_DRAWS: usize = 64;

/// What a cell with a door holds.
#[derive(Debug, Clone, Copy)]
pub enum Door {
    /// A door that takes a key, by its number.
    Locked(usize),
    /// A way into the next subworld.
    Gate(Side),
}

/// The ground of one subworld. Each plot of a dungeon, and each such square of a map, is a room.
#[derive(Debug)]
pub struct Land {
    terrain: Terrain,
    /// For each cell, the directions that can be stepped in without cutting a corner.
    steps: Vec<u8>,
    doors: Layer<Door>,
    /// The middle cell of each gate, by side.
    gates: [Vec<Cell>; 4],
    /// For each room and side, where to walk to leave by it: the next room's middle, or a gate.
    ways: Vec<[Option<Cell>; 4]>,
}

impl Land {
    /// The main region of `plan`, with a gate from each outer room on the sides that have a
    /// neighbour. The plan is at least three cells each way.
    pub fn new(plan: &Terrain, locked: &[Doorway], has_neighbour: [bool; 4]) -> Self {
        let (size, region) = (plan.size(), plan.main_region());
        let mut land = Self {
            terrain: Terrain::from_fn(size.map(|side| side as u16), |_| false),
            steps: vec![0; (size[0] * size[1]) as usize],
            doors: Layer::new(size),
            gates: Default::default(),
            ways: Vec::new(),
        };
        let mut rooms = vec![Vec::new(); land.rooms().iter().product::<i32>() as usize];
        for cell in region {
            land.terrain.set(cell, true);
            rooms[land.room_index(cell)].push(cell);
        }
        for (number, doorway) in locked.iter().enumerate() {
            doorway.iter().for_each(|&cell| land.doors.insert(cell, Door::Locked(number)));
        }
        let middles = Vec::from_iter(rooms.iter().map(|cells| middle(cells)));
        for cells in &rooms {
            let ways = Side::ALL.map(|side| {
                let mut beyond = cells.iter().map(|&cell| side.outwards().after(cell));
                let next = beyond.find(|&it| room_of(it) != room_of(cells[0]) && plan.is_open(it));
                match next {
                    Some(cell) => middles[land.room_index(cell)],
                    None if has_neighbour[side as usize] => land.dig_gate(cells, side),
                    None => None,
                }
            });
            land.ways.push(ways);
        }
        for cell in land.terrain.main_region() {
            let is_free = |step: &Direction| {
                let next = step.after(cell);
                [next, [next[0], cell[1]], [cell[0], next[1]]]
                    .iter()
                    .all(|&it| land.terrain.is_open(it))
            };
            let index = land.index(cell);
            land.steps[index] = Direction::all().filter(is_free).map(Direction::bit).sum();
        }
        land
    }

    /// Tunnels from a room's `cells` to the border, if it lies on that side, and returns the gate.
    fn dig_gate(&mut self, cells: &[Cell], side: Side) -> Option<Cell> {
        let (size, along, across) = (self.terrain.size(), side.axis(), 1 - side.axis());
        let border = if matches!(side, Side::North | Side::West) { 0 } else { size[across] - 1 };
        let middle = middle(cells).filter(|it| room_of(*it)[across] == border / PLOT_CELLS)?;
        let depth = |cell: &Cell| (cell[across] - border).abs();
        let start = cells.iter().min_by_key(|it| (depth(it), (it[along] - middle[along]).abs()))?;
        let mut gate = [border; 2];
        gate[along] = start[along].clamp(GATE_REACH_CELLS, size[along] - 1 - GATE_REACH_CELLS);
        for mut cell in abreast(gate, side) {
            self.doors.insert(cell, Door::Gate(side));
            // At least one row within the gate, for those who come in to stand on.
            for _ in 0..=depth(start).max(1) {
                self.terrain.set(cell, true);
                cell = side.opposite().outwards().after(cell);
            }
        }
        self.gates[side as usize].push(gate);
        Some(gate)
    }

    pub fn terrain(&self) -> &Terrain {
        &self.terrain
    }

    /// The terrain of those who pass no locked door and no gate.
    pub fn without_doors(&self) -> Terrain {
        let mut terrain = self.terrain.clone();
        self.doors.iter().for_each(|(cell, _)| terrain.set(cell, false));
        terrain
    }

    /// The number of columns and of rows of rooms.
    pub fn rooms(&self) -> [i32; 2] {
        self.terrain.size().map(|side| (side + PLOT_CELLS - 1) / PLOT_CELLS)
    }

    fn room_index(&self, cell: Cell) -> usize {
        let [column, row] = room_of(cell);
        (row * self.rooms()[0] + column) as usize
    }

    fn cells(&self) -> usize {
        self.steps.len()
    }

    fn index(&self, [x, y]: Cell) -> usize {
        (y * self.terrain.size()[0] + x) as usize
    }

    /// Whether no wall is in the way of a step from an open cell.
    pub fn can_step(&self, cell: Cell, step: Direction) -> bool {
        self.steps[self.index(cell)] & step.bit() != 0
    }

    /// Whether no wall hides one cell from another. Doors hide nothing.
    pub fn is_in_view(&self, from: Cell, to: Cell) -> bool {
        self.terrain.is_clear(centre_of(from), centre_of(to))
    }

    pub fn door(&self, cell: Cell) -> Option<Door> {
        self.doors.get(cell).copied()
    }

    /// Whether `cell` is open and has no door.
    pub fn is_floor(&self, cell: Cell) -> bool {
        self.terrain.is_open(cell) && !self.doors.has(cell)
    }

    /// Where to walk from `cell` to leave its room by `side`.
    pub fn way(&self, cell: Cell, side: Side) -> Option<Cell> {
        self.ways[self.room_index(cell)][side as usize]
    }

    /// The gate on `side` that best faces the cell by which someone left the subworld beyond.
    pub fn gate_facing(&self, side: Side, exit: Cell) -> Option<Cell> {
        let gates = self.gates[side as usize].iter().copied();
        gates.min_by_key(|gate| (gate[side.axis()] - exit[side.axis()]).abs())
    }

    /// The cells just within a gate on `side`.
    pub fn landing(&self, side: Side, gate: Cell) -> impl Iterator<Item = Cell> {
        abreast(side.opposite().outwards().after(gate), side).filter(|&cell| self.is_floor(cell))
    }

    /// Any cell of the floor that `is_free`, unless a bounded number of draws finds none.
    pub fn draw_cell(&self, random: &mut Random, is_free: impl Fn(Cell) -> bool) -> Option<Cell> {
        let draw = |_| self.terrain.size().map(|side| random.below(side as usize) as i32);
        (0..MAX_DRAWS).map(draw).find(|&cell| self.is_floor(cell) && is_free(cell))
    }
}

/// The column and row of the room that holds `cell`.
pub fn room_of(cell: Cell) -> Cell {
    cell.map(|index| index.div_euclid(PLOT_CELLS))
}

/// The one of a room's cells that is nearest to the centre of its plot.
fn middle(cells: &[Cell]) -> Option<Cell> {
    let centre = room_of(*cells.first()?).map(|index| index * PLOT_CELLS + PLOT_CELLS / 2);
    cells.iter().copied().min_by_key(|&cell| squared_distance(cell, centre))
}

/// The cells of a gate's width that lie along `side`, with `middle` among them.
fn abreast(middle: Cell, side: Side) -> impl Iterator<Item = Cell> {
    (-GATE_REACH_CELLS..=GATE_REACH_CELLS).map(move |offset| {
        let mut cell = middle;
        cell[side.axis()] += offset;
        cell
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::game::dungeon;

    #[test]
    fn each_outer_room_has_a_gate_towards_each_neighbour_that_can_be_walked_to() {
        for seed in 0..20 {
            let plan = dungeon(3, &mut Random::new(seed));
            let land = Land::new(&plan, &[], [true, true, false, true]);
            assert_eq!(land.gates.each_ref().map(Vec::len), [3, 3, 0, 3]);
            let region = land.terrain.main_region();
            for (side, gates) in Side::ALL.into_iter().zip(&land.gates) {
                for &gate in gates {
                    assert!(region.contains(&gate) && land.way(gate, side) == Some(gate));
                    assert_eq!(land.landing(side, gate).count(), 3);
                }
            }
        }
    }
}
