//! A binding's strategy, as pulls in the navigation field.

use npcgrid_protocol::Vec2;
use npcgrid_protocol::binding::Step;

use super::pilot::Pilot;
use super::purpose::{Errand, Purpose};
use crate::binding::Tactic;
use crate::order::{Source, State};

/// A strategy pulls as the usual goal does from ten metres, so influences bend it and no more.
const PULL: f32 = 6.0;
/// A player that outmatches the NPC repels it by half of that from this close, and less beyond.
const SHUNNING_METRES: f32 = 5.0;

impl Pilot<'_> {
    pub(super) fn fight(&mut self, Tactic { target, step, to_shunned, source }: Tactic) -> Purpose {
        if to_shunned != Vec2::ZERO {
            let distance = to_shunned.length().max(SHUNNING_METRES);
            self.personal += -to_shunned * (0.5 * PULL * SHUNNING_METRES / (distance * distance));
        }
        let purpose = match step {
            Step::Wait => Purpose::Stay(State::Idle),
            Step::Move(way) => Purpose::Go(Errand::along(way, PULL)),
            Step::Close | Step::Strike => {
                let goal = self.scene.bodies.all[target].position;
                let to_goal = self.body.position.to(goal);
                let purpose = self.travel(goal, target, (to_goal, to_goal.length()), PULL);
                // Range is by distance alone, so with a wall between it goes on round.
                if step == Step::Strike
                    && self.memory.course.as_ref().is_none_or(|it| it.is_direct())
                {
                    // Those with shorter weapons are not to queue behind it.
                    self.quarry = 0;
                    Purpose::Stay(State::Arrived)
                } else {
                    purpose
                }
            }
        };
        let standing = |&(source, job): &(Source, _)| (source == Source::Fallback, job);
        self.route_source = self.route_source.into_iter().chain(source).max_by_key(standing);
        purpose
    }
}
