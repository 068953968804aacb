//! Corrects the engine's estimates of work by what the server's own advisor has counted.
//!
//! No estimate can tell a maze from a hall without searching it. But a game's jobs are much alike,
//! and the server computes a sample of them wherever they run: those that it keeps, and its audits.

use npcgrid_protocol::{Job, JobKind};
use rustc_hash::FxHashMap;

/// How much of the evidence is kept with each job: about the last thirty count.
const MEMORY: f64 = 0.97;
/// The engine's word weighs as much as this many jobs.
const PRIOR_JOBS: f64 = 1.0;

/// Small and large jobs of one kind are off by different factors, so each power of four has its own.
type Class = (JobKind, u32);

#[derive(Debug, Default)]
struct Evidence {
    estimated: f64,
    counted: f64,
}

#[derive(Debug, Default)]
pub(crate) struct WorkEstimator(FxHashMap<Class, Evidence>);

impl WorkEstimator {
    /// The work that `job` is likely to take.
    pub fn work(&self, job: &Job) -> u32 {
        let Some(Evidence { estimated, counted }) = self.0.get(&class_of(job)) else {
            return job.work;
        };
        let estimate = f64::from(job.work);
        let prior = PRIOR_JOBS * estimate.max(1.0);
        (estimate * ((counted + prior) / (estimated + prior))) as u32
    }

    /// The server computed `job`, and it took this much `work`.
    pub fn learn(&mut self, job: &Job, work: u32) {
        let evidence = self.0.entry(class_of(job)).or_default();
        evidence.estimated = MEMORY * evidence.estimated + f64::from(job.work);
        evidence.counted = MEMORY * evidence.counted + f64::from(work);
    }
}

fn class_of(job: &Job) -> Class {
    (job.kind, job.work.max(1).ilog(4))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn job(kind: JobKind, work: u32) -> Job {
        Job { kind, work, ..Job::default() }
    }

    #[test]
    fn an_estimate_follows_the_latest_jobs_of_its_kind_and_size() {
        let mut estimator = WorkEstimator::default();
        for factor in [8.0, 0.25] {
            let counted = (factor * 100_000.0) as u32;
            (0..300).for_each(|_| estimator.learn(&job(JobKind::ROUTE, 100_000), counted));
            let expected = f64::from(estimator.work(&job(JobKind::ROUTE, 120_000)));
            assert!((expected / (factor * 120_000.0) - 1.0).abs() < 0.15, "{expected}");
            for other in [job(JobKind::FIELD, 100_000), job(JobKind::ROUTE, 1000)] {
                assert_eq!(estimator.work(&other), other.work);
            }
        }
    }
}
