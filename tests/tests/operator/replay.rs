//! `npcgrid-server replay`, on what a server with a real worker recorded.

use std::fs;

use serde_json::{Value, json};

use crate::program::{HUNT, Program, SETTINGS, folder, run, wait_for};

/// Whether it succeeded, its lines of JSON, and what it said beside them.
pub fn replay(program: &Program, arguments: &str) -> (bool, Vec<Value>, String) {
    let output = run(&format!("npcgrid-server replay {arguments}"), program.folder.path());
    let lines = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
    let lines = lines.collect::<Result<_, _>>().unwrap();
    (output.status.success(), lines, String::from_utf8(output.stderr).unwrap())
}

#[test]
fn it_gives_each_order_that_the_game_was_given_and_the_reasons() {
    let settings = format!("grid.placement = 'grid'\n{SETTINGS}");
    let program = Program::start(folder(&settings), "run --config npcgrid.toml --record night");
    let invited = program.post("/v1/invites", json!({"name": "alice", "trusted": true})).ok();
    let _worker = program.worker(invited["url"].as_str().unwrap());
    let mut given = program.tick(HUNT);
    wait_for("a worker's advice", || {
        given.extend(program.tick(r#"{"dt": 0.05}"#));
        (given.last()?["source"] == "worker").then_some(())
    });
    program.post("/v1/recording/stop", "").ok();

    let (succeeded, lines, said) = replay(&program, "night --npc 1");
    assert!(succeeded && said.ends_with("Every order is the recorded one.\n"), "{said}");
    assert_eq!(lines.len(), given.len());
    for (line, order) in lines.iter().zip(&given) {
        assert!(["velocity", "state", "source"].iter().all(|key| line["order"][key] == order[key]));
    }
    assert!(lines[0]["advice_age"].is_null() && lines.last().unwrap()["near"] == json!([7]));

    assert_eq!(replay(&program, "night --npc 1 --from 0.05 --to 0.05").1, lines[1..2]);
    let (succeeded, _, said) = replay(&program, "night --npc 99");
    assert!(!succeeded && said.ends_with("no NPC had the id 99 in that time\n"), "{said}");

    let bytes = fs::read(program.path("night")).unwrap();
    fs::write(program.path("cut"), &bytes[..bytes.len() - 1]).unwrap();
    let (succeeded, fewer, said) = replay(&program, "cut --npc 1");
    assert!(succeeded && said.contains("cut short") && fewer == lines[..lines.len() - 1], "{said}");
}
