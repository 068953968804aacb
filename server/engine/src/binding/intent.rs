//! From a binding's strategy to the intent of each member on this tick.

use npcgrid_protocol::Vec2;
use npcgrid_protocol::binding::{Situation, Step, Strategy};

use super::judge;
use super::store::{BindingStore, Combatant};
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
    let Combatant { handle, target, threat, range_metres, wing, is_outmatched, .. } =
        store.combatants[npc];
    let target = target.some()?;
    let threat = threat.some().unwrap_or(target);
    let (to_target, to_threat) = (world.offset(npc, target), world.offset(npc, threat));
    let alone = Situation {
        to_target,
        range_metres,
        to_threat,
        to_foes: to_threat,
        ..Situation::default()
    };
    let Some(binding) = handle.map(|handle| &store[handle]) else {
        let strategy = if is_outmatched { Strategy::Retreat } else { Strategy::Attack };
        return Some(of_step(world, alone.step(strategy), target));
    };
    let (spot, strategy) = (world.bodies.spots[npc], binding.fight.strategy);
    let situation = Situation {
        threat_metres: world.armed(threat).arms.reach_metres(),
        to_friends: spot.to(binding.friends),
        to_foes: spot.to(binding.foes),
        to_rally: spot.to(binding.fight.rally),
        sight_metres: world.traits(npc).sight,
        wing,
        ..alone
    };
    Some(Intent {
        reason: Reason { binding: binding.id, strategy: Some(strategy), ..Reason::default() },
        push: if is_outmatched && threat != target { shun(to_threat) } else { Vec2::ZERO },
        source: Some(judge::source(world, &binding.fight)),
        ..of_step(world, situation.step(strategy), target)
    })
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
