//! Plain jobs in recordings.

use std::fs;
use std::time::Duration;

use npcgrid::{Replay, Server};

use super::jobs::{MIRROR, Scripted, job, mirror, settings, tick};

#[test]
fn a_replay_needs_no_other_file_and_gives_the_same_ends_across_reloads() {
    let folder = tempfile::tempdir().unwrap();
    let (path, text) = (folder.path().join("night"), format!("{MIRROR}data = 'rules.bin'"));
    let mut server = Server::lockstep(&settings(&text, b'1'), Duration::from_secs(1));
    server.record(&path).unwrap();
    let mut given = Vec::new();
    for (id, mark) in (0..).step_by(2).zip(*b"12122") {
        server.reload(&settings(&text, mark)).unwrap();
        tick(&mut server, [job(id, "abc").keep_from([5]), job(id + 1, "Trap")]);
        given.push(server.advice().to_vec());
    }
    server.stop_recording().unwrap();
    assert_eq!(given.concat().len(), 8);

    let mut replay = Replay::open(&path).unwrap();
    let ticks = std::iter::from_fn(|| replay.next_tick().unwrap());
    assert_eq!(Vec::from_iter(ticks.map(|tick| tick.advice)), given);
    let file = fs::read(&path).unwrap();
    let copies = |part: &[u8]| file.windows(part.len()).filter(|it| *it == part).count();
    assert_eq!([b'1', b'2'].map(|mark| copies(&mirror(mark))), [1, 1]);
}

#[test]
fn a_revocation_is_replayed_on_its_tick() {
    let folder = tempfile::tempdir().unwrap();
    let (mut server, driver) = Scripted::server(&settings(MIRROR, b'!'));
    server.record(folder.path().join("night")).unwrap();
    tick(&mut server, [job(7, "a")]);
    driver.answer(0);
    tick(&mut server, []);
    driver.revoke(0);
    tick(&mut server, []);
    server.stop_recording().unwrap();

    let mut replay = Replay::open(folder.path().join("night")).unwrap();
    let ticks = std::iter::from_fn(|| replay.next_tick().unwrap());
    assert_eq!(Vec::from_iter(ticks.map(|tick| tick.revoked)), [vec![], vec![], vec![7]]);
}
