//! Letting a worker in. Exams, which are jobs with known answers, turn a faulty build away before it
//! can be taken for a liar.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use npcgrid_protocol::link::Dismissal;
use npcgrid_protocol::{Job, JobId, JobKind};

use super::{Action, Grid};
use crate::{Arrival, Dispatch, Limits, TicketId, WorkerId};

/// A worker that has not answered by then is sent away, and may try again.
const EXAM_TIME: Duration = Duration::from_secs(20);
/// The shares of the egress cap that exams may take: ticket holders', and guests'.
const SHARES: [f64; 2] = [0.3, 0.1];
/// How far ahead they may draw on a share.
const BURST: Duration = Duration::from_secs(1);

#[derive(Debug, Default)]
pub(super) struct Exams {
    /// Each with its right answer. Their ids count down from the greatest.
    jobs: Vec<(Arc<Job>, Vec<u8>)>,
    /// Soonest first.
    ends: VecDeque<(Duration, WorkerId)>,
    /// When the exams so far will have been paid for, out of each share.
    paid_at: [Duration; 2],
}

impl Exams {
    pub(super) fn number_of(&self, id: JobId) -> Option<usize> {
        usize::try_from(u64::MAX - id.0).ok().filter(|&number| number < self.jobs.len())
    }

    pub(super) fn next_end(&self) -> Option<Duration> {
        self.ends.front().map(|&(at, _)| at)
    }
}

impl Grid {
    /// Adds a job that every worker of its kind must answer with `advice` as it
    /// [arrives](Self::handle_arrival). There may be one of each kind, and 64 in all.
    pub fn add_exam(&mut self, job: Job, advice: Vec<u8>) {
        let id = JobId(u64::MAX - self.exams.jobs.len() as u64);
        self.exams.jobs.push((Arc::new(Job { id, ..job }), advice));
    }

    /// Replaces the default limits on the number of workers.
    pub fn set_limits(&mut self, limits: Limits) {
        self.pool.connections.limits = limits;
    }

    /// A worker asks to be let in. Any connection that it had before is dismissed, whatever the
    /// answer. It gets no job until it has passed its exams.
    pub fn handle_arrival(
        &mut self,
        now: Duration,
        arrival: &Arrival,
    ) -> Result<WorkerId, Dismissal> {
        if let Some(earlier) = self.pool.connections.earlier(arrival) {
            self.actions.push_back(Action::Dismiss(earlier, Dismissal::Replaced));
            self.handle_leave(now, earlier);
        }
        if !self.pool.connections.has_room_for(arrival)
            || !self.reserve_exams(now, arrival.ticket, arrival.is_guest())
        {
            return Err(Dismissal::Full);
        }
        let worker = self.handle_join(arrival.ticket, &arrival.hello.kinds, arrival.round_trip)?;
        self.pool.connections.add(worker, arrival);
        self.examine(now, worker);
        Ok(worker)
    }

    /// Adds a worker that computes `kinds`, if its ticket is in good standing. This step of
    /// [`handle_arrival`](Self::handle_arrival) is enough for a worker that has no connection.
    pub fn handle_join(
        &mut self,
        ticket: TicketId,
        kinds: &[JobKind],
        round_trip: Duration,
    ) -> Result<WorkerId, Dismissal> {
        let worker = self.pool.join(ticket, kinds, round_trip)?;
        self.review_uploads(worker);
        Ok(worker)
    }

    /// Sets aside the bytes for one worker's exams, if there are any to spare. Otherwise those who
    /// join again and again could leave no egress for jobs.
    fn reserve_exams(&mut self, now: Duration, ticket: TicketId, is_guest: bool) -> bool {
        // A banned ticket sits no exam, and must not use up the others' allowance.
        if self.pool.is_banned(ticket) {
            return true;
        }
        let Exams { jobs, paid_at, .. } = &mut self.exams;
        let (paid_at, share) = (&mut paid_at[usize::from(is_guest)], SHARES[usize::from(is_guest)]);
        if *paid_at > now + BURST {
            return false;
        }
        let blobs = jobs.iter().flat_map(|(job, _)| &job.blobs).map(|blob| blob.bytes().len());
        let bytes: usize = jobs.iter().map(|(job, _)| job.glimpse.len()).chain(blobs).sum();
        let seconds = bytes as f64 / (share * self.settings.egress_cap);
        *paid_at = now.max(*paid_at) + Duration::from_secs_f64(seconds);
        true
    }

    /// Keeps all work from a worker that has just joined, until it has passed the exams.
    fn examine(&mut self, now: Duration, id: WorkerId) {
        let Some(worker) = self.pool.worker_mut(id) else { return };
        for (number, (job, _)) in self.exams.jobs.iter().enumerate() {
            if worker.offers(job.kind) {
                let dispatch = Dispatch { is_exam: true, ..worker.dispatch(id, job) };
                self.egress.charge(now, dispatch.bytes());
                self.actions.push_back(Action::Send(dispatch));
                worker.exams_left |= 1 << number;
            }
        }
        if !worker.is_ready() {
            self.exams.ends.push_back((now + EXAM_TIME, id));
        }
    }

    pub(super) fn mark_exam(&mut self, id: WorkerId, number: usize, advice: Option<Vec<u8>>) {
        let worker = self.pool.worker_mut(id);
        let Some(worker) = worker.filter(|it| it.exams_left & 1 << number != 0) else { return };
        match advice {
            Some(advice) if advice == self.exams.jobs[number].1 => {
                worker.exams_left &= !(1 << number);
                self.review_uploads(id);
            }
            Some(_) => self.turn_away(id, Dismissal::FailedExam),
            None => self.turn_away(id, Dismissal::TooSlow),
        }
    }

    pub(super) fn end_exams(&mut self, now: Duration) {
        while let Some(&(at, id)) = self.exams.ends.front()
            && at <= now
        {
            self.exams.ends.pop_front();
            if self.pool.worker_mut(id).is_some_and(|worker| !worker.is_ready()) {
                self.turn_away(id, Dismissal::TooSlow);
            }
        }
    }

    fn turn_away(&mut self, worker: WorkerId, dismissal: Dismissal) {
        self.pool.leave(worker);
        self.actions.push_back(Action::Dismiss(worker, dismissal));
    }
}
