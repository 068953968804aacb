//! A timing wheel, since a quarter of a billion jobs are too many for a heap.

use std::time::Duration;

/// One for each millisecond, to well past a job's deadline.
const SLOTS: usize = 4096;

/// Things that are due within the next four seconds.
#[derive(Debug)]
pub(super) struct Wheel<T> {
    slots: Vec<Vec<T>>,
    /// Empty slots give up their memory, so that the little in use stays in the processor's cache.
    spare: Vec<Vec<T>>,
    present: usize,
}

impl<T> Default for Wheel<T> {
    fn default() -> Self {
        let slots = std::iter::repeat_with(Vec::new).take(SLOTS).collect();
        Self { slots, spare: Vec::new(), present: 0 }
    }
}

impl<T> Wheel<T> {
    /// Plans `item` for the first turn after `wait`, or drops it if that is beyond the wheel.
    pub fn plan(&mut self, wait: Duration, item: T) {
        let Ok(millis @ ..SLOTS) = usize::try_from(wait.as_millis()) else { return };
        let slot = &mut self.slots[(self.present + millis + 1) % SLOTS];
        if slot.is_empty() {
            *slot = self.spare.pop().unwrap_or_default();
        }
        slot.push(item);
    }

    /// Moves on by a millisecond, and adds what is then due to `due`.
    pub fn turn(&mut self, due: &mut Vec<T>) {
        self.present = (self.present + 1) % SLOTS;
        let slot = &mut self.slots[self.present];
        if !slot.is_empty() {
            due.append(slot);
            self.spare.push(std::mem::take(slot));
        }
    }
}
