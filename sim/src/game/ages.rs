//! How old the advice is that NPCs hold.

use super::{Game, TICK};

/// The ages of advice, over NPC-ticks. NPCs that hold none are left out.
#[derive(Debug, Clone, Default)]
pub struct Ages {
    /// By the age in ticks.
    counts: Vec<u64>,
}

impl Ages {
    /// Counts every NPC's advice as it is now. The game's ticks must be of the usual length.
    pub fn sample(&mut self, game: &Game) {
        for age in game.world().bodies().filter_map(|(id, _)| game.advice_age(id)) {
            let ticks = (age / TICK.as_secs_f64()).round() as usize;
            self.counts.resize(self.counts.len().max(ticks + 1), 0);
            self.counts[ticks] += 1;
        }
    }

    /// The mean, in seconds. NaN if there was no advice.
    pub fn mean(&self) -> f64 {
        let ticks: u64 = self.counts.iter().zip(0..).map(|(count, ticks)| count * ticks).sum();
        ticks as f64 / self.total() * TICK.as_secs_f64()
    }

    /// The seconds that a `share` of the ages lie at or under. NaN if there was no advice.
    pub fn quantile(&self, share: f64) -> f64 {
        let mut left = share * self.total();
        let ticks = self.counts.iter().position(|&count| {
            left -= count as f64;
            left <= 0.0
        });
        ticks.map_or(f64::NAN, |ticks| (TICK * ticks as u32).as_secs_f64())
    }

    fn total(&self) -> f64 {
        self.counts.iter().sum::<u64>() as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_give_the_mean_and_the_quantiles() {
        let ages = Ages { counts: vec![0, 5, 4, 0, 0, 0, 0, 1] };
        assert_eq!([ages.mean(), ages.quantile(0.5), ages.quantile(0.95)], [0.1, 0.05, 0.35]);
        assert!(Ages::default().mean().is_nan() && Ages::default().quantile(0.9).is_nan());
    }
}
