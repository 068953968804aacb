//! Routes over links, within a layer and between layers.

use super::levels::{patches, ramps, square};
use super::maps::noise;
use super::oracle::Node;
use super::*;
use crate::position::{Height, Layer};
use crate::terrain::{Level, PlacedLink};

fn at(layer: Layer, x: i32, y: i32) -> Node {
    (layer, Cell::new(x, y), Height(0))
}

fn hall(width: u32, height: u32) -> Level {
    (&Map::from_fn(width, height, |_, _| Ground::Open).unwrap()).into()
}

impl Rig {
    /// With cells of one metre, a link between the middles of two.
    fn join(&mut self, link: u64, ends: [Node; 2], is_two_way: bool) {
        let middle = |(layer, cell, _): Node| self.centre(cell).on(layer);
        self.link(link, ends.map(middle), 1.0, is_two_way);
    }
}

#[test]
fn routes_over_links_cost_no_more_than_dijkstra_s() {
    let mut counts = [0; 2];
    for seed in 0..48 {
        let dice = &mut Dice::new(seed);
        let (mut rig, layers) = (Rig::with_grounds(0.5, 0.3), 1 + dice.below(7));
        for layer in 0..layers as Layer {
            let level = match dice.below(4) {
                0 => ramps(0.5, &noise(70, 200, dice), 20, 2),
                1 => (&noise(70, 380, dice)).into(),
                _ => (&patches(70, 25, 3, dice)).into(),
            };
            rig.set_level(layer, &level);
        }
        let place =
            |rig: &Rig, dice: &mut Dice| rig.room(dice.below(layers) as Layer, square(70), dice);
        for link in 0..dice.below(5 * layers) {
            let ends = [(); 2].map(|()| rig.position(place(&rig, dice)));
            rig.link(link.into(), ends, dice.below(40) as f32, dice.below(2) == 0);
        }
        let [goal, starts @ ..] = [(); 7].map(|()| place(&rig, dice));
        for share in rig.shares(&starts, goal) {
            assert!(share.is_none_or(|share| share < 1.02), "seed {seed}: {share:?}");
            counts[usize::from(share.is_none())] += 1;
        }
    }
    assert!(counts[0] > 100 && counts[1] > 30, "{counts:?}");
}

#[test]
fn a_chain_of_any_length_is_followed_through_layers_with_and_without_walls() {
    for (count, has_walls) in [(3, false), (30, true), (40, false), (70, true)] {
        let mut rig = Rig::with_grounds(1.0, 0.3);
        for layer in 0..count {
            if has_walls {
                rig.set_level(layer, &hall(30, 9));
            }
            rig.join(layer.into(), [at(layer, 22, 4), at(layer + 1, 2, 4)], false);
        }
        let (start, goal) = (at(0, 2, 4), at(count, 2, 4));
        let cost = rig.journey(start, goal).unwrap();
        assert!((cost - 21.0 * f64::from(count)).abs() < 0.01, "{count}: {cost}");
        let jobs = rig.job_count;
        assert_eq!((rig.journey(goal, start), rig.job_count), (Err(Heard::Unreachable), jobs));
    }
}

#[test]
fn itineraries_take_a_teleporter_and_lead_to_links_beyond_their_window() {
    let mut rig = Rig::with_grounds(1.0, 0.3);
    rig.set_level(0, &hall(2000, 2000));
    rig.join(1, [at(0, 700, 100), at(0, 1900, 1500)], false);
    rig.join(2, [at(0, 1900, 1000), at(1, 0, 0)], false);
    rig.join(3, [at(1, 9000, 0), at(2, 0, 0)], false);
    for (goal, expected) in
        [(at(0, 1900, 1900), 1001.0), (at(1, 0, 700), 1802.0), (at(2, 30, 40), 10_153.0)]
    {
        let share = rig.journey(at(0, 100, 100), goal).unwrap() / expected;
        assert!((0.999..1.02).contains(&share), "{goal:?}: {share}");
    }
    rig.wall_in(Cell::new(1900, 1000), 3);
    assert_eq!(rig.journey(at(0, 100, 100), at(1, 0, 700)), Err(Heard::Unreachable));
}

#[test]
fn a_hub_s_thousands_of_instances_share_their_maps_and_leave_nothing_behind() {
    let (mut rig, level, count) = (Rig::with_grounds(1.0, 0.3), hall(30, 9), 3000);
    let door = |layer: Layer| at(0, i32::from(layer % 60) * 5, i32::from(layer / 60) * 5);
    rig.set_level(0, &hall(300, 300));
    for layer in 1..=count {
        rig.set_level(layer, &level);
        rig.join(layer.into(), [door(layer), at(layer, 2, 4)], true);
    }
    for (from, to) in [(1, 2), (61, 2941), (3000, 60)] {
        let walk = rig.position(door(from)).distance(rig.position(door(to)));
        let cost = rig.journey(at(from, 12, 4), at(to, 22, 4)).unwrap();
        assert!((cost - f64::from(walk) - 32.0).abs() < 0.01, "{cost}");
    }
    assert!(
        rig.job_count == 3 && rig.work < 2_000_000,
        "{} jobs, work {}",
        rig.job_count,
        rig.work
    );
    assert!(matches!(rig.router.maps.clearance.kept(), [7, 2, _]));
    for layer in 0..=count {
        rig.set_level(layer, &crate::terrain::Tiles::flat(Ground::Open).into());
    }
    assert_eq!(rig.router.maps.clearance.kept(), [0; 3]);
}

#[test]
fn of_a_hub_s_many_ways_through_other_layers_the_nearest_are_tried() {
    let (mut rig, level) = (Rig::with_grounds(1.0, 0.3), hall(30, 9));
    rig.set_level(0, &hall(300, 300));
    rig.fill(Cell::new(0, 280), 300, 1, Ground::Blocked);
    for layer in 1..=500 {
        let (x, y) =
            (i32::from(layer % 50) * 5, if layer == 444 { 278 } else { i32::from(layer / 50) * 5 });
        rig.set_level(layer, &level);
        rig.join(2 * u64::from(layer), [at(0, x, y), at(layer, 2, 4)], false);
        rig.join(2 * u64::from(layer) + 1, [at(layer, 22, 4), at(0, x, y + 4)], false);
    }
    assert_eq!(rig.journey(at(0, 220, 268), at(0, 220, 292)).map(f64::round), Ok(42.0));
    assert_eq!(rig.journey(at(0, 220, 292), at(0, 220, 268)), Err(Heard::Unreachable));
}

#[test]
fn of_more_links_than_a_job_holds_the_nearest_are_taken() {
    let mut rig = Rig::with_grounds(1.0, 0.3);
    let fences =
        Map::from_fn(400, 100, |x, _| if x % 4 == 2 { Ground::Blocked } else { Ground::Open });
    rig.set_level(0, &(&fences.unwrap()).into());
    for (link, Cell { x, y }) in (0..).zip(square(100).cells().filter(|cell| cell.y % 2 == 0)) {
        rig.join(link, [at(0, 4 * x + 1, y), at(0, 4 * x + 3, y)], true);
    }
    assert_eq!(rig.journey(at(0, 200, 50), at(0, 240, 50)).map(f64::round), Ok(30.0));
    assert_ne!(rig.journey(at(0, 0, 50), at(0, 396, 50)), Err(Heard::Unreachable));
}

#[test]
fn a_link_that_changes_while_a_job_is_away_is_planned_for_again() {
    for was_on in [true, false] {
        let mut rig = Rig::with_grounds(1.0, 0.3);
        rig.set_level(0, &hall(60, 20));
        rig.fill(Cell::new(30, 0), 1, 20, Ground::Blocked);
        rig.join(1, [at(0, 28, 5), at(0, 32, 5)], false);
        let switch = |rig: &mut Rig, is_on| {
            let link = PlacedLink { is_on, ..rig.terrain.links().get(1).unwrap().clone() };
            rig.terrain.set_link(link).unwrap();
            rig.router.link_changed([0; 2]);
        };
        switch(&mut rig, was_on);
        rig.request(0, rig.centre(Cell::new(2, 2)), rig.centre(Cell::new(50, 2)));
        let job = rig.dispatch().remove(0);
        let advice = rig.advise(&job);
        switch(&mut rig, !was_on);
        rig.deliver(&job, advice);
        let heard = rig.settle(1).remove(0);
        assert!(if was_on {
            heard == Heard::Unreachable
        } else {
            matches!(heard, Heard::Route(_))
        });
    }
}

#[test]
fn a_job_s_views_are_in_square_metres_and_cover_each_of_its_layers() {
    let mut rig = Rig::with_grounds(4.0, 0.3);
    (0..2).for_each(|layer| rig.set_level(layer, &hall(60, 60)));
    let [start, from, to, goal] =
        [at(0, 5, 5), at(0, 9, 9), at(1, 5, 5), at(1, 50, 40)].map(|it| rig.position(it));
    rig.link(1, [from, to], 1.0, false);
    rig.request(0, start, goal);
    let views = &rig.dispatch()[0].views;
    for layer in 0..2 {
        assert!(
            views.iter().any(|it| it.layer == layer && it.ground.contains(Cell::new(239, 239)))
        );
    }
    let giving_away = |square| {
        Vec::from_iter(views.iter().filter(|it| it.bodies.contains(square)).map(|it| it.layer))
    };
    assert_eq!([goal.square(), Cell::new(50, 40)].map(giving_away), [vec![1], vec![]]);
}
