//! The two ways that run in the game's own process, timed by its thread's CPU clock.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use anyhow::Result;
use cpu_time::ThreadTime;
use npcgrid::internal::{Driver, Lockstep, with_driver};
use npcgrid::{Changes, Goal, Server, Status};
use npcgrid_capi::caller::Caller;
use npcgrid_capi::{self as c, GoalType};
use npcgrid_protocol::{Job, Outcome};

use super::{Cast, DT, Way, obey};
use crate::game::point::Point;
use crate::game::{Setup, TICK};

/// The lockstep driver with a clock round its advisor, whose cost would hide that of a boundary.
#[derive(Debug)]
struct Timed {
    driver: Lockstep,
    advice_nanos: Arc<AtomicU64>,
}

impl Timed {
    fn server(setup: &Setup) -> Result<(Server, Arc<AtomicU64>)> {
        let nanos = Arc::default();
        let driver = Self { driver: Lockstep::new(TICK), advice_nanos: Arc::clone(&nanos) };
        Ok((with_driver(&setup.settings()?, Box::new(driver)), nanos))
    }
}

impl Driver for Timed {
    fn submit(&mut self, now: Duration, job: Arc<Job>) {
        let started = ThreadTime::now();
        self.driver.submit(now, job);
        self.advice_nanos.fetch_add(started.elapsed().as_nanos() as u64, Relaxed);
    }

    fn poll(&mut self, now: Duration) -> Option<Outcome> {
        self.driver.poll(now)
    }

    fn status(&self) -> Status {
        self.driver.status()
    }
}

pub(super) struct ThroughRust {
    server: Server,
    changes: Changes,
    cpu: Duration,
    advice_nanos: Arc<AtomicU64>,
}

impl ThroughRust {
    pub(super) fn new(setup: &Setup, cast: &Cast) -> Result<Self> {
        let ((mut server, advice_nanos), mut changes) = (Timed::server(setup)?, Changes::new());
        for (id, kind, position) in cast.spawns() {
            changes.spawn(id, server.kind(kind)?, position);
        }
        (0..).zip(&cast.goals).for_each(|(id, &goal)| changes.goal(id, Goal::Point(goal)));
        server.tick(DT, &changes)?;
        Ok(Self { server, changes, cpu: Duration::ZERO, advice_nanos })
    }
}

impl Way for ThroughRust {
    fn tick(&mut self, wolves: &mut [Point]) -> Result<()> {
        let started = ThreadTime::now();
        self.changes.clear();
        (0..).zip(&*wolves).for_each(|(id, &position)| self.changes.update(id, position));
        let orders = self.server.tick(DT, &self.changes)?;
        self.cpu += started.elapsed();
        orders.iter().for_each(|order| obey(wolves, order.id, order.velocity));
        Ok(())
    }

    fn cpu(&self) -> Result<Duration> {
        Ok(self.cpu)
    }

    fn advice_cpu(&self) -> Option<Duration> {
        Some(Duration::from_nanos(self.advice_nanos.load(Relaxed)))
    }
}

pub(super) struct ThroughC {
    caller: Caller,
    updates: Vec<c::Place>,
    orders: Vec<c::Order>,
    cpu: Duration,
    advice_nanos: Arc<AtomicU64>,
}

impl ThroughC {
    pub(super) fn new(setup: &Setup, cast: &Cast) -> Result<Self> {
        let (server, advice_nanos) = Timed::server(setup)?;
        let caller = Caller::new(server);
        let spawns = cast.spawns().map(|(id, kind, position)| {
            Ok(c::Spawn { id, position, kind: caller.kind(kind)?, layer: 0 })
        });
        let goal_type = GoalType::Point as u64;
        let goals = (0..).zip(&cast.goals);
        let goals = goals.map(|(id, &vector)| c::Goal { id, goal_type, entity: 0, vector });
        let (spawns, goals) = (spawns.collect::<Result<Vec<_>>>()?, goals.collect::<Vec<_>>());
        let mut orders = vec![c::Order::default(); goals.len()];
        caller.tick(DT, (&spawns, &[], &goals), &mut orders)?;
        Ok(Self { caller, updates: Vec::new(), orders, cpu: Duration::ZERO, advice_nanos })
    }
}

impl Way for ThroughC {
    fn tick(&mut self, wolves: &mut [Point]) -> Result<()> {
        let started = ThreadTime::now();
        self.updates.clear();
        let places = wolves.iter().enumerate();
        self.updates.extend(places.map(|(id, &position)| c::Place { id: id as u64, position }));
        let orders = self.caller.tick(DT, (&[], &self.updates, &[]), &mut self.orders)?;
        self.cpu += started.elapsed();
        orders.iter().for_each(|order| obey(wolves, order.id, order.velocity));
        Ok(())
    }

    fn cpu(&self) -> Result<Duration> {
        Ok(self.cpu)
    }

    fn advice_cpu(&self) -> Option<Duration> {
        Some(Duration::from_nanos(self.advice_nanos.load(Relaxed)))
    }
}
