use std::collections::BTreeSet;

use proptest::prelude::*;

use super::*;
use crate::Rect;
use crate::tile::Tile;

const INSIDE: Rect = Rect { min: Cell::new(0, 0), max: Cell::new(63, 63) };

fn flood_cell_by_cell(tile: &Tile, from: Cell) -> BTreeSet<Cell> {
    let (mut reached, mut due) = (BTreeSet::new(), vec![from]);
    while let Some(cell) = due.pop() {
        if INSIDE.contains(cell) && !tile.is_solid(cell) && reached.insert(cell) {
            due.extend([(1, 0), (-1, 0), (0, 1), (0, -1)].map(|(x, y)| cell.shifted(x, y)));
        }
    }
    reached
}

fn tile_where(holds: impl Fn(i32, i32) -> bool) -> Tile {
    let row = |y| (0..TILE_SIDE).map(|x| u64::from(holds(x, y as i32)) << x).sum();
    Tile { rows: std::array::from_fn(row) }
}

proptest! {
    #[test]
    fn openings_share_a_room_exactly_when_they_are_joined(
        noise: [[[u64; 3]; 32]; 2], x in 0..TILE_SIDE, y in 0..TILE_SIDE,
    ) {
        let row = |[a, b, c]: [u64; 3]| a & (b | c);
        let tile = Tile { rows: std::array::from_fn(|y| row(noise.as_flattened()[y])) };
        let rooms = Rooms::of(&[tile.clone().into()]);
        let summary = Summary::take(&mut rooms.summary.as_slice()).unwrap();
        let joined = flood_cell_by_cell(&tile, Cell::new(x, y));
        let own = rooms.at(Cell::new(x, y).into());
        for (face, numbers) in (0..4).flat_map(|side| summary.side(side)) {
            for offset in 0..64 {
                let is_open = face.cells.get() >> offset & 1 != 0;
                let is_shared = is_open && Some(face.room(offset, numbers)) == own;
                prop_assert_eq!(is_shared, joined.contains(&face.place(offset).cell));
            }
        }
    }
}

#[test]
fn the_uniform_summaries_are_those_of_their_tiles() {
    for (tile, summary) in [(Tile::OPEN, Summary::OPEN), (Tile::SOLID, Summary::SOLID)] {
        assert_eq!(Summary::take(&mut Rooms::of(&[tile.into()]).summary.as_slice()), Ok(summary));
    }
}

#[test]
fn a_river_keeps_its_weight_among_ponds_and_finely_mixed_ground() {
    let is_river = |x: i32| (20..24).contains(&x);
    let water = tile_where(|x, y| is_river(x) || x > 30 && x % 4 == 1 && y % 4 == 1);
    let grass = tile_where(|x, y| x < 10 && (x + y) % 2 == 0);
    let rooms =
        Rooms::of(&[Sheet { grounds: vec![(1200, grass), (9000, water)], ..Tile::OPEN.into() }]);
    let summary = Summary::take(&mut rooms.summary.as_slice()).unwrap();
    let weights = [15, 21, 33].map(|x| summary.weight(rooms.at(Cell::new(x, 5).into()).unwrap()));
    assert!(matches!(weights, [1000..1100, 9000, 1000..1100]), "{weights:?}");
    assert_eq!(summary.gates.len(), 8);
}
