//! Experiments that are described in a TOML file. `docs/sweeps.md` is the manual.

pub(crate) mod document;
mod files;
mod keys;
mod layout;
mod points;
mod scenes;
mod server_config;
mod trial;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use self::document::Entry;
pub(crate) use self::files::Files;
use self::keys::{Key, SETTINGS};
use self::layout::Layout;
use self::points::Point;
use self::scenes::{SCENARIOS, Scenario};
pub(crate) use self::server_config::ServerConfig;
use self::trial::Trial;
use crate::studies::runner::{Options, Report, Run};
use crate::text;

const MAX_FILE_BYTES: u64 = 64 << 10;
const MAX_TITLE_LETTERS: usize = 200;
const MAX_SEEDS: u32 = 10_000;
const MAX_TRIALS: usize = 100_000;
const USUAL_SEEDS: usize = 10;
const QUICK_SEEDS: usize = 3;
/// How long a quick trial goes on, after its first outage if it has one.
const QUICK_LENGTH: Duration = Duration::from_secs(15);

/// A sweep file in which no fault was found.
#[derive(Debug)]
pub struct Plan {
    path: PathBuf,
    source: String,
    title: String,
    seeds: usize,
    points: Vec<Point>,
    layout: Layout,
    files: Files,
}

impl Plan {
    /// Reads a sweep file and the files that it names, and checks every point.
    pub fn load(path: &Path) -> Result<Self> {
        let plan = text::read(path, MAX_FILE_BYTES).and_then(|source| Self::new(path, source));
        plan.with_context(|| path.display().to_string())
    }

    fn new(path: &Path, source: String) -> Result<Self> {
        let entries = document::entries(&source)?;
        let scenario = check(&entries)?;
        let (variable, fixed): (Vec<_>, Vec<_>) = entries
            .into_iter()
            .partition(|it| Key::named(&it.key).is_some() || it.key.starts_with(SETTINGS));
        let layout = Layout::new(scenario, &fixed, &variable, Trial::usual(scenario)?.dry_run()?)?;
        let mut files = Files::beside(path);
        let points = points::all(scenario, &variable, &mut files)?;

        let seeds = find(&fixed, "seeds").map(|entry| {
            entry.one(|it| {
                let (seeds, points) = (it.count(1..=MAX_SEEDS)?, points.len());
                ensure!(
                    seeds * points <= MAX_TRIALS,
                    "{seeds} at each of {points} points are over {MAX_TRIALS} trials"
                );
                Ok(seeds)
            })
        });
        let title = find(&fixed, "title").map(|entry| {
            entry.one(|it| {
                ensure!(
                    it.text()?.chars().count() <= MAX_TITLE_LETTERS,
                    "it has over {MAX_TITLE_LETTERS} letters"
                );
                Ok(it.label())
            })
        });
        let seeds = seeds.transpose()?.unwrap_or(USUAL_SEEDS);
        let title =
            title.transpose()?.unwrap_or(format!("A sweep of the {} scenario", scenario.name));
        Ok(Self { path: path.to_owned(), source, title, seeds, points, layout, files })
    }

    /// Runs every trial, writes files named after the sweep file, and prints the table to `screen`.
    pub fn run(&self, options: &Options, screen: &mut dyn Write) -> Result<()> {
        let name = self.path.file_stem().unwrap_or_default().to_string_lossy();
        let inputs = self.files.read().map(|(_, path)| path).chain([self.path.clone()]);
        let inputs = Vec::from_iter(inputs.filter_map(|path| path.canonicalize().ok()));
        for ending in [".json", ".svg", ".csv", "-trials.csv"] {
            let path = options.out.join(format!("{name}{ending}"));
            let is_input = path.canonicalize().is_ok_and(|path| inputs.contains(&path));
            ensure!(
                !is_input,
                "the results would replace {}, which the sweep reads",
                path.display()
            );
        }
        options.conduct(&name, &self.title, screen, |run| self.measure(run))
    }

    fn measure(&self, run: &Run) -> Result<Report> {
        self.files.read().for_each(|(name, _)| run.credit(name));
        let seeds = run.pick(self.seeds, self.seeds.min(QUICK_SEEDS));
        let cut = run.pick(None, self.quick_cut());
        let sweep = run.sweep(self.points.iter().collect(), seeds, |point, seed| {
            Ok((seed, point.trial.play(seed, cut.unwrap_or(Duration::MAX))?))
        })?;
        let report = self
            .layout
            .report(&sweep)
            .source(&self.source)
            .note(format!("Seeds at each point: {seeds}."));
        Ok(cut.iter().fold(report, |report, cut| {
            report.note(format!("Trials were cut to {} s.", cut.as_secs_f64()))
        }))
    }

    /// Where a quick run ends its trials: all alike, and not at all if their length is what varies.
    fn quick_cut(&self) -> Option<Duration> {
        let trials = || self.points.iter().map(|point| &point.trial);
        let outages = trials().filter_map(|trial| trial.network.outages.spans().next());
        let cut = outages.map(|outage| outage.end).max().unwrap_or_default() + QUICK_LENGTH;
        let length = trials().next()?.length;
        (cut < length && trials().all(|trial| trial.length == length)).then_some(cut)
    }
}

fn find<'a>(entries: &'a [Entry], key: &str) -> Option<&'a Entry> {
    entries.iter().find(|entry| entry.key == key)
}

/// Checks the version and the names of all keys, and returns the scenario.
fn check(entries: &[Entry]) -> Result<&'static Scenario> {
    document::check_version(entries)?;
    let scenario = find(entries, "scenario")
        .map(|entry| entry.one(|it| it.choice(SCENARIOS.iter().map(|it| (it.name, it)))));
    let scenario = scenario.transpose()?;
    for entry in entries {
        keys::check(entry, scenario, entries).with_context(|| entry.place())?;
    }
    scenario.with_context(|| {
        let names = Vec::from_iter(SCENARIOS.iter().map(|it| it.name));
        format!("the file needs a `scenario`, one of: {}", names.join(", "))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_has_every_measure() -> Result<()> {
        let manual = include_str!("../../../../docs/reference/sweep-files.md");
        for scenario in SCENARIOS {
            for heading in Trial::usual(scenario)?.dry_run()? {
                let name = heading.split(" (").next().unwrap().replace(' ', "_");
                assert!(manual.contains(&format!("`{name}`")), "{name} is missing");
            }
        }
        Ok(())
    }
}
