//! Commands about tickets wait for the state folder, and the game does not.

use std::fs::File;
use std::thread;
use std::time::Duration;

use npcgrid::StateDir;

use crate::rig::Rig;

const COMMANDS: &str = "npcgrid invite alice; npcgrid invite bob; npcgrid ban alice; \
    npcgrid unban nobody; npcgrid revoke bob";
const REPLIES: [&str; 5] = ["URL is in", "URL is in", "banned: 1", "nobody", "revoked: 1"];

/// A server that has been given [`COMMANDS`] while its folder is locked.
fn stalled() -> (Rig, File) {
    let mut rig = Rig::new();
    rig.run("set npcgrid_listen 127.0.0.1:0; map");
    let lock = File::open(rig.state_folder().join("change.lock")).unwrap();
    lock.lock().unwrap();
    rig.run(COMMANDS);
    (rig, lock)
}

#[track_caller]
fn assert_all_done(mut console: &str) {
    for reply in REPLIES {
        console = console.split_once(reply).unwrap_or_else(|| panic!("{reply}: {console}")).1;
    }
}

#[test]
fn frames_go_on_while_commands_wait_and_the_replies_come_in_order() {
    let (mut rig, lock) = stalled();
    // A frame that waited for a command would do so until that had failed, for want of the lock.
    let status = rig.run("frames 10; npcgrid reload; frames 10; npcgrid status");
    assert!(status.contains("steered now: 1") && status.contains("under way: 5"), "{status}");
    drop(lock);
    assert_all_done(&rig.await_replies());
    // `rcon` shows only what a command prints at once.
    assert!(rig.run("npcgrid status").contains("last reply: tickets revoked: 1"));
}

#[test]
fn no_command_is_lost_to_a_change_of_map_a_new_server_or_the_end() {
    for next in [Some("map"), Some("set npcgrid_listen; npcgrid reload"), None] {
        let (mut rig, lock) = stalled();
        let holder = thread::spawn(move || {
            thread::sleep(Duration::from_millis(300));
            drop(lock);
        });
        if let Some(commands) = next {
            assert_all_done(&rig.run(commands));
            let tickets = StateDir::open(rig.state_folder()).unwrap().tickets().unwrap();
            assert!(matches!(&tickets[..], [alice] if alice.banned), "{tickets:?}");
        } else {
            assert_all_done(&rig.finish("frames 1").0.join("\n"));
        }
        holder.join().unwrap();
    }
}
