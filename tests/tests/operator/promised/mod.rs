//! This build keeps what every release has promised. See `docs/compatibility.md`.

mod commands;
mod http;
mod recordings;

use std::collections::BTreeSet;
use std::fs;

use npcgrid_tests::releases;

/// A line for each thing that a program may rely on. A later release may only add lines.
type Listing = BTreeSet<String>;

/// Fails if the `file` of any release has a line that `present` has not.
fn assert_kept(file: &str, present: &Listing) {
    for release in releases() {
        let promised = fs::read_to_string(release.join(file)).unwrap();
        let gone = Vec::from_iter(promised.lines().filter(|line| !present.contains(*line)));
        assert!(gone.is_empty(), "{} promised {gone:#?}", release.display());
    }
}
