//! The engine's tables of the settings file, as they are written, with where each value stands.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use npcgrid_protocol::module::Module;
use serde::de::{DeserializeOwned, IntoDeserializer, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use toml::Spanned;

use super::PredictionTable;
use super::advisor::AdviceTable;
use super::gear::{ArmourTable, WeaponTable};
use super::pack::PackTable;
use super::{BindingsTable, GroundTable, Mode, Role, TacticsTable, WorldTable};

pub(crate) type Given<T> = Option<Spanned<T>>;
pub(crate) type Number = Given<f64>;
pub(super) type Count = Given<i64>;

/// The tables from which a [`Rulebook`](super::Rulebook) is made.
#[derive(Debug, Default)]
pub struct Tables {
    /// The top-level `tags`.
    pub tags: Option<Spanned<Names>>,
    /// `[world]`.
    pub world: WorldTable,
    /// `[navigation]`.
    pub navigation: NavigationTable,
    /// `[bindings]`.
    pub bindings: BindingsTable,
    /// `[tactics]`.
    pub tactics: TacticsTable,
    /// `[prediction]`.
    pub prediction: PredictionTable,
    /// Each `[advisors.NAME]`, ready to run, in the order of their names.
    pub advisors: Vec<Arc<Module>>,
    /// Each `[grounds.NAME]`.
    pub grounds: BTreeMap<Spanned<String>, GroundTable>,
    /// Each `[kinds.NAME]`.
    pub kinds: BTreeMap<Spanned<String>, KindTable>,
    /// Each `[[influence]]`.
    pub influence: Vec<Spanned<InfluenceTable>>,
}

/// `[navigation]`.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NavigationTable {
    #[serde(default, deserialize_with = "any_case")]
    pub(super) mode: Option<Mode>,
    pub(super) max_age: Number,
    pub(super) refresh: Number,
    pub(super) softening: Number,
    pub(super) attacker_memory: Number,
    pub(super) watch_distance: Number,
    pub(super) unwatched_slowdown: Number,
}

/// One `[kinds.NAME]`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KindTable {
    #[serde(default, deserialize_with = "any_case")]
    pub(super) role: Option<Role>,
    pub(super) speed: Number,
    pub(super) radius: Number,
    pub(super) sight: Number,
    pub(super) leash: Number,
    pub(super) enemies: Given<Names>,
    pub(super) field_of_view: Number,
    pub(super) lose_sight: Number,
    pub(super) notice: Number,
    pub(super) hearing: Number,
    pub(super) earshot: Number,
    pub(super) smell: Number,
    pub(super) scent: Number,
    pub(super) memory: Number,
    pub(super) look_about: Number,
    pub(super) bindings: Option<Spanned<bool>>,
    pub(super) tactics: Given<bool>,
    pub(super) pack: Option<Spanned<PackTable>>,
    pub(super) advisor: Given<String>,
    pub(super) advice: Given<AdviceTable>,
    pub(super) hit_points: Number,
    pub(super) weapons: Option<Vec<Spanned<WeaponTable>>>,
    #[serde(default)]
    pub(super) armours: Vec<Spanned<ArmourTable>>,
}

/// One `[[influence]]`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InfluenceTable {
    pub(super) on: Option<Spanned<Names>>,
    pub(super) from: Option<Spanned<Names>>,
    #[serde(default, deserialize_with = "any_case")]
    pub(super) when: Option<When>,
    pub(super) weight: Number,
    pub(super) decay: Number,
    pub(super) health_below: Number,
    pub(super) tags: Option<Spanned<Names>>,
    pub(super) without_tags: Option<Spanned<Names>>,
    pub(super) source_tags: Option<Spanned<Names>>,
    pub(super) source_without_tags: Option<Spanned<Names>>,
}

/// What a source must be to the subject for a rule to apply.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum When {
    Attacker,
    Goal,
}

/// Reads one of an enum's words, in any letter case.
pub(super) fn any_case<'de, D, T>(deserializer: D) -> Result<Option<T>, D::Error>
where
    D: Deserializer<'de>,
    T: DeserializeOwned,
{
    let word = String::deserialize(deserializer)?.to_ascii_lowercase();
    T::deserialize(word.into_deserializer()).map(Some)
}

/// One name, or a list of them.
#[derive(Debug)]
pub struct Names(pub(super) Vec<String>);

impl<'de> Deserialize<'de> for Names {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NamesVisitor)
    }
}

struct NamesVisitor;

impl<'de> Visitor<'de> for NamesVisitor {
    type Value = Names;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a name or a list of names")
    }

    fn visit_str<E>(self, name: &str) -> Result<Names, E> {
        Ok(Names(vec![name.to_owned()]))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Names, A::Error> {
        std::iter::from_fn(|| list.next_element().transpose()).collect::<Result<_, _>>().map(Names)
    }
}
