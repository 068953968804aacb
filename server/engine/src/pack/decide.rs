//! A party's turn: it forgets what is stale, looks about, thinks, and acts on what it resolved.

use super::blackboard::{Blackboard, Sighting};
use super::direct::{direct, fall_in};
use super::store::{Call, Party, Standing};
use super::surroundings::{Surroundings, is_in_leash, sees};
use super::thought::{Resolution, think};
use super::{Context, membership, strength};
use crate::order::Conduct;
use crate::rules::tree::Action;
use crate::slot::Slot;
use crate::world::EntityRef;

/// A party joins another once its head is this many spacings from one of that one's members.
const MEETING_SPACINGS: f32 = 2.0;
/// It gives up on one that it has not met in this long.
const JOINING_SECONDS: f32 = 30.0;

pub(super) fn decide(cx: &mut Context, around: &Surroundings, head: Slot) {
    let mut party = cx.store.party_of(head);
    if cx.world.traits(head).leash.is_some() {
        let is_away = |slot: &&Slot| membership::is_called_away(cx.world.npc(**slot));
        if let Some(&slot) = party.iter().find(is_away) {
            return membership::stop_roaming(cx, slot);
        }
    }
    if let Some(host) = meet(cx, &party) {
        membership::unite(cx, host, head);
        party = cx.store.party_of(head);
        if party[0] != head {
            return cx.alarm(head);
        }
    }

    let board = forget(cx, &party);
    around.look(cx, &party);
    let thought = &mut cx.store.mobs[head].plans.thought;
    let seconds = cx.clock.seconds_since(std::mem::replace(thought, cx.clock.stamp));
    let resolution = think(cx, around, &party, board, seconds);
    enact(cx, &party, &resolution);
}

/// The head of the party that this one is joining, once it has come up to that. Ends an attempt
/// that can come to nothing.
fn meet(cx: &mut Context, party: &Party) -> Option<Slot> {
    let head = party[0];
    let (friend, since) = cx.store.mobs[head].plans.joining?;
    let (rules, host) = (cx.rules(head), cx.store.head_of(friend.slot));
    let has_room = matches!(cx.store.standing(host), Standing::Head(size)
        if usize::from(size) + party.len() <= rules.max_size);
    let is_open = has_room
        && host != head
        && cx.clock.seconds_since(since) < JOINING_SECONDS
        && friend.body(cx.bodies).is_some_and(|body| is_in_leash(cx, head, body.position));
    let is_close = |&member: &Slot| {
        let gap = cx.world.distance(head, member);
        gap <= MEETING_SPACINGS * rules.spacing_metres && sees(cx, head, member)
    };
    // One that is stuck behind a wall is no way to the others.
    let keeps_up = |member: &&Slot| cx.store.pack_of(host).is_none_or(|pack| !pack.lags(**member));
    let has_met = is_open && cx.store.party_of(host).iter().filter(keeps_up).any(is_close);
    cx.store.mobs[head].plans.joining =
        (is_open && !has_met).then(|| (EntityRef::to(cx.bodies, host), since));
    has_met.then_some(host)
}

/// Drops old news, and news of enemies that are gone. Returns what is left on the blackboard.
fn forget(cx: &mut Context, party: &Party) -> Blackboard {
    let head = party[0];
    let (memory, layer) = (cx.rules(head).memory_seconds, cx.bodies.all[head].position.layer);
    let is_void = |cx: &Context, slot: Slot, sighting: Sighting| {
        // An enemy beyond the leash is none, unless it attacks from there.
        let strikes = |slot: &Slot| cx.store.mobs[*slot].struck.is_some();
        sighting.is_stale(cx.clock, memory)
            || sighting.enemy.body(cx.bodies).is_none_or(|enemy| {
                if sighting.is_chase {
                    return enemy.is_fallen;
                }
                !enemy.stands_on(layer)
                    || !(is_in_leash(cx, slot, enemy.position) || party.iter().any(strikes))
            })
    };
    for &slot in party.iter() {
        let mob = &mut cx.store.mobs[slot];
        mob.struck.take_if(|when| cx.clock.seconds_since(*when) > memory);
        if cx.store.mobs[slot].sighting.is_some_and(|it| is_void(cx, slot, it)) {
            cx.store.mobs[slot].sighting = None;
        }
    }
    let mut board = cx.store.pack_of(head).map(|pack| pack.board).unwrap_or_default();
    board.expire(cx.clock, memory);
    board.sighting.take_if(|sighting| is_void(cx, head, *sighting));
    if board.sighting.is_none() {
        board.command.take_if(|it| matches!(it.conduct, Conduct::Seeking | Conduct::Fleeing));
    }
    board
}

fn enact(cx: &mut Context, party: &Party, resolution: &Resolution) {
    let Resolution { board, own, call, joins } = resolution;
    let head = party[0];
    let call = call.map(|sighting| Call {
        sighting,
        strength: strength::of_party(cx, party, sighting.enemy.slot),
    });
    cx.store.signs[head].is_calling = call.is_some();
    let plans = &mut cx.store.mobs[head].plans;
    plans.call = call;
    if let Some(friend) = *joins {
        plans.joining = Some((EntityRef::to(cx.bodies, friend), cx.clock.stamp));
    }
    let Some(index) = cx.store.mobs[head].pack else {
        return match own[0] {
            Some((Action::Behave(conduct), enemy)) => direct(cx, head, conduct, enemy),
            Some(_) => direct(cx, head, Conduct::Wandering, None),
            None => direct(cx, head, Conduct::Resting, None),
        };
    };
    cx.store.packs[index].board = *board;

    let (order, enemy) = (board.conduct(), board.sighting.map(|sighting| sighting.enemy));
    let dissent = |index: usize| match own[index] {
        Some((Action::Behave(conduct), enemy)) if conduct != order => Some((conduct, enemy)),
        _ => None,
    };
    let members = || party.iter().copied().enumerate();
    // The others would follow a leader who goes its own way, so one who obeys takes over.
    let leader = members().find(|&(index, _)| dissent(index).is_none()).map_or(head, |it| it.1);
    membership::promote(cx, index, leader);
    let others = members().filter(|&(_, slot)| slot != leader);
    for (index, slot) in members().filter(|&(_, slot)| slot == leader).chain(others) {
        let fights = order == Conduct::Seeking && cx.bindings.has_target(slot);
        match dissent(index) {
            Some((conduct, enemy)) => direct(cx, slot, conduct, enemy),
            None if slot == leader || fights => direct(cx, slot, order, enemy),
            None => fall_in(cx, slot),
        }
    }
    for (_, slot) in members().filter(|&(index, _)| matches!(own[index], Some((Action::Leave, _))))
    {
        membership::leave(cx, slot);
    }
}
