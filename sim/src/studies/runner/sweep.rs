//! Trials over points and seeds, spread across threads.

use std::fmt::Debug;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread;

use anyhow::{Context, Result};

use super::Estimate;

/// What the trials at one point gave, in the order of their seeds.
#[derive(Debug, Clone, PartialEq)]
pub struct Trials<T>(Vec<T>);

impl<T> Trials<T> {
    /// What each trial gave.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.0.iter()
    }

    /// One number from each trial. Every point has the same seeds, so two points' samples pair up.
    pub fn samples(&self, measure: impl Fn(&T) -> f64) -> Vec<f64> {
        self.0.iter().map(measure).collect()
    }

    /// The mean of one number over the trials.
    pub fn mean(&self, measure: impl Fn(&T) -> f64) -> Estimate {
        Estimate::of(&self.samples(measure))
    }
}

/// The trials at each point of a sweep.
#[derive(Debug, Clone, PartialEq)]
pub struct Sweep<P, T>(Vec<(P, Trials<T>)>);

impl<P: Debug + Sync, T: Send> Sweep<P, T> {
    /// Runs `trial` for every point and seed, and stops at the first that fails.
    ///
    /// All points get one seed before any gets the next, so a machine whose speed drifts during a
    /// benchmark treats them alike.
    pub(super) fn run(
        points: Vec<P>,
        seeds: &[u64],
        threads: usize,
        after_each: impl Fn() + Sync,
        trial: impl Fn(&P, u64) -> Result<T> + Sync,
    ) -> Result<Self> {
        let total = points.len() * seeds.len();
        let (next, failed) = (AtomicUsize::new(0), AtomicBool::new(false));
        let work = || {
            let mut done = Vec::new();
            while !failed.load(Relaxed) {
                let index = next.fetch_add(1, Relaxed);
                if index >= total {
                    break;
                }
                let (point, seed) = (&points[index % points.len()], seeds[index / points.len()]);
                let result = trial(point, seed)
                    .with_context(|| format!("the trial at {point:?} with seed {seed} failed"));
                failed.fetch_or(result.is_err(), Relaxed);
                done.push((index, result));
                after_each();
            }
            done
        };
        let mut done: Vec<_> = thread::scope(|scope| {
            let threads: Vec<_> = (0..threads.min(total)).map(|_| scope.spawn(work)).collect();
            let joined = threads.into_iter().map(|thread| thread.join());
            joined.flat_map(|done| done.unwrap_or_else(|e| std::panic::resume_unwind(e))).collect()
        });
        done.sort_by_key(|&(index, _)| index);

        let mut cells: Vec<_> = points.into_iter().map(|point| (point, Trials(vec![]))).collect();
        let count = cells.len();
        for (index, result) in done {
            cells[index % count].1.0.push(result?);
        }
        Ok(Self(cells))
    }

    /// Each point with its trials, in the order given.
    pub fn iter(&self) -> impl Iterator<Item = &(P, Trials<T>)> {
        self.0.iter()
    }

    /// The trials at `point`.
    ///
    /// # Panics
    /// If the sweep has no such point.
    pub fn at(&self, point: P) -> &Trials<T>
    where
        P: PartialEq,
    {
        let found = self.iter().find(|(candidate, _)| *candidate == point);
        &found.unwrap_or_else(|| panic!("the sweep has no point {point:?}")).1
    }
}

/// Every pairing of one of `outer` with one of `inner`: the points of a sweep over two things.
pub fn cross<A: Clone, B: Clone>(outer: &[A], inner: &[B]) -> Vec<(A, B)> {
    outer.iter().flat_map(|a| inner.iter().map(move |b| (a.clone(), b.clone()))).collect()
}

#[cfg(test)]
mod tests {
    use anyhow::ensure;

    use super::*;

    fn sweep(threads: usize, limit: u64) -> Result<Sweep<u64, u64>> {
        Sweep::run(vec![10, 20, 30], &[1, 2, 3, 4], threads, thread::yield_now, |point, seed| {
            ensure!(point + seed < limit, "too great");
            Ok(point + seed)
        })
    }

    #[test]
    fn results_are_in_seed_order_on_any_number_of_threads() {
        let alone = sweep(1, 99).unwrap();
        assert_eq!(alone.at(20).samples(|&sum| sum as f64), [21.0, 22.0, 23.0, 24.0]);
        assert_eq!(sweep(5, 99).unwrap(), alone);
    }

    #[test]
    fn a_failure_names_its_point_and_seed() {
        let error = sweep(3, 33).unwrap_err();
        assert_eq!(format!("{error:#}"), "the trial at 30 with seed 3 failed: too great");
    }
}
