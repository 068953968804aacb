//! The keys of a realm file, and what each does to a config.

use std::fmt::Display;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use strum::VariantArray;

use super::{BARE_ARMS, Config, NamedWeapon, defaults};
use crate::game::Terrain;
use crate::realm::agent::{ItemKind, PlayerType};
use crate::realm::land::MAX_VISION_CELLS;
use crate::realm::log::{Class, Format, MAX_SECONDS};
use crate::realm::reason::{Chain, Plan};
use crate::realm::subworld::dry_run;
use crate::studies::sweep::document::{Entry, SpannedValue};
use crate::studies::sweep::{Files, ServerConfig};

const MAX_AGENTS: u32 = 20_000_000;
const MAX_WEAPONS: usize = 32;
const MAX_NAME_LETTERS: usize = 24;
const MAP_SIDES: std::ops::RangeInclusive<i32> = 8..=1024;
const USUAL_DAMAGE: u32 = 10;
const REASONERS: [&str; 3] = ["greedy", "markov", "plan"];
/// In the order of their pockets.
const THINGS: [&str; 4] = ["keys", "food", "potions", "weapons"];

/// Gives the text of a file that the realm file names.
pub(super) type Reader<'a> = &'a dyn Fn(&str) -> Result<String>;

/// Changes what the `entries` give, but for the keys of [`apply_files`].
pub(super) fn apply(config: &mut Config, entries: &[Entry], read: Reader) -> Result<()> {
    for entry in entries.iter().filter(|entry| !ServerConfig::takes(&entry.key)) {
        match entry.key.as_str() {
            "version" | "world.map" | "monsters.driver" => {}
            "log.formats" => config.formats = subset(entry, Format::VARIANTS)?,
            "log.classes" => config.classes = subset(entry, Class::VARIANTS)?,
            key => entry.one(|it| set(config, key, it, read))?,
        }
    }
    Ok(())
}

/// Those of `all` that the entry lists, in the order of `all`.
fn subset<T: Copy + PartialEq + Display>(entry: &Entry, all: &[T]) -> Result<Vec<T>> {
    let chosen = entry.each(|it| it.one_of(all))?;
    Ok(all.iter().copied().filter(|one| chosen.contains(one)).collect())
}

fn set(config: &mut Config, key: &str, it: &SpannedValue, read: Reader) -> Result<()> {
    let whole = |least, most| it.count(least..=most).map(|count| count as u32);
    let (table, name) = key.split_once('.').unwrap_or(("", key));
    let among = |names: &[&str]| {
        names.iter().position(|&known| known == name).with_context(|| unknown(table))
    };
    let types = PlayerType::ALL.map(|it| it.into_str());
    match (table, name) {
        ("", "seed") => {
            let seed = it.value.as_integer().and_then(|seed| seed.try_into().ok());
            config.seed =
                seed.with_context(|| format!("expected a whole number from 0, not {}", it.value))?;
        }
        ("", "seconds") => config.seconds = whole(1, MAX_SECONDS)?,
        ("world", "across") => config.across = whole(1, 100)?,
        ("world", "rooms") => config.rooms = whole(1, 32)? as u8,
        ("world", "wrap") => config.wraps = it.one_of(&[true, false])?,
        ("world", "locked") => config.locked_share = it.share()?,
        ("world", "vision") => config.vision_cells = whole(1, MAX_VISION_CELLS as u32)? as i32,
        ("players", "count") => config.players = whole(1, MAX_AGENTS)?,
        ("players", "sideline") => config.sideline_share = it.share()?,
        ("players", "damage") => {
            config.bare_arms[0] = NamedWeapon::melee(BARE_ARMS[0], whole(0, 1000)?);
        }
        ("monsters", "damage") => {
            config.bare_arms[1] = NamedWeapon::melee(BARE_ARMS[1], whole(0, 1000)?);
        }
        ("monsters", "count") => config.monsters = whole(0, MAX_AGENTS)?,
        ("types", _) => config.type_shares[among(&types)?] = weight(it)?,
        ("reasoners", _) => config.reasoner_shares[among(&REASONERS)?] = weight(it)?,
        ("markov", _) => put(&mut config.chains, among(&types)?, load(it, read, Chain::parse)?),
        ("plans", _) => put(&mut config.plans, among(&types)?, load(it, read, Plan::parse)?),
        ("items", "poisonous") => config.poisonous_share = it.share()?,
        ("items", _) => config.items_per_player[among(&THINGS)?] = it.number(0.0..=20.0)?,
        ("weapons", _) => set_weapon(config, name, it)?,
        _ => bail!(unknown(table)),
    }
    Ok(())
}

fn weight(it: &SpannedValue) -> Result<f64> {
    it.number(0.0..=1e6)
}

/// The usual realm gives its files in order, and any other replaces them.
fn put<T>(list: &mut Vec<T>, index: usize, item: T) {
    list.splice(index..list.len().min(index + 1), [item]);
}

fn load<T>(it: &SpannedValue, read: Reader, parse: fn(&str) -> Result<T>) -> Result<T> {
    read(it.text()?).and_then(|text| parse(&text)).with_context(|| it.label())
}

fn set_weapon(config: &mut Config, key: &str, it: &SpannedValue) -> Result<()> {
    let (name, field) = key.split_once('.').context("expected a table, such as { damage = 10 }")?;
    let is_plain = name.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_".contains(&it));
    ensure!(
        is_plain && (1..=MAX_NAME_LETTERS).contains(&name.len()),
        "a weapon's name has 1 to {MAX_NAME_LETTERS} of a-z, 0-9, - and _"
    );
    ensure!(
        !BARE_ARMS.contains(&name) && !ItemKind::NAMES.contains(&name),
        "the logs use {name:?} for something else"
    );
    let index = config.weapons.iter().position(|arm| arm.name == name).unwrap_or_else(|| {
        config.weapons.push(NamedWeapon::melee(name, USUAL_DAMAGE));
        config.weapon_shares.push(1.0);
        config.weapons.len() - 1
    });
    ensure!(index < MAX_WEAPONS, "a realm has at most {MAX_WEAPONS} weapons");
    let weapon = &mut config.weapons[index].weapon;
    match field {
        "damage" => weapon.damage = it.count(0..=1000)? as u32,
        "period" => weapon.period = Duration::from_secs(it.count(1..=60)? as u64),
        "range" => weapon.range_metres = it.number(1.5..=f64::from(MAX_VISION_CELLS))?,
        "share" => config.weapon_shares[index] = weight(it)?,
        _ => bail!("there is no such key; a weapon's keys are: damage, period, range, share"),
    }
    Ok(())
}

/// Says which keys there are in place of one that there is not. The usual realm has them all.
fn unknown(table: &str) -> String {
    let keys = defaults::keys();
    let split = || keys.iter().map(|key| key.split_once('.').unwrap_or(("", key)));
    let names = Vec::from_iter(split().filter(|it| it.0 == table).map(|it| it.1));
    let mut tables = Vec::from_iter(split().map(|it| it.0).filter(|it| !it.is_empty()));
    tables.dedup();
    match table {
        "" => format!(
            "there is no such key; the top of the file has: {}, settings_file",
            names.join(", ")
        ),
        _ if names.is_empty() => format!(
            "there is no such table; the tables are: {}, network, settings",
            tables.join(", ")
        ),
        _ => format!("there is no such key; the keys under [{table}] are: {}", names.join(", ")),
    }
}

/// Settles the map and the monsters' servers, which need the rest of the config.
pub(super) fn apply_files(config: &mut Config, entries: &[Entry], files: &mut Files) -> Result<()> {
    let find = |key| entries.iter().find(|entry| entry.key == key);
    if let Some(entry) = find("world.map") {
        config.map = entry.one(|it| {
            let map = files.map(it.text()?)?;
            let fits = |map: &Terrain| map.size().iter().all(|side| MAP_SIDES.contains(side));
            ensure!(
                map.as_deref().is_none_or(fits),
                "a map has {} to {} cells a side",
                MAP_SIDES.start(),
                MAP_SIDES.end()
            );
            Ok(map)
        })?;
    }
    let driver = find("monsters.driver")
        .map(|entry| entry.one(|it| it.choice([("greedy", false), ("npcgrid", true)])));
    let hosted =
        Vec::from_iter(entries.iter().filter(|entry| ServerConfig::takes(&entry.key)).cloned());
    if driver.transpose()? == Some(true) {
        let length = Duration::from_secs(config.seconds.into());
        config.server_config =
            Some(ServerConfig::read(defaults::setup()?, length, &hosted, files, dry_run)?);
    } else if let Some(entry) = hosted.first() {
        bail!("{}: it has no effect without `monsters.driver = \"npcgrid\"`", entry.place());
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_has_every_key() {
        let manual = include_str!("../../../../docs/reference/realm.md");
        let is_listed = |key: &&String| {
            !key.starts_with("weapons.")
                && !PlayerType::ALL.iter().any(|it| key.ends_with(it.into_str()))
        };
        for key in defaults::keys().iter().filter(is_listed) {
            assert!(manual.contains(&format!("`{key}`")), "{key} is missing");
        }
    }
}
