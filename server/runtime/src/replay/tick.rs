//! One tick of a replay, and where it differs from the recording.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::{Advice, Order, Prediction, WayLength};

/// One tick of a [`Replay`](crate::Replay).
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ReplayedTick {
    /// Its number, counted from 1.
    pub number: u64,
    /// The game time at which it began.
    pub time: Duration,
    /// Its length in seconds.
    pub dt: f64,
    /// The orders that this build gives.
    pub orders: Vec<Order>,
    /// The NPCs whose orders are not the recorded ones, by id.
    pub differences: Vec<Difference>,
    /// The predictions that this build makes anew.
    pub predictions: Vec<Prediction>,
    /// The players whose new predictions are not the recorded ones, by id.
    pub differing_predictions: Vec<u64>,
    /// The game's jobs that ended, as they did then.
    pub advice: Vec<Advice>,
    /// The ids of those whose advice was revoked.
    pub revoked: Vec<u64>,
    /// The ways that this build measured.
    pub way_lengths: Vec<WayLength>,
}

/// An NPC whose order in a [`Replay`](crate::Replay) is not the one that was recorded.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Difference {
    /// The game's id for the NPC.
    pub id: u64,
    /// What the game was told.
    pub recorded: Option<Order>,
    /// What this build would have told it.
    pub replayed: Option<Order>,
}

/// Another build may give the same orders in another order.
pub(super) fn compare(recorded: &[Order], replayed: &[Order]) -> Vec<Difference> {
    if recorded == replayed {
        return Vec::new();
    }
    let mut pairs = BTreeMap::<u64, [Option<Order>; 2]>::new();
    for (side, orders) in [recorded, replayed].into_iter().enumerate() {
        orders.iter().for_each(|order| pairs.entry(order.id).or_default()[side] = Some(*order));
    }
    let all =
        pairs.into_iter().map(|(id, [recorded, replayed])| Difference { id, recorded, replayed });
    all.filter(|pair| pair.recorded != pair.replayed).collect()
}
