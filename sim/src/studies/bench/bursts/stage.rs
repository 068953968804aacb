//! The two worlds that bursts of changes fall on. Their NPCs move as ordered, and nothing else moves.

use anyhow::Result;
use cpu_time::ThreadTime;
use npcgrid::{Changes, Goal, Server};

use crate::Random;
use crate::game::point::{Cell, Point, advanced, centre_of};
use crate::game::scenario::Hunt;
use crate::game::{Id, Setup, TICK};
use crate::studies::bench::Pacer;

const SETTINGS: &str = "
    tags = ['marked']
    grid.local_budget = 1
    kinds = { wolf = {}, orc = { bindings = true, hearing = 1 }, hero = { role = 'player' } }";
const TRAVELLERS: usize = 10_000;
const DESTINATIONS: usize = 16;
const FIGHTERS: usize = 3000;
const MELEE_METRES: i32 = 60;

#[derive(Debug, Clone, Copy)]
pub(super) enum Scene {
    /// Wolves are on their way through a dungeon to a few places.
    Routes,
    /// Fighters and as many players fill a small square.
    Melee,
}

#[derive(Debug)]
pub(super) struct Stage {
    pub server: Server,
    pub changes: Changes,
    /// By id.
    pub positions: Vec<Option<Point>>,
    pub npcs: Vec<Id>,
    pub players: Vec<Id>,
    pacer: Pacer,
    ground: Vec<Cell>,
    random: Random,
}

impl Stage {
    /// With one part in `shrink` of its entities.
    pub fn new(scene: Scene, shrink: usize, seed: u64) -> Result<Self> {
        let (server, pacer) = Pacer::local_server(&Setup::parse(SETTINGS)?)?;
        let (changes, positions, npcs, players, ground) = Default::default();
        let random = Random::new(seed);
        let mut stage = Self { server, changes, positions, npcs, players, pacer, ground, random };
        match scene {
            Scene::Routes => {
                let terrain = Hunt::dungeon_for(TRAVELLERS / shrink, &mut stage.random);
                stage.server.set_map(0, &terrain.to_map()?)?;
                stage.ground = terrain.main_region();
                (0..TRAVELLERS / shrink).try_for_each(|_| stage.spawn_traveller())?;
            }
            Scene::Melee => {
                let cells = (0..MELEE_METRES).flat_map(|x| (0..MELEE_METRES).map(move |y| [x, y]));
                stage.ground = cells.collect();
                for kind in ["orc", "hero"].into_iter().cycle().take(2 * FIGHTERS / shrink) {
                    let point = stage.any_point();
                    stage.spawn(kind, point)?;
                }
            }
        }
        Ok(stage)
    }

    /// One on open ground.
    pub fn any_point(&mut self) -> Point {
        advanced(centre_of(*self.random.pick(&self.ground)), self.random.direction(), 0.15)
    }

    pub fn spawn_traveller(&mut self) -> Result<()> {
        let (start, destination) = (self.any_point(), self.random.below(DESTINATIONS));
        let goal = centre_of(self.ground[destination * self.ground.len() / DESTINATIONS]);
        let id = self.spawn("wolf", start)?;
        self.changes.goal(id, Goal::Point(goal));
        Ok(())
    }

    /// Ten fighters and four players, at the same points as in every other instance.
    pub fn spawn_instance(&mut self, layer: u16) -> Result<()> {
        for place in 0..14 {
            let (kind, y) = if place < 10 { ("orc", 0.0) } else { ("hero", 8.0) };
            let id = self.spawn(kind, [f64::from(place), y])?;
            self.changes.layer(id, layer);
        }
        Ok(())
    }

    pub fn despawn(&mut self, id: Id) {
        self.positions[id as usize] = None;
        self.changes.despawn(id);
    }

    /// The milliseconds of each of so many ticks. The first begins with `burst`.
    pub fn play(
        &mut self,
        ticks: usize,
        burst: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Vec<f64>> {
        let (mut started, mut millis) = (ThreadTime::now(), Vec::new());
        burst(self)?;
        for _ in 0..ticks {
            for (id, position) in (0..).zip(&self.positions) {
                position.iter().for_each(|&position| self.changes.update(id, position));
            }
            let orders = self.server.tick(TICK.as_secs_f64(), &self.changes)?;
            millis.push(1e3 * started.elapsed().as_secs_f64());
            for order in orders {
                let position = &mut self.positions[order.id as usize];
                *position = position.map(|at| advanced(at, order.velocity, TICK.as_secs_f64()));
            }
            self.changes.clear();
            self.pacer.wait(&self.server)?;
            started = ThreadTime::now();
        }
        Ok(millis)
    }

    fn spawn(&mut self, kind: &str, point: Point) -> Result<Id> {
        let id = self.positions.len() as Id;
        self.changes.spawn(id, self.server.kind(kind)?, point);
        self.positions.push(Some(point));
        if kind == "hero" { &mut self.players } else { &mut self.npcs }.push(id);
        Ok(id)
    }
}
