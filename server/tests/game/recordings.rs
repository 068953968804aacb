//! Recording a game, and playing it back.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use npcgrid::RecordingError::{Damaged, LaterFormat};
use npcgrid::{Goal, Ground, Order, RecordingError, Replay, ReplayedTick, Server};
use proptest::prelude::*;
use tempfile::TempDir;

use crate::stage::{HUNGER, Stage, map, settings};

const RULES: &str = "tags = ['armed']
[kinds.guard]
leash = 6
[[influence]]
when = 'attacker'
health_below = 0.5
source_tags = 'armed'
weight = -50
";
const TICKS: usize = 60;

/// Plays a game that uses every call, and returns the orders of each tick.
fn play(mut server: Server, path: &Path, pause: Duration) -> Vec<Vec<Order>> {
    server.record(path).unwrap();
    server.fill_terrain(1, Ground::Unknown);
    let mut stage = Stage::over(server).with_map(map(30, 20, |x, y| x == 15 && y < 12));
    let (hero, prey) = (stage.spawn("hero", [25.5, 5.5]), stage.spawn("hero", [5.5, 15.5]));
    let goals =
        [Goal::Entity(hero), Goal::Point([20.5, 2.5]), Goal::Heading([0.3, 1.0]), Goal::None];
    let wolves =
        Vec::from_iter((2..).zip(goals).map(|(y, goal)| stage.wolf([9.5, y.into()], goal)));
    let guard = stage.npc("guard", [3.5, 9.5], Goal::Entity(hero));
    stage.changes.home(guard, [2.5, 9.5]);

    let mut orders = Vec::new();
    for tick in 0..TICKS {
        match tick {
            10 => stage.edit([12, 0], [2, 8], Ground::Blocked),
            20 => {
                stage.changes.tag(prey, stage.server.tag("armed").unwrap(), true);
                stage.changes.health(wolves[3], 0.2);
                stage.changes.attacked_by(wolves[3], prey);
            }
            30 => stage.server.reload(&settings(&rules(-20))).unwrap(),
            40 => stage.changes.layer(wolves[2], 1),
            45 => stage.changes.goal(wolves[1], Goal::None),
            50 => stage.despawn(prey),
            _ => {}
        }
        stage.dt = [0.05, 0.016, 0.1][tick % 3];
        stage.walk(hero, [0.0, 1.0]);
        stage.tick();
        orders.push(stage.orders.values().copied().collect());
        assert!(stage.server.tick(-1.0, &stage.changes).is_err());
        std::thread::sleep(pause);
    }
    stage.server.stop_recording().unwrap();
    orders
}

fn rules(hunger: i32) -> String {
    format!("{RULES}{}", HUNGER.replace("20.0", &hunger.to_string()))
}

fn lockstep() -> Server {
    Server::lockstep(&settings(&rules(20)), Duration::from_millis(200))
}

fn scratch() -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("game.npcrec");
    (folder, path)
}

pub fn replayed(path: &Path) -> Result<(Vec<ReplayedTick>, Replay), RecordingError> {
    let mut replay = Replay::open(path)?;
    let ticks = std::iter::from_fn(|| replay.next_tick().transpose()).collect::<Result<_, _>>()?;
    Ok((ticks, replay))
}

/// Puts `new` for `old`, which is as long, in the settings that a recording opens with.
pub fn alter_settings(path: &Path, old: &str, new: &str) {
    let mut bytes = fs::read(path).unwrap();
    let (head, rest) = bytes["npcgrid recording\n".len() + 4..].split_at_mut(16);
    let frame = &mut rest[..u32::from_le_bytes(*head.first_chunk().unwrap()) as usize];
    let at = frame.windows(old.len()).position(|text| text == old.as_bytes()).unwrap();
    frame[at..][..old.len()].copy_from_slice(new.as_bytes());
    head[8..].copy_from_slice(&blake3::hash(frame).as_bytes()[..8]);
    fs::write(path, bytes).unwrap();
}

fn first_format() -> Vec<u8> {
    include_bytes!("format-1.npcrec").to_vec()
}

#[test]
fn a_replay_gives_every_order_again_whenever_the_advice_happened_to_come() {
    let threaded = Server::local(&settings(&rules(20))).unwrap();
    for (server, pause) in [(lockstep(), Duration::ZERO), (threaded, Duration::from_micros(100))] {
        let (_folder, path) = scratch();
        let orders = play(server, &path, pause);
        let (ticks, replay) = replayed(&path).unwrap();
        assert!(ticks.iter().map(|tick| &tick.orders).eq(&orders));
        assert!(ticks.iter().all(|tick| tick.differences.is_empty()) && !replay.is_cut_short());
    }
}

#[test]
fn a_recording_of_the_first_format_opens_whole() {
    let (_folder, path) = scratch();
    fs::write(&path, first_format()).unwrap();
    let (ticks, replay) = replayed(&path).unwrap();
    assert_eq!((ticks.len(), replay.recorded_by(), replay.is_cut_short()), (TICKS, "0.1.0", false));
    let last = &ticks[TICKS - 1];
    assert_eq!((last.number, last.time, last.dt), (60, Duration::from_millis(3220), 0.1));
    assert_eq!(last.orders.len(), 5);
}

/// Another build is stood in for by a recording whose settings have been altered.
#[test]
fn a_build_that_steers_otherwise_says_where() {
    let (_folder, path) = scratch();
    let orders = play(lockstep(), &path, Duration::ZERO);
    alter_settings(&path, "leash = 6", "leash = 3");

    let (ticks, _) = replayed(&path).unwrap();
    let first = ticks.iter().position(|tick| !tick.differences.is_empty()).unwrap();
    let [difference] = ticks[first].differences[..] else { panic!("only the guard should differ") };
    assert_eq!(difference.recorded.as_ref(), orders[first].last());
    let mut replayed = ticks.iter().flat_map(|tick| &tick.differences).filter_map(|it| it.replayed);
    assert!(replayed.any(|it| it.id == difference.id && it.state == npcgrid::State::Returning));
    assert!(first > 0 && ticks.len() == TICKS);
}

#[test]
fn a_file_cut_short_replays_as_far_as_it_goes() {
    let ((_folder, path), bytes) = (scratch(), first_format());
    let mut most = 0;
    for length in (bytes.len() / 10..bytes.len()).step_by(397).chain([bytes.len() - 1]) {
        fs::write(&path, &bytes[..length]).unwrap();
        let (ticks, _) = replayed(&path).unwrap();
        assert!(ticks.len() >= most);
        most = ticks.len();
    }
    assert_eq!(most, TICKS - 1);
    assert!(replayed(&path).unwrap().1.is_cut_short());
}

#[test]
fn what_cannot_be_recorded_or_played_is_named() {
    let (folder, path) = scratch();
    let error = |bytes: &[u8]| {
        fs::write(&path, bytes).unwrap();
        replayed(&path).unwrap_err().to_string()
    };
    assert!(error(b"type octile\n").ends_with("game.npcrec: it is not an npcgrid recording"));
    assert!(error(b"npcgrid recording\n\x09\0\0\0").contains("has format 9"));

    let mut server = lockstep();
    assert!(matches!(server.record(&folder), Err(RecordingError::File { .. })));
    server.fill_terrain(0, Ground::Open);
    assert!(matches!(server.record(folder.path().join("new")), Err(RecordingError::TooLate)));
}

#[test]
fn a_file_that_is_in_the_way_stays_as_it_is_and_the_recording_gets_a_number() {
    let (folder, _) = scratch();
    for (wanted, made) in
        [("a.b.npcrec", "a.b.2.npcrec"), ("a.b.npcrec", "a.b.3.npcrec"), ("night", "night.2")]
    {
        let ([wanted, made], mut server) =
            ([wanted, made].map(|it| folder.path().join(it)), lockstep());
        fs::write(&wanted, "older").unwrap();
        server.record(&wanted).unwrap();
        assert_eq!(server.recording_path(), Some(&*made));
        server.stop_recording().unwrap();
        assert!(replayed(&made).is_ok() && fs::read(wanted).unwrap() == b"older");
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(48))]
    #[test]
    fn a_damaged_byte_is_always_reported(at: prop::sample::Index, flip in 1..=255u8) {
        let ((_folder, path), mut bytes) = (scratch(), first_format());
        *at.get_mut(&mut bytes) ^= flip;
        // The one change that does no harm: format 2 holds all that format 1 does.
        prop_assume!(!bytes.starts_with(b"npcgrid recording\n\x02"));
        fs::write(&path, bytes).unwrap();
        let is_reported = matches!(replayed(&path), Err(Damaged { .. } | LaterFormat { .. }));
        prop_assert!(is_reported);
    }
}

#[test]
fn advice_delayed_past_the_usual_deadline_still_takes_effect_and_replays() {
    let (_folder, path) = scratch();
    let mut stage = Stage::new(&format!("navigation.max_age = 20\n{HUNGER}"), 4.0);
    stage.server.record(&path).unwrap();
    stage.spawn("hero", [35.0, 0.0]);
    let wolf = stage.wolf([0.0, 0.0], Goal::None);
    let waited = stage.within(5.0, |stage| stage.orders[&wolf].source == npcgrid::Source::Local);
    assert!(waited >= 4.0);
    stage.server.stop_recording().unwrap();
    assert!(replayed(&path).unwrap().0.iter().all(|tick| tick.differences.is_empty()));
}
