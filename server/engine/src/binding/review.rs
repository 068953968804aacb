//! Sampled updates: every so often a binding is validated, split, and scored again.

use npcgrid_protocol::binding::{Strategy, score};

use super::store::{Combatant, Handle};
use super::{Context, judge};
use crate::chance::scramble;
use crate::rules::Role;
use crate::senses::{Report, Senses, can_hit};
use crate::slot::Slot;

/// A score that moves by this share between reviews has them come twice as often.
const BRISK_CHANGE: f32 = 0.15;
/// The shortest period between reviews, as a share of the longest.
const LEAST_PERIOD_SHARE: f32 = 0.25;
/// A tick reviews so many pairs of a member and an enemy, for each entity and at least. Only a
/// melee of thousands, in which all is upset at once, has to wait.
const PAIRS_PER_ENTITY: usize = 32;
const LEAST_PAIRS: usize = 150_000;

#[derive(Debug, Default)]
pub(super) struct Scratch {
    pub(super) slots: Vec<Slot>,
    /// Bindings, each after the number of its encounter.
    pub(super) encounters: Vec<(u64, Handle)>,
    /// Parts that have split off, and await their own review.
    parts: Vec<Handle>,
    /// The pairs that this tick has reviewed, and the first binding that the last had no time for.
    pairs: usize,
    postponed: Option<Handle>,
}

impl Context<'_> {
    /// Drops the enemies that have fallen or despawned, before their slots can be reused.
    pub(super) fn drop_lost_enemies(&mut self) {
        let is_alive = |enemy: &Slot| {
            let body = &self.world.bodies.all[*enemy];
            body.is_alive() && !body.is_fallen
        };
        for handle in self.store.handles() {
            let binding = &mut self.store[handle];
            binding.enemies.retain(is_alive);
            binding.sized_against.retain(is_alive);
        }
    }

    pub(super) fn review_those_due(&mut self) {
        let (clock, first) = (&self.world.clock, self.scratch.postponed.take());
        let budget = LEAST_PAIRS.max(PAIRS_PER_ENTITY * self.world.bodies.len());
        self.scratch.pairs = 0;
        for handle in self.store.handles() {
            self.store.look_ahead(handle, &self.world.bodies.spots);
            let binding = &mut self.store[handle];
            if binding.id.is_none() {
                continue;
            }
            let is_due = clock.has_waited(binding.reviewed, binding.review_seconds)
                && first.is_none_or(|first| handle.0 >= first.0);
            if is_due && self.scratch.pairs < budget {
                self.review(handle);
            } else {
                self.scratch.postponed = self.scratch.postponed.or(is_due.then_some(handle));
                binding.friends =
                    judge::centre(self.world, &binding.members).unwrap_or(binding.friends);
                binding.foes = judge::centre(self.world, &binding.enemies).unwrap_or(binding.foes);
            }
        }
    }

    /// Leaves a binding, and each part that splits off it, either valid or released: its members
    /// are allied through each other, its enemies are just those that they see or go for, and every
    /// member has one of them as its target.
    pub(super) fn review(&mut self, handle: Handle) {
        self.scratch.parts.push(handle);
        while let Some(handle) = self.scratch.parts.pop() {
            while self.split(handle) {}
            self.gather_enemies(handle);
            if self.store[handle].enemies.is_empty() {
                self.store.release(handle);
                continue;
            }
            self.scratch.pairs +=
                self.store[handle].members.len() * self.store[handle].enemies.len();
            let mut is_unsettled = false;
            for place in (0..self.store[handle].members.len()).rev() {
                is_unsettled |= self.brief(self.store[handle].members[place], handle);
            }
            match is_unsettled {
                true => self.scratch.parts.push(handle),
                false => self.rescore(handle),
            }
        }
    }

    /// Whether two NPCs belong in one team. Those who share a chase do, however it strings them
    /// out. One that knows of no enemy has to see the other to be called to its side.
    #[inline]
    pub(super) fn are_together(&self, one: Slot, other: Slot) -> bool {
        let (world, [ours, theirs]) =
            (self.world, [one, other].map(|it| &self.store.combatants[it]));
        let sight = world.traits(one).sight.max(world.traits(other).sight);
        let are_in_touch =
            || match [one, other].iter().all(|&it| self.senses.target(it).is_some()) {
                true => !world.is_floor_between(one, other),
                false => world
                    .is_in_view(world.bodies.all[one].position, world.bodies.all[other].position),
            };
        world.are_allies(one, other)
            && ((ours.is_chasing || theirs.is_chasing) && ours.target == theirs.target
                || world.distance_squared(one, other) <= sight * sight && are_in_touch())
    }

    /// Parts the members that are allied with the first from the rest, and moves the fewer to a
    /// new binding. Returns whether there were any.
    fn split(&mut self, handle: Handle) -> bool {
        let mut members = std::mem::take(&mut self.store[handle].members);
        let (mut reached, mut next) = (members.len().min(1), 0);
        while next < reached && reached < members.len() {
            let rest = reached..members.len();
            for place in rest {
                if self.are_together(members[next], members[place]) {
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

    fn gather_enemies(&mut self, handle: Handle) {
        let fight = self.store[handle].fight;
        let Self { world, senses, store, .. } = self;
        let mut enemies = std::mem::take(&mut store[handle].enemies);
        if store[handle].members.is_empty() && fight.is_engaged && !fight.is_against_npcs {
            for &enemy in &enemies {
                store.combatants[enemy].prevailed = Some(world.clock.stamp);
            }
        }
        enemies.clear();
        store.begin_visits();
        let members = std::mem::take(&mut store[handle].members);
        let seen = members.iter().flat_map(|&npc| senses.seen(npc).map(move |enemy| (enemy, npc)));
        let targets = members.iter().filter_map(|&npc| Some((senses.target(npc)?, npc)));
        let kept_in_sight = targets.clone().filter(|&(target, npc)| target.witness == npc);
        let known = kept_in_sight.chain(targets).map(|(target, npc)| (target.entity.slot, npc));
        for (enemy, npc) in seen.chain(known) {
            if store.visit(enemy) {
                enemies.push(enemy);
                store.combatants[enemy].informant = npc;
                store.hold(enemy, world.traits(npc).faction, handle);
            }
        }
        enemies.sort_unstable();
        let binding = &mut store[handle];
        if !enemies.is_empty() {
            binding.fight.is_against_npcs =
                enemies.iter().all(|&it| world.traits(it).role != Role::Player);
        }
        (binding.members, binding.enemies) = (members, enemies);
    }

    /// Tells a member what it needs of what its team knows. One that can find no target leaves.
    /// Returns whether it has left, or given up a target or a chase that the review has counted on.
    fn brief(&mut self, npc: Slot, handle: Handle) -> bool {
        let Self { world, senses, store, .. } = self;
        let before = senses.target(npc).map(|target| target.entity.slot);
        let Combatant { is_chasing: was_chasing, target: counted_on, .. } = store.combatants[npc];
        let assigned = std::mem::take(&mut store.combatants[npc].assigned);
        let enemies = &store[handle].enemies;
        let report = |senses: &Senses, enemy: Slot| {
            enemies.binary_search(&enemy).ok()?;
            senses.report(world, store.combatants[enemy].informant, enemy)
        };
        if let Some(report) = report(senses, assigned) {
            senses.suggest(world, npc, report);
        }
        let hearsay = senses.target(npc).filter(|target| target.witness != npc);
        if let Some(report) = hearsay.and_then(|target| report(senses, target.entity.slot)) {
            senses.tell(world, npc, report);
        }
        if senses.target(npc).is_none_or(|target| !target.is_in_sight()) {
            let reports = enemies.iter().filter_map(|&enemy| report(senses, enemy));
            let reports = reports.filter(|&report| senses.could_target(world, npc, report));
            let remoteness = |it: &Report| {
                world.distance_to(npc, it.place).min(1e6)
                    + world.speed(npc) * world.clock.seconds_since(it.sensed)
            };
            if let Some(report) = reports.min_by(|a, b| remoteness(a).total_cmp(&remoteness(b))) {
                senses.tell(world, npc, report);
            }
        }
        let target = self.take_target(npc);
        if target == Slot::NOBODY {
            self.store.leave(npc);
        }
        let has_turned = before.filter(|&before| before != target);
        let is_chasing = |it: &Slot| self.store.combatants[*it].is_chasing;
        target == Slot::NOBODY
            || was_chasing && !is_chasing(&npc)
            || target != counted_on && self.store[handle].members.iter().any(is_chasing)
            || has_turned.is_some_and(|before| self.senses.seen(npc).all(|it| it != before))
    }

    /// Has an NPC fight the target that its senses give it, and returns that.
    #[inline]
    pub(super) fn take_target(&mut self, npc: Slot) -> Slot {
        let Some(record) = self.senses.target(npc) else { return Slot::NOBODY };
        let (target, combatant) = (record.entity.slot, &mut self.store.combatants[npc]);
        let is_same = std::mem::replace(&mut combatant.target, target) == target;
        let is_chasing =
            !record.is_in_sight() || is_same && combatant.is_chasing && record.witness != npc;
        let was_chasing = std::mem::replace(&mut combatant.is_chasing, is_chasing);
        self.fighters.insert(npc);
        if let Some(handle) = combatant.handle.filter(|_| !is_same || is_chasing != was_chasing) {
            let binding = &mut self.store[handle];
            if is_chasing != was_chasing {
                binding.review_seconds = 0.0;
            }
            if let Err(place) = binding.enemies.binary_search(&target) {
                binding.enemies.insert(place, target);
                self.store.combatants[target].informant = npc;
            }
        }
        target
    }

    /// Works out the score and all that follows from it.
    fn rescore(&mut self, handle: Handle) {
        let (world, binding) = (self.world, &self.store[handle]);
        let friends = judge::centre(world, &binding.members).unwrap_or(binding.friends);
        let foes = judge::centre(world, &binding.enemies).unwrap_or(binding.foes);
        let strategy = binding.fight.imposed.unwrap_or(binding.fight.strategy);
        let manoeuvres = matches!(strategy, Strategy::Approach | Strategy::Besiege);
        let (mut strengths, mut is_engaged, mut has_pledged) = ([0.0; 2], false, false);
        let (mut is_blind, mut is_strung_out) = (true, false);
        for place in 0..binding.members.len() {
            let npc = self.store[handle].members[place];
            has_pledged |= self.is_pledged(npc);
            let memory = self.senses.memory(npc);
            let Some((memory, target)) = memory.and_then(|it| Some((it, it.target()?))) else {
                continue;
            };
            let (combatant, sight) = (&mut self.store.combatants[npc], world.traits(npc).sight);
            let distance = world.distance_to(npc, target.place);
            let is_far_behind = combatant.is_chasing && distance > sight;
            let distance = if is_far_behind { sight } else { distance.min(1e6) };
            strengths[0] += world.armed(npc).strength(world.armed(combatant.target), distance);
            is_engaged |= distance <= memory.range_metres && can_hit(world, npc, target);
            (is_blind, is_strung_out) =
                (is_blind && memory.nearest == Slot::NOBODY, is_strung_out || is_far_behind);
            combatant.is_cut_off = manoeuvres && world.is_cut_off(npc, target.place);
            combatant.is_outmatched = memory.nearest.some().is_some_and(|threat| {
                judge::coupling_score(world, npc, threat) < -self.rules.scores.weak_margin
            });
        }
        let binding = &self.store[handle];
        for &enemy in &binding.enemies {
            let distances =
                binding.members.iter().map(|&npc| (world.distance_squared(enemy, npc), npc));
            let (squared, nearest) =
                distances.reduce(|a, b| if b.0 < a.0 { b } else { a }).unwrap_or_default();
            let distance = squared.sqrt().min(world.traits(nearest).sight);
            strengths[1] += world.armed(enemy).strength(world.armed(nearest), distance);
        }

        let is_scattered = is_blind || is_strung_out;
        let (longest, binding) = (self.rules.sample_seconds, &mut self.store[handle]);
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
        if self.is_sporting(&self.store[handle].fight) {
            self.store.enter_encounter(world, handle);
        }
        self.settle_strategy(handle);
    }
}
