//! The pulls on one subject alone.

use npcgrid_protocol::field::{FalloffRecord, Personal, Place};

use super::survey::Subject;
use crate::world::{NpcGoal, World};

/// The goal and the attacker, for the plain polynomial. A goal that is reached by a route is left
/// to the tick, as the polynomial knows nothing of corners.
pub(super) fn personal_pulls(world: &World, subject: &Subject, index: u8) -> [Option<Personal>; 2] {
    let World { rulebook, bodies, npcs, .. } = world;
    let (npc, body) = (&npcs.all[subject.npc as usize], &bodies.all[subject.slot]);
    let traits = rulebook.traits(body.kind);
    let pull = |position, falloff| {
        let place = Place::new(subject.place + body.position.to(position).at_most(traits.sight));
        Personal { subject: index, place, falloff: FalloffRecord::from(falloff) }
    };
    let attacker = npc.attacker_falloff(traits, bodies);
    let goal = match npc.goal {
        NpcGoal::Point(point) => Some((point, None)),
        NpcGoal::Entity(slot) if slot != npc.attacker || attacker.is_none() => {
            let goal = &bodies.all[slot];
            goal.is_alive().then_some((goal.position, Some(goal.appearance())))
        }
        _ => None,
    };
    let goal = goal.filter(|_| !npc.is_obstructed);
    [
        goal.map(|(position, appearance)| {
            pull(position, traits.influences.goal_falloff(npc.rule_mask, appearance))
        }),
        attacker.map(|falloff| pull(bodies.all[npc.attacker].position, falloff)),
    ]
}
