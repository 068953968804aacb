//! What only NPCs have, in dense arrays that the tick reads from end to end.

use npcgrid_protocol::Vec2;
use npcgrid_protocol::law::Law;

use super::bodies::{Bodies, Slot};
use crate::clock::Stamp;
use crate::columns::{Columns, LANES};
use crate::field::Advice;
use crate::order::{Order, Source, State, lone_order};
use crate::position::Position;
use crate::rules::{Kind, Mood, Traits};
use crate::steer::{Course, Cruise, Helm, Jostle, Leash, Neighbours, Resolve, Stance};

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

impl Aim {
    /// A heading pulls as a goal this far away would.
    pub(crate) const HEADING_METRES: f32 = 10.0;
}

/// What an NPC's pilot needs.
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
    /// The velocity that its pilot last wished for.
    pub(crate) wish: Vec2,
    pub(crate) resolve: Resolve,
    pub(crate) jostle: Jostle,
    pub(crate) stance: Stance,
}

impl Mind {
    /// The law for its attacker, if it has one that a rule singles out.
    #[inline]
    pub(crate) fn attacker_law(&self, traits: &Traits, bodies: &Bodies) -> Option<Law> {
        let attacker = &bodies.all[self.attacker.some()?];
        traits.influences.attacker_law(self.mood, attacker.looks())
    }

    /// The law for a goal, which is `target` if it is an entity.
    #[inline]
    pub(crate) fn goal_law(&self, target: Slot, traits: &Traits, bodies: &Bodies) -> Law {
        let attacker = self.attacker_law(traits, bodies).filter(|_| target == self.attacker);
        let looks = target.some().map(|target| bodies.all[target].looks());
        attacker.unwrap_or_else(|| traits.influences.goal_law(self.mood, looks))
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
    pub(crate) attacked: Stamp,
    /// Made when it first has somewhere to go among walls.
    pub(crate) course: Option<Box<Course>>,
}

impl Memory {
    /// The waypoints that are left of its route.
    pub(crate) fn route(&self) -> &[Position] {
        self.course.as_deref().map_or(&[], Course::route)
    }
}

/// The NPCs, in no lasting order: only slots are linked to, so any NPC may be moved.
#[derive(Debug, Default)]
pub(crate) struct Npcs {
    pub(crate) helms: Columns<Helm>,
    pub(crate) cruises: Columns<Cruise>,
    pub(crate) advice: Columns<Advice>,
    pub(crate) neighbours: Columns<Neighbours>,
    pub(crate) minds: Vec<Mind>,
    pub(crate) memories: Vec<Memory>,
    /// By [row](Helm::row), which changes only when an NPC despawns, so that a game reads them in
    /// about the order in which it spawned them.
    pub(crate) orders: Vec<Order>,
    /// How many of them are to move, by their source.
    pub(crate) moving: [u64; 3],
}

impl Npcs {
    pub(crate) fn len(&self) -> usize {
        self.minds.len()
    }

    pub(crate) fn order(&self, npc: usize) -> &Order {
        &self.orders[self.helms.get(npc).row as usize]
    }

    #[inline]
    pub(crate) fn neighbour(&self, npc: usize, place: usize) -> Slot {
        self.neighbours.blocks[npc / LANES].slots[place][npc % LANES]
    }

    #[inline]
    pub(crate) fn write_order(&mut self, row: usize, order: Order) {
        self.moving[order.source as usize] += u64::from(order.is_to_move());
        let old = std::mem::replace(&mut self.orders[row], order);
        self.moving[old.source as usize] -= u64::from(old.is_to_move());
    }

    /// Ends any cruise, so that the NPC's pilot decides its next order. It is called before
    /// anything that the pilot goes by is changed.
    #[inline]
    pub(crate) fn rouse(&mut self, npc: usize) {
        let (cruises, lane) = self.cruises.lane(npc);
        if let Some(seconds_left) = cruises.end(lane) {
            self.minds[npc].resolve.resume(self.helms.get(npc).velocity, seconds_left);
        }
    }

    pub(super) fn reserve(&mut self, more: usize) {
        let len = self.len() + more;
        self.helms.reserve(len);
        self.cruises.reserve(len);
        self.advice.reserve(len);
        self.neighbours.reserve(len);
        self.minds.reserve(more);
        self.memories.reserve(more);
        self.orders.reserve(more);
    }

    pub(super) fn push(&mut self, id: u64, mind: Mind, home: Position) {
        let (npc, &Mind { slot, kind, .. }) = (self.len(), &mind);
        self.minds.push(mind);
        self.memories.push(Memory { home, attacked: Stamp::default(), course: None });
        self.orders.push(lone_order(id, [0.0; 2], State::Idle, Source::Local, None));
        self.cover();
        self.helms.set(npc, Helm { slot, kind, row: npc as u32, ..Helm::default() });
    }

    pub(super) fn remove(&mut self, npc: usize, bodies: &mut Bodies) {
        let (row, last) = (self.helms.get(npc).row, self.len() - 1);
        let old = self.orders.swap_remove(row as usize);
        self.moving[old.source as usize] -= u64::from(old.is_to_move());
        if let Some(moved) = self.orders.get(row as usize).and_then(|it| bodies.slot_of(it.id)) {
            let (helms, lane) = self.helms.lane(bodies.marks[moved].npc as usize);
            helms.row[lane] = row;
        }
        self.swap(npc, last, bodies);
        self.helms.set(last, Helm::default());
        self.cruises.set(last, Cruise::default());
        self.advice.set(last, Advice::default());
        self.neighbours.set(last, Neighbours::default());
        self.minds.pop();
        self.memories.pop();
        self.cover();
    }

    pub(super) fn swap(&mut self, one: usize, other: usize, bodies: &mut Bodies) {
        self.helms.swap(one, other);
        self.cruises.swap(one, other);
        self.advice.swap(one, other);
        self.neighbours.swap(one, other);
        self.minds.swap(one, other);
        self.memories.swap(one, other);
        for npc in [one, other] {
            bodies.marks[self.minds[npc].slot].npc = npc as u32;
        }
    }

    fn cover(&mut self) {
        let len = self.len();
        self.helms.cover(len);
        self.cruises.cover(len);
        self.advice.cover(len);
        self.neighbours.cover(len);
    }
}
