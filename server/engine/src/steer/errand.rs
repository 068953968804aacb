//! The velocity that an NPC with somewhere to go wishes for.

use npcgrid_protocol::Vec2;

use super::contact::{Contact, Stance};
use super::detour::Detour;
use super::headway::Walker;
use super::leash::Leash;
use super::pilot::{Pilot, Wish};
use super::purpose::{Errand, LINGER_METRES};
use super::sense::Sensed;
use super::walls::Walls;
use crate::order::State;
use crate::rules::Mode;
use crate::world::Aim;

/// How long an NPC takes to brake from its top speed.
pub(super) const BRAKING_SECONDS: f32 = 0.2;
/// Within this distance of its goal an NPC heeds nothing else.
pub(super) const HOMING_METRES: f32 = 0.5;

impl Pilot<'_> {
    #[inline]
    pub(super) fn run_errand(
        &mut self,
        errand: &Errand,
        sensed: &Sensed,
        walls: Option<&Walls>,
    ) -> Wish {
        let (top_speed, dt) = (self.top_speed, self.scene.clock.dt);
        if !self.contacts.is_empty() && self.is_held_back(errand) {
            return Wish::stay(State::Arrived);
        }
        let mut speed = top_speed.min(errand.leg_metres / dt);
        if errand.is_last && errand.leg_metres < top_speed * BRAKING_SECONDS {
            let braking = (2.0 * errand.leg_metres * top_speed / BRAKING_SECONDS).sqrt();
            speed = speed.min(braking + errand.receding);
        }

        let is_included = self.includes_goal && errand.is_last;
        let goal = if is_included { Vec2::ZERO } else { errand.way * errand.strength };
        let advised = (goal + self.pull(sensed)).direction().unwrap_or(errand.way);
        let is_straight = self.ignores_field
            || self.mind.leash == Leash::Returning
            || (errand.is_last && errand.leg_metres < HOMING_METRES.max(top_speed * dt))
            || self.mind.resolve.is_determined(advised.dot(errand.way), dt);
        let trust = if is_straight { 0.0 } else { self.mind.trust };
        let mut velocity = (advised * trust + errand.way * (1.0 - trust)) * speed;

        if self.walls.is_some() {
            velocity = self.round_walls(errand, velocity, walls);
        }
        if !is_straight {
            velocity = self.mind.resolve.damp(velocity, None, self.hand(), dt);
        }
        let spot = self.scene.bodies.spots[self.mind.slot];
        let is_jostled = !self.contacts.is_empty();
        let elapsed = self.scene.clock.last_dt + self.mind.resolve.cruise_seconds;
        let walker = Walker { spot, way: errand.way, speed: top_speed, is_jostled, elapsed };
        if self.mind.resolve.stalls(walker) {
            match &mut self.memory.course {
                Some(course) if !is_jostled => course.stuck(self.scene.clock),
                _ => self.mind.jostle.insist(),
            }
        }
        let range_metres = if errand.is_last { errand.leg_metres } else { f32::INFINITY };
        Wish {
            velocity,
            state: if errand.is_there { State::Arrived } else { State::Moving },
            range_metres,
        }
    }

    /// Whether others who have arrived are in the way, or someone stands on the very goal and the
    /// NPC is as close as that allows, or has given up getting closer.
    fn is_held_back(&mut self, errand: &Errand) -> bool {
        let slack = if self.mind.arrived { LINGER_METRES } else { 0.5 * LINGER_METRES };
        let is_weary = self.mind.resolve.is_weary();
        let covers_goal = |other: &Contact| {
            let cover = other.reach - (other.normal * other.distance - errand.aim).length();
            let is_in_place = other.slot != self.target && other.is_standing() && other.touches();
            is_in_place && cover > 0.0 && (is_weary || errand.leg_metres < cover + slack)
        };
        let (me, dt) =
            (Stance::new(self.quarry, Vec2::ZERO, self.mind.arrived), self.scene.clock.dt);
        let left_metres = if errand.is_last { errand.leg_metres } else { f32::INFINITY };
        self.quarry != 0
            && (self.mind.jostle.is_held(self.contacts, me, (errand.way, left_metres), dt)
                || (errand.is_last && self.contacts.iter().any(covers_goal)))
    }

    fn round_walls(&mut self, errand: &Errand, velocity: Vec2, near: Option<&Walls>) -> Vec2 {
        let (dt, hand) = (self.scene.clock.dt, self.hand());
        let step = velocity * dt;
        // A route allows for the body's width, but the game's own pathfinder may not.
        let has_heading = matches!(self.mind.aim, Aim::Heading(_));
        let slid = near.map_or(step, |walls| {
            let step = (step + walls.relief).at_most(step.length());
            let sidestep = has_heading.then(|| walls.sidestep(step)).flatten();
            sidestep.unwrap_or_else(|| walls.slide(step, Some(errand.aim), hand))
        });
        let may_ask = self.scene.rulebook.navigation.mode != Mode::Classic;
        let course = self.memory.course.as_mut().filter(|_| errand.is_last);
        let detour = course.and_then(|course| course.detour(self.scene.clock, may_ask));
        let (Some(detour), Some(walls)) = (detour, &self.walls) else { return slid * dt.recip() };
        // In a crowd, only one can stand where the wall is nearest to the goal.
        let is_stopped = slid.length_squared() < 0.04 * step.length_squared()
            || (!self.contacts.is_empty() && !walls.is_clear(errand.aim.at_most(0.1)));
        let position = self.body.position;
        if detour.is_none() && is_stopped {
            *detour = Some(Detour::begin(walls, position, errand.aim, hand));
        }
        let stride = self.top_speed * dt;
        let round =
            detour.as_mut().and_then(|detour| detour.step(walls, position, errand.aim, stride));
        if round.is_none() {
            *detour = None;
        }
        round.unwrap_or(slid) * dt.recip()
    }
}
