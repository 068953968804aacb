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
            return self.enforce(now, open, truth);
        }
        let has_referee = self.disputes.is_open();
        let is_contested = open.ballot.is_contested();
        match (open.ballot.winner(), open.ballot.agreed_trap()) {
            _ if open.reported != Reported::Nothing || (has_referee && is_contested) => {}
            (Some(winner), _) => self.accept_on_trust(now, open, winner),
            (None, Some(trap)) => self.abandon(now, open, trap.into()),
            _ if is_contested && !open.ballot.awaits_a_vote() => {
                self.fail(now, open, Failure::Disputed);
            }
            _ => {}
        }
        if has_referee && open.own == OwnAnswer::Unasked && open.ballot.is_disputed() {
            self.refer_dispute(now, open);
            if let OwnAnswer::Known(truth) = open.own {
                return self.enforce(now, open, truth);
            }
        }
        if open.is_challenged && !matches!(open.own, OwnAnswer::Advising | OwnAnswer::Refereeing) {
            self.revoke(open);
        }
    }

    /// Accepts workers' word, notes whose it was, and perhaps checks it afterwards.
    fn accept_on_trust(&mut self, now: Duration, open: &mut OpenJob, answer: Answer) {
        self.accept(now, open, answer);
        self.credit_workers(open, answer);
        let voters = || open.ballot.voters_for(answer);
        open.voucher = Some(self.vouchers.add(now, &open.job, voters().map(|it| it.ticket)));
        if !voters().any(|voter| voter.standing == Standing::Trusted)
            && self.auditor.picks(&open.job, self.pool.tickets_present())
            && self.audits.is_open()
        {
            open.is_owed_audit = true;
            self.totals.audits += 1;
        }
    }

    /// Bans whoever contradicts the referee's answer. Nothing else convicts a worker.
    fn enforce(&mut self, now: Duration, open: &mut OpenJob, truth: Answer) {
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
        self.accept(now, open, truth);
    }

    /// Takes back advice that was accepted on workers' word, unless that has been done.
    fn revoke(&mut self, open: &mut OpenJob) {
        if let (Reported::Accepted(_), Some(voucher)) = (open.reported, open.voucher) {
            open.reported = Reported::NoAdvice;
            self.vouchers.forget(voucher);
            self.tell_revoked(open.job.id);
        }
    }

    /// Ends a job with advice, unless it has ended already.
    fn accept(&mut self, now: Duration, open: &mut OpenJob, answer: Answer) {
        if open.reported == Reported::Nothing {
            open.reported = Reported::Accepted(answer);
            let by_worker = open.ballot.voters_for(answer).next().is_some();
            let origin = if by_worker { Origin::Worker } else { Origin::Local };
            let advice = open.ballot.advice(answer).to_vec();
            self.end(now, open, Outcome::Accepted { id: open.job.id, advice, origin });
        }
    }
}
