//! Means over matches, with 95% intervals by Student's t.

use std::fmt;

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Estimate {
    pub mean: f64,
    /// Half the width of the interval.
    pub margin: f64,
    pub samples: usize,
}

impl Estimate {
    /// The mean of at least two independent samples.
    pub fn of(samples: impl IntoIterator<Item = f64>) -> Self {
        let samples = Vec::from_iter(samples);
        let count = samples.len() as f64;
        let mean = samples.iter().sum::<f64>() / count;
        let squares: f64 = samples.iter().map(|sample| (sample - mean) * (sample - mean)).sum();
        let t = StudentsT::new(0.0, 1.0, count - 1.0).map_or(f64::NAN, |it| it.inverse_cdf(0.975));
        Self { mean, margin: t * (squares / (count - 1.0) / count).sqrt(), samples: samples.len() }
    }

    pub fn interval(self) -> [f64; 2] {
        [self.mean - self.margin, self.mean + self.margin]
    }
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{:+.1} ± {:.1}", self.mean, self.margin))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_matches_students_own_example() {
        // The extra hours that ten patients slept under one drug rather than another, from 1908.
        let [low, high] =
            Estimate::of([1.2, 2.4, 1.3, 1.3, 0.0, 1.0, 1.8, 0.8, 4.6, 1.4]).interval();
        assert!(
            (low - 0.700_114).abs() < 1e-5 && (high - 2.459_886).abs() < 1e-5,
            "{low} to {high}"
        );
    }
}
