//! The workspace's programs, and processes that do not outlive a test.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Child;
use std::sync::LazyLock;

use escargot::CargoBuild;
use escargot::format::Message;

/// Naming the workspace and a test makes Cargo choose the features that `cargo test --workspace`
/// did, so that it compiles no dependency again. Any test would do, and this one is the smallest.
static PROGRAMS: LazyLock<HashMap<String, PathBuf>> = LazyLock::new(|| {
    let build = CargoBuild::new().arg("--workspace").test("boundaries").current_release();
    let build = build.bin("npcgrid-server").bin("npcgrid-worker").bin("npcgrid-sim");
    let built = |message: Message| match message {
        Message::CompilerArtifact(it) => Some((it.target.name.into(), it.executable?.into())),
        _ => None,
    };
    build.exec().unwrap().filter_map(|it| built(it.unwrap().decode().unwrap())).collect()
});

/// The path of one of the programs. The first call builds them all.
pub fn program(name: &str) -> &'static Path {
    &PROGRAMS[name]
}

/// Killed when dropped, with no chance to say goodbye.
#[derive(Debug)]
pub struct Process(pub Child);

impl Process {
    /// Sends it the signal called `name`, such as `TERM`.
    #[cfg(unix)]
    pub fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} {}", self.0.id());
        assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}
