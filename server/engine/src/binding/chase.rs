//! Fights among storeys and links: whom an NPC sees there, and going after a target that it has
//! lost sight of.

use npcgrid_protocol::binding::Strategy;

use super::store::{BindingStore, Handle};
use super::{Context, judge};
use crate::slot::Slot;
use crate::terrain::{CostMap, Walls};
use crate::world::{CHASE_SECONDS, World};

/// Whether those who follow `strategy` go after a target that they cannot see.
pub(super) fn gives_chase(strategy: Strategy) -> bool {
    !matches!(strategy, Strategy::Retreat | Strategy::Allure)
}

/// Whether an NPC keeps its target although a floor or a link has come between them.
#[inline]
pub(super) fn is_chasing(world: &World, store: &BindingStore, npc: Slot) -> bool {
    let it = &store.combatants[npc];
    it.unseen_since.is_some_and(|since| {
        let target = &world.bodies.all[it.target];
        world.clock.seconds_since(since) < CHASE_SECONDS
            && target.is_alive()
            && !target.is_fallen
            && it.handle.map_or(!it.is_outmatched, |it| gives_chase(store[it].fight.strategy))
    })
}

/// Whether two members belong together. Those who share a chase do, however it strings them out.
#[inline]
pub(super) fn are_together(world: &World, store: &BindingStore, one: Slot, other: Slot) -> bool {
    (is_chasing(world, store, one) || is_chasing(world, store, other))
        && store.combatants[one].target == store.combatants[other].target
        || judge::are_allied(world, one, other)
}

/// Whether a cliff, a moat or dear ground lies on the straight way to a target.
pub(super) fn is_cut_off(world: &World, npc: Slot, target: Slot) -> bool {
    let [here, there] = [npc, target].map(|slot| world.bodies.all[slot].position);
    let floor = world.terrain.layer(here.layer).filter(|floor| !floor.is_plain());
    floor.filter(|_| here.layer == there.layer).is_some_and(|floor| {
        let filter = world.filter(npc);
        let dear = CostMap::new(floor, filter).map(|costs| costs.dearer_than_at(here));
        Walls::round(floor, here, world.traits(npc).radius, filter.closed).is_some_and(|walls| {
            let line = here.to(there).at_most(world.traits(npc).sight);
            !walls.shunning(dear.unwrap_or_default()).leads_to(line)
        })
    })
}

impl Context<'_> {
    /// Brings an NPC's couplings up to date, and with them its threat and its chase.
    #[inline]
    pub(super) fn look(&mut self, npc: Slot) {
        let (world, it) = (self.world, &mut self.store.combatants[npc]);
        let (mut threat, has_heights) = (self.sightings.refine(npc.0), world.terrain.has_heights());
        if has_heights && threat.is_some() {
            let sight = world.traits(npc).sight;
            threat = self.sightings.sift(npc.0, |player| {
                let squared = world.distance_squared(npc, Slot(player));
                (squared <= sight * sight && !world.is_floor_between(npc, Slot(player)))
                    .then_some(squared)
            });
        }
        (it.threat, it.has_looked) = (Slot(threat.unwrap_or(0)), true);
        if it.target == Slot::NOBODY || !(has_heights || it.unseen_since.is_some()) {
            return;
        }
        if self.sightings.coupled(npc.0).contains(&it.target.0) {
            it.unseen_since = None;
        } else if it.unseen_since.is_none() && world.is_floor_between(npc, it.target) {
            it.unseen_since = Some(world.clock.stamp);
        }
    }

    /// Begins a chase wherever a link has just parted an NPC from its target. A target that has
    /// jumped in any other way has got away.
    pub(super) fn follow_jumps(&mut self) {
        let (world, now) = (self.world, self.world.clock.stamp);
        let has_jumped = |slot: Slot| world.bodies.all[slot].since_tick == world.clock.tick;
        self.fighters.retain(|npc| {
            let it = &mut self.store.combatants[npc];
            if it.target == Slot::NOBODY || !(has_jumped(npc) || has_jumped(it.target)) {
                return true;
            }
            let follows = world.npc(npc).crossing().is_some()
                || has_jumped(it.target) && world.can_follow(npc, it.target);
            it.unseen_since = Some(if follows { now } else { now.earlier_by(CHASE_SECONDS) });
            it.has_looked = false;
            if let Some(handle) = it.handle {
                self.store[handle].review_seconds = 0.0;
            }
            true
        });
    }

    /// Has a member go along with one that is on a chase. Returns whether there is one.
    pub(super) fn join_chase(&mut self, npc: Slot, handle: Handle) -> bool {
        let mut members = self.store[handle].members.iter().copied();
        let Some(other) = members.find(|&it| is_chasing(self.world, self.store, it)) else {
            return false;
        };
        let other = self.store.combatants[other];
        self.set_target(npc, other.target);
        self.store.combatants[npc].unseen_since = other.unseen_since;
        true
    }

    /// Whether a chase has left a member so far from its target that the odds mean nothing.
    pub(super) fn is_scattered(&self, handle: Handle) -> bool {
        self.store[handle].members.iter().any(|&npc| {
            is_chasing(self.world, self.store, npc)
                && self.world.distance(npc, self.store.combatants[npc].target)
                    > self.world.traits(npc).sight
        })
    }
}
