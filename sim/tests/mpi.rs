//! The realm under Open MPI's `mpirun`, on shared memory. It is a binary of its own so that the
//! feature does not have the other tests built again.

#![cfg(target_os = "linux")]

#[expect(dead_code, reason = "the other tests use the rest")]
#[path = "simulator/program.rs"]
mod program;
#[path = "simulator/realm/rig.rs"]
mod rig;

use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use program::complaint;
use rig::{CROWDED, ENDLESS, Rig};

/// Each rank runs `script`, in which `$0` is the simulator and `$RANK` the rank.
fn mpirun(rig: &Rig, ranks: usize, script: &str) -> Command {
    // mpirun listens on every address whatever it is told, so it gets a network of loopback alone.
    let mut command = Command::new("unshare");
    command.args([
        "--map-root-user",
        "--net",
        "sh",
        "-c",
        "ip link set lo up && exec mpirun \"$@\"",
        "sh",
    ]);
    command.args("--allow-run-as-root --oversubscribe --bind-to none --timeout 120".split(' '));
    for setting in [
        "plm isolated",
        "oob_tcp_if_include lo",
        "pml ob1",
        "btl self,vader",
        "mpi_yield_when_idle 1",
    ] {
        command.arg("--mca").args(setting.split(' '));
    }
    command.args(["--mca", "btl_vader_single_copy_mechanism", "none", "-n", &ranks.to_string()]);
    command.args([
        "sh",
        "-c",
        &format!("RANK=$OMPI_COMM_WORLD_RANK; {script}"),
        env!("CARGO_BIN_EXE_npcgrid-sim"),
    ]);
    command.current_dir(&rig.folder).stdin(Stdio::null());
    command
}

#[test]
fn one_seed_gives_the_same_logs_on_threads_and_on_any_number_of_ranks() {
    let steered = "seconds = 20\nworld.across = 2\nplayers.count = 100\nmonsters = { count = 40, driver = 'npcgrid' }\nnetwork.round_trip = 0.5";
    for (test, keys, counts) in
        [("ranks", CROWDED, &[1, 2, 4][..]), ("steered-ranks", steered, &[5])]
    {
        let rig = Rig::new(test, keys);
        rig.run("realm realm.toml --out threads --threads 2");
        let expected = rig.written("threads");
        for &ranks in counts {
            let output =
                mpirun(&rig, ranks, "exec \"$0\" realm realm.toml --out ranks").output().unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            let summary = String::from_utf8(output.stdout).unwrap();
            assert_eq!(summary.matches(&format!("Ranks: {ranks},")).count(), 1, "{summary}");
            assert!(rig.written("ranks") == expected, "{test} on {ranks} ranks");
        }
    }
}

#[test]
fn a_rank_that_dies_or_hangs_ends_the_run_with_its_name_and_readable_logs() {
    for (signal, cause) in
        [("KILL", "the launcher is ending the run"), ("STOP", "no answer for 5 s")]
    {
        let rig = Rig::new(signal, ENDLESS);
        let script = "echo $$ > pid-$RANK; exec \"$0\" realm realm.toml --out logs --patience 5";
        let child =
            mpirun(&rig, 2, script).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let has_begun = (0..6000).any(|_| {
            sleep(Duration::from_millis(10));
            rig.folder.join("logs/subworld-0003.jsonl").metadata().is_ok_and(|it| it.len() > 50_000)
        });
        Command::new("sh")
            .args(["-c", &format!("kill -{signal} {}", rig.read("pid-1"))])
            .status()
            .unwrap();
        let output = child.wait_with_output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(has_begun && !output.status.success());
        assert!(message.contains("lost rank 1: ") && message.contains(cause), "{message}");
        assert!(
            rig.read("logs/subworld-0000.log").lines().last().unwrap().contains("abort:lost-rank")
        );
        assert!(rig.run("analyze logs").contains("missing or ends early: 4"));
    }
}

#[test]
fn a_fault_on_one_rank_is_told_once_and_ends_all() {
    let rig = Rig::new("one-fault", ENDLESS);
    std::fs::create_dir(rig.folder.join("full")).unwrap();
    std::os::unix::fs::symlink("/dev/full", rig.folder.join("full/subworld-0003.log")).unwrap();
    for (flags, cause) in [
        ("--out full", "rank 1: cannot write full/subworld-0003.log: No space left"),
        ("--seed $RANK", "the ranks have different realm files or flags"),
    ] {
        let message = complaint(mpirun(&rig, 2, &format!("exec \"$0\" realm realm.toml {flags}")));
        assert_eq!(message.matches(cause).count(), 1, "{message}");
    }
}
