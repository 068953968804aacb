//! Asking for advice: one job for a binding, its neighbours, their players and the free NPCs.

use std::collections::VecDeque;
use std::time::Duration;

use npcgrid_protocol::binding::{
    Amount, BindingGlimpse, Character, MAX_NPCS, MAX_PLAYERS, MAX_TEAMS, NONE, Post, Team, Tuning,
    WeaponRecord,
};
use npcgrid_protocol::field::Place;
use npcgrid_protocol::wire::{self, Packed};
use npcgrid_protocol::{JobId, JobKind, Outcome, Priority, Rect, View};

use super::Clerk;
use super::roster::Seat;
use crate::chance::scramble;
use crate::clock::Stamp;
use crate::outbox::{Outbox, name_player};
use crate::position::Spot;
use crate::rules::Method;
use crate::world::{Body, Slot};

/// NPCs are called from this many times a member's sight round the players.
const CALL_SIGHTS: f32 = 2.5;
/// A glimpse can place nothing much further from its middle.
const MAX_CALL_METRES: f32 = 400.0;
/// On a quiet tick this many jobs may go out at once, whatever the even share is.
const LEAST_JOBS: f32 = 8.0;
/// An advisor's mean work for each character in the simulator's battle: to tune by score, to try
/// each strategy once, and for each of `rollouts` when it picks the team's size or only its strategy.
const SCORING_WORK: u32 = 600;
const PROBING_WORK: u32 = 5000;
const SIZING_WORK: u32 = 700;
const CHOOSING_WORK: u32 = 220;

/// The key to one glimpse: who its numbered characters were.
#[derive(Debug, Default)]
pub(super) struct Key {
    pub(super) job: JobId,
    pub(super) tick: u64,
    pub(super) taken: Stamp,
    pub(super) generation: u64,
    pub(super) origin: Spot,
    pub(super) players: Vec<Slot>,
    pub(super) npcs: Vec<Slot>,
}

/// The jobs on their way, and the memory in which the next is written.
#[derive(Debug, Default)]
pub(super) struct Inquiries {
    /// Oldest first. Their number is bounded by the deadline.
    keys: VecDeque<Key>,
    spare: Vec<Key>,
    /// The seat that is asked first on the next tick.
    cursor: u32,
    found: Vec<(f32, u32)>,
    seats: Vec<Seat>,
    teams: Vec<Team>,
    characters: Vec<Character>,
    weapons: Vec<WeaponRecord>,
}

impl Inquiries {
    pub(super) fn awaits(&self, job: JobId) -> bool {
        self.keys.binary_search_by_key(&job, |key| key.job).is_ok()
    }

    pub(super) fn handle(&mut self, clerk: &mut Clerk, outcome: &Outcome) {
        let (Outcome::Accepted { id, .. } | Outcome::Failed { id, .. }) = *outcome else { return };
        let place = self.keys.binary_search_by_key(&id, |key| key.job);
        let Some(key) = place.ok().and_then(|place| self.keys.remove(place)) else { return };
        let is_applied = match outcome {
            Outcome::Accepted { advice, origin, .. } => clerk.apply(&key, advice, *origin).is_ok(),
            _ => false,
        };
        self.end(clerk, key, !is_applied);
    }

    /// Gives up on the jobs that should have ended.
    pub(super) fn expire(&mut self, clerk: &mut Clerk, deadline: Duration) {
        let clock = clerk.arena.clock;
        while self
            .keys
            .front()
            .is_some_and(|key| clock.seconds_since(key.taken) > deadline.as_secs_f32())
            && let Some(key) = self.keys.pop_front()
        {
            self.end(clerk, key, true);
        }
    }

    fn end(&mut self, clerk: &mut Clerk, key: Key, has_failed: bool) {
        for &npc in &key.npcs {
            if let Some(seat) = clerk.roster.combatants[npc].seat
                && let fight = &mut clerk.roster[seat].fight
                && fight.awaits.take_if(|job| *job == key.job).is_some()
            {
                fight.has_failed = has_failed;
            }
        }
        self.spare.push(key);
    }

    /// Posts a job for each binding whose turn it is, as far as this tick's even share goes.
    pub(super) fn ask(&mut self, clerk: &mut Clerk, outbox: &mut Outbox) {
        let (clock, period) = (clerk.arena.clock, clerk.rules.refresh_seconds);
        let mut budget = (1.25 * clerk.roster.len() as f32 * clock.dt / period).max(LEAST_JOBS);
        let cursor = self.cursor as usize;
        for seat in clerk.roster.seats().skip(cursor).chain(clerk.roster.seats().take(cursor)) {
            if budget <= 0.0 {
                self.cursor = seat.0;
                return;
            }
            let binding = &clerk.roster[seat];
            let waited =
                binding.fight.asked.map_or(period, |at| clock.seconds_since(at) + 0.5 * clock.dt);
            if binding.players.is_empty() || waited < period || self.is_waiting(clerk, seat) {
                continue;
            }
            let mut key = self.spare.pop().unwrap_or_default();
            if self.muster(clerk, seat, &mut key) {
                self.post(clerk, &mut key, outbox);
                self.keys.push_back(key);
                budget -= 1.0;
            } else {
                self.spare.push(key);
            }
        }
    }

    /// A binding has one job on its way at a time, or two answers would both recruit for it.
    fn is_waiting(&self, clerk: &Clerk, seat: Seat) -> bool {
        clerk.roster[seat].fight.awaits.is_some_and(|job| self.awaits(job))
    }

    /// Lists who goes into the glimpse of `first`, unless it is better to wait for a neighbour.
    fn muster(&mut self, clerk: &mut Clerk, first: Seat, key: &mut Key) -> bool {
        let (arena, binding) = (clerk.arena, &clerk.roster[first]);
        let Some(&member) = binding.members.first() else { return false };
        let body = &arena.bodies.all[member];
        let middle = (body.layer, body.position.moved(arena.bodies.spots[member].to(binding.foes)));
        let call_metres = (CALL_SIGHTS * arena.sight(member)).min(MAX_CALL_METRES);
        let since = binding.fight.asked.unwrap_or(binding.fight.began);
        let is_patient = arena.clock.seconds_since(since) < 2.0 * clerk.rules.refresh_seconds;
        key.origin = binding.foes;
        key.npcs.clear();
        key.players.clear();
        self.seats.clear();
        clerk.roster.begin_visits();
        self.add_binding(clerk, first, key);

        self.found.clear();
        clerk.sightings.npcs_near(middle, call_metres, &mut self.found);
        nearest_first(&mut self.found, 4 * MAX_NPCS);
        for place in 0..self.found.len() {
            let npc = Slot(self.found[place].1);
            let Some(seat) = clerk.roster.combatants[npc].seat else {
                let is_free = clerk.is_available(npc) && clerk.can_reach(npc, key.players[0]);
                key.npcs.extend((is_free && key.npcs.len() < MAX_NPCS).then_some(npc));
                continue;
            };
            if self.seats.contains(&seat) {
                continue;
            }
            let (other, own) = (&clerk.roster[seat], &clerk.roster[first].players);
            let is_in_same_fight = own.binary_search(&clerk.roster.combatants[npc].target).is_ok();
            if self.is_waiting(clerk, seat) {
                if is_in_same_fight && is_patient {
                    return false;
                }
            } else if self.seats.len() < MAX_TEAMS
                && key.npcs.len() + other.members.len() <= MAX_NPCS
                && (is_in_same_fight || key.players.len() + other.players.len() <= MAX_PLAYERS)
            {
                self.add_binding(clerk, seat, key);
            }
        }
        // Players that no member sees yet will be in the fight all the same.
        self.found.clear();
        clerk.sightings.players_near(middle, call_metres, &mut self.found);
        self.add_found_players(clerk, key);
        true
    }

    fn add_binding(&mut self, clerk: &mut Clerk, seat: Seat, key: &mut Key) {
        self.seats.push(seat);
        key.npcs.extend(&clerk.roster[seat].members);
        for place in 0..clerk.roster[seat].players.len() {
            let player = clerk.roster[seat].players[place];
            if key.players.len() < MAX_PLAYERS && clerk.roster.visit(player) {
                key.players.push(player);
            }
        }
    }

    fn add_found_players(&mut self, clerk: &mut Clerk, key: &mut Key) {
        nearest_first(&mut self.found, 2 * MAX_PLAYERS);
        let room = MAX_PLAYERS - key.players.len();
        let players = self.found.iter().map(|&(_, player)| Slot(player));
        key.players.extend(players.filter(|&player| clerk.roster.visit(player)).take(room));
    }

    fn post(&mut self, clerk: &mut Clerk, key: &mut Key, outbox: &mut Outbox) {
        let (arena, rules) = (clerk.arena, clerk.rules);
        let mut job = outbox.draft(JobKind::BINDING);
        (key.job, key.tick, key.taken) = (job.id, arena.clock.tick, arena.clock.stamp);
        key.generation = clerk.roster.generation;

        self.seats.sort_unstable_by_key(|&seat| clerk.roster[seat].id);
        self.teams.clear();
        for &seat in &self.seats {
            self.teams.push(clerk.team(seat));
            let fight = &mut clerk.roster[seat].fight;
            (fight.asked, fight.awaits) = (Some(key.taken), Some(job.id));
        }
        self.characters.clear();
        self.weapons.clear();
        for (place, &slot) in key.players.iter().chain(&key.npcs).enumerate() {
            let (armed, traits) =
                (arena.armed(slot), arena.rulebook.traits(arena.bodies.marks[slot].kind));
            let mut character = Character {
                place: Place::new(key.origin.to(arena.bodies.spots[slot])),
                health: Amount::new(armed.health),
                speed: Amount::new(traits.speed),
                sight: Amount::new(traits.sight),
                post: Post::FREE,
                ..Character::default()
            };
            character.arm(armed.arms, &mut self.weapons);
            let body = &arena.bodies.all[slot];
            show(&mut job.views, body);
            if place < key.players.len() {
                name_player(&mut job, body.id);
            } else if let Some(seat) = clerk.roster.combatants[slot].seat {
                let (team, target) =
                    (number(&self.seats, seat), clerk.roster.combatants[slot].target);
                character.post = Post { team, target: number(&key.players, target) };
                character.is_pledged = (clerk.mind(slot).pledge != Slot::NOBODY).into();
            }
            self.characters.push(character);
        }

        let (players, npcs) = self.characters.split_at(key.players.len());
        let (difficulty, rollouts) = (rules.difficulty, rules.rollouts);
        let (tuning, work_per_character) = match rules.method {
            Method::Rollouts => (
                Tuning::Rollouts { difficulty, rollouts, seed: scramble(rules.seed, job.id.0) },
                PROBING_WORK
                    + u32::from(rollouts)
                        * if rules.is_sporting() { SIZING_WORK } else { CHOOSING_WORK },
            ),
            _ => (Tuning::Score(rules.scores), SCORING_WORK),
        };
        let glimpse = BindingGlimpse {
            tuning,
            min_members: rules.min_members,
            max_members: rules.max_members,
            teams: Packed(&self.teams),
            players: Packed(players),
            npcs: Packed(npcs),
            weapons: Packed(&self.weapons),
        };
        wire::encode(&glimpse, &mut job.glimpse);
        job.work = work_per_character * self.characters.len() as u32;
        (job.priority, job.droppable) = (Priority::Watched, true);
        outbox.post(job);
    }
}

impl Clerk<'_> {
    fn team(&self, seat: Seat) -> Team {
        let fight = &self.roster[seat].fight;
        let flags = (Team::ENGAGED * u8::from(fight.is_engaged))
            | (Team::SEALED * u8::from(self.is_sealed(fight)))
            | (Team::BOUND_TO_FIGHT * u8::from(self.is_bound_to_fight(seat)));
        Team { luck: fight.luck.into(), strategy: fight.strategy as u8, flags }
    }
}

/// Stretches the view of a character's layer over it.
fn show(views: &mut Vec<View>, body: &Body) {
    let (layer, cell) = (body.layer, Rect::at(body.position.cell()));
    match views.iter_mut().find(|view| view.layer == layer) {
        Some(view) => {
            (view.ground, view.bodies) = (view.ground.union(cell), view.bodies.union(cell));
        }
        None => views.push(View { layer, ground: cell, bodies: cell }),
    }
}

/// Keeps the `most` nearest, in order.
fn nearest_first(found: &mut Vec<(f32, u32)>, most: usize) {
    // The bits of floats that are not negative sort as the floats do.
    let order =
        |&(distance, key): &(f32, u32)| u64::from(distance.to_bits()) << 32 | u64::from(key);
    if found.len() > most {
        found.select_nth_unstable_by_key(most, order);
        found.truncate(most);
    }
    found.sort_unstable_by_key(order);
}

fn number<T: PartialEq>(list: &[T], item: T) -> u8 {
    list.iter().position(|listed| *listed == item).map_or(NONE, |place| place as u8)
}
