//! The path corridor: whether an NPC among walls goes straight, by a route or by feel, and when it
//! asks for a route.

use std::time::Duration;

use npcgrid_protocol::{JobId, Origin, Priority, Rect};

use super::detour::Detour;
use super::mover::Mover;
use super::path::{Path, Walker};
use super::trip::Trip;
use crate::clock::{Clock, Stamp};
use crate::ground::GroundSet;
use crate::order::Source;
use crate::position::Position;
use crate::route::{Answer, NO_JOB, Plan, RouteRequest, Router};
use crate::rules::{Kind, Role};
use crate::slot::Slot;
use crate::terrain::{Floor, Footprint, Ground, Hop, Links, Walls};

/// How often the way is checked against the terrain and the goal.
const REVIEW_SECONDS: f32 = 0.2;
/// A goal that moves this far between reviews is a new goal.
const JUMP_METRES: f32 = 12.0;
/// Requests that can wait go out together on this beat, so that one search serves all who chase
/// one player.
const BEAT: Duration = Duration::from_millis(500);
/// An NPC asks for the next stretch of a long route with this much of the last one left.
const NOTICE_SECONDS: f32 = 6.0;
/// `Unreachable` is asked again this often, in case it was a lie.
const DOUBT_SECONDS: f32 = 10.0;
/// An NPC against a wall waits this long for a route before it feels its way round.
const PATIENCE_SECONDS: f32 = 1.0;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Way {
    /// Not looked at yet.
    #[default]
    Unseen,
    /// The line to the goal is clear.
    Direct,
    /// The goal has just gone out of that line; the path leads to where it was last.
    Trail,
    Route {
        complete: bool,
    },
    /// A route is needed, and there is none.
    Lost,
    /// The last route came too late to be joined, so the NPC stands still for the next.
    Waiting,
    /// The goal is in a wall, or on ground that is unknown or closed to the NPC.
    Buried,
    Unreachable,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum Request {
    #[default]
    None,
    /// For the next beat.
    Queued,
    /// On its way, for the goal where it then was.
    Sent(Position),
}

/// Where a corridor leads on this tick.
pub(super) enum Waypoint {
    /// Straight at the goal, whether or not that is known to be clear.
    Goal,
    Via(Position),
    /// The NPC is at the start of a link.
    Link,
    /// It stands for a moment, since the straight line says nothing of the way.
    Pending,
    Wait,
    Unreachable,
}

#[derive(Debug, Default)]
pub(super) struct Corridor {
    way: Way,
    path: Path,
    /// The grounds that were closed to the NPC at its last review.
    pub(super) closed: GroundSet,
    /// The grounds to keep off until the next review.
    shunned: GroundSet,
    /// Whether the goal can be seen over ground that cannot be walked straight across.
    is_in_view: bool,
    detour: Option<Detour>,
    request: Request,
    /// Since when it has wanted a route that it has not had.
    wanting: Option<Stamp>,
    /// The last answer: the jobs of its route and its itinerary, who gave it, when it came, and the
    /// goal that it was for.
    answer: Option<([JobId; 2], Origin, Stamp, Position)>,
    reviewed: Stamp,
    goal_at_review: Position,
    /// Where a goal was that lay within the NPC's leash, and whose route did not, with that
    /// route's jobs.
    thwarted: Option<(Position, [JobId; 2])>,
}

impl Corridor {
    pub(super) fn boxed() -> Box<Self> {
        Box::new(Self { path: Path::new(), ..Self::default() })
    }

    pub(super) fn reset(&mut self, slot: Slot, router: &mut Router) {
        if self.answer.is_some() || self.wanting.is_some() {
            router.forget(slot.0);
        }
        let (path, thwarted) = (std::mem::take(&mut self.path), self.thwarted);
        *self = Self { path, thwarted, ..Self::default() };
    }

    /// Notes that the way to `goal` has led past the end of the leash.
    pub(super) fn thwart(&mut self, goal: Option<Position>) {
        let jobs = self.answer.map_or([NO_JOB; 2], |(jobs, ..)| jobs);
        self.thwarted = goal.map(|goal| (goal, jobs));
    }

    pub(super) fn thwarted(&self) -> Option<Position> {
        self.thwarted.map(|(goal, _)| goal)
    }

    /// Has the way checked on this tick, because the goal is another.
    pub(super) fn doubt(&mut self, clock: &Clock) {
        self.reviewed = clock.stamp.earlier_by(2.0 * REVIEW_SECONDS);
    }

    pub(super) fn is_direct(&self) -> bool {
        matches!(self.way, Way::Direct | Way::Unseen)
    }

    pub(super) fn is_in_view(&self) -> bool {
        self.is_in_view
    }

    pub(super) fn shunned(&self) -> GroundSet {
        if self.is_on_path() { self.path.shunned } else { self.shunned }
    }

    fn is_on_path(&self) -> bool {
        matches!(self.way, Way::Trail | Way::Route { .. })
    }

    /// The next link on its route.
    pub(super) fn next_hop(&self) -> Option<Hop> {
        self.path.hops().next().copied()
    }

    /// Drops any request, since the NPC is about to be somewhere else.
    pub(super) fn pause(&mut self, slot: Slot, router: &mut Router) {
        if matches!(self.request, Request::Sent(_)) {
            router.forget(slot.0);
        }
        (self.request, self.wanting) = (Request::None, None);
    }

    /// Goes on from the far end of a link.
    pub(super) fn resume(&mut self, me: &Mover) {
        let walker = |walls| Walker { position: me.body.position, walls, costs: me.costs() };
        if self.is_on_path() && !me.walls.as_ref().is_some_and(|it| self.path.cross(&walker(it))) {
            self.way = Way::Lost;
        }
        self.doubt(me.scene.clock);
    }

    /// The waypoints that are left, as far as the next link.
    pub(super) fn route(&self) -> &[Position] {
        if matches!(self.way, Way::Route { .. }) { self.path.rest() } else { &[] }
    }

    /// Where to go on this tick.
    pub(super) fn guide(&mut self, trip: &Trip, router: &mut Router) -> Waypoint {
        let (me, clock) = (trip.me, trip.me.scene.clock);
        let nears_aim = self.is_on_path()
            && me.body.position.to(self.path.aim).length() < me.traits.speed * clock.dt;
        if self.way == Way::Unseen
            || nears_aim
            || clock.seconds_since(self.reviewed) >= REVIEW_SECONDS
        {
            self.review(trip, router);
        }
        let phase = Duration::from_millis(u64::from(trip.target.0) * 191);
        let is_first = self.wanting == Some(clock.stamp) && !matches!(self.way, Way::Route { .. });
        if self.request == Request::Queued
            && me.scene.may_ask_for_routes()
            && (is_first || clock.crosses(BEAT, phase))
        {
            self.request = Request::Sent(trip.goal);
            let target = trip.target.some().map(|target| &me.scene.bodies.all[target]);
            let player = target.filter(|it| me.scene.rulebook.traits(it.kind).role == Role::Player);
            let is_urgent = player.is_some() || trip.is_watched;
            router.request(RouteRequest {
                agent: me.slot.0,
                kind: me.body.kind,
                filter: me.filter(),
                footprint: Footprint::new(
                    me.traits.radius,
                    me.scene.rulebook.world.cells_per_metre as f32,
                ),
                start: me.body.position,
                goal: trip.goal,
                priority: if is_urgent { Priority::Watched } else { Priority::Background },
                player: player.map(|player| player.id),
            });
        }
        match self.way {
            Way::Lost if self.is_pending(trip) => Waypoint::Pending,
            Way::Unseen | Way::Direct | Way::Lost => Waypoint::Goal,
            Way::Route { .. } if trip.is_at_link(&self.path) => Waypoint::Link,
            Way::Trail | Way::Route { .. } => Waypoint::Via(self.path.aim),
            Way::Buried if trip.ground() == Ground::Unknown => Waypoint::Wait,
            Way::Waiting => Waypoint::Wait,
            Way::Buried | Way::Unreachable => Waypoint::Unreachable,
        }
    }

    /// With no route yet, an NPC makes straight for its goal if that is likely to help. Among
    /// storeys, links and dear grounds it often does not, so only a chase sets off at once.
    fn is_pending(&self, trip: &Trip) -> bool {
        let (me, floor) = (trip.me, trip.walls.floor);
        let is_patient = |since| me.scene.clock.seconds_since(since) < PATIENCE_SECONDS;
        let has_links = || me.scene.terrain.links().touch(me.body.position.layer);
        trip.goal.layer != me.body.position.layer
            || trip.target == Slot::NOBODY
                && (floor.has_heights() || me.costs().is_some() || has_links())
                && me.scene.may_ask_for_routes()
                && self.wanting.is_some_and(is_patient)
    }

    fn review(&mut self, trip: &Trip, router: &mut Router) {
        let (me, clock, walker) = (trip.me, trip.me.scene.clock, &trip.walker());
        let (position, floor) = (me.body.position, trip.walls.floor);
        let is_buried = trip.is_buried();
        let direct = if is_buried { None } else { trip.direct() };
        let settled = if is_buried { Some(Way::Buried) } else { direct.map(|_| Way::Direct) };
        let (was, last_goal) = (self.way, self.goal_at_review);
        let has_jumped =
            last_goal.distance(trip.goal) > JUMP_METRES + me.traits.speed * clock.last_dt;
        if settled.is_some() || has_jumped {
            self.reset(me.slot, router);
        }
        // NPCs that set off together are spread over the ticks of a review.
        let stagger = if was == Way::Unseen { (me.slot.0 % 4) as f32 / 4.0 } else { 0.0 };
        self.reviewed = clock.stamp.earlier_by(stagger * REVIEW_SECONDS);
        (self.goal_at_review, self.closed) = (trip.goal, me.filter().closed);

        self.way = match (settled, self.way) {
            (Some(way), _) => way,
            (_, Way::Direct) if self.path.take(&[last_goal], &[], walker) => Way::Trail,
            (_, Way::Trail | Way::Route { .. }) => {
                let has_aim = self.path.take_aim(walker);
                if has_aim && !self.path.ends_within(position, 0.1) { self.way } else { Way::Lost }
            }
            (_, Way::Waiting | Way::Unreachable) => self.way,
            (_, Way::Unseen | Way::Direct | Way::Lost | Way::Buried) => Way::Lost,
        };
        if self.needs_route(trip) {
            self.want(clock);
        }
        self.is_in_view = trip.is_ranged
            && direct.is_none()
            && !floor.is_plain()
            && position.distance(trip.goal) <= me.traits.sight
            && floor.is_in_view(position, trip.goal);
        // With no route, it keeps off dear ground for as long as one may still come.
        let max_age = me.scene.rulebook.navigation.max_age_seconds;
        let has_hope = self.wanting.is_some_and(|since| clock.seconds_since(since) <= max_age);
        let dearer = walker.costs.filter(|_| has_hope && me.scene.may_ask_for_routes());
        let dearer = dearer.map(|costs| costs.dearer_than(costs.line(position, position).dearest));
        self.shunned = direct.or(dearer).unwrap_or_default();
    }

    fn needs_route(&self, trip: &Trip) -> bool {
        let (me, clock) = (trip.me, trip.me.scene.clock);
        let Some((_, _, answered, planned)) = self.answer else {
            return !matches!(self.way, Way::Direct | Way::Buried);
        };
        let drift = planned.distance(trip.goal);
        let has_moved = drift > (0.2 * self.metres_left(trip)).max(1.5);
        match self.way {
            Way::Unreachable => drift > 1.0 || clock.seconds_since(answered) > DOUBT_SECONDS,
            Way::Route { complete: true } => has_moved,
            Way::Route { complete: false } => {
                has_moved
                    || self.path.ends_within(me.body.position, me.traits.speed * NOTICE_SECONDS)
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

    fn want(&mut self, clock: &Clock) {
        self.wanting.get_or_insert(clock.stamp);
        if self.request == Request::None {
            self.request = Request::Queued;
        }
    }

    /// Takes in the answer to its request.
    pub(super) fn answer(
        &mut self,
        &Answer { job, itinerary, ref plan, .. }: &Answer,
        walker: Option<Walker>,
        clock: &Clock,
    ) {
        let Request::Sent(goal) = std::mem::take(&mut self.request) else { return };
        let (origin, way) = match (plan, walker) {
            (&Plan::Route { origin, waypoints, crossings, complete }, Some(walker)) => {
                let joined = self.path.take(waypoints, crossings, &walker);
                (origin, if joined { Way::Route { complete } } else { Way::Waiting })
            }
            (&Plan::Unreachable { origin }, _) => (origin, Way::Unreachable),
            _ => {
                if self.way == Way::Waiting {
                    self.way = Way::Lost;
                }
                return self.want(clock);
            }
        };
        (self.way, self.detour, self.wanting) = (way, None, None);
        self.answer = Some(([job, itinerary], origin, clock.stamp, goal));
    }

    /// Drops a route that an edit of `cells` has cut, and doubts a verdict that it may have changed.
    /// Returns whether it did either.
    pub(super) fn terrain_changed(
        &mut self,
        floor: &Floor,
        cells: Rect,
        (radius, closed): (f32, GroundSet),
        clock: &Clock,
    ) -> bool {
        let is_cut = |(start, step)| {
            !Walls::round(floor, start, radius, closed).is_some_and(|walls| walls.is_clear(step))
        };
        let margin = Footprint::new(radius, floor.world().cells_per_metre as f32).size.into();
        match self.way {
            Way::Route { .. } if self.path.legs_near(floor, cells, margin).any(is_cut) => {
                self.way = Way::Lost;
            }
            // Ground that has become dearer cuts no route, and may still spoil it.
            Way::Route { .. }
                if !floor.tiles().named_grounds().is_empty()
                    && self.path.legs_near(floor, cells, margin).next().is_some() =>
            {
                self.want(clock);
            }
            Way::Unreachable => self.want(clock),
            _ => return false,
        }
        true
    }

    /// The same for a change to any links.
    pub(super) fn links_changed(&mut self, links: &Links, kind: Kind, clock: &Clock) -> bool {
        match self.way {
            Way::Route { .. } if !self.path.hops().all(|hop| links.admit(hop, kind)) => {
                self.way = Way::Lost;
            }
            Way::Unreachable => {}
            _ => return false,
        }
        self.want(clock);
        true
    }

    /// Drops a route or a verdict that came from a job that is no longer believed, and returns
    /// whether it had one.
    pub(super) fn revoke(&mut self, is_revoked: impl Fn(JobId) -> bool) -> bool {
        let has_revoked = |jobs: [JobId; 2]| jobs.into_iter().any(&is_revoked);
        let is_dropped = self.answer.take_if(|(jobs, ..)| has_revoked(*jobs)).is_some();
        if is_dropped {
            self.way = Way::Lost;
        }
        self.thwarted.take_if(|(_, jobs)| has_revoked(*jobs)).is_some() || is_dropped
    }

    /// For how long it will go on giving the same guidance, if it knows.
    pub(super) fn quiet_seconds(&self, clock: &Clock) -> Option<f32> {
        let is_found = matches!(self.way, Way::Direct | Way::Trail | Way::Route { .. });
        (is_found && self.request != Request::Queued)
            .then(|| REVIEW_SECONDS - clock.seconds_since(self.reviewed))
    }

    /// Asks for a fresh route, because the NPC has got nowhere on this one.
    pub(super) fn stuck(&mut self, clock: &Clock) {
        if matches!(self.way, Way::Route { .. }) {
            self.want(clock);
        }
    }

    /// The detour that the NPC is on, or may begin if it has been without a route for a while.
    pub(super) fn detour(&mut self, clock: &Clock, may_ask: bool) -> Option<&mut Option<Detour>> {
        let waited = |since: Stamp| !may_ask || clock.seconds_since(since) >= PATIENCE_SECONDS;
        (self.way == Way::Lost && self.wanting.is_some_and(waited)).then_some(&mut self.detour)
    }

    /// Who computed the route in use and in which job, unless none is needed.
    pub(super) fn source(&self, clock: &Clock, max_age_seconds: f32) -> Option<(Source, JobId)> {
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
