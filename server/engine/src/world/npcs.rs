//! What only NPCs have, in dense arrays that the tick reads from end to end.

use npcgrid_protocol::Vec2;
use npcgrid_protocol::law::Law;

use super::bodies::{Bodies, Slot};
use crate::clock::Stamp;
use crate::field::Advice;
use crate::position::Position;
use crate::rulebook::{Kind, Mood, Traits};
use crate::steer::{Course, Jostle, Leash, Neighbours, Resolve};

/// A goal, with its id resolved.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum Aim {
    #[default]
    None,
    Point(Position),
    Entity(Slot),
    /// A unit vector.
    Heading(Vec2),
}

/// What an NPC needs on every tick.
#[derive(Debug, Clone, Default)]
pub(crate) struct Mind {
    pub(crate) slot: Slot,
    pub(crate) kind: Kind,
    pub(crate) mood: Mood,
    pub(crate) aim: Aim,
    pub(crate) attacker: Slot,
    /// The player that its pack has it fight, through a binding.
    pub(crate) pledge: Slot,
    /// The one source that it follows when it has neither a goal nor advice.
    pub(crate) instinct: Slot,
    /// Whether anything was in sight at the last refresh, so that it needs field advice.
    pub(crate) needs_advice: bool,
    /// Whether a player was in range at the last refresh.
    pub(crate) is_watched: bool,
    pub(crate) arrived: bool,
    pub(crate) leash: Leash,
    /// Whether, at the last refresh, something would have drawn or driven it out of its leash.
    pub(crate) is_torn: bool,
    /// From 0 to 1: how much of its heading comes from advice rather than from the fallback.
    pub(crate) trust: f32,
    pub(crate) resolve: Resolve,
    pub(crate) jostle: Jostle,
}

impl Mind {
    /// The law for its attacker, if it has one that a rule singles out.
    #[inline]
    pub(crate) fn attacker_law(&self, traits: &Traits, bodies: &Bodies) -> Option<Law> {
        let attacker = &bodies.all[self.attacker.some()?];
        traits.influences.attacker_law(self.mood, attacker.looks())
    }

    /// Its goal and its attacker, which are weighed by their role and not as part of the field.
    #[inline]
    pub(crate) fn special(&self, traits: &Traits, bodies: &Bodies) -> [Slot; 2] {
        let goal = if let Aim::Entity(slot) = self.aim { slot } else { Slot::NOBODY };
        [goal, self.attacker_law(traits, bodies).map_or(Slot::NOBODY, |_| self.attacker)]
    }
}

/// What an NPC needs only in some games, or now and then.
#[derive(Debug)]
pub(crate) struct Memory {
    pub(crate) home: Position,
    /// Where a goal was that lay within its leash, and whose route did not.
    pub(crate) thwarted: Option<Position>,
    pub(crate) health: f32,
    pub(crate) attacked: Stamp,
    /// Made when it first has somewhere to go among walls.
    pub(crate) course: Option<Box<Course>>,
}

/// The NPCs, in no lasting order: only slots are linked to, so any NPC may move to fill a gap.
#[derive(Debug, Default)]
pub(crate) struct Npcs {
    pub(crate) minds: Vec<Mind>,
    pub(crate) advice: Vec<Advice>,
    pub(crate) neighbours: Vec<Neighbours>,
    pub(crate) memories: Vec<Memory>,
}

impl Npcs {
    pub(crate) fn len(&self) -> usize {
        self.minds.len()
    }

    pub(super) fn reserve(&mut self, more: usize) {
        self.minds.reserve(more);
        self.advice.reserve(more);
        self.neighbours.reserve(more);
        self.memories.reserve(more);
    }

    pub(super) fn push(&mut self, mind: Mind, home: Position) {
        self.minds.push(mind);
        self.advice.push(Advice::default());
        self.neighbours.push(Neighbours::default());
        self.memories.push(Memory {
            home,
            thwarted: None,
            health: 1.0,
            attacked: Stamp::default(),
            course: None,
        });
    }

    /// Removes an NPC, and returns the slot of the one that takes its index.
    pub(super) fn remove(&mut self, index: usize) -> Option<Slot> {
        self.minds.swap_remove(index);
        self.advice.swap_remove(index);
        self.neighbours.swap_remove(index);
        self.memories.swap_remove(index);
        self.minds.get(index).map(|mind| mind.slot)
    }
}
