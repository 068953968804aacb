//! How far sending to a worker runs ahead of what its link carries.

use std::time::Duration;

/// A leaky bucket that mirrors the transport's send queue.
///
/// Congestion control would otherwise queue jobs until they all arrive just too late. Seeing the
/// queue coming lets the grid send the excess elsewhere.
#[derive(Debug, Default)]
pub(crate) struct Backlog {
    /// Unlimited until the driver says otherwise.
    bytes_per_second: Option<f64>,
    bytes: f64,
    counted_at: Duration,
}

impl Backlog {
    pub fn set_rate(&mut self, now: Duration, bytes_per_second: u64) {
        self.add(now, 0);
        self.bytes_per_second = Some(bytes_per_second.max(1) as f64);
    }

    pub fn add(&mut self, now: Duration, bytes: usize) {
        (self.bytes, self.counted_at) = (self.bytes_at(now) + bytes as f64, now);
    }

    /// How long it will take for what is queued to leave.
    pub fn delay(&self, now: Duration) -> Duration {
        let delay = |rate| Duration::from_secs_f64(self.bytes_at(now) / rate);
        self.bytes_per_second.map_or(Duration::ZERO, delay)
    }

    fn bytes_at(&self, now: Duration) -> f64 {
        let seconds = now.saturating_sub(self.counted_at).as_secs_f64();
        self.bytes_per_second.map_or(0.0, |rate| (self.bytes - rate * seconds).max(0.0))
    }
}
