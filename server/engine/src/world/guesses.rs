//! What each player is expected to do next. It takes no memory until a player moves.

use super::World;
use crate::rules::{Guess, Response, Role};
use crate::slot::Slot;

#[derive(Debug, Default)]
pub(crate) struct Guesses {
    /// By slot, for those who have moved or whose habits were imported.
    own: Vec<Option<Option<Guess>>>,
    /// For every other player.
    pub(crate) of_newcomer: Option<Guess>,
}

impl Guesses {
    #[inline]
    pub(crate) fn of(&self, player: Slot) -> Option<Guess> {
        self.own.get(player.0 as usize).copied().flatten().unwrap_or(self.of_newcomer)
    }

    #[inline]
    pub(crate) fn set(&mut self, player: Slot, guess: Option<Guess>) {
        let at = player.0 as usize;
        self.own.resize(self.own.len().max(at + 1), None);
        self.own[at] = Some(guess);
    }

    pub(super) fn clear(&mut self, slot: Slot) {
        self.own.get_mut(slot.0 as usize).and_then(Option::take);
    }
}

impl World {
    /// What an entity is expected to do next, if it is a player of whom anything is.
    #[inline]
    pub(crate) fn guess(&self, slot: Slot) -> Option<(Guess, Response)> {
        let guess = self.guesses.of(slot).filter(|_| self.traits(slot).role == Role::Player)?;
        Some((guess, self.rulebook.prediction.response(guess.chance)))
    }

    /// Tells each NPC that has a target what to expect of it.
    pub(crate) fn sign_responses(&mut self) {
        if self.rulebook.prediction.moves.is_empty() {
            return;
        }
        for place in 0..self.orders.all.len() {
            if self.orders.has_target[place] {
                let target = self.orders.all[place].target.and_then(|id| self.bodies.slot_of(id));
                let (guess, response) = target.and_then(|slot| self.guess(slot)).unzip();
                let order = self.orders.at_mut(place);
                (order.expects, order.response) = (guess.map(|it| it.next), response);
            }
        }
    }
}
