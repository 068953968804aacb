//! From a binding's strategy to the intent of each member on this tick.

use npcgrid_protocol::Vec2;
use npcgrid_protocol::binding::{Situation, Step, Strategy};

use super::store::{BindingStore, Combatant};
use super::{chase, judge};
use crate::intent::{Destination, Intent, Reason, Stop};
use crate::slot::Slot;
use crate::world::{EntityRef, World};

/// A strategy pulls as the usual goal does from ten metres, so influences bend it and no more.
const STRENGTH: f32 = 6.0;
/// A player that outmatches the NPC repels it by half of that from this close, and less beyond.
const SHUNNING_METRES: f32 = 5.0;

/// That of an NPC that has a target.
#[inline]
pub(super) fn of(world: &World, store: &BindingStore, npc: Slot) -> Option<Intent> {
    let it @ Combatant { handle, target, threat, range_metres, wing, is_outmatched, .. } =
        store.combatants[npc];
    let target = target.some()?;
    let threat = threat.some().unwrap_or(target);
    let (to_target, to_threat) = (way_to(world, npc, target), way_to(world, npc, threat));
    let alone = Situation {
        to_target,
        range_metres,
        to_threat,
        to_foes: to_threat,
        sight_metres: world.traits(npc).sight,
        ..Situation::default()
    };
    let step = |situation: Situation, strategy| match it.unseen_since {
        Some(_) if chase::gives_chase(strategy) => Step::Close,
        _ => situation.step(strategy),
    };
    let Some(binding) = handle.map(|handle| &store[handle]) else {
        let strategy = if is_outmatched { Strategy::Retreat } else { Strategy::Attack };
        return Some(of_step(world, step(alone, strategy), target));
    };
    let (spot, strategy) = (world.bodies.spots[npc], binding.fight.strategy);
    let situation = Situation {
        threat_metres: world.armed(threat).arms.reach_metres(),
        to_friends: spot.to(binding.friends),
        to_foes: spot.to(binding.foes),
        to_rally: spot.to(binding.fight.rally),
        wing,
        ..alone
    };
    // Manoeuvres need the team in one place, and open ground between it and the players.
    let step = match binding.is_scattered || it.is_cut_off {
        true => step(alone, if strategy.fights() { Strategy::Attack } else { strategy }),
        false => step(situation, strategy),
    };
    Some(Intent {
        reason: Reason { binding: binding.id, strategy: Some(strategy), ..Reason::default() },
        push: if is_outmatched && threat != target { shun(to_threat) } else { Vec2::ZERO },
        source: Some(judge::source(world, &binding.fight)),
        ..of_step(world, step, target)
    })
}

/// The way to a player as seen from above, as long as the straight line to it is.
#[inline]
fn way_to(world: &World, npc: Slot, player: Slot) -> Vec2 {
    let offset = world.offset(npc, player);
    if world.rise(npc, player) == 0.0 {
        return offset;
    }
    offset.direction().unwrap_or(Vec2::new(1.0, 0.0)) * world.distance(npc, player)
}

#[inline]
pub(super) fn of_step(world: &World, step: Step, target: Slot) -> Intent {
    let destination = match step {
        Step::Wait => Destination::Here,
        Step::Move(way) => Destination::Direction(way),
        Step::Close | Step::Strike => Destination::Place(
            world.bodies.all[target].position,
            EntityRef::to(&world.bodies, target),
        ),
    };
    // Range is by distance alone, so with a wall between it goes on round.
    let stop = if step == Step::Strike { Stop::OnClearLine } else { Stop::OnContact };
    Intent {
        destination,
        stop,
        target,
        strength: Some(STRENGTH),
        is_volatile: true,
        ..Intent::STAY
    }
}

fn shun(to_threat: Vec2) -> Vec2 {
    let distance = to_threat.length().max(SHUNNING_METRES);
    -to_threat * (0.5 * STRENGTH * SHUNNING_METRES / (distance * distance))
}
