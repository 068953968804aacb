//! Escape from local minima: an NPC that the field holds in place commits to a way, or rests.

use npcgrid_protocol::Vec2;

use super::stuck::{StuckDetector, StuckEvent, Walker};

/// A turn with a cosine under this is a reversal.
const REVERSAL: f32 = -0.5;
/// So many reversals in quick succession mean that it stands on a balance of pulls.
const REVERSALS_AT_BALANCE: u8 = 3;
const REVERSAL_MEMORY_SECONDS: f32 = 0.6;
/// Each time that it has to ignore the field on the way to one goal, it does so for twice as long.
const MAX_DOUBLINGS: u8 = 6;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum EscapeState {
    #[default]
    Following,
    /// It ignores the field for at least this many more seconds, and until the field agrees.
    Determined(f32),
    /// It stands where this little pull was all that was left.
    Resting(Vec2),
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Escape {
    /// Its desired velocity on the last tick.
    pub(super) last_desired: Vec2,
    /// The length of the velocity that it was ordered then.
    pub(super) ordered_speed: f32,
    stuck: StuckDetector,
    /// How long its last cache held, or the present one may.
    pub(super) cached_seconds: f32,
    seconds_since_reversal: f32,
    state: EscapeState,
    reversals: u8,
    episodes: u8,
}

impl Escape {
    /// Whether the field is leading it along with no trouble.
    #[inline]
    pub(super) fn is_calm(&self) -> bool {
        self.state == EscapeState::Following && self.reversals == 0
    }

    /// Takes over from any cache, which gave this last `velocity`. Returns the time that it has
    /// spent on a course in a crowd.
    #[inline]
    pub(super) fn resume(&mut self, velocity: Vec2, seconds_left: f32, was_crowded: bool) -> f32 {
        self.ordered_speed = velocity.length();
        // Time spent at rest is no failure to get anywhere.
        let has_rested = velocity == Vec2::ZERO && !was_crowded;
        self.cached_seconds = if has_rested { 0.0 } else { self.cached_seconds - seconds_left };
        if self.cached_seconds > 0.0 && !was_crowded {
            self.last_desired = velocity;
        }
        if was_crowded { self.cached_seconds.max(0.0) } else { 0.0 }
    }

    /// Whether to head for the goal alone. `agreement` is the cosine between that way and the field's.
    #[inline]
    pub(super) fn is_determined(&mut self, agreement: f32, dt: f32) -> bool {
        let EscapeState::Determined(seconds) = self.state else { return false };
        let is_over = seconds <= 0.0 && agreement > 0.5;
        self.state =
            if is_over { EscapeState::Following } else { EscapeState::Determined(seconds - dt) };
        !is_over
    }

    /// Whether to go on resting under `pull`.
    #[inline]
    pub(super) fn is_resting(&mut self, pull: Vec2) -> bool {
        let EscapeState::Resting(rest) = self.state else { return false };
        let is_unchanged = (pull - rest).length_squared() <= 0.25 * rest.length_squared();
        if !is_unchanged {
            self.state = EscapeState::Following;
        }
        is_unchanged
    }

    /// Halves `velocity` at each reversal and turns it aside, which leaves a ridge of the field
    /// and settles into a hollow. `pull` is the field, for an NPC that has no goal to fall back on.
    #[inline]
    pub(super) fn damp(&mut self, velocity: Vec2, pull: Option<Vec2>, hand: f32, dt: f32) -> Vec2 {
        let turn = velocity.dot(self.last_desired);
        let scale = velocity.length_squared() * self.last_desired.length_squared();
        let reverses = turn < 0.0 && turn * turn > REVERSAL * REVERSAL * scale;
        if !reverses && self.reversals == 0 {
            return velocity;
        }
        self.seconds_since_reversal += dt;
        if !reverses {
            if self.seconds_since_reversal > REVERSAL_MEMORY_SECONDS.max(2.5 * dt) {
                self.reversals = 0;
            }
            // One reversal is only a change of mind.
            return if self.reversals > 1 { velocity * 0.25 } else { velocity };
        }
        (self.reversals, self.seconds_since_reversal) = (self.reversals + 1, 0.0);
        if self.reversals < REVERSALS_AT_BALANCE {
            let aside = velocity * 0.9 + velocity.perpendicular() * (0.43 * hand);
            return aside * (0.5 / f32::from(self.reversals));
        }
        self.reversals = 0;
        match pull {
            Some(pull) => self.state = EscapeState::Resting(pull),
            None => self.determine(),
        }
        Vec2::ZERO
    }

    /// Watches an NPC with a goal, and returns whether it has just been found to get nowhere.
    #[inline]
    pub(super) fn stalls(&mut self, walker: Walker) -> bool {
        let event = self.stuck.follow(walker);
        match event {
            StuckEvent::Stalled => self.determine(),
            // Ground that it gains by ignoring the field shows nothing.
            StuckEvent::Recovered if self.state == EscapeState::Following => {
                self.episodes = self.episodes.saturating_sub(1);
            }
            StuckEvent::Recovered | StuckEvent::None => {}
        }
        event == StuckEvent::Stalled
    }

    /// Whether it has got nowhere so often on the way to this goal that near enough will do.
    pub(super) fn is_weary(&self) -> bool {
        self.episodes >= MAX_DOUBLINGS - 1
    }

    pub(super) fn has_stalled_before(&self) -> bool {
        self.episodes > 1
    }

    fn determine(&mut self) {
        if !matches!(self.state, EscapeState::Determined(_)) {
            self.state = EscapeState::Determined(f32::from(1u8 << self.episodes) * 0.5);
            self.episodes = (self.episodes + 1).min(MAX_DOUBLINGS);
        }
    }
}
