//! One wolf, alone on a map, makes one trip.

use anyhow::Result;
use npcgrid::{Goal, Server, State};

use super::Trip;
use crate::game::point::{Point, centre_of, distance};
use crate::game::{Game, Setup, TICK, Terrain};

/// A wolf this close to the middle of its goal's cell has arrived.
const ARRIVAL_METRES: f64 = 0.25;
/// How long a wolf has, beyond twice the time that the shortest way takes.
const PATIENCE_SECONDS: f64 = 5.0;

/// How a trip went.
#[derive(Debug, Clone, Copy)]
pub struct Journey {
    /// What was asked.
    pub trip: Trip,
    /// Whether the wolf got to its goal in time, by its position alone.
    pub has_arrived: bool,
    /// The path that it walked, and the straight line from the end of that to the goal.
    pub metres: f64,
    /// How long it took, with the wait for a route.
    pub seconds: f64,
    /// Orders that led into a wall.
    pub wall_violations: u64,
    /// Where it ended.
    pub end: Point,
    /// What its last order said that it was doing.
    pub state: Option<State>,
}

impl Journey {
    /// The settings that journeys are made with.
    pub fn setup() -> Result<Setup> {
        Setup::parse(include_str!("../../../settings/journey.toml"))
    }

    /// Plays until the wolf arrives or its time is up.
    pub fn make(server: Server, setup: &Setup, terrain: Terrain, trip: Trip) -> Result<Self> {
        let mut game = Game::new(server, Some(terrain))?.ignoring_overlaps();
        let archetype = game.archetype(setup, "wolf")?;
        let [mut end, goal] = [trip.start, trip.goal].map(centre_of);
        let wolf = game.spawn(archetype, end);
        game.goal(wolf, Goal::Point(goal));

        let allowed_seconds = PATIENCE_SECONDS + 2.0 * trip.optimum_metres / archetype.speed;
        let mut metres = 0.0;
        while distance(end, goal) > ARRIVAL_METRES && game.now().as_secs_f64() < allowed_seconds {
            game.step(TICK)?;
            let from = std::mem::replace(&mut end, game.world().position(wolf));
            metres += distance(from, end);
        }
        Ok(Self {
            trip,
            has_arrived: distance(end, goal) <= ARRIVAL_METRES,
            metres: metres + distance(end, goal),
            seconds: game.now().as_secs_f64(),
            wall_violations: game.world().tally().wall_violations,
            end,
            state: game.world().state(wolf),
        })
    }

    /// The path over the optimum.
    pub fn stretch(&self) -> f64 {
        self.metres / self.trip.optimum_metres
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn along_corridor(wall: i32) -> Result<Journey> {
        let (setup, terrain) = (Journey::setup()?, Terrain::from_fn([12, 3], |[x, _]| x != wall));
        let server = Server::lockstep(&setup.settings()?, Duration::ZERO);
        let trip = Trip { start: [1, 1], goal: [10, 1], optimum_metres: 9.0 };
        Journey::make(server, &setup, terrain, trip)
    }

    #[test]
    fn a_straight_walk_is_as_long_as_its_line_and_a_blocked_one_fails() -> Result<()> {
        let (open, blocked) = (along_corridor(0)?, along_corridor(5)?);
        assert!(open.has_arrived && (open.stretch() - 1.0).abs() < 1e-3, "{open:?}");
        assert!(!blocked.has_arrived && blocked.end[0] < 5.0, "{blocked:?}");
        Ok(())
    }
}
