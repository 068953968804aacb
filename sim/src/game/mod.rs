//! A small game whose NPCs npcgrid steers.
//!
//! Each [`scenario`] fills a [`Game`] with bodies and rules. Its workers are real or on a simulated
//! [`network`]. The [`demo`] plays a scenario in real time, and [`lag`] relays real traffic.

mod ages;
mod combat;
pub mod demo;
mod dungeon;
mod flags;
mod item;
pub mod lag;
pub mod level;
pub mod loadout;
pub mod network;
mod overlap;
pub mod point;
mod roamer;
pub mod scenario;
mod setup;
mod tally;
mod terrain;
mod world;

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use cpu_time::ThreadTime;
use npcgrid::{Changes, Gear, Goal, Kind, Level, Noise, Order, PlainJob, Server, Strategy, Tag};

pub use self::ages::Ages;
pub use self::combat::{Aim, FULL_HEALTH, Fighter, Target, Weapon};
pub use self::dungeon::{Doorway, PLOT_CELLS, dungeon, dungeon_with_doorways};
pub use self::item::Item;
use self::level::{Place, Solids, plan};
pub use self::overlap::overlapping;
use self::point::Point;
pub use self::roamer::Roamer;
pub use self::setup::Setup;
pub use self::tally::{AdviceShare, Tally, failed_jobs};
pub use self::terrain::{Terrain, steps_from};
pub use self::world::{Id, World};

/// The usual length of a tick.
pub const TICK: Duration = Duration::from_millis(50);

/// One kind of body, as both the server and the game know it.
#[derive(Debug, Clone, Copy)]
pub struct Archetype {
    kind: Kind,
    /// Half its width, in metres.
    pub radius: f64,
    /// Its top speed, in metres a second.
    pub speed: f64,
}

/// What one tick of npcgrid cost the game's thread, from taking positions to handing out orders.
#[derive(Debug, Clone, Copy, Default)]
pub struct TickCost {
    /// By the thread's CPU clock.
    pub cpu: Duration,
    /// By the wall clock.
    pub wall: Duration,
    /// Calls to the allocator.
    pub allocations: u64,
    /// How many orders came back.
    pub orders: usize,
}

/// A world whose NPCs a [`Server`] steers.
#[derive(Debug)]
pub struct Game {
    server: Server,
    world: World,
    changes: Changes,
    now: Duration,
    counts_overlaps: bool,
    /// In a terse game, each NPC's last order, by its id.
    held: Option<Vec<Option<Order>>>,
}

impl Game {
    /// An empty world. With no terrain it is open and unbounded.
    pub fn new(mut server: Server, terrain: Option<Terrain>) -> Result<Self> {
        if let Some(terrain) = &terrain {
            server.set_map(0, &terrain.to_map()?)?;
        }
        let (world, changes) = (World::new(terrain), Changes::new());
        Ok(Self { server, world, changes, now: Duration::ZERO, counts_overlaps: true, held: None })
    }

    /// An empty world on a level, of which the game's physics know the `solids`.
    pub fn on_level(mut server: Server, level: &Level, solids: Solids) -> Result<Self> {
        server.set_level(0, level)?;
        let mut game = Self::new(server, None)?;
        game.world.solids = Some(solids);
        Ok(game)
    }

    /// Those, to give them doors and links.
    pub fn solids_mut(&mut self) -> Option<&mut Solids> {
        self.world.solids.as_mut()
    }

    /// Opens or shuts one of their doors.
    pub fn set_door(&mut self, index: usize, is_open: bool) -> Result<()> {
        let solids = self.world.solids.as_mut().context("the game has no level")?;
        let [[west, floor, north], [east, _, south]] = solids.doors[index].block;
        let sill = solids.axes.point([(west + east) / 2.0, floor, (north + south) / 2.0]);
        solids.doors[index].is_open = is_open;
        Ok(self.server.set_door(0, sill, is_open)?)
    }

    /// Stops the count of overlaps, which costs a large world more than its NPCs' steering does.
    pub fn ignoring_overlaps(self) -> Self {
        Self { counts_overlaps: false, ..self }
    }

    /// Has it report only the bodies that are not NPCs, and ask for only the orders that changed.
    /// From then on no NPC may be placed, despawned or stopped by a wall.
    pub fn be_terse(&mut self) {
        self.held = Some(Vec::new());
    }

    /// The walls and bodies.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The server, to ask how it is doing.
    pub fn server(&self) -> &Server {
        &self.server
    }

    /// The same, for inviting workers and for watching.
    pub fn server_mut(&mut self) -> &mut Server {
        &mut self.server
    }

    /// The seconds since the glimpse behind an NPC's advice, if it has any.
    pub fn advice_age(&self, id: Id) -> Option<f64> {
        self.server.inspect(id)?.advice_age
    }

    /// Ends the game and leaves its server.
    pub fn into_server(self) -> Server {
        self.server
    }

    /// Game time.
    pub fn now(&self) -> Duration {
        self.now
    }

    /// The kind called `name` in `setup`, which the server was made from.
    pub fn archetype(&self, setup: &Setup, name: &str) -> Result<Archetype> {
        let number = |key| setup.number(&format!("kinds.{name}.{key}")).map(|it| it / setup.unit());
        let kind = self.server.kind(name)?;
        Ok(Archetype { kind, radius: number("radius")?, speed: number("speed")? })
    }

    /// Adds a body. Ids count up from zero.
    pub fn spawn(&mut self, archetype: Archetype, position: Point) -> Id {
        let id = self.world.add(position, archetype.radius);
        self.changes.spawn(id, archetype.kind, position);
        id
    }

    /// The same on a level.
    pub fn spawn_at(&mut self, archetype: Archetype, place: Place) -> Id {
        let id = self.world.add(plan(place), archetype.radius);
        self.world.place_at(id, place);
        let point = self.world.solids().map_or(place, |solids| solids.axes.point(place));
        self.changes.spawn_at(id, archetype.kind, point);
        id
    }

    /// Takes a body out of play. Its id is kept for its return.
    pub fn despawn(&mut self, id: Id) {
        self.world.remove(id);
        self.changes.despawn(id);
    }

    /// Puts a body back in play, as the archetype that it was. To the server it is new.
    pub fn respawn(&mut self, id: Id, archetype: Archetype, position: Point) {
        self.world.restore(id, position);
        self.changes.spawn(id, archetype.kind, position);
    }

    /// Reports a body's health, from 0 to 1.
    pub fn health(&mut self, id: Id, fraction: f64) {
        self.changes.health(id, fraction);
    }

    /// Sets or clears one of a body's tags.
    pub fn tag(&mut self, id: Id, tag: Tag, set: bool) {
        self.changes.tag(id, tag, set);
    }

    /// Reports that `attacker` has hurt `victim`. Both must still be in play at the next step.
    pub fn attacked_by(&mut self, victim: Id, attacker: Id) {
        self.changes.attacked_by(victim, attacker);
    }

    /// Reports what a body fights with.
    pub fn gear(&mut self, id: Id, gear: &Gear) {
        self.changes.gear(id, gear);
    }

    /// Leaves bytes on a body for advisors to read.
    pub fn attach(&mut self, id: Id, bytes: &[u8]) {
        self.changes.attach(id, bytes);
    }

    /// Gives an NPC a goal.
    pub fn goal(&mut self, id: Id, goal: Goal) {
        self.changes.goal(id, goal);
    }

    /// The same for a point of a level, as the server counts.
    pub fn goal_at(&mut self, id: Id, point: [f64; 3]) {
        self.changes.goal(id, Goal::at(point));
    }

    /// Gives an NPC a round to walk.
    pub fn patrol(&mut self, id: Id, points: impl IntoIterator<Item = Point>) {
        self.changes.patrol(id, points);
    }

    /// Sets the strategy of an NPC's team.
    pub fn strategy(&mut self, id: Id, strategy: Strategy) {
        self.changes.strategy(id, Some(strategy));
    }

    /// Sets the share of its top speed at which an NPC can go.
    pub fn speed(&mut self, id: Id, factor: f64) {
        self.changes.speed(id, factor);
    }

    /// Reports a noise.
    pub fn noise(&mut self, noise: Noise) {
        self.changes.noise(noise);
    }

    /// Sets the share of their sight from which NPCs see a body.
    pub fn visibility(&mut self, id: Id, fraction: f64) {
        self.changes.visibility(id, fraction);
    }

    /// Puts a body somewhere, whatever lies between.
    pub fn place(&mut self, id: Id, position: Point) {
        self.world.place(id, position);
    }

    /// The same on a level.
    pub fn place_at(&mut self, id: Id, place: Place) {
        self.world.place_at(id, place);
    }

    /// Lets a simulated player walk for `dt`.
    pub fn roam(&mut self, id: Id, roamer: &mut Roamer, dt: Duration) {
        self.place(
            id,
            roamer.walk(self.world.terrain(), self.world.position(id), dt.as_secs_f64()),
        );
    }

    /// Asks one of the game's own advisors, with the next tick.
    pub fn job(&mut self, job: PlainJob) {
        self.changes.job(job);
    }

    /// Reports every body to the server, and moves each NPC as ordered for `dt`.
    pub fn step(&mut self, dt: Duration) -> Result<TickCost> {
        let Self { server, world, changes, held, .. } = self;
        let (mut orders, mut cpu, mut wall) = (Ok(&[][..]), Duration::ZERO, Duration::ZERO);
        let unordered = held.as_ref().map(|held| {
            Vec::from_iter(
                world.bodies().filter(|&(id, _)| held.get(id as usize).is_none_or(Option::is_none)),
            )
        });
        let heap = allocation_counter::measure(|| {
            // Named here so that the closure owns the borrow, which the orders outlive it with.
            let server = server;
            let (started, wall_started) = (ThreadTime::now(), Instant::now());
            if let Some(bodies) = &unordered {
                bodies.iter().for_each(|&(id, position)| changes.update(id, position));
                changes.moved_as_ordered();
                changes.only_changed_orders();
            } else if let Some(&Solids { axes, .. }) = world.solids() {
                for (id, _) in world.bodies() {
                    changes.update_at(id, axes.point(world.place_of(id)));
                }
            } else {
                for (id, position) in world.bodies() {
                    changes.update(id, position);
                }
            }
            orders = server.tick(dt.as_secs_f64(), changes);
            changes.clear();
            (cpu, wall) = (started.elapsed(), wall_started.elapsed());
        });
        let mut fresh = orders?;
        let cost = TickCost { cpu, wall, allocations: heap.count_total, orders: fresh.len() };
        if let Some(held) = held {
            held.resize(world.positions().len(), None);
            std::mem::take(&mut fresh).iter().for_each(|it| held[it.id as usize] = Some(*it));
        }
        for order in fresh.iter().chain(held.iter().flatten().flatten()) {
            world.note(order.id, order.state, order.source);
            match world.solids() {
                Some(_) => world.drive_on_level(order, dt.as_secs_f64()),
                None => world.drive(order.id, order.velocity, dt.as_secs_f64()),
            }
        }
        if self.counts_overlaps {
            world.count_overlaps();
        }
        self.now += dt;
        Ok(cost)
    }
}
