//! Advice from outside the frame: from the server's own thread, and from workers on loopback.

use std::cell::Cell;
use std::fs;
use std::thread::sleep;
use std::time::Duration;

use npcgrid_openarena::DEFAULT_SETTINGS;
use npcgrid_worker::{Options, Worker};

use crate::rig::Rig;

/// Plays frame by frame until `holds` is true of what a frame and the status print.
fn play_until(rig: &mut Rig, holds: impl Fn(&str) -> bool) {
    let mut status = String::new();
    let is_reached = (0..3000).any(|frame| {
        // Before the bot has run out of sight of the shotgun.
        if frame % 60 == 0 {
            rig.run("map");
        }
        sleep(Duration::from_millis(20));
        status = rig.run("frames 1; npcgrid status");
        holds(&status)
    });
    assert!(is_reached, "{status}");
}

#[test]
fn with_no_variable_set_the_server_advises_itself() {
    let mut rig = Rig::new();
    play_until(&mut rig, |status| status.contains("took the shotgun"));
    assert_eq!(rig.finish("npcgrid status").count("error"), 0);
}

#[test]
fn an_invited_worker_advises_the_bots_and_stays_through_a_change_of_map() {
    let mut rig = Rig::new();
    rig.use_settings(&format!(
        "grid = {{ placement = 'grid', vote = 'first' }}\n{DEFAULT_SETTINGS}"
    ));
    rig.run("set npcgrid_listen 127.0.0.1:0; map");
    let url = fs::read_to_string(rig.invite("alice")).unwrap().trim().parse().unwrap();
    let worker = Worker::start(&url, &Options::default()).unwrap();
    play_until(&mut rig, |status| !status.contains("so far: 0 worker"));
    let status = rig.run("map; npcgrid status");
    assert!(status.contains("worker alice: "), "{status}");
    rig.finish("npcgrid revoke alice").shows(&["tickets revoked: 1"]);
    assert!(worker.stop().jobs > 0);
}

#[test]
fn a_players_worker_gets_no_job_until_the_player_leaves_and_a_ban_covers_the_player() {
    const GUID: &str = "0123456789ABCDEF0123456789ABCDEF";
    let mut rig = Rig::new();
    rig.use_settings(&format!(
        "grid = {{ placement = 'grid', vote = 'first' }}\n{DEFAULT_SETTINGS}"
    ));
    rig.run("set npcgrid_listen 127.0.0.1:0; map");
    rig.connect(2, "Alice", GUID);
    let url = fs::read_to_string(rig.invite("alice")).unwrap().trim().parse().unwrap();
    let worker = Worker::start(&url, &Options::default()).unwrap();
    play_until(&mut rig, |status| status.contains("worker alice: active"));
    let frames = Cell::new(0);
    play_until(&mut rig, |_| frames.replace(frames.get() + 1) == 100);
    assert_eq!(worker.status().jobs, 0);

    rig.run("set mock_client_2");
    play_until(&mut rig, |status| !status.contains("so far: 0 worker"));
    assert!(worker.stop().jobs > 0);

    rig.connect(5, "Innocent", GUID);
    let reply = rig.ask("npcgrid ban alice; npcgrid invite innocent");
    assert!(reply.contains("error: ") && !reply.contains("URL is in"), "{reply}");
    rig.run("npcgrid unban alice");
    rig.invite("innocent");
}
