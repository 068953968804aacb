//! Faulty reports from a game.

use npcgrid::{Changes, Gear, Goal, Map, Server, State};

use crate::stage::{HUNGER, Stage};

const WOLF: u64 = 1;
const HERO: u64 = 2;
const BONE: u64 = 3;

fn stage() -> Stage {
    let mut stage = Stage::new(HUNGER, 0.2);
    stage.spawn("wolf", [0.0, 0.0]);
    stage.spawn("hero", [20.0, 5.0]);
    stage.spawn("bone", [5.0, 9.0]);
    stage.run(0.5);
    stage
}

#[test]
fn each_fault_is_named_and_nothing_of_its_batch_is_applied() {
    let (mut spoilt, mut clean) = (stage(), stage());
    let wolf = spoilt.server.kind("wolf").unwrap();
    let other = Stage::new("tags = 'odd'\n[kinds.a]\n[kinds.b]", 0.0).server;
    let (foreign_kind, foreign_tag) = (other.kind("wolf").unwrap(), other.tag("odd").unwrap());
    type Fault<'a> = &'a dyn Fn(&mut Changes);
    let faults: [(Fault, &str); 17] = [
        (&|c| c.update(WOLF, [f64::NAN, 0.0]), "entity 1 was given the coordinates [NaN, 0.0]"),
        (&|c| c.update(WOLF, [0.0, 2e9]), "within 1000000000 metres"),
        (&|c| c.spawn(9, wolf, [f64::INFINITY, 0.0]), "entity 9 was given the coordinates [inf"),
        (&|c| c.goal(WOLF, Goal::Point([0.0, f64::NAN])), "must be finite"),
        (&|c| c.goal(WOLF, Goal::Heading([f64::NAN, 1.0])), "must be finite"),
        (&|c| c.update(77, [0.0, 0.0]), "there is no entity with id 77"),
        (&|c| c.despawn(77), "there is no entity with id 77"),
        (&|c| c.despawn(BONE), "entity 3 is despawned twice in one tick"),
        (&|c| c.health(BONE, -1.0), "the health of entity 3 must be from 0 to 1"),
        (&|c| c.attacked_by(WOLF, 77), "there is no entity with id 77"),
        (&|c| c.spawn(HERO, wolf, [0.0, 0.0]), "an entity with id 2 exists already"),
        (&|c| c.spawn(8, wolf, [0.0, 0.0]), "an entity with id 8 exists already"),
        (&|c| c.goal(HERO, Goal::None), "entity 2 is not an NPC"),
        (&|c| c.goal(WOLF, Goal::Entity(WOLF)), "entity 1 cannot be its own goal"),
        (&|c| c.health(WOLF, 80.0), "the health of entity 1 must be from 0 to 1, not 80"),
        (&|c| c.spawn(9, foreign_kind, [0.0, 0.0]), "from other settings"),
        (&|c| c.tag(WOLF, foreign_tag, true), "from other settings"),
    ];
    let refuse = |server: &mut Server, dt: f64, fault: &dyn Fn(&mut Changes)| {
        let mut changes = Changes::new();
        changes.despawn(BONE);
        changes.spawn(8, wolf, [1.0, 1.0]);
        changes.update(HERO, [-50.0, 0.0]);
        changes.goal(WOLF, Goal::Point([9.0, -9.0]));
        fault(&mut changes);
        server.tick(dt, &changes).unwrap_err().to_string()
    };
    for (fault, cause) in faults {
        let message = refuse(&mut spoilt.server, 0.05, fault);
        assert!(message.contains(cause), "{message}");
        spoilt.tick();
        clean.tick();
        assert_eq!(spoilt.orders, clean.orders);
    }
    for dt in [-0.05, 61.0, f64::NAN, f64::INFINITY] {
        let message = refuse(&mut spoilt.server, dt, &|_| {});
        assert_eq!(message, format!("dt must be from 0 to 60 seconds, not {dt}"));
    }
    spoilt.run(1.0);
    clean.run(1.0);
    assert_eq!(spoilt.orders, clean.orders);
}

/// Two of each: wolves, orcs that fight in teams, deer that roam in packs, and heroes.
fn skirmish() -> Stage {
    let mut stage = Stage::new(
        &format!(
            "tags = 'odd'\nprediction.moves = ['jab']\n{HUNGER}\n[kinds.orc]\nbindings = true\n\
             [kinds.deer]\npack = {{ join_chance = 1.0 }}"
        ),
        0.2,
    );
    for (x, kind) in (0..).zip(["wolf", "orc", "deer", "hero"]) {
        for y in [0.0, 3.0] {
            stage.spawn(kind, [f64::from(4 * x), y]);
        }
    }
    stage.run(2.0);
    stage
}

#[test]
fn last_reports_on_an_entity_that_despawns_are_accepted_and_change_nothing() {
    for gone in 1..=8 {
        let (mut told, mut untold) = (skirmish(), skirmish());
        let (odd, changes) = (told.server.tag("odd").unwrap(), &mut told.changes);
        changes.update(gone, [500.0, 500.0]);
        changes.layer(gone, 2);
        changes.health(gone, 0.0);
        changes.tag(gone, odd, true);
        changes.gear(gone, &Gear::new(5.0).weapon(0, 99.0, 50.0));
        for other in 1..=8 {
            changes.attacked_by(gone, other);
            changes.attacked_by(other, gone);
        }
        if gone <= 6 {
            changes.home(gone, [9.0, 9.0]);
            changes.goal(gone, Goal::Entity(7));
        }
        for tick in 0..30 {
            for stage in [&mut told, &mut untold] {
                match tick {
                    0 => stage.despawn(gone),
                    // It may be given the slot of the one that has gone.
                    2 => _ = stage.spawn("orc", [2.0, 6.0]),
                    _ => {}
                }
                stage.tick();
            }
            assert_eq!(told.orders, untold.orders, "entity {gone}, tick {tick}");
        }
    }
}

#[test]
fn the_last_moves_of_a_player_who_despawns_are_accepted_and_forgotten() {
    let mut stage = skirmish();
    let (hero, jab) = (7, stage.server.move_named("jab").unwrap());
    let unlearned = stage.server.export_habits(hero).unwrap();
    stage.despawn(hero);
    stage.changes.make_move(hero, jab);
    stage.changes.end_bout(hero);
    stage.tick();
    assert_eq!(stage.server.predictions(), []);

    stage.changes.spawn(hero, stage.server.kind("hero").unwrap(), [0.0, 0.0]);
    stage.run(2.0);
    assert_eq!(stage.server.export_habits(hero).unwrap(), unlearned);
}

#[test]
fn a_goal_at_an_entity_that_despawns_ends_the_last_goal() {
    let mut stage = Stage::new("", 0.0);
    let hero = stage.spawn("hero", [0.0, 30.0]);
    let wolf = stage.wolf([0.0, 0.0], Goal::Point([90.0, 0.0]));
    stage.tick();
    assert_eq!(stage.state(wolf), State::Moving);
    stage.despawn(hero);
    stage.changes.goal(wolf, Goal::Entity(hero));
    stage.tick();
    assert_eq!((stage.state(wolf), stage.orders[&wolf].target), (State::Idle, None));

    stage.changes.attacked_by(wolf, hero);
    let late = stage.server.tick(0.05, &stage.changes).unwrap_err();
    assert_eq!(late, npcgrid::InputError::UnknownId(hero));
}

#[test]
fn reports_on_an_id_that_is_despawned_and_spawned_again_are_about_the_new_entity() {
    let mut server = stage().server;
    let mut changes = Changes::new();
    changes.despawn(HERO);
    changes.spawn(HERO, server.kind("wolf").unwrap(), [0.0, 900.0]);
    changes.update(HERO, [900.0, 0.0]);
    changes.goal(HERO, Goal::Point([900.0, 50.0]));
    server.tick(0.05, &changes).unwrap();
    assert_eq!(server.order(HERO).unwrap().velocity, [0.0, 5.0]);
}

#[test]
fn unknown_names_and_unreadable_maps_are_named() {
    let server = stage().server;
    assert_eq!(server.kind("WOLF"), server.kind("wolf"));
    assert_eq!(
        server.kind("wofl").unwrap_err().to_string(),
        "there is no kind \"wofl\" in the settings"
    );
    assert_eq!(
        server.tag("red").unwrap_err().to_string(),
        "there is no tag \"red\" in the settings"
    );
    assert!(server.inspect(HERO).is_none() && server.inspect(77).is_none());

    let missing = Map::load("no/such.map").unwrap_err().to_string();
    assert!(missing.starts_with("no/such.map: cannot read the file"), "{missing}");
    let not_a_map = Map::load("Cargo.toml").unwrap_err().to_string();
    assert!(not_a_map.starts_with("Cargo.toml: line 1: "), "{not_a_map}");
}

#[test]
fn the_order_of_the_rows_and_leaving_out_still_entities_change_nothing() {
    let (mut shuffled, mut clean) = (stage(), stage());
    for tick in 0..40 {
        let mut rows = [HERO, WOLF, BONE];
        rows.rotate_left(tick % 3);
        let mut changes = Changes::new();
        for id in rows.into_iter().filter(|&id| id == WOLF || tick % 4 == 0) {
            changes.update(id, clean.at(id));
        }
        clean.tick();
        assert_eq!(shuffled.server.tick(0.05, &changes).unwrap(), [clean.orders[&WOLF]]);
    }
}

#[test]
fn ticks_of_no_length_and_the_edge_of_the_world_give_sound_orders() {
    let mut stage = stage();
    let far = stage.wolf([1e9 - 100.0, -1e9], Goal::Point([-1e9, 1e9]));
    stage.spawn("hero", [1e9, -1e9]);
    for dt in [0.0, -0.0, 1e-12, 0.05, 60.0] {
        stage.dt = dt;
        stage.tick();
        assert!(stage.velocity(far)[0] < -3.0 && stage.speed(WOLF) < 5.001);
    }
}
