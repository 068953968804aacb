//! What a game may ask about its levels.

use npcgrid::{Goal, Point, State, TerrainError};

use super::site::{Block, Point3, Site, distance, hall};
use crate::dice::Dice;

fn numbers(point: Point) -> Point3 {
    point.coordinates().try_into().unwrap()
}

/// How far the line between two points goes into the deepest block. It is negative if it misses all.
fn depth(blocks: &[Block], from: Point3, to: Point3) -> f64 {
    let points = (0..=2000)
        .map(|part| [0, 1, 2].map(|it| from[it] + (to[it] - from[it]) * f64::from(part) / 2000.0));
    let inside = |point: Point3, block: &Block| {
        (0..3)
            .map(|it| (point[it] - block.0[it]).min(block.1[it] - point[it]))
            .fold(f64::INFINITY, f64::min)
    };
    let depths = points.flat_map(|point| blocks.iter().map(move |block| inside(point, block)));
    depths.fold(f64::NEG_INFINITY, f64::max)
}

#[test]
fn a_line_of_sight_is_blocked_by_the_blocks_that_it_passes_through() {
    let (mut site, mut blocks, mut dice) = (Site::new("cell = 0.5", 0.0), hall(), Dice::new(1));
    blocks.extend([
        Block::wall([5.0, 6.0, 6.0, 14.0], 0.0),
        Block::wall([24.0, 6.0, 25.0, 14.0], 4.0),
    ]);
    site.build(0, &blocks);
    let (wolf, mut counts) = (site.server.kind("wolf").unwrap(), [0; 2]);
    for _ in 0..150 {
        let [from, to] = [0; 2].map(|_| {
            let point = [dice.below(300), dice.below(200), 40 * dice.below(2)]
                .map(|it| f64::from(it) / 10.0);
            numbers(site.server.nearest_place(0, point, wolf, 10.0).unwrap().unwrap())
        });
        let [eyes, head] = [from, to].map(|[x, y, z]| [x, y, z + 1.5]);
        let depth = depth(&blocks, eyes, head);
        if depth.abs() > 0.03 {
            assert_eq!(site.server.line_of_sight(0, from, to), Ok(depth < 0.0), "{from:?} {to:?}");
            counts[usize::from(depth < 0.0)] += 1;
        }
    }
    assert!(counts.iter().all(|&count| count > 30), "{counts:?}");
    assert_eq!(site.server.line_of_sight(0, [20.0, 9.0, 0.0], [20.0, 9.0, 4.0]), Ok(false));
}

#[test]
fn the_nearest_place_has_room_for_the_body() {
    let mut site = Site::new("cell = 0.25\n[kinds.ogre]\nradius = 1", 0.0);
    site.build(0, &hall());
    let ogre = site.server.kind("ogre").unwrap();
    let nearest = |point: Point3, range| {
        site.server.nearest_place(0, point, ogre, range).unwrap().map(numbers)
    };
    assert_eq!(nearest([25.0, 10.0, 3.5], 5.0), Some([25.0, 10.0, 4.0]));
    assert_eq!(nearest([33.0, 10.0, 0.0], 5.0), Some([29.0, 10.0, 0.0]));
    assert_eq!(nearest([33.0, 10.0, 0.0], 3.0), None);
    assert_eq!(
        site.server.nearest_place(0, [0.0; 2], ogre, f64::NAN),
        Err(TerrainError::QueryTooLong)
    );
}

#[test]
fn random_places_are_in_range_on_both_storeys_and_can_be_walked_to() {
    let (mut site, mut blocks) = (Site::new("cell = 0.5", 0.0), hall());
    // A pen with no way in.
    blocks.extend(
        [[2.0, 8.0, 9.0, 9.0], [8.0, 9.0, 9.0, 20.0], [2.0, 9.0, 3.0, 20.0]]
            .map(|it| Block::wall(it, 0.0)),
    );
    site.build(0, &blocks);
    let (wolf, start) = (site.server.kind("wolf").unwrap(), [12.0, 5.0, 0.0]);
    let draw =
        |seed| numbers(site.server.random_place(0, start, wolf, 14.0, seed).unwrap().unwrap());
    let places = Vec::from_iter((0..40).map(draw));
    assert_eq!(draw(0), places[0]);
    assert!(places.iter().all(|&[x, y, _]| distance([x, y, 0.0], start) <= 14.0));
    assert!(places.iter().any(|it| it[2] == 4.0) && places.iter().any(|it| it[2] == 0.0));
    let npc = site.spawn("wolf", 0, start);
    for place in places {
        site.changes.goal(npc, Goal::at(place));
        site.tick();
        site.until(15.0, npc, State::Arrived);
    }
}
