//! What only NPCs have.

use npcgrid_protocol::Vec2;
use npcgrid_protocol::falloff::Falloff;

use super::Bodies;
use crate::clock::Stamp;
use crate::columns::{Columns, columnar};
use crate::position::Position;
use crate::rules::{Kind, RuleMask, Traits};
use crate::slot::Slot;

/// The NPCs, in no lasting order: only slots are linked to, so any NPC may be moved. Systems keep
/// tables of their own by the same index, and follow [`Event::Rows`](super::Event::Rows).
#[derive(Debug, Default)]
pub(crate) struct Npcs {
    pub(crate) keys: Columns<Key>,
    pub(crate) all: Vec<Npc>,
}

impl Npcs {
    pub(crate) fn len(&self) -> usize {
        self.all.len()
    }
}

columnar! {
    /// Who an NPC is, for the passes that go through all of them on every tick.
    pub(crate) struct Key in KeyBlock {
        pub(crate) slot: Slot,
        pub(crate) kind: Kind,
    }
}

/// A goal, with its id resolved.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum NpcGoal {
    #[default]
    None,
    Point(Position),
    Entity(Slot),
    /// A unit vector.
    Heading(Vec2),
}

impl NpcGoal {
    /// A heading pulls as a goal this far away would.
    pub(crate) const HEADING_METRES: f32 = 10.0;
}

/// Where an NPC stands with its leash.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Leash {
    #[default]
    Slack,
    /// It passed the end, and heeds nothing until it is home.
    Returning,
    /// It is home again, and what took it out is still there. It stops short of the end, and
    /// follows the field's fallback, which ignores sources beyond.
    Tethered,
}

/// What the game has said of an NPC, and what steering reports of it to the deciders.
///
/// Steering also drops a goal or an attacker that is gone, and moves a home that cannot be reached.
#[derive(Debug, Clone, Default)]
pub(crate) struct Npc {
    pub(crate) slot: Slot,
    pub(crate) kind: Kind,
    pub(crate) rule_mask: RuleMask,
    pub(crate) goal: NpcGoal,
    pub(crate) home: Position,
    pub(crate) attacker: Slot,
    pub(crate) attacked: Stamp,
    // Steering's report.
    pub(crate) leash: Leash,
    /// Its velocity before avoidance, when it was last planned.
    pub(crate) desired_velocity: Vec2,
    /// Whether a wall is known to be between it and where it is going.
    pub(crate) is_obstructed: bool,
}

impl Npc {
    /// The falloff for its attacker, if it has one that a rule singles out.
    #[inline]
    pub(crate) fn attacker_falloff(&self, traits: &Traits, bodies: &Bodies) -> Option<Falloff> {
        let attacker = &bodies.all[self.attacker.some()?];
        traits.influences.attacker_falloff(self.rule_mask, attacker.appearance())
    }

    /// The falloff for a goal, which is `target` if it is an entity.
    #[inline]
    pub(crate) fn goal_falloff(&self, target: Slot, traits: &Traits, bodies: &Bodies) -> Falloff {
        let attacker = self.attacker_falloff(traits, bodies).filter(|_| target == self.attacker);
        let appearance = target.some().map(|target| bodies.all[target].appearance());
        attacker.unwrap_or_else(|| traits.influences.goal_falloff(self.rule_mask, appearance))
    }

    /// Its goal and its attacker, which are weighed by their role and not as part of the field.
    #[inline]
    pub(crate) fn special(&self, traits: &Traits, bodies: &Bodies) -> [Slot; 2] {
        let goal = if let NpcGoal::Entity(slot) = self.goal { slot } else { Slot::NOBODY };
        [goal, self.attacker_falloff(traits, bodies).map_or(Slot::NOBODY, |_| self.attacker)]
    }
}
