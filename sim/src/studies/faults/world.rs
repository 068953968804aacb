//! A small, restless game over the production engine: chases, edits, spawns and teleports.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use anyhow::{Context, Result};
use npcgrid::{Changes, Goal, Ground, Map, Order, Server, Status};
use npcgrid_protocol::{Job, Outcome};
use npcgrid_runtime::drivers::{Driver, with_driver};

use super::network::Network;
use super::scenario::{HEROES, SIDE, VISITOR};
use super::trace::edited;
use super::{Event, Scenario};
use crate::Random;
use crate::game::Terrain;
use crate::game::point::{Point, advanced, cell_of};

const HERO_SPEED: f64 = 6.0;

/// Holds a tick's jobs for the network, and the network's outcomes for the next tick.
#[derive(Debug)]
struct ChannelDriver {
    jobs: Sender<Arc<Job>>,
    outcomes: Receiver<Outcome>,
    players: Receiver<Arc<[u64]>>,
}

impl Driver for ChannelDriver {
    fn submit(&mut self, _: Duration, job: Arc<Job>) {
        self.jobs.send(job).expect("the world outlives its server");
    }

    fn poll(&mut self, _: Duration) -> Option<Outcome> {
        self.outcomes.try_recv().ok()
    }

    fn poll_players(&mut self) -> Option<Arc<[u64]>> {
        self.players.try_iter().last()
    }

    fn status(&self) -> Status {
        Status::default()
    }
}

#[derive(Debug)]
pub(super) struct World {
    server: Server,
    jobs: Receiver<Arc<Job>>,
    changes: Changes,
    terrain: Terrain,
    /// The NPCs have the ids below this.
    npcs: u64,
    positions: BTreeMap<u64, Point>,
    /// The visitor's layer and place: as the engine was last told, and as the next tick will tell it.
    visits: [Option<(u16, Point)>; 2],
    now: Duration,
    random: Random,
}

impl World {
    pub fn new(
        scenario: &Scenario,
        outcomes: Receiver<Outcome>,
        players: Receiver<Arc<[u64]>>,
    ) -> Result<Self> {
        let (sender, jobs) = mpsc::channel();
        let driver = Box::new(ChannelDriver { jobs: sender, outcomes, players });
        let mut world = Self {
            server: with_driver(&scenario.setup()?.settings()?, driver),
            jobs,
            changes: Changes::new(),
            terrain: scenario.terrain.clone(),
            npcs: scenario.npcs,
            positions: BTreeMap::new(),
            visits: [None; 2],
            now: Duration::ZERO,
            random: scenario.random[1].clone(),
        };
        world.server.set_map(0, &world.terrain.to_map()?)?;
        HEROES.into_iter().try_for_each(|hero| world.spawn(hero, "hero"))?;
        for npc in 0..world.npcs {
            world.spawn(npc, "wolf")?;
            world.set_goal(npc);
        }
        Ok(world)
    }

    /// Game time.
    pub fn now(&self) -> Duration {
        self.now
    }

    /// Ticks the engine, hands its jobs to the grid, and lets the tick's time pass.
    pub fn tick(&mut self, network: &mut Network) -> Result<()> {
        let dt = Duration::from_millis(*self.random.pick(&[0, 50, 100, 100, 100, 100, 100, 250]));
        self.positions.iter().for_each(|(&id, &position)| self.changes.update(id, position));
        let [before, place] = self.visits;
        if place != before {
            before.inspect(|_| self.changes.despawn(VISITOR));
            if let Some((layer, point)) = place {
                self.changes.spawn(VISITOR, self.server.kind("hero")?, point);
                self.changes.layer(VISITOR, layer);
            }
            self.visits[0] = place;
            network.record(Event::Visited { place });
        }
        let orders = self.server.tick(dt.as_secs_f64(), &self.changes)?.to_vec();
        self.changes.clear();
        network.record(Event::Ticked { game_time: self.now, dt });
        orders.iter().try_for_each(|order| self.obey(order, dt, network))?;
        self.jobs.try_iter().try_for_each(|job| network.submit(job))?;
        network.record(Event::Holding { jobs: network.grid.open_jobs() });
        network.pass(dt)?;
        self.now += dt;
        self.change_world(dt, network)
    }

    fn obey(&mut self, order: &Order, dt: Duration, network: &mut Network) -> Result<()> {
        let (npc, velocity) = (order.id, order.velocity);
        let inspection = self.server.inspect(npc).context("an order is for no NPC")?;
        let position = self.positions.get_mut(&npc).context("an order is for no NPC")?;
        let age =
            inspection.advice_age.map(|age| Duration::from_millis((age * 1e3).round() as u64));
        let glimpsed = age.map(|age| self.now.saturating_sub(age));
        let route_end = inspection.route.last().copied();
        network.record(Event::Ordered { npc, from: *position, velocity, glimpsed, route_end });
        *position = advanced(*position, velocity, dt.as_secs_f64());
        Ok(())
    }

    fn change_world(&mut self, dt: Duration, network: &mut Network) -> Result<()> {
        for hero in HEROES {
            let (from, step) = (self.positions[&hero], HERO_SPEED * dt.as_secs_f64());
            let to = advanced(from, self.random.direction(), step);
            self.positions.insert(hero, if self.terrain.is_clear(from, to) { to } else { from });
        }
        let npc = self.random.below(self.npcs as usize) as u64;
        match self.random.below(24) {
            0..3 => self.edit(network)?,
            3..6 => self.set_goal(npc),
            6 => {
                // The id is reused at once, as a game may.
                self.changes.despawn(npc);
                self.spawn(npc, "wolf")?;
                self.set_goal(npc);
                network.record(Event::Spawned { npc });
            }
            7 => {
                let (jumper, landing) = (*self.random.pick(&[npc, HEROES[0]]), self.open_point());
                self.positions.insert(jumper, landing);
            }
            8..11 if !network.is_healed => {
                let reach = *self.random.pick(&[40.0, 300.0, 300.0, 3000.0]);
                let place = (*self.random.pick(&[0, 0, 0, 1]), self.random.point(-reach..reach));
                self.visits[1] = self.random.chance(0.8).then_some(place);
            }
            _ => {}
        }
        Ok(())
    }

    /// Sends the visiting player away.
    pub fn end_visit(&mut self) {
        self.visits[1] = None;
    }

    fn edit(&mut self, network: &mut Network) -> Result<()> {
        let size = *self.random.pick(&[[1, 1], [3, 3], [9, 1], [1, 9]]);
        let corner = size.map(|side: u8| self.random.below(usize::from(SIDE) - usize::from(side)));
        let (corner, is_open) = (corner.map(|at| at as i32), self.random.chance(0.4));
        let ground = if is_open { Ground::Open } else { Ground::Blocked };
        let patch = Map::from_fn(size[0].into(), size[1].into(), |_, _| ground)?;
        self.server.edit_terrain(0, corner, &patch)?;
        self.terrain = edited(&self.terrain, corner, size, is_open);
        network.record(Event::Edited { corner, size, is_open });
        Ok(())
    }

    fn spawn(&mut self, id: u64, kind: &str) -> Result<()> {
        let position = self.open_point();
        self.changes.spawn(id, self.server.kind(kind)?, position);
        self.positions.insert(id, position);
        Ok(())
    }

    fn set_goal(&mut self, npc: u64) {
        let (point, hero) =
            (Goal::Point(self.open_point()), Goal::Entity(*self.random.pick(&HEROES)));
        self.changes.goal(npc, *self.random.pick(&[Goal::None, point, hero, hero]));
    }

    fn open_point(&mut self) -> Point {
        loop {
            let point = self.random.point(0.0..SIDE.into());
            if self.terrain.is_open(cell_of(point)) {
                return point;
            }
        }
    }
}
