//! Players' habits, and what they foretell of each one's next move.
//!
//! | Module | Job |
//! |---|---|
//! | [`adaptive`] | The default predictor, which counts on the tick |
//! | [`journal`], [`mining`] | A player's batches and their jobs, if the settings ask for mining |
//! | [`recount`] | The check on workers' counts |
//! | [`tree`] | MSS-BE and MSS-MB, and the paper's predictor |
//! | [`export`] | The stored formats |

mod adaptive;
mod export;
mod journal;
mod learner;
mod mining;
mod players;
mod prediction;
mod recount;
#[cfg(test)]
mod tests;
mod tree;

use npcgrid_protocol::mining::BREAK;

pub use self::export::ImportError;
use self::learner::{Common, Learner};
use self::mining::Mining;
use self::players::Players;
pub use self::prediction::{Habits, Pattern, Prediction};
use crate::intent::Intents;
use crate::jobs::{JobEnd, Outbox};
use crate::prefetch::prefetch;
use crate::rules::PredictionRules;
pub use crate::rules::{Move, Response};
use crate::senses::Senses;
use crate::skill::Skill;
use crate::slot::Slot;
use crate::system::System;
use crate::world::{Event, Guesses, World};

/// How many moves ahead a player's counts are asked for, and twice as far ahead the player.
const LOOKAHEAD: usize = 3;

/// Learns every player's habits. A player costs nothing until their first move.
#[derive(Debug, Default)]
pub(crate) struct HabitSystem {
    players: Players,
    common: Common,
    mining: Mining,
    /// This tick's moves and breaks, each with its player's slot and id.
    reported: Vec<(Slot, u64, u8)>,
    /// Those that the last tick made anew.
    pub(crate) predictions: Vec<Prediction>,
}

impl System for HabitSystem {
    fn on_event(&mut self, _: &World, event: Event) {
        match event {
            Event::Despawning(slot) => self.players.remove(slot),
            Event::MoveMade { player, id, made } => {
                self.reported.push((player, id, made.map_or(BREAK, Move::index)));
            }
            _ => {}
        }
    }

    fn post_jobs(&mut self, world: &World, _: &mut Senses, _: &mut Intents, outbox: &mut Outbox) {
        let rules = &world.rulebook.prediction;
        self.mining.dispatch(rules, &mut self.players, world.clock.now, outbox);
    }

    fn finish_job(&mut self, world: &World, _: &mut Senses, _: &mut Intents, end: JobEnd) {
        self.mining.finish(&world.rulebook.prediction, &mut self.players, end);
    }
}

impl HabitSystem {
    /// Takes in the moves that have been reported, before any NPC thinks.
    pub(crate) fn learn(&mut self, rules: &PredictionRules, guesses: &mut Guesses) {
        let Self { players, common, reported, .. } = self;
        for (at, &(slot, id, made)) in reported.iter().enumerate() {
            let ahead = |by: usize| {
                reported.get(at + by).and_then(|&(slot, _, made)| Some((players.get(slot)?, made)))
            };
            ahead(2 * LOOKAHEAD).inspect(|(learner, _)| prefetch(*learner));
            ahead(LOOKAHEAD).inspect(|(learner, made)| learner.prefetch(rules, common, *made));
            let learner = players.get_or_insert(slot, || Learner::new(rules, common, id));
            guesses.set(slot, learner.learn(rules, common, made));
            players.mark_dirty(slot);
        }
        if !reported.is_empty() {
            guesses.of_newcomer = common.guess_for_newcomer(rules);
            reported.clear();
        }
    }

    /// Lists the predictions for the players whose moves or counts have changed.
    pub(crate) fn publish(&mut self, rules: &PredictionRules, guesses: &mut Guesses) {
        let Self { players, common, predictions, .. } = self;
        predictions.clear();
        players.take_dirty(|slot, learner| {
            if learner.journal.is_some() {
                guesses.set(slot, learner.guess(rules, common));
            }
            predictions.push(Prediction::new(rules, learner.id, guesses.of(slot)));
        });
    }

    pub(crate) fn habits(&self, rules: &PredictionRules, player: Slot) -> Habits {
        self.read(rules, player, |learner| learner.habits(rules))
    }

    pub(crate) fn export(&self, rules: &PredictionRules, player: Slot, skill: Skill) -> Vec<u8> {
        self.read(rules, player, |learner| export::player::export(rules, learner, skill))
    }

    /// Replaces all that is known of a player. A job that is out for them is no longer waited for.
    /// Returns their skill, which is kept elsewhere.
    pub(crate) fn import(
        &mut self,
        rules: &PredictionRules,
        guesses: &mut Guesses,
        (player, id): (Slot, u64),
        bytes: &[u8],
    ) -> Result<Skill, ImportError> {
        let (mut learner, skill) = export::player::import(rules, id, bytes)?;
        guesses.set(player, learner.guess(rules, &mut self.common));
        self.players.remove(player);
        self.players.get_or_insert(player, || learner);
        self.players.mark_dirty(player);
        Ok(skill)
    }

    pub(crate) fn export_shared(&self, rules: &PredictionRules) -> Vec<u8> {
        export::shared::export(rules, &self.common.population)
    }

    /// Replaces what all players do. Those who have moved are predicted by it after their next move.
    pub(crate) fn import_shared(
        &mut self,
        rules: &PredictionRules,
        guesses: &mut Guesses,
        bytes: &[u8],
    ) -> Result<(), ImportError> {
        self.common.population = export::shared::import(rules, bytes)?;
        guesses.of_newcomer = self.common.guess_for_newcomer(rules);
        Ok(())
    }

    fn read<T>(&self, rules: &PredictionRules, player: Slot, read: impl Fn(&Learner) -> T) -> T {
        self.players.get(player).map_or_else(|| read(&Learner::blank(rules, 0)), &read)
    }
}
