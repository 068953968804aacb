//! Which agreed jobs the referee checks all the same. Nothing else catches colluders.

use npcgrid_protocol::Job;
use rand_chacha::ChaCha12Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

/// With fewer tickets than this, a few colluders would hold much of the grid, so the rate rises.
const SMALL_GRID: f64 = 10.0;
/// Colluders seldom come as one pair. Once a pair is caught, so many jobs are audited at so many
/// times the rate.
const ALERT_JOBS: u32 = 1000;
const ALERT_FACTOR: f64 = 5.0;

#[derive(Debug)]
pub(crate) struct Auditor {
    rate: f64,
    alert_jobs: u32,
    random: ChaCha12Rng,
}

impl Auditor {
    pub fn new(rate: f64, seed: u64) -> Self {
        // Apart from the draw of replicas, which workers can see the results of.
        let mut random = ChaCha12Rng::seed_from_u64(seed);
        random.set_stream(1);
        Self { rate, alert_jobs: 0, random }
    }

    /// The chance that `job` is audited on a grid of so many tickets.
    pub fn chance(&self, job: &Job, tickets: usize) -> f64 {
        let smallness = (SMALL_GRID / tickets.max(2) as f64).max(1.0);
        let alertness = if self.alert_jobs > 0 { ALERT_FACTOR } else { 1.0 };
        let asked = if self.rate > 0.0 { job.audit_rate.into() } else { 0.0 };
        (self.rate * smallness * alertness).max(asked).min(1.0)
    }

    /// Whether to audit a job. It is asked only after the replies, so no worker can tell.
    pub fn picks(&mut self, job: &Job, tickets: usize) -> bool {
        let chance = self.chance(job, tickets);
        self.alert_jobs = self.alert_jobs.saturating_sub(1);
        f64::from(self.random.next_u32()) < chance * (f64::from(u32::MAX) + 1.0)
    }

    /// Advice that had been accepted was found to be wrong.
    pub fn alert(&mut self) {
        self.alert_jobs = ALERT_JOBS;
    }
}
