//! The grid's face to its driver, and the life of a job from submission to its last reply.

mod diagnosis;
mod judging;
mod placing;
mod tickets;

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use npcgrid_protocol::link::Dismissal;
use npcgrid_protocol::{Blob, Failure, Job, JobId, JobKind, MAX_ADVICE_BYTES, Outcome};
use rustc_hash::FxHashMap;

use self::diagnosis::Drought;
use crate::ballot::{Answer, Ballot, Progress, Replica};
use crate::lane::{Lane, MAX_RUNNING};
use crate::roster::Roster;
use crate::{GridSettings, Path, Prices, Status, TicketId, WorkerId};

/// The most jobs that the grid holds. It sheds any more.
pub const MAX_OPEN_JOBS: usize = 16_384;
/// The most [`Action::Compute`]s that the grid has outstanding, for the local advisor and referee.
pub const MAX_COMPUTING_JOBS: usize = 2 * MAX_RUNNING;

/// What the grid asks of its driver.
#[derive(Debug)]
pub enum Action {
    /// Send a job, and report back through [`Grid::handle_reply`].
    Send(Dispatch),
    /// Stop sending a job and waiting for its reply.
    Cancel {
        /// Who has it.
        worker: WorkerId,
        /// The job.
        id: JobId,
    },
    /// Run the server's own advisor, and always report back through [`Grid::handle_computed`].
    Compute(Arc<Job>),
    /// Tell a worker what became of its ticket and close its connection. The grid has forgotten it.
    Dismiss(WorkerId, Dismissal),
}

/// One replica of a job, ready for one connection.
#[derive(Debug)]
pub struct Dispatch {
    /// Who is to compute it.
    pub worker: WorkerId,
    /// The job.
    pub job: Arc<Job>,
    /// The number that each of the job's blobs has on this connection.
    pub blob_numbers: Vec<u64>,
    /// The blobs that the worker lacks. They go in this order, even if the job is cancelled.
    pub new_blobs: Vec<Blob>,
}

impl Dispatch {
    /// The size of the glimpse and the new blobs.
    pub fn bytes(&self) -> usize {
        self.job.glimpse.len() + self.new_blobs.iter().map(|blob| blob.bytes().len()).sum::<usize>()
    }
}

/// What the server's own advisor made of a job.
#[derive(Debug)]
pub struct Computed {
    /// The advice.
    pub advice: Vec<u8>,
    /// The work that it took.
    pub work: u32,
}

/// What the engine has been told of a job.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Told {
    Nothing,
    Accepted(Answer),
    /// It failed, or its advice was revoked.
    NoAdvice,
}

/// How far the server itself has got with a job.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Own {
    Unasked,
    /// Waiting or running in the local lane.
    Advising,
    /// Waiting or running in the referee's lane.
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
    deadline_at: Duration,
    /// Its entry in [`Grid::timers`].
    timer_at: Option<Duration>,
    ballot: Ballot,
    told: Told,
    own: Own,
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
    roster: Roster,
    local: Lane,
    referee: Lane,
    jobs: FxHashMap<JobId, OpenJob>,
    timers: BTreeSet<(Duration, JobId)>,
    /// Jobs that lost a replica to a departure or a ban, and have yet to be looked at again.
    shaken: BTreeSet<JobId>,
    actions: VecDeque<Action>,
    outcomes: VecDeque<Outcome>,
    convictions: Vec<TicketId>,
    totals: Status,
    drought: Drought,
}

impl Grid {
    /// A grid with no tickets. Workers must not be able to guess `seed`, which draws the replicas.
    pub fn new(settings: &GridSettings, prices: Prices, seed: u64) -> Self {
        Self {
            settings: settings.clone(),
            prices,
            roster: Roster::new(seed),
            local: Lane::new(settings.local_budget),
            referee: Lane::new(settings.referee_budget),
            jobs: FxHashMap::default(),
            timers: BTreeSet::new(),
            shaken: BTreeSet::new(),
            actions: VecDeque::new(),
            outcomes: VecDeque::new(),
            convictions: Vec::new(),
            totals: Status::default(),
            drought: Drought::default(),
        }
    }

    /// A worker that computes `kinds` connected, over a link with about this `round_trip`.
    pub fn handle_join(
        &mut self,
        ticket: TicketId,
        kinds: &[JobKind],
        round_trip: Duration,
    ) -> Result<WorkerId, Dismissal> {
        self.roster.join(ticket, kinds, round_trip)
    }

    /// The link to a worker was measured. Until then the grid takes it to carry anything.
    pub fn handle_path(&mut self, now: Duration, worker: WorkerId, path: Path) {
        if let Some(worker) = self.roster.worker_mut(worker) {
            worker.on_path(now, path);
        }
    }

    /// A worker's connection ended. The votes that it has cast still count.
    pub fn handle_leave(&mut self, now: Duration, worker: WorkerId) {
        self.roster.leave(worker);
        self.strike_out(|replica| replica.worker == worker && replica.is_outstanding());
        self.catch_up(now);
    }

    /// The engine submitted a job, with an id that it has not used before.
    pub fn handle_job(&mut self, now: Duration, job: Arc<Job>) {
        let mut open = OpenJob {
            deadline_at: now.saturating_add(job.deadline),
            job,
            timer_at: None,
            ballot: Ballot::default(),
            told: Told::Nothing,
            own: Own::Unasked,
        };
        match self.place(now, &mut open) {
            Ok(()) => self.shelve(now, open),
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
        self.totals.bytes_received += advice.as_ref().map_or(0, Vec::len) as u64;
        self.update(now, id, |grid, open| {
            let Some(state) = grid.roster.worker_mut(worker) else { return };
            let Some(index) = open.ballot.outstanding_at(worker) else { return };
            let Replica { sent_at, bytes, .. } = open.ballot.replicas[index];
            open.ballot.replicas[index].progress = match advice {
                Some(advice) if advice.len() <= MAX_ADVICE_BYTES => {
                    state.on_answered(now, sent_at, bytes);
                    Progress::Voted(open.ballot.enter(advice))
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
        self.local.finish(id, work);
        self.referee.finish(id, work);
        self.update(now, id, |grid, open| match computed {
            Some(computed) => open.own = Own::Known(open.ballot.enter(computed.advice)),
            None => {
                open.own = Own::Unknowable;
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

    /// When to call [`handle_timeout`](Self::handle_timeout), if nothing else happens first.
    pub fn poll_timeout(&self) -> Option<Duration> {
        let timer = self.timers.first().map(|&(at, _)| at);
        [timer, self.local.next_start(), self.referee.next_start()].into_iter().flatten().min()
    }

    /// How many jobs the grid holds.
    pub fn open_jobs(&self) -> usize {
        self.jobs.len()
    }

    /// The workers and the totals.
    pub fn status(&self) -> Status {
        let workers = self.roster.status();
        Status {
            hindrance: self.hindrance(&workers),
            workers,
            local_work: self.local.work_done(),
            referee_work: self.referee.work_done(),
            ..self.totals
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
        } else if open.told == Told::Nothing && open.own == Own::Unasked {
            self.reinforce(now, &mut open);
        }
        self.shelve(now, open);
    }

    /// Keeps a job, with its timer set, unless nothing more can come of it.
    fn shelve(&mut self, now: Duration, mut open: OpenJob) {
        let id = open.job.id;
        let is_unwanted = open.told != Told::Nothing && !open.ballot.is_disputed();
        if open.own == Own::Advising
            && is_unwanted
            && self.local.withdraw(open.job.priority, id).is_some()
        {
            open.own = Own::Unasked;
        }
        let is_computing = matches!(open.own, Own::Advising | Own::Refereeing);
        if !is_computing && !open.ballot.replicas.iter().any(Replica::is_outstanding) {
            return;
        }
        if now < open.deadline_at {
            let at = open.ballot.next_due().map_or(open.deadline_at, |at| at.min(open.deadline_at));
            open.timer_at = Some(at);
            self.timers.insert((at, id));
        }
        self.jobs.insert(id, open);
    }

    /// Revisits the shaken jobs, and starts whatever the budgets allow.
    fn catch_up(&mut self, now: Duration) {
        while let Some(id) = self.shaken.pop_first() {
            self.update(now, id, |_, _| {});
        }
        while let Some(id) = self.referee.start(now).or_else(|| self.local.start(now)) {
            self.actions.push_back(Action::Compute(Arc::clone(&self.jobs[&id].job)));
        }
    }

    /// Voids the `struck` replicas of every shelved job.
    fn strike_out(&mut self, struck: impl Fn(&Replica) -> bool) {
        for (&id, open) in &mut self.jobs {
            if open.ballot.strike_out(&struck) {
                self.shaken.insert(id);
            }
        }
    }

    fn mark_late(&mut self, now: Duration, open: &mut OpenJob) {
        for replica in &mut open.ballot.replicas {
            if matches!(replica.progress, Progress::Due(at) if at <= now) {
                replica.progress = Progress::Late;
                if let Some(worker) = self.roster.worker_mut(replica.worker) {
                    worker.on_late(replica.sent_at);
                }
            }
        }
    }

    /// The referee carries on past the deadline, or a lie at the last moment would go free.
    fn expire(&mut self, now: Duration, open: &mut OpenJob) {
        self.fail(open, if open.ballot.is_disputed() { Failure::Disputed } else { Failure::Late });
        for replica in open.ballot.replicas.iter_mut().filter(|it| it.is_outstanding()) {
            replica.progress = Progress::Void;
            if let Some(worker) = self.roster.worker_mut(replica.worker) {
                worker.on_unanswered(now, replica.sent_at, replica.bytes);
                self.actions.push_back(Action::Cancel { worker: replica.worker, id: open.job.id });
            }
        }
    }

    /// Ends a job without advice, unless it has ended already.
    fn fail(&mut self, open: &mut OpenJob, failure: Failure) {
        if open.told == Told::Nothing {
            open.told = Told::NoAdvice;
            self.tell(Outcome::Failed { id: open.job.id, failure });
        }
    }

    fn tell(&mut self, outcome: Outcome) {
        self.totals.jobs.record(&outcome);
        self.drought.note(&outcome);
        self.outcomes.push_back(outcome);
    }
}
