//! The commands, as separate processes beside a running server.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use npcgrid::{DEFAULT_STATE_DIR, JoinUrl};
use npcgrid_worker::WorkerError;
use serde_json::{Value, json};

use crate::rig::{address_of, ending, find, folder, join, names, serve, stored};

const PROGRAM: &str = env!("CARGO_BIN_EXE_npcgrid-server");

fn run(home: impl AsRef<Path>, words: &str) -> Output {
    Command::new(PROGRAM).args(words.split(' ')).current_dir(home).output().unwrap()
}

fn answer(home: impl AsRef<Path>, words: &str) -> String {
    let output = run(home, words);
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn complaint(output: Output) -> String {
    assert!(!output.status.success() && output.stdout.is_empty(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

fn invite(home: impl AsRef<Path>, words: &str) -> JoinUrl {
    let output = run(home, &format!("invite {words}"));
    assert!(output.status.success(), "{output:?}");
    let printed = String::from_utf8(output.stdout).unwrap();
    let url = printed.parse().unwrap();
    assert_eq!(printed, format!("{url}\n"));
    url
}

#[test]
fn a_server_honours_invitations_made_before_it_ever_ran_and_while_it_runs() {
    let home = folder();
    let early = invite(&home, "alice --trusted");
    assert_eq!(early.address(), "127.0.0.1:4433");
    assert_eq!(invite(&home, "bob --address [::1]:9").address(), "[::1]:9");

    let mut server = serve(home.path().join(DEFAULT_STATE_DIR));
    let _alice = join(&early.via(address_of(&mut server))).unwrap();
    let _carol = join(&invite(&home, "carol")).unwrap();
    find("both to pass their exams", || (server.status().workers.len() == 2).then_some(()));
    let workers =
        Vec::from_iter(server.status().workers.into_iter().map(|it| (it.name, it.trusted)));
    assert_eq!(workers, [("alice".into(), true), ("carol".into(), false)]);
}

#[test]
fn ban_unban_and_revoke_reach_a_server_that_nobody_is_calling() {
    let home = folder();
    let _server = serve(home.path().join("elsewhere"));
    let url = invite(&home, "alice --state-dir elsewhere");
    invite(&home, "alice --state-dir elsewhere");
    let worker = join(&url).unwrap();
    assert_eq!(answer(&home, "ban alice --state-dir elsewhere"), "banned 2 tickets\n");
    assert_eq!(ending(&worker), WorkerError::Banned);
    let choice = format!("{} --state-dir elsewhere", url.ticket_id());
    assert_eq!(answer(&home, &format!("unban {choice}")), "unbanned 1 ticket\n");
    let worker = join(&url).unwrap();
    assert_eq!(answer(&home, &format!("revoke {choice}")), "revoked 1 ticket\n");
    assert_eq!(ending(&worker), WorkerError::Revoked);
}

#[test]
fn the_listing_shows_each_tickets_terms() {
    let home = folder();
    let alice = invite(&home, "alice --trusted --player 12345678 --expires-in 604800").ticket_id();
    let bob = invite(&home, "bob").ticket_id();
    answer(&home, "ban bob");
    let table = format!(
        "ID                STATE   TRUSTED  EXPIRES      PLAYER    NAME\n\
         {alice}  valid   yes      in 7 d       12345678  alice\n\
         {bob}  banned  no       never        -         bob\n"
    );
    assert_eq!(answer(&home, "tickets"), table);
    let listing: Value = serde_json::from_str(&answer(&home, "tickets --json")).unwrap();
    let expected = json!({
        "id": bob, "name": "bob", "trusted": false, "player": null, "expires": null, "banned": true,
        "ended": false,
    });
    assert_eq!(listing["tickets"][1], expected);
    assert!(listing["tickets"][0]["expires"].as_f64().unwrap() > 604_800.0);
}

#[test]
fn the_listing_goes_by_player_and_by_page() {
    let home = folder();
    let ids = [7, 8, 7].map(|id| invite(&home, &format!("alice --player {id}")).ticket_id());
    let page = |words: &str| -> Value {
        serde_json::from_str(&answer(&home, &format!("tickets --json --player 7 {words}"))).unwrap()
    };
    assert_eq!(page("--limit 1")["next"], ids[0]);
    let last = page(&format!("--after {}", ids[0]));
    assert_eq!((&last["tickets"][0]["id"], &last["next"]), (&json!(ids[2]), &Value::Null));
}

#[test]
fn no_name_can_steer_the_terminal() {
    let home = folder();
    let name = "Zoë's\u{202e}\u{2066}\u{2028}\"हिन्दी\"😀";
    invite(&home, name);
    let table = answer(&home, "tickets");
    assert!(table.ends_with("Zoë's\\u{202e}\\u{2066}\\u{2028}\"हिन्दी\"😀\n"), "{table}");
    let listing = answer(&home, "tickets --json");
    assert!(listing.is_ascii());
    assert_eq!(serde_json::from_str::<Value>(&listing).unwrap()["tickets"][0]["name"], name);
}

#[test]
fn only_invite_makes_a_state_folder_and_it_says_so() {
    let home = folder();
    fs::create_dir(home.path().join(DEFAULT_STATE_DIR)).unwrap();
    assert!(complaint(run(&home, "tickets")).contains("there is no state folder at npcgrid-state"));
    let note = String::from_utf8(run(&home, "invite alice").stderr).unwrap();
    assert!(note.contains("no state folder at npcgrid-state, so one is being made"), "{note}");
    answer(&home, "invite bob");
}

#[test]
fn a_slip_is_named_and_changes_nothing() {
    let home = folder();
    invite(&home, "alice");
    for (words, cause) in [
        ("revoke alise", r#"no ticket has the id or name "alise""#),
        ("tickets --state-dir missing", "there is no state folder at missing"),
        ("invite bob --state-dir npcgrid-state/tickets", "npcgrid-state/tickets: Not a directory"),
        ("invite bob --expires-in 0", "more than 0 seconds"),
        ("invite bob --expires-in 0 --state-dir new", "more than 0 seconds"),
        ("invite bob --expires-in -5", "must be a number of seconds"),
        ("invite bob --address play.example", "must be HOST:PORT"),
        ("invite b\tb", "control character"),
    ] {
        let message = complaint(run(&home, words));
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!(names(&stored(home.path().join(DEFAULT_STATE_DIR))), ["alice"]);
    assert_eq!(fs::read_dir(&home).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_is_an_error_that_changes_nothing_and_raises_no_signal() {
    let home = folder();
    let path = home.path().join(DEFAULT_STATE_DIR).join("tickets");
    invite(&home, "alice");
    // The shell's limit on a file's size stands in for a full disk.
    let script = r#"ulimit -f 2; exec "$0" invite bob"#;
    let failure = (0..20).find_map(|_| {
        let before = fs::read(&path).unwrap();
        let output = Command::new("sh").args(["-c", script, PROGRAM]).current_dir(&home).output();
        output.ok().filter(|output| !output.status.success()).map(|output| (before, output))
    });
    let (before, output) = failure.unwrap();
    assert!(complaint(output).contains("tickets: the process may write no file of over"));
    assert_eq!(fs::read(&path).unwrap(), before);
}
