//! Sampled updates: every so often a binding is validated, split, and scored again.

use npcgrid_protocol::binding::{Step, Strategy, score};

use super::store::Handle;
use super::{Context, chase, intent, judge};
use crate::chance::scramble;
use crate::intent::Decider;
use crate::slot::Slot;

/// A score that moves by this share between reviews has them come twice as often.
const BRISK_CHANGE: f32 = 0.15;
/// The shortest period between reviews, as a share of the longest.
const LEAST_PERIOD_SHARE: f32 = 0.25;
/// A member turns to a player only if that is this much better a target than its own.
const LOYALTY: f32 = 1.3;

#[derive(Debug, Default)]
pub(super) struct Scratch {
    slots: Vec<Slot>,
    /// Parts that have split off, and await their own review.
    parts: Vec<Handle>,
}

impl Context<'_> {
    /// Drops the players that have fallen or despawned, before their slots can be reused.
    pub(super) fn drop_lost_players(&mut self) {
        let is_alive = |player: &Slot| {
            let body = &self.world.bodies.all[*player];
            body.is_alive() && !body.is_fallen
        };
        for handle in self.store.handles() {
            let binding = &mut self.store[handle];
            binding.players.retain(is_alive);
            binding.sized_against.retain(is_alive);
        }
    }

    pub(super) fn review_those_due(&mut self) {
        let clock = &self.world.clock;
        for handle in self.store.handles() {
            self.store.look_ahead(handle, &self.world.bodies.spots);
            let binding = &mut self.store[handle];
            if binding.id.is_none() {
                continue;
            }
            if clock.has_waited(binding.reviewed, binding.review_seconds) {
                self.review(handle);
            } else {
                binding.friends =
                    judge::centre(self.world, &binding.members).unwrap_or(binding.friends);
                binding.foes = judge::centre(self.world, &binding.players).unwrap_or(binding.foes);
            }
        }
    }

    /// Leaves a binding, and each part that splits off it, either valid or released: its members
    /// are allied through each other, its players are just those that they see or chase, and every member
    /// has one of them as its target.
    pub(super) fn review(&mut self, handle: Handle) {
        self.scratch.parts.push(handle);
        while let Some(handle) = self.scratch.parts.pop() {
            while self.split(handle) {}
            self.gather_players(handle);
            if self.store[handle].players.is_empty() {
                self.store.release(handle);
                continue;
            }
            for place in 0..self.store[handle].members.len() {
                self.check_target(self.store[handle].members[place], handle);
            }
            self.rescore(handle);
        }
    }

    /// Parts the members that are allied with the first from the rest, and moves the fewer to a
    /// new binding. Returns whether there were any.
    fn split(&mut self, handle: Handle) -> bool {
        let mut members = std::mem::take(&mut self.store[handle].members);
        let (mut reached, mut next) = (members.len().min(1), 0);
        while next < reached && reached < members.len() {
            let rest = reached..members.len();
            for place in rest {
                if chase::are_together(self.world, self.store, members[next], members[place]) {
                    members.swap(place, reached);
                    reached += 1;
                }
            }
            next += 1;
        }
        self.store[handle].members = members;
        let members = &mut self.store[handle].members;
        if reached == members.len() {
            return false;
        }
        if 2 * reached < members.len() {
            members.rotate_left(reached);
            reached = members.len() - reached;
        }
        let part = self.store.create(self.store[handle].fight);
        while self.store[handle].members.len() > reached {
            let member = self.store[handle].members.pop().expect("it has more than it keeps");
            self.store.list(member, part);
        }
        self.scratch.slots.clone_from(&self.store[handle].sized_against);
        self.store[part].sized_against.extend(&self.scratch.slots);
        self.scratch.parts.push(part);
        true
    }

    fn gather_players(&mut self, handle: Handle) {
        let mut players = std::mem::take(&mut self.store[handle].players);
        if self.store[handle].members.is_empty() && self.store[handle].fight.is_engaged {
            for &player in &players {
                self.store.combatants[player].prevailed = Some(self.world.clock.stamp);
            }
        }
        players.clear();
        self.store.begin_visits();
        for place in 0..self.store[handle].members.len() {
            let npc = self.store[handle].members[place];
            let chased = chase::is_chasing(self.world, self.store, npc)
                .then(|| self.store.combatants[npc].target.0);
            for player in self.sightings.coupled(npc.0).iter().copied().chain(chased) {
                if self.store.visit(Slot(player)) {
                    players.push(Slot(player));
                    self.store.combatants[Slot(player)].handle = Some(handle);
                }
            }
        }
        players.sort_unstable();
        self.store[handle].players = players;
    }

    /// A target lasts while any member sees it. One that is out of range may give way to a better.
    fn check_target(&mut self, npc: Slot, handle: Handle) {
        let (combatant, players) = (self.store.combatants[npc], &self.store[handle].players);
        if players.binary_search(&combatant.target).is_err() {
            return self.retarget(npc, handle);
        }
        let mut target = combatant.target;
        if combatant.threat != Slot::NOBODY
            && self.store[handle].fight.strategy.fights()
            && (self.world.distance(npc, target) > combatant.range_metres
                || combatant.unseen_since.is_some())
            && let Some((appeal, best)) = judge::best_target(self.world, npc, players)
            && appeal
                > LOYALTY
                    * combatant
                        .unseen_since
                        .map_or_else(|| judge::appeal(self.world, npc, target), |_| 0.0)
        {
            target = best;
        }
        self.set_target(npc, target);
    }

    /// Gives a member the best of its binding's players. If there is none, the binding is reviewed.
    pub(super) fn retarget(&mut self, npc: Slot, handle: Handle) {
        let best = judge::best_target(self.world, npc, &self.store[handle].players);
        if best.is_none() && self.join_chase(npc, handle) {
            return;
        }
        self.set_target(npc, best.map_or(Slot::NOBODY, |(_, player)| player));
        if best.is_none() {
            self.store[handle].review_seconds = 0.0;
        }
    }

    pub(super) fn set_target(&mut self, npc: Slot, target: Slot) {
        let (world, combatant) = (self.world, &mut self.store.combatants[npc]);
        let before = std::mem::replace(&mut combatant.target, target);
        if target != before {
            let layer = |slot: Slot| world.bodies.all[slot].position.layer;
            let is_unseen = target != Slot::NOBODY
                && (world.is_floor_between(npc, target)
                    || !world.terrain.links().is_empty() && layer(npc) != layer(target));
            // A change of target does not make a chase last longer.
            combatant.unseen_since =
                is_unseen.then(|| combatant.unseen_since.unwrap_or(world.clock.stamp));
        }
        if target != Slot::NOBODY {
            if before == Slot::NOBODY {
                // It has an intent from now on, which is made anew before each steering pass.
                self.fighters.insert(npc);
                self.intents.set(
                    Decider::Bindings,
                    npc,
                    Some(intent::of_step(world, Step::Close, target)),
                );
            }
            let choice = world.armed(npc).choose(world.armed(target), world.distance(npc, target));
            combatant.range_metres = choice.range_metres;
        }
    }

    /// Works out the score and all that follows from it.
    fn rescore(&mut self, handle: Handle) {
        let (world, binding) = (self.world, &self.store[handle]);
        let friends = judge::centre(world, &binding.members).unwrap_or(binding.friends);
        let foes = judge::centre(world, &binding.players).unwrap_or(binding.foes);
        let manoeuvres = matches!(binding.fight.strategy, Strategy::Approach | Strategy::Besiege);
        let (mut strengths, mut is_engaged, mut has_pledged) = ([0.0; 2], false, false);
        for place in 0..binding.members.len() {
            let npc = self.store[handle].members[place];
            has_pledged |= self.pledge(npc) != Slot::NOBODY;
            let combatant = &mut self.store.combatants[npc];
            let distance = world.distance(npc, combatant.target);
            strengths[0] += world.armed(npc).strength(world.armed(combatant.target), distance);
            is_engaged |= distance <= combatant.range_metres && combatant.unseen_since.is_none();
            combatant.is_cut_off = manoeuvres && chase::is_cut_off(world, npc, combatant.target);
            combatant.is_outmatched = combatant.threat != Slot::NOBODY
                && judge::coupling_score(world, npc, combatant.threat)
                    < -self.rules.scores.weak_margin;
        }
        let binding = &self.store[handle];
        for &player in &binding.players {
            let distances =
                binding.members.iter().map(|&npc| (world.distance_squared(player, npc), npc));
            let (squared, nearest) =
                distances.reduce(|a, b| if b.0 < a.0 { b } else { a }).unwrap_or_default();
            strengths[1] += world.armed(player).strength(world.armed(nearest), squared.sqrt());
        }

        let is_scattered = self.is_scattered(handle);
        let (longest, binding) = (self.rules.sample_seconds, &mut self.store[handle]);
        let strengths = if is_scattered { binding.strengths } else { strengths };
        let odds = |[ours, theirs]: [f32; 2]| score(ours, theirs) + 1.0;
        let is_brisk =
            (odds(strengths) - odds(binding.strengths)).abs() > BRISK_CHANGE * odds(strengths);
        let period = binding.review_seconds * if is_brisk { 0.5 } else { 2.0 };
        // Bindings that began together drift apart.
        let jitter = 1.0 - (scramble(world.clock.tick, handle.0.into()) % 256) as f32 / 1024.0;
        binding.review_seconds = period.clamp(LEAST_PERIOD_SHARE * longest, longest) * jitter;
        (binding.reviewed, binding.strengths, binding.has_pledged) =
            (world.clock.stamp, strengths, has_pledged);
        (binding.friends, binding.foes, binding.is_scattered) = (friends, foes, is_scattered);
        binding.fight.is_engaged |= is_engaged;
        self.store[handle].fight.strategy = self.strategy_now(handle);
    }

    /// Gives each member its place in the line as it stands, for a siege.
    pub(super) fn assign_wings(&mut self, handle: Handle) {
        let (spots, binding) = (&self.world.bodies.spots, &self.store[handle]);
        let (foes, axis) = (binding.foes, binding.foes.to(binding.fight.rally));
        let across = |npc: &Slot| axis.cross(foes.to(spots[*npc]));
        let line = &mut self.scratch.slots;
        line.clone_from(&binding.members);
        line.sort_unstable_by(|a, b| across(a).total_cmp(&across(b)).then(a.cmp(b)));
        for (place, &npc) in line.iter().enumerate() {
            self.store.combatants[npc].wing = (2 * place + 1) as f32 / line.len() as f32 - 1.0;
        }
    }
}
