//! What its binding asks of an NPC on this tick.

use std::num::NonZeroU32;

use npcgrid_protocol::binding::{Situation, Step, Strategy};
use npcgrid_protocol::{JobId, Vec2};

use super::roster::Fight;
use super::{Arena, Bindings};
use crate::cache::prefetch_at;
use crate::order::Source;
use crate::world::Slot;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Tactic {
    pub(crate) target: Slot,
    pub(crate) step: Step,
    /// The offset to a player that outmatches it and is not its target, or else zero.
    pub(crate) to_shunned: Vec2,
    /// Where its binding's advice came from, unless it fights alone.
    pub(crate) source: Option<(Source, JobId)>,
}

impl Bindings {
    #[inline]
    pub(crate) fn prefetch(&self, npc: Slot) {
        prefetch_at(&self.roster.combatants.0, npc.0 as usize);
    }

    /// The player that an NPC fights, if any.
    #[inline]
    pub(crate) fn target(&self, npc: Slot) -> Option<Slot> {
        self.is_on.then(|| self.roster.combatants[npc].target.some())?
    }

    /// The id and the strategy of an NPC's binding.
    #[inline]
    pub(crate) fn membership(&self, npc: Slot) -> Option<(NonZeroU32, Strategy)> {
        let binding = &self.roster[self.is_on.then(|| self.roster.combatants[npc].seat)??];
        Some((binding.id?, binding.fight.strategy))
    }

    #[inline]
    pub(crate) fn tactic(&self, npc: Slot, arena: Arena) -> Option<Tactic> {
        let (target, combatant) = (self.target(npc)?, &self.roster.combatants[npc]);
        let (spot, threat) = (arena.bodies.spots[npc], combatant.threat.some().unwrap_or(target));
        let (to_target, to_threat) = (arena.offset(npc, target), arena.offset(npc, threat));
        let alone = Situation {
            to_target,
            range_metres: combatant.range_metres,
            to_threat,
            to_foes: to_threat,
            ..Situation::default()
        };
        let Some(seat) = combatant.seat else {
            let step = alone.step(if combatant.is_outmatched {
                Strategy::Retreat
            } else {
                Strategy::Attack
            });
            return Some(Tactic { target, step, to_shunned: Vec2::ZERO, source: None });
        };
        let binding = &self.roster[seat];
        let situation = Situation {
            threat_metres: arena.armed(threat).arms.reach_metres(),
            to_friends: spot.to(binding.friends),
            to_foes: spot.to(binding.foes),
            to_rally: spot.to(binding.fight.rally),
            sight_metres: arena.sight(npc),
            wing: combatant.wing,
            ..alone
        };
        Some(Tactic {
            target,
            step: situation.step(binding.fight.strategy),
            to_shunned: if combatant.is_outmatched && threat != target {
                to_threat
            } else {
                Vec2::ZERO
            },
            source: Some(arena.source(&binding.fight)),
        })
    }
}

impl Arena<'_> {
    pub(super) fn source(self, fight: &Fight) -> (Source, JobId) {
        match fight.advice {
            Some((job, origin, _)) if !self.is_unadvised(fight) => (origin.into(), job),
            _ => (Source::Fallback, JobId::default()),
        }
    }
}
