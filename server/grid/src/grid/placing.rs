//! Where a job goes at first, and where it goes when its replicas let it down.

use std::time::Duration;

use npcgrid_protocol::{Failure, Job, MAX_BLOB_BYTES, MAX_BLOBS_PER_JOB, MAX_GLIMPSE_BYTES};

use super::{Action, Grid, MAX_OPEN_JOBS, OpenJob, OwnAnswer};
use crate::ballot::{Progress, Quorum, Replica};
use crate::pool::Candidate;
use crate::worker::Worker;
use crate::{Hindrance, Placement, Vote};

/// A job that is cheaper to compute locally still goes to the grid rather than wait this long.
const SPILL_WAIT: Duration = Duration::from_millis(100);
/// A job that a newer one will replace is shed rather than wait this long for the local budget.
const DROPPABLE_WAIT: Duration = Duration::from_millis(500);
/// However slow a worker usually is, it is late with one part in this many of the time left.
const RESCUE_SHARE: u32 = 6;
/// How many workers beyond its replicas one job may be sent to.
const MAX_REPLACEMENTS: usize = 4;

/// The workers that a draw passed over.
#[derive(Debug, Default)]
struct Passed {
    barred: usize,
    full: usize,
    /// Of those that were full.
    lossy: usize,
}

impl Passed {
    /// Why the `drawn` workers were too few.
    fn obstacle(&self, drawn: usize) -> Option<Hindrance> {
        if self.barred > 0 && drawn + self.full < 2 {
            Some(Hindrance::NearPlayers)
        } else if 2 * self.lossy > self.full {
            Some(Hindrance::LossyLinks)
        } else {
            (self.full > 0).then_some(Hindrance::Overloaded)
        }
    }
}

impl Grid {
    /// Sends a new job to workers, or queues it for the local advisor.
    pub(super) fn place(&mut self, now: Duration, open: &mut OpenJob) -> Result<(), Failure> {
        if !is_within_limits(&open.job) {
            return Err(Failure::Refused);
        }
        if self.jobs.len() >= MAX_OPEN_JOBS || self.jobs.contains_key(&open.job.id) {
            return Err(Failure::Shed);
        }
        let is_auto = self.settings.placement == Placement::Auto;
        let audit_chance = self.auditor.chance(&open.job, self.pool.tickets_present());
        let (bytes, replicas) = (open.job.glimpse.len(), self.settings.replicas);
        let is_light = !self.prices.favour_grid(open.work, bytes, replicas, audit_chance);
        if self.settings.placement == Placement::Local {
            return self.keep(now, open, Duration::MAX);
        }
        if is_auto && is_light && self.keep(now, open, SPILL_WAIT).is_ok() {
            return Ok(());
        }
        match self.ship(now, open) {
            Err(_) if is_auto && self.local.is_open() => self.keep(now, open, Duration::MAX),
            shipped => shipped,
        }
    }

    /// Replaces replicas that are late or gone, by other workers or else by the local advisor.
    pub(super) fn reinforce(&mut self, now: Duration, open: &mut OpenJob) {
        while !open.ballot.is_on_course() && self.send_another(now, open, |_| true) {}
        let is_rescued = open.ballot.is_on_course()
            || (self.settings.placement == Placement::Auto
                && self.keep(now, open, Duration::MAX).is_ok());
        if !is_rescued && !open.ballot.has_a_chance() {
            self.fail(open, Failure::Unplaced);
        }
    }

    /// Sends a job to one more worker that is `fit` and could answer in time, if there is one.
    fn send_another(
        &mut self,
        now: Duration,
        open: &mut OpenJob,
        fit: impl Fn(&Worker) -> bool,
    ) -> bool {
        if open.ballot.replicas.len() >= self.settings.replicas + MAX_REPLACEMENTS
            || !self.egress.has_room(now, open.job.priority)
        {
            return false;
        }
        let suitable = |worker: &Worker| {
            worker.computes(open.job.kind)
                && worker.has_room(now, open.job.priority)
                && !worker.is_silent()
                && worker.round_trip() < open.deadline_at - now
                && !open.ballot.has_asked(worker.ticket)
                && fit(worker)
                && !self.privacy.bars(&open.job, worker.player)
        };
        let Some(candidate) = self.pool.draw(suitable).next() else { return false };
        self.send(now, open, candidate);
        true
    }

    /// Queues a job for the local advisor, if it can start within `wait` and in time to be of use.
    fn keep(&mut self, now: Duration, open: &mut OpenJob, wait: Duration) -> Result<(), Failure> {
        let mut wait = wait.min(open.deadline_at - now);
        if open.job.droppable {
            wait = wait.min(DROPPABLE_WAIT);
        }
        if !self.local.admit(now, &open.job, wait) {
            return Err(if self.local.is_open() { Failure::Shed } else { Failure::Unplaced });
        }
        open.own = OwnAnswer::Advising;
        Ok(())
    }

    /// Sends a job to freshly drawn workers, unless those with room could not decide it.
    fn ship(&mut self, now: Duration, open: &mut OpenJob) -> Result<(), Failure> {
        let priority = open.job.priority;
        if !self.egress.has_room(now, priority) {
            open.obstacle = Some(Hindrance::Overloaded);
            return Err(Failure::Shed);
        }
        let (replicas, vote) = (self.settings.replicas, self.settings.vote);
        let quorum = |drawn: usize| match vote {
            Vote::Plurality => Quorum((drawn.min(replicas) / 2 + 1).max(2)),
            Vote::First => Quorum(1),
        };
        let mut passed = Passed::default();
        let suitable = |worker: &Worker| {
            if !worker.computes(open.job.kind) {
                return false;
            }
            let is_barred = self.privacy.bars(&open.job, worker.player);
            let is_full = !is_barred && !worker.has_room(now, priority);
            passed.barred += usize::from(is_barred);
            passed.full += usize::from(is_full);
            passed.lossy += usize::from(is_full && worker.is_lossy());
            !is_barred && !is_full
        };
        // A silent worker comes on top of the replicas, so that trying it delays no advice.
        let (mut active, mut probe) = (Vec::with_capacity(replicas + 1), Vec::new());
        for candidate in self.pool.draw(suitable) {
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
            return Err(if passed.full > 0 { Failure::Shed } else { Failure::Unplaced });
        }
        // One on probation comes on top too, to be judged by what the others say.
        drawn.extend(self.pool.draw_probationer(|worker| {
            worker.computes(open.job.kind)
                && worker.has_room(now, priority)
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
        // A lost packet would leave no time for a replacement, so a spare goes at once. It takes
        // only an idle link, so that it crowds out no other job.
        if is_at_risk {
            self.send_another(now, open, |worker| worker.is_link_idle(now));
        }
        Ok(())
    }

    fn send(&mut self, now: Duration, open: &mut OpenJob, candidate: Candidate) {
        let Candidate { worker, ticket, standing, .. } = candidate;
        let state = self.pool.worker_mut(worker).expect("the worker was just drawn");
        let dispatch = state.dispatch(worker, &open.job);
        let bytes = dispatch.bytes();
        state.on_sent(now, bytes);
        // A worker sets its own round trip, and must not talk its way out of being replaced.
        let last_call = open.deadline_at - (open.deadline_at - now) / RESCUE_SHARE;
        let progress = Progress::Due(state.due(now, open.work).min(last_call));
        open.ballot.replicas.push(Replica {
            worker,
            ticket,
            standing,
            sent_at: now,
            bytes,
            progress,
        });
        self.asked.insert((ticket, open.job.id));
        self.egress.charge(now, bytes);
        self.totals.replicas_sent += 1;
        self.totals.bytes_sent += bytes as u64;
        self.actions.push_back(Action::Send(dispatch));
    }
}

fn is_within_limits(job: &Job) -> bool {
    job.glimpse.len() <= MAX_GLIMPSE_BYTES
        && job.blobs.len() <= MAX_BLOBS_PER_JOB
        && job.blobs.iter().all(|blob| blob.bytes().len() <= MAX_BLOB_BYTES)
}
