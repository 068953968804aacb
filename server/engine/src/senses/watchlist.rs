//! One NPC's part of the [`sightings`](super::sightings).

/// The most enemies that one NPC lists. In a denser crowd it lists the nearest.
pub const MAX_LISTED: usize = 512;
/// A list that has had no room for an enemy is made afresh after so many refinements, and up to as
/// many again, so that lists which filled together are not all made on one tick.
const OVERFLOW_REFINEMENTS: u32 = 6;
/// A list starts with room for so many, so that it seldom grows.
const USUAL_LISTED: usize = 16;

/// The enemies that an NPC may see. Those that it did at its last refinement come first.
#[derive(Debug, Default)]
pub(super) struct Watchlist {
    pub(super) enemies: Vec<u32>,
    pub(super) coupled: u32,
    /// If it has had no room for an enemy, the refinements until it is made afresh.
    pub(super) overflow: Option<u8>,
}

impl Watchlist {
    pub(super) fn clear(&mut self) {
        self.enemies.clear();
        (self.coupled, self.overflow) = (0, None);
    }

    pub(super) fn add(&mut self, enemy: u32) {
        if self.enemies.len() < MAX_LISTED {
            self.enemies.reserve(USUAL_LISTED.saturating_sub(self.enemies.len()));
            self.enemies.push(enemy);
        } else {
            self.overflow
                .get_or_insert((OVERFLOW_REFINEMENTS + enemy % OVERFLOW_REFINEMENTS) as u8);
        }
    }

    pub(super) fn remove(&mut self, enemy: u32) {
        // A chunk at a time, which takes SIMD.
        let Some(chunk) = self.enemies.chunks(64).position(|chunk| chunk.contains(&enemy)) else {
            return;
        };
        let others = self.enemies[64 * chunk..].iter().take_while(|&&listed| listed != enemy);
        let mut place = 64 * chunk + others.count();
        if place < self.coupled as usize {
            self.coupled -= 1;
            self.enemies.swap(place, self.coupled as usize);
            place = self.coupled as usize;
        }
        self.enemies.swap_remove(place);
    }

    /// Removes every enemy that `is_gone`.
    pub(super) fn purge(&mut self, is_gone: impl Fn(u32) -> bool) {
        let coupled = self.enemies[..self.coupled as usize].iter();
        self.coupled = coupled.filter(|&&enemy| !is_gone(enemy)).count() as u32;
        self.enemies.retain(|&enemy| !is_gone(enemy));
    }
}
