//! What a run really exercised, since an invariant that is never put to the test always holds.

use npcgrid_grid::MAX_OPEN_JOBS;
use npcgrid_protocol::link::{Dismissal, MAX_JOBS_PER_WORKER};
use npcgrid_protocol::{Failure, JobKind, Origin};

use super::history::History;
use crate::studies::faults::{Event, Fault, Standing};

words! {
    /// Something that the production code did, or had to cope with.
    pub enum Path {
        Submitted = "job submitted",
        ByWorkers = "advice from workers",
        ByServer = "advice from the server",
        OnOneWord = "advice on one trusted or first reply",
        OnGuestsWord = "advice on a former guest's vote",
        Wrong = "wrong advice accepted",
        Unplaced = "job unplaced",
        Shed = "job shed",
        Late = "job late",
        Disputed = "job disputed",
        Refused = "job refused",
        Replaced = "replica replaced",
        Reordered = "reply overtaken",
        Unawaited = "reply no longer awaited",
        OnProbation = "reply on probation",
        KeptFromPlayer = "job kept from a player's worker",
        SentToPlayer = "job sent to a distant player's worker",
        Refereed = "replies checked by the server",
        Convicted = "ticket convicted",
        BannedRevoked = "revoked ticket banned",
        FailedExam = "exam failed",
        Revoked = "advice revoked",
        Undecided = "advice revoked for want of a referee",
        RevokedInUse = "advice revoked while in use",
        Overtaken = "advice older than an NPC's own",
        WorkerFull = "worker's queue full",
        GridFull = "grid's queue full",
        Edited = "terrain edited",
        Respawned = "NPC's id reused",
        Advised = "order with field advice",
        Routed = "order along a route",
    }
}

/// How often each fault was injected and each path taken.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Coverage {
    faults: [u32; Fault::ALL.len()],
    paths: [u32; Path::ALL.len()],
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
        Failure::Refused => Path::Refused,
    }
}
