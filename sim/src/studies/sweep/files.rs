//! The files that a sweep file names. Each is read once, however many points use it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use npcgrid::Settings;
use npcgrid_runtime::tools::text_of;

use crate::game::network::RoundTrips;
use crate::game::{Setup, Terrain};
use crate::text;

const MAX_TEXT_BYTES: u64 = 1 << 20;

/// What has been read so far, by the names that the sweep file gave.
#[derive(Debug, Default)]
pub(crate) struct Files {
    folder: PathBuf,
    maps: BTreeMap<String, Arc<Terrain>>,
    round_trips: BTreeMap<String, Arc<RoundTrips>>,
    setups: BTreeMap<String, Setup>,
}

impl Files {
    /// Relative names will count from the folder that holds `sweep`.
    pub fn beside(sweep: &Path) -> Self {
        Self { folder: sweep.parent().unwrap_or(sweep).to_owned(), ..Self::default() }
    }

    /// A Moving AI map, or none for the word `generated`.
    pub fn map(&mut self, name: &str) -> Result<Option<Arc<Terrain>>> {
        if name.eq_ignore_ascii_case("generated") {
            return Ok(None);
        }
        once(&mut self.maps, &self.folder, name, |path| Terrain::load(path).map(Arc::new)).map(Some)
    }

    pub fn round_trips(&mut self, name: &str) -> Result<Arc<RoundTrips>> {
        let is_number = name.trim().parse::<f64>().is_ok() && !self.folder.join(name).exists();
        ensure!(!is_number, "text is the name of a file; write {name} without quotes for seconds");
        once(&mut self.round_trips, &self.folder, name, |path| RoundTrips::load(path).map(Arc::new))
    }

    pub fn setup(&mut self, name: &str) -> Result<Setup> {
        once(&mut self.setups, &self.folder, name, |path| {
            // The library names the line of a fault, minds no letter case, and reads any trees.
            Setup::parse(text_of(&Settings::load(path).context("cannot read the settings")?))
        })
    }

    /// The text of any other file.
    pub fn text(&self, name: &str) -> Result<String> {
        text::read(&self.folder.join(name), MAX_TEXT_BYTES)
    }

    /// Each file's name as it was written, and its path.
    pub fn read(&self) -> impl Iterator<Item = (&str, PathBuf)> {
        let names = self.maps.keys().chain(self.round_trips.keys()).chain(self.setups.keys());
        names.map(|name| (name.as_str(), self.folder.join(name)))
    }
}

fn once<T: Clone>(
    known: &mut BTreeMap<String, T>,
    folder: &Path,
    name: &str,
    read: impl FnOnce(&Path) -> Result<T>,
) -> Result<T> {
    ensure!(
        !name.contains(char::is_control),
        "{name:?} has a control character; part folders with /"
    );
    if !known.contains_key(name) {
        known.insert(name.to_owned(), read(&folder.join(name))?);
    }
    Ok(known[name].clone())
}
