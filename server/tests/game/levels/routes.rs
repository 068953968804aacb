//! NPCs on routes that wind through storeys, and on journeys over levels too large for one job.

use npcgrid::{Goal, Ground, Link, Map, State};

use super::site::{Block, Site};
use crate::stage::map;

/// Three turns of steps round a pillar, each step a quarter of a side and 0.25 m high.
fn spiral() -> Vec<Block> {
    let side = |along: f64| [[along, 0.0], [8.0, along], [8.0 - along, 8.0], [0.0, 8.0 - along]];
    let step = |index: usize| {
        let [x, y] = side(2.0 * (index % 4) as f64)[index / 4 % 4];
        Block::slab([x + 11.0, y + 11.0, x + 13.0, y + 13.0], 0.25 * index as f64)
    };
    (0..48).map(step).collect()
}

#[test]
fn an_npc_climbs_a_spiral_that_lies_over_the_corner_of_four_tiles() {
    let mut site = Site::new("cell = 0.25", 0.5);
    site.build(0, &spiral());
    let id = site.npc("wolf", [12.0, 12.0, 0.0], Goal::at([12.0, 14.0, 11.75]));
    // The inner edge is 24 m round, and a wolf runs at 5 m/s.
    let seconds = site.until(20.0, id, State::Arrived);
    assert!(
        seconds > 14.0 && (site.at(id)[2] - 11.75).abs() < 0.3,
        "{seconds} s to {:?}",
        site.at(id)
    );
}

#[test]
fn an_npc_goes_hundreds_of_metres_to_a_bridge_and_keeps_out_of_the_river() {
    let mut site = Site::new("[grounds.river]\ncost = 100\n[kinds.horse]\nspeed = 15", 0.5);
    let river = site.server.ground("river").unwrap();
    let is_wet = |x, y| (494..506).contains(&x) && !(550..554).contains(&y);
    let map = Map::from_fn(1000, 1000, |x, y| if is_wet(x, y) { river } else { Ground::Open });
    site.server.set_map(0, &map.unwrap()).unwrap();
    let id = site.npc("horse", [450.5, 200.5, 0.0], Goal::at([550.5, 200.5]));
    site.within(60.0, |site| {
        assert_ne!(site.ground(id), river, "at {:?}", site.at(id));
        site.state(id) == State::Arrived
    });
}

#[test]
fn an_npc_crosses_a_large_level_to_a_link_and_goes_on_beyond_it() {
    let mut site = Site::new("[kinds.horse]\nspeed = 20", 0.2);
    for layer in 0..2 {
        site.server.set_map(layer, &map(900, 900, |x, y| x == 300 && y < 100)).unwrap();
    }
    site.link(1, Link::new((0, [620.5, 50.5, 0.0]), (1, [20.5, 50.5, 0.0])));
    let id = site.npc("horse", [20.5, 50.5, 0.0], Goal::on_layer(1, [620.5, 50.5]));
    site.until(70.0, id, State::Arrived);
    assert_eq!((site.layer(id), &site.crossed[..]), (1, &[(1, id)][..]));
}
