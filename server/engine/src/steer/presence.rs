//! What each body shows to those round it. It is all from before the pass, so no NPC's order
//! depends on which were steered first.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i32x8, mask32x8, u32x8};
use npcgrid_protocol::field::Drift;

use super::contact::{Rank, Stance};
use crate::columns::LANES;
use crate::executor::Executor;
use crate::rules::Role;
use crate::slot::{BySlot, Slot};
use crate::wide::{Vectors, gather_pairs};
use crate::world::World;

/// The slots that a thread takes at a time.
const PIECE: usize = 8192;

/// The part that eight lanes gather with one load each.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(8))]
pub(super) struct Presence {
    /// The steps of its drift in the two low bytes, and flags above them.
    bits: u32,
    radius: f32,
}

impl Presence {
    const HAS_BODY: u32 = 1 << 16;
    /// It is a player, or cannot move.
    const IS_UNYIELDING: u32 = 1 << 17;
    /// It insists on its way, or gives way to one who does.
    const HAS_RANK: u32 = 1 << 18;
    const IS_STANDING: u32 = 1 << 19;

    #[inline]
    pub(super) fn has_body(self) -> bool {
        self.bits & Self::HAS_BODY != 0
    }

    #[inline]
    pub(super) fn is_unyielding(self) -> bool {
        self.bits & Self::IS_UNYIELDING != 0
    }

    #[inline]
    pub(super) fn radius(self) -> f32 {
        self.radius
    }

    #[inline]
    pub(super) fn drift(self) -> Drift {
        Drift::from_steps([self.bits as i8, (self.bits >> 8) as i8])
    }
}

/// Eight of them.
#[derive(Clone, Copy)]
pub(super) struct WidePresence<S: Simd> {
    bits: u32x8<S>,
    pub(super) radius: f32x8<S>,
}

impl<S: Simd> WidePresence<S> {
    #[inline(always)]
    pub(super) fn of(simd: S, all: &BySlot<Presence>, slots: &[Slot; LANES]) -> Self {
        let all = all.0.as_slice();
        let [bits, radius] = gather_pairs(
            simd,
            #[inline(always)]
            |lane| {
                let Presence { bits, radius } = all[slots[lane].0 as usize];
                [bits, radius.to_bits()]
            },
        );
        Self { bits, radius: radius.bitcast() }
    }

    #[inline(always)]
    pub(super) fn velocity(self) -> Vectors<S> {
        let [x, y]: [i32x8<S>; 2] = [(self.bits << 24).bitcast(), (self.bits << 16).bitcast()];
        let steps = Vectors { x: (x >> 24).to_float(), y: (y >> 24).to_float() };
        steps * f32x8::splat(self.bits.simd, Drift::STEPS_PER_UNIT.recip())
    }

    #[inline(always)]
    pub(super) fn has_body(self) -> mask32x8<S> {
        (self.bits & Presence::HAS_BODY).simd_ne(0)
    }

    #[inline(always)]
    pub(super) fn is_unyielding(self) -> mask32x8<S> {
        (self.bits & Presence::IS_UNYIELDING).simd_ne(0)
    }

    #[inline(always)]
    pub(super) fn has_rank(self) -> mask32x8<S> {
        (self.bits & Presence::HAS_RANK).simd_ne(0)
    }

    #[inline(always)]
    pub(super) fn is_standing(self) -> mask32x8<S> {
        (self.bits & Presence::IS_STANDING).simd_ne(0)
    }
}

#[derive(Debug, Default)]
pub(super) struct Presences {
    pub(super) all: BySlot<Presence>,
    /// Each NPC's, as of when it was last planned.
    pub(super) stances: BySlot<Stance>,
    /// Those that this pass has changed, which the next will see.
    pub(super) new_stances: Vec<(Slot, Stance)>,
}

impl Presences {
    pub(super) fn forget(&mut self, slot: Slot) {
        self.stances.0.get_mut(slot.0 as usize).map(std::mem::take);
    }

    /// Before a pass.
    pub(super) fn refresh(&mut self, executor: &dyn Executor, world: &World) {
        let World { rulebook, bodies, statuses, clock, .. } = world;
        if world.npcs.all.is_empty() {
            return;
        }
        self.all.0.resize(bodies.slot_count(), Presence::default());
        self.stances.0.resize(bodies.slot_count(), Stance::default());
        self.new_stances.reserve(world.npcs.len());
        let stances = &self.stances;
        executor.for_each(self.all.0.chunks_mut(PIECE).enumerate(), |(piece, presences)| {
            for (slot, presence) in ((piece * PIECE) as u32..).map(Slot).zip(presences) {
                let (mark, stance) = (&bodies.marks[slot], &stances[slot]);
                let traits = rulebook.traits(mark.kind);
                let [x, y] = mark.drift_at(clock.stamp).steps().map(|it| u32::from(it as u8));
                let is_unyielding = (traits.role == Role::Player)
                    | (traits.speed * statuses.of(slot).speed_factor == 0.0)
                    | (stance.rank == Rank::UNYIELDING);
                let flag = |flag: u32, is_set: bool| flag * u32::from(is_set);
                let flags = flag(Presence::HAS_BODY, traits.has_body())
                    | flag(Presence::IS_UNYIELDING, is_unyielding)
                    | flag(Presence::HAS_RANK, stance.rank != Rank::NONE)
                    | flag(Presence::IS_STANDING, stance.desired == Drift::default());
                *presence = Presence { bits: flags | y << 8 | x, radius: traits.radius };
            }
        });
    }

    /// After it.
    pub(super) fn commit(&mut self) {
        self.new_stances.drain(..).for_each(|(slot, stance)| self.stances[slot] = stance);
    }
}
