//! What an NPC knows of a body that is close to it.

use npcgrid_protocol::Vec2;
use npcgrid_protocol::field::Drift;

use crate::world::Slot;

/// Bodies stop this far apart.
pub(super) const MARGIN_METRES: f32 = 0.04;
/// Bodies this close are touching.
pub(super) const TOUCH_METRES: f32 = 0.25;
/// The share of their summed radii by which two bodies may be pressed together for a moment.
pub(super) const GIVE: f32 = 0.17;

/// An NPC minds the bodies that it touches, and those that it could reach in this long.
#[inline]
pub(super) fn notice_seconds(dt: f32) -> f32 {
    2.0 * dt.max(0.1)
}

/// Who gives way to whom. An NPC that yields takes on the rank that pressed it, less one, so that
/// a whole file backs out of a corridor.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank(u32);

impl Rank {
    pub(super) const NONE: Self = Self(0);
    pub(super) const UNYIELDING: Self = Self(u32::MAX);
    /// The low bits count how many more bodies the rank may pass through.
    const DEPTH_BITS: u32 = 4;
    const DEPTH_MASK: u32 = (1 << Self::DEPTH_BITS) - 1;

    /// Larger bodies outrank smaller ones, and the slot breaks ties.
    pub(super) fn insisting(radius: f32, slot: Slot) -> Self {
        let size = ((radius * 4.0) as u32).min(30) + 1;
        Self((size << 22 | slot.0 & 0x3f_ffff) << Self::DEPTH_BITS | Self::DEPTH_MASK)
    }

    pub(super) fn passed_on(self) -> Self {
        if self.0 & Self::DEPTH_MASK == 0 { Self::NONE } else { Self(self.0 - 1) }
    }
}

/// Tells NPCs that are after the same thing from others. Zero is nothing in particular.
pub(super) type Quarry = u32;

/// What an NPC shows to those round it.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Stance {
    pub(super) rank: Rank,
    pub(super) quarry: Quarry,
    /// The quarry of whoever its rank comes from.
    pub(super) cause: Quarry,
    /// The velocity that it wishes for.
    pub(super) intent: Drift,
    pub(super) arrived: bool,
}

impl Stance {
    #[inline]
    pub(super) fn new(quarry: Quarry, intent: Vec2, arrived: bool) -> Self {
        Self { quarry, cause: quarry, intent: Drift::new(intent), arrived, ..Self::default() }
    }

    /// Those who came first to a quarry keep their place against all who want it too.
    pub(super) fn yields_to(&self, other: &Self) -> bool {
        other.rank > self.rank && !(self.arrived && other.cause == self.quarry)
    }

    /// A player always has the right of way, and so has what cannot move.
    pub(super) fn unyielding(intent: Drift) -> Self {
        Self { rank: Rank::UNYIELDING, intent, ..Self::default() }
    }
}

/// A body close to an NPC.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Contact {
    pub(super) slot: Slot,
    /// The unit vector towards it.
    pub(super) normal: Vec2,
    pub(super) distance: f32,
    /// The sum of the two radii.
    pub(super) reach: f32,
    pub(super) velocity: Vec2,
    pub(super) stance: Stance,
    /// The velocity that it has been ordered on this tick, or zero if it has yet to decide.
    pub(super) ordered: Vec2,
}

impl Contact {
    pub(super) fn gap(&self) -> f32 {
        self.distance - self.reach
    }

    pub(super) fn is_unyielding(&self) -> bool {
        self.stance.rank == Rank::UNYIELDING
    }

    pub(super) fn is_standing(&self) -> bool {
        self.stance.intent == Drift::default()
    }

    pub(super) fn touches(&self) -> bool {
        self.gap() < TOUCH_METRES
    }

    /// Whether a body that went along `direction` would run into it.
    pub(super) fn blocks(&self, direction: Vec2) -> bool {
        direction.dot(self.normal) > 0.0
            && direction.cross(self.normal).abs() * self.distance < self.reach + 0.5 * MARGIN_METRES
    }

    /// How far an NPC may move towards it on this tick: half of the gap, and most of what it is
    /// likely to vacate. Whichever of two NPCs decides second allows for what the first has taken,
    /// so together they never press closer than the give.
    pub(super) fn room(&self, may_squeeze: bool, dt: f32) -> f32 {
        let slack = self.gap() + GIVE * self.reach;
        let own_half = 0.5 * if may_squeeze { slack } else { self.gap() - MARGIN_METRES };
        let vacated = 0.8 * self.velocity.dot(self.normal).max(0.0) * dt;
        let taken = -self.ordered.dot(self.normal) * dt;
        (own_half + vacated).min(slack - taken.max(0.0))
    }

    /// The direction that just clears it, on one `side`.
    pub(super) fn tangent(&self, side: f32) -> Vec2 {
        let sine = ((self.reach + 2.0 * MARGIN_METRES) / self.distance).min(1.0);
        self.normal * (1.0 - sine * sine).sqrt() + self.normal.perpendicular() * (sine * side)
    }
}
