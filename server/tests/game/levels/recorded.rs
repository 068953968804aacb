//! Games on levels of every sort replay bit for bit.

use std::fs;
use std::path::Path;

use npcgrid::{Goal, Ground, Level, Link, Order, RecordingError};
use npcgrid_engine::terrain::tiles_of;
use npcgrid_runtime::observe::{level_of, server_of};
use tempfile::TempDir;

use super::site::{Site, hall, map_of};
use crate::recordings::replayed;

const WORLD: &str = "cell = 0.5
[grounds.river]
symbol = '~'
cost = 6
[grounds.gate]
symbol = '+'
door = true";

/// Plays a game that makes every call about levels, and returns the orders of each tick.
fn play(path: &Path, ticks: usize) -> (Site, Vec<Vec<Order>>) {
    let mut site = Site::new(WORLD, 0.2);
    site.server.record(path).unwrap();
    let [river, gate] = ["river", "gate"].map(|name| site.server.ground(name).unwrap());
    site.build(0, &hall());
    site.lay(1, &["........~~~~....+......."; 12]);
    site.server.fill_terrain(3, river);
    let ladder = Link::new((0, [3.0, 10.0, 0.0]), (1, [1.0, 3.0, 0.0])).two_way().cost(2.0);
    site.link(7, ladder.only_for([site.server.kind("wolf").unwrap()]));
    site.npc("wolf", [9.0, 1.5, 0.0], Goal::at([25.0, 10.0, 4.0]));
    site.npc("wolf", [4.0, 10.0, 0.0], Goal::on_layer(1, [11.0, 3.0]));
    let stranger = site.spawn("wolf", 2, [5.0, 5.0, 0.0]);
    site.changes.goal(stranger, Goal::at([25.0, 15.0, 0.0]));

    let mut orders = Vec::new();
    for tick in 0..ticks {
        let server = &mut site.server;
        match tick {
            1 => server.paint(0, [[20.0, 4.0, 4.0], [30.0, 5.0, 5.0]], gate).unwrap(),
            2 => server.copy_layer(0, 2).unwrap(),
            3 => server.paint(2, [[12.0, 4.0], [13.0, 14.0]], Ground::Blocked).unwrap(),
            4 => server.edit_terrain(1, [2, 4], &map_of(&site.settings, &["~#+"])).unwrap(),
            30 => server.set_door(0, [25.0, 4.5, 4.0], true).unwrap(),
            40 => server.set_door(1, [8.2, 3.0], true).unwrap(),
            50 => server.switch_link(7, false).unwrap(),
            60 => server.remove_link(7).unwrap(),
            70 => server.remove_layer(2).iter().for_each(|id| _ = site.places.remove(id)),
            _ => {}
        }
        site.tick();
        orders.push(site.server.orders().to_vec());
    }
    site.server.stop_recording().unwrap();
    (site, orders)
}

#[test]
fn a_replay_has_every_order_and_every_tile_of_the_game() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("game.npcrec");
    let (site, orders) = play(&path, 120);
    assert!(orders.iter().flatten().any(|order| order.link == Some(7)));
    assert!(orders.iter().flatten().any(|order| order.vertical_speed > 0.0));

    let (ticks, mut replay) = replayed(&path).unwrap();
    assert!(ticks.iter().map(|tick| &tick.orders).eq(&orders));
    assert!(ticks.iter().all(|tick| tick.differences.is_empty()));
    for layer in 0..4 {
        let [ours, theirs] = [&site.server, &*server_of(&mut replay)].map(|it| level_of(it, layer));
        let [ours, theirs] = [&ours, &theirs].map(tiles_of);
        assert_eq!((ours.fill(), ours.listed().len()), (theirs.fill(), theirs.listed().len()));
        assert!(ours.listed().all(|at| ours.stack(at) == theirs.stack(at)), "layer {layer}");
    }
}

#[test]
fn a_level_that_many_layers_share_is_stored_once() {
    let folder = TempDir::new().unwrap();
    let bytes_for = |layers: u16| {
        let (mut site, path) = (Site::new(WORLD, 0.0), folder.path().join(layers.to_string()));
        site.server.record(&path).unwrap();
        let level = Level::from(&map_of(&site.settings, &vec![".#~".repeat(100); 300]));
        (0..layers).for_each(|layer| site.server.set_level(layer, &level).unwrap());
        site.server.stop_recording().unwrap();
        assert!(replayed(&path).is_ok());
        fs::metadata(path).unwrap().len()
    };
    let (one, many) = (bytes_for(1), bytes_for(100));
    assert!(one > 20_000 && many - one < 100 * 32, "{one} bytes, and {many}");
}

/// Each checksum is made right again, so that the events themselves are put to the test.
#[test]
fn no_event_about_levels_can_be_altered_into_a_panic() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("game.npcrec");
    play(&path, 6);
    let (sound, mut refusals) = (fs::read(&path).unwrap(), 0);
    let length_at = |at: usize| u32::from_le_bytes(*sound[at..].first_chunk().unwrap()) as usize;
    let next = |&at: &usize| Some(at + 16 + length_at(at)).filter(|&next| next < sound.len());
    for head in std::iter::successors(Some("npcgrid recording\n".len() + 4), next).skip(1) {
        let (start, length) = (head + 16, length_at(head));
        let places = (0..length.min(8)).chain((8..length).step_by(length / 8 + 1));
        for (place, flip) in places.zip([0x01, 0x7f, 0x80, 0x04].into_iter().cycle()) {
            let mut bytes = sound.clone();
            bytes[start + place] ^= flip;
            let hash = blake3::hash(&bytes[start..][..length]);
            bytes[head + 8..start].copy_from_slice(&hash.as_bytes()[..8]);
            fs::write(&path, bytes).unwrap();
            refusals += u32::from(matches!(replayed(&path), Err(RecordingError::Damaged { .. })));
        }
    }
    assert!(refusals > 20, "{refusals}");
}
