//! The real worker binary, as a separate process.

use std::fs;
use std::io::{Write, read_to_string};
use std::process::{Command, Stdio};

use npcgrid::JoinUrl;
use npcgrid_tests::process::{Process, program};
use tempfile::NamedTempFile;

use crate::rig::find;

/// Killed when dropped.
pub struct WorkerProcess {
    process: Process,
    log: NamedTempFile,
}

impl WorkerProcess {
    /// Builds the binary now, so that no connection waits for that later.
    pub fn prepare() {
        program("npcgrid-worker");
    }

    /// At normal priority, or a loaded machine would starve it.
    pub fn join(url: &JoinUrl) -> Self {
        Self::start(&[&url.to_string(), "--normal-priority"])
    }

    pub fn start(arguments: &[&str]) -> Self {
        Self::start_with(arguments, &[])
    }

    pub fn start_with(arguments: &[&str], variables: &[(&str, &str)]) -> Self {
        let (mut command, log) =
            (Command::new(program("npcgrid-worker")), NamedTempFile::new().unwrap());
        command.args(arguments).env_remove("NPCGRID_URL").envs(variables.iter().copied());
        command.stdin(Stdio::piped()).stdout(log.reopen().unwrap()).stderr(Stdio::piped());
        Self { process: Process(command.spawn().unwrap()), log }
    }

    /// One that reads its URL from a pipe, which carries `text`.
    pub fn start_piped(text: &str) -> Self {
        let mut worker = Self::start(&["--url-file", "-"]);
        worker.process.0.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
        worker
    }

    #[cfg(unix)]
    pub fn id(&self) -> u32 {
        self.process.0.id()
    }

    #[cfg(unix)]
    pub fn signal(&self, name: &str) {
        self.process.signal(name);
    }

    /// A signal to stop takes effect only when the process next runs.
    #[cfg(target_os = "linux")]
    pub fn is_stopped(&self) -> bool {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.0.id())).unwrap();
        status.contains("State:\tT")
    }

    /// What it has written to standard output so far.
    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    pub async fn exit_code(&mut self) -> Option<i32> {
        find("the worker to exit", || self.process.0.try_wait().unwrap()).await.code()
    }

    /// Waits for it to fail, and returns the one line that it wrote to standard error.
    pub async fn failure(mut self) -> String {
        let code = self.exit_code().await;
        let message = read_to_string(self.process.0.stderr.take().unwrap()).unwrap();
        assert_eq!((code, message.lines().count()), (Some(1), 1), "{message}");
        message.trim_end().to_owned()
    }
}
