//! Changing the rules of a world that is running.

use super::{Rulebook, are_the_same};

/// A change of settings that a running server cannot take. It keeps the settings that it had.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{what} cannot change without a restart")]
pub struct ReloadError {
    what: String,
}

/// The refusal of a change to `what`.
pub fn needs_restart(what: impl Into<String>) -> ReloadError {
    ReloadError { what: what.into() }
}

impl Rulebook {
    /// Whether `next` leaves all that the game holds (kinds, tags, coordinates) meaning what it did.
    pub(crate) fn allows(&self, next: &Self) -> Result<(), ReloadError> {
        if self.world.unit != next.world.unit {
            return Err(needs_restart("`world.unit`"));
        }
        if self.world != next.world {
            return Err(needs_restart("the `[world]` table"));
        }
        if !self.grounds.allows(&next.grounds) {
            return Err(needs_restart("which grounds there are, are doors, or block sight"));
        }
        if !are_the_same(&self.tag_names, &next.tag_names) {
            return Err(needs_restart("the list of `tags`"));
        }
        self.prediction.allows(&next.prediction)?;
        let mut names = self.kind_names.iter().chain(&next.kind_names);
        if let Some(name) =
            names.find(|name| self.kind(name).is_none() || next.kind(name).is_none())
        {
            return Err(needs_restart(format!("whether there is a kind {name:?}")));
        }
        match self.kinds.iter().zip(&next.kinds).position(|(old, new)| old.role != new.role) {
            Some(index) => Err(needs_restart(format!("the role of {:?}", self.kind_names[index]))),
            None => Ok(()),
        }
    }
}
