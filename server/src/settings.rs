//! The settings file.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use npcgrid_engine::habit::PredictionTable;
use npcgrid_engine::rulebook::{
    BindingsTable, Fault, InfluenceTable, KindTable, Names, NavigationTable, Rulebook, Tables,
    WorldTable,
};
use npcgrid_grid::GridSettings;
use serde::Deserialize;
use toml::Spanned;

const MAX_BYTES: usize = 1 << 20;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Document {
    tags: Option<Spanned<Names>>,
    world: WorldTable,
    grid: GridSettings,
    navigation: NavigationTable,
    bindings: BindingsTable,
    prediction: PredictionTable,
    kinds: BTreeMap<Spanned<String>, KindTable>,
    influence: Vec<Spanned<InfluenceTable>>,
}

/// A game's kinds of entity, the influences between them, and how advice is got.
///
/// Settings are written in TOML, and whatever is left out has a default. Letter case does not
/// matter. `docs/settings.md` lists every key.
#[derive(Clone)]
pub struct Settings {
    pub(crate) grid: GridSettings,
    pub(crate) rulebook: Rulebook,
    /// For recordings.
    pub(crate) text: Arc<str>,
}

impl Settings {
    /// Reads settings from text of at most 1 MiB.
    pub fn from_toml(text: &str) -> Result<Self, SettingsError> {
        if text.len() > MAX_BYTES {
            return Err(SettingsError::new(format!(
                "the settings are over {MAX_BYTES} bytes long"
            )));
        }
        let text = text.trim_start_matches('\u{feff}').to_ascii_lowercase();
        let at = |offset: usize, message: String| {
            let breaks = text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
            SettingsError { line: Some(breaks + 1), ..SettingsError::new(message) }
        };
        let Document { tags, world, grid, navigation, bindings, prediction, kinds, influence } =
            toml::from_str(&text).map_err(|error| {
                at(error.span().unwrap_or(0..0).start, error.message().to_owned())
            })?;
        let rulebook = Rulebook::new(&Tables {
            tags,
            world,
            navigation,
            bindings,
            prediction,
            kinds,
            influence,
        })
        .map_err(|Fault { span, message }| at(span.start, message))?;
        Ok(Self { grid, rulebook, text: text.into() })
    }

    /// Reads settings from a file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, SettingsError> {
        let path = path.as_ref();
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|error| SettingsError::new(format!("cannot read the file: {error}")))
            .and_then(|_| match bytes[..] {
                [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
                    Err(SettingsError::new("the file is in UTF-16; save it as UTF-8".into()))
                }
                _ => Self::from_toml(&String::from_utf8_lossy(&bytes)),
            })
            .map_err(|error| SettingsError { path: Some(path.to_owned()), ..error })
    }
}

/// Shows what the settings say, and not how it was written.
impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Settings");
        fields.field("grid", &self.grid).field("rulebook", &self.rulebook).finish_non_exhaustive()
    }
}

/// Why settings could not be read. Its message names the file, the line and the cause.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SettingsError {
    path: Option<PathBuf>,
    line: Option<usize>,
    message: String,
}

impl SettingsError {
    fn new(message: String) -> Self {
        Self { path: None, line: None, message }
    }

    /// The faulty line, counted from 1, if the fault is in one.
    pub fn line(&self) -> Option<usize> {
        self.line
    }
}

impl fmt::Display for SettingsError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(path) = &self.path {
            write!(f, "{}: ", path.display())?;
        }
        if let Some(line) = self.line {
            write!(f, "line {line}: ")?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for SettingsError {}
