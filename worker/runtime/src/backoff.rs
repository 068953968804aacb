//! How long to wait between attempts to reach the server.

use std::time::Duration;

const FIRST_PAUSE: Duration = Duration::from_millis(750);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
/// The pause grows by this part of the outage so far, so a short outage has a short aftermath.
const OUTAGE_PER_PAUSE: u32 = 16;

/// The longest wait before the next attempt, this far into an outage. The shortest is half that.
pub fn longest_pause(outage: Duration) -> Duration {
    (FIRST_PAUSE + outage / OUTAGE_PER_PAUSE).min(LONGEST_PAUSE)
}

/// The wait before the next attempt. `chance` spreads it out, so that a server that comes back is
/// not met by all its workers at once.
pub(crate) fn pause(outage: Duration, chance: u32) -> Duration {
    longest_pause(outage).mul_f64(0.5 + 0.5 * f64::from(chance) / f64::from(u32::MAX))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pause_stays_short_through_a_short_outage_and_has_a_cap() {
        assert!(pause(Duration::from_secs(10), u32::MAX) < Duration::from_millis(1500));
        let month = Duration::from_secs(30 * 86_400);
        assert_eq!((pause(month, 0), pause(month, u32::MAX)), (LONGEST_PAUSE / 2, LONGEST_PAUSE));
    }
}
