//! NPCs make trips on workers' routes, and the triangles judge them.

use std::time::Duration;

use anyhow::Result;
use npcgrid::{Goal, Level, State};

use super::course::Trip;
use crate::Random;
use crate::game::level::{Place, Solids, plan, separation};
use crate::game::point::distance;
use crate::game::{Game, Setup, TICK, Tally};
use crate::studies::experiment::server_behind;

const ROUND_TRIP_SECONDS: f64 = 0.5;
/// An NPC has arrived this near to its goal seen from above, and within a metre of its height.
const ARRIVAL_METRES: f64 = 0.25;
/// How long it has, beyond twice the time that its way should take.
const PATIENCE_SECONDS: f64 = 10.0;
/// What a way is taken to be, beyond the straight line, where Detour's is not known.
const UNKNOWN_DETOUR_METRES: f64 = 150.0;

/// How one trip went.
#[derive(Debug, Clone, Copy)]
pub(super) struct Walk {
    pub trip: Trip,
    pub has_arrived: bool,
    /// Seen from above, with the straight line from its end to the goal.
    pub metres: f64,
    pub end: Place,
    pub state: Option<State>,
}

/// How some trips went that were made at the same time.
#[derive(Debug)]
pub(super) struct Walks {
    pub all: Vec<Walk>,
    pub tally: Tally,
    /// Where the first faulty step ended.
    pub first_fault: Option<Place>,
    pub mean_tick: Duration,
    pub worst_tick: Duration,
    /// What the server held at the end, beside the level.
    pub server_bytes: f64,
}

impl Walks {
    pub(super) fn make(
        setup: &Setup,
        (level, solids): (&Level, &Solids),
        trips: &[Trip],
        random: Random,
    ) -> Result<Self> {
        let server = server_behind(setup, Some(ROUND_TRIP_SECONDS), random)?;
        let mut game = Game::on_level(server, level, solids.clone())?.ignoring_overlaps();
        let wolf = game.archetype(setup, "wolf")?;
        let mut all = Vec::from_iter(trips.iter().map(|&trip| {
            let id = game.spawn_at(wolf, trip.start);
            game.goal(id, Goal::at(trip.goal));
            Walk { trip, has_arrived: false, metres: 0.0, end: trip.start, state: None }
        }));
        let guess = |trip: &Trip| separation(trip.start, trip.goal) + UNKNOWN_DETOUR_METRES;
        let longest =
            trips.iter().map(|it| it.detour_metres.unwrap_or(guess(it))).fold(0.0, f64::max);
        let allowed_seconds = PATIENCE_SECONDS + 2.0 * longest / wolf.speed;

        let (mut ticks, mut first_fault) = (Vec::new(), None);
        while all.iter().any(|walk| !walk.has_arrived) && game.now().as_secs_f64() < allowed_seconds
        {
            ticks.push(game.step(TICK)?.cpu);
            for (id, walk) in (0..).zip(&mut all).filter(|(_, walk)| !walk.has_arrived) {
                let (from, to, goal) = (walk.end, game.world().place_of(id), walk.trip.goal);
                if first_fault.is_none() && game.world().tally().faulty_steps() > 0 {
                    first_fault = solids.fault(from, to).and(Some(to));
                }
                walk.metres += distance(plan(from), plan(to));
                (walk.end, walk.state) = (to, game.world().state(id));
                walk.has_arrived = distance(plan(to), plan(goal)) <= ARRIVAL_METRES
                    && (to[1] - goal[1]).abs() <= 1.0;
            }
        }
        all.iter_mut()
            .for_each(|walk| walk.metres += distance(plan(walk.end), plan(walk.trip.goal)));
        let (tally, server) = (game.world().tally(), game.into_server());
        Ok(Self {
            all,
            tally,
            first_fault,
            mean_tick: ticks.iter().sum::<Duration>() / ticks.len().max(1) as u32,
            worst_tick: ticks.into_iter().max().unwrap_or_default(),
            server_bytes: super::bytes_of(server),
        })
    }
}
