//! The keys of a sweep file, and what each does to a trial.

use std::time::Duration;

use anyhow::{Result, bail};
use strum::VariantArray;

use super::document::{Entry, SpannedValue};
use super::files::Files;
use super::scenes::{SCENARIOS, Scenario};
use super::trial::Trial;
use crate::game::network::MAX_DELAY;
use crate::game::scenario::Formation;
use crate::game::scenario::arena::Strategy;

/// The keys under this are npcgrid's own settings.
pub(super) const SETTINGS: &str = "settings.";
/// The longest trial, in seconds of game time.
const HOUR: f64 = 3600.0;
const DELAY: f64 = MAX_DELAY.as_secs_f64();

/// The keys that hold for the whole sweep.
const FIXED: [&str; 9] = [
    "version",
    "title",
    "scenario",
    "seeds",
    "report.measure",
    "report.plot",
    "report.x",
    "report.series",
    "report.log",
];

/// A key that may be varied.
#[derive(Debug)]
pub(super) struct Key {
    name: &'static str,
    pub unit: Option<&'static str>,
    pub apply: fn(&mut Trial, &SpannedValue, &mut Files) -> Result<()>,
}

/// A [`Key`] that sets one field of a trial.
macro_rules! key {
    ($name:literal $(in $unit:literal)?, $($field:ident).+ = |$it:ident, $files:pat_param| $read:expr) => {
        Key {
            name: $name,
            unit: key!(@unit $($unit)?),
            apply: |trial, $it, $files| {
                trial.$($field).+ = $read;
                Ok(())
            },
        }
    };
    (@unit) => { None };
    (@unit $unit:literal) => { Some($unit) };
}

const KEYS: &[Key] = &[
    key!("seconds", length = |it, _| it.seconds(5.0..=HOUR)?),
    key!("settings_file", setup = |it, files| files.setup(it.text()?)?),
    key!("npcs", size = |it, _| Some(it.count(1..=100_000)?)),
    key!("sources", size = |it, _| Some(it.count(1..=100_000)?)),
    key!("scale", size = |it, _| Some(it.count(1..=100)?)),
    key!("map", map = |it, files| files.map(it.text()?)?),
    key!("formation", formation = |it, _| it.one_of(Formation::VARIANTS)?),
    key!("strategy", setup = |it, _| it.one_of(&Strategy::ALL)?.setup()?),
    key!("skill", skill = |it, _| it.count(1..=5)?),
    key!("rival_skill", rival_skill = |it, _| it.count(1..=5)?),
    key!("network.workers", network.workers = |it, _| it.count(0..=1000)?),
    Key {
        name: "network.round_trip",
        unit: Some("s"),
        apply: |trial, it, files| {
            match it.value.as_str() {
                Some(path) => trial.network.link.round_trips = Some(files.round_trips(path)?),
                None => trial.network.link.round_trip = it.seconds(0.0..=DELAY)?,
            }
            Ok(())
        },
    },
    key!("network.jitter" in "s", network.link.jitter = |it, _| it.seconds(0.0..=DELAY)?),
    key!("network.loss", network.link.loss = |it, _| it.share()?),
    key!("network.outage" in "s", network.outages.length = |it, _| it.seconds(0.0..=HOUR)?),
    key!("network.outage_at" in "s", network.outages.first_at = |it, _| it.seconds(0.0..=HOUR)?),
    key!("network.outage_every" in "s", network.outages.every = |it, _| wait(it, 1.0)?),
    key!("network.outage_share", network.outage_share = |it, _| it.share()?),
    key!("network.slowness", network.slowness = |it, _| it.number(0.0..=1e6)?),
    key!("network.slow_share", network.slow_share = |it, _| it.share()?),
    key!("network.churn_stay" in "s", network.churn_stay = |it, _| wait(it, 0.1)?),
    key!("network.churn_away" in "s", network.churn_away = |it, _| it.seconds(0.0..=HOUR)?),
];

/// Keys that would silently do nothing without another.
const NEEDS: [(&str, &str); 5] = [
    ("network.outage_at", "network.outage"),
    ("network.outage_every", "network.outage"),
    ("network.outage_share", "network.outage"),
    ("network.slow_share", "network.slowness"),
    ("network.churn_away", "network.churn_stay"),
];

/// At least so many seconds, or never.
fn wait(it: &SpannedValue, least: f64) -> Result<Option<Duration>> {
    (!it.is_never()).then(|| it.seconds(least..=HOUR)).transpose()
}

impl Key {
    pub fn named(name: &str) -> Option<&'static Self> {
        KEYS.iter().find(|key| key.name == name)
    }
}

/// Fails unless `entry` means something in a sweep of `scenario`, beside the file's `other` entries.
pub(super) fn check(entry: &Entry, scenario: Option<&Scenario>, others: &[Entry]) -> Result<()> {
    let key = entry.key.as_str();
    let has = |key: &str| others.iter().any(|other| other.key == key);
    if let Some((_, needed)) = NEEDS.iter().find(|(name, needed)| *name == key && !has(needed)) {
        bail!("it has no effect without `{needed}`");
    }
    if key == "strategy" && has("settings_file") {
        bail!("a strategy is a settings file, so it cannot stand beside `settings_file`");
    }
    let is_special = |name: &&str| SCENARIOS.iter().any(|any| any.keys.contains(name));
    let fits = |name: &&str| !is_special(name) || scenario.is_none_or(|it| it.keys.contains(name));
    let valid = Vec::from_iter(FIXED.into_iter().chain(KEYS.iter().map(|it| it.name)).filter(fits));
    if valid.contains(&key) || key.starts_with(SETTINGS) && !valid.contains(&&key[SETTINGS.len()..])
    {
        return Ok(());
    }

    let (table, name) = split(key);
    let place = |table: &str| match table {
        "" => "at the top of the file".to_owned(),
        table => format!("under [{table}]"),
    };
    if let Some((home, _)) = valid.iter().map(|it| split(it)).find(|&(_, known)| known == name) {
        bail!("`{name}` belongs {}", place(home));
    }
    let names =
        Vec::from_iter(valid.iter().map(|it| split(it)).filter(|it| it.0 == table).map(|it| it.1));
    match scenario {
        _ if names.is_empty() => {
            bail!("there is no such table; the tables are: network, settings, report")
        }
        Some(Scenario { name, .. }) if table.is_empty() => {
            bail!("the {name} scenario has no such key; its keys are: {}", names.join(", "))
        }
        _ => bail!("there is no such key; the keys {} are: {}", place(table), names.join(", ")),
    }
}

/// A key's table and its own name.
fn split(key: &str) -> (&str, &str) {
    key.rsplit_once('.').unwrap_or(("", key))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_has_every_key() {
        let manual = include_str!("../../../../docs/reference/sweep-files.md");
        for key in FIXED.into_iter().chain(KEYS.iter().map(|key| key.name)) {
            assert!(manual.contains(&format!("| `{}` |", split(key).1)), "{key} is missing");
        }
    }
}
