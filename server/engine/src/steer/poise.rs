//! Keeping an NPC from trembling between bodies or against a wall. It may turn back and forth once,
//! as it does to step round someone, and then waits a moment before it turns back again.

use npcgrid_protocol::Vec2;
use npcgrid_protocol::field::Drift;

use crate::clock::{Clock, Stamp};

/// It turns back no more than twice in this long.
const WINDOW_SECONDS: f32 = 0.7;
/// Below this share of its top speed an NPC only shuffles, which it may do in any direction.
pub(super) const SHUFFLE_SHARE: f32 = 0.09;

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Poise {
    /// Its last velocity that was more than a shuffle.
    stride: Drift,
    /// When it last turned back, the earlier time first.
    reversals: [Option<Stamp>; 2],
}

impl Poise {
    /// Slows `velocity` to a shuffle if it turns back too soon and `may_wait`. Going slower the same
    /// way breaks none of the limits that walls and bodies have set.
    #[inline]
    pub(super) fn steady(
        &mut self,
        velocity: Vec2,
        top_speed: f32,
        clock: &Clock,
        may_wait: impl FnOnce() -> bool,
    ) -> Vec2 {
        let shuffle = SHUFFLE_SHARE * top_speed;
        if velocity.length_squared() <= shuffle * shuffle {
            return velocity;
        }
        if velocity.dot(self.stride.velocity()) < 0.0 {
            let [earlier, later] = self.reversals;
            if earlier.is_some_and(|it| clock.seconds_since(it) < WINDOW_SECONDS) && may_wait() {
                return velocity.at_most(shuffle);
            }
            self.reversals = [later, Some(clock.stamp)];
        }
        self.stride = Drift::new(velocity);
        velocity
    }
}
