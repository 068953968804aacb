//! A player's moves, and how an NPC meets them.

use serde::Serialize;
use strum::{IntoStaticStr, VariantArray};

/// One of the game's moves, from `prediction.moves` in the settings.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Move(u8);

impl Move {
    /// The move at this place in the list, counted from 0. A tick refuses one past the end.
    pub const fn from_index(index: u8) -> Self {
        Self(index)
    }

    /// Its place in the list, counted from 0.
    pub const fn index(self) -> u8 {
        self.0
    }
}

/// How an NPC meets the move that it expects.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, IntoStaticStr, VariantArray)]
#[serde(into = "&'static str")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Response {
    /// It expects nothing, and takes what comes.
    TakeHit,
    /// It defends against the move.
    Defend,
    /// It defends, and then strikes back.
    Counter,
}
