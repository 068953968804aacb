//! The grid's face to its driver, and the life of a job from submission to its last reply.

mod costs;
mod diagnosis;
mod joining;
mod judging;
mod placing;
mod tickets;

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use npcgrid_protocol::{Failure, Job, JobId, MAX_ADVICE_BYTES, Outcome};
use rustc_hash::FxHashMap;

use self::diagnosis::Symptoms;
use self::joining::Exams;
use crate::audit::Auditor;
use crate::ballot::{Answer, Ballot, Progress, Replica};
use crate::egress::Egress;
use crate::estimator::WorkEstimator;
use crate::meter::Meter;
use crate::pool::WorkerPool;
use crate::privacy::Privacy;
use crate::vouchers::{Voucher, Vouchers};
use crate::work_queue::{MAX_RUNNING, WorkQueue};
use crate::{
    Action, Computed, GridSettings, Hindrance, Path, Prices, Status, TicketId, WorkerId,
    count_outcome,
};

/// The most jobs that the grid holds. It sheds any more.
pub const MAX_OPEN_JOBS: usize = 16_384;
/// The most [`Action::Compute`]s that the grid has outstanding, for the local advisor and referee.
pub const MAX_COMPUTING_JOBS: usize = 3 * MAX_RUNNING;

/// What the engine has been told of a job.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Reported {
    Nothing,
    Accepted(Answer),
    /// It failed, or its advice was revoked.
    NoAdvice,
}

/// How far the server itself has got with a job.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum OwnAnswer {
    Unasked,
    /// Waiting or running in the local queue.
    Advising,
    /// Waiting or running in one of the referee's queues.
    Refereeing,
    Known(Answer),
    /// The advisor refused it, or the referee had no budget.
    Unknowable,
}

/// A job stays open after its outcome for as long as a reply is outstanding, so that slow workers
/// are still timed and slow liars still caught.
#[derive(Debug)]
struct OpenJob {
    job: Arc<Job>,
    /// Its estimate, corrected. Budgets go by the plain one, and settle up when the job is done.
    work: u32,
    deadline_at: Duration,
    /// Its entry in [`Grid::timers`].
    timer_at: Option<Duration>,
    ballot: Ballot,
    reported: Reported,
    own: OwnAnswer,
    /// Set if its advice was accepted on workers' word.
    voucher: Option<Voucher>,
    /// Whether a vote has contradicted its advice since that was given out.
    is_challenged: bool,
    /// What has kept workers from doing it, if anything has.
    obstacle: Option<Hindrance>,
}

/// Turns jobs into checked outcomes.
///
/// After any `handle_*` call, drain [`poll_action`](Self::poll_action) and
/// [`poll_outcome`](Self::poll_outcome), and call [`handle_timeout`](Self::handle_timeout) at the
/// time that [`poll_timeout`](Self::poll_timeout) gives. Times count from any fixed start, and
/// never go back.
#[derive(Debug)]
pub struct Grid {
    settings: GridSettings,
    prices: Prices,
    pool: WorkerPool,
    local: WorkQueue,
    /// The referee's budget is split, so that no flood of disputes can stop the audits.
    disputes: WorkQueue,
    audits: WorkQueue,
    auditor: Auditor,
    vouchers: Vouchers,
    privacy: Privacy,
    exams: Exams,
    egress: Egress,
    meter: Meter,
    estimator: WorkEstimator,
    jobs: FxHashMap<JobId, OpenJob>,
    /// The open jobs that each ticket was sent.
    asked: BTreeSet<(TicketId, JobId)>,
    timers: BTreeSet<(Duration, JobId)>,
    /// Jobs that lost a replica to a departure or a ban, and have yet to be looked at again.
    dirty: BTreeSet<JobId>,
    actions: VecDeque<Action>,
    outcomes: VecDeque<Outcome>,
    convictions: Vec<TicketId>,
    totals: Status,
    symptoms: Symptoms,
}

impl Grid {
    /// A grid with no tickets. Workers must not be able to guess `seed`, which draws the replicas.
    pub fn new(settings: &GridSettings, prices: Prices, seed: u64) -> Self {
        Self {
            settings: settings.clone(),
            prices,
            pool: WorkerPool::new(seed),
            local: WorkQueue::new(settings.local_budget, prices.unit_nanos),
            disputes: WorkQueue::new(settings.referee_budget / 2.0, prices.unit_nanos),
            audits: WorkQueue::new(settings.referee_budget / 2.0, prices.unit_nanos),
            auditor: Auditor::new(settings.audit_rate, seed),
            vouchers: Vouchers::default(),
            privacy: Privacy::new(settings.player_distance),
            exams: Exams::default(),
            egress: Egress::new(settings.egress_cap),
            meter: Meter::new(prices),
            estimator: WorkEstimator::default(),
            jobs: FxHashMap::default(),
            asked: BTreeSet::new(),
            timers: BTreeSet::new(),
            dirty: BTreeSet::new(),
            actions: VecDeque::new(),
            outcomes: VecDeque::new(),
            convictions: Vec::new(),
            totals: Status::default(),
            symptoms: Symptoms::default(),
        }
    }

    /// The link to a worker was measured. Until then the grid takes it to carry anything.
    pub fn handle_path(&mut self, now: Duration, worker: WorkerId, path: Path) {
        if let Some(worker) = self.pool.worker_mut(worker) {
            worker.on_path(now, path);
        }
    }

    /// A worker's connection ended. The votes that it has cast still count.
    pub fn handle_leave(&mut self, now: Duration, worker: WorkerId) {
        if let Some(ticket) = self.pool.leave(worker) {
            self.revise_replicas(ticket, |replica| {
                if replica.worker == worker && replica.is_outstanding() {
                    replica.void();
                }
            });
        }
        self.catch_up(now);
    }

    /// The engine submitted a job, with an id that it has not used before.
    pub fn handle_job(&mut self, now: Duration, job: Arc<Job>) {
        self.totals.jobs_submitted += 1;
        self.pool.review_probation(now);
        self.privacy.note(&job);
        self.symptoms.fade(now);
        let mut open = OpenJob {
            deadline_at: now.saturating_add(job.deadline),
            work: self.estimator.work(&job),
            job,
            timer_at: None,
            ballot: Ballot::default(),
            reported: Reported::Nothing,
            own: OwnAnswer::Unasked,
            voucher: None,
            is_challenged: false,
            obstacle: None,
        };
        match self.place(now, &mut open) {
            Ok(()) => self.store(now, open),
            Err(failure) => self.fail(&mut open, failure),
        }
        self.catch_up(now);
    }

    /// A worker replied with advice, or declined with `None`, which is no vote and no offence.
    /// A reply that is not awaited is ignored.
    pub fn handle_reply(
        &mut self,
        now: Duration,
        worker: WorkerId,
        id: JobId,
        advice: Option<Vec<u8>>,
    ) {
        if let Some(number) = self.exams.number_of(id) {
            return self.mark_exam(worker, number, advice);
        }
        self.totals.bytes_received += advice.as_ref().map_or(0, Vec::len) as u64;
        self.update(now, id, |grid, open| {
            let Some(state) = grid.pool.worker_mut(worker) else { return };
            let Some(index) = open.ballot.outstanding_at(worker) else { return };
            let Replica { sent_at, bytes, .. } = open.ballot.replicas[index];
            open.ballot.replicas[index].progress = match advice {
                Some(advice) if advice.len() <= MAX_ADVICE_BYTES => {
                    state.on_answered(now, sent_at, bytes);
                    let answer = open.ballot.enter(advice);
                    open.is_challenged |= open.ballot.replicas[index].counts()
                        && matches!(open.reported, Reported::Accepted(given) if given != answer);
                    Progress::Voted(answer)
                }
                _ => {
                    state.on_unanswered(now, sent_at, bytes);
                    Progress::Void
                }
            };
        });
        self.catch_up(now);
    }

    /// The server's own advisor finished a job, or refused its glimpse with `None`.
    pub fn handle_computed(&mut self, now: Duration, id: JobId, computed: Option<Computed>) {
        let work = computed.as_ref().map(|computed| computed.work);
        self.queues().into_iter().for_each(|queue| queue.finish(id, work));
        self.update(now, id, |grid, open| match computed {
            Some(Computed { advice, work }) => {
                grid.estimator.learn(&open.job, work);
                open.own = OwnAnswer::Known(open.ballot.enter(advice));
            }
            None => {
                open.own = OwnAnswer::Unknowable;
                grid.fail(open, Failure::Refused);
            }
        });
        self.catch_up(now);
    }

    /// Time passed. It does no harm to call this early.
    pub fn handle_timeout(&mut self, now: Duration) {
        while let Some(&(at, id)) = self.timers.first()
            && at <= now
        {
            self.update(now, id, |grid, open| grid.mark_late(now, open));
        }
        self.end_exams(now);
        self.retire_old_advice(now);
        self.catch_up(now);
    }

    /// The next thing for the driver to do.
    pub fn poll_action(&mut self) -> Option<Action> {
        self.actions.pop_front()
    }

    /// The next outcome for the engine.
    pub fn poll_outcome(&mut self) -> Option<Outcome> {
        self.outcomes.pop_front()
    }

    /// The players whose workers are connected, in rising order, if that has changed. Until jobs say
    /// where a player is, that player's workers get none that shows a place.
    pub fn poll_players(&mut self) -> Option<Arc<[u64]>> {
        self.pool.take_players()
    }

    /// When to call [`handle_timeout`](Self::handle_timeout), if nothing else happens first.
    pub fn poll_timeout(&self) -> Option<Duration> {
        let timer = self.timers.first().map(|&(at, _)| at);
        let starts = [&self.local, &self.disputes, &self.audits].map(WorkQueue::next_start);
        let ends = [timer, self.exams.next_end(), self.vouchers.next_end()];
        ends.into_iter().chain(starts).flatten().min()
    }

    /// How many jobs the grid holds.
    pub fn open_jobs(&self) -> usize {
        self.jobs.len()
    }

    /// The bytes a second that each connected ticket gets when the egress cap is reached. It is
    /// infinite while there is none.
    pub fn egress_per_ticket(&self) -> f64 {
        self.settings.egress_cap / self.pool.tickets_present() as f64
    }

    /// The workers and the totals.
    pub fn status(&self) -> Status {
        let workers = self.pool.status();
        Status {
            hindrance: self.hindrance(&workers),
            workers,
            banned_tickets: self.pool.banned_count(),
            local_work: self.local.work_done(),
            referee_work: self.referee_work(),
            prices: self.prices,
            ..self.totals.clone()
        }
    }

    /// Applies `change` to a job, if it is open, and does whatever follows for that job.
    fn update(&mut self, now: Duration, id: JobId, change: impl FnOnce(&mut Self, &mut OpenJob)) {
        let Some(mut open) = self.jobs.remove(&id) else { return };
        if let Some(at) = open.timer_at.take() {
            self.timers.remove(&(at, id));
        }
        change(self, &mut open);
        self.judge(now, &mut open);
        if now >= open.deadline_at {
            self.expire(now, &mut open);
        } else if open.reported == Reported::Nothing && open.own == OwnAnswer::Unasked {
            self.reinforce(now, &mut open);
        }
        self.store(now, open);
        self.retire_old_advice(now);
    }

    /// Keeps a job, with its timer set, unless nothing more can come of it.
    fn store(&mut self, now: Duration, mut open: OpenJob) {
        let id = open.job.id;
        let is_unwanted = open.reported != Reported::Nothing && !open.ballot.is_disputed();
        if open.own == OwnAnswer::Advising
            && is_unwanted
            && self.local.withdraw(open.job.priority, id).is_some()
        {
            open.own = OwnAnswer::Unasked;
        }
        let is_computing = matches!(open.own, OwnAnswer::Advising | OwnAnswer::Refereeing);
        if !is_computing && !open.ballot.replicas.iter().any(Replica::is_outstanding) {
            open.ballot.replicas.iter().for_each(|it| _ = self.asked.remove(&(it.ticket, id)));
            return;
        }
        if now < open.deadline_at {
            let at = open.ballot.next_due().map_or(open.deadline_at, |at| at.min(open.deadline_at));
            open.timer_at = Some(at);
            self.timers.insert((at, id));
        }
        self.jobs.insert(id, open);
    }

    /// Revisits the dirty jobs, and starts whatever the budgets allow.
    fn catch_up(&mut self, now: Duration) {
        while let Some(id) = self.dirty.pop_first() {
            self.update(now, id, |_, _| {});
        }
        while let Some(id) = self.start_computing(now) {
            self.actions.push_back(Action::Compute(Arc::clone(&self.jobs[&id].job)));
        }
    }

    /// Applies `change` to the replica that `ticket` has of each stored job.
    fn revise_replicas(&mut self, ticket: TicketId, change: impl Fn(&mut Replica)) {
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
    /// not counted. Nearly all of it is long out of use.
    fn retire_old_advice(&mut self, now: Duration) {
        for id in self.vouchers.take_oldest(now) {
            self.jobs.entry(id).and_modify(|open| open.reported = Reported::NoAdvice);
            self.outcomes.push_back(Outcome::Revoked { id });
        }
    }

    fn mark_late(&mut self, now: Duration, open: &mut OpenJob) {
        for replica in &mut open.ballot.replicas {
            if matches!(replica.progress, Progress::Due(at) if at <= now) {
                replica.progress = Progress::Late;
                if let Some(worker) = self.pool.worker_mut(replica.worker) {
                    worker.on_late(replica.sent_at);
                    let cause = worker.is_lossy().then_some(Hindrance::LossyLinks);
                    open.obstacle = cause.or(open.obstacle).or(Some(Hindrance::Late));
                }
            }
        }
    }

    /// The referee carries on past the deadline, or a lie at the last moment would go free.
    fn expire(&mut self, now: Duration, open: &mut OpenJob) {
        self.fail(open, if open.ballot.is_contested() { Failure::Disputed } else { Failure::Late });
        for replica in open.ballot.replicas.iter_mut().filter(|it| it.is_outstanding()) {
            replica.progress = Progress::Void;
            if let Some(worker) = self.pool.worker_mut(replica.worker) {
                worker.on_unanswered(now, replica.sent_at, replica.bytes);
                self.actions.push_back(Action::Cancel { worker: replica.worker, id: open.job.id });
            }
        }
    }

    /// Ends a job without advice, unless it has ended already.
    fn fail(&mut self, open: &mut OpenJob, failure: Failure) {
        if open.reported == Reported::Nothing {
            open.reported = Reported::NoAdvice;
            self.end(open, Outcome::Failed { id: open.job.id, failure });
        }
    }

    fn end(&mut self, open: &OpenJob, outcome: Outcome) {
        self.symptoms.note(open, &outcome);
        self.tell(outcome);
    }

    fn tell(&mut self, outcome: Outcome) {
        count_outcome(&mut self.totals.jobs, &outcome);
        self.outcomes.push_back(outcome);
    }
}
