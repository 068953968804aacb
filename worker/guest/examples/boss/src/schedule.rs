//! How a plan gets from the advisor to the game.
//!
//! Advice takes a different time to come on each occasion, and a combination that is half a second
//! out will miss. So each move carries the tick of the fight's clock at which it is due. The plan's
//! steps hand all its moves over at once, and the game keeps them in a [`Schedule`].

use serde::{Deserialize, Serialize};

use crate::rules::{Action, Move, Ticks};

/// A move may begin this much before or after it is due.
const TOLERANCE: i16 = 5;
/// In place of an action's number: the move is left to the cheap rule.
const BY_RULE: u32 = 0xff;

/// One move of a plan.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct TimedMove {
    /// When it is due, by [the fight's clock](crate::rules::Boss::clock).
    pub due: Ticks,
    /// With none, the cheap rule chooses when the time comes, and sees more than the search could.
    pub what: Option<Move>,
}

impl TimedMove {
    /// The action of its step, whose target is the move's.
    pub fn to_action(self) -> u32 {
        u32::from(self.due) << 8 | self.what.map_or(BY_RULE, |what| what.action.number())
    }

    /// The move in an order, whose target has this seat.
    pub fn from_action(action: u32, target: Option<usize>) -> Self {
        let what = Action::from_number(action & 0xff).zip(target);
        Self {
            due: (action >> 8) as Ticks,
            what: what.map(|(action, target)| Move { action, target }),
        }
    }

    /// How long after `time` it is due, on a clock that wraps round.
    fn after(self, time: Ticks) -> i16 {
        self.due.wrapping_sub(time) as i16
    }
}

/// The moves that a boss has been advised to make.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Schedule(Vec<TimedMove>);

impl Schedule {
    /// Adds a move in place of all that were due from then on, and forgets those that are past.
    pub fn add(&mut self, new: TimedMove, now: Ticks) {
        self.0.retain(|old| old.after(now) >= -TOLERANCE && old.after(new.due) < -TOLERANCE);
        self.0.push(new);
    }

    /// The move that is due `now`, if any.
    pub fn due(&self, now: Ticks) -> Option<Move> {
        self.0.iter().rfind(|it| (-TOLERANCE..=TOLERANCE).contains(&it.after(now)))?.what
    }
}
