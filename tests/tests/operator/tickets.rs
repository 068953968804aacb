//! Invitations and bans over HTTP, with a real worker.

use std::fs::File;
use std::thread;
use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::json;

use crate::program::{Program, folder, wait_for};

#[test]
fn a_ticket_is_minted_listed_banned_unbanned_and_revoked() {
    let (program, name) = (Program::listening(), r#"<script>"a" {b}\"#);
    let now = || SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs_f64();
    let terms = json!({"name": name, "trusted": true, "expires_in": 3600, "player": u64::MAX});
    let (before, invite, after) = (now(), program.post("/v1/invites", terms).ok(), now());
    let url = invite["url"].as_str().unwrap();
    let port = program.logged_address("listening for workers").unwrap();
    assert!(url.starts_with(&format!("npcgrid://{port}/")));

    let await_worker = |state: &str| {
        wait_for(state, || {
            let worker = &program.get("/v1/status").ok()["workers"][0];
            (worker["name"] == name && worker["state"] == state).then_some(())
        });
    };
    let _first = program.worker(url);
    await_worker("active");
    let ticket = program.get("/v1/tickets").ok()["tickets"][0].take();
    assert!((before + 3599.0..after + 3601.0).contains(&ticket["expires"].as_f64().unwrap()));
    let expected = json!({"id": invite["id"], "name": name, "trusted": true, "player": u64::MAX,
        "expires": ticket["expires"], "banned": false, "ended": false, "workers": 1});
    assert_eq!(ticket, expected);
    assert_eq!(program.metric(r#"npcgrid_workers{state="active"}"#), 1.0);
    assert!(!program.get("/metrics").text.contains("script"));

    assert_eq!(program.post("/v1/tickets/ban", json!({"which": name})).ok()["count"], 1);
    await_worker("banned");
    assert_eq!(program.metric(r#"npcgrid_workers{state="banned"}"#), 1.0);
    program.post("/v1/tickets/unban", json!({"which": invite["id"]})).ok();
    let _second = program.worker(url);
    await_worker("active");
    program.post("/v1/tickets/revoke", json!({"which": url})).ok();
    assert_eq!(program.get("/v1/tickets").ok(), json!({"tickets": [], "next": null}));
    program.post("/v1/tickets/revoke", json!({"which": name})).error(404);
    assert!(!program.log().contains(url.rsplit('/').next().unwrap()));
}

#[test]
fn with_open_joining_a_guest_joins_by_the_public_url_and_its_ban_is_listed() {
    assert_eq!(Program::listening().get("/v1/public-url").ok(), json!({"url": null}));
    let program = Program::start(folder("grid.open_joining = true"), "run --config npcgrid.toml");
    let url = program.get("/v1/public-url").ok()["url"].take();
    assert!(program.log().contains(url.as_str().unwrap()));

    let (_guest, name) = (program.worker(url.as_str().unwrap()), "guest 127.0.0.1");
    wait_for("the guest", || {
        let worker = &program.get("/v1/status").ok()["workers"][0];
        (worker["name"] == name && worker["state"] == "probation").then_some(())
    });
    program.post("/v1/tickets/ban", json!({"which": name})).ok();
    let ban = program.get("/v1/tickets").ok()["tickets"][0].take();
    assert_eq!((&ban["name"], &ban["banned"]), (&json!(name), &json!(true)));
}

#[test]
fn faulty_terms_mint_nothing() {
    let program = Program::listening();
    for (terms, cause) in [
        (json!({}), "missing field `name`"),
        (json!({"name": ""}), "name: "),
        (json!({"name": "a\nb"}), "name: "),
        (json!({"name": "a", "trusted": "yes"}), "trusted: "),
        (json!({"name": "a", "expires_in": -1}), "expires_in: "),
        (json!({"name": "a", "expires_in": 1e300}), "expires_in: "),
    ] {
        let error = program.post("/v1/invites", terms).error(400);
        assert!(error.starts_with(cause), "{error}");
    }
    assert_eq!(program.get("/v1/tickets").ok(), json!({"tickets": [], "next": null}));
}

#[test]
fn a_banned_player_gets_no_ticket_after_a_logout_and_is_found_by_id() {
    let program = Program::listening();
    let invite = |player: u64| program.post("/v1/invites", json!({"name": "a", "player": player}));
    let ids = [6, 7, 8].map(|player| invite(player).ok()["id"].take());
    for route in ["/v1/tickets/ban", "/v1/tickets/revoke"] {
        program.post(route, json!({"which": ids[1]})).ok();
    }
    assert!(invite(7).error(409).starts_with("player 7 is banned"));
    let found = program.get("/v1/tickets?player=7").ok()["tickets"].take();
    assert_eq!((found.as_array().unwrap().len(), &found[0]["id"]), (1, &ids[1]));
    assert_eq!(program.get("/v1/tickets?limit=2").ok()["next"], ids[1]);
    let rest = program.get(&format!("/v1/tickets?limit=2&after={}", ids[1].as_str().unwrap())).ok();
    assert_eq!((&rest["tickets"][0]["id"], &rest["next"]), (&ids[2], &json!(null)));
    for query in ["limit=0", "player=alice", "plyer=7"] {
        program.get(&format!("/v1/tickets?{query}")).error(400);
    }
}

#[test]
fn ticks_go_on_while_calls_about_tickets_wait_for_the_folder() {
    let program = Program::listening();
    program.post("/v1/invites", json!({"name": "alice"})).ok();
    let lock = File::open(program.folder.path().join("npcgrid-state/change.lock")).unwrap();
    lock.lock().unwrap();
    thread::scope(|scope| {
        let waiting = [
            scope.spawn(|| program.post("/v1/tickets/ban", json!({"which": "alice"}))),
            scope.spawn(|| program.post("/v1/invites", json!({"name": "bob"}))),
        ];
        // A tick that waited for them would do so until they had failed, for want of the lock.
        for _ in 0..20 {
            program.post("/v1/tick", json!({"dt": 0.05})).ok();
        }
        lock.unlock().unwrap();
        waiting.into_iter().for_each(|call| drop(call.join().unwrap().ok()));
    });
}
