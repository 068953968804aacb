//! Finds bodies that stand in each other.

use super::point::{Cell, Point, cell_of, distance};

/// Two bodies overlap when their centres are closer than this share of their summed radii.
const OVERLAP_SHARE: f64 = 0.75;

/// Whether each body overlaps any other, in the order given.
pub fn overlapping(positions: &[Point], radii: &[f64]) -> Vec<bool> {
    overlapping_if(positions, radii, |_, _| true)
}

/// The same, if two bodies can touch only when `are_level` says so.
pub(super) fn overlapping_if(
    positions: &[Point],
    radii: &[f64],
    are_level: impl Fn(usize, usize) -> bool,
) -> Vec<bool> {
    let reach = 2.0 * OVERLAP_SHARE * radii.iter().fold(f64::MIN_POSITIVE, |a, &b| a.max(b));
    let square = |position: &Point| cell_of(position.map(|coordinate| coordinate / reach));
    let mut sorted: Vec<(Cell, usize)> = positions.iter().map(square).zip(0..).collect();
    sorted.sort_unstable();

    let mut overlaps = vec![false; positions.len()];
    // Each pair is met once, from its earlier body: later in the same column, or in the next.
    let mut next_column = 0;
    for (rank, &([x, y], body)) in sorted.iter().enumerate() {
        let (right, above, below) = (x.saturating_add(1), y.saturating_sub(1), y.saturating_add(1));
        next_column += sorted[next_column..].iter().take_while(|e| e.0 < [right, above]).count();
        let same = sorted[rank + 1..].iter().take_while(|entry| entry.0 <= [x, below]);
        let next = sorted[next_column..].iter().take_while(|entry| entry.0 <= [right, below]);
        for &(_, other) in same.chain(next).filter(|&&(_, other)| other != body) {
            let least = OVERLAP_SHARE * (radii[body] + radii[other]);
            if distance(positions[body], positions[other]) < least && are_level(body, other) {
                (overlaps[body], overlaps[other]) = (true, true);
            }
        }
    }
    overlaps
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Random;

    #[test]
    fn overlaps_are_those_that_brute_force_finds() {
        let mut random = Random::new(9);
        let positions: Vec<Point> = (0..600).map(|_| random.point(-20.0..20.0)).collect();
        let radii: Vec<_> = (0..600).map(|_| random.between(0.2..0.9)).collect();
        let overlap = |a: usize, b: usize| {
            a != b && distance(positions[a], positions[b]) < 0.75 * (radii[a] + radii[b])
        };
        let expected: Vec<_> = (0..600).map(|a| (0..600).any(|b| overlap(a, b))).collect();
        assert!(expected.contains(&true) && expected.contains(&false));
        assert_eq!(overlapping(&positions, &radii), expected);
    }
}
