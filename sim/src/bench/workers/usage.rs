//! What Linux says of this process.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};

const NEEDS_LINUX: &str = "this benchmark needs Linux's /proc";

/// The memory that the process holds, the allocator's waste included.
pub(super) fn resident_kib() -> Result<f64> {
    let status = fs::read_to_string("/proc/self/status").context(NEEDS_LINUX)?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
    line.and_then(|line| line.split_whitespace().next()?.parse().ok()).context(NEEDS_LINUX)
}

/// One of the process's threads.
#[derive(Debug)]
pub(super) struct Thread(PathBuf);

impl Thread {
    /// One that has this name, and is none of the `known`.
    pub fn named(name: &str, known: &[Self]) -> Result<Self> {
        let threads = fs::read_dir("/proc/self/task").context(NEEDS_LINUX)?;
        let has_name = |folder: &PathBuf| {
            fs::read_to_string(folder.join("comm")).is_ok_and(|its| its.trim_end() == name)
        };
        let mut folders = threads.flatten().map(|entry| entry.path()).filter(has_name);
        let found = folders.find(|folder| known.iter().all(|it| it.0 != *folder));
        found.map(Self).with_context(|| format!("no thread is called {name}"))
    }

    /// Its CPU time so far, in the kernel and out of it.
    pub fn cpu(&self) -> Result<Duration> {
        let text = fs::read_to_string(self.0.join("schedstat")).context(NEEDS_LINUX)?;
        let nanos = text.split_whitespace().next().and_then(|nanos| nanos.parse().ok());
        nanos.map(Duration::from_nanos).context(NEEDS_LINUX)
    }
}
