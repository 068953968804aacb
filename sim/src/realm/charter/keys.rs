//! The keys of a realm file, and what each does to a charter.

use std::fmt::Display;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use strum::VariantArray;

use super::{Arm, BARE_ARMS, Charter, stock};
use crate::game::Terrain;
use crate::realm::agent::{PlayerType, Sort};
use crate::realm::land::MAX_VISION_CELLS;
use crate::realm::log::{Class, Format, MAX_SECONDS};
use crate::realm::reason::{Chain, Plan};
use crate::realm::subworld::rehearse;
use crate::studies::sweep::document::{Entry, Written};
use crate::studies::sweep::{Files, Hosting};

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
pub(super) fn apply(charter: &mut Charter, entries: &[Entry], read: Reader) -> Result<()> {
    for entry in entries.iter().filter(|entry| !Hosting::takes(&entry.key)) {
        match entry.key.as_str() {
            "version" | "world.map" | "monsters.driver" => {}
            "log.formats" => charter.formats = subset(entry, Format::VARIANTS)?,
            "log.classes" => charter.classes = subset(entry, Class::VARIANTS)?,
            key => entry.one(|it| set(charter, key, it, read))?,
        }
    }
    Ok(())
}

/// Those of `all` that the entry lists, in the order of `all`.
fn subset<T: Copy + PartialEq + Display>(entry: &Entry, all: &[T]) -> Result<Vec<T>> {
    let chosen = entry.each(|it| it.one_of(all))?;
    Ok(all.iter().copied().filter(|one| chosen.contains(one)).collect())
}

fn set(charter: &mut Charter, key: &str, it: &Written, read: Reader) -> Result<()> {
    let whole = |least, most| it.count(least..=most).map(|count| count as u32);
    let (table, name) = key.split_once('.').unwrap_or(("", key));
    let among = |names: &[&str]| {
        names.iter().position(|&known| known == name).with_context(|| unknown(table))
    };
    let types = PlayerType::ALL.map(|it| it.into_str());
    match (table, name) {
        ("", "seed") => {
            let seed = it.value.as_integer().and_then(|seed| seed.try_into().ok());
            charter.seed =
                seed.with_context(|| format!("expected a whole number from 0, not {}", it.value))?;
        }
        ("", "seconds") => charter.seconds = whole(1, MAX_SECONDS)?,
        ("world", "across") => charter.across = whole(1, 100)?,
        ("world", "rooms") => charter.rooms = whole(1, 32)? as u8,
        ("world", "wrap") => charter.wraps = it.one_of(&[true, false])?,
        ("world", "locked") => charter.locked_share = it.share()?,
        ("world", "vision") => charter.vision_cells = whole(1, MAX_VISION_CELLS as u32)? as i32,
        ("players", "count") => charter.players = whole(1, MAX_AGENTS)?,
        ("players", "sideline") => charter.sideline_share = it.share()?,
        ("players", "damage") => charter.bare_arms[0] = Arm::melee(BARE_ARMS[0], whole(0, 1000)?),
        ("monsters", "damage") => charter.bare_arms[1] = Arm::melee(BARE_ARMS[1], whole(0, 1000)?),
        ("monsters", "count") => charter.monsters = whole(0, MAX_AGENTS)?,
        ("types", _) => charter.type_shares[among(&types)?] = weight(it)?,
        ("reasoners", _) => charter.reasoner_shares[among(&REASONERS)?] = weight(it)?,
        ("markov", _) => put(&mut charter.chains, among(&types)?, load(it, read, Chain::parse)?),
        ("plans", _) => put(&mut charter.plans, among(&types)?, load(it, read, Plan::parse)?),
        ("items", "poisonous") => charter.poisonous_share = it.share()?,
        ("items", _) => charter.things_per_player[among(&THINGS)?] = it.number(0.0..=20.0)?,
        ("weapons", _) => set_weapon(charter, name, it)?,
        _ => bail!(unknown(table)),
    }
    Ok(())
}

fn weight(it: &Written) -> Result<f64> {
    it.number(0.0..=1e6)
}

/// The usual realm gives its files in order, and any other replaces them.
fn put<T>(list: &mut Vec<T>, index: usize, item: T) {
    list.splice(index..list.len().min(index + 1), [item]);
}

fn load<T>(it: &Written, read: Reader, parse: fn(&str) -> Result<T>) -> Result<T> {
    read(it.text()?).and_then(|text| parse(&text)).with_context(|| it.label())
}

fn set_weapon(charter: &mut Charter, key: &str, it: &Written) -> Result<()> {
    let (name, field) = key.split_once('.').context("expected a table, such as { damage = 10 }")?;
    let is_plain = name.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_".contains(&it));
    ensure!(
        is_plain && (1..=MAX_NAME_LETTERS).contains(&name.len()),
        "a weapon's name has 1 to {MAX_NAME_LETTERS} of a-z, 0-9, - and _"
    );
    ensure!(
        !BARE_ARMS.contains(&name) && !Sort::NAMES.contains(&name),
        "the logs use {name:?} for something else"
    );
    let index = charter.weapons.iter().position(|arm| arm.name == name).unwrap_or_else(|| {
        charter.weapons.push(Arm::melee(name, USUAL_DAMAGE));
        charter.weapon_shares.push(1.0);
        charter.weapons.len() - 1
    });
    ensure!(index < MAX_WEAPONS, "a realm has at most {MAX_WEAPONS} weapons");
    let weapon = &mut charter.weapons[index].weapon;
    match field {
        "damage" => weapon.damage = it.count(0..=1000)? as u32,
        "period" => weapon.period = Duration::from_secs(it.count(1..=60)? as u64),
        "range" => weapon.range_metres = it.number(1.5..=f64::from(MAX_VISION_CELLS))?,
        "share" => charter.weapon_shares[index] = weight(it)?,
        _ => bail!("there is no such key; a weapon's keys are: damage, period, range, share"),
    }
    Ok(())
}

/// Says which keys there are in place of one that there is not. The usual realm has them all.
fn unknown(table: &str) -> String {
    let keys = stock::keys();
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

/// Settles the map and the monsters' servers, which need the rest of the charter.
pub(super) fn apply_files(
    charter: &mut Charter,
    entries: &[Entry],
    files: &mut Files,
) -> Result<()> {
    let find = |key| entries.iter().find(|entry| entry.key == key);
    if let Some(entry) = find("world.map") {
        charter.map = entry.one(|it| {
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
    let hosted = Vec::from_iter(entries.iter().filter(|entry| Hosting::takes(&entry.key)).cloned());
    if driver.transpose()? == Some(true) {
        let length = Duration::from_secs(charter.seconds.into());
        charter.hosting = Some(Hosting::read(stock::setup()?, length, &hosted, files, rehearse)?);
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
        for key in stock::keys().iter().filter(is_listed) {
            assert!(manual.contains(&format!("`{key}`")), "{key} is missing");
        }
    }
}
