//! How entities stand to each other among storeys and links.

use npcgrid_protocol::field::MAX_SIGHT_METRES;

use super::World;
use crate::slot::Slot;
use crate::terrain::{Floor, Hop};

/// An NPC goes after a player for this long once that has gone out of sight, by a link or to
/// another storey.
pub(crate) const CHASE_SECONDS: f32 = 20.0;
/// A player that appears this near to the end of a link has come by it.
const EXIT_METRES: f32 = 4.0;
/// A link may start this far beyond an NPC's sight, since the player was last seen some time ago.
const LEAD_METRES: f32 = 8.0;

impl World {
    /// The square of the distance between two entities. On different layers they are kilometres
    /// apart.
    #[inline]
    pub(crate) fn distance_squared(&self, from: Slot, to: Slot) -> f32 {
        let rise = self.rise(from, to);
        self.offset(from, to).length_squared() + rise * rise
    }

    #[inline]
    pub(crate) fn distance(&self, from: Slot, to: Slot) -> f32 {
        self.distance_squared(from, to).sqrt()
    }

    /// How much higher one entity is than another. Without storeys, heights count for nothing.
    #[inline]
    pub(crate) fn rise(&self, from: Slot, to: Slot) -> f32 {
        let height = |slot: Slot| self.bodies.all[slot].position.height;
        if self.terrain.has_heights() { height(from).to(height(to)) } else { 0.0 }
    }

    /// Whether two entities are on different storeys of one layer, and out of each other's view.
    #[inline]
    pub(crate) fn is_floor_between(&self, one: Slot, other: Slot) -> bool {
        self.terrain.has_heights() && {
            let [one, other] = [one, other].map(|slot| self.bodies.all[slot].position);
            let floor = self.terrain.layer(one.layer).filter(|_| one.layer == other.layer);
            let is_in_view = |floor: &Floor| {
                one.distance(other) <= MAX_SIGHT_METRES && floor.is_in_view(one, other)
            };
            floor.is_some_and(|floor| floor.are_storeys_apart(one, other) && !is_in_view(floor))
        }
    }

    /// Whether a player that has just jumped has come by a link that starts near an NPC, and that
    /// the NPC may take within its leash.
    pub(crate) fn can_follow(&self, npc: Slot, player: Slot) -> bool {
        let (it, traits) = (self.npc(npc), self.traits(npc));
        let [here, there] = [npc, player].map(|slot| self.bodies.all[slot].position);
        let leads_there = |Hop { from, to, .. }: Hop| {
            let beyond = to.distance(there);
            beyond <= EXIT_METRES
                && traits.leash.is_none_or(|leash| it.metres_from_home(from) + beyond <= leash)
        };
        self.terrain.links().near(here, traits.sight + LEAD_METRES, it.kind).any(leads_there)
    }
}
