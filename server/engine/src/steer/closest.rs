//! The velocity closest to a desired one among those that a few limits allow.

use npcgrid_protocol::Vec2;

/// Allows a velocity whose component along `normal` is at most `speed`, which is never negative:
/// standing still is always allowed.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Limit {
    pub(super) normal: Vec2,
    pub(super) speed: f32,
}

/// Solves the programme one limit at a time: if the best so far breaks a limit, the new best lies
/// on that limit's edge. The result is never longer than `desired`.
pub(super) fn closest(desired: Vec2, limits: &[Limit]) -> Vec2 {
    let mut best = desired;
    for (index, &Limit { normal, speed }) in limits.iter().enumerate() {
        if best.dot(normal) <= speed {
            continue;
        }
        let (foot, edge) = (normal * speed, normal.perpendicular());
        let (mut least, mut most) = (f32::MIN, f32::MAX);
        for earlier in &limits[..index] {
            let (slope, room) =
                (edge.dot(earlier.normal), earlier.speed - foot.dot(earlier.normal));
            if slope > 1e-4 {
                most = most.min(room / slope);
            } else if slope < -1e-4 {
                least = least.max(room / slope);
            }
        }
        best = foot + edge * desired.dot(edge).min(most).max(least);
    }
    best.at_most(desired.length())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn unit(angle: f32) -> Vec2 {
        Vec2::new(libm::cosf(angle), libm::sinf(angle))
    }

    proptest! {
        #[test]
        fn no_allowed_point_of_a_fine_grid_is_closer(
            heading in 0.0f32..6.3,
            limits in prop::collection::vec((0.0f32..6.3, 0.0f32..1.0), 0..12),
        ) {
            let limits: Vec<_> =
                limits.into_iter().map(|(angle, speed)| Limit { normal: unit(angle), speed }).collect();
            let allows = |v: Vec2, slack: f32| limits.iter().all(|l| v.dot(l.normal) <= l.speed + slack);
            let (desired, best) = (unit(heading), closest(unit(heading), &limits));
            prop_assert!(allows(best, 1e-3));
            for (x, y) in (-20..=20).flat_map(|x| (-20..=20).map(move |y| (x, y))) {
                let other = Vec2::new(x as f32, y as f32) * 0.05;
                prop_assert!(!allows(other, 0.0) || (other - desired).length() > (best - desired).length() - 1e-3);
            }
        }
    }
}
