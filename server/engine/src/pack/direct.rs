//! From a mob's conduct to the task that steering carries out, and to its pledge to fight.

use npcgrid_protocol::Vec2;

use super::roster::{Plans, Sign, Standing};
use super::{Link, Station, Task, alarm, leg};
use crate::field::Advice;
use crate::order::{Conduct, Source};
use crate::world::{Slot, World};

/// Sets a head or a stray to go its own way. Seeking and fleeing need an `enemy`.
pub(super) fn direct(world: &mut World, slot: Slot, conduct: Conduct, enemy: Option<Link>) {
    let roster = &mut world.packs.roster;
    if roster.is_follower(slot) {
        let leader = roster.head_of(slot);
        roster.signs[slot].standing = Standing::Stray;
        roster.mobs[slot].plans =
            Plans { heading: roster.mobs[leader].plans.heading, ..Plans::default() };
        world.share_advice(leader, slot);
    }
    let (roster, pace) = (&world.packs.roster, world.pack_rules(slot).pace);
    // A pack is always slower than its members can be, or none would ever catch up.
    let is_leader = roster.duties[slot.0 as usize].is_leader;
    let haste = if is_leader { 0.5 * (1.0 + pace) } else { 1.0 };
    let chase = |world: &World, quarry: Link| {
        let goal = world.bodies.all[quarry.slot].position;
        Task::Go { goal, quarry: Some(quarry), pace: haste }
    };
    let task = match (conduct, enemy, roster.mobs[slot].plans.courting) {
        (Conduct::Seeking, Some(enemy), _) => chase(world, enemy),
        (Conduct::Wandering, _, Some((friend, _))) => chase(world, friend),
        (Conduct::Fleeing, Some(enemy), _) => leg::task(world, slot, Some(enemy.slot), haste),
        (Conduct::Wandering, ..) => leg::task(world, slot, None, pace),
        _ => Task::Rest,
    };
    if matches!(task, Task::Rest | Task::Go { quarry: Some(_), .. }) {
        world.packs.roster.mobs[slot].plans.leg = None;
    }
    world.packs.roster.edit_duty(slot, |duty| duty.task = task);
    behave(world, slot, conduct, enemy.map_or(Slot::NOBODY, |enemy| enemy.slot));
}

/// Has a member keep formation, and do as its leader does.
pub(super) fn fall_in(world: &mut World, slot: Slot) {
    let roster = &mut world.packs.roster;
    let Some(index) = roster.mobs[slot].pack else { return };
    let leader = roster.packs[index as usize].leader();
    if !roster.is_follower(slot) {
        let (spot, since, velocity) = (world.bodies.spots[slot], world.clock.stamp, Vec2::ZERO);
        roster.signs[slot] = Sign { standing: Standing::Follower, is_calling: false };
        let station = Station { place: spot, aim: spot, velocity, since, leader: Slot::NOBODY };
        roster.edit_duty(slot, |duty| duty.task = Task::Keep(station, Source::Local));
        roster.shake(index);
        let npc = world.bodies.marks[slot].npc as usize;
        world.npcs.advice.set(npc, Advice::default());
        let mind = &mut world.npcs.minds[npc];
        (mind.needs_advice, mind.instinct, mind.is_torn) = (false, Slot::NOBODY, false);
        super::restart(world, slot);
    }
    let conduct = world.packs.roster.duties[leader.0 as usize].conduct.unwrap_or(Conduct::Resting);
    let enemy = if conduct == Conduct::Seeking { world.mind(leader).pledge } else { Slot::NOBODY };
    behave(world, slot, conduct, enemy);
}

/// A mob is pledged to its enemy for just as long as it seeks it.
fn behave(world: &mut World, slot: Slot, conduct: Conduct, enemy: Slot) {
    let enemy = if conduct == Conduct::Seeking { enemy } else { Slot::NOBODY };
    world.packs.roster.edit_duty(slot, |duty| (duty.conduct, duty.enemy) = (Some(conduct), enemy));
    world.mind_mut(slot).pledge = enemy;
}

/// Frees those who are pledged to a player that has despawned, fallen or gone to another layer.
pub(super) fn drop_void_pledges(world: &mut World) {
    for npc in 0..world.npcs.len() {
        let mind = &mut world.npcs.minds[npc];
        let Some(player) = mind.pledge.some().map(|player| &world.bodies.all[player]) else {
            continue;
        };
        let slot = mind.slot;
        if !player.stands_on(world.bodies.all[slot].layer) {
            mind.pledge = Slot::NOBODY;
            world.packs.roster.edit_duty(slot, |duty| duty.enemy = Slot::NOBODY);
            alarm(world, slot);
        }
    }
}
