//! One subworld, second by second. It knows nothing of threads, ranks or files.

mod actions;
mod adapter;
mod creation;
mod turn;
mod walking;

use std::collections::VecDeque;

use anyhow::Result;
use npcgrid::Server;
use serde::{Deserialize, Serialize};

use self::adapter::Adapter;
pub use self::adapter::dry_run;
use self::turn::Turn;
use super::Config;
use super::agent::{Agent, Item, Presence, Room, Setback};
use super::census::Census;
use super::land::{Door, Land, Layer, Pathfinder, Side, room_of};
use super::log::{Entry, Event, LogBuffer};
use crate::Random;
use crate::game::point::Cell;

/// How long an item that is used up stays away.
const REGROWTH_SECONDS: u32 = 20;

/// An agent on its way to another subworld.
#[derive(Debug, Serialize, Deserialize)]
pub struct Migrant {
    pub agent: Agent,
    /// The number of the subworld that it goes to.
    pub to: u32,
    /// The side that it comes in by.
    side: Side,
    has_waited: bool,
}

/// What a thread lends to each subworld in turn.
#[derive(Debug)]
pub struct ThreadContext {
    pub log: LogBuffer,
    pub pathfinder: Pathfinder,
}

#[derive(Debug)]
pub struct Subworld {
    /// From 0, row by row.
    pub number: u32,
    land: Land,
    /// For each door with a lock, the second at which it locks again.
    open_until: Vec<u32>,
    /// All who belong here, on the map or not. They act in this order.
    agents: Vec<Agent>,
    /// Who stands where, by their place in `agents`.
    players: Layer<u32>,
    monsters: Layer<u32>,
    items: Layer<Item>,
    /// Items out of play, each with the second from which it may come back.
    dormant: VecDeque<(u32, Item)>,
    /// Those who have come from other subworlds and are not yet on the map, first come first.
    limbo: Vec<Migrant>,
    /// Those who have left in this second.
    departures: Vec<Migrant>,
    random: Random,
    /// Present if npcgrid steers the monsters, or someone is watching.
    adapter: Option<Box<Adapter>>,
    second: u32,
    kills: u64,
    crossings: u64,
}

impl Subworld {
    /// Plays one second. In second 0 the agents only come into play.
    pub fn play(
        &mut self,
        second: u32,
        config: &Config,
        context: &mut ThreadContext,
    ) -> Result<()> {
        self.second = second;
        self.admit(config, &mut context.log);
        self.regrow(config, &mut context.log);
        if let Some(adapter) = self.adapter.as_mut().filter(|_| second > 0) {
            adapter.play(&self.agents, &self.items, config, second)?;
        }
        let mut has_leavers = false;
        for slot in 0..self.agents.len() {
            Turn { world: self, config, context, slot }.play();
            has_leavers |= self.agents[slot].presence == Presence::Between;
        }
        if has_leavers {
            self.collect_departures(config);
        }
        Ok(())
    }

    fn is_free(&self, cell: Cell) -> bool {
        !self.players.has(cell) && !self.monsters.has(cell)
    }

    fn draw_free_cell(&mut self) -> Option<Cell> {
        let Self { land, random, players, monsters, .. } = self;
        land.draw_cell(random, |cell| !players.has(cell) && !monsters.has(cell))
    }

    fn layer_of(&mut self, slot: usize) -> &mut Layer<u32> {
        if self.agents[slot].is_player() { &mut self.players } else { &mut self.monsters }
    }

    /// Puts an agent on a free cell.
    fn place(&mut self, slot: usize, cell: Cell) {
        (self.agents[slot].cell, self.agents[slot].presence) = (cell, Presence::Here);
        self.layer_of(slot).insert(cell, slot as u32);
    }

    /// Takes an agent off the map.
    fn lift(&mut self, slot: usize, presence: Presence) {
        let cell = self.agents[slot].cell;
        self.agents[slot].presence = presence;
        self.layer_of(slot).remove(cell);
    }

    /// Takes an item out of play for a while.
    fn retire(&mut self, item: Item) {
        self.dormant.push_back((self.second + REGROWTH_SECONDS, item));
    }

    /// The room that holds `cell`, which may lie just beyond the border.
    fn room_at(&self, cell: Cell, config: &Config) -> Room {
        let (place, rooms, room) = (config.place_of(self.number), self.land.rooms(), room_of(cell));
        [0, 1].map(|axis| {
            let is_beyond = cell[axis] >= self.land.terrain().size()[axis];
            let within = if is_beyond { rooms[axis] } else { room[axis] };
            (place[axis] * rooms[axis] + within).rem_euclid(config.across as i32 * rooms[axis])
                as u16
        })
    }

    /// Lets in those in limbo for whom there is room within their gate.
    fn admit(&mut self, config: &Config, log: &mut LogBuffer) {
        for mut migrant in std::mem::take(&mut self.limbo) {
            let Migrant { agent, side, has_waited, .. } = &mut migrant;
            let gate = self.land.gate_facing(*side, agent.cell);
            let cell = match gate {
                Some(gate) => self.land.landing(*side, gate).find(|&cell| self.is_free(cell)),
                // A map may have no room at all on one side.
                None => self.draw_free_cell(),
            };
            let from = gate.or(cell).unwrap_or(agent.cell);
            let entry = |event, to| Entry {
                agent: agent.id,
                from,
                to,
                name: side.into_str(),
                ..Entry::of(event)
            };
            let Some(cell) = cell else {
                if !std::mem::replace(has_waited, true) {
                    log.note(entry(Event::Limbo, from), agent.label());
                }
                agent.mood.pass();
                agent.mood.suffer(Setback::Queue);
                self.limbo.push(migrant);
                continue;
            };
            log.note(entry(Event::EnterWorld, cell), agent.label());
            (agent.heading, agent.moved_at) = (side.opposite().outwards(), self.second);
            walking::look_round(agent, self.room_at(cell, config));
            // Doubling would leave half of the realm's memory unused.
            if self.agents.len() == self.agents.capacity() {
                self.agents.reserve_exact(self.agents.len() / 16 + 4);
            }
            self.agents.push(migrant.agent);
            self.place(self.agents.len() - 1, cell);
        }
    }

    fn regrow(&mut self, config: &Config, log: &mut LogBuffer) {
        while let Some(&(due, item)) = self.dormant.front()
            && due <= self.second
            && let Some(cell) = self.land.draw_cell(&mut self.random, |cell| !self.items.has(cell))
        {
            self.dormant.pop_front();
            self.items.insert(cell, item);
            log.announce(Entry { from: cell, to: cell, ..config.entry_for(Event::Appear, item) });
        }
        if self.second == 0 {
            self.dormant.shrink_to_fit();
        }
    }

    /// Moves those who have passed a gate to the departures.
    fn collect_departures(&mut self, config: &Config) {
        for slot in (0..self.agents.len()).rev() {
            if self.agents[slot].presence != Presence::Between {
                continue;
            }
            let mut agent = self.agents.swap_remove(slot);
            if let Some(moved) = self.agents.get(slot).filter(|it| it.presence == Presence::Here) {
                self.place(slot, moved.cell);
            }
            let Some(Door::Gate(side)) = self.land.door(agent.cell) else {
                unreachable!("only a gate leads out")
            };
            let to = config.neighbour(self.number, side).expect("a gate has a subworld beyond it");
            (agent.destination, agent.last_attack, agent.memory.cache) = (None, None, None);
            self.departures.push(Migrant { agent, to, side: side.opposite(), has_waited: false });
            self.crossings += 1;
        }
    }

    /// Hands over those who have left.
    pub fn departures(&mut self) -> impl Iterator<Item = Migrant> {
        self.departures.drain(..)
    }

    /// Queues a newcomer, who comes in during the next second if there is room.
    pub fn receive(&mut self, migrant: Migrant) {
        self.limbo.push(migrant);
    }

    /// Every agent that it answers for.
    pub fn agents(&self) -> impl Iterator<Item = &Agent> {
        self.agents.iter().chain(self.limbo.iter().chain(&self.departures).map(|it| &it.agent))
    }

    /// Counts what it holds and what has happened in it.
    pub fn census(&self) -> Census {
        let lying = self.items.iter().map(|(_, &item)| item);
        let carried = self.agents().flat_map(|agent| agent.bag.items());
        let items = lying.chain(carried).chain(self.dormant.iter().map(|&(_, item)| item));
        Census {
            agents: self.agents().map(|agent| agent.id).collect(),
            items: items.map(|item| item.id).collect(),
            kills: self.kills,
            crossings: self.crossings,
            steering: self.adapter.as_ref().map(|adapter| adapter.steering).unwrap_or_default(),
            ..Census::default()
        }
    }

    /// The server that shows this subworld. Asking for it changes nothing in the game.
    pub fn server(&mut self) -> Result<&mut Server> {
        let adapter = match self.adapter.take() {
            Some(adapter) => adapter,
            None => Box::new(Adapter::for_watching(&self.land)?),
        };
        Ok(self.adapter.insert(adapter).server())
    }
}
