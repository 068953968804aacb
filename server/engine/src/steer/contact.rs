//! What an NPC knows of a body that is close to it.

use npcgrid_protocol::Vec2;
use npcgrid_protocol::field::Drift;

use super::Scene;
use super::neighbours::{MAX_NEIGHBOURS, NeighboursBlock};
use crate::position::Height;
use crate::rules::Role;
use crate::slot::Slot;
use crate::wide::bits;

/// Bodies stop this far apart.
pub(super) const MARGIN_METRES: f32 = 0.04;
/// Bodies this close are touching.
pub(super) const TOUCH_METRES: f32 = 0.25;
/// The share of their summed radii by which two bodies may be pressed together for a moment.
pub(super) const GIVE: f32 = 0.17;

/// An NPC counts on a body to vacate this share of what its last move says that it will.
pub(super) const VACATED_SHARE: f32 = 0.8;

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
    const DEPTH_BITS: u32 = 6;
    const DEPTH_MASK: u32 = (1 << Self::DEPTH_BITS) - 1;

    /// Larger bodies outrank smaller ones. Then comes whoever is more `metres` into a narrow
    /// passage, and the slot breaks ties.
    pub(super) fn insisting(radius: f32, metres: f32, slot: Slot) -> Self {
        let size = ((radius * 4.0) as u32).min(29) + 1;
        let lead = (6.0 * metres.sqrt()).min(63.0) as u32;
        Self((size << 21 | lead << 15 | slot.0 & 0x7fff) << Self::DEPTH_BITS | Self::DEPTH_MASK)
    }

    pub(super) fn passed_on(self) -> Self {
        if self.0 & Self::DEPTH_MASK == 0 { Self::NONE } else { Self(self.0 - 1) }
    }
}

/// Tells NPCs that are after the same thing from others. Zero is nothing in particular.
pub(super) type GoalKey = u32;

/// What an NPC shows to those round it.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Stance {
    pub(super) rank: Rank,
    pub(super) goal: GoalKey,
    /// The goal of whoever its rank comes from.
    pub(super) cause: GoalKey,
    /// The way in which whoever that is wants to go.
    pub(super) drive: Drift,
    /// Its desired velocity.
    pub(super) desired: Drift,
    pub(super) arrived: bool,
}

impl Stance {
    #[inline]
    pub(super) fn new(goal: GoalKey, desired: Vec2, arrived: bool) -> Self {
        let desired = Drift::new(desired);
        Self { goal, cause: goal, drive: desired, desired, arrived, ..Self::default() }
    }

    /// Those who came first to a goal keep their place against all who want it too.
    pub(super) fn yields_to(&self, other: &Self) -> bool {
        other.rank > self.rank && !(self.arrived && other.cause == self.goal)
    }

    /// Whether it is driven the same way as `other`. At a bend, those who meet may differ by no more
    /// than a right angle.
    pub(super) fn has_drive_of(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|it| it.drive.velocity());
        ours.dot(theirs) > 0.8 * ours.length() * theirs.length()
    }

    /// A player always has the right of way, and so has what cannot move.
    pub(super) fn unyielding(desired: Drift) -> Self {
        Self { rank: Rank::UNYIELDING, drive: desired, desired, ..Self::default() }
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
    /// How fast the NPC itself has been going away from it.
    leaving: f32,
}

impl Contact {
    pub(super) fn gap(&self) -> f32 {
        self.distance - self.reach
    }

    pub(super) fn is_unyielding(&self) -> bool {
        self.stance.rank == Rank::UNYIELDING
    }

    pub(super) fn is_standing(&self) -> bool {
        self.stance.desired == Drift::default()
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
    /// likely to vacate. An NPC that the other counts on to vacate has that much less, so the two
    /// never press closer than the give, though neither knows what the other decides.
    pub(super) fn room(&self, may_squeeze: bool, dt: f32) -> f32 {
        let slack = self.gap() + if self.is_unyielding() { 0.0 } else { GIVE * self.reach };
        let own_half = 0.5 * if may_squeeze { slack } else { self.gap() - MARGIN_METRES };
        let vacated = self.velocity.dot(self.normal).max(0.0) * (VACATED_SHARE * dt);
        let ceded = if self.is_unyielding() { 0.0 } else { self.leaving * (VACATED_SHARE * dt) };
        (own_half + vacated).min(0.5 * slack + vacated - ceded).min(slack)
    }

    /// The direction that just clears it, on one `side`.
    pub(super) fn tangent(&self, side: f32) -> Vec2 {
        let sine = ((self.reach + 2.0 * MARGIN_METRES) / self.distance).min(1.0);
        self.normal * (1.0 - sine * sine).sqrt() + self.normal.perpendicular() * (sine * side)
    }
}

/// The neighbours in the places of `close`, for the NPC `me`, whose list is in `lane`.
#[inline]
pub(super) fn list<'a>(
    scene @ Scene { bodies, presences, stances, terrain, .. }: &Scene,
    (me, neighbours, lane): (Slot, &NeighboursBlock, usize),
    close: u8,
    contacts: &'a mut [Contact; MAX_NEIGHBOURS],
) -> &'a [Contact] {
    let mut count = 0;
    for slot in bits(close).map(|place| neighbours.slots[place][lane]) {
        let (own, other) = (presences[me], presences[slot]);
        // The slot may have passed to something else since the list was made.
        if !other.has_body() || terrain.has_heights() && !share_storey(scene, me, slot) {
            continue;
        }
        let offset = bodies.spots[me].to(bodies.spots[slot]);
        let distance = offset.length();
        let normal = if distance > 0.0 { offset * distance.recip() } else { scatter(me, slot) };
        let is_player = || scene.rulebook.traits(bodies.marks[slot].kind).role == Role::Player;
        contacts[count] = Contact {
            slot,
            normal,
            distance,
            reach: own.radius() + other.radius(),
            velocity: other.drift().velocity(),
            stance: match other.is_unyielding() {
                true if is_player() => Stance::unyielding(other.drift()),
                true => Stance::unyielding(Drift::default()),
                false => stances[slot],
            },
            leaving: (-own.drift().velocity().dot(normal)).max(0.0),
        };
        count += 1;
    }
    &contacts[..count]
}

/// Whether two bodies that are close when seen from above are so in truth.
fn share_storey(Scene { terrain, bodies, .. }: &Scene, one: Slot, other: Slot) -> bool {
    let [one, other] = [one, other].map(|slot| bodies.all[slot].position);
    let Some(floor) = terrain.layer(one.layer).filter(|floor| floor.has_heights()) else {
        return true;
    };
    let is_level = |height: Height| (height.0 - other.height.0).abs() < floor.eye_level().0;
    // On a stair, wide bodies touch at very different heights.
    is_level(one.height) || {
        let (cell, at) = floor.locate(one);
        let line = [at, at + floor.in_cells(one.to(other))];
        let last =
            floor.span_at(cell, one.height).and_then(|it| floor.spans_along(it, line).last());
        last.is_some_and(|(span, _)| is_level(span.height()))
    }
}

/// A direction from one body to another on the very same point, opposite to the one back.
pub(super) fn scatter(from: Slot, to: Slot) -> Vec2 {
    let pair = u64::from(from.min(to).0) << 32 | u64::from(from.max(to).0);
    let hash = (pair ^ pair >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let [x, y] = [hash >> 48, hash >> 32].map(|bits| f32::from(bits as i16) + 0.5);
    let direction = Vec2::new(x, y) * Vec2::new(x, y).length().recip();
    if from < to { direction } else { -direction }
}
