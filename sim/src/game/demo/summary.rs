//! What came of the demo, for people and for programs.

use std::fmt;

use indicatif::HumanCount;
use serde::{Serialize, Serializer};

use crate::game::AdviceShare;

#[derive(Debug, Serialize)]
pub(super) struct Summary {
    pub npcs: usize,
    pub players: usize,
    pub workers: usize,
    pub seconds: f64,
    pub advice_share: AdviceShare,
    #[serde(flatten)]
    pub scores: Scores,
    pub wall_violations: u64,
    pub non_finite_orders: u64,
    pub overlap_share: f64,
    pub jobs_answered: u64,
    pub jobs_failed: u64,
    pub bytes_sent: u64,
    pub bytes_received: u64,
    pub mean_tick_cpu_seconds: f64,
}

/// A scenario's own counts, each with its key.
#[derive(Debug)]
pub(super) struct Scores(pub Vec<(&'static str, usize)>);

impl Serialize for Scores {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().copied())
    }
}

impl fmt::Display for Scores {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = |key: &str| key.replace('_', " ").replace("npc", "NPC");
        let counts = self
            .0
            .iter()
            .map(|&(key, count)| format!("{} {}", words(key), HumanCount(count as u64)));
        f.write_str(&Vec::from_iter(counts).join(", "))
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let AdviceShare { worker, local, fallback } = self.advice_share;
        let [worker, local, fallback, overlap] =
            [worker, local, fallback, self.overlap_share].map(|share| 100.0 * share);
        let [answered, failed, walls] =
            [self.jobs_answered, self.jobs_failed, self.wall_violations].map(HumanCount);
        let [sent, received] =
            [self.bytes_sent, self.bytes_received].map(|bytes| bytes as f64 / 1e3 / self.seconds);
        let tick = self.mean_tick_cpu_seconds * 1e3;

        writeln!(f, "After {} s", self.seconds)?;
        writeln!(f, "  Game     {}", self.scores)?;
        writeln!(f, "  Advice   workers {worker:.1}%, local {local:.1}%, fallback {fallback:.1}%")?;
        writeln!(f, "  Jobs     {answered} answered by workers, {failed} failed")?;
        writeln!(f, "  Traffic  {sent:.0} kB/s to workers, {received:.0} kB/s back")?;
        writeln!(f, "  Bodies   {walls} orders led into a wall; {overlap:.2}% of NPCs overlapped")?;
        write!(f, "  Cost     {tick:.2} ms of the game's thread for each tick")
    }
}
