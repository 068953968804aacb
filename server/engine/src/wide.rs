//! Eight points or vectors at a time, one in each SIMD lane.

use std::ops::{Add, Mul, Sub};

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i32x8, mask32x8, u32x8, u64x4};

use crate::columns::LANES;
use crate::position::{STEP_METRES, Spot};
use crate::slot::{BySlot, Slot};

/// Eight [`Spot`]s.
#[derive(Clone, Copy)]
pub(crate) struct Spots<S: Simd> {
    x: i32x8<S>,
    y: i32x8<S>,
}

/// Eight [`Vec2`](npcgrid_protocol::Vec2)s.
#[derive(Clone, Copy)]
pub(crate) struct Vectors<S: Simd> {
    pub(crate) x: f32x8<S>,
    pub(crate) y: f32x8<S>,
}

impl<S: Simd> Spots<S> {
    #[inline(always)]
    pub(crate) fn load(simd: S, [x, y]: [[i32; LANES]; 2]) -> Self {
        Self { x: i32x8::load_array(simd, x), y: i32x8::load_array(simd, y) }
    }

    /// Where the entities in `slots` are.
    #[inline(always)]
    pub(crate) fn of(simd: S, spots: &BySlot<Spot>, slots: &[Slot; LANES]) -> Self {
        let spots = spots.0.as_slice();
        let [x, y] = gather_pairs(
            simd,
            #[inline(always)]
            |lane| {
                let Spot { x, y } = spots[slots[lane].0 as usize];
                [x as u32, y as u32]
            },
        );
        Self { x: x.bitcast(), y: y.bitcast() }
    }

    /// These, counted from `origin` in the lanes of `mask`.
    #[inline(always)]
    pub(crate) fn relative_where(self, mask: mask32x8<S>, origin: Self) -> Self {
        Self {
            x: mask.select(self.x + origin.x, self.x),
            y: mask.select(self.y + origin.y, self.y),
        }
    }

    /// The displacements from here to `other`.
    #[inline(always)]
    pub(crate) fn to(self, other: Self) -> Vectors<S> {
        Vectors { x: (other.x - self.x).to_float(), y: (other.y - self.y).to_float() }
            * f32x8::splat(self.x.simd, STEP_METRES)
    }
}

impl<S: Simd> Vectors<S> {
    #[inline(always)]
    pub(crate) fn load(simd: S, [x, y]: [[f32; LANES]; 2]) -> Self {
        Self { x: f32x8::load_array(simd, x), y: f32x8::load_array(simd, y) }
    }

    #[inline(always)]
    pub(crate) fn zero(simd: S) -> Self {
        Self::load(simd, Default::default())
    }

    #[inline(always)]
    pub(crate) fn to_arrays(self) -> [[f32; LANES]; 2] {
        [self.x.to_array(), self.y.to_array()]
    }

    #[inline(always)]
    pub(crate) fn dot(self, other: Self) -> f32x8<S> {
        self.x * other.x + self.y * other.y
    }

    #[inline(always)]
    pub(crate) fn cross(self, other: Self) -> f32x8<S> {
        self.x * other.y - self.y * other.x
    }

    #[inline(always)]
    pub(crate) fn length_squared(self) -> f32x8<S> {
        self.dot(self)
    }

    #[inline(always)]
    pub(crate) fn perpendicular(self) -> Self {
        Self { x: -self.y, y: self.x }
    }

    /// Shortened where they are longer than `length`.
    #[inline(always)]
    pub(crate) fn at_most(self, length: f32x8<S>) -> Self {
        let squared = self.length_squared();
        (self * (length / squared.sqrt())).where_else(squared.simd_gt(length * length), self)
    }

    /// These in the lanes of `mask`, and `other` in the rest.
    #[inline(always)]
    pub(crate) fn where_else(self, mask: mask32x8<S>, other: Self) -> Self {
        Self { x: mask.select(self.x, other.x), y: mask.select(self.y, other.y) }
    }
}

impl<S: Simd> Add for Vectors<S> {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y }
    }
}

impl<S: Simd> Sub for Vectors<S> {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y }
    }
}

impl<S: Simd> Mul<f32x8<S>> for Vectors<S> {
    type Output = Self;
    #[inline(always)]
    fn mul(self, factor: f32x8<S>) -> Self {
        Self { x: self.x * factor, y: self.y * factor }
    }
}

/// Two numbers for each lane, which lie side by side in memory and so take one load.
#[inline(always)]
pub(crate) fn gather_pairs<S: Simd>(simd: S, pair: impl Fn(usize) -> [u32; 2]) -> [u32x8<S>; 2] {
    let mut pairs = [[0; LANES / 2]; 2];
    for (lane, place) in pairs.as_flattened_mut().iter_mut().enumerate() {
        let [first, second] = pair(lane);
        *place = u64::from(second) << 32 | u64::from(first);
    }
    let low: u32x8<S> = u64x4::load_array(simd, pairs[0]).bitcast();
    let high: u32x8<S> = u64x4::load_array(simd, pairs[1]).bitcast();
    low.deinterleave(high).into()
}

/// The same for floats.
#[inline(always)]
pub(crate) fn gather_floats<S: Simd>(simd: S, pair: impl Fn(usize) -> [f32; 2]) -> [f32x8<S>; 2] {
    let [first, second] = gather_pairs(
        simd,
        #[inline(always)]
        |lane| pair(lane).map(f32::to_bits),
    );
    [first.bitcast(), second.bitcast()]
}

/// A column of anything, as numbers.
#[inline(always)]
pub(crate) fn words<S: Simd, T: Copy + Into<u32>>(simd: S, column: &[T; LANES]) -> u32x8<S> {
    u32x8::from_fn(
        simd,
        #[inline(always)]
        |lane| column[lane].into(),
    )
}

/// The lanes in which a column of flags is set.
#[inline(always)]
pub(crate) fn flags<S: Simd>(simd: S, column: &[bool; LANES]) -> mask32x8<S> {
    words(simd, column).simd_ne(0)
}

/// The numbers of the bits that are set, lowest first.
#[inline]
pub(crate) fn bits(mut set: u8) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        lowest
    })
}
