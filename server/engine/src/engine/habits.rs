//! What the engine knows of players.

use super::Engine;
use crate::error::InputError;
use crate::habit::{Habits, ImportError, Move, Prediction};
use crate::rules::Role;
use crate::slot::Slot;

impl Engine {
    /// The names of the moves, as they were declared.
    pub fn move_names(&self) -> &[String] {
        self.world.rulebook.prediction.move_names()
    }

    /// The move called `name`, in any letter case.
    pub fn move_named(&self, name: &str) -> Option<Move> {
        self.world.rulebook.prediction.move_named(name)
    }

    /// The predictions that the last tick made anew.
    pub fn predictions(&self) -> &[Prediction] {
        &self.systems.owners.habits.predictions
    }

    /// What the player `id` is likely to do next.
    pub fn predict(&self, id: u64) -> Result<Prediction, InputError> {
        let guess = self.world.guesses.of(self.player(id)?);
        Ok(Prediction::new(&self.world.rulebook.prediction, id, guess))
    }

    /// What has been learned of the player `id`.
    pub fn habits(&self, id: u64) -> Result<Habits, InputError> {
        let (slot, rules) = (self.player(id)?, &self.world.rulebook.prediction);
        let skill = self.systems.skills.of(slot).factor().into();
        Ok(Habits { skill, ..self.systems.owners.habits.habits(rules, slot) })
    }

    /// The same, whole and as bytes.
    pub fn export_habits(&self, id: u64) -> Result<Vec<u8>, InputError> {
        let (slot, rules) = (self.player(id)?, &self.world.rulebook.prediction);
        Ok(self.systems.owners.habits.export(rules, slot, self.systems.skills.of(slot)))
    }

    /// Replaces what has been learned of the player `id`, between ticks.
    pub fn import_habits(&mut self, id: u64, bytes: &[u8]) -> Result<(), ImportError> {
        let slot = self.player(id)?;
        let (rules, guesses) = (&self.world.rulebook.prediction, &mut self.world.guesses);
        let skill = self.systems.owners.habits.import(rules, guesses, (slot, id), bytes)?;
        self.systems.skills.set(&mut self.world, slot, skill);
        Ok(())
    }

    /// What all players do, as bytes.
    pub fn export_shared_habits(&self) -> Vec<u8> {
        self.systems.owners.habits.export_shared(&self.world.rulebook.prediction)
    }

    /// Replaces that, between ticks.
    pub fn import_shared_habits(&mut self, bytes: &[u8]) -> Result<(), ImportError> {
        let (rules, guesses) = (&self.world.rulebook.prediction, &mut self.world.guesses);
        self.systems.owners.habits.import_shared(rules, guesses, bytes)
    }

    /// Refuses any id but a player's.
    fn player(&self, id: u64) -> Result<Slot, InputError> {
        let (rulebook, bodies) = (&self.world.rulebook, &self.world.bodies);
        let slot = bodies.slot_of(id).ok_or(InputError::UnknownId(id))?;
        let is_player = rulebook.traits(bodies.all[slot].kind).role == Role::Player;
        if is_player { Ok(slot) } else { Err(InputError::NotAPlayer(id)) }
    }
}
