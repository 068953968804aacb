//! `/metrics`, against its page in the manual and against a real Prometheus.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::net::TcpListener;
use std::process::{Command, Stdio};

use npcgrid_tests::process::Process;
use npcgrid_tests::{blocks, source};

use crate::program::{Program, wait_for};

const HUNT: &str = r#"{"dt": 0.25, "goals": [{"id": 1, "entity": 7}],
    "spawn": [{"id": 1, "kind": "wolf", "pos": [0, 0]}, {"id": 7, "kind": "hero", "pos": [9, 0]}]}"#;

#[test]
fn the_manual_lists_exactly_the_metrics_that_are_served() {
    let (manual, page) =
        (source("docs/reference/metrics.md"), Program::lockstep().get("/metrics").text);
    let served: BTreeSet<_> = page.lines().filter_map(|it| it.strip_prefix("# TYPE ")).collect();
    let rows = manual.lines().filter(|line| line.starts_with("| `npcgrid_"));
    let name_and_type = |row: &str| row.split(['|', '`']).skip(2).take(3).collect::<String>();
    let listed: BTreeSet<_> = rows.map(|row| name_and_type(row).replace("  ", " ")).collect();
    assert_eq!(served, listed.iter().map(|it| it.trim()).collect());
}

#[test]
fn the_metrics_count_what_the_game_did() {
    let program = Program::lockstep();
    assert_eq!(program.metric(r#"npcgrid_hindrance{code="no_port"}"#), 1.0);
    let orders = [HUNT].into_iter().chain([r#"{"dt": 0.25}"#; 7]).flat_map(|it| program.tick(it));
    let moves: Vec<_> = orders.filter(|order| order["state"] == "moving").collect();
    assert!(!moves.is_empty());
    for source in ["worker", "local", "fallback"] {
        let count = moves.iter().filter(|order| order["source"] == source).count();
        let series = format!(r#"npcgrid_steered_total{{source="{source}"}}"#);
        assert_eq!(program.metric(&series), count as f64);
    }
    for (series, value) in [
        ("npcgrid_entities", 2.0),
        ("npcgrid_npcs", 1.0),
        ("npcgrid_game_time_seconds_total", 2.0),
        ("npcgrid_tick_duration_seconds_count", 8.0),
        (r#"npcgrid_tick_duration_seconds_bucket{le="+Inf"}"#, 8.0),
    ] {
        assert_eq!(program.metric(series), value, "{series}");
    }
}

#[test]
#[ignore = "needs prometheus and promtool"]
fn a_real_prometheus_scrapes_it_with_the_manuals_settings() {
    let (manual, program) = (source("docs/monitoring.md"), Program::listening());
    program.tick(HUNT);

    fs::write(program.path("page"), program.get("/metrics").text).unwrap();
    let page = File::open(program.path("page")).unwrap();
    let lint = Command::new("promtool").args(["check", "metrics"]).stdin(page).output().unwrap();
    assert!(lint.status.success(), "{lint:?}");

    let scrape = blocks(&manual, "yaml")[0].replace("127.0.0.1:8080", &program.address);
    let config = format!("global: {{scrape_interval: 1s}}\n{scrape}");
    fs::write(program.path("prometheus.yml"), config).unwrap();
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut prometheus = Command::new("prometheus");
    prometheus.args(["--config.file=prometheus.yml", "--storage.tsdb.path=data"]);
    prometheus.arg(format!("--web.listen-address={address}")).stderr(Stdio::null());
    let _prometheus = Process(prometheus.current_dir(&program.folder).spawn().unwrap());

    let query = |expression: &str| {
        let mut promtool = Command::new("promtool");
        promtool.args(["query", "instant", &format!("http://{address}"), expression]);
        let answer = String::from_utf8(promtool.output().unwrap().stdout).unwrap();
        answer.split_once("=> ")?.1.split(' ').next()?.parse::<f64>().ok()
    };
    assert_eq!(wait_for("a scrape", || query("up")), 1.0);
    assert_eq!(query("npcgrid_entities"), Some(2.0));
    assert_eq!(query(r#"npcgrid_hindrance{code="no_workers"}"#), Some(1.0));
    for expression in blocks(&manual, "promql")[0].split("\n\n") {
        wait_for(expression, || query(expression));
    }
}
