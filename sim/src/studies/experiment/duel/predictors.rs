//! Those who take part.

use std::fmt;

use anyhow::Result;

use crate::Random;
use crate::game::Setup;
use crate::game::scenario::duel::{Engine, Guesser, Markov, NoGuess, RepeatLast};
use crate::studies::experiment::server_behind;

/// To the workers that mine for the paper's predictor.
const ROUND_TRIP_SECONDS: f64 = 0.2;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Predictor {
    None,
    RepeatLast,
    Markov {
        order: usize,
        is_shared: bool,
    },
    /// With the settings of the paper's experiment.
    Paper,
    /// With a threshold that suits these games.
    PaperTuned,
    Adaptive,
    /// It knows each generated player's combos.
    Best,
}

pub(super) fn chains() -> impl Iterator<Item = Predictor> {
    let of_each_order =
        |is_shared| (1..=4).map(move |order| Predictor::Markov { order, is_shared });
    [false, true].into_iter().flat_map(of_each_order)
}

impl Predictor {
    /// All that see only the moves.
    pub(super) fn learners() -> impl Iterator<Item = Self> {
        let ours = [Self::Paper, Self::PaperTuned, Self::Adaptive];
        [Self::None, Self::RepeatLast].into_iter().chain(chains()).chain(ours)
    }

    /// What plays its part, if it is a learner.
    pub(super) fn guesser(
        self,
        setup: Setup,
        players: usize,
        random: Random,
    ) -> Result<Option<Box<dyn Guesser>>> {
        let paper = || setup.clone().with("prediction.predictor", "paper");
        let setup = match self {
            Self::Best => return Ok(None),
            Self::None => return Ok(Some(Box::new(NoGuess))),
            Self::RepeatLast => return Ok(Some(Box::new(RepeatLast::default()))),
            Self::Markov { order, is_shared } => {
                return Ok(Some(Box::new(Markov::new(order, is_shared))));
            }
            Self::Paper => (paper()?.with("prediction.nodes", 7)?)
                .with("prediction.support", 0.7)?
                .with("prediction.error", 0.5)?,
            Self::PaperTuned => paper()?.with("prediction.support", 0.002)?,
            Self::Adaptive => setup,
        };
        let server = server_behind(&setup, Some(ROUND_TRIP_SECONDS), random)?;
        Ok(Some(Box::new(Engine::new(server, players)?)))
    }
}

impl fmt::Display for Predictor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::None => f.write_str("none"),
            Self::RepeatLast => f.write_str("repeat-last"),
            Self::Markov { order, is_shared: false } => write!(f, "order {order}, per player"),
            Self::Markov { order, is_shared: true } => write!(f, "order {order}, shared"),
            Self::Paper => f.write_str("paper"),
            Self::PaperTuned => f.write_str("paper, tuned"),
            Self::Adaptive => f.write_str("adaptive"),
            Self::Best => f.write_str("best possible"),
        }
    }
}
