//! The kinds and tags in which the module describes the game, and which rules are written in.
//!
//! Settings need only the kind `bot`. Whatever else they leave out is not reported.

use npcgrid::{Changes, InputError, Kind, Server, Tag};

use crate::item::Pickup;
use crate::level::Player;

/// What something is to the bot that feels it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Category {
    Enemy,
    Ally,
    Weapon,
    Ammo,
    Health,
    Armour,
    Powerup,
}

/// In the order of [`Category`].
const KINDS: [&str; 7] = ["enemy", "ally", "weapon", "ammo", "health", "armour", "powerup"];
/// In the order of the bits of [`TagSet`].
const TAGS: [&str; 8] =
    ["armed", "stocked", "explosive", "wounded", "fighting", "close", "needed", "major"];

/// Health and armour that one good shot takes.
const WOUNDED_POINTS: i32 = 60;
/// A weapon with fewer rounds is about to run dry.
const FEW_ROUNDS: i32 = 4;
const MAJOR_POINTS: u8 = 50;

/// A set of tags.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct TagSet(u8);

impl TagSet {
    const ARMED: Self = Self(1);
    const STOCKED: Self = Self(1 << 1);
    const EXPLOSIVE: Self = Self(1 << 2);
    const WOUNDED: Self = Self(1 << 3);
    pub const FIGHTING: Self = Self(1 << 4);
    pub const CLOSE: Self = Self(1 << 5);
    const NEEDED: Self = Self(1 << 6);
    const MAJOR: Self = Self(1 << 7);

    pub fn with(self, other: Self, applies: bool) -> Self {
        if applies { Self(self.0 | other.0) } else { self }
    }

    pub fn of_player(player: &Player) -> Self {
        let weapons = player.heavy_weapons();
        (Self::default().with(Self::ARMED, weapons >= 1).with(Self::STOCKED, weapons >= 2))
            .with(Self::EXPLOSIVE, player.weapon.is_explosive())
            .with(Self::WOUNDED, player.health + player.armour < WOUNDED_POINTS)
    }
}

/// What an item is to `bot`.
pub fn classify(pickup: Pickup, bot: &Player) -> (Category, TagSet) {
    let (category, is_needed, is_major) = match pickup {
        Pickup::Weapon(it) => {
            (Category::Weapon, bot.rounds_for(it) < Some(FEW_ROUNDS), it.is_heavy())
        }
        Pickup::Ammo(it) => {
            let runs_dry = bot.rounds_for(it).is_some_and(|rounds| rounds < FEW_ROUNDS);
            (Category::Ammo, runs_dry, it.is_heavy())
        }
        Pickup::Health(points) => (Category::Health, false, points >= MAJOR_POINTS),
        Pickup::Armour(points) => {
            (Category::Armour, bot.armour < bot.full_health, points >= MAJOR_POINTS)
        }
        Pickup::Powerup => (Category::Powerup, true, true),
    };
    let is_explosive = matches!(pickup, Pickup::Weapon(it) | Pickup::Ammo(it) if it.is_explosive());
    let tags = TagSet::default().with(TagSet::NEEDED, is_needed).with(TagSet::MAJOR, is_major);
    (category, tags.with(TagSet::EXPLOSIVE, is_explosive))
}

/// The module's kinds and tags, as one server's settings number them.
#[derive(Debug)]
pub struct KindTable {
    pub bot: Kind,
    kinds: [Option<Kind>; KINDS.len()],
    tags: [Option<Tag>; TAGS.len()],
}

impl KindTable {
    pub fn of(server: &Server) -> Result<Self, InputError> {
        Ok(Self {
            bot: server.kind("bot")?,
            kinds: KINDS.map(|name| server.kind(name).ok()),
            tags: TAGS.map(|name| server.tag(name).ok()),
        })
    }

    pub fn kind(&self, category: Category) -> Option<Kind> {
        self.kinds[category as usize]
    }

    /// Reports the tags by which `new` differs from `old`.
    pub fn retag(&self, changes: &mut Changes, id: u64, old: TagSet, new: TagSet) {
        for (bit, tag) in self.tags.iter().enumerate() {
            if let Some(tag) = tag.filter(|_| (old.0 ^ new.0) >> bit & 1 == 1) {
                changes.tag(id, tag, new.0 >> bit & 1 == 1);
            }
        }
    }
}
