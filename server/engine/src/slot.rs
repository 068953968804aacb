//! How entities are named inside the engine.

use std::ops::{Index, IndexMut};

/// An entity's place in the arrays.
///
/// A freed slot rests for a tick before it is reused. Every NPC checks its links on every tick,
/// so by then none points to it, and links need no generation.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub(crate) struct Slot(pub(crate) u32);

impl Slot {
    /// The slot that no entity ever has.
    pub(crate) const NOBODY: Self = Self(0);

    #[inline]
    pub(crate) fn some(self) -> Option<Self> {
        (self != Self::NOBODY).then_some(self)
    }
}

impl From<Slot> for u32 {
    #[inline]
    fn from(slot: Slot) -> Self {
        slot.0
    }
}

/// A value for each slot.
#[derive(Debug, Default)]
pub(crate) struct BySlot<T>(pub(crate) Vec<T>);

impl<T> Index<Slot> for BySlot<T> {
    type Output = T;
    #[inline]
    fn index(&self, slot: Slot) -> &T {
        &self.0[slot.0 as usize]
    }
}

impl<T> IndexMut<Slot> for BySlot<T> {
    #[inline]
    fn index_mut(&mut self, slot: Slot) -> &mut T {
        &mut self.0[slot.0 as usize]
    }
}

/// A set of slots, one bit for each.
#[derive(Debug, Default)]
pub(crate) struct SlotSet(Vec<u64>);

impl SlotSet {
    /// Makes room for the first `slots` slots. No other can be inserted.
    pub(crate) fn cover(&mut self, slots: usize) {
        self.0.resize(slots.div_ceil(64), 0);
    }

    /// Makes room for `slot` too.
    pub(crate) fn grow_to(&mut self, slot: Slot) {
        self.0.resize(self.0.len().max(slot.0 as usize / 64 + 1), 0);
    }

    #[inline]
    pub(crate) fn contains(&self, slot: Slot) -> bool {
        self.0.get(slot.0 as usize / 64).is_some_and(|word| word >> (slot.0 % 64) & 1 != 0)
    }

    #[inline]
    pub(crate) fn insert(&mut self, slot: Slot) {
        self.0[slot.0 as usize / 64] |= 1 << (slot.0 % 64);
    }

    pub(crate) fn remove(&mut self, slot: Slot) {
        self.0[slot.0 as usize / 64] &= !(1 << (slot.0 % 64));
    }

    pub(crate) fn clear(&mut self) {
        self.0.fill(0);
    }

    /// Visits the slots in rising order, and keeps those for which `keep` is true.
    #[inline]
    pub(crate) fn retain(&mut self, mut keep: impl FnMut(Slot) -> bool) {
        for (first, word) in (0..).step_by(64).zip(&mut self.0) {
            let mut rest = *word;
            while rest != 0 {
                let bit = rest.trailing_zeros();
                *word ^= u64::from(!keep(Slot(first + bit))) << bit;
                rest &= rest - 1;
            }
        }
    }
}
