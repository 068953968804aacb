//! Players' habits: their moves go out in batches to be mined, and the counts foretell the next.
//!
//! | File | Job |
//! |---|---|
//! | `journal.rs` | One player's batches |
//! | `mining.rs` | Jobs |
//! | `recount.rs` | The check on workers' counts |
//! | `tree.rs` | MSS-BE and MSS-MB |
//! | `forecast.rs` | The two predictors |

mod export;
mod forecast;
mod journal;
mod learner;
mod mining;
mod players;
mod prediction;
mod recount;
#[cfg(test)]
mod tests;
mod tree;

use std::time::Duration;

use npcgrid_protocol::Outcome;
use npcgrid_protocol::mining::BREAK;

pub use self::export::ImportError;
use self::forecast::{Forecaster, Guess};
use self::learner::Learner;
use self::mining::Mining;
use self::players::Players;
pub use self::prediction::{Habits, Pattern, Prediction};
use crate::changes::Changes;
use crate::outbox::Outbox;
use crate::rules::PredictionRules;
pub use crate::rules::{Move, Response};

/// Learns every player's habits. A player costs nothing until their first move.
#[derive(Debug, Default)]
pub(crate) struct Observer {
    players: Players,
    mining: Mining,
    forecaster: Forecaster,
    /// Those that the last tick made anew.
    pub(crate) predictions: Vec<Prediction>,
}

impl Observer {
    /// Takes in the admitted `changes`, and posts the jobs that are due.
    pub(crate) fn begin_tick(
        &mut self,
        rules: &PredictionRules,
        changes: &Changes,
        now: Duration,
        outbox: &mut Outbox,
    ) {
        if !self.players.learners.is_empty() {
            changes.despawns.iter().for_each(|id| _ = self.players.learners.remove(id));
        }
        for &(id, made) in &changes.moves {
            let learner = self.players.learners.entry(id).or_default();
            if let Some(made) = made {
                let Learner { journal, context, weights, .. } = &mut **learner;
                self.forecaster.score(rules, &journal.tree, context, made.index(), weights);
            }
            learner.note(rules, made.map_or(BREAK, Move::index));
            self.players.stir(id);
        }
        self.mining.dispatch(rules, &mut self.players, now, outbox);
    }

    pub(crate) fn forget(&mut self, id: u64) {
        self.players.learners.remove(&id);
    }

    /// Takes in the end of a job, and tells whether it was a mining job that was out.
    pub(crate) fn handle(&mut self, rules: &PredictionRules, outcome: &Outcome) -> bool {
        self.mining.handle(rules, &mut self.players, outcome)
    }

    /// Predicts anew for the players whose moves or counts have changed.
    pub(crate) fn end_tick(&mut self, rules: &PredictionRules) {
        let Players { learners, stirred, .. } = &mut self.players;
        self.predictions.clear();
        for id in stirred.drain(..) {
            let Some(learner) = learners.get_mut(&id).filter(|it| it.is_stirred) else { continue };
            learner.is_stirred = false;
            learner.guess_again(rules, &mut self.forecaster);
            self.predictions.push(prediction(rules, id, learner.guess));
        }
    }

    pub(crate) fn predict(&self, rules: &PredictionRules, id: u64) -> Prediction {
        prediction(rules, id, self.players.learners.get(&id).and_then(|learner| learner.guess))
    }

    pub(crate) fn habits(&self, rules: &PredictionRules, id: u64) -> Habits {
        self.read(id, |learner| learner.habits(rules))
    }

    pub(crate) fn export(&self, rules: &PredictionRules, id: u64) -> Vec<u8> {
        self.read(id, |learner| export::export(rules, learner))
    }

    /// Replaces all that is known of a player. A job that is out for them is no longer waited for.
    pub(crate) fn import(
        &mut self,
        rules: &PredictionRules,
        id: u64,
        bytes: &[u8],
    ) -> Result<(), ImportError> {
        let mut learner = export::import(rules, bytes)?;
        learner.guess_again(rules, &mut self.forecaster);
        learner.is_stirred = self.players.learners.get(&id).is_some_and(|old| old.is_stirred);
        self.players.learners.insert(id, Box::new(learner));
        self.players.stir(id);
        Ok(())
    }

    fn read<T>(&self, id: u64, read: impl FnOnce(&Learner) -> T) -> T {
        match self.players.learners.get(&id) {
            Some(learner) => read(learner),
            None => read(&Learner::default()),
        }
    }
}

fn prediction(rules: &PredictionRules, id: u64, guess: Guess) -> Prediction {
    let (next, chance) = guess.unzip();
    Prediction {
        id,
        next: next.map(Move::from_index),
        chance: chance.unwrap_or(0.0),
        response: chance.map_or(Response::TakeHit, |chance| rules.response(chance)),
    }
}
