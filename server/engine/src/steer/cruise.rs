//! Cruising: how an NPC with nothing new to decide gets its velocity without its pilot.
//!
//! Most of a pilot's work comes out the same on every tick: what the goal is, by which law it
//! pulls, that no wall is near. So a pilot that finds a plain way ahead leaves a [`Cruise`], which
//! says what to steer for and for how long that holds. The field and the goal are still read live
//! on every tick, eight NPCs at a time. One that stands dozes in the same way. Whatever changes an
//! NPC's mind [rouses](crate::world::Npcs::rouse) it.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, mask32x8, u32x8};
use npcgrid_protocol::Vec2;
use npcgrid_protocol::law::Law;

use super::Scene;
use super::errand::{BRAKING_SECONDS, HOMING_METRES};
use super::leash::Leash;
use super::pilot::Pilot;
use super::purpose::{Errand, Purpose};
use super::roam::{CLOSING_SECONDS, CONTENT_METRES};
use super::sense::{Basis, Sensed};
use crate::columns::columnar;
use crate::pack::Task;
use crate::position::Spot;
use crate::rules::Mode;
use crate::wide::{Spots, Vectors, flags, words};
use crate::world::{Aim, Slot};

/// The longest cruise.
const MOST_SECONDS: f32 = 1.0;
/// The longest after an entity, whose tags may change the law by which it pulls.
const PURSUIT_SECONDS: f32 = 0.25;
/// Covers the rounding of a sum of ticks.
const SLIP_SECONDS: f32 = 0.0005;
/// A point further off is stood in for by one this far along the way, since spots wrap round.
const HORIZON_METRES: f32 = 1000.0;
/// The room of one in the open.
const OPEN_METRES: f32 = 256.0;
/// One that stands is woken by being moved this far.
const DOZE_METRES: f32 = 0.01;
/// A field that turns an NPC further from its goal than this cosine may be holding it back, which
/// is for its pilot to watch.
const LEAST_AGREEMENT: f32 = 0.5;

columnar! {
    /// The default, which has no room, is no cruise.
    pub(crate) struct Cruise in CruiseBlock {
        /// The entity that it is after, if any.
        lure: Slot,
        /// Whether `aim` counts from that, rather than from the origin.
        is_pursuit: bool,
        /// What it steers for.
        aim: Spot,
        /// Whether it slows as it nears that, as a follower does.
        is_led: bool,
        /// How the aim pulls.
        law: Law,
        speed: f32,
        heeds_field: bool,
        /// It holds while the advice has this basis...
        basis: Basis,
        /// ...the aim is at least this far off...
        least_metres: f32,
        /// ...each step ends within this distance of `post`...
        room_metres: f32,
        post: Spot,
        /// ...and there is time left.
        pub(super) seconds: f32,
    }
}

impl Cruise {
    /// How far from where the NPC now is the cruise could take it.
    #[inline]
    pub(crate) fn span_metres(&self) -> f32 {
        2.0 * self.room_metres
    }
}

impl CruiseBlock {
    /// Ends the cruise in `lane`, if there is one, and returns the seconds that it had left.
    #[inline]
    pub(crate) fn end(&mut self, lane: usize) -> Option<f32> {
        (std::mem::take(&mut self.room_metres[lane]) > 0.0).then_some(self.seconds[lane])
    }

    /// The velocities that the pilots would wish for, and the lanes in which that is certain.
    #[inline(always)]
    pub(super) fn wishes<S: Simd>(
        &self,
        simd: S,
        &Scene { rulebook, bodies, clock, .. }: &Scene,
        (spots, pull, basis): (Spots<S>, Vectors<S>, u32x8<S>),
        (sight, last): (f32x8<S>, Vectors<S>),
    ) -> (Vectors<S>, mask32x8<S>) {
        let mut aim = Spots::load(simd, self.aim);
        let mut has_its_lure = words(simd, &self.lure).simd_eq(Slot::NOBODY.0);
        if !has_its_lure.all_true() {
            let lure = Spots::of(simd, &bodies.spots, &self.lure);
            has_its_lure |=
                spots.to(lure).length_squared().simd_lt(HORIZON_METRES * HORIZON_METRES);
            aim = aim.relative_where(flags(simd, &self.is_pursuit), lure);
        }
        let to_aim = spots.to(aim);
        let distance = to_aim.length_squared().sqrt();
        let way = to_aim * distance.recip();

        let (felt, softening) =
            (distance.min(sight.max(1.0)), rulebook.navigation.softening_metres);
        let (weight, softened) =
            (f32x8::load_array(simd, self.law[0]), felt * felt + softening * softening);
        let strength =
            felt * rulebook.falloff.gain(weight, f32x8::load_array(simd, self.law[1]), softened);
        let heeds_field = flags(simd, &self.heeds_field);
        let sum = (way * strength + pull).where_else(heeds_field, way);
        let (squared, speed) = (sum.length_squared(), f32x8::load_array(simd, self.speed));
        let closing = speed.min(distance * CLOSING_SECONDS.max(clock.dt).recip());
        let speed = flags(simd, &self.is_led).select(closing, speed);
        let heading = sum * squared.sqrt().recip();

        let reach = Spots::load(simd, self.post).to(spots).length_squared().sqrt();
        let stride = speed * clock.dt;
        let is_valid = (reach + stride).simd_lt(f32x8::load_array(simd, self.room_metres))
            & f32x8::load_array(simd, self.seconds).simd_gt(0.0)
            & basis.simd_eq(words(simd, &self.basis))
            & has_its_lure;
        let stands = f32x8::load_array(simd, self.speed).simd_eq(0.0);
        let is_at_peace = squared.simd_eq(0.0) | !heeds_field;
        let is_under_way = distance.simd_gt(f32x8::load_array(simd, self.least_metres) + stride)
            & squared.simd_ge(f32::MIN_POSITIVE)
            & heading.dot(last).simd_gt(0.0)
            & (heading.dot(way).simd_gt(LEAST_AGREEMENT) | weight.simd_eq(0.0));
        let holds = is_valid & ((stands & is_at_peace) | (!stands & is_under_way));
        (Vectors::zero(simd).where_else(stands, heading * speed), holds)
    }

    #[inline(always)]
    pub(super) fn spend<S: Simd>(&mut self, simd: S, cruising: mask32x8<S>, dt: f32) {
        let seconds = f32x8::load_array(simd, self.seconds);
        self.seconds = cruising.select(seconds - dt, seconds).to_array();
    }
}

impl Pilot<'_> {
    /// The cruise that goes on from a tick in which the NPC moved with no wall near.
    #[inline]
    pub(super) fn cruise(&self, purpose: &Purpose, sensed: &Sensed) -> Option<Cruise> {
        let plain = self.plain_cruise(sensed)?;
        let cruise = match purpose {
            // Spots cannot tell the way to an entity beyond the horizon.
            Purpose::Go(errand)
                if self.target != Slot::NOBODY && errand.aim.length() >= HORIZON_METRES =>
            {
                return None;
            }
            Purpose::Go(errand) => self.timed(self.cruise_on(errand, plain))?,
            Purpose::Keep(velocity) => self.cruise_in_place(*velocity, plain)?,
            Purpose::Free if self.heeds_field_alone() => {
                self.timed(Cruise { speed: self.traits.speed, heeds_field: true, ..plain })?
            }
            _ => return None,
        };
        let wanted_metres = cruise.speed * (cruise.seconds + 2.0 * self.scene.clock.dt);
        Some(Cruise { room_metres: self.room_metres(wanted_metres)?, ..cruise })
    }

    /// The cruise at no speed that goes on from a tick in which it had no reason to move.
    #[inline]
    pub(super) fn doze(&self, purpose: &Purpose, sensed: &Sensed) -> Option<Cruise> {
        let is_led = self.duty.is_some_and(|duty| matches!(duty.task, Task::Keep(..)));
        let heeds_field = match purpose {
            _ if is_led || self.target != Slot::NOBODY => return None,
            Purpose::Stay(_) => false,
            Purpose::Free if sensed.pull == Vec2::ZERO && !sensed.has_sources => true,
            _ => return None,
        };
        self.timed(Cruise { heeds_field, room_metres: DOZE_METRES, ..self.plain_cruise(sensed)? })
    }

    /// Whether a free NPC has no goal that repels it, and no body that it is walking up to.
    #[inline]
    fn heeds_field_alone(&self) -> bool {
        self.mind.trust == 1.0 && self.mind.aim == Aim::None && self.target == Slot::NOBODY
    }

    /// A cruise that goes nowhere yet, unless something needs the pilot on every tick.
    #[inline]
    fn plain_cruise(&self, sensed: &Sensed) -> Option<Cruise> {
        let (mind, scene) = (&*self.mind, self.scene);
        let is_plain = mind.resolve.is_calm()
            && mind.jostle.is_calm()
            && mind.leash == Leash::Slack
            && [mind.attacker, mind.instinct, self.shunned] == [Slot::NOBODY; 3]
            && mind.trust == self.due_trust(sensed)
            && scene.bindings.target(mind.slot).is_none()
            && scene.rulebook.navigation.mode != Mode::Taylor;
        let (post, basis) = (scene.bodies.spots[mind.slot], sensed.basis);
        let aim = post.moved(Vec2::new(HORIZON_METRES, 0.0));
        is_plain.then(|| Cruise { aim, post, basis, seconds: MOST_SECONDS, ..Cruise::default() })
    }

    /// Has `cruise` end when its course next needs a look, or else on a beat of the NPC's own, so
    /// that those who set off together do not wake together.
    #[inline]
    fn timed(&self, cruise: Cruise) -> Option<Cruise> {
        let clock = self.scene.clock;
        let seconds = match self.memory.course.as_ref().filter(|_| self.has_course) {
            Some(course) => course.quiet_seconds(clock)?,
            None => {
                let period = (cruise.seconds * 1000.0) as u32;
                let phase = u32::from(clock.stamp).wrapping_add(self.mind.slot.0.wrapping_mul(397));
                (period - phase % period) as f32 / 1000.0
            }
        };
        Some(Cruise { seconds: seconds - clock.dt - SLIP_SECONDS, ..cruise })
    }

    #[inline]
    fn cruise_on(&self, errand: &Errand, cruise: Cruise) -> Cruise {
        let (speed, lure) = (self.top_speed, self.target);
        let heeds_field = self.mind.trust == 1.0 && !self.ignores_field;
        let cruise = Cruise { lure, speed, heeds_field, ..cruise };
        let distance = errand.aim.length();
        if !errand.is_last {
            let ahead = if errand.leg_metres.is_finite() { distance } else { HORIZON_METRES };
            let aim = cruise.post.moved(errand.way * ahead.min(HORIZON_METRES));
            let law = Law { weight: errand.strength, decay: 0.0 };
            return Cruise { aim, law, least_metres: HOMING_METRES, ..cruise };
        }
        let is_pursuit = lure != Slot::NOBODY;
        Cruise {
            aim: if is_pursuit {
                Spot::default()
            } else {
                cruise.post.moved(errand.aim.at_most(HORIZON_METRES))
            },
            is_pursuit,
            law: self.law,
            least_metres: distance - errand.leg_metres + HOMING_METRES.max(speed * BRAKING_SECONDS),
            seconds: if is_pursuit { PURSUIT_SECONDS } else { cruise.seconds },
            ..cruise
        }
    }

    /// A follower's place is taken to move with its leader until the pack is next marshalled.
    #[inline]
    fn cruise_in_place(&self, velocity: Vec2, cruise: Cruise) -> Option<Cruise> {
        let (Task::Keep(station, _), clock) = (self.duty?.task, self.scene.clock) else {
            return None;
        };
        let leader = station.leader.some().map(|leader| self.scene.bodies.spots[leader]);
        let from_leader = |leader: Spot| Spot::default().moved(leader.to(cruise.post));
        let here = leader.map_or(cruise.post, from_leader);
        Some(Cruise {
            lure: station.leader,
            is_pursuit: leader.is_some(),
            aim: here.moved(velocity * CLOSING_SECONDS.max(clock.dt)),
            is_led: true,
            speed: self.top_speed,
            least_metres: CONTENT_METRES,
            ..cruise
        })
    }

    /// How far the NPC can go in any direction with no thought of walls or of its leash, if that
    /// is worth having. Among walls it looks no further than `wanted_metres`.
    #[inline]
    fn room_metres(&self, wanted_metres: f32) -> Option<f32> {
        let out = || self.memory.home.to(self.body.position).length();
        let room = self.traits.leash.map_or(OPEN_METRES, |leash| OPEN_METRES.min(leash - out()));
        let Some(walls) = &self.walls else { return (room > 0.0).then_some(room) };
        let wanted_metres = (1.05 * wanted_metres).min(2.5);
        (room > 0.0 && walls.has_room(wanted_metres)).then_some(wanted_metres.min(room))
    }
}
