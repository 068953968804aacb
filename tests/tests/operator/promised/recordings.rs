//! A release's recording plays to its end and yields all that was recorded, however this build
//! steers. That this build's orders are the recorded ones is not promised, and not tested.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Output;
use std::time::Duration;

use npcgrid::{
    Changes, Gear, Goal, Ground, Map, Move, Order, Replay, ReplayedTick, Server, Settings,
};
use npcgrid_tests::releases;
use tempfile::TempDir;

use crate::program::printed;
use crate::program::{SETTINGS, run};

const RECORDING: &str = "game.npcrec";
/// A line for each tick of the recording, as the game saw it.
const DIARY: &str = "game.txt";
const HERO: u64 = 9;

#[test]
fn every_recording_plays_whole_and_holds_the_orders_that_the_game_was_given() {
    for release in releases() {
        assert_tells(&play(&release.join(RECORDING)), &release);
    }
}

#[test]
fn a_release_that_numbers_its_jobs_otherwise_plays_it_whole_and_says_where_it_differs() {
    for release in releases() {
        let scratch = TempDir::new().unwrap();
        let path = scratch.path().join(RECORDING);
        let author = Replay::open(release.join(RECORDING)).unwrap().recorded_by().to_owned();
        // Another rate of asking stands in for it: advice then comes for jobs that were never made.
        let edits = [("refresh = 0.5", "refresh = 0.1"), (&author, &"0".repeat(author.len()))];
        fs::write(&path, with_first_frame_edited(&release.join(RECORDING), &edits)).unwrap();

        let ticks = play(&path);
        assert_tells(&ticks, &release);
        assert!(ticks.iter().any(|tick| !tick.differences.is_empty()));
        let differs =
            |it: &&ReplayedTick| it.differences.len() + it.differing_predictions.len() > 0;
        let first = ticks.iter().find(differs).unwrap();
        let output = replay_in(scratch.path());
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{said}");
        assert!(said.starts_with(&format!("Played {} ticks", ticks.len())), "{said}");
        assert!(said.contains(&format!("ticks differ, first at tick {} ", first.number)), "{said}");
        assert!(said.contains("That is no fault of the file"), "{said}");

        let npc = ticks.iter().find_map(|tick| tick.differences.first()).unwrap().id;
        let lines =
            printed(&format!("npcgrid-server replay {RECORDING} --npc {npc}"), scratch.path());
        for line in
            lines.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap())
        {
            assert_eq!(line.get("field").is_some(), line["tick"].as_u64() < Some(first.number));
        }
    }
}

#[test]
fn a_difference_from_a_recording_of_this_release_is_a_failure() {
    let scratch = TempDir::new().unwrap();
    record(scratch.path());
    let path = scratch.path().join(RECORDING);
    let exit_code = || replay_in(scratch.path()).status.code();
    assert_eq!(exit_code(), Some(0));
    fs::write(&path, with_first_frame_edited(&path, &[("= 20.0", "= -9.0")])).unwrap();
    assert_eq!(exit_code(), Some(1));
}

fn replay_in(folder: &Path) -> Output {
    run(&format!("npcgrid-server replay {RECORDING}"), folder)
}

fn play(path: &Path) -> Vec<ReplayedTick> {
    let mut replay = Replay::open(path).unwrap();
    let ticks = std::iter::from_fn(|| replay.next_tick().unwrap()).collect();
    assert!(!replay.is_cut_short());
    ticks
}

/// Fails unless the orders that `ticks` say were recorded are those of the release's diary.
fn assert_tells(ticks: &[ReplayedTick], release: &Path) {
    let diary = fs::read_to_string(release.join(DIARY)).unwrap();
    assert_eq!(ticks.len(), diary.lines().count());
    for (tick, line) in ticks.iter().zip(diary.lines()) {
        let is_same = |order: &&Order| tick.differences.iter().all(|it| it.id != order.id);
        let same = tick.orders.iter().filter(is_same).copied();
        let others = tick.differences.iter().filter_map(|difference| difference.recorded);
        assert_eq!(entry(tick.dt, same.chain(others).collect()), line, "tick {}", tick.number);
    }
}

/// A tick's length, the number of its orders, and a digest of them.
fn entry(dt: f64, mut orders: Vec<Order>) -> String {
    orders.sort_by_key(|order| order.id);
    let text = String::from_iter(orders.iter().map(|it| {
        let motion = (it.id, it.velocity.map(f64::to_bits), it.state, it.source, it.target);
        format!("{motion:?}{:?}", (it.binding, it.strategy, it.pack, it.is_leader, it.conduct))
    }));
    format!("{dt} {} {}", orders.len(), &blake3::hash(text.as_bytes()).to_hex()[..16])
}

/// The first frame holds the settings and the version. Each edit keeps its length.
fn with_first_frame_edited(path: &Path, edits: &[(&str, &str)]) -> Vec<u8> {
    let mut bytes = fs::read(path).unwrap();
    let (head, rest) = bytes["npcgrid recording\n".len() + 4..].split_at_mut(16);
    let frame = &mut rest[..u32::from_le_bytes(*head.first_chunk().unwrap()) as usize];
    for (old, new) in edits {
        let at = frame.windows(old.len()).position(|text| text == old.as_bytes()).unwrap();
        frame[at..][..old.len()].copy_from_slice(new.as_bytes());
    }
    head[8..].copy_from_slice(&blake3::hash(frame).as_bytes()[..8]);
    bytes
}

/// Plays a game that makes every call, and has a binding, a pack and predictions.
pub fn record(folder: &Path) {
    let text = format!("navigation.refresh = 0.5\n{SETTINGS}");
    let mut server =
        Server::lockstep(&Settings::from_toml(&text).unwrap(), Duration::from_millis(200));
    server.record(folder.join(RECORDING)).unwrap();
    let wall = |x, y| if x == 15 && y < 12 { Ground::Blocked } else { Ground::Open };
    server.set_map(0, &Map::from_fn(40, 30, wall).unwrap()).unwrap();
    server.fill_terrain(1, Ground::Open);

    let (mut changes, mut positions, mut diary) = (Changes::new(), BTreeMap::new(), String::new());
    let kinds = ["wolf", "wolf", "wolf", "orc", "orc", "deer", "deer", "deer", "hero"];
    for (id, kind) in (1..).zip(kinds) {
        let position = [if id == HERO { 25.5 } else { 9.5 }, 2.0 * id as f64];
        changes.spawn(id, server.kind(kind).unwrap(), position);
        positions.insert(id, position);
    }
    for tick in 0..80 {
        direct(tick, &mut server, &mut changes, &text);
        let dt = [0.05, 0.016, 0.25][tick % 3];
        let orders = server.tick(dt, &changes).unwrap().to_vec();
        changes.clear();
        for order in orders.iter().filter(|order| order.id != 3) {
            let position = positions.get_mut(&order.id).unwrap();
            *position = [0, 1].map(|axis| position[axis] + order.velocity[axis] * dt);
            changes.update(order.id, *position);
        }
        diary += &(entry(dt, orders) + "\n");
    }
    let any = |has: fn(&Order) -> bool| server.orders().iter().any(has);
    assert!(any(|it| it.binding.is_some()) && any(|it| it.is_leader));
    server.stop_recording().unwrap();
    fs::write(folder.join(DIARY), diary).unwrap();
}

fn direct(tick: usize, server: &mut Server, changes: &mut Changes, settings: &str) {
    changes.make_move(HERO, Move::from_index(tick as u8 % 3));
    match tick {
        0 => {
            changes.goal(1, Goal::Entity(HERO));
            changes.goal(2, Goal::Point([20.5, 2.5]));
            changes.goal(3, Goal::Heading([0.3, 1.0]));
            changes.home(2, [12.5, 2.5]);
            changes.gear(HERO, &Gear::new(120.0).weapon(1, 12.0, 30.0).armour(0, 0.4));
            (6..=8).for_each(|deer| changes.layer(deer, 1));
        }
        10 => {
            let patch = Map::from_fn(2, 3, |x, _| [Ground::Blocked, Ground::Unknown][x as usize]);
            server.edit_terrain(0, [30, 1], &patch.unwrap()).unwrap();
        }
        20 => {
            changes.tag(HERO, server.tag("armed").unwrap(), true);
            changes.health(1, 0.2);
            changes.attacked_by(1, HERO);
        }
        30 => {
            server
                .reload(&Settings::from_toml(&settings.replace("90.0", "45.0")).unwrap())
                .unwrap();
        }
        40 => changes.goal(2, Goal::None),
        50 => changes.despawn(3),
        60 => changes.end_bout(HERO),
        70 => server.import_habits(HERO, &server.export_habits(HERO).unwrap()).unwrap(),
        _ => {}
    }
}
