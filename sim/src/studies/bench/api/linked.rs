//! The two ways that run in the game's own process, timed by its thread's CPU clock.
//!
//! Their advice is timed apart, since its cost would hide that of a boundary.

use std::time::Duration;

use anyhow::Result;
use cpu_time::ThreadTime;
use npcgrid::{Changes, Goal, Server};
use npcgrid_capi::wrapper::SafeServer;
use npcgrid_capi::{self as c, GoalType};

use super::{Api, DT, Population, obey};
use crate::game::Setup;
use crate::game::point::Point;
use crate::studies::bench::deferred::DeferredDriver;

pub(super) struct ThroughRust {
    server: Server,
    changes: Changes,
    tick_cpu: Duration,
    deferred: DeferredDriver,
    advice_cpu: Duration,
}

impl ThroughRust {
    pub(super) fn new(setup: &Setup, population: &Population) -> Result<Self> {
        let ((mut server, deferred), mut changes) =
            (DeferredDriver::server(&setup.settings()?), Changes::new());
        for (id, kind, position) in population.spawns() {
            changes.spawn(id, server.kind(kind)?, position);
        }
        (0..).zip(&population.goals).for_each(|(id, &goal)| changes.goal(id, Goal::Point(goal)));
        server.tick(DT, &changes)?;
        let advice_cpu = deferred.compute();
        Ok(Self { server, changes, tick_cpu: Duration::ZERO, deferred, advice_cpu })
    }
}

impl Api for ThroughRust {
    fn tick(&mut self, wolves: &mut [Point]) -> Result<()> {
        let started = ThreadTime::now();
        self.changes.clear();
        (0..).zip(&*wolves).for_each(|(id, &position)| self.changes.update(id, position));
        let orders = self.server.tick(DT, &self.changes)?;
        self.tick_cpu += started.elapsed();
        self.advice_cpu += self.deferred.compute();
        orders.iter().for_each(|order| obey(wolves, order.id, order.velocity));
        Ok(())
    }

    fn cpu(&self) -> Result<Duration> {
        Ok(self.tick_cpu + self.advice_cpu)
    }

    fn advice_cpu(&self) -> Option<Duration> {
        Some(self.advice_cpu)
    }
}

pub(super) struct ThroughC {
    server: SafeServer,
    updates: Vec<c::Place>,
    orders: Vec<c::Order>,
    tick_cpu: Duration,
    deferred: DeferredDriver,
    advice_cpu: Duration,
}

impl ThroughC {
    pub(super) fn new(setup: &Setup, population: &Population) -> Result<Self> {
        let (server, deferred) = DeferredDriver::server(&setup.settings()?);
        let server = SafeServer::new(server);
        let spawns = population.spawns().map(|(id, kind, position)| {
            Ok(c::Spawn { id, position, kind: server.kind(kind)?, layer: 0 })
        });
        let goal_type = GoalType::Point as u64;
        let goals = (0..).zip(&population.goals);
        let goals = goals.map(|(id, &vector)| c::Goal { id, goal_type, entity: 0, vector });
        let (spawns, goals) = (spawns.collect::<Result<Vec<_>>>()?, goals.collect::<Vec<_>>());
        let mut orders = vec![c::Order::default(); goals.len()];
        server.tick(DT, (&spawns, &[], &goals), &mut orders)?;
        let advice_cpu = deferred.compute();
        Ok(Self {
            server,
            updates: Vec::new(),
            orders,
            tick_cpu: Duration::ZERO,
            deferred,
            advice_cpu,
        })
    }
}

impl Api for ThroughC {
    fn tick(&mut self, wolves: &mut [Point]) -> Result<()> {
        let started = ThreadTime::now();
        self.updates.clear();
        let places = wolves.iter().enumerate();
        self.updates.extend(places.map(|(id, &position)| c::Place { id: id as u64, position }));
        let orders = self.server.tick(DT, (&[], &self.updates, &[]), &mut self.orders)?;
        self.tick_cpu += started.elapsed();
        self.advice_cpu += self.deferred.compute();
        orders.iter().for_each(|order| obey(wolves, order.id, order.velocity));
        Ok(())
    }

    fn cpu(&self) -> Result<Duration> {
        Ok(self.tick_cpu + self.advice_cpu)
    }

    fn advice_cpu(&self) -> Option<Duration> {
        Some(self.advice_cpu)
    }
}
