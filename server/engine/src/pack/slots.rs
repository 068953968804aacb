//! Slot assignment: a few times a second, each follower is given a place in its formation and a way
//! to it. Steering walks it there.

use std::cmp::Ordering;

use npcgrid_protocol::{JobId, Vec2};

use super::trail::{Leader, Placement, Trail};
use super::{Context, MAX_PACK_SIZE, Pack, direct, membership};
use crate::intent::{Destination, FormationSlot};
use crate::order::Conduct;
use crate::position::Spot;
use crate::prefetch::{prefetch, prefetch_at};
use crate::rules::PackRules;
use crate::slot::Slot;
use crate::world::World;

const ASSIGN_SECONDS: f32 = 0.2;
/// A follower this close to its place, in spacings, is in it.
const IN_PLACE_SPACINGS: f32 = 0.3;
/// A leader slows down for a follower who is from the first of these to the second out of place...
const EASING_SPACINGS: [f32; 2] = [0.5, 2.5];
/// ...to this share of its pace.
const LEAST_EASE: f32 = 0.3;
/// A follower beyond that who comes no nearer for this long is left behind.
const PATIENCE_SECONDS: f32 = 5.0;
/// A leader that makes less than this share of its desired speed is in a jam.
const JAMMED_SHARE: f32 = 0.2;
/// The least time between two turns about.
const TURN_SECONDS: f32 = 3.0;

/// Whose turn it is.
#[derive(Debug, Default)]
pub(super) struct Turn {
    next: usize,
    /// The fraction of a pack that the last tick left over.
    owed: f32,
}

/// Assigns the slots of this tick's share of the packs, and of those that have changed.
pub(super) fn assign_those_due(cx: &mut Context, turn: &mut Turn) {
    let (count, first) = (cx.store.packs.len(), turn.next);
    let due = (turn.owed + count as f32 * cx.clock.dt / ASSIGN_SECONDS).min(count as f32);
    *turn = Turn { next: (first + due as usize) % count.max(1), owed: due.fract() };
    for index in (first..count).chain(0..first).take(due as usize) {
        prefetch_after(cx, index);
        if !cx.store.packs[index].is_dirty {
            assign(cx, index);
        }
    }
    while let Some(index) = cx.store.dirty.pop() {
        cx.store.packs[index].is_dirty = false;
        assign(cx, index);
    }
}

/// Starts to load what the packs after the one at `index` will read.
fn prefetch_after(cx: &Context, index: usize) {
    let (World { bodies, npcs, orders, .. }, packs) = (cx.world, &cx.store.packs);
    let leader = |ahead: usize| packs.get(index + ahead).and_then(|pack| pack.slots().next());
    prefetch_at(packs, index + 4);
    leader(2).inspect(|&leader| prefetch(&bodies.marks[leader]));
    for slot in packs.get(index + 1).into_iter().flat_map(Pack::slots) {
        cx.intents.prefetch(slot);
        prefetch(&bodies.spots[slot]);
    }
    if let Some(leader) = leader(1) {
        let npc = bodies.marks[leader].npc as usize;
        prefetch(&bodies.all[leader]);
        prefetch(&cx.store.mobs[leader].ease);
        prefetch(&npcs.all[npc].desired_velocity);
        prefetch(&orders.get(npc).source);
    }
}

/// The leader of a pack, as its trail needs it.
fn leader_of(world: &World, leader: Slot) -> Option<(Leader<'_>, &PackRules)> {
    let World { rulebook, terrain, bodies, .. } = world;
    let body = &bodies.all[leader];
    let traits = rulebook.traits(body.kind);
    let rules = traits.pack.as_deref()?;
    let leader = Leader {
        spot: bodies.spots[leader],
        position: body.position,
        floor: terrain.layer(body.position.layer),
        closed: rulebook.grounds.filter(body.kind, body.tags).closed,
        radius: traits.radius,
        spacing: rules.spacing_metres,
        reach: rules.formation.reach_metres,
    };
    Some((leader, rules))
}

/// Lays a pack's trail afresh, straight behind its leader.
pub(super) fn face(cx: &mut Context, index: usize, heading: Vec2) {
    let clock = cx.clock;
    let pack = &mut cx.store.packs[index];
    if let Some((leader, _)) = leader_of(cx.world, pack.leader()) {
        pack.trail.lay(&leader, heading);
        pack.assigned = (clock.stamp, leader.spot);
    }
    cx.store.mark_dirty(index);
}

fn assign(cx: &mut Context, index: usize) {
    let World { clock, bodies, npcs, orders, .. } = cx.world;
    let pack = &mut cx.store.packs[index];
    let size = pack.members().len();
    let Some((leader, rules)) = pack.slots().next().and_then(|slot| leader_of(cx.world, slot))
    else {
        return;
    };
    pack.trail.extend(&leader);
    let (then, there) = pack.assigned;
    let speed = match clock.seconds_since(then) {
        elapsed @ 0.05.. => there.to(leader.spot).length() / elapsed,
        _ => bodies.marks[pack.leader()].drift_at(clock.stamp).velocity().length(),
    };
    pack.assigned = (clock.stamp, leader.spot);

    let (mut placements, mut spots) =
        ([Placement::default(); MAX_PACK_SIZE], [Spot::default(); MAX_PACK_SIZE]);
    for (place, slot) in pack.slots().enumerate().skip(1) {
        placements[place] =
            pack.trail.placement(leader.spot, rules.formation.place(place - 1, pack.id.get()));
        spots[place] = bodies.spots[slot];
    }
    let in_place = IN_PLACE_SPACINGS * leader.spacing;
    trade_places(pack, &placements[..size], &mut spots, in_place);

    let (first, head) = (pack.leader(), bodies.marks[pack.leader()].npc as usize);
    // Followers go by their leader's advice.
    let source = Some((orders.get(head).source, JobId::default()));
    let (mut worst, mut straggler) = (0.0f32, None);
    for place in 1..size {
        let slot = cx.store.packs[index].members()[place].slot;
        if !cx.store.is_follower(slot) {
            continue;
        }
        let (placement, spot) = (placements[place], spots[place]);
        let pack = &mut cx.store.packs[index];
        let gap = spot.to(placement.spot).length();
        let via =
            if gap > in_place { way_round(&pack.trail, &leader, spot, placement) } else { None };
        let destination = Destination::Formation(FormationSlot {
            place: placement.spot,
            aim: via.unwrap_or(placement.spot),
            velocity: if via.is_some() { Vec2::ZERO } else { placement.heading * speed },
            since: clock.stamp,
            leader: if via.is_some() { Slot::NOBODY } else { first },
        });
        worst = worst.max(gap);

        let lag = &mut pack.members_mut()[place].lag;
        match *lag {
            _ if gap < EASING_SPACINGS[1] * leader.spacing => *lag = None,
            Some((least, since)) if gap > least - in_place => {
                straggler =
                    straggler.or((clock.seconds_since(since) > PATIENCE_SECONDS).then_some(slot));
            }
            _ => *lag = Some((gap, clock.stamp)),
        }
        cx.edit_intent(slot, |intent| (intent.destination, intent.source) = (destination, source));
    }

    let [near, far] = EASING_SPACINGS.map(|spacings| spacings * leader.spacing);
    let waiting = ((worst - near) / (far - near)).clamp(0.0, 1.0);
    let waits = cx.intent(first).reason.conduct != Some(Conduct::Fleeing);
    let ease = if waits { 1.0 - waiting * (1.0 - LEAST_EASE) } else { 1.0 };
    direct::set_ease(cx, first, ease);

    if let Some(slot) = straggler {
        return membership::leave_behind(cx, slot);
    }
    // In a passage or a jam a leader cannot get past its followers, so whoever is in front leads.
    let (pack, desired) = (&cx.store.packs[index], npcs.all[head].desired_velocity);
    if (pack.trail.width_metres() < 3.0 * leader.radius || speed < JAMMED_SHARE * desired.length())
        && clock.seconds_since(pack.turned) > TURN_SECONDS
        && let Some(way) = desired.direction()
    {
        membership::turn_about(cx, index, way);
    }
}

/// Lets followers who are out of place swap places wherever that shortens their ways, so that none
/// has to cross another's path or overtake it in a door.
fn trade_places(
    pack: &mut Pack,
    placements: &[Placement],
    spots: &mut [Spot],
    in_place_metres: f32,
) {
    let cost = |spot: Spot, place: usize| spot.to(placements[place].spot).length_squared();
    let least = in_place_metres * in_place_metres;
    for a in 1..placements.len() {
        if cost(spots[a], a) <= least {
            continue;
        }
        for b in 1..placements.len() {
            if cost(spots[a], b) + cost(spots[b], a) + least < cost(spots[a], a) + cost(spots[b], b)
            {
                spots.swap(a, b);
                pack.members_mut().swap(a, b);
            }
        }
    }
}

/// A point of the trail to go by, for a follower at `spot` with a wall between it and its slot.
fn way_round(trail: &Trail, leader: &Leader, spot: Spot, placement: Placement) -> Option<Spot> {
    let walls = leader.walls_at(spot).filter(|walls| !walls.is_clear(spot.to(placement.spot)))?;
    let older = (placement.crumb..).map_while(|age| Some((age, trail.spot(age)?)));
    let newer = (0..placement.crumb).rev().filter_map(|age| Some((age, trail.spot(age)?)));
    let (age, crumb) = older.chain(newer).find(|&(_, crumb)| walls.is_clear(spot.to(crumb)))?;
    let next = match age.cmp(&placement.crumb) {
        Ordering::Less => trail.spot(age + 1),
        Ordering::Equal => None,
        Ordering::Greater => trail.spot(age - 1),
    };
    // The line between two crumbs may clip a corner, which steering can slide round. One that has
    // set out along that line is not sent back to its start.
    let (onward, come) = (crumb.to(next.unwrap_or(placement.spot)), crumb.to(spot));
    let near = 0.5 * leader.step_metres();
    let is_on_line = come.dot(onward) > 0.0 && come.cross(onward).abs() < near * onward.length();
    if come.length() <= near || is_on_line { next } else { Some(crumb) }
}
