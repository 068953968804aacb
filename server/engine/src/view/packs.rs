//! The packs that have a member among the dots.

use npcgrid_protocol::Vec2;

use super::{Dot, View};
use crate::order::Conduct;
use crate::pack::{self, Pack};
use crate::position::Position;
use crate::world::Slot;

/// A pack, seen as one agent.
#[derive(Debug, Clone, PartialEq)]
pub struct Band {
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
    pub band: Band,
    /// The game's id of the leader.
    pub leader: u64,
    /// That of the enemy on the blackboard.
    pub enemy: Option<u64>,
    /// Its slot in the formation, if it follows.
    pub slot: Option<Position>,
}

impl View<'_> {
    pub(super) fn bands(self, dots: &[Dot]) -> Vec<Band> {
        let roster = &self.world.packs.roster;
        let mut packs = Vec::from_iter(dots.iter().filter_map(|dot| roster.pack_of(Slot(dot.key))));
        packs.sort_unstable_by_key(|pack| pack.id);
        packs.dedup_by_key(|pack| pack.id);
        packs.into_iter().map(|pack| self.band(pack)).collect()
    }

    pub(super) fn membership(self, slot: Slot) -> Option<Membership> {
        let (bodies, pack) = (&self.world.bodies, self.world.packs.roster.pack_of(slot)?);
        Some(Membership {
            band: self.band(pack),
            leader: bodies.all[pack.leader()].id,
            enemy: pack.enemy().and_then(|enemy| Some(enemy.body(bodies)?.id)),
            slot: pack::place_of(self.world, slot),
        })
    }

    fn band(self, pack: &Pack) -> Band {
        let (bodies, share) = (&self.world.bodies, (pack.slots().len() as f32).recip());
        let offsets = pack.slots().map(|slot| bodies.spots[pack.leader()].to(bodies.spots[slot]));
        let mean = offsets.fold(Vec2::ZERO, |sum, offset| sum + offset * share);
        Band {
            id: pack.id.get(),
            conduct: pack.conduct(),
            centre: bodies.all[pack.leader()].position.moved(mean),
            heading: pack.heading(),
            members: pack.slots().map(|slot| slot.0).collect(),
        }
    }
}
