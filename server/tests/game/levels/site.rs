//! A bare game with heights and layers. Its levels are solid blocks, and it judges every step by
//! those, and not by the spans that were made of them. Z is up.

use std::collections::BTreeMap;
use std::time::Duration;

use npcgrid::{Changes, Goal, Ground, Link, Map, Order, Server, Settings, State};
use npcgrid_engine::position::Height;
use npcgrid_engine::terrain::{Span, level_from_fn};
use npcgrid_protocol::{Cell, Rect};
use npcgrid_runtime::tools::rulebook_of;

use crate::stage::KINDS;

pub type Point3 = [f64; 3];

pub const DT: f64 = 0.05;
/// The default of `world.climb`.
const CLIMB: f64 = 0.9;

/// A solid box, from its least corner to its greatest.
#[derive(Debug, Clone, Copy)]
pub struct Block(pub Point3, pub Point3);

impl Block {
    /// A floor whose top is at `height`.
    pub fn slab([x0, y0, x1, y1]: [f64; 4], height: f64) -> Self {
        Self([x0, y0, height - 0.25], [x1, y1, height])
    }

    /// A wall from `height` to three metres above.
    pub fn wall([x0, y0, x1, y1]: [f64; 4], height: f64) -> Self {
        Self([x0, y0, height], [x1, y1, height + 3.0])
    }

    /// Solid steps of half a metre by a quarter, which rise along x from `height`.
    pub fn stair([x0, y0, x1, y1]: [f64; 4], height: f64) -> impl Iterator<Item = Self> {
        (0..((x1 - x0) * 2.0) as u32).map(move |step| {
            let (x, top) = (x0 + 0.5 * f64::from(step), height + 0.25 * f64::from(step + 1));
            Self([x, y0, height], [x + 0.5, y1, top])
        })
    }

    fn covers(&self, [x, y]: [f64; 2]) -> bool {
        (self.0[0]..self.1[0]).contains(&x) && (self.0[1]..self.1[1]).contains(&y)
    }
}

/// A hall of 30 x 20 m. A stair along its north side, from x = 10 to 18, leads to a gallery at a
/// height of 4 that covers all east of that.
pub fn hall() -> Vec<Block> {
    let floors =
        [Block::slab([0.0, 0.0, 30.0, 20.0], 0.0), Block::slab([18.0, 0.0, 30.0, 20.0], 4.0)];
    floors.into_iter().chain(Block::stair([10.0, 0.0, 18.0, 3.0], 0.0)).collect()
}

/// A flat map whose rows use `#`, `.` and the symbols of the settings' grounds.
pub fn map_of(settings: &Settings, rows: &[impl AsRef<str>]) -> Map {
    let symbol = |x, y| char::from(rows[y as usize].as_ref().as_bytes()[x as usize]);
    let ground = |x, y| rulebook_of(settings).grounds().with_symbol(symbol(x, y)).unwrap();
    Map::from_fn(rows[0].as_ref().len() as u32, rows.len() as u32, ground).unwrap()
}

pub fn distance(a: Point3, b: Point3) -> f64 {
    libm::hypot(libm::hypot(a[0] - b[0], a[1] - b[1]), a[2] - b[2])
}

pub struct Site {
    pub settings: Settings,
    pub server: Server,
    pub changes: Changes,
    pub now: f64,
    /// Each entity's layer and position.
    pub places: BTreeMap<u64, (u16, Point3)>,
    pub orders: BTreeMap<u64, Order>,
    /// How long the game takes to carry an NPC over a link.
    pub link_seconds: f64,
    /// Each link that was taken to its end, with the NPC, in order.
    pub crossed: Vec<(u64, u64)>,
    links: BTreeMap<u64, [(u16, Point3); 2]>,
    /// For each NPC on a link: its two ends as it takes it, and for how long it has.
    riders: BTreeMap<u64, ([(u16, Point3); 2], f64)>,
    blocks: BTreeMap<u16, Vec<Block>>,
}

impl Site {
    /// A world with the usual kinds, and advice `delay` seconds late. `world` is more keys for
    /// `[world]`, which other tables may follow.
    pub fn new(world: &str, delay: f64) -> Self {
        Self::with(&format!("[world]\nup = 'z'\n{world}\n{KINDS}"), delay)
    }

    /// The same with settings that are wholly `text`.
    pub fn with(text: &str, delay: f64) -> Self {
        let settings = Settings::from_toml(text).unwrap();
        let server = Server::lockstep(&settings, Duration::from_secs_f64(delay));
        let (changes, places, orders, crossed, links, riders, blocks) = Default::default();
        let (now, link_seconds) = (0.0, 0.0);
        Self {
            settings,
            server,
            changes,
            now,
            places,
            orders,
            link_seconds,
            crossed,
            links,
            riders,
            blocks,
        }
    }

    /// Makes a layer of `blocks`, whose sides should lie on the edges of cells.
    pub fn build(&mut self, layer: u16, blocks: &[Block]) {
        let world = rulebook_of(&self.settings).world();
        let cell = |[x, y, _]: Point3| {
            let [x, y] = [x, y].map(|metres| (metres * world.cells_per_metre).floor() as i32);
            Rect::at(Cell::new(x, y))
        };
        let cells = blocks.iter().map(|it| cell(it.0).union(cell(it.1))).reduce(Rect::union);
        let level = level_from_fn(world, cells.unwrap(), |Cell { x, y }, spans| {
            let middle = [x, y].map(|cells| (f64::from(cells) + 0.5) / world.cells_per_metre);
            for (floor, ceiling) in gaps(blocks, middle) {
                let ground = (ceiling - floor >= world.headroom.metres()).then_some(Ground::Open);
                let ceiling =
                    if ceiling.is_finite() { Height::from_metres(ceiling) } else { Span::SKY };
                spans.push(Span {
                    floor: Height::from_metres(floor),
                    ceiling,
                    slack: Height(0),
                    ground,
                });
            }
        });
        self.server.set_level(layer, &level.unwrap()).unwrap();
        self.blocks.insert(layer, blocks.to_vec());
    }

    /// Makes a layer of flat `rows`.
    pub fn lay(&mut self, layer: u16, rows: &[impl AsRef<str>]) {
        self.server.set_map(layer, &map_of(&self.settings, rows)).unwrap();
    }

    /// Adds a link, which the game then performs.
    pub fn link(&mut self, id: u64, link: Link) {
        let end = |(layer, point): (u16, npcgrid::Point)| {
            (layer, point.coordinates().try_into().unwrap())
        };
        self.links.insert(id, [end(link.from), end(link.to)]);
        self.server.set_link(id, &link).unwrap();
    }

    pub fn spawn(&mut self, kind: &str, layer: u16, position: Point3) -> u64 {
        let id = self.places.last_key_value().map_or(1, |(id, _)| id + 1);
        self.changes.spawn_at(id, self.server.kind(kind).unwrap(), position);
        self.places.insert(id, (layer, position));
        id
    }

    /// An NPC on layer 0.
    pub fn npc(&mut self, kind: &str, position: Point3, goal: Goal) -> u64 {
        let id = self.spawn(kind, 0, position);
        self.changes.goal(id, goal);
        id
    }

    pub fn at(&self, id: u64) -> Point3 {
        self.places[&id].1
    }

    pub fn layer(&self, id: u64) -> u16 {
        self.places[&id].0
    }

    pub fn state(&self, id: u64) -> State {
        self.orders[&id].state
    }

    pub fn ground(&self, id: u64) -> Ground {
        self.server.ground_at(self.layer(id), self.at(id)).unwrap()
    }

    pub fn tick(&mut self) {
        for (&id, &(layer, position)) in &self.places {
            self.changes.update_at(id, position);
            self.changes.layer(id, layer);
        }
        let orders = self.server.tick(DT, &self.changes).unwrap();
        self.orders = orders.iter().map(|order| (order.id, *order)).collect();
        self.changes.clear();
        for order in self.orders.clone().into_values() {
            match order.link {
                Some(link) => self.carry(order.id, link),
                None => self.step(order.id, order.velocity_3d().unwrap()),
            }
        }
        self.now += DT;
    }

    fn carry(&mut self, id: u64, link: u64) {
        let ((layer, here), [a, b]) = (self.places[&id], self.links[&link]);
        let is_at =
            |(end_layer, end): (u16, Point3)| end_layer == layer && distance(here, end) < 1.5;
        let (ends, seconds) = self.riders.entry(id).or_insert_with(|| {
            assert!(is_at(a) || is_at(b), "{id} is told to take link {link} from {here:?}");
            (if is_at(a) { [a, b] } else { [b, a] }, 0.0)
        });
        *seconds += DT;
        let ([(_, from), (_, to)], share) = (*ends, *seconds / self.link_seconds);
        if share >= 1.0 {
            self.places.insert(id, ends[1]);
            self.riders.remove(&id);
            self.crossed.push((link, id));
        } else if ends[0].0 == ends[1].0 {
            let between = [0, 1, 2].map(|axis| from[axis] + (to[axis] - from[axis]) * share);
            self.places.insert(id, (layer, between));
        }
    }

    fn step(&mut self, id: u64, velocity: Point3) {
        let (layer, from) = self.places[&id];
        let to = [0, 1, 2].map(|axis| from[axis] + velocity[axis] * DT);
        assert!(to.iter().all(|it| it.is_finite()), "{id} at {}", self.now);
        if let Some(blocks) = self.blocks.get(&layer).filter(|_| from != to) {
            assert!(is_a_walk(blocks, from, to), "{id} from {from:?} to {to:?} at {}", self.now);
        }
        self.riders.remove(&id);
        self.places.insert(id, (layer, to));
    }

    pub fn run(&mut self, seconds: f64) {
        (0..(seconds / DT).round() as u32).for_each(|_| self.tick());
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
        let states = Vec::from_iter(self.orders.values().map(|it| (self.places[&it.id], it.state)));
        panic!("not done within {seconds} s: {states:.2?}");
    }

    #[track_caller]
    pub fn until(&mut self, seconds: f64, id: u64, state: State) -> f64 {
        self.within(seconds, |site| site.state(id) == state)
    }
}

/// The floor and the ceiling of each open space over a point, from the lowest up.
fn gaps(blocks: &[Block], point: [f64; 2]) -> Vec<(f64, f64)> {
    let mut solids =
        Vec::from_iter(blocks.iter().filter(|it| it.covers(point)).map(|it| (it.0[2], it.1[2])));
    solids.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut gaps, mut top) = (Vec::new(), None::<f64>);
    for (low, high) in solids {
        gaps.extend(top.filter(|&top| top < low).map(|top| (top, low)));
        top = Some(top.map_or(high, |top| top.max(high)));
    }
    gaps.extend(top.map(|top| (top, f64::INFINITY)));
    gaps
}

/// Whether feet can go from one point to another by steps that are low enough, and end on the floor.
fn is_a_walk(blocks: &[Block], from: Point3, to: Point3) -> bool {
    let end = (0..=16).try_fold(from[2], |height, part| {
        let point =
            [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * f64::from(part) / 16.0);
        let is_next = |&(floor, ceiling): &(f64, f64)| {
            (floor - height).abs() <= CLIMB && ceiling - floor >= 2.0
        };
        gaps(blocks, point).into_iter().find(is_next).map(|(floor, _)| floor)
    });
    end.is_some_and(|floor| (floor - to[2]).abs() <= CLIMB)
}

#[test]
fn the_judge_refuses_a_step_into_a_stair_or_off_it() {
    assert!(is_a_walk(&hall(), [9.9, 1.0, 0.0], [10.1, 1.0, 0.2]));
    assert!(!is_a_walk(&hall(), [15.0, 3.1, 0.0], [15.0, 2.9, 0.0]));
    assert!(!is_a_walk(&hall(), [15.0, 2.9, 2.75], [15.0, 3.1, 2.75]));
    assert!(!is_a_walk(&hall(), [5.0, 5.0, 0.0], [5.1, 5.0, 1.0]));
}
