//! Bindings: teams of NPCs that fight as one, and the bookkeeping behind them.
//!
//! Updates come in three kinds. Deaths and blows are **eager**. Couplings are **lazy**
//! ([`sightings`]). A binding's players, score and validity are **sampled** ([`review`]). Who
//! should be in it is asked of the advisor ([`glimpse`], [`advice`]), and settled by a
//! [`local`] rule when no answer comes.

mod advice;
mod anchors;
mod chase;
mod glimpse;
mod intent;
mod judge;
mod local;
mod review;
pub mod sightings;
mod store;
mod view;

use npcgrid_protocol::JobId;

use self::glimpse::Jobs;
use self::review::Scratch;
use self::sightings::{Side, Sightings};
use self::store::{BindingStore, Combatant, Fight};
pub use self::view::{Member, Team};
use crate::intent::{Decider, Intents};
use crate::jobs::{JobEnd, Outbox};
use crate::position::{Layer, Position};
use crate::rules::{BindingRules, Fights, Method, Mode, Role, Rulebook};
use crate::schedule::TimeSlicer;
use crate::slot::{Slot, SlotSet};
use crate::system::System;
use crate::world::{Body, Event, World};

#[derive(Debug, Default)]
pub(crate) struct Bindings {
    /// Whether any kind fights. If none does, nothing is kept.
    is_on: bool,
    sightings: Sightings,
    store: BindingStore,
    /// The NPCs that have an intent from here.
    fighters: SlotSet,
    /// This tick's, each as its victim and its attacker.
    blows: Vec<[Slot; 2]>,
    has_lost_players: bool,
    /// Whether anyone has jumped among storeys or links since the last tick.
    has_jumps: bool,
    scratch: Scratch,
    slicer: TimeSlicer,
    jobs: Jobs,
}

/// What the steps of a tick's bookkeeping share.
struct Context<'a> {
    world: &'a World,
    rules: &'a BindingRules,
    intents: &'a mut Intents,
    sightings: &'a mut Sightings,
    store: &'a mut BindingStore,
    fighters: &'a mut SlotSet,
    scratch: &'a mut Scratch,
}

impl System for Bindings {
    fn on_event(&mut self, world: &World, event: Event) {
        match event {
            Event::Reloaded { .. } => self.reload(world),
            Event::Spawned(slot) => self.index(slot, &world.bodies.all[slot], &world.rulebook),
            Event::Despawning(slot) => self.remove(slot, world.traits(slot).role),
            // A player with no health is gone until it has some again.
            Event::FallenChanged(slot) => {
                self.remove(slot, Role::Player);
                self.index(slot, &world.bodies.all[slot], &world.rulebook);
            }
            Event::Jumped(_) => {
                self.has_jumps = world.terrain.has_heights() || !world.terrain.links().is_empty();
            }
            Event::Attacked { victim, attacker } if self.is_on => {
                self.blows.push([victim, attacker]);
            }
            _ => {}
        }
    }

    fn update(&mut self, world: &World, intents: &mut Intents) {
        if !self.is_on {
            return;
        }
        self.fighters.cover(world.bodies.slot_count());
        let has_lost_players = std::mem::take(&mut self.has_lost_players);
        let has_jumps = std::mem::take(&mut self.has_jumps);
        let mut blows = std::mem::take(&mut self.blows);
        let (mut cx, ..) = self.context(world, intents);
        if has_lost_players {
            cx.drop_lost_players();
        }
        if has_jumps {
            cx.follow_jumps();
        }
        cx.look_round();
        blows.drain(..).for_each(|[victim, attacker]| cx.answer_blow(victim, attacker));
        cx.review_those_due();
        self.blows = blows;
    }

    fn post_jobs(&mut self, world: &World, intents: &mut Intents, outbox: &mut Outbox) {
        if self.is_on && world.rulebook.navigation.mode != Mode::Classic {
            let (mut cx, jobs, slicer) = self.context(world, intents);
            jobs.post_those_due(&mut cx, slicer, outbox);
        }
    }

    fn finish_job(&mut self, world: &World, intents: &mut Intents, end: JobEnd) {
        let (mut cx, jobs, _) = self.context(world, intents);
        jobs.finish(&mut cx, end);
    }

    /// Has bindings ask again whose plan is no longer believed, and opens those whose choice of
    /// members is not.
    fn revoke(&mut self, is_revoked: &dyn Fn(JobId) -> bool) {
        for handle in self.store.handles() {
            let fight = &mut self.store[handle].fight;
            fight.sized_by.take_if(|job| is_revoked(*job));
            let has_lost_rally = fight.rallied_by.take_if(|job| is_revoked(*job)).is_some();
            if fight.advice.take_if(|(job, ..)| has_lost_rally || is_revoked(*job)).is_some() {
                (fight.has_failed, fight.asked) = (true, None);
            }
        }
    }

    fn decide(&mut self, world: &World, intents: &mut Intents) {
        self.fighters.retain(|npc| {
            let intent = intent::of(world, &self.store, npc);
            intents.set(Decider::Bindings, npc, intent);
            intent.is_some()
        });
    }
}

impl Bindings {
    pub(crate) fn new(rulebook: &Rulebook) -> Self {
        let fighters = rulebook.kinds.iter().filter(|traits| traits.fights != Fights::Never);
        let sight = fighters.map(|traits| traits.sight).reduce(f32::max);
        let sightings = Sightings::new(rulebook.bindings.cover_metres, sight.unwrap_or(0.0));
        Self { is_on: sight.is_some(), sightings, ..Self::default() }
    }

    /// Indexes everyone again under new rules. Fights go on, without those who no longer fight.
    fn reload(&mut self, World { rulebook, bodies, .. }: &World) {
        let fresh = Self::new(rulebook);
        (self.is_on, self.sightings) = (fresh.is_on, fresh.sightings);
        for (slot, body) in (0..).map(Slot).zip(&bodies.all.0).filter(|(_, body)| body.is_alive()) {
            self.index(slot, body, rulebook);
        }
        let keeps_teams = self.is_on && rulebook.bindings.method != Method::Lone;
        for handle in self.store.handles() {
            self.store[handle].review_seconds = 0.0;
            if !keeps_teams && self.store[handle].id.is_some() {
                self.store.release(handle);
            }
        }
        let known = (0..self.store.combatants.0.len() as u32).map(Slot).zip(&bodies.all.0);
        for (npc, body) in known.filter(|(_, body)| body.is_alive()) {
            let traits = rulebook.traits(body.kind);
            if traits.role != Role::Npc {
                continue;
            }
            let threat = self.is_on.then(|| self.sightings.refine(npc.0)).flatten();
            self.store.combatants[npc].threat = threat.map_or(Slot::NOBODY, Slot);
            self.store.combatants[npc].has_looked = false;
            if traits.fights == Fights::Never || self.store.combatants[npc].handle.is_none() {
                self.store.leave(npc);
            }
        }
    }

    /// Takes in an entity that has spawned.
    fn index(&mut self, slot: Slot, body: &Body, rulebook: &Rulebook) {
        if !self.is_on {
            return;
        }
        let combatants = &mut self.store.combatants.0;
        combatants.resize(combatants.len().max(slot.0 as usize + 1), Combatant::default());
        let traits = rulebook.traits(body.kind);
        let side = match (traits.role, traits.fights) {
            (Role::Player, _) if body.is_fallen => Side::Neither,
            (Role::Player, _) => Side::Player,
            (_, Fights::Never) => Side::Neither,
            _ => Side::Npc(traits.sight),
        };
        self.sightings.insert(slot.0, side, body.position.layer, body.position);
    }

    #[inline]
    pub(crate) fn on_move(&mut self, slot: Slot, layer: Layer, position: Position) {
        if self.sightings.report(slot.0, layer, position) {
            self.store.combatants[slot].has_looked = false;
        }
    }

    fn remove(&mut self, slot: Slot, role: Role) {
        if self.store.combatants.0.len() <= slot.0 as usize {
            return;
        }
        self.sightings.remove(slot.0);
        match role {
            Role::Npc => self.store.leave(slot),
            Role::Player => self.has_lost_players = true,
            Role::Item => {}
        }
        self.store.combatants[slot] = Combatant::default();
    }

    /// Whether an NPC has a player to fight.
    #[inline]
    pub(crate) fn has_target(&self, npc: Slot) -> bool {
        self.is_on && self.store.combatants[npc].target != Slot::NOBODY
    }

    fn context<'a>(
        &'a mut self,
        world: &'a World,
        intents: &'a mut Intents,
    ) -> (Context<'a>, &'a mut Jobs, &'a mut TimeSlicer) {
        let Self { sightings, store, fighters, scratch, jobs, slicer, .. } = self;
        let rules = &world.rulebook.bindings;
        (Context { world, rules, intents, sightings, store, fighters, scratch }, jobs, slicer)
    }
}

impl Context<'_> {
    /// The player that an NPC's pack has it fight, if any.
    #[inline]
    fn pledge(&self, npc: Slot) -> Slot {
        self.intents.target(Decider::Packs, npc)
    }

    /// Whether the members of a binding are settled for good.
    fn is_sealed(&self, fight: &Fight) -> bool {
        self.rules.is_sporting() && fight.is_engaged && fight.sized_by.is_some()
    }
}
