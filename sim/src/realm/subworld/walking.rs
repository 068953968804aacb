//! The actions that get an agent somewhere. One that returns `None` was impossible.

use super::adapter::Order;
use super::turn::Turn;
use crate::game::point::Cell;
use crate::realm::agent::{Agent, Destination, PlayerType, Pocket, Presence, Room, Setback};
use crate::realm::land::{Direction, Door, Side, room_of, steps_between};
use crate::realm::log::{Entry, Event};
use crate::realm::reason::{Body, Outcome};

/// How long a door stays open to all, once a key has been spent on it.
const OPEN_SECONDS: u32 = 30;
/// How often a wanderer veers.
const VEER_CHANCE: f64 = 0.25;
/// An explorer this close to a room's middle has seen the room.
const ARRIVAL_STEPS: i32 = 3;
const NEW_ROOM_JOY_SECONDS: f32 = 70.0;

/// Has a player take in the room that it has come into.
pub(super) fn look_round(agent: &mut Agent, room: Room) {
    if agent.memory.visit(room) {
        agent.enjoy(PlayerType::Explorer, NEW_ROOM_JOY_SECONDS);
    }
}

impl Turn<'_> {
    /// Spends the second on a step or on the door in its way, unless a wall or a body is there.
    fn step(&mut self, direction: Direction) -> bool {
        let from = self.me().cell;
        let to = direction.after(from);
        if !self.world.land.can_step(from, direction) || !self.world.is_free(to) {
            return false;
        }
        match self.world.land.door(to) {
            Some(_) if !self.me().is_player() => return false,
            Some(Door::Gate(side)) => {
                self.note(Entry { name: side.into_str(), ..Entry::of(Event::LeaveWorld) }, to);
                self.world.lift(self.slot, Presence::Between);
                self.me_mut().cell = to;
            }
            Some(Door::Locked(door)) if self.is_shut(door) => self.try_lock(door, to),
            _ => self.walk(to),
        }
        self.me_mut().heading = direction;
        true
    }

    /// A door does not lock on someone who stands in it.
    fn is_shut(&self, door: usize) -> bool {
        self.world.open_until[door] <= self.world.second && self.world.land.is_floor(self.me().cell)
    }

    fn walk(&mut self, to: Cell) {
        let (from, second) = (self.me().cell, self.world.second);
        self.note(Entry::of(Event::Walk), to);
        self.world.lift(self.slot, Presence::Here);
        self.world.place(self.slot, to);
        self.me_mut().moved_at = second;
        if room_of(from) != room_of(to) && self.me().is_player() {
            let room = self.world.room_at(to, self.config);
            look_round(self.me_mut(), room);
        }
    }

    fn try_lock(&mut self, door: usize, at: Cell) {
        if let Some(key) = self.me_mut().bag.take(Pocket::Key) {
            self.note(self.config.entry_for(Event::Unlock, key), at);
            self.world.open_until[door] = self.world.second + OPEN_SECONDS;
            self.world.retire(key);
        } else {
            self.note(Entry::of(Event::Rattle), at);
            self.give_up();
        }
    }

    /// Drops the destination, and counts it as visited so as to try elsewhere.
    fn give_up(&mut self) {
        let me = self.me_mut();
        match me.destination.take() {
            Some(Destination { room: Some(room), .. }) => _ = me.memory.visit(room),
            Some(Destination { room: None, .. }) => me.memory.cache = None,
            None => return,
        }
        me.mood.suffer(Setback::Barred);
    }

    /// Steps in `direction` or as near to it as is free.
    fn step_about(&mut self, direction: Direction) -> bool {
        let hand = if self.random().chance(0.5) { 1 } else { -1 };
        [0, 1, -1, 2, -2].into_iter().any(|eighths| self.step(direction.turned(hand * eighths)))
    }

    /// Steps in `direction`, or bumps into what is there.
    pub fn blunder(&mut self, direction: Direction) {
        if !self.step(direction) {
            self.bump(direction);
        }
    }

    fn bump(&mut self, direction: Direction) {
        self.note(Entry::of(Event::Bump), direction.after(self.me().cell).map(|it| it.max(0)));
    }

    /// Spends the second on getting nearer to `cell`, round whatever is in the way.
    pub fn approach(&mut self, cell: Cell) -> Outcome {
        let direction = Direction::between(self.me().cell, cell);
        if !self.step_about(direction) {
            self.bump(direction);
        }
        Outcome::Underway
    }

    pub fn wander(&mut self) -> Outcome {
        let me = self.me_mut();
        if me.random.chance(VEER_CHANCE) {
            me.heading = me.heading.turned(if me.random.chance(0.5) { 1 } else { -1 });
        }
        let heading = me.heading;
        if !self.step_about(heading) {
            self.bump(heading);
            self.me_mut().heading = heading.turned(4);
        }
        Outcome::Underway
    }

    pub fn flee(&mut self, attacker: usize) -> Option<Outcome> {
        let away = Direction::between(self.world.agents[attacker].cell, self.me().cell);
        self.step_about(away).then_some(Outcome::Underway)
    }

    /// Makes for the neighbouring room that it has been away from longest, but not for its grave.
    pub fn explore(&mut self) -> Option<Outcome> {
        if self.me().destination.is_none_or(|it| it.room.is_none()) {
            let first = self.random().below(4);
            let (world, me) = (&*self.world, self.me());
            let ways = (first..first + 4).map(|it| Side::ALL[it % 4]).filter_map(|side| {
                let cell = world.land.way(me.cell, side)?;
                let is_gate = room_of(cell) == room_of(me.cell);
                let beyond = if is_gate { side.outwards().after(cell) } else { cell };
                Some((cell, world.room_at(beyond, self.config)))
            });
            let appeal = |room| (me.memory.grave != Some(room), me.memory.age(room));
            let (cell, room) = ways.max_by_key(|&(_, room)| appeal(room))?;
            self.set_out(Destination { cell, room: Some(room) });
        }
        let cell = self.me().destination?.cell;
        let outcome = self.travel()?;
        let is_gate = matches!(self.world.land.door(cell), Some(Door::Gate(_)));
        let me = self.me_mut();
        if me.presence == Presence::Between
            || !is_gate && steps_between(me.cell, cell) <= ARRIVAL_STEPS
        {
            me.destination = None;
            return Some(Outcome::Done);
        }
        Some(outcome)
    }

    /// Goes back for the item that it had to leave.
    pub fn fetch(&mut self) -> Option<Outcome> {
        let cell = self.me().memory.cache?;
        if self.sees(cell) || steps_between(self.me().cell, cell) <= 1 {
            let fits =
                self.world.items.get(cell).is_some_and(|it| !self.me().bag.has(it.kind.pocket()));
            let outcome = fits.then(|| self.collect(cell));
            if outcome != Some(Outcome::Underway) {
                self.me_mut().memory.cache = None;
            }
            return outcome;
        }
        self.set_out(Destination { cell, room: None });
        self.travel()
    }

    fn set_out(&mut self, destination: Destination) {
        let me = self.me_mut();
        if me.destination.replace(destination) != Some(destination) {
            me.route.forget();
        }
    }

    /// Takes a step along the route to the destination, which A* finds when there is none.
    fn travel(&mut self) -> Option<Outcome> {
        let me = &mut self.world.agents[self.slot];
        let (from, to) = (me.cell, me.destination?.cell);
        let next = me.route.next(from).or_else(|| {
            let is_found = self.context.pathfinder.find(&self.world.land, from, to, &mut me.route);
            is_found.then(|| me.route.next(from))?
        });
        if next.is_none() {
            if from != to {
                self.note(Entry::of(Event::NoRoute), to);
            }
            self.give_up();
        }
        next.map(|cell| self.approach(cell))
    }

    /// Has a monster do as npcgrid says, so far as the realm's rules allow.
    pub fn obey(&mut self, Order { cell, target }: Order) {
        let from = self.me().cell;
        if cell != from {
            self.step_about(Direction::between(from, cell));
        }
        let is_there = |slot: &usize| self.world.agents[*slot].presence == Presence::Here;
        let target = target.filter(is_there).filter(|&slot| self.reaches(slot));
        let victim = target.or_else(|| self.nearest(&self.world.players));
        if let Some(slot) = victim.filter(|&slot| self.reaches(slot)) {
            self.strike(slot);
        }
    }
}
