//! The replicas of one job, and what their replies add up to.

use std::time::Duration;

use crate::roster::Candidate;
use crate::{TicketId, WorkerId};

/// One of the distinct pieces of advice that a job has had.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Answer(usize);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Progress {
    /// Expected by this time.
    Due(Duration),
    /// No longer counted on, though its reply would still count.
    Late,
    Voted(Answer),
    /// It declined, left, was cancelled or was banned.
    Void,
}

#[derive(Debug)]
pub(crate) struct Replica {
    pub worker: WorkerId,
    pub ticket: TicketId,
    pub trusted: bool,
    pub sent_at: Duration,
    pub bytes: usize,
    pub progress: Progress,
}

impl Replica {
    pub fn is_outstanding(&self) -> bool {
        matches!(self.progress, Progress::Due(_) | Progress::Late)
    }

    fn vote(&self) -> Option<Answer> {
        match self.progress {
            Progress::Voted(answer) => Some(answer),
            _ => None,
        }
    }
}

/// How many identical replies are enough. One from a trusted worker always is.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Quorum(pub usize);

impl Quorum {
    /// Whether `candidates` could decide a job between them.
    pub fn is_within_reach_of(self, candidates: &[Candidate]) -> bool {
        self.is_met_by(candidates.iter().map(|candidate| candidate.trusted))
    }

    fn is_met_by(self, trusted: impl Iterator<Item = bool>) -> bool {
        trusted.enumerate().any(|(others, trusted)| trusted || others + 1 >= self.0)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Ballot {
    pub quorum: Quorum,
    pub replicas: Vec<Replica>,
    answers: Vec<Vec<u8>>,
}

impl Ballot {
    /// Names `advice`, so that identical bytes have the same name.
    pub fn enter(&mut self, advice: Vec<u8>) -> Answer {
        Answer(self.answers.iter().position(|known| *known == advice).unwrap_or_else(|| {
            self.answers.push(advice);
            self.answers.len() - 1
        }))
    }

    pub fn advice(&self, answer: Answer) -> &[u8] {
        &self.answers[answer.0]
    }

    /// The index of the replica that `worker` has yet to answer.
    pub fn outstanding_at(&self, worker: WorkerId) -> Option<usize> {
        self.replicas.iter().position(|it| it.worker == worker && it.is_outstanding())
    }

    /// Voids the `struck` replicas, and says whether there were any.
    pub fn strike_out(&mut self, struck: impl Fn(&Replica) -> bool) -> bool {
        let mut any = false;
        for replica in self.replicas.iter_mut().filter(|it| struck(it)) {
            (replica.progress, any) = (Progress::Void, true);
        }
        any
    }

    pub fn has_asked(&self, ticket: TicketId) -> bool {
        self.replicas.iter().any(|replica| replica.ticket == ticket)
    }

    pub fn has_vote_for(&self, answer: Answer) -> bool {
        self.replicas.iter().any(|replica| replica.vote() == Some(answer))
    }

    /// A ticket that voted for anything but `answer`.
    pub fn dissenter(&self, answer: Answer) -> Option<TicketId> {
        let dissents = |replica: &&Replica| replica.vote().is_some_and(|vote| vote != answer);
        self.replicas.iter().find(dissents).map(|replica| replica.ticket)
    }

    /// Whether two replies have differed, even if one of them has since been struck out.
    pub fn is_disputed(&self) -> bool {
        self.answers.len() > 1
    }

    /// The answer that enough replicas gave and none contradicted.
    pub fn winner(&self) -> Option<Answer> {
        (!self.is_disputed() && self.has_quorum_of(|it| it.vote().is_some())).then_some(Answer(0))
    }

    /// Whether the replicas that have voted or are not yet late are enough.
    pub fn is_on_course(&self) -> bool {
        self.has_quorum_of(|it| matches!(it.progress, Progress::Due(_) | Progress::Voted(_)))
    }

    /// Whether they would be enough with the late ones.
    pub fn has_a_chance(&self) -> bool {
        self.has_quorum_of(|it| it.progress != Progress::Void)
    }

    /// When the next replica turns late.
    pub fn next_due(&self) -> Option<Duration> {
        let due = |replica: &Replica| match replica.progress {
            Progress::Due(at) => Some(at),
            _ => None,
        };
        self.replicas.iter().filter_map(due).min()
    }

    fn has_quorum_of(&self, counts: impl Fn(&Replica) -> bool) -> bool {
        self.quorum.is_met_by(self.replicas.iter().filter(|it| counts(it)).map(|it| it.trusted))
    }
}
