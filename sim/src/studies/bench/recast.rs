//! Programs of our own that use Recast and Detour, compiled if those are installed.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};
use tempfile::TempDir;

/// One of them, ready to run.
#[derive(Debug)]
pub(super) struct Compiled(TempDir);

impl Compiled {
    /// None if the compiler or the libraries are missing.
    pub(super) fn new(source: &str) -> Result<Option<Self>> {
        let folder = tempfile::tempdir()?;
        let compile = |source: &str| {
            fs::write(folder.path().join("detour.cpp"), source)?;
            let mut command = Command::new("c++");
            command.args(["-O2", "detour.cpp", "-o", "detour"]);
            command.args(["-lDetourCrowd", "-lDetour", "-lRecast"]).current_dir(&folder).output()
        };
        let probe = compile("#include <recastnavigation/DetourCrowd.h>\nint main() {}\n");
        if !probe.is_ok_and(|output| output.status.success()) {
            return Ok(None);
        }
        let output = compile(source)?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "cannot compile against Detour: {complaint}");
        Ok(Some(Self(folder)))
    }

    pub(super) fn command(&self) -> Command {
        Command::new(self.0.path().join("detour"))
    }
}
