//! Sources laid out in columns, eight to a vector.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, u32x8};
use npcgrid_protocol::falloff::Falloff;
use npcgrid_protocol::field::{NO_SOURCE, Region};
use npcgrid_protocol::{MAX_GLIMPSE_BYTES, Vec2};

pub(super) const LANES: usize = 8;
/// No record that adds a source is under seven bytes, and a last vector may be written past them.
pub(super) const CAPACITY: usize = MAX_GLIMPSE_BYTES / 7 + 2 * LANES;
/// Where the lanes after the last source stand: out of everyone's sight, and off every centre.
const NOWHERE: f32 = 2048.0;

/// A list of sources in rising order of their numbers. Centroids are numbered after the region's
/// sources. A source is left out of a sum by giving it no weight.
#[derive(Debug)]
pub(super) struct Sources {
    len: usize,
    x: Vec<f32>,
    y: Vec<f32>,
    weight: Vec<f32>,
    decay: Vec<f32>,
    number: Vec<u32>,
}

/// Eight sources.
#[derive(Clone, Copy)]
pub(super) struct Lanes<S: Simd> {
    pub(super) x: f32x8<S>,
    pub(super) y: f32x8<S>,
    pub(super) weight: f32x8<S>,
    pub(super) decay: f32x8<S>,
    pub(super) number: u32x8<S>,
}

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    pub(super) fn distance_squared(&self) -> f32x8<S> {
        self.x * self.x + self.y * self.y
    }
}

impl Default for Sources {
    fn default() -> Self {
        let column = || vec![0.0; CAPACITY];
        let number = vec![0; CAPACITY];
        Self { len: 0, x: column(), y: column(), weight: column(), decay: column(), number }
    }
}

impl Sources {
    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// The first lane of each vector.
    #[inline(always)]
    pub(super) fn vectors(&self) -> impl Iterator<Item = usize> + use<> {
        (0..self.len.div_ceil(LANES)).map(|vector| vector * LANES)
    }

    #[inline(always)]
    pub(super) fn lanes<S: Simd>(&self, simd: S, first: usize) -> Lanes<S> {
        let range = first..first + LANES;
        Lanes {
            x: f32x8::from_slice(simd, &self.x[range.clone()]),
            y: f32x8::from_slice(simd, &self.y[range.clone()]),
            weight: f32x8::from_slice(simd, &self.weight[range.clone()]),
            decay: f32x8::from_slice(simd, &self.decay[range.clone()]),
            number: u32x8::from_slice(simd, &self.number[range]),
        }
    }

    /// Becomes all that pulls on `profile`, carried on for `carry_seconds`.
    pub(super) fn load(&mut self, region: &Region, profile: u8, carry_seconds: f32) {
        let sources = region.sources.iter().map(|source| {
            let ahead = source.place.offset() + source.drift.velocity() * carry_seconds;
            (ahead, region.falloff(profile, source.class))
        });
        let centroids = region.centroids.iter().map(|centroid| {
            let falloff = region.falloff(profile, centroid.class);
            let weight = falloff.weight * f32::from(centroid.count.get());
            (centroid.place.offset(), Falloff { weight, ..falloff })
        });
        self.len = 0;
        for (number, (place, falloff)) in (0..).zip(sources.chain(centroids)) {
            self.set(self.len, place, falloff, number);
            self.len += usize::from(falloff.weight != 0.0);
        }
        self.pad();
    }

    /// Becomes those of `all` within `range` of `centre`, placed relative to it.
    #[inline(always)]
    pub(super) fn select<S: Simd>(&mut self, simd: S, all: &Self, centre: Vec2, range: f32) {
        let mut len = 0;
        for first in all.vectors() {
            let lanes = all.lanes(simd, first);
            let lanes = Lanes { x: lanes.x - centre.x, y: lanes.y - centre.y, ..lanes };
            let kept = lanes.distance_squared().simd_le(range * range);
            let to = len..len + LANES;
            lanes.x.compress(kept).store_slice(&mut self.x[to.clone()]);
            lanes.y.compress(kept).store_slice(&mut self.y[to.clone()]);
            lanes.weight.compress(kept).store_slice(&mut self.weight[to.clone()]);
            lanes.decay.compress(kept).store_slice(&mut self.decay[to.clone()]);
            lanes.number.compress(kept).store_slice(&mut self.number[to]);
            len += kept.to_bitmask().count_ones() as usize;
        }
        self.len = len;
        self.pad();
    }

    /// Adds a source that has no number.
    pub(super) fn push(&mut self, offset: Vec2, falloff: Falloff) {
        self.set(self.len, offset, falloff, NO_SOURCE.into());
        self.len += 1;
        self.pad();
    }

    /// Asks of each source that is not silent, by its number, whether it `is_seen`.
    #[inline]
    pub(super) fn silence_unless(&mut self, mut is_seen: impl FnMut(usize) -> bool) {
        for (weight, &number) in self.weight[..self.len].iter_mut().zip(&self.number) {
            if *weight != 0.0 && !is_seen(number as usize) {
                *weight = 0.0;
            }
        }
    }

    #[inline]
    pub(super) fn silence_number(&mut self, number: u16) {
        if number != NO_SOURCE
            && let Ok(lane) = self.number[..self.len].binary_search(&number.into())
        {
            self.weight[lane] = 0.0;
        }
    }

    #[inline(always)]
    pub(super) fn silence_beyond<S: Simd>(&mut self, simd: S, range: f32) {
        for first in self.vectors() {
            let lanes = self.lanes(simd, first);
            let within = lanes.distance_squared().simd_le(range * range);
            let weight = within.select(lanes.weight, f32x8::splat(simd, 0.0));
            weight.store_slice(&mut self.weight[first..first + LANES]);
        }
    }

    #[inline]
    fn set(&mut self, lane: usize, place: Vec2, falloff: Falloff, number: u32) {
        (self.x[lane], self.y[lane]) = (place.x, place.y);
        (self.weight[lane], self.decay[lane], self.number[lane]) =
            (falloff.weight, falloff.decay, number);
    }

    /// Fills the last vector, so that nothing left by an earlier job can reach a sum.
    #[inline]
    fn pad(&mut self) {
        let tail = self.len..self.len + LANES;
        self.x[tail.clone()].fill(NOWHERE);
        self.y[tail.clone()].fill(NOWHERE);
        self.weight[tail.clone()].fill(0.0);
        self.decay[tail.clone()].fill(0.0);
        self.number[tail].fill(NO_SOURCE.into());
    }
}
