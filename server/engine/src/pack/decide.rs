//! A party's turn: it forgets what is stale, looks about, thinks, and acts on what it resolved.

use super::blackboard::{Blackboard, Sighting};
use super::direct::{direct, fall_in};
use super::roster::{Call, Party, Standing};
use super::surroundings::{Surroundings, is_in_leash, sees};
use super::thought::{Resolution, think};
use super::{Link, membership, strength};
use crate::order::Conduct;
use crate::rules::tree::Action;
use crate::world::{Slot, World};

/// A party joins another once its head is this many spacings from one of that one's members.
const MEETING_SPACINGS: f32 = 2.0;
/// It gives up on one that it has not met in this long.
const COURTING_SECONDS: f32 = 30.0;

pub(super) fn decide(world: &mut World, around: &Surroundings, head: Slot) {
    let mut party = world.packs.roster.party_of(head);
    if world.rulebook.traits(world.bodies.all[head].kind).leash.is_some() {
        let is_away = |slot: &&Slot| membership::is_called_away(world.mind(**slot));
        if let Some(&slot) = party.iter().find(is_away) {
            return membership::excuse(world, slot);
        }
    }
    if let Some(host) = meet(world, &party) {
        membership::unite(world, host, head);
        party = world.packs.roster.party_of(head);
        if party[0] != head {
            return super::alarm(world, head);
        }
    }

    let board = forget(world, &party);
    around.look(world, &party);
    let thought = &mut world.packs.roster.mobs[head].plans.thought;
    let seconds = world.clock.seconds_since(std::mem::replace(thought, world.clock.stamp));
    let resolution = think(world, around, &party, board, seconds);
    enact(world, &party, &resolution);
}

/// The head of the party that this one is courting, once it has come up to that. Ends a courtship
/// that can come to nothing.
fn meet(world: &mut World, party: &Party) -> Option<Slot> {
    let (head, roster) = (party[0], &world.packs.roster);
    let (friend, since) = roster.mobs[head].plans.courting?;
    let (rules, host) = (world.pack_rules(head), roster.head_of(friend.slot));
    let has_room = matches!(roster.standing(host), Standing::Head(size)
        if usize::from(size) + party.len() <= rules.max_size);
    let is_open = has_room
        && host != head
        && world.clock.seconds_since(since) < COURTING_SECONDS
        && friend.body(&world.bodies).is_some_and(|body| is_in_leash(world, head, body.position));
    let is_close = |&member: &Slot| {
        let gap = world.bodies.spots[head].to(world.bodies.spots[member]).length();
        gap <= MEETING_SPACINGS * rules.spacing_metres && sees(world, head, member)
    };
    // One that is stuck behind a wall is no way to the others.
    let keeps_up = |member: &&Slot| roster.pack_of(host).is_none_or(|pack| !pack.lags(**member));
    let has_met = is_open && roster.party_of(host).iter().filter(keeps_up).any(is_close);
    world.packs.roster.mobs[head].plans.courting =
        (is_open && !has_met).then(|| (Link::to(&world.bodies, host), since));
    has_met.then_some(host)
}

/// Drops old news, and news of enemies that are gone. Returns what is left on the blackboard.
fn forget(world: &mut World, party: &Party) -> Blackboard {
    let head = party[0];
    let (memory, layer) = (world.pack_rules(head).memory_seconds, world.bodies.all[head].layer);
    let is_void = |world: &World, slot: Slot, sighting: Sighting| {
        // An enemy beyond the leash is none, unless it attacks from there.
        let strikes = |slot: &Slot| world.packs.roster.mobs[*slot].struck.is_some();
        world.clock.seconds_since(sighting.when) > memory
            || sighting.enemy.body(&world.bodies).is_none_or(|enemy| {
                !enemy.stands_on(layer)
                    || !(is_in_leash(world, slot, enemy.position) || party.iter().any(strikes))
            })
    };
    for &slot in party.iter() {
        let mob = &mut world.packs.roster.mobs[slot];
        mob.struck.take_if(|when| world.clock.seconds_since(*when) > memory);
        if world.packs.roster.mobs[slot].sighting.is_some_and(|it| is_void(world, slot, it)) {
            world.packs.roster.mobs[slot].sighting = None;
        }
    }
    let mut board = world.packs.roster.pack_of(head).map(|pack| pack.board).unwrap_or_default();
    board.expire(&world.clock, memory);
    board.sighting.take_if(|sighting| is_void(world, head, *sighting));
    if board.sighting.is_none() {
        board.decree.take_if(|it| matches!(it.conduct, Conduct::Seeking | Conduct::Fleeing));
    }
    board
}

fn enact(world: &mut World, party: &Party, resolution: &Resolution) {
    let Resolution { board, own, call, courts } = resolution;
    let head = party[0];
    let call = call.map(|sighting| Call {
        sighting,
        strength: strength::of_party(world, party, sighting.enemy.slot),
    });
    let roster = &mut world.packs.roster;
    roster.signs[head].is_calling = call.is_some();
    let plans = &mut roster.mobs[head].plans;
    plans.call = call;
    if let Some(friend) = *courts {
        plans.courting = Some((Link::to(&world.bodies, friend), world.clock.stamp));
    }
    let Some(index) = roster.mobs[head].pack else {
        return match own[0] {
            Some((Action::Behave(conduct), enemy)) => direct(world, head, conduct, enemy),
            Some(_) => direct(world, head, Conduct::Wandering, None),
            None => direct(world, head, Conduct::Resting, None),
        };
    };
    roster.packs[index as usize].board = *board;

    let (order, enemy) = (board.conduct(), board.sighting.map(|sighting| sighting.enemy));
    let dissent = |index: usize| match own[index] {
        Some((Action::Behave(conduct), enemy)) if conduct != order => Some((conduct, enemy)),
        _ => None,
    };
    let members = || party.iter().copied().enumerate();
    // The others would follow a leader who goes its own way, so one who obeys takes over.
    let leader = members().find(|&(index, _)| dissent(index).is_none()).map_or(head, |it| it.1);
    membership::promote(world, index, leader);
    let others = members().filter(|&(_, slot)| slot != leader);
    for (index, slot) in members().filter(|&(_, slot)| slot == leader).chain(others) {
        let fights = order == Conduct::Seeking && world.bindings.target(slot).is_some();
        match dissent(index) {
            Some((conduct, enemy)) => direct(world, slot, conduct, enemy),
            None if slot == leader || fights => direct(world, slot, order, enemy),
            None => fall_in(world, slot),
        }
    }
    for (_, slot) in members().filter(|&(index, _)| matches!(own[index], Some((Action::Leave, _))))
    {
        membership::leave(world, slot);
    }
}
