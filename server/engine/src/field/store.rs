//! What the field keeps for each NPC.

use npcgrid_protocol::Vec2;

use super::Advice;
use super::knowledge::{self, Knowledge};
use crate::columns::Columns;
use crate::intent::Intents;
use crate::rules::{Kind, RuleIndex};
use crate::slot::{Slot, SlotSet};
use crate::world::{Event, Npc, World};

#[derive(Debug, Default)]
pub(crate) struct FieldStore {
    pub(crate) advice: Columns<Advice>,
    pub(crate) states: Vec<FieldState>,
    /// The NPCs that follow another, and so take no advice of their own.
    followers: SlotSet,
    /// Those that have jumped among walls or turned invisible since the last tick, if any have.
    vanished: SlotSet,
    has_vanished: bool,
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
    /// Whether no player could perceive it, so that it may decide less often.
    pub(crate) is_slowed: bool,
    /// Whether something would have drawn or driven it out of its leash.
    pub(crate) is_torn: bool,
    /// The pull of the enemies that it knows of and its field lacks.
    pub(crate) known_pull: Vec2,
    /// The nearest enemy that it sees.
    pub(crate) known_threat: Slot,
    /// Whether it has lost its attacker, or given up on it.
    pub(crate) mutes_attacker: bool,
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
                if world.terrain.layer(world.bodies.all[slot].position.layer).is_some() {
                    self.note_vanished(world, slot);
                }
                let Some(npc) = world.npc_in(slot) else { return };
                self.advice.set(npc, Advice::default());
                self.states[npc].fallback = Slot::NOBODY;
            }
            Event::VisibilityChanged(slot) if world.statuses.of(slot).visibility == 0.0 => {
                self.note_vanished(world, slot);
            }
            Event::RuleMaskChanged(slot) => self.reweigh(world, world.index(slot), None),
            Event::Reloaded { .. } => {
                for npc in 0..world.npcs.len() {
                    self.reweigh(world, npc, None);
                    (self.states[npc].known_pull, self.states[npc].mutes_attacker) =
                        (Vec2::ZERO, false);
                }
            }
            _ => {}
        }
    }

    fn note_vanished(&mut self, world: &World, slot: Slot) {
        self.vanished.cover(world.bodies.slot_count());
        self.vanished.insert(slot);
        self.has_vanished = true;
    }

    /// Near sources are followed wherever they go, so one that has jumped may be behind a wall or a
    /// floor by now. It pulls again once it has been seen again.
    pub(super) fn drop_vanished_sources(&mut self, world: &World, intents: &mut Intents) {
        if !std::mem::take(&mut self.has_vanished) {
            return;
        }
        self.advice.blocks.iter_mut().for_each(|block| block.drop_near(&self.vanished));
        for (npc, state) in self.states.iter_mut().enumerate() {
            if self.vanished.contains(state.fallback) {
                state.fallback = Slot::NOBODY;
                intents.mark_changed(world.npcs.all[npc].slot);
            }
        }
        self.vanished.clear();
    }

    /// Near sources follow new rules and new knowledge at once. The far field must wait for advice.
    fn reweigh(&mut self, world: &World, npc: usize, knowledge: Option<Knowledge>) {
        let Npc { kind, rule_mask, .. } = world.npcs.all[npc];
        let traits = world.rulebook.traits(kind);
        let rule = |source: Slot| match knowledge.is_some_and(|it| it.mutes(source))
            || knowledge::is_left_out(world, traits, source)
        {
            true => RuleIndex::default(),
            false => traits.influences.rule_index(rule_mask, world.bodies.all[source].appearance()),
        };
        self.advice.set(npc, self.advice.get(npc).reweighed(rule));
    }

    /// Holds the field of the NPC at `npc` to what it knows. Returns whether steering must hear of it.
    pub(super) fn heed(
        &mut self,
        world: &World,
        npc: usize,
        knowledge: Knowledge,
        has_news: bool,
    ) -> bool {
        if has_news && self.advice.get(npc).origin.is_some() {
            self.reweigh(world, npc, Some(knowledge));
        }
        let (state, attacker) = (&mut self.states[npc], world.npcs.all[npc].attacker);
        let before = (state.fallback, state.known_pull, state.mutes_attacker);
        state.fallback =
            state.fallback.some().filter(|&it| !knowledge.mutes(it)).unwrap_or_default();
        state.mutes_attacker = attacker.some().is_some_and(|it| knowledge.mutes(it));
        (state.known_pull, state.known_threat) = (knowledge.pull(), knowledge.nearest());
        before != (state.fallback, state.known_pull, state.mutes_attacker)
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

    /// Whether the field of NPCs of the kind `observer` has nothing of the entity in `slot`, which
    /// is of `kind`. To their own kind, a leader and its followers are one source.
    #[inline]
    pub(super) fn is_hidden(&self, world: &World, slot: Slot, kind: Kind, observer: Kind) -> bool {
        kind == observer && self.is_follower(slot)
            || knowledge::is_left_out(world, world.rulebook.traits(observer), slot)
    }
}
