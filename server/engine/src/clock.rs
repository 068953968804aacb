//! Game time: the sum of the `dt`s that the game has given.

use std::time::Duration;

/// A past moment, in milliseconds that wrap after 49 days. Every NPC keeps several.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Stamp(u32);

impl Stamp {
    #[inline]
    pub(crate) fn seconds_since(self, earlier: Self) -> f32 {
        self.0.wrapping_sub(earlier.0) as f32 / 1000.0
    }

    pub(crate) fn earlier_by(self, seconds: f32) -> Self {
        Self(self.0.wrapping_sub((seconds * 1000.0) as u32))
    }
}

impl From<Stamp> for u32 {
    #[inline]
    fn from(stamp: Stamp) -> Self {
        stamp.0
    }
}

/// The present tick.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Clock {
    /// When the positions that the game reported hold.
    pub(crate) now: Duration,
    pub(crate) stamp: Stamp,
    /// How many ticks have ended.
    pub(crate) tick: u64,
    /// How long this tick's orders will be held. Never zero, so that it can divide.
    pub(crate) dt: f32,
    /// The `dt` of the tick before, over which entities have just moved.
    pub(crate) last_dt: f32,
    pub(crate) length: Duration,
}

impl Clock {
    pub(crate) fn start_tick(&mut self, length: Duration) {
        self.length = length;
        self.dt = length.as_secs_f32().max(0.001);
    }

    pub(crate) fn end_tick(&mut self) {
        self.now += self.length;
        self.stamp = Stamp(self.now.as_millis() as u32);
        self.tick += 1;
        self.last_dt = self.dt;
    }

    #[inline]
    pub(crate) fn seconds_since(&self, earlier: Stamp) -> f32 {
        self.stamp.seconds_since(earlier)
    }

    /// Whether this tick ends nearest to `seconds` after `since`, or later. A task that waits for
    /// that has `seconds` as its mean period.
    #[inline]
    pub(crate) fn has_waited(&self, since: Stamp, seconds: f32) -> bool {
        self.seconds_since(since) + 0.5 * self.dt >= seconds
    }

    /// Whether a multiple of `period` falls within this tick, on a clock set `phase` ahead.
    pub(crate) fn crosses(&self, period: Duration, phase: Duration) -> bool {
        let beats = |time: Duration| (time + phase).as_micros() as u64 / period.as_micros() as u64;
        beats(self.now + self.length) > beats(self.now)
    }
}
