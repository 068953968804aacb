//! Means over seeds, with 95% intervals by Student's t.

use std::fmt;

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

/// A measured value and how far the truth may lie from it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Estimate {
    /// The best guess.
    pub mean: f64,
    /// Half the width of the 95% interval. A lone sample has none.
    pub margin: Option<f64>,
    /// How many samples, or pairs of them, it rests on.
    pub samples: usize,
}

impl Estimate {
    /// The mean of independent samples.
    pub fn of(samples: &[f64]) -> Self {
        let count = samples.len() as f64;
        let mean = mean(samples);
        let margin = StudentsT::new(0.0, 1.0, count - 1.0).ok().map(|students| {
            let squares: f64 = samples.iter().map(|sample| (sample - mean) * (sample - mean)).sum();
            students.inverse_cdf(0.975) * (squares / (count - 1.0) / count).sqrt()
        });
        Self { mean, margin, samples: samples.len() }
    }

    /// The mean of `left - right`, paired by seed so that what a seed does to both cancels.
    pub fn difference(left: &[f64], right: &[f64]) -> Self {
        Self::residual(left, right, 1.0)
    }

    /// The mean of `above` over the mean of `below`, paired by seed.
    ///
    /// The interval is the delta method's, which unlike a mean of ratios bears samples of zero.
    pub fn ratio(above: &[f64], below: &[f64]) -> Self {
        let divisor = Self::of(below).mean;
        let mean = Self::of(above).mean / divisor;
        let residual = Self::residual(above, below, mean);
        Self { mean, margin: residual.margin.map(|margin| margin / divisor.abs()), ..residual }
    }

    /// One [`ratio`](Self::ratio) over another, each given as its two lists, all paired by seed.
    pub fn ratio_of_ratios(above: &[Vec<f64>; 2], below: &[Vec<f64>; 2]) -> Self {
        // Each seed's ratio is weighed by its divisor, so that their mean is the pooled ratio.
        let linear = |[tops, bottoms]: &[Vec<f64>; 2]| {
            let (ratio, mean) = (Self::ratio(tops, bottoms).mean, Self::of(bottoms).mean);
            let seeds = tops.iter().zip(bottoms);
            Vec::from_iter(seeds.map(|(top, bottom)| ratio + (top - ratio * bottom) / mean))
        };
        Self::ratio(&linear(above), &linear(below))
    }

    /// The one of `estimates` with the greatest mean, or the mean of nothing if there are none.
    pub fn greatest(estimates: impl Iterator<Item = Self>) -> Self {
        estimates.max_by(|a, b| a.mean.total_cmp(&b.mean)).unwrap_or_else(|| Self::of(&[]))
    }

    /// The same, with the least mean.
    pub fn least(estimates: impl Iterator<Item = Self>) -> Self {
        estimates.min_by(|a, b| a.mean.total_cmp(&b.mean)).unwrap_or_else(|| Self::of(&[]))
    }

    fn residual(left: &[f64], right: &[f64], scale: f64) -> Self {
        assert_eq!(left.len(), right.len(), "paired samples come from the same seeds");
        left.iter().zip(right).map(|(l, r)| l - scale * r).collect()
    }

    /// The ends of the interval, which meet when there is none.
    pub fn interval(self) -> [f64; 2] {
        let margin = self.margin.unwrap_or(0.0);
        [self.mean - margin, self.mean + margin]
    }
}

impl FromIterator<f64> for Estimate {
    fn from_iter<I: IntoIterator<Item = f64>>(samples: I) -> Self {
        Self::of(&Vec::from_iter(samples))
    }
}

impl From<f64> for Estimate {
    fn from(sample: f64) -> Self {
        Self::of(&[sample])
    }
}

impl fmt::Display for Estimate {
    /// Three significant digits, and the margin to the same place. The mean of nothing is a dash.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.mean.is_nan() {
            return f.write_str("-");
        }
        let size = self.mean.abs().max(self.margin.unwrap_or(0.0));
        let places =
            if size > 0.0 { (2.0 - libm::log10(size).floor()).clamp(0.0, 9.0) as usize } else { 0 };
        write!(f, "{:.places$}", self.mean)?;
        match self.margin {
            Some(margin) if margin > 0.0 => write!(f, " ± {margin:.places$}"),
            _ => Ok(()),
        }
    }
}

/// The mean of `samples`. NaN if there are none.
pub fn mean(samples: &[f64]) -> f64 {
    samples.iter().sum::<f64>() / samples.len() as f64
}

/// The value that a `share` of `samples` lie at or under, interpolated. NaN if there are none.
pub fn quantile(samples: &[f64], share: f64) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    let Some(last) = sorted.len().checked_sub(1) else { return f64::NAN };
    let rank = share.clamp(0.0, 1.0) * last as f64;
    let (low, high) = (sorted[rank.floor() as usize], sorted[rank.ceil() as usize]);
    low + rank.fract() * (high - low)
}

#[cfg(test)]
mod tests {
    use rand_chacha::ChaCha8Rng;
    use rand_chacha::rand_core::{Rng, SeedableRng};

    use super::*;

    fn assert_interval(estimate: Estimate, expected: [f64; 2]) {
        for (end, expected) in estimate.interval().into_iter().zip(expected) {
            assert!((end - expected).abs() < 1e-5, "{estimate:?} should end at {expected}");
        }
    }

    #[test]
    fn intervals_match_the_tables_of_students_t() {
        assert_interval(Estimate::of(&[-1.0, 1.0]), [-12.706_205, 12.706_205]);
        let margin = 2.776_445 * 0.5_f64.sqrt();
        assert_interval(Estimate::of(&[1.0, 2.0, 3.0, 4.0, 5.0]), [3.0 - margin, 3.0 + margin]);
    }

    #[test]
    fn a_paired_difference_matches_students_own_example() {
        // Hours of sleep gained by ten patients under two drugs, from the paper of 1908.
        let first = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0];
        let second = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4];
        assert_interval(Estimate::difference(&second, &first), [0.700_114, 2.459_886]);
    }

    #[test]
    fn the_interval_of_a_ratio_holds_the_truth_nineteen_times_in_twenty() {
        let mut random = ChaCha8Rng::seed_from_u64(7);
        let mut noise = || 4.0 * (random.next_u64() as f64 / u64::MAX as f64) - 2.0;
        let holds = (0..2000).filter(|_| {
            let below: Vec<_> = (0..8).map(|_| 10.0 + noise()).collect();
            let above: Vec<_> = below.iter().map(|b| 3.0 * b + noise()).collect();
            let [low, high] = Estimate::ratio(&above, &below).interval();
            (low..high).contains(&3.0)
        });
        assert!((1860..1930).contains(&holds.count()));
    }

    #[test]
    fn a_lone_sample_claims_no_interval() {
        assert_eq!(Estimate::of(&[4.0]).margin, None);
    }

    #[test]
    fn estimates_print_three_significant_digits() {
        assert_eq!(Estimate::of(&[1.0, 2.0, 3.0, 4.0, 5.0]).to_string(), "3.00 ± 1.96");
        assert_eq!(Estimate::from(1234.56).to_string(), "1235");
        assert_eq!(Estimate::from(0.012_345).to_string(), "0.0123");
        assert_eq!(Estimate::of(&[0.0, 0.0]).to_string(), "0");
    }

    #[test]
    fn quantiles_interpolate_between_ranks() {
        let samples = [40.0, 10.0, 30.0, 20.0];
        assert_eq!([0.0, 0.5, 1.0].map(|share| quantile(&samples, share)), [10.0, 25.0, 40.0]);
        assert!(quantile(&[], 0.5).is_nan());
    }
}
