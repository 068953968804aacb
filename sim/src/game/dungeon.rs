//! Seeded dungeons: rooms, some with pillars, joined through doors by corridors.

use pathfinding::undirected::kruskal::kruskal_indices;

use super::Terrain;
use super::point::Cell;
use crate::Random;

/// Each room has a square plot of this many cells to itself.
pub const PLOT_CELLS: i32 = 32;
/// The rock between a room and the edge of its plot, where corridors turn.
const MARGIN_CELLS: i32 = 3;
const MIN_ROOM_CELLS: i32 = 12;
const PILLAR_SPACING_CELLS: i32 = 5;
const PILLAR_CHANCE: f64 = 0.4;
/// How often two neighbouring rooms are joined although there is another way round.
const LOOP_CHANCE: f64 = 0.45;
const CORRIDOR_CELLS: i32 = 3;
const DOOR_CELLS: i32 = 2;

/// The cells by which a corridor leaves a room.
pub type Doorway = [Cell; DOOR_CELLS as usize];

/// The cells from `low` up to but without `high`.
#[derive(Debug, Clone, Copy)]
struct Rectangle {
    low: Cell,
    high: Cell,
}

/// A square dungeon of `rooms_across` by `rooms_across` rooms, in which every open cell can be
/// reached from every other. A room has about 350 open cells.
pub fn dungeon(rooms_across: u8, random: &mut Random) -> Terrain {
    dungeon_with_doorways(rooms_across, random).0
}

/// A [`dungeon`], and one doorway of each of its corridors.
pub fn dungeon_with_doorways(rooms_across: u8, random: &mut Random) -> (Terrain, Vec<Doorway>) {
    let across = usize::from(rooms_across);
    let side = i32::from(rooms_across) * PLOT_CELLS;
    let mut dig = Dig { side, open: vec![false; (side * side) as usize], random };
    let plots =
        (0..across * across).map(|index| [(index % across) as i32, (index / across) as i32]);
    let rooms: Vec<_> = plots.map(|plot| dig.room(plot)).collect();

    let eastward = (0..rooms.len()).filter(|room| (room + 1) % across != 0).map(|r| (r, r + 1));
    let southward = (across..rooms.len()).map(|room| (room - across, room));
    let neighbours: Vec<_> =
        eastward.chain(southward).map(|(from, to)| (from, to, dig.random.seed())).collect();
    let tree: Vec<_> = kruskal_indices(rooms.len(), &neighbours).collect();
    let mut doorways = Vec::new();
    for pair @ (from, to, _) in neighbours {
        if tree.contains(&pair) || dig.random.chance(LOOP_CHANCE) {
            doorways.push(dig.corridor(rooms[from], rooms[to], usize::from(to == from + across)));
        }
    }
    (Terrain::from_fn([side as u16; 2], |[x, y]| dig.open[(y * side + x) as usize]), doorways)
}

struct Dig<'a> {
    side: i32,
    open: Vec<bool>,
    random: &'a mut Random,
}

impl Dig<'_> {
    fn fill(&mut self, Rectangle { low, high }: Rectangle, open: bool) {
        for row in (low[1]..high[1]).map(|y| y * self.side) {
            self.open[(row + low[0]) as usize..(row + high[0]) as usize].fill(open);
        }
    }

    fn draw(&mut self, least: i32, most: i32) -> i32 {
        least + self.random.below((most - least + 1) as usize) as i32
    }

    fn room(&mut self, plot: Cell) -> Rectangle {
        let space = PLOT_CELLS - 2 * MARGIN_CELLS;
        let size = [(); 2].map(|()| self.draw(MIN_ROOM_CELLS, space));
        let low = [0, 1]
            .map(|axis| plot[axis] * PLOT_CELLS + MARGIN_CELLS + self.draw(0, space - size[axis]));
        let room = Rectangle { low, high: [low[0] + size[0], low[1] + size[1]] };
        self.fill(room, true);
        if self.random.chance(PILLAR_CHANCE) {
            let places = |axis: usize| {
                (low[axis] + 3..room.high[axis] - 3).step_by(PILLAR_SPACING_CELLS as usize)
            };
            for (x, y) in places(0).flat_map(|x| places(1).map(move |y| (x, y))) {
                self.fill(Rectangle { low: [x, y], high: [x + 2, y + 2] }, false);
            }
        }
        room
    }

    /// Joins two rooms that are neighbours along `axis`, with a dog-leg where their plots meet.
    fn corridor(&mut self, from: Rectangle, to: Rectangle, axis: usize) -> Doorway {
        let other = 1 - axis;
        let [exit, entry] =
            [from, to].map(|room| self.draw(room.low[other], room.high[other] - CORRIDOR_CELLS));
        let (start, end) = (from.high[axis], to.low[axis]);
        let turn = end / PLOT_CELLS * PLOT_CELLS - 1;
        let stretches = [
            (start..start + 1, exit..exit + DOOR_CELLS),
            (start + 1..turn, exit..exit + CORRIDOR_CELLS),
            (turn..turn + CORRIDOR_CELLS, exit.min(entry)..exit.max(entry) + CORRIDOR_CELLS),
            (turn..end - 1, entry..entry + CORRIDOR_CELLS),
            (end - 1..end, entry..entry + DOOR_CELLS),
        ];
        for (length, width) in stretches {
            let (mut low, mut high) = ([width.start; 2], [width.end; 2]);
            (low[axis], high[axis]) = (length.start, length.end);
            self.fill(Rectangle { low, high }, true);
        }
        std::array::from_fn(|offset| {
            let mut cell = [exit + offset as i32; 2];
            cell[axis] = start;
            cell
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_open_cell_can_be_reached() {
        for seed in 0..40 {
            let across = 1 + (seed % 5) as u8;
            let terrain = dungeon(across, &mut Random::new(seed));
            let [side, _] = terrain.size();
            let open =
                (0..side * side).filter(|at| terrain.is_open([at % side, at / side])).count();
            assert_eq!(terrain.main_region().len(), open, "seed {seed}");
            assert!(open > 100 * usize::from(across * across));
        }
    }

    #[test]
    fn the_seed_decides_the_dungeon() {
        let [first, again, other] = [1, 1, 2].map(|seed| dungeon(3, &mut Random::new(seed)));
        assert!(first == again && first != other);
    }
}
