//! What the replies to a job mean: agreement, a case for the referee, or a conviction.

use std::time::Duration;

use npcgrid_protocol::{Failure, Origin, Outcome};

use super::{Grid, OpenJob, OwnAnswer, Reported};
use crate::ballot::{Answer, Replica};
use crate::pool::Standing;

impl Grid {
    /// Draws whatever conclusion the replies so far allow.
    pub(super) fn judge(&mut self, now: Duration, open: &mut OpenJob) {
        if let OwnAnswer::Known(truth) = open.own {
            return self.enforce(open, truth);
        }
        let has_referee = self.disputes.is_open();
        let is_contested = open.ballot.is_contested();
        match open.ballot.winner() {
            _ if open.reported != Reported::Nothing || (has_referee && is_contested) => {}
            Some(winner) => self.accept_on_trust(now, open, winner),
            None if is_contested && !open.ballot.awaits_a_vote() => {
                self.fail(open, Failure::Disputed);
            }
            None => {}
        }
        if has_referee && open.own == OwnAnswer::Unasked && open.ballot.is_disputed() {
            // A guest on probation is judged only from budget in hand, so that no flood of them
            // can crowd out the disputes that hold up advice.
            let may_wait = open.ballot.was_contested();
            let wait = if may_wait { self.settings.deadline() } else { Duration::ZERO };
            if self.disputes.admit(now, &open.job, wait) {
                open.own = OwnAnswer::Refereeing;
            } else if is_contested {
                open.own = OwnAnswer::Unknowable;
                self.fail(open, Failure::Disputed);
            } else {
                // Unjudged is not guilty, but it earns no vote either.
                open.ballot
                    .dissenting_probationers()
                    .for_each(|it| self.pool.restart_probation(it));
            }
        }
        if open.is_challenged && !matches!(open.own, OwnAnswer::Advising | OwnAnswer::Refereeing) {
            self.revoke(open);
        }
    }

    /// Accepts workers' word, notes whose it was, and perhaps checks it afterwards.
    fn accept_on_trust(&mut self, now: Duration, open: &mut OpenJob, answer: Answer) {
        self.accept(open, answer);
        let voters = || open.ballot.voters_for(answer);
        open.voucher = Some(self.vouchers.add(now, &open.job, voters().map(|it| it.ticket)));
        if !voters().any(|voter| voter.standing == Standing::Trusted)
            && open.own == OwnAnswer::Unasked
            && self.auditor.picks(&open.job, self.pool.tickets_present())
            && self.audits.admit(now, &open.job, self.settings.deadline())
        {
            open.own = OwnAnswer::Refereeing;
            self.totals.audits += 1;
        }
    }

    /// Bans whoever contradicts the server's own answer. Nothing else convicts a worker.
    fn enforce(&mut self, open: &mut OpenJob, truth: Answer) {
        if matches!(open.reported, Reported::Accepted(answer) if answer != truth) {
            self.auditor.alert();
            self.revoke(open);
        }
        // With no referee nobody is banned, even by a job that the local advisor rescued.
        while self.disputes.is_open()
            && let Some(ticket) = open.ballot.dissenter(truth)
        {
            open.ballot.replica_of(ticket).into_iter().for_each(Replica::void);
            self.set_banned(ticket, true);
            self.convictions.push(ticket);
            self.totals.convictions += 1;
        }
        self.accept(open, truth);
    }

    /// Takes back advice that was accepted on workers' word, unless that has been done.
    fn revoke(&mut self, open: &mut OpenJob) {
        if let (Reported::Accepted(_), Some(voucher)) = (open.reported, open.voucher) {
            open.reported = Reported::NoAdvice;
            self.vouchers.forget(voucher);
            self.tell(Outcome::Revoked { id: open.job.id });
        }
    }

    /// Ends a job with advice, unless it has ended already.
    fn accept(&mut self, open: &mut OpenJob, answer: Answer) {
        if open.reported == Reported::Nothing {
            open.reported = Reported::Accepted(answer);
            let by_worker = open.ballot.voters_for(answer).next().is_some();
            let origin = if by_worker { Origin::Worker } else { Origin::Local };
            let advice = open.ballot.advice(answer).to_vec();
            self.end(open, Outcome::Accepted { id: open.job.id, advice, origin });
        }
    }
}
