//! What a mob's duty asks of it on this tick. For a follower that is the lower level of formation
//! steering: it makes straight for its place, and slides round whatever is in the way.

use npcgrid_protocol::{JobId, Vec2};

use super::pilot::Pilot;
use super::purpose::{Errand, Purpose};
use super::walls::Walls;
use crate::order::{Conduct, State};
use crate::pack::{Duty, Station, Task};
use crate::position::Position;
use crate::rules::Influences;
use crate::world::Slot;

/// A follower closes the gap to its place at a rate that would end it in this long.
pub(super) const CLOSING_SECONDS: f32 = 0.3;
/// A mob is content to be this near a point that does not move.
pub(super) const CONTENT_METRES: f32 = 0.25;

impl Pilot<'_> {
    #[inline]
    pub(super) fn roam(&mut self, duty: &Duty) -> Purpose {
        match duty.task {
            Task::Rest => Purpose::Stay(State::Idle),
            Task::Keep(station, source) => {
                self.route_source = Some((source, JobId::default()));
                self.keep(station)
            }
            Task::Go { goal, quarry, pace } => {
                let bodies = self.scene.bodies;
                let live = quarry.and_then(|it| Some((it.body(bodies)?.position, it.slot)));
                let (goal, target) = live.unwrap_or((goal, Slot::NOBODY));
                let (offset, strength) = self.set_out(duty, goal, pace);
                self.travel(goal, target, offset, strength)
            }
            Task::Cross { goal, pace } => match self.set_out(duty, goal, pace) {
                ((_, ..CONTENT_METRES), _) => Purpose::Stay(State::Idle),
                ((aim, leg_metres), strength) => {
                    let errand = Errand::along(aim * leg_metres.recip(), strength);
                    Purpose::Go(Errand { aim, leg_metres, ..errand })
                }
            },
        }
    }

    /// Takes up `pace`, and returns the offset and the distance to `goal`, and how hard it pulls.
    #[inline]
    fn set_out(&mut self, duty: &Duty, goal: Position, pace: f32) -> ((Vec2, f32), f32) {
        self.top_speed *= pace * duty.ease;
        // Whatever usually draws it to a player must not turn it round now.
        self.ignores_field = duty.conduct == Some(Conduct::Fleeing);
        let to_goal = self.body.position.to(goal);
        let distance = to_goal.length();
        self.law = Influences::USUAL_GOAL;
        (
            (to_goal, distance),
            self.scene.rulebook.goal_strength(self.law, distance, self.traits.sight),
        )
    }

    #[inline]
    fn keep(&self, Station { aim, velocity, since, .. }: Station) -> Purpose {
        let (clock, spot) = (self.scene.clock, self.scene.bodies.spots[self.mind.slot]);
        let gap = spot.to(aim) + velocity * clock.seconds_since(since);
        if velocity == Vec2::ZERO && gap.length_squared() < CONTENT_METRES * CONTENT_METRES {
            return Purpose::Stay(State::Idle);
        }
        let velocity = velocity + gap * CLOSING_SECONDS.max(clock.dt).recip();
        Purpose::Keep(velocity)
    }

    /// Turns a follower's `velocity` round a corner, or along a wall.
    pub(super) fn skirt(&self, velocity: Vec2, walls: &Walls) -> Vec2 {
        let dt = self.scene.clock.dt;
        let step = (velocity * dt + walls.relief).at_most(self.top_speed * dt);
        let aim = velocity * CLOSING_SECONDS.max(dt);
        let step =
            walls.sidestep(step).unwrap_or_else(|| walls.slide(step, Some(aim), self.hand()));
        step * dt.recip()
    }
}
