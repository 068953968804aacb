//! The replicas of one job, and what their replies add up to.

use std::time::Duration;

use npcgrid_protocol::module::Trap;

use crate::pool::{Candidate, Standing};
use crate::worker::Load;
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
    /// It voted, and then its ticket ended. That decides nothing, but can still convict it.
    Retired(Answer),
    /// Its module gave no advice. That is no vote, and no referee holds it against the worker.
    Trapped(Trap),
    /// It declined, left, was cancelled or was banned.
    Void,
}

#[derive(Debug)]
pub(crate) struct Replica {
    pub worker: WorkerId,
    pub ticket: TicketId,
    pub standing: Standing,
    pub load: Load,
    pub progress: Progress,
    /// The fuel that a module's job took, by the worker's own account.
    pub reported_work: u64,
}

impl Replica {
    pub fn is_outstanding(&self) -> bool {
        matches!(self.progress, Progress::Due(_) | Progress::Late)
    }

    /// A worker on probation can be convicted by its reply, but decides nothing by it.
    pub fn counts(&self) -> bool {
        self.standing != Standing::Probation
    }

    fn vote(&self) -> Option<Answer> {
        match self.progress {
            Progress::Voted(answer) => Some(answer),
            _ => None,
        }
    }

    fn reply(&self) -> Option<Answer> {
        match self.progress {
            Progress::Voted(answer) | Progress::Retired(answer) => Some(answer),
            _ => None,
        }
    }

    fn trap(&self) -> Option<Trap> {
        match self.progress {
            Progress::Trapped(trap) => Some(trap),
            _ => None,
        }
    }

    pub fn void(&mut self) {
        self.progress = Progress::Void;
    }

    pub fn retire(&mut self) {
        self.progress = self.reply().map_or(Progress::Void, Progress::Retired);
    }
}

/// How many identical replies are enough. One from a trusted worker always is.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Quorum(pub usize);

impl Quorum {
    /// Whether `candidates` could decide a job between them.
    pub fn is_within_reach_of(self, candidates: &[Candidate]) -> bool {
        self.is_met_by(candidates.iter().map(|candidate| candidate.standing))
    }

    fn is_met_by(self, standings: impl Iterator<Item = Standing>) -> bool {
        let mut counted = standings.filter(|&it| it != Standing::Probation).enumerate();
        counted.any(|(others, standing)| standing == Standing::Trusted || others + 1 >= self.0)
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

    /// The replica that `ticket` was sent. No ticket has two.
    pub fn replica_of(&mut self, ticket: TicketId) -> Option<&mut Replica> {
        self.replicas.iter_mut().find(|replica| replica.ticket == ticket)
    }

    pub fn has_asked(&self, ticket: TicketId) -> bool {
        self.replicas.iter().any(|replica| replica.ticket == ticket)
    }

    pub fn voters_for(&self, answer: Answer) -> impl Iterator<Item = &Replica> {
        self.replicas.iter().filter(move |it| it.counts() && it.vote() == Some(answer))
    }

    /// A ticket that replied with anything but `answer`.
    pub fn dissenter(&self, answer: Answer) -> Option<TicketId> {
        let dissents = |replica: &&Replica| replica.reply().is_some_and(|it| it != answer);
        self.replicas.iter().find(dissents).map(|replica| replica.ticket)
    }

    /// The tickets on probation whose replies differ from a vote that counts.
    pub fn dissenting_probationers(&self) -> impl Iterator<Item = TicketId> {
        let vote = self.replicas.iter().filter(|it| it.counts()).find_map(Replica::vote);
        let dissents =
            move |it: &&Replica| it.vote().zip(vote).is_some_and(|(its, one)| its != one);
        self.replicas.iter().filter(|it| !it.counts()).filter(dissents).map(|it| it.ticket)
    }

    /// Whether two replies have differed, even if one of them has since been struck out.
    pub fn is_disputed(&self) -> bool {
        self.answers.len() > 1
    }

    /// Whether the votes that count differ.
    pub fn is_contested(&self) -> bool {
        self.differ(Replica::vote)
    }

    /// Whether they would, had no ticket ended.
    pub fn was_contested(&self) -> bool {
        self.differ(Replica::reply)
    }

    fn differ(&self, answer: impl Fn(&Replica) -> Option<Answer>) -> bool {
        let mut answers = self.replicas.iter().filter(|it| it.counts()).filter_map(answer);
        answers.next().is_some_and(|first| answers.any(|other| other != first))
    }

    pub fn awaits_a_vote(&self) -> bool {
        self.replicas.iter().any(|replica| replica.counts() && replica.is_outstanding())
    }

    /// The answer with a quorum. When a contest has ended without one, the most votes will do, if
    /// they are two or more.
    pub fn winner(&self) -> Option<Answer> {
        let answers = || (0..self.answers.len()).map(Answer);
        let votes = |answer| self.voters_for(answer).count();
        answers().find(|&answer| self.has_quorum_of(|it| it.vote() == Some(answer))).or_else(|| {
            let is_first = |&one: &Answer| answers().all(|it| it == one || votes(it) < votes(one));
            let has_ended = self.is_contested() && !self.awaits_a_vote();
            answers().filter(|_| has_ended).find(is_first)
        })
    }

    /// What the trusted workers say, if any has voted and they agree.
    pub fn trusted_answer(&self) -> Option<Answer> {
        let mut votes = self.trusted().filter_map(Replica::vote);
        votes.next().filter(|&first| votes.all(|other| other == first))
    }

    pub fn awaits_trusted(&self) -> bool {
        self.trusted().any(Replica::is_outstanding)
    }

    fn trusted(&self) -> impl Iterator<Item = &Replica> {
        self.replicas.iter().filter(|replica| replica.standing == Standing::Trusted)
    }

    /// The first trap, if as many have trapped as would decide the job. So no one worker can fail it.
    pub fn agreed_trap(&self) -> Option<Trap> {
        let first = self.replicas.iter().filter(|it| it.counts()).find_map(Replica::trap);
        first.filter(|_| self.has_quorum_of(|it| it.trap().is_some()))
    }

    /// Whether the replicas that have replied or are not yet late are enough.
    pub fn is_on_course(&self) -> bool {
        self.could_end_with(|it| matches!(it.progress, Progress::Due(_)))
    }

    /// Whether they would be enough with the late ones.
    pub fn has_a_chance(&self) -> bool {
        self.could_end_with(Replica::is_outstanding)
    }

    fn could_end_with(&self, is_expected: impl Fn(&Replica) -> bool) -> bool {
        self.has_quorum_of(|it| is_expected(it) || it.vote().is_some())
            || self.has_quorum_of(|it| is_expected(it) || it.trap().is_some())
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
        self.quorum.is_met_by(self.replicas.iter().filter(|it| counts(it)).map(|it| it.standing))
    }
}
