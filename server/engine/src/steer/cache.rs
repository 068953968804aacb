//! Cached steering: how an NPC with nothing new to decide gets its velocity without the stages.
//!
//! Most of their work comes out the same on every tick: what the goal is, how it pulls, that no
//! wall is near. So when the way is clear they leave a [`Cache`], which says what to steer for and
//! for how long that holds. The field and the goal are still read on every tick, eight NPCs at a
//! time. An NPC that stands is cached in the same way, and one in a crowd keeps its course for a
//! few ticks.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, mask32x8, u32x8};
use npcgrid_protocol::Vec2;
use npcgrid_protocol::falloff::Falloff;

use super::Scene;
use super::avoidance::Avoidance;
use super::desire::{BRAKING_SECONDS, Desire, HOMING_METRES};
use super::leg::{CLOSING_SECONDS, CONTENT_METRES, Guidance, Leg, Motion};
use super::request::Goal;
use super::sample::Basis;
use super::store::Agent;
use crate::columns::{columnar, single};
use crate::intent::{Destination, Intent, Stop};
use crate::position::Spot;
use crate::rules::Mode;
use crate::slot::Slot;
use crate::wide::{Spots, Vectors, flags, words};
use crate::world::{Leash, NpcGoal};

/// The longest that a cache holds.
const MOST_SECONDS: f32 = 1.0;
/// The longest after an entity, whose tags may change the falloff by which it pulls.
const PURSUIT_SECONDS: f32 = 0.25;
/// The longest where there is no field, so that nothing can change by itself.
const CALM_SECONDS: f32 = 3.0;
/// How long an NPC keeps its course among this many bodies or more.
const CROWDED_SECONDS: f32 = 0.2;
const CROWD: usize = 4;
/// A velocity that differs from the last by less than this share is not worth a new order.
const STEADY_SHARE: f32 = 0.005;
/// Covers the rounding of a sum of ticks.
const SLIP_SECONDS: f32 = 0.0005;
/// A point further off is stood in for by one this far along the way, since spots wrap round.
const HORIZON_METRES: f32 = 1000.0;
/// The room of one in the open.
const OPEN_METRES: f32 = 256.0;
/// The most among walls.
pub(super) const MOST_ROOM_METRES: f32 = 2.5;
/// One that stands is woken by being moved this far.
const REST_METRES: f32 = 0.01;
/// A field that turns an NPC further from its goal than this cosine may be holding it back, which
/// is for the stages to watch.
const LEAST_AGREEMENT: f32 = 0.5;

/// What a cached NPC does about a body that is in its way.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Manner {
    /// It wakes.
    #[default]
    Solitary,
    /// It goes round any that are walking too.
    Passing,
    /// It keeps to its `course`, as far as they let it.
    Crowded,
    /// It stands for as long as they all do.
    Asleep,
}

single!(Manner);

impl From<Manner> for u32 {
    #[inline]
    fn from(manner: Manner) -> Self {
        manner as Self
    }
}

columnar! {
    /// The default, which has no room, is no cache.
    pub(super) struct Cache in CacheBlock {
        /// The entity that it is after, if any.
        pub(super) target: Slot,
        /// Whether `aim` counts from that, rather than from the origin.
        is_pursuit: bool,
        /// What it steers for.
        aim: Spot,
        /// Whether it slows as it nears that, as a follower does.
        is_led: bool,
        /// How the aim pulls.
        falloff: Falloff,
        pub(super) speed: f32,
        heeds_field: bool,
        pub(super) manner: Manner,
        /// The side on which it is passing, and how long it has been blocked, as in the stages.
        pub(super) side: f32,
        pub(super) blocked_seconds: f32,
        /// The velocity that it wants in a crowd.
        course: Vec2,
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

impl CacheBlock {
    /// Drops the cache in `lane` unless it `holds`, with no branch.
    #[inline(always)]
    pub(super) fn keep_if(&mut self, lane: usize, holds: bool) {
        self.room_metres[lane] *= f32::from(holds);
    }

    /// Drops the cache in `lane`, and returns its manner and the seconds that it had left.
    #[inline]
    pub(super) fn take(&mut self, lane: usize) -> (Manner, f32) {
        self.room_metres[lane] = 0.0;
        (std::mem::take(&mut self.manner[lane]), std::mem::take(&mut self.seconds[lane]))
    }

    /// The desired velocities that the stages would give, how far each is going, and the lanes in
    /// which that is certain.
    #[inline(always)]
    pub(super) fn velocities<S: Simd>(
        &self,
        simd: S,
        &Scene { rulebook, bodies, clock, .. }: &Scene,
        (spots, pull, basis): (Spots<S>, Vectors<S>, u32x8<S>),
        (sight, last): (f32x8<S>, Vectors<S>),
    ) -> (Vectors<S>, f32x8<S>, mask32x8<S>) {
        let mut aim = Spots::load(simd, self.aim);
        let mut has_its_target = words(simd, &self.target).simd_eq(Slot::NOBODY.0);
        if !has_its_target.all_true() {
            let target = Spots::of(simd, &bodies.spots, &self.target);
            has_its_target |=
                spots.to(target).length_squared().simd_lt(HORIZON_METRES * HORIZON_METRES);
            aim = aim.relative_where(flags(simd, &self.is_pursuit), target);
        }
        let to_aim = spots.to(aim);
        let distance = to_aim.length_squared().sqrt();
        let way = to_aim * distance.recip();

        let (felt, softening) =
            (distance.min(sight.max(1.0)), rulebook.navigation.softening_metres);
        let (weight, softened) =
            (f32x8::load_array(simd, self.falloff[0]), felt * felt + softening * softening);
        let strength = felt
            * rulebook.exponents.gain(weight, f32x8::load_array(simd, self.falloff[1]), softened);
        let heeds_field = flags(simd, &self.heeds_field);
        let sum = (way * strength + pull).where_else(heeds_field, way);
        let (squared, speed) = (sum.length_squared(), f32x8::load_array(simd, self.speed));
        let closing = speed.min(distance * CLOSING_SECONDS.max(clock.dt).recip());
        let speed = flags(simd, &self.is_led).select(closing, speed);
        let heading = sum * squared.sqrt().recip();

        let reach = Spots::load(simd, self.post).to(spots).length_squared().sqrt();
        let stride = speed * clock.dt;
        // A neighbour may push it at its top speed.
        let longest_stride = f32x8::load_array(simd, self.speed) * clock.dt;
        let is_valid = (reach + longest_stride).simd_lt(f32x8::load_array(simd, self.room_metres))
            & f32x8::load_array(simd, self.seconds).simd_gt(0.0)
            & basis.simd_eq(words(simd, &self.basis))
            & has_its_target;
        let stands = f32x8::load_array(simd, self.speed).simd_eq(0.0);
        let is_at_rest = squared.simd_eq(0.0) | !heeds_field;
        let is_under_way = distance.simd_gt(f32x8::load_array(simd, self.least_metres) + stride)
            & squared.simd_ge(f32::MIN_POSITIVE)
            & heading.dot(last).simd_gt(0.0)
            & (heading.dot(way).simd_gt(LEAST_AGREEMENT) | weight.simd_eq(0.0));
        let is_crowded = words(simd, &self.manner).simd_eq(Manner::Crowded as u32);
        let holds = is_valid & (is_crowded | (stands & is_at_rest) | (!stands & is_under_way));

        let (fresh, slack) = (heading * speed, speed * STEADY_SHARE);
        let is_steady = (fresh - last).length_squared().simd_lt(slack * slack)
            & last.length_squared().simd_le(speed * speed * (1.0 + 1e-6));
        let desired = Vectors::load(simd, self.course)
            .where_else(stands | is_crowded, last.where_else(is_steady, fresh));
        (desired, distance, holds)
    }

    /// For the `lanes` whose way is free.
    #[inline(always)]
    pub(super) fn forget_bodies<S: Simd>(&mut self, simd: S, lanes: mask32x8<S>) {
        let zero = f32x8::splat(simd, 0.0);
        for column in [&mut self.side, &mut self.blocked_seconds] {
            *column = lanes.select(zero, f32x8::load_array(simd, *column)).to_array();
        }
    }

    #[inline(always)]
    pub(super) fn spend<S: Simd>(&mut self, simd: S, cached: mask32x8<S>, dt: f32) {
        let seconds = f32x8::load_array(simd, self.seconds);
        self.seconds = cached.select(seconds - dt, seconds).to_array();
    }
}

/// What the stages have come to for one NPC, from which a cache is made.
pub(super) struct Outcome<'a> {
    pub(super) desire: Desire<'a>,
    pub(super) agent: &'a Agent,
    pub(super) intent: Option<&'a Intent>,
    pub(super) guidance: Guidance,
}

impl Outcome<'_> {
    /// The cache that goes on from a tick in which the NPC moved with no wall near.
    #[inline]
    pub(super) fn cache_motion(&self) -> Option<Cache> {
        let Desire { me, npc, field, .. } = self.desire;
        let has_target = self.guidance.target.entity != Slot::NOBODY;
        let Avoidance { side, blocked_seconds, .. } = self.agent.avoidance;
        let blank = self.blank().filter(|_| self.is_calm())?;
        let blank =
            Cache { manner: self.among_bodies(Manner::Passing), side, blocked_seconds, ..blank };
        let cache = match &self.guidance.motion {
            // Spots cannot tell the way to an entity beyond the horizon.
            Motion::Walk(leg) if has_target && leg.aim.length() >= HORIZON_METRES => return None,
            Motion::Walk(leg) => self.timed(self.along(leg, blank))?,
            Motion::Keep(velocity) => self.in_formation(*velocity, blank)?,
            // It has no goal that repels it, and no body that it is walking up to.
            Motion::Free if field.trust == 1.0 && npc.goal == NpcGoal::None && !has_target => {
                let manner = Manner::Solitary;
                self.timed(Cache { speed: me.speed, heeds_field: true, manner, ..blank })?
            }
            _ => return None,
        };
        Some(Cache { room_metres: self.room_metres(&cache)?, ..cache })
    }

    /// The cache at no speed that goes on from a tick in which it had no reason to move.
    #[inline]
    pub(super) fn cache_rest(&self) -> Option<Cache> {
        let Desire { me, .. } = self.desire;
        let is_led =
            self.intent.is_some_and(|it| matches!(it.destination, Destination::Formation(_)));
        let heeds_field = match self.guidance.motion {
            _ if is_led || self.guidance.target.entity != Slot::NOBODY => return None,
            Motion::Stay(_) => false,
            Motion::Free if me.sample.pull == Vec2::ZERO && !me.sample.has_sources => true,
            _ => return None,
        };
        let (manner, blank) = (self.among_bodies(Manner::Asleep), self.blank()?);
        let cache = Cache { heeds_field, manner, room_metres: REST_METRES, ..blank };
        self.timed(cache).filter(|_| self.is_calm())
    }

    /// The cache of one in a crowd, which has chosen this `course` and been left this `velocity`.
    #[inline]
    pub(super) fn cache_course(&self, course: Vec2, velocity: Vec2) -> Option<Cache> {
        let (Desire { me, .. }, target) = (&self.desire, self.guidance.target.entity);
        if me.contacts.len() < CROWD
            || me.is_near_walls
            || me.dt > 0.5 * CROWDED_SECONDS
            || self.among_bodies(Manner::Crowded) == Manner::Solitary
            || me.contacts.iter().any(|it| it.is_unyielding() || it.slot == target)
            || matches!(self.guidance.motion, Motion::Walk(leg) if course != Vec2::ZERO
                && leg.metres < 2.0 * CROWDED_SECONDS * me.speed)
        {
            return None;
        }
        let blank = Cache { target, ..self.blank()? };
        let has_settled = self.agent.has_arrived && [course, velocity] == [Vec2::ZERO; 2];
        if has_settled && me.contacts.iter().all(|it| it.is_standing()) {
            let seconds = if target == Slot::NOBODY { MOST_SECONDS } else { 2.0 * PURSUIT_SECONDS };
            let manner = Manner::Asleep;
            return self.timed(Cache { manner, seconds, room_metres: REST_METRES, ..blank });
        }
        let (manner, seconds) = (Manner::Crowded, CROWDED_SECONDS);
        let cache = Cache { manner, course, seconds, speed: me.speed, ..blank };
        let cache = self.timed(cache)?;
        Some(Cache { room_metres: self.room_metres(&cache)?, ..cache })
    }

    /// Only the stages can tell whether two bodies are on one storey.
    #[inline]
    fn among_bodies(&self, manner: Manner) -> Manner {
        let has_storeys = self.desire.me.walls.is_some_and(|walls| walls.floor.has_heights());
        if has_storeys { Manner::Solitary } else { manner }
    }

    #[inline]
    fn is_calm(&self) -> bool {
        self.agent.escape.is_calm() && self.agent.avoidance.is_calm()
    }

    /// A cache that goes nowhere yet, unless something needs the stages on every tick.
    #[inline]
    fn blank(&self) -> Option<Cache> {
        let Self { desire: Desire { me, npc, field, request, .. }, agent, intent, .. } = *self;
        let mode = me.scene.rulebook.navigation.mode;
        let is_plain = npc.leash == Leash::Slack
            && [npc.attacker, field.fallback, request.shunned()] == [Slot::NOBODY; 3]
            && field.known_pull == Vec2::ZERO
            && agent.passage.retreat().is_none()
            && !agent.flight.is_dashing(me.scene.clock)
            && !matches!(request.goal, Goal::Away(_))
            && !matches!(request.stop, Stop::At(_) | Stop::Ahead)
            && field.trust == me.sample.due_trust(mode, field)
            && intent.is_none_or(|intent| !intent.is_volatile && intent.push == Vec2::ZERO)
            && mode != Mode::Taylor;
        let (post, basis) = (me.scene.bodies.spots[me.slot], me.sample.basis);
        let aim = post.moved(Vec2::new(HORIZON_METRES, 0.0));
        let seconds = if me.scene.rulebook.has_influences { MOST_SECONDS } else { CALM_SECONDS };
        is_plain.then(|| Cache { aim, post, basis, seconds, ..Cache::default() })
    }

    /// Has `cache` end when its corridor next needs a look, or else on a beat of the NPC's own, so
    /// that those who set off together do not wake together.
    #[inline]
    fn timed(&self, cache: Cache) -> Option<Cache> {
        let Desire { me, .. } = self.desire;
        let clock = me.scene.clock;
        let seconds = match self.agent.corridor.as_ref().filter(|_| self.guidance.uses_corridor) {
            Some(corridor) if cache.manner == Manner::Crowded => {
                corridor.quiet_seconds(me)?.min(cache.seconds)
            }
            Some(corridor) => corridor.quiet_seconds(me)?,
            None => {
                let slowdown = if cache.manner == Manner::Crowded { 1.0 } else { me.slowdown };
                let period = (cache.seconds * slowdown * 1000.0) as u32;
                let phase = u32::from(clock.stamp).wrapping_add(me.slot.0.wrapping_mul(397));
                (period - phase % period) as f32 / 1000.0
            }
        };
        Some(Cache { seconds: seconds - clock.dt - SLIP_SECONDS, ..cache })
    }

    #[inline]
    fn along(&self, leg: &Leg, cache: Cache) -> Cache {
        let Desire { field, request, .. } = self.desire;
        let (speed, target) = (request.top_speed, self.guidance.target.entity);
        let heeds_field = field.trust == 1.0 && !request.ignores_field;
        let cache = Cache { target, speed, heeds_field, ..cache };
        let distance = leg.aim.length();
        if !leg.is_last {
            let ahead = if leg.metres.is_finite() { distance } else { HORIZON_METRES };
            let aim = cache.post.moved(leg.way * ahead.min(HORIZON_METRES));
            let falloff = Falloff { weight: request.strength, decay: 0.0 };
            return Cache { aim, falloff, least_metres: HOMING_METRES, ..cache };
        }
        let is_pursuit = target != Slot::NOBODY;
        Cache {
            aim: if is_pursuit {
                Spot::default()
            } else {
                cache.post.moved(leg.aim.at_most(HORIZON_METRES))
            },
            is_pursuit,
            falloff: request.falloff,
            least_metres: distance - leg.metres + HOMING_METRES.max(speed * BRAKING_SECONDS),
            seconds: if is_pursuit { PURSUIT_SECONDS } else { cache.seconds },
            ..cache
        }
    }

    /// A follower's slot is taken to move with its leader until its intent changes.
    #[inline]
    fn in_formation(&self, velocity: Vec2, cache: Cache) -> Option<Cache> {
        let Desire { me, request, .. } = self.desire;
        let (Goal::Formation(slot), scene) = (request.goal, me.scene) else {
            return None;
        };
        let leader = slot.leader.some().map(|leader| scene.bodies.spots[leader]);
        let here = leader.map_or(cache.post, |leader| Spot::default().moved(leader.to(cache.post)));
        Some(Cache {
            target: slot.leader,
            is_pursuit: leader.is_some(),
            aim: here.moved(velocity * CLOSING_SECONDS.max(scene.clock.dt)),
            is_led: true,
            speed: request.top_speed,
            least_metres: CONTENT_METRES,
            ..cache
        })
    }

    /// How far the NPC can go in any direction with no thought of walls or of its leash, if that
    /// is worth having. Among walls it looks no further than `cache` could take it.
    #[inline]
    fn room_metres(&self, cache: &Cache) -> Option<f32> {
        let Desire { me, npc, .. } = self.desire;
        let out = || npc.metres_from_home(me.body.position);
        let room = me.traits.leash.map_or(OPEN_METRES, |leash| OPEN_METRES.min(leash - out()));
        let Some(walls) = &me.walls else { return (room > 0.0).then_some(room) };
        let walk =
            |seconds: f32| (1.05 * cache.speed * (seconds + 2.0 * me.dt)).min(MOST_ROOM_METRES);
        // With less, it is spared a tick or two, or more if it makes little headway.
        let tries = [walk(cache.seconds), walk(0.0)];
        let clear = tries.into_iter().find(|&metres| room > 0.0 && walls.has_room(metres))?;
        Some(clear.min(room))
    }
}
