//! Packs: roaming NPCs that band together.

use crate::world::World;

/// A tick's decisions, once the game's changes are in.
pub(crate) fn think(_world: &mut World) {}
