//! The items that players can carry.

use serde::{Deserialize, Serialize};

/// What an item is. A player cannot tell poison by looking.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ItemKind {
    Key,
    Food {
        is_poisonous: bool,
    },
    Potion {
        is_poisonous: bool,
    },
    /// By its place among the realm's weapons.
    Weapon(u8),
}

/// One item. It is always in exactly one place: on the ground, in a bag, or waiting to come back.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Item {
    /// From 1 up, over the whole realm.
    pub id: u32,
    pub kind: ItemKind,
}

/// A place in a bag, which holds one item.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pocket {
    Key,
    Food,
    Potion,
    Weapon,
}

impl ItemKind {
    /// What the logs call the items that are no weapons, in the order of their pockets.
    pub const NAMES: [&str; 3] = ["key", "food", "potion"];

    pub fn pocket(self) -> Pocket {
        match self {
            Self::Key => Pocket::Key,
            Self::Food { .. } => Pocket::Food,
            Self::Potion { .. } => Pocket::Potion,
            Self::Weapon(_) => Pocket::Weapon,
        }
    }
}

/// All that a player carries.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Bag([Option<Item>; 4]);

impl Bag {
    pub fn get(&self, pocket: Pocket) -> Option<Item> {
        self.0[pocket as usize]
    }

    pub fn has(&self, pocket: Pocket) -> bool {
        self.get(pocket).is_some()
    }

    /// Puts `item` in its pocket, which is empty.
    pub fn put(&mut self, item: Item) {
        self.0[item.kind.pocket() as usize] = Some(item);
    }

    pub fn take(&mut self, pocket: Pocket) -> Option<Item> {
        self.0[pocket as usize].take()
    }

    pub fn items(&self) -> impl Iterator<Item = Item> {
        self.0.iter().flatten().copied()
    }
}
