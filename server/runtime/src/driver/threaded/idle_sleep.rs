//! Lets packets and timers pile up for a moment, so that the grid's thread wakes less often.
//!
//! Waking, with cold caches, costs more than a packet does. The game takes advice only once a tick,
//! so it hardly notices the wait.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

/// Well within QUIC's 25 ms for an acknowledgement. At the default egress cap, the replies of so
/// long fit even Linux's default socket buffer.
const LONGEST: Duration = Duration::from_millis(10);
/// QUIC paces a link in bursts of ten packets or more, and sends one burst between two sleeps. Half of
/// that is counted on.
const BURST_BYTES: f64 = 6000.0;

/// How long the thread sleeps whenever it runs out of work, in microseconds.
#[derive(Debug, Clone, Default)]
pub(super) struct IdleSleep(Arc<AtomicU32>);

impl IdleSleep {
    /// Makes sleeps too short to hold back a link that may have to carry this much.
    pub fn fit(&self, link_bytes_per_second: f64) {
        let seconds = (BURST_BYTES / link_bytes_per_second).min(LONGEST.as_secs_f64());
        self.0.store((1e6 * seconds) as u32, Relaxed);
    }

    pub fn sleep(&self) {
        thread::sleep(self.length());
    }

    fn length(&self) -> Duration {
        Duration::from_micros(self.0.load(Relaxed).into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_busier_a_link_may_be_the_shorter_the_sleep() {
        let idle_sleep = IdleSleep::default();
        for (bytes_per_second, micros) in [(1e3, 10_000), (4e6, 1500), (f64::INFINITY, 0)] {
            idle_sleep.fit(bytes_per_second);
            assert_eq!(idle_sleep.length(), Duration::from_micros(micros));
        }
    }
}
