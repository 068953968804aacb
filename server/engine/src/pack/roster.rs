//! Who is in which pack, and what each mob knows and is to do.

use std::num::NonZeroU32;

use npcgrid_protocol::Vec2;

use super::MAX_PACK_SIZE;
use super::blackboard::{Blackboard, Sighting};
use super::duty::{Duty, Link};
use super::leg::Leg;
use super::trail::Trail;
use crate::cache::{prefetch, prefetch_at};
use crate::clock::Stamp;
use crate::order::Conduct;
use crate::position::Spot;
use crate::rules::Kind;
use crate::world::{BySlot, Slot};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Standing {
    /// It is no mob, or is excused while the game's goal or its leash has it.
    #[default]
    Apart,
    /// It thinks for a party of this size.
    Head(u8),
    /// It keeps formation, and takes no advice.
    Follower,
    /// A member that fights, or whose own tree has overruled its pack's.
    Stray,
}

/// What scans over a region ask about each entity, kept small so that it stays in the cache.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Sign {
    pub(super) standing: Standing,
    pub(super) is_calling: bool,
}

/// A party's call for help.
#[derive(Debug, Clone, Copy)]
pub(super) struct Call {
    pub(super) sighting: Sighting,
    /// The party's, against that enemy.
    pub(super) strength: f32,
}

/// What a mob needs only when it thinks.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Mob {
    /// The index of its pack.
    pub(super) pack: Option<u32>,
    pub(super) joined: Stamp,
    pub(super) sighting: Option<Sighting>,
    /// When a player last hit it.
    pub(super) struck: Option<Stamp>,
    pub(super) plans: Plans,
}

/// What a head keeps for its party, and hands on to its successor.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Plans {
    pub(super) thought: Stamp,
    /// A unit vector.
    pub(super) heading: Vec2,
    pub(super) leg: Option<Leg>,
    /// The mob whose party it is on its way to join, and since when.
    pub(super) courting: Option<(Link, Stamp)>,
    pub(super) call: Option<Call>,
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Member {
    pub(super) slot: Slot,
    /// While it is far from its place: the nearest that it has come, and how long ago that was.
    pub(super) lag: Option<(f32, Stamp)>,
}

#[derive(Debug)]
pub(crate) struct Pack {
    pub(crate) id: NonZeroU32,
    size: usize,
    /// The leader, and then the followers in the order of their places.
    members: [Member; MAX_PACK_SIZE],
    pub(super) board: Blackboard,
    /// When it was last marshalled, and where its leader was.
    pub(super) marshalled: (Stamp, Spot),
    /// When it last turned about in a passage.
    pub(super) turned: Stamp,
    pub(super) is_shaken: bool,
    pub(super) trail: Trail,
}

impl Pack {
    pub(super) fn members(&self) -> &[Member] {
        &self.members[..self.size]
    }

    /// Fetches all of it but its members past the first few, and its trail.
    #[inline]
    pub(super) fn prefetch(&self) {
        prefetch(&self.size);
        prefetch(&self.board);
        self.members.first_chunk::<8>().inspect(|&first| prefetch(first));
    }

    pub(super) fn members_mut(&mut self) -> &mut [Member] {
        &mut self.members[..self.size]
    }

    /// The leader comes first.
    pub(crate) fn slots(&self) -> impl ExactSizeIterator<Item = Slot> + Clone {
        self.members().iter().map(|member| member.slot)
    }

    pub(crate) fn leader(&self) -> Slot {
        self.members[0].slot
    }

    /// Whether a member is far from its place.
    pub(super) fn lags(&self, slot: Slot) -> bool {
        self.members().iter().any(|member| member.slot == slot && member.lag.is_some())
    }

    pub(crate) fn conduct(&self) -> Conduct {
        self.board.conduct()
    }

    /// The way that it faces, as a unit vector.
    pub(crate) fn heading(&self) -> Vec2 {
        self.trail.heading()
    }

    /// The enemy on its blackboard.
    pub(crate) fn enemy(&self) -> Option<Link> {
        self.board.sighting.map(|sighting| sighting.enemy)
    }

    pub(super) fn push(&mut self, slot: Slot) {
        self.members[self.size] = Member { slot, lag: None };
        self.size += 1;
    }

    /// The last follower takes the place that is left.
    pub(super) fn remove(&mut self, slot: Slot) {
        if let Some(index) = self.members().iter().position(|member| member.slot == slot) {
            self.size -= 1;
            self.members.swap(index, self.size);
        }
    }
}

/// A copy of who is in a party, which holds while the roster changes. The head comes first.
#[derive(Debug, Clone, Copy)]
pub(super) struct Party {
    slots: [Slot; MAX_PACK_SIZE],
    size: usize,
}

impl std::ops::Deref for Party {
    type Target = [Slot];
    fn deref(&self) -> &[Slot] {
        &self.slots[..self.size]
    }
}

#[derive(Debug, Default)]
pub(crate) struct Roster {
    pub(super) duties: Vec<Duty>,
    pub(super) signs: BySlot<Sign>,
    pub(super) mobs: BySlot<Mob>,
    /// Those with no members are free.
    pub(super) packs: Vec<Pack>,
    free: Vec<u32>,
    /// The packs that should be marshalled on this tick, whether or not it is their turn.
    pub(super) shaken: Vec<u32>,
    /// The mobs whose duties have changed on this tick.
    pub(super) redirected: Vec<Slot>,
    last_id: u32,
}

impl Roster {
    pub(super) fn cover(&mut self, slots: usize) {
        self.duties.resize(slots, Duty::NONE);
        self.redirected.reserve((4 * slots).saturating_sub(self.redirected.len()));
        self.signs.0.resize(slots, Sign::default());
        self.mobs.0.resize(slots, Mob::default());
    }

    /// Gives its memory back, and goes on counting ids from where it was.
    pub(super) fn clear(&mut self) {
        *self = Self { last_id: self.last_id, ..Self::default() };
    }

    /// The duty of the NPC in `slot`, if it is a mob and is not excused.
    #[inline]
    pub(crate) fn duty(&self, slot: Slot) -> Option<&Duty> {
        self.duties.get(slot.0 as usize).filter(|duty| duty.conduct.is_some())
    }

    #[inline]
    pub(crate) fn prefetch(&self, slot: Slot) {
        prefetch_at(&self.duties, slot.0 as usize);
    }

    /// Edits a mob's duty, and has the mob roused if that changes it.
    #[inline]
    pub(super) fn edit_duty(&mut self, slot: Slot, edit: impl FnOnce(&mut Duty)) {
        let duty = &mut self.duties[slot.0 as usize];
        let before = *duty;
        edit(duty);
        if *duty != before {
            self.redirected.push(slot);
        }
    }

    #[inline]
    pub(super) fn standing(&self, slot: Slot) -> Standing {
        self.signs.0.get(slot.0 as usize).map_or(Standing::Apart, |sign| sign.standing)
    }

    /// Whether the entity in `slot` keeps formation, and so takes no advice.
    #[inline]
    pub(crate) fn is_follower(&self, slot: Slot) -> bool {
        self.standing(slot) == Standing::Follower
    }

    /// Whether NPCs of the kind `observer` feel nothing of the entity in `slot`, which is of
    /// `kind`. To its own kind, a pack is one source: its leader.
    #[inline]
    pub(crate) fn is_hidden(&self, slot: Slot, kind: Kind, observer: Kind) -> bool {
        kind == observer && self.is_follower(slot)
    }

    pub(crate) fn pack_of(&self, slot: Slot) -> Option<&Pack> {
        Some(&self.packs[self.mobs.0.get(slot.0 as usize)?.pack? as usize])
    }

    pub(super) fn head_of(&self, slot: Slot) -> Slot {
        self.pack_of(slot).map_or(slot, Pack::leader)
    }

    pub(super) fn party_of(&self, slot: Slot) -> Party {
        let mut party = Party { slots: [slot; MAX_PACK_SIZE], size: 1 };
        if let Some(pack) = self.pack_of(slot) {
            party.slots.iter_mut().zip(pack.slots()).for_each(|(copy, slot)| *copy = slot);
            party.size = pack.size;
        }
        party
    }

    /// A pack with a new id and no members yet.
    pub(super) fn found(&mut self, marshalled: (Stamp, Spot)) -> u32 {
        let id = NonZeroU32::new(self.last_id.wrapping_add(1)).unwrap_or(NonZeroU32::MIN);
        self.last_id = id.get();
        let index = self.free.pop().unwrap_or(self.packs.len() as u32);
        let pack = Pack {
            id,
            size: 0,
            members: Default::default(),
            board: Blackboard::default(),
            marshalled,
            turned: marshalled.0,
            is_shaken: self.packs.get(index as usize).is_some_and(|old| old.is_shaken),
            trail: Trail::default(),
        };
        match self.packs.get_mut(index as usize) {
            Some(old) => *old = pack,
            None => {
                self.packs.push(pack);
                self.free.reserve(self.packs.capacity());
                self.shaken.reserve(self.packs.capacity() - self.shaken.len());
            }
        }
        index
    }

    pub(super) fn disband(&mut self, index: u32) {
        self.packs[index as usize].size = 0;
        self.free.push(index);
    }

    pub(super) fn shake(&mut self, index: u32) {
        if !std::mem::replace(&mut self.packs[index as usize].is_shaken, true) {
            self.shaken.push(index);
        }
    }
}
