//! This build keeps what every release has promised. See `docs/compatibility.md`.

mod commands;
mod http;
mod recordings;
mod settings;

use std::collections::BTreeSet;
use std::path::Path;
use std::{env, fs};

use npcgrid_tests::{contents, in_repository, releases};

/// A line for each thing that a program may rely on. A later release may only add lines.
type Listing = BTreeSet<String>;

/// What a release records as it stands, and under which name.
const COPIES: [(&str, &str); 5] = [
    ("server/capi/include/npcgrid.h", "npcgrid.h"),
    ("server/src/bin/npcgrid-server/api/openapi.json", "openapi.json"),
    ("tests/corpus/jobs.bin", "jobs.bin"),
    ("sim/realms", "realm"),
    ("sim/sweeps", "sweeps"),
];

#[test]
fn this_release_is_on_record() {
    let folder = in_repository("tests/promised/releases").join(env!("CARGO_PKG_VERSION"));
    if env::var_os("RECORD_RELEASE").is_some() {
        record(&folder);
    }
    assert!(
        folder.is_dir(),
        "run `RECORD_RELEASE=1 cargo test --workspace --test operator is_on_record`"
    );
}

fn record(folder: &Path) {
    fs::create_dir(folder).expect("a release is recorded once, and never again");
    for (source, name) in COPIES {
        copy(&in_repository(source), &folder.join(name));
    }
    for (name, listing) in [(commands::FILE, commands::listing()), (http::METRICS, http::metrics())]
    {
        let text = String::from_iter(listing.into_iter().map(|line| line + "\n"));
        fs::write(folder.join(name), text).unwrap();
    }
    recordings::record(folder);
}

fn copy(from: &Path, to: &Path) {
    if from.is_dir() {
        fs::create_dir(to).unwrap();
        contents(from).iter().for_each(|it| copy(it, &to.join(it.file_name().unwrap())));
    } else {
        fs::copy(from, to).unwrap();
    }
}

/// Fails if the `file` of any release has a line that `present` has not.
fn assert_kept(file: &str, present: &Listing) {
    for release in releases() {
        let promised = fs::read_to_string(release.join(file)).unwrap();
        let gone = Vec::from_iter(promised.lines().filter(|line| !present.contains(*line)));
        assert!(gone.is_empty(), "{} promised {gone:#?}", release.display());
    }
}
