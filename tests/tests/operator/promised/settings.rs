//! The files that users write: settings and behaviour trees.

use std::path::{Path, PathBuf};

use npcgrid_tests::contents;

fn toml_files(folder: &Path) -> Vec<PathBuf> {
    let mut paths = contents(folder);
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "toml"));
    assert!(!paths.is_empty());
    paths
}
