//! Finding out why workers are getting no jobs, or getting none done.

use std::time::Duration;

use npcgrid_protocol::{Failure, Origin, Outcome};

use super::{Grid, OpenJob};
use crate::worker::Worker;
use crate::{Hindrance, Placement, Vote, WorkerStatus};

/// After so many outcomes in a row that were not workers' advice, nothing is being offloaded.
const DROUGHT: u32 = 16;
/// Why a job may fail although workers are there.
const CAUSES: [Hindrance; 6] = [
    Hindrance::Late,
    Hindrance::Overloaded,
    Hindrance::NearPlayers,
    Hindrance::RefereeBudget,
    Hindrance::MissingModule,
    Hindrance::LossyLinks,
];
/// An NPC needs several jobs in a row, so the failure of this share can leave many without advice.
const NOTABLE_SHARE: f64 = 0.1;
/// The same for lossy links, which also delay the jobs that they do not fail.
const NOTABLE_LOSSY_SHARE: f64 = 0.02;
/// About how long an outcome counts towards that share.
const MEMORY: Duration = Duration::from_secs(8);

/// What has become of the latest jobs.
#[derive(Debug)]
pub(super) struct Symptoms {
    /// The outcomes since workers last gave advice, and the cause of the last.
    drought: u32,
    last: Option<Hindrance>,
    /// Fading sums of the bytes of glimpses, which stand for the NPCs in them: of all, and of those
    /// that failed for each of [`CAUSES`].
    ended: f64,
    failed: [f64; CAUSES.len()],
    faded_at: Duration,
}

impl Default for Symptoms {
    fn default() -> Self {
        let (last, ended, failed, faded_at) = Default::default();
        Self { drought: DROUGHT, last, ended, failed, faded_at }
    }
}

impl Symptoms {
    pub(super) fn fade(&mut self, now: Duration) {
        let kept = MEMORY.div_duration_f64(MEMORY + now.saturating_sub(self.faded_at));
        self.failed.iter_mut().chain([&mut self.ended]).for_each(|sum| *sum *= kept);
        self.faded_at = now;
    }

    /// Notes how `open` has ended.
    pub(super) fn note(&mut self, open: &OpenJob, outcome: &Outcome) {
        let weight = open.job.glimpse.len() as f64 + 1.0;
        self.ended += weight;
        let cause = match outcome {
            Outcome::Accepted { origin: Origin::Worker, .. } => return self.drought = 0,
            Outcome::Accepted { .. } => open.obstacle.or(Some(Hindrance::CheaperLocally)),
            Outcome::Failed { failure: Failure::Late, .. } => {
                open.obstacle.or(Some(Hindrance::Late))
            }
            Outcome::Failed { failure: Failure::Shed | Failure::QueueFull, .. } => {
                open.obstacle.or(Some(Hindrance::Overloaded))
            }
            Outcome::Failed { failure: Failure::Unplaced, .. } => open.obstacle,
            _ => None,
        };
        let Some(cause) = cause else { return };
        (self.drought, self.last) = (self.drought.saturating_add(1), Some(cause));
        if let (Outcome::Failed { .. }, Some(place)) =
            (outcome, CAUSES.iter().position(|&it| it == cause))
        {
            self.failed[place] += weight;
        }
    }

    fn cause(&self) -> Option<Hindrance> {
        if self.failed.iter().sum::<f64>() > NOTABLE_SHARE * self.ended {
            let weighed = CAUSES.into_iter().zip(self.failed);
            weighed.max_by(|(_, a), (_, b)| a.total_cmp(b)).map(|(cause, _)| cause)
        } else if let [.., lossy] = self.failed
            && lossy > NOTABLE_LOSSY_SHARE * self.ended
        {
            Some(Hindrance::LossyLinks)
        } else {
            self.last.filter(|_| self.drought >= DROUGHT)
        }
    }
}

impl Grid {
    pub(super) fn hindrance(&self, workers: &[WorkerStatus]) -> Option<Hindrance> {
        let can_decide = |(tickets, any_trusted): (usize, bool)| {
            tickets > 1 || any_trusted || (tickets == 1 && self.settings.vote == Vote::First)
        };
        let present = self.pool.voters(|_| true);
        let mut round_trips = workers.iter().filter_map(|worker| worker.round_trip);
        if self.settings.placement == Placement::Local {
            Some(Hindrance::LocalPlacement)
        } else if !can_decide(present) && self.pool.has_probationers() {
            Some(Hindrance::Probation)
        } else if present.0 == 0 {
            Some(Hindrance::NoWorkers)
        } else if !can_decide(present) {
            Some(Hindrance::LoneTicket)
        } else if round_trips.all(|round_trip| round_trip >= self.settings.deadline()) {
            Some(Hindrance::Late)
        } else if !can_decide(self.pool.voters(|worker| !worker.is_silent())) {
            let is_excused = |worker: &Worker| !worker.is_silent() || worker.is_lossy();
            let are_links_at_fault = can_decide(self.pool.voters(is_excused));
            Some(if are_links_at_fault { Hindrance::LossyLinks } else { Hindrance::SilentWorkers })
        } else {
            self.symptoms.cause()
        }
    }
}
