//! What an advisor is shown of grounds and storeys, and where its places land.

use npcgrid::State;
use npcgrid_guest::{Glimpse, Step, Vec2};

use super::{Brain, OGRE, read, stage};
use crate::levels::site::{Block, Site, distance, hall};
use crate::stage::KINDS;

fn site(cell: f64) -> (Site, Brain) {
    let world = format!(
        "world = {{ up = 'z', cell = {cell} }}
         grounds.moat = {{ blocks = 'feet' }}
         grounds.ford = {{ blocks = 'feet', open_to = 'ogre' }}
         grounds.hedge = {{ blocks = 'sight' }}"
    );
    let (stage, brain) = stage(&format!("{OGRE}{world}"));
    let mut site = Site::with(&format!("{world}\nkinds.ogre = {{}}\n{KINDS}"), 0.0);
    site.server = stage.server;
    (site, brain)
}

/// Whether the square metre at `[x, y]` is solid and opaque, given where the first NPC is.
fn square(glimpse: &Glimpse, [left, top, _]: [f64; 3], [x, y]: [i32; 2]) -> [bool; 2] {
    let me = glimpse.entities[0].position;
    let (x, y) = (x + me.x as i32 - left as i32, y + me.y as i32 - top as i32);
    [glimpse.ground.is_solid(x, y), glimpse.ground.is_opaque(x, y)]
}

#[test]
fn the_ground_is_in_square_metres_at_any_cell_size_and_tells_sight_from_feet() {
    for cell in [0.1, 0.25, 1.0, 2.0] {
        let (mut site, brain) = site(cell);
        let grounds = ["moat", "ford", "hedge"].map(|name| site.server.ground(name).unwrap());
        for (x, ground) in [4.0, 8.0, 12.0, 16.0]
            .into_iter()
            .zip(grounds.into_iter().chain([npcgrid::Ground::Blocked]))
        {
            site.server.paint(0, [[x, 2.0], [x + cell, 6.0]], ground).unwrap();
        }
        let ogre = site.spawn("ogre", 0, [1.5, 1.5, 0.0]);
        site.tick();
        let job = brain.last_job();
        for (x, y) in (0..20).flat_map(|x| (0..8).map(move |y| (x, y))) {
            let is_in = |left| (2..6).contains(&y) && x >= left && f64::from(x - left) < cell;
            let expected = [is_in(4) || is_in(16), is_in(12) || is_in(16)];
            assert_eq!(square(&read(&job), site.at(ogre), [x, y]), expected, "{cell}: {x} {y}");
        }
    }
}

#[test]
fn a_glimpse_shows_its_own_storey_and_how_high_everyone_is() {
    let (mut site, brain) = site(0.25);
    let walls =
        [Block::wall([22.25, 5.0, 22.5, 9.0], 0.0), Block::wall([26.0, 5.0, 27.0, 9.0], 4.0)];
    site.build(0, &[&hall()[..], &walls].concat());
    let ogres = [0.0, 4.0].map(|height| site.spawn("ogre", 0, [24.5, 12.5, height]));
    site.spawn("hero", 0, [24.5, 15.5, 4.0]);
    site.run(0.1);
    let jobs = brain.jobs();
    let [below, above] = [0, 1].map(|number| read(&jobs[number]));
    let (open, wall, edge) = ([false; 2], [true; 2], [true, false]);
    for (place, expected) in [
        ([22, 7], [wall, open]),
        ([26, 7], [open, wall]),
        ([20, 15], [open, open]),
        ([17, 15], [open, edge]),
        ([12, 1], [open, open]),
        ([31, 15], [edge, edge]),
    ] {
        let shown = [&below, &above].map(|glimpse| square(glimpse, site.at(ogres[0]), place));
        assert_eq!(shown, expected, "{place:?}");
    }
    let hero = |glimpse: &Glimpse| {
        let (number, hero) = glimpse.players().next().unwrap();
        (hero.height, hero.is_seen, glimpse.sees(0, number))
    };
    assert_eq!([hero(&below), hero(&above)], [(4.0, false, false), (0.0, true, true)]);
}

#[test]
fn a_place_is_on_the_npcs_storey_and_layer_unless_it_is_where_another_stands() {
    for (start, place, end) in [
        ([24.0, 12.0, 4.0], [28.0, 4.0], [28.0, 4.0, 4.0]),
        ([24.0, 12.0, 0.0], [28.0, 4.0], [28.0, 4.0, 0.0]),
        ([4.0, 8.0, 0.0], [15.25, 1.5], [15.25, 1.5, 2.75]),
        ([24.0, 12.0, 0.0], [27.0, 17.0], [27.0, 17.0, 4.0]),
    ] {
        let (mut site, brain) = site(0.5);
        site.build(3, &hall());
        let ogre = site.spawn("ogre", 3, start);
        site.spawn("bone", 3, [27.0, 17.0, 4.0]);
        brain.think(move |glimpse| {
            let bone = glimpse.others().next().unwrap().1.position;
            Step::go_to(bone + Vec2::new(place[0] - 27.0, place[1] - 17.0), 0.0)
        });
        site.until(15.0, ogre, State::Arrived);
        assert!(distance(site.at(ogre), end) < 0.3, "{:?} is not {end:?}", site.at(ogre));
    }
}
