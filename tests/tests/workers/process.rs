//! The real worker binary, as a separate process.

use std::io::read_to_string;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use escargot::CargoBuild;
use escargot::format::Message;

use crate::rig::find;

/// Naming the workspace and a test makes Cargo choose the features that `cargo test --workspace`
/// did, so that it compiles no dependency again.
static BINARY: LazyLock<PathBuf> = LazyLock::new(|| {
    let build = CargoBuild::new().arg("--workspace").test(env!("CARGO_CRATE_NAME"));
    let messages = build.bin("npcgrid-worker").current_release().exec().unwrap();
    let paths = messages.filter_map(|message| match message.unwrap().decode().unwrap() {
        Message::CompilerArtifact(built) if built.target.name == "npcgrid-worker" => {
            built.executable.map(PathBuf::from)
        }
        _ => None,
    });
    paths.last().expect("Cargo built no worker")
});

/// Killed when dropped, with no chance to say goodbye.
pub struct WorkerProcess(Child);

impl WorkerProcess {
    /// Builds the binary now, so that no connection waits for that later.
    pub fn prepare() {
        LazyLock::force(&BINARY);
    }

    pub fn start(arguments: &[&str]) -> Self {
        let mut command = Command::new(&*BINARY);
        Self(command.args(arguments).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap())
    }

    /// Waits for it to fail, and returns the one line that it wrote to standard error.
    pub async fn failure(mut self) -> String {
        let status = find("the worker to exit", || self.0.try_wait().unwrap()).await;
        let message = read_to_string(self.0.stderr.take().unwrap()).unwrap();
        assert_eq!((status.code(), message.lines().count()), (Some(1), 1), "{message}");
        message.trim_end().to_owned()
    }
}

impl Drop for WorkerProcess {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}
