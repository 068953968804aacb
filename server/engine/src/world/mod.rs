//! The engine's picture of the game. It is data: it owns no system, and reports each change to
//! itself as an [`Event`].

mod admit;
mod apply;
mod attachments;
mod audience;
mod bodies;
mod event;
mod goals;
mod guesses;
mod loadouts;
mod npcs;
mod orders;
mod places;
mod regions;
mod relations;
mod reorder;
mod statuses;
mod strips;

use npcgrid_protocol::Vec2;

use self::admit::Admission;
use self::attachments::Attachments;
use self::audience::Audience;
pub(crate) use self::bodies::{Bodies, Body, EntityRef};
pub(crate) use self::event::{Event, Listener};
pub(crate) use self::goals::{Anchor, Identity, NpcGoal, Task};
pub(crate) use self::guesses::Guesses;
pub(crate) use self::loadouts::{Armed, Loadouts};
pub(crate) use self::npcs::{KeyBlock, Leash, Npc, Npcs, Passage};
pub(crate) use self::orders::Orders;
pub(crate) use self::regions::{Area, Entry, Region, RegionId, Regions};
use self::reorder::Reordering;
pub(crate) use self::statuses::Statuses;
pub(crate) use self::strips::Strips;
use crate::clock::Clock;
use crate::ground::Filter;
use crate::order::Order;
use crate::rules::{Rulebook, Traits};
use crate::slot::Slot;
use crate::terrain::Terrain;

#[derive(Debug)]
pub(crate) struct World {
    pub(crate) rulebook: Rulebook,
    pub(crate) clock: Clock,
    pub(crate) terrain: Terrain,
    pub(crate) bodies: Bodies,
    pub(crate) regions: Regions,
    pub(crate) loadouts: Loadouts,
    pub(crate) statuses: Statuses,
    pub(crate) attachments: Attachments,
    pub(crate) guesses: Guesses,
    pub(crate) npcs: Npcs,
    pub(crate) orders: Orders,
    /// Whether any entity has been reported with a height.
    pub(crate) has_heights: bool,
    audience: Audience,
    admission: Admission,
    reordering: Reordering,
}

impl World {
    pub(crate) fn new(rulebook: Rulebook) -> Self {
        Self {
            terrain: Terrain::new(&rulebook.world, &rulebook.grounds),
            rulebook,
            clock: Clock::default(),
            bodies: Bodies::default(),
            regions: Regions::default(),
            loadouts: Loadouts::default(),
            statuses: Statuses::default(),
            attachments: Attachments::default(),
            guesses: Guesses::default(),
            npcs: Npcs::default(),
            orders: Orders::default(),
            has_heights: false,
            audience: Audience::default(),
            admission: Admission::default(),
            reordering: Reordering::default(),
        }
    }

    /// The index among the NPCs of the entity in `slot`, if it is one.
    #[inline]
    pub(crate) fn npc_in(&self, slot: Slot) -> Option<usize> {
        let npc = self.index(slot);
        self.npcs.all.get(npc).is_some_and(|npc| npc.slot == slot).then_some(npc)
    }

    /// The same for an entity that is known to be one.
    #[inline]
    pub(crate) fn index(&self, npc: Slot) -> usize {
        self.bodies.marks[npc].npc as usize
    }

    #[inline]
    pub(crate) fn npc(&self, npc: Slot) -> &Npc {
        &self.npcs.all[self.index(npc)]
    }

    /// The last that an NPC was given.
    #[inline]
    pub(crate) fn order(&self, npc: Slot) -> &Order {
        self.orders.get(self.index(npc))
    }

    #[inline]
    pub(crate) fn traits(&self, slot: Slot) -> &Traits {
        self.rulebook.traits(self.bodies.marks[slot].kind)
    }

    /// Its top speed for now.
    #[inline]
    pub(crate) fn speed(&self, slot: Slot) -> f32 {
        self.traits(slot).speed * self.statuses.of(slot).speed_factor
    }

    /// The grounds as they are to an entity.
    #[inline]
    pub(crate) fn filter(&self, slot: Slot) -> Filter<'_> {
        let Body { kind, tags, .. } = self.bodies.all[slot];
        self.rulebook.grounds.filter(kind, tags)
    }

    #[inline]
    pub(crate) fn armed(&self, slot: Slot) -> Armed<'_> {
        self.loadouts.of(&self.rulebook, &self.bodies, slot)
    }

    /// The displacement between two entities that are near each other.
    #[inline]
    pub(crate) fn offset(&self, from: Slot, to: Slot) -> Vec2 {
        self.bodies.spots[from].to(self.bodies.spots[to])
    }
}
