//! Players' habits, and what they are likely to do next.

use npcgrid_advisor::with_default_float_mode;

use super::Server;
use crate::{Habits, ImportError, InputError, Move, Prediction};

impl Server {
    /// The move called `name` in the settings.
    pub fn move_named(&self, name: &str) -> Result<Move, InputError> {
        self.engine.move_named(name).ok_or_else(|| InputError::UnknownMove(name.to_owned()))
    }

    /// The names of the moves as they were declared, each at its [`index`](Move::index).
    pub fn move_names(&self) -> &[String] {
        self.engine.move_names()
    }

    /// What the player `id` is likely to do next. It is looked up, and takes constant time.
    ///
    /// ```
    /// use npcgrid::{Changes, Response, Server, Settings};
    ///
    /// let text = "kinds.hero.role = 'player'\nprediction.moves = ['jab', 'hook', 'kick']";
    /// let mut server = Server::lockstep(&Settings::from_toml(text)?, Default::default());
    /// let mut changes = Changes::new();
    /// changes.spawn(7, server.kind("hero")?, [0.0, 0.0]);
    /// for name in ["jab", "jab", "kick"].into_iter().cycle().take(32) {
    ///     changes.make_move(7, server.move_named(name)?);
    ///     server.tick(0.5, &changes)?;
    ///     changes.clear();
    /// }
    /// let prediction = server.predict(7)?;
    /// assert_eq!(prediction.next, Some(server.move_named("kick")?));
    /// assert_eq!(prediction.response, Response::Counter);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn predict(&self, id: u64) -> Result<Prediction, InputError> {
        with_default_float_mode(|| self.engine.predict(id))
    }

    /// The predictions that the last tick made anew: one for each player who moved, or whose counts
    /// changed. Any other stands as it was, unless its player is yet to move.
    pub fn predictions(&self) -> &[Prediction] {
        self.engine.predictions()
    }

    /// The frequent patterns of the player `id`, and how many of their moves are behind them.
    pub fn habits(&self, id: u64) -> Result<Habits, InputError> {
        with_default_float_mode(|| self.engine.habits(id))
    }

    /// All that has been learned of the player `id`, for the game to keep. A despawn forgets it.
    pub fn export_habits(&self, id: u64) -> Result<Vec<u8>, InputError> {
        with_default_float_mode(|| self.engine.export_habits(id))
    }

    /// Replaces what has been learned of the player `id` with what any server exported.
    ///
    /// Moves are matched by name, so the list of them may have changed. After an error nothing has.
    pub fn import_habits(&mut self, id: u64, habits: &[u8]) -> Result<(), ImportError> {
        with_default_float_mode(|| self.engine.import_habits(id, habits))?;
        self.note(|recorder| recorder.import_habits(id, habits));
        Ok(())
    }

    /// What all players do, from which newcomers are predicted, for the game to keep. It has no ids,
    /// and only the patterns that at least five players have made.
    pub fn export_shared_habits(&self) -> Vec<u8> {
        with_default_float_mode(|| self.engine.export_shared_habits())
    }

    /// Replaces that with what any server exported. Moves are matched by name, and after an error
    /// nothing has changed.
    pub fn import_shared_habits(&mut self, habits: &[u8]) -> Result<(), ImportError> {
        with_default_float_mode(|| self.engine.import_shared_habits(habits))?;
        self.note(|recorder| recorder.import_shared_habits(habits));
        Ok(())
    }
}
