//! Who is asked for together: each NPC alone, or those of one kind in one binding or pack.

use std::num::NonZeroU32;
use std::ops::Range;

use npcgrid_guest::MAX_NPCS;

use super::mind::Minds;
use crate::rules::Per;
use crate::slot::Slot;
use crate::world::World;

/// A member that is further than this from the first is asked for apart, which bounds the ground.
const MAX_SPREAD_METRES: f32 = 128.0;
/// Room for an NPC in a glimpse, apart from its memory and what is attached to it.
const USUAL_NPC_BYTES: usize = 256;

/// The NPCs of one glimpse.
#[derive(Debug)]
pub(super) struct Group {
    advisor: usize,
    pub(super) refresh_seconds: f32,
    members: Range<usize>,
}

/// What the members of a group have in common.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Team {
    advisor: usize,
    kind: usize,
    id: Option<NonZeroU32>,
}

#[derive(Debug, Default)]
pub(super) struct Groups {
    /// Every NPC that has an advisor, with teams together. The order seldom changes, so a team that
    /// is too large for one glimpse is cut at the same places each time.
    sorted: Vec<(Team, Slot)>,
    npcs: Vec<Slot>,
    groups: Vec<Group>,
}

impl Groups {
    pub(super) fn enrol(&mut self, npc: Slot) {
        self.sorted.push((Team::default(), npc));
    }

    /// Follows the teams of the last tick's orders. Those that have lost their minds are `released`.
    pub(super) fn update(&mut self, world: &World, minds: &Minds, mut release: impl FnMut(Slot)) {
        self.sorted.retain_mut(|(team, npc)| {
            let Some(mind) = minds.get(*npc) else {
                release(*npc);
                return false;
            };
            let id = match mind.rules.per {
                Per::Npc => None,
                Per::Binding => world.order(*npc).binding,
                Per::Pack => world.order(*npc).pack,
            };
            let kind = world.bodies.marks[*npc].kind.index();
            *team = Team { advisor: mind.rules.index, kind, id };
            true
        });
        self.sorted.sort_unstable();
        // Two reloads between ticks may take an NPC's advisor away and enrol it again.
        self.sorted.dedup();
        self.npcs.clear();
        self.npcs.extend(self.sorted.iter().map(|&(_, npc)| npc));

        self.groups.clear();
        let mut start = 0;
        while let Some(&(team, first)) = self.sorted.get(start) {
            let end =
                start + team.id.map_or(1, |_| size_of_group(world, minds, &self.sorted[start..]));
            let refresh_seconds = minds[first].rules.refresh_seconds;
            self.groups.push(Group { advisor: team.advisor, refresh_seconds, members: start..end });
            start = end;
        }
    }

    pub(super) fn npcs(&self) -> &[Slot] {
        &self.npcs
    }

    pub(super) fn members(&self, group: &Group) -> &[Slot] {
        &self.npcs[group.members.clone()]
    }

    /// Each advisor's index in the rulebook, with its groups.
    pub(super) fn by_advisor(&self) -> impl Iterator<Item = (usize, &[Group])> {
        self.groups
            .chunk_by(|a, b| a.advisor == b.advisor)
            .map(|groups| (groups[0].advisor, groups))
    }
}

/// How many from the start of `rest` share a glimpse. They take at most half of it.
fn size_of_group(world: &World, minds: &Minds, rest: &[(Team, Slot)]) -> usize {
    let (team, first) = rest[0];
    let (head, limits) = (&world.bodies.all[first], minds[first].rules.module.manifest.limits);
    let (floor, mut bytes) = (world.terrain.layer(head.position.layer), 0);
    let members = rest.iter().take(MAX_NPCS).take_while(|&&(its_team, npc)| {
        let body = &world.bodies.all[npc];
        bytes += USUAL_NPC_BYTES + minds[npc].memory.len() + world.attachments.get(npc).len();
        its_team == team
            && body.position.layer == head.position.layer
            && head.position.to(body.position).length() <= MAX_SPREAD_METRES
            && !floor.is_some_and(|floor| floor.are_storeys_apart(head.position, body.position))
            && bytes <= limits.glimpse_bytes as usize / 2
    });
    members.count().max(1)
}
