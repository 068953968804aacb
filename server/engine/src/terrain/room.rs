//! Whether a disc has room, for planning. It asks what [`Walls`](super::Walls) would.

use npcgrid_protocol::Vec2;

use super::floor::Floor;
use super::footprint::Footprint;
use super::spans::SpanRef;
use super::sweep::Sweep;
use crate::ground::GroundSet;

impl Floor {
    /// Whether a disc of radius `half` touches no wall and no edge as it takes `step` from `at`. All
    /// three count in cells, and `at` from the least corner of `start`. One that moves must begin
    /// where it has room.
    pub(crate) fn clears_disc(
        &self,
        start: SpanRef<'_>,
        [at, step]: [Vec2; 2],
        half: f32,
        closed: GroundSet,
    ) -> bool {
        let (disc, mut is_clear) = (Footprint { size: 2, half, skin: 0.0 }, start.is_open(closed));
        if is_clear {
            Sweep { floor: self, closed, start, at, step, half }.obstacles(|obstacle| {
                is_clear &= match step == Vec2::ZERO {
                    true => disc.clearance(at, obstacle).0 >= half,
                    false => disc.hit(at, step, obstacle).is_none(),
                };
                if is_clear { f32::INFINITY } else { f32::NEG_INFINITY }
            });
        }
        is_clear
    }
}
