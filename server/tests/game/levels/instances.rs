//! Layers that share a level, and layers that go.

use npcgrid::{Changes, Goal, Ground, InputError, Link, State, TerrainError};

use super::site::Site;
use crate::stage::map;

#[test]
fn instances_of_a_large_map_count_once_against_the_limit_on_tiles() {
    // Each has 1,024 tiles, and 256 copies would fill the limit.
    let (server, map) =
        (&mut Site::new("", 0.0).server, map(2048, 2048, |x, y| x % 9 + y % 9 == 0));
    for layer in 0..1000 {
        server.set_map(layer, &map).unwrap();
        server.copy_layer(layer, 1000 + layer).unwrap();
    }
    for layer in 1000..1999 {
        server.paint(layer, [[1.0, 1.0], [2.0, 2.0]], Ground::Blocked).unwrap();
    }
    let grounds = [7, 1007, 1999].map(|layer| server.ground_at(layer, [1.5, 1.5]).unwrap());
    assert_eq!(grounds, [Ground::Open, Ground::Blocked, Ground::Open]);
}

#[test]
fn a_layer_goes_with_its_entities_its_links_and_its_walls() {
    let mut site = Site::new("", 0.5);
    site.lay(1, &["....#....."; 10]);
    site.link(5, Link::new((0, [30.0, 0.0, 0.0]), (1, [1.5, 1.5, 0.0])));
    let hero = site.spawn("hero", 1, [2.5, 8.5, 0.0]);
    let (inside, outside) =
        (site.spawn("wolf", 1, [8.5, 1.5, 0.0]), site.spawn("wolf", 0, [0.0; 3]));
    [inside, outside].into_iter().for_each(|id| site.changes.goal(id, Goal::Entity(hero)));
    site.run(0.3);

    assert_eq!(site.server.remove_layer(1), [hero, inside]);
    assert_eq!(site.server.orders().len(), 1);
    assert_eq!(site.server.switch_link(5, false), Err(TerrainError::UnknownLink(5)));
    assert_eq!(site.server.ground_at(1, [4.5, 4.5]), Ok(Ground::Open));
    let mut late = Changes::new();
    late.update(hero, [0.0; 2]);
    assert_eq!(site.server.tick(0.05, &late), Err(InputError::UnknownId(hero)));

    site.places.retain(|&id, _| id == outside);
    site.run(2.0);
    assert_eq!(site.state(outside), State::Idle);
}
