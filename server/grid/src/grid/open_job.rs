//! What the grid keeps of a job, from its submission to its last reply.

use std::sync::Arc;
use std::time::Duration;

use npcgrid_protocol::Job;

use crate::Hindrance;
use crate::ballot::{Answer, Ballot};
use crate::vouchers::Voucher;

/// What the engine has been told of a job.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Reported {
    Nothing,
    Accepted(Answer),
    /// It failed, or its advice was revoked.
    NoAdvice,
}

/// How far the server itself has got with a job.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum OwnAnswer {
    Unasked,
    /// Waiting or running in the local queue.
    Advising,
    /// Waiting or running in one of the referee's queues.
    Refereeing,
    /// By its own run, or by a trusted worker's in its place.
    Known(Answer),
    /// The advisor refused it, or the referee had no budget.
    Unknowable,
}

/// A job stays open after its outcome for as long as a reply is outstanding, so that slow workers
/// are still timed and slow liars still caught.
#[derive(Debug)]
pub(super) struct OpenJob {
    pub job: Arc<Job>,
    /// The grid's estimate, at a nanosecond for each unit.
    pub work: Duration,
    pub submitted_at: Duration,
    pub deadline_at: Duration,
    /// When it becomes too late for a module's job to start anywhere.
    pub last_start_at: Duration,
    /// Set while a module's job is in its advisor's queue.
    pub waits_until: Option<Duration>,
    /// Its entry in the grid's timers.
    pub timer_at: Option<Duration>,
    pub ballot: Ballot,
    pub reported: Reported,
    pub own: OwnAnswer,
    /// Set if its advice was accepted on workers' word.
    pub voucher: Option<Voucher>,
    /// Whether a vote has contradicted its advice since that was given out.
    pub is_challenged: bool,
    /// Whether it was drawn for an audit that the server has not taken on, nor a worker done.
    pub is_owed_audit: bool,
    /// What has kept workers from doing it, if anything has.
    pub obstacle: Option<Hindrance>,
}

impl OpenJob {
    pub fn new(now: Duration, job: Arc<Job>, work: Duration) -> Self {
        let deadline_at = now.saturating_add(job.deadline);
        Self {
            job,
            work,
            submitted_at: now,
            deadline_at,
            last_start_at: deadline_at,
            waits_until: None,
            timer_at: None,
            ballot: Ballot::default(),
            reported: Reported::Nothing,
            own: OwnAnswer::Unasked,
            voucher: None,
            is_challenged: false,
            is_owed_audit: false,
            obstacle: None,
        }
    }

    /// What a budget charges for it, until it has run and the two settle up.
    pub fn charge(&self) -> u64 {
        match self.job.module {
            Some(_) => self.work.as_nanos() as u64,
            None => self.job.work.into(),
        }
    }
}
