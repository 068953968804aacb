//! The settings file.

mod advisors;
mod document;
mod error;
mod files;

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use npcgrid_advisor::with_default_float_mode;
use npcgrid_engine::rules::{
    BindingsTable, Fault, GroundTable, InfluenceTable, KindTable, MAX_TREE_BYTES, Names,
    NavigationTable, PredictionTable, Rulebook, Tables, TacticsTable, WorldTable,
};
use npcgrid_grid::GridSettings;
use npcgrid_protocol::Blob;
use npcgrid_protocol::module::Module;
use serde::Deserialize;
use toml::Spanned;

pub use self::advisors::load_module;
use self::advisors::{AdvisorTable, Loader};
use self::document::Document;
pub use self::error::SettingsError;
use self::files::{Files, read_text};
use crate::tick_threads::MAX_THREADS;
use crate::{Ground, InputError, Kind, Tag, TerrainError, Up};

const MAX_BYTES: usize = 1 << 20;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Root {
    tags: Option<Spanned<Names>>,
    threads: Option<Spanned<i64>>,
    world: WorldTable,
    grid: GridSettings,
    navigation: NavigationTable,
    bindings: BindingsTable,
    tactics: TacticsTable,
    prediction: PredictionTable,
    advisors: BTreeMap<Spanned<String>, AdvisorTable>,
    grounds: BTreeMap<Spanned<String>, GroundTable>,
    kinds: BTreeMap<Spanned<String>, KindTable>,
    influence: Vec<Spanned<InfluenceTable>>,
}

/// A game's kinds of entity, the influences between them, and how advice is got.
///
/// Settings are written in TOML, and whatever is left out has a default. Keys and names match
/// in any letter case. `docs/reference/settings.md` lists every key.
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
    pub(crate) threads: usize,
    pub(crate) grid: GridSettings,
    pub(crate) rulebook: Rulebook,
    /// For recordings: TOML that needs no other file but those in `blobs`.
    pub(crate) text: Arc<str>,
    /// The advisors' modules and data, by their paths in the text.
    pub(crate) blobs: BTreeMap<String, Blob>,
}

impl Settings {
    /// Reads settings from text of at most 1 MiB. It opens no file, so a behaviour tree in it must
    /// be a built-in one or be written out, and it can have no advisors.
    pub fn from_toml(text: &str) -> Result<Self, SettingsError> {
        with_default_float_mode(|| Self::parse(text, None))
    }

    /// Reads settings from text, and the modules, data and trees that it names from `files`. Each
    /// of those is a path as the text writes it, with its bytes. It opens no file.
    ///
    /// ```no_run
    /// # let boss: &[u8] = &[];
    /// let text = "advisors.boss.module = 'boss.wasm'";
    /// let settings = npcgrid::Settings::from_toml_with(text, &[("boss.wasm", boss)])?;
    /// # Ok::<(), npcgrid::SettingsError>(())
    /// ```
    pub fn from_toml_with(text: &str, files: &[(&str, &[u8])]) -> Result<Self, SettingsError> {
        with_default_float_mode(|| Self::parse(text, Some(Files::Given(files))))
    }

    /// Reads settings from a file, and the modules, data and trees that it names from theirs. Their
    /// paths count from the folder of the settings.
    ///
    /// Compiling a module can take seconds, so load the settings for a reload on another thread.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, SettingsError> {
        let path = path.as_ref();
        let files = path.parent().map(Files::Folder);
        read_text(path, MAX_BYTES)
            .map_err(|error| SettingsError::new(format!("cannot read the file: {error}")))
            .and_then(|text| with_default_float_mode(|| Self::parse(&text, files)))
            .map_err(|error| error.in_file(path))
    }

    fn parse(text: &str, files: Option<Files>) -> Result<Self, SettingsError> {
        check_length(text.len(), "the settings are")?;
        let in_text = |fault| SettingsError::in_text(text, fault);
        let document = Document::parse(text).map_err(in_text)?;
        let Root {
            tags,
            threads,
            world,
            grid,
            navigation,
            bindings,
            tactics,
            prediction,
            advisors,
            grounds,
            kinds,
            influence,
        } = document.deserialize().map_err(in_text)?;
        let threads = threads.map_or(Ok(1), thread_count).map_err(in_text)?;
        let mut loader = Loader {
            files: files.unwrap_or(Files::Given(&[])),
            usual_deadline: grid.deadline(),
            blobs: BTreeMap::new(),
        };
        let advisors = loader.load_all(&advisors).map_err(in_text)?;
        let mut tables = Tables {
            tags,
            world,
            navigation,
            bindings,
            tactics,
            prediction,
            advisors,
            grounds,
            kinds,
            influence,
        };
        let trees = files.map(|files| read_trees(&mut tables, files, text)).transpose()?;
        let rulebook = Rulebook::new(&tables).map_err(in_text)?;
        let text = document.write(&trees.unwrap_or_default());
        check_length(text.len(), "written out with their trees, the settings are")?;
        Ok(Self { threads, grid, rulebook, text: text.into(), blobs: loader.blobs })
    }

    /// The kind called `name`, as any server with these settings knows it.
    pub fn kind(&self, name: &str) -> Result<Kind, InputError> {
        self.rulebook.kind(name).ok_or_else(|| InputError::UnknownKind(name.to_owned()))
    }

    /// The tag called `name`, as any server with these settings knows it.
    pub fn tag(&self, name: &str) -> Result<Tag, InputError> {
        self.rulebook.tag(name).ok_or_else(|| InputError::UnknownTag(name.to_owned()))
    }

    /// The ground called `name`: `open`, `blocked`, `unknown` or one of `[grounds]`. A door is shut.
    pub fn ground(&self, name: &str) -> Result<Ground, TerrainError> {
        self.rulebook.grounds().named(name).ok_or_else(|| TerrainError::UnknownGround(name.into()))
    }

    /// The name of a ground, unless these settings lack it. A door has one name, open or shut.
    pub fn ground_name(&self, ground: Ground) -> Option<&str> {
        let grounds = self.rulebook.grounds();
        let named = grounds.door(ground).map_or(ground, |[shut, _]| shut);
        grounds.names().find(|&(known, _)| known == named).map(|(_, name)| name)
    }

    /// Whether a ground is an open door or a shut one. `None` if it is no door.
    pub fn is_door_open(&self, ground: Ground) -> Option<bool> {
        self.rulebook.grounds().door(ground).map(|[_, open]| ground == open)
    }

    /// Which of three axes points up.
    pub fn up(&self) -> Up {
        self.rulebook.world().up
    }
}

/// The settings as TOML that needs no tree's file. Its keys are in lower case, but for the names of
/// kinds and advisors.
pub fn text_of(settings: &Settings) -> &str {
    &settings.text
}

/// All that the settings say to the engine.
pub fn rulebook_of(settings: &Settings) -> &Rulebook {
    &settings.rulebook
}

/// The game's own advisors, in the order of their names.
pub fn advisors_of(settings: &Settings) -> &[Arc<Module>] {
    settings.rulebook.advisors()
}

fn thread_count(written: Spanned<i64>) -> Result<usize, Fault> {
    let count =
        usize::try_from(*written.get_ref()).ok().filter(|it| (1..=MAX_THREADS).contains(it));
    count.ok_or_else(|| Fault {
        span: written.span(),
        message: format!("`threads` must be from 1 to {MAX_THREADS}, not {}", written.get_ref()),
    })
}

fn check_length(bytes: usize, what: &str) -> Result<(), SettingsError> {
    let too_long = || SettingsError::new(format!("{what} over {MAX_BYTES} bytes long"));
    (bytes <= MAX_BYTES).then_some(()).ok_or_else(too_long)
}

/// Gives `tables` each tree that they name by its path. Returns them by where those paths stand.
fn read_trees(
    tables: &mut Tables,
    files: Files,
    text: &str,
) -> Result<BTreeMap<usize, String>, SettingsError> {
    let (mut trees, mut bytes) = (BTreeMap::new(), 0);
    for file in tables.tree_files() {
        let (path, span) = (files.path(file.path()), file.span());
        let source = files.text(file.path(), MAX_TREE_BYTES).map_err(|error| {
            let names = file.built_in_names();
            let message =
                format!("{path:?} is no built-in tree ({names}): cannot read the file: {error}");
            SettingsError::in_text(text, Fault { span: span.clone(), message })
        })?;
        let tree = file.fill(&source).map_err(|error| SettingsError::in_tree(&path, error))?;
        bytes += tree.len();
        check_length(bytes, "with their trees, the settings are")?;
        trees.insert(span.start, tree);
    }
    Ok(trees)
}

/// Shows what the settings say, and not how it was written.
impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Settings");
        fields.field("threads", &self.threads);
        fields.field("grid", &self.grid).field("rulebook", &self.rulebook).finish_non_exhaustive()
    }
}
