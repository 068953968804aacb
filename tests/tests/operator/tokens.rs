//! The tokens that a server keeps for itself, and the read-only one.

use std::fs::{self, File};
use std::thread;

use npcgrid::{Access, StateDir};
use npcgrid_tests::process::Process;
use serde_json::json;

use crate::program::{JSON, Program, SETTINGS, bearer, command, folder, run, wait_for};

#[test]
fn by_default_nobody_gets_in_without_the_token_in_the_state_folder() {
    for arguments in ["run --log-level trace", "run --log-level trace --lockstep"] {
        let mut program = Program::start(folder(""), arguments);
        let tokens = ["token", "read-token"].map(|name| program.stored_token(name).unwrap());
        program.token = None;
        program.post("/v1/tick", json!({"dt": 1})).error(401);
        program.post("/v1/invites", json!({"name": "mallory", "trusted": true})).error(401);
        program.get("/v1/status").error(401);
        assert!(tokens.iter().all(|token| !program.log().contains(token)));

        let program = program.restart(arguments);
        assert_eq!(program.token.as_ref(), Some(&tokens[0]));
        program.tick(json!({"dt": 1}));
    }
    assert_ne!(Program::lockstep().token, Program::lockstep().token);
}

#[test]
fn a_folders_tokens_are_private_made_once_and_made_anew_when_removed() {
    let folder = tempfile::tempdir().unwrap();
    let token = |access| StateDir::open(&folder).unwrap().token(access).unwrap();
    let racers = thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(|| token(Access::Full))).map(|it| it.join().unwrap())
    });
    let [full, read_only] = [Access::Full, Access::ReadOnly].map(token);
    assert!(racers.iter().all(|it| *it == full) && full != read_only && full.len() >= 32);
    #[cfg(unix)]
    for name in ["token", "read-token"] {
        let metadata = fs::metadata(folder.path().join(name)).unwrap();
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&metadata) & 0o777, 0o600);
    }
    fs::remove_file(folder.path().join("token")).unwrap();
    assert!(token(Access::Full) != full && token(Access::ReadOnly) == read_only);
}

#[test]
fn an_emptied_token_file_lets_nobody_in() {
    let folder = folder("");
    StateDir::open(folder.path().join("npcgrid-state")).unwrap();
    fs::write(folder.path().join("npcgrid-state/token"), "\n").unwrap();
    let output = run("npcgrid-server run --lockstep --http 127.0.0.1:0", folder.path());
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(said.contains("the state folder's `token`: the HTTP token must have"), "{said}");
}

#[test]
fn servers_in_lockstep_share_a_folder_with_each_other_and_with_one_that_listens() {
    let first = Program::listening();
    let arguments = format!("run --lockstep --state-dir {}", first.path("npcgrid-state").display());
    for mut other in [(); 2].map(|()| Program::start(folder(""), &arguments)) {
        other.token.clone_from(&first.token);
        other.tick(json!({"dt": 1}));
    }
}

#[test]
fn the_read_only_token_opens_only_the_routes_for_monitoring() {
    let mut program = Program::listening();
    let routes = program.get("/openapi.json").ok()["paths"].take();
    program.token = program.stored_token("read-token");
    let mut opened = Vec::new();
    for template in routes.as_object().unwrap().keys() {
        let path = template.replace("{id}", "1").replace("{layer}", "0");
        for method in ["GET", "POST", "PUT"] {
            match program.send(method, &path, &[JSON], "").status {
                403 => {}
                status => opened.push(format!("{method} {path} {status}")),
            }
        }
    }
    opened.sort();
    assert_eq!(opened, ["GET /healthz 200", "GET /metrics 200", "GET /v1/status 200"]);
    wait_for("a frame", || (program.get("/dashboard/frame").status == 200).then_some(()));
}

#[test]
fn tokens_that_are_given_replace_the_folders() {
    let (full, read_only) = ("the-full-token-here", "the-read-only-token");
    let variables = [("NPCGRID_TOKEN", full), ("NPCGRID_READ_TOKEN", read_only)];
    let with_files = folder(SETTINGS);
    fs::write(with_files.path().join("full"), full).unwrap();
    fs::write(with_files.path().join("read_only"), read_only).unwrap();
    for program in [
        Program::start_with(folder(SETTINGS), "run", &variables),
        Program::start(with_files, "run --token-file full --read-token-file read_only"),
    ] {
        let state = StateDir::open(program.path("npcgrid-state")).unwrap();
        let [kept, kept_read_only] =
            [Access::Full, Access::ReadOnly].map(|it| state.token(it).unwrap());
        let statuses = [full, read_only, &kept, &kept_read_only].map(|token| {
            let headers = [("authorization", &*bearer(token))];
            ["/metrics", "/v1/orders"].map(|path| program.send("GET", path, &headers, "").status)
        });
        assert_eq!(statuses, [[200, 200], [200, 403], [401, 401], [401, 401]]);
    }
}

#[test]
fn in_lockstep_a_given_token_or_none_needs_no_state_folder() {
    let variables = [("NPCGRID_TOKEN", "the-full-token-here")];
    let given = Program::start_with(folder(""), "run --lockstep", &variables);
    let open = Program::start(folder(""), "run --lockstep --no-token");
    open.tick(json!({"dt": 1}));
    assert!(!given.path("npcgrid-state").exists() && !open.path("npcgrid-state").exists());

    let mut both = command("npcgrid-server", open.folder.path());
    let both = both.args(["run", "--lockstep", "--no-token"]).envs(variables).output().unwrap();
    assert!(String::from_utf8(both.stderr).unwrap().contains("cannot be used with NPCGRID_TOKEN"));
}

#[test]
fn a_replay_needs_a_token_too() {
    let mut program = Program::start(folder(""), "run --lockstep --no-token --record night");
    program.tick(json!({"dt": 0}));
    program.post("/v1/recording/stop", "").ok();
    let mut replay = command("npcgrid-server", program.folder.path());
    replay.args(["replay", "night", "--http", "127.0.0.1:0"]);
    let _replay =
        Process(replay.stderr(File::create(program.path("said")).unwrap()).spawn().unwrap());
    let file = program.path("said");
    let said = || fs::read_to_string(&file).unwrap();
    program.address = wait_for("the address", || {
        Some(said().split_once("http://")?.1.split_once("/\n")?.0.into())
    });

    program.get("/v1/status").error(401);
    program.token = program.stored_token("read-token");
    program.get("/v1/status").ok();
    assert!(!said().contains(program.token.as_ref().unwrap()));
}

#[test]
#[ignore = "needs Python, for a terminal"]
fn a_terminal_gets_a_link_with_the_read_only_token() {
    const ON_A_TERMINAL: &str = "
import os, pty, subprocess, sys
ours, its = pty.openpty()
server = subprocess.Popen(sys.argv[1:], stdout=its, stderr=its)
os.close(its)
print(next(line for line in open(ours) if 'dashboard' in line))
server.kill()";
    let (folder, mut python) = (folder(""), std::process::Command::new("python3"));
    python.args(["-c", ON_A_TERMINAL]).arg(npcgrid_tests::process::program("npcgrid-server"));
    python.args(["run", "--lockstep", "--http", "127.0.0.1:0"]).current_dir(&folder);
    let line = String::from_utf8(python.output().unwrap().stdout).unwrap();
    let token = fs::read_to_string(folder.path().join("npcgrid-state/read-token")).unwrap();
    assert!(line.starts_with("The dashboard is at http://127.0.0.1:"), "{line}");
    assert_eq!(line.split_once("/#token=").unwrap().1.trim(), token.trim());
}
