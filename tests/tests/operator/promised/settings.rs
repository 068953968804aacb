//! The files that users write: settings, behaviour trees, realms and sweeps.

use std::path::{Path, PathBuf};

use npcgrid_sim::studies::sweep::Plan;
use npcgrid_tests::{contents, releases};
use tempfile::TempDir;

use crate::program::command;

fn toml_files(folder: &Path) -> Vec<PathBuf> {
    let mut paths = contents(folder);
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "toml"));
    assert!(!paths.is_empty());
    paths
}

#[test]
fn every_sweep_loads_and_every_realm_plays() {
    for release in releases() {
        for sweep in toml_files(&release.join("sweeps")) {
            Plan::load(&sweep).unwrap_or_else(|error| panic!("{error:#}"));
        }
        let scratch = TempDir::new().unwrap();
        let mut sim = command("npcgrid-sim", scratch.path());
        sim.arg("realm").arg(release.join("realm/realm.toml")).args(["--seconds", "1"]);
        let output = sim.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
}
