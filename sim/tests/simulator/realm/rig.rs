//! A folder with a realm file, and the commands that are run in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Four small subworlds, so crowded that gates jam, with every class logged.
pub const CROWDED: &str = "seconds = 70
    world = { across = 2, rooms = 2, locked = 0.4 }
    types.explorer = 150
    players.count = 900
    monsters.count = 100
    log.classes = ['DEBUG', 'GAME', 'EVENT', 'WARNING', 'ERROR']";

pub struct Rig {
    pub folder: PathBuf,
}

impl Rig {
    /// A new folder, whose `realm.toml` has these keys.
    pub fn new(test: &str, keys: &str) -> Self {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("realm").join(test);
        fs::remove_dir_all(&folder).ok();
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join("realm.toml"), format!("version = 1\n{keys}")).unwrap();
        Self { folder }
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.folder.join(file)).unwrap()
    }

    pub fn sim(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_npcgrid-sim"));
        command.args(arguments.split(' ')).current_dir(&self.folder);
        command
    }

    /// What a command that must succeed prints.
    pub fn run(&self, arguments: &str) -> String {
        let output = self.sim(arguments).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// All that a run has written: its merged logs in both formats, and the truth.
    pub fn written(&self, logs: &str) -> [String; 3] {
        let [json, paper] =
            ["jsonl", "paper"].map(|it| self.run(&format!("merge {logs} --format {it}")));
        [json, paper, self.read(&format!("{logs}/truth.csv"))]
    }
}

/// What a command that must fail says.
pub fn complaint(mut command: Command) -> String {
    let output = command.output().unwrap();
    assert!(!output.status.success(), "{command:?}");
    String::from_utf8(output.stderr).unwrap()
}
