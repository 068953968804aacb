//! The packs that have a member among the dots.

use npcgrid_protocol::Vec2;

use super::{Dot, View};
use crate::intent::{Decider, Destination};
use crate::order::Conduct;
use crate::pack::Pack;
use crate::position::Position;
use crate::slot::Slot;

/// A pack, seen as one agent.
#[derive(Debug, Clone, PartialEq)]
pub struct PackInfo {
    /// As in its members' orders.
    pub id: u32,
    /// What its blackboard tells them to do.
    pub conduct: Conduct,
    /// The mean of their positions.
    pub centre: Position,
    /// The way that it faces, as a unit vector.
    pub heading: Vec2,
    /// The keys of their dots, the leader's first.
    pub members: Vec<u32>,
}

/// An NPC's part in its pack.
#[derive(Debug, Clone, PartialEq)]
pub struct Membership {
    /// The pack.
    pub pack: PackInfo,
    /// The game's id of the leader.
    pub leader: u64,
    /// That of the enemy on the blackboard.
    pub enemy: Option<u64>,
    /// Its slot in the formation, if it follows.
    pub slot: Option<Position>,
}

impl View<'_> {
    pub(super) fn pack_infos(self, dots: &[Dot]) -> Vec<PackInfo> {
        let mut packs =
            Vec::from_iter(dots.iter().filter_map(|dot| self.packs.pack_of(Slot(dot.key))));
        packs.sort_unstable_by_key(|pack| pack.id);
        packs.dedup_by_key(|pack| pack.id);
        packs.into_iter().map(|pack| self.pack_info(pack)).collect()
    }

    pub(super) fn membership(self, slot: Slot) -> Option<Membership> {
        let (bodies, pack) = (&self.world.bodies, self.packs.pack_of(slot)?);
        Some(Membership {
            pack: self.pack_info(pack),
            leader: bodies.all[pack.leader()].id,
            enemy: pack.enemy().and_then(|enemy| Some(enemy.body(bodies)?.id)),
            slot: self.formation_slot(slot),
        })
    }

    /// Where in its formation an NPC should be by now, if it is a follower.
    pub(super) fn formation_slot(self, npc: Slot) -> Option<Position> {
        let (bodies, intent) = (&self.world.bodies, self.intents.get(Decider::Packs, npc)?);
        let Destination::Formation(slot) = intent.destination else { return None };
        let moved = slot.velocity * self.world.clock.seconds_since(slot.since);
        Some(bodies.all[npc].position.moved(bodies.spots[npc].to(slot.place) + moved))
    }

    fn pack_info(self, pack: &Pack) -> PackInfo {
        let (bodies, share) = (&self.world.bodies, (pack.slots().len() as f32).recip());
        let offsets = pack.slots().map(|slot| bodies.spots[pack.leader()].to(bodies.spots[slot]));
        let mean = offsets.fold(Vec2::ZERO, |sum, offset| sum + offset * share);
        PackInfo {
            id: pack.id.get(),
            conduct: pack.conduct(),
            centre: bodies.all[pack.leader()].position.moved(mean),
            heading: pack.heading(),
            members: pack.slots().map(|slot| slot.0).collect(),
        }
    }
}
