//! What the replies to a job mean: agreement, a dispute for the referee, or a conviction.

use std::time::Duration;

use npcgrid_protocol::{Failure, Origin, Outcome};

use super::{Grid, OpenJob, Own, Told};
use crate::ballot::Answer;

impl Grid {
    /// Draws whatever conclusion the replies so far allow.
    pub(super) fn judge(&mut self, now: Duration, open: &mut OpenJob) {
        match (open.own, open.ballot.winner()) {
            (Own::Known(truth), _) => self.enforce(open, truth),
            (_, Some(winner)) => self.accept(open, winner),
            (Own::Unasked, None) if open.ballot.is_disputed() => self.call_referee(now, open),
            _ => {}
        }
    }

    fn call_referee(&mut self, now: Duration, open: &mut OpenJob) {
        if self.referee.admit(now, &open.job, self.settings.deadline()) {
            open.own = Own::Refereeing;
        } else {
            open.own = Own::Unknowable;
            self.fail(open, Failure::Disputed);
        }
    }

    /// Bans whoever contradicts the server's own answer. Nothing else convicts a worker.
    fn enforce(&mut self, open: &mut OpenJob, truth: Answer) {
        while let Some(ticket) = open.ballot.dissenter(truth) {
            open.ballot.strike_out(|replica| replica.ticket == ticket);
            self.set_banned(ticket, true);
            self.convictions.push(ticket);
        }
        if matches!(open.told, Told::Accepted(answer) if answer != truth) {
            open.told = Told::NoAdvice;
            self.tell(Outcome::Revoked { id: open.job.id });
        }
        self.accept(open, truth);
    }

    /// Ends a job with advice, unless it has ended already.
    fn accept(&mut self, open: &mut OpenJob, answer: Answer) {
        if open.told == Told::Nothing {
            open.told = Told::Accepted(answer);
            let origin =
                if open.ballot.has_vote_for(answer) { Origin::Worker } else { Origin::Local };
            let advice = open.ballot.advice(answer).to_vec();
            self.tell(Outcome::Accepted { id: open.job.id, advice, origin });
        }
    }
}
