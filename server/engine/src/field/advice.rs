//! One NPC's field advice, and the pull that it gives on each tick.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i32x8, u32x8};
use npcgrid_protocol::field::{NEAR_SOURCES, Polynomial};
use npcgrid_protocol::law::Law;
use npcgrid_protocol::{JobId, Origin, Vec2};

use crate::clock::Stamp;
use crate::position::Spot;
use crate::rulebook::Rulebook;
use crate::world::{BySlot, Slot};

/// A near source this far off has despawned or changed layer.
const GONE_METRES: f32 = 2000.0;

/// A law in 32 bits: the weight as a float, with the decay in its ten lowest bits.
mod packed {
    use super::Law;

    pub(super) const DECAY_MASK: u32 = 0x3ff;
    pub(super) const STEPS_PER_DECAY: f32 = 128.0;

    #[inline]
    pub(super) fn law(Law { weight, decay }: Law) -> u32 {
        let rounded = (weight.to_bits() + DECAY_MASK / 2) & !DECAY_MASK;
        rounded | (decay * STEPS_PER_DECAY + 0.5) as u32
    }
}

/// Two cache lines, which the tick reads in order and an answer overwrites whole.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C, align(64))]
pub(crate) struct Advice {
    near: [u32; NEAR_SOURCES],
    laws: [u32; NEAR_SOURCES],
    pub(super) centre: Spot,
    pub(crate) job: JobId,
    pub(super) far: Polynomial,
    pub(super) radius_metres: f32,
    /// When its glimpse was taken.
    pub(crate) taken: Stamp,
    /// Who computed it, or nobody if there is none.
    pub(crate) origin: Option<Origin>,
    /// Whether the goal's pull is already in the polynomial.
    pub(crate) includes_goal: bool,
}

const _: () = assert!(size_of::<Advice>() == 128);

impl Advice {
    #[inline]
    pub(super) fn link(&mut self, lane: usize, source: Slot, law: Law) {
        (self.near[lane], self.laws[lane]) = (source.0, packed::law(law));
    }

    pub(crate) fn near(&self) -> impl Iterator<Item = Slot> {
        self.near.into_iter().filter_map(|slot| Slot(slot).some())
    }

    /// Gives each near source its law afresh.
    pub(crate) fn reweigh(&mut self, law: impl Fn(Slot) -> Law) {
        for lane in 0..NEAR_SOURCES {
            if let Some(source) = Slot(self.near[lane]).some() {
                self.link(lane, source, law(source));
            }
        }
    }

    /// The pull of the near sources in sight where they are now, but for the special ones.
    #[inline(always)]
    pub(crate) fn near_pull<S: Simd>(
        &self,
        simd: S,
        rulebook: &Rulebook,
        spots: &BySlot<Spot>,
        Observer { spot, sight, special }: Observer,
    ) -> NearPull {
        let [x, y] = spots.offsets(simd, spot, &self.near);
        let (near, laws) = (u32x8::load_array(simd, self.near), u32x8::load_array(simd, self.laws));
        let weight: f32x8<S> = (laws & !packed::DECAY_MASK).bitcast();
        let steps: f32x8<S> = (laws & packed::DECAY_MASK).bitcast::<i32x8<S>>().to_float();
        let decay = steps * packed::STEPS_PER_DECAY.recip();

        let softening = rulebook.navigation.softening_metres;
        let distance_squared = x * x + y * y;
        let gain = rulebook.falloff.gain(weight, decay, distance_squared + softening * softening);
        let counts = distance_squared.simd_le(sight * sight)
            & near.simd_ne(special[0].0)
            & near.simd_ne(special[1].0);
        let gain = counts.select(gain, f32x8::splat(simd, 0.0));
        let gone = distance_squared.simd_gt(GONE_METRES * GONE_METRES) & near.simd_ne(0);
        NearPull {
            pull: Vec2::new((x * gain).reduce_sum(), (y * gain).reduce_sum()),
            is_felt: (gain * distance_squared).simd_ne(0.0).any_true(),
            gone: Gone(gone.to_bitmask() as u8),
        }
    }

    /// Lets go of sources that are gone, before their slots can be reused.
    #[inline]
    pub(crate) fn unlink(&mut self, Gone(mut lanes): Gone) {
        while lanes != 0 {
            self.link(lanes.trailing_zeros() as usize, Slot::NOBODY, Law::default());
            lanes &= lanes - 1;
        }
    }

    /// The pull of the far sources, and whether `spot` is outside the radius in which it holds.
    /// Out there the polynomial is read at the nearest point that is inside.
    #[inline]
    pub(crate) fn far_pull(&self, spot: Spot) -> (Vec2, bool) {
        let offset = self.centre.to(spot);
        let strayed = offset.length_squared() > self.radius_metres * self.radius_metres;
        (self.far.at(offset.at_most(self.radius_metres)), strayed)
    }
}

/// An NPC as it feels the field.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Observer {
    pub(crate) spot: Spot,
    pub(crate) sight: f32,
    /// Its goal and its attacker.
    pub(crate) special: [Slot; 2],
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct NearPull {
    pub(crate) pull: Vec2,
    /// Whether any one source pulls, though the sum may be nothing.
    pub(crate) is_felt: bool,
    pub(crate) gone: Gone,
}

/// The lanes of the near sources that no longer exist.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Gone(u8);
