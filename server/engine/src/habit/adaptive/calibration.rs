//! Turns the mixer's chance for its guess into how often such guesses have proved right.

use serde::{Deserialize, Serialize};

/// The curve is straight between so many points. They are spaced by the root of the chance, since
/// a game of many moves has only low ones.
const KNOTS: usize = 21;
/// The mixer's own word counts for so many guesses at each knot...
const FIRST_GUESSES: f32 = 6.0;
/// ...and a knot remembers about so many.
const MAX_GUESSES: f32 = 800.0;
/// A knot has on average two thirds of the say in the guesses that it learns from.
const GAIN: f32 = 1.5;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Knot {
    accuracy: f32,
    guesses: f32,
}

/// It is stored with what all players do.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Calibration([Knot; KNOTS]);

impl Default for Calibration {
    fn default() -> Self {
        Self(std::array::from_fn(|at| {
            let root = at as f32 / (KNOTS - 1) as f32;
            Knot { accuracy: root * root, guesses: FIRST_GUESSES }
        }))
    }
}

impl Calibration {
    pub(super) fn is_possible(&self) -> bool {
        self.0.iter().all(|Knot { accuracy, guesses }| {
            (0.0..=1.0).contains(accuracy) && (FIRST_GUESSES..=MAX_GUESSES).contains(guesses)
        })
    }

    #[inline]
    pub(super) fn apply(&self, chance: f32) -> f32 {
        let parts = neighbours(chance).map(|(at, share)| self.0[at].accuracy * share);
        (parts[0] + parts[1]).min(1.0)
    }

    #[inline]
    pub(super) fn learn(&mut self, chance: f32, was_right: bool) {
        let error = f32::from(was_right) - self.apply(chance);
        for (at, share) in neighbours(chance) {
            let Knot { accuracy, guesses } = &mut self.0[at];
            *guesses = (*guesses + share).min(MAX_GUESSES);
            *accuracy = (*accuracy + GAIN * error * share / *guesses).clamp(0.0, 1.0);
        }
    }
}

/// The knots on either side of a chance, and the share of each.
#[inline]
fn neighbours(chance: f32) -> [(usize, f32); 2] {
    let place = chance.sqrt() * (KNOTS - 1) as f32;
    let below = (place as usize).min(KNOTS - 2);
    let beyond = place - below as f32;
    [(below, 1.0 - beyond), (below + 1, beyond)]
}
