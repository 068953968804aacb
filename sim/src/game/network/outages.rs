//! Outages on a timetable, as the command line and sweep files give them.

use std::ops::Range;
use std::time::Duration;

use anyhow::{Result, ensure};

/// One outage, or a series of equal ones.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Outages {
    /// How long each lasts. With zero there are none.
    pub length: Duration,
    /// When the first begins.
    pub first_at: Duration,
    /// From the beginning of one to that of the next, if they repeat.
    pub every: Option<Duration>,
}

impl Outages {
    /// Fails unless each outage ends before the next begins.
    pub fn check(&self) -> Result<()> {
        let (length, every) = (self.length, self.every.unwrap_or(Duration::MAX));
        ensure!(length < every, "an outage of {length:?} every {every:?} leaves no time between");
        Ok(())
    }

    /// Each outage in turn, without end if they repeat.
    pub fn spans(self) -> impl Iterator<Item = Range<Duration>> {
        let first = Some(self.first_at).filter(|_| !self.length.is_zero());
        std::iter::successors(first, move |start| start.checked_add(self.every?))
            .map(move |start| start..start.saturating_add(self.length))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outages_come_never_once_or_again_and_again() {
        let spans = |length, every: Option<u64>| {
            let [length, first_at] = [length, 10].map(Duration::from_secs);
            let outages = Outages { length, first_at, every: every.map(Duration::from_secs) };
            Vec::from_iter(outages.spans().take(3).map(|it| (it.start.as_secs(), it.end.as_secs())))
        };
        assert_eq!(spans(0, Some(5)), []);
        assert_eq!(spans(2, None), [(10, 12)]);
        assert_eq!(spans(2, Some(5)), [(10, 12), (15, 17), (20, 22)]);
    }
}
