//! The path corridor: whether an NPC among walls goes straight, by a route or by feel.

mod repair;
mod requests;

use npcgrid_protocol::{JobId, Origin};

pub(super) use self::repair::Bystander;
use self::requests::HOLDING_SECONDS;
use super::bypass::{Bypass, Purpose};
use super::detour::Detour;
use super::mover::Mover;
use super::path::{Path, Walker};
use super::routing::{Forget, Routing};
use super::trip::Trip;
use crate::clock::{Clock, Stamp};
use crate::ground::GroundSet;
use crate::inspection::Reason;
use crate::position::Position;
use crate::route::NO_JOB;
use crate::slot::Slot;
use crate::terrain::{Ground, Hop, LocalSearch};

/// How often the way is checked against the terrain and the goal.
const REVIEW_SECONDS: f32 = 0.2;
/// A goal that moves this far between reviews is a new goal.
const JUMP_METRES: f32 = 12.0;
/// An NPC against a wall waits this long for a route before it feels its way round.
const PATIENCE_SECONDS: f32 = 1.0;
/// A path is drawn on after an entity that is this near.
const TRAILING_METRES: f32 = 24.0;
/// An NPC waits this near to where its path is barred, or that near if others are about.
const WAITING_METRES: [f32; 2] = [0.2, 3.0];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Way {
    /// Not looked at yet.
    #[default]
    Unseen,
    /// The line to the goal is clear.
    Direct,
    /// The goal has just gone out of that line; the path leads along its tracks.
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
    /// For the next beat after this.
    Queued(Stamp),
    /// Put off since then, until something opens. Asking at once could mean asking only ever while
    /// a door is shut.
    Held(Stamp),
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
    /// Whether the goal is on ground that the game has yet to describe.
    is_unknown: bool,
    /// Whether an edit has cut the route...
    is_cut: bool,
    /// ...and whether it has since been told that there is no other.
    is_denied: bool,
    /// Whether an edit has come after the request that is on its way.
    is_outdated: bool,
    /// Whether it is as near as it can get to a goal that has no way to it.
    has_settled: bool,
    /// Whether bodies have just held it up, and if so whether they have for long.
    jam: Option<bool>,
    bypass: Option<Box<Bypass>>,
    /// When it last looked for one.
    searched: Option<Stamp>,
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

    pub(super) fn reset(&mut self, slot: Slot, router: &mut impl Forget) {
        if self.answer.is_some() || self.wanting.is_some() {
            router.forget(slot);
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
        self.reviewed = clock.stamp.earlier_by(4.0 * REVIEW_SECONDS);
    }

    pub(super) fn is_direct(&self) -> bool {
        matches!(self.way, Way::Direct | Way::Unseen) && self.bypass.is_none()
    }

    fn is_barred(&self) -> bool {
        self.is_on_path() && self.path.is_barred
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

    pub(super) fn wants_bypass(&self) -> bool {
        self.jam.is_some() || self.path.is_barred
    }

    /// The next link on its route.
    pub(super) fn next_hop(&self) -> Option<Hop> {
        self.path.hops().next().copied()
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
        if matches!(self.way, Way::Route { .. }) { self.path.planned() } else { &[] }
    }

    /// Where to go on this tick.
    pub(super) fn guide(
        &mut self,
        trip: &Trip,
        router: &mut Routing,
        search: Option<&mut LocalSearch>,
    ) -> Waypoint {
        let (me, clock) = (trip.me, trip.me.scene.clock);
        let mut bypass = self.follow_bypass(trip);
        if bypass.is_none() {
            let nears_aim = self.is_on_path()
                && !self.path.is_barred
                && me.body.position.to(self.path.aim).length() < me.speed * clock.dt;
            if self.way == Way::Unseen
                || nears_aim
                || clock.seconds_since(self.reviewed) >= review_seconds(me)
            {
                self.review(trip, router);
            }
            if let Some(search) = search.filter(|_| self.wants_bypass() || trip.settles) {
                self.find_bypass(trip, search);
                bypass = self.follow_bypass(trip);
            }
        }
        match self.request {
            Request::Queued(since) => self.send_when_due(trip, since, router),
            Request::Held(since) if clock.has_waited(since, HOLDING_SECONDS) => {
                self.send_when_due(trip, since, router);
            }
            _ => {}
        }
        let is_at_bar = || {
            let near = WAITING_METRES[usize::from(!me.contacts.is_empty())];
            self.path.is_barred && me.body.position.to(self.path.aim).length() <= near
        };
        match (bypass, self.way) {
            (Some(aim), _) => Waypoint::Via(aim),
            (_, Way::Lost) if self.is_pending(trip) => Waypoint::Pending,
            (_, Way::Unseen | Way::Direct | Way::Lost) => Waypoint::Goal,
            (_, Way::Route { .. }) if trip.is_at_link(&self.path) => Waypoint::Link,
            (_, Way::Trail | Way::Route { .. }) if !is_at_bar() => Waypoint::Via(self.path.aim),
            (_, Way::Trail | Way::Route { .. }) if !self.is_denied => Waypoint::Pending,
            (_, Way::Buried) if self.is_unknown => Waypoint::Wait,
            (_, Way::Waiting) => Waypoint::Wait,
            (_, Way::Buried | Way::Unreachable) if self.is_settling(trip) => Waypoint::Pending,
            _ => Waypoint::Unreachable,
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

    fn review(&mut self, trip: &Trip, router: &mut Routing) {
        let (me, clock, walker) = (trip.me, trip.me.scene.clock, &trip.walker());
        let (position, floor) = (me.body.position, trip.walls.floor);
        let is_buried = trip.is_buried();
        let direct = if is_buried { None } else { trip.direct() };
        let settled = if is_buried { Some(Way::Buried) } else { direct.map(|_| Way::Direct) };
        let (was, last_goal) = (self.way, self.goal_at_review);
        let has_jumped = last_goal.distance(trip.goal) > JUMP_METRES + me.speed * clock.last_dt;
        if settled.is_some() || has_jumped {
            let (jam, has_settled) =
                (self.jam, self.has_settled && was == Way::Buried && is_buried);
            self.reset(me.slot, router);
            (self.jam, self.has_settled) = (jam, has_settled);
        }
        self.has_settled &=
            last_goal == trip.goal || self.searched.is_some_and(|it| clock.seconds_since(it) < 1.0);
        // NPCs that set off together are spread over the ticks of a review.
        let stagger = if was == Way::Unseen { (me.slot.0 % 4) as f32 / 4.0 } else { 0.0 };
        self.reviewed = clock.stamp.earlier_by(stagger * REVIEW_SECONDS);
        (self.goal_at_review, self.closed) = (trip.goal, me.filter().closed);

        self.way = match (settled, self.way) {
            (Some(way), _) => way,
            (_, Way::Direct) if self.path.take(&[last_goal], &[], walker) => {
                self.trail(trip, last_goal);
                Way::Trail
            }
            (_, Way::Trail | Way::Route { .. }) => {
                self.trail(trip, last_goal);
                let has_aim =
                    self.path.take_aim(walker) && (self.has_hope(me) || !self.path.is_barred);
                if has_aim && !self.path.ends_within(position, 0.1) { self.way } else { Way::Lost }
            }
            (_, Way::Waiting | Way::Unreachable) => self.way,
            (_, Way::Unseen | Way::Direct | Way::Lost | Way::Buried) => Way::Lost,
        };
        self.is_denied &= matches!(self.way, Way::Route { .. });
        if self.needs_route(trip) {
            self.want(clock);
        }
        self.is_in_view = trip.is_ranged
            && direct.is_none()
            && !floor.is_plain()
            && position.distance(trip.goal) <= me.traits.sight
            && floor.is_in_view(position, trip.goal);
        // With no route, it keeps off dear ground for as long as one may still come.
        let dearer = walker.costs.filter(|_| self.wanting.is_some() && self.has_hope(me));
        let dearer = dearer.map(|costs| costs.dearer_than(costs.line(position, position).dearest));
        self.is_unknown = is_buried && trip.ground() == Ground::Unknown;
        self.shunned = direct.or(dearer).unwrap_or_default();
    }

    /// Draws the path on after an entity that has moved since it was at `last`.
    #[inline]
    fn trail(&mut self, trip: &Trip, last: Position) {
        let is_whole = self.way != Way::Route { complete: false };
        if trip.target != Slot::NOBODY
            && is_whole
            && last != trip.goal
            && trip.me.body.position.distance(trip.goal) < TRAILING_METRES
        {
            self.path.extend(trip.goal, trip.walls);
        }
    }

    /// What keeps the NPC from its goal, if the corridor does, and for how long it has waited.
    pub(super) fn hold_up(&self, clock: &Clock) -> Option<(Reason, Option<f32>)> {
        let waited = self.wanting.map(|since| clock.seconds_since(since));
        match self.way {
            _ if self.bypass.as_ref().is_some_and(|it| it.purpose == Purpose::Nearest)
                || self.has_settled =>
            {
                Some((Reason::AsNearAsPossible, None))
            }
            _ if self.bypass.is_some() => None,
            _ if self.is_barred() => Some((Reason::WaitingAtDoor, waited)),
            Way::Lost | Way::Waiting => Some((Reason::WaitingForRoute, waited)),
            Way::Buried if self.is_unknown => Some((Reason::WaitingForGround, None)),
            Way::Buried | Way::Unreachable => Some((Reason::GoalWalledIn, None)),
            Way::Unseen | Way::Direct | Way::Trail | Way::Route { .. } => None,
        }
    }

    /// For how long it will go on giving the same guidance, if it knows.
    pub(super) fn quiet_seconds(&self, me: &Mover) -> Option<f32> {
        let is_found = matches!(self.way, Way::Direct | Way::Trail | Way::Route { .. });
        let is_busy = matches!(self.request, Request::Queued(_) | Request::Held(_))
            || self.bypass.is_some()
            || self.is_barred();
        (is_found && !is_busy)
            .then(|| review_seconds(me) - me.scene.clock.seconds_since(self.reviewed))
    }

    /// The detour that the NPC is on, or may begin if it has been without a route for a while.
    pub(super) fn detour(&mut self, clock: &Clock, may_ask: bool) -> Option<&mut Option<Detour>> {
        let waited = |since: Stamp| !may_ask || clock.seconds_since(since) >= PATIENCE_SECONDS;
        (self.way == Way::Lost && self.bypass.is_none() && self.wanting.is_some_and(waited))
            .then_some(&mut self.detour)
    }
}

/// However little an NPC is watched, it looks at its way at least half as often as usual.
#[inline]
fn review_seconds(me: &Mover) -> f32 {
    REVIEW_SECONDS * me.slowdown.min(2.0)
}
