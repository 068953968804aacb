//! The operator's guide, followed from its own text.

use std::fs;

use npcgrid_tests::{blocks, source};
use serde_json::{Value, json};

use crate::program::{Program, folder, printed, wait_for};

/// What stands between `before` and the next `after`.
fn between<'a>(text: &'a str, before: &str, after: &str) -> &'a str {
    let found = text.split_once(before).and_then(|(_, rest)| rest.split_once(after));
    found.unwrap_or_else(|| panic!("the guide has no {before:?} ... {after:?}")).0
}

#[test]
fn the_guide_leads_to_an_npc_that_workers_advise() {
    let guide = source("docs/operating.md");
    let script = blocks(&guide, "sh").concat();
    let folder = folder(between(&script, "cat > npcgrid.toml <<'EOF'\n", "EOF"));
    let home = folder.path().to_owned();
    let run = |arguments: &str| printed(&format!("npcgrid-server {arguments}"), &home);
    run(&format!("check {}", between(&script, "npcgrid-server check ", "\n")));
    let arguments = format!("run {}", between(&script, "npcgrid-server run ", " &\n"));
    let mut program = Program::start(folder, &arguments);
    let token_file = between(&script, "sed 's/^/Authorization: Bearer /' ", " |");
    program.token = Some(fs::read_to_string(home.join(token_file)).unwrap().trim().to_owned());

    let path = between(&script, "tick() { api ", " ");
    let bodies = script.split("tick '").skip(1).map(|rest| rest.split_once('\'').unwrap().0);
    let [spawn, step] = bodies.collect::<Vec<_>>()[..] else { panic!("the guide has two ticks") };
    let order = |body| program.post(path, body).ok()["orders"][0].take();
    let shown: Vec<Value> =
        blocks(&guide, "json").iter().map(|it| serde_json::from_str(it).unwrap()).collect();
    let is_like = |order: &Value, shown: &Value| {
        let gist = |it: &Value| json!([it["id"], it["state"], it["source"], it["target"]]);
        let speed = |it: &Value, axis: usize| it["velocity"][axis].as_f64().unwrap();
        let shown = &shown["orders"][0];
        gist(order) == gist(shown)
            && (0..2).all(|axis| (speed(order, axis) - speed(shown, axis)).abs() < 0.01)
    };
    assert!(is_like(&order(spawn), &shown[0]));
    assert_eq!(shown[0]["orders"][0]["source"], "fallback");
    assert_eq!(program.get("/v1/status").ok()["hindrance"]["code"], "no_workers");

    let names: Vec<_> = between(&script, "for name in ", "; do").split(' ').collect();
    let invite = between(&script, "NPCGRID_URL=$(npcgrid-server ", ") npcgrid-worker &");
    let join = |name: &&str| program.worker(run(&invite.replace("$name", name)).trim_end());
    let workers: Vec<_> = names.iter().map(join).collect();
    assert_eq!(workers.len(), 3);
    wait_for("the workers", || {
        let status = program.get("/v1/status").ok();
        let active = status["workers"].as_array()?.iter().filter(|it| it["state"] == "active");
        active.map(|it| &it["name"]).eq(&names).then_some(())
    });
    assert_eq!(shown[1]["orders"][0]["source"], "worker");
    wait_for("the advised order", || is_like(&order(step), &shown[1]).then_some(()));
    assert!(program.metric(r#"npcgrid_jobs_total{outcome="worker"}"#) > 0.0);
}
