//! The known-answer test, which turns a faulty build away before it can be taken for a liar.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use npcgrid_protocol::link::Dismissal;
use npcgrid_protocol::{Job, JobId};

use super::{Action, Grid};
use crate::{TicketId, WorkerId};

/// A worker that has not answered by then is sent away, and may try again.
const EXAM_TIME: Duration = Duration::from_secs(20);
/// The shares of the egress cap that exams may take: ticket holders', and guests'.
const SHARES: [f64; 2] = [0.3, 0.1];
/// How far ahead they may draw on a share.
const BURST: Duration = Duration::from_secs(1);

#[derive(Debug, Default)]
pub(super) struct Exams {
    /// Each with its right answer. Their ids count down from the greatest.
    papers: Vec<(Arc<Job>, Vec<u8>)>,
    /// Soonest first.
    ends: VecDeque<(Duration, WorkerId)>,
    /// When the exams so far will have been paid for, out of each share.
    paid_at: [Duration; 2],
}

impl Exams {
    pub(super) fn number_of(&self, id: JobId) -> Option<usize> {
        usize::try_from(u64::MAX - id.0).ok().filter(|&number| number < self.papers.len())
    }

    pub(super) fn next_end(&self) -> Option<Duration> {
        self.ends.front().map(|&(at, _)| at)
    }
}

impl Grid {
    /// Adds a job that every worker of its kind must answer with `advice`, once it is
    /// [examined](Self::examine). There may be 64.
    pub fn add_exam(&mut self, job: Job, advice: Vec<u8>) {
        let id = JobId(u64::MAX - self.exams.papers.len() as u64);
        self.exams.papers.push((Arc::new(Job { id, ..job }), advice));
    }

    /// Sets aside the bytes for one worker's exams, if there are any to spare. Otherwise those who
    /// join again and again could leave no egress for jobs.
    pub fn reserve_exams(&mut self, now: Duration, ticket: TicketId, is_guest: bool) -> bool {
        // A banned ticket sits no exam, and must not use up the others' allowance.
        if self.roster.is_banned(ticket) {
            return true;
        }
        let Exams { papers, paid_at, .. } = &mut self.exams;
        let (paid_at, share) = (&mut paid_at[usize::from(is_guest)], SHARES[usize::from(is_guest)]);
        if *paid_at > now + BURST {
            return false;
        }
        let blobs = papers.iter().flat_map(|(job, _)| &job.blobs).map(|blob| blob.bytes().len());
        let bytes: usize = papers.iter().map(|(job, _)| job.glimpse.len()).chain(blobs).sum();
        let seconds = bytes as f64 / (share * self.settings.egress_cap);
        *paid_at = now.max(*paid_at) + Duration::from_secs_f64(seconds);
        true
    }

    /// Keeps all work from a worker that has just joined, until it has passed the exams.
    pub fn examine(&mut self, now: Duration, id: WorkerId) {
        let Some(worker) = self.roster.worker_mut(id) else { return };
        for (number, (job, _)) in self.exams.papers.iter().enumerate() {
            if worker.offers(job.kind) {
                let dispatch = worker.dispatch(id, job);
                self.egress.charge(now, dispatch.bytes());
                self.actions.push_back(Action::Send(dispatch));
                worker.exams_left |= 1 << number;
            }
        }
        self.exams.ends.push_back((now + EXAM_TIME, id));
    }

    pub(super) fn mark_exam(&mut self, id: WorkerId, number: usize, advice: Option<Vec<u8>>) {
        let worker = self.roster.worker_mut(id);
        let Some(worker) = worker.filter(|it| it.exams_left & 1 << number != 0) else { return };
        match advice {
            Some(advice) if advice == self.exams.papers[number].1 => {
                worker.exams_left &= !(1 << number);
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
            if self.roster.worker_mut(id).is_some_and(|worker| !worker.is_ready()) {
                self.turn_away(id, Dismissal::TooSlow);
            }
        }
    }

    fn turn_away(&mut self, worker: WorkerId, dismissal: Dismissal) {
        self.roster.leave(worker);
        self.actions.push_back(Action::Dismiss(worker, dismissal));
    }
}
