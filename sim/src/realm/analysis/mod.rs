//! The paper's questions, answered from logged actions alone.
//!
//! It is given [entries](super::log::Entry), which have no type field, and it skips what the
//! reasoners log of their choices. It reads neither the realm file nor the truth.

mod accuracy;
mod players;
mod profile;
mod report;
mod types;
mod weapons;

use anyhow::{Result, ensure};

pub use self::accuracy::Accuracy;
pub use self::players::MOODS;
use self::players::Verdict;
use self::profile::Profiles;
pub use self::weapons::Balance;
use self::weapons::Standing;
use super::log::{Class, Extent, Logs};
use super::truth::Truth;
use crate::studies::runner::{Estimate, Progress};

/// What one run's logs show.
#[derive(Debug)]
pub struct Findings {
    /// In the order of their players, of whom there is at least one.
    verdicts: Vec<Verdict>,
    standings: Vec<Standing>,
    extent: Extent,
}

impl Findings {
    /// Reads the logs through, once.
    pub fn new(logs: Logs, progress: Option<&Progress>) -> Result<Self> {
        for class in [Class::Game, Class::Event] {
            ensure!(
                logs.has(class),
                "the run did not log the class {class}, which the analysis needs"
            );
        }
        let mut log = Profiles::default();
        let extent = logs.read(progress, |entry, _| log.read(entry))?;
        let mut profiles = Vec::from_iter(log.players.drain());
        ensure!(!profiles.is_empty(), "no player logs on in these logs");
        profiles.sort_unstable_by_key(|&(player, _)| player);
        let verdicts = players::verdicts(&profiles);
        Ok(Self { standings: weapons::standings(&log, &profiles, &verdicts), verdicts, extent })
    }

    /// The names of the weapons with this balance.
    pub fn weapons(&self, balance: Balance) -> Vec<&str> {
        self.standings
            .iter()
            .filter(|it| it.balance == balance)
            .map(|it| it.name.as_str())
            .collect()
    }

    /// How much better than the others' the holders of a weapon have fared.
    pub fn edge(&self, weapon: &str) -> Option<Estimate> {
        self.standings.iter().find(|it| it.name == weapon).map(|it| it.edge)
    }

    /// How right the findings about the players are.
    pub fn accuracy(&self, truths: &[Truth]) -> Accuracy {
        Accuracy::new(&self.verdicts, truths)
    }
}
