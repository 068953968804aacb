//! The game's own bytes for each entity, which only a kind's advisor reads.

use rustc_hash::FxHashMap;

use super::Bodies;
use crate::changes::Changes;
use crate::error::MAX_ATTACHED_BYTES;
use crate::slot::Slot;

#[derive(Debug, Default)]
pub(crate) struct Attachments {
    /// None is empty.
    by_slot: FxHashMap<u32, Box<[u8]>>,
    total_bytes: usize,
}

impl Attachments {
    /// Empty if nothing is attached.
    pub(crate) fn get(&self, slot: Slot) -> &[u8] {
        self.by_slot.get(&slot.0).map_or(&[], |bytes| bytes)
    }

    pub(super) fn set(&mut self, slot: Slot, bytes: &[u8]) {
        self.total_bytes = self.total_bytes - self.get(slot).len() + bytes.len();
        match self.by_slot.get_mut(&slot.0) {
            Some(old) if old.len() == bytes.len() => old.copy_from_slice(bytes),
            _ if bytes.is_empty() => _ = self.by_slot.remove(&slot.0),
            _ => _ = self.by_slot.insert(slot.0, bytes.into()),
        }
    }

    /// Whether all that is attached will be within the limit once `changes` are applied.
    pub(super) fn has_room_for(&self, bodies: &Bodies, changes: &Changes) -> bool {
        if self.total_bytes + changes.attached_bytes.len() <= MAX_ATTACHED_BYTES {
            return true;
        }
        let removed = changes.despawns.iter().map(|&id| (id, 0));
        let attached = changes.attachments.iter().map(|(id, part)| (*id, part.len()));
        let last_lengths = FxHashMap::from_iter(removed.chain(attached));
        let slots = last_lengths.keys().filter_map(|&id| bodies.slot_of(id));
        let freed: usize = slots.map(|slot| self.get(slot).len()).sum();
        self.total_bytes - freed + last_lengths.values().sum::<usize>() <= MAX_ATTACHED_BYTES
    }
}
