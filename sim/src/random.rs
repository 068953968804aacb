//! Seeded random numbers that are the same on every platform and with every library version.

use std::f64::consts::TAU;
use std::ops::Range;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

/// A stream of random numbers.
///
/// Only raw ChaCha output is promised to stay the same, so the distributions are our own.
#[derive(Debug, Clone)]
pub struct Random(ChaCha8Rng);

impl Random {
    /// The stream that `seed` names.
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    /// A seed for another stream.
    pub fn seed(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// A stream of its own, so that what one part of a run draws cannot shift another's numbers.
    pub fn fork(&mut self) -> Self {
        Self::new(self.seed())
    }

    /// A number drawn evenly from `range`.
    pub fn between(&mut self, range: Range<f64>) -> f64 {
        let unit = (self.0.next_u64() >> 11) as f64 / (1u64 << 53) as f64;
        range.start + unit * (range.end - range.start)
    }

    /// True with the given probability.
    pub fn chance(&mut self, probability: f64) -> bool {
        self.between(0.0..1.0) < probability
    }

    /// A whole number drawn evenly from `0..count`, or 0 if that is empty.
    pub fn below(&mut self, count: usize) -> usize {
        ((u128::from(self.0.next_u64()) * count as u128) >> 64) as usize
    }

    /// One of `items`.
    ///
    /// # Panics
    /// If there are none.
    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }

    /// A unit vector in any direction.
    pub fn direction(&mut self) -> [f64; 2] {
        let (sine, cosine) = libm::sincos(self.between(0.0..TAU));
        [cosine, sine]
    }

    /// The wait for an event that is as likely at any moment, and takes `mean` on average.
    pub fn exponential(&mut self, mean: f64) -> f64 {
        -mean * libm::log1p(-self.between(0.0..1.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mean_of(mut draw: impl FnMut(&mut Random) -> f64) -> f64 {
        let mut random = Random::new(1);
        (0..40_000).map(|_| draw(&mut random)).sum::<f64>() / 40_000.0
    }

    #[test]
    fn each_distribution_has_its_mean() {
        assert!((mean_of(|random| random.between(2.0..4.0)) - 3.0).abs() < 0.02);
        assert!((mean_of(|random| f64::from(random.chance(0.2))) - 0.2).abs() < 0.01);
        assert!((mean_of(|random| random.below(10) as f64) - 4.5).abs() < 0.05);
        assert!((mean_of(|random| random.exponential(2.0)) - 2.0).abs() < 0.05);
        assert!(mean_of(|random| random.direction()[1]).abs() < 0.02);
    }
}
