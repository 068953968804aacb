//! The binary, and folders to run it in.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A new, empty folder for one test to run in. No two tests may give the same name.
pub fn folder(test: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(env!("CARGO_CRATE_NAME")).join(test);
    fs::remove_dir_all(&folder).ok();
    fs::create_dir_all(&folder).unwrap();
    folder
}

pub fn sim(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_npcgrid-sim"));
    command.args(arguments.split(' ')).current_dir(folder).env_remove("NPCGRID_DATA");
    command
}

/// What a command that must succeed prints.
pub fn printed(mut command: Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// What a command that must fail says.
pub fn complaint(mut command: Command) -> String {
    let output = command.output().unwrap();
    assert!(!output.status.success(), "{command:?}");
    String::from_utf8(output.stderr).unwrap()
}

/// The command must name `cause`, and fail before it prints anything else.
pub fn assert_fails(mut command: Command, cause: &str) {
    let output = command.output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(!output.status.success() && output.stdout.is_empty(), "{command:?}");
    assert!(message.starts_with("error: ") && message.contains(cause), "{command:?}: {message}");
}
