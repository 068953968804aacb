//! A join URL stays off the console, and a ticket names its player.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use npcgrid::{JoinUrl, StateDir};

use crate::rig::Rig;

const ALICE: &str = "00000000000001FF0123456789ABCDEF";
const BOB: &str = "ffffffffffffffff0000000000000000";

fn listening() -> Rig {
    let mut rig = Rig::new();
    rig.run("set npcgrid_listen 127.0.0.1:0; map");
    rig
}

fn stored_players(rig: &Rig) -> Vec<Option<u64>> {
    let tickets = StateDir::open(rig.state_folder()).unwrap().tickets().unwrap();
    tickets.iter().map(|ticket| ticket.player).collect()
}

#[test]
fn a_join_url_goes_to_a_private_file_and_not_to_the_console() {
    let mut rig = listening();
    let file = rig.invite("../alice");
    assert!(file.starts_with(rig.state_folder().join("invitations")));
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    let text = fs::read_to_string(&file).unwrap();
    text.trim().parse::<JoinUrl>().unwrap();
    let console = rig.finish("npcgrid status");
    assert_eq!(console.count(text.trim().rsplit('/').next().unwrap()), 0);
    console.shows(&["--url-file"]);
}

#[test]
fn no_ticket_is_minted_if_its_url_cannot_be_kept() {
    let mut rig = listening();
    fs::write(rig.state_folder().join("invitations"), "").unwrap();
    assert!(rig.ask("npcgrid invite alice").contains("error: cannot write a file in"));
    assert_eq!(stored_players(&rig), []);
}

#[test]
fn a_player_has_one_id_whatever_their_name_and_number() {
    let mut rig = listening();
    rig.connect(2, "^2Ali^7ce", ALICE);
    rig.invite("alice");
    rig.connect(2, "7", BOB);
    rig.connect(7, "Alicia", ALICE);
    rig.run("map");
    for terms in ["laptop alicia", "laptop 7", "7", &format!("away {BOB}"), "stranger"] {
        rig.invite(terms);
    }
    let (alice, bob) = (Some(0x1ff), Some(u64::MAX));
    assert_eq!(stored_players(&rig), [alice, alice, alice, bob, bob, None]);
}

#[test]
fn a_player_who_cannot_be_told_gets_no_ticket() {
    let mut rig = listening();
    rig.connect(2, "twin", ALICE);
    rig.connect(3, "^1Twin", BOB);
    rig.connect(4, "old", "é");
    for (terms, cause) in [
        ("twin", "several players"),
        ("old", "no cl_guid"),
        ("laptop nobody", "no connected player"),
        ("laptop 9", "no connected player"),
        ("laptop 2 3", "the commands are"),
    ] {
        let reply = rig.run(&format!("npcgrid invite {terms}"));
        assert!(reply.contains(cause), "{reply}");
    }
    assert_eq!(stored_players(&rig), []);
}
