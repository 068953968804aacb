//! Counts that add up over subworlds, threads and ranks in any order.

use std::iter::Sum;

use anyhow::{Result, ensure};
use npcgrid::{Order, Source};
use serde::{Deserialize, Serialize};

use super::Config;
use crate::random::scrambled;

/// A set of ids in sixteen bytes. One that is lost and another that is doubled do not cancel.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct IdChecksum {
    pub count: u64,
    hashes: u64,
}

impl IdChecksum {
    fn and(self, other: Self) -> Self {
        Self { count: self.count + other.count, hashes: self.hashes.wrapping_add(other.hashes) }
    }
}

impl FromIterator<u32> for IdChecksum {
    fn from_iter<T: IntoIterator<Item = u32>>(ids: T) -> Self {
        let each = ids.into_iter().map(|id| Self { count: 1, hashes: scrambled(id.into()) });
        each.fold(Self::default(), Self::and)
    }
}

/// The seconds that npcgrid's monsters have spent on the map, in all and in some ways.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Steering {
    pub all: u64,
    /// Steered by workers' advice.
    pub advised: u64,
    /// With advice that was missing or stale.
    pub on_fallback: u64,
    pub in_packs: u64,
    pub in_bindings: u64,
}

impl Steering {
    /// One monster's second.
    pub fn of(order: &Order) -> Self {
        Self {
            all: 1,
            advised: (order.source == Source::Worker).into(),
            on_fallback: (order.source == Source::Fallback).into(),
            in_packs: order.pack.is_some().into(),
            in_bindings: order.binding.is_some().into(),
        }
    }

    pub fn and(self, other: Self) -> Self {
        Self {
            all: self.all + other.all,
            advised: self.advised + other.advised,
            on_fallback: self.on_fallback + other.on_fallback,
            in_packs: self.in_packs + other.in_packs,
            in_bindings: self.in_bindings + other.in_bindings,
        }
    }
}

/// What a realm or a part of one holds, and what has happened in it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Census {
    /// On the map, in limbo, dead or logged off.
    pub agents: IdChecksum,
    /// On the ground, carried, or waiting to come back.
    pub items: IdChecksum,
    /// Of players and of monsters.
    pub kills: u64,
    /// From one subworld to another.
    pub crossings: u64,
    pub steering: Steering,
    /// The entries that were logged.
    pub entries: u64,
    /// What they came to, in all formats.
    pub bytes: u64,
}

impl Census {
    /// Fails unless the whole realm has each of its agents and items exactly once.
    pub(super) fn check(&self, config: &Config) -> Result<()> {
        let checksums =
            [("agents", self.agents, config.agents()), ("items", self.items, config.items())];
        for (name, checksum, count) in checksums {
            let found = checksum.count;
            ensure!(
                checksum == (1..=count).collect(),
                "{name} were lost or doubled: {found} are left of {count}"
            );
        }
        Ok(())
    }
}

impl Sum for Census {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |a, b| Self {
            agents: a.agents.and(b.agents),
            items: a.items.and(b.items),
            kills: a.kills + b.kills,
            crossings: a.crossings + b.crossings,
            steering: a.steering.and(b.steering),
            entries: a.entries + b.entries,
            bytes: a.bytes + b.bytes,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_agent_that_is_lost_or_doubled_or_both_is_noticed() {
        let config = Config::parse("version = 1\nplayers.count = 3\nmonsters.count = 1").unwrap();
        let items = (1..=config.items()).collect();
        let is_whole = |ids: &[u32]| {
            let agents = ids.iter().copied().collect();
            Census { agents, items, ..Census::default() }.check(&config).is_ok()
        };
        assert!(is_whole(&[4, 2, 1, 3]));
        assert!(!is_whole(&[1, 2, 3]) && !is_whole(&[1, 2, 3, 4, 4]) && !is_whole(&[2, 2, 3, 3]));
    }
}
