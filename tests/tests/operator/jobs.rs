//! Plain jobs over HTTP, and what the operator sees of them.

use std::collections::BTreeMap;
use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use npcgrid_tests::{in_repository, source};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::program::{Program, folder, run, wait_for};

pub const MIRROR: &str =
    "kinds.wolf = {}\n[advisors.mirror]\nmodule = 'mirror.wasm'\nfuel = 0.01\n";

/// A module whose advice is its glimpse backwards, and then `mark`.
pub fn mirror(mark: u8) -> Vec<u8> {
    let text = source("server/tests/game/advisors/mirror.wat");
    wat::parse_str(text.replace("0x21", &mark.to_string())).unwrap()
}

pub fn folder_with_mirror(settings: &str) -> TempDir {
    let folder = folder(settings);
    fs::write(folder.path().join("mirror.wasm"), mirror(b'!')).unwrap();
    folder
}

pub fn start(settings: &str, flags: &str) -> Program {
    Program::start(
        folder_with_mirror(settings),
        format!("run --config npcgrid.toml {flags}").trim(),
    )
}

/// The settings of the example's sentry, who shouts on seeing a player.
pub fn sentry() -> String {
    let module = in_repository("worker/guest/examples/sentry/sentry.wasm");
    format!("kinds.sentry.advisor = 'sentry'\nadvisors.sentry.module = {}\n", json!(module))
}

pub fn job(id: u64, glimpse: &str) -> Value {
    json!({"id": id, "advisor": "Mirror", "glimpse": BASE64_STANDARD.encode(glimpse)})
}

fn answered(id: u64, advice: &str, source: &str) -> Value {
    json!({"id": id, "bytes": BASE64_STANDARD.encode(advice), "source": source})
}

/// Ticks far faster than real time until all the jobs have ended, and gives their ends by id.
fn ask(program: &Program, jobs: &[Value]) -> Vec<Value> {
    let (mut ends, mut unsent) = (BTreeMap::new(), jobs);
    wait_for("the jobs to end", || {
        let tick = json!({"dt": 60, "jobs": std::mem::take(&mut unsent)});
        for end in program.post("/v1/tick", tick).ok()["advice"].as_array().unwrap() {
            assert_eq!(ends.insert(end["id"].as_u64(), end.clone()), None);
        }
        (ends.len() == jobs.len()).then_some(())
    });
    ends.into_values().collect()
}

#[test]
fn with_no_workers_jobs_run_on_the_server_and_the_status_and_the_metrics_count_them() {
    let name = r#"a "b" \ <c>"#;
    let settings = format!("{MIRROR}deadline = 60\n[advisors.'{name}']\nmodule = 'mirror.wasm'");
    let program = start(&settings, "");
    assert_eq!(
        ask(&program, &[job(5, "abc"), job(6, "Trap"), job(u64::MAX, "Loop")]),
        [
            answered(5, "cba!", "local"),
            json!({"id": 6, "failure": "trapped"}),
            json!({"id": u64::MAX, "failure": "out_of_fuel"}),
        ]
    );
    let advisors = wait_for("the status", || {
        let advisors = program.get("/v1/status").ok()["advisors"].take();
        let count = |outcome: &str| advisors[1]["jobs"][outcome] == 1;
        ["local", "trapped", "out_of_fuel"].into_iter().all(count).then_some(advisors)
    });
    assert_eq!([&advisors[0]["name"], &advisors[1]["name"]], [name, "mirror"]);
    let latency = advisors[1]["latency"].as_f64().unwrap();
    for (series, value) in [
        (r#"npcgrid_advisor_jobs_total{advisor="mirror",outcome="local"}"#, 1.0),
        (r#"npcgrid_advisor_jobs_total{advisor="mirror",outcome="trapped"}"#, 1.0),
        (r#"npcgrid_advisor_jobs_total{advisor="a \"b\" \\ <c>",outcome="trapped"}"#, 0.0),
        (r#"npcgrid_advisor_latency_median_seconds{advisor="mirror"}"#, latency),
        (r#"npcgrid_jobs_total{outcome="out_of_fuel"}"#, 1.0),
    ] {
        assert_eq!(program.metric(series), value, "{series}");
    }
}

#[test]
fn a_worker_answers_unless_the_job_is_kept_from_its_player_and_its_ban_revokes_the_advice() {
    let program = start(&format!("grid.placement = 'grid'\n{MIRROR}deadline = 2"), "");
    let ticket = json!({"name": "alice", "trusted": true, "player": 7});
    let _worker = program.worker(program.post("/v1/invites", ticket).ok()["url"].as_str().unwrap());
    wait_for("a worker's advice", || {
        (ask(&program, &[job(1, "abc")]) == [answered(1, "cba!", "worker")]).then_some(())
    });
    program.post("/v1/tickets/ban", json!({"which": "alice"})).ok();
    let revoked = || program.post("/v1/tick", json!({"dt": 0})).ok().get("revoked").cloned();
    assert_eq!(wait_for("the revocation", revoked), json!([1]));

    let ticket = json!({"name": "bob", "trusted": true, "player": 8});
    let _worker = program.worker(program.post("/v1/invites", ticket).ok()["url"].as_str().unwrap());
    let kept_from = |player: u64| {
        let mut job = job(2, "abc");
        job["keep_from"] = json!([player]);
        ask(&program, &[job])[0]["source"].take()
    };
    wait_for("another worker's advice", || (kept_from(7) == "worker").then_some(()));
    assert_ne!(kept_from(8), "worker");
}

#[test]
fn a_repeated_tick_repeats_its_advice_and_a_job_may_replace_another() {
    let program = start(MIRROR, "--lockstep --advice-delay 1");
    let mut newer = job(2, "b");
    (newer["replaces"], newer["glimpse"]) = (json!(1), json!("Yg"));
    let mut ends = Vec::new();
    for (tick, jobs) in
        [(1, json!([job(1, "a")])), (2, json!([newer])), (3, json!({})), (4, json!(null))]
    {
        let send = || program.post("/v1/tick", json!({"dt": 0.5, "tick": tick, "jobs": jobs})).ok();
        let reply = send();
        assert_eq!([send(), program.get("/v1/orders").ok()], [reply.clone(), reply.clone()]);
        ends.extend(reply["advice"].as_array().unwrap().clone());
    }
    assert_eq!(ends, [json!({"id": 1, "failure": "replaced"}), answered(2, "b!", "local")]);
}

#[test]
fn a_faulty_job_or_attachment_is_named_and_its_tick_changes_nothing() {
    let program = start(&format!("{MIRROR}max_glimpse = 4"), "--lockstep --advice-delay 1");
    program.tick(
        json!({"dt": 0, "jobs": [job(1, "")], "spawn": [{"id": 1, "kind": "wolf", "pos": [0, 0]}]}),
    );
    let with = |key: &str, value: Value| {
        let mut job = job(3, "");
        job[key] = value;
        job
    };
    let refusal =
        |list: &str, rows| program.post("/v1/tick", json!({"dt": 1, list: rows})).error(400);
    for (faulty, message) in [
        (with("advisor", json!("boss")), "jobs[1].advisor: there is no advisor \"boss\""),
        (with("glimpse", json!("a b")), "jobs[1].glimpse: it is not base64"),
        (with("glimpse", json!([1])), "jobs[1].glimpse: invalid type"),
        (with("keep_from", (0..4097).collect()), "jobs[1]: job 3 may be kept from at most 4096"),
        (job(3, "fives"), "jobs[1].glimpse: the glimpse of job 3 has 5 bytes"),
        (job(1, ""), "jobs[1].id: a job with id 1 is under way already"),
        (job(2, ""), "jobs[0].id, jobs[1].id: a job with id 2 is under way already"),
    ] {
        let error = refusal("jobs", json!([job(2, ""), faulty]));
        assert!(error.starts_with(message), "{error}");
    }
    let long = json!([{"id": 1, "bytes": BASE64_STANDARD.encode([0; 65_537])}]);
    assert!(refusal("attachments", long).starts_with("attachments[0].bytes: entity 1 may have"));
    let stranger = json!([{"id": 9, "bytes": ""}]);
    assert!(refusal("attachments", stranger).starts_with("attachments[0].id: there is no entity"));
    assert_eq!(program.post("/v1/tick", json!({"dt": 1, "jobs": [job(2, "")]})).ok()["tick"], 2);
}

#[test]
fn a_reload_takes_a_changed_module_and_a_faulty_one_leaves_the_old_in_force() {
    let program = start(MIRROR, "--lockstep");
    fs::write(program.path("mirror.wasm"), mirror(b'2')).unwrap();
    assert_eq!(ask(&program, &[job(1, "a")]), [answered(1, "a!", "local")]);
    program.post("/v1/reload", "").ok();
    fs::write(program.path("mirror.wasm"), &mirror(b'3')[..40]).unwrap();
    let error = program.post("/v1/reload", "").error(409);
    assert!(
        error.starts_with(r#"npcgrid.toml: line 3: the module "mirror.wasm" cannot be"#),
        "{error}"
    );
    assert_eq!(ask(&program, &[job(1, "a")]), [answered(1, "a2", "local")]);
}

#[test]
fn check_says_what_it_found_or_what_is_wrong_with_a_module() {
    let folder = folder_with_mirror(MIRROR);
    let check = |file: &str| {
        let output = run(&format!("npcgrid-server check {file}"), folder.path());
        (
            output.status.success(),
            String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
        )
    };
    let size = format!("a module of {} bytes", mirror(b'!').len());
    fs::write(folder.path().join("unnamed"), mirror(b'!')).unwrap();
    for file in ["npcgrid.toml", "mirror.wasm", "unnamed"] {
        let (is_ok, said) = check(file);
        assert!(
            is_ok && said.starts_with(&format!("{file}: ok\n")) && said.contains(&size),
            "{said}"
        );
    }
    assert!(check("npcgrid.toml").1.contains("deadline = 3, fuel = 0.01, memory = 268435456"));
    for (module, fault) in [
        (wat::parse_str(r#"(module (import "env" "clock" (func)))"#).unwrap(), "env.clock"),
        (wat::parse_str(r#"(module (memory (export "memory") 1))"#).unwrap(), "advise"),
        (b"kinds.wolf = {}".to_vec(), "not a WebAssembly module"),
    ] {
        fs::write(folder.path().join("mirror.wasm"), module).unwrap();
        for file in ["npcgrid.toml", "mirror.wasm"] {
            let (is_ok, said) = check(file);
            assert!(!is_ok && said.contains("mirror.wasm") && said.contains(fault), "{said}");
        }
    }
}
