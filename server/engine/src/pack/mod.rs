//! Packs: roaming NPCs that band together, keep formation, and decide as one.
//!
//! A **mob** is an NPC of a kind that has pack settings. A **party** is a pack or a lone mob, and
//! its **head** is the leader or that mob. Parties think on a beat of game time, region by region,
//! and leave each mob an intent for steering to carry out on the ticks between.

mod blackboard;
mod decide;
mod direct;
mod leg;
mod membership;
mod slots;
mod store;
mod strength;
mod surroundings;
mod thought;
mod trail;
mod way;

use self::blackboard::Sighting;
pub(crate) use self::store::Pack;
use self::store::{PackStore, Standing};
use self::surroundings::Surroundings;
use crate::binding::Bindings;
use crate::chance::draw;
use crate::clock::Clock;
use crate::field::FieldStore;
use crate::intent::{Decider, Intent, Intents};
use crate::prefetch::{FITS_IN_CACHE, prefetch};
use crate::rules::{MAX_PACK_SIZE, PackRules, Role};
use crate::schedule::RegionSlicer;
use crate::slot::Slot;
use crate::world::{Bodies, EntityRef, Event, NpcGoal, Region, RegionId, World};

/// How often a party thinks. It is a whole number of ticks at the usual rates.
const THOUGHT_SECONDS: f32 = 0.4;
/// How soon it thinks again after a hit, a death or a newcomer.
const ALARM_SECONDS: f32 = 0.1;

/// Everything that the engine keeps for packs. It stays empty in a game that has none.
#[derive(Debug, Default)]
pub(crate) struct Packs {
    store: PackStore,
    slicer: RegionSlicer,
    due: Vec<RegionId>,
    around: Surroundings,
    slot_turn: slots::Turn,
    /// The mobs that the game has just moved far.
    jumped: Vec<Slot>,
    has_lost_player: bool,
}

/// What packs read and write. Of other deciders they need little: a follower takes no field
/// advice, and a member that has a target leaves the formation.
struct Context<'a> {
    world: &'a World,
    // The parts of it that are read all the time.
    bodies: &'a Bodies,
    clock: &'a Clock,
    bindings: &'a Bindings,
    field: &'a mut FieldStore,
    intents: &'a mut Intents,
    store: &'a mut PackStore,
    slicer: &'a mut RegionSlicer,
}

impl Packs {
    pub(crate) fn on_event(
        &mut self,
        world: &World,
        bindings: &Bindings,
        field: &mut FieldStore,
        intents: &mut Intents,
        event: Event,
    ) {
        let Self { store, slicer, jumped, has_lost_player, .. } = self;
        let World { bodies, clock, .. } = world;
        let cx = &mut Context { world, bodies, clock, bindings, field, intents, store, slicer };
        let is_player = |slot: Slot| world.traits(slot).role == Role::Player;
        if let Event::Despawning(slot) | Event::Jumped(slot) | Event::FallenChanged(slot) = event {
            *has_lost_player |= is_player(slot);
        }
        if let Event::Spawned(slot) | Event::Jumped(slot) | Event::TagsChanged(slot) = event {
            cx.slicer.mark_dirty(world.bodies.marks[slot].region);
        }
        match event {
            Event::Despawning(slot) => membership::stop_roaming(cx, slot),
            // The game's goal comes before the pack.
            Event::GoalChanged { npc, .. } if world.npc(npc).goal != NpcGoal::None => {
                membership::stop_roaming(cx, npc);
            }
            // One that a link has carried is on its way, and the others will follow.
            Event::Jumped(slot) if cx.is_mob(slot) && world.npc(slot).crossing().is_none() => {
                jumped.push(slot);
            }
            // A mob that is hit by a player knows of that player, in sight or not.
            Event::Attacked { victim, attacker } if is_player(attacker) && cx.is_mob(victim) => {
                let (mob, now) = (&mut cx.store.mobs[victim], world.clock.stamp);
                mob.sighting = Some(Sighting::new(EntityRef::to(&world.bodies, attacker), now));
                mob.struck = Some(now);
                cx.alarm(victim);
            }
            Event::Reloaded { .. } => {
                cx.slicer.mark_all();
                world.npcs.all.iter().for_each(|npc| membership::conform(cx, npc.slot));
                if !world.rulebook.has_packs {
                    cx.store.clear();
                }
            }
            _ => {}
        }
    }

    /// Lets the parties whose turn it is think, and gives followers their places.
    pub(crate) fn update(
        &mut self,
        world: &World,
        bindings: &Bindings,
        field: &mut FieldStore,
        intents: &mut Intents,
    ) {
        if !world.rulebook.has_packs {
            return;
        }
        let Self { store, slicer, due, around, slot_turn, jumped, has_lost_player } = self;
        store.cover(world.bodies.slot_count());
        let World { bodies, clock, .. } = world;
        let cx = &mut Context { world, bodies, clock, bindings, field, intents, store, slicer };
        if std::mem::take(has_lost_player) {
            direct::drop_lost_enemies(cx);
        }
        while let Some(slot) = jumped.pop() {
            membership::regroup(cx, slot);
        }
        cx.slicer.take_due(world, [THOUGHT_SECONDS, ALARM_SECONDS], due);
        for region in due.iter().map(|&id| &world.regions[id]) {
            if around.survey(cx, region) {
                cx.think_in(region, around);
            }
        }
        slots::assign_those_due(cx, slot_turn);
    }

    pub(crate) fn pack_of(&self, slot: Slot) -> Option<&Pack> {
        self.store.pack_of(slot)
    }
}

impl<'a> Context<'a> {
    fn think_in(&mut self, region: &Region, around: &Surroundings) {
        let world = self.world;
        self.prefetch(region);
        let entries = world.regions.entries(region).iter();
        for entry in entries.filter(|entry| world.rulebook.traits(entry.kind).pack.is_some()) {
            if !self.is_mob(entry.slot) {
                membership::start_roaming(self, entry.slot);
            }
            if let Standing::Head(_) = self.store.standing(entry.slot) {
                decide::decide(self, around, entry.slot);
            }
        }
    }

    /// Starts to load what the parties of `region` will read.
    fn prefetch(&self, region: &Region) {
        let World { bodies, npcs, regions, .. } = self.world;
        if bodies.slot_count() < FITS_IN_CACHE {
            return;
        }
        let (store, entries) = (&self.store, regions.entries(region));
        for entry in entries {
            prefetch(&store.mobs[entry.slot]);
            prefetch(&bodies.all[entry.slot]);
            prefetch(&bodies.marks[entry.slot]);
            self.intents.prefetch(entry.slot);
        }
        for head in entries.iter().filter(|it| matches!(store.standing(it.slot), Standing::Head(_)))
        {
            prefetch(&npcs.all[head.npc as usize]);
            prefetch(self.world.orders.get(head.npc as usize));
            store.pack_of(head.slot).inspect(|pack| pack.prefetch());
        }
    }

    #[inline]
    fn intent(&self, mob: Slot) -> &Intent {
        self.intents.get(Decider::Packs, mob).unwrap_or(&Intent::STAY)
    }

    #[inline]
    fn edit_intent(&mut self, mob: Slot, edit: impl FnOnce(&mut Intent)) {
        let mut intent = *self.intent(mob);
        edit(&mut intent);
        self.intents.set(Decider::Packs, mob, Some(intent));
    }

    /// Whether an entity roams now.
    #[inline]
    fn is_mob(&self, slot: Slot) -> bool {
        self.store.standing(slot) != Standing::Apart
    }

    #[inline]
    fn rules(&self, mob: Slot) -> &'a PackRules {
        self.world.traits(mob).pack.as_deref().expect("only NPCs of kinds that roam are mobs")
    }

    /// Brings forward the next thought of the party that `mob` is in.
    fn alarm(&mut self, mob: Slot) {
        self.slicer.mark_dirty(self.world.bodies.marks[self.store.head_of(mob)].region);
    }

    /// One of the random numbers that `mob` draws on this tick.
    #[inline]
    fn draw(&self, mob: Slot, which: u32) -> f32 {
        draw([mob.0, self.world.clock.now.as_millis() as u32, which])
    }
}
