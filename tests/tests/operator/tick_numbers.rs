//! `tick` and `run`: a game can tell what was applied, and that the server has restarted.

use serde_json::{Value, json};

use crate::program::{JSON, Program};

const AGAIN: &str = "run --config npcgrid.toml --lockstep";

fn hunt(tick: u64, run: &Value) -> Value {
    json!({"dt": 0.1, "tick": tick, "run": run,
        "spawn": [{"id": 1, "kind": "wolf", "pos": [0.5, 0.5]}],
        "goals": [{"id": 1, "point": [2.5, 0.5]}]})
}

#[test]
fn a_tick_that_is_sent_again_gets_the_same_reply_and_applies_nothing() {
    let program = Program::lockstep();
    let first = program.post("/v1/tick", hunt(1, &Value::Null));
    let run = first.ok()["run"].take();
    assert_eq!(first.ok()["tick"], 1);
    for again in [hunt(1, &run), json!({"dt": 9, "tick": 1, "despawn": [1]})] {
        assert_eq!(program.post("/v1/tick", again).text, first.text);
    }
    assert_eq!(program.get("/v1/orders").text, first.text);

    let numbered = program.post("/v1/tick", json!({"dt": 0.1, "tick": 2, "run": run})).ok();
    let unnumbered = program.post("/v1/tick", json!({"dt": 0.1})).ok();
    assert_eq!([&numbered["tick"], &unnumbered["tick"]], [2, 3]);
    assert_eq!((&unnumbered["run"], &unnumbered["orders"][0]["id"]), (&run, &json!(1)));
    assert_eq!(program.metric("npcgrid_game_time_seconds_total"), 0.3);
}

#[test]
fn a_number_out_of_turn_is_refused_and_a_refused_tick_uses_up_none() {
    let program = Program::lockstep();
    let send = |tick: u64| program.post("/v1/tick", json!({"dt": 1, "tick": tick}));
    send(0).error(409);
    assert_eq!(send(2).error(409), "tick: the next tick is 1, not 2");
    program.post("/v1/tick", json!({"dt": 1, "tick": 1, "despawn": [9]})).error(400);
    (1..=3).for_each(|tick| assert_eq!(send(tick).ok()["tick"], tick));
    let run = program.get("/v1/orders").ok()["run"].take();
    for tick in [0, 2, 5, u64::MAX] {
        let refusal: Value = serde_json::from_str(&send(tick).text).unwrap();
        let error = format!("tick: the next tick is 4, not {tick}");
        assert_eq!(refusal, json!({"error": error, "tick": 3, "run": run}));
    }
    assert_eq!(program.metric("npcgrid_game_time_seconds_total"), 3.0);
}

#[test]
fn a_restart_is_noticed_even_between_the_terrain_and_the_first_tick() {
    let send_terrain = |program: &Program| {
        let before = program.get("/v1/orders").ok();
        assert_eq!((&before["tick"], &before["orders"]), (&json!(0), &json!([])));
        program.send("PUT", "/v1/terrain/0", &[JSON], r#"{"rows": [".@."]}"#).ok();
        before["run"].clone()
    };
    let program = Program::lockstep();
    let lost = send_terrain(&program);
    let program = program.restart(AGAIN);
    assert!(program.post("/v1/tick", hunt(1, &lost)).error(409).contains("has restarted"));

    let run = send_terrain(&program);
    program.tick(hunt(1, &run));
    // Not even the last tick's number makes up for another run.
    program.post("/v1/tick", hunt(1, &lost)).error(409);

    let later = Vec::from_iter((0..10).map(|_| program.tick(json!({"dt": 0.1, "run": run}))));
    assert_eq!(later[9][0]["state"], "unreachable");

    let program = program.restart(AGAIN);
    program.post("/v1/tick", json!({"dt": 0.1, "run": run})).error(409);
    program.post("/v1/tick", json!({"dt": 0.1, "tick": 2})).error(409);
}
