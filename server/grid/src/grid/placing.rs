//! Where a job goes at first, and where it goes when its replicas let it down.

use std::time::Duration;

use npcgrid_protocol::{Failure, Job, MAX_BLOB_BYTES, MAX_BLOBS_PER_JOB};

use super::{Action, Grid, MAX_OPEN_JOBS, OpenJob, OwnAnswer};
use crate::ballot::{Progress, Quorum, Replica};
use crate::batch::Batch;
use crate::egress::Traffic;
use crate::pool::Candidate;
use crate::worker::{Load, Worker};
use crate::{Hindrance, Placement, Vote};

/// A job goes to the side where it costs more, rather than wait this long for the other.
pub(super) const SPILL_WAIT: Duration = Duration::from_millis(100);
/// A job that a newer one will replace is shed rather than wait this long to start.
pub(super) const DROPPABLE_WAIT: Duration = Duration::from_millis(500);
/// However slow a worker usually is, it is late with one part in this many of the time left.
const RESCUE_SHARE: u32 = 6;
/// How many workers beyond its replicas one job may be sent to.
const MAX_REPLACEMENTS: usize = 4;

/// The workers that a draw passed over.
#[derive(Debug, Default)]
struct Passed {
    /// They lack the job's module.
    unequipped: usize,
    barred: usize,
    /// They are not trusted, and the audits are behind.
    unaudited: usize,
    full: usize,
    /// Of those that were full.
    lossy: usize,
}

impl Passed {
    /// Why the `drawn` workers were too few.
    fn obstacle(&self, drawn: usize) -> Option<Hindrance> {
        if self.barred > 0 && drawn + self.full < 2 {
            Some(Hindrance::NearPlayers)
        } else if self.unaudited > 0 {
            Some(Hindrance::RefereeBudget)
        } else if self.unequipped > 0 && drawn + self.full < 2 {
            Some(Hindrance::MissingModule)
        } else if 2 * self.lossy > self.full {
            Some(Hindrance::LossyLinks)
        } else {
            (self.full > 0).then_some(Hindrance::Overloaded)
        }
    }

    fn failure(&self) -> Failure {
        if self.full + self.unaudited > 0 { Failure::Shed } else { Failure::Unplaced }
    }
}

impl Grid {
    /// Sends a new job to workers, or queues it.
    pub(super) fn place(&mut self, now: Duration, open: &mut OpenJob) -> Result<(), Failure> {
        if !is_within_limits(&open.job) {
            return Err(Failure::Refused);
        }
        if self.jobs.len() >= MAX_OPEN_JOBS || self.jobs.contains_key(&open.job.id) {
            return Err(Failure::Shed);
        }
        if let Some(module) = open.job.module.clone() {
            return self.accept_module_job(now, open, &module);
        }
        let is_auto = self.settings.placement == Placement::Auto;
        if self.settings.placement == Placement::Local {
            return self.keep(now, open, Duration::MAX);
        }
        if is_auto && !self.is_worth_shipping(open) && self.keep(now, open, SPILL_WAIT).is_ok() {
            return Ok(());
        }
        match self.ship(now, open) {
            Err(_) if is_auto && self.local.is_open() => self.keep(now, open, Duration::MAX),
            shipped => shipped,
        }
    }

    /// Whether a job's replicas and its chance of an audit cost the server less than its work.
    pub(super) fn is_worth_shipping(&self, open: &OpenJob) -> bool {
        let audit_chance = self.auditor.chance(&open.job, self.pool.tickets_present());
        let unit_nanos = if open.job.module.is_some() { 1.0 } else { self.prices.unit_nanos };
        let work_nanos = unit_nanos * open.work.as_nanos() as f64;
        let (bytes, replicas) = (open.job.glimpse.len(), self.settings.replicas);
        self.prices.favour_grid(work_nanos, bytes, replicas, audit_chance)
    }

    /// Replaces a built-in job's replicas that are late or gone, by other workers or else by the
    /// local advisor.
    pub(super) fn reinforce(&mut self, now: Duration, open: &mut OpenJob) {
        let is_rescued = self.replace_replicas(now, open)
            || (self.settings.placement == Placement::Auto
                && self.keep(now, open, Duration::MAX).is_ok());
        if !is_rescued && !open.ballot.has_a_chance() {
            self.fail(now, open, Failure::Unplaced);
        }
    }

    /// Sends a job to more workers until it is on course, and says whether it is.
    pub(super) fn replace_replicas(&mut self, now: Duration, open: &mut OpenJob) -> bool {
        while !open.ballot.is_on_course() && self.send_another(now, open, |_| true) {}
        open.ballot.is_on_course()
    }

    /// Sends a job to one more worker that is `fit` and could answer in time, if there is one.
    fn send_another(
        &mut self,
        now: Duration,
        open: &mut OpenJob,
        fit: impl Fn(&Worker) -> bool,
    ) -> bool {
        if open.ballot.replicas.len() >= self.settings.replicas + MAX_REPLACEMENTS
            || !self.egress.has_room(now, Traffic::of(&open.job))
        {
            return false;
        }
        let suitable = |worker: &Worker| {
            worker.computes(&open.job)
                && worker.has_room(now, &open.job)
                && !worker.is_silent()
                && worker.round_trip() < open.deadline_at - now
                && !open.ballot.has_asked(worker.ticket)
                && fit(worker)
                && !self.privacy.bars(&open.job, worker.player)
        };
        let Some(candidate) = self.pool.draw(0, suitable).next() else { return false };
        self.send(now, open, candidate);
        true
    }

    /// Queues a built-in job for the local advisor, if it can start within `wait` and in time to be of use.
    fn keep(&mut self, now: Duration, open: &mut OpenJob, wait: Duration) -> Result<(), Failure> {
        let mut wait = wait.min(open.deadline_at - now);
        if open.job.droppable {
            wait = wait.min(DROPPABLE_WAIT);
        }
        if !self.local.built_in.starts_within(now, open.job.priority, wait) {
            return Err(if self.local.is_open() { Failure::Shed } else { Failure::Unplaced });
        }
        self.local.built_in.push(&open.job, open.charge());
        open.own = OwnAnswer::Advising;
        Ok(())
    }

    /// Sends a job to the workers of its batch or to fresh ones, unless those with room could not decide it.
    pub(super) fn ship(&mut self, now: Duration, open: &mut OpenJob) -> Result<(), Failure> {
        if !self.egress.has_room(now, Traffic::of(&open.job)) {
            open.obstacle = Some(Hindrance::Overloaded);
            return Err(Failure::Shed);
        }
        let (replicas, vote) = (self.settings.replicas, self.settings.vote);
        let quorum = |drawn: usize| match vote {
            Vote::Plurality => Quorum((drawn.min(replicas) / 2 + 1).max(2)),
            Vote::First => Quorum(1),
        };
        let (mut passed, needs_trust) = (Passed::default(), self.are_audits_behind(now, &open.job));
        let suitable = |worker: &Worker| {
            if !worker.computes(&open.job) {
                passed.unequipped += usize::from(open.job.module.is_some());
            } else if self.privacy.bars(&open.job, worker.player) {
                passed.barred += 1;
            } else if needs_trust && !worker.is_trusted {
                passed.unaudited += 1;
            } else if !worker.has_room(now, &open.job) {
                passed.full += 1;
                passed.lossy += usize::from(worker.is_lossy());
            } else {
                return true;
            }
            false
        };
        // A silent worker comes on top of the replicas, so that trying it delays no advice.
        let (mut active, mut probe) = (Vec::with_capacity(replicas + 1), Vec::new());
        let is_built_in = open.job.module.is_none();
        let batch = self.batch.take().filter(|batch| is_built_in && batch.is_open(now));
        for candidate in self.pool.draw(batch.map_or(0, |_| replicas), suitable) {
            if !candidate.silent {
                active.push(candidate);
            } else if probe.len() < replicas.max(2) {
                probe.push(candidate);
            }
            if active.len() >= replicas && quorum(replicas).is_within_reach_of(&active) {
                break;
            }
        }
        let mut drawn = active;
        drawn.append(&mut probe);
        open.ballot.quorum = quorum(drawn.len());
        if !open.ballot.quorum.is_within_reach_of(&drawn) {
            open.obstacle = passed.obstacle(drawn.len());
            return Err(passed.failure());
        }
        // One on probation comes on top too, to be judged by what the others say.
        drawn.extend(self.pool.draw_probationer(|worker| {
            worker.computes(&open.job)
                && worker.has_room(now, &open.job)
                && !self.privacy.bars(&open.job, worker.player)
        }));
        let mut is_at_risk = false;
        for candidate in drawn {
            let worker = self.pool.worker_mut(candidate.worker);
            let has_one_try =
                |it: &Worker| it.is_lossy() && 2 * it.round_trip() > open.job.deadline;
            is_at_risk |= worker.is_some_and(|worker| has_one_try(worker));
            self.send(now, open, candidate);
        }
        self.batch = is_built_in
            .then(|| batch.unwrap_or(Batch::new(now)).with(open.job.glimpse.len(), open.work));
        // A lost packet would leave no time for a replacement, so a spare goes at once. It takes
        // only an idle link, so that it crowds out no other job.
        if is_at_risk {
            self.send_another(now, open, |worker| worker.is_link_idle(now));
        }
        Ok(())
    }

    pub(super) fn send(&mut self, now: Duration, open: &mut OpenJob, candidate: Candidate) {
        let Candidate { worker, ticket, standing, .. } = candidate;
        let state = self.pool.worker_mut(worker).expect("the worker was just drawn");
        let dispatch = state.dispatch(worker, &open.job);
        let bytes = dispatch.bytes();
        let module_work = open.job.module.is_some().then_some(open.work);
        let load = Load { sent_at: now, bytes, module_work };
        let due = if let Some(module) = &open.job.module {
            self.tallies.of(module).add_overhead(self.prices.shipping_nanos(bytes) / 1e9);
            let longest = self.queues.of(module).cost.longest().unwrap_or(open.job.deadline);
            let due = state.module_due(now, longest);
            state.on_sent(load);
            due
        } else {
            state.on_sent(load);
            state.due(now, open.work)
        };
        // A worker sets its own round trip, and must not talk its way out of being replaced.
        let last_call = open.deadline_at - (open.deadline_at - now) / RESCUE_SHARE;
        let progress = Progress::Due(due.min(last_call));
        let replica = Replica { worker, ticket, standing, load, progress, reported_work: 0 };
        open.ballot.replicas.push(replica);
        self.asked.insert((ticket, open.job.id));
        self.egress.charge(now, bytes);
        self.totals.replicas_sent += 1;
        self.totals.bytes_sent += bytes as u64;
        self.actions.push_back(Action::Send(dispatch));
    }
}

fn is_within_limits(job: &Job) -> bool {
    job.glimpse.len() <= job.glimpse_limit()
        && job.blobs.len() <= MAX_BLOBS_PER_JOB
        && job.blobs.iter().all(|blob| blob.bytes().len() <= MAX_BLOB_BYTES)
}
