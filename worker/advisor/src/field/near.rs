//! Which sources a polynomial would get most wrong: those that could pull hardest anywhere the
//! subject might stray to.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, u32x8};
use npcgrid_protocol::field::{NEAR_SOURCES, NO_SOURCE};

use super::Scene;
use super::sources::{LANES, Sources};

/// The low bits of a key hold the source's number, which also breaks ties.
const NUMBER_MASK: u32 = 0x7ff;
const _: () = assert!(npcgrid_protocol::MAX_GLIMPSE_BYTES / 7 <= NUMBER_MASK as usize);
/// However far a subject might stray, ranking past this would only blur the nearest sources.
pub(super) const MAX_STRAY_METRES: f32 = 24.0;

/// How far the subject and a source may end up from where they are expected.
pub(super) fn stray_metres(speed: f32, lead_seconds: f32) -> f32 {
    (speed * lead_seconds).min(MAX_STRAY_METRES)
}

/// Scratch memory for choosing near sources.
#[derive(Debug, Default)]
pub(super) struct Ranking {
    /// Positive floats order as their bits do, so one integer holds a strength and its owner.
    keys: Vec<[u32; LANES]>,
}

impl Ranking {
    /// The numbers of the strongest sources in `seen`, after those of `special` that are there.
    #[inline(always)]
    pub(super) fn strongest<S: Simd>(
        &mut self,
        simd: S,
        scene: &Scene,
        seen: &Sources,
        stray: f32,
        special: [u16; 2],
    ) -> [u16; NEAR_SOURCES] {
        let none = u32x8::splat(simd, 0);
        // Sources that the subject could walk right up to still rank by their distance.
        let floor = 0.25 * stray * stray + scene.softening_squared;
        self.keys.clear();
        for first in seen.vectors() {
            let lanes = seen.lanes(simd, first);
            let closest = lanes.distance_squared().sqrt() - 0.5 * stray;
            let closest = closest.simd_gt(0.0).select(closest, f32x8::splat(simd, 0.0));
            let softened = closest * closest + floor;
            let gain = scene.exponents.gain(lanes.weight.abs(), lanes.decay, softened);
            let pinned = lanes.number.simd_eq(u32::from(special[0]))
                | lanes.number.simd_eq(u32::from(special[1]));
            let strength = pinned.select(f32x8::splat(simd, f32::MAX), gain * softened.sqrt());
            let key = (strength.bitcast::<u32x8<S>>() & !NUMBER_MASK) | lanes.number;
            let single = lanes.number.simd_lt(scene.region.sources.len() as u32);
            self.keys.push((single & lanes.weight.simd_ne(0.0)).select(key, none).to_array());
        }

        let mut near = [NO_SOURCE; NEAR_SOURCES];
        let mut ceiling = u32::MAX;
        for source in &mut near {
            let mut best = none;
            for &keys in &self.keys {
                let keys = u32x8::load_array(simd, keys);
                best = best.max(keys.simd_lt(ceiling).select(keys, none));
            }
            ceiling = best.reduce_max();
            if ceiling == 0 {
                break;
            }
            *source = (ceiling & NUMBER_MASK) as u16;
        }
        near
    }
}
