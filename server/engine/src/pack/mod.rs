//! Packs: roaming NPCs that band together, keep formation, and decide as one.
//!
//! A **mob** is an NPC of a kind that has pack settings. A **party** is a pack or a lone mob, and
//! its **head** is the leader or that mob. Parties think on a beat of game time, region by region,
//! and leave each mob an intent for steering to carry out on the ticks between.

mod blackboard;
mod conditions;
mod decide;
mod direct;
mod leg;
mod membership;
mod performance;
mod slots;
mod store;
mod strength;
mod surroundings;
mod thought;
mod trail;
mod way;

pub(crate) use self::store::Pack;
use self::store::{PackStore, Standing};
use self::surroundings::Surroundings;
use crate::binding::Bindings;
use crate::chance::draw;
use crate::clock::Clock;
use crate::field::FieldStore;
use crate::intent::{Decider, Intent, Intents};
use crate::prefetch::{FITS_IN_CACHE, prefetch};
use crate::rules::tree::{Action, Priority};
use crate::rules::{MAX_PACK_SIZE, PackRules};
use crate::schedule::RegionSlicer;
use crate::senses::{Record, Senses};
use crate::slot::Slot;
use crate::world::{Bodies, Event, NpcGoal, Region, RegionId, Task, World};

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
    senses: &'a mut Senses,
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
        (senses, intents): (&mut Senses, &mut Intents),
        event: Event,
    ) {
        let Self { store, slicer, jumped, .. } = self;
        let World { bodies, clock, .. } = world;
        let cx =
            &mut Context { world, bodies, clock, bindings, field, senses, intents, store, slicer };
        if let Event::Spawned(slot) | Event::Jumped(slot) | Event::TagsChanged(slot) = event {
            cx.slicer.mark_dirty(world.bodies.marks[slot].region);
        }
        match event {
            Event::Despawning(slot) => {
                membership::stop_roaming(cx, slot);
                cx.store.goals.remove(&slot.0);
            }
            // The game's goal comes before the pack.
            Event::GoalChanged { npc, .. } if world.npc(npc).goal != NpcGoal::None => {
                membership::stop_roaming(cx, npc);
            }
            // One that a link has carried is on its way, and the others will follow.
            Event::Jumped(slot) if cx.is_mob(slot) && world.npc(slot).crossing().is_none() => {
                jumped.push(slot);
            }
            Event::MoveMade { player, .. } => {
                if let Some(metres) = world.rulebook.prediction_reach {
                    cx.slicer.mark_around(&world.regions, &bodies.all[player], metres);
                }
            }
            Event::PackGoalGiven { npc, task } => cx.give_goal(npc, task),
            Event::ActionEnded(slot) if cx.store.performances.end(slot, world.clock.stamp) => {
                direct::direct(cx, slot, Action::Rest);
                cx.alarm(slot);
            }
            Event::Reloaded { .. } => {
                cx.slicer.mark_all();
                world.npcs.all.iter().for_each(|npc| membership::retire(cx, npc.slot));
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
        senses: &mut Senses,
        intents: &mut Intents,
    ) {
        if !world.rulebook.has_packs {
            return;
        }
        let Self { store, slicer, due, around, slot_turn, jumped } = self;
        store.cover(world.bodies.slot_count());
        let World { bodies, clock, .. } = world;
        let cx =
            &mut Context { world, bodies, clock, bindings, field, senses, intents, store, slicer };
        direct::heed_news(cx);
        while let Some(slot) = jumped.pop() {
            membership::regroup(cx, slot);
        }
        let periods = |id| [THOUGHT_SECONDS * world.slowdown(&world.regions[id]), ALARM_SECONDS];
        cx.slicer.take_due(world, THOUGHT_SECONDS, periods, due);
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

    fn give_goal(&mut self, mob: Slot, task: Option<&Task>) {
        let head = self.store.head_of(mob);
        if self.store.goals.get(&head.0) == task {
            return;
        }
        match task {
            Some(task) => self.store.goals.insert(head.0, task.clone()),
            None => self.store.goals.remove(&head.0),
        };
        if self.is_mob(head) {
            self.store.mobs[head].plans.stop = 0;
            self.alarm(head);
        }
    }

    /// The enemy that a mob has in mind: its target, or else one that it cannot get at and that has
    /// hit it.
    #[inline]
    fn foe(&self, mob: Slot) -> Option<&Record> {
        let memory = self.senses.memory(mob)?;
        let attacker = |it: &&Record| it.struck.is_some() && it.entity.body(self.bodies).is_some();
        memory.target().or_else(|| memory.records().iter().find(attacker))
    }

    /// What a mob is performing, and the priority with which it began.
    #[inline]
    fn performing(&self, mob: Slot) -> Option<(crate::action::Action, Priority)> {
        self.store.performances.current(mob)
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
