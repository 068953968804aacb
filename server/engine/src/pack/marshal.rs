//! The upper level of formation steering: a few times a second, each follower is given a place and
//! a way to it. The lower level, which walks there, is in `steer/roam.rs`.

use std::cmp::Ordering;

use npcgrid_protocol::Vec2;

use super::trail::{Berth, Pioneer, Trail};
use super::{MAX_PACK_SIZE, Pack, Packs, Station, Task, membership};
use crate::cache::{prefetch, prefetch_at};
use crate::order::Conduct;
use crate::position::Spot;
use crate::rules::{PackRules, Rulebook};
use crate::terrain::Terrain;
use crate::world::{Bodies, Slot, World};

const MARSHAL_SECONDS: f32 = 0.2;
/// A follower this close to its place, in spacings, is in it.
const IN_PLACE_SPACINGS: f32 = 0.3;
/// A leader slows down for a follower who is from the first of these to the second out of place...
const EASING_SPACINGS: [f32; 2] = [0.5, 2.5];
/// ...to this share of its pace.
const LEAST_EASE: f32 = 0.3;
/// A follower beyond that who comes no nearer for this long is left behind.
const PATIENCE_SECONDS: f32 = 5.0;
/// A leader that makes less than this share of the speed it wishes for is in a jam.
const JAMMED_SHARE: f32 = 0.2;
/// The least time between two turns about.
const TURN_SECONDS: f32 = 3.0;

/// Marshals this tick's share of the packs, and those that have changed.
pub(super) fn take_turn(world: &mut World) {
    let count = world.packs.roster.packs.len();
    let (first, owed) = world.packs.turn;
    let due = (owed + count as f32 * world.clock.dt / MARSHAL_SECONDS).min(count as f32);
    world.packs.turn = ((first + due as usize) % count.max(1), due.fract());
    for index in (first..count).chain(0..first).take(due as usize) {
        fetch_after(world, index);
        if !world.packs.roster.packs[index].is_shaken {
            marshal(world, index as u32);
        }
    }
    while let Some(index) = world.packs.roster.shaken.pop() {
        world.packs.roster.packs[index as usize].is_shaken = false;
        marshal(world, index);
    }
}

/// Fetches what marshalling the packs after the one at `index` will read.
fn fetch_after(World { bodies, packs: Packs { roster, .. }, .. }: &World, index: usize) {
    prefetch_at(&roster.packs, index + 3);
    for slot in roster.packs.get(index + 1).into_iter().flat_map(Pack::slots) {
        roster.prefetch(slot);
        prefetch(&bodies.spots[slot]);
    }
    if let Some(leader) = roster.packs.get(index + 1).and_then(|pack| pack.slots().next()) {
        prefetch(&bodies.all[leader]);
        prefetch(&bodies.marks[leader]);
    }
}

/// The leader of a pack, as its trail needs it.
fn pioneer<'a>(
    (rulebook, terrain, bodies): (&'a Rulebook, &'a Terrain, &Bodies),
    leader: Slot,
) -> Option<(Pioneer<'a>, &'a PackRules)> {
    let body = &bodies.all[leader];
    let traits = rulebook.traits(body.kind);
    let rules = traits.pack.as_deref()?;
    let pioneer = Pioneer {
        spot: bodies.spots[leader],
        position: body.position,
        floor: terrain.layer(body.layer),
        radius: traits.radius,
        spacing: rules.spacing_metres,
        reach: rules.formation.reach_metres,
    };
    Some((pioneer, rules))
}

/// Lays a pack's trail afresh, straight behind its leader.
pub(super) fn face(world: &mut World, index: u32, heading: Vec2) {
    let World { rulebook, clock, terrain, bodies, packs, .. } = world;
    let pack = &mut packs.roster.packs[index as usize];
    if let Some((leader, _)) = pioneer((rulebook, terrain, bodies), pack.leader()) {
        pack.trail.lay(&leader, heading);
        pack.marshalled = (clock.stamp, leader.spot);
    }
    packs.roster.shake(index);
}

fn marshal(world: &mut World, index: u32) {
    let World { rulebook, clock, terrain, bodies, npcs, packs, .. } = &mut *world;
    let roster = &mut packs.roster;
    let pack = &mut roster.packs[index as usize];
    let size = pack.members().len();
    let Some((leader, rules)) =
        pack.slots().next().and_then(|slot| pioneer((rulebook, terrain, bodies), slot))
    else {
        return;
    };
    pack.trail.extend(&leader);
    let (then, there) = pack.marshalled;
    let speed = match clock.seconds_since(then) {
        elapsed @ 0.05.. => there.to(leader.spot).length() / elapsed,
        _ => bodies.marks[pack.leader()].drift_at(clock.stamp).velocity().length(),
    };
    pack.marshalled = (clock.stamp, leader.spot);

    let (mut berths, mut spots) =
        ([Berth::default(); MAX_PACK_SIZE], [Spot::default(); MAX_PACK_SIZE]);
    for (place, slot) in pack.slots().enumerate().skip(1) {
        berths[place] =
            pack.trail.berth(leader.spot, rules.formation.place(place - 1, pack.id.get()));
        spots[place] = bodies.spots[slot];
    }
    let in_place = IN_PLACE_SPACINGS * leader.spacing;
    trade_places(pack, &berths[..size], &mut spots, in_place);

    let lead = roster.duties[pack.leader().0 as usize];
    let (first, head) = (pack.leader(), bodies.marks[pack.leader()].npc as usize);
    let source = npcs.order(head).source;
    let (mut worst, mut straggler) = (0.0f32, None);
    for place in 1..size {
        let pack = &mut roster.packs[index as usize];
        let (slot, berth, spot) = (pack.members()[place].slot, berths[place], spots[place]);
        let Task::Keep(..) = roster.duties[slot.0 as usize].task else { continue };
        let gap = spot.to(berth.spot).length();
        let via = if gap > in_place { way_round(&pack.trail, &leader, spot, berth) } else { None };
        let station = Station {
            place: berth.spot,
            aim: via.unwrap_or(berth.spot),
            velocity: if via.is_some() { Vec2::ZERO } else { berth.heading * speed },
            since: clock.stamp,
            leader: if via.is_some() { Slot::NOBODY } else { pack.leader() },
        };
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
        roster.edit_duty(slot, |duty| duty.task = Task::Keep(station, source));
    }

    let [near, far] = EASING_SPACINGS.map(|spacings| spacings * leader.spacing);
    let waiting = ((worst - near) / (far - near)).clamp(0.0, 1.0);
    let waits = lead.conduct != Some(Conduct::Fleeing);
    let ease = if waits { 1.0 - waiting * (1.0 - LEAST_EASE) } else { 1.0 };
    roster.edit_duty(first, |duty| duty.ease = ease);

    if let Some(slot) = straggler {
        return membership::leave_behind(world, slot);
    }
    // In a passage or a jam a leader cannot get past its followers, so whoever is in front leads.
    let (pack, wish) = (&roster.packs[index as usize], npcs.minds[head].wish);
    if (pack.trail.width_metres() < 3.0 * leader.radius || speed < JAMMED_SHARE * wish.length())
        && clock.seconds_since(pack.turned) > TURN_SECONDS
        && let Some(way) = wish.direction()
    {
        membership::turn_about(world, index, way);
    }
}

/// Lets followers who are out of place swap places wherever that shortens their ways, so that none
/// has to cross another's path or overtake it in a door.
fn trade_places(pack: &mut Pack, berths: &[Berth], spots: &mut [Spot], in_place_metres: f32) {
    let cost = |spot: Spot, place: usize| spot.to(berths[place].spot).length_squared();
    let least = in_place_metres * in_place_metres;
    for a in 1..berths.len() {
        if cost(spots[a], a) <= least {
            continue;
        }
        for b in 1..berths.len() {
            if cost(spots[a], b) + cost(spots[b], a) + least < cost(spots[a], a) + cost(spots[b], b)
            {
                spots.swap(a, b);
                pack.members_mut().swap(a, b);
            }
        }
    }
}

/// A point of the trail to go by, for a follower at `spot` with a wall between it and its berth.
fn way_round(trail: &Trail, leader: &Pioneer, spot: Spot, berth: Berth) -> Option<Spot> {
    let walls = leader.walls_at(spot).filter(|walls| !walls.is_clear(spot.to(berth.spot)))?;
    let older = (berth.crumb..).map_while(|age| Some((age, trail.spot(age)?)));
    let newer = (0..berth.crumb).rev().filter_map(|age| Some((age, trail.spot(age)?)));
    let (age, crumb) = older.chain(newer).find(|&(_, crumb)| walls.is_clear(spot.to(crumb)))?;
    let next = match age.cmp(&berth.crumb) {
        Ordering::Less => trail.spot(age + 1),
        Ordering::Equal => None,
        Ordering::Greater => trail.spot(age - 1),
    };
    // The line between two crumbs may clip a corner, which steering can slide round. One that has
    // set out along that line is not sent back to its start.
    let (onward, come) = (crumb.to(next.unwrap_or(berth.spot)), crumb.to(spot));
    let near = 0.5 * leader.step_metres();
    let is_on_line = come.dot(onward) > 0.0 && come.cross(onward).abs() < near * onward.length();
    if come.length() <= near || is_on_line { next } else { Some(crumb) }
}
