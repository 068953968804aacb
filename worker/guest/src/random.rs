//! Chance that every worker agrees on.

/// A seeded generator, SplitMix64. A module has no other source of chance.
#[derive(Debug, Clone)]
pub struct Random(u64);

impl Random {
    /// The generator for a seed, which is usually [the glimpse's](crate::Glimpse::seed).
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// The next 64 bits.
    #[inline]
    pub fn next_u64(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^ bits >> 31
    }

    /// A number from 0 up to, but not including, 1.
    #[inline]
    pub fn unit(&mut self) -> f32 {
        (self.next_u64() >> 40) as f32 / (1 << 24) as f32
    }

    /// A whole number below `count`, or 0 if that is 0. It is the same on 32 and 64 bits.
    #[inline]
    pub fn below(&mut self, count: usize) -> usize {
        ((self.next_u64() >> 32).wrapping_mul(count as u64) >> 32) as usize
    }

    /// One of `items`, unless there are none.
    #[inline]
    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len()))
    }
}
