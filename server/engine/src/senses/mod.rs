//! Senses: who knows of whom, since when, and where. Every decider takes its targets from here.
//!
//! An NPC that has noticed anything has a [`memory`]. [`sight`], [`hearing`], [`scent`], blows and
//! allies write records in it. One rule chooses its [`target`] among them, and [`pursuit`] follows
//! how going after that turns out. The [`report`] puts its awareness in its order.
//!
//! All of it runs on the tick, since a guard that notices a second late is no guard.

mod anchors;
mod facing;
mod hearing;
mod memories;
mod memory;
mod pursuit;
mod report;
mod scent;
mod sight;
pub mod sightings;
mod stimuli;
mod target;
mod watchlist;

use std::collections::VecDeque;

use self::facing::Facings;
use self::hearing::Sounds;
use self::memories::Memories;
pub(crate) use self::memory::{Memory, Record};
pub(crate) use self::pursuit::EDGE_METRES;
use self::scent::Trails;
use self::sightings::{Moved, Side, Sightings};
pub(crate) use self::stimuli::Report;
use self::stimuli::{Stimulus, Wards};
pub(crate) use self::target::{attraction, can_hit};
use crate::intent::Intents;
use crate::position::Position;
use crate::prefetch::prefetch;
use crate::rules::{Factions, Fights, Rulebook, SenseRules, Traits};
use crate::schedule::Stagger;
use crate::slot::{Slot, SlotSet};
use crate::world::{Event, World};

/// The entries that a tick looks at to index arrivals, for each entity and at least. Only thousands
/// who come to one place at once have to wait.
const INDEXING_PER_ENTITY: usize = 64;
const LEAST_INDEXING: usize = 500_000;

/// It stays empty in a game whose kinds have no senses.
#[derive(Debug, Default)]
pub(crate) struct Senses {
    /// Those that have a kind with senses.
    factions: Factions,
    sightings: Sightings,
    memories: Memories,
    facings: Facings,
    sounds: Sounds,
    trails: Trails,
    wards: Wards,
    /// What the game has reported on this tick.
    stimuli: Vec<Stimulus>,
    /// The NPCs that look on this tick, whether or not it is their turn.
    roused: SlotSet,
    /// Those who wait to be put in the index, the longest waiting first.
    arrivals: VecDeque<Slot>,
    /// The indices of the NPCs that look on this tick.
    due: Vec<u32>,
}

impl Senses {
    pub(crate) fn new(rulebook: &Rulebook) -> Self {
        let sensing = || rulebook.kinds.iter().filter(|traits| traits.senses.is_some());
        let sight = sensing().map(|traits| traits.sight).fold(0.0, f32::max);
        Self {
            factions: sensing().fold(0, |factions, traits| factions | traits.faction),
            sightings: Sightings::new(rulebook.bindings.cover_metres, sight),
            ..Self::default()
        }
    }

    pub(crate) fn on_event(&mut self, world: &World, event: Event) {
        match event {
            Event::Reloaded { .. } => self.reload(world),
            _ if self.factions == 0 => {}
            Event::Spawned(slot) => {
                self.facings.reset(slot);
                self.roused.cover(world.bodies.slot_count());
                self.facings.cover(world.bodies.slot_count());
                self.arrivals.push_back(slot);
            }
            Event::Despawning(slot) => {
                self.sightings.withdraw(slot.0);
                self.memories.remove(slot);
                self.wards.forget(world, slot);
                self.trails.forget(slot);
            }
            Event::FallenChanged(slot) => self.reconsider(world, slot),
            Event::GoalChanged { npc, previous } if world.traits(npc).senses.is_some() => {
                self.wards.change(world, npc, previous.entity());
                if let Some(memory) = self.memories.get_mut(npc) {
                    memory.retain(|record| !record.is_searched());
                }
                self.reconsider(world, npc);
            }
            Event::Jumped(slot) if self.memories.get(slot).is_some() => {
                if world.npc(slot).crossing().is_none() {
                    self.memories.entry(slot).wipe();
                }
                self.roused.insert(slot);
            }
            Event::Faced { slot, heading } => self.facings.report(slot, heading, &world.clock),
            Event::Noise { place, metres, maker } => {
                self.sounds.add_noise(world, place, metres, maker);
            }
            _ => self.stimuli.extend(Stimulus::of(event)),
        }
    }

    #[inline]
    pub(crate) fn on_move(&mut self, slot: Slot, position: Position) {
        match self.sightings.follow(slot.0, position) {
            Moved::Little => {}
            Moved::OutOfCover => self.roused.insert(slot),
            Moved::Far => self.arrivals.push_back(slot),
        }
    }

    /// Brings all that NPCs know up to date, and with it their targets.
    pub(crate) fn update(&mut self, world: &World, intents: &mut Intents) {
        if self.factions == 0 {
            return;
        }
        self.index_arrivals(world);
        self.memories.begin_tick();
        // First, since it judges the last tick's orders by the places that they were for.
        self.follow_pursuits(world, intents);
        let mut stimuli = std::mem::take(&mut self.stimuli);
        stimuli.drain(..).for_each(|stimulus| self.take_in(world, stimulus));
        self.stimuli = stimuli;
        self.trails.lay(world);
        self.look_round(world);
        self.spread_sounds(world);
        for memory in self.memories.all_mut() {
            if memory.is_undecided {
                target::choose(world, self.sightings.coupled(memory.npc.0), memory);
            }
            if memory.has_news {
                intents.mark_changed(memory.npc);
            }
        }
    }

    /// Lets the NPCs whose turn it is look and sniff.
    fn look_round(&mut self, world: &World) {
        let World { rulebook, clock, npcs, .. } = world;
        let turns = Stagger::new(clock, rulebook.bindings.refine);
        let has_blind_side = |traits: &Traits| traits.senses.is_some_and(|it| it.has_blind_side());
        let keys = || (0..npcs.len()).map(|index| npcs.keys.get(index));
        if rulebook.kinds.iter().any(has_blind_side) {
            for key in keys().filter(|key| has_blind_side(rulebook.traits(key.kind))) {
                let gaze = self.memories.get(key.slot).and_then(|memory| memory.gaze);
                self.facings.turn(world, key.slot, gaze);
            }
        }
        // With no branch: whose turn it is cannot be foreseen.
        let (mut due, mut count) = (std::mem::take(&mut self.due), 0);
        due.resize(npcs.len() + 1, 0);
        for (index, key) in (0..).zip(keys()) {
            due[count] = index;
            count += usize::from(turns.is_due(key.slot) | self.roused.contains(key.slot));
        }
        for (at, &index) in due[..count].iter().enumerate() {
            self.prefetch_after(world, &due[at..count]);
            let key = npcs.keys.get(index as usize);
            let Some(rules) = &rulebook.traits(key.kind).senses else { continue };
            // No event tells of a goal that has ended by itself.
            if rules.is_implied
                && !self.sightings.watches(key.slot.0)
                && npcs.all[index as usize].goal.leaves_free()
            {
                self.reconsider(world, key.slot);
            }
            self.look(world, key.slot, rules);
        }
        self.due = due;
        self.roused.clear();
    }

    /// Fetches what looking will read of the next NPCs that are `due`.
    #[inline]
    fn prefetch_after(&self, World { npcs, .. }: &World, due: &[u32]) {
        let ahead = |by: usize| due.get(by).map(|&index| npcs.keys.get(index as usize).slot);
        due.get(8).inspect(|&&index| prefetch(&npcs.all[index as usize].goal));
        ahead(8).inspect(|npc| self.sightings.prefetch(npc.0));
        ahead(4).inspect(|npc| self.sightings.prefetch_list(npc.0));
        ahead(6).inspect(|&npc| self.memories.prefetch(npc));
        ahead(2).and_then(|npc| self.memories.get(npc)).inspect(|it| it.prefetch_records());
    }

    /// Indexes everyone again under new rules. NPCs go on knowing what they still may.
    fn reload(&mut self, world: &World) {
        let Self { factions, sightings, .. } = Self::new(&world.rulebook);
        (self.factions, self.sightings, self.wards) = (factions, sightings, Wards::default());
        self.arrivals.clear();
        self.roused.cover(world.bodies.slot_count());
        self.facings.cover(world.bodies.slot_count());
        for slot in (0..world.bodies.slot_count() as u32).map(Slot) {
            let has_senses =
                world.bodies.all[slot].is_alive() && world.traits(slot).senses.is_some();
            if has_senses {
                self.wards.change(world, slot, Slot::NOBODY);
            } else {
                self.memories.remove(slot);
            }
            if factions != 0 && world.bodies.all[slot].is_alive() {
                self.arrivals.push_back(slot);
            }
        }
        for memory in self.memories.all_mut() {
            memory.keep_only_enemies(world);
        }
    }

    /// Has an entity indexed again if it is no longer what it was.
    fn reconsider(&mut self, world: &World, slot: Slot) {
        if self.sightings.would_change(slot.0, self.side(world, slot)) {
            self.sightings.withdraw(slot.0);
            self.arrivals.push_back(slot);
        }
    }

    /// It waits for the whole batch of changes, which may put a newcomer on another layer.
    fn index_arrivals(&mut self, world: &World) {
        self.sightings.purge();
        self.sightings.work = 0;
        let budget = LEAST_INDEXING.max(INDEXING_PER_ENTITY * world.bodies.len());
        while self.sightings.work < budget
            && let Some(slot) = self.arrivals.pop_front()
        {
            if world.bodies.all[slot].is_alive() {
                self.index(world, slot);
            }
        }
    }

    /// Puts an entity in the index as what it now is.
    fn index(&mut self, world: &World, slot: Slot) {
        if self.sightings.set(slot.0, self.side(world, slot), world.bodies.all[slot].position) {
            self.roused.insert(slot);
        }
    }

    fn side(&self, world: &World, slot: Slot) -> Side {
        let (body, traits) = (&world.bodies.all[slot], world.traits(slot));
        // For one that only follows rules and sees as the workers do, a goal leaves nothing to decide.
        let watches = |rules: &SenseRules| {
            traits.fights != Fights::Never
                || !rules.is_implied
                || world.npc(slot).goal.leaves_free()
        };
        Side {
            sight_metres: traits.sight,
            faction: if traits.senses.as_ref().is_some_and(watches) { traits.faction } else { 0 },
            enemy_of: if body.is_fallen { 0 } else { traits.enemy_of & self.factions },
        }
    }

    /// That of an NPC that has anything in mind, or had on the last tick.
    #[inline]
    pub(crate) fn memory(&self, npc: Slot) -> Option<&Memory> {
        self.memories.get(npc)
    }

    /// All such, in no order.
    #[inline]
    pub(crate) fn memories(&self) -> &[Memory] {
        self.memories.all()
    }

    /// The enemy that an NPC would go for, if any.
    #[inline]
    pub(crate) fn target(&self, npc: Slot) -> Option<&Record> {
        self.memory(npc)?.target()
    }

    /// The enemies that an NPC saw at its last look.
    #[inline]
    pub(crate) fn seen(&self, npc: Slot) -> impl Iterator<Item = Slot> {
        self.sightings.coupled(npc.0).iter().map(|&key| Slot(key))
    }

    /// Where everyone is who watches or is watched for.
    #[inline]
    pub(crate) fn sightings(&self) -> &Sightings {
        &self.sightings
    }
}

/// The rules of an NPC that has a memory.
#[inline]
fn rules_of(world: &World, npc: Slot) -> &SenseRules {
    world.traits(npc).senses.as_ref().expect("only NPCs with senses have memories")
}
