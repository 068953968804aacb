//! The players and items of a level, copied out of the tables that the game shares with the engine.

use std::slice;

use crate::engine::NO_ENTITY;
use crate::geometry::Point;
use crate::item::{Pickup, Weapon};

/// The first so many entities are the clients'.
pub const CLIENTS: usize = 64;
pub const ENTITIES: usize = 1024;

/// Byte offsets into an entity.
mod entity {
    pub const TYPE: usize = 4;
    pub const MODEL: usize = 160;
    pub const IS_LINKED: usize = 416;
    pub const CONTENTS: usize = 460;
    pub const ORIGIN: usize = 488;
    pub const BYTES: usize = 500;

    pub const ITEM_TYPE: i32 = 2;
}

/// Byte offsets into a player.
mod player {
    pub const MOVE_TYPE: usize = 4;
    pub const ORIGIN: usize = 20;
    pub const YAW_OFFSET: usize = 60;
    pub const GROUND: usize = 68;
    pub const WEAPON: usize = 144;
    pub const HEALTH: usize = 184;
    pub const ARSENAL: usize = 196;
    pub const ARMOUR: usize = 200;
    pub const FULL_HEALTH: usize = 212;
    pub const TEAM: usize = 260;
    pub const LIFE: usize = 264;
    pub const ATTACKER: usize = 272;
    pub const INVISIBLE_UNTIL: usize = 328;
    pub const AMMO: usize = 376;
    pub const BYTES: usize = 440;

    pub const NORMAL_MOVE_TYPE: i32 = 0;
}

/// A living player or bot.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Player {
    pub client: u8,
    /// Rises each time that it spawns.
    pub life: i32,
    /// Zero for one that is on its own.
    pub team: i32,
    pub origin: Point,
    pub yaw_offset: i32,
    pub is_on_ground: bool,
    pub is_invisible: bool,
    pub health: i32,
    pub full_health: i32,
    pub armour: i32,
    /// The entity that hurt it last.
    pub attacker: i32,
    pub weapon: Weapon,
    /// The rounds for each weapon that it has.
    pub rounds: [Option<i32>; Weapon::COUNT],
}

impl Player {
    pub fn is_enemy_of(&self, other: &Self) -> bool {
        self.client != other.client && (self.team == 0 || self.team != other.team)
    }

    pub fn rounds_for(&self, weapon: Weapon) -> Option<i32> {
        *self.rounds.get(usize::from(weapon.0))?
    }

    /// How many heavy weapons it has rounds for.
    pub fn heavy_weapons(&self) -> usize {
        let heavy = (0..Weapon::COUNT as u8).map(Weapon).filter(|weapon| weapon.is_heavy());
        heavy.filter(|&weapon| self.rounds_for(weapon) > Some(0)).count()
    }
}

/// An item that is there to be taken.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Item {
    pub entity: u16,
    pub pickup: Pickup,
    pub origin: Point,
}

#[derive(Debug, Default)]
pub struct Level {
    pub players: Vec<Player>,
    pub items: Vec<Item>,
}

impl Level {
    pub fn player(&self, client: u8) -> Option<&Player> {
        self.players.iter().find(|player| player.client == client)
    }
}

/// Where the game keeps its entities and its players.
#[derive(Debug, Clone, Copy)]
pub struct Tables {
    entities: *const u8,
    count: usize,
    entity_bytes: usize,
    players: *const u8,
    player_bytes: usize,
}

// SAFETY: only the server's main thread enters the module, so the tables never change threads.
unsafe impl Send for Tables {}

impl Tables {
    /// `None` if the records cannot be OpenArena's.
    ///
    /// # Safety
    /// For as long as the result is kept, there must be `count` entities, and a player for each of
    /// the first [`CLIENTS`] that is linked. Nothing may write to them during [`read`](Self::read).
    pub unsafe fn new(
        (entities, count, entity_bytes): (*const u8, i32, i32),
        (players, player_bytes): (*const u8, i32),
    ) -> Option<Self> {
        let within = |value, range: std::ops::RangeInclusive<usize>| {
            usize::try_from(value).ok().filter(|value| range.contains(value))
        };
        (!entities.is_null() && !players.is_null()).then_some(Self {
            entities,
            count: within(count, 0..=ENTITIES)?,
            entity_bytes: within(entity_bytes, entity::BYTES..=usize::MAX)?,
            players,
            player_bytes: within(player_bytes, player::BYTES..=usize::MAX)?,
        })
    }

    pub fn read(&self, level: &mut Level) {
        level.players.clear();
        level.items.clear();
        for index in 0..self.count {
            // SAFETY: `new` was promised this many entities, and checked their size.
            let entity = Record(unsafe {
                slice::from_raw_parts(self.entities.add(index * self.entity_bytes), entity::BYTES)
            });
            if entity.int(entity::IS_LINKED) == 0 {
                continue;
            }
            if index < CLIENTS {
                // SAFETY: `new` was promised a player for a linked client, and checked its size.
                let player = Record(unsafe {
                    slice::from_raw_parts(
                        self.players.add(index * self.player_bytes),
                        player::BYTES,
                    )
                });
                level.players.extend(player.as_player(index as u8));
            } else {
                level.items.extend(entity.as_item(index as u16));
            }
        }
    }
}

struct Record<'a>(&'a [u8]);

impl Record<'_> {
    fn int(&self, offset: usize) -> i32 {
        i32::from_ne_bytes([0, 1, 2, 3].map(|byte| self.0[offset + byte]))
    }

    fn point(&self, offset: usize) -> Point {
        [0, 4, 8].map(|axis| f32::from_bits(self.int(offset + axis) as u32).into())
    }

    fn as_player(&self, client: u8) -> Option<Player> {
        use player::*;
        let has = |weapon: usize| self.int(ARSENAL) >> weapon & 1 == 1;
        (self.int(MOVE_TYPE) == NORMAL_MOVE_TYPE && self.int(HEALTH) > 0).then(|| Player {
            client,
            life: self.int(LIFE),
            team: self.int(TEAM),
            origin: self.point(ORIGIN),
            yaw_offset: self.int(YAW_OFFSET),
            is_on_ground: self.int(GROUND) != NO_ENTITY,
            is_invisible: self.int(INVISIBLE_UNTIL) != 0,
            health: self.int(HEALTH),
            full_health: self.int(FULL_HEALTH).max(1),
            armour: self.int(ARMOUR),
            attacker: self.int(ATTACKER),
            weapon: Weapon(self.int(WEAPON) as u8),
            rounds: std::array::from_fn(|weapon| has(weapon).then(|| self.int(AMMO + 4 * weapon))),
        })
    }

    fn as_item(&self, number: u16) -> Option<Item> {
        use entity::*;
        // One that has been taken stays in the level until it returns, but cannot be touched.
        if self.int(TYPE) != ITEM_TYPE || self.int(CONTENTS) == 0 {
            return None;
        }
        let pickup = Pickup::from_model(self.int(MODEL))?;
        Some(Item { entity: number, pickup, origin: self.point(ORIGIN) })
    }
}
