//! Lines and routes, against sampling and another library's search.

use npcgrid_guest::{Ground, Random, Vec2};
use pathfinding::prelude::dijkstra;

const SIDE: u32 = 70;

/// One cell in `rarity` is solid.
pub fn rubble(random: &mut Random, rarity: usize) -> Ground {
    Ground::from_fn(SIDE, SIDE, |_, _| {
        (0..64).map(|bit| u64::from(random.below(rarity) == 0) << bit).sum()
    })
}

pub fn anywhere(random: &mut Random) -> Vec2 {
    Vec2::new(random.unit(), random.unit()) * SIDE as f32
}

fn cell(place: Vec2) -> (i32, i32) {
    (place.x.floor() as i32, place.y.floor() as i32)
}

/// The cells under a square at each of many points of a line.
fn sampled(from: Vec2, to: Vec2, half: f32) -> impl Iterator<Item = (i32, i32)> {
    (0..=2000).flat_map(move |step| {
        let (at, corner) = (from + (to - from) * (step as f32 / 2000.0), Vec2::new(half, half));
        let (least, most) = (cell(at - corner), cell(at + corner));
        (least.0..=most.0).flat_map(move |x| (least.1..=most.1).map(move |y| (x, y)))
    })
}

#[test]
fn lines_are_blocked_by_the_cells_that_sampling_finds() {
    let (random, mut clear) = (&mut Random::new(1), 0);
    for _ in 0..400 {
        let (ground, from) = (rubble(random, 15), anywhere(random));
        let to = from + (anywhere(random) - from) * 0.15;
        let meets = |half, spared: &[_]| {
            sampled(from, to, half).any(|(x, y)| ground.is_solid(x, y) && !spared.contains(&(x, y)))
        };
        // Sampling may miss a corner that is barely touched, but not with a slightly larger square.
        let ends = [cell(from), cell(to)];
        let sees = ground.line_of_sight(from, to);
        assert!(if sees { !meets(0.0, &ends) } else { meets(0.01, &ends) }, "{from:?} {to:?}");
        let fits = ground.is_clear(from, to, 0.4);
        assert!(if fits { !meets(0.399, &[]) } else { meets(0.41, &[]) }, "{from:?} {to:?}");
        clear += usize::from(fits);
    }
    assert!((40..360).contains(&clear), "{clear}");
}

#[test]
fn routes_are_walkable_and_no_longer_than_the_shortest_way_by_cells() {
    let (random, mut found) = (&mut Random::new(2), 0);
    for (radius, side, rarity) in [(0.4, 1, 4), (0.9, 2, 12), (1.5, 3, 25)].repeat(25) {
        let ground = rubble(random, rarity);
        let fits = |(x, y)| (x..x + side).all(|x| (y..y + side).all(|y| !ground.is_solid(x, y)));
        let mut free = std::iter::repeat_with(|| cell(anywhere(random))).filter(|&at| fits(at));
        let [start, goal] = [(); 2].map(|()| free.next().unwrap());
        let moves = |&(x, y): &(i32, i32)| {
            let around = (x - 1..=x + 1).flat_map(|x| (y - 1..=y + 1).map(move |y| (x, y)));
            let open = around.filter(|&to| fits(to) && fits((to.0, y)) && fits((x, to.1)));
            Vec::from_iter(
                open.map(|to| (to, if to.0 == x || to.1 == y { 10_000 } else { 14_142 })),
            )
        };
        let shortest = dijkstra(&start, moves, |&at| at == goal).map(|(_, cost)| cost as f32 / 1e4);

        let half = 0.5 * side as f32;
        let [from, to] = [start, goal].map(|(x, y)| Vec2::new(x as f32 + half, y as f32 + half));
        let (map, route) = (ground.distances_to(to, radius), ground.route(from, to, radius));
        assert_eq!([map.distance(from).is_some(), route.is_some()], [shortest.is_some(); 2]);
        let (Some(shortest), Some(route)) = (shortest, route) else { continue };
        assert!((map.distance(from).unwrap() - shortest).abs() < 0.02);
        let steps = std::iter::successors(Some(from), |&at| map.next(at).filter(|_| at != to));
        for way in [[vec![from], route].concat(), steps.collect()] {
            assert!(way.windows(2).all(|leg| ground.is_clear(leg[0], leg[1], radius)));
            let length: f32 = way.windows(2).map(|leg| leg[0].distance(leg[1])).sum();
            assert!(way.last() == Some(&to) && length < shortest + 0.02, "{length} {shortest}");
        }
        found += 1;
    }
    assert!(found > 50, "{found}");
}

#[test]
fn places_that_are_nowhere_have_no_room_and_no_way() {
    let (ground, inside) = (Ground::from_rows(&["...", "..."]), Vec2::new(1.0, 1.0));
    for coordinate in [f32::NAN, f32::INFINITY, -1e30, 1e9, -5.0] {
        for (place, radius) in [([coordinate, 1.0], 0.4), ([1.0, coordinate], 0.9)] {
            let place = Vec2::from(place);
            assert!(!ground.has_room(place, radius) && !ground.line_of_sight(inside, place));
            assert_eq!(ground.route(inside, place, radius), None);
            assert_eq!(ground.route(place, inside, radius), None);
        }
    }
}
