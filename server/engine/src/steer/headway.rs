//! Whether an NPC is getting anywhere on its way to a goal.
//!
//! Only its own moves along that way count, so a goal that runs off is no failure, and neither is
//! being driven back. Standing, circling the goal and swinging to and fro are.

use npcgrid_protocol::Vec2;

use crate::clock::Clock;
use crate::position::Spot;

/// An NPC that makes no stride in either direction for this long is stalled.
const STALL_SECONDS: f32 = 1.5;
/// So is one that is driven back this often without gaining new ground in between.
const MAX_SETBACKS: u8 = 3;

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Headway {
    spot: Spot,
    /// How far it has come since its last stride, and in how long.
    metres: f32,
    seconds: f32,
    /// The strides that it would take to be as far along as it has ever been.
    strides_lost: u8,
    setbacks: u8,
    is_losing: bool,
}

impl Headway {
    /// Follows an NPC whose goal lies along `way`, and returns whether it has just stalled.
    #[inline]
    pub(super) fn stalls(&mut self, spot: Spot, way: Vec2, speed: f32, clock: &Clock) -> bool {
        self.metres += std::mem::replace(&mut self.spot, spot).to(spot).dot(way);
        self.seconds += clock.last_dt;
        if self.metres.abs() >= (0.4 * speed).min(1.5) {
            self.count_stride();
        }
        let stalls = self.seconds > STALL_SECONDS || self.setbacks >= MAX_SETBACKS;
        if stalls {
            *self = Self { spot, ..Self::default() };
        }
        stalls
    }

    #[inline]
    fn count_stride(&mut self) {
        let was_losing = std::mem::replace(&mut self.is_losing, self.metres < 0.0);
        if self.is_losing {
            self.strides_lost = self.strides_lost.saturating_add(1);
            self.setbacks += u8::from(!was_losing);
        } else if let Some(lost) = self.strides_lost.checked_sub(1) {
            self.strides_lost = lost;
        } else {
            self.setbacks = 0;
        }
        (self.metres, self.seconds) = (0.0, 0.0);
    }
}
