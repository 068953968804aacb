//! Who checks a job: the server's own referee, or for a module's job one of the operator's trusted
//! workers.
//!
//! An audit that has been drawn is never dropped. When the audits fall behind, fewer jobs are shipped.

use std::time::Duration;

use npcgrid_protocol::{Failure, Job};

use super::{Grid, OpenJob, OwnAnswer, Reported};
use crate::egress::Traffic;
use crate::worker::Worker;

/// While an audit would wait longer than this, jobs go only to workers who need none.
const LONGEST_AUDIT_WAIT: Duration = Duration::from_secs(1);
/// How many of the audits that wait are offered to trusted workers at a time.
const MAX_DELEGATED: usize = 16;

impl Grid {
    /// Finds a referee for a job whose replies differ. The server's own comes first, so that even a
    /// trusted worker's word convicts only when the server cannot afford to look for itself.
    pub(super) fn refer_dispute(&mut self, now: Duration, open: &mut OpenJob) {
        let may_delegate = open.job.module.is_some();
        let trusted_answer = open.ballot.trusted_answer().filter(|_| may_delegate);
        // A guest on probation is judged only from budget in hand, so that no flood of them can
        // crowd out the disputes that hold up advice.
        let may_wait = open.ballot.was_contested() && trusted_answer.is_none();
        let wait = if may_wait { self.settings.deadline() } else { Duration::ZERO };
        let queue = self.disputes.queue_for(&open.job);
        if queue.starts_within(now, open.job.priority, wait) {
            queue.push(&open.job, open.charge());
            open.own = OwnAnswer::Refereeing;
        } else if let Some(truth) = trusted_answer {
            open.own = OwnAnswer::Known(truth);
        } else if !open.ballot.is_contested() {
            // Unjudged is not guilty, but it earns no vote either.
            open.ballot.dissenting_probationers().for_each(|it| self.pool.restart_probation(it));
        } else if !(may_delegate && (open.ballot.awaits_trusted() || self.ask_trusted(now, open))) {
            open.own = OwnAnswer::Unknowable;
            self.fail(now, open, Failure::Disputed);
        }
    }

    /// Sees to the audit that a job is owed. A trusted worker who disagrees makes it a dispute.
    pub(super) fn audit(&mut self, now: Duration, open: &mut OpenJob) {
        if open.own == OwnAnswer::Advising {
            // The local advisor was to rescue it, and now goes on with it as its audit.
        } else if open.own != OwnAnswer::Unasked || open.ballot.trusted_answer().is_some() {
            open.is_owed_audit = false;
        } else if open.job.module.is_none()
            || !(open.ballot.awaits_trusted() || self.ask_trusted(now, open))
        {
            self.audits.queue_for(&open.job).push(&open.job, open.charge());
            (open.own, open.is_owed_audit) = (OwnAnswer::Refereeing, false);
        }
    }

    /// Hands audits that wait for the server's budget to trusted workers that have come free.
    pub(super) fn delegate_audits(&mut self, now: Duration) {
        for id in Vec::from_iter(self.audits.modules.waiting().take(MAX_DELEGATED)) {
            self.update(now, id, |grid, open| {
                if grid.ask_trusted(now, open) {
                    grid.audits.modules.withdraw(open.job.priority, id);
                    (open.own, open.is_owed_audit) = (OwnAnswer::Unasked, true);
                }
            });
        }
    }

    /// Whether jobs like this one must be held back, for the audits to keep up.
    pub(super) fn are_audits_behind(&mut self, now: Duration, job: &Job) -> bool {
        self.audits.queue_for(job).is_behind(now, LONGEST_AUDIT_WAIT)
    }

    /// Sends a job to a trusted worker that has not had it, if one could answer in time. The job may
    /// queue behind that worker's others, so that they never leave it without a referee.
    fn ask_trusted(&mut self, now: Duration, open: &mut OpenJob) -> bool {
        // Once the game has its outcome, the deadline only limits the wait for replies.
        let is_reported = open.reported != Reported::Nothing;
        let deadline_at = if is_reported { now + open.job.deadline } else { open.deadline_at };
        let patience = deadline_at.saturating_sub(now + open.work) / 2;
        let suitable = |worker: &Worker| {
            worker.computes(&open.job)
                && worker.starts_module_within(now, patience)
                && !open.ballot.has_asked(worker.ticket)
                && !self.privacy.bars(&open.job, worker.player)
        };
        let may_send = now < deadline_at && self.egress.has_room(now, Traffic::Audit);
        let candidate = may_send.then(|| self.pool.draw_trusted(suitable)).flatten();
        let Some(candidate) = candidate else { return false };
        open.deadline_at = deadline_at;
        self.send(now, open, candidate);
        true
    }
}
