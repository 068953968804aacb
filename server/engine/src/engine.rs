//! The engine as its owner sees it: the three steps of a tick, and the jobs between them.

mod habits;
mod levels;
mod queries;
mod systems;

use std::sync::Arc;
use std::time::Duration;

use fearless_simd::Level;
use npcgrid_protocol::{Job, Outcome};

use self::systems::{JobOwners, Systems};
use crate::advisor::Dropped;
use crate::binding::Bindings;
use crate::census::Census;
use crate::change::Change;
use crate::changes::Changes;
use crate::error::{InputError, MAX_DT_SECONDS};
use crate::executor::{Executor, Serial};
use crate::inspection::Inspection;
use crate::jobs::{JobEnd, Outbox};
use crate::locator::Locator;
use crate::order::Order;
use crate::plain_jobs::Advice;
use crate::rules::{Mode, ReloadError, Rulebook};
use crate::search;
use crate::senses::Senses;
use crate::view::View;
use crate::way_lengths::{WayLength, WayLengths};
use crate::world::World;

/// The per-tick AI of one world.
///
/// A tick is [`begin_tick`](Self::begin_tick), then [`poll_job`](Self::poll_job) until there is
/// none, then [`end_tick`](Self::end_tick). Outcomes may be [handled](Self::handle) at any time.
#[derive(Debug)]
pub struct Engine {
    level: Level,
    executor: Box<dyn Executor>,
    world: World,
    systems: Systems,
    outbox: Outbox,
    locator: Locator,
}

impl Engine {
    /// An empty, open world. Jobs are given up on after `deadline`.
    pub fn new(rulebook: Rulebook, deadline: Duration) -> Self {
        let mut systems = Systems::default();
        (systems.senses, systems.owners.bindings) =
            (Senses::new(&rulebook), Bindings::new(&rulebook));
        let (world, outbox) = (World::new(rulebook), Outbox::new(deadline));
        let (level, executor) = (Level::new(), Box::new(Serial));
        Self { level, executor, world, systems, outbox, locator: Locator::default() }
    }

    /// Spreads its passes over these threads. No order is any different.
    pub fn set_executor(&mut self, executor: Box<dyn Executor>) {
        self.executor = executor;
    }

    /// Uses these SIMD instructions, and not the best that the CPU has. No order is any different.
    pub fn set_simd_level(&mut self, level: Level) {
        self.level = level;
    }

    /// The kinds, tags and rules.
    pub fn rulebook(&self) -> &Rulebook {
        &self.world.rulebook
    }

    /// Takes on new rules, between ticks.
    pub fn reload(&mut self, rulebook: Rulebook) -> Result<(), ReloadError> {
        self.world.rulebook.allows(&rulebook)?;
        self.world.reload(rulebook, &mut self.systems);
        Ok(())
    }

    /// Game time: the sum of the `dt`s of the ticks that have ended.
    pub fn now(&self) -> Duration {
        self.world.clock.now
    }

    /// Applies `changes` and posts the jobs that are due. After an error nothing has changed, and
    /// the tick has not begun.
    pub fn begin_tick(&mut self, dt: f64, changes: &Changes) -> Result<(), InputError> {
        if !(0.0..=MAX_DT_SECONDS).contains(&dt) {
            return Err(InputError::Dt(dt));
        }
        let Self { world, systems, outbox, locator, .. } = self;
        systems.owners.plain_jobs.check(&world.rulebook, &changes.jobs)?;
        WayLengths::check(&world.rulebook, &changes.ways)?;
        world.apply(changes, systems)?;
        systems.owners.way_lengths.begin_tick(world, &changes.ways);
        systems.skills.learn(world);
        systems.owners.habits.learn(&world.rulebook.prediction, &mut world.guesses);
        world.clock.start_tick(Duration::from_secs_f64(dt.abs()));
        world.orders.held_seconds = dt;
        world.mark_watched();

        let Systems { owners, senses, packs, intents, steering, .. } = systems;
        intents.begin_tick(world.bodies.slot_count());
        steering.check_edits(world, &mut owners.router);
        senses.update(world, intents);
        packs.update(world, &owners.bindings, &mut owners.field.store, senses, intents);
        // Before jobs are posted, so that none is for a route that is no longer wanted.
        steering.restart_trips(world, intents, &mut owners.router);
        owners.all().for_each(|system| system.update(world, senses, intents));

        outbox.expire(world.clock.now, |end| finish_job(world, systems, end));
        for (owner, system) in systems.owners.all().enumerate() {
            let outbox = outbox.open_for(owner, world.clock.now);
            system.post_jobs(world, &mut systems.senses, &mut systems.intents, outbox);
        }
        locator.locate(&world.bodies, outbox);
        Ok(())
    }

    /// Has the jobs of the coming ticks say where these players are. The ids are in rising order.
    pub fn follow_players(&mut self, players: Arc<[u64]>) {
        self.locator.follow(players);
    }

    /// The next job for the driver.
    pub fn poll_job(&mut self) -> Option<Arc<Job>> {
        self.outbox.poll()
    }

    /// Takes in what became of a job.
    pub fn handle(&mut self, outcome: &Outcome) {
        if let Some(end) = self.outbox.finish(outcome) {
            finish_job(&self.world, &mut self.systems, end);
        }
    }

    /// Steers every NPC, and moves the clock on.
    pub fn end_tick(&mut self) {
        let (world, Systems { owners, senses, tasks, intents, steering, .. }) =
            (&mut self.world, &mut self.systems);
        steering.take_routes(world, &mut owners.router);
        self.outbox.take_revoked(|is_revoked| {
            owners.all().for_each(|system| system.revoke(is_revoked));
            steering.revoke(is_revoked);
        });
        owners.habits.publish(&world.rulebook.prediction, &mut world.guesses);
        tasks.decide(world, intents);
        search::decide(world, senses, intents);
        owners.all().for_each(|system| system.decide(world, senses, intents));
        steering.restart_trips(world, intents, &mut owners.router);
        steering.steer(
            (self.level, &*self.executor),
            world,
            intents,
            &mut owners.field,
            &mut owners.router,
        );
        steering.follow_floors(world);
        senses.sign_orders(world);
        world.sign_responses();
        world.orders.end_tick();
        intents.end_tick();
        world.bodies.end_tick();
        world.clock.end_tick();
    }

    /// The orders of the last tick, or those that it changed if that was asked for.
    pub fn orders(&self) -> &[Order] {
        self.world.orders.reported()
    }

    /// All of them, whatever was asked for.
    pub fn all_orders(&self) -> &[Order] {
        &self.world.orders.all
    }

    /// The `changes` that this tick began with, as a game would have made them that left nothing
    /// out. They mean the same to a build that gives other orders.
    pub fn spelt_out<'a>(&'a self, changes: &'a Changes) -> impl Iterator<Item = Change<'a>> {
        let stated = Change::all_in(changes).filter(|change| match *change {
            Change::MovedAsOrdered | Change::OnlyChangedOrders => false,
            Change::Update(id, _) | Change::UpdateAt(id, _) => {
                !changes.moved_as_ordered || self.order(id).is_none()
            }
            _ => true,
        });
        let reckoned = self.world.npc_points().take_while(|_| changes.moved_as_ordered);
        stated.chain(reckoned.map(|(id, point)| Change::of_update(id, point)))
    }

    /// That of the NPC `id`.
    pub fn order(&self, id: u64) -> Option<&Order> {
        let npc = self.world.npc_in(self.world.bodies.slot_of(id)?)?;
        Some(self.world.orders.get(npc))
    }

    /// The game's jobs that ended on the last tick.
    pub fn advice(&self) -> &[Advice] {
        &self.systems.owners.plain_jobs.report.advice
    }

    /// The ids of those whose advice was revoked on it.
    pub fn revoked(&self) -> &[u64] {
        &self.systems.owners.plain_jobs.report.revoked
    }

    /// The queries for the length of a way that it answered.
    pub fn way_lengths(&self) -> &[WayLength] {
        &self.systems.owners.way_lengths.answers
    }

    /// The advice for kinds that has been dropped, if any has.
    pub fn dropped_advice(&self) -> Option<&Dropped> {
        self.systems.owners.advisors.dropped.as_ref()
    }

    /// What there is, and what the last tick did.
    pub fn census(&self) -> Census {
        let navigation = self.world.rulebook.navigation;
        let round_trip = self.systems.owners.field.round_trip_seconds;
        let usual_age = round_trip.map(|it| it + 0.5 * navigation.refresh_seconds);
        Census {
            entities: self.world.bodies.len(),
            npcs: self.world.npcs.len(),
            moving: self.world.orders.moving,
            is_classic: navigation.mode == Mode::Classic,
            is_exact: navigation.mode == Mode::Exact,
            is_advice_stale: usual_age.is_some_and(|age| age > navigation.max_age_seconds),
            refresh: Duration::from_secs_f32(navigation.refresh_seconds),
        }
    }

    /// The world as the last tick left it.
    pub fn view(&self) -> View<'_> {
        let Systems { owners, senses, packs, intents, steering, .. } = &self.systems;
        let JobOwners { bindings, field, advisors, tactics, .. } = owners;
        let (level, world) = (self.level, &self.world);
        View { level, world, senses, field, bindings, tactics, packs, advisors, intents, steering }
    }

    /// Why the NPC `id` moved as it did on the last tick.
    pub fn inspect(&self, id: u64) -> Option<Inspection> {
        self.view().inspection(id)
    }
}

fn finish_job(world: &World, systems: &mut Systems, end: JobEnd) {
    if let Some(owner) = systems.owners.all().nth(end.owner) {
        owner.finish_job(world, &mut systems.senses, &mut systems.intents, end);
    }
}
