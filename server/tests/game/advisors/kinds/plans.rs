//! What NPCs do with good advice.

use std::time::Duration;

use npcgrid::{Goal, Source, State};
use npcgrid_guest::{Advice, Plan, Step, Vec2};

use super::{OGRE, stage};
use crate::stage::{HUNGER, Reversals, distance, map};

const EAST: Vec2 = Vec2::new(1.0, 0.0);

#[test]
fn an_npc_goes_round_a_wall_to_the_place_that_it_is_given_however_late_the_advice() {
    for delay in [0, 200, 1300] {
        let (stage, brain) = stage(OGRE);
        let mut stage = stage.with_map(map(40, 30, |x, y| x == 15 && y < 25));
        brain.workers().delay = Duration::from_millis(delay);
        brain.think(|glimpse| Step::go_to(glimpse.npcs[0].home + EAST * 20.0, 3.0));
        let ogre = stage.spawn("ogre", [5.5, 5.5]);
        stage.within(1.4, |stage| stage.is_advised(ogre));
        stage.within(12.0, |stage| {
            assert!(stage.is_advised(ogre));
            stage.state(ogre) == State::Arrived
        });
        assert!((distance(stage.at(ogre), [25.5, 5.5]) - 3.0).abs() < 0.1, "{:?}", stage.at(ogre));
        assert_eq!(brain.workers().most_pending, 1);
    }
}

#[test]
fn what_its_pack_would_have_it_do_costs_an_advised_npc_no_route() {
    let (stage, brain) = stage(&format!("{OGRE}kinds.ogre.pack = {{}}"));
    let mut stage = stage.with_map(map(60, 160, |x, y| x == 15 && y < 155));
    brain.think(|glimpse| Step::go_to(glimpse.npcs[0].home + EAST * 20.0, 0.0));
    let ogre = stage.spawn("ogre", [5.5, 5.5]);
    stage.run(2.0);
    stage.run_with(25.0, |stage| assert!(!stage.server.inspect(ogre).unwrap().route.is_empty()));
}

#[test]
fn a_follower_keeps_pace_and_one_that_keeps_its_distance_also_backs_away() {
    for (step, least) in [(Step::follow(1, 5.0), 0.0), (Step::keep_distance(1, 5.0), 4.4)] {
        let (mut stage, brain) = stage(OGRE);
        brain.think(move |_| step.target(1));
        let (ogre, hero) = (stage.spawn("ogre", [0.0, 0.0]), stage.spawn("hero", [20.0, 0.0]));
        stage.arrives_within(4.0, ogre);
        assert_eq!(stage.orders[&ogre].target, Some(hero));

        let (mut reversals, mut stops, mut nearest) = (Reversals::default(), 0, f64::INFINITY);
        stage.run_with(4.0, |stage| {
            stage.walk(hero, [2.0, 0.0]);
            stops += u32::from(stage.speed(ogre) == 0.0);
            assert!((4.9..5.6).contains(&stage.apart(ogre, hero)), "{}", stage.apart(ogre, hero));
        });
        stage.run_with(2.0, |stage| {
            stage.walk(hero, [-2.0, 0.0]);
            reversals.note(stage.velocity(ogre));
            nearest = nearest.min(stage.apart(ogre, hero));
        });
        assert!(stops < 6 && reversals.count <= 1, "{stops} {}", reversals.count);
        assert!((least..least + 2.0).contains(&nearest), "{nearest}");
    }
}

#[test]
fn steps_follow_in_time_and_each_action_is_in_one_order() {
    let (mut stage, brain) = stage(&format!("{OGRE}kinds.ogre.advice.refresh = 10"));
    brain.think(|_| {
        let dash = Step::heading(EAST * 7.0).pace(0.5).action(0).lasting(1.0);
        dash.then(Step::stay().action(7))
            .then(Step::stay().action(7))
            .then(Step::heading(-EAST).action(8))
    });
    let (ogre, mut actions, mut speeds) = (stage.spawn("ogre", [0.0, 0.0]), Vec::new(), Vec::new());
    stage.run_with(5.0, |stage| {
        actions.extend(stage.orders[&ogre].action.map(|action| (speeds.len(), action)));
        speeds.push(stage.velocity(ogre)[0].round_ties_even());
    });
    assert_eq!(actions, [(4, 0), (24, 7), (25, 7), (26, 8)]);
    assert_eq!(speeds, [&[0.0; 4][..], &[2.0; 20], &[0.0; 2], &[-5.0; 74]].concat());
}

#[test]
fn the_ordinary_behaviour_has_an_npc_until_advice_comes_and_once_it_is_stale() {
    let (mut stage, brain) = stage(&format!("{OGRE}kinds.ogre.advice.max_age = 1"));
    brain.think(|_| Step::heading(-EAST));
    let ogre = stage.npc("ogre", [0.0, 0.0], Goal::Heading([0.0, 1.0]));
    for _ in 0..2 {
        let agrees = |stage: &mut crate::stage::Stage| {
            let source = stage.orders[&ogre].source;
            let due = if source == Source::Fallback { [0.0, 5.0] } else { [-5.0, 0.0] };
            assert!(distance(stage.velocity(ogre), due) < 0.01, "{:?}", stage.orders[&ogre]);
            source
        };
        stage.within(0.55, |stage| agrees(stage) == Source::Worker);
        stage.run_with(2.0, |stage| assert_eq!(agrees(stage), Source::Worker));
        brain.fail();
        assert!(stage.within(1.1, |stage| agrees(stage) == Source::Fallback) > 0.7);
        brain.think(|_| Step::heading(-EAST));
    }
}

#[test]
fn an_advisor_may_leave_the_moving_to_the_kind_and_otherwise_overrules_the_field() {
    let (mut stage, brain) = stage(&format!("{OGRE}{}", HUNGER.replace("wolf", "ogre")));
    let (ogre, bone) = (stage.spawn("ogre", [0.0, 0.0]), stage.spawn("bone", [0.0, 35.0]));
    stage.run(1.0);
    assert!(stage.is_advised(ogre) && stage.velocity(ogre)[1] > 4.9);

    brain.think(|_| Step::usual().target(1).action(3));
    stage.within(1.0, |stage| stage.orders[&ogre].action == Some(3));
    assert!(stage.orders[&ogre].target == Some(bone) && stage.velocity(ogre)[1] > 4.9);

    brain.think(|_| Step::heading(EAST));
    stage.run(1.0);
    assert!(distance(stage.velocity(ogre), [5.0, 0.0]) < 0.01);
}

#[test]
fn advice_outranks_a_binding_and_the_leash_outranks_advice() {
    let rest = "kinds.ogre = { advisor = 'brain', bindings = true, leash = 10, hit_points = 900 }\nbindings.difficulty = 1";
    let (mut stage, brain) = stage(rest);
    let (ogre, hero) = (stage.spawn("ogre", [0.0, 0.0]), stage.spawn("hero", [-8.0, 0.0]));
    stage.within(1.0, |stage| {
        stage.orders[&ogre].target == Some(hero) && stage.velocity(ogre)[0] < 0.0
    });

    brain.think(|_| Plan::from_iter([Step::heading(EAST).action(1); 16]));
    stage.within(3.0, |stage| stage.at(ogre)[0] > 5.0);
    assert!(stage.orders[&ogre].binding.is_some());
    stage.within(1.2, |stage| stage.state(ogre) == State::Returning);
    assert!((9.7..10.3).contains(&stage.at(ogre)[0]));
    let asked = brain.jobs().len();
    stage.run_with(1.5, |stage| {
        assert!(stage.velocity(ogre)[0] < 0.0 && stage.orders[&ogre].action.is_none());
    });
    assert_eq!(brain.jobs().len(), asked);
}

#[test]
fn classic_mode_asks_nothing() {
    let (mut stage, brain) = stage(&format!("{OGRE}navigation.mode = 'classic'"));
    brain.think(|_| Advice::from(Step::heading(EAST)));
    let ogre = stage.spawn("ogre", [0.0, 0.0]);
    stage.run(1.0);
    assert!(brain.jobs().is_empty() && stage.orders[&ogre].source == Source::Fallback);
}
