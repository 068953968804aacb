//! Bindings and couplings, copied for someone to look at.

use npcgrid_protocol::Rect;
use npcgrid_protocol::binding::{Strategy, score};

use crate::order::Source;
use crate::position::{Layer, Position};
use crate::view::View;
use crate::world::Slot;

/// The most members in one list of bindings.
const MAX_MEMBERS: usize = 20_000;

/// A binding.
#[derive(Debug, Clone, PartialEq)]
pub struct Team {
    /// As in its members' orders.
    pub id: u32,
    /// How it fights.
    pub strategy: Strategy,
    /// Its strength over that of its players, less 1.
    pub score: f32,
    /// Where its advice came from.
    pub source: Source,
    /// Whether its fight has begun.
    pub is_engaged: bool,
    /// Whether it was validated on the last tick.
    pub is_fresh: bool,
    /// Its NPCs.
    pub members: Vec<Member>,
    /// The game's ids of its players.
    pub players: Vec<u64>,
}

/// An NPC in a [`Team`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Member {
    /// The game's id.
    pub id: u64,
    /// That of its dot.
    pub key: u32,
    /// Where it is.
    pub position: Position,
    /// The key of its target's dot.
    pub target_key: u32,
    /// Where its target is.
    pub target_position: Position,
}

impl View<'_> {
    /// The bindings with a member in `window`, up to 20,000 members in all.
    pub fn bindings(self, layer: Layer, window: Rect) -> Vec<Team> {
        let (arena, roster) = (self.world.arena(), &self.world.bindings.roster);
        let (bodies, mut room) = (&arena.bodies.all, MAX_MEMBERS);
        let is_shown = |&npc: &Slot| {
            bodies[npc].layer == layer && window.contains(bodies[npc].position.cell())
        };
        let member = |&npc: &Slot| {
            let target = roster.combatants[npc].target;
            let (position, target_position) = (bodies[npc].position, bodies[target].position);
            Member {
                id: bodies[npc].id,
                key: npc.0,
                position,
                target_key: target.0,
                target_position,
            }
        };
        let shown =
            roster.seats().map(|seat| &roster[seat]).filter(|it| it.members.iter().any(is_shown));
        shown
            .map_while(|binding| {
                room = room.checked_sub(binding.members.len())?;
                Some(Team {
                    id: binding.id?.get(),
                    strategy: binding.fight.strategy,
                    score: score(binding.strengths[0], binding.strengths[1]),
                    source: arena.source(&binding.fight).0,
                    is_engaged: binding.fight.is_engaged,
                    is_fresh: arena.clock.seconds_since(binding.reviewed)
                        <= arena.clock.last_dt + 0.001,
                    members: binding.members.iter().map(member).collect(),
                    players: binding.players.iter().map(|&player| bodies[player].id).collect(),
                })
            })
            .collect()
    }

    /// The players that the NPC `id` is coupled with, each with the coupling's score.
    pub fn couplings(self, id: u64) -> Vec<(u64, f32)> {
        let arena = self.world.arena();
        let Some(npc) = arena.bodies.slot_of(id) else { return Vec::new() };
        let players =
            self.world.bindings.sightings.coupled(npc.0).iter().map(|&player| Slot(player));
        players
            .map(|player| (arena.bodies.all[player].id, arena.coupling_score(npc, player)))
            .collect()
    }
}
