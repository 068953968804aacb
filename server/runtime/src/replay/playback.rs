//! The driver of a replay, which gives the outcomes that the recorded server got on the same tick.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use npcgrid_grid::{Hindrance, Status};
use npcgrid_protocol::{Job, JobId, Outcome, Requester};

use crate::driver::Driver;

/// What a recording says of a job, under the number that it had then.
#[derive(Debug)]
pub(super) enum Cue {
    /// It is the game's job with this id.
    Posted(JobId, u64),
    Outcome(Outcome),
}

/// A job for one of the game's own advisors, as a replay comes upon it.
#[derive(Debug)]
pub enum RecordedJob {
    /// It was posted.
    Began(Arc<Job>),
    /// What the recorded server heard of it.
    Ended(Outcome),
}

#[derive(Debug)]
pub(super) struct Playback {
    cues: Receiver<Cue>,
    module_jobs: Sender<RecordedJob>,
    least_deadline: Duration,
    /// The modules' jobs that have not ended.
    open: BTreeSet<JobId>,
    /// This tick's plain jobs, by the game's ids.
    just_posted: BTreeMap<u64, JobId>,
    /// The plain jobs' present numbers by their recorded ones, and those numbers alone. A build that
    /// steers in another way posts other jobs between them, and each must still get its own end.
    renumbering: BTreeMap<JobId, JobId>,
    plain: BTreeSet<JobId>,
}

impl Playback {
    /// The driver, the way to give it a tick's cues, and the way to hear of modules' jobs.
    pub(super) fn new(least_deadline: Duration) -> (Self, Sender<Cue>, Receiver<RecordedJob>) {
        let ((cue, cues), (module_jobs, heard)) = (channel(), channel());
        let (open, just_posted, renumbering, plain) = Default::default();
        let playback =
            Self { cues, module_jobs, least_deadline, open, just_posted, renumbering, plain };
        (playback, cue, heard)
    }

    /// The outcome for this build's engine, if the cue has one.
    fn follow(&mut self, cue: Cue) -> Option<Outcome> {
        let mut outcome = match cue {
            Cue::Outcome(outcome) => outcome,
            Cue::Posted(recorded, id) => {
                self.renumbering.insert(recorded, self.just_posted.remove(&id)?);
                return None;
            }
        };
        let (Outcome::Accepted { id, .. } | Outcome::Failed { id, .. } | Outcome::Revoked { id }) =
            &mut outcome;
        match self.renumbering.get(id) {
            Some(&present) => *id = present,
            None if self.plain.contains(id) => return None,
            None => {}
        }
        if self.open.remove(id) {
            _ = self.module_jobs.send(RecordedJob::Ended(outcome.clone()));
        }
        Some(outcome)
    }
}

impl Driver for Playback {
    fn submit(&mut self, _now: Duration, job: Arc<Job>) {
        if let Requester::Game(id) = job.requester {
            self.just_posted.insert(id, job.id);
            self.plain.insert(job.id);
        }
        if job.module.is_some() {
            self.open.insert(job.id);
            _ = self.module_jobs.send(RecordedJob::Began(job));
        }
    }

    fn poll(&mut self, _now: Duration) -> Option<Outcome> {
        loop {
            let cue = self.cues.try_recv().ok()?;
            if let Some(outcome) = self.follow(cue) {
                return Some(outcome);
            }
        }
    }

    fn least_deadline(&self) -> Duration {
        self.least_deadline
    }

    fn status(&self) -> Status {
        let mut status = Status::default();
        status.hindrance = Some(Hindrance::Replay);
        status
    }
}

#[cfg(test)]
mod tests {
    use npcgrid_protocol::Failure;

    use super::*;

    #[test]
    fn a_plain_job_gets_its_own_end_when_another_build_numbers_it_otherwise() {
        let (mut playback, cues, _) = Playback::new(Duration::ZERO);
        let job = Job { id: JobId(3), requester: Requester::Game(70), ..Job::default() };
        playback.submit(Duration::ZERO, Arc::new(job));
        let failed = |id, failure| Outcome::Failed { id: JobId(id), failure };
        cues.send(Cue::Posted(JobId(5), 70)).unwrap();
        for outcome in
            [failed(2, Failure::Late), failed(3, Failure::Shed), failed(5, Failure::Trapped)]
        {
            cues.send(Cue::Outcome(outcome)).unwrap();
        }
        let given = Vec::from_iter(std::iter::from_fn(|| playback.poll(Duration::ZERO)));
        assert_eq!(given, [failed(2, Failure::Late), failed(3, Failure::Trapped)]);
    }
}
