//! Whatever goes wrong, the console says why and the game goes on.

use std::fs;

use npcgrid_openarena::module_name;

use crate::rig::{PICKED_UP, Rig, UNSTEERED, module};

#[test]
fn a_bad_variable_or_a_strange_game_leaves_the_bots_to_themselves() {
    for (fault, cause) in [
        ("npcgrid_lockstep soon", "npcgrid_lockstep is \"soon\""),
        ("npcgrid_settings missing.toml", "missing.toml: cannot read the file"),
        ("mock_other_layout 1", "not laid out as OpenArena's"),
    ] {
        let console = Rig::in_lockstep().finish(&format!("set {fault}; map; frames 60"));
        console.shows(&[cause, UNSTEERED[0], UNSTEERED[1]]);
    }
}

#[test]
fn bad_settings_leave_the_bots_to_themselves() {
    for (settings, cause) in [
        ("[kinds.bot]\nsped = 3", "mine.toml: line 2: unknown field `sped`"),
        ("[kinds.wolf]", "\"bot\""),
        // This one fails in the middle of a frame, with a command held.
        ("kinds.bot.role = 'item'", "NPC"),
    ] {
        let mut rig = Rig::in_lockstep();
        rig.use_settings(settings);
        let console = rig.finish("map; frames 60");
        console.shows(&[cause, UNSTEERED[0]]);
        assert_eq!(console.count("the bots steer themselves"), 1);
    }
}

#[test]
fn a_reload_mends_a_fault_and_a_bad_reload_keeps_the_old_settings() {
    let mut rig = Rig::in_lockstep();
    rig.use_settings("nonsense");
    rig.run("map; set npcgrid_settings; npcgrid reload");
    rig.use_settings("[kinds.wolf]");
    rig.finish("npcgrid reload; frames 60").shows(&["the old settings stay in force", PICKED_UP]);
}

#[test]
fn steering_resumes_after_the_game_has_failed_in_the_middle_of_a_frame() {
    let mut rig = Rig::in_lockstep();
    rig.run("map; frames 3; set mock_fail 1");
    let console = rig.finish("frames 1; set mock_fail 0; map; frames 60");
    console.shows(&["engine: the game failed", PICKED_UP]);
}

#[test]
fn without_the_real_game_the_map_ends_with_the_cause() {
    for is_replaced in [false, true] {
        let rig = Rig::in_lockstep();
        let game = rig.file(&module_name());
        fs::remove_file(&game).unwrap();
        if is_replaced {
            std::os::unix::fs::symlink(module(), &game).unwrap();
        }
        let cause = if is_replaced { "that is this module" } else { "No such file" };
        rig.finish("map").shows(&[cause, "engine: npcgrid: there is no game to play"]);
    }
}
