//! What steering keeps for each NPC.

use npcgrid_protocol::Vec2;

use super::avoidance::Avoidance;
use super::cache::Cache;
use super::corridor::Corridor;
use super::escape::Escape;
use super::flight::Flight;
use super::neighbours::Neighbours;
use super::passage::Passage;
use super::poise::Poise;
use super::routing::Forget;
use crate::columns::{Columns, RowChange, columnar};
use crate::inspection::Reason;
use crate::slot::Slot;
use crate::world::Npc;

/// The columns are read on every tick, and an agent only when its NPC is awake.
#[derive(Debug, Default)]
pub(super) struct SteeringStore {
    pub(super) kinematics: Columns<Kinematics>,
    pub(super) caches: Columns<Cache>,
    pub(super) neighbours: Columns<Neighbours>,
    pub(super) agents: Vec<Agent>,
}

columnar! {
    pub(super) struct Kinematics in KinematicsBlock {
        /// The velocity that it was last ordered.
        pub(super) velocity: Vec2,
        /// [Its goal and its attacker](Npc::special).
        pub(super) special: [Slot; 2],
    }
}

/// What the stages remember between ticks.
#[derive(Debug, Default)]
pub(super) struct Agent {
    pub(super) has_arrived: bool,
    /// Made when it first has somewhere to go among walls.
    pub(super) corridor: Option<Box<Corridor>>,
    pub(super) escape: Escape,
    pub(super) avoidance: Avoidance,
    pub(super) passage: Passage,
    pub(super) flight: Flight,
    pub(super) poise: Poise,
    /// What kept it from going as it wanted to, when it was last planned.
    pub(super) hindrance: Option<Reason>,
}

impl SteeringStore {
    pub(super) fn change_rows(&mut self, change: RowChange) {
        change.apply_to_columns(&mut self.kinematics);
        change.apply_to_columns(&mut self.caches);
        change.apply_to_columns(&mut self.neighbours);
        change.apply_to_rows(&mut self.agents);
    }
}

impl Agent {
    /// Whether no wall is known to be between it and where it is going.
    #[inline]
    pub(super) fn has_clear_line(&self) -> bool {
        self.corridor.as_ref().is_none_or(|corridor| corridor.is_direct())
    }

    /// Whether it could strike from here at where it is going, as an archer does across a moat.
    #[inline]
    pub(super) fn has_clear_shot(&self) -> bool {
        self.corridor.as_ref().is_none_or(|corridor| corridor.is_direct() || corridor.is_in_view())
    }

    pub(super) fn forget_path(&mut self, npc: &mut Npc, router: &mut impl Forget) {
        if let Some(corridor) = &mut self.corridor {
            corridor.reset(npc.slot, router);
            npc.is_obstructed = false;
        }
    }

    /// Forgets its path, and that it has arrived.
    pub(super) fn restart(&mut self, npc: &mut Npc, router: &mut impl Forget) {
        self.has_arrived = false;
        self.forget_path(npc, router);
    }
}
