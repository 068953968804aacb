//! A mock server with the module installed, in a process of its own.

use std::io::{BufRead, BufReader, Lines, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use npcgrid_openarena::module_name;
use tempfile::TempDir;

/// Where each bot of the mock game is after 60 frames of its own running.
pub const UNSTEERED: [&str; 2] = ["game: bot 0 ends at 960 0", "game: bot 1 ends at 960 3000"];
pub const PICKED_UP: &str = "game: bot 0 took the shotgun";

/// Cargo puts a crate's libraries beside its tests.
pub fn module() -> PathBuf {
    env::current_exe().unwrap().with_file_name("libnpcgrid_openarena.so")
}

fn compile(file: &str, flags: &[&str], output: &Path) {
    let mut compiler = Command::new(env::var_os("CC").unwrap_or("cc".into()));
    compiler.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/mock").join(file));
    compiler.args(["-std=c11", "-Wall", "-Wextra", "-Werror"]).args(flags).arg("-o").arg(output);
    assert!(compiler.status().unwrap().success(), "{compiler:?}");
}

pub struct Rig {
    folder: TempDir,
    server: Child,
    output: Lines<BufReader<ChildStdout>>,
    console: Vec<String>,
}

impl Rig {
    /// A server that has no map yet, with Sarge, who is bot 0, chosen.
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (path, engine) = (folder.path(), folder.path().join("engine"));
        fs::create_dir(path.join("baseoa")).unwrap();
        compile("game.c", &["-shared", "-fPIC", "-lm"], &path.join("baseoa").join(module_name()));
        compile("engine.c", &["-ldl"], &engine);
        let mut command = Command::new(engine);
        let server = command.arg(module()).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut server = server.unwrap();
        let output = BufReader::new(server.stdout.take().unwrap()).lines();
        let path = path.display().to_string();
        let mut rig = Self { folder, server, output, console: Vec::new() };
        rig.run(&format!("set fs_basepath {path}; set fs_homepath {path}; set npcgrid_bots sarge"));
        rig.run("set sv_maxclients 8");
        rig
    }

    pub fn in_lockstep() -> Self {
        let mut rig = Self::new();
        rig.run("set npcgrid_lockstep 0");
        rig
    }

    /// The path of a file in the game's folder.
    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join("baseoa").join(name)
    }

    pub fn state_folder(&self) -> PathBuf {
        self.folder.path().join("npcgrid-state")
    }

    /// Connects a player, as the client `number`.
    pub fn connect(&mut self, number: u8, name: &str, guid: &str) {
        self.run(&format!(r"set mock_client_{number} \name\{name}\cl_guid\{guid}"));
    }

    /// Invites a worker, and returns the file that the console names.
    pub fn invite(&mut self, terms: &str) -> PathBuf {
        let reply = self.ask(&format!("npcgrid invite {terms}"));
        let path = reply.lines().find_map(|line| line.split_once(" URL is in "));
        path.unwrap_or_else(|| panic!("{reply}")).1.into()
    }

    /// As [`run`](Self::run), with the replies that come on later frames.
    pub fn ask(&mut self, commands: &str) -> String {
        self.run(commands) + "\n" + &self.await_replies()
    }

    /// Plays until no command is under way, and returns what the frames print.
    pub fn await_replies(&mut self) -> String {
        let mut printed = String::new();
        for _ in 0..6000 {
            if !self.run("npcgrid status").contains("under way") {
                return printed;
            }
            thread::sleep(Duration::from_millis(10));
            printed += &(self.run("frames 1") + "\n");
        }
        panic!("a command never finished: {printed}");
    }

    pub fn use_settings(&mut self, text: &str) {
        fs::write(self.file("mine.toml"), text).unwrap();
        self.run("set npcgrid_settings mine.toml");
    }

    /// Runs commands with semicolons between, and returns what they print.
    pub fn run(&mut self, commands: &str) -> String {
        let first = self.console.len();
        for command in commands.split("; ") {
            writeln!(self.server.stdin.as_mut().unwrap(), "{command}").unwrap();
            let lines = self.output.by_ref().map(Result::unwrap);
            self.console.extend(lines.take_while(|line| line != "engine: done"));
        }
        self.console[first..].join("\n")
    }

    /// Runs the last commands, checks that the server then quits cleanly, and returns its console.
    pub fn finish(mut self, commands: &str) -> Console {
        self.run(commands);
        drop(self.server.stdin.take());
        self.console.extend(self.output.map(Result::unwrap));
        assert!(self.server.wait().unwrap().success(), "{:#?}", self.console);
        Console(self.console)
    }
}

#[derive(Debug, PartialEq)]
pub struct Console(pub Vec<String>);

impl Console {
    pub fn count(&self, part: &str) -> usize {
        self.0.iter().filter(|line| line.contains(part)).count()
    }

    #[track_caller]
    pub fn shows(&self, parts: &[&str]) {
        parts.iter().for_each(|part| assert!(self.count(part) > 0, "no {part:?} in {self:#?}"));
    }
}
