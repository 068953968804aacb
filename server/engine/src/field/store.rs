//! What the field keeps for each NPC.

use super::Advice;
use crate::columns::Columns;
use crate::intent::Intents;
use crate::rules::Kind;
use crate::slot::{Slot, SlotSet};
use crate::world::{Event, Npc, World};

#[derive(Debug, Default)]
pub(crate) struct FieldStore {
    pub(crate) advice: Columns<Advice>,
    pub(crate) states: Vec<FieldState>,
    /// The NPCs that follow another, and so take no advice of their own.
    followers: SlotSet,
    /// Those that have jumped among storeys since the last tick, if any have.
    jumped: SlotSet,
    has_jumps: bool,
}

/// What the last survey found for an NPC.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct FieldState {
    /// Whether anything was in sight.
    pub(crate) needs_advice: bool,
    /// The one source that it follows when it has neither a goal nor advice.
    pub(crate) fallback: Slot,
    /// Whether a player was in range.
    pub(crate) is_watched: bool,
    /// Whether something would have drawn or driven it out of its leash.
    pub(crate) is_torn: bool,
    /// From 0 to 1: how much of its heading comes from advice rather than from the fallback.
    /// Steering fades it.
    pub(crate) trust: f32,
}

impl FieldStore {
    pub(super) fn on_event(&mut self, world: &World, event: Event) {
        match event {
            Event::Rows(change) => {
                change.apply_to_columns(&mut self.advice);
                change.apply_to_rows(&mut self.states);
            }
            Event::Spawned(slot) => {
                let Some(npc) = world.npc_in(slot) else { return };
                self.followers.cover(world.bodies.slot_count());
                let rule_mask = world.npcs.all[npc].rule_mask;
                self.states[npc].needs_advice = world.traits(slot).influences.feels(rule_mask);
            }
            Event::Jumped(slot) => {
                if world.terrain.has_heights() {
                    self.jumped.cover(world.bodies.slot_count());
                    self.jumped.insert(slot);
                    self.has_jumps = true;
                }
                let Some(npc) = world.npc_in(slot) else { return };
                self.advice.set(npc, Advice::default());
                self.states[npc].fallback = Slot::NOBODY;
            }
            Event::RuleMaskChanged(slot) => self.reweigh(world, world.index(slot)),
            Event::Reloaded { .. } => {
                (0..world.npcs.len()).for_each(|npc| self.reweigh(world, npc));
            }
            _ => {}
        }
    }

    /// Near sources are followed as seen from above, so one that has jumped may have a floor over
    /// it by now. It pulls again once it has been seen again.
    pub(super) fn drop_jumped_sources(&mut self, world: &World, intents: &mut Intents) {
        if !std::mem::take(&mut self.has_jumps) {
            return;
        }
        self.advice.blocks.iter_mut().for_each(|block| block.drop_near(&self.jumped));
        for (npc, state) in self.states.iter_mut().enumerate() {
            if self.jumped.contains(state.fallback) {
                state.fallback = Slot::NOBODY;
                intents.mark_changed(world.npcs.all[npc].slot);
            }
        }
        self.jumped.clear();
    }

    /// Near sources follow new rules at once. The far field must wait for advice.
    fn reweigh(&mut self, world: &World, npc: usize) {
        let Npc { kind, rule_mask, .. } = world.npcs.all[npc];
        let influences = &world.rulebook.traits(kind).influences;
        let rule =
            |source: Slot| influences.rule_index(rule_mask, world.bodies.all[source].appearance());
        self.advice.set(npc, self.advice.get(npc).reweighed(rule));
    }

    /// Drops an NPC's advice, and asks for no more, because it follows another.
    pub(crate) fn start_following(&mut self, world: &World, follower: Slot) {
        let npc = world.index(follower);
        self.followers.insert(follower);
        self.advice.set(npc, Advice::default());
        let state = &mut self.states[npc];
        (state.needs_advice, state.fallback, state.is_torn) = (false, Slot::NOBODY, false);
    }

    /// Gives a follower its leader's advice, to go on with until it has its own.
    pub(crate) fn stop_following(&mut self, world: &World, follower: Slot, leader: Slot) {
        let (from, to) = (world.index(leader), world.index(follower));
        self.followers.remove(follower);
        let FieldState { needs_advice, trust, .. } = self.states[from];
        self.states[to] = FieldState { needs_advice, trust, ..self.states[to] };
        if world.npcs.all[to].rule_mask == world.npcs.all[from].rule_mask
            && world.bodies.all[follower].since_tick < world.clock.tick
        {
            self.advice.set(to, self.advice.get(from));
        }
    }

    #[inline]
    pub(super) fn is_follower(&self, slot: Slot) -> bool {
        self.followers.contains(slot)
    }

    /// Whether NPCs of the kind `observer` feel nothing of the entity in `slot`, which is of
    /// `kind`. To their own kind, a leader and its followers are one source.
    #[inline]
    pub(super) fn is_hidden(&self, slot: Slot, kind: Kind, observer: Kind) -> bool {
        kind == observer && self.is_follower(slot)
    }
}
