//! The answer to a field job.

use std::ops::{Add, Mul};

use zerocopy::little_endian::{F32, U16};
use zerocopy::{FromBytes, IntoBytes};

use super::{NEAR_SOURCES, Place, is_source_or_none};
use crate::Vec2;
use crate::wire::{WireError, records, require};

records! {
    /// The answer for one subject.
    pub struct FieldAdvice {
        /// Where the subject is expected to be when the advice is used.
        pub centre: Place,
        /// How far from the centre the polynomial holds, in 64ths of a metre.
        pub radius: U16,
        /// The far field about the centre, as a [`Polynomial`].
        pub terms: [F32; 9],
        /// The sources left out of the far field, strongest first, then [`NO_SOURCE`](super::NO_SOURCE).
        pub near: [U16; NEAR_SOURCES],
    }
}

impl FieldAdvice {
    /// No honest term comes near this, and no sum of such terms can overflow.
    pub const MAX_TERM: f32 = 1e12;

    /// Reads the advice for a job of `subjects` subjects.
    pub fn all(advice: &[u8], subjects: usize) -> Result<&[Self], WireError> {
        <[Self]>::ref_from_bytes_with_elems(advice, subjects)
            .map_err(|_| WireError::Invalid("the advice is not one answer for each subject"))
    }

    /// Checks an answer from a region of `sources` sources.
    #[inline]
    pub fn check(&self, sources: usize) -> Result<(), WireError> {
        let bounded = self.terms.iter().all(|term| term.get().abs() <= Self::MAX_TERM);
        require(bounded, "a coefficient is too large or not a number")?;
        let known = self.near.iter().all(|&source| is_source_or_none(source, sources));
        require(known, "a near source is not in the glimpse")
    }

    /// Appends the answer to a job's advice.
    pub fn write(&self, advice: &mut Vec<u8>) {
        advice.extend_from_slice(self.as_bytes());
    }
}

/// A field to second order about a point.
///
/// The field is the gradient of a potential, so its twelve coefficients are nine derivatives of
/// that potential: `x, y, xx, xy, yy, xxx, xxy, xyy, yyy`.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Polynomial(pub [f32; 9]);

impl Polynomial {
    /// The field at `offset` from the point of expansion.
    #[inline]
    pub fn at(&self, offset: Vec2) -> Vec2 {
        let [x, y] = Self::evaluate(self.0, [offset.x, offset.y]);
        Vec2::new(x, y)
    }

    /// The same for any kind of number, such as a SIMD vector of them.
    #[inline(always)]
    pub fn evaluate<T>(terms: [T; 9], [across, down]: [T; 2]) -> [T; 2]
    where
        T: Copy + Add<Output = T> + Mul<Output = T> + Mul<f32, Output = T>,
    {
        let [x, y, xx, xy, yy, xxx, xxy, xyy, yyy] = terms;
        let (half_across, half_down) = (across * 0.5, down * 0.5);
        // The Hessian halfway along the offset carries both the first and the second order.
        let xx = xx + xxx * half_across + xxy * half_down;
        let xy = xy + xxy * half_across + xyy * half_down;
        let yy = yy + xyy * half_across + yyy * half_down;
        [x + xx * across + xy * down, y + xy * across + yy * down]
    }
}
