//! What an advisor is shown.

use npcgrid::{Gear, Goal};
use npcgrid_guest::{self as guest, Armour, Role, Step, Vec2, Weapon};
use npcgrid_protocol::{Cell, Priority};

use super::{OGRE, read, stage};
use crate::stage::map;

#[test]
fn a_glimpse_has_the_prediction_for_each_player() {
    let (mut stage, brain) = stage(&format!("{OGRE}prediction.moves = ['Jab', 'Hook']"));
    stage.spawn("ogre", [0.0, 0.0]);
    let hero = stage.spawn("hero", [9.0, 0.0]);
    (0..41).for_each(|at| stage.changes.make_move(hero, npcgrid::Move::from_index(at % 2)));
    stage.run(1.0);
    let (job, chance) = (brain.last_job(), stage.server.predict(hero).unwrap().chance as f32);
    let shown = Vec::from_iter(read(&job).entities.iter().map(|it| it.prediction));
    assert_eq!(
        shown,
        [None, Some(guest::Prediction::new("Hook", chance, guest::Response::Counter))]
    );
}

#[test]
fn a_glimpse_shows_what_is_within_sight_in_metres_and_names_its_players() {
    let rest = "tags = ['wet', 'Hasted']\nworld.unit = 2
                kinds.ogre = { advisor = 'brain', sight = 40, speed = 0, leash = 50 }";
    let (mut stage, brain) = stage(rest);
    let is_wall = |x, y| x == 33 || (x * 7 + y * 3) % 11 == 0 && y > 35;
    stage.server.set_map(0, &map(100, 45, is_wall)).unwrap();
    let ogre = stage.npc("ogre", [61.0, 61.0], Goal::Point([1000.0, 61.0]));
    let [hidden, hero, archer, _far, upstairs] =
        [[81.0, 61.0], [41.0, 51.0], [61.0, 1.0], [161.0, 61.0], [63.0, 61.0]]
            .map(|at| stage.spawn("hero", at));
    let bone = stage.spawn("bone", [59.0, 61.0]);
    stage.changes.layer(upstairs, 1);
    stage.changes.health(hero, 0.5);
    stage.changes.tag(hero, stage.server.tag("hasted").unwrap(), true);
    stage.changes.gear(hero, &Gear::new(300.0).weapon(2, 9.0, 12.0).armour(1, 0.25));
    stage.changes.attacked_by(ogre, archer);
    stage.changes.attach(ogre, b"mana");
    stage.changes.attach(bone, b"cursed");
    stage.run_with(1.0, |stage| stage.walk(hero, [0.0, 4.0]));

    let job = brain.last_job();
    let glimpse = read(&job);
    let [me, its_archer, its_hidden, its_hero, its_bone] = &glimpse.entities[..] else {
        panic!("{glimpse:?}")
    };
    let from_me = |place: Vec2| <[f32; 2]>::from(place - me.position);
    assert_eq!((me.kind, me.role, me.sight, me.attached), ("ogre", Role::Npc, 20.0, &b"mana"[..]));
    assert_eq!((from_me(its_archer.position), its_archer.is_seen), ([0.0, -30.0], false));
    assert_eq!((from_me(its_hidden.position), its_hidden.is_seen), ([10.0, 0.0], false));
    assert_eq!(
        (its_bone.role, its_bone.is_seen, its_bone.attached),
        (Role::Item, true, &b"cursed"[..])
    );
    assert!(its_hero.is_seen && its_hero.velocity.distance(Vec2::new(0.0, 2.0)) < 0.3);
    assert_eq!(
        (its_hero.health, its_hero.hit_points, &its_hero.tags[..]),
        (0.5, 300.0, &["Hasted"][..])
    );
    assert_eq!(its_hero.weapons, [Weapon::new(2, 9.0, 6.0)]);
    assert_eq!(its_hero.armours, [Armour::new(1, 0.25)]);
    let npc = &glimpse.npcs[0];
    assert_eq!((npc.attacker, npc.leash, npc.home), (Some(1), Some(25.0), me.position));
    assert_eq!(npc.goal, guest::Goal::Point(me.position + Vec2::new(469.5, 0.0)));
    assert!((glimpse.delay - 0.2).abs() < 0.01 && glimpse.seed != read(&brain.jobs()[0]).seed);

    let (left, top) = (30 - me.position.x as i32, 30 - me.position.y as i32);
    for (x, y) in (10..=50).flat_map(|x| (10..=50).map(move |y| (x, y))) {
        let is_solid = y >= 45 || is_wall(x as u32, y as u32);
        assert_eq!(glimpse.ground.is_solid(x - left, y - top), is_solid, "{x} {y}");
    }
    assert_eq!((&job.players[..], job.priority), (&[archer, hidden, hero][..], Priority::Watched));
    for [x, y] in [[left, top], [50, 50], [30, 0], [500, 30]] {
        assert!(job.views.iter().any(|view| view.ground.contains(Cell::new(x, y))), "{x} {y}");
    }
}

#[test]
fn the_games_ids_and_coordinates_leave_no_trace() {
    let glimpse_of = |first: u64, shift: f64| {
        let (mut stage, brain) = stage(OGRE);
        stage.changes.spawn(first, stage.server.kind("ogre").unwrap(), [shift + 0.5, -shift]);
        stage.changes.spawn(first + 1, stage.server.kind("hero").unwrap(), [shift + 9.0, -shift]);
        stage.server.tick(0.05, &stage.changes).unwrap();
        brain.last_job().glimpse.clone()
    };
    assert_eq!(glimpse_of(1, 0.0), glimpse_of(0xdead_beef, 987_654_321.0));
}

#[test]
fn memory_comes_back_with_the_means_to_find_places_and_entities_again() {
    let (mut stage, brain) = stage(OGRE);
    brain.think(|glimpse| {
        let (npc, (number, bone)) = (&glimpse.npcs[0], glimpse.others().next().unwrap());
        if let [key, x, y] = npc.memory.as_chunks().0 {
            let place =
                Vec2::new(f32::from_le_bytes(*x), f32::from_le_bytes(*y)) + npc.memory_origin;
            assert_eq!(
                (glimpse.find(u32::from_le_bytes(*key)), place),
                (Some(number), bone.position)
            );
            assert!((npc.memory_age - 0.25).abs() < 0.01);
        }
        let memory =
            [bone.key.to_le_bytes(), bone.position.x.to_le_bytes(), bone.position.y.to_le_bytes()];
        Step::heading(Vec2::new(3.0, -4.0)).remember(memory.as_flattened())
    });
    stage.spawn("ogre", [0.0, 0.0]);
    stage.spawn("bone", [-3.25, 2.5]);
    stage.run(3.0);
    let lengths = Vec::from_iter(brain.jobs().iter().map(|job| read(job).npcs[0].memory.len()));
    assert_eq!(lengths, [&[0][..], &[12; 11]].concat());
}

#[test]
fn a_full_glimpse_keeps_the_players_and_then_the_nearest() {
    for (limit, most) in [(2000, 20), (100_000, 258)] {
        let (mut stage, brain) = stage(&format!("{OGRE}advisors.brain.max_glimpse = {limit}"));
        stage.spawn("ogre", [0.0, 0.0]);
        (1..=400).rev().for_each(|place| _ = stage.spawn("bone", [f64::from(place) / 16.0, 0.0]));
        stage.spawn("hero", [0.0, 39.0]);
        stage.tick();
        let job = brain.last_job();
        let glimpse = read(&job);
        let [me, hero, bones @ ..] = &glimpse.entities[..] else { panic!() };
        assert!(hero.is("hero") && (5..most).contains(&bones.len()), "{}", bones.len());
        assert_eq!(bones.len() + glimpse.left_out as usize, 400);
        assert!(
            (1..)
                .zip(bones)
                .all(|(place, it)| it.position.x - me.position.x == place as f32 / 16.0)
        );
    }
}

#[test]
fn an_npc_too_large_for_a_glimpse_is_counted_and_not_asked_for() {
    let (mut stage, brain) = stage(&format!("{OGRE}advisors.brain.max_glimpse = 2000"));
    let ogre = stage.spawn("ogre", [0.0, 0.0]);
    stage.changes.attach(ogre, &[0; 2000]);
    stage.run(1.0);
    assert!(brain.jobs().is_empty() && !stage.is_advised(ogre));
    assert_eq!(stage.server.activity().dropped_advice, 4);
    stage.changes.attach(ogre, &[0; 100]);
    stage.within(1.0, |stage| stage.is_advised(ogre));
}
