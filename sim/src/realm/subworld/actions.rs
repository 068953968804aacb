//! The actions that are done to others and to items. One that returns `None` was impossible.

use std::cmp::Reverse;
use std::time::Duration;

use super::turn::Turn;
use crate::game::point::{Cell, centre_of, distance};
use crate::game::{Aim, Item, Target};
use crate::realm::agent::{ItemKind, LastAttack, PlayerType, Pocket, Presence, Setback};
use crate::realm::land::{Direction, steps_between};
use crate::realm::log::{Entry, Event};
use crate::realm::reason::{Body, Outcome};

/// Everyone's. A cell is a metre, and a step takes a second.
const AIM: Aim = Aim { error_radians: 0.12, lag_seconds: 0.6 };
const BODY_RADIUS_METRES: f64 = 0.3;
/// How often a chaser loses a step. Without it nobody could get away.
const STUMBLE_CHANCE: f64 = 0.25;
/// How long a dead player and a dead monster stay away.
const DEATH_SECONDS: [u32; 2] = [10, 30];
/// How often a frustrated player who is killed logs off.
const RAGE_QUIT_CHANCE: f64 = 0.3;
const EARSHOT_STEPS: i32 = 2;
const POISON_DAMAGE: u32 = 25;
const POTION_STRENGTH: i8 = 2;

// How many dull seconds each makes up for, to those who play for it.
const KILL_JOY_SECONDS: f32 = 90.0;
const GAIN_JOY_SECONDS: f32 = 30.0;
const NEW_FRIEND_JOY_SECONDS: f32 = 20.0;

impl Turn<'_> {
    fn metres_to(&self, slot: usize) -> f64 {
        distance(centre_of(self.me().cell), centre_of(self.world.agents[slot].cell))
    }

    /// Whether the agent's weapon reaches the one in `slot`.
    pub fn reaches(&self, slot: usize) -> bool {
        let (me, other) = (self.me(), &self.world.agents[slot]);
        self.metres_to(slot) <= self.config.arm_of(me).weapon.range_metres
            && self.world.land.is_in_view(me.cell, other.cell)
    }

    /// Closes in on the one in `slot`, and strikes if it can. It is done when that one is dead.
    pub fn fight(&mut self, slot: usize) -> Outcome {
        if !self.reaches(slot) && !self.random().chance(STUMBLE_CHANCE) {
            self.approach(self.world.agents[slot].cell);
        }
        let is_killed =
            self.me().presence == Presence::Here && self.reaches(slot) && self.strike(slot);
        if is_killed { Outcome::Done } else { Outcome::Underway }
    }

    /// Strikes one who is within reach, if the weapon is ready. Returns whether that killed.
    pub fn strike(&mut self, slot: usize) -> bool {
        let (second, distance_metres) = (self.world.second, self.metres_to(slot));
        let crossing_speed = f64::from(second - self.world.agents[slot].moved_at <= 1);
        let (arm, own_slot) = (self.config.arm_of(self.me()), self.slot as u32);
        let me = self.me_mut();
        me.fighter.wield(arm.weapon);
        let now = Duration::from_secs(second.into());
        let Some(weapon) = me.fighter.attack(distance_metres, now) else { return false };
        let target = Target { distance_metres, radius_metres: BODY_RADIUS_METRES, crossing_speed };
        let is_hit = me.random.chance(AIM.chance(&weapon, target));
        // Rounded at random, so that strength counts as much for light weapons as for heavy ones.
        let damage =
            if is_hit { (me.might(weapon) + me.random.between(0.0..1.0)) as u32 } else { 0 };
        let last_attack = LastAttack { attacker: me.id, slot: own_slot, second };

        let victim = &mut self.world.agents[slot];
        let amount = damage.min(victim.fighter.points()) as i32;
        let (is_killed, cell) = (victim.fighter.wound(damage), victim.cell);
        victim.last_attack = Some(last_attack);
        let blow = Entry { other: victim.id, name: &arm.name, amount, ..Entry::of(Event::Attack) };
        self.note(blow, cell);
        if is_killed {
            self.note(Entry { event: Event::Kill, ..blow }, cell);
            self.reward_killer(slot);
            self.remove_dead(slot);
        }
        is_killed
    }

    fn reward_killer(&mut self, slot: usize) {
        let (killer, is_player) = (self.me().id, self.me().is_player());
        let victim = &mut self.world.agents[slot];
        victim.memory.foe = is_player.then_some(killer).or(victim.memory.foe);
        let (victim, was_player) = (victim.id, victim.is_player());
        self.world.kills += 1;
        let me = self.me_mut();
        me.renown = me.renown.saturating_add(1);
        me.memory.foe.take_if(|foe| *foe == victim);
        if was_player {
            me.enjoy(PlayerType::Killer, KILL_JOY_SECONDS);
        } else {
            me.train(1);
            me.enjoy(PlayerType::Achiever, KILL_JOY_SECONDS);
        }
    }

    /// Takes the dead off the map, and scatters what they carried.
    fn remove_dead(&mut self, slot: usize) {
        let cell = self.world.agents[slot].cell;
        let room = self.world.room_at(cell, self.config);
        let dead = &mut self.world.agents[slot];
        let (agent, label, is_player) = (dead.id, dead.label(), dead.is_player());
        let is_quitting =
            is_player && dead.mood.is_frustrated() && dead.random.chance(RAGE_QUIT_CHANCE);
        dead.memory.grave = Some(room);
        dead.mood.suffer(Setback::Death);
        for item in std::mem::take(&mut dead.bag).items() {
            let mut around = [cell].into_iter().chain(Direction::all().map(|it| it.after(cell)));
            let spot = around.find(|&it| self.world.land.is_floor(it) && !self.world.items.has(it));
            let event = if spot.is_some() { Event::Drop } else { Event::Vanish };
            let entry = self.config.entry_for(event, item);
            self.context
                .log
                .note(Entry { agent, from: cell, to: spot.unwrap_or(cell), ..entry }, label);
            match spot {
                Some(spot) => self.world.items.insert(spot, item),
                None => self.world.retire(item),
            }
        }
        if is_quitting {
            return self.log_off(slot);
        }
        let until = self.world.second + DEATH_SECONDS[usize::from(!is_player)];
        self.world.lift(slot, Presence::Dead { until });
    }

    /// Goes up to the player in sight whose renown most outweighs the walk, and talks.
    pub fn chat(&mut self) -> Option<Outcome> {
        let from = self.me().cell;
        let mut best = None;
        for (_, other) in self.players_around() {
            let steps = steps_between(from, other.cell);
            let appeal = (i32::from(other.renown) - steps, Reverse(steps));
            if best.is_none_or(|(most, _, _)| appeal > most) && self.sees(other.cell) {
                best = Some((appeal, other.id, other.cell));
            }
        }
        let (_, other, cell) = best?;
        if steps_between(from, cell) > EARSHOT_STEPS {
            return Some(self.approach(cell));
        }
        self.note(Entry { other, ..Entry::of(Event::Chat) }, cell);
        let me = self.me_mut();
        if me.memory.friend.replace(other) != Some(other) {
            me.enjoy(PlayerType::Socializer, NEW_FRIEND_JOY_SECONDS);
        }
        Some(Outcome::Underway)
    }

    /// Goes for the nearest item that it has room for. Seeing only others, it remembers one.
    pub fn gather(&mut self) -> Option<Outcome> {
        let outcome = self.nearest_item(true).map(|cell| self.collect(cell));
        if outcome.is_none() && self.me().memory.cache.is_none() {
            self.me_mut().memory.cache = self.nearest_item(false);
        }
        outcome
    }

    /// Goes up to the item on `cell`, which it has room for, and takes it.
    pub fn collect(&mut self, cell: Cell) -> Outcome {
        let is_near = steps_between(self.me().cell, cell) <= 1;
        let Some(item) = is_near.then(|| self.world.items.remove(cell)).flatten() else {
            return self.approach(cell);
        };
        self.note(self.config.entry_for(Event::Take, item), cell);
        self.me_mut().bag.put(item);
        self.me_mut().enjoy(PlayerType::Achiever, GAIN_JOY_SECONDS);
        Outcome::Done
    }

    pub fn eat(&mut self) -> Option<Outcome> {
        self.consume(Pocket::Food, Event::Eat)
    }

    pub fn drink(&mut self) -> Option<Outcome> {
        self.consume(Pocket::Potion, Event::Drink)
    }

    fn consume(&mut self, pocket: Pocket, event: Event) -> Option<Outcome> {
        let me = self.me_mut();
        let (item, before) = (me.bag.take(pocket)?, me.fighter.points());
        let mut strength = 0;
        match item.kind {
            ItemKind::Potion { is_poisonous: true } => strength = me.train(-POTION_STRENGTH),
            ItemKind::Potion { .. } => strength = me.train(POTION_STRENGTH),
            // Poison leaves the last point, so that every death has its killer.
            ItemKind::Food { is_poisonous: true } => {
                me.fighter.wound(POISON_DAMAGE.min(before - 1));
            }
            _ => Item::HealthPack.give(&mut me.fighter),
        }
        let (amount, cell) = (strength + me.fighter.points() as i32 - before as i32, me.cell);
        if amount < 0 {
            me.mood.suffer(Setback::Poison);
        }
        self.note(Entry { amount, ..self.config.entry_for(event, item) }, cell);
        self.world.retire(item);
        Some(Outcome::Done)
    }
}
