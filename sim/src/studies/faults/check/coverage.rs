//! What a run really exercised, since an invariant that is never put to the test always holds.

use npcgrid_grid::MAX_OPEN_JOBS;
use npcgrid_protocol::link::{Dismissal, MAX_JOBS_PER_WORKER};
use npcgrid_protocol::{Failure, JobKind, Origin};
use strum::{Display, VariantArray};

use super::history::History;
use crate::studies::faults::{Event, Fault, Standing};

/// Something that the production code did, or had to cope with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, VariantArray)]
#[expect(missing_docs, reason = "each is described by its text")]
pub enum Path {
    #[strum(to_string = "job submitted")]
    Submitted,
    #[strum(to_string = "advice from workers")]
    ByWorkers,
    #[strum(to_string = "advice from the server")]
    ByServer,
    #[strum(to_string = "advice on one trusted or first reply")]
    OnOneWord,
    #[strum(to_string = "advice on a former guest's vote")]
    OnGuestsWord,
    #[strum(to_string = "wrong advice accepted")]
    Wrong,
    #[strum(to_string = "job unplaced")]
    Unplaced,
    #[strum(to_string = "job shed")]
    Shed,
    #[strum(to_string = "job late")]
    Late,
    #[strum(to_string = "job disputed")]
    Disputed,
    #[strum(to_string = "job refused")]
    Refused,
    #[strum(to_string = "replica replaced")]
    Replaced,
    #[strum(to_string = "reply overtaken")]
    Reordered,
    #[strum(to_string = "reply no longer awaited")]
    Unawaited,
    #[strum(to_string = "reply on probation")]
    OnProbation,
    #[strum(to_string = "job kept from a player's worker")]
    KeptFromPlayer,
    #[strum(to_string = "job sent to a distant player's worker")]
    SentToPlayer,
    #[strum(to_string = "replies checked by the server")]
    Refereed,
    #[strum(to_string = "ticket convicted")]
    Convicted,
    #[strum(to_string = "revoked ticket banned")]
    BannedRevoked,
    #[strum(to_string = "exam failed")]
    FailedExam,
    #[strum(to_string = "advice revoked")]
    Revoked,
    #[strum(to_string = "advice revoked for want of a referee")]
    Undecided,
    #[strum(to_string = "advice revoked while in use")]
    RevokedInUse,
    #[strum(to_string = "advice older than an NPC's own")]
    Overtaken,
    #[strum(to_string = "worker's queue full")]
    WorkerFull,
    #[strum(to_string = "grid's queue full")]
    GridFull,
    #[strum(to_string = "terrain edited")]
    Edited,
    #[strum(to_string = "NPC's id reused")]
    Respawned,
    #[strum(to_string = "order with field advice")]
    Advised,
    #[strum(to_string = "order along a route")]
    Routed,
}

/// How often each fault was injected and each path taken.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Coverage {
    faults: [u32; Fault::VARIANTS.len()],
    paths: [u32; Path::VARIANTS.len()],
}

impl Coverage {
    /// How often `fault` was injected.
    pub fn of_fault(&self, fault: Fault) -> usize {
        self.faults[fault as usize] as usize
    }

    /// How often `path` was taken.
    pub fn of_path(&self, path: Path) -> usize {
        self.paths[path as usize] as usize
    }

    pub(super) fn note(&mut self, history: &History, event: &Event) {
        let mut count =
            |path: Path, is_taken: bool| self.paths[path as usize] += u32::from(is_taken);
        let glimpses = || history.npcs.values().filter_map(|npc| npc.glimpsed);
        match *event {
            Event::Injected { fault, .. } => self.faults[fault as usize] += 1,
            Event::Submitted { .. } => count(Path::Submitted, true),
            Event::Sent { job, worker, .. } => {
                let (Some(job), Some(worker)) =
                    (history.jobs.get(&job), history.workers.get(&worker))
                else {
                    return;
                };
                let is_kept = || history.workers.values().any(|it| history.exposes(job, it.ticket));
                let has_player = history.holder(worker.ticket).player.is_some();
                count(Path::Replaced, history.now > job.submitted_at);
                count(
                    Path::SentToPlayer,
                    has_player && job.kind == JobKind::FIELD && job.visit.is_some(),
                );
                count(Path::KeptFromPlayer, job.asked.is_empty() && is_kept());
                count(Path::WorkerFull, worker.held.len() + 1 == MAX_JOBS_PER_WORKER);
            }
            Event::Replied { job, worker, .. } => {
                let worker = history.workers.get(&worker);
                let counts = worker.and_then(|it| it.held.get(&job));
                let last = worker.and_then(|it| history.jobs.get(&it.last_answered));
                let is_older = |job| last.is_some_and(|last| job < last.submitted_at);
                let Some(job) = history.jobs.get(&job) else { return };
                count(Path::Unawaited, counts.is_none());
                count(Path::OnProbation, counts == Some(&false));
                count(Path::Reordered, counts.is_some() && is_older(job.submitted_at));
            }
            Event::Computing { job, .. } => count(Path::Refereed, history.job(job).has_reply),
            Event::Accepted { job, advice, origin } => {
                let job = history.job(job);
                let is_guest = |ticket| history.holder(ticket).standing == Standing::Guest;
                count(
                    if origin == Origin::Worker { Path::ByWorkers } else { Path::ByServer },
                    true,
                );
                count(Path::OnOneWord, !job.is_computed() && job.voters_for(advice).count() == 1);
                count(Path::OnGuestsWord, job.voters_for(advice).any(is_guest));
                count(Path::Wrong, job.truth != Some(advice));
                let is_overtaken = glimpses().any(|at| at > job.glimpsed);
                count(Path::Overtaken, job.kind == JobKind::FIELD && is_overtaken);
            }
            Event::Failed { failure, .. } => count(path_of(failure), true),
            Event::Revoked { job } => {
                let job = history.job(job);
                let is_in_use = glimpses().any(|at| at == job.glimpsed);
                count(Path::Revoked, true);
                count(
                    Path::Undecided,
                    job.challenged_at == Some(history.now) && !job.is_computed(),
                );
                count(Path::RevokedInUse, job.kind == JobKind::FIELD && is_in_use);
            }
            Event::Banned { ticket } | Event::Convicted { ticket } => {
                let mut retired = history.jobs.values().flat_map(|job| &job.retired_votes);
                count(Path::Convicted, matches!(event, Event::Convicted { .. }));
                count(Path::BannedRevoked, retired.any(|vote| vote.ticket == ticket));
            }
            Event::Dismissed { why, .. } => count(Path::FailedExam, why == Dismissal::FailedExam),
            Event::Holding { jobs } => count(Path::GridFull, jobs == MAX_OPEN_JOBS),
            Event::Edited { .. } => count(Path::Edited, true),
            Event::Spawned { .. } => count(Path::Respawned, true),
            Event::Ordered { glimpsed, route_end, .. } => {
                count(Path::Advised, glimpsed.is_some());
                count(Path::Routed, route_end.is_some());
            }
            _ => {}
        }
    }
}

fn path_of(failure: Failure) -> Path {
    match failure {
        Failure::Unplaced => Path::Unplaced,
        Failure::Shed => Path::Shed,
        Failure::Late => Path::Late,
        Failure::Disputed => Path::Disputed,
        _ => Path::Refused,
    }
}
