//! Turning back at the end of a leash, and not running out to it again after the same thing.

use npcgrid_protocol::Vec2;

use super::corridor::Corridor;
use super::mover::Mover;
use super::request::attracting_goal;
use super::routing::Routing;
use super::store::Agent;
use crate::field::FieldState;
use crate::position::Position;
use crate::terrain::{Footing, Walls};
use crate::world::{Leash, Npc};

/// A tethered NPC keeps within this share of its leash.
const FENCE_SHARE: f32 = 0.95;
/// A goal whose route left the leash is tried again once it has moved this far.
const RETRY_METRES: f32 = 3.0;

/// Moves an NPC's leash from one state to the next.
#[inline]
pub(super) fn update(
    me: &Mover,
    npc: &mut Npc,
    agent: &mut Agent,
    field: &mut FieldState,
    router: &mut Routing,
) {
    let Some(leash) = me.traits.leash else { return };
    // Only a route can tell how far off a goal on another layer is.
    let within = |npc: &Npc, place: Position| {
        npc.metres_from_home(place) <= leash
            || place.layer != npc.home.layer && place.layer != me.body.position.layer
    };
    let goal = |npc: &Npc| attracting_goal(npc, me.traits, me.scene.bodies);
    if npc.leash != Leash::Returning && !within(npc, me.body.position) {
        let thwarted = goal(npc).filter(|&goal| within(npc, goal) || goal.layer != npc.home.layer);
        if thwarted.is_some() || agent.corridor.is_some() {
            agent.corridor.get_or_insert_with(Corridor::boxed).thwart(thwarted);
        }
        (npc.leash, field.is_torn) = (Leash::Returning, true);
        agent.restart(npc, router);
    }
    if npc.leash == Leash::Returning {
        if !agent.has_arrived {
            return uncover_home(me, &mut npc.home);
        }
        (npc.leash, npc.passage) = (Leash::Tethered, None);
        agent.restart(npc, router);
    }
    if npc.leash == Leash::Tethered {
        let thwarted = agent.corridor.as_ref().and_then(|corridor| corridor.thwarted());
        let is_new = |goal: Position| thwarted.is_none_or(|old| old.distance(goal) > RETRY_METRES);
        let is_free = match goal(npc) {
            Some(goal) => within(npc, goal) && is_new(goal),
            None => npc.goal.leaves_free() && !field.is_torn,
        };
        if is_free {
            npc.leash = Leash::Slack;
        }
    }
}

/// A home that has been built over moves to the nearest open cell.
fn uncover_home(me: &Mover, home: &mut Position) {
    let closed = me.filter().closed;
    if let Some(floor) = me.scene.terrain.layer(home.layer)
        && Walls::unchecked(floor, *home, me.traits.radius, closed).is_none()
        && let Footing::Caught(step) = Footing::of(floor, *home, me.traits.radius, closed)
    {
        *home = home.moved(step);
    }
}

/// One that has been walled off moves to where the NPC stands.
pub(super) fn settle_here(me: &Mover, npc: &mut Npc, agent: &mut Agent, router: &mut Routing) {
    (npc.home, npc.leash, npc.passage) = (me.body.position, Leash::Slack, None);
    agent.restart(npc, router);
}

/// Turns a tethered NPC's `velocity` along the end of its leash.
pub(super) fn fence(me: &Mover, home: Position, velocity: Vec2) -> Vec2 {
    let (out, dt) = (home.to(me.body.position), me.dt);
    let fence = me.traits.leash.map_or(f32::INFINITY, |leash| FENCE_SHARE * leash);
    ((out + velocity * dt).at_most(fence.max(out.length())) - out) * dt.recip()
}
