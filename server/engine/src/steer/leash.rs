//! Turning back at the end of a leash, and not running out to it again after the same thing.

use npcgrid_protocol::Vec2;

use super::course::Course;
use super::pilot::Pilot;
use super::purpose::Purpose;
use super::walls::Footing;
use crate::order::State;
use crate::position::Position;
use crate::world::{Aim, Slot};

/// A tethered NPC keeps within this share of its leash.
const FENCE_SHARE: f32 = 0.95;
/// A goal whose route left the leash is tried again once it has moved this far.
const RETRY_METRES: f32 = 3.0;

/// Where an NPC stands with its leash.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Leash {
    #[default]
    Slack,
    /// It passed the end, and heeds nothing until it is home.
    Returning,
    /// It is home again, and what took it out is still there. It stops short of the end, and
    /// follows its instinct, which heeds no lure beyond.
    Tethered,
}

impl Pilot<'_> {
    /// What the leash asks of the NPC in place of its goal, if anything.
    pub(super) fn mind_the_leash(&mut self, leash: f32) -> Option<Purpose> {
        let home = self.memory.home;
        let within = |place: &Position| home.to(*place).length() <= leash;
        if self.mind.leash != Leash::Returning && !within(&self.body.position) {
            let thwarted = self.goal_position().filter(within);
            if thwarted.is_some() || self.memory.course.is_some() {
                self.memory.course.get_or_insert_with(Course::boxed).thwart(thwarted);
            }
            self.mind.is_torn = true;
            self.set_leash(Leash::Returning);
        }
        if self.mind.leash == Leash::Returning {
            if !self.mind.arrived {
                return Some(self.go_home());
            }
            self.set_leash(Leash::Tethered);
        }
        if self.mind.leash == Leash::Slack {
            return None;
        }
        let thwarted = self.memory.course.as_ref().and_then(|course| course.thwarted());
        let is_new =
            |goal: Position| thwarted.is_none_or(|old| old.to(goal).length() > RETRY_METRES);
        match self.goal_position() {
            Some(goal) if !(within(&goal) && is_new(goal)) => return Some(Purpose::Free),
            Some(_) => self.mind.leash = Leash::Slack,
            None if self.mind.aim == Aim::None && !self.mind.is_torn => {
                self.mind.leash = Leash::Slack;
            }
            None => {}
        }
        None
    }

    /// Where the goal is, if it is a place that the NPC is drawn to.
    fn goal_position(&self) -> Option<Position> {
        let bodies = self.scene.bodies;
        let (position, target) = match self.mind.aim {
            Aim::None | Aim::Heading(_) => return None,
            Aim::Point(point) => (point, Slot::NOBODY),
            Aim::Entity(slot) => (bodies.all[slot].position, slot),
        };
        (self.mind.goal_law(target, self.traits, bodies).weight >= 0.0).then_some(position)
    }

    /// A home that has been built over moves to the nearest open cell, and one that has been
    /// walled off to where the NPC stands.
    fn go_home(&mut self) -> Purpose {
        let (home, position) = (&mut self.memory.home, self.body.position);
        if let Some(walls) = self.walls.filter(|walls| walls.floor.is_solid(home.cell()))
            && let Footing::Caught(step) = Footing::of(walls.floor, *home, self.traits.radius)
        {
            *home = home.moved(step);
        }
        let (home, to_home) = (*home, position.to(*home));
        match self.travel(home, Slot::NOBODY, (to_home, to_home.length()), 1.0) {
            Purpose::Stay(State::Unreachable) => {
                self.memory.home = position;
                self.set_leash(Leash::Slack);
                Purpose::Stay(State::Idle)
            }
            purpose => purpose,
        }
    }

    fn set_leash(&mut self, leash: Leash) {
        (self.mind.leash, self.mind.arrived) = (leash, false);
        self.forget_course();
    }

    /// Turns a tethered NPC's `velocity` along the end of its leash.
    pub(super) fn fenced(&self, velocity: Vec2) -> Vec2 {
        let (out, dt) = (self.memory.home.to(self.body.position), self.scene.clock.dt);
        let fence = self.traits.leash.map_or(f32::INFINITY, |leash| FENCE_SHARE * leash);
        ((out + velocity * dt).at_most(fence.max(out.length())) - out) * dt.recip()
    }
}
