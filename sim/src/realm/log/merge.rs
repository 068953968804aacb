//! The `merge` command.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::{Extent, Logs};
use crate::studies::runner::Progress;

const BUFFER_BYTES: usize = 256 << 10;

/// Writes the logs as one, to a file or else to standard output.
pub fn merge(logs: Logs, out: Option<&Path>) -> Result<Extent> {
    let Some(path) = out else { return write(logs, None, io::stdout().lock(), "the merged log") };
    let (name, real) = (path.display().to_string(), path.canonicalize().ok());
    let is_input = real.is_some() && logs.paths().any(|input| input.canonicalize().ok() == real);
    ensure!(!is_input, "{name} is one of the logs to merge");
    let progress = logs.progress("merge");
    let cannot = || format!("cannot write {name}");
    if path.exists() && !path.is_file() {
        return write(logs, Some(&progress), File::create(path).with_context(cannot)?, &name);
    }
    // A merge that fails leaves no half of a file, and whatever was there before.
    let path = real.as_deref().unwrap_or(path);
    let mut draft = path.as_os_str().to_owned();
    draft.push(format!(".{}.part", std::process::id()));
    let file = File::create(&draft).with_context(cannot)?;
    write(logs, Some(&progress), file, &name)
        .and_then(|extent| std::fs::rename(&draft, path).map(|()| extent).with_context(cannot))
        .inspect_err(|_| drop(std::fs::remove_file(&draft)))
}

fn write(logs: Logs, progress: Option<&Progress>, out: impl Write, name: &str) -> Result<Extent> {
    let (mut out, cannot) =
        (BufWriter::with_capacity(BUFFER_BYTES, out), || format!("cannot write {name}"));
    out.write_all(logs.header.line(logs.format).as_bytes()).with_context(cannot)?;
    let extent = logs.read(progress, |_, line| writeln!(out, "{line}").with_context(cannot))?;
    out.flush().with_context(cannot)?;
    Ok(extent)
}
