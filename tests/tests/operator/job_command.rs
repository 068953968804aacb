//! `npcgrid-server job`.

use std::fs;
use std::path::Path;

use npcgrid_tests::in_repository;
use serde_json::{Value, json};

use crate::jobs::{MIRROR, job, mirror, sentry, start};
use crate::program::{Program, printed, run};
use crate::recordings::play;
use crate::replay::replay;

/// A server that has recorded five jobs, and whose module is gone. The last job has no end.
fn recorded() -> Program {
    let program = start(MIRROR, "--lockstep --advice-delay 1 --record night");
    program.tick(json!({"dt": 1, "jobs": [job(5, "ab\x1b"), job(6, "Trap"), job(7, "Loop")]}));
    program.tick(json!({"dt": 1}));
    fs::write(program.path("mirror.wasm"), mirror(b'2')).unwrap();
    program.post("/v1/reload", "").ok();
    program.tick(json!({"dt": 1, "jobs": [job(5, "cd")]}));
    program.tick(json!({"dt": 1, "jobs": [job(8, "ef")]}));
    program.post("/v1/recording/stop", "").ok();
    fs::remove_file(program.path("mirror.wasm")).unwrap();
    program
}

fn list(arguments: &str, folder: &Path) -> Vec<Value> {
    let lines = printed(&format!("npcgrid-server job {arguments}"), folder);
    lines.lines().map(|line| line.parse().unwrap()).collect()
}

#[test]
fn it_lists_each_job_with_its_end() {
    let program = recorded();
    let lines = list("night", program.folder.path());
    let first = json!({
        "number": 1, "tick": 1, "time": 0.0, "advisor": "mirror", "id": 5,
        "glimpse_bytes": 3, "advice_bytes": 4, "source": "local",
    });
    assert_eq!(lines[0], first);
    let ends = Value::from_iter(lines.iter().map(|line| json!([line["id"], line["failure"]])));
    assert_eq!(ends, json!([[5, null], [6, "trapped"], [7, "out_of_fuel"], [5, null], [8, null]]));
    assert_eq!(list("night --from 2", program.folder.path()), lines[3..]);
}

#[test]
fn it_runs_one_again_on_the_module_that_it_had_or_on_another() {
    let program = recorded();
    fs::write(program.path("other.wasm"), mirror(b'3')).unwrap();
    for (flags, findings) in [
        ("--id 5", &["1b 62 61 21", ".ba!", "which this run matches"][..]),
        ("--id 5 --from 1", &["on tick 3 at 2 s", "dc2", "which this run matches"]),
        ("--number 2", &["with id 6", "Failure:  trapped", "0: stumble", "1: advise", "matches"]),
        ("--id 7", &["Fuel:     0.010000 s of 0.01 s", "out_of_fuel, which this run matches"]),
        ("--id 8", &["fe2", "nothing to compare"]),
        ("--id 5 --module other.wasm --save-glimpse in --save-advice out", &[".ba3", "DIFFERS"]),
    ] {
        let said = printed(&format!("npcgrid-server job night {flags}"), program.folder.path());
        assert!(findings.iter().all(|it| said.contains(it)) && !said.contains('\x1b'), "{said}");
    }
    let saved = ["in", "out"].map(|name| fs::read(program.path(name)).unwrap());
    assert_eq!(saved, [&b"ab\x1b"[..], b"\x1bba3"]);

    for (flags, cause) in [
        ("--id 9", "no plain job had the id 9"),
        ("--id 5 --module night", "night: it is not a WebAssembly module"),
        ("--module other.wasm", "--id"),
    ] {
        let output = run(&format!("npcgrid-server job night {flags}"), program.folder.path());
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(!output.status.success() && said.contains(cause), "{said}");
    }
}

#[test]
fn a_kinds_job_runs_again_with_its_attachment_and_its_action_is_replayed() {
    let settings = sentry() + "kinds.hero.role = 'player'";
    let program = start(&settings, "--lockstep --advice-delay 0.2 --record night");
    let spawn = json!([
        {"id": 1, "kind": "sentry", "pos": [0, 0]},
        {"id": 2, "kind": "sentry", "pos": [900, 0]},
        {"id": 7, "kind": "hero", "pos": [9, 0]},
    ]);
    let attachments = json!([{"id": 1, "bytes": "bWFuYT00Mg=="}]);
    let first = json!({"dt": 0.1, "spawn": spawn, "attachments": attachments});
    let ticks = [first].into_iter().chain(vec![json!({"dt": 0.1}); 20]);
    let given = Vec::from_iter(ticks.map(|tick| program.tick(tick).remove(0)));
    program.post("/v1/recording/stop", "").ok();
    assert!(given.iter().any(|order| order["action"] == 1));
    let (succeeded, lines, said) = replay(&program, "night --npc 1");
    assert!(succeeded && lines.iter().map(|line| &line["order"]).eq(&given), "{said}");

    let jobs = list("night --npc 1", program.folder.path());
    assert!(jobs.len() > 1 && jobs.iter().all(|job| job["npc"] == 1), "{jobs:?}");
    let line = format!("npcgrid-server job night --number {} --save-glimpse in", jobs[1]["number"]);
    let said = printed(&line, program.folder.path());
    assert!(said.contains("for NPC 1") && said.ends_with("which this run matches\n"), "{said}");
    assert!(fs::read(program.path("in")).unwrap().windows(7).any(|bytes| bytes == b"mana=42"));
}

/// It has a reload that swaps the module, data, an attachment and an action.
#[test]
fn a_stored_recording_with_advisors_gives_its_jobs_and_their_ends() {
    let folder = in_repository("tests/tests/operator/format-1");
    let ticks = play(&folder.join("advisors.npcrec"));
    let ends = ticks.iter().flat_map(|tick| &tick.advice).map(|it| (it.id, it.result.clone()));
    let expected = [
        (5, Ok(b"cba!rules".into())),
        (6, Err(npcgrid::Failure::Trapped)),
        (5, Ok(b"ed2rules".into())),
    ];
    assert_eq!(Vec::from_iter(ends), expected);
    let said = printed("npcgrid-server job advisors.npcrec --id 5 --from 1", &folder);
    assert!(said.contains("ed2rules") && said.ends_with("which this run matches\n"), "{said}");
}
