//! The part of a sweep file that other files share: npcgrid's settings, and its workers' network.

use std::time::Duration;

use anyhow::{Context, Result};
use npcgrid::Server;

use super::document::Entry;
use super::files::Files;
use super::keys::{self, SETTINGS};
use super::points::{place, settle};
use super::scenes::SCENARIOS;
use super::trial::{Network, Trial};
use crate::Random;
use crate::game::Setup;

/// All that it takes to make servers with simulated workers.
#[derive(Debug, Clone)]
pub(crate) struct ServerConfig {
    pub setup: Setup,
    network: Network,
    length: Duration,
}

impl ServerConfig {
    /// Whether `key` is one of those that [`read`](Self::read) takes.
    pub fn takes(key: &str) -> bool {
        key == "settings_file" || key.starts_with(SETTINGS) || key.starts_with("network.")
    }

    /// Reads entries of one value each, for a run of this `length`. The settings start from
    /// `setup`, and must pass `dry_run`.
    pub fn read(
        setup: Setup,
        length: Duration,
        entries: &[Entry],
        files: &mut Files,
        dry_run: fn(&Setup) -> Result<()>,
    ) -> Result<Self> {
        for entry in entries {
            keys::check(entry, None, entries).with_context(|| entry.place())?;
            entry.one(|_| Ok(()))?;
        }
        let choices = Vec::from_iter(entries.iter().map(|entry| (entry, &entry.values[0])));
        let usual = Trial { setup, length, ..Trial::usual(&SCENARIOS[0])? };
        let Trial { setup, network, .. } = settle(usual, &choices, files)?;
        dry_run(&setup).with_context(|| place(&choices, &["settings_file", SETTINGS]))?;
        Ok(Self { setup, network, length })
    }

    /// A server with workers of its own.
    pub fn server(&self, random: Random) -> Result<Server> {
        self.setup.virtual_server(self.network.volunteers(self.length), random)
    }
}
