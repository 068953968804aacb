//! The engine as its owner sees it: the three steps of a tick, and the jobs between them.

mod habits;

use std::sync::Arc;
use std::time::Duration;

use fearless_simd::Level;
use npcgrid_protocol::tile::TileAt;
use npcgrid_protocol::{Cell, Job, JobId, Outcome, Rect};
use rustc_hash::FxHashMap;

use crate::binding;
use crate::census::Census;
use crate::changes::Changes;
use crate::error::{InputError, MAX_DT_SECONDS};
use crate::field::{Advice, AdviceBlock, ExactField, Refresher};
use crate::habit::Observer;
use crate::locator::Locator;
use crate::order::{Inspection, Order};
use crate::outbox::Outbox;
use crate::pack;
use crate::position::Layer;
use crate::rules::{Mode, ReloadError, Rulebook};
use crate::steer::{self, Helm, Lookout};
use crate::terrain::{Ground, Map, TerrainError};
use crate::view::View;
use crate::world::{Body, Chore, Slot, World};

/// Edits are held until the next tick, so that NPCs are gone through once for all of them. Past
/// this many on one layer they are merged, which costs only needless checks.
const MAX_EDITS: usize = 64;
/// Room for the batches in which the grid withdraws old advice, so that only a ban allocates.
const USUAL_REVOCATIONS: usize = 8192;

/// The per-tick AI of one world.
///
/// A tick is [`begin_tick`](Self::begin_tick), then [`poll_job`](Self::poll_job) until there is
/// none, then [`end_tick`](Self::end_tick). Outcomes may be [handled](Self::handle) at any time.
#[derive(Debug)]
pub struct Engine {
    level: Level,
    world: World,
    outbox: Outbox,
    refresher: Refresher,
    lookout: Lookout,
    exact: ExactField,
    observer: Observer,
    locator: Locator,
    edits: FxHashMap<Layer, Vec<Rect>>,
    revoked: Vec<JobId>,
}

impl Engine {
    /// An empty, open world. Jobs are given up on after `deadline`.
    pub fn new(rulebook: Rulebook, deadline: Duration) -> Self {
        Self {
            level: Level::new(),
            world: World::new(rulebook),
            outbox: Outbox::new(deadline),
            refresher: Refresher::default(),
            lookout: Lookout::default(),
            exact: ExactField::default(),
            observer: Observer::default(),
            locator: Locator::default(),
            edits: FxHashMap::default(),
            revoked: Vec::with_capacity(USUAL_REVOCATIONS),
        }
    }

    /// The kinds, tags and rules.
    pub fn rulebook(&self) -> &Rulebook {
        &self.world.rulebook
    }

    /// Takes on new rules, between ticks.
    pub fn reload(&mut self, rulebook: Rulebook) -> Result<(), ReloadError> {
        self.world.rulebook.allows(&rulebook)?;
        if rulebook.navigation.mode != self.world.rulebook.navigation.mode {
            // Advice for one mode means nothing in another, and that goes for what is on its way.
            self.refresher = Refresher::default();
            self.world.npcs.advice.blocks.fill(AdviceBlock::default());
        }
        self.world.reload(rulebook);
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
        let world = &mut self.world;
        world.apply(changes)?;
        world.clock.start_tick(Duration::from_secs_f64(dt.abs()));
        self.note_edits();
        pack::think(&mut self.world);
        binding::think(&mut self.world, &mut self.outbox);
        self.refresher.refresh(&mut self.world, &mut self.outbox);
        let World { rulebook, router, terrain, clock, bodies, .. } = &mut self.world;
        router.dispatch(clock.now, terrain, &mut self.outbox);
        self.observer.begin_tick(&rulebook.prediction, changes, clock.now, &mut self.outbox);
        // The batch may have held the last moves of a player who has gone.
        for &id in changes.despawns.iter().filter(|&&id| bodies.slot_of(id).is_none()) {
            self.observer.forget(id);
        }
        self.locator.locate(&self.world.bodies, &mut self.outbox);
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
        match *outcome {
            _ if self.world.router.handle(outcome) => self.take_routes(),
            Outcome::Revoked { id } => self.revoked.push(id),
            _ if self.observer.handle(&self.world.rulebook.prediction, outcome) => {}
            Outcome::Accepted { id, .. } | Outcome::Failed { id, .. }
                if self.world.bindings.awaits(id) =>
            {
                binding::handle(&mut self.world, outcome);
            }
            _ => self.refresher.handle(&mut self.world, outcome),
        }
    }

    /// Steers every NPC, and moves the clock on.
    pub fn end_tick(&mut self) {
        self.take_routes();
        self.drop_revoked();
        self.observer.end_tick(&self.world.rulebook.prediction);
        self.lookout.refresh(self.level, &mut self.world);
        if self.world.rulebook.navigation.mode == Mode::Exact {
            self.exact.sum(self.level, &self.world);
        }
        steer::steer(self.level, &mut self.world, &self.exact.pulls);
        self.world.bodies.end_tick();
        self.world.clock.end_tick();
    }

    /// The orders of the last tick.
    pub fn orders(&self) -> &[Order] {
        &self.world.npcs.orders
    }

    /// That of the NPC `id`.
    pub fn order(&self, id: u64) -> Option<&Order> {
        let npc = self.world.npc_in(self.world.bodies.slot_of(id)?)?;
        Some(self.world.npcs.order(npc))
    }

    /// What there is, and what the last tick did.
    pub fn census(&self) -> Census {
        let navigation = self.world.rulebook.navigation;
        let usual_age =
            self.refresher.round_trip_seconds.map(|it| it + 0.5 * navigation.refresh_seconds);
        Census {
            entities: self.world.bodies.len(),
            npcs: self.world.npcs.len(),
            moving: self.world.npcs.moving,
            is_classic: navigation.mode == Mode::Classic,
            is_exact: navigation.mode == Mode::Exact,
            is_advice_stale: usual_age.is_some_and(|age| age > navigation.max_age_seconds),
            refresh: Duration::from_secs_f32(navigation.refresh_seconds),
        }
    }

    /// The world as the last tick left it.
    pub fn view(&self) -> View<'_> {
        View { level: self.level, world: &self.world, exact: &self.exact.pulls }
    }

    fn take_routes(&mut self) {
        let World { rulebook, clock, terrain, router, bodies, npcs, .. } = &mut self.world;
        while let Some(answer) = router.poll() {
            let slot = Slot(answer.traveller);
            let (body, npc) = (&bodies.all[slot], bodies.marks[slot].npc as usize);
            npcs.rouse(npc);
            if let Some(floor) = terrain.layer(body.layer)
                && let Some(course) = &mut npcs.memories[npc].course
            {
                let footing = (floor, body.position, rulebook.traits(body.kind).radius);
                course.answer(&answer, footing, clock);
            }
        }
    }

    fn drop_revoked(&mut self) {
        if self.revoked.is_empty() {
            return;
        }
        self.revoked.sort_unstable();
        // Most batches are older than any advice in use.
        let span = self.revoked[0]..=self.revoked[self.revoked.len() - 1];
        let is_revoked =
            |job: JobId| span.contains(&job) && self.revoked.binary_search(&job).is_ok();
        self.world.router.revoke(is_revoked);
        self.world.bindings.revoke(is_revoked);
        let npcs = &mut self.world.npcs;
        for npc in 0..npcs.len() {
            if is_revoked(npcs.advice.get(npc).job) {
                npcs.advice.set(npc, Advice::default());
            }
            if npcs.memories[npc].course.as_mut().is_some_and(|course| course.revoke(is_revoked)) {
                npcs.rouse(npc);
            }
        }
        self.revoked.clear();
    }

    /// Replaces a layer's terrain with `map`, outside which everything is blocked.
    pub fn set_map(&mut self, layer: Layer, map: &Map) -> Result<(), TerrainError> {
        self.world.terrain.set_map(layer, map)?;
        self.edited(layer, Rect::EVERYWHERE);
        Ok(())
    }

    /// Makes a whole layer one kind of ground.
    pub fn fill_terrain(&mut self, layer: Layer, ground: Ground) {
        self.world.terrain.clear(layer, ground);
        self.edited(layer, Rect::EVERYWHERE);
    }

    /// Pastes `patch` into a layer's terrain, with its first cell at `origin`.
    pub fn edit_terrain(
        &mut self,
        layer: Layer,
        origin: Cell,
        patch: &Map,
    ) -> Result<(), TerrainError> {
        if let Some(cells) = self.world.terrain.edit(layer, origin, patch)? {
            self.edited(layer, cells);
        }
        Ok(())
    }

    fn edited(&mut self, layer: Layer, cells: Rect) {
        self.world.router.terrain_changed(layer, cells.min, cells.max);
        let sight = self.world.rulebook.kinds.iter().map(|traits| traits.sight).fold(0.0, f32::max);
        let Rect { min, max } = cells.grown(sight as i32);
        self.world.regions.stir(Chore::Field, layer, TileAt::of(min), TileAt::of(max));

        let edits = self.edits.entry(layer).or_default();
        match edits.get_mut(MAX_EDITS - 1) {
            Some(merged) => *merged = merged.union(cells),
            None => edits.push(cells),
        }
    }

    fn note_edits(&mut self) {
        if self.edits.is_empty() {
            return;
        }
        let World { rulebook, clock, terrain, router, bodies, npcs, .. } = &mut self.world;
        for npc in 0..npcs.len() {
            let Helm { slot, kind, .. } = npcs.helms.get(npc);
            let Body { layer, position, .. } = bodies.all[slot];
            let Some(edits) = self.edits.get(&layer) else { continue };
            let radius = rulebook.traits(kind).radius;
            let reach = npcs.cruises.get(npc).span_metres() + radius;
            let around = Rect::at(position.cell()).grown(reach as i32 + 1);
            let mut is_concerned = edits.iter().any(|cells| cells.meets(around));
            match (&mut npcs.memories[npc].course, terrain.layer(layer)) {
                (Some(course), Some(floor)) => {
                    for &cells in edits {
                        is_concerned |= course.terrain_changed(floor, cells, radius, clock);
                    }
                }
                (Some(course), None) => {
                    course.reset(slot, router);
                    is_concerned = true;
                }
                (None, _) => {}
            }
            if is_concerned {
                npcs.rouse(npc);
            }
        }
        self.edits.clear();
    }

    /// Why the NPC `id` moved as it did on the last tick.
    pub fn inspect(&self, id: u64) -> Option<Inspection> {
        self.view().inspection(id)
    }
}
