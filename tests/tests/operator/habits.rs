//! Players' habits over HTTP are those of the library, and replay.

use std::time::Duration;

use npcgrid::{Changes, Move, Prediction, Server, Settings};
use serde_json::{Value, json};

use crate::program::{Program, SETTINGS, folder};
use crate::replay::replay;

const SPAWN: &str = r#"{"dt": 0.5, "spawn": [{"id": 7, "kind": "hero", "pos": [0, 0]}]}"#;
const NAMES: [&str; 3] = ["jab", "hook", "a \"kick\""];
const ROUND: [Option<u8>; 5] = [Some(0), Some(0), Some(1), Some(2), None];

fn name(made: Move) -> &'static str {
    NAMES[usize::from(made.index())]
}

fn as_json(&Prediction { id, next, chance, response, .. }: &Prediction) -> Value {
    let response = ["take_hit", "defend", "counter"][response as usize];
    json!({"id": id, "next": next.map(name), "chance": chance, "response": response})
}

#[test]
fn moves_give_the_librarys_predictions_and_an_export_serves_another_server() {
    let mut library = Server::lockstep(&Settings::from_toml(SETTINGS).unwrap(), Duration::ZERO);
    let (program, mut changes) = (Program::lockstep(), Changes::new());
    changes.spawn(7, library.kind("hero").unwrap(), [0.0, 0.0]);
    library.tick(0.5, &changes).unwrap();
    program.tick(SPAWN);
    for made in ROUND.into_iter().cycle().take(43).map(|index| index.map(Move::from_index)) {
        changes.clear();
        match made {
            Some(made) => changes.make_move(7, made),
            None => changes.end_bout(7),
        }
        library.tick(0.5, &changes).unwrap();
        let moves = json!([{"id": 7, "move": made.map(|made| name(made).to_uppercase())}]);
        let reply = program.post("/v1/tick", json!({"dt": 0.5, "moves": moves})).ok();
        assert_eq!(reply["predictions"], json!([as_json(&library.predictions()[0])]));
    }
    let prediction = program.get("/v1/players/7/prediction").ok();
    assert_eq!([&prediction["next"], &prediction["response"]], [NAMES[2], "counter"]);

    let (found, habits) = (program.get("/v1/players/7/habits").ok(), library.habits(7).unwrap());
    let patterns = habits.patterns.iter().map(|it| {
        let moves = Vec::from_iter(it.moves.iter().copied().map(name));
        json!({"moves": moves, "count": it.count, "overestimate": it.overestimate})
    });
    let expected = json!({
        "patterns": Vec::from_iter(patterns), "complete": true, "sequences": habits.sequences,
        "counted_moves": 35, "waiting_moves": 0, "dropped_moves": 0, "skill": 1.0,
    });
    assert_eq!(found, expected);

    let exported = program.get("/v1/players/7/habits/export").ok();
    let bytes = library.export_habits(7).unwrap();
    assert_eq!(exported["habits"], hex::encode(bytes));
    let other = Program::start(folder(SETTINGS), "run --config npcgrid.toml --record night");
    other.tick(SPAWN);
    other.post("/v1/players/7/habits/import", exported).ok();
    let shared = program.get("/v1/habits/export").ok();
    assert_eq!(shared["habits"], hex::encode(library.export_shared_habits()));
    other.post("/v1/habits/import", &shared).ok();
    assert_eq!(other.get("/v1/habits/export").ok(), shared);
    let wolf = json!([{"id": 1, "kind": "wolf", "pos": [3, 0]}]);
    let tick = json!({"dt": 0.5, "spawn": wolf, "goals": [{"id": 1, "entity": 7}]});
    let reply = other.post("/v1/tick", tick).ok();
    let (prediction, order) = (&reply["predictions"][0], &reply["orders"][0]);
    assert_eq!([&prediction["next"], &order["expects"]], [NAMES[2]; 2]);
    assert_eq!(order["response"], prediction["response"]);

    other.post("/v1/recording/stop", "").ok();
    let (succeeded, lines, said) = replay(&other, "night --player 7");
    assert!(succeeded, "{said}");
    assert_eq!(lines, [json!({"tick": 2, "time": 0.5, "prediction": prediction})]);
}
