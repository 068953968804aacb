//! What comes of NPCs' guesses.

use std::iter::Sum;
use std::ops::Add;

use npcgrid::Response;

use super::guesser::Guess;

/// What came of some moves. Every attack that gets through does the same damage.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Score {
    /// How many there were.
    pub moves: f64,
    /// The guesses, by the fifth of 0 to 1 that their stated chance was in.
    pub fifths: [Guesses; 5],
    /// The moves that were attacks.
    pub attacks: f64,
    /// The attacks that were blocked.
    pub blocked: f64,
    /// The NPCs' blows in return.
    pub counters: f64,
    /// Those of them that landed.
    pub landed: f64,
}

/// Some guesses.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Guesses {
    /// How many there were.
    pub guesses: f64,
    /// Those that were right.
    pub right: f64,
    /// The sum of the chances that they were given.
    pub stated: f64,
}

impl Score {
    /// Of one move.
    pub fn of(guess: Option<Guess>, style: u8, is_attack: bool) -> Self {
        let is_right = guess.is_some_and(|guess| guess.style == style);
        let response = guess.map_or(Response::TakeHit, |guess| guess.response);
        let (counters, mut fifths) = (response == Response::Counter, [Guesses::default(); _]);
        if let Some(Guess { chance, .. }) = guess {
            fifths[((5.0 * chance) as usize).min(4)] =
                Guesses { guesses: 1.0, right: is_right.into(), stated: chance };
        }
        Self {
            moves: 1.0,
            fifths,
            attacks: is_attack.into(),
            blocked: (is_attack && is_right && response != Response::TakeHit).into(),
            counters: counters.into(),
            landed: (counters && is_right).into(),
        }
    }

    /// The share of the moves that were guessed.
    pub fn accuracy(&self) -> f64 {
        self.fifths.iter().map(|it| it.right).sum::<f64>() / self.moves
    }

    /// What the stated chances say that that should be.
    pub fn stated_chance(&self) -> f64 {
        self.fifths.iter().map(|it| it.stated).sum::<f64>() / self.moves
    }
}

impl Add for Score {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let fifths = std::array::from_fn(|at| {
            let (a, b) = (self.fifths[at], other.fifths[at]);
            let (guesses, right) = (a.guesses + b.guesses, a.right + b.right);
            Guesses { guesses, right, stated: a.stated + b.stated }
        });
        Self {
            moves: self.moves + other.moves,
            fifths,
            attacks: self.attacks + other.attacks,
            blocked: self.blocked + other.blocked,
            counters: self.counters + other.counters,
            landed: self.landed + other.landed,
        }
    }
}

impl Sum for Score {
    fn sum<I: Iterator<Item = Self>>(scores: I) -> Self {
        scores.fold(Self::default(), Add::add)
    }
}
