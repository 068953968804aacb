//! Budgets, the egress cap and the queues.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, ensure};
use npcgrid_grid::{MAX_COMPUTING_JOBS, MAX_OPEN_JOBS};
use npcgrid_protocol::link::MAX_JOBS_PER_WORKER;

use super::history::History;
use crate::studies::faults::trace::is_exam;
use crate::studies::faults::{Event, Scenario};

/// How far spending may run ahead of a budget, and of the egress cap.
const WORK_BURST_SECONDS: f64 = 0.25;
const EGRESS_BURST_SECONDS: f64 = 0.5;
/// Allows for times that are rounded to a nanosecond.
const ROUNDING: f64 = 10.0;

/// The most by which spending has exceeded a rate, over any span of time that ends now.
#[derive(Debug)]
struct Excess {
    per_second: f64,
    amount: f64,
    counted_at: Duration,
}

impl Excess {
    fn over(per_second: f64) -> Self {
        Self { per_second, amount: 0.0, counted_at: Duration::ZERO }
    }

    /// Spends `amount`, and says how much had been spent before it, beyond a burst of so long.
    fn spend(&mut self, now: Duration, amount: f64, burst_seconds: f64) -> f64 {
        let earned = self.per_second * now.saturating_sub(self.counted_at).as_secs_f64();
        let before = (self.amount - earned).max(0.0);
        (self.amount, self.counted_at) = (before + amount, now);
        before - self.per_second * burst_seconds - ROUNDING
    }
}

/// A job with no reply is certainly the local advisor's. Any other may be the referee's.
#[derive(Debug)]
pub(super) struct Budgets {
    local: Excess,
    total: Excess,
    largest: u32,
    /// By how much each running job was overestimated. The grid gets that back when it finishes.
    refunds: BTreeMap<u64, u32>,
    greatest_refunds: f64,
}

impl Budgets {
    pub fn new(scenario: &Scenario) -> Self {
        Self {
            local: Excess::over(1e9 * scenario.local_budget),
            total: Excess::over(1e9 * (scenario.local_budget + scenario.referee_budget)),
            largest: 0,
            refunds: BTreeMap::new(),
            greatest_refunds: 0.0,
        }
    }

    pub fn check(&mut self, history: &History, event: &Event) -> Result<()> {
        if let Event::Computed { job } = event {
            self.refunds.remove(job);
        }
        let Event::Computing { job, estimate, work } = *event else { return Ok(()) };
        let (now, charge) = (history.now, f64::from(estimate.min(work)));
        if !history.job(job).has_reply {
            let over = self.local.spend(now, charge, WORK_BURST_SECONDS) - self.greatest_refunds;
            ensure!(self.local.per_second > 0.0, "job {job} runs on no local budget");
            ensure!(over <= 0.0, "job {job} starts with the local advisor {over:.0} over budget");
        }
        // Each of the other two queues may be one job into debt.
        let allowance = self.greatest_refunds + 2.0 * f64::from(self.largest);
        let over = self.total.spend(now, charge, WORK_BURST_SECONDS) - allowance;
        ensure!(over <= 0.0, "job {job} starts with the server {over:.0} over all its budgets");

        self.largest = self.largest.max(estimate);
        self.refunds.extend((estimate > work).then(|| (job, estimate - work)));
        let refunds = self.refunds.values().copied().map(f64::from).sum();
        self.greatest_refunds = self.greatest_refunds.max(refunds);
        Ok(())
    }
}

/// The replicas of a job go together once the first has room. Exams count, but are never held back.
#[derive(Debug)]
pub(super) struct Egress {
    bytes: Excess,
    last: Option<(u64, Duration)>,
}

impl Egress {
    pub fn new(scenario: &Scenario) -> Self {
        Self { bytes: Excess::over(scenario.egress_cap), last: None }
    }

    pub fn check(&mut self, history: &History, event: &Event) -> Result<()> {
        let Event::Sent { job, bytes, .. } = *event else { return Ok(()) };
        let over = self.bytes.spend(history.now, bytes as f64, EGRESS_BURST_SECONDS);
        let follows = self.last.replace((job, history.now)) == self.last;
        ensure!(
            over <= 0.0 || follows || is_exam(job),
            "job {job} goes {over:.0} bytes over the cap"
        );
        Ok(())
    }
}

pub(super) fn queues(history: &History, event: &Event) -> Result<()> {
    match *event {
        Event::Holding { jobs } => ensure!(jobs <= MAX_OPEN_JOBS, "the grid holds {jobs} jobs"),
        Event::Computing { job, .. } => {
            ensure!(
                history.computing < MAX_COMPUTING_JOBS,
                "the advisor has no room for job {job}"
            );
        }
        Event::Sent { job, worker, .. } => {
            let held = history.workers.get(&worker).map_or(0, |it| it.held.len());
            ensure!(held < MAX_JOBS_PER_WORKER, "worker {worker} has no room for job {job}");
        }
        Event::Drained { jobs, has_timer } => {
            ensure!(jobs == 0 && !has_timer, "the grid is left with {jobs} jobs or a timer");
            for (worker, record) in &history.workers {
                ensure!(record.held.is_empty(), "worker {worker} is left with a job");
            }
        }
        _ => {}
    }
    Ok(())
}
