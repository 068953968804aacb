//! What needs no advice: starting a fight, answering a blow, and making do when advice is stale.

use std::time::Duration;

use npcgrid_protocol::binding::{Strategy, score};

use super::roster::{Fight, Seat};
use super::{Arena, Beat, Clerk};
use crate::cache::prefetch;
use crate::chance::scramble;
use crate::order::State;
use crate::rules::{Fights, Kind, Method, Role};
use crate::steer::{Helm, Leash};
use crate::world::Slot;

/// A binding that the players should have their chance against waits this long for better odds.
const PATIENCE_SECONDS: f32 = 10.0;
/// An NPC that has had no way to its target for so many seconds leaves the fight...
const MOST_BAFFLED: u8 = 5;
/// ...and leaves that player alone for this long.
const SPURNING_SECONDS: f32 = 60.0;

impl Clerk<'_> {
    /// Refines the couplings of the NPCs whose turn it is, and lets each act on what it sees.
    pub(super) fn look_round(&mut self) {
        let clock = self.arena.clock;
        let refining = Beat::new(clock, self.rules.refine);
        let sampling = Beat::new(clock, Duration::from_secs_f32(self.rules.sample_seconds));
        let seconds = Beat::new(clock, Duration::from_secs(1));
        for index in 0..self.npcs.len() {
            self.look_ahead(index, refining);
            let Helm { slot: npc, kind, .. } = self.npcs.helms.get(index);
            let pledge = match self.arena.rulebook.traits(kind).fights {
                Fights::Never => continue,
                Fights::OnSight => Slot::NOBODY,
                Fights::WhenPledged => self.npcs.minds[index].pledge,
            };
            let is_turn = refining.strikes(npc);
            if is_turn {
                self.roster.combatants[npc].threat =
                    Slot(self.sightings.refine(npc.0).unwrap_or(0));
            }
            let combatant = &mut self.roster.combatants[npc];
            if combatant.threat == Slot::NOBODY
                && combatant.target == Slot::NOBODY
                && pledge == Slot::NOBODY
            {
                continue;
            }
            let (bodies, mind) = (&self.arena.bodies.all, &self.npcs.minds[index]);
            let is_lost = |player: Slot| !bodies[player].stands_on(bodies[npc].layer);
            if is_lost(combatant.threat) {
                combatant.threat = Slot::NOBODY;
            }
            let (seat, has_lost_target) = (combatant.seat, is_lost(combatant.target));
            let has_target = combatant.target != Slot::NOBODY;
            let is_home_bound = mind.leash == Leash::Returning;
            let may_give_up = has_target && pledge == Slot::NOBODY && seconds.strikes(npc);
            if is_home_bound
                || !self.is_willing(kind, pledge)
                || (may_give_up && self.gives_up(npc, index))
            {
                if has_target {
                    self.roster.leave(npc);
                }
            } else if let Some(seat) = seat {
                if has_lost_target {
                    self.retarget(npc, seat);
                }
            } else if self.rules.method == Method::Lone {
                if (has_lost_target && (has_target || is_turn)) || sampling.strikes(npc) {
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
        let mind = self.mind(npc);
        mind.leash != Leash::Returning && self.is_willing(mind.kind, mind.pledge)
    }

    fn is_willing(&self, kind: Kind, pledge: Slot) -> bool {
        match self.arena.rulebook.traits(kind).fights {
            Fights::Never => false,
            Fights::OnSight => true,
            Fights::WhenPledged => pledge != Slot::NOBODY,
        }
    }

    /// Whether an NPC could get to `player`, as far as it knows, and within its leash.
    pub(super) fn can_reach(&self, npc: Slot, player: Slot) -> bool {
        let Arena { rulebook, clock, bodies, .. } = self.arena;
        let (mark, (spurned, when)) = (&bodies.marks[npc], self.roster.combatants[npc].spurned);
        let out = || self.npcs.memories[mark.npc as usize].home.to(bodies.all[player].position);
        (spurned != player || clock.seconds_since(when) > SPURNING_SECONDS)
            && rulebook.traits(mark.kind).leash.is_none_or(|leash| out().length() <= leash)
    }

    /// Whether the NPC at `index` has found no way to its target for long enough to give it up.
    fn gives_up(&mut self, npc: Slot, index: usize) -> bool {
        let combatant = &mut self.roster.combatants[npc];
        let is_baffled = self.npcs.order(index).state == State::Unreachable;
        combatant.baffled = if is_baffled { combatant.baffled + 1 } else { 0 };
        if combatant.baffled < MOST_BAFFLED {
            return false;
        }
        (combatant.baffled, combatant.spurned) = (0, (combatant.target, self.arena.clock.stamp));
        true
    }

    /// Fetches what [`look_round`](Self::look_round) will read of the NPCs after `index`.
    #[inline]
    fn look_ahead(&self, index: usize, refining: Beat) {
        let ahead =
            |by| (index + by < self.npcs.len()).then(|| self.npcs.helms.get(index + by).slot);
        if let Some(npc) = ahead(24) {
            prefetch(&self.roster.combatants[npc]);
            if refining.strikes(npc) {
                self.sightings.prefetch(npc.0);
            }
        }
        let Some(npc) = ahead(12) else { return };
        if refining.strikes(npc) {
            self.sightings.prefetch_list(npc.0);
        }
        if let Some(threat) = self.roster.combatants[npc].threat.some() {
            prefetch(&self.npcs.minds[index + 12].leash);
            prefetch(&self.arena.bodies.marks[npc]);
            [npc, threat].into_iter().for_each(|slot| prefetch(&self.arena.bodies.all[slot]));
        }
    }

    /// Goes for the player that it has the best score against, or runs if that is negative.
    fn fight_alone(&mut self, npc: Slot) {
        let players = self.sightings.coupled(npc.0).iter().map(|&player| Slot(player));
        let players = players.filter(|&player| self.can_reach(npc, player));
        let scores = players.map(|player| (self.arena.coupling_score(npc, player), player));
        let (best, target) = scores.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
        self.aim(npc, target);
        // A pack has weighed its odds as a whole.
        self.roster.combatants[npc].is_outmatched =
            best < -self.rules.scores.weak_margin && self.mind(npc).pledge == Slot::NOBODY;
    }

    /// Starts a fight that nobody has. One that somebody has is left to its advice, if that comes.
    fn consider_joining(&mut self, npc: Slot) {
        let Some(player) = self.roster.combatants[npc].threat.some() else { return };
        if !self.can_reach(npc, player) {
            return;
        }
        let Some(seat) = self.roster.holder(player) else {
            let is_resting = self.roster.combatants[player].prevailed.is_some_and(|at| {
                self.rules.is_sporting()
                    && self.arena.clock.seconds_since(at) < self.rules.respite_seconds
            });
            if !is_resting {
                self.found(npc, player);
            }
            return;
        };
        let binding = &self.roster[seat];
        let [ours, theirs] = binding.strengths;
        // With no rollouts, an even score is the best guess at an even chance.
        let target_score = match self.rules.method {
            Method::Score => self.rules.scores.target_score,
            _ if self.rules.is_sporting() => self.rules.difficulty - 0.5,
            _ => f32::INFINITY,
        };
        if self.arena.is_unadvised(&binding.fight)
            && !self.is_sealed(&binding.fight)
            && score(ours, theirs) < target_score
            && self.can_join(npc, seat)
        {
            self.enlist(npc, seat, player);
        }
    }

    fn honour_pledge(&mut self, npc: Slot, player: Slot) {
        let threat = self.roster.combatants[npc].threat;
        let holders = [player, threat].map(|player| self.roster.holder(player.some()?));
        match holders.into_iter().flatten().find(|&seat| self.can_join(npc, seat)) {
            Some(seat) => {
                self.enlist(npc, seat, if holders[0] == Some(seat) { player } else { threat });
                self.roster[seat].has_pledged = true;
            }
            None if threat != Slot::NOBODY => self.found(npc, threat),
            None => {}
        }
    }

    /// A blow begins the fight. An NPC that was standing by defends itself, and a player who was
    /// not reckoned with has the members chosen again.
    pub(super) fn answer_blow(&mut self, victim: Slot, attacker: Slot) {
        let role = |slot: Slot| self.arena.rulebook.traits(self.arena.bodies.marks[slot].kind).role;
        let (npc, player) = match (role(victim), role(attacker)) {
            (Role::Npc, Role::Player) => (victim, attacker),
            (Role::Player, Role::Npc) => (attacker, victim),
            _ => return,
        };
        if self.roster.combatants[npc].seat.is_none()
            && npc == victim
            && self.rules.method != Method::Lone
            && self.is_available(npc)
            && self.can_reach(npc, player)
            && self.sightings.coupled(npc.0).contains(&player.0)
        {
            match self.roster.holder(player).filter(|&seat| self.can_join(npc, seat)) {
                Some(seat) => self.enlist(npc, seat, player),
                None => self.found(npc, player),
            }
        }
        if let Some(seat) = self.roster.combatants[npc].seat {
            self.engage(seat);
            let binding = &mut self.roster[seat];
            binding
                .fight
                .sized_by
                .take_if(|_| npc == victim && !binding.reckoned.contains(&player));
        }
    }

    pub(super) fn engage(&mut self, seat: Seat) {
        let binding = &mut self.roster[seat];
        if !std::mem::replace(&mut binding.fight.is_engaged, true) {
            binding.review_seconds = 0.0;
        }
    }

    fn can_join(&self, npc: Slot, seat: Seat) -> bool {
        let members = &self.roster[seat].members;
        members.len() < self.rules.max_members.into()
            && members.iter().any(|&member| self.arena.are_allied(npc, member))
    }

    fn enlist(&mut self, npc: Slot, seat: Seat, player: Slot) {
        self.roster.join(npc, seat);
        self.aim(npc, player);
        let distance = self.arena.offset(npc, player).length();
        let binding = &mut self.roster[seat];
        binding.strengths[0] += self.arena.armed(npc).strength(self.arena.armed(player), distance);
        binding.review_seconds = 0.0;
    }

    fn found(&mut self, npc: Slot, player: Slot) {
        let seat = self.roster.found(self.new_fight(npc));
        self.enlist(npc, seat, player);
        // At once, so that the next NPC to see these players finds them taken.
        self.review(seat);
    }

    pub(super) fn new_fight(&self, founder: Slot) -> Fight {
        let (clock, bodies) = (self.arena.clock, self.arena.bodies);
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
    pub(super) fn is_bound_to_fight(&self, seat: Seat) -> bool {
        let binding = &self.roster[seat];
        let has_waited = self.arena.clock.seconds_since(binding.fight.began) > PATIENCE_SECONDS;
        binding.has_pledged
            || (self.rules.is_sporting() && (binding.fight.is_engaged || has_waited))
    }

    /// The strategy to follow until the next review.
    pub(super) fn strategy_now(&self, seat: Seat) -> Strategy {
        let binding = &self.roster[seat];
        let (fight, [ours, theirs]) = (&binding.fight, binding.strengths);
        let strategy = if fight.advice.is_some() && !self.arena.is_unadvised(fight) {
            fight.strategy
        } else if score(ours, theirs) < -self.rules.scores.weak_margin {
            if fight.is_engaged { Strategy::Retreat } else { Strategy::Follow }
        } else if fight.is_engaged || self.arena.is_unadvised(fight) {
            Strategy::Attack
        } else {
            Strategy::Follow
        };
        if !strategy.fights() && self.is_bound_to_fight(seat) { Strategy::Attack } else { strategy }
    }
}
