//! Behaviour as data: the kinds, tags and influence rules of the settings file, checked once.

mod advisor;
mod bindings;
mod check;
mod file;
mod formation;
mod gear;
mod grounds;
mod influence;
pub(crate) mod merge;
mod pack;
mod prediction;
mod reload;
mod senses;
mod tactics;
pub(crate) mod tree;
mod world;

use std::sync::Arc;

use npcgrid_protocol::Vec2;
use npcgrid_protocol::falloff::{Exponents, Falloff};
use npcgrid_protocol::module::Module;
use serde::Deserialize;

pub(crate) use self::advisor::{AdvisorRules, Per};
pub use self::bindings::BindingsTable;
pub(crate) use self::bindings::{BindingRules, Fights, Method};
pub use self::check::Fault;
use self::check::fault;
pub use self::file::{InfluenceTable, KindTable, Names, NavigationTable, Tables};
pub(crate) use self::formation::{MAX_PACK_SIZE, Place};
pub use self::grounds::{GroundRules, GroundTable};
pub(crate) use self::influence::{Appearance, Influences, MAX_RULES_PER_KIND, RuleIndex, RuleMask};
pub(crate) use self::pack::PackRules;
pub use self::pack::TreeFile;
pub(crate) use self::prediction::Guess;
pub use self::prediction::PredictionTable;
pub(crate) use self::prediction::{PredictionRules, Predictor};
pub use self::reload::{ReloadError, needs_restart};
pub(crate) use self::senses::{Factions, MAX_SMELL_METRES, SenseRules};
pub(crate) use self::tactics::TacticsRules;
pub use self::tactics::TacticsTable;
pub use self::tree::{MAX_TREE_BYTES, TreeError};
pub use self::world::{WorldRules, WorldTable};
use crate::columns::single;
use crate::gear::Kit;
pub use crate::moves::{Move, Response};

/// The largest body.
pub(crate) const MAX_RADIUS_METRES: f32 = 8.0;
/// The most cells across an NPC.
pub const MAX_BODY_SIZE: u8 = 32;

/// A kind of entity, from `[kinds]` in the settings. It is good for any server with the same kinds.
///
/// The default is one of the kinds, to fill an array with.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Kind(u16);

single!(Kind);

/// A kind's place among [the names](Rulebook::kind_names), by which recordings store it.
pub fn number_of_kind(kind: Kind) -> u16 {
    kind.0
}

impl Kind {
    pub(crate) const FIRST: Self = Self(0);

    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0.into()
    }

    #[inline]
    pub(crate) fn number(self) -> u32 {
        self.0.into()
    }
}

/// A mark that the game sets on entities and that influence rules test, from `tags` in the settings.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Tag(u8);

impl Tag {
    pub(crate) fn index(self) -> usize {
        self.0.into()
    }

    pub(crate) fn bit(self) -> u64 {
        1 << self.0
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Role {
    /// Gets orders.
    Npc,
    /// Has a body, and moves as it likes.
    Player,
    /// Pulls, but stands in nobody's way.
    Item,
}

/// How the influence field is found.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Mode {
    /// An advised polynomial for the far sources, and the near ones live.
    NearFar,
    /// An advised polynomial for everything, the goal included.
    Taylor,
    /// Summed on the tick.
    Exact,
    /// Not at all: no jobs, and the fallback alone.
    Classic,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Navigation {
    pub(crate) mode: Mode,
    pub(crate) max_age_seconds: f32,
    pub(crate) refresh_seconds: f32,
    pub(crate) softening_metres: f32,
    pub(crate) attacker_memory_seconds: f32,
    /// How far off a player could perceive an NPC, if the settings say.
    watch_metres: Option<f32>,
    /// How many times as seldom an NPC beyond that decides.
    pub(crate) unwatched_slowdown: f32,
}

/// What entities of one kind share, in metres and seconds.
#[derive(Debug, Clone)]
pub(crate) struct Traits {
    pub(crate) role: Role,
    pub(crate) speed: f32,
    pub(crate) radius: f32,
    pub(crate) sight: f32,
    pub(crate) leash: Option<f32>,
    pub(crate) influences: Influences,
    /// The gear of those that the game gives none.
    pub(crate) kit: Kit,
    pub(crate) fights: Fights,
    /// Whether it uses tactics outside fights too: for a goal, and when a rule draws it to an enemy.
    pub(crate) is_tactical: bool,
    /// The one that it belongs to, if it is an NPC.
    pub(crate) faction: Factions,
    /// Those that take it for an enemy.
    pub(crate) enemy_of: Factions,
    /// Present for a kind that fights, that a rule draws to its enemies, or that is given any.
    pub(crate) senses: Option<SenseRules>,
    /// How long its trail lasts. It leaves none unless an enemy has a nose.
    pub(crate) scent_seconds: f32,
    /// Present for a kind that roams.
    pub(crate) pack: Option<Arc<PackRules>>,
    /// Present for a kind that has an advisor of the game's own.
    pub(crate) advisor: Option<Arc<AdvisorRules>>,
}

impl Traits {
    #[inline]
    pub(crate) fn is_hostile_to(&self, other: &Self) -> bool {
        self.faction & other.enemy_of != 0
    }

    #[inline]
    pub(crate) fn is_allied_with(&self, other: &Self) -> bool {
        self.faction == other.faction && self.faction & (self.enemy_of | other.enemy_of) == 0
    }

    /// Whether others must keep out of it.
    #[inline]
    pub(crate) fn has_body(&self) -> bool {
        self.role != Role::Item && self.radius > 0.0
    }
}

/// Everything that the settings say to the engine.
#[derive(Debug, Clone)]
pub struct Rulebook {
    pub(crate) world: WorldRules,
    pub(crate) grounds: GroundRules,
    pub(crate) navigation: Navigation,
    pub(crate) bindings: BindingRules,
    pub(crate) tactics: TacticsRules,
    pub(crate) prediction: PredictionRules,
    pub(crate) kinds: Vec<Traits>,
    /// Whether any kind roams.
    pub(crate) has_packs: bool,
    /// Whether there is any influence rule.
    pub(crate) has_influences: bool,
    /// The furthest that any kind sees whose trees test predictions, if there is one.
    pub(crate) prediction_reach: Option<f32>,
    /// The greatest `hearing` of any kind with senses.
    pub(crate) keenest_hearing: f32,
    pub(crate) exponents: Exponents,
    /// For each kind in turn, the falloff of every [`RuleIndex`].
    pub(crate) falloffs: Vec<Falloff>,
    advisors: Vec<Arc<Module>>,
    kind_names: Vec<String>,
    tag_names: Vec<String>,
}

impl Rulebook {
    /// How far from a player NPCs are watched. It is never less than any kind sees.
    pub(crate) fn watch_metres(&self) -> f32 {
        let sights = self.kinds.iter().map(|traits| traits.sight);
        sights.fold(self.navigation.watch_metres.unwrap_or(128.0), f32::max)
    }

    /// The game's units and axes.
    pub fn world(&self) -> &WorldRules {
        &self.world
    }

    /// The radius of the smallest kind of NPC, in metres.
    pub fn least_npc_radius(&self) -> Option<f32> {
        let npcs = self.kinds.iter().filter(|traits| traits.role == Role::Npc);
        npcs.map(|traits| traits.radius).reduce(f32::min)
    }

    /// The named grounds.
    pub fn grounds(&self) -> &GroundRules {
        &self.grounds
    }

    /// The kind called `name`, in any letter case.
    pub fn kind(&self, name: &str) -> Option<Kind> {
        find(&self.kind_names, name).map(|index| Kind(index as u16))
    }

    /// The tag called `name`, in any letter case.
    pub fn tag(&self, name: &str) -> Option<Tag> {
        find(&self.tag_names, name).map(|index| Tag(index as u8))
    }

    /// The game's own advisor called `name`, in any letter case.
    pub fn advisor(&self, name: &str) -> Option<&Arc<Module>> {
        self.advisors.iter().find(|module| module.manifest.name.eq_ignore_ascii_case(name))
    }

    /// The game's own advisors, in the order of their names.
    pub fn advisors(&self) -> &[Arc<Module>] {
        &self.advisors
    }

    /// The names of the kinds, as they were declared.
    pub fn kind_names(&self) -> impl Iterator<Item = &str> {
        self.kind_names.iter().map(String::as_str)
    }

    /// The names of the tags, as they were declared.
    pub fn tag_names(&self) -> impl Iterator<Item = &str> {
        self.tag_names.iter().map(String::as_str)
    }

    pub(crate) fn kind_name(&self, kind: Kind) -> &str {
        &self.kind_names[kind.index()]
    }

    pub(crate) fn has_tag(&self, tag: Tag) -> bool {
        tag.index() < self.tag_names.len()
    }

    #[inline]
    pub(crate) fn traits(&self, kind: Kind) -> &Traits {
        &self.kinds[kind.index()]
    }

    /// The pull of one source at `offset`, for the few that are weighed one at a time.
    #[inline]
    pub(crate) fn pull(&self, falloff: Falloff, offset: Vec2) -> Vec2 {
        let softening = self.navigation.softening_metres;
        let softened = offset.length_squared() + softening * softening;
        let divisor = match falloff.decay {
            0.0 => softened.sqrt(),
            1.0 => softened,
            2.0 => softened * softened.sqrt(),
            3.0 => softened * softened,
            decay => libm::powf(softened, 0.5 * decay + 0.5),
        };
        offset * (falloff.weight / divisor)
    }

    /// The same for an NPC that sees `sight` metres, and feels nothing beyond.
    #[inline]
    pub(crate) fn pull_in_sight(&self, falloff: Falloff, offset: Vec2, sight: f32) -> Vec2 {
        self.pull(falloff, offset) * f32::from(offset.length() <= sight)
    }

    /// How hard a goal draws from `distance`. Beyond `sight` it draws no less, or the faintest
    /// influence would turn the NPC aside.
    #[inline]
    pub(crate) fn goal_strength(&self, falloff: Falloff, distance: f32, sight: f32) -> f32 {
        self.pull(falloff, Vec2::new(distance.min(sight.max(1.0)), 0.0)).x
    }
}

fn find(names: &[String], name: &str) -> Option<usize> {
    names.iter().position(|known| known.eq_ignore_ascii_case(name))
}

fn are_the_same(names: &[String], others: &[String]) -> bool {
    names.len() == others.len() && names.iter().zip(others).all(|(a, b)| a.eq_ignore_ascii_case(b))
}
