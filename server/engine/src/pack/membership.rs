//! Joining, merging, leaving and election.

use std::f32::consts::TAU;

use npcgrid_protocol::Vec2;

use super::blackboard::Decree;
use super::direct::{direct, fall_in};
use super::roster::{Mob, Plans, Sign, Standing};
use super::surroundings::sees;
use super::{Duty, Link, alarm, draw_now, leg, marshal};
use crate::order::Conduct;
use crate::steer::Leash;
use crate::world::{Aim, Mind, Slot, World};

/// Members that a jump leaves no further apart than this, or than their formation is wide, stay
/// together.
const TOGETHER_METRES: f32 = 16.0;

/// Whether something that comes before its pack has the NPC.
pub(super) fn is_called_away(mind: &Mind) -> bool {
    mind.aim != Aim::None || mind.leash == Leash::Returning
}

/// Makes an NPC a lone mob, unless it is called away.
pub(super) fn enrol(world: &mut World, slot: Slot) {
    if is_called_away(world.mind(slot)) {
        return;
    }
    let heading = leg::turned(Vec2::new(1.0, 0.0), TAU * draw_now(world, slot, u32::MAX));
    let plans = Plans { thought: world.clock.stamp, heading, ..Plans::default() };
    let roster = &mut world.packs.roster;
    roster.mobs[slot] = Mob { plans, ..Mob::default() };
    roster.signs[slot].standing = Standing::Head(1);
    roster.edit_duty(slot, |duty| duty.conduct = Some(Conduct::Resting));
}

/// Takes an entity out of its pack and out of roaming, if it is a mob.
pub(super) fn excuse(world: &mut World, slot: Slot) {
    if world.packs.roster.standing(slot) == Standing::Apart {
        return;
    }
    discharge(world, slot);
    let roster = &mut world.packs.roster;
    roster.signs[slot] = Sign::default();
    roster.edit_duty(slot, |duty| *duty = Duty::NONE);
    world.mind_mut(slot).pledge = Slot::NOBODY;
    super::restart(world, slot);
}

/// Has a mob go its own way.
pub(super) fn leave(world: &mut World, slot: Slot) {
    let Some(pack) = world.packs.roster.pack_of(slot) else { return };
    let (heading, out) =
        (pack.heading(), world.bodies.spots[pack.leader()].to(world.bodies.spots[slot]));
    discharge(world, slot);
    let heading = heading.perpendicular() * if heading.cross(out) < 0.0 { -1.0 } else { 1.0 };
    world.packs.roster.mobs[slot].plans =
        Plans { thought: world.clock.stamp, heading, ..Plans::default() };
    direct(world, slot, Conduct::Wandering, None);
}

/// Drops a follower who cannot keep up. It looks for its own way back.
pub(super) fn leave_behind(world: &mut World, slot: Slot) {
    let leader = Link::to(&world.bodies, world.packs.roster.head_of(slot));
    leave(world, slot);
    world.packs.roster.mobs[slot].plans.courting = Some((leader, world.clock.stamp));
}

/// Makes a member a lone mob, whose caller must then give it a task. A pack of one is no pack.
fn discharge(world: &mut World, slot: Slot) {
    let Some(index) = world.packs.roster.mobs[slot].pack else { return };
    let leader = world.packs.roster.packs[index as usize].leader();
    if slot == leader {
        promote(world, index, elect(world, index, slot));
    } else if world.packs.roster.is_follower(slot) {
        world.share_advice(leader, slot);
    }
    let roster = &mut world.packs.roster;
    let pack = &mut roster.packs[index as usize];
    pack.remove(slot);
    let (leader, size) = (pack.leader(), pack.members().len());
    roster.signs[leader].standing = Standing::Head(size as u8);
    roster.shake(index);
    for alone in [slot].into_iter().chain((size == 1).then_some(leader)) {
        (roster.mobs[alone].pack, roster.signs[alone].standing) = (None, Standing::Head(1));
        roster.edit_duty(alone, |duty| (duty.pack, duty.is_leader, duty.ease) = (None, false, 1.0));
    }
    if size == 1 {
        let news = roster.packs[index as usize].board.sighting;
        roster.mobs[leader].sighting = roster.mobs[leader].sighting.or(news);
        roster.disband(index);
    }
    alarm(world, leader);
}

/// The successor to `leader`: the healthiest of those who keep formation, or else of all, and on a
/// tie the one nearest the front.
pub(super) fn elect(world: &World, index: u32, leader: Slot) -> Slot {
    let roster = &world.packs.roster;
    let merit = |&slot: &Slot| {
        let health = world.armoury.health(slot);
        std::cmp::Reverse((roster.is_follower(slot), health.abs().to_bits()))
    };
    let others = roster.packs[index as usize].slots().filter(|&slot| slot != leader);
    others.min_by_key(merit).unwrap_or(leader)
}

/// Puts `successor` at the head, with the plans and the advice of the old leader, who becomes a
/// stray. So the pack goes on without a pause.
pub(super) fn promote(world: &mut World, index: u32, successor: Slot) {
    let roster = &mut world.packs.roster;
    let pack = &mut roster.packs[index as usize];
    let (leader, size, spot) = (pack.leader(), pack.members().len(), world.bodies.spots[successor]);
    let Some(place) = pack.slots().position(|slot| slot == successor).filter(|&place| place > 0)
    else {
        return;
    };
    pack.members_mut().swap(0, place);
    pack.trail.rewind(spot);
    pack.marshalled = (world.clock.stamp, spot);

    let was_follower = roster.is_follower(successor);
    roster.mobs[successor].plans = roster.mobs[leader].plans;
    roster.signs[successor] = Sign { standing: Standing::Head(size as u8), ..roster.signs[leader] };
    roster.signs[leader] = Sign { standing: Standing::Stray, is_calling: false };
    roster.edit_duty(leader, |duty| (duty.is_leader, duty.ease) = (false, 1.0));
    roster.edit_duty(successor, |duty| duty.is_leader = true);
    if was_follower {
        let task = roster.duties[leader.0 as usize].task;
        roster.edit_duty(successor, |duty| duty.task = task);
        world.share_advice(leader, successor);
    }
    world.packs.roster.shake(index);
}

/// Hands the lead to the follower in sight who is furthest along `way`, if any is ahead, and faces
/// the pack that way.
pub(super) fn turn_about(world: &mut World, index: u32, way: Vec2) {
    let (roster, spots) = (&world.packs.roster, &world.bodies.spots);
    let pack = &roster.packs[index as usize];
    let leader = pack.leader();
    let along = |slot: &Slot| spots[leader].to(spots[*slot]).dot(way);
    let followers = pack.slots().filter(|slot| {
        roster.is_follower(*slot) && along(slot) > 0.0 && sees(world, leader, *slot)
    });
    if let Some(last) = followers.max_by(|a, b| along(a).total_cmp(&along(b))) {
        world.packs.roster.packs[index as usize].turned = world.clock.stamp;
        promote(world, index, last);
        fall_in(world, leader);
        marshal::face(world, index, way);
    }
}

/// Makes one pack of two parties, given by their heads. The larger keeps its leader and its id,
/// and so does `host` on a tie.
pub(super) fn unite(world: &mut World, host: Slot, guest: Slot) {
    let (now, roster) = (world.clock.stamp, &mut world.packs.roster);
    let (mut hosts, mut guests) = (roster.party_of(host), roster.party_of(guest));
    if guests.len() > hosts.len() {
        std::mem::swap(&mut hosts, &mut guests);
    }
    if let Some(old) = roster.mobs[guests[0]].pack {
        roster.disband(old);
    }
    let (leader, known) = (hosts[0], roster.mobs[hosts[0]].pack);
    let index = known.unwrap_or_else(|| roster.found((now, world.bodies.spots[leader])));
    let id = roster.packs[index as usize].id;
    for slot in known.is_none().then_some(leader).into_iter().chain(guests.iter().copied()) {
        roster.packs[index as usize].push(slot);
        let mob = &mut roster.mobs[slot];
        if mob.pack.replace(index).is_none() {
            mob.joined = now;
        }
        mob.plans.courting = None;
        roster.edit_duty(slot, |duty| {
            (duty.pack, duty.is_leader, duty.ease) = (Some(id), slot == leader, 1.0);
        });
    }
    roster.signs[leader].standing = Standing::Head((hosts.len() + guests.len()) as u8);
    if known.is_none() {
        let (conduct, heading) =
            (roster.duties[leader.0 as usize].conduct, roster.mobs[leader].plans.heading);
        roster.packs[index as usize].board.decree =
            conduct.map(|conduct| Decree { conduct, priority: 0, when: now });
        let moving = world.bodies.marks[leader].drift_at(now).velocity().direction();
        marshal::face(world, index, moving.unwrap_or(heading));
    }
    for &slot in guests.iter() {
        fall_in(world, slot);
    }
}

/// After the mob in `slot` has jumped, its pack is the largest part that is still together.
pub(super) fn regroup(world: &mut World, slot: Slot) {
    if world.packs.roster.standing(slot) == Standing::Apart {
        return;
    }
    let (party, tick) = (world.packs.roster.party_of(slot), world.clock.tick);
    let range = (2.0 * world.pack_rules(slot).formation.reach_metres).max(TOGETHER_METRES);
    let has_jumped = |world: &World, slot: Slot| world.bodies.all[slot].since_tick == tick;
    let are_together = |world: &World, a: Slot, b: Slot| {
        let (one, other) = (&world.bodies.all[a], &world.bodies.all[b]);
        let is_near = one.layer == other.layer && one.position.to(other.position).length() <= range;
        is_near || !(has_jumped(world, a) || has_jumped(world, b))
    };
    let core = party.iter().copied().min_by_key(|&a| {
        (party.iter().filter(|&&b| !are_together(world, a, b)).count(), has_jumped(world, a))
    });
    let core = core.unwrap_or(slot);
    for &member in party.iter().rev() {
        if !are_together(world, core, member) {
            leave(world, member);
        }
    }

    let roster = &mut world.packs.roster;
    let mob = &mut roster.mobs[slot];
    (mob.sighting, mob.plans.leg, mob.plans.courting) = (None, None, None);
    if let Some(index) = roster.mobs[slot].pack.filter(|_| roster.head_of(slot) == slot) {
        let heading = roster.packs[index as usize].heading();
        roster.packs[index as usize].board.sighting = None;
        marshal::face(world, index, heading);
    }
    if !world.packs.roster.is_follower(slot) {
        direct(world, slot, Conduct::Wandering, None);
    }
    alarm(world, slot);
}

/// Takes a mob out of a pack that new settings do not allow.
pub(super) fn conform(world: &mut World, slot: Slot) {
    let Some(rules) = &world.rulebook.traits(world.bodies.all[slot].kind).pack else {
        return excuse(world, slot);
    };
    let max_size = rules.max_size;
    if world.packs.roster.standing(slot) != Standing::Apart {
        for &last in world.packs.roster.party_of(slot).iter().skip(max_size).rev() {
            leave(world, last);
        }
    }
}
