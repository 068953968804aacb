//! The settings file.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use npcgrid_advisor::with_default_float_mode;
use npcgrid_engine::rules::PredictionTable;
use npcgrid_engine::rules::{
    BindingsTable, Fault, InfluenceTable, KindTable, MAX_TREE_BYTES, Names, NavigationTable,
    Rulebook, Tables, TreeError, WorldTable,
};
use npcgrid_grid::GridSettings;
use serde::Deserialize;
use toml::Spanned;

use crate::{InputError, Kind, Tag};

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
///
/// ```
/// use npcgrid::Settings;
///
/// Settings::from_toml(
///     "kinds.wolf = { speed = 6, leash = 50 }
///      kinds.hero = { role = 'player' }
///      influence = [{ on = 'wolf', from = 'hero', weight = 20 }]",
/// )?;
/// let error = Settings::from_toml("[kinds.wolf]\nsped = 6").unwrap_err();
/// assert_eq!(error.line(), Some(2));
/// # Ok::<(), npcgrid::SettingsError>(())
/// ```
#[derive(Clone)]
pub struct Settings {
    pub(crate) grid: GridSettings,
    pub(crate) rulebook: Rulebook,
    /// For recordings, with any trees written out.
    pub(crate) text: Arc<str>,
}

impl Settings {
    /// Reads settings from text of at most 1 MiB. It opens no file, so a behaviour tree in it must
    /// be a built-in one or be written out.
    pub fn from_toml(text: &str) -> Result<Self, SettingsError> {
        let text = text.trim_start_matches('\u{feff}');
        with_default_float_mode(|| {
            let (grid, tables) = parse(text)?;
            let rulebook = Rulebook::new(&tables)
                .map_err(|Fault { span, message }| SettingsError::at(text, span.start, message))?;
            Ok(Self { grid, rulebook, text: text.to_ascii_lowercase().into() })
        })
    }

    /// Reads settings from a file, and the behaviour trees that it names from theirs. A tree's path
    /// counts from the folder of the settings.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, SettingsError> {
        let path = path.as_ref();
        let folder = path.parent().unwrap_or(path);
        read(path, MAX_BYTES)
            .map_err(SettingsError::new)
            .and_then(|text| with_default_float_mode(|| with_trees(&text, folder)))
            .and_then(|text| Self::from_toml(&text))
            .map_err(|error| SettingsError { path: error.path.or(Some(path.to_owned())), ..error })
    }

    /// The kind called `name`, as any server with these settings knows it.
    pub fn kind(&self, name: &str) -> Result<Kind, InputError> {
        self.rulebook.kind(name).ok_or_else(|| InputError::UnknownKind(name.to_owned()))
    }

    /// The tag called `name`, as any server with these settings knows it.
    pub fn tag(&self, name: &str) -> Result<Tag, InputError> {
        self.rulebook.tag(name).ok_or_else(|| InputError::UnknownTag(name.to_owned()))
    }
}

/// The settings in lower case, with any trees written out.
pub fn text_of(settings: &Settings) -> &str {
    &settings.text
}

fn parse(text: &str) -> Result<(GridSettings, Tables), SettingsError> {
    if text.len() > MAX_BYTES {
        return Err(SettingsError::new(format!("the settings are over {MAX_BYTES} bytes long")));
    }
    let Document { tags, world, grid, navigation, bindings, prediction, kinds, influence } =
        toml::from_str(&text.to_ascii_lowercase()).map_err(|error| {
            SettingsError::at(text, error.span().unwrap_or(0..0).start, error.message().to_owned())
        })?;
    Ok((grid, Tables { tags, world, navigation, bindings, prediction, kinds, influence }))
}

/// Stops a little after `most_bytes`, so that a file that is too long can be told.
fn read(path: &Path, most_bytes: usize) -> Result<String, String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(most_bytes as u64 + 4).read_to_end(&mut bytes))
        .map_err(|error| format!("cannot read the file: {error}"))?;
    match bytes[..] {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
            Err("the file is in UTF-16; save it as UTF-8".into())
        }
        _ => Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned()),
    }
}

/// Settings with the text of each tree in place of its path, so that a recording of them needs no
/// other file. Every line keeps its number.
fn with_trees(text: &str, folder: &Path) -> Result<String, SettingsError> {
    let (_, tables) = parse(text)?;
    let (mut whole, mut copied) = (String::new(), 0);
    for file in tables.tree_files() {
        let at = |message| SettingsError::at(text, file.span.start, message);
        // The tables are in lower case, which a path need not be.
        let name = toml::de::ValueDeserializer::parse(&text[file.span.clone()])
            .and_then(String::deserialize)
            .map_err(|error| at(error.message().to_owned()))?;
        let path = folder.join(name);
        let tree = read(&path, MAX_TREE_BYTES).map_err(|cause| {
            at(format!("{path:?} is no built-in tree ({}): {cause}", file.built_in_names()))
        })?;
        let tree = file.condense(&tree).map_err(|TreeError { line, message }| SettingsError {
            path: Some(path),
            line: Some(line),
            message,
        })?;
        let escaped = tree.chars().map(|letter| match letter {
            '\n' => "\\n".to_owned(),
            '"' | '\\' | '\0'..' ' | '\x7f' => format!("\\u{:04x}", u32::from(letter)),
            _ => letter.to_string(),
        });
        whole += &format!("{}\"{}\"", &text[copied..file.span.start], String::from_iter(escaped));
        copied = file.span.end;
        if whole.len() + text.len() - copied > MAX_BYTES {
            return Err(at(format!(
                "with their trees, the settings are over {MAX_BYTES} bytes long"
            )));
        }
    }
    Ok(whole + &text[copied..])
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

    /// A fault at the byte `offset` of `text`.
    fn at(text: &str, offset: usize, message: String) -> Self {
        let breaks = text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        Self { line: Some(breaks + 1), ..Self::new(message) }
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
