//! Why an NPC got its last order. It is worked out only when someone asks.

use super::{Goal, Steering};
use crate::inspection::Reason;
use crate::intent::Intents;
use crate::order::State;
use crate::position::Position;
use crate::slot::Slot;
use crate::world::{Leash, World};

/// A reason, and what it is about.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Cause {
    pub(crate) reason: Reason,
    pub(crate) entity: Slot,
    pub(crate) place: Option<Position>,
    pub(crate) seconds: Option<f32>,
}

impl Steering {
    /// What keeps the NPC at `index` from doing as it means to, or else what it means to do.
    pub(crate) fn cause(&self, world: &World, intents: &Intents, index: usize) -> Cause {
        let (npc, agent) = (&world.npcs.all[index], &self.store.agents[index]);
        let (order, intent) = (world.orders.get(index), intents.strongest(npc.slot));
        let goal = self.request(world, intents, index).goal;
        let (entity, place) = match goal {
            Goal::Reach(it) | Goal::Line(it) | Goal::Flee(it) | Goal::Away(it) => {
                (it.entity, Some(it.position))
            }
            Goal::Formation(slot) => (slot.leader, None),
            Goal::Field | Goal::Stay(_) | Goal::Direction(_) => (Slot::NOBODY, None),
        };
        let entity = intent.and_then(|intent| intent.target.some()).unwrap_or(entity);
        let aim = |reason| Cause { reason, entity, place, seconds: None };
        let corridor = agent.corridor.as_ref().filter(|_| matches!(goal, Goal::Reach(_)));
        let hold_up = corridor
            .filter(|_| order.state != State::Arrived)
            .and_then(|it| it.hold_up(&world.clock));
        let is_thwarted =
            super::request::attracting_goal(npc, world.traits(npc.slot), &world.bodies).is_some();
        if let Some(hop) = npc.crossing() {
            Cause { place: Some(hop.to), ..aim(Reason::CrossingLink) }
        } else if world.statuses.of(npc.slot).speed_factor == 0.0 {
            aim(Reason::Rooted)
        } else if let Some(reason) = agent.hindrance {
            Cause { entity: agent.avoidance.culprit().some().unwrap_or(entity), ..aim(reason) }
        } else if npc.leash == Leash::Returning {
            Cause { entity: Slot::NOBODY, ..aim(Reason::ReturningHome) }
        } else if npc.leash == Leash::Tethered && (is_thwarted || order.state == State::Idle) {
            Cause { place: Some(npc.home), ..aim(Reason::Leashed) }
        } else if let Some((reason, seconds)) = hold_up {
            Cause { seconds, ..aim(reason) }
        } else {
            aim(match (intent.map(|intent| intent.reason), goal, order.state) {
                (_, _, State::Unreachable) => Reason::GoalWalledIn,
                (Some(Reason::GoingToGoal) | None, Goal::Reach(_), State::Arrived) => {
                    Reason::AtGoal
                }
                (Some(reason), ..) => reason,
                (None, Goal::Flee(_), _) => Reason::Fleeing,
                (None, Goal::Field, State::Idle) => Reason::NothingToDo,
                (None, Goal::Field, _) => Reason::Influenced,
                (None, ..) => Reason::GoingToGoal,
            })
        }
    }
}
