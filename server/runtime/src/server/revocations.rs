//! Spares a game the revocations that are no news.
//!
//! The grid withdraws all workers' advice after some twelve minutes, as it forgets who voted. That
//! is real time, which the engine does not know: a game may be paused, or tick at any rate.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use npcgrid_protocol::{Job, JobId, Origin, Outcome, Requester};

/// For this long after its submission, the engine hears if a module's advice is revoked. Later, it
/// would only trouble the game, or wipe the memory of an NPC.
const REVOCABLE_TIME: Duration = Duration::from_secs(300);

/// When each module's job was submitted, until no outcome can follow.
#[derive(Debug, Default)]
pub(super) struct RevocationFilter(BTreeMap<JobId, Instant>);

impl RevocationFilter {
    pub(super) fn note(&mut self, now: Instant, job: &Job) {
        if job.requester != Requester::Engine {
            self.0.insert(job.id, now);
        }
    }

    /// Whether the engine should hear of `outcome`.
    pub(super) fn passes(&mut self, now: Instant, outcome: &Outcome) -> bool {
        match outcome {
            Outcome::Accepted { origin: Origin::Worker, .. } => {}
            Outcome::Accepted { id, .. } | Outcome::Failed { id, .. } => _ = self.0.remove(id),
            Outcome::Revoked { id } => {
                return self.0.remove(id).is_none_or(|submitted| now - submitted <= REVOCABLE_TIME);
            }
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_late_revocation_of_a_modules_job_is_held_back() {
        let (mut filter, start) = (RevocationFilter::default(), Instant::now());
        for (requester, minutes, passes) in [
            (Requester::Game(1), 4, true),
            (Requester::Game(1), 12, false),
            (Requester::Npc(1), 4, true),
            (Requester::Npc(1), 12, false),
            (Requester::Engine, 12, true),
        ] {
            let (id, later) = (JobId(9), start + Duration::from_secs(60 * minutes));
            filter.note(start, &Job { id, requester, ..Job::default() });
            let accepted = Outcome::Accepted { id, advice: vec![], origin: Origin::Worker };
            assert!(filter.passes(later, &accepted));
            assert_eq!(filter.passes(later, &Outcome::Revoked { id }), passes);
            assert!(filter.0.is_empty());
        }
    }
}
