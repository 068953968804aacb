//! What needs no advice: starting a fight, answering a blow, and making do when advice is stale.

use std::time::Duration;

use npcgrid_protocol::binding::{Strategy, score};

use super::store::{Fight, Handle};
use super::{Context, chase, judge};
use crate::chance::scramble;
use crate::order::State;
use crate::prefetch::prefetch;
use crate::rules::{Fights, Kind, Method, Role};
use crate::schedule::Stagger;
use crate::slot::Slot;
use crate::world::{Leash, World};

/// A binding that the players should have their chance against waits this long for better odds.
const PATIENCE_SECONDS: f32 = 10.0;
/// An NPC that has had no way to its target for so many seconds leaves the fight...
const MAX_UNREACHABLE_SECONDS: u8 = 5;
/// ...and leaves that player alone for this long.
const ABANDON_SECONDS: f32 = 60.0;

impl Context<'_> {
    /// Refines the couplings of the NPCs whose turn it is, and lets each act on what it sees.
    pub(super) fn look_round(&mut self) {
        let (World { clock, npcs, .. }, has_heights) =
            (self.world, self.world.terrain.has_heights());
        let refining = Stagger::new(clock, self.rules.refine);
        let sampling = Stagger::new(clock, Duration::from_secs_f32(self.rules.sample_seconds));
        let seconds = Stagger::new(clock, Duration::from_secs(1));
        for index in 0..npcs.len() {
            self.look_ahead(index, refining);
            let key = npcs.keys.get(index);
            let (npc, kind) = (key.slot, key.kind);
            let pledge = match self.world.rulebook.traits(kind).fights {
                Fights::Never => continue,
                Fights::OnSight => Slot::NOBODY,
                Fights::WhenPledged => self.pledge(npc),
            };
            let is_turn = refining.is_due(npc);
            if is_turn || (has_heights && !self.store.combatants[npc].has_looked) {
                self.look(npc);
            }
            let combatant = &mut self.store.combatants[npc];
            if combatant.threat == Slot::NOBODY
                && combatant.target == Slot::NOBODY
                && pledge == Slot::NOBODY
            {
                continue;
            }
            let bodies = &self.world.bodies.all;
            let is_lost = |player: Slot| !bodies[player].stands_on(bodies[npc].position.layer);
            if is_lost(combatant.threat) {
                combatant.threat = Slot::NOBODY;
            }
            let (handle, has_lost_target) = (combatant.handle, is_lost(combatant.target));
            let has_target = combatant.target != Slot::NOBODY;
            let has_lost_target =
                has_lost_target && !chase::is_chasing(self.world, self.store, npc);
            let is_home_bound = npcs.all[index].leash == Leash::Returning;
            let may_give_up = has_target && pledge == Slot::NOBODY && seconds.is_due(npc);
            if is_home_bound
                || !self.is_willing(kind, pledge)
                || (may_give_up && self.gives_up(npc, index))
            {
                if has_target {
                    self.store.leave(npc);
                }
            } else if let Some(handle) = handle {
                if has_lost_target {
                    self.retarget(npc, handle);
                }
            } else if self.rules.method == Method::Lone {
                if (has_lost_target && (has_target || is_turn)) || sampling.is_due(npc) {
                    self.fight_alone(npc);
                }
            } else if pledge != Slot::NOBODY {
                self.honour_pledge(npc, pledge);
            } else if is_turn {
                self.consider_joining(npc);
            }
        }
    }

    /// Whether an NPC may be in a binding now.
    pub(super) fn is_available(&self, npc: Slot) -> bool {
        let it = self.world.npc(npc);
        it.leash != Leash::Returning && self.is_willing(it.kind, self.pledge(npc))
    }

    fn is_willing(&self, kind: Kind, pledge: Slot) -> bool {
        match self.world.rulebook.traits(kind).fights {
            Fights::Never => false,
            Fights::OnSight => true,
            Fights::WhenPledged => pledge != Slot::NOBODY,
        }
    }

    /// Whether an NPC could get to `player`, as far as it knows, and within its leash.
    pub(super) fn can_reach(&self, npc: Slot, player: Slot) -> bool {
        let World { rulebook, clock, bodies, .. } = self.world;
        let (mark, (abandoned, when)) = (&bodies.marks[npc], self.store.combatants[npc].abandoned);
        let out = || self.world.npc(npc).metres_from_home(bodies.all[player].position);
        (abandoned != player || clock.seconds_since(when) > ABANDON_SECONDS)
            && rulebook.traits(mark.kind).leash.is_none_or(|leash| out() <= leash)
    }

    /// Whether the NPC at `index` has found no way to its target for long enough to give it up.
    fn gives_up(&mut self, npc: Slot, index: usize) -> bool {
        let combatant = &mut self.store.combatants[npc];
        let is_unreachable = self.world.orders.get(index).state == State::Unreachable;
        combatant.unreachable_seconds =
            if is_unreachable { combatant.unreachable_seconds + 1 } else { 0 };
        if combatant.unreachable_seconds < MAX_UNREACHABLE_SECONDS {
            return false;
        }
        (combatant.unreachable_seconds, combatant.abandoned) =
            (0, (combatant.target, self.world.clock.stamp));
        true
    }

    /// Fetches what [`look_round`](Self::look_round) will read of the NPCs after `index`.
    #[inline]
    fn look_ahead(&self, index: usize, refining: Stagger) {
        let ahead = |by| {
            (index + by < self.world.npcs.len()).then(|| self.world.npcs.keys.get(index + by).slot)
        };
        if let Some(npc) = ahead(24) {
            prefetch(&self.store.combatants[npc]);
            if refining.is_due(npc) {
                self.sightings.prefetch(npc.0);
            }
        }
        let Some(npc) = ahead(12) else { return };
        if refining.is_due(npc) {
            self.sightings.prefetch_list(npc.0);
        }
        if let Some(threat) = self.store.combatants[npc].threat.some() {
            prefetch(&self.world.npcs.all[index + 12].leash);
            prefetch(&self.world.bodies.marks[npc]);
            [npc, threat].into_iter().for_each(|slot| prefetch(&self.world.bodies.all[slot]));
        }
    }

    /// Goes for the player that it has the best score against, or runs if that is negative.
    fn fight_alone(&mut self, npc: Slot) {
        let players = self.sightings.coupled(npc.0).iter().map(|&player| Slot(player));
        let players = players.filter(|&player| self.can_reach(npc, player));
        let scores = players.map(|player| (judge::coupling_score(self.world, npc, player), player));
        let (best, target) = scores.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
        if target == Slot::NOBODY && chase::is_chasing(self.world, self.store, npc) {
            return;
        }
        self.set_target(npc, target);
        // A pack has weighed its odds as a whole.
        self.store.combatants[npc].is_outmatched =
            best < -self.rules.scores.weak_margin && self.pledge(npc) == Slot::NOBODY;
    }

    /// Starts a fight that nobody has. One that somebody has is left to its advice, if that comes.
    fn consider_joining(&mut self, npc: Slot) {
        let Some(player) = self.store.combatants[npc].threat.some() else { return };
        if !self.can_reach(npc, player) {
            return;
        }
        let Some(handle) = self.store.holder(player) else {
            let is_resting = self.store.combatants[player].prevailed.is_some_and(|at| {
                self.rules.is_sporting()
                    && self.world.clock.seconds_since(at) < self.rules.respite_seconds
            });
            if !is_resting {
                self.create(npc, player);
            }
            return;
        };
        let binding = &self.store[handle];
        let [ours, theirs] = binding.strengths;
        // With no rollouts, an even score is the best guess at an even chance.
        let target_score = match self.rules.method {
            Method::Score => self.rules.scores.target_score,
            _ if self.rules.is_sporting() => self.rules.difficulty - 0.5,
            _ => f32::INFINITY,
        };
        if judge::is_unadvised(self.world, &binding.fight)
            && !self.is_sealed(&binding.fight)
            && score(ours, theirs) < target_score
            && self.can_join(npc, handle)
        {
            self.enlist(npc, handle, player);
        }
    }

    fn honour_pledge(&mut self, npc: Slot, player: Slot) {
        let threat = self.store.combatants[npc].threat;
        let holders = [player, threat].map(|player| self.store.holder(player.some()?));
        match holders.into_iter().flatten().find(|&handle| self.can_join(npc, handle)) {
            Some(handle) => {
                self.enlist(npc, handle, if holders[0] == Some(handle) { player } else { threat });
                self.store[handle].has_pledged = true;
            }
            None if threat != Slot::NOBODY => self.create(npc, threat),
            None => {}
        }
    }

    /// A blow begins the fight. An NPC that was standing by defends itself, and a player who was
    /// not sized_against with has the members chosen again.
    pub(super) fn answer_blow(&mut self, victim: Slot, attacker: Slot) {
        let role = |slot: Slot| self.world.traits(slot).role;
        let (npc, player) = match (role(victim), role(attacker)) {
            (Role::Npc, Role::Player) => (victim, attacker),
            (Role::Player, Role::Npc) => (attacker, victim),
            _ => return,
        };
        if self.store.combatants[npc].handle.is_none()
            && npc == victim
            && self.rules.method != Method::Lone
            && self.is_available(npc)
            && self.can_reach(npc, player)
            && self.sightings.coupled(npc.0).contains(&player.0)
        {
            match self.store.holder(player).filter(|&handle| self.can_join(npc, handle)) {
                Some(handle) => self.enlist(npc, handle, player),
                None => self.create(npc, player),
            }
        }
        if let Some(handle) = self.store.combatants[npc].handle {
            self.engage(handle);
            let binding = &mut self.store[handle];
            binding
                .fight
                .sized_by
                .take_if(|_| npc == victim && !binding.sized_against.contains(&player));
        }
    }

    pub(super) fn engage(&mut self, handle: Handle) {
        let binding = &mut self.store[handle];
        if !std::mem::replace(&mut binding.fight.is_engaged, true) {
            binding.review_seconds = 0.0;
        }
    }

    fn can_join(&self, npc: Slot, handle: Handle) -> bool {
        let members = &self.store[handle].members;
        members.len() < self.rules.max_members.into()
            && members.iter().any(|&member| judge::are_allied(self.world, npc, member))
    }

    fn enlist(&mut self, npc: Slot, handle: Handle, player: Slot) {
        self.store.join(npc, handle);
        self.set_target(npc, player);
        let distance = self.world.distance(npc, player);
        let binding = &mut self.store[handle];
        binding.strengths[0] += self.world.armed(npc).strength(self.world.armed(player), distance);
        binding.review_seconds = 0.0;
    }

    fn create(&mut self, npc: Slot, player: Slot) {
        let handle = self.store.create(self.new_fight(npc));
        self.enlist(npc, handle, player);
        // At once, so that the next NPC to see these players finds them taken.
        self.review(handle);
    }

    pub(super) fn new_fight(&self, founder: Slot) -> Fight {
        let (clock, bodies) = (&self.world.clock, &self.world.bodies);
        let luck = [clock.tick, bodies.all[founder].id].into_iter().fold(self.rules.seed, scramble);
        Fight {
            strategy: Strategy::Follow,
            luck: luck as u16,
            began: clock.stamp,
            is_engaged: false,
            sized_by: None,
            rally: bodies.spots[founder],
            rallied_by: None,
            advice: None,
            has_failed: false,
            asked: None,
            awaits: None,
        }
    }

    /// Whether a binding may not put its fight off.
    pub(super) fn is_bound_to_fight(&self, handle: Handle) -> bool {
        let binding = &self.store[handle];
        let has_waited = self.world.clock.seconds_since(binding.fight.began) > PATIENCE_SECONDS;
        binding.has_pledged
            || (self.rules.is_sporting() && (binding.fight.is_engaged || has_waited))
    }

    /// The strategy to follow until the next review.
    pub(super) fn strategy_now(&self, handle: Handle) -> Strategy {
        let binding = &self.store[handle];
        let (fight, [ours, theirs]) = (&binding.fight, binding.strengths);
        let is_advised = fight.advice.is_some() && !judge::is_unadvised(self.world, fight);
        let strategy = if is_advised || binding.is_scattered {
            fight.strategy
        } else if score(ours, theirs) < -self.rules.scores.weak_margin {
            if fight.is_engaged { Strategy::Retreat } else { Strategy::Follow }
        } else if fight.is_engaged || judge::is_unadvised(self.world, fight) {
            Strategy::Attack
        } else {
            Strategy::Follow
        };
        if !strategy.fights() && self.is_bound_to_fight(handle) {
            Strategy::Attack
        } else {
            strategy
        }
    }
}
