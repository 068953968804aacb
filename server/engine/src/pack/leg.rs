//! Where a party goes when it wanders or flees: one leg at a time, each drawn afresh.

use std::f32::consts::PI;

use npcgrid_protocol::Vec2;

use super::{Context, THOUGHT_SECONDS};
use crate::clock::Stamp;
use crate::intent::{Decider, Destination};
use crate::order::State;
use crate::position::Position;
use crate::rules::Mode;
use crate::slot::Slot;
use crate::terrain::{Ground, Walls};
use crate::world::EntityRef;

/// The longest leg takes this long at top speed, within these bounds.
const LEG_SECONDS: f32 = 5.0;
const LEG_METRES: [f32; 2] = [12.0, 60.0];
/// The share of legs that may end out of sight and need a route. Without them a party would seldom
/// find the door of the room that it is in.
const ROUTED_SHARE: f32 = 0.15;
/// A leg that takes this many times as long as it would in a straight line is given up: one in
/// plain view, and one by a route.
const PATIENCE: [f32; 2] = [4.0, 12.0];
/// A body with less room than this from side to side is in a corridor.
const CORRIDOR_METRES: f32 = 2.9;
const TRIES: u32 = 12;
/// Legs end within this share of a leash, less the formation's reach.
const LEASH_SHARE: f32 = 0.9;
/// Keeps a leg's draws apart from those of a tree.
const FIRST_DRAW: u32 = 1 << 16;

#[derive(Debug, Clone, Copy)]
pub(super) struct Leg {
    goal: Position,
    begun: Stamp,
    allowed_seconds: f32,
    is_flight: bool,
    is_routed: bool,
}

impl Leg {
    fn destination(self) -> Destination {
        match self.is_routed {
            true => Destination::Place(self.goal, EntityRef::default()),
            false => Destination::Line(self.goal),
        }
    }
}

/// `vector`, turned from x towards y.
pub(super) fn turned(vector: Vec2, radians: f32) -> Vec2 {
    let (sine, cosine) = libm::sincosf(radians);
    vector * cosine + vector.perpendicular() * sine
}

/// The leg that the mob in `slot` is on, or a new one if that is as good as over.
/// It flees from the `enemy`, if it has one, and goes at `pace`.
pub(super) fn next(cx: &mut Context, slot: Slot, enemy: Option<Slot>, pace: f32) -> Destination {
    let body = &cx.bodies.all[slot];
    let speed = (cx.world.rulebook.traits(body.kind).speed * pace).max(0.01);
    let plans = cx.store.mobs[slot].plans;
    let away = enemy.and_then(|enemy| cx.bodies.all[enemy].position.to(body.position).direction());
    if let Some(leg) = plans.leg {
        let left = body.position.to(leg.goal);
        // The next leg is drawn before the NPC has to brake for the end of this one.
        let notice = speed * (1.5 * THOUGHT_SECONDS + cx.clock.dt);
        // The field or the crowd may have pushed it behind a wall.
        let is_open = || walls(cx, slot).is_none_or(|walls| walls.is_clear(left.at_most(notice)));
        let goes_on = left.length() > notice
            && leg.is_flight == enemy.is_some()
            && away.is_none_or(|away| away.dot(left) > -0.3 * left.length())
            && cx.world.order(slot).state == State::Moving
            && cx.clock.seconds_since(leg.begun) < leg.allowed_seconds
            && (leg.is_routed || is_open());
        if goes_on {
            return leg.destination();
        }
    }

    let moving = plans.leg.and(cx.bodies.marks[slot].drift.velocity().direction());
    let ahead = away.or(moving).unwrap_or(plans.heading);
    let (step, is_routed) = choose(cx, slot, ahead, enemy.is_some());
    let leg = Leg {
        goal: body.position.moved(step),
        begun: cx.clock.stamp,
        allowed_seconds: PATIENCE[usize::from(is_routed)] * step.length() / speed,
        is_flight: enemy.is_some(),
        is_routed,
    };
    let plans = &mut cx.store.mobs[slot].plans;
    (plans.leg, plans.heading) = (Some(leg), step.direction().unwrap_or(ahead));
    cx.intents.restart(Decider::Packs, slot);
    leg.destination()
}

fn walls<'a>(cx: &Context<'a>, slot: Slot) -> Option<Walls<'a>> {
    let body = &cx.bodies.all[slot];
    let radius = cx.world.rulebook.traits(body.kind).radius;
    Walls::round(
        cx.world.terrain.layer(body.position.layer)?,
        body.position,
        radius,
        cx.world.filter(slot).closed,
    )
}

/// `way`, or in a corridor the nearer of its two directions, which a draw would seldom hit.
fn along_corridor(walls: &Walls, way: Vec2) -> Vec2 {
    let is_narrow = |across: Vec2| {
        let [left, right] = [-across, across].map(|side| walls.clip(side * CORRIDOR_METRES));
        (right - left).length() < CORRIDOR_METRES
    };
    let (x, y) = (Vec2::new(way.x.signum(), 0.0), Vec2::new(0.0, way.y.signum()));
    match (is_narrow(x), is_narrow(y)) {
        (true, false) => y,
        (false, true) => x,
        _ => way,
    }
}

/// Draws legs that turn ever further from `ahead` until one will do, and tells whether that one
/// needs a route.
fn choose(cx: &Context, slot: Slot, ahead: Vec2, is_flight: bool) -> (Vec2, bool) {
    let body = &cx.bodies.all[slot];
    let traits = cx.world.rulebook.traits(body.kind);
    let floor = cx.world.terrain.layer(body.position.layer);
    let walls = walls(cx, slot);
    let range = Range::of(cx, slot);
    let longest = (traits.speed * LEG_SECONDS).clamp(LEG_METRES[0], LEG_METRES[1]);
    let longest = range.as_ref().map_or(longest, |range| longest.min(range.metres));
    let draw = |which| cx.draw(slot, FIRST_DRAW + which);
    // A route could lead past the enemy, or out of the leash.
    let may_route = !is_flight
        && range.is_none()
        && cx.world.rulebook.navigation.mode != Mode::Classic
        && draw(2 * TRIES) < ROUTED_SHARE;

    let mut best = Vec2::ZERO;
    for attempt in 0..TRIES {
        let widest = PI * ((attempt + if is_flight { 1 } else { 2 }) as f32 / 8.0).min(1.0);
        let way = turned(ahead, widest * (2.0 * draw(2 * attempt) - 1.0));
        let way = walls.filter(|_| attempt > 0).map_or(way, |walls| along_corridor(&walls, way));
        let step = way * (longest * (0.4 + 0.6 * draw(2 * attempt + 1)));
        let open = walls.map_or(step, |walls| walls.clip(step));
        let end = body.position.moved(step);
        if open != step
            && may_route
            && floor.is_some_and(|floor| floor.ground_at(end) == Ground::Open)
        {
            return (step, true);
        }
        // A leg that meets a wall stops well short of it, and will do if enough is left.
        let leg = if open == step { step } else { open * 0.8 };
        if range.as_ref().is_none_or(|range| range.holds(body.position.moved(leg))) {
            if leg.length() >= 0.3 * longest {
                return (leg, false);
            }
            best = if leg.length_squared() > best.length_squared() { leg } else { best };
        }
    }
    match range {
        Some(range) if best == Vec2::ZERO => (body.position.to(range.centre), true),
        _ => (best, false),
    }
}

/// The ground that a party can roam without any of its members reaching the end of its leash.
struct Range {
    centre: Position,
    metres: f32,
}

impl Range {
    fn of(cx: &Context, slot: Slot) -> Option<Self> {
        let leash = cx.world.traits(slot).leash?;
        let home = |slot: Slot| cx.world.npc(slot).home;
        let (centre, party) = (home(slot), cx.store.party_of(slot));
        let reach = if party.len() > 1 { cx.rules(slot).formation.reach_metres } else { 0.0 };
        let spread = party.iter().map(|&other| centre.to(home(other)).length()).fold(0.0, f32::max);
        Some(Self { centre, metres: (LEASH_SHARE * leash - spread - reach).max(0.25 * leash) })
    }

    fn holds(&self, position: Position) -> bool {
        self.centre.to(position).length() <= self.metres
    }
}
