//! Advice from outside the frame: from the server's own thread, and from workers on loopback.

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
