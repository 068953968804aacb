//! A pack's blackboard, which has two areas and no arbiter.
//!
//! Members tell each other of enemies in the first. The pack gives its order in the second, with a
//! priority, before they run their own trees. Every entry is stamped, and expires.

use crate::clock::{Clock, Stamp};
use crate::order::Conduct;
use crate::rules::tree::Priority;
use crate::world::{CHASE_SECONDS, EntityRef};

/// News of one enemy stands against that of another for this long, so that a pack does not dither.
const STEADY_SECONDS: f32 = 1.0;

/// News of an enemy.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Sighting {
    pub(super) enemy: EntityRef,
    pub(super) when: Stamp,
    /// Whether the party saw it or was hit by it, rather than heard of it.
    pub(super) is_firsthand: bool,
    /// Whether it was seen to leave by a link, and so is followed wherever that leads.
    pub(super) is_chase: bool,
}

impl Sighting {
    pub(super) fn new(enemy: EntityRef, when: Stamp) -> Self {
        Self { enemy, when, is_firsthand: true, is_chase: false }
    }

    pub(super) fn is_stale(&self, clock: &Clock, memory_seconds: f32) -> bool {
        let least_seconds = if self.is_chase { CHASE_SECONDS } else { 0.0 };
        clock.seconds_since(self.when) > memory_seconds.max(least_seconds)
    }
}

/// What a pack tells its members to do.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Command {
    pub(super) conduct: Conduct,
    pub(super) priority: Priority,
    pub(super) when: Stamp,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Blackboard {
    /// The members' area.
    pub(super) sighting: Option<Sighting>,
    /// The pack's area.
    pub(super) command: Option<Command>,
}

impl Blackboard {
    /// Writes a member's news, unless there is better. Returns whether the enemy is another.
    pub(super) fn post(&mut self, news: Sighting, clock: &Clock) -> bool {
        let Some(old) = self.sighting else {
            self.sighting = Some(news);
            return true;
        };
        let newer_by = clock.seconds_since(old.when) - clock.seconds_since(news.when);
        let is_better = match (news.is_firsthand, old.is_firsthand) {
            _ if newer_by > STEADY_SECONDS => true,
            (true, false) => true,
            (false, true) => false,
            _ => news.enemy == old.enemy && newer_by > 0.0,
        };
        if is_better {
            self.sighting = Some(news);
        }
        is_better && news.enemy != old.enemy
    }

    /// Wipes whatever is older than `seconds`.
    pub(super) fn expire(&mut self, clock: &Clock, seconds: f32) {
        self.sighting.take_if(|sighting| sighting.is_stale(clock, seconds));
        self.command.take_if(|command| clock.seconds_since(command.when) > seconds);
    }

    /// A member's own choice counts only if its priority is above this.
    pub(super) fn priority(&self) -> Priority {
        self.command.map_or(0, |command| command.priority)
    }

    /// What members do who have no better idea.
    pub(super) fn conduct(&self) -> Conduct {
        self.command.map_or(Conduct::Resting, |command| command.conduct)
    }
}
