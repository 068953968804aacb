//! The production grid alone, with trivial jobs and many workers, some of whom cheat.

mod collusion;
mod stand_in;
mod trial;
mod wheel;

use std::time::Duration;

use strum::Display;

pub use self::collusion::Cheat;

/// How the server guards against cheaters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display)]
#[strum(serialize_all = "lowercase")]
pub enum Defence {
    /// The first of two replies is believed.
    #[strum(to_string = "first reply")]
    FirstReply,
    /// The most votes of so many decide, with no referee.
    #[strum(to_string = "plurality of {0}")]
    Plurality(u8),
    /// The default settings, with a ticket for each worker.
    Default,
    /// The same, on links that lose 2% of their packets.
    #[strum(to_string = "default, 2% loss")]
    Lossy,
    /// The same, but cheaters come as guests, and as new guests the moment that they are banned.
    #[strum(to_string = "open joining")]
    OpenJoining,
    /// The default, and one more worker, which is the operator's own and referees a module's jobs.
    #[strum(to_string = "trusted referee")]
    TrustedReferee,
}

impl Defence {
    fn settings(self) -> String {
        const PLAIN: &str = "placement = 'grid'\nreferee_budget = 0";
        match self {
            Self::FirstReply => format!("{PLAIN}\nvote = 'first'"),
            Self::Plurality(replicas) => format!("{PLAIN}\nreplicas = {replicas}"),
            Self::Default | Self::Lossy | Self::TrustedReferee => String::new(),
            Self::OpenJoining => "open_joining = true".into(),
        }
    }

    /// Whether the server checks any job itself.
    pub fn has_referee(self) -> bool {
        !matches!(self, Self::FirstReply | Self::Plurality(_))
    }
}

/// The jobs that the game asks for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Load {
    /// Built-in jobs of a millisecond each, 1,000 a second.
    Light,
    /// A module's jobs of 100 ms each.
    Heavy {
        /// The time from one to the next, in whole milliseconds.
        interval: Duration,
    },
}

/// One defence against one way of cheating, with 200 workers.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct CheatTrial {
    /// What the server does.
    pub defence: Defence,
    /// What the cheaters do.
    pub cheat: Cheat,
    /// The share of the workers who cheat.
    pub share: f64,
    /// What they are all asked to compute.
    pub load: Load,
}

/// What came of a [`CheatTrial`]. Wrong advice counts even if it was revoked later.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct CheatStats {
    /// The workers who cheat.
    pub cheaters: u64,
    /// The jobs submitted.
    pub jobs: u64,
    /// Those that ended without advice.
    pub failed: u64,
    /// The advice accepted in the first half of the run, and in the second.
    pub accepted: [u64; 2],
    /// How much of that was wrong.
    pub wrong: [u64; 2],
    /// The replicas sent.
    pub replicas: u64,
    /// The referee's time.
    pub refereeing: Duration,
    /// The jobs that a referee computed again after their advice was accepted.
    pub audited: u64,
    /// Convictions of honest workers.
    pub honest_banned: u64,
    /// Convictions of cheaters.
    pub cheaters_banned: u64,
}
