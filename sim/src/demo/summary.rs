//! What came of the demo, for people and for programs.

use std::fmt;

use indicatif::HumanCount;
use serde::Serialize;

use crate::game::AdviceShare;

#[derive(Debug, Serialize)]
pub(super) struct Summary {
    pub npcs: usize,
    pub players: usize,
    pub workers: usize,
    pub seconds: f64,
    pub advice_share: AdviceShare,
    pub npcs_reached_players: usize,
    pub catches: usize,
    pub wall_violations: u64,
    pub non_finite_orders: u64,
    pub overlap_share: f64,
    pub jobs_answered: u64,
    pub jobs_failed: u64,
    pub bytes_sent: u64,
    pub bytes_received: u64,
    pub mean_tick_cpu_seconds: f64,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let AdviceShare { worker, local, fallback } = self.advice_share;
        let [worker, local, fallback, overlap] =
            [worker, local, fallback, self.overlap_share].map(|share| 100.0 * share);
        let [reached, npcs, catches] =
            [self.npcs_reached_players, self.npcs, self.catches].map(|n| HumanCount(n as u64));
        let [answered, failed, walls] =
            [self.jobs_answered, self.jobs_failed, self.wall_violations].map(HumanCount);
        let [sent, received] =
            [self.bytes_sent, self.bytes_received].map(|bytes| bytes as f64 / 1e3 / self.seconds);
        let tick = self.mean_tick_cpu_seconds * 1e3;

        writeln!(f, "After {} s", self.seconds)?;
        writeln!(f, "  Hunt     {reached} of {npcs} NPCs reached a player; catches: {catches}")?;
        writeln!(f, "  Advice   workers {worker:.1}%, local {local:.1}%, fallback {fallback:.1}%")?;
        writeln!(f, "  Jobs     {answered} answered by workers, {failed} failed")?;
        writeln!(f, "  Traffic  {sent:.0} kB/s to workers, {received:.0} kB/s back")?;
        writeln!(f, "  Bodies   {walls} orders led into a wall; {overlap:.2}% of NPCs overlapped")?;
        write!(f, "  Cost     {tick:.2} ms of the game's thread for each tick")
    }
}
