//! Goals of each sort, arrival, leashes, layers and teleports.

use npcgrid::{Goal, Source, State};

use crate::stage::{DELAYS, HUNGER, Point, Reversals, Stage, distance, map};

fn chase(origin: f64, unit: f64, delay: f64) -> Vec<Point> {
    let rest = format!("world.unit = {unit}\n[kinds.hound]\n{}", HUNGER.replace("wolf", "hound"));
    let mut stage = Stage::new(&rest, delay);
    let place = |point: Point| point.map(|metres| (origin + metres) * unit);
    let (hound, hero) =
        (stage.spawn("hound", place([3.0, 4.0])), stage.spawn("hero", place([25.0, 9.0])));
    stage.changes.goal(hound, Goal::Entity(hero));
    for bone in 0..20 {
        stage.spawn("bone", place([f64::from(bone) * 3.0, 30.0 + f64::from(bone % 4)]));
    }
    let mut path = Vec::new();
    stage.run_with(10.0, |stage| {
        stage.walk(hero, [3.0 * unit, if stage.now < 4.0 { unit } else { -2.0 * unit }]);
        path.push(stage.at(hound).map(|at| at / unit - origin));
    });
    path
}

#[test]
fn a_chase_is_the_same_far_from_the_origin_and_in_other_units() {
    for delay in DELAYS {
        let home = chase(0.0, 1.0, delay);
        assert!(distance(home[0], home[199]) > 40.0);
        for (origin, unit) in [(1e6, 1.0), (-5e7, 1.0), (0.0, 32.0)] {
            for (a, b) in home.iter().zip(chase(origin, unit, delay)) {
                assert!(distance(*a, b) < 0.01, "{a:?} against {b:?} at {origin}, {unit}");
            }
        }
    }
}

#[test]
fn a_quick_npc_stops_at_a_close_goal_without_turning_back() {
    for (delay, dt) in
        DELAYS.into_iter().flat_map(|delay| [0.016, 0.05, 0.25].map(|dt| (delay, dt)))
    {
        let mut stage = Stage::new("[kinds.hare]\nspeed = 6.0", delay);
        stage.dt = dt;
        let hare = stage.npc("hare", [0.0, 0.0], Goal::Point([1.8, 2.4]));
        let mut reversals = Reversals::default();
        stage.within(1.0, |stage| {
            reversals.note(stage.velocity(hare));
            stage.state(hare) == State::Arrived
        });
        stage.run_with(2.0, |stage| {
            assert_eq!((stage.state(hare), stage.speed(hare)), (State::Arrived, 0.0));
        });
        assert!(reversals.count == 0 && distance(stage.at(hare), [1.8, 2.4]) < 0.06);
    }
}

#[test]
fn a_teleport_drops_the_old_advice_and_route_and_those_on_their_way() {
    for delay in [0.5, 1.0] {
        let mut stage = Stage::new(HUNGER, delay).with_map(map(600, 40, |x, y| x == 30 && y < 35));
        let wolf = stage.wolf([10.5, 10.5], Goal::Point([50.5, 10.5]));
        let bone = stage.spawn("bone", [5.5, 30.5]);
        stage.run(delay + 0.6);
        let before = stage.server.inspect(wolf).unwrap();
        assert!(before.near == [bone] && !before.route.is_empty());

        stage.positions.insert(wolf, [510.5, 10.5]);
        stage.run_with(delay + 1.0, |stage| {
            let after = stage.server.inspect(wolf).unwrap();
            assert_eq!((after.advice_age, after.field), (None, [0.0; 2]));
            assert!(after.route.iter().all(|waypoint| waypoint[1] < 20.0), "{:?}", after.route);
            assert!(stage.velocity(wolf)[0] < -2.0);
        });
    }
}

#[test]
fn a_heading_is_followed_bent_by_influences_and_slid_along_walls() {
    let mut stage = Stage::new(HUNGER, 0.0).with_map(map(100, 100, |_, y| y == 60));
    let wolf = stage.wolf([10.0, 10.0], Goal::Heading([0.0, 123.0]));
    stage.run(1.0);
    assert_eq!(stage.velocity(wolf), [0.0, 5.0]);
    let bone = stage.spawn("bone", [14.0, 25.0]);
    stage.within(2.0, |stage| stage.velocity(wolf)[0] > 0.3);
    stage.despawn(bone);
    stage.changes.goal(wolf, Goal::Heading([1.0, 1.0]));
    stage.run(13.0);
    assert!(stage.at(wolf)[1] > 59.6 && stage.velocity(wolf)[0] > 4.9);
    stage.changes.goal(wolf, Goal::Heading([0.0, 0.0]));
    stage.tick();
    assert_eq!((stage.state(wolf), stage.speed(wolf)), (State::Idle, 0.0));
}

#[test]
fn nothing_is_felt_across_layers_and_each_has_its_own_walls() {
    let mut stage = Stage::new(HUNGER, 0.5);
    stage.server.set_map(7, &map(40, 40, |x, _| x == 15)).unwrap();
    let (free, hero) = (stage.spawn("wolf", [10.5, 10.5]), stage.spawn("hero", [30.5, 10.5]));
    let hunter = stage.wolf([10.5, 20.5], Goal::Entity(hero));
    stage.run(0.8);
    assert!(stage.speed(free) > 4.9 && stage.orders[&hunter].target == Some(hero));

    stage.changes.layer(hero, 7);
    stage.run_with(2.0, |stage| assert_eq!(stage.state(hunter), State::Unreachable));
    assert_eq!((stage.speed(free), stage.orders[&free].source), (0.0, Source::Local));

    stage.changes.layer(hunter, 7);
    stage.run(2.0);
    assert!(stage.at(hunter)[0] < 15.0 && stage.state(hunter) == State::Unreachable);
    stage.changes.layer(hunter, 0);
    stage.changes.layer(hero, 0);
    stage.arrives_within(5.0, hunter);
}

#[test]
fn a_goal_ends_with_its_entity_even_if_the_id_is_reused_at_once() {
    let mut stage = Stage::new("", 0.0);
    let hero = stage.spawn("hero", [30.0, 0.0]);
    let wolf = stage.wolf([0.0, 0.0], Goal::Entity(hero));
    stage.run(1.0);
    stage.changes.despawn(hero);
    stage.changes.spawn(hero, stage.server.kind("hero").unwrap(), [30.0, 0.0]);
    for _ in 0..3 {
        stage.tick();
        assert_eq!((stage.state(wolf), stage.orders[&wolf].target), (State::Idle, None));
        stage.spawn("hero", [0.0, 30.0]);
    }
}

#[test]
fn a_goal_on_another_layer_ends_with_its_entity_too() {
    let mut stage = Stage::new("", 0.0);
    let hero = stage.spawn("hero", [30.0, 0.0]);
    stage.changes.layer(hero, 1);
    let wolf = stage.wolf([0.0, 0.0], Goal::Entity(hero));
    stage.run(0.3);
    stage.despawn(hero);
    // One of these is given the hero's slot.
    stage.run_with(2.0, |stage| _ = stage.spawn("hero", [0.0, 30.0]));
    assert_eq!((stage.state(wolf), stage.at(wolf)), (State::Idle, [0.0, 0.0]));
}

#[test]
fn a_goal_that_is_set_again_and_again_is_still_routed_to() {
    let dead_end =
        |x, y| (x == 40 && (20..=80).contains(&y)) || (y % 60 == 20 && (10..=40).contains(&x));
    for (delay, ticks_between) in [(0.5, 1), (0.5, 10), (1.0, 40)] {
        let mut stage = Stage::new("", delay).with_map(map(300, 100, dead_end));
        let wolf = stage.wolf([36.0, 50.0], Goal::None);
        let mut ticks = 0;
        stage.within(25.0, |stage| {
            if ticks % ticks_between == 0 {
                stage.changes.goal(wolf, Goal::Point([70.0 + 5.0 * stage.now, 50.0]));
            }
            ticks += 1;
            stage.at(wolf)[0] > 41.0
        });
    }
}

#[test]
fn a_goal_that_brushes_a_wall_keeps_its_route_and_the_route_ends_with_the_goal() {
    let walls = |x, y| (x == 20 && y < 35) || x == 30;
    let mut stage = Stage::new("", 1.0).with_map(map(40, 40, walls));
    let hero = stage.spawn("hero", [29.9, 5.5]);
    let wolf = stage.wolf([15.5, 5.5], Goal::Entity(hero));
    stage.run_with(6.0, |stage| {
        stage.positions.insert(hero, [if stage.now % 1.0 < 0.3 { 30.02 } else { 29.9 }, 5.5]);
        assert_ne!(stage.state(wolf), State::Unreachable);
    });
    assert!(stage.at(wolf)[1] > 25.0 && !stage.server.inspect(wolf).unwrap().route.is_empty());
    stage.despawn(hero);
    stage.tick();
    assert!(stage.server.inspect(wolf).unwrap().route.is_empty());
}

#[test]
fn a_heading_that_clears_a_corner_by_its_centre_alone_gets_past() {
    for (y, dt) in [10.01, 10.25, 10.75, 10.99].into_iter().flat_map(|y| [(y, 0.05), (y, 0.25)]) {
        for heading in [[1.0, 0.0], [1.0, 0.001], [1.0, -0.001]] {
            let mut stage = Stage::new("", 0.0).with_map(map(40, 21, |x, y| x == 20 && y != 10));
            stage.dt = dt;
            let wolf = stage.wolf([15.0, y], Goal::Heading(heading));
            stage.within(2.5, |stage| stage.at(wolf)[0] > 22.0);
        }
    }
}
