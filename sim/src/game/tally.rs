//! What the game's physics have seen of the engine's orders.

use std::ops::Sub;

use npcgrid::JobCounts;
use serde::Serialize;

/// Counts of NPC-ticks since the game began. One less an earlier one covers the time between.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Tally {
    /// Every order.
    pub orders: u64,
    /// Moving NPCs steered by workers' advice.
    pub by_worker: u64,
    /// Moving NPCs steered by the server's own advice, or that needed none.
    pub by_local: u64,
    /// Moving NPCs whose advice was missing or stale.
    pub by_fallback: u64,
    /// Orders whose straight path enters a blocked cell, or passes through a triangle.
    pub wall_violations: u64,
    /// Orders that end where a level has no floor.
    pub floor_violations: u64,
    /// Orders whose velocity is infinite or not a number.
    pub non_finite_orders: u64,
    /// NPCs whose centre is closer to another body's than three quarters of their summed radii.
    pub overlaps: u64,
}

/// The shares of moving NPC-ticks by the source of their advice. All are zero if none moved.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct AdviceShare {
    /// Workers.
    pub worker: f64,
    /// The server itself.
    pub local: f64,
    /// No advice.
    pub fallback: f64,
}

impl Tally {
    /// The NPC-ticks spent moving.
    pub fn moving(&self) -> u64 {
        self.by_worker + self.by_local + self.by_fallback
    }

    /// The orders that led through a wall or off the floor.
    pub fn faulty_steps(&self) -> u64 {
        self.wall_violations + self.floor_violations
    }

    /// Who steered the moving NPCs.
    pub fn advice_share(&self) -> AdviceShare {
        let [worker, local, fallback] = [self.by_worker, self.by_local, self.by_fallback]
            .map(|count| share(count, self.moving()));
        AdviceShare { worker, local, fallback }
    }

    /// The share of all NPC-ticks spent moving.
    pub fn moving_share(&self) -> f64 {
        share(self.moving(), self.orders)
    }

    /// The share of all NPC-ticks spent overlapping another body.
    pub fn overlap_share(&self) -> f64 {
        share(self.overlaps, self.orders)
    }
}

/// The jobs that ended without advice.
pub fn failed_jobs(jobs: &JobCounts) -> u64 {
    let by_module = jobs.trapped + jobs.out_of_fuel + jobs.out_of_memory + jobs.bad_advice;
    let by_queue = jobs.queue_full + jobs.replaced;
    jobs.unplaced + jobs.shed + jobs.late + jobs.disputed + jobs.refused + by_module + by_queue
}

fn share(part: u64, whole: u64) -> f64 {
    part as f64 / whole.max(1) as f64
}

impl Sub for Tally {
    type Output = Self;

    fn sub(self, earlier: Self) -> Self {
        Self {
            orders: self.orders - earlier.orders,
            by_worker: self.by_worker - earlier.by_worker,
            by_local: self.by_local - earlier.by_local,
            by_fallback: self.by_fallback - earlier.by_fallback,
            wall_violations: self.wall_violations - earlier.wall_violations,
            floor_violations: self.floor_violations - earlier.floor_violations,
            non_finite_orders: self.non_finite_orders - earlier.non_finite_orders,
            overlaps: self.overlaps - earlier.overlaps,
        }
    }
}
