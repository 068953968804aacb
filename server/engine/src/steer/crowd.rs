//! Avoidance for eight cached NPCs at a time: passing, and keeping apart.
//!
//! It gives what [`avoidance`](super::avoidance) would, and wakes an NPC for whatever takes more
//! thought: a player, a queue, being blocked, or who gives way to whom.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, mask32x8, u32x8};

use super::Scene;
use super::avoidance::{BLOCKED_SECONDS, BLOCKED_SHARE, HEAD_ON, MAX_TURNS, SAME_WAY_SHARE};
use super::cache::{CacheBlock, Manner};
use super::contact::{GIVE, MARGIN_METRES, TOUCH_METRES, VACATED_SHARE};
use super::neighbours::{MAX_NEIGHBOURS, NeighboursBlock};
use super::poise::SHUFFLE_SHARE;
use super::presence::WidePresence;
use crate::columns::LANES;
use crate::slot::Slot;
use crate::wide::{Spots, Vectors, words};

/// Stands for no limit, and for no distance.
const FAR: f32 = 1e9;

/// Eight NPCs, each with a neighbour in its way.
pub(super) struct Walkers<'a, S: Simd> {
    /// The lanes that are in use.
    pub(super) lanes: mask32x8<S>,
    pub(super) slots: &'a [Slot; LANES],
    pub(super) spots: Spots<S>,
    pub(super) neighbours: &'a NeighboursBlock,
    /// A bit for each neighbour that is close.
    pub(super) close: u32x8<S>,
    pub(super) desired: Vectors<S>,
    /// How far they are going.
    pub(super) range: f32x8<S>,
    /// The velocities that they were last ordered.
    pub(super) last: Vectors<S>,
}

/// One neighbour of each. Its fields are those of a [`Contact`](super::contact::Contact).
#[derive(Clone, Copy)]
struct Contacts<S: Simd> {
    is_there: mask32x8<S>,
    /// Whether it is to be gone round if it is in the way.
    is_obstacle: mask32x8<S>,
    normal: Vectors<S>,
    distance: f32x8<S>,
    reach: f32x8<S>,
    velocity: Vectors<S>,
}

/// The nearest obstacle along a direction.
#[derive(Clone, Copy)]
struct Blocker<S: Simd> {
    is_there: mask32x8<S>,
    /// Its place among the contacts.
    place: u32x8<S>,
    normal: Vectors<S>,
    distance: f32x8<S>,
    reach: f32x8<S>,
}

struct Crowd<'a, S: Simd> {
    simd: S,
    contacts: &'a [Contacts<S>],
    /// The walkers' own, by their last moves.
    drift: Vectors<S>,
    dt: f32,
}

/// Returns the velocities, and the lanes in which they stand.
#[inline(always)]
pub(super) fn avoid<S: Simd>(
    simd: S,
    Scene { bodies, presences, clock, .. }: &Scene,
    Walkers { lanes, slots, spots, neighbours, close, desired, range, last }: Walkers<S>,
    caches: &mut CacheBlock,
) -> (Vectors<S>, mask32x8<S>) {
    let manner = words(simd, &caches.manner);
    let passes = manner.simd_eq(Manner::Passing as u32);
    let sleeps = manner.simd_eq(Manner::Asleep as u32);
    let (me, target) = (WidePresence::of(simd, presences, slots), words(simd, &caches.target));
    let (zero, none) = (f32x8::splat(simd, 0.0), mask32x8::splat(simd, false));
    let blank = Contacts {
        is_there: none,
        is_obstacle: none,
        normal: Vectors::zero(simd),
        distance: zero,
        reach: zero,
        velocity: Vectors::zero(simd),
    };
    let (mut contacts, mut count, mut wakes) = ([blank; MAX_NEIGHBOURS], 0, none);
    for (place, slots) in neighbours.slots.iter().enumerate() {
        let is_close = lanes & (close & 1 << place).simd_ne(0);
        if !is_close.any_true() {
            continue;
        }
        let offset = spots.to(Spots::of(simd, &bodies.spots, slots));
        let other = WidePresence::of(simd, presences, slots);
        let (distance, is_there) = (offset.length_squared().sqrt(), is_close & other.has_body());
        let (reach, velocity) = (me.radius + other.radius, other.velocity());
        let touches = (distance - reach).simd_lt(TOUCH_METRES);
        wakes |= is_there
            & (other.is_unyielding()
                | distance.simd_eq(0.0)
                | (passes & (other.is_standing() | (other.has_rank() & touches)))
                | (sleeps & !other.is_standing()));
        let is_obstacle = is_there
            & passes
            & words(simd, slots).simd_ne(target)
            & (distance - reach).simd_lt(range)
            & velocity.dot(desired).simd_lt(desired.length_squared() * SAME_WAY_SHARE);
        let normal = offset * distance.max(f32::MIN_POSITIVE).recip();
        contacts[count] = Contacts { is_there, is_obstacle, normal, distance, reach, velocity };
        count += 1;
    }

    let crowd = Crowd { simd, contacts: &contacts[..count], drift: me.velocity(), dt: clock.dt };
    let before = f32x8::load_array(simd, caches.side);
    let (chosen, side) = crowd.pass(desired, before);
    caches.side = lanes.select(side, before).to_array();
    let speed = f32x8::load_array(simd, caches.speed);
    let (velocity, is_pushed) = crowd.keep_apart(chosen, speed);

    let is_blocked = velocity.dot(desired).simd_lt(desired.length_squared() * BLOCKED_SHARE);
    let before = f32x8::load_array(simd, caches.blocked_seconds);
    let blocked_seconds = is_blocked.select(before + clock.dt, (before - clock.dt).max(0.0));
    // Only the stages count how often an NPC has turned back.
    let (turns_back, shuffle) = (velocity.dot(last).simd_lt(0.0), speed * SHUFFLE_SHARE);
    let strides_back = turns_back & velocity.length_squared().simd_gt(shuffle * shuffle);
    wakes |= passes & (blocked_seconds.simd_ge(BLOCKED_SECONDS) | strides_back);
    let stands = lanes & !(wakes | (sleeps & is_pushed));
    caches.blocked_seconds = (stands & passes).select(blocked_seconds, before).to_array();
    // Adding zero settles the sign of a zero, on which SIMD instructions for `max` differ.
    (velocity.at_most(shuffle).where_else(turns_back, velocity) + Vectors::zero(simd), stands)
}

impl<S: Simd> Crowd<'_, S> {
    /// `desired`, turned round the bodies in its way, and the side on which it passes them.
    #[inline(always)]
    fn pass(&self, desired: Vectors<S>, side: f32x8<S>) -> (Vectors<S>, f32x8<S>) {
        let (zero, speed) = (f32x8::splat(self.simd, 0.0), desired.length_squared().sqrt());
        let way = desired * speed.max(f32::MIN_POSITIVE).recip();
        let first = self.blocker(way);
        if !first.is_there.any_true() {
            return (desired, zero);
        }
        let nearer = way.cross(first.normal).simd_lt(HEAD_ON).select(zero + 1.0, zero - 1.0);
        let mut side = side.simd_eq(0.0).select(nearer, side);
        let (mut chosen, mut is_open) = (desired, first.is_there);
        for tried in [side, -side] {
            let (mut blocker, mut is_turning) = (first, is_open);
            for _ in 0..MAX_TURNS {
                let turned = blocker.tangent(tried);
                is_turning &= turned.dot(way).simd_ge(0.0);
                if !is_turning.any_true() {
                    break;
                }
                let next = self.blocker(turned);
                let is_free = is_turning & (!next.is_there | next.place.simd_eq(blocker.place));
                (chosen, side) =
                    ((turned * speed).where_else(is_free, chosen), is_free.select(tried, side));
                (blocker, is_open, is_turning) = (next, is_open & !is_free, is_turning & !is_free);
            }
        }
        (chosen, first.is_there.select(side, zero))
    }

    #[inline(always)]
    fn blocker(&self, direction: Vectors<S>) -> Blocker<S> {
        let mut gap = f32x8::splat(self.simd, FAR);
        let mut nearest = Blocker {
            is_there: mask32x8::splat(self.simd, false),
            place: u32x8::splat(self.simd, 0),
            normal: direction,
            distance: gap,
            reach: gap,
        };
        for (place, other) in (0..).zip(self.contacts) {
            let aside = direction.cross(other.normal).abs() * other.distance;
            let is_nearer = other.is_obstacle
                & direction.dot(other.normal).simd_gt(0.0)
                & aside.simd_lt(other.reach + 0.5 * MARGIN_METRES)
                & other.gap().simd_lt(gap);
            gap = is_nearer.select(other.gap(), gap);
            nearest = Blocker {
                is_there: nearest.is_there | is_nearer,
                place: is_nearer.select(u32x8::splat(self.simd, place), nearest.place),
                normal: other.normal.where_else(is_nearer, nearest.normal),
                distance: is_nearer.select(other.distance, nearest.distance),
                reach: is_nearer.select(other.reach, nearest.reach),
            };
        }
        nearest
    }

    /// Returns too whether each is pushed out of an overlap.
    #[inline(always)]
    fn keep_apart(&self, desired: Vectors<S>, top_speed: f32x8<S>) -> (Vectors<S>, mask32x8<S>) {
        let (zero, one) = (f32x8::splat(self.simd, 0.0), f32x8::splat(self.simd, 1.0));
        let (mut push, mut deepest) = (Vectors::zero(self.simd), zero);
        let mut is_pushed = mask32x8::splat(self.simd, false);
        for other in self.contacts {
            let presses = other.is_there & other.gap().simd_lt(0.25 * MARGIN_METRES);
            if presses.any_true() {
                let speed = (other.gap() - 0.75 * MARGIN_METRES) * (0.5 / self.dt);
                push = push + other.normal * presses.select(speed, zero);
                deepest = deepest.max(presses.select(-other.gap() / other.reach, zero));
                is_pushed |= presses;
            }
        }
        let drive = (one - deepest * GIVE.recip()).max(0.0);
        let velocity = self.limited(desired * drive, mask32x8::splat(self.simd, false));
        if !is_pushed.any_true() {
            return (velocity, is_pushed);
        }
        let pushed = self.limited((velocity + push).at_most(top_speed), is_pushed);
        (pushed.where_else(is_pushed, velocity), is_pushed)
    }

    /// As [`closest`](super::closest::closest) does it, with the limits that the contacts set.
    #[inline(always)]
    fn limited(&self, desired: Vectors<S>, may_squeeze: mask32x8<S>) -> Vectors<S> {
        let far = f32x8::splat(self.simd, FAR);
        let (mut speeds, mut best) = ([far; MAX_NEIGHBOURS], desired);
        for (index, other) in self.contacts.iter().enumerate() {
            let counts = other.is_there & other.gap().simd_gt(other.reach * (-2.0 * GIVE));
            let speed = other.room(self.drift, may_squeeze, self.dt).max(0.0) * self.dt.recip();
            speeds[index] = counts.select(speed, far);
            let breaks = best.dot(other.normal).simd_gt(speeds[index]);
            if !breaks.any_true() {
                continue;
            }
            let (foot, edge) = (other.normal * speed, other.normal.perpendicular());
            let (mut least, mut most) = (-far, far);
            for (earlier, &speed) in self.contacts[..index].iter().zip(&speeds) {
                let slope = edge.dot(earlier.normal);
                let bound = (speed - foot.dot(earlier.normal)) / slope;
                most = most.min(slope.simd_gt(1e-4).select(bound, far));
                least = least.max(slope.simd_lt(-1e-4).select(bound, -far));
            }
            best = (foot + edge * desired.dot(edge).min(most).max(least)).where_else(breaks, best);
        }
        best.at_most(desired.length_squared().sqrt())
    }
}

impl<S: Simd> Contacts<S> {
    #[inline(always)]
    fn gap(&self) -> f32x8<S> {
        self.distance - self.reach
    }

    #[inline(always)]
    fn room(&self, drift: Vectors<S>, may_squeeze: mask32x8<S>, dt: f32) -> f32x8<S> {
        let slack = self.gap() + self.reach * GIVE;
        let own_half = may_squeeze.select(slack, self.gap() - MARGIN_METRES) * 0.5;
        let vacated = self.velocity.dot(self.normal).max(0.0) * (VACATED_SHARE * dt);
        let ceded = (-drift.dot(self.normal)).max(0.0) * (VACATED_SHARE * dt);
        (own_half + vacated).min(slack * 0.5 + vacated - ceded).min(slack)
    }
}

impl<S: Simd> Blocker<S> {
    #[inline(always)]
    fn tangent(&self, side: f32x8<S>) -> Vectors<S> {
        let sine = ((self.reach + 2.0 * MARGIN_METRES) / self.distance).min(1.0);
        self.normal * (-(sine * sine) + 1.0).sqrt() + self.normal.perpendicular() * (sine * side)
    }
}
