use crate::ground::GroundSet;
use crate::position::{MAX_COORDINATE_METRES, Position};
use npcgrid_protocol::{Cell, Vec2};
use std::collections::BTreeMap;

use npcgrid_protocol::tile::{Tile, TileAt};

use super::*;
use crate::route::tests::Dice;

const GROUNDS: [Ground; 3] = [Ground::Open, Ground::Blocked, Ground::Unknown];

fn uniform(width: u32, height: u32, ground: Ground) -> Map {
    Map::from_fn(width, height, |_, _| ground).unwrap()
}

#[test]
fn edits_and_questions_agree_with_a_plain_list_of_cells() {
    for seed in 0..12 {
        let mut dice = Dice::new(seed);
        let mut below = |bound: u32| dice.below(bound);
        let fill = GROUNDS[seed as usize % 3];
        let centres = [Cell::new(0, 0), Cell::new(-999_999_000, 999_999_000)];
        let (mut terrain, mut cells) = (Terrain::default(), BTreeMap::new());
        terrain.clear(3, fill);
        for _ in 0..12 {
            let centre = centres[below(1 + seed as u32 % 2) as usize];
            let origin = centre.shifted(below(150) as i32 - 100, below(150) as i32 - 100);
            let (base, rarity) = (below(3), 1 << below(16));
            let (width, height) = (1 + below(140), 1 + below(140));
            let ground = |_, _| GROUNDS[if below(rarity) == 0 { below(3) } else { base } as usize];
            let patch = Map::from_fn(width, height, ground).unwrap();
            let changed = (0..width * height).filter_map(|index| {
                let (x, y) = (index % width, index / width);
                let (cell, ground) = (origin.shifted(x as i32, y as i32), patch.ground(x, y));
                (cells.insert(cell, ground).unwrap_or(fill) != ground).then_some(Rect::at(cell))
            });
            assert_eq!(terrain.edit(3, origin, &patch), Ok(changed.reduce(Rect::union)));

            let Some(floor) = terrain.layer(3) else { continue };
            let ground = |cell| cells.get(&cell).copied().unwrap_or(fill);
            let is_solid = |cell| ground(cell) != Ground::Open;
            for _ in 0..100 {
                let min = centre.shifted(below(300) as i32 - 150, below(300) as i32 - 150);
                let reach = 2 << below(7);
                let max = min.shifted(below(reach) as i32 - 1, below(reach) as i32 - 1);
                let row: u64 = (0..64).map(|x| u64::from(is_solid(min.shifted(x, 0))) << x).sum();
                let blob = floor.stack(TileAt::of(min)).blob();
                let sent = blob.map_or(Tile::OPEN, |blob| Tile::from_blob(blob).unwrap());
                assert_eq!(
                    (
                        floor.ground_at(floor.position(min, Vec2::ZERO)),
                        floor.is_solid(min, GroundSet::NONE)
                    ),
                    (ground(min), is_solid(min))
                );
                assert_eq!(floor.row(min.y, min.x, GroundSet::NONE), row);
                assert_eq!(
                    floor.is_open(min, max, GroundSet::NONE),
                    !Rect { min, max }.cells().any(is_solid)
                );
                assert_eq!(
                    (&sent, blob.is_none()),
                    (
                        &floor.stack(TileAt::of(min)).first().tile(GroundSet::NONE),
                        sent == Tile::OPEN
                    )
                );
            }
        }
    }
}

#[test]
fn a_map_replaces_its_layer_and_is_walled_in() {
    let mut terrain = Terrain::default();
    terrain.edit(1, Cell::new(2, 2), &uniform(1, 1, Ground::Unknown)).unwrap();
    terrain.set_level(1, &(&uniform(70, 5, Ground::Open)).into()).unwrap();
    let floor = terrain.layer(1).unwrap();
    assert!(
        floor.is_open(Cell::new(0, 0), Cell::new(69, 4), GroundSet::NONE)
            && terrain.layer(0).is_none()
    );
    for outside in [Cell::new(-1, 0), Cell::new(70, 0), Cell::new(0, 5), Cell::new(9999, 9999)] {
        assert_eq!(floor.ground_at(floor.position(outside, Vec2::ZERO)), Ground::Blocked);
    }
}

#[test]
fn a_layer_whose_last_wall_is_removed_is_wholly_open_again() {
    let mut terrain = Terrain::default();
    terrain.edit(0, Cell::new(-5, 7), &uniform(9, 1, Ground::Blocked)).unwrap();
    let Rect { min, max } = Rect::EVERYWHERE;
    let floor = terrain.layer(0).unwrap();
    assert!(
        !floor.is_open(min, max, GroundSet::NONE)
            && floor.is_open(Cell::new(min.x, 8), max, GroundSet::NONE)
    );
    terrain.edit(0, Cell::new(-5, 7), &uniform(9, 1, Ground::Open)).unwrap();
    assert!(terrain.layer(0).is_none());
    assert_eq!(terrain.spare_tiles, MAX_TILES);
}

#[test]
fn what_is_past_a_limit_is_refused_and_changes_nothing() {
    let mut terrain = Terrain { spare_tiles: 2, ..Terrain::default() };
    let (two_tiles, three_tiles) = (uniform(128, 1, Ground::Open), uniform(129, 1, Ground::Open));
    terrain.set_level(0, &(&two_tiles).into()).unwrap();
    terrain.set_level(0, &(&two_tiles).into()).unwrap();
    let too_many = TerrainError::TooManyTiles { tiles: MAX_TILES + 1 };
    assert_eq!(terrain.set_level(0, &(&three_tiles).into()), Err(too_many.clone()));
    assert_eq!(terrain.edit(0, Cell::new(0, 1), &three_tiles), Err(too_many));
    assert_eq!(
        terrain
            .layer(0)
            .map(|floor| [floor.row(0, 0, GroundSet::NONE), floor.row(1, 0, GroundSet::NONE)]),
        Some([0, !0])
    );
    assert!(terrain.edit(0, Cell::new(0, 1), &two_tiles).is_ok());
    let far = terrain.edit(0, Cell::new(MAX_COORDINATE_METRES, 0), &two_tiles);
    assert!(matches!(far, Err(TerrainError::OutOfRange { .. })));
    assert!(Map::from_fn(u32::MAX, 1, |_, _| unreachable!()).is_err());
}

/// How far a body is from the nearest solid cell, in metres, by looking at each.
fn clearance(map: &Map, cell: f32, is_disc: bool, at: Vec2) -> f32 {
    let cells = Rect { min: Cell::new(-1, -1), max: Cell::new(80, 80) }.cells();
    let walls = cells.filter(|it| map.ground(it.x as u32, it.y as u32) != Ground::Open);
    let gap = |at: f32, line: i32| ((at / cell - line as f32 - 0.5).abs() - 0.5).max(0.0) * cell;
    let gaps = walls.map(|wall| Vec2::new(gap(at.x, wall.x), gap(at.y, wall.y)));
    gaps.map(|gap| if is_disc { gap.length() } else { gap.x.max(gap.y) }).fold(f32::MAX, f32::min)
}

#[test]
fn a_sweep_stops_where_the_body_first_touches_a_wall() {
    let (mut dice, mut stopped) = (Dice::new(5), 0);
    for (cell, radius) in [(1.0, 0.3), (1.0, 0.7), (0.3, 0.55), (2.0, 0.4)] {
        let world = WorldRules { cells_per_metre: 1.0 / f64::from(cell), ..WorldRules::default() };
        let map = Map::from_fn(80, 80, |_, _| GROUNDS[usize::from(dice.below(70) == 0)]).unwrap();
        let mut terrain = Terrain::new(&world, &GroundRules::default());
        terrain.set_level(0, &Level::from(&map)).unwrap();
        let room = |at| clearance(&map, cell, 2.0 * radius > cell, at) - radius;
        for _ in 0..30 {
            let mut point =
                || Vec2::new(dice.below(8000) as f32, dice.below(8000) as f32) * (cell / 100.0);
            let (from, to) = (point(), point());
            if room(from) < 0.01 {
                continue;
            }
            let start = Position::ORIGIN.moved(from);
            let walls = Walls::round(terrain.layer(0).unwrap(), start, radius, GroundSet::NONE);
            let step = walls.unwrap().clip(to - from);
            assert!((0..=100).all(|part| room(from + step * (part as f32 / 100.0)) > -0.002));
            if step != to - from {
                assert!(room(from + step) < 0.01, "{from:?} to {to:?} stops short, at cell {cell}");
                stopped += 1;
            }
        }
    }
    assert!(stopped > 40, "{stopped}");
}
