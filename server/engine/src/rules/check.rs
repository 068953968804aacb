//! Turns the tables of a settings file into a rulebook, or names the first faulty value.

use std::fmt::Display;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use npcgrid_protocol::falloff::{Exponents, Falloff, MAX_DECAY, MAX_WEIGHT};
use npcgrid_protocol::field::{MAX_SIGHT_METRES, MAX_SPEED, SOFTENING_METRES};
use npcgrid_protocol::module::Module;
use toml::Spanned;

use super::PredictionRules;
use super::file::{
    Count, Given, InfluenceTable, KindTable, Names, NavigationTable, Number, Tables, When,
};
use super::influence::{Influences, MAX_RULES_PER_KIND, Rule, TagTest};
use super::tree::Vocabulary;
use super::{
    AdvisorRules, BindingRules, Fights, GroundRules, Kind, MAX_BODY_SIZE, MAX_RADIUS_METRES, Mode,
    Navigation, PackRules, Role, Rulebook, TacticsRules, Traits, WorldRules, find, gear, senses,
};

const MAX_KINDS: usize = 1024;
const MAX_TAGS: usize = u64::BITS as usize;

/// A faulty setting.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fault {
    /// The bytes of the file that hold it.
    pub span: Range<usize>,
    /// What is wrong.
    pub message: String,
}

pub(crate) fn fault<T>(value: &Spanned<T>, message: String) -> Fault {
    Fault { span: value.span(), message }
}

/// The unit in which a number is written, and what one inner unit is in it.
#[derive(Clone, Copy)]
pub(crate) struct Scale(f64, &'static str);

pub(crate) const PLAIN: Scale = Scale(1.0, "");
pub(crate) const SECONDS: Scale = Scale(1.0, " seconds");

impl Scale {
    pub(super) const DEGREES: Self = Self(1.0, " degrees");
    pub(super) const MILLISECONDS: Self = Self(1.0, " milliseconds");

    /// For lengths, with `unit` world units to the metre.
    pub(super) fn length(unit: f64) -> Self {
        Self(unit, " world units")
    }

    pub(crate) fn read(
        self,
        key: &str,
        value: &Number,
        range: RangeInclusive<f32>,
    ) -> Result<Option<f32>, Fault> {
        let Some(value) = value else { return Ok(None) };
        let (Self(factor, unit), written) = (self, *value.get_ref());
        let inner = (written / factor) as f32;
        if range.contains(&inner) {
            return Ok(Some(inner));
        }
        let [least, most] = [range.start(), range.end()].map(|bound| bound * factor as f32);
        Err(fault(value, format!("`{key}` must be from {least} to {most}{unit}, not {written}")))
    }
}

/// The value of `key`, if it is given.
pub(super) fn read<T>(
    key: &str,
    value: &Given<T>,
    range: RangeInclusive<T>,
) -> Result<Option<T>, Fault>
where
    T: Copy + PartialOrd + Display,
{
    let Some(value) = value else { return Ok(None) };
    let (written, least, most) = (*value.get_ref(), range.start(), range.end());
    if range.contains(&written) {
        return Ok(Some(written));
    }
    Err(fault(value, format!("`{key}` must be from {least} to {most}, not {written}")))
}

pub(super) fn count(key: &str, value: &Count, least: u8, most: u8) -> Result<Option<u8>, Fault> {
    Ok(read(key, value, least.into()..=most.into())?.map(|count| count as u8))
}

impl Rulebook {
    /// Checks every value of `tables`.
    pub fn new(tables: &Tables) -> Result<Self, Fault> {
        let world = WorldRules::new(&tables.world)?;
        let length = Scale::length(world.unit);
        if let Some(name) = tables.kinds.keys().nth(MAX_KINDS) {
            return Err(fault(name, format!("there may be at most {MAX_KINDS} kinds")));
        }
        // Kinds are numbered alike in any letter case, so that a reload may change it.
        let mut kinds = Vec::from_iter(&tables.kinds);
        kinds.sort_by_cached_key(|(name, _)| name.get_ref().to_ascii_lowercase());
        let tag_names = tag_names(&tables.tags)?;
        let words = tables.vocabulary();
        let mut rulebook = Self {
            world,
            grounds: GroundRules::default(),
            navigation: navigation(&tables.navigation, length)?,
            bindings: BindingRules::new(&tables.bindings, length)?,
            tactics: TacticsRules::new(&tables.tactics)?,
            prediction: PredictionRules::new(&tables.prediction)?,
            kind_names: kinds.iter().map(|(name, _)| name.get_ref().clone()).collect(),
            kinds: kinds
                .iter()
                .map(|(_, kind)| traits(kind, &world, &words, &tables.advisors))
                .collect::<Result<_, _>>()?,
            has_packs: tables.kinds.values().any(|kind| kind.pack.is_some()),
            has_influences: !tables.influence.is_empty(),
            prediction_reach: None,
            tag_names,
            advisors: tables.advisors.clone(),
            keenest_hearing: 0.0,
            exponents: Exponents::Whole,
            falloffs: Vec::new(),
        };
        rulebook.grounds = GroundRules::new(&tables.grounds, &rulebook)?;
        for influence in &tables.influence {
            rulebook.add(influence)?;
        }
        let kind_tables = Vec::from_iter(kinds.iter().map(|&(_, table)| table));
        rulebook.add_senses(&kind_tables)?;
        rulebook.mix_packs(&kind_tables)?;
        let readers = rulebook.kinds.iter().filter(|kind| {
            let mut trees = kind.pack.iter().flat_map(|pack| [&pack.mob_tree, &pack.pack_tree]);
            trees.any(|tree| tree.reads_predictions())
        });
        rulebook.prediction_reach = readers.map(|kind| kind.sight).reduce(f32::max);
        rulebook.falloffs =
            rulebook.kinds.iter().flat_map(|kind| kind.influences.falloffs()).collect();
        Ok(rulebook)
    }

    fn add(&mut self, influence: &Spanned<InfluenceTable>) -> Result<(), Fault> {
        let table = influence.get_ref();
        let rule = self.rule(table)?;
        if !rule.falloff.is_whole() {
            self.exponents = Exponents::Fractional;
        }
        let named = self.kinds_named(&table.on)?;
        for (index, (traits, name)) in self.kinds.iter_mut().zip(&self.kind_names).enumerate() {
            let is_npc = traits.role == Role::Npc;
            match &table.on {
                Some(_) if !named.contains(&Kind(index as u16)) => continue,
                Some(on) if !is_npc => {
                    return Err(fault(
                        on,
                        format!("{name:?} is not an NPC, so nothing pulls on it"),
                    ));
                }
                None if !is_npc => continue,
                _ => {}
            }
            if !traits.influences.add(rule.clone()) {
                let message = format!("{name:?} has more than {MAX_RULES_PER_KIND} influences");
                return Err(fault(influence, message));
            }
        }
        Ok(())
    }

    fn rule(&self, table: &InfluenceTable) -> Result<Rule, Fault> {
        let usual = match table.when {
            Some(When::Goal) => Influences::USUAL_GOAL,
            _ => Falloff { weight: 20.0, decay: 2.0 },
        };
        let weight = PLAIN.read("weight", &table.weight, -MAX_WEIGHT..=MAX_WEIGHT)?;
        let decay = PLAIN.read("decay", &table.decay, 0.0..=MAX_DECAY)?;
        let health_below = PLAIN.read("health_below", &table.health_below, 0.0..=1.0)?;
        let test = |with, without| {
            Ok(TagTest { with: self.tags_named(with)?, without: self.tags_named(without)? })
        };
        Ok(Rule {
            falloff: Falloff {
                weight: weight.unwrap_or(usual.weight),
                decay: decay.unwrap_or(usual.decay),
            },
            when: table.when,
            from: self.kinds_named(&table.from)?.into(),
            health_below: health_below.unwrap_or(f32::INFINITY),
            subject: test(&table.tags, &table.without_tags)?,
            source: test(&table.source_tags, &table.source_without_tags)?,
        })
    }

    pub(super) fn kinds_named(&self, names: &Option<Spanned<Names>>) -> Result<Vec<Kind>, Fault> {
        let Some(names) = names else { return Ok(Vec::new()) };
        if names.get_ref().0.is_empty() {
            return Err(fault(names, "the list is empty; leave it out to mean any kind".into()));
        }
        let kind = |name: &String| {
            let unknown = || fault(names, format!("there is no kind {name:?} under [kinds]"));
            self.kind(name).ok_or_else(unknown)
        };
        let mut kinds = names.get_ref().0.iter().map(kind).collect::<Result<Vec<_>, _>>()?;
        kinds.sort_unstable_by_key(|kind| kind.0);
        kinds.dedup();
        Ok(kinds)
    }

    pub(super) fn tags_named(&self, names: &Option<Spanned<Names>>) -> Result<u64, Fault> {
        let Some(names) = names else { return Ok(0) };
        names.get_ref().0.iter().try_fold(0, |tags, name| match self.tag(name) {
            Some(tag) => Ok(tags | tag.bit()),
            None => Err(fault(names, format!("there is no tag {name:?} in the top-level `tags`"))),
        })
    }
}

fn navigation(table: &NavigationTable, length: Scale) -> Result<Navigation, Fault> {
    let memory = SECONDS.read("attacker_memory", &table.attacker_memory, 0.0..=3600.0)?;
    let refresh = SECONDS.read("refresh", &table.refresh, 0.01..=60.0)?.unwrap_or(0.5);
    let max_age = SECONDS.read("max_age", &table.max_age, 0.0..=f32::INFINITY)?;
    Ok(Navigation {
        mode: table.mode.unwrap_or(Mode::NearFar),
        max_age_seconds: max_age.unwrap_or(refresh + 2.5),
        refresh_seconds: refresh,
        softening_metres: length
            .read("softening", &table.softening, SOFTENING_METRES)?
            .unwrap_or(0.25),
        attacker_memory_seconds: memory.unwrap_or(5.0),
        watch_metres: length.read("watch_distance", &table.watch_distance, 0.0..=2000.0)?,
        unwatched_slowdown: read("unwatched_slowdown", &table.unwatched_slowdown, 1.0..=8.0)?
            .unwrap_or(4.0) as f32,
    })
}

fn traits(
    table: &KindTable,
    world: &WorldRules,
    words: &Vocabulary,
    advisors: &[Arc<Module>],
) -> Result<Traits, Fault> {
    let length = Scale::length(world.unit);
    let speed = Scale(length.0, " world units a second");
    let role = table.role.unwrap_or(Role::Npc);
    let fights = match table.bindings.as_ref().filter(|bindings| *bindings.get_ref()) {
        Some(on) if role != Role::Npc => return Err(fault(on, "only NPCs form bindings".into())),
        _ if table.pack.is_some() => Fights::WhenPledged,
        Some(_) => Fights::OnSight,
        None => Fights::Never,
    };
    let tactics = table.tactics.as_ref().filter(|tactics| *tactics.get_ref());
    if let Some(on) = tactics.filter(|_| role != Role::Npc) {
        return Err(fault(on, "only NPCs use tactics".into()));
    }
    let radius = length.read("radius", &table.radius, 0.0..=MAX_RADIUS_METRES)?.unwrap_or(0.3);
    let cells = 2.0 * f64::from(radius) * world.cells_per_metre;
    if let Some(given) = table.radius.as_ref().filter(|_| role == Role::Npc)
        && cells > f64::from(MAX_BODY_SIZE) + 0.001
    {
        let rule = format!("an NPC may be at most {MAX_BODY_SIZE} cells wide");
        return Err(fault(given, format!("{rule}, not {cells:.1}: raise `world.cell`")));
    }
    let sight = length.read("sight", &table.sight, 0.0..=MAX_SIGHT_METRES)?.unwrap_or(40.0);
    let pack = table.pack.as_ref().map(|pack| match role {
        Role::Npc => {
            let usual = [radius, sight, senses::memory_seconds(table)?];
            PackRules::new(pack.get_ref(), length, usual, words).map(Arc::new)
        }
        _ => Err(fault(pack, "only NPCs form packs".into())),
    });
    Ok(Traits {
        pack: pack.transpose()?,
        advisor: AdvisorRules::new(table, role, fights, advisors)?.map(Arc::new),
        role,
        fights,
        is_tactical: tactics.is_some(),
        kit: gear::kit(table, length.0)?,
        speed: speed.read("speed", &table.speed, 0.0..=MAX_SPEED)?.unwrap_or(5.0),
        radius,
        sight,
        leash: length.read("leash", &table.leash, 1.0..=f32::INFINITY)?.filter(|l| l.is_finite()),
        influences: Influences::default(),
        faction: 0,
        enemy_of: 0,
        senses: None,
        scent_seconds: 0.0,
    })
}

fn tag_names(tags: &Option<Spanned<Names>>) -> Result<Vec<String>, Fault> {
    let Some(tags) = tags else { return Ok(Vec::new()) };
    let names = &tags.get_ref().0;
    if names.len() > MAX_TAGS {
        return Err(fault(tags, format!("there may be at most {MAX_TAGS} tags")));
    }
    match names.iter().enumerate().find(|(index, name)| find(&names[..*index], name).is_some()) {
        Some((_, name)) => Err(fault(tags, format!("the tag {name:?} is listed twice"))),
        None => Ok(names.clone()),
    }
}
