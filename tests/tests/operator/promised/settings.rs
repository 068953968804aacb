//! The files that users write: settings, behaviour trees, realms and sweeps.

use std::path::{Path, PathBuf};

use npcgrid::Settings;
use npcgrid_sim::studies::sweep::Plan;
use npcgrid_tests::{contents, in_repository, releases};
use tempfile::TempDir;

use crate::program::command;

fn toml_files(folder: &Path) -> Vec<PathBuf> {
    let mut paths = contents(folder);
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "toml"));
    assert!(!paths.is_empty());
    paths
}

#[test]
fn every_key_word_and_range_of_the_settings_is_still_accepted() {
    for path in toml_files(&in_repository("tests/promised/settings")) {
        Settings::load(path).unwrap_or_else(|error| panic!("{error}"));
    }
}

#[test]
fn what_describes_a_game_or_guards_it_keeps_its_default() {
    let folder = in_repository("tests/promised/settings");
    let [left_out, spelt_out] = ["defaults-left-out.toml", "defaults.toml"]
        .map(|name| format!("{:?}", Settings::load(folder.join(name)).unwrap()));
    assert_eq!(left_out, spelt_out);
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
