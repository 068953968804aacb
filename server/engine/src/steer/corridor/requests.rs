//! When a corridor asks for a route, and what it makes of the answer.

use std::time::Duration;

use npcgrid_protocol::{JobId, Priority};

use super::{Corridor, Request, Way};
use crate::clock::{Clock, Stamp};
use crate::order::Source;
use crate::route::{Answer, Plan};
use crate::rules::Role;
use crate::slot::Slot;
use crate::steer::bypass::Purpose;
use crate::steer::mover::Mover;
use crate::steer::path::Walker;
use crate::steer::routing::{Forget, Routing, Wish};
use crate::steer::trip::Trip;

/// Requests that can wait go out together on this beat, so that one search serves all who chase
/// one player.
const BEAT: Duration = Duration::from_millis(500);
/// An NPC asks for the next stretch of a long route with this much of the last one left.
const NOTICE_SECONDS: f32 = 6.0;
/// `Unreachable` is asked again this often, in case it was a lie.
const DOUBT_SECONDS: f32 = 10.0;
/// A request is held for no longer than this.
pub(super) const HOLDING_SECONDS: f32 = 1.3;

impl Corridor {
    /// Drops any request, since the NPC is about to be somewhere else.
    pub(in crate::steer) fn pause(&mut self, slot: Slot, router: &mut Routing) {
        if matches!(self.request, Request::Sent(_)) {
            router.forget(slot);
        }
        (self.request, self.wanting) = (Request::None, None);
    }

    pub(super) fn send_when_due(&mut self, trip: &Trip, queued: Stamp, router: &mut Routing) {
        let (me, clock) = (trip.me, trip.me.scene.clock);
        let phase = Duration::from_millis(u64::from(trip.target.0) * 191);
        let is_first = self.wanting == Some(clock.stamp) && !matches!(self.way, Way::Route { .. });
        // It may have had no goal on the tick of the beat.
        let is_late = clock.seconds_since(queued) > BEAT.as_secs_f32();
        if !(me.scene.may_ask_for_routes() && (is_first || is_late || clock.crosses(BEAT, phase))) {
            return;
        }
        (self.request, self.is_outdated) = (Request::Sent(trip.goal), false);
        let target = trip.target.some().map(|target| &me.scene.bodies.all[target]);
        let player = target.filter(|it| me.scene.rulebook.traits(it.kind).role == Role::Player);
        let is_urgent = player.is_some() || trip.is_watched;
        let priority = if is_urgent { Priority::Watched } else { Priority::Background };
        router.request(me.slot, Wish { goal: trip.goal, priority, player: player.map(|it| it.id) });
    }

    /// Whether any route that it wants may still come.
    pub(super) fn has_hope(&self, Mover { scene, .. }: &Mover) -> bool {
        let most = scene.rulebook.navigation.max_age_seconds;
        scene.may_ask_for_routes()
            && self.wanting.is_none_or(|since| scene.clock.seconds_since(since) <= most)
    }

    pub(super) fn needs_route(&self, trip: &Trip) -> bool {
        let (me, clock) = (trip.me, trip.me.scene.clock);
        let Some((_, _, answered, planned)) = self.answer else {
            return !matches!(self.way, Way::Direct | Way::Buried);
        };
        let drift = planned.distance(trip.goal);
        let has_moved = drift > (0.2 * self.metres_left(trip)).max(1.5);
        match self.way {
            _ if self.is_denied || self.way == Way::Unreachable => {
                drift > 1.0 || clock.seconds_since(answered) > DOUBT_SECONDS
            }
            _ if self.is_barred() => true,
            Way::Route { complete: true } => has_moved,
            Way::Route { complete: false } => {
                has_moved || self.path.ends_within(me.body.position, me.speed * NOTICE_SECONDS)
            }
            _ => true,
        }
    }

    /// At the least, and whatever the layers.
    fn metres_left(&self, trip: &Trip) -> f32 {
        let exit = self.path.hops().last().filter(|_| self.is_on_path()).map(|hop| hop.to);
        let from = exit.unwrap_or(trip.me.body.position);
        if from.layer == trip.goal.layer { from.to(trip.goal).length() } else { 0.0 }
    }

    pub(super) fn want(&mut self, clock: &Clock) {
        self.wanting.get_or_insert(clock.stamp);
        if self.request == Request::None {
            self.request = Request::Queued(clock.stamp);
        }
    }

    /// Has a request that is held go out at once.
    pub(super) fn release(&mut self, clock: &Clock) {
        if let Request::Held(_) = self.request {
            self.request = Request::Queued(clock.stamp.earlier_by(HOLDING_SECONDS));
        }
    }

    /// Takes in the answer to its request.
    pub(in crate::steer) fn answer(
        &mut self,
        &Answer { job, itinerary, ref plan, .. }: &Answer,
        walker: Option<Walker>,
        clock: &Clock,
    ) {
        let Request::Sent(goal) = std::mem::take(&mut self.request) else { return };
        let has_cut_route =
            matches!(self.way, Way::Route { .. }) && (self.is_cut || self.path.is_barred);
        let (origin, way) = match (plan, walker) {
            (&Plan::Route { origin, waypoints, crossings, complete, is_cut }, Some(walker)) => {
                let joined = self.path.take(waypoints, crossings, &walker);
                (self.is_cut, self.is_denied) = (is_cut, false);
                self.is_outdated |= is_cut;
                self.bypass.take_if(|bypass| bypass.purpose != Purpose::RoundBodies);
                (origin, if joined { Way::Route { complete } } else { Way::Waiting })
            }
            (&Plan::Unreachable { origin }, _) => {
                self.is_denied = has_cut_route;
                (origin, if has_cut_route { self.way } else { Way::Unreachable })
            }
            _ => {
                if self.way == Way::Waiting {
                    self.way = Way::Lost;
                }
                if matches!(plan, Plan::Outdated) {
                    self.request = Request::Held(clock.stamp);
                }
                if self.is_outdated {
                    self.release(clock);
                }
                return self.want(clock);
            }
        };
        (self.way, self.detour, self.wanting) = (way, None, None);
        // A route that is kept still rests on the job that found it.
        let kept = self.answer.filter(|_| self.is_denied);
        let jobs = kept.map_or([job, itinerary], |([route, _], ..)| [route, job]);
        self.answer = Some((jobs, origin, clock.stamp, goal));
        if std::mem::take(&mut self.is_outdated) {
            self.want(clock);
        }
    }

    /// Asks for a fresh route, because the NPC has got nowhere on this one.
    pub(in crate::steer) fn stuck(&mut self, clock: &Clock) {
        self.bypass = None;
        if matches!(self.way, Way::Route { .. }) {
            self.want(clock);
        }
    }

    /// Who computed the route in use and in which job, unless none is needed.
    pub(in crate::steer) fn source(
        &self,
        clock: &Clock,
        max_age_seconds: f32,
    ) -> Option<(Source, JobId)> {
        let is_overdue =
            self.wanting.is_some_and(|since| clock.seconds_since(since) > max_age_seconds);
        match (self.way, self.answer) {
            (Way::Unseen | Way::Direct | Way::Buried, _) => None,
            (Way::Route { .. } | Way::Unreachable, Some(([job, _], origin, ..))) if !is_overdue => {
                Some((Source::of(origin), job))
            }
            _ => Some((Source::Fallback, JobId::default())),
        }
    }
}
