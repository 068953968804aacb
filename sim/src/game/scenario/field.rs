//! Wolves cross an open square for ever, at an even density.

use anyhow::Result;
use npcgrid::{Goal, Server};

use crate::Random;
use crate::game::point::{Point, advanced, distance};
use crate::game::{Game, Id, Setup, TICK, TickCost};

/// With a sight of 40 m, this puts 100 wolves in sight of each.
const SQUARE_METRES_PER_WOLF: f64 = 50.0;
const WOLVES_PER_PLAYER: usize = 100;
/// How far beyond the square's far side every goal lies, so that nobody arrives.
const GOAL_MARGIN_METRES: f64 = 100.0;

/// Every body heads straight on and bounces off the square's sides, like a billiard ball.
///
/// That keeps the density level. Goals inside the square would crowd its middle, and goals outside
/// would drain it.
#[derive(Debug)]
pub struct Field {
    /// The game being played.
    pub game: Game,
    side: f64,
    /// By id: first the wolves', then the players'.
    headings: Vec<Point>,
    wolves: usize,
    player_speed: f64,
    /// Whether the wolves chase players, and so do not bounce.
    is_gathered: bool,
}

impl Field {
    /// The settings that the field is played with.
    pub fn setup() -> Result<Setup> {
        Setup::parse(include_str!("../../../settings/field.toml"))
    }

    /// Scatters wolves and players, so that neighbours in the world are not neighbours by id.
    pub fn new(server: Server, setup: &Setup, wolves: usize, random: Random) -> Result<Self> {
        Self::with_players(server, setup, [wolves, wolves / WOLVES_PER_PLAYER], random)
    }

    /// The same with any number of players.
    pub fn with_players(
        server: Server,
        setup: &Setup,
        [wolves, players]: [usize; 2],
        mut random: Random,
    ) -> Result<Self> {
        let game = Game::new(server, None)?.ignoring_overlaps();
        let (wolf, hero) = (game.archetype(setup, "wolf")?, game.archetype(setup, "hero")?);
        let side = (wolves as f64 * SQUARE_METRES_PER_WOLF).sqrt();
        let (headings, player_speed) = (Vec::new(), hero.speed);
        let mut field = Self { game, side, headings, wolves, player_speed, is_gathered: false };
        for index in 0..wolves + players {
            let position = random.point(0.0..side);
            field.game.spawn(if index < wolves { wolf } else { hero }, position);
            field.headings.push(random.direction());
        }
        (0..wolves).for_each(|wolf| field.aim(wolf));
        Ok(field)
    }

    /// Moves the wolves into clumps of `size`, each round a player whom it chases and overtakes.
    pub fn gather(&mut self, size: usize, mut random: Random) {
        let (clumps, radius) = ((self.wolves / size).max(1), (size as f64 / 2.0).sqrt());
        for wolf in 0..self.wolves {
            let player = (self.wolves + wolf % clumps) as Id;
            let (middle, out) = (self.game.world().position(player), random.between(0.0..1.0));
            self.game.place(wolf as Id, advanced(middle, random.direction(), radius * out.sqrt()));
            self.game.goal(wolf as Id, Goal::Entity(player));
        }
        (self.player_speed, self.is_gathered) = (0.4 * self.player_speed, true);
    }

    fn aim(&mut self, wolf: usize) {
        let (position, far) = (self.game.world().positions()[wolf], 1.5 * self.side);
        let goal = advanced(position, self.headings[wolf], far + GOAL_MARGIN_METRES);
        self.game.goal(wolf as Id, Goal::Point(goal));
    }

    /// Plays one tick.
    pub fn step(&mut self) -> Result<TickCost> {
        for body in 0..self.headings.len() {
            let position = self.game.world().positions()[body];
            let mut bounced = false;
            for (heading, at) in self.headings[body].iter_mut().zip(position) {
                if (at < 0.0 && *heading < 0.0) || (at > self.side && *heading > 0.0) {
                    (*heading, bounced) = (-*heading, true);
                }
            }
            if body >= self.wolves {
                let stride = self.player_speed * TICK.as_secs_f64();
                self.game.place(body as Id, advanced(position, self.headings[body], stride));
            } else if bounced && !self.is_gathered {
                self.aim(body);
            }
        }
        self.game.step(TICK)
    }

    /// The mean number of other bodies within `sight` of a wolf, counted for a sample of them.
    pub fn in_sight(&self, sight: f64) -> f64 {
        let positions = self.game.world().positions();
        let sample = &positions[..self.wolves.min(100)];
        let around = |&wolf| positions.iter().filter(|&&body| distance(wolf, body) < sight).count();
        sample.iter().map(around).sum::<usize>() as f64 / sample.len() as f64 - 1.0
    }
}
