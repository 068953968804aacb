//! Each NPC's last order.

use crate::order::{Order, Source, State, lone_order};

#[derive(Debug, Default)]
pub(crate) struct Orders {
    /// An order moves only when an NPC despawns, so that a game reads them in about the order in
    /// which it spawned the NPCs.
    pub(crate) all: Vec<Order>,
    /// The place among them of each NPC's.
    pub(crate) places: Vec<u32>,
    /// For each of them, whether it has a target.
    pub(super) has_target: Vec<bool>,
    /// How many of them are to move, by their source.
    pub(crate) moving: [u64; 3],
}

impl Orders {
    #[inline]
    pub(crate) fn get(&self, npc: usize) -> &Order {
        &self.all[self.places[npc] as usize]
    }

    /// For the fields that say nothing of how it moves.
    #[inline]
    pub(crate) fn get_mut(&mut self, npc: usize) -> &mut Order {
        &mut self.all[self.places[npc] as usize]
    }

    #[inline]
    pub(crate) fn set(&mut self, npc: usize, order: Order) {
        self.moving[order.source as usize] += u64::from(order.is_to_move());
        self.has_target[self.places[npc] as usize] = order.target.is_some();
        let old = std::mem::replace(&mut self.all[self.places[npc] as usize], order);
        self.moving[old.source as usize] -= u64::from(old.is_to_move());
    }

    /// Gives a new NPC its first order.
    pub(super) fn add(&mut self, npc: usize, id: u64) {
        self.places[npc] = self.all.len() as u32;
        self.has_target.push(false);
        self.all.push(lone_order(id, [0.0; 2], State::Idle, Source::Local, None));
    }

    /// Moves the last order into the place of `npc`'s. `index_of` finds an NPC by its id.
    pub(super) fn remove(&mut self, npc: usize, index_of: impl FnOnce(u64) -> Option<usize>) {
        let place = self.places[npc];
        self.has_target.swap_remove(place as usize);
        let old = self.all.swap_remove(place as usize);
        self.moving[old.source as usize] -= u64::from(old.is_to_move());
        if let Some(moved) = self.all.get(place as usize).and_then(|order| index_of(order.id)) {
            self.places[moved] = place;
        }
    }
}
