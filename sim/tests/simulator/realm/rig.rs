//! A folder with a realm file, and the commands that are run in it.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::program::{folder, printed, sim};

/// Four small subworlds, so crowded that gates jam, with every class logged.
pub const CROWDED: &str = "seconds = 70
    world = { across = 2, rooms = 2, locked = 0.4 }
    types.explorer = 150
    players.count = 900
    monsters.count = 100
    log.classes = ['DEBUG', 'GAME', 'EVENT', 'WARNING', 'ERROR']";

/// A run that has to be ended from outside.
#[cfg(target_os = "linux")]
pub const ENDLESS: &str =
    "seconds = 100000\nworld.across = 2\nplayers.count = 100\nmonsters.count = 20";

pub struct Rig {
    pub folder: PathBuf,
}

impl Rig {
    /// A new folder, whose `realm.toml` has these keys.
    pub fn new(test: &str, keys: &str) -> Self {
        let folder = folder(&format!("realm/{test}"));
        fs::write(folder.join("realm.toml"), format!("version = 1\n{keys}")).unwrap();
        Self { folder }
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.folder.join(file)).unwrap()
    }

    pub fn sim(&self, arguments: &str) -> Command {
        sim(&self.folder, arguments)
    }

    /// What a command that must succeed prints.
    pub fn run(&self, arguments: &str) -> String {
        printed(self.sim(arguments))
    }

    /// All that a run has written: its merged logs in both formats, and the truth.
    pub fn written(&self, logs: &str) -> [String; 3] {
        let [json, paper] =
            ["jsonl", "paper"].map(|it| self.run(&format!("merge {logs} --format {it}")));
        [json, paper, self.read(&format!("{logs}/truth.csv"))]
    }
}
