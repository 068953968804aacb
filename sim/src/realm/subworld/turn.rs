//! One agent's second: sense, reason, act.

use std::ops::Range;

use super::{Subworld, ThreadContext};
use crate::game::Fighter;
use crate::game::point::Cell;
use crate::random::SlimRandom;
use crate::realm::Config;
use crate::realm::agent::{Agent, Pocket, Presence, USUAL_STRENGTH};
use crate::realm::land::{Direction, Layer, squared_distance};
use crate::realm::log::{Entry, Event};
use crate::realm::reason::{Action, Body, Condition, Outcome, PlanState, Reasoner};

/// A player stays with its own type or its sideline for so long at a time.
const SPELL_SECONDS: u32 = 30;
/// The chances in each second that a contented and a bored player log off.
const LOGOFF_CHANCES: [f64; 2] = [0.0005, 0.005];
const ABSENCE_SECONDS: Range<f64> = 20.0..90.0;
/// The share of its seconds in which a bored player does nothing.
const BORED_IDLING: f64 = 0.45;
/// The share of its seconds in which a frustrated player mashes the keys.
const FRUSTRATED_FLAILING: f64 = 0.3;
const HURT_BELOW: f64 = 0.5;

pub(super) struct Turn<'a> {
    pub world: &'a mut Subworld,
    pub config: &'a Config,
    pub context: &'a mut ThreadContext,
    pub slot: usize,
}

impl Turn<'_> {
    pub fn play(mut self) {
        let second = self.world.second;
        match self.me().presence {
            Presence::Here if self.me().is_player() => self.play_player(),
            Presence::Here => self.play_monster(),
            Presence::LoggedOff { until } if until <= second => self.come_back(Event::Logon),
            Presence::Dead { until } if until <= second => self.come_back(Event::Spawn),
            _ => {}
        }
    }

    pub fn me(&self) -> &Agent {
        &self.world.agents[self.slot]
    }

    pub fn me_mut(&mut self) -> &mut Agent {
        &mut self.world.agents[self.slot]
    }

    /// Logs something that the agent does, from where it stands, at or towards `to`.
    pub fn note(&mut self, entry: Entry, to: Cell) {
        let me = &self.world.agents[self.slot];
        self.context.log.note(Entry { agent: me.id, from: me.cell, to, ..entry }, me.label());
    }

    fn come_back(&mut self, event: Event) {
        let Some(cell) = self.world.draw_free_cell() else { return };
        self.world.place(self.slot, cell);
        let room = self.world.room_at(cell, self.config);
        let me = self.me_mut();
        if !me.fighter.is_alive() {
            (me.fighter, me.strength) = (Fighter::new(0), USUAL_STRENGTH);
        }
        (me.destination, me.last_attack) = (None, None);
        me.memory.visit(room);
        self.note(Entry::of(event), cell);
    }

    /// Takes the player in `slot` out of the game for a while.
    pub fn log_off(&mut self, slot: usize) {
        let agent = &mut self.world.agents[slot];
        let until = self.world.second + agent.random.between(ABSENCE_SECONDS) as u32;
        agent.mood.rest();
        let entry =
            Entry { agent: agent.id, from: agent.cell, to: agent.cell, ..Entry::of(Event::Logoff) };
        self.context.log.note(entry, agent.label());
        self.world.lift(slot, Presence::LoggedOff { until });
    }

    fn play_monster(&mut self) {
        match self.world.adapter.as_ref().and_then(|adapter| adapter.order(self.slot)) {
            Some(order) => self.obey(order),
            None => self.be_greedy(),
        }
    }

    fn play_player(&mut self) {
        let (second, config) = (self.world.second, self.config);
        let me = self.me_mut();
        me.mood.pass();
        let (is_bored, is_calm) = (me.mood.is_bored(), me.alarm(second).is_none());
        if is_calm && me.random.chance(LOGOFF_CHANCES[usize::from(is_bored)]) {
            return self.log_off(self.slot);
        }
        if is_calm && me.random.chance(if is_bored { BORED_IDLING } else { me.dawdling.into() }) {
            return;
        }
        if me.mood.is_frustrated() && me.random.chance(FRUSTRATED_FLAILING) {
            let direction = Direction::new(me.random.below(8));
            self.blunder(direction);
            return;
        }
        if (second + me.id).is_multiple_of(SPELL_SECONDS) {
            self.reconsider_leaning();
        }

        let (last, leaning) = (self.me().action, self.me().leaning as usize);
        let action = match self.me().reasoner {
            Reasoner::Greedy => return self.be_greedy(),
            Reasoner::Markov => config.chains[leaning].act(last, self),
            Reasoner::Plan(mut state) => {
                let action = config.plans[leaning].act(&mut state, self);
                self.me_mut().reasoner = Reasoner::Plan(state);
                action
            }
        };
        if std::mem::replace(&mut self.me_mut().action, action) != action {
            self.note(
                Entry { name: action.into_str(), ..Entry::of(Event::Decide) },
                self.me().cell,
            );
        }
    }

    fn reconsider_leaning(&mut self) {
        let share = self.config.sideline_share;
        let me = self.me_mut();
        let leaning = me.player_type.filter(|_| !me.random.chance(share)).unwrap_or(me.sideline);
        if std::mem::replace(&mut me.leaning, leaning) != leaning
            && let Reasoner::Plan(state) = &mut me.reasoner
        {
            *state = PlanState::default();
        }
    }

    /// Goes for the closest player, or for a player the closest of anyone.
    fn be_greedy(&mut self) {
        let (world, me) = (&*self.world, self.me());
        let monster = me.is_player().then(|| self.nearest(&world.monsters)).flatten();
        let prey = self.nearest(&world.players).into_iter().chain(monster);
        match prey.min_by_key(|&slot| squared_distance(me.cell, world.agents[slot].cell)) {
            Some(slot) => self.fight(slot),
            None => self.wander(),
        };
    }

    /// Whether `cell` is within the radius of vision, with no wall between.
    pub fn sees(&self, cell: Cell) -> bool {
        let (from, radius) = (self.me().cell, self.config.vision_cells);
        squared_distance(from, cell) <= radius * radius && self.world.land.is_in_view(from, cell)
    }

    /// The slot of the nearest other agent of `layer` that is in sight.
    pub fn nearest(&self, layer: &Layer<u32>) -> Option<usize> {
        let from = self.me().cell;
        let cell =
            layer.nearest(from, self.config.vision_cells, |it| it != from && self.sees(it))?;
        layer.get(cell).map(|&slot| slot as usize)
    }

    /// The other players within the radius of vision, walls or not, each with its slot.
    pub fn players_around(&self) -> impl Iterator<Item = (usize, &Agent)> {
        let Subworld { players, agents, .. } = &*self.world;
        let slots = players
            .around(self.me().cell, self.config.vision_cells)
            .filter_map(|it| players.get(it));
        slots.map(|&slot| (slot as usize, &agents[slot as usize])).filter(|it| it.0 != self.slot)
    }

    /// The nearest item in sight that the player has room for, or has no room for.
    pub fn nearest_item(&self, fits: bool) -> Option<Cell> {
        let (me, items) = (self.me(), &self.world.items);
        items.nearest(me.cell, self.config.vision_cells, |cell| {
            items.get(cell).is_some_and(|it| me.bag.has(it.kind.pocket()) != fits)
                && self.sees(cell)
        })
    }

    /// Whoever has just attacked, if still in sight.
    fn attacker(&self) -> Option<usize> {
        let last_attack = self.me().alarm(self.world.second)?;
        let it = self.world.agents.get(last_attack.slot as usize)?;
        let is_there = it.id == last_attack.attacker && it.presence == Presence::Here;
        (is_there && self.sees(it.cell)).then_some(last_attack.slot as usize)
    }

    fn foe(&self) -> Option<usize> {
        let foe = self.me().memory.foe?;
        self.players_around().find(|(_, it)| it.id == foe && self.sees(it.cell)).map(|it| it.0)
    }
}

impl Body for Turn<'_> {
    fn holds(&self, condition: Condition) -> bool {
        let (world, me) = (&*self.world, self.me());
        match condition {
            Condition::Hurt => me.fighter.health() < HURT_BELOW,
            Condition::Strong => me.strength > USUAL_STRENGTH,
            Condition::Attacked => me.alarm(world.second).is_some(),
            Condition::Armed => me.bag.has(Pocket::Weapon),
            Condition::HasKey => me.bag.has(Pocket::Key),
            Condition::HasFood => me.bag.has(Pocket::Food),
            Condition::HasPotion => me.bag.has(Pocket::Potion),
            Condition::SeesPlayer => self.nearest(&world.players).is_some(),
            Condition::SeesMonster => self.nearest(&world.monsters).is_some(),
            Condition::SeesItem => self.nearest_item(true).is_some(),
            Condition::SeesFoe => self.foe().is_some(),
            Condition::RecallsItem => me.memory.cache.is_some(),
            Condition::DiedHere => me.memory.grave == Some(world.room_at(me.cell, self.config)),
        }
    }

    fn attempt(&mut self, action: Action) -> Outcome {
        let outcome = match action {
            Action::Idle => Some(Outcome::Underway),
            Action::Wander => Some(self.wander()),
            Action::Explore => self.explore(),
            Action::Gather => self.gather(),
            Action::Fetch => self.fetch(),
            Action::Chat => self.chat(),
            Action::Attack => self.nearest(&self.world.players).map(|slot| self.fight(slot)),
            Action::Hunt => self.nearest(&self.world.monsters).map(|slot| self.fight(slot)),
            Action::Defend => self.attacker().map(|slot| self.fight(slot)),
            Action::Avenge => self.foe().map(|slot| self.fight(slot)),
            Action::Flee => self.attacker().and_then(|slot| self.flee(slot)),
            Action::Eat => self.eat(),
            Action::Drink => self.drink(),
        };
        outcome.unwrap_or(Outcome::Impossible)
    }

    fn random(&mut self) -> &mut SlimRandom {
        &mut self.me_mut().random
    }
}
