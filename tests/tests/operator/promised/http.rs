//! The routes, as each release described them, and the metrics.

use std::fs;

use npcgrid_tests::releases;
use serde_json::Value;

use super::{Listing, assert_kept};
use crate::openapi::compare;
use crate::program::Program;
use crate::schema::Age;

pub const METRICS: &str = "metrics.txt";

#[test]
fn every_route_takes_what_it_took_and_gives_what_it_gave() {
    let present = Program::lockstep().get("/openapi.json").ok();
    for release in releases() {
        let file =
            serde_json::from_slice(&fs::read(release.join("openapi.json")).unwrap()).unwrap();
        assert_eq!(compare(&file, Age::Earlier), Ok(()), "{}", release.display());
        // No example gives every state or strategy, so the lists of them are compared.
        let [promised, present] = [&file, &present].map(|file| words(file, ""));
        assert_eq!(Vec::from_iter(promised.difference(&present)), [""; 0]);
    }
}

/// Each word of each `enum` within `node`, after the name of its field.
fn words(node: &Value, name: &str) -> Listing {
    let own = node["enum"].as_array().into_iter().flatten().map(|word| format!("{name}: {word}"));
    let members = node.as_object().into_iter().flatten().flat_map(|(name, it)| words(it, name));
    let items = node.as_array().into_iter().flatten().flat_map(|item| words(item, name));
    own.chain(members).chain(items).collect()
}

#[test]
fn every_metric_keeps_its_type_and_its_labels() {
    assert_kept(METRICS, &metrics());
}

pub fn metrics() -> Listing {
    let page = Program::lockstep().get("/metrics").text;
    let fact = |line: &str| match line.strip_prefix("# ") {
        Some(comment) => comment.strip_prefix("TYPE ").map(str::to_owned),
        None => Some(line.rsplit_once(' ')?.0.replace(env!("CARGO_PKG_VERSION"), "VERSION")),
    };
    page.lines().filter_map(fact).collect()
}
