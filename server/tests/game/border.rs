//! A game that says less, and asks for less, plays the same game.

use std::collections::BTreeMap;
use std::path::Path;

use npcgrid::{Changes, Goal, InputError, Order, Server};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::recordings::replayed;
use crate::stage::{HUNGER, map, settings};

type Place = [f64; 3];

/// A game that keeps each order until it gets another.
struct Game {
    server: Server,
    changes: Changes,
    is_terse: bool,
    /// With 2 or 3 numbers.
    dimensions: usize,
    places: BTreeMap<u64, Place>,
    orders: BTreeMap<u64, Order>,
    /// The NPCs that it has moved by itself.
    pushed: Vec<u64>,
    received: usize,
}

impl Game {
    fn new(dimensions: usize) -> Self {
        Self::recorded(dimensions, None)
    }

    fn recorded(dimensions: usize, path: Option<&Path>) -> Self {
        let rules = format!(
            "world.unit = 1.5\nkinds.guard.field_of_view = 120\nkinds.orc.bindings = true\n{HUNGER}"
        );
        let mut server = Server::lockstep(&settings(&rules), Default::default());
        path.iter().for_each(|path| server.record(path).unwrap());
        server.set_map(0, &map(80, 80, |x, y| x % 16 == 8 && y % 20 > 4)).unwrap();
        let (changes, is_terse, places, orders, pushed, received) = Default::default();
        Self { server, changes, is_terse, dimensions, places, orders, pushed, received }
    }

    fn point(&self, [x, y, z]: Place) -> npcgrid::Point {
        if self.dimensions == 2 { [x, z].into() } else { [x, y, z].into() }
    }

    fn meddle(&mut self, tick: u64, random: &mut ChaCha8Rng) {
        let mut place = || [random.random_range(1.0..119.0), 0.0, random.random_range(1.0..119.0)];
        let (place, other, id) = (place(), place(), random.random_range(0..60));
        if !self.places.contains_key(&id) {
            let kind = ["hero", "wolf", "wolf", "wolf", "guard", "orc"][id as usize % 6];
            self.changes.spawn_at(id, self.server.kind(kind).unwrap(), self.point(place));
            self.places.insert(id, place);
            if kind == "wolf" {
                self.changes.goal(id, Goal::Point([other[0], other[2]]));
            }
        } else if tick.is_multiple_of(13) {
            self.changes.despawn(id);
            self.places.remove(&id);
            self.orders.remove(&id);
        } else if tick.is_multiple_of(7) {
            self.places.insert(id, place);
            self.pushed.push(id);
        }
    }

    fn tick(&mut self, dt: f64) {
        for (&id, &place) in &self.places {
            if !self.is_terse || !self.orders.contains_key(&id) || self.pushed.contains(&id) {
                self.changes.update_at(id, self.point(place));
            }
        }
        if self.is_terse {
            self.changes.moved_as_ordered();
            self.changes.only_changed_orders();
        }
        for order in self.server.tick(dt, &self.changes).unwrap() {
            let before = self.orders.insert(order.id, *order);
            assert!(!self.is_terse || before != Some(*order), "{order:?} has not changed");
            self.received += 1;
        }
        for (id, Order { velocity: [x, z], vertical_speed, .. }) in &self.orders {
            let place = self.places.get_mut(id).unwrap();
            place.iter_mut().zip([x, vertical_speed, z]).for_each(|(at, speed)| *at += speed * dt);
        }
        self.changes.clear();
        self.pushed.clear();
    }
}

#[test]
fn leaving_out_positions_and_orders_changes_no_order() {
    for dimensions in [2, 3] {
        let (mut full, mut terse) = (Game::new(dimensions), Game::new(dimensions));
        let mut random = ChaCha8Rng::seed_from_u64(1);
        for tick in 0..900 {
            // It may change its mind on any tick.
            terse.is_terse = tick % 100 > 1;
            full.meddle(tick, &mut random.clone());
            terse.meddle(tick, &mut random);
            let dt = [0.05, 1.0 / 30.0, 0.05, 0.0, 0.11][tick as usize / 9 % 5];
            full.tick(dt);
            terse.tick(dt);
            assert_eq!(full.orders, terse.orders, "on tick {tick}");
        }
        assert!(3 * terse.received < 2 * full.received, "{} of {}", terse.received, full.received);
    }
}

#[test]
fn a_refused_batch_moves_nobody_and_loses_no_change() {
    let (mut full, mut terse) = (Game::new(2), Game::new(2));
    terse.is_terse = true;
    for tick in 1..200 {
        let mut faulty = Changes::new();
        faulty.moved_as_ordered();
        faulty.health(999, 1.0);
        assert_eq!(terse.server.tick(0.5, &faulty).unwrap_err(), InputError::UnknownId(999));
        for game in [&mut full, &mut terse] {
            game.meddle(tick, &mut ChaCha8Rng::seed_from_u64(tick));
            game.tick(0.05);
        }
        assert_eq!(full.orders, terse.orders);
    }
}

#[test]
fn its_recording_has_every_position_and_every_order() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("terse.npcrec");
    let mut game = Game { is_terse: true, ..Game::recorded(3, Some(&path)) };
    let played = Vec::from_iter((0..200).map(|tick| {
        game.meddle(tick, &mut ChaCha8Rng::seed_from_u64(tick));
        game.tick(0.05);
        game.orders.clone()
    }));
    game.server.stop_recording().unwrap();
    let replayed = replayed(&path).unwrap().0.into_iter().map(|tick| {
        assert_eq!(tick.differences, []);
        BTreeMap::from_iter(tick.orders.into_iter().map(|order| (order.id, order)))
    });
    assert!(replayed.eq(played));
}
