//! How a fight stands: who is allied, who is stronger, whom to attack, and whether advice holds.

use npcgrid_protocol::binding::score;
use npcgrid_protocol::{JobId, Vec2};

use super::store::Fight;
use crate::order::Source;
use crate::position::Spot;
use crate::rules::Mode;
use crate::slot::Slot;
use crate::world::World;

/// Whether either of two NPCs has the other within sight, with no floor between.
#[inline]
pub(super) fn are_allied(world: &World, one: Slot, other: Slot) -> bool {
    let sight = world.traits(one).sight.max(world.traits(other).sight);
    world.distance_squared(one, other) <= sight * sight && !world.is_floor_between(one, other)
}

/// The score of the coupling of an NPC with a player.
#[inline]
pub(super) fn coupling_score(world: &World, npc: Slot, player: Slot) -> f32 {
    let (ours, theirs, distance) =
        (world.armed(npc), world.armed(player), world.distance(npc, player));
    score(ours.strength(theirs, distance), theirs.strength(ours, distance))
}

/// Whether a fight goes on under the local rule, because its advice has failed or is stale.
pub(super) fn is_unadvised(world: &World, fight: &Fight) -> bool {
    let since = fight.advice.map_or(fight.began, |(.., taken)| taken);
    let navigation = world.rulebook.navigation;
    let most_seconds = navigation.max_age_seconds + world.rulebook.bindings.refresh_seconds;
    navigation.mode == Mode::Classic
        || (fight.has_failed && fight.advice.is_none())
        || world.clock.seconds_since(since) > most_seconds
}

/// Where its advice came from, and in which job.
pub(super) fn source(world: &World, fight: &Fight) -> (Source, JobId) {
    match fight.advice {
        Some((job, origin, _)) if !is_unadvised(world, fight) => (Source::of(origin), job),
        _ => (Source::Fallback, JobId::default()),
    }
}

#[inline]
pub(super) fn centre(world: &World, slots: &[Slot]) -> Option<Spot> {
    let first = world.bodies.spots[*slots.first()?];
    let sum = slots.iter().fold(Vec2::ZERO, |sum, &slot| sum + first.to(world.bodies.spots[slot]));
    Some(first.moved(sum * (slots.len() as f32).recip()))
}

/// The share of a player's health that an NPC would take in a second. Members that all go by
/// it finish off the wounded together.
#[inline]
pub(super) fn appeal(world: &World, npc: Slot, player: Slot) -> f32 {
    let (armed, distance) = (world.armed(player), world.distance(npc, player));
    let choice = world.armed(npc).choose(armed, distance);
    let in_range = if distance <= choice.range_metres { 2.0 } else { 1.0 };
    in_range * choice.worth / armed.health.max(f32::EPSILON)
}

pub(super) fn best_target(world: &World, npc: Slot, players: &[Slot]) -> Option<(f32, Slot)> {
    let layer = world.bodies.all[npc].position.layer;
    let players =
        players.iter().filter(|&&player| world.bodies.all[player].position.layer == layer);
    let appeals = players.map(|&player| (appeal(world, npc, player), player));
    // One that is behind a floor is chosen only for want of another.
    let appeals = appeals.map(|(appeal, player)| match world.is_floor_between(npc, player) {
        true => (-1.0, player),
        false => (appeal, player),
    });
    appeals.reduce(|a, b| if b.0 > a.0 { b } else { a })
}
