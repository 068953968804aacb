//! The fallback for an NPC that has no goal: the one source that pulls hardest, players first.

use npcgrid_protocol::Cell;
use npcgrid_protocol::tile::line_of_sight;

use super::survey::{Subject, Survey};
use crate::world::{Region, Slot, World};

/// How many sources are tried on one refresh, so that losing every worker costs the tick little.
/// The best so far is kept, and each refresh tries others.
const SOURCES_TRIED: usize = 16;

pub(super) fn choose(world: &World, region: &Region, survey: &Survey, subject: &Subject) -> Slot {
    let (body, mind) = (&world.bodies.all[subject.slot], &world.npcs.minds[subject.npc as usize]);
    let traits = world.rulebook.traits(body.kind);
    let (floor, origin) = (world.terrain.layer(region.layer), region.tile.origin());
    let strongest = |candidates: &mut dyn Iterator<Item = Slot>| {
        let mut best = (0.0, Slot::NOBODY);
        for slot in candidates.filter(|&slot| slot != subject.slot) {
            let source = &world.bodies.all[slot];
            let offset = body.position.to(source.position);
            if !source.is_alive() || source.layer != body.layer || offset.length() > traits.sight {
                continue;
            }
            let law = traits.influences.law(mind.mood, source.looks());
            let strength = world.rulebook.pull(law, offset).length_squared();
            let in_view = || {
                floor.is_none_or(|floor| {
                    let is_solid = |cell: Cell| floor.is_solid(origin.shifted(cell.x, cell.y));
                    line_of_sight(subject.place, subject.place + offset, is_solid)
                })
            };
            if strength > best.0 && in_view() {
                best = (strength, slot);
            }
        }
        best.1.some()
    };

    let stride = survey.sources.len().div_ceil(SOURCES_TRIED).max(1);
    let first = (world.clock.tick.wrapping_mul(0x9e37_79b9) >> 16) as usize % stride;
    let sample = survey.sources.iter().skip(first).step_by(stride).map(|source| source.slot);
    strongest(&mut survey.players.iter().copied())
        .or_else(|| strongest(&mut mind.instinct.some().into_iter().chain(sample)))
        .unwrap_or(Slot::NOBODY)
}
