//! What a party's thought leaves each mob to do.

use std::num::NonZeroU32;

use npcgrid_protocol::Vec2;

use crate::clock::Stamp;
use crate::order::{Conduct, Source};
use crate::position::{Position, Spot};
use crate::world::{Bodies, Body, Slot};

/// An entity, for as long as it neither despawns nor jumps. Mobs think too seldom for a bare slot.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Link {
    pub(crate) slot: Slot,
    since_tick: u32,
}

impl Link {
    pub(super) fn to(bodies: &Bodies, slot: Slot) -> Self {
        Self { slot, since_tick: bodies.all[slot].since_tick as u32 }
    }

    #[inline]
    pub(crate) fn body(self, bodies: &Bodies) -> Option<&Body> {
        let body = &bodies.all[self.slot];
        (body.is_alive() && body.since_tick as u32 == self.since_tick).then_some(body)
    }
}

/// Where a follower should be.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Station {
    /// Its slot in the formation at the time `since`.
    pub(crate) place: Spot,
    /// What to head for: that place, or a point of the trail that leads to it.
    pub(crate) aim: Spot,
    /// How the aim moves on.
    pub(crate) velocity: Vec2,
    pub(crate) since: Stamp,
    /// Whom it moves on with, unless it is a fixed point.
    pub(crate) leader: Slot,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Task {
    Rest,
    /// To `quarry` while there is one, and else to `goal`, by a route if need be. The pace is a
    /// share of its top speed.
    Go {
        goal: Position,
        quarry: Option<Link>,
        pace: f32,
    },
    /// Along a line that was found clear, which spares it the checks of a course.
    Cross {
        goal: Position,
        pace: f32,
    },
    /// With the source of its leader's last order.
    Keep(Station, Source),
}

/// All that steering needs to know of a mob.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Duty {
    pub(crate) task: Task,
    pub(crate) pack: Option<NonZeroU32>,
    pub(crate) is_leader: bool,
    /// Nothing, for an NPC that is no mob or is excused.
    pub(crate) conduct: Option<Conduct>,
    /// The share of its pace that a leader keeps while it waits for its followers.
    pub(crate) ease: f32,
    /// The player that it seeks.
    pub(crate) enemy: Slot,
}

impl Duty {
    pub(super) const NONE: Self = Self {
        task: Task::Rest,
        pack: None,
        is_leader: false,
        conduct: None,
        ease: 1.0,
        enemy: Slot::NOBODY,
    };
}
