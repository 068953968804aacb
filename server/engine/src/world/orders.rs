//! Each NPC's last order, and which of them the last tick changed.

use npcgrid_protocol::Vec2;

use crate::order::{Order, Source, State, lone_order};
use crate::prefetch::prefetch;
use crate::slot::Slot;

#[derive(Debug, Default)]
pub(crate) struct Orders {
    /// An order moves only when an NPC despawns, so that a game reads them in about the order in
    /// which it spawned the NPCs.
    pub(crate) all: Vec<Order>,
    /// The place among them of each NPC's.
    pub(super) places: Vec<u32>,
    /// For each of them, its NPC's slot and whether it has a target.
    pub(super) slots: Vec<Slot>,
    pub(super) has_target: Vec<bool>,
    /// How many of them are to move, by their source.
    pub(crate) moving: [u64; 3],
    /// The `dt` of the tick that gave them, as the game wrote it.
    pub(crate) held_seconds: f64,
    /// Kept on the ticks for which the game wants only what has changed.
    journal: Option<Journal>,
}

#[derive(Debug, Default)]
struct Journal {
    is_written: Vec<bool>,
    /// The places that this tick has written to, each with the order that it had, if any.
    before: Vec<(u32, Option<Order>)>,
    changed: Vec<Order>,
}

impl Orders {
    /// Those that the game has asked for.
    pub(crate) fn reported(&self) -> &[Order] {
        self.journal.as_ref().map_or(&self.all, |journal| &journal.changed)
    }

    #[inline]
    pub(crate) fn get(&self, npc: usize) -> &Order {
        &self.all[self.places[npc] as usize]
    }

    /// For the fields that say nothing of how it moves.
    #[inline]
    pub(crate) fn get_mut(&mut self, npc: usize) -> &mut Order {
        self.at_mut(self.places[npc] as usize)
    }

    #[inline]
    pub(super) fn at_mut(&mut self, place: usize) -> &mut Order {
        if let Some(journal) = &mut self.journal
            && !std::mem::replace(&mut journal.is_written[place], true)
        {
            journal.before.push((place as u32, Some(self.all[place])));
        }
        &mut self.all[place]
    }

    /// Takes out of `changes` the new velocity of each NPC.
    pub(crate) fn set_velocities(
        &mut self,
        changes: &mut Vec<(u32, Vec2)>,
        in_units: impl Fn(Vec2) -> [f64; 2],
    ) {
        for (at, &(npc, velocity)) in changes.iter().enumerate() {
            changes.get(at + 16).inspect(|(npc, _)| prefetch(&self.get(*npc as usize).velocity[0]));
            self.get_mut(npc as usize).velocity = in_units(velocity);
        }
        changes.clear();
    }

    /// The same for whole orders.
    pub(crate) fn set_all(&mut self, changes: &mut Vec<(u32, Order)>) {
        for (at, &(npc, order)) in changes.iter().enumerate() {
            changes.get(at + 6).inspect(|(npc, _)| prefetch(self.get(*npc as usize)));
            self.set(npc as usize, order);
        }
        changes.clear();
    }

    #[inline]
    fn set(&mut self, npc: usize, order: Order) {
        self.moving[order.source as usize] += u64::from(order.is_to_move());
        self.has_target[self.places[npc] as usize] = order.target.is_some();
        let old = std::mem::replace(self.get_mut(npc), order);
        self.moving[old.source as usize] -= u64::from(old.is_to_move());
    }

    /// Call it after a tick's despawns, since they move orders.
    pub(super) fn begin_tick(&mut self, reports_changes: bool) {
        self.journal = reports_changes.then(|| self.journal.take().unwrap_or_default());
        if let Some(Journal { is_written, before, changed }) = &mut self.journal {
            is_written.clear();
            is_written.resize(self.all.len(), false);
            changed.clear();
            before.reserve(self.all.len());
            changed.reserve(self.all.len());
        }
    }

    pub(crate) fn end_tick(&mut self) {
        let Some(Journal { before, changed, .. }) = &mut self.journal else { return };
        for (place, old) in before.drain(..) {
            let order = self.all[place as usize];
            if old != Some(order) || order.action.is_some() {
                changed.push(order);
            }
        }
    }

    /// Gives a new NPC its first order.
    pub(super) fn add(&mut self, npc: usize, slot: Slot, id: u64) {
        self.places[npc] = self.all.len() as u32;
        self.slots.push(slot);
        self.has_target.push(false);
        self.all.push(lone_order(id, [0.0; 2], State::Idle, Source::Local, None));
        if let Some(journal) = &mut self.journal {
            journal.is_written.push(true);
            journal.before.push((self.places[npc], None));
        }
    }

    /// Moves the last order into the place of `npc`'s. `index_of` finds an NPC by its slot.
    pub(super) fn remove(&mut self, npc: usize, index_of: impl FnOnce(Slot) -> usize) {
        let place = self.places[npc];
        self.slots.swap_remove(place as usize);
        self.has_target.swap_remove(place as usize);
        let old = self.all.swap_remove(place as usize);
        self.moving[old.source as usize] -= u64::from(old.is_to_move());
        if let Some(&moved) = self.slots.get(place as usize) {
            self.places[index_of(moved)] = place;
        }
    }

    /// Leaves out of the last tick's changes the NPCs that have gone since.
    pub(super) fn retain_changes(&mut self, is_there: impl Fn(u64) -> bool) {
        self.journal.iter_mut().for_each(|journal| journal.changed.retain(|it| is_there(it.id)));
    }
}
