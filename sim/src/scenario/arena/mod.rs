//! The offloading paper's deathmatch: bots of two sides, all against all, on an open plain.
//!
//! The sides are only for keeping score. A bot's side decides its skill and who gives it its
//! direction; all else is the same code for everyone.

mod footwork;
mod mind;
mod strategy;

use std::time::Duration;

use anyhow::Result;
use npcgrid::{Goal, Server, Tag};

use self::footwork::Footwork;
pub use self::mind::Skill;
use self::mind::{Mind, Sighting};
pub use self::strategy::Strategy;
use crate::Random;
use crate::game::point::{Point, advanced, along, direction, distance};
use crate::game::{Breed, Fighter, Game, Id, Item, Mark, Setup, TICK, Weapon};

const CENTRE: Point = [0.0; 2];
const BOTS_PER_SIDE: usize = 3;
const STOCK: [(Item, usize); 3] = [(Item::Rifle, 2), (Item::Ammo, 4), (Item::HealthPack, 8)];
/// Items lie within this distance of the centre.
const STOCKED_METRES: f64 = 20.0;
/// Bots appear within this distance of the centre.
const SPAWNING_METRES: f64 = 30.0;
/// So few that about half of all kills are by blade.
const ROUNDS_AT_SPAWN: u32 = 18;
const RESPAWN: Duration = Duration::from_secs(2);
const RESTOCK: Duration = Duration::from_secs(20);
/// An order for less than this share of full speed is one to stand.
const STANDING_SHARE: f64 = 0.1;
/// Aim is thrown off by a bot's velocity over about this long, so trembling dodges nothing.
const TRACKING_SECONDS: f64 = 0.2;

/// Who gives a bot its direction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Navigator {
    /// npcgrid.
    Steered,
    /// The game's own code.
    Standard,
}

/// What the bots of one side share.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Side {
    /// How they move.
    pub navigator: Navigator,
    /// How they fight.
    pub skill: Skill,
}

/// The kills so far. A kill scores one point, whichever side the victim was on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Kills {
    /// By the killer's side.
    pub by_side: [u32; 2],
    /// Those of either side that were by blade.
    pub melee: u32,
}

/// One game of the deathmatch.
#[derive(Debug)]
pub struct Arena {
    /// The game being played.
    pub game: Game,
    /// By id. The sides alternate.
    bots: Vec<Bot>,
    spots: Vec<Spot>,
    tags: [Tag; TAGS.len()],
    sight_metres: f64,
    spawning_metres: f64,
    kills: Kills,
    random: Random,
}

#[derive(Debug)]
struct Bot {
    id: Id,
    side: Side,
    breed: Breed,
    fighter: Fighter,
    mind: Mind,
    footwork: Footwork,
    /// As those who aim at it judge it.
    velocity: Point,
    back_at: Duration,
    random: Random,
}

/// A place where an item lies, and comes back some time after it is taken.
#[derive(Debug)]
struct Spot {
    id: Id,
    item: Item,
    breed: Breed,
    back_at: Duration,
}

type Test = fn(&Fighter) -> bool;

/// What the game tells npcgrid about every bot, whichever strategy listens.
const TAGS: [(&str, Test); 4] = [
    ("melee", |fighter| fighter.weapon().is_melee()),
    ("no_ammo", |fighter| fighter.ammunition() == 0.0),
    ("full_ammo", |fighter| Item::Ammo.lack(fighter) == 0.0),
    ("has_rifle", |fighter| Item::Rifle.lack(fighter) == 0.0),
];

impl Arena {
    /// The paper's arena with `scale` times the bots, the items and the ground.
    pub fn new(
        server: Server,
        setup: &Setup,
        sides: [Side; 2],
        scale: usize,
        mut random: Random,
    ) -> Result<Self> {
        let [melee, no_ammo, full_ammo, has_rifle] = TAGS.map(|(name, _)| server.tag(name));
        let tags = [melee?, no_ammo?, full_ammo?, has_rifle?];
        let mut game = Game::new(server, None)?.ignoring_overlaps();
        let [stocked_metres, spawning_metres] =
            [STOCKED_METRES, SPAWNING_METRES].map(|metres| metres * (scale as f64).sqrt());

        let mut bots = Vec::new();
        for side in sides.repeat(BOTS_PER_SIDE * scale) {
            let kind = if side.navigator == Navigator::Steered { "bot" } else { "rival" };
            let breed = game.breed(setup, kind)?;
            let id = game.spawn(breed, within(spawning_metres, &mut random));
            bots.push(Bot::new(id, side, breed, random.fork()));
        }
        let mut spots = Vec::new();
        for (item, count) in STOCK {
            let breed = game.breed(setup, item.kind())?;
            spots.extend((0..count * scale).map(|_| {
                let id = game.spawn(breed, within(stocked_metres, &mut random));
                Spot { id, item, breed, back_at: Duration::ZERO }
            }));
        }
        let (sight_metres, kills) = (setup.number("kinds.bot.sight")?, Kills::default());
        Ok(Self { game, bots, spots, tags, sight_metres, spawning_metres, kills, random })
    }

    /// Plays one tick.
    pub fn step(&mut self) -> Result<()> {
        self.bring_back();
        (0..self.bots.len()).for_each(|bot| self.think(bot));
        self.report();
        self.walk()?;
        self.jostle();
        self.fight();
        self.collect();
        Ok(())
    }

    /// The bots' ids, dead or alive.
    pub fn bots(&self) -> impl ExactSizeIterator<Item = Id> {
        self.bots.iter().map(|bot| bot.id)
    }

    /// How many bots and items are in play.
    pub fn sources(&self) -> usize {
        self.game.world().bodies().count()
    }

    /// The score.
    pub fn kills(&self) -> Kills {
        self.kills
    }

    fn bring_back(&mut self) {
        let now = self.game.now();
        for bot in self.bots.iter_mut().filter(|bot| !bot.fighter.is_alive() && now >= bot.back_at)
        {
            self.game.respawn(bot.id, bot.breed, within(self.spawning_metres, &mut bot.random));
            *bot = Bot::new(bot.id, bot.side, bot.breed, bot.random.fork());
        }
        for spot in &self.spots {
            if now >= spot.back_at && !self.game.world().is_present(spot.id) {
                self.game.respawn(spot.id, spot.breed, self.game.world().position(spot.id));
            }
        }
    }

    fn think(&mut self, index: usize) {
        let (world, now, bot) = (self.game.world(), self.game.now(), &self.bots[index]);
        if !bot.fighter.is_alive() || !bot.mind.is_due(now, |id| world.is_present(id)) {
            return;
        }
        let in_sight = |id| {
            let metres = distance(world.position(bot.id), world.position(id));
            (id != bot.id && world.is_present(id) && metres <= self.sight_metres).then_some(metres)
        };
        let enemies = self.bots.iter().filter_map(|Bot { id, fighter, .. }| {
            Some(Sighting { id: *id, distance_metres: in_sight(*id)?, what: fighter })
        });
        let items = self.spots.iter().filter_map(|&Spot { id, item, .. }| {
            Some(Sighting { id, distance_metres: in_sight(id)?, what: item })
        });
        let mut mind = bot.mind.clone();
        mind.decide((&bot.fighter, bot.side.skill), enemies, items, now, &mut self.random);
        if bot.side.navigator == Navigator::Steered {
            self.game.goal(bot.id, mind.goal.map_or(Goal::Point(CENTRE), Goal::Entity));
        }
        self.bots[index].mind = mind;
    }

    fn report(&mut self) {
        for Bot { id, fighter, .. } in self.bots.iter().filter(|bot| bot.fighter.is_alive()) {
            self.game.health(*id, fighter.health());
            for (tag, (_, holds)) in self.tags.into_iter().zip(TAGS) {
                self.game.tag(*id, tag, holds(fighter));
            }
        }
    }

    /// Moves every bot at once, at full speed or not at all. Of an order only the direction counts.
    fn walk(&mut self) -> Result<()> {
        let (before, now) = (self.game.world().positions().to_vec(), self.game.now());
        self.game.step(TICK)?;
        let dt = TICK.as_secs_f64();
        for bot in self.bots.iter_mut().filter(|bot| bot.fighter.is_alive()) {
            let (from, speed) = (before[bot.id as usize], bot.breed.speed);
            let ordered = self.game.world().position(bot.id);
            let heading = match bot.side.navigator {
                Navigator::Standard => bot.standard_heading(&before, now),
                Navigator::Steered if distance(from, ordered) < STANDING_SHARE * speed * dt => {
                    [0.0; 2]
                }
                Navigator::Steered => direction(from, ordered),
            };
            self.game.place(bot.id, advanced(from, heading, speed * dt));
            bot.velocity = along(bot.velocity, heading.map(|x| x * speed), dt / TRACKING_SECONDS);
        }
        Ok(())
    }

    /// Bots are solid: two that overlap each give way by half.
    fn jostle(&mut self) {
        let alive = self.bots.iter().filter(|bot| bot.fighter.is_alive());
        let mut bodies = Vec::from_iter(alive.map(|bot| (bot, self.game.world().position(bot.id))));
        bodies.sort_unstable_by(|(_, a), (_, b)| a[0].total_cmp(&b[0]));
        for (index, &(bot, here)) in bodies.iter().enumerate() {
            let width = 2.0 * bot.breed.radius;
            let beside = bodies[index + 1..].iter().take_while(|(_, at)| at[0] - here[0] < width);
            for &(other, there) in beside {
                let (overlap, away) = (width - distance(here, there), direction(there, here));
                for (id, share) in [(bot.id, 0.5), (other.id, -0.5)] {
                    let position = self.game.world().position(id);
                    self.game.place(id, advanced(position, away, share * overlap.max(0.0)));
                }
            }
        }
    }

    /// All attack before anyone falls, and hits land in a random order, so that no id is favoured.
    fn fight(&mut self) {
        let mut hits = Vec::from_iter((0..self.bots.len()).filter_map(|bot| self.attack(bot)));
        for placed in 1..hits.len() {
            hits.swap(placed, self.random.below(placed + 1));
        }
        for &(attacker, victim, weapon) in &hits {
            let bot = &mut self.bots[victim];
            if bot.fighter.wound(weapon.damage) {
                self.kills.by_side[attacker % 2] += 1;
                self.kills.melee += u32::from(weapon.is_melee());
                bot.back_at = self.game.now() + RESPAWN;
                self.game.despawn(bot.id);
            }
        }
        for (attacker, victim, _) in hits {
            let (attacker, victim) = (&self.bots[attacker], &self.bots[victim]);
            if attacker.fighter.is_alive() && victim.fighter.is_alive() {
                self.game.attack(victim.id, attacker.id);
            }
        }
    }

    /// The attacker, the victim and the weapon, if this bot attacks and hits.
    fn attack(&mut self, attacker: usize) -> Option<(usize, usize, Weapon)> {
        let (world, now) = (self.game.world(), self.game.now());
        let bot = Some(&self.bots[attacker]).filter(|bot| bot.fighter.is_alive())?;
        let victim = bot.mind.aims_at(now)? as usize;
        let Bot { id, breed, velocity, .. } = self.bots[victim];
        let (from, to) = (world.position(bot.id), world.position(id));
        let (bot, distance_metres) = (&mut self.bots[attacker], distance(from, to));
        let weapon = bot.fighter.attack(distance_metres, now)?;

        let [x, y] = direction(from, to);
        let crossing_speed = (x * velocity[1] - y * velocity[0]).abs();
        let mark = Mark { distance_metres, radius_metres: breed.radius, crossing_speed };
        let chance = bot.side.skill.aim.chance(&weapon, mark);
        bot.random.chance(chance).then_some((attacker, victim, weapon))
    }

    /// An item goes to the nearest of the bots that touch it and lack it.
    fn collect(&mut self) {
        for spot in &mut self.spots {
            let world = self.game.world();
            if !world.is_present(spot.id) {
                continue;
            }
            let gap = |bot: &Bot| {
                let reach = bot.breed.radius + spot.breed.radius;
                distance(world.position(bot.id), world.position(spot.id)) - reach
            };
            let takers = self.bots.iter_mut().filter(|bot| {
                gap(bot) <= 0.0 && bot.fighter.is_alive() && spot.item.lack(&bot.fighter) > 0.0
            });
            if let Some(bot) = takers.min_by(|a, b| gap(a).total_cmp(&gap(b))) {
                spot.item.give(&mut bot.fighter);
                spot.back_at = self.game.now() + RESTOCK;
                self.game.despawn(spot.id);
            }
        }
    }
}

impl Bot {
    fn new(id: Id, side: Side, breed: Breed, random: Random) -> Self {
        let (fighter, back_at) = (Fighter::new(ROUNDS_AT_SPAWN), Duration::ZERO);
        let (mind, footwork, velocity) = Default::default();
        Self { id, side, breed, fighter, mind, footwork, velocity, back_at, random }
    }

    /// Straight for the goal, unless that is an enemy to manoeuvre against.
    fn standard_heading(&mut self, positions: &[Point], now: Duration) -> Point {
        let (from, goal) = (positions[self.id as usize], self.mind.goal);
        let to = goal.map_or(CENTRE, |goal| positions[goal as usize]);
        let ahead = direction(from, to);
        if goal.is_none() || goal != self.mind.target {
            return ahead;
        }
        let enemy = (ahead, distance(from, to));
        self.footwork.heading(enemy, &self.fighter.weapon(), now, &mut self.random)
    }
}

/// A point drawn evenly from a disc round the centre.
fn within(radius_metres: f64, random: &mut Random) -> Point {
    advanced(CENTRE, random.direction(), radius_metres * random.between(0.0..1.0).sqrt())
}
