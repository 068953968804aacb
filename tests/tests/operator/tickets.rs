//! Invitations and bans over HTTP, with a real worker.

use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::json;

use crate::program::{Program, find, folder};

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
        find(state, || {
            let worker = &program.get("/v1/status").ok()["workers"][0];
            (worker["name"] == name && worker["state"] == state).then_some(())
        });
    };
    let _first = program.worker(url);
    await_worker("active");
    let ticket = program.get("/v1/tickets").ok()["tickets"][0].take();
    assert!((before + 3599.0..after + 3601.0).contains(&ticket["expires"].as_f64().unwrap()));
    let expected = json!({"id": invite["id"], "name": name, "trusted": true, "player": u64::MAX,
        "expires": ticket["expires"], "banned": false, "workers": 1});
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
    assert_eq!(program.get("/v1/tickets").ok(), json!({"tickets": []}));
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
    find("the guest", || {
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
    assert_eq!(program.get("/v1/tickets").ok(), json!({"tickets": []}));
}
