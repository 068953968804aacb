//! What Linux says of this process.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};

const NEEDS_LINUX: &str = "this benchmark needs Linux's /proc";

/// The memory that the process holds, the allocator's waste included.
pub(super) fn resident_kib() -> Result<f64> {
    status_kib("VmRSS:")
}

/// The most that it has ever held.
pub(super) fn peak_resident_kib() -> Result<f64> {
    status_kib("VmHWM:")
}

fn status_kib(key: &str) -> Result<f64> {
    let status = fs::read_to_string("/proc/self/status").context(NEEDS_LINUX)?;
    let line = status.lines().find_map(|line| line.strip_prefix(key));
    line.and_then(|line| line.split_whitespace().next()?.parse().ok()).context(NEEDS_LINUX)
}

/// One of the process's threads.
#[derive(Debug, PartialEq)]
pub(super) struct Thread(PathBuf);

impl Thread {
    /// Every one that is running.
    pub fn all() -> Result<Vec<Self>> {
        let folders = fs::read_dir("/proc/self/task").context(NEEDS_LINUX)?;
        Ok(folders.flatten().map(|entry| Self(entry.path())).collect())
    }

    /// One that has this name, and is none of the `known`.
    pub fn named(name: &str, known: &[Self]) -> Result<Self> {
        let found = Self::all()?.into_iter().find(|it| it.is_named(name) && !known.contains(it));
        found.with_context(|| format!("no thread is called {name}"))
    }

    pub fn is_named(&self, name: &str) -> bool {
        fs::read_to_string(self.0.join("comm")).is_ok_and(|its| its.trim_end() == name)
    }

    /// Its CPU time so far, in the kernel and out of it.
    pub fn cpu(&self) -> Result<Duration> {
        let text = fs::read_to_string(self.0.join("schedstat")).context(NEEDS_LINUX)?;
        let nanos = text.split_whitespace().next().and_then(|nanos| nanos.parse().ok());
        nanos.map(Duration::from_nanos).context(NEEDS_LINUX)
    }
}
