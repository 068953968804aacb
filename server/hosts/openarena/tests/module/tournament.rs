//! The tournament's command line. The tests that play need Debian's `openarena-server`.

use std::fs;
use std::process::Command;

use serde_json::Value;

/// The result file, or the error.
fn tournament(arguments: &str) -> Result<Value, String> {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_openarena-tournament"));
    command.current_dir(&folder).env_remove("NPCGRID_DATA").args(["--threads", "1"]);
    let output = command.args(arguments.split(' ')).output().unwrap();
    if !output.status.success() {
        return Err(String::from_utf8(output.stderr).unwrap());
    }
    let read = |name| fs::read_to_string(folder.path().join("results").join(name)).unwrap();
    assert!(read("openarena.svg").contains("Round trip (s)"));
    Ok(read("openarena.json").parse().unwrap())
}

#[test]
fn a_missing_server_or_a_bad_option_is_named() {
    for (arguments, cause) in [
        ("--engine nowhere", "OpenArena is not installed: there is no nowhere"),
        ("--round-trips -1", "it must be 0 to 60 seconds"),
        ("--matches 1", "--matches"),
    ] {
        let error = tournament(arguments).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
#[ignore = "needs OpenArena"]
fn a_missing_map_is_named() {
    assert!(tournament("--maps flat").unwrap_err().contains("NPCGRID_DATA names no folder"));
    assert!(tournament("--maps nowhere").unwrap_err().contains("Can't find map maps/nowhere.bsp"));
}

#[test]
#[ignore = "needs OpenArena"]
fn a_tournament_repeats_exactly_and_steering_changes_its_matches() {
    let play = || tournament("--quick --minutes 2 --round-trips 1").unwrap();
    let (first, second) = (play(), play());
    assert_eq!(first["points"], second["points"]);
    assert_ne!(first["points"][0]["matches"], first["points"][2]["matches"]);
    assert!(first["figures"]["lead_over_taylor_1s"].is_f64());
    assert!(first["notes"][0].as_str().unwrap().ends_with("so only oa_dm1 is played."));
}
