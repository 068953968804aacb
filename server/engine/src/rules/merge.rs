//! How batches of a player's moves are merged into their tree of patterns.

/// One occurrence, in a pattern's count, and a share of 1 in [`Merge`].
pub(crate) const ONE: u32 = 1000;

/// Which of the paper's algorithms keeps the tree small.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Bound {
    /// MSS-BE: after every so many batches, patterns that are too rare to matter are pruned.
    Error { prune_every: u32 },
    /// MSS-MB: the rarest patterns are evicted, and a newcomer is taken to have been as common.
    Memory,
}

/// How batches are merged.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Merge {
    pub(crate) bound: Bound,
    /// Beside the root.
    pub(crate) max_nodes: usize,
    /// The paper's σ and ε.
    pub(crate) support: u32,
    pub(crate) error: u32,
    /// A pattern that a batch does not report may have been in it one time less than this.
    pub(crate) least_count: u32,
    /// What each batch leaves of the counts before it.
    pub(crate) long_fade: Fade,
    pub(crate) short_fade: Fade,
}

/// A factor from 0 to 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Fade(u64);

impl Fade {
    const WHOLE: u64 = 1 << 24;

    /// What is left after so many half-lives.
    pub(crate) fn after(half_lives: f64) -> Self {
        Self((libm::exp2(-half_lives) * Self::WHOLE as f64) as u64)
    }

    #[inline]
    pub(crate) fn of(self, count: u32) -> u32 {
        (u64::from(count) * self.0 / Self::WHOLE) as u32
    }
}
