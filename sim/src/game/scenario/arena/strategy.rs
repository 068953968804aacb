//! The paper's four strategies, each of which is a settings file and nothing else.

use anyhow::Result;

use crate::game::Setup;

/// A set of influence rules for the steered bots.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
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

    /// Its name in the paper, and that of its file.
    pub fn name(self) -> &'static str {
        self.file().0
    }

    /// Its settings.
    pub fn setup(self) -> Result<Setup> {
        Setup::parse(self.file().1)
    }

    fn file(self) -> (&'static str, &'static str) {
        macro_rules! file {
            ($name:literal) => {
                ($name, include_str!(concat!("../../../../settings/", $name, ".toml")))
            };
        }
        match self {
            Self::SeekPlayer => file!("seekplayer"),
            Self::SeekAll => file!("seekall"),
            Self::SelfAware => file!("selfaware"),
            Self::AvoidAttacker => file!("avoidattacker"),
        }
    }
}
