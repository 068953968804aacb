//! Numbers that look random but depend on nothing except their keys, so that a game repeats.

/// Mixes `word` into `seed` with SplitMix64's finaliser.
#[inline]
pub(crate) fn scramble(seed: u64, word: u64) -> u64 {
    let mixed = seed.wrapping_add(word).wrapping_add(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed ^ mixed >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ mixed >> 31
}

/// A number from 0 up to 1.
#[inline]
pub(crate) fn draw(key: [u32; 3]) -> f32 {
    (key.into_iter().map(u64::from).fold(0, scramble) >> 40) as f32 / (1 << 24) as f32
}
