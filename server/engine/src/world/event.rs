//! How the world tells the systems above it what has changed.

use npcgrid_protocol::binding::Strategy;
use npcgrid_protocol::{Rect, Vec2};

use super::{NpcGoal, Task, World};
use crate::changes::PlainJob;
use crate::columns::RowChange;
use crate::position::{Layer, Position};
use crate::rules::{Move, Rulebook};
use crate::slot::Slot;

/// One change to the world. It has been made, unless it says otherwise.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Event<'a> {
    /// Every table that has a row for each NPC must make this change.
    Rows(RowChange),
    Spawned(Slot),
    /// The entity is still there, and is about to go.
    Despawning(Slot),
    /// It was teleported or has changed layer, so nothing that was known of its surroundings holds.
    Jumped(Slot),
    TagsChanged(Slot),
    VisibilityChanged(Slot),
    SpeedChanged(Slot),
    /// It has run out of health, or has some again.
    FallenChanged(Slot),
    /// It has lost so much health.
    Wounded {
        slot: Slot,
        hit_points: f32,
    },
    /// Two different entities.
    Attacked {
        victim: Slot,
        attacker: Slot,
    },
    /// Other influence rules apply to an NPC.
    RuleMaskChanged(Slot),
    HomeSet(Slot),
    GoalChanged {
        npc: Slot,
        previous: &'a NpcGoal,
    },
    /// The world keeps neither this nor the six below.
    PackGoalGiven {
        npc: Slot,
        task: Option<&'a Task>,
    },
    /// Along a unit vector.
    Faced {
        slot: Slot,
        heading: Vec2,
    },
    Noise {
        place: Position,
        metres: f32,
        maker: Slot,
    },
    ThreatAdded {
        npc: Slot,
        enemy: Slot,
        amount: f32,
    },
    TargetForced {
        npc: Slot,
        target: Slot,
        seconds: f32,
    },
    StrategySet {
        npc: Slot,
        strategy: Option<Strategy>,
    },
    ActionEnded(Slot),
    /// With no move, the player's bout is over.
    MoveMade {
        player: Slot,
        id: u64,
        made: Option<Move>,
    },
    JobSubmitted(&'a PlainJob),
    /// In the terrain's own cells, on any of their storeys.
    TerrainEdited {
        layer: Layer,
        cells: Rect,
    },
    /// A link between these layers has been added, changed, switched or removed.
    LinkChanged([Layer; 2]),
    /// Its entities, links and terrain are gone, and whatever is kept for it can go too.
    LayerRemoved(Layer),
    Reloaded {
        previous: &'a Rulebook,
    },
}

impl Event<'_> {
    /// The entity that has to think again because of it, if that is an NPC.
    pub(crate) fn subject(self) -> Option<Slot> {
        match self {
            Self::Jumped(slot)
            | Self::Attacked { victim: slot, .. }
            | Self::RuleMaskChanged(slot)
            | Self::SpeedChanged(slot)
            | Self::HomeSet(slot)
            | Self::GoalChanged { npc: slot, .. } => Some(slot),
            _ => None,
        }
    }
}

/// Hears each change at once, before the next is made, so that no events are queued.
pub(crate) trait Listener {
    fn on_event(&mut self, world: &mut World, event: Event);

    /// Hears of a new position. Most entities have one on each tick, so this is no [`Event`].
    fn on_move(&mut self, slot: Slot, position: Position);
}
