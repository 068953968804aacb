//! One life of one bot. [`Bot::heading`] is all that differs between steered and standard bots.

use std::time::Duration;

use npcgrid::Tag;

use super::brain::Brain;
use super::dodging::Dodging;
use super::{CENTRE, Navigator, Side};
use crate::Random;
use crate::game::point::{Point, advanced, along, direction, distance};
use crate::game::{Archetype, Fighter, Game, Id, Item, TICK};

/// So few that about half of all kills are by blade.
const ROUNDS_AT_SPAWN: u32 = 18;
/// An order for less than this share of full speed is one to stand.
const STANDING_SHARE: f64 = 0.1;
/// Aim is thrown off by a bot's velocity over about this long, so trembling dodges nothing.
const TRACKING_SECONDS: f64 = 0.2;

type Test = fn(&Fighter) -> bool;

/// What the game tells npcgrid about every bot, whichever strategy listens.
pub(super) const TAGS: [(&str, Test); 4] = [
    ("melee", |fighter| fighter.weapon().is_melee()),
    ("no_ammo", |fighter| fighter.ammunition() == 0.0),
    ("full_ammo", |fighter| Item::Ammo.lack(fighter) == 0.0),
    ("has_rifle", |fighter| Item::Rifle.lack(fighter) == 0.0),
];

#[derive(Debug)]
pub(super) struct Bot {
    pub id: Id,
    pub side: Side,
    pub archetype: Archetype,
    pub fighter: Fighter,
    pub brain: Brain,
    /// As those who aim at it judge it.
    pub velocity: Point,
    /// When it returns, if it is dead.
    pub back_at: Duration,
    pub random: Random,
    dodging: Dodging,
    /// The health and the tags that npcgrid was last told of.
    reported: Option<(f64, [bool; TAGS.len()])>,
}

impl Bot {
    pub fn new(id: Id, side: Side, archetype: Archetype, random: Random) -> Self {
        let fighter = Fighter::new(ROUNDS_AT_SPAWN);
        let (brain, velocity, back_at, dodging, reported) = Default::default();
        Self { id, side, archetype, fighter, brain, velocity, back_at, random, dodging, reported }
    }

    /// Tells npcgrid of its health and its tags, if they have changed.
    pub fn report(&mut self, game: &mut Game, tags: [Tag; TAGS.len()]) {
        let news @ (health, held) =
            (self.fighter.health(), TAGS.map(|(_, holds)| holds(&self.fighter)));
        if self.reported.replace(news) != Some(news) {
            game.health(self.id, health);
            tags.into_iter().zip(held).for_each(|(tag, set)| game.tag(self.id, tag, set));
        }
    }

    /// Takes one stride from where it was `before` the orders moved the steered bots.
    pub fn walk(&mut self, game: &mut Game, before: &[Point], now: Duration) {
        let heading = self.heading(game.world().position(self.id), before, now);
        let (velocity, dt) = (heading.map(|x| x * self.archetype.speed), TICK.as_secs_f64());
        game.place(self.id, advanced(before[self.id as usize], velocity, dt));
        self.velocity = along(self.velocity, velocity, dt / TRACKING_SECONDS);
    }

    /// A unit vector, or zero to stand. Of an order only the direction counts.
    fn heading(&mut self, ordered: Point, before: &[Point], now: Duration) -> Point {
        let (from, goal) = (before[self.id as usize], self.brain.goal);
        if self.side.navigator == Navigator::Steered {
            let least_metres = STANDING_SHARE * self.archetype.speed * TICK.as_secs_f64();
            let stands = distance(from, ordered) < least_metres;
            return if stands { [0.0; 2] } else { direction(from, ordered) };
        }
        // Straight for the goal, unless that is an enemy to manoeuvre against.
        let to = goal.map_or(CENTRE, |goal| before[goal as usize]);
        let ahead = direction(from, to);
        if goal.is_none() || goal != self.brain.target {
            return ahead;
        }
        let enemy = (ahead, distance(from, to));
        self.dodging.heading(enemy, &self.fighter.weapon(), now, &mut self.random)
    }
}
