//! Sampled updates: every so often a binding is validated, split, and scored again.

use npcgrid_protocol::Vec2;
use npcgrid_protocol::binding::score;

use super::roster::Seat;
use super::{Arena, Clerk};
use crate::chance::scramble;
use crate::position::Spot;
use crate::world::Slot;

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
    parts: Vec<Seat>,
}

impl Clerk<'_> {
    /// Drops the players that have fallen or despawned, before their slots can be reused.
    pub(super) fn bury_players(&mut self) {
        let is_alive = |player: &Slot| {
            let body = &self.arena.bodies.all[*player];
            body.is_alive() && !body.is_fallen
        };
        for seat in self.roster.seats() {
            let binding = &mut self.roster[seat];
            binding.players.retain(is_alive);
            binding.reckoned.retain(is_alive);
        }
    }

    pub(super) fn review_those_due(&mut self) {
        let clock = self.arena.clock;
        for seat in self.roster.seats() {
            self.roster.look_ahead(seat, &self.arena.bodies.spots);
            let binding = &mut self.roster[seat];
            if binding.id.is_none() {
                continue;
            }
            if clock.seconds_since(binding.reviewed) + 0.5 * clock.dt >= binding.review_seconds {
                self.review(seat);
            } else {
                binding.friends = self.arena.centre(&binding.members).unwrap_or(binding.friends);
                binding.foes = self.arena.centre(&binding.players).unwrap_or(binding.foes);
            }
        }
    }

    /// Leaves a binding, and each part that splits off it, either valid or released: its members
    /// are allied through each other, its players are just those that they see, and every member
    /// has one of them as its target.
    pub(super) fn review(&mut self, seat: Seat) {
        self.scratch.parts.push(seat);
        while let Some(seat) = self.scratch.parts.pop() {
            while self.split(seat) {}
            self.gather_players(seat);
            if self.roster[seat].players.is_empty() {
                self.roster.release(seat);
                continue;
            }
            for place in 0..self.roster[seat].members.len() {
                self.check_target(self.roster[seat].members[place], seat);
            }
            self.take_stock(seat);
        }
    }

    /// Parts the members that are allied with the first from the rest, and moves the fewer to a
    /// new binding. Returns whether there were any.
    fn split(&mut self, seat: Seat) -> bool {
        let members = &mut self.roster[seat].members;
        let (mut reached, mut next) = (members.len().min(1), 0);
        while next < reached && reached < members.len() {
            let rest = reached..members.len();
            for place in rest {
                if self.arena.are_allied(members[next], members[place]) {
                    members.swap(place, reached);
                    reached += 1;
                }
            }
            next += 1;
        }
        if reached == members.len() {
            return false;
        }
        if 2 * reached < members.len() {
            members.rotate_left(reached);
            reached = members.len() - reached;
        }
        let part = self.roster.found(self.roster[seat].fight);
        while self.roster[seat].members.len() > reached {
            let member = self.roster[seat].members.pop().expect("it has more than it keeps");
            self.roster.seat(member, part);
        }
        self.scratch.slots.clone_from(&self.roster[seat].reckoned);
        self.roster[part].reckoned.extend(&self.scratch.slots);
        self.scratch.parts.push(part);
        true
    }

    fn gather_players(&mut self, seat: Seat) {
        let mut players = std::mem::take(&mut self.roster[seat].players);
        if self.roster[seat].members.is_empty() && self.roster[seat].fight.is_engaged {
            for &player in &players {
                self.roster.combatants[player].prevailed = Some(self.arena.clock.stamp);
            }
        }
        players.clear();
        self.roster.begin_visits();
        for place in 0..self.roster[seat].members.len() {
            for &player in self.sightings.coupled(self.roster[seat].members[place].0) {
                if self.roster.visit(Slot(player)) {
                    players.push(Slot(player));
                    self.roster.combatants[Slot(player)].seat = Some(seat);
                }
            }
        }
        players.sort_unstable();
        self.roster[seat].players = players;
    }

    /// A target lasts while any member sees it. One that is out of range may give way to a better.
    fn check_target(&mut self, npc: Slot, seat: Seat) {
        let (combatant, players) = (self.roster.combatants[npc], &self.roster[seat].players);
        if players.binary_search(&combatant.target).is_err() {
            return self.retarget(npc, seat);
        }
        let mut target = combatant.target;
        if combatant.threat != Slot::NOBODY
            && self.roster[seat].fight.strategy.fights()
            && self.arena.offset(npc, target).length() > combatant.range_metres
            && let Some((appeal, best)) = self.arena.best_target(npc, players)
            && appeal > LOYALTY * self.arena.appeal(npc, target)
        {
            target = best;
        }
        self.aim(npc, target);
    }

    /// Gives a member the best of its binding's players. If there is none, the binding is reviewed.
    pub(super) fn retarget(&mut self, npc: Slot, seat: Seat) {
        let best = self.arena.best_target(npc, &self.roster[seat].players);
        self.aim(npc, best.map_or(Slot::NOBODY, |(_, player)| player));
        if best.is_none() {
            self.roster[seat].review_seconds = 0.0;
        }
    }

    pub(super) fn aim(&mut self, npc: Slot, target: Slot) {
        let (arena, combatant) = (self.arena, &mut self.roster.combatants[npc]);
        let before = std::mem::replace(&mut combatant.target, target);
        if target != Slot::NOBODY {
            if before == Slot::NOBODY {
                self.npcs.rouse(arena.bodies.marks[npc].npc as usize);
            }
            let choice =
                arena.armed(npc).choose(arena.armed(target), arena.offset(npc, target).length());
            combatant.range_metres = choice.range_metres;
        }
    }

    /// Works out the score and all that follows from it.
    fn take_stock(&mut self, seat: Seat) {
        let (arena, binding) = (self.arena, &self.roster[seat]);
        let friends = arena.centre(&binding.members).unwrap_or(binding.friends);
        let foes = arena.centre(&binding.players).unwrap_or(binding.foes);
        let (mut strengths, mut is_engaged, mut has_pledged) = ([0.0; 2], false, false);
        for place in 0..binding.members.len() {
            let npc = self.roster[seat].members[place];
            has_pledged |= self.mind(npc).pledge != Slot::NOBODY;
            let combatant = &mut self.roster.combatants[npc];
            let distance = arena.offset(npc, combatant.target).length();
            strengths[0] += arena.armed(npc).strength(arena.armed(combatant.target), distance);
            is_engaged |= distance <= combatant.range_metres;
            combatant.is_outmatched = combatant.threat != Slot::NOBODY
                && arena.coupling_score(npc, combatant.threat) < -self.rules.scores.weak_margin;
        }
        let binding = &self.roster[seat];
        for &player in &binding.players {
            let distances = binding
                .members
                .iter()
                .map(|&npc| (arena.offset(player, npc).length_squared(), npc));
            let (squared, nearest) =
                distances.reduce(|a, b| if b.0 < a.0 { b } else { a }).unwrap_or_default();
            strengths[1] += arena.armed(player).strength(arena.armed(nearest), squared.sqrt());
        }

        let (longest, binding) = (self.rules.sample_seconds, &mut self.roster[seat]);
        let odds = |[ours, theirs]: [f32; 2]| score(ours, theirs) + 1.0;
        let is_brisk =
            (odds(strengths) - odds(binding.strengths)).abs() > BRISK_CHANGE * odds(strengths);
        let period = binding.review_seconds * if is_brisk { 0.5 } else { 2.0 };
        // Bindings that began together drift apart.
        let jitter = 1.0 - (scramble(arena.clock.tick, seat.0.into()) % 256) as f32 / 1024.0;
        binding.review_seconds = period.clamp(LEAST_PERIOD_SHARE * longest, longest) * jitter;
        (binding.reviewed, binding.strengths, binding.has_pledged) =
            (arena.clock.stamp, strengths, has_pledged);
        (binding.friends, binding.foes) = (friends, foes);
        binding.fight.is_engaged |= is_engaged;
        self.roster[seat].fight.strategy = self.strategy_now(seat);
    }

    /// Gives each member its place in the line as it stands, for a siege.
    pub(super) fn dress_line(&mut self, seat: Seat) {
        let (spots, binding) = (&self.arena.bodies.spots, &self.roster[seat]);
        let (foes, axis) = (binding.foes, binding.foes.to(binding.fight.rally));
        let across = |npc: &Slot| axis.cross(foes.to(spots[*npc]));
        let line = &mut self.scratch.slots;
        line.clone_from(&binding.members);
        line.sort_unstable_by(|a, b| across(a).total_cmp(&across(b)).then(a.cmp(b)));
        for (place, &npc) in line.iter().enumerate() {
            self.roster.combatants[npc].wing = (2 * place + 1) as f32 / line.len() as f32 - 1.0;
        }
    }
}

impl Arena<'_> {
    #[inline]
    fn centre(self, slots: &[Slot]) -> Option<Spot> {
        let first = self.bodies.spots[*slots.first()?];
        let sum =
            slots.iter().fold(Vec2::ZERO, |sum, &slot| sum + first.to(self.bodies.spots[slot]));
        Some(first.moved(sum * (slots.len() as f32).recip()))
    }

    /// The share of a player's health that an NPC would take in a second. Members that all go by
    /// it finish off the wounded together.
    #[inline]
    fn appeal(self, npc: Slot, player: Slot) -> f32 {
        let (armed, distance) = (self.armed(player), self.offset(npc, player).length());
        let choice = self.armed(npc).choose(armed, distance);
        let in_range = if distance <= choice.range_metres { 2.0 } else { 1.0 };
        in_range * choice.worth / armed.health.max(f32::EPSILON)
    }

    fn best_target(self, npc: Slot, players: &[Slot]) -> Option<(f32, Slot)> {
        let layer = self.bodies.all[npc].layer;
        let players = players.iter().filter(|&&player| self.bodies.all[player].layer == layer);
        let appeals = players.map(|&player| (self.appeal(npc, player), player));
        appeals.reduce(|a, b| if b.0 > a.0 { b } else { a })
    }
}
