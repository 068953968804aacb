//! A kind's `pack` table, and the trees that it names.

use std::ops::Range;
use std::sync::Arc;

use serde::Deserialize;
use toml::Spanned;

use super::check::{Fault, PLAIN, SECONDS, Scale, count, fault};
use super::file::{Count, Given, KindTable, Names, Number, any_case};
use super::formation::{Formation, MAX_PACK_SIZE, Shape};
use super::tree::{Agent, BUILT_IN, Rate, Tree, TreeError, Vocabulary};
use super::{Kind, Rulebook, Tables, grounds};

/// The name of a built-in tree, the path of a file, or the text of a tree.
type TreeSetting = Option<Spanned<String>>;

/// `[kinds.NAME.pack]`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PackTable {
    mob_tree: TreeSetting,
    pack_tree: TreeSetting,
    #[serde(default, deserialize_with = "any_case")]
    formation: Option<Shape>,
    max_size: Count,
    spacing: Number,
    pace: Number,
    join_chance: Number,
    leave_chance: Number,
    merge_chance: Number,
    min_stay: Number,
    odds: Number,
    call_range: Number,
    memory: Number,
    mixes_with: Given<Names>,
}

/// How the mobs of one kind roam.
#[derive(Debug)]
pub(crate) struct PackRules {
    pub(crate) mob_tree: Tree,
    pub(crate) pack_tree: Tree,
    pub(crate) formation: Formation,
    pub(crate) max_size: usize,
    pub(crate) spacing_metres: f32,
    /// The share of its top speed at which a party wanders.
    pub(crate) pace: f32,
    pub(crate) join_rate: Rate,
    pub(crate) leave_rate: Rate,
    pub(crate) merge_rate: Rate,
    pub(crate) min_stay_seconds: f32,
    pub(crate) odds: f32,
    pub(crate) call_range_metres: f32,
    pub(crate) memory_seconds: f32,
    /// The same for all kinds that may be in one pack.
    pub(crate) band: Kind,
    /// Whether there is more than one such kind.
    pub(crate) is_mixed: bool,
}

impl PackRules {
    /// For a kind with this `radius`, `sight` and `memory`.
    pub(super) fn new(
        table: &PackTable,
        length: Scale,
        [radius, sight, memory]: [f32; 3],
        words: &Vocabulary,
    ) -> Result<Self, Fault> {
        let max_size =
            count("max_size", &table.max_size, 1, MAX_PACK_SIZE as u8)?.map_or(8, usize::from);
        let spacing = length.read("spacing", &table.spacing, (2.0 * radius).max(0.5)..=64.0)?;
        let spacing_metres = spacing.unwrap_or((4.0 * radius).max(2.0));
        let rate =
            |key, chance| Ok(Rate::of_chance(PLAIN.read(key, chance, 0.0..=1.0)?.unwrap_or(0.1)));
        Ok(Self {
            mob_tree: tree(&table.mob_tree, Agent::Mob, words)?,
            pack_tree: tree(&table.pack_tree, Agent::Pack, words)?,
            formation: Formation::new(
                table.formation.unwrap_or_default(),
                max_size,
                spacing_metres,
            ),
            max_size,
            spacing_metres,
            pace: PLAIN.read("pace", &table.pace, 0.05..=0.9)?.unwrap_or(0.6),
            join_rate: rate("join_chance", &table.join_chance)?,
            leave_rate: rate("leave_chance", &table.leave_chance)?,
            merge_rate: rate("merge_chance", &table.merge_chance)?,
            min_stay_seconds: SECONDS
                .read("min_stay", &table.min_stay, 0.0..=86_400.0)?
                .unwrap_or(5.0),
            odds: PLAIN.read("odds", &table.odds, 0.0..=1000.0)?.unwrap_or(1.0),
            call_range_metres: length
                .read("call_range", &table.call_range, 0.0..=256.0)?
                .unwrap_or(sight),
            memory_seconds: SECONDS.read("memory", &table.memory, 1.0..=3600.0)?.unwrap_or(memory),
            band: Kind::FIRST,
            is_mixed: false,
        })
    }
}

impl Rulebook {
    /// Puts the kinds that mix, directly or through others, in one band. `tables` are in the order
    /// of the kinds, which must have their factions.
    pub(super) fn mix_packs(&mut self, tables: &[&KindTable]) -> Result<(), Fault> {
        let mut bands = Vec::from_iter((0..tables.len() as u16).map(Kind));
        for (index, table) in tables.iter().enumerate() {
            let Some(PackTable { mixes_with: given @ Some(names), .. }) =
                table.pack.as_ref().map(Spanned::get_ref)
            else {
                continue;
            };
            let others =
                if names.get_ref().0.is_empty() { vec![] } else { self.kinds_named(given)? };
            for other in others {
                let (ours, theirs) = (&self.kinds[index], self.traits(other));
                let [our_size, their_size] =
                    [ours, theirs].map(|it| Some(it.pack.as_ref()?.max_size));
                let lack = match their_size {
                    None => "a `pack`",
                    _ if their_size != our_size => "the same `max_size`",
                    _ if !ours.is_allied_with(theirs) => {
                        "the same `enemies`, and to be none of them"
                    }
                    _ => {
                        let (old, new) = (bands[other.index()], bands[index]);
                        bands.iter_mut().filter(|it| **it == old).for_each(|it| *it = new);
                        continue;
                    }
                };
                let name = self.kind_name(other);
                return Err(fault(names, format!("to mix with this kind, {name:?} needs {lack}")));
            }
        }
        for (traits, &band) in self.kinds.iter_mut().zip(&bands) {
            if let Some(pack) = traits.pack.as_mut().and_then(Arc::get_mut) {
                (pack.band, pack.is_mixed) =
                    (band, bands.iter().filter(|&&it| it == band).count() > 1);
            }
        }
        Ok(())
    }
}

fn tree(setting: &TreeSetting, agent: Agent, words: &Vocabulary) -> Result<Tree, Fault> {
    let (key, usual) = match agent {
        Agent::Mob => ("mob_tree", "mob"),
        Agent::Pack => ("pack_tree", "pack"),
    };
    let setting = setting.clone().unwrap_or(Spanned::new(0..0, usual.to_owned()));
    let written = setting.get_ref();
    let text = match BUILT_IN.iter().find(|(name, ..)| name.eq_ignore_ascii_case(written)) {
        Some(&(_, its, text)) if its == agent => text,
        None if !is_path(written) => written,
        _ => {
            let message = format!(
                "`{key}` must be {}, the text of a tree, or, in settings that are read from a \
                 file, the path of one; {written:?} is none of these",
                built_in_names(agent)
            );
            return Err(fault(&setting, message));
        }
    };
    Tree::parse(text, agent, words).map_err(|TreeError { line, message }| {
        fault(&setting, format!("in line {line} of `{key}`, {message}"))
    })
}

fn is_path(written: &str) -> bool {
    !written.contains('\n') && BUILT_IN.iter().all(|(name, ..)| !name.eq_ignore_ascii_case(written))
}

fn built_in_names(agent: Agent) -> String {
    let names = BUILT_IN.iter().filter(|&&(_, its, _)| its == agent);
    Vec::from_iter(names.map(|(name, ..)| format!("{name:?}"))).join(", ")
}

/// A setting that names a tree by its path. The engine reads no files, so its owner has to
/// [`fill`](Self::fill) it.
#[derive(Debug)]
pub struct TreeFile<'a> {
    setting: &'a mut Spanned<String>,
    agent: Agent,
    words: Arc<Vocabulary>,
}

impl TreeFile<'_> {
    /// As it is written.
    pub fn path(&self) -> &str {
        self.setting.get_ref()
    }

    /// The bytes of the settings that hold the path.
    pub fn span(&self) -> Range<usize> {
        self.setting.span()
    }

    /// The built-in trees that the setting could have named.
    pub fn built_in_names(&self) -> String {
        built_in_names(self.agent)
    }

    /// Checks the file's text, and puts it in the path's place. Returns what it put there: the text
    /// without its comments and blank lines.
    pub fn fill(self, text: &str) -> Result<String, TreeError> {
        Tree::parse(text, self.agent, &self.words)?;
        *self.setting.get_mut() = Tree::lines(text).flat_map(|(_, line)| [line, "\n"]).collect();
        Ok(self.setting.get_ref().clone())
    }
}

impl Tables {
    pub(super) fn vocabulary(&self) -> Vocabulary {
        let tags = self.tags.as_ref().map(|tags| tags.get_ref().0.clone()).unwrap_or_default();
        Vocabulary {
            tags,
            grounds: grounds::names_in(&self.grounds),
            moves: self.prediction.move_words(),
        }
    }

    /// The trees that are named by their paths, in the order of the file.
    pub fn tree_files(&mut self) -> Vec<TreeFile<'_>> {
        let words = Arc::new(self.vocabulary());
        let tables = self.kinds.values_mut().filter_map(|kind| Some(kind.pack.as_mut()?.get_mut()));
        let settings = tables
            .flat_map(|it| [(&mut it.mob_tree, Agent::Mob), (&mut it.pack_tree, Agent::Pack)]);
        let mut files = Vec::from_iter(settings.filter_map(|(setting, agent)| {
            let setting = setting.as_mut().filter(|setting| is_path(setting.get_ref()))?;
            Some(TreeFile { setting, agent, words: Arc::clone(&words) })
        }));
        files.sort_unstable_by_key(|file| file.span().start);
        files
    }
}
