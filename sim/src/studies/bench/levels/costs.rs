//! What npcgrid spends on baking a level and on routes over it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use cpu_time::{ProcessTime, ThreadTime};
use npcgrid::{Changes, Goal, Level, Mesh, Server, Source, State, Status};
use npcgrid_advisor::Advisor;
use npcgrid_protocol::{Job, Origin, Outcome};
use npcgrid_runtime::drivers::{Driver, compute, with_driver};

use super::course::Course;
use crate::Random;
use crate::game::level::Place;
use crate::game::{Setup, TICK};

/// Each of a crowd starts this near to the end of some trip.
const SCATTER_METRES: f64 = 4.0;
/// Far more than routes take to arrive, when each job is answered on the next tick.
const MAX_TICKS: usize = 400;

/// A level, and the CPU seconds that all threads took to bake it.
pub(super) fn bake(setup: &Setup, mesh: &Mesh) -> Result<(Level, f64)> {
    let (settings, started) = (setup.settings()?, ProcessTime::now());
    let level = settings.bake_mesh(mesh)?;
    Ok((level, started.elapsed().as_secs_f64()))
}

/// CPU seconds for one route.
#[derive(Debug, Clone, Copy)]
pub(super) struct RouteCost {
    /// In jobs, which workers can take.
    pub search: f64,
    /// In the ticks until every NPC has its route, beyond what as many ticks cost afterwards.
    pub tick: f64,
}

/// A server whose jobs are computed and timed between its ticks.
#[derive(Debug)]
pub(super) struct Planner {
    server: Server,
    advisor: Advisor,
    queues: Queues,
}

#[derive(Debug, Clone, Default)]
struct Queues {
    jobs: Arc<Mutex<Vec<Arc<Job>>>>,
    outcomes: Arc<Mutex<VecDeque<Outcome>>>,
}

impl Driver for Queues {
    fn submit(&mut self, _: Duration, job: Arc<Job>) {
        self.jobs.lock().expect("one thread").push(job);
    }

    fn poll(&mut self, _: Duration) -> Option<Outcome> {
        self.outcomes.lock().expect("one thread").pop_front()
    }

    fn status(&self) -> Status {
        Status::default()
    }
}

impl Planner {
    pub(super) fn new(setup: &Setup, level: &Level) -> Result<Self> {
        let queues = Queues::default();
        let mut server = with_driver(&setup.settings()?, Box::new(queues.clone()));
        server.set_level(0, level)?;
        Ok(Self { server, advisor: Advisor::new(), queues })
    }

    /// Places all over a course's level.
    pub(super) fn crowd(
        &self,
        course: &Course,
        size: usize,
        random: &mut Random,
    ) -> Result<Vec<Place>> {
        let wolf = self.server.kind("wolf")?;
        let place = |_| {
            let trip = random.pick(&course.trips);
            let end = *random.pick(&[trip.start, trip.goal]);
            let place = self.server.random_place(0, end, wolf, SCATTER_METRES, random.seed())?;
            Ok(place
                .with_context(|| format!("there is no room at {end:?}"))?
                .coordinates()
                .try_into()?)
        };
        (0..size).map(place).collect()
    }

    /// Has NPCs stand at `starts` until each has a route to `goal`, or needs none.
    pub(super) fn route(&mut self, starts: &[Place], goal: Place) -> Result<RouteCost> {
        let (mut changes, wolf) = (Changes::new(), self.server.kind("wolf")?);
        (0..).zip(starts).for_each(|(id, &start)| changes.spawn_at(id, wolf, start));
        self.tick(&mut changes)?;

        (0..starts.len() as u64).for_each(|id| changes.goal(id, Goal::at(goal)));
        let (mut cost, mut ticks) = (RouteCost { search: 0.0, tick: 0.0 }, 0);
        loop {
            let RouteCost { search, tick } = self.tick(&mut changes)?;
            (cost.search, cost.tick, ticks) = (cost.search + search, cost.tick + tick, ticks + 1);
            let mut orders = self.server.orders().iter();
            if search == 0.0
                && orders.all(|it| it.source != Source::Fallback || it.state != State::Moving)
            {
                break;
            }
            ensure!(ticks < MAX_TICKS, "some routes to {goal:?} never came");
        }
        let steering = self.tick(&mut changes)?.tick;

        (0..starts.len() as u64).for_each(|id| changes.despawn(id));
        self.tick(&mut changes)?;
        let tick = (cost.tick - ticks as f64 * steering).max(0.0);
        Ok(RouteCost {
            search: cost.search / starts.len() as f64,
            tick: tick / starts.len() as f64,
        })
    }

    fn tick(&mut self, changes: &mut Changes) -> Result<RouteCost> {
        let started = ThreadTime::now();
        self.server.tick(TICK.as_secs_f64(), changes)?;
        let mut cost = RouteCost { search: 0.0, tick: started.elapsed().as_secs_f64() };
        changes.clear();
        for job in self.queues.jobs.lock().expect("one thread").drain(..) {
            let started = ThreadTime::now();
            let advice = compute(&mut self.advisor, &job).context("a job was refused")?.advice;
            cost.search += started.elapsed().as_secs_f64();
            let outcome = Outcome::Accepted { id: job.id, advice, origin: Origin::Worker };
            self.queues.outcomes.lock().expect("one thread").push_back(outcome);
        }
        Ok(cost)
    }
}
