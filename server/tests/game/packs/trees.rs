//! Trees as an operator meets them: in files, in the settings, and in recordings.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use npcgrid::{Conduct, Replay, Server, Settings, State};
use tempfile::TempDir;

use super::{LOYAL, rules};
use crate::stage::{DELAYS, Stage, distance};

const EXPLORERS: &str = "mob_tree = 'explorer'\npack_tree = 'explorer-pack'\nleave_chance = 0";

#[test]
fn an_explorer_rests_only_when_alone_and_flees_whatever_its_party_does() {
    for delay in DELAYS {
        let mut stage = Stage::new(&rules(&format!("{EXPLORERS}\njoin_chance = 1")), delay);
        let (alone, party) = (stage.mobs(1, [5000.0, 0.0]), stage.pack(2, [0.0, 0.0]));
        let mut resting = Vec::new();
        stage.run_with(90.0, |stage| {
            assert!(stage.all_are(&party, Conduct::Wandering));
            resting.push(stage.all_are(&alone, Conduct::Resting));
            assert_eq!(stage.state(alone[0]) == State::Idle, resting.ends_with(&[true]));
        });
        assert!(resting.windows(2).filter(|pair| pair[0] != pair[1]).count() >= 4);

        // Only the leader can see it, and even a party that could win does not fight.
        let (leader, follower) = (stage.leader(&party), party[0] + party[1] - stage.leader(&party));
        let ([x, y], [from_x, from_y]) = (stage.at(leader), stage.at(follower));
        let scale = 19.5 / stage.apart(leader, follower);
        let hero = stage.spawn("hero", [x + (x - from_x) * scale, y + (y - from_y) * scale]);
        // A newcomer on another tile is noticed at the next thought.
        stage.within(0.45, |stage| stage.all_are(&[leader], Conduct::Fleeing));
        assert!(stage.all_are(&[follower], Conduct::Wandering) && stage.leader(&party) == follower);
        stage.run(3.0);
        assert!(stage.apart(leader, hero) > 28.0 && stage.orders[&leader].binding.is_none());
    }
}

#[test]
fn an_operators_tree_can_read_tags_and_health_and_overrule_the_pack() {
    let trees = "
        pack_tree = '''
        format 1
        selector priority 5
          sequence
            tagged night
            size_at_least 3
            rest
          wander
        '''
        mob_tree = '''
        format 1
        selector
          sequence
            health_below 0.5
            wander priority 5
          sequence
            health_below 0.8
            rest priority 6
          join
        '''";
    let mut stage = Stage::new(&format!("tags = 'night'\n{}", rules(trees)), 0.0);
    let ids = stage.pack(3, [0.0, 0.0]);
    stage.changes.health(ids[0], 0.7);
    stage.run(0.5);
    assert!(
        stage.all_are(&ids[..1], Conduct::Resting) && stage.all_are(&ids[1..], Conduct::Wandering)
    );

    stage.changes.health(ids[0], 0.2);
    ids.iter().for_each(|&id| stage.changes.tag(id, stage.server.tag("night").unwrap(), true));
    stage.run(4.0);
    assert!(stage.all_are(&ids, Conduct::Resting), "the pack wins a tie");
    assert!(ids.iter().all(|&id| stage.speed(id) == 0.0));
}

/// Settings in `folder` that name the file `Trees/Idle.tree`, which holds `tree`.
fn write(folder: &Path, tree: &str) -> PathBuf {
    fs::create_dir_all(folder.join("Trees")).unwrap();
    fs::write(folder.join("Trees/Idle.tree"), tree).unwrap();
    let path = folder.join("game.toml");
    fs::write(
        &path,
        "\u{feff}[kinds.mob]\r\npack = { mob_tree = 'Trees/Idle.tree', pace = 0.5 }\r\n",
    )
    .unwrap();
    path
}

#[test]
fn a_tree_file_is_read_again_on_a_reload_and_a_recording_needs_none() {
    let (folder, elsewhere) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let load = |tree| Settings::load(write(folder.path(), tree)).unwrap();
    let mut server = Server::lockstep(&load("format 1\r\n\trest # \"for\" now"), Duration::ZERO);
    server.record(elsewhere.path().join("game.npcrec")).unwrap();
    let mut stage = Stage::over(server);
    let mobs = stage.mobs(4, [0.0, 0.0]);
    let mut played = Vec::new();
    stage.run_with(1.0, |stage| played.push(stage.server.orders().to_vec()));
    assert_eq!(stage.at(mobs[0]), [0.0, 0.0]);

    stage.server.reload(&load(include_str!("../../../engine/trees/mob.tree"))).unwrap();
    stage.run_with(20.0, |stage| played.push(stage.server.orders().to_vec()));
    assert!(distance(stage.at(mobs[0]), [0.0, 0.0]) > 1.0);
    assert!(played.iter().flatten().any(|order| order.pack.is_some()));
    stage.server.stop_recording().unwrap();

    folder.close().unwrap();
    let mut replay = Replay::open(elsewhere.path().join("game.npcrec")).unwrap();
    for orders in played {
        assert_eq!(replay.next_tick().unwrap().unwrap().orders, orders);
    }
}

#[test]
fn a_faulty_tree_file_is_refused_with_its_own_path_and_line() {
    let folder = TempDir::new().unwrap();
    let path = write(folder.path(), "# Mine\nformat 1\nselector\n  rest\n  wandr\n");
    let tree = folder.path().join("Trees/Idle.tree");
    let error = Settings::load(&path).unwrap_err().to_string();
    assert!(error.starts_with(&format!("{}: line 5: there is no node \"wandr\"", tree.display())));

    fs::write(&tree, format!("format 1\nrest\n{}", "#".repeat(1 << 16))).unwrap();
    assert!(Settings::load(&path).unwrap_err().to_string().contains("over 65536 bytes"));
    fs::remove_file(&tree).unwrap();
    let error = Settings::load(&path).unwrap_err().to_string();
    assert!(
        error.starts_with(&format!("{}: line 2: ", path.display())) && error.contains("Idle.tree")
    );
}

#[test]
fn faulty_pack_settings_are_refused_with_their_line() {
    for (setting, cause) in [
        ("max_size = 33", "`max_size` must be from 1 to 32, not 33"),
        ("pace = 1", "`pace` must be from 0.05 to 0.9"),
        ("spacing = 0.5", "`spacing` must be from 0.6 to 64"),
        ("leave_chance = -0.1", "`leave_chance` must be from 0 to 1"),
        ("formation = 'square'", "expected `arrowhead` or `herd`"),
        ("mob_tree = 'pack'", "`mob_tree` must be \"mob\", \"explorer\""),
        ("pack_tree = 'my.tree'", "in settings that are read from a file"),
        ("pack_tree = '''\nformat 1\nleave'''", "in line 2 of `pack_tree`, `leave` belongs in"),
    ] {
        let error = Settings::from_toml(&rules(setting)).unwrap_err();
        assert!(error.line() == Some(6) && error.to_string().contains(cause), "{error}");
    }
    let error = Settings::from_toml(&format!("[kinds.a]\nrole = 'item'\n[kinds.a.pack]\n{LOYAL}"));
    assert_eq!(error.unwrap_err().to_string(), "line 3: only NPCs form packs");
}
