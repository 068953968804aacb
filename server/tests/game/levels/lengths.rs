//! The length of a way, which a game asks on one tick and is told on a later one.

use npcgrid::{Ground, InputError, Link, Map, Way};

use super::site::{Point3, Site, hall};
use crate::stage::{DELAYS, map};

fn ask(site: &mut Site, id: u64, from: (u16, Point3), to: (u16, Point3)) {
    site.changes.measure_way(id, site.server.kind("wolf").unwrap(), from, to);
}

/// All that is answered within so many seconds, by rising id.
fn answers(site: &mut Site, seconds: u32) -> Vec<(u64, Way)> {
    let mut all = Vec::new();
    for _ in 0..20 * seconds {
        site.tick();
        all.extend(site.server.way_lengths().iter().map(|it| (it.id, it.way)));
    }
    all.sort_by_key(|&(id, _)| id);
    all
}

#[track_caller]
fn assert_found(way: Way, expected: [f64; 2], share: f64) {
    let Way::Found { length, cost } = way else { panic!("{way:?}") };
    let is_near = |(it, expected): (f64, f64)| (it / expected - 1.0).abs() <= share;
    assert!([length, cost].into_iter().zip(expected).all(is_near), "{way:?} for {expected:?}");
}

#[test]
fn a_way_is_measured_in_world_units_with_its_grounds_and_its_links() {
    for delay in DELAYS {
        let world = "unit = 10\n[grounds.mud]\nsymbol = '~'\ncost = 4";
        let mut site = Site::new(world, delay);
        site.lay(0, &["....~~~.....#..."; 3]);
        site.link(1, Link::new((0, [115.0, 15.0, 0.0]), (7, [0.0, 0.0, 0.0])).cost(25.0));
        let start = (0, [12.0, 15.0, 0.0]);
        ask(&mut site, 1, start, (0, [97.0, 15.0, 0.0]));
        ask(&mut site, 2, start, (7, [300.0, 400.0, 0.0]));
        ask(&mut site, 3, start, (0, [145.0, 15.0, 0.0]));
        ask(&mut site, 4, (7, [0.0; 3]), start);
        ask(&mut site, 5, (9, [0.0; 3]), (9, [30.0, 40.0, 0.0]));
        let [(1, mud), (2, link), (3, walled), (4, back), (5, open)] = answers(&mut site, 8)[..]
        else {
            panic!()
        };
        assert_found(mud, [85.0, 175.0], 0.001);
        assert_found(link, [603.0, 718.0], 0.001);
        assert_found(open, [50.0; 2], 0.001);
        assert_eq!([walled, back], [Way::Unreachable; 2]);
    }
}

#[test]
fn a_way_upstairs_goes_by_the_stair() {
    let mut site = Site::new("cell = 0.25", 0.1);
    site.build(0, &hall());
    ask(&mut site, 1, (0, [25.0, 3.5, 0.0]), (0, [25.0, 2.5, 4.0]));
    // Back to where the stair is low enough to step onto, at x = 11.5, and up it.
    assert_found(answers(&mut site, 2)[0].1, [28.2; 2], 0.03);
}

#[test]
fn a_way_of_many_legs_is_added_up() {
    let mut site = Site::new("", 0.0);
    site.server.set_map(0, &map(1500, 1500, |x, y| x == 750 && y < 1100)).unwrap();
    ask(&mut site, 1, (0, [0.5, 100.5, 0.0]), (0, [1499.5, 100.5, 0.0]));
    assert_found(answers(&mut site, 5)[0].1, [2500.0; 2], 0.01);
}

#[test]
fn every_query_of_a_flood_gets_one_answer_and_equal_games_get_equal_ones() {
    let play = || {
        let mut site = Site::new("", 0.1);
        site.server.set_map(0, &Map::from_fn(60, 60, |_, _| Ground::Open).unwrap()).unwrap();
        for id in 0..5000 {
            let [x, y] = [id % 60, id % 7].map(|cell| cell as f64 + 0.5);
            ask(&mut site, id, (0, [x, 30.5, 0.0]), (0, [0.5, y, 0.0]));
        }
        answers(&mut site, 4)
    };
    let all = play();
    assert!(all.iter().map(|&(id, _)| id).eq(0..5000) && all == play());
    assert!(all.iter().all(|&(id, way)| (way == Way::Failed) == (id >= 4096)));
}

#[test]
fn a_faulty_query_refuses_its_whole_tick() {
    let mut site = Site::new("", 0.0);
    ask(&mut site, 1, (0, [0.0; 3]), (0, [1.0; 3]));
    ask(&mut site, 2, (0, [0.0; 3]), (0, [f64::NAN, 0.0, 0.0]));
    assert_eq!(site.server.tick(0.05, &site.changes).err(), Some(InputError::WayEnd(2)));
    site.changes.clear();
    assert_eq!(answers(&mut site, 1), []);
}
