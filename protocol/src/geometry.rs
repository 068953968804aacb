//! Plane geometry from exactly rounded operations only, so that every platform agrees.

use std::ops::{Add, AddAssign, Mul, Neg, Sub, SubAssign};

use serde::{Deserialize, Serialize};

/// A short displacement, a velocity or a pull. Never a world position: `f32` is too coarse.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Vec2 {
    /// Along a map's rows.
    pub x: f32,
    /// Along a map's columns.
    pub y: f32,
}

impl Vec2 {
    /// No displacement.
    pub const ZERO: Self = Self::new(0.0, 0.0);

    /// A vector from its components.
    #[inline]
    pub const fn new(x: f32, y: f32) -> Self {
        Self { x, y }
    }

    /// The dot product.
    #[inline]
    pub fn dot(self, other: Self) -> f32 {
        self.x * other.x + self.y * other.y
    }

    /// Positive when `other` lies on the [`perpendicular`](Self::perpendicular) side.
    #[inline]
    pub fn cross(self, other: Self) -> f32 {
        self.x * other.y - self.y * other.x
    }

    /// The squared length.
    #[inline]
    pub fn length_squared(self) -> f32 {
        self.dot(self)
    }

    /// The length.
    #[inline]
    pub fn length(self) -> f32 {
        self.length_squared().sqrt()
    }

    /// A quarter turn, from x towards y.
    #[inline]
    pub fn perpendicular(self) -> Self {
        Self::new(-self.y, self.x)
    }

    /// The unit vector, unless the squared length is zero, tiny or not finite.
    #[inline]
    pub fn direction(self) -> Option<Self> {
        let squared = self.length_squared();
        (f32::MIN_POSITIVE..f32::INFINITY).contains(&squared).then(|| self * squared.sqrt().recip())
    }

    /// The same direction, shortened to `length` if it is longer.
    #[inline]
    pub fn at_most(self, length: f32) -> Self {
        let squared = self.length_squared();
        if squared > length * length { self * (length / squared.sqrt()) } else { self }
    }
}

impl Add for Vec2 {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Vec2 {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y)
    }
}

impl Mul<f32> for Vec2 {
    type Output = Self;
    #[inline]
    fn mul(self, factor: f32) -> Self {
        Self::new(self.x * factor, self.y * factor)
    }
}

impl Neg for Vec2 {
    type Output = Self;
    #[inline]
    fn neg(self) -> Self {
        Self::new(-self.x, -self.y)
    }
}

impl AddAssign for Vec2 {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Vec2 {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

/// The terrain square from `(x, y)` to `(x + 1, y + 1)`.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Cell {
    /// The column.
    pub x: i32,
    /// The row.
    pub y: i32,
}

impl Cell {
    /// A cell from its column and row.
    #[inline]
    pub const fn new(x: i32, y: i32) -> Self {
        Self { x, y }
    }

    /// The cell that holds `point`, which counts from the least corner of cell zero.
    #[inline]
    pub fn holding(point: Vec2) -> Self {
        Self::new(floor(point.x), floor(point.y))
    }

    /// The cell `dx` columns and `dy` rows on.
    #[inline]
    pub const fn shifted(self, dx: i32, dy: i32) -> Self {
        Self::new(self.x + dx, self.y + dy)
    }
}

/// The whole number at or below `value`, which must be within the range of the result.
///
/// `f64::floor` is a library call on baseline x86-64, and a cast pays for saturating.
#[inline]
pub fn floor_wide(value: f64) -> i64 {
    // Adding this rounds what is under 2^51 to a whole number, and leaves that in the low bits.
    const ROUNDER: f64 = (3u64 << 51) as f64;
    let shifted = value + ROUNDER;
    let rounded = shifted.to_bits().wrapping_sub(ROUNDER.to_bits()) as i64;
    rounded.wrapping_sub(i64::from(shifted - ROUNDER > value))
}

/// The same for a column or a row.
#[inline]
pub fn floor(value: f32) -> i32 {
    floor_wide(value.into()) as i32
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_floor_is_the_standard_library_s(wide in -2e12f64..2e12, halves in -2000i16..2000) {
            prop_assert_eq!(floor_wide(wide), wide.floor() as i64);
            let half = f32::from(halves) / 2.0;
            for value in [half.next_down(), half, half.next_up()] {
                prop_assert_eq!(floor(value), value.floor() as i32);
            }
        }
    }
}
