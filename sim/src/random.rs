//! Seeded random numbers that are the same on every platform and with every library version.

use std::f64::consts::TAU;
use std::ops::Range;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde::{Deserialize, Serialize};

/// A stream of random numbers.
///
/// Only raw ChaCha output is promised to stay the same, so the distributions are our own.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Random<B = ChaCha8Rng>(B);

/// A stream in eight bytes, for when each of a million agents needs its own.
pub type SlimRandom = Random<SplitMix>;

/// Where a stream's raw numbers come from.
pub trait Bits {
    /// The next 64.
    fn draw(&mut self) -> u64;
}

impl Bits for ChaCha8Rng {
    fn draw(&mut self) -> u64 {
        self.next_u64()
    }
}

/// The SplitMix64 generator of Steele, Lea and Flood.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SplitMix(u64);

impl Bits for SplitMix {
    fn draw(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        scrambled(self.0)
    }
}

/// A number that looks random, and differs for each `seed`.
pub(crate) fn scrambled(seed: u64) -> u64 {
    let mixed = (seed ^ seed >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ mixed >> 31
}

impl Random {
    /// The stream that `seed` names.
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    /// A stream of its own, so that what one part of a run draws cannot shift another's numbers.
    pub fn fork(&mut self) -> Self {
        Self::new(self.seed())
    }

    /// The same, but small.
    pub fn slim(&mut self) -> SlimRandom {
        Random(SplitMix(self.seed()))
    }
}

impl<B: Bits> Random<B> {
    /// A seed for another stream.
    pub fn seed(&mut self) -> u64 {
        self.0.draw()
    }

    /// A number drawn evenly from `range`.
    pub fn between(&mut self, range: Range<f64>) -> f64 {
        let unit = (self.0.draw() >> 11) as f64 / (1u64 << 53) as f64;
        range.start + unit * (range.end - range.start)
    }

    /// True with the given probability.
    pub fn chance(&mut self, probability: f64) -> bool {
        self.between(0.0..1.0) < probability
    }

    /// A whole number drawn evenly from `0..count`, or 0 if that is empty.
    pub fn below(&mut self, count: usize) -> usize {
        ((u128::from(self.0.draw()) * count as u128) >> 64) as usize
    }

    /// One of `items`.
    ///
    /// # Panics
    /// If there are none.
    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }

    /// An index into `weights`, drawn in proportion to them, unless all are zero.
    pub fn weighted(&mut self, weights: &[f64]) -> Option<usize> {
        let (mut left, mut drawn) = (self.between(0.0..weights.iter().sum()), None);
        for (index, weight) in weights.iter().enumerate().filter(|it| *it.1 > 0.0) {
            (left, drawn) = (left - weight, Some(index));
            if left < 0.0 {
                break;
            }
        }
        drawn
    }

    /// A point drawn evenly from the square that spans `range` along both axes.
    pub fn point(&mut self, range: Range<f64>) -> [f64; 2] {
        [range.clone(), range].map(|range| self.between(range))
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
    fn the_slim_stream_gives_the_reference_values_of_splitmix64() {
        let mut random = Random(SplitMix(0));
        assert_eq!([(); 2].map(|()| random.seed()), [0xe220_a839_7b1d_cdaf, 0x6e78_9e6a_a1b9_65f4]);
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
