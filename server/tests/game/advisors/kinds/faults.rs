//! Advice that is hostile, overtaken by events, revoked, or from another version.

use npcgrid::{Goal, Source, State};
use npcgrid_guest::{Advice, Glimpse, Movement, Plan, Random, Step, Vec2};

use super::{Brain, OGRE, read, stage, try_settings};
use crate::stage::map;

const EAST: Vec2 = Vec2::new(1.0, 0.0);

/// Heads east, and counts its turns in its memory.
fn count(glimpse: &Glimpse) -> Plan {
    let turns = glimpse.npcs[0].memory.first().map_or(1, |turns| turns.wrapping_add(1));
    Step::heading(EAST).action(turns.into()).remember([turns])
}

fn last_memory(brain: &Brain) -> Vec<u8> {
    read(&brain.last_job()).npcs[0].memory.to_vec()
}

#[test]
fn malformed_advice_is_dropped_whole_and_counted() {
    let spoilt = |last: Step| {
        Advice::from(Step::heading(EAST).action(1).then(last).remember([1])).to_bytes()
    };
    let good = spoilt(Step::stay());
    for bytes in [
        Vec::new(),
        b"hello".to_vec(),
        good[..good.len() - 1].to_vec(),
        spoilt(Step::follow(1, 0.0)),
        spoilt(Step::stay().target(1)),
        spoilt(Step::go_to(Vec2::new(f32::NAN, 0.0), 0.0)),
        spoilt(Step::heading(EAST).pace(2.0)),
        Advice::from_iter([Step::heading(EAST); 2]).to_bytes(),
    ] {
        let (mut stage, brain) = stage(OGRE);
        brain.workers().answer = Box::new(move |_| Some(bytes.clone()));
        let ogre = stage.spawn("ogre", [0.0, 0.0]);
        stage.run_with(1.0, |stage| {
            let order = stage.orders[&ogre];
            assert_eq!(
                (order.source, order.velocity, order.action),
                (Source::Fallback, [0.0; 2], None)
            );
        });
        assert_eq!((stage.server.activity().dropped_advice, last_memory(&brain)), (4, vec![]));
    }
}

#[test]
fn advice_that_is_stale_as_it_arrives_is_dropped_and_counted() {
    let (mut stage, brain) = stage(&format!("{OGRE}kinds.ogre.advice.max_age = 0.1"));
    brain.think(count);
    let ogre = stage.spawn("ogre", [0.0, 0.0]);
    stage.run_with(1.0, |stage| assert!(!stage.is_advised(ogre)));
    assert_eq!((stage.server.activity().dropped_advice, last_memory(&brain)), (4, vec![]));
}

#[test]
fn no_advice_makes_an_npc_pass_a_wall_outrun_its_speed_or_name_what_is_gone() {
    let rest =
        "kinds.ogre = { advisor = 'brain', bindings = true, advice.per = 'binding', leash = 25 }";
    let (stage, brain) = stage(rest);
    let mut stage = stage.with_map(map(40, 40, |x, y| x % 8 > 4 && y % 6 > 3));
    brain.workers().answer = Box::new(|glimpse| {
        let random = &mut glimpse.random();
        let mut step = |npc: usize| {
            let extremes = [0.0, 1e-30, 1e5, random.unit(), 60.0 * random.unit()];
            let [x, y, metres, pace] = [(); 4].map(|()| *random.pick(&extremes).unwrap());
            let (entity, place) = (random.below(glimpse.entities.len()), Vec2::new(x, y));
            let movements = [
                Movement::Usual,
                Movement::GoTo { place, within: metres },
                Movement::Heading(place - Vec2::new(y, metres)),
                Movement::Follow { entity, within: metres },
                Movement::KeepDistance { entity, distance: metres },
            ];
            let movement = movements[random.below(if entity == npc { 3 } else { 5 })];
            Step::new(movement).pace(pace.min(1.0)).target(entity).action(1).lasting(x.min(0.1))
        };
        let plans = (0..glimpse.npcs.len()).map(|npc| Plan::from_iter([(); 3].map(|()| step(npc))));
        let mut bytes = Advice::from_iter(plans).to_bytes();
        if random.below(4) == 0 {
            let at = random.below(bytes.len());
            bytes[at] = random.next_u64() as u8;
        }
        Some(bytes)
    });
    let (random, mut actions) = (&mut Random::new(5), 0);
    for id in 1..1500 {
        let place = [random.below(5) * 8, random.below(6) * 6]
            .map(|it| it as f64 + 1.0 + f64::from(random.unit()));
        let someone = random.pick(&Vec::from_iter(stage.positions.keys().copied())).copied();
        match (random.below(12), someone) {
            (0, Some(someone)) if stage.positions.len() > 15 => stage.despawn(someone),
            (1, Some(someone)) => _ = stage.positions.insert(someone, place),
            (2, _) if stage.positions.len() < 25 => {
                let kind = random.pick(&["ogre", "ogre", "hero", "bone"]).unwrap();
                stage.changes.spawn(id, stage.server.kind(kind).unwrap(), place);
                stage.positions.insert(id, place);
            }
            _ => {}
        }
        // The stage itself fails the test if a wall is entered.
        stage.tick();
        for order in stage.orders.values() {
            assert!(stage.speed(order.id) < 5.001, "{order:?}");
            assert!(order.target.is_none_or(|target| stage.positions.contains_key(&target)));
            actions += order.action.iter().count();
        }
    }
    assert!(actions > 1000 && stage.server.activity().dropped_advice > 10, "{actions}");
}

#[test]
fn advice_does_not_pass_to_whoever_takes_over_a_slot() {
    for reuses_the_npc in [false, true] {
        let (mut stage, brain) = stage(OGRE);
        brain.think(|_| Step::follow(1, 0.0).target(1).action(1).remember([1]));
        let (mut ogre, hero) = (stage.spawn("ogre", [0.0, 0.0]), stage.spawn("hero", [9.0, 0.0]));
        stage.tick();
        brain.fail();
        stage.despawn(if reuses_the_npc { ogre } else { hero });
        stage.tick();
        let heir = stage.spawn(if reuses_the_npc { "ogre" } else { "hero" }, [0.0, 9.0]);
        ogre = if reuses_the_npc { heir } else { ogre };
        stage.run_with(1.0, |stage| {
            let order = stage.orders[&ogre];
            assert_eq!((order.state, order.target, order.action), (State::Idle, None, None));
        });
        assert_eq!(last_memory(&brain).is_empty(), reuses_the_npc);
    }
}

#[test]
fn a_teleport_ends_the_plan_and_replaces_the_job_but_keeps_the_memory() {
    let (mut stage, brain) = stage(OGRE);
    brain.think(count);
    let ogre = stage.spawn("ogre", [0.0, 0.0]);
    stage.run(0.3);
    let waiting = brain.last_job().id;
    stage.positions.insert(ogre, [5000.0, 0.0]);
    stage.run_with(0.2, |stage| assert!(!stage.is_advised(ogre) && stage.speed(ogre) == 0.0));
    assert_eq!((brain.last_job().replaces, last_memory(&brain)), (Some(waiting), vec![1]));
    stage.tick();
    assert_eq!(stage.orders[&ogre].action, Some(2));
}

#[test]
fn a_revoked_job_takes_with_it_the_plan_and_all_memory_that_grew_from_it() {
    let (mut stage, brain) = stage(OGRE);
    brain.think(count);
    let ogre = stage.spawn("ogre", [0.0, 0.0]);
    stage.run(2.1);
    let jobs = brain.jobs();
    brain.revoke(&jobs[2]);
    stage.tick();
    assert!(!stage.is_advised(ogre) && stage.speed(ogre) == 0.0);
    stage.within(0.5, |stage| stage.orders[&ogre].action.is_some());
    assert_eq!(stage.orders[&ogre].action, Some(1));

    // Its new memory owes nothing to the jobs before it.
    brain.revoke(&jobs[3]);
    stage.run_with(1.0, |stage| assert!(stage.is_advised(ogre)));
}

#[test]
fn reloads_add_swap_and_remove_an_advisor_and_mix_no_versions() {
    let (mut stage, brain) = stage("kinds.ogre = {}");
    brain.think(count);
    let ogre = stage.npc("ogre", [0.0, 0.0], Goal::Heading([0.0, 1.0]));
    let mut actions_after = |reloads: &[&str]| {
        reloads.iter().for_each(|rest| stage.server.reload(&try_settings(rest).unwrap()).unwrap());
        let mut actions = Vec::new();
        stage.run_with(0.8, |stage| actions.extend(stage.orders[&ogre].action));
        (actions, stage.orders[&ogre].source, stage.velocity(ogre).map(f64::round))
    };
    let advised = |actions: &[u32]| (actions.to_vec(), Source::Worker, [5.0, 0.0]);
    let ordinary = (vec![], Source::Local, [0.0, 5.0]);
    assert_eq!(actions_after(&[]), ordinary);
    assert_eq!(actions_after(&[OGRE]), advised(&[1, 2, 3]));
    // A job is on its way at each of these.
    assert_eq!(actions_after(&[&format!("{OGRE}kinds.ogre.sight = 9")]), advised(&[4, 5, 6]));
    assert_eq!(actions_after(&[&format!("{OGRE}advisors.brain.fuel = 2")]), advised(&[1, 2, 3]));
    assert_eq!(actions_after(&["kinds.ogre = {}", OGRE]), advised(&[1, 2, 3]));
    assert_eq!(actions_after(&["kinds.ogre = {}"]), ordinary);
}
