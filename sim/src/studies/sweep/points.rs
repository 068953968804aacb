//! Every combination of a file's values, each made into a trial that is known to start.

use std::collections::BTreeSet;
use std::fmt;

use anyhow::{Context, Result, anyhow, ensure};
use toml::{Table, Value};

use super::document::{Entry, SpannedValue};
use super::files::Files;
use super::keys::{Key, SETTINGS};
use super::scenes::Scenario;
use super::trial::Trial;
use crate::game::Setup;

const MAX_POINTS: usize = 1000;
/// In one trial. Every packet is held against each of them.
const MAX_OUTAGES: usize = 1000;

/// One value of each entry.
pub(super) struct Point {
    /// Which value, for each entry.
    pub picks: Vec<usize>,
    pub trial: Trial,
    /// The values that vary, for a message.
    name: String,
}

impl fmt::Debug for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

type Choice<'a> = (&'a Entry, &'a SpannedValue);

/// The points of `entries`, with the last entry changing fastest.
pub(super) fn all(
    scenario: &'static Scenario,
    entries: &[Entry],
    files: &mut Files,
) -> Result<Vec<Point>> {
    let mut count = 1;
    for entry in entries {
        count *= entry.values.len();
        ensure!(
            count <= MAX_POINTS,
            "{}: with this list the sweep has over {MAX_POINTS} points",
            entry.place()
        );
    }
    let (usual, mut dry_run_done) = (Trial::usual(scenario)?, BTreeSet::new());
    let point = |index: usize| {
        let mut stride = count;
        let picks = Vec::from_iter(entries.iter().map(|Entry { values, .. }| {
            stride /= values.len();
            index / stride % values.len()
        }));
        let choices =
            Vec::from_iter(entries.iter().zip(&picks).map(|(it, &at)| (it, &it.values[at])));
        let trial = settle(usual.clone(), &choices, files)?;
        let scene = entries.iter().zip(&picks).filter(|(it, _)| !it.key.starts_with("network."));
        if dry_run_done.insert(Vec::from_iter(scene.map(|(_, &at)| at))) {
            dry_run(&trial, &choices)?;
        }
        let varied = choices.iter().filter(|(entry, _)| entry.values.len() > 1);
        let names =
            Vec::from_iter(varied.map(|(entry, it)| format!("{} = {}", entry.key, it.label())));
        Ok(Point { picks, trial, name: format!("{{{}}}", names.join(", ")) })
    };
    (0..count).map(point).collect()
}

/// Where the first of `keys` that the file has stands. A key that ends in a dot is a whole table.
pub(super) fn place(choices: &[Choice], keys: &[&str]) -> String {
    let is = |entry: &Entry, key: &str| {
        entry.key == key || key.ends_with('.') && entry.key.starts_with(key)
    };
    let found = keys.iter().find_map(|key| choices.iter().find(|(entry, _)| is(entry, key)));
    found.map_or("the scenario".to_owned(), |(entry, it)| entry.place_at(it.line))
}

pub(super) fn settle(mut trial: Trial, choices: &[Choice], files: &mut Files) -> Result<Trial> {
    for &(entry, it) in choices {
        if let Some(key) = Key::named(&entry.key) {
            (key.apply)(&mut trial, it, files).with_context(|| entry.place_at(it.line))?;
        }
    }
    check_outages(&trial).with_context(|| place(choices, &["network.outage"]))?;
    // Left on "auto", the server would compute most jobs itself, and no network would matter.
    if trial.setup.get("grid.placement").is_none() {
        trial.setup = trial.setup.with("grid.placement", "grid")?;
    }
    let changes =
        Vec::from_iter(choices.iter().copied().filter(|it| it.0.key.starts_with(SETTINGS)));
    Ok(Trial { setup: changed(&trial.setup, &changes)?, ..trial })
}

fn check_outages(Trial { network, length, .. }: &Trial) -> Result<()> {
    network.outages.check()?;
    let first_at = network.outages.first_at;
    ensure!(
        network.outages.length.is_zero() || first_at < *length,
        "`outage_at` is {first_at:?}, but a trial is over after {length:?}"
    );
    let is_past_limit =
        network.outages.spans().nth(MAX_OUTAGES).is_some_and(|it| it.start < *length);
    ensure!(!is_past_limit, "a trial would have over {MAX_OUTAGES} outages");
    Ok(())
}

/// The settings with `changes` made, if the library takes them.
fn changed(setup: &Setup, changes: &[Choice]) -> Result<Setup> {
    let change = |setup: Setup, (entry, it): &Choice| {
        setup
            .with(&entry.key[SETTINGS.len()..], it.value.clone())
            .with_context(|| entry.place_at(it.line))
    };
    // The library would take a misspelt kind for a new one, which the game never spawns.
    let kinds = setup.get("kinds").and_then(Value::as_table).into_iter().flat_map(Table::keys);
    let kinds = Vec::from_iter(kinds.map(String::as_str));
    for (entry, _) in changes {
        let kind = entry.key.strip_prefix("settings.kinds.").and_then(|it| it.split('.').next());
        let is_known = kind.is_none_or(|kind| kinds.iter().any(|it| it.eq_ignore_ascii_case(kind)));
        ensure!(is_known, "{}: no such kind; the kinds are: {}", entry.place(), kinds.join(", "));
    }
    let all = changes.iter().try_fold(setup.clone(), change)?;
    let Some(cause) = fault(&all) else { return Ok(all) };
    // Changes may make sense only together, so the culprit is the one that brings this very fault.
    let mut setup = setup.clone();
    for choice @ (entry, it) in changes {
        setup = change(setup, choice)?;
        ensure!(fault(&setup).as_ref() != Some(&cause), "{}: {cause}", entry.place_at(it.line));
    }
    Err(anyhow!(cause))
}

/// Why the library refuses the settings, without the line of a text that the user never saw.
fn fault(setup: &Setup) -> Option<String> {
    let message = setup.settings().err()?.to_string();
    let cause = message.strip_prefix("line ").and_then(|rest| rest.split_once(": "));
    Some(cause.map_or(message.as_str(), |(_, cause)| cause).to_owned())
}

/// Finds settings that lack the scenario's kinds, and maps with no room for it.
fn dry_run(trial: &Trial, choices: &[Choice]) -> Result<()> {
    let small = Trial { size: Some(2), map: None, ..trial.clone() };
    small.dry_run().with_context(|| place(choices, &["settings_file", SETTINGS]))?;
    if trial.map.is_some() {
        trial.dry_run().with_context(|| place(choices, &["map"]))?;
    }
    Ok(())
}
