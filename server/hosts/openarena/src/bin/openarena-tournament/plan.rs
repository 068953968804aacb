//! Which matches are played.

use std::ops::Range;
use std::path::Path;
use std::{fmt, fs};

use anyhow::{Context, Result, ensure};
use npcgrid::Settings;
use npcgrid_openarena::DEFAULT_SETTINGS;
use serde::Serialize;

use crate::arguments::{Arguments, Mode};
use crate::installation::{DATA_VARIABLE, Installation};

pub const FLAT_MAP: &str = "flat";
const STOCK_MAP: &str = "oa_dm1";

/// One point of the plot.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Point {
    pub map: String,
    pub mode: Mode,
    /// In seconds. A mode that takes no advice has none.
    pub round_trip: Option<f64>,
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {}", self.map, self.mode)?;
        self.round_trip.map_or(Ok(()), |seconds| write!(f, " at {seconds} s"))
    }
}

#[derive(Debug)]
pub struct Plan {
    pub is_quick: bool,
    pub maps: Vec<String>,
    pub points: Vec<Point>,
    /// Every point is played on each.
    pub seeds: Range<i32>,
    pub minutes: u32,
    settings: toml::Table,
    /// What the reader of the results must know.
    pub notes: Vec<String>,
}

impl Plan {
    pub fn new(arguments: &Arguments, installation: &Installation) -> Result<Self> {
        let has_flat_map = installation.flat_map.is_some();
        let (is_quick, mut notes) = (arguments.quick, Vec::new());
        let no_flat_map =
            format!("{DATA_VARIABLE} names no folder with openarena/flat.bsp and flat.aas");
        let mut maps = distinct(&arguments.maps);
        if maps.is_empty() {
            maps = vec![FLAT_MAP.to_owned(), STOCK_MAP.to_owned()];
            if !has_flat_map {
                maps.remove(0);
                notes.push(format!("{no_flat_map}, so only {STOCK_MAP} is played."));
            }
            maps.truncate(if is_quick { 1 } else { 2 });
        }
        for map in &maps {
            let is_plain = map.chars().all(|it| it.is_ascii_alphanumeric() || "_-+".contains(it));
            ensure!(is_plain && !map.is_empty(), "{map:?} is not the name of a map");
            ensure!(has_flat_map || map != FLAT_MAP, no_flat_map);
        }
        let modes = match distinct(&arguments.modes) {
            modes if !modes.is_empty() => modes,
            _ if is_quick => vec![Mode::Control, Mode::Taylor, Mode::NearFar],
            _ => vec![Mode::Control, Mode::Classic, Mode::Taylor, Mode::NearFar],
        };
        let mut round_trips = match distinct(&arguments.round_trips) {
            round_trips if !round_trips.is_empty() => round_trips,
            // On the wall clock, there is time for the headline figures alone.
            _ if is_quick && installation.fast_clock.is_none() => vec![1.0],
            _ => vec![0.0, 1.0, 2.0],
        };
        round_trips.sort_by(f64::total_cmp);

        let mut points = Vec::new();
        for (map, &mode) in maps.iter().flat_map(|map| modes.iter().map(move |mode| (map, mode))) {
            let point = |round_trip| Point { map: map.clone(), mode, round_trip };
            if mode.takes_advice() {
                points.extend(round_trips.iter().map(|&seconds| point(Some(seconds))));
            } else {
                points.push(point(None));
            }
        }
        let (matches, minutes) = if is_quick { (2, 1) } else { (40, 10) };
        Ok(Self {
            is_quick,
            maps,
            points,
            seeds: arguments.seed..arguments.seed + arguments.matches.unwrap_or(matches),
            minutes: arguments.minutes.unwrap_or(minutes),
            settings: read_settings(arguments.settings.as_deref())?,
            notes,
        })
    }

    /// The same settings for every mode, but for the mode itself.
    pub fn settings_for(&self, mode: Mode) -> String {
        let mut settings = self.settings.clone();
        let navigation = entry(&mut settings, "navigation");
        if let Some(navigation) = navigation.as_table_mut().filter(|_| mode != Mode::Control) {
            *entry(navigation, "mode") = mode.to_string().into();
        }
        settings.to_string()
    }
}

/// The value under `key` in any letter case, or else a new table there.
fn entry<'a>(table: &'a mut toml::Table, key: &str) -> &'a mut toml::Value {
    let written = table.keys().find(|it| it.eq_ignore_ascii_case(key)).cloned();
    table.entry(written.unwrap_or(key.to_owned())).or_insert(toml::Table::new().into())
}

fn read_settings(path: Option<&Path>) -> Result<toml::Table> {
    let Some(path) = path else { return Ok(DEFAULT_SETTINGS.parse()?) };
    // npcgrid names the line of a fault, which it could not once the file has been rewritten.
    Settings::load(path)?;
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.parse()?)
}

fn distinct<T: Clone + PartialEq>(list: &[T]) -> Vec<T> {
    let firsts = list.iter().enumerate().filter(|&(index, it)| !list[..index].contains(it));
    firsts.map(|(_, it)| it.clone()).collect()
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    #[test]
    fn the_mode_replaces_that_of_a_settings_file_however_it_was_saved() -> Result<()> {
        let file = tempfile::NamedTempFile::new()?;
        let text = "\u{feff}[Navigation]\r\nMODE = 'exact'\r\n";
        fs::write(&file, Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)))?;
        let line = ["tournament".as_ref(), "--settings".as_ref(), file.path()];
        let plan = Plan::new(&Arguments::parse_from(line), &Installation::default())?;
        assert_eq!(plan.settings_for(Mode::Taylor), "[Navigation]\nMODE = \"taylor\"\n");
        Ok(())
    }
}
