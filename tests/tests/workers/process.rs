//! The real worker binary, as a separate process.

use std::collections::HashMap;
use std::fs;
use std::io::read_to_string;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use escargot::CargoBuild;
use escargot::format::Message;
use tempfile::NamedTempFile;

use crate::rig::find;

/// Naming the workspace and a test makes Cargo choose the features that `cargo test --workspace`
/// did, so that it compiles no dependency again.
static PROGRAMS: LazyLock<HashMap<String, PathBuf>> = LazyLock::new(|| {
    let build = CargoBuild::new().arg("--workspace").test(env!("CARGO_CRATE_NAME"));
    let build = build.bin("npcgrid-server").bin("npcgrid-worker").current_release();
    let built = |message: Message| match message {
        Message::CompilerArtifact(it) => Some((it.target.name.into(), it.executable?.into())),
        _ => None,
    };
    build.exec().unwrap().filter_map(|it| built(it.unwrap().decode().unwrap())).collect()
});

pub fn program(name: &str) -> &'static Path {
    &PROGRAMS[name]
}

/// Killed when dropped, with no chance to say goodbye.
pub struct WorkerProcess(Child, NamedTempFile);

impl WorkerProcess {
    /// Builds the binary now, so that no connection waits for that later.
    pub fn prepare() {
        LazyLock::force(&PROGRAMS);
    }

    pub fn start(arguments: &[&str]) -> Self {
        Self::start_with(arguments, &[])
    }

    pub fn start_with(arguments: &[&str], variables: &[(&str, &str)]) -> Self {
        let (mut command, log) =
            (Command::new(program("npcgrid-worker")), NamedTempFile::new().unwrap());
        command.args(arguments).env_remove("NPCGRID_URL").envs(variables.iter().copied());
        Self(command.stdout(log.reopen().unwrap()).stderr(Stdio::piped()).spawn().unwrap(), log)
    }

    #[cfg(unix)]
    pub fn id(&self) -> u32 {
        self.0.id()
    }

    #[cfg(unix)]
    pub fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} {}", self.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// What it has written to standard output so far.
    pub fn log(&self) -> String {
        fs::read_to_string(&self.1).unwrap()
    }

    pub async fn exit_code(&mut self) -> Option<i32> {
        find("the worker to exit", || self.0.try_wait().unwrap()).await.code()
    }

    /// Waits for it to fail, and returns the one line that it wrote to standard error.
    pub async fn failure(mut self) -> String {
        let code = self.exit_code().await;
        let message = read_to_string(self.0.stderr.take().unwrap()).unwrap();
        assert_eq!((code, message.lines().count()), (Some(1), 1), "{message}");
        message.trim_end().to_owned()
    }
}

impl Drop for WorkerProcess {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}
