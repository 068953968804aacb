//! Players and NPCs trade blows, in pairs.
//!
//! Twice a second each player attacks or defends at one of three heights. The NPC must commit
//! beforehand. If it defends, it blocks the one attack that it expected. If it also strikes back,
//! its blow lands only when the player made the very move that it expected.

mod fighter;
mod guesser;
mod rivals;
mod score;

use anyhow::Result;

pub use self::fighter::{Behaviour, CHANGE_AFTER, Fighter, STYLES};
pub use self::guesser::{Engine, Guess, Guesser, Turn};
pub use self::rivals::{Markov, NoGuess, RepeatLast};
pub use self::score::{Guesses, Score};
use crate::Random;
use crate::game::Setup;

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
        let school = random.fork();
        let fighter = |_| Fighter::new(behaviour, random.fork()).of_school(school.clone());
        Self { fighters: (0..players).map(fighter).collect() }
    }

    /// Has each player make one move, against NPCs that `guesser` advises.
    pub fn beat(&mut self, guesser: &mut dyn Guesser) -> Result<Score> {
        let guesses = (0..self.fighters.len()).map(|player| guesser.guess(player));
        let (score, turns) = self.meet(guesses.collect::<Result<_>>()?);
        guesser.watch(&turns)?;
        if self.fighters.iter().any(Fighter::is_new) {
            guesser.watch(&vec![Turn::Leave; turns.len()])?;
        }
        Ok(score)
    }

    /// The same, against NPCs that know each player's combos.
    pub fn beat_knowing_all(&mut self) -> Score {
        let guesses = self.fighters.iter().map(Fighter::best_guess);
        self.meet(guesses.map(|(style, chance)| Some(Guess::new(style, chance))).collect()).0
    }

    fn meet(&mut self, guesses: Vec<Option<Guess>>) -> (Score, Vec<Turn>) {
        let styles = Vec::from_iter(self.fighters.iter_mut().map(Fighter::strike));
        let scores = guesses
            .into_iter()
            .zip(&styles)
            .map(|(guess, &style)| Score::of(guess, style, style < STYLES / 2));
        (scores.sum(), styles.into_iter().map(Turn::Move).collect())
    }
}
