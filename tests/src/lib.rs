//! Tests that cross npcgrid's crates and processes are in `tests/`. This is what they share.

pub mod process;

use std::fs;
use std::path::{Path, PathBuf};

/// A file or a folder of the repository.
pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// The text of a file of the repository.
pub fn source(path: &str) -> String {
    fs::read_to_string(in_repository(path)).unwrap()
}

/// What each block of code in `language` on a `page` of Markdown holds.
pub fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let blocks = page.split("```").skip(1).step_by(2);
    blocks.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

/// What `folder` holds, in order. An empty one is a failure, since no test of it could fail.
pub fn contents(folder: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::from_iter(fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()));
    assert!(!paths.is_empty(), "{} is empty", folder.display());
    paths.sort();
    paths
}

/// Every Markdown file in `folder` and below it, but for build output and hidden folders.
pub fn markdown_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_ours = !name.starts_with('.') && name != "target" && name != "node_modules";
        if is_ours && entry.file_type().unwrap().is_dir() {
            files.extend(markdown_files(&entry.path()));
        } else if name.ends_with(".md") {
            files.push(entry.path());
        }
    }
    files.sort();
    files
}
