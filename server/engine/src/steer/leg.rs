//! The second stage: the next straight leg of the way to a goal, or that the NPC is there.

use npcgrid_protocol::{JobId, Vec2};

use super::contact::{GoalKey, MARGIN_METRES};
use super::corridor::{Corridor, Waypoint};
use super::mover::Mover;
use super::request::{Goal, MoveRequest, Place};
use super::routing::Routing;
use super::store::Agent;
use super::trip::Trip;
use crate::ground::GroundSet;
use crate::intent::{FormationSlot, Stop};
use crate::order::{Source, State};
use crate::position::Position;
use crate::rules::Role;
use crate::slot::Slot;
use crate::terrain::LocalSearch;
use crate::world::NpcGoal;

/// An NPC this close to where it stops has arrived.
const ARRIVAL_METRES: f32 = 0.05;
/// One that has arrived stays so until it is this far off.
pub(super) const LINGER_METRES: f32 = 0.3;
/// One is content to be this near the end of a line, or a formation slot that does not move.
pub(super) const CONTENT_METRES: f32 = 0.25;
/// A follower closes the gap to its slot at a rate that would end it in this long.
pub(super) const CLOSING_SECONDS: f32 = 0.3;
/// In a narrow passage a player is left this much room, in which to show that they want to get out.
const ELBOW_METRES: f32 = 0.35;

#[derive(Debug, Clone, Copy)]
pub(super) struct Guidance {
    pub(super) motion: Motion,
    pub(super) target: Target,
    /// The newer of its route's and its intent's, unless either has fallen back.
    pub(super) source: Option<(Source, JobId)>,
    pub(super) uses_corridor: bool,
    /// The grounds that are dearer than this leg, and are to be kept off like walls.
    pub(super) shunned: GroundSet,
    /// Whether it has come to the start of the next link on its route.
    pub(super) is_at_link: bool,
}

impl Guidance {
    #[inline]
    fn new(motion: Motion, source: Option<(Source, JobId)>) -> Self {
        let (target, shunned) = Default::default();
        Self { motion, target, source, uses_corridor: false, shunned, is_at_link: false }
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Motion {
    /// It follows the field.
    Free,
    Stay(State),
    Walk(Leg),
    /// It keeps formation at this velocity or its top speed, and heeds no field.
    Keep(Vec2),
}

/// What an NPC goes for, as avoidance needs to know it.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Target {
    pub(super) entity: Slot,
    pub(super) key: GoalKey,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Leg {
    /// The offset to the point that it heads for now.
    pub(super) aim: Vec2,
    /// The unit vector along `aim`.
    pub(super) way: Vec2,
    /// How far it can go before it has to turn or stop.
    pub(super) metres: f32,
    /// Whether the leg ends at the goal.
    pub(super) is_last: bool,
    /// Whether it has arrived, and is only keeping pace.
    pub(super) is_there: bool,
    /// How fast the goal is moving away.
    pub(super) receding: f32,
}

impl Leg {
    #[inline]
    fn new(aim: Vec2, way: Vec2, metres: f32) -> Self {
        Self { aim, way, metres, is_last: false, is_there: false, receding: 0.0 }
    }

    /// How far the goal is, if this leg tells.
    #[inline]
    pub(super) fn metres_to_goal(&self) -> f32 {
        if self.is_last { self.metres } else { f32::INFINITY }
    }
}

/// `is_watched` is whether a player is near, which makes a route urgent.
#[inline]
pub(super) fn next(
    me: &Mover,
    request: &MoveRequest,
    agent: &mut Agent,
    is_watched: bool,
    (router, search): (&mut Routing, Option<&mut LocalSearch>),
) -> Guidance {
    let motion = match request.goal {
        Goal::Reach(place) if request.stop == Stop::Here => {
            // With no key, those who have to come closer do not queue behind it.
            let target = Target { entity: place.entity, key: 0 };
            return Guidance {
                target,
                ..Guidance::new(Motion::Stay(State::Arrived), request.source)
            };
        }
        Goal::Reach(place) => {
            return reach(me, request, place, agent, is_watched, (router, search));
        }
        Goal::Field | Goal::Flee(_) => Motion::Free,
        Goal::Stay(state) => Motion::Stay(state),
        Goal::Direction(way) => {
            Motion::Walk(Leg::new(way * NpcGoal::HEADING_METRES, way, f32::INFINITY))
        }
        Goal::Away(place) => match agent.flight.way(me, place.offset) {
            Some(way) => Motion::Walk(Leg::new(way * NpcGoal::HEADING_METRES, way, f32::INFINITY)),
            None => Motion::Stay(State::Idle),
        },
        Goal::Line(Place { distance: ..CONTENT_METRES, .. }) => Motion::Stay(State::Idle),
        Goal::Line(Place { offset, distance, .. }) => {
            Motion::Walk(Leg::new(offset, offset * distance.recip(), distance))
        }
        Goal::Formation(slot) => keep_formation(me, slot),
    };
    let shunned = match request.goal {
        Goal::Formation(slot) => slot.shunned,
        Goal::Line(_) => {
            me.costs().map_or(GroundSet::NONE, |it| it.dearer_than_at(me.body.position))
        }
        _ => GroundSet::NONE,
    };
    Guidance { shunned, ..Guidance::new(motion, request.source) }
}

#[inline]
fn reach(
    me: &Mover,
    request: &MoveRequest,
    mut place: Place,
    agent: &mut Agent,
    is_watched: bool,
    (router, search): (&mut Routing, Option<&mut LocalSearch>),
) -> Guidance {
    let (clock, navigation) = (me.scene.clock, &me.scene.rulebook.navigation);
    let (here, links) = (me.body.position, me.scene.terrain.links());
    if place.position.layer != here.layer
        && (!me.scene.may_ask_for_routes() || !links.touch(here.layer))
    {
        agent.corridor.iter_mut().for_each(|corridor| corridor.reset(me.slot, router));
        return Guidance::new(Motion::Stay(State::Unreachable), None);
    }
    let (mut waypoint, mut route_source, mut shunned) = (Waypoint::Goal, None, GroundSet::NONE);
    if let Some(walls) = &me.walls {
        let (corridor, goal) =
            (agent.corridor.get_or_insert_with(Corridor::boxed), route_end(me, place));
        if place.entity == Slot::NOBODY && goal != place.position {
            place = Place::new(here, goal, place.entity);
        }
        let (target, is_ranged) = (place.entity, request.stop.metres().is_some());
        let settles = request.stop == Stop::Nearest;
        let trip = &Trip { me, walls, goal, target, is_watched, is_ranged, settles };
        waypoint = corridor.guide(trip, router, search);
        (route_source, shunned) =
            (corridor.source(clock, navigation.max_age_seconds), corridor.shunned());
    }
    let key = place.entity.some().map_or_else(|| place.position.digest() | 1 << 31, |slot| slot.0);
    // Those who stand under a goal on another storey are no crowd round it to queue behind.
    let is_overhead = me.walls.is_some_and(|walls| {
        let rise = f64::from(here.height.to(place.position.height).abs() - place.distance);
        walls.floor.has_heights() && rise > walls.floor.eye_level().metres()
    });
    let mut target = Target { entity: place.entity, key: if is_overhead { 0 } else { key } };
    let is_in_range = !agent.has_clear_line()
        && request.stop.metres().is_some_and(|metres| here.distance(place.position) <= metres);
    let mut is_at_link = false;
    let motion = match waypoint {
        _ if is_in_range && agent.has_clear_shot() => {
            // Those who have to come closer are not to queue behind it.
            target.key = 0;
            Motion::Stay(State::Arrived)
        }
        Waypoint::Goal => last_leg(me, place, request.stop, agent),
        Waypoint::Wait => Motion::Stay(State::Idle),
        Waypoint::Pending => Motion::Stay(State::Moving),
        Waypoint::Link => {
            is_at_link = true;
            Motion::Stay(State::Moving)
        }
        Waypoint::Unreachable => Motion::Stay(State::Unreachable),
        Waypoint::Via(point) => {
            let aim = me.body.position.to(point);
            Motion::Walk(Leg::new(aim, aim.direction().unwrap_or_default(), aim.length()))
        }
    };
    let weight = |&(source, job): &(Source, JobId)| (source == Source::Fallback, job);
    let source = route_source.into_iter().chain(request.source).max_by_key(weight);
    Guidance { motion, target, source, uses_corridor: me.walls.is_some(), shunned, is_at_link }
}

/// Where a route to `place` should end. A game's bodies may brush its walls, and baking gives up
/// some floor beside them, so a place that is just off the open floor counts as on it.
#[inline]
fn route_end(me: &Mover, Place { position, entity, .. }: Place) -> Position {
    let floor = me.scene.terrain.layer(position.layer);
    let floor = floor.filter(|floor| entity != Slot::NOBODY || floor.has_heights());
    floor.and_then(|floor| floor.snap(position, me.filter().closed)).map_or(position, |it| it.0)
}

#[inline]
fn last_leg(me: &Mover, place: Place, stop: Stop, agent: &Agent) -> Motion {
    let (Place { entity, offset, distance, .. }, clock) = (place, me.scene.clock);
    let way = if distance > 0.0 { offset * distance.recip() } else { Vec2::ZERO };
    let (mut metres, mut receding) = (distance, 0.0);
    if entity != Slot::NOBODY {
        let mark = &me.scene.bodies.marks[entity];
        let traits = me.scene.rulebook.traits(mark.kind);
        if traits.has_body() {
            let is_in_way = traits.role == Role::Player && agent.passage.is_cramped(clock);
            metres -= traits.radius
                + me.traits.radius
                + if is_in_way { ELBOW_METRES } else { 2.0 * MARGIN_METRES };
        }
        receding = mark.drift_at(clock.stamp).velocity().dot(way).max(0.0);
    }
    if let Some(within) = stop.metres() {
        metres = metres.min(distance - within);
    }
    let close_enough = if agent.has_arrived { LINGER_METRES } else { ARRIVAL_METRES };
    let is_in_corner = || {
        me.walls.is_some_and(|walls| {
            distance <= walls.corner_metres() + close_enough - ARRIVAL_METRES
                && walls.leads_to(offset)
                && walls.lands_on(place.position)
                && (agent.has_arrived || !walls.is_clear(way * ARRIVAL_METRES))
        })
    };
    let is_there = metres <= close_enough + receding * clock.dt && agent.has_clear_line();
    // It keeps pace with a goal that moves on, rather than stop and start.
    if (is_there && (receding == 0.0 || metres <= 0.0)) || is_in_corner() {
        return Motion::Stay(State::Arrived);
    }
    let metres = if metres > 0.0 { metres } else { distance };
    Motion::Walk(Leg { aim: offset, way, metres, is_last: true, is_there, receding })
}

/// A follower makes straight for its slot, and slides round whatever is in the way.
#[inline]
fn keep_formation(me: &Mover, FormationSlot { aim, velocity, since, .. }: FormationSlot) -> Motion {
    let clock = me.scene.clock;
    let gap = me.scene.bodies.spots[me.slot].to(aim) + velocity * clock.seconds_since(since);
    if velocity == Vec2::ZERO && gap.length_squared() < CONTENT_METRES * CONTENT_METRES {
        return Motion::Stay(State::Idle);
    }
    Motion::Keep(velocity + gap * CLOSING_SECONDS.max(clock.dt).recip())
}
