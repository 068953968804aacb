//! Whether a party is stronger than its enemy, by the measure that bindings are scored with.

use super::Context;
use super::surroundings::Surroundings;
use crate::slot::Slot;

/// Players this close to the enemy are taken to be on its side.
const COMPANY_METRES: f32 = 15.0;

/// The sum of the members' strengths against `enemy`, without any who have dropped far behind. Like
/// all strengths here it is taken at close quarters, or a pack would change its mind as it came near.
pub(super) fn of_party(cx: &Context, party: &[Slot], enemy: Slot) -> f32 {
    let head = party[0];
    let sight = cx.world.traits(head).sight;
    let range = 2.0 * sight.max(cx.rules(head).formation.reach_metres);
    // A link strings a pack out, and brings it together again.
    let is_on_chase = |member: Slot| cx.store.mobs[member].sighting.is_some_and(|it| it.is_chase);
    let at_hand = party.iter().filter(|&&member| {
        cx.world.distance(head, member) <= range || is_on_chase(member) || is_on_chase(head)
    });
    at_hand.map(|&member| cx.world.armed(member).strength(cx.world.armed(enemy), 0.0)).sum()
}

/// The strength of `party` and of those who call on it, over that of `enemy` and its company.
pub(super) fn odds(cx: &Context, around: &Surroundings, party: &[Slot], enemy: Slot) -> f32 {
    let is_with_enemy = |player: Slot| {
        cx.world.distance(enemy, player) <= COMPANY_METRES
            && !cx.world.is_floor_between(enemy, player)
    };
    let calls = around.calls(cx, party[0]).map(|(_, call)| call);
    let allies = calls.filter(|call| is_with_enemy(call.sighting.enemy.slot));
    let ours = of_party(cx, party, enemy) + allies.map(|call| call.strength).sum::<f32>();

    let company = around.players().filter(|&player| player != enemy && is_with_enemy(player));
    let strength = |player| cx.world.armed(player).strength(cx.world.armed(party[0]), 0.0);
    ours / company.chain([enemy]).map(strength).sum::<f32>().max(f32::MIN_POSITIVE)
}
