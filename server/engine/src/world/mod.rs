//! The engine's picture of the game.

mod admit;
mod apply;
mod armoury;
mod bodies;
mod npcs;
mod regions;
mod rota;
mod strips;
mod tidying;

use self::admit::Admission;
pub(crate) use self::armoury::{Armed, Armoury};
pub(crate) use self::bodies::{Bodies, Body, BySlot, Slot};
pub(crate) use self::npcs::{Aim, Memory, Mind, Npcs};
pub(crate) use self::regions::{Area, Entry, Region, Regions};
pub(crate) use self::rota::{Chore, Rota};
pub(crate) use self::strips::Strips;
use self::tidying::Tidying;
use crate::binding::{Arena, Bindings};
use crate::clock::Clock;
use crate::pack::Packs;
use crate::route::Router;
use crate::rules::{PackRules, Rulebook};
use crate::terrain::Terrain;

#[derive(Debug)]
pub(crate) struct World {
    pub(crate) rulebook: Rulebook,
    pub(crate) clock: Clock,
    pub(crate) terrain: Terrain,
    pub(crate) router: Router,
    pub(crate) bodies: Bodies,
    pub(crate) npcs: Npcs,
    pub(crate) regions: Regions,
    pub(crate) armoury: Armoury,
    pub(crate) bindings: Bindings,
    pub(crate) packs: Packs,
    admission: Admission,
    tidying: Tidying,
}

impl World {
    pub(crate) fn new(rulebook: Rulebook) -> Self {
        Self {
            bindings: Bindings::new(&rulebook),
            armoury: Armoury::default(),
            rulebook,
            clock: Clock::default(),
            terrain: Terrain::default(),
            router: Router::default(),
            bodies: Bodies::default(),
            npcs: Npcs::default(),
            regions: Regions::default(),
            packs: Packs::default(),
            admission: Admission::default(),
            tidying: Tidying::default(),
        }
    }

    /// What a fight is judged by.
    #[inline]
    pub(crate) fn arena(&self) -> Arena<'_> {
        let Self { rulebook, clock, bodies, armoury, .. } = self;
        Arena { rulebook, clock, bodies, armoury }
    }

    /// The index among the NPCs of the entity in `slot`, if it is one.
    #[inline]
    pub(crate) fn npc_in(&self, slot: Slot) -> Option<usize> {
        let npc = self.bodies.marks[slot].npc as usize;
        self.npcs.minds.get(npc).is_some_and(|mind| mind.slot == slot).then_some(npc)
    }

    /// Of the NPC in `slot`.
    #[inline]
    pub(crate) fn mind(&self, slot: Slot) -> &Mind {
        &self.npcs.minds[self.bodies.marks[slot].npc as usize]
    }

    #[inline]
    pub(crate) fn mind_mut(&mut self, slot: Slot) -> &mut Mind {
        &mut self.npcs.minds[self.bodies.marks[slot].npc as usize]
    }

    #[inline]
    pub(crate) fn memory(&self, slot: Slot) -> &Memory {
        &self.npcs.memories[self.bodies.marks[slot].npc as usize]
    }

    pub(crate) fn order(&self, slot: Slot) -> &crate::Order {
        self.npcs.order(self.bodies.marks[slot].npc as usize)
    }

    /// Of the mob in `slot`.
    #[inline]
    pub(crate) fn pack_rules(&self, slot: Slot) -> &PackRules {
        let traits = self.rulebook.traits(self.bodies.marks[slot].kind);
        traits.pack.as_deref().expect("only NPCs of kinds that roam are mobs")
    }

    /// Gives a follower its leader's field advice, to go on with until it has its own.
    pub(crate) fn share_advice(&mut self, leader: Slot, follower: Slot) {
        let [from, to] = [leader, follower].map(|slot| self.bodies.marks[slot].npc as usize);
        let Mind { needs_advice, trust, mood, .. } = self.npcs.minds[from];
        let mind = &mut self.npcs.minds[to];
        (mind.needs_advice, mind.trust) = (needs_advice, trust);
        if mind.mood == mood && self.bodies.all[follower].since_tick < self.clock.tick {
            self.npcs.advice.set(to, self.npcs.advice.get(from));
        }
    }

    pub(crate) fn forget_course(&mut self, slot: Slot) {
        let npc = self.bodies.marks[slot].npc as usize;
        if let Some(course) = &mut self.npcs.memories[npc].course {
            course.reset(slot, &mut self.router);
        }
    }
}
