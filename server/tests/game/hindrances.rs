//! The status says why nothing is being offloaded.

use std::time::Duration;

use npcgrid::{Goal, Hindrance, Server};

use crate::stage::{HUNGER, Stage, settings};

#[test]
fn a_server_that_could_have_no_workers_says_so() {
    let local = Server::local(&settings("")).unwrap();
    for server in [local, Server::lockstep(&settings(""), Duration::ZERO)] {
        assert_eq!(server.status().hindrance, Some(Hindrance::NoPort));
    }
}

#[test]
fn a_slip_in_the_settings_is_named_before_the_lack_of_workers() {
    for (slip, hindrance) in [
        ("", Hindrance::NoWorkers),
        ("[grid]\nplacement = 'local'", Hindrance::LocalPlacement),
        ("[navigation]\nmode = 'classic'", Hindrance::ClassicMode),
    ] {
        let server = Server::listen(&settings(slip), "127.0.0.1:0".parse().unwrap()).unwrap();
        assert_eq!(server.status().hindrance, Some(hindrance));
    }
}

#[test]
fn the_activity_counts_the_orders_to_move_by_their_source() {
    let mut stage = Stage::new(HUNGER, 0.5);
    stage.spawn("hero", [30.0, 0.0]);
    stage.wolf([0.0, 0.0], Goal::None);
    stage.wolf([500.0, 0.0], Goal::None);
    stage.run(2.0);
    let activity = stage.server.activity();
    assert_eq!((activity.ticks, activity.entities, activity.npcs), (40, 3, 2));
    assert_eq!(activity.game_time, Duration::from_secs(2));
    let steered = activity.steered;
    assert_eq!((steered.worker, steered.local, steered.fallback), (0, 30, 10));
}
