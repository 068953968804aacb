//! The demo's scripted outage: the workers are cut off, the NPCs fall back, and advice returns.

use std::time::Duration;

use crate::game::AdviceShare;

/// Long enough for all advice to go stale, with some seconds of fallback to watch.
const LONGEST: Duration = Duration::from_secs(6);
/// The share of moving NPCs at which a source of advice is said to have taken over.
const MOST: f64 = 0.8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Stage {
    Ahead,
    Cut,
    FallenBack,
    Mended,
    Over,
}

/// Follows one outage, and has something to say at each turn.
#[derive(Debug)]
pub(super) struct Outage {
    start: Duration,
    end: Duration,
    stage: Stage,
}

impl Outage {
    /// An outage that leaves time for the recovery in a demo of this `length`.
    pub fn within(length: Duration) -> Self {
        let start = length / 3;
        Self { start, end: start + LONGEST.min(length / 3), stage: Stage::Ahead }
    }

    /// Whether the workers are to be cut off.
    pub fn is_on(&self) -> bool {
        matches!(self.stage, Stage::Cut | Stage::FallenBack)
    }

    /// Whether the workers have been let back in.
    pub fn is_over(&self) -> bool {
        matches!(self.stage, Stage::Mended | Stage::Over)
    }

    /// Takes in who steered the NPCs in the tick that ended at `now`, and returns any news.
    pub fn follow(&mut self, now: Duration, share: AdviceShare) -> Option<String> {
        let (stage, news) = match self.stage {
            Stage::Ahead if now >= self.start => {
                let seconds = (self.end - self.start).as_secs_f64();
                (Stage::Cut, format!("Cutting every worker off for {seconds:.1} s."))
            }
            Stage::Cut if now >= self.end => {
                (Stage::Over, "Letting the workers back in, before most advice went stale.".into())
            }
            Stage::FallenBack if now >= self.end => {
                (Stage::Mended, "Letting the workers back in.".to_owned())
            }
            Stage::Cut if share.fallback >= MOST => (
                Stage::FallenBack,
                "The advice is stale. The NPCs hunt on, by the fallback.".into(),
            ),
            Stage::Mended if share.worker >= MOST => {
                let seconds = (now - self.end).as_secs_f64();
                (Stage::Over, format!("Recovered: workers steer again, {seconds:.1} s later."))
            }
            _ => return None,
        };
        self.stage = stage;
        Some(news)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fallback_and_recovery_are_announced_only_once_they_are_seen() {
        let mut outage = Outage::within(Duration::from_secs(30));
        let turns = (0..30).filter_map(|second| {
            let fallback = f64::from((13..18).contains(&second));
            let share = AdviceShare { worker: 1.0 - fallback, local: 0.0, fallback };
            outage.follow(Duration::from_secs(second), share).map(|_| (second, outage.is_on()))
        });
        assert_eq!(Vec::from_iter(turns), [(10, true), (13, true), (16, false), (18, false)]);
    }
}
