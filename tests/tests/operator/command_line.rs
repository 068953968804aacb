//! Starting, checking, reloading, stopping and logging.

use std::fs;
use std::net::TcpListener;

use serde_json::{Value, json};

use crate::program::{Program, SETTINGS, folder, printed, run, wait_for};
use crate::recordings::play;

const HUNT: &str = r#"{"dt": 0.1, "spawn": [{"id": 1, "kind": "wolf", "pos": [0, 0]}],
    "goals": [{"id": 1, "point": [20, 0]}]}"#;
const MISSPELT: &str = "[kinds.wolf]\nspeed = 5.0\nsigth = 40.0\n";

/// What a command that must fail writes to standard error.
fn failure(settings: &str, arguments: &str) -> String {
    let folder = folder(settings);
    fs::write(folder.path().join("short"), "hunter2").unwrap();
    fs::write(folder.path().join("long"), "hunter2".repeat(3)).unwrap();
    let output = run(&format!("npcgrid-server {arguments}"), folder.path());
    assert!(!output.status.success() && output.stdout.is_empty(), "{arguments}");
    assert!(!folder.path().join("night.npcrec").exists());
    String::from_utf8(output.stderr).unwrap()
}

/// The speed of the wolf, once it has had 20 ticks to settle.
fn top_speed(program: &Program) -> f64 {
    let ticks: Vec<_> = (0..20).map(|_| program.tick(r#"{"dt": 0.01}"#)).collect();
    ticks[19][0]["velocity"][0].as_f64().unwrap()
}

#[test]
fn a_misspelt_setting_is_reported_with_its_line() {
    for arguments in ["check npcgrid.toml", "run --lockstep --config npcgrid.toml"] {
        let message = failure(MISSPELT, arguments);
        assert!(message.starts_with("error: npcgrid.toml: line 3: unknown field `sigth`"));
        assert_eq!(message.lines().count(), 1);
    }
    let folder = folder(SETTINGS);
    assert_eq!(printed("npcgrid-server check npcgrid.toml", folder.path()), "npcgrid.toml: ok\n");
}

#[test]
fn a_start_that_fails_names_the_cause_and_leaves_no_recording() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let taken = format!("--http {}", taken.local_addr().unwrap());
    for (arguments, cause) in [
        ("--no-token --http 0.0.0.0:0", "--no-token is for loopback only"),
        ("--no-token --token-file short", "cannot be used with"),
        ("--read-token-file short", "short: the HTTP token must have 16 to 512 characters"),
        ("--token-file long --read-token-file long", "must differ from the full one"),
        ("--token-file short", "short: the HTTP token must have 16 to 512 characters"),
        ("--token-file absent", "absent: cannot read the token"),
        ("--map absent.map", "absent.map: cannot read the file"),
        ("--advice-delay -1", "it must be a number of seconds"),
        ("--advice-delay nan", "it must be a number of seconds"),
        (&taken, "cannot serve HTTP on 127.0.0.1:"),
    ] {
        let message = failure("", &format!("run --lockstep --record night.npcrec {arguments}"));
        assert!(message.contains(cause) && !message.contains("hunter2"), "{message}");
    }
    assert!(failure("", "run --advice-delay 1").contains("--lockstep"));
    let message = failure("", "run --lockstep --http 127.0.0.1:0 --record absent/night");
    assert!(message.contains("error: absent/night: "), "{message}");
}

#[test]
fn a_reload_takes_new_rules_and_a_bad_one_keeps_the_old() {
    let program = Program::lockstep();
    let reload = |settings: &str| {
        fs::write(program.path("npcgrid.toml"), settings).unwrap();
        program.post("/v1/reload", "")
    };
    let tallies =
        || ["npcgrid_reload_failures_total", "npcgrid_reload_failing"].map(|it| program.metric(it));
    let slow = SETTINGS.replace("leash", "speed = 2.0\nleash");
    program.tick(HUNT);
    assert!(reload(MISSPELT).error(409).starts_with("npcgrid.toml: line 3: "));
    assert!(reload(&format!("{slow}[grid]\nreplicas = 3")).error(409).contains("[grid]"));
    assert_eq!(tallies(), [2.0, 1.0]);
    assert!(top_speed(&program) > 2.1);

    reload(&slow).ok();
    assert_eq!(tallies(), [2.0, 0.0]);
    assert!(top_speed(&program) < 2.1);
}

#[cfg(unix)]
#[test]
fn sighup_reloads_and_logs_why_it_could_not() {
    let program = Program::lockstep();
    program.tick(HUNT);
    let slow = SETTINGS.replace("leash", "speed = 2.0\nleash");
    for (settings, logged) in [(&*slow, "reloaded the settings"), (MISSPELT, "line 3: unknown")] {
        fs::write(program.path("npcgrid.toml"), settings).unwrap();
        program.signal("HUP");
        wait_for(logged, || program.log().find(logged));
        assert!((0.1..2.1).contains(&top_speed(&program)));
    }
}

#[cfg(unix)]
#[test]
fn sigterm_and_ctrl_c_stop_it_cleanly_and_finish_the_recording() {
    for signal in ["TERM", "INT"] {
        let arguments = "run --config npcgrid.toml --record nights/";
        let mut program = Program::start(folder(SETTINGS), arguments);
        program.tick(HUNT);
        top_speed(&program);
        let _silent_client = std::net::TcpStream::connect(&program.address).unwrap();
        program.signal(signal);
        assert_eq!(program.wait().code(), Some(0), "{}", program.log());

        let file = fs::read_dir(program.path("nights")).unwrap().next().unwrap().unwrap();
        let name = file.file_name().into_string().unwrap();
        let shape = name.replace(|c: char| c.is_ascii_digit(), "0");
        assert_eq!(shape, "0000-00-00T000000.000000Z.npcrec");
        assert_eq!(play(&file.path()).len(), 21);
    }
}

#[test]
fn a_recording_can_be_ended_while_the_game_goes_on_and_a_restart_records_beside_it() {
    let arguments = "run --config npcgrid.toml --lockstep --record night.npcrec";
    let program = Program::start(folder(SETTINGS), arguments);
    program.tick(HUNT);
    program.post("/v1/recording/stop", "").ok();
    top_speed(&program);
    let program = program.restart(arguments);
    assert!(program.log().contains("night.2.npcrec"), "{}", program.log());
    assert_eq!(play(&program.path("night.npcrec")).len(), 1);
}

#[cfg(unix)]
#[test]
fn a_recording_that_meets_a_limit_on_its_size_ends_alone_and_the_status_says_so() {
    let (folder, mut shell) = (folder(SETTINGS), std::process::Command::new("sh"));
    shell.args(["-c", r#"ulimit -f 64 && exec "$0" "$@""#]).current_dir(&folder);
    shell.arg(npcgrid_tests::process::program("npcgrid-server")).env_clear();
    let program = Program::launch(folder, shell, "run --config npcgrid.toml --record night");
    let faults =
        || ["npcgrid_recording_failed", "npcgrid_state_failing"].map(|it| program.metric(it));
    let fault = || program.get("/v1/status").ok()["recording_fault"].as_str().map(str::to_owned);
    program.tick(HUNT);
    assert_eq!((fault(), faults()), (None, [0.0, 0.0]));

    let updates = vec![json!({"id": 1, "pos": [0.1, 0.1]}); 10_000];
    program.tick(json!({"dt": 0.1, "update": updates}));
    let cause = wait_for("the fault", fault);
    assert!(cause.starts_with("night: the process may write no file of over"), "{cause}");
    assert!(top_speed(&program) > 0.1);
    assert_eq!(program.post("/v1/recording/stop", "").error(409), cause);
    assert_eq!((fault(), faults()), (Some(cause), [1.0, 0.0]));
}

#[test]
fn users_text_stays_text_in_both_forms_of_the_log() {
    let forgery = "x\n2026-01-01T00:00:00Z ERROR forged \u{1b}[31m\"}";
    for format in ["text", "json"] {
        let arguments = format!("run --lockstep --log-level debug --log-format {format}");
        let program = Program::start(folder(""), &arguments);
        program.post("/v1/tick", json!({"dt": 1, forgery: 1})).error(400);
        let log = program.log();
        let lines: Vec<_> = log.lines().filter(|line| line.contains("forged")).collect();
        assert!(matches!(lines[..], [line] if line.contains("refused a tick")), "{log}");
        assert!(!log.contains('\u{1b}'));
        let is_json =
            |line| serde_json::from_str::<Value>(line).is_ok_and(|it| it["level"].is_string());
        assert_eq!(log.lines().all(is_json), format == "json");
    }
}
