//! The short cuts of a large world change nothing that a game can see.

use npcgrid::{Goal, Ground, Order, State};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::stage::{HUNGER, Point, Stage, distance, map};

/// Bones draw as hard from any distance.
const SCENT: &str = "[[influence]]\nfrom = 'bone'\nweight = 20.0\ndecay = 0.0\n";

fn point(random: &mut ChaCha8Rng, side: f64) -> Point {
    [(); 2].map(|()| f64::from(random.next_u32()) / f64::from(u32::MAX) * side)
}

/// Wolves with every kind of goal, among bones that draw them and a hero who runs.
fn meadow(rules: &str, has_pillars: bool) -> Stage {
    let (mut stage, mut random) = (Stage::new(rules, 0.2), ChaCha8Rng::seed_from_u64(3));
    if has_pillars {
        stage = stage.with_map(map(300, 300, |x, y| x % 30 < 3 && y % 30 < 3));
    }
    let hero = stage.spawn("hero", [100.0, 110.0]);
    for number in 0..160 {
        let (at, other) = (point(&mut random, 300.0), point(&mut random, 300.0));
        let goal = match number % 8 {
            _ if stage.is_solid(at) => continue,
            0 => Goal::None,
            1 => Goal::Entity(hero),
            2 => Goal::Heading([other[0] - 150.0, other[1] - 150.0]),
            3 => Goal::Point([at[0] + 5.0, at[1]]),
            4 => {
                stage.spawn("bone", at);
                continue;
            }
            _ => Goal::Point(other),
        };
        stage.wolf(at, goal);
    }
    stage
}

/// Ticks two stages from the same positions, with nobody on the second left to go by its cache.
fn tick_both(cached: &mut Stage, planned: &mut Stage) {
    planned.positions.clone_from(&cached.positions);
    // A new home has an NPC think afresh, and means nothing else to one with no leash.
    planned.orders.keys().for_each(|&id| planned.changes.home(id, [0.0; 2]));
    cached.tick();
    planned.tick();
}

fn are_alike(one: &Order, other: &Order) -> bool {
    (one.state, one.source, one.target) == (other.state, other.source, other.target)
        && distance(one.velocity, other.velocity) < 0.05
}

/// Calls `script` before each of so many `ticks`, and holds every order to one planned afresh.
#[track_caller]
fn assert_as_planned(rules: &str, ticks: u32, script: impl Fn(&mut Stage, u32)) {
    let [mut cached, mut planned] = [(); 2].map(|()| Stage::new(rules, 0.0));
    for tick in 0..ticks {
        script(&mut cached, tick);
        script(&mut planned, tick);
        tick_both(&mut cached, &mut planned);
        for (one, other) in cached.orders.values().zip(planned.orders.values()) {
            assert!(are_alike(one, other), "on tick {tick}: {one:?}, but {other:?}");
        }
    }
}

#[test]
fn an_npc_goes_by_its_cache_as_it_would_if_planned_on_every_tick() {
    for (mode, has_pillars) in
        [("near-far", false), ("near-far", true), ("exact", true), ("classic", false)]
    {
        let rules = format!("navigation.mode = '{mode}'\n{HUNGER}");
        let [mut cached, mut planned] = [(); 2].map(|()| meadow(&rules, has_pillars));
        let (hero, mut orders, mut same, mut close) =
            (*cached.positions.keys().next().unwrap(), 0, 0, 0);
        for _ in 0..300 {
            cached.walk(hero, [2.0, 0.0]);
            tick_both(&mut cached, &mut planned);
            for (one, other) in cached.orders.values().zip(planned.orders.values()) {
                orders += 1;
                same += u32::from(one == other);
                close += u32::from(are_alike(one, other));
            }
        }
        assert!(same < orders, "{mode}: a cache rounds otherwise, so none was used");
        // The rest have noticed a stall or a queue a little sooner or later.
        assert!(close > orders * 99 / 100, "{mode}, {has_pillars}: {close} of {orders}");
    }
}

#[test]
fn a_point_that_repels_goes_on_doing_so_in_a_field() {
    let rules = format!("{SCENT}[[influence]]\nwhen = 'goal'\nweight = -40.0\ndecay = 1.0");
    assert_as_planned(&rules, 40, |stage, tick| {
        if tick == 0 {
            stage.spawn("bone", [25.0, 0.0]);
            stage.wolf([0.0, 0.0], Goal::Point([0.0, -5.0]));
        }
    });
}

#[test]
fn an_entity_thousands_of_kilometres_off_is_not_taken_for_one_close_by() {
    assert_as_planned("", 20, |stage, tick| {
        if tick == 0 {
            let hero = stage.spawn("hero", [f64::from(1 << 22) + 50.0, 50.0]);
            stage.wolf([0.0, 0.0], Goal::Entity(hero));
        }
    });
}

#[test]
fn a_rest_between_short_trips_is_not_taken_for_being_stuck() {
    assert_as_planned(SCENT, 800, |stage, tick| {
        let wolf = 1;
        if tick == 0 {
            stage.wolf([0.0, 0.0], Goal::None);
            stage.spawn("bone", [10.0, 20.0]);
        }
        stage.changes.goal(wolf, Goal::Point([f64::from(tick / 39), 0.0]));
    });
}

#[test]
fn an_npc_that_cannot_move_lets_go_of_a_goal_that_despawns() {
    for ticks in 20..25 {
        let mut stage = Stage::new("navigation.mode = 'classic'\n[kinds.turret]\nspeed = 0.0", 0.0);
        let (hero, turret) = (stage.spawn("hero", [10.0, 0.0]), stage.spawn("turret", [0.0, 0.0]));
        stage.changes.goal(turret, Goal::Entity(hero));
        (0..ticks).for_each(|_| stage.tick());
        assert_eq!(stage.orders[&turret].target, Some(hero));
        stage.despawn(hero);
        stage.tick();
        // The newcomer takes the place in memory that the hero had.
        stage.spawn("bone", [0.0, 10.0]);
        stage.run_with(1.0, |stage| assert_eq!(stage.orders[&turret].target, None, "{ticks}"));
    }
}

#[test]
fn an_npc_that_the_field_led_to_a_player_stops_naming_one_who_despawns() {
    for metres in [10.0, 11.0, 12.0] {
        let mut stage = Stage::new(HUNGER, 0.0);
        let (hero, wolf) = (stage.spawn("hero", [metres, 0.0]), stage.spawn("wolf", [0.0, 0.0]));
        stage.spawn("bone", [25.0, 0.0]);
        stage.within(3.0, |stage| stage.orders[&wolf].target == Some(hero));
        stage.despawn(hero);
        stage.tick();
        assert_eq!(stage.orders[&wolf].target, None, "from {metres} m");
    }
}

#[test]
fn whatever_concerns_an_npc_under_way_tells_on_the_same_tick() {
    type Event = fn(&mut Stage, [u64; 2]);
    let events: [(&str, Event); 5] = [
        ("a new goal", |stage, [wolf, _]| stage.changes.goal(wolf, Goal::Point([1.0, 20.5]))),
        ("a despawn", |stage, [_, hero]| stage.despawn(hero)),
        ("a new layer", |stage, [_, hero]| stage.changes.layer(hero, 1)),
        ("a wall", |stage, [wolf, _]| {
            let column = stage.at(wolf)[0] as u32 + 1;
            stage.positions.insert(wolf, [f64::from(column) - 0.31, 20.5]);
            stage.edit([column, 0], [1, 40], Ground::Blocked);
        }),
        ("a shove", |stage, [wolf, _]| _ = stage.positions.insert(wolf, [stage.at(wolf)[0], 14.5])),
    ];
    for ((name, event), ticks) in events.into_iter().flat_map(|it| (40..45).map(move |n| (it, n))) {
        let beside = |x, y| y == 14 && x > 0;
        let mut stage = Stage::new("", 0.0).with_map(map(70, 40, beside));
        let hero = stage.spawn("hero", [60.5, 20.5]);
        let wolf = stage.wolf([5.5, 20.5], Goal::Entity(hero));
        (0..ticks).for_each(|_| stage.tick());
        assert!(stage.velocity(wolf)[0] > 4.9);
        event(&mut stage, [wolf, hero]);
        stage.changes.update(wolf, stage.at(wolf));
        let order = stage.server.tick(stage.dt, &stage.changes).unwrap()[0];
        assert!(order.velocity[0] < 4.0, "{name} after {ticks} ticks: {order:?}");
    }
}

#[test]
fn a_wall_that_is_built_in_the_open_stops_an_npc_however_long_the_tick() {
    let mut stage = Stage::new("", 0.0).with_map(map(300, 40, |_, _| false));
    stage.server.fill_terrain(0, Ground::Open);
    let wolf = stage.wolf([5.5, 20.5], Goal::Heading([1.0, 0.0]));
    stage.run(1.0);
    stage.edit([100, 0], [1, 40], Ground::Blocked);
    stage.changes.update(wolf, stage.at(wolf));
    let order = stage.server.tick(30.0, &stage.changes).unwrap()[0];
    assert!(stage.at(wolf)[0] + 30.0 * order.velocity[0] < 100.0, "{order:?}");
}

#[test]
fn an_npc_that_stands_answers_a_shove_and_a_passer_by_at_once() {
    let mut stage = Stage::new("", 0.0);
    let wolf = stage.wolf([0.0, 0.0], Goal::Point([1.0, 0.0]));
    stage.run(3.0);
    assert_eq!(stage.state(wolf), State::Arrived);
    stage.positions.insert(wolf, [3.0, 0.0]);
    stage.tick();
    assert!(stage.velocity(wolf)[0] < -4.0);
    let hero = stage.spawn("hero", [1.0, -15.0]);
    stage.run_with(6.0, |stage| {
        stage.walk(hero, [0.0, 4.0]);
        assert!(stage.apart(wolf, hero) > 0.45);
    });
}

#[test]
fn a_world_large_enough_to_be_reordered_keeps_each_npc_its_goal_and_its_row() {
    let (mut stage, mut random) = (Stage::new("", 0.0), ChaCha8Rng::seed_from_u64(4));
    let mut trips = Vec::from_iter((0..2600).map(|_| {
        let (start, [x, y]) = (point(&mut random, 2000.0), point(&mut random, 24.0));
        let goal = [start[0] + x - 12.0, start[1] + y - 12.0];
        (stage.wolf(start, Goal::Point(goal)), goal)
    }));
    let mut gone = None;
    for tick in 0..100 {
        stage.tick();
        let rows = stage.server.orders().iter().map(|order| order.id);
        assert!(rows.eq(trips.iter().map(|&(id, _)| id)), "on tick {tick}");
        assert!(stage.server.orders().iter().all(|it| stage.server.order(it.id) == Some(it)));
        assert_eq!(gone.and_then(|id| stage.server.order(id)), None);
        if tick % 3 == 0 {
            let (id, _) = trips.swap_remove(random.next_u32() as usize % trips.len());
            stage.despawn(id);
            gone = Some(id);
        }
    }
    assert!(trips.iter().all(|&(id, goal)| distance(stage.at(id), goal) < 1.0));
}
