//! A bare game round a real engine. It moves NPCs as ordered, and panics at an unsound order
//! or prediction.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use npcgrid_engine::habit::Move;
use npcgrid_engine::rules::{Rulebook, Tables};
use npcgrid_engine::terrain::{Ground, Map};
use npcgrid_engine::{Changes, Engine, Gear, Goal};
use npcgrid_protocol::{Cell, Job, Rect};

use crate::maps::{Dice, area_of};

const DT_SECONDS: f64 = 0.1;
const TOP_SPEED: f64 = 9.0;
/// The id of the one player.
pub const HERO: u64 = 0;
/// Enough for a mining job to have several batches.
const MOVES_PER_TICK: usize = 30;

const KINDS: &str = "
    hero = { role = 'player' }
    bone = { role = 'item' }
    wolf = { speed = 9.0, radius = 0.3 }
    bear = { speed = 4.0, radius = 0.9, sight = 25.0, leash = 60.0 }";

type Point = [f64; 2];

/// How a game begins: NPCs chase a hero, or make for a point, among bones that lure them.
#[derive(Debug, Clone)]
pub struct Scene {
    /// From [`rules`] or the like.
    pub rules: Rulebook,
    /// The walls, from the origin.
    pub map: Map,
    /// Whether the world ends with the map, or is open beyond it.
    pub is_bounded: bool,
    /// How many NPCs there are. One in four is a bear, which is wider than a cell.
    pub npcs: u64,
    /// How many items there are.
    pub bones: u64,
    /// Where every other NPC goes in place of the hero.
    pub destination: Option<Point>,
}

/// Rules for a navigation mode, under which the pull of bones has this decay.
pub fn rules(mode: &str, decay: f32) -> Rulebook {
    Rulebook::new(&tables(mode, decay)).expect("sound rules")
}

/// Rules under which wolves fight in bindings, with this `[bindings]` table.
pub fn fighting_rules(table: &str) -> Rulebook {
    let kinds = KINDS.replace("wolf = {", "wolf = { bindings = true,");
    let tables = Tables {
        kinds: toml::from_str(&kinds).expect("sound kinds"),
        bindings: toml::from_str(table).expect("a sound table"),
        ..tables("near-far", 2.0)
    };
    Rulebook::new(&tables).expect("sound rules")
}

/// Rules with a ground `hedge` that is as good as a wall, so that field jobs name blocks.
pub fn hedged_rules() -> Rulebook {
    let grounds = toml::from_str("hedge.blocks = 'both'").expect("a sound table");
    Rulebook::new(&Tables { grounds, ..tables("near-far", 2.0) }).expect("sound rules")
}

/// Rules under which the hero makes moves, with these lines of `[prediction]`.
pub fn learning_rules(lines: &str) -> Rulebook {
    let table = format!("moves = ['a', 'b', 'c', 'd', 'e']\n{lines}");
    let prediction = toml::from_str(&table).expect("a sound table");
    Rulebook::new(&Tables { prediction, ..tables("near-far", 2.0) }).expect("sound rules")
}

fn tables(mode: &str, decay: f32) -> Tables {
    let influences = format!(
        "all = [
            {{ from = 'hero', weight = 40.0, decay = 1.0 }},
            {{ from = 'bone', weight = 6.0, decay = {decay:?} }},
            {{ on = 'wolf', from = 'bear', weight = -9.0, decay = 3.0 }},
            {{ when = 'attacker', weight = -30.0, decay = 0.0 }},
        ]"
    );
    let mut influences: BTreeMap<String, _> = toml::from_str(&influences).expect("sound rules");
    Tables {
        navigation: toml::from_str(&format!("mode = '{mode}'")).expect("a known mode"),
        kinds: toml::from_str(KINDS).expect("sound kinds"),
        influence: influences.remove("all").expect("a list of rules"),
        ..Tables::default()
    }
}

/// A scene in play.
#[derive(Debug)]
pub struct Game<'a> {
    /// For the outcomes of its jobs.
    pub engine: Engine,
    scene: &'a Scene,
    changes: Changes,
    /// By id: the hero, the NPCs, then the bones.
    positions: Vec<Point>,
    built: Vec<Cell>,
}

impl<'a> Game<'a> {
    /// Puts everyone on open ground, at places that follow from `seed`.
    pub fn new(scene: &'a Scene, seed: u64) -> Self {
        let mut engine = Engine::new(scene.rules.clone(), Duration::from_secs(2));
        let placed = match scene.is_bounded {
            true => engine.set_level(0, &(&scene.map).into()),
            false => engine.edit_terrain(0, Cell::default(), &scene.map),
        };
        placed.expect("the map is within the limits");
        let (changes, positions, built) = Default::default();
        let mut game = Self { engine, scene, changes, positions, built };
        let (mut dice, area) = (Dice::new(seed), area_of(&scene.map, Cell::default()));
        for id in 0..=scene.npcs + scene.bones {
            let kind = match id {
                HERO => "hero",
                _ if id > scene.npcs => "bone",
                _ if id % 4 == 0 => "bear",
                _ => "wolf",
            };
            let cell = dice.cell(area, |cell| !game.is_solid(cell));
            let position = [cell.x, cell.y].map(|along| f64::from(along) + 0.5);
            game.changes.spawn(id, scene.rules.kind(kind).expect("a known kind"), position);
            game.positions.push(position);
        }
        for id in 1..=scene.npcs {
            let destination = scene.destination.filter(|_| id % 2 == 1);
            game.changes.goal(id, destination.map_or(Goal::Entity(HERO), Goal::Point));
        }
        game.changes.attacked_by(1, HERO);
        // A match for about half of the NPCs.
        game.changes.gear(HERO, &Gear::new(50.0 * scene.npcs as f64).weapon(0, 25.0, 8.0));
        game
    }

    /// Plays one tick, and gives the jobs that it posted.
    pub fn tick(&mut self) -> Vec<Arc<Job>> {
        let alphabet = self.engine.move_names().len() as u32;
        let mut dice = Dice::new(self.engine.now().as_millis() as u64);
        for _ in (0..MOVES_PER_TICK).filter(|_| alphabet > 0) {
            match dice.below(alphabet + 1).min(dice.below(alphabet + 1)) {
                index if index == alphabet => self.changes.end_bout(HERO),
                index => self.changes.make_move(HERO, Move::from_index(index as u8)),
            }
        }
        self.engine.begin_tick(DT_SECONDS, &self.changes).expect("the changes are sound");
        let jobs = std::iter::from_fn(|| self.engine.poll_job()).collect();
        self.engine.end_tick();
        self.changes.clear();
        for order in self.engine.orders() {
            let (from, [x, y]) = (self.positions[order.id as usize], order.velocity);
            let to = [from[0] + x * DT_SECONDS, from[1] + y * DT_SECONDS];
            // A NaN fails this too.
            assert!((x * x + y * y).sqrt() <= TOP_SPEED * 1.001, "{order:?} is too fast");
            assert!(!self.enters_wall(from, to), "{order:?} leads from {from:?} into a wall");
            self.positions[order.id as usize] = to;
            self.changes.update(order.id, to);
        }
        for it in self.engine.predictions() {
            let is_known = it.next.is_none_or(|next| u32::from(next.index()) < alphabet);
            assert!(is_known && (0.0..=1.0).contains(&it.chance), "{it:?} is unsound");
        }
        jobs
    }

    /// Blocks one cell.
    pub fn build(&mut self, cell: Cell) {
        let wall = Map::from_fn(1, 1, |_, _| Ground::Blocked).expect("one cell is a map");
        self.engine.edit_terrain(0, cell, &wall).expect("the cell is within the limits");
        self.built.push(cell);
    }

    fn is_solid(&self, cell: Cell) -> bool {
        let Scene { map, is_bounded, .. } = self.scene;
        let is_wall = match area_of(map, Cell::default()).contains(cell) {
            true => map.ground(cell.x as u32, cell.y as u32) != Ground::Open,
            false => *is_bounded,
        };
        is_wall || self.built.contains(&cell)
    }

    /// Clips the step against each solid cell near it. Whoever has been built over may walk out.
    fn enters_wall(&self, from: Point, to: Point) -> bool {
        let [first, last] = [from, to].map(|[x, y]| Cell::new(x.floor() as i32, y.floor() as i32));
        let is_crossed = |cell: Cell| {
            let [x, y] = [(0, cell.x), (1, cell.y)].map(|(axis, low)| {
                let share = |edge: i32| (f64::from(edge) - from[axis]) / (to[axis] - from[axis]);
                let (a, b) = (share(low), share(low + 1));
                (a.min(b), a.max(b))
            });
            cell == last || x.0.max(y.0).max(0.0) < x.1.min(y.1).min(1.0)
        };
        let mut near = Rect::at(first).union(Rect::at(last)).cells();
        !self.is_solid(first) && near.any(|cell| self.is_solid(cell) && is_crossed(cell))
    }
}
