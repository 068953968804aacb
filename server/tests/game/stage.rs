//! A bare game: it moves NPCs as ordered, and fails the test if an order is unsound.

use std::collections::BTreeMap;
use std::time::Duration;

use npcgrid::{Changes, Goal, Ground, Map, Order, Server, Settings, State};

pub type Point = [f64; 2];

/// Every scenario must hold with advice this many seconds late.
pub const DELAYS: [f64; 3] = [0.0, 0.5, 1.0];

pub const KINDS: &str = "
[kinds.wolf]
speed = 5.0
radius = 0.3

[kinds.hero]
role = 'player'

[kinds.bone]
role = 'item'
";

pub const HUNGER: &str = "
[[influence]]
on = 'wolf'
from = ['hero', 'bone']
weight = 20.0
decay = 2.0
";

pub fn distance(a: Point, b: Point) -> f64 {
    libm::hypot(a[0] - b[0], a[1] - b[1])
}

pub fn settings(rest: &str) -> Settings {
    Settings::from_toml(&format!("{rest}\n{KINDS}")).unwrap()
}

/// A map with `blocked` cells.
pub fn map(width: u32, height: u32, blocked: impl Fn(u32, u32) -> bool) -> Map {
    let ground = |x, y| if blocked(x, y) { Ground::Blocked } else { Ground::Open };
    Map::from_fn(width, height, ground).unwrap()
}

pub struct Stage {
    pub server: Server,
    pub changes: Changes,
    pub dt: f64,
    pub now: f64,
    pub positions: BTreeMap<u64, Point>,
    pub orders: BTreeMap<u64, Order>,
    map: Option<Map>,
}

impl Stage {
    /// A world with the usual kinds, the settings in `rest`, and advice `delay` seconds late.
    pub fn new(rest: &str, delay: f64) -> Self {
        Self::over(Server::lockstep(&settings(rest), Duration::from_secs_f64(delay)))
    }

    pub fn over(server: Server) -> Self {
        let (positions, orders) = (BTreeMap::new(), BTreeMap::new());
        Self { server, changes: Changes::new(), dt: 0.05, now: 0.0, positions, orders, map: None }
    }

    pub fn with_map(mut self, map: Map) -> Self {
        self.server.set_map(0, &map).unwrap();
        Self { map: Some(map), ..self }
    }

    /// Changes the cells from `[x, y]` on.
    pub fn edit(&mut self, [left, top]: [u32; 2], [width, height]: [u32; 2], ground: Ground) {
        let patch = Map::from_fn(width, height, |_, _| ground).unwrap();
        self.server.edit_terrain(0, [left as i32, top as i32], &patch).unwrap();
        let old = self.map.take().unwrap();
        let inside = |x, y| (left..left + width).contains(&x) && (top..top + height).contains(&y);
        let edited = |x, y| if inside(x, y) { ground } else { old.ground(x, y) };
        self.map = Map::from_fn(old.width(), old.height(), edited).ok();
    }

    pub fn spawn(&mut self, kind: &str, position: Point) -> u64 {
        let id = self.positions.last_key_value().map_or(1, |(id, _)| id + 1);
        self.changes.spawn(id, self.server.kind(kind).unwrap(), position);
        self.positions.insert(id, position);
        id
    }

    pub fn npc(&mut self, kind: &str, position: Point, goal: Goal) -> u64 {
        let id = self.spawn(kind, position);
        self.changes.goal(id, goal);
        id
    }

    pub fn wolf(&mut self, position: Point, goal: Goal) -> u64 {
        self.npc("wolf", position, goal)
    }

    pub fn despawn(&mut self, id: u64) {
        self.changes.despawn(id);
        self.positions.remove(&id);
    }

    pub fn at(&self, id: u64) -> Point {
        self.positions[&id]
    }

    pub fn apart(&self, a: u64, b: u64) -> f64 {
        distance(self.at(a), self.at(b))
    }

    pub fn state(&self, id: u64) -> State {
        self.orders[&id].state
    }

    pub fn all_arrived(&self, ids: &[u64]) -> bool {
        ids.iter().all(|&id| self.state(id) == State::Arrived)
    }

    pub fn velocity(&self, id: u64) -> Point {
        self.orders[&id].velocity
    }

    pub fn speed(&self, id: u64) -> f64 {
        distance(self.velocity(id), [0.0; 2])
    }

    /// Moves a player for one tick.
    pub fn walk(&mut self, id: u64, velocity: Point) {
        let moved = [0, 1].map(|axis| self.at(id)[axis] + velocity[axis] * self.dt);
        self.positions.insert(id, moved);
    }

    pub fn tick(&mut self) {
        for (&id, &position) in &self.positions {
            self.changes.update(id, position);
        }
        let orders = self.server.tick(self.dt, &self.changes).unwrap();
        self.orders = orders.iter().map(|order| (order.id, *order)).collect();
        self.changes.clear();
        for Order { id, velocity, .. } in self.orders.clone().into_values() {
            assert!(velocity.iter().all(|speed| speed.is_finite()), "{id} at {}", self.now);
            let from = self.at(id);
            self.walk(id, velocity);
            let to = self.at(id);
            assert!(!self.enters_wall(from, to), "{id} from {from:?} to {to:?} at {}", self.now);
        }
        self.now += self.dt;
    }

    pub fn run(&mut self, seconds: f64) {
        self.run_with(seconds, |_| {});
    }

    /// Calls `after` after each tick.
    pub fn run_with(&mut self, seconds: f64, mut after: impl FnMut(&mut Self)) {
        for _ in 0..(seconds / self.dt).round() as u32 {
            self.tick();
            after(self);
        }
    }

    /// Runs until `done`, and returns how long that took, which must be at most `seconds`.
    #[track_caller]
    pub fn within(&mut self, seconds: f64, mut done: impl FnMut(&mut Self) -> bool) -> f64 {
        let start = self.now;
        while self.now - start < seconds {
            self.tick();
            if done(self) {
                return self.now - start;
            }
        }
        let states: Vec<_> = self.orders.values().map(|o| (self.at(o.id), o.state)).collect();
        panic!("not done within {seconds} s: {states:.2?}");
    }

    #[track_caller]
    pub fn arrives_within(&mut self, seconds: f64, id: u64) -> f64 {
        self.within(seconds, |stage| stage.state(id) == State::Arrived)
    }

    /// The least distance between any two of `ids`.
    pub fn closest_pair(&self, ids: &[u64]) -> f64 {
        let pairs = (0..ids.len()).flat_map(|a| (0..a).map(move |b| (ids[a], ids[b])));
        pairs.map(|(a, b)| self.apart(a, b)).fold(f64::INFINITY, f64::min)
    }

    pub fn is_solid(&self, [x, y]: Point) -> bool {
        self.map.as_ref().is_some_and(|map| {
            let inside = x >= 0.0 && y >= 0.0 && x < map.width().into() && y < map.height().into();
            !inside || map.ground(x as u32, y as u32) != Ground::Open
        })
    }

    /// Looks between each two crossings of a grid line, so that no corner is missed.
    fn enters_wall(&self, from: Point, to: Point) -> bool {
        if self.map.is_none() || self.is_solid(from) {
            return false;
        }
        let mut shares = vec![0.0, 1.0, 1.0];
        for (from, to) in from.into_iter().zip(to).filter(|(from, to)| from != to) {
            let lines = from.min(to).ceil() as i64..=from.max(to).floor() as i64;
            shares.extend(lines.map(|line| (line as f64 - from) / (to - from)));
        }
        shares.sort_by(f64::total_cmp);
        shares.windows(2).any(|pair| {
            let share = (pair[0] + pair[1]) / 2.0;
            self.is_solid([0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * share))
        })
    }
}

/// Counts the turns of more than a right angle in one NPC's orders.
#[derive(Default)]
pub struct Reversals {
    last: Point,
    pub count: u32,
}

impl Reversals {
    pub fn note(&mut self, velocity: Point) {
        if velocity != [0.0; 2] {
            self.count += u32::from(velocity[0] * self.last[0] + velocity[1] * self.last[1] < 0.0);
            self.last = velocity;
        }
    }
}
