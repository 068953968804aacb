//! Advice computed within the tick, so that equal input gives equal output at any speed.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use npcgrid_advisor::{Advisor, Registry};
use npcgrid_grid::{Computed, Hindrance, Status, count_outcome};
use npcgrid_protocol::{Failure, Job, Origin, Outcome};

use super::{Driver, compute};

const MAX_DELAY: Duration = Duration::from_secs(60);

/// Computes each job as it is submitted, and releases the advice a fixed game time later.
///
/// It has no thread, port or budget. Deadlines stretch to cover a delay of up to a minute. A job
/// whose deadline is still shorter than the delay fails at it, as it would on a link that slow.
#[derive(Debug)]
pub struct Lockstep {
    advice_delay: Duration,
    advisor: Advisor,
    /// Each with the game time of its release, soonest first.
    held: VecDeque<(Duration, Outcome)>,
    status: Status,
}

impl Lockstep {
    /// A driver whose advice takes effect `advice_delay` after its glimpse.
    pub fn new(advisors: &Registry, advice_delay: Duration) -> Self {
        let mut status = Status::default();
        status.hindrance = Some(Hindrance::NoPort);
        Self { advice_delay, advisor: advisors.advisor(), held: VecDeque::new(), status }
    }

    fn outcome(&mut self, job: &Job) -> Outcome {
        if self.advice_delay > job.deadline {
            return Outcome::Failed { id: job.id, failure: Failure::Late };
        }
        let Some(Computed { advice, work }) = compute(&mut self.advisor, job) else {
            return Outcome::Failed { id: job.id, failure: Failure::Refused };
        };
        self.status.local_work += u64::from(work);
        Outcome::Accepted { id: job.id, advice, origin: Origin::Local }
    }
}

impl Driver for Lockstep {
    fn submit(&mut self, now: Duration, job: Arc<Job>) {
        let release_at = now.saturating_add(self.advice_delay.min(job.deadline));
        let outcome = self.outcome(&job);
        let place = self.held.partition_point(|&(at, _)| at <= release_at);
        self.held.insert(place, (release_at, outcome));
    }

    fn poll(&mut self, now: Duration) -> Option<Outcome> {
        self.held.front().filter(|&&(release_at, _)| release_at <= now)?;
        let (_, outcome) = self.held.pop_front()?;
        count_outcome(&mut self.status.jobs, &outcome);
        Some(outcome)
    }

    fn least_deadline(&self) -> Duration {
        self.advice_delay.min(MAX_DELAY) + Duration::from_secs(1)
    }

    fn status(&self) -> Status {
        self.status.clone()
    }
}
