//! The size of a cell, and the gaps that a body passes.

use npcgrid::{Goal, Map, State};

use super::site::Site;
use crate::stage::map;

/// The distance from a point to the nearest blocked cell.
fn clearance(map: &Map, cell: f64, [x, y, _]: [f64; 3]) -> f64 {
    let cells = (0..map.width()).flat_map(|x| (0..map.height()).map(move |y| [x, y]));
    let walls = cells.filter(|&[x, y]| map.ground(x, y) != npcgrid::Ground::Open);
    let gap =
        |at: f64, line: u32| ((at / cell - f64::from(line) - 0.5).abs() - 0.5).max(0.0) * cell;
    walls
        .map(|[column, row]| libm::hypot(gap(x, column), gap(y, row)))
        .fold(f64::INFINITY, f64::min)
}

/// Sends a body through `map`, and gives its last state. It may never overlap a wall.
fn cross(map: &Map, cell: f64, radius: f64, [start, goal]: [[f64; 2]; 2]) -> State {
    let mut site = Site::new(&format!("cell = {cell}\n[kinds.ogre]\nradius = {radius}"), 0.5);
    site.server.set_map(0, map).unwrap();
    let [start, goal] = [start, goal].map(|[x, y]| [x * cell, y * cell, 0.0]);
    let ogre = site.npc("ogre", start, Goal::at(goal));
    site.within(5.0 + 25.0 * cell, |site| {
        let room = clearance(map, cell, site.at(ogre));
        assert!(
            room > radius - (0.06 * cell).max(0.012),
            "radius {radius}, cell {cell}: {room} m from a wall"
        );
        matches!(site.state(ogre), State::Arrived | State::Unreachable)
    });
    site.state(ogre)
}

#[test]
fn a_body_passes_a_door_that_is_a_cell_wider_and_none_that_is_narrower() {
    for (cell, radius) in [(0.1, 0.35), (0.25, 0.3), (0.3, 0.7), (1.0, 0.6), (2.0, 0.3)] {
        let across: f64 = 2.0 * radius / cell;
        for (door, state) in [(across + 1.0, State::Arrived), (across - 1.1, State::Unreachable)] {
            let door = 25..25 + door.ceil().max(0.0) as u32;
            let map = map(40, 40, |x, y| x == 20 && !door.contains(&y));
            assert_eq!(cross(&map, cell, radius, [[8.0, 8.0], [32.0, 8.0]]), state, "{cell}");
        }
    }
}

#[test]
fn a_body_passes_a_diagonal_corridor_that_is_a_cell_wider() {
    for (cell, radius, half_width) in
        [(1.0, 0.6, 1), (0.25, 0.55, 4), (0.25, 0.9, 6), (0.1, 0.65, 10)]
    {
        // From corner to corner, it is the square root of two times `half_width` cells wide.
        let is_room = |x: u32, y: u32| x.max(y) < 24 || x.min(y) >= 46;
        let map = map(70, 70, |x, y| !is_room(x, y) && x.abs_diff(y) > half_width);
        assert_eq!(
            cross(&map, cell, radius, [[9.0, 15.0], [61.0, 55.0]]),
            State::Arrived,
            "{radius}"
        );
    }
}

#[test]
fn a_body_gets_out_of_an_alcove_that_is_too_narrow_for_it() {
    let mut site = Site::new("[kinds.ogre]\nradius = 0.6", 0.5);
    let is_alcove = |x, y| x == 5 && y >= 1;
    let map = map(30, 20, |x, y| y < 5 && !is_alcove(x, y) || x == 15 && y < 15);
    site.server.set_map(0, &map).unwrap();
    let ogre = site.npc("ogre", [5.5, 1.5, 0.0], Goal::at([25.0, 8.0, 0.0]));
    site.until(12.0, ogre, State::Arrived);
}
