//! Rows of cells as words.

use std::iter;

/// The index of each set bit.
#[inline]
pub fn ones(mut bits: u64) -> impl Iterator<Item = u32> {
    iter::from_fn(move || {
        let first = (bits != 0).then(|| bits.trailing_zeros())?;
        bits &= bits - 1;
        Some(first)
    })
}

/// The first bit and the length of each run of set bits.
#[inline]
pub fn runs(mut bits: u64) -> impl Iterator<Item = (u32, u32)> {
    iter::from_fn(move || {
        let first = (bits != 0).then(|| bits.trailing_zeros())?;
        let length = (bits >> first).trailing_ones();
        bits &= bits.wrapping_add(1 << first);
        Some((first, length))
    })
}

/// The runs of `open` that hold any of `seeds`, which are all open.
#[inline]
pub fn spread(seeds: u64, open: u64) -> u64 {
    // A carry ripples up a run in one step. Going down takes six, each of twice the reach.
    let mut reached = (open.wrapping_add(seeds) ^ open) & open | seeds;
    let mut passable = open;
    for reach in [1, 2, 4, 8, 16, 32] {
        reached |= passable & reached >> reach;
        passable &= passable >> reach;
    }
    reached
}

#[inline]
pub(super) fn count_runs(bits: u64) -> usize {
    (bits & !(bits << 1)).count_ones() as usize
}
