//! Gear, and the scores that come of it.

use npcgrid::{Changes, Gear, InputError, Settings};
use npcgrid_runtime::observe::view_of;

use super::{rules, teams};
use crate::stage::Stage;

#[test]
fn scores_follow_from_weapons_armours_health_and_range() {
    let armed = "hit_points = 200\nweapons = [{type = 1, damage = 8, range = 30}, {damage = 30, range = 2}]";
    let mut stage = Stage::new(&(rules("sample = 0\nrefine = 0") + armed), 60.0);
    let (hero, orc) = (stage.spawn("hero", [0.0, 0.0]), stage.spawn("orc", [27.0, 0.0]));
    stage.changes.gear(hero, &Gear::new(100.0).weapon(2, 15.0, 2.0).armour(0, 0.8).armour(1, 0.25));
    stage.changes.health(orc, 0.75);
    stage.tick();
    // The bow does 8 x 0.75 at once. The hero's 15 is 25 m short, and so is worth two thirds.
    let expected = (6.0 * 150.0) / (10.0 * 100.0) - 1.0;
    let couplings = view_of(&stage.server).couplings(orc);
    assert!(couplings[0].0 == hero && (couplings[0].1 - expected).abs() < 1e-5, "{couplings:?}");
    assert!((teams(&stage)[0].score - expected).abs() < 1e-5);
}

#[test]
fn an_id_that_is_reused_has_neither_the_gear_nor_the_wounds_of_the_last() {
    let mut stage = Stage::new(&rules("refine = 0"), 60.0);
    let (orc, mut hero) = (stage.spawn("orc", [1.0, 0.0]), stage.spawn("hero", [0.0, 0.0]));
    stage.changes.gear(hero, &Gear::new(1e6));
    stage.changes.health(hero, 0.1);
    for _ in 0..3 {
        stage.tick();
        stage.despawn(hero);
        hero = stage.spawn("hero", stage.at(orc));
        stage.tick();
        assert_eq!(view_of(&stage.server).couplings(orc), [(hero, 0.0)]);
    }
}

#[test]
fn faulty_gear_is_refused_by_its_cause_and_nothing_is_applied() {
    let mut stage = Stage::new(&rules(""), 0.0);
    let sword = |gear: Gear, _| gear.weapon(0, 1.0, 1.0);
    for (gear, cause) in [
        (Gear::new(0.0), "`hit_points` must be from 0.001 to 10000000000, not 0"),
        (Gear::new(1.0).weapon(8, 1.0, 1.0), "`type` must be from 0 to 7, not 8"),
        (Gear::new(1.0).weapon(0, f64::NAN, 1.0), "`damage`"),
        (Gear::new(1.0).weapon(0, 1.0, 257.0), "`range` must be from 0 to 256"),
        (Gear::new(1.0).armour(0, 1.5), "`absorbs`"),
        ((0..6).fold(Gear::new(1.0), sword), "at most 5 weapons"),
    ] {
        let mut changes = Changes::new();
        changes.spawn(1, stage.server.kind("orc").unwrap(), [0.0, 0.0]);
        changes.gear(1, &gear);
        let error = stage.server.tick(0.05, &changes).unwrap_err();
        assert!(
            matches!(error, InputError::Gear(1, _)) && error.to_string().contains(cause),
            "{error}"
        );
    }
    assert_eq!(stage.server.tick(0.05, &Changes::new()).unwrap(), []);
}

#[test]
fn faulty_settings_are_refused_with_their_line() {
    for (text, cause) in [
        ("[bindings]\ndifficulty = 1.5", "`difficulty` must be from 0 to 1"),
        ("[bindings]\nrollouts = 0", "`rollouts` must be from 1 to 64"),
        ("bindings.max_members = 4\nbindings.min_members = 5", "`min_members` must be from 1 to 4"),
        ("[bindings]\ntuning = 'magic'", "magic"),
        ("kinds.hero.role = 'player'\nkinds.hero.bindings = true", "only NPCs"),
        ("[kinds.orc]\nhit_points = -1", "`hit_points`"),
        ("[kinds.orc]\nweapons = [{damage = 1}]", "range"),
        ("[kinds.orc]\narmours = [{type = 9, absorbs = 0.5}]", "`type`"),
    ] {
        let error = Settings::from_toml(text).unwrap_err();
        assert!(error.line() == Some(2) && error.to_string().contains(cause), "{error}");
    }
}
