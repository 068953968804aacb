//! The offloading paper's deathmatch: bots of two sides, all against all, on an open plain.
//!
//! The sides are only for keeping score. A bot's side decides its skill and who gives it its
//! direction; all else is the same code for everyone.

mod bot;
mod brain;
mod dodging;
mod matchup;
mod pickups;
mod strategy;

use std::time::Duration;

use anyhow::Result;
use npcgrid::{Goal, Server, Tag};

use self::bot::{Bot, TAGS};
use self::brain::Sighting;
pub use self::brain::Skill;
pub use self::matchup::{Matchup, Outcome};
use self::pickups::{Pickups, Spot};
pub use self::strategy::Strategy;
use crate::Random;
use crate::game::point::{Point, advanced, direction, distance};
use crate::game::{Game, Id, Setup, TICK, Target, Weapon};

const CENTRE: Point = [0.0; 2];
const BOTS_PER_SIDE: usize = 3;
/// Bots appear within this distance of the centre.
const SPAWNING_METRES: f64 = 30.0;
const RESPAWN: Duration = Duration::from_secs(2);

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
    /// By the victim's side.
    pub of_side: [u32; 2],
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
    pickups: Pickups,
    tags: [Tag; TAGS.len()],
    sight_metres: f64,
    scale: usize,
    kills: Kills,
    random: Random,
}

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

        let mut bots = Vec::new();
        for side in sides.repeat(BOTS_PER_SIDE * scale) {
            let kind = if side.navigator == Navigator::Steered { "bot" } else { "rival" };
            let archetype = game.archetype(setup, kind)?;
            let id = game.spawn(archetype, within(SPAWNING_METRES, scale, &mut random));
            bots.push(Bot::new(id, side, archetype, random.fork()));
        }
        let pickups = Pickups::new(&mut game, setup, scale, &mut random)?;
        let (sight_metres, kills) = (setup.number("kinds.bot.sight")?, Kills::default());
        Ok(Self { game, bots, pickups, tags, sight_metres, scale, kills, random })
    }

    /// Plays one tick.
    pub fn step(&mut self) -> Result<()> {
        self.bring_back();
        self.pickups.replenish(&mut self.game);
        (0..self.bots.len()).for_each(|bot| self.think(bot));
        living(&mut self.bots).for_each(|bot| bot.report(&mut self.game, self.tags));
        self.walk()?;
        self.separate();
        self.fight();
        self.pickups.hand_out(&mut self.game, &mut self.bots);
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
            let position = within(SPAWNING_METRES, self.scale, &mut bot.random);
            self.game.respawn(bot.id, bot.archetype, position);
            *bot = Bot::new(bot.id, bot.side, bot.archetype, bot.random.fork());
        }
    }

    fn think(&mut self, index: usize) {
        let (world, now, bot) = (self.game.world(), self.game.now(), &self.bots[index]);
        if !bot.fighter.is_alive() || !bot.brain.is_due(now, |id| world.is_present(id)) {
            return;
        }
        let here = world.position(bot.id);
        let in_sight = |there| Some(distance(here, there)).filter(|&far| far <= self.sight_metres);
        let others =
            self.bots.iter().filter(|other| other.id != bot.id && other.fighter.is_alive());
        let enemies = others.filter_map(|Bot { id, fighter, .. }| {
            Some(Sighting {
                id: *id,
                distance_metres: in_sight(world.position(*id))?,
                what: fighter,
            })
        });
        let items =
            self.pickups.lying().iter().filter_map(|&Spot { id, item, position, .. }| {
                Some(Sighting { id, distance_metres: in_sight(position)?, what: item })
            });
        let mut brain = bot.brain.clone();
        brain.decide((&bot.fighter, bot.side.skill), enemies, items, now, &mut self.random);
        if bot.side.navigator == Navigator::Steered {
            self.game.goal(bot.id, brain.goal.map_or(Goal::Point(CENTRE), Goal::Entity));
        }
        self.bots[index].brain = brain;
    }

    /// Moves every bot at once, at full speed or not at all.
    fn walk(&mut self) -> Result<()> {
        let (before, now) = (self.game.world().positions().to_vec(), self.game.now());
        self.game.step(TICK)?;
        living(&mut self.bots).for_each(|bot| bot.walk(&mut self.game, &before, now));
        Ok(())
    }

    /// Bots are solid: two that overlap each give way by half.
    fn separate(&mut self) {
        let alive = self.bots.iter().filter(|bot| bot.fighter.is_alive());
        let mut bodies = Vec::from_iter(alive.map(|bot| (bot, self.game.world().position(bot.id))));
        bodies.sort_unstable_by(|(_, a), (_, b)| a[0].total_cmp(&b[0]));
        for (index, &(bot, here)) in bodies.iter().enumerate() {
            let width = 2.0 * bot.archetype.radius;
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
                self.kills.of_side[victim % 2] += 1;
                self.kills.melee += u32::from(weapon.is_melee());
                bot.back_at = self.game.now() + RESPAWN;
                self.game.despawn(bot.id);
            }
        }
        for (attacker, victim, _) in hits {
            let (attacker, victim) = (&self.bots[attacker], &self.bots[victim]);
            if attacker.fighter.is_alive() && victim.fighter.is_alive() {
                self.game.attacked_by(victim.id, attacker.id);
            }
        }
    }

    /// The attacker, the victim and the weapon, if this bot attacks and hits.
    fn attack(&mut self, attacker: usize) -> Option<(usize, usize, Weapon)> {
        let (world, now) = (self.game.world(), self.game.now());
        let bot = Some(&self.bots[attacker]).filter(|bot| bot.fighter.is_alive())?;
        let victim = bot.brain.aims_at(now)? as usize;
        let Bot { id, archetype, velocity, .. } = self.bots[victim];
        let (from, to) = (world.position(bot.id), world.position(id));
        let (bot, distance_metres) = (&mut self.bots[attacker], distance(from, to));
        let weapon = bot.fighter.attack(distance_metres, now)?;

        let [x, y] = direction(from, to);
        let crossing_speed = (x * velocity[1] - y * velocity[0]).abs();
        let target = Target { distance_metres, radius_metres: archetype.radius, crossing_speed };
        let chance = bot.side.skill.aim.chance(&weapon, target);
        bot.random.chance(chance).then_some((attacker, victim, weapon))
    }
}

fn living(bots: &mut [Bot]) -> impl Iterator<Item = &mut Bot> {
    bots.iter_mut().filter(|bot| bot.fighter.is_alive())
}

/// A point drawn evenly from a disc round the centre, whose area is grown by `scale`.
fn within(radius_metres: f64, scale: usize, random: &mut Random) -> Point {
    advanced(CENTRE, random.direction(), radius_metres * random.between(0.0..scale as f64).sqrt())
}
