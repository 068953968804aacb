//! Finding out why workers are getting no jobs, or getting none done.

use npcgrid_protocol::{Failure, Origin, Outcome};

use super::Grid;
use crate::{Hindrance, Placement, Vote, WorkerStatus};

/// After so many outcomes in a row that were not workers' advice, nothing is being offloaded.
const DROUGHT: u32 = 16;

/// The outcomes since workers last gave advice.
#[derive(Debug)]
pub(super) struct Drought {
    outcomes: u32,
    last: Option<Hindrance>,
}

impl Default for Drought {
    fn default() -> Self {
        Self { outcomes: DROUGHT, last: None }
    }
}

impl Drought {
    pub(super) fn note(&mut self, outcome: &Outcome) {
        let cause = match outcome {
            Outcome::Accepted { origin: Origin::Worker, .. } => return self.outcomes = 0,
            Outcome::Accepted { origin: Origin::Local, .. } => Hindrance::CheaperLocally,
            Outcome::Failed { failure: Failure::Late, .. } => Hindrance::Late,
            Outcome::Failed { failure: Failure::Shed, .. } => Hindrance::Overloaded,
            _ => return,
        };
        (self.outcomes, self.last) = (self.outcomes.saturating_add(1), Some(cause));
    }
}

impl Grid {
    pub(super) fn hindrance(&self, workers: &[WorkerStatus]) -> Option<Hindrance> {
        let can_decide = |(tickets, any_trusted): (usize, bool)| {
            tickets > 1 || any_trusted || (tickets == 1 && self.settings.vote == Vote::First)
        };
        let present = self.roster.voters(|_| true);
        let mut round_trips = workers.iter().filter_map(|worker| worker.round_trip);
        if self.settings.placement == Placement::Local {
            Some(Hindrance::LocalPlacement)
        } else if !can_decide(present) && self.roster.has_novices() {
            Some(Hindrance::Probation)
        } else if present.0 == 0 {
            Some(Hindrance::NoWorkers)
        } else if !can_decide(present) {
            Some(Hindrance::LoneTicket)
        } else if round_trips.all(|round_trip| round_trip >= self.settings.deadline()) {
            Some(Hindrance::Late)
        } else if !can_decide(self.roster.voters(|worker| !worker.is_silent())) {
            Some(Hindrance::SilentWorkers)
        } else {
            self.drought.last.filter(|_| self.drought.outcomes >= DROUGHT)
        }
    }
}
