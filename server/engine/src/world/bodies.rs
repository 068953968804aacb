//! Every entity, in slots that do not move while it lives.
//!
//! The arrays are split by who reads them at random: eight bytes of [`Spot`] for each near source
//! and neighbour, the rest only now and then.

use npcgrid_protocol::field::Drift;
use rustc_hash::FxHashMap;

use super::regions::RegionId;
use crate::clock::Stamp;
use crate::point::Point;
use crate::position::{Layer, Position, STEP_METRES, Spot};
use crate::rules::{Appearance, Kind};
use crate::slot::{BySlot, Slot};

/// What the game has said about an entity.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Body {
    pub(crate) id: u64,
    pub(crate) position: Position,
    pub(crate) tags: u64,
    /// The tick in which it spawned or last jumped. Older glimpses do not show where it is.
    pub(crate) since_tick: u64,
    pub(crate) kind: Kind,
    pub(crate) life: Life,
    /// Whether it has no health left.
    pub(crate) is_fallen: bool,
    /// Whether the game last gave its position with three numbers.
    pub(crate) has_height: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Life {
    Alive,
    /// Despawned by the batch that is being checked.
    Doomed,
    Gone,
}

impl Body {
    const VACANT: Self = Self {
        id: 0,
        position: Position::ORIGIN,
        tags: 0,
        since_tick: u64::MAX,
        kind: Kind::FIRST,
        life: Life::Gone,
        is_fallen: false,
        has_height: false,
    };

    #[inline]
    pub(crate) fn is_alive(&self) -> bool {
        self.life == Life::Alive
    }

    /// Whether it is still there to be fought by an NPC on `layer`.
    #[inline]
    pub(crate) fn stands_on(&self, layer: Layer) -> bool {
        self.is_alive() && !self.is_fallen && self.position.layer == layer
    }

    #[inline]
    pub(crate) fn appearance(&self) -> Appearance {
        Appearance { kind: self.kind, tags: self.tags }
    }
}

/// An entity, for as long as it neither despawns nor jumps. It is for those who look too seldom to
/// keep a bare slot. The default is nobody.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct EntityRef {
    pub(crate) slot: Slot,
    since_tick: u32,
}

impl EntityRef {
    #[inline]
    pub(crate) fn to(bodies: &Bodies, slot: Slot) -> Self {
        Self { slot, since_tick: bodies.all[slot].since_tick as u32 }
    }

    #[inline]
    pub(crate) fn body(self, bodies: &Bodies) -> Option<&Body> {
        let body = &bodies.all[self.slot];
        (body.is_alive() && body.since_tick as u32 == self.since_tick).then_some(body)
    }
}

/// What sorting into regions needs to know about an entity.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Mark {
    pub(crate) region: RegionId,
    /// Its index among the NPCs, if it is one.
    pub(crate) npc: u32,
    pub(crate) reported: Stamp,
    pub(crate) drift: Drift,
    pub(crate) kind: Kind,
}

impl Mark {
    /// Games leave out what has not moved, and may report players less often than they tick.
    const DRIFT_LIFETIME_SECONDS: f32 = 0.25;

    #[inline]
    pub(crate) fn drift_at(&self, now: Stamp) -> Drift {
        let recent = now.seconds_since(self.reported) <= Self::DRIFT_LIFETIME_SECONDS;
        if recent { self.drift } else { Drift::default() }
    }
}

/// Turns moves into drifts. Most entities were last reported together, so it seldom divides.
#[derive(Debug)]
pub(super) struct DriftEstimator {
    now: Stamp,
    since: Stamp,
    /// A drift's steps for each step moved since then, in [`Self::ONE`]ths.
    rate: i64,
}

impl DriftEstimator {
    const ONE: i64 = 1 << 18;

    pub(super) fn new(now: Stamp) -> Self {
        Self { now, since: now, rate: 0 }
    }

    /// The drift of an entity that has moved by `steps`, unless no time has passed.
    #[inline]
    pub(super) fn drift(&mut self, steps: [i64; 2], since: Stamp) -> Option<Drift> {
        if since == self.now {
            return None;
        }
        if since != self.since {
            let rate = Drift::STEPS_PER_UNIT * STEP_METRES / self.now.seconds_since(since);
            (self.since, self.rate) = (since, (rate * Self::ONE as f32).ceil() as i64);
        }
        let drift = |steps: i64| (steps * self.rate / Self::ONE).clamp(-128, 127) as i8;
        Some(Drift::from_steps(steps.map(drift)))
    }
}

#[derive(Debug)]
pub(crate) struct Bodies {
    pub(crate) all: BySlot<Body>,
    pub(crate) spots: BySlot<Spot>,
    pub(crate) marks: BySlot<Mark>,
    /// Where the game has each, to the last bit.
    pub(super) points: BySlot<Point>,
    slots: FxHashMap<u64, Slot>,
    resting: Vec<Slot>,
    free: Vec<Slot>,
}

impl Default for Bodies {
    fn default() -> Self {
        Self {
            all: BySlot(vec![Body::VACANT]),
            spots: BySlot(vec![Spot::default()]),
            marks: BySlot(vec![Mark::default()]),
            points: BySlot(vec![[0.0; 2].into()]),
            slots: FxHashMap::default(),
            resting: Vec::new(),
            free: Vec::new(),
        }
    }
}

impl Bodies {
    /// How many entities there are.
    pub(crate) fn len(&self) -> usize {
        self.slots.len()
    }

    /// How many slots there are, used or not.
    pub(crate) fn slot_count(&self) -> usize {
        self.all.0.len()
    }

    #[inline]
    pub(crate) fn slot_of(&self, id: u64) -> Option<Slot> {
        self.slots.get(&id).copied()
    }

    pub(super) fn reserve(&mut self, more: usize) {
        self.slots.reserve(more);
        let more = more.saturating_sub(self.free.len());
        self.all.0.reserve(more);
        self.spots.0.reserve(more);
        self.marks.0.reserve(more);
        self.points.0.reserve(more);
    }

    pub(super) fn insert(&mut self, body: Body, mark: Mark, point: Point) -> Slot {
        let slot = self.free.pop().unwrap_or_else(|| {
            self.all.0.push(Body::VACANT);
            self.spots.0.push(Spot::default());
            self.marks.0.push(Mark::default());
            self.points.0.push(point);
            Slot(self.slot_count() as u32 - 1)
        });
        (self.all[slot], self.marks[slot], self.points[slot]) = (body, mark, point);
        self.spots[slot] = Spot::new(body.position);
        self.slots.insert(body.id, slot);
        slot
    }

    /// Frees a slot, and moves its spot so far off that all who linked it see that it is gone.
    pub(super) fn remove(&mut self, slot: Slot) {
        self.slots.remove(&self.all[slot].id);
        (self.all[slot], self.marks[slot]) = (Body::VACANT, Mark::default());
        self.spots[slot] = self.spots[slot].antipode();
        self.resting.push(slot);
    }

    pub(crate) fn end_tick(&mut self) {
        self.free.append(&mut self.resting);
    }
}
