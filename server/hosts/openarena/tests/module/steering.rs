//! Bots go where the rules send them. The mock engine fails if more than their movement changes.

use crate::rig::{PICKED_UP, Rig, UNSTEERED};

#[test]
fn a_chosen_bot_turns_aside_for_a_weapon_and_the_other_is_left_alone() {
    Rig::in_lockstep().finish("map; frames 60").shows(&[PICKED_UP, UNSTEERED[1]]);
}

#[test]
fn the_list_of_bots_may_change_during_a_map() {
    let mut rig = Rig::in_lockstep();
    let nobody = rig.run("set npcgrid_bots; map; frames 5; npcgrid status");
    assert!(nobody.contains("bots steered now: 0"), "{nobody}");
    let everybody = rig.run("set npcgrid_bots *; frames 5; npcgrid status");
    assert!(everybody.contains("bots steered now: 2"), "{everybody}");
    rig.finish("set npcgrid_bots grism; frames 1; npcgrid status").shows(&["bots steered now: 1"]);
}

#[test]
fn a_weapon_that_is_taken_or_behind_a_wall_does_not_pull_and_a_bot_in_the_air_keeps_its_course() {
    for variable in ["mock_taken", "mock_wall", "mock_airborne"] {
        Rig::in_lockstep().finish(&format!("set {variable} 1; map; frames 60")).shows(&UNSTEERED);
    }
}

#[test]
fn advice_takes_effect_no_sooner_than_the_lockstep_delay() {
    let play = |delay| Rig::new().finish(&format!("set npcgrid_lockstep {delay}; map; frames 60"));
    play(3.5).shows(&UNSTEERED);
    assert_eq!(play(0.5).count(UNSTEERED[0]), 0);
    assert_eq!(play(0.5), play(0.5));
}

#[test]
fn an_operators_own_rules_apply_but_drive_no_bot_into_a_wall() {
    // Sarge flees south from Grism. The file has a byte-order mark, CRLF and a blank line.
    let settings = "\u{feff}world.unit = 40\r\n\r\nkinds.bot = { speed = 320, sight = 2000 }\r\n\
        kinds.enemy.role = 'player'\r\n[[influence]]\r\nfrom = 'enemy'\r\nweight = -1000\r\ndecay = 0";
    let last_y = |wall| {
        let mut rig = Rig::in_lockstep();
        rig.use_settings(settings);
        let console =
            rig.finish(&format!("set mock_gap 500; set mock_wall {wall}; map; frames 60"));
        let line = console.0.iter().find(|line| line.contains("bot 0 ends")).unwrap();
        line.rsplit(' ').next().unwrap().parse::<i32>().unwrap()
    };
    assert!(last_y("") < -600);
    assert!((-200..-100).contains(&last_y("1")));
}

#[test]
fn each_map_gets_a_fresh_game_with_the_operators_seed_and_is_steered() {
    let console = Rig::in_lockstep().finish("map; frames 60; set npcgrid_seed 7; map; frames 60");
    console.shows(&["seed 12345, maps played 0", "seed 7, maps played 0"]);
    assert_eq!((console.count(PICKED_UP), console.count("error")), (2, 0));
}

#[test]
fn other_console_commands_reach_the_game() {
    let mut rig = Rig::in_lockstep();
    rig.run("map");
    assert_eq!(rig.run("addbot"), "game: a command of its own");
    assert!(rig.run("npcgrid invite").contains("error: the commands are status"));
    rig.finish("npcgrid invite alice").shows(&["npcgrid: error: "]);
}
