//! A realm file, read and checked. It is written as a sweep file is. `docs/reference/realm.md` is the manual.

mod defaults;
mod keys;

use std::hash::Hasher;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rustc_hash::FxHasher;

pub use self::defaults::write_defaults;
use super::agent::{Agent, Item, ItemKind, Pocket};
use super::land::Side;
use super::log::{Class, Entry, Event, Format, Header};
use super::reason::{Chain, Plan};
use crate::game::point::Cell;
use crate::game::{PLOT_CELLS, Terrain, Weapon};
use crate::studies::sweep::{Files, ServerConfig, document};
use crate::text;

const MAX_FILE_BYTES: u64 = 64 << 10;
/// The most cells in all subworlds together. Each takes under three bytes.
const MAX_CELLS: u64 = 1 << 30;
/// The most agents, and the most items, for each room of a dungeon. The smallest has 128 cells.
const MAX_PER_ROOM: u64 = 120;

/// A weapon, and what the logs call it.
#[derive(Debug, Clone)]
pub(super) struct NamedWeapon {
    pub name: String,
    pub weapon: Weapon,
}

impl NamedWeapon {
    /// It strikes a neighbour every second.
    fn melee(name: &str, damage: u32) -> Self {
        let weapon = Weapon { damage, period: Duration::from_secs(1), ..Weapon::BLADE };
        Self { name: name.to_owned(), weapon }
    }
}

impl Default for NamedWeapon {
    fn default() -> Self {
        Self::melee("", 0)
    }
}

/// What those without a weapon fight with: players, and monsters.
pub(super) const BARE_ARMS: [&str; 2] = ["fists", "claws"];

/// Everything that decides what happens in a realm.
#[derive(Debug, Clone, Default)]
pub struct Config {
    pub(super) seed: u64,
    pub(super) seconds: u32,
    /// The subworlds along each side of the square.
    pub(super) across: u32,
    /// The rooms along each side of a subworld, unless there is a map.
    pub(super) rooms: u8,
    pub(super) map: Option<Arc<Terrain>>,
    pub(super) wraps: bool,
    pub(super) locked_share: f64,
    pub(super) vision_cells: i32,
    pub(super) players: u32,
    /// By player type, as are the chains and the plans.
    pub(super) type_shares: [f64; 4],
    /// Greedy, Markov and plan.
    pub(super) reasoner_shares: [f64; 3],
    pub(super) sideline_share: f64,
    pub(super) chains: Vec<Chain>,
    pub(super) plans: Vec<Plan>,
    pub(super) monsters: u32,
    /// Present if npcgrid steers the monsters.
    pub(super) server_config: Option<ServerConfig>,
    /// How many items lie about at first for each player, by pocket.
    items_per_player: [f64; 4],
    pub(super) poisonous_share: f64,
    weapons: Vec<NamedWeapon>,
    pub(super) weapon_shares: Vec<f64>,
    /// In the order of [`BARE_ARMS`].
    bare_arms: [NamedWeapon; 2],
    pub(super) formats: Vec<Format>,
    pub(super) classes: Vec<Class>,
}

impl Config {
    /// Reads a realm file and the files that it names, or with none gives the usual realm.
    /// A `seed` and `seconds` take the place of the file's.
    pub fn load(path: Option<&Path>, seed: Option<u64>, seconds: Option<u32>) -> Result<Self> {
        let read = |text: &str, files| Self::read(text, files, seconds);
        let config = match path {
            Some(path) => text::read(path, MAX_FILE_BYTES)
                .and_then(|text| read(&text, Files::beside(path)))
                .with_context(|| path.display().to_string())?,
            None => read("version = 1", Files::default())?,
        };
        Ok(Self { seed: seed.unwrap_or(config.seed), ..config })
    }

    /// Reads the text of a realm file.
    pub fn parse(text: &str) -> Result<Self> {
        Self::read(text, Files::default(), None)
    }

    /// The same realm with another seed.
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    fn read(text: &str, mut files: Files, seconds: Option<u32>) -> Result<Self> {
        let entries = document::entries(text)?;
        document::check_version(&entries)?;
        let mut config = defaults::usual()?;
        keys::apply(&mut config, &entries, &|name| files.text(name))?;
        config.seconds = seconds.unwrap_or(config.seconds);
        keys::apply_files(&mut config, &entries, &mut files)?;
        config.check(&entries)?;
        Ok(config)
    }

    /// Finds the faults that lie between keys. The last of the keys in the file gets the blame.
    fn check(&self, entries: &[document::Entry]) -> Result<()> {
        let blame = |keys: &[&str], cause: &str| {
            let last = entries.iter().rfind(|it| keys.iter().any(|key| it.key.starts_with(key)));
            format!("{}: {cause}", last.map_or("the realm".to_owned(), document::Entry::place))
        };
        let shares: [(_, &[f64]); 3] = [
            ("types.", &self.type_shares),
            ("reasoners.", &self.reasoner_shares),
            ("weapons.", &self.weapon_shares),
        ];
        for (table, shares) in shares {
            ensure!(shares.iter().any(|&it| it > 0.0), blame(&[table], "all the shares are zero"));
        }
        let rooms = u64::from(self.rooms).pow(2);
        let (cells, room) = match &self.map {
            Some(map) => {
                (map.size().iter().product::<i32>() as u64, map.main_region().len() as u64 / 2)
            }
            None => (rooms * (PLOT_CELLS * PLOT_CELLS) as u64, rooms * MAX_PER_ROOM),
        };
        let [cells, room] = [cells, room].map(|each| each * u64::from(self.subworlds()));
        let size = ["world.across", "world.rooms", "world.map"];
        ensure!(cells <= MAX_CELLS, blame(&size, &format!("the realm has over {MAX_CELLS} cells")));
        for (name, count, key) in [
            ("agents", self.agents(), "monsters.count"),
            ("items", self.items() - self.players, "items."),
        ] {
            let cause =
                format!("the world has room for {room} {name}, not {count}; raise `world.across`");
            ensure!(
                u64::from(count) <= room,
                blame(&[&size[..], &["players.count", key]].concat(), &cause)
            );
        }
        Ok(())
    }

    /// How long the run lasts, in the game's time.
    pub fn seconds(&self) -> u32 {
        self.seconds
    }

    /// How many subworlds there are.
    pub fn subworlds(&self) -> u32 {
        self.across * self.across
    }

    /// How many players and monsters there are.
    pub fn agents(&self) -> u32 {
        self.players + self.monsters
    }

    /// How many items lie about at first, by pocket.
    pub(super) fn loose_items(&self) -> [u32; 4] {
        self.items_per_player.map(|each| (each * f64::from(self.players)).round() as u32)
    }

    /// How many items there are, with the weapon that each player starts with.
    pub fn items(&self) -> u32 {
        self.players + self.loose_items().iter().sum::<u32>()
    }

    /// A subworld's column and row.
    pub(super) fn place_of(&self, number: u32) -> Cell {
        [number % self.across, number / self.across].map(|index| index as i32)
    }

    pub(super) fn neighbour(&self, number: u32, side: Side) -> Option<u32> {
        let beyond = side.outwards().after(self.place_of(number));
        let wrapped @ [column, row] = beyond.map(|index| index.rem_euclid(self.across as i32));
        (self.wraps || wrapped == beyond).then_some(row as u32 * self.across + column as u32)
    }

    /// What an agent fights with.
    pub(super) fn arm_of(&self, agent: &Agent) -> &NamedWeapon {
        match agent.bag.get(Pocket::Weapon).map(|item| item.kind) {
            Some(ItemKind::Weapon(index)) => &self.weapons[usize::from(index)],
            _ => &self.bare_arms[usize::from(!agent.is_player())],
        }
    }

    /// An entry of the log that is about `item`.
    pub(super) fn entry_for(&self, event: Event, item: Item) -> Entry<'_> {
        let name = match item.kind {
            ItemKind::Weapon(index) => &self.weapons[usize::from(index)].name,
            kind => ItemKind::NAMES[kind.pocket() as usize],
        };
        Entry { item: item.id, name, ..Entry::of(event) }
    }

    /// The first line of its merged log.
    pub(super) fn header(&self) -> Header {
        let mut hasher = FxHasher::default();
        hasher.write(format!("{self:?}").as_bytes());
        Header {
            run: format!("{:016x}", hasher.finish()),
            seed: self.seed,
            classes: self.classes.iter().map(Class::to_string).collect(),
            subworlds: self.subworlds(),
            subworld: None,
        }
    }
}
