//! From a mob's conduct to its intent, whose target is its pledge to fight.

use std::num::NonZeroU32;

use super::blackboard::Sighting;
use super::store::{Plans, Sign, Standing};
use super::{Context, leg};
use crate::intent::{Decider, Destination};
use crate::order::Conduct;
use crate::slot::Slot;
use crate::world::EntityRef;

/// Sets a head or a stray to go its own way. Seeking and fleeing need an `enemy`.
pub(super) fn direct(cx: &mut Context, slot: Slot, conduct: Conduct, enemy: Option<EntityRef>) {
    if cx.store.is_follower(slot) {
        let leader = cx.store.head_of(slot);
        cx.store.signs[slot].standing = Standing::Stray;
        cx.store.mobs[slot].plans =
            Plans { heading: cx.store.mobs[leader].plans.heading, ..Plans::default() };
        cx.field.stop_following(cx.world, slot, leader);
    }
    let pace = cx.rules(slot).pace;
    // A pack is always slower than its members can be, or none would ever catch up.
    let is_leader = cx.intent(slot).reason.is_leader;
    let haste = if is_leader { 0.5 * (1.0 + pace) } else { 1.0 };
    let plans = &mut cx.store.mobs[slot].plans;
    let (destination, pace) = match (conduct, enemy, plans.joining) {
        (Conduct::Seeking, Some(target), _) | (Conduct::Wandering, _, Some((target, _))) => {
            plans.leg = None;
            (Destination::Place(cx.bodies.all[target.slot].position, target), haste)
        }
        (Conduct::Fleeing, Some(enemy), _) => (leg::next(cx, slot, Some(enemy.slot), haste), haste),
        (Conduct::Wandering, ..) => (leg::next(cx, slot, None, pace), pace),
        _ => {
            plans.leg = None;
            (Destination::Here, 1.0)
        }
    };
    send(cx, slot, destination, pace);
    behave(cx, slot, conduct, enemy.map_or(Slot::NOBODY, |enemy| enemy.slot));
}

/// Has a member keep formation, and do as its leader does.
pub(super) fn fall_in(cx: &mut Context, slot: Slot) {
    let Some(index) = cx.store.mobs[slot].pack else { return };
    let leader = cx.store.packs[index].leader();
    if !cx.store.is_follower(slot) {
        cx.store.signs[slot] = Sign { standing: Standing::Follower, is_calling: false };
        // It is given its slot later in this tick, since the pack is dirty.
        send(cx, slot, Destination::Here, 1.0);
        cx.store.mark_dirty(index);
        cx.field.start_following(cx.world, slot);
        cx.intents.restart(Decider::Packs, slot);
    }
    let lead = cx.intent(leader);
    behave(cx, slot, lead.reason.conduct.unwrap_or(Conduct::Resting), lead.target);
}

/// A mob is pledged to its enemy for just as long as it seeks it.
pub(super) fn behave(cx: &mut Context, slot: Slot, conduct: Conduct, enemy: Slot) {
    cx.edit_intent(slot, |intent| {
        intent.reason.conduct = Some(conduct);
        intent.target = if conduct == Conduct::Seeking { enemy } else { Slot::NOBODY };
        // Whatever usually draws it to a player must not turn it round now.
        intent.ignores_field = conduct == Conduct::Fleeing;
    });
}

/// Sends a mob somewhere at a share of its top speed.
pub(super) fn send(cx: &mut Context, slot: Slot, destination: Destination, pace: f32) {
    cx.store.mobs[slot].pace = pace;
    let pace = pace * cx.store.mobs[slot].ease;
    cx.edit_intent(slot, |it| (it.destination, it.pace, it.source) = (destination, pace, None));
}

/// Has a leader keep a share of its pace.
pub(super) fn set_ease(cx: &mut Context, slot: Slot, ease: f32) {
    cx.store.mobs[slot].ease = ease;
    let pace = cx.store.mobs[slot].pace * ease;
    cx.edit_intent(slot, |intent| intent.pace = pace);
}

/// Gives a mob a new part in a pack, or none, in which it waits for nobody yet.
pub(super) fn set_role(cx: &mut Context, slot: Slot, pack: Option<NonZeroU32>, is_leader: bool) {
    cx.edit_intent(slot, |it| (it.reason.pack, it.reason.is_leader) = (pack, is_leader));
    set_ease(cx, slot, 1.0);
}

/// Frees those who are pledged to a player that has despawned, fallen or gone to another layer,
/// unless they can follow it over a link.
pub(super) fn drop_lost_enemies(cx: &mut Context) {
    for slot in (0..cx.bodies.slot_count() as u32).map(Slot) {
        let Some(enemy) = cx.intents.target(Decider::Packs, slot).some() else { continue };
        let (body, link) = (&cx.bodies.all[enemy], EntityRef::to(cx.bodies, enemy));
        if body.since_tick == cx.clock.tick && cx.world.can_follow(slot, enemy) {
            let chase = Some(Sighting { is_chase: true, ..Sighting::new(link, cx.clock.stamp) });
            let mob = &mut cx.store.mobs[slot];
            mob.sighting = chase;
            mob.pack.inspect(|&index| cx.store.packs[index].board.sighting = chase);
            cx.alarm(slot);
        }
        let is_chased = |sighting: Sighting| sighting.is_chase && sighting.enemy == link;
        let is_followed = cx.store.mobs[slot].sighting.is_some_and(is_chased) && !body.is_fallen;
        if !is_followed && !body.stands_on(cx.bodies.all[slot].position.layer) {
            cx.edit_intent(slot, |intent| intent.target = Slot::NOBODY);
            cx.alarm(slot);
        }
    }
}
