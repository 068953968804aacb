//! The grid's face to its driver.

mod costs;
mod diagnosis;
mod joining;
mod judging;
mod lifecycle;
mod modules;
mod open_job;
mod placing;
mod refereeing;
mod tickets;
mod uploading;

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use npcgrid_protocol::module::Trap;
use npcgrid_protocol::{Failure, Job, JobId, Outcome};
use rustc_hash::FxHashMap;

use self::diagnosis::Symptoms;
use self::joining::Exams;
use self::modules::Queues;
use self::open_job::{OpenJob, OwnAnswer, Reported};
use crate::audit::Auditor;
use crate::ballot::Progress;
use crate::batch::Batch;
use crate::budget::{Budget, LOCAL_MODULES, REFEREED_MODULES};
use crate::egress::Egress;
use crate::estimator::WorkEstimator;
use crate::meter::Meter;
use crate::pool::WorkerPool;
use crate::privacy::Privacy;
use crate::vouchers::Vouchers;
use crate::work_queue::MAX_RUNNING;
use crate::{Action, Computed, GridSettings, Path, Prices, Status, Tallies, TicketId, WorkerId};

/// The most jobs that the grid holds. It sheds any more.
pub const MAX_OPEN_JOBS: usize = 16_384;
/// The most [`Action::Compute`]s that the grid has outstanding, for the local advisor and referee.
pub const MAX_COMPUTING_JOBS: usize = 3 * MAX_RUNNING;

/// What a worker made of a job.
#[derive(Debug)]
enum Response {
    /// With the fuel that it reports, if the job is a module's.
    Advice(Vec<u8>, u64),
    Trapped(Trap),
    Declined,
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
    batch: Option<Batch>,
    local: Budget,
    /// The referee's budget is split, so that no flood of disputes can stop the audits.
    disputes: Budget,
    audits: Budget,
    auditor: Auditor,
    vouchers: Vouchers,
    privacy: Privacy,
    exams: Exams,
    egress: Egress,
    meter: Meter,
    estimator: WorkEstimator,
    tallies: Tallies,
    queues: Queues,
    /// The workers that may be ready for the next step of an upload, by whether they are on probation.
    uploading: BTreeSet<(bool, WorkerId)>,
    /// When the queues and the uploads are next served.
    modules_due_at: Option<Duration>,
    jobs: FxHashMap<JobId, OpenJob>,
    /// How many of those are modules'.
    open_module_jobs: usize,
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
        let (threads, unit_nanos) = (settings.advisor_threads(), prices.unit_nanos);
        let referee =
            || Budget::new(settings.referee_budget / 2.0, threads, unit_nanos, REFEREED_MODULES);
        Self {
            settings: settings.clone(),
            prices,
            pool: WorkerPool::new(seed),
            batch: None,
            local: Budget::new(settings.local_budget, threads, unit_nanos, LOCAL_MODULES),
            disputes: referee(),
            audits: referee(),
            auditor: Auditor::new(settings.audit_rate, seed),
            vouchers: Vouchers::default(),
            privacy: Privacy::new(settings.player_distance),
            exams: Exams::default(),
            egress: Egress::new(settings.egress_cap),
            meter: Meter::new(prices),
            estimator: WorkEstimator::default(),
            tallies: Tallies::default(),
            queues: Queues::default(),
            uploading: BTreeSet::new(),
            modules_due_at: None,
            jobs: FxHashMap::default(),
            open_module_jobs: 0,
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
        if let Some(older) = job.replaces {
            self.update(now, older, |grid, open| grid.abandon(now, open, Failure::Replaced));
        }
        if let Some(module) = &job.module {
            self.tallies.of(module).open_jobs += 1;
            self.modules_due_at = Some(now);
        }
        let work = Duration::from_nanos(self.estimator.work(&job).into());
        let mut open = OpenJob::new(now, job, work);
        match self.place(now, &mut open) {
            Ok(()) => self.store(now, open),
            Err(failure) => self.fail(now, &mut open, failure),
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
            self.mark_exam(worker, number, advice);
            return self.catch_up(now);
        }
        let response = advice.map_or(Response::Declined, |advice| Response::Advice(advice, 0));
        self.handle_response(now, worker, id, response);
    }

    fn handle_response(&mut self, now: Duration, worker: WorkerId, id: JobId, response: Response) {
        if let Response::Advice(advice, _) = &response {
            self.totals.bytes_received += advice.len() as u64;
        }
        self.update(now, id, |grid, open| {
            let Some(state) = grid.pool.worker_mut(worker) else { return };
            let Some(index) = open.ballot.outstanding_at(worker) else { return };
            let load = open.ballot.replicas[index].load;
            open.ballot.replicas[index].progress = match response {
                Response::Advice(advice, work) if advice.len() <= open.job.advice_limit() => {
                    state.on_answered(now, load);
                    let answer = open.ballot.enter(advice);
                    let replica = &mut open.ballot.replicas[index];
                    replica.reported_work = work;
                    open.is_challenged |= replica.counts()
                        && matches!(open.reported, Reported::Accepted(given) if given != answer);
                    Progress::Voted(answer)
                }
                Response::Trapped(trap) => {
                    state.on_answered(now, load);
                    Progress::Trapped(trap)
                }
                _ => {
                    state.on_unanswered(now, load);
                    Progress::Void
                }
            };
        });
        self.catch_up(now);
    }

    /// The server's own advisor finished a built-in job, or refused its glimpse with `None`.
    pub fn handle_computed(&mut self, now: Duration, id: JobId, computed: Option<Computed>) {
        let (work, unit_nanos) =
            (computed.as_ref().map(|it| it.work.into()), self.prices.unit_nanos);
        self.budgets().into_iter().for_each(|it| it.finish_built_in(now, id, work, unit_nanos));
        self.update(now, id, |grid, open| match computed {
            Some(Computed { advice, work }) => {
                grid.estimator.learn(&open.job, work);
                open.own = OwnAnswer::Known(open.ballot.enter(advice));
            }
            None => {
                open.own = OwnAnswer::Unknowable;
                grid.fail(now, open, Failure::Refused);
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
        let starts = [&self.local, &self.disputes, &self.audits].map(Budget::next_start);
        let ends = [timer, self.exams.next_end(), self.vouchers.next_end(), self.modules_due_at];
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
            referee_work: self.disputes.work_done() + self.audits.work_done(),
            advisors: self.tallies.status(|module| self.pool.workers_with(module)),
            prices: self.prices,
            ..self.totals.clone()
        }
    }
}
