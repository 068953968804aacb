//! Players and NPCs trade blows, in pairs.
//!
//! Twice a second each player attacks or defends at one of three heights. The NPC must commit
//! beforehand. If it defends, it blocks the one attack that it expected. If it also strikes back,
//! its blow lands only when the player made the very move that it expected.

mod fighter;
mod guesser;

use std::iter::Sum;

use anyhow::Result;
use npcgrid::Response;

pub use self::fighter::{Behaviour, CHANGE_AFTER, Fighter, STYLES};
pub use self::guesser::{Engine, Guess, Guesser, Markov, NoGuess, RepeatLast};
use crate::Random;
use crate::game::Setup;

/// What came of some moves. Every attack that gets through does the same damage.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Score {
    /// How many there were.
    pub moves: f64,
    /// Those that were guessed.
    pub guessed: f64,
    /// The sum of the chances that the guesses were given.
    pub claimed: f64,
    /// Those that were attacks.
    pub attacks: f64,
    /// The attacks that were blocked.
    pub blocked: f64,
    /// The NPCs' blows in return.
    pub counters: f64,
    /// Those of them that landed.
    pub landed: f64,
}

impl Score {
    fn of(guess: Option<Guess>, style: u8) -> Self {
        let is_right = guess.is_some_and(|guess| guess.style == style);
        let response = guess.map_or(Response::TakeHit, |guess| guess.response);
        let (is_attack, counters) = (style < STYLES / 2, response == Response::Counter);
        Self {
            moves: 1.0,
            guessed: is_right.into(),
            claimed: guess.map_or(0.0, |guess| guess.chance),
            attacks: is_attack.into(),
            blocked: (is_attack && is_right && response != Response::TakeHit).into(),
            counters: counters.into(),
            landed: (counters && is_right).into(),
        }
    }
}

impl Sum for Score {
    fn sum<I: Iterator<Item = Self>>(scores: I) -> Self {
        scores.fold(Self::default(), |a, b| Self {
            moves: a.moves + b.moves,
            guessed: a.guessed + b.guessed,
            claimed: a.claimed + b.claimed,
            attacks: a.attacks + b.attacks,
            blocked: a.blocked + b.blocked,
            counters: a.counters + b.counters,
            landed: a.landed + b.landed,
        })
    }
}

/// Many duels, side by side.
#[derive(Debug)]
pub struct Duel {
    fighters: Vec<Fighter>,
}

impl Duel {
    /// The settings, with the six styles and the default predictor.
    pub fn setup() -> Result<Setup> {
        Setup::parse(include_str!("../../../../settings/duel.toml"))
    }

    /// With so many players who behave alike, each with habits of their own.
    pub fn new(behaviour: Behaviour, players: usize, mut random: Random) -> Self {
        Self { fighters: (0..players).map(|_| Fighter::new(behaviour, random.fork())).collect() }
    }

    /// Has each player make one move, against NPCs that `guesser` advises.
    pub fn beat(&mut self, guesser: &mut dyn Guesser) -> Result<Score> {
        let guesses = (0..self.fighters.len()).map(|player| guesser.guess(player));
        let (score, moves) = self.meet(guesses.collect::<Result<_>>()?);
        guesser.watch(&moves)?;
        Ok(score)
    }

    /// The same, against NPCs that know each player's combos.
    pub fn beat_knowing_all(&mut self) -> Score {
        let guesses = self.fighters.iter().map(Fighter::best_guess);
        self.meet(guesses.map(|(style, chance)| Some(Guess::new(style, chance))).collect()).0
    }

    fn meet(&mut self, guesses: Vec<Option<Guess>>) -> (Score, Vec<Option<u8>>) {
        let styles = Vec::from_iter(self.fighters.iter_mut().map(Fighter::strike));
        let scores =
            guesses.into_iter().zip(&styles).map(|(guess, &style)| Score::of(guess, style));
        (scores.sum(), styles.into_iter().map(Some).collect())
    }
}
