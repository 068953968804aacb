//! One wolf among many sources, whose orders the game holds against the exact field.

use std::time::Duration;

use anyhow::{Context, Result};
use npcgrid::{Goal, Server};
use npcgrid_report::quantile;
use toml::{Table, Value};

use crate::Random;
use crate::game::point::{Point, advanced, distance};
use crate::game::{Game, Id, Setup, TICK};

/// 300 sources fill a square of 200 m.
const SQUARE_METRES_PER_SOURCE: f64 = 200.0 * 200.0 / 300.0;
const MEAN_SECONDS_BETWEEN_TURNS: f64 = 2.0;
/// A source this close to the wolf has been reached, and respawns elsewhere.
const REACH_METRES: f64 = 1.0;
/// An order to stand has no heading. It counts as the worst there is.
const STILL_DEGREES: f64 = 180.0;
const WOLF: Id = 0;

/// Every other source is a player who moves, and the rest are items. One of them is the goal.
#[derive(Debug)]
pub struct Fidelity {
    /// The game being played.
    pub game: Game,
    side: f64,
    softening: f64,
    sources: Vec<Source>,
    errors_degrees: Vec<f64>,
    still_ticks: usize,
    /// Turns are drawn apart from respawns, so that players move alike whatever the wolf does.
    turns: Random,
    places: Random,
}

#[derive(Debug)]
struct Source {
    id: Id,
    falloff: Falloff,
    speed: f64,
    heading: Point,
}

/// The game's own reading of an influence rule, in double precision.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
struct Falloff {
    weight: f64,
    decay: f64,
}

impl Falloff {
    /// The first rule that fits a wolf in full health and a source of `kind`, neither with tags.
    fn between(setup: &Setup, kind: &str, when: Option<&str>) -> Result<Option<Self>> {
        let is =
            |it: &Value, name: &str| it.as_str().is_some_and(|it| it.eq_ignore_ascii_case(name));
        let allows = |names: Option<&Value>, name: &str| match names {
            Some(Value::Array(names)) => names.iter().any(|it| is(it, name)),
            one => one.is_none_or(|it| is(it, name)),
        };
        let is_empty = |tags: &Value| tags.as_array().is_some_and(Vec::is_empty);
        let fits = |rule: &Table| {
            allows(rule.get("on"), "wolf")
                && allows(rule.get("from"), kind)
                && rule
                    .get("when")
                    .map_or(when.is_none(), |it| when.is_some_and(|when| is(it, when)))
                && !rule.contains_key("health_below")
                && ["tags", "source_tags"].iter().all(|&key| rule.get(key).is_none_or(is_empty))
        };
        let rules = setup.get("influence").and_then(Value::as_array).into_iter().flatten();
        let Some(index) = rules.filter_map(Value::as_table).position(fits) else { return Ok(None) };
        let number = |key| setup.number(&format!("influence.{}.{key}", index + 1));
        Ok(Some(Self { weight: number("weight")?, decay: number("decay")? }))
    }

    /// What the offset to a source is multiplied by to give its pull.
    fn gain(self, softened_square: f64) -> f64 {
        self.weight * libm::pow(softened_square, -(self.decay + 1.0) / 2.0)
    }
}

impl Fidelity {
    /// Orders before this are not judged: with a long round trip no advice has come yet.
    pub const WARM_UP: Duration = Duration::from_secs(3);

    /// The settings that the scene is played with.
    pub fn setup() -> Result<Setup> {
        Setup::parse(include_str!("../../../settings/fidelity.toml"))
    }

    /// Scatters the wolf and so many sources.
    pub fn new(server: Server, setup: &Setup, sources: usize, mut random: Random) -> Result<Self> {
        let mut game = Game::new(server, None)?.ignoring_overlaps();
        let side = (sources as f64 * SQUARE_METRES_PER_SOURCE).sqrt();
        let (mut turns, mut places) = (random.fork(), random.fork());
        game.spawn(game.archetype(setup, "wolf")?, places.point(0.0..side));

        let goal = random.below(sources);
        let source = |index: usize| {
            let kind = ["hero", "loot"][index % 2];
            let archetype = game.archetype(setup, kind)?;
            let id = game.spawn(archetype, places.point(0.0..side));
            let falloff = if index == goal {
                game.goal(WOLF, Goal::Entity(id));
                Falloff::between(setup, kind, Some("goal"))?
                    .context("the game needs the settings to give an influence for the goal")?
            } else {
                Falloff::between(setup, kind, None)?.unwrap_or_default()
            };
            Ok(Source { id, falloff, speed: archetype.speed, heading: turns.direction() })
        };
        let sources = (0..sources).map(source).collect::<Result<_>>()?;
        let (softening, errors_degrees) = (setup.number("navigation.softening")?, Vec::new());
        Ok(Self { game, side, softening, sources, errors_degrees, still_ticks: 0, turns, places })
    }

    /// Plays one tick, and judges its order against the world that the server was told of.
    pub fn step(&mut self) -> Result<()> {
        self.move_sources();
        let (from, field) = (self.game.world().position(WOLF), self.exact_field());
        self.game.step(TICK)?;
        if self.game.now() > Self::WARM_UP {
            let error =
                degrees_between(advanced(self.game.world().position(WOLF), from, -1.0), field);
            self.still_ticks += usize::from(error.is_none());
            self.errors_degrees.push(error.unwrap_or(STILL_DEGREES));
        }
        Ok(())
    }

    fn move_sources(&mut self) {
        let (wolf, seconds) = (self.game.world().position(WOLF), TICK.as_secs_f64());
        for source in &mut self.sources {
            let mut position = self.game.world().position(source.id);
            if self.turns.chance(seconds / MEAN_SECONDS_BETWEEN_TURNS) {
                source.heading = self.turns.direction();
            }
            for (heading, at) in source.heading.iter_mut().zip(position) {
                if !(0.0..self.side).contains(&at) {
                    *heading = heading.copysign(-at);
                }
            }
            position = advanced(position, source.heading, source.speed * seconds);
            if distance(wolf, position) <= REACH_METRES {
                position = self.places.point(0.0..self.side);
            }
            self.game.place(source.id, position);
        }
    }

    /// Every source counts, however far away.
    fn exact_field(&self) -> Point {
        let world = self.game.world();
        self.sources.iter().fold([0.0; 2], |field, source| {
            let offset @ [x, y] = advanced(world.position(source.id), world.position(WOLF), -1.0);
            let softened_square = x * x + y * y + self.softening * self.softening;
            advanced(field, offset, source.falloff.gain(softened_square))
        })
    }

    /// The angle between order and field that a `share` of the judged ticks stay within.
    pub fn error_degrees(&self, share: f64) -> f64 {
        quantile(&self.errors_degrees, share)
    }

    /// The share of the judged ticks whose order was to stand.
    pub fn still_share(&self) -> f64 {
        self.still_ticks as f64 / self.errors_degrees.len() as f64
    }
}

/// From 0 to 180, unless `step` has no direction.
fn degrees_between(step @ [x, y]: Point, [u, v]: Point) -> Option<f64> {
    (step != [0.0; 2]).then(|| libm::atan2((x * v - y * u).abs(), x * u + y * v).to_degrees())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn played(path: &str, value: impl Into<Value>) -> Result<Fidelity> {
        let setup = Fidelity::setup()?.with(path, value)?;
        let server = Server::lockstep(&setup.settings()?, Duration::ZERO);
        let mut scene = Fidelity::new(server, &setup, 300, Random::new(1))?;
        (0..600).try_for_each(|_| scene.step())?;
        Ok(scene)
    }

    #[test]
    fn the_games_field_is_the_engines_exact_one_and_not_the_way_to_the_goal() -> Result<()> {
        assert!(played("navigation.mode", "exact")?.error_degrees(0.5) < 0.05);
        assert!(played("navigation.mode", "classic")?.error_degrees(0.5) > 5.0);
        Ok(())
    }

    #[test]
    fn a_wolf_that_stands_is_as_wrong_as_can_be() -> Result<()> {
        let scene = played("kinds.wolf.speed", 0.0)?;
        assert_eq!((scene.still_share(), scene.error_degrees(0.0)), (1.0, 180.0));
        Ok(())
    }

    #[test]
    fn a_source_has_the_falloff_of_the_first_rule_that_fits() -> Result<()> {
        let setup = Setup::parse(
            r#"influence = [
                { from = "hero", health_below = 0.5, weight = 1, decay = 1 },
                { from = "hero", tags = "angry", weight = 2, decay = 1 },
                { on = "bear", weight = 3, decay = 1 },
                { when = "Goal", weight = 4, decay = 1 },
                { from = ["bear", "HERO"], weight = 5, decay = 1 },
                { from = "hero", weight = 6, decay = 1 },
            ]"#,
        )?;
        let weight = |kind, when| {
            Falloff::between(&setup, kind, when).unwrap().map(|falloff| falloff.weight)
        };
        assert_eq!(weight("hero", None), Some(5.0));
        assert_eq!(weight("loot", Some("goal")), Some(4.0));
        assert_eq!(weight("loot", None), None);
        Ok(())
    }
}
