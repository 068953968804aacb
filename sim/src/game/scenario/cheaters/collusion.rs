//! When cheaters lie. They share all that they know, and they know who holds every replica.

use std::time::Duration;

use npcgrid_grid::PROBATION;
use npcgrid_protocol::JobId;
use strum::{Display, VariantArray};

/// More than there can be jobs with a reply on its way.
const JOBS_KNOWN: usize = 8192;

/// A way of cheating.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Cheat {
    /// Each always tells a lie of its own.
    Alone,
    /// All always tell the same lie.
    Colluding,
    /// They tell the same lie, but only where they hold enough replicas for it to win: most of
    /// them, or all if a single dissent would call the referee.
    #[strum(to_string = "in majority")]
    InMajority,
    /// Each is honest for 60 s after it joins, and then colludes.
    Sleeping,
}

#[derive(Debug, Clone, Copy, Default)]
struct Holders {
    honest: u8,
    cheating: u8,
    /// Settled at the last moment, by the first of them to reply.
    will_lie: Option<bool>,
}

#[derive(Debug)]
pub(super) struct Collusion {
    cheat: Cheat,
    fears_dissent: bool,
    jobs: Vec<Holders>,
}

impl Collusion {
    pub fn new(cheat: Cheat, fears_dissent: bool) -> Self {
        Self { cheat, fears_dissent, jobs: vec![Holders::default(); JOBS_KNOWN] }
    }

    /// Makes room for a new job.
    pub fn forget(&mut self, id: JobId) {
        *self.holders(id) = Holders::default();
    }

    pub fn note_replica(&mut self, id: JobId, is_cheating: bool) {
        let holders = self.holders(id);
        *if is_cheating { &mut holders.cheating } else { &mut holders.honest } += 1;
    }

    /// Which lie, if any, is told by the cheater in `participant`, who joined `stay` ago. It is never 0.
    pub fn lie(&mut self, id: JobId, participant: usize, stay: Duration) -> Option<u8> {
        let fears_dissent = self.fears_dissent;
        match self.cheat {
            Cheat::Alone => Some(1 + participant as u8),
            Cheat::Colluding => Some(1),
            Cheat::Sleeping => (stay >= PROBATION).then_some(1),
            Cheat::InMajority => {
                let Holders { honest, cheating, will_lie } = self.holders(id);
                let would_win = if fears_dissent { *honest == 0 } else { cheating > honest };
                will_lie.get_or_insert(would_win).then_some(1)
            }
        }
    }

    fn holders(&mut self, id: JobId) -> &mut Holders {
        &mut self.jobs[id.0 as usize % JOBS_KNOWN]
    }
}
