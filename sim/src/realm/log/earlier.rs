//! Keeping the logs of earlier runs.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Logs;
use super::writing::{TRUTH_FILE, logs_in};

/// Moves the logs in `folder` and their truth to `earlier/RUN` within it, and returns that. Logs of
/// this same `run` stay, since it will write them again.
pub fn set_aside(folder: &Path, run: &str) -> Result<Option<PathBuf>> {
    let logs = if folder.is_dir() { logs_in(folder)? } else { Vec::new() };
    // A link stays: its owner wants that log on another disk.
    let logs = Vec::from_iter(logs.into_iter().map(|(log, _)| log).filter(|it| !it.is_symlink()));
    let run_of = |log: &PathBuf| Some(Logs::open(std::slice::from_ref(log), None).ok()?.header.run);
    let is_hash = |run: &String| run.chars().all(|letter| letter.is_ascii_hexdigit());
    let Some(earlier) = logs.iter().filter_map(run_of).find(is_hash).filter(|it| it != run) else {
        return Ok(None);
    };
    let aside = folder.join("earlier").join(earlier);
    fs::create_dir_all(&aside)
        .with_context(|| format!("cannot make the folder {}", aside.display()))?;
    // The truth goes first, so that it is never left with no log to tell its run.
    for file in [folder.join(TRUTH_FILE)].iter().filter(|it| !it.is_symlink()).chain(&logs) {
        match fs::rename(file, aside.join(file.file_name().unwrap_or_default())) {
            // Another rank may share the folder, and a run that failed has no truth.
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            moved => moved.with_context(|| format!("cannot move {}", file.display()))?,
        }
    }
    Ok(Some(aside))
}
