//! Runs that end early.
#![cfg(target_os = "linux")]

use std::fs;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use super::log_checker::LogChecker;
use super::rig::{ENDLESS, Rig};
use crate::program::complaint;

#[test]
fn a_full_disk_ends_the_run_with_its_cause_and_leaves_whole_lines() {
    let rig = Rig::new("full", ENDLESS);
    let mut limited = Command::new("sh");
    limited.args([
        "-c",
        "ulimit -f 400; exec \"$0\" realm realm.toml --out logs",
        env!("CARGO_BIN_EXE_npcgrid-sim"),
    ]);
    limited.current_dir(&rig.folder);
    let message = complaint(limited);
    assert!(message.contains("error: the run ended in second "), "{message}");
    assert!(
        message.contains("cannot write logs/subworld-") && message.contains("File too large"),
        "{message}"
    );

    for subworld in 0..4 {
        assert!(rig.read(&format!("logs/subworld-000{subworld}.jsonl")).ends_with("}\n"));
        assert!(
            rig.read(&format!("logs/subworld-000{subworld}.log"))
                .ends_with("abort:failure | (0,0) | (0,0) | World\n")
        );
    }
    assert!(LogChecker::replay(&rig.run("merge logs"), 2).unwrap().count("walk") > 1000);
    assert!(rig.run("analyze logs").contains("missing or ends early: 4."));
    assert!(
        complaint(rig.sim("merge logs --out /dev/full"))
            .contains("cannot write /dev/full: No space left")
    );
}

#[test]
fn a_disk_that_is_full_from_the_start_is_named() {
    let rig = Rig::new("full-at-once", ENDLESS);
    fs::create_dir(rig.folder.join("logs")).unwrap();
    std::os::unix::fs::symlink("/dev/full", rig.folder.join("logs/subworld-0002.log")).unwrap();
    let message = complaint(rig.sim("realm realm.toml --out logs"));
    assert!(message.contains("cannot write logs/subworld-0002.log: No space left"), "{message}");
}

#[test]
fn an_interrupted_run_closes_its_logs_and_half_a_line_is_passed_over() {
    let rig = Rig::new("interrupted", ENDLESS);
    let child = rig
        .sim("realm realm.toml --out logs")
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let path = rig.folder.join("logs/subworld-0003.jsonl");
    let has_begun = (0..3000).any(|_| {
        sleep(Duration::from_millis(10));
        path.metadata().is_ok_and(|file| file.len() > 50_000)
    });
    Command::new("sh").args(["-c", &format!("kill -TERM {}", child.id())]).status().unwrap();
    let message = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
    assert!(has_begun && message.contains("error: interrupted after "), "{message}");
    assert!(!rig.run("analyze logs --truth logs/truth.csv").contains("ends early"));

    let log = fs::read(&path).unwrap();
    fs::write(&path, &log[..log.len() - 20]).unwrap();
    assert!(rig.run("analyze logs").contains("missing or ends early: 1."));
}

#[test]
#[cfg(not(feature = "mpi"))]
fn a_build_without_mpi_refuses_to_run_as_one_of_several_ranks() {
    let mut command = Rig::new("no-mpi", "").sim("realm");
    command.env("OMPI_COMM_WORLD_SIZE", "2");
    assert!(complaint(command).contains("--features npcgrid-sim/mpi"));
}
