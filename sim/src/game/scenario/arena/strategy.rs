//! The paper's four strategies, each of which is a settings file and nothing else.

use anyhow::Result;
use strum::Display;

use crate::game::Setup;

/// A set of influence rules for the steered bots.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display)]
#[strum(serialize_all = "lowercase")]
pub enum Strategy {
    /// The goal and other bots attract.
    SeekPlayer,
    /// So do useful items.
    SeekAll,
    /// Items that are badly needed attract more.
    SelfAware,
    /// An attacker repels a hurt bot.
    AvoidAttacker,
}

impl Strategy {
    /// All four, each of which adds to the one before.
    pub const ALL: [Self; 4] =
        [Self::SeekPlayer, Self::SeekAll, Self::SelfAware, Self::AvoidAttacker];

    /// Its settings.
    pub fn setup(self) -> Result<Setup> {
        Setup::parse(match self {
            Self::SeekPlayer => include_str!("../../../../settings/seekplayer.toml"),
            Self::SeekAll => include_str!("../../../../settings/seekall.toml"),
            Self::SelfAware => include_str!("../../../../settings/selfaware.toml"),
            Self::AvoidAttacker => include_str!("../../../../settings/avoidattacker.toml"),
        })
    }
}
