//! New settings for a game that is running.

use npcgrid::{Goal, Settings, Source, State};

use crate::stage::{HUNGER, KINDS, Stage, distance, settings};

#[test]
fn new_rules_speeds_and_modes_take_effect_without_a_restart() {
    let mut stage = Stage::new(HUNGER, 1.0);
    stage.spawn("hero", [30.0, 0.0]);
    let wolf = stage.wolf([0.0, 0.0], Goal::None);
    stage.run(2.0);
    assert!(distance(stage.velocity(wolf), [5.0, 0.0]) < 1e-5);

    let fear = HUNGER.replace("20.0", "-20.0");
    stage.server.reload(&settings(&fear)).unwrap();
    stage.run(0.1);
    assert!(stage.velocity(wolf)[0] < -4.9 && stage.orders[&wolf].source == Source::Local);

    for mode in ["exact", "taylor", "near-far"] {
        let text = format!("navigation.mode = '{mode}'\n{HUNGER}{}", KINDS.replace("5.0", "1.0"));
        stage.server.reload(&Settings::from_toml(&text).unwrap()).unwrap();
        assert_eq!(stage.server.inspect(wolf).unwrap().advice_age, None);
        stage.run(2.0);
        assert!(distance(stage.velocity(wolf), [1.0, 0.0]) < 0.01, "{mode}");
        assert_eq!(stage.orders[&wolf].source, Source::Local, "{mode}");
    }
}

#[test]
fn an_npc_on_its_way_home_is_freed_when_its_leash_is_taken_off() {
    let mut stage = Stage::new("[kinds.guard]\nleash = 10", 0.0);
    let guard = stage.npc("guard", [0.0, 0.0], Goal::Point([30.0, 0.0]));
    stage.within(3.0, |stage| stage.state(guard) == State::Returning);
    stage.server.reload(&settings("[kinds.guard]")).unwrap();
    stage.arrives_within(5.0, guard);
    assert!(distance(stage.at(guard), [30.0, 0.0]) < 0.1);
}

#[test]
fn an_npc_that_loses_its_body_walks_through_those_who_stood_by_it() {
    let mut stage = Stage::new("[kinds.ghost]\nradius = 0.3", 0.0);
    let ghost = stage.spawn("ghost", [0.0, 0.0]);
    stage.spawn("hero", [1.5, 0.0]);
    stage.run(0.5);
    stage.server.reload(&settings("[kinds.ghost]\nradius = 0.0")).unwrap();
    stage.changes.goal(ghost, Goal::Point([4.0, 0.0]));
    stage.run_with(2.0, |stage| assert_eq!(stage.at(ghost)[1], 0.0));
    assert_eq!(stage.state(ghost), State::Arrived);
}

#[test]
fn what_needs_a_restart_is_refused_by_name_and_the_old_rules_stay() {
    let mut stage = Stage::new(&format!("[kinds.bear]\n{HUNGER}"), 0.0);
    stage.spawn("hero", [30.0, 0.0]);
    let wolf = stage.wolf([0.0, 0.0], Goal::None);
    for (rest, what) in [
        ("", r#"whether there is a kind "bear""#),
        ("[kinds.bear]\n[kinds.ant]", r#"whether there is a kind "ant""#),
        ("[kinds.bear]\nrole = 'item'", r#"the role of "bear""#),
        ("tags = 'new'\n[kinds.bear]", "the list of `tags`"),
        ("world.unit = 2\n[kinds.bear]", "`world.unit`"),
        ("grid.replicas = 3\n[kinds.bear]", "the `[grid]` table"),
    ] {
        let error = stage.server.reload(&settings(rest)).unwrap_err();
        assert_eq!(error.to_string(), format!("{what} cannot change without a restart"));
        stage.tick();
        assert_eq!(stage.velocity(wolf), [5.0, 0.0]);
    }
}
