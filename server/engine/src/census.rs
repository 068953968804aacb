//! The engine in a few numbers.

use std::time::Duration;

/// What there is, and what the last tick did.
#[derive(Debug, Clone, Copy)]
pub struct Census {
    /// NPCs, players and items.
    pub entities: usize,
    /// NPCs alone.
    pub npcs: usize,
    /// Orders to move, by their [`Source`](crate::Source): worker, local and fallback.
    pub moving: [u64; 3],
    /// Whether the mode is `classic`.
    pub is_classic: bool,
    /// Whether the mode is `exact`.
    pub is_exact: bool,
    /// Whether field advice is past its greatest age for most of the time until the next arrives.
    pub is_advice_stale: bool,
    /// How often a region is glimpsed.
    pub refresh: Duration,
}
