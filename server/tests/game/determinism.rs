//! Whole seeded games that between them reach every system, each held to one hash of all its orders
//! and predictions. A change that is not meant to alter behaviour leaves the hashes as they are.

use std::sync::Arc;
use std::time::Duration;

use npcgrid::{Gear, Goal, Ground, Move, Order, Status};
use npcgrid_advisor::Advisor;
use npcgrid_engine::SimdLevel;
use npcgrid_protocol::{Failure, Job, Origin, Outcome};
use npcgrid_runtime::drivers::{Driver, compute, with_driver};
use npcgrid_runtime::observe::set_simd_level;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::stage::{Point, Stage, map, settings};

const MODES: [&str; 4] = ["near-far", "taylor", "exact", "classic"];

/// A grid that is late, loses and fails jobs, and takes advice back.
#[derive(Debug)]
struct Unreliable {
    random: ChaCha8Rng,
    held: Vec<(Duration, Outcome)>,
}

impl Driver for Unreliable {
    fn submit(&mut self, now: Duration, job: Arc<Job>) {
        let advice = compute(&mut Advisor::new(), &job).expect("the engine wrote it").advice;
        let (id, origin) = (job.id, self.pick(&[Origin::Worker, Origin::Local]));
        let due = now + Duration::from_millis(self.pick(&[0, 0, 50, 200, 400, 900, 2000]));
        let accepted = Outcome::Accepted { id, advice, origin };
        match self.random.random_range(0..20) {
            0 => {}
            1 => self.held.push((due, Outcome::Failed { id, failure: Failure::Shed })),
            2 => self.held.push((now + job.deadline * 3 / 2, accepted)),
            3 | 4 => {
                let revoked = due + Duration::from_millis(self.pick(&[0, 300, 1500]));
                self.held.extend([(due, accepted), (revoked, Outcome::Revoked { id })]);
            }
            _ => self.held.push((due, accepted)),
        }
    }

    fn poll(&mut self, now: Duration) -> Option<Outcome> {
        let place = self.held.iter().position(|&(due, _)| due <= now)?;
        Some(self.held.remove(place).1)
    }

    fn status(&self) -> Status {
        Status::default()
    }
}

impl Unreliable {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.random).unwrap()
    }
}

#[derive(Clone, Copy)]
struct Scenario {
    kinds: &'static [&'static str],
    npcs: usize,
    side: u32,
    has_walls: bool,
    /// Of the ticks on which the game does something to one NPC, those in which that is a new goal.
    goal_share: f64,
    ticks: u32,
    threads: u32,
    /// Whether it uses only the SIMD instructions that every CPU of its family has.
    is_plain: bool,
}

const SMALL: Scenario = Scenario {
    kinds: &[],
    npcs: 90,
    side: 120,
    has_walls: true,
    goal_share: 0.05,
    ticks: 700,
    threads: 1,
    is_plain: false,
};

/// The settings of a game, which differ with each `version`.
fn rules(mode: &str, version: u32) -> String {
    let pick = |choices: [&'static str; 3]| choices[version as usize % 3];
    format!(
        "navigation.mode = '{mode}'
         tags = ['marked']
         prediction = {{ moves = ['a', 'b', 'c', 'd'], batch = 8 }}
         bindings = {{ tuning = '{}', rollouts = 2, difficulty = {} }}
         influence = [
             {{ on = ['wolf', 'guard'], from = ['hero', 'bone'], weight = 20.0, decay = 2.0 }},
             {{ on = 'wolf', from = 'hero', health_below = 0.5, weight = -40.0 }},
             {{ on = 'wolf', when = 'attacker', weight = -30.0 }},
             {{ on = ['mob', 'boar'], from = ['mob', 'bone'], weight = -1.0 }},
         ]
         kinds.guard = {{ radius = {}, {} }}
         kinds.orc = {{ bindings = true }}
         kinds.sentry = {{ bindings = true, leash = 20.0 }}
         kinds.mob = {{ sight = 20, pack = {{ join_chance = 0.8, leave_chance = 0.02 }} }}
         kinds.boar = {{ sight = 15, leash = 30.0, {} }}",
        pick(["rollouts", "score", "lone"]),
        pick(["0.6", "1.0", "0.3"]),
        pick(["0.4", "0.7", "0.4"]),
        pick(["leash = 15.0", "leash = 10.0", "speed = 3.0"]),
        pick(["pack = { join_chance = 1 }", "pack = { max_size = 2 }", "speed = 3.0"]),
    )
}

struct Game {
    scenario: Scenario,
    stage: Stage,
    random: ChaCha8Rng,
    npcs: Vec<u64>,
    /// Each with its velocity.
    heroes: Vec<(u64, Point)>,
    hasher: blake3::Hasher,
}

impl Game {
    fn new(scenario: Scenario, mode: &str, seed: u64) -> Self {
        let grid = Unreliable { random: ChaCha8Rng::seed_from_u64(!seed), held: Vec::new() };
        let mut stage = Stage::over(with_driver(&settings(&rules(mode, 0)), Box::new(grid)));
        if scenario.is_plain {
            set_simd_level(&mut stage.server, SimdLevel::baseline());
        }
        if scenario.has_walls {
            let is_wall = |x, y| (x % 20 == 0 && y % 20 > 4) || (y % 30 == 0 && x % 20 < 14);
            stage.server.set_map(0, &map(scenario.side, scenario.side, is_wall)).unwrap();
        }
        let (random, hasher) = (ChaCha8Rng::seed_from_u64(seed), blake3::Hasher::new());
        Self { scenario, stage, random, npcs: Vec::new(), heroes: Vec::new(), hasher }
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.random).unwrap()
    }

    fn point(&mut self) -> Point {
        [(); 2].map(|()| f64::from(self.random.random_range(8..self.scenario.side * 8 - 8)) / 8.0)
    }

    fn direction(&mut self) -> Point {
        [(); 2].map(|()| f64::from(self.random.random_range(-30..=30)) / 10.0)
    }

    fn spawn(&mut self, kind: &str) -> u64 {
        let point = self.point();
        self.stage.spawn(kind, point)
    }

    fn give_goal(&mut self, npc: u64) {
        let hero = Goal::Entity(self.heroes.choose(&mut self.random).unwrap().0);
        let (point, heading) = (Goal::Point(self.point()), Goal::Heading(self.direction()));
        let goal = self.pick(&[Goal::None, Goal::None, point, point, heading, hero, hero]);
        self.stage.changes.goal(npc, goal);
    }

    fn populate(&mut self) {
        while self.heroes.len() < 5 {
            let hero = (self.spawn("hero"), self.direction());
            self.heroes.push(hero);
            self.spawn("bone");
        }
        while self.npcs.len() < self.scenario.npcs {
            let kind = self.pick(self.scenario.kinds);
            let npc = self.spawn(kind);
            self.npcs.push(npc);
            if self.random.random_bool(self.scenario.goal_share) {
                self.give_goal(npc);
            }
        }
    }

    fn move_heroes(&mut self) {
        for index in 0..self.heroes.len() {
            let (hero, velocity) = self.heroes[index];
            let is_inside = |at: &f64| (0.0..self.scenario.side.into()).contains(at);
            if !self.stage.at(hero).iter().all(is_inside) {
                let point = self.point();
                self.stage.positions.insert(hero, point);
            }
            self.stage.walk(hero, velocity);
            if self.random.random_bool(0.02) {
                self.heroes[index].1 = self.direction();
            }
            match self.pick(&[0, 0, 0, 1, 1, 2, 3, 4]) {
                4 => self.stage.changes.end_bout(hero),
                made => self.stage.changes.make_move(hero, Move::from_index(made)),
            }
        }
    }

    /// Does one thing to an NPC, a player or the ground.
    fn meddle(&mut self) {
        let npc = *self.npcs.choose(&mut self.random).unwrap();
        let hero = self.heroes.choose(&mut self.random).unwrap().0;
        let foe = self.stage.orders.get(&npc).and_then(|order| order.target);
        let foe = foe.filter(|foe| self.stage.positions.contains_key(foe)).unwrap_or(hero);
        let (point, health, layer) =
            (self.point(), self.pick(&[0.0, 0.3, 0.8, 1.0]), self.pick(&[0, 0, 0, 1]));
        if self.random.random_bool(self.scenario.goal_share) {
            self.give_goal(npc);
        }
        let Stage { server, changes, positions, .. } = &mut self.stage;
        match self.random.random_range(0..100) {
            0..20 => changes.attacked_by(npc, foe),
            20..25 => changes.attacked_by(foe, npc),
            25..35 => changes.health(npc, health),
            35..39 => changes.health(hero, health),
            39..42 => changes.tag(npc, server.tag("marked").unwrap(), layer == 0),
            42..45 => changes.gear(npc, &Gear::new(80.0).weapon(0, 12.0, 9.0)),
            45..48 => changes.home(npc, point),
            48..52 => _ = positions.insert(npc, point),
            52..56 => changes.layer(npc, layer),
            56..58 => changes.layer(hero, layer),
            // A batch may not despawn what it spawns.
            58..68 if server.order(npc).is_some() => {
                self.stage.despawn(npc);
                self.npcs.retain(|&other| other != npc);
            }
            68 if server.predict(hero).is_ok() => {
                self.stage.despawn(hero);
                self.heroes.retain(|&(other, _)| other != hero);
            }
            69..75 if self.scenario.has_walls => {
                let ground = [Ground::Open, Ground::Blocked, Ground::Blocked, Ground::Unknown];
                let ground = *ground.choose(&mut self.random).unwrap();
                let patch = npcgrid::Map::from_fn(5, 2, |_, _| ground).unwrap();
                server.edit_terrain(0, point.map(|at| at as i32), &patch).unwrap();
            }
            _ => {}
        }
    }

    fn hash_tick(&mut self) {
        let server = &self.stage.server;
        let mut words = Vec::new();
        for order in server.orders() {
            let Order { id, velocity, state, source, target, binding, pack, .. } = *order;
            words.extend([id, state as u64, source as u64, target.unwrap_or(0)]);
            words.extend(velocity.map(f64::to_bits));
            words.extend([binding, pack].map(|id| id.map_or(0, |id| u64::from(id.get()))));
            words.push(order.strategy.map_or(0, |strategy| 1 + strategy as u64));
            words.push(order.conduct.map_or(0, |conduct| 1 + conduct as u64));
            words.push(order.is_leader.into());
        }
        for it in server.predictions() {
            let next = it.next.map_or(0, |next| 1 + u64::from(next.index()));
            words.extend([it.id, next, it.chance.to_bits(), it.response as u64]);
        }
        self.hasher.update(&Vec::from_iter(words.into_iter().flat_map(u64::to_le_bytes)));
    }

    /// The hash of a game that has its settings reloaded in each of `modes` in turn.
    fn play(scenario: Scenario, modes: &[&str], seed: u64) -> String {
        let mut game = Self::new(scenario, modes[0], seed);
        for (version, mode) in (0..).zip(modes) {
            let rules = format!("threads = {}\n{}", scenario.threads, rules(mode, version));
            game.stage.server.reload(&settings(&rules)).unwrap();
            for _ in 0..scenario.ticks / modes.len() as u32 {
                game.populate();
                game.move_heroes();
                game.meddle();
                let is_odd = game.random.random_bool(0.02);
                game.stage.dt = if is_odd { game.pick(&[0.0, 0.01, 0.4]) } else { 0.05 };
                game.stage.tick();
                game.hash_tick();
            }
        }
        game.hasher.finalize().to_hex()[..16].to_owned()
    }
}

/// Plays a game in each mode, and then three that change their settings on the way.
#[track_caller]
fn assert_hashes(scenario: Scenario, expected: &str) {
    let reloads: [&[&str]; 3] = [&["near-far"; 4], &["near-far"; 2], &MODES];
    let games = MODES.chunks(1).chain(reloads).zip(0..);
    let hashes = Vec::from_iter(games.map(|(modes, seed)| Game::play(scenario, modes, seed)));
    assert_eq!(hashes.join(" "), expected.split_whitespace().collect::<Vec<_>>().join(" "));
}

#[test]
fn a_hunt_among_walls_is_as_it_was() {
    assert_hashes(
        Scenario { kinds: &["wolf", "wolf", "guard"], goal_share: 0.5, ..SMALL },
        "2f8973a433f943d1 ffbd02938097f59f 01f4f1ef1a0fe621 72545c1fc9a453e5
         651529f891b4f9b0 75757513c58742d9 5285bb509a214c95",
    );
}

#[test]
fn a_battle_is_as_it_was() {
    assert_hashes(
        Scenario { kinds: &["orc", "orc", "sentry"], ..SMALL },
        "14c3246d30a68f15 9574fb96847f3074 58e38c7823cab115 89a977924bfc2776
         dd6adfda98423d3c e4cce5fa291777ee 7b45a0c0b82fd5bf",
    );
}

#[test]
fn packs_roam_as_they_did() {
    assert_hashes(
        Scenario { kinds: &["mob", "mob", "boar"], ..SMALL },
        "db1c02b80a29fa16 8d724b3082298b5f 923340626d1030aa 167b9e8c311639f8
         223872abac410454 3c7aaf59b55d7635 56dc31c2e57f2d54",
    );
}

#[test]
fn a_game_of_everything_in_the_open_is_as_it_was() {
    let kinds = &["wolf", "guard", "orc", "sentry", "mob", "mob", "boar"];
    assert_hashes(
        Scenario { kinds, has_walls: false, goal_share: 0.2, ..SMALL },
        "15427eb5c86bcc1a bb932fe8a65c16b6 ee8a62b5d21b08dc df57b843f55bce9b
         d4868889811fa958 07c2ac1f6124599b a84420683c304fad",
    );
}

#[test]
fn a_world_large_enough_to_be_reordered_and_sliced_is_as_it_was() {
    let kinds = &["wolf", "guard", "orc", "mob", "mob"];
    let scenario = Scenario { kinds, npcs: 2200, side: 900, goal_share: 0.2, ticks: 120, ..SMALL };
    assert_eq!(Game::play(scenario, &["near-far"], 0), "ac1725a815876d7c");
}

#[test]
fn a_crowded_game_is_the_same_on_any_threads_and_at_any_simd_level() {
    let kinds = &["wolf", "wolf", "wolf", "guard", "orc", "mob"];
    let crowded = Scenario { kinds, npcs: 1700, side: 300, goal_share: 0.8, ticks: 150, ..SMALL };
    for (threads, is_plain) in [(1, false), (2, true), (7, false)] {
        let hash = Game::play(Scenario { threads, is_plain, ..crowded }, &["near-far"], 1);
        assert_eq!(hash, "84efad6c21ec5d98", "on {threads} threads");
    }
}
