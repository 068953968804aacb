//! The life of a job: what follows each change to it, its timers, and its end.

use std::time::Duration;

use npcgrid_protocol::{Failure, JobId, Outcome};

use super::{Grid, OpenJob, OwnAnswer, Reported};
use crate::ballot::{Progress, Replica};
use crate::worker::{Load, Worker};
use crate::{Action, Hindrance, TicketId, count_outcome};

impl Grid {
    /// Applies `change` to a job, if it is open, and does whatever follows for that job.
    pub(super) fn update(
        &mut self,
        now: Duration,
        id: JobId,
        change: impl FnOnce(&mut Self, &mut OpenJob),
    ) {
        let Some(mut open) = self.jobs.remove(&id) else { return };
        self.open_module_jobs -= usize::from(open.job.module.is_some());
        if let Some(at) = open.timer_at.take() {
            self.timers.remove(&(at, id));
        }
        change(self, &mut open);
        self.judge(now, &mut open);
        if now >= open.deadline_at {
            self.expire(now, &mut open);
        }
        if let Some(module) = open.job.module.clone() {
            self.review_wait(now, &mut open, &module);
            // It may have freed a worker or the local thread, or need one.
            self.modules_due_at = Some(now);
        } else if open.reported == Reported::Nothing && open.own == OwnAnswer::Unasked {
            self.reinforce(now, &mut open);
        }
        if open.is_owed_audit {
            self.audit(now, &mut open);
        }
        self.store(now, open);
        self.retire_old_advice(now);
    }

    /// Keeps a job, with its timer set, unless nothing more can come of it.
    pub(super) fn store(&mut self, now: Duration, mut open: OpenJob) {
        let id = open.job.id;
        let is_unwanted = open.reported != Reported::Nothing && !open.ballot.is_disputed();
        if open.own == OwnAnswer::Advising && is_unwanted && !open.is_owed_audit {
            if self.local.queue_for(&open.job).withdraw(open.job.priority, id).is_some() {
                open.own = OwnAnswer::Unasked;
            } else if open.job.module.is_some() && open.reported == Reported::NoAdvice {
                self.actions.push_back(Action::Stop(id));
            }
        }
        let is_computing = matches!(open.own, OwnAnswer::Advising | OwnAnswer::Refereeing);
        let is_awaited = open.ballot.replicas.iter().any(Replica::is_outstanding);
        if !is_computing && !is_awaited && open.waits_until.is_none() {
            open.ballot.replicas.iter().for_each(|it| _ = self.asked.remove(&(it.ticket, id)));
            return;
        }
        if now < open.deadline_at {
            let times = open.ballot.next_due().into_iter().chain(open.waits_until);
            let at = times.fold(open.deadline_at, Duration::min);
            open.timer_at = Some(at);
            self.timers.insert((at, id));
        }
        self.open_module_jobs += usize::from(open.job.module.is_some());
        self.jobs.insert(id, open);
    }

    /// Revisits the dirty jobs, and starts whatever the budgets allow.
    pub(super) fn catch_up(&mut self, now: Duration) {
        while let Some(id) = self.dirty.pop_first() {
            self.update(now, id, |_, _| {});
        }
        self.serve_modules(now);
        self.start_computing(now);
    }

    /// Applies `change` to the replica that `ticket` has of each stored job.
    pub(super) fn revise_replicas(&mut self, ticket: TicketId, change: impl Fn(&mut Replica)) {
        for &(_, id) in self.asked.range((ticket, JobId(0))..=(ticket, JobId(u64::MAX))) {
            let replica = self.jobs.get_mut(&id).and_then(|open| open.ballot.replica_of(ticket));
            let Some(replica) = replica else { continue };
            let before = replica.progress;
            change(replica);
            if replica.progress != before {
                self.dirty.insert(id);
            }
        }
    }

    /// Withdraws the advice whose voters are about to be forgotten. It is no fault of theirs, and is
    /// not counted. Nearly all of it is long out of use. A module's is only forgotten, since a game
    /// would take its withdrawal for a lie, and an NPC would lose its memory.
    pub(super) fn retire_old_advice(&mut self, now: Duration) {
        for id in self.vouchers.take_oldest(now) {
            self.jobs.entry(id).and_modify(|open| open.reported = Reported::NoAdvice);
            if self.queues.withdraw_advice(id).is_none() {
                self.outcomes.push_back(Outcome::Revoked { id });
            }
        }
    }

    pub(super) fn mark_late(&mut self, now: Duration, open: &mut OpenJob) {
        for replica in &mut open.ballot.replicas {
            if matches!(replica.progress, Progress::Due(at) if at <= now) {
                replica.progress = Progress::Late;
                if let Some(worker) = self.pool.worker_mut(replica.worker) {
                    worker.on_late(replica.load);
                    let cause = worker.is_lossy().then_some(Hindrance::LossyLinks);
                    open.obstacle = cause.or(open.obstacle).or(Some(Hindrance::Late));
                }
            }
        }
    }

    /// The referee carries on past the deadline, or a lie at the last moment would go free.
    fn expire(&mut self, now: Duration, open: &mut OpenJob) {
        let failure = if open.ballot.is_contested() { Failure::Disputed } else { Failure::Late };
        self.fail(now, open, failure);
        self.cancel_replicas(open, |worker, load| worker.on_unanswered(now, load));
    }

    /// Fails a job that has not ended, and frees the workers that still have it.
    pub(super) fn abandon(&mut self, now: Duration, open: &mut OpenJob, failure: Failure) {
        if open.reported == Reported::Nothing {
            self.fail(now, open, failure);
            self.cancel_replicas(open, Worker::release);
        }
    }

    fn cancel_replicas(&mut self, open: &mut OpenJob, unload: impl Fn(&mut Worker, Load)) {
        for replica in open.ballot.replicas.iter_mut().filter(|it| it.is_outstanding()) {
            replica.progress = Progress::Void;
            if let Some(worker) = self.pool.worker_mut(replica.worker) {
                unload(worker, replica.load);
                self.actions.push_back(Action::Cancel { worker: replica.worker, id: open.job.id });
            }
        }
    }

    /// Ends a job without advice, unless it has ended already.
    pub(super) fn fail(&mut self, now: Duration, open: &mut OpenJob, failure: Failure) {
        if open.reported == Reported::Nothing {
            open.reported = Reported::NoAdvice;
            self.end(now, open, Outcome::Failed { id: open.job.id, failure });
        }
    }

    pub(super) fn end(&mut self, now: Duration, open: &OpenJob, outcome: Outcome) {
        self.symptoms.note(open, &outcome);
        if let Some(module) = &open.job.module {
            self.tallies.of(module).end(&outcome, now - open.submitted_at);
        }
        count_outcome(&mut self.totals.jobs, &outcome);
        self.outcomes.push_back(outcome);
    }

    /// Withdraws advice that is no longer believed.
    pub(super) fn tell_revoked(&mut self, id: JobId) {
        if let Some(advisor) = self.queues.withdraw_advice(id) {
            self.tallies.named(advisor).jobs.revoked += 1;
        }
        self.totals.jobs.revoked += 1;
        self.outcomes.push_back(Outcome::Revoked { id });
    }
}
