//! What an influence means, defined once for the advisor's far field and the engine's near one.
//!
//! A source at offset `d` pulls with `weight · d · s^(-(decay + 1) / 2)`, where `s` is the squared
//! distance plus the squared softening. Only exactly rounded operations on fixed-width vectors are
//! used, so every SIMD level gives the same bits.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2};

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i32x8};

/// The steepest decay.
pub const MAX_DECAY: f32 = 6.0;
/// The greatest weight of either sign.
pub const MAX_WEIGHT: f32 = 1e6;

/// How a source pulls on a subject.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Falloff {
    /// The strength at one metre. Negative repels.
    pub weight: f32,
    /// The strength falls as `distance^-decay`.
    pub decay: f32,
}

impl Falloff {
    /// Whether the weight and the decay are within their limits.
    pub fn is_valid(self) -> bool {
        self.weight.abs() <= MAX_WEIGHT && (0.0..=MAX_DECAY).contains(&self.decay)
    }

    /// Whether square roots and products can raise a distance to this decay.
    pub fn is_whole(self) -> bool {
        [0.0, 1.0, 2.0, 3.0].contains(&self.decay)
    }
}

/// The way to raise distances to their decays, chosen once for a set of falloffs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exponents {
    /// Every falloff [is whole](Falloff::is_whole).
    Whole,
    /// Any decay, at about twice the cost.
    Fractional,
}

impl Exponents {
    /// The cheapest way that serves all of `falloffs`.
    pub fn of(falloffs: impl IntoIterator<Item = Falloff>) -> Self {
        if falloffs.into_iter().all(Falloff::is_whole) { Self::Whole } else { Self::Fractional }
    }

    /// What each source's offset is multiplied by to give its pull. `softened` is `s` above.
    #[inline(always)]
    pub fn gain<S: Simd>(self, weight: f32x8<S>, decay: f32x8<S>, softened: f32x8<S>) -> f32x8<S> {
        match self {
            Self::Whole => {
                let one = f32x8::splat(softened.simd, 1.0);
                let odd = (decay - 2.0).abs().simd_eq(one);
                let low = odd.select(softened, softened.sqrt());
                weight / (low * decay.simd_ge(2.0).select(softened, one))
            }
            Self::Fractional => weight * exp2(log2(softened) * (decay * -0.5 - 0.5)),
        }
    }
}

const MANTISSA_BITS: u32 = f32::MANTISSA_DIGITS - 1;

/// Splits off the exponent, and sums the series of `atanh` for the rest, which lies near 1.
#[inline(always)]
fn log2<S: Simd>(value: f32x8<S>) -> f32x8<S> {
    let bits: i32x8<S> = value.bitcast();
    let exponent = (bits - FRAC_1_SQRT_2.to_bits() as i32) >> MANTISSA_BITS;
    let rest: f32x8<S> = (bits - (exponent << MANTISSA_BITS)).bitcast();
    let t = (rest - 1.0) / (rest + 1.0);
    let square = t * t;
    let series = ((square * (1.0 / 7.0) + 1.0 / 5.0) * square + 1.0 / 3.0) * square + 1.0;
    exponent.to_float::<f32x8<S>>() + series * t * (2.0 / LN_2)
}

/// Sums the series of `exp` for the fraction, and adds the whole part to the exponent.
#[inline(always)]
fn exp2<S: Simd>(power: f32x8<S>) -> f32x8<S> {
    // Adding this rounds to a whole number, and leaves that number in the low bits.
    const ROUNDER: f32 = (3 << (MANTISSA_BITS - 1)) as f32;
    let shifted = power + ROUNDER;
    let x = (power - (shifted - ROUNDER)) * LN_2;
    let square = x * x;
    let high = square * (1.0 / 720.0) + (x * (1.0 / 120.0) + 1.0 / 24.0);
    let series = (high * square + (x * (1.0 / 6.0) + 0.5)) * square + (x + 1.0);
    (series.bitcast::<i32x8<S>>() + (shifted.bitcast::<i32x8<S>>() << MANTISSA_BITS)).bitcast()
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};
    use proptest::prelude::*;

    use super::*;

    fn relative_error(exponents: Exponents, decay: f32, softened: f32) -> f64 {
        let got = dispatch!(Level::new(), simd => {
            let [weight, decay, softened] = [-3.0, decay, softened].map(|x| f32x8::splat(simd, x));
            exponents.gain(weight, decay, softened)[0]
        });
        let want = -3.0 * libm::pow(softened.into(), -(f64::from(decay) + 1.0) / 2.0);
        (f64::from(got) / want - 1.0).abs()
    }

    proptest! {
        #[test]
        fn gains_match_a_power_taken_in_double_precision(
            decay in 0.0..=MAX_DECAY,
            whole in 0u8..=3,
            doublings in -13.0f32..19.0,
        ) {
            let softened = libm::exp2f(doublings);
            prop_assert!(relative_error(Exponents::Fractional, decay, softened) < 1e-5);
            prop_assert!(relative_error(Exponents::Whole, whole.into(), softened) < 1e-6);
        }
    }
}
