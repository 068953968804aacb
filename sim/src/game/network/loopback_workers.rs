//! Real workers on threads of this process, which reach their server by QUIC through a relay.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::Result;
use npcgrid::{Invite, JoinUrl, Server, Status};
use npcgrid_worker::{Options, Worker};

use super::{Conditions, LOOPBACK, Relay};

/// Workers behind one relay. Dropping this stops them.
#[derive(Debug)]
pub struct LoopbackWorkers {
    workers: Vec<Worker>,
    /// By the worker's number and whether it is trusted, so that resizing mints few tickets.
    urls: BTreeMap<(usize, bool), JoinUrl>,
    /// Each worker takes a round trip or more over its goodbye, so it says it on a thread.
    leaving: Vec<JoinHandle<()>>,
    conditions: Conditions,
    /// None before the first worker, since only an invitation tells the server's port.
    relay: Option<Relay>,
}

impl LoopbackWorkers {
    /// Invites and starts `count` workers for a server that listens on [`LOOPBACK`].
    /// A lone worker is marked trusted, since a vote takes two.
    pub fn start(server: &mut Server, count: usize, conditions: Conditions) -> Result<Self> {
        let (workers, urls, leaving) = Default::default();
        let mut this = Self { workers, urls, leaving, conditions, relay: None };
        this.resize(server, count)?;
        Ok(this)
    }

    /// How many workers it has.
    pub fn size(&self) -> usize {
        self.workers.len()
    }

    /// Starts or stops workers until there are `count`, without waiting for any.
    pub fn resize(&mut self, server: &mut Server, count: usize) -> Result<()> {
        let is_lone = count == 1;
        // The first worker changes its ticket when it gains or loses its company.
        self.keep(if is_lone == (self.size() == 1) { count } else { 0 });
        // They stand for other machines, so they do not give way to the game.
        let options = Options::default().low_priority(false);
        for number in self.size() + 1..=count {
            let url = match self.urls.entry((number, is_lone)) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(
                    server.invite(Invite::new(format!("worker-{number}")).trusted(is_lone))?,
                ),
            };
            let relay = match &mut self.relay {
                Some(relay) => relay,
                none => {
                    let to = (LOOPBACK.ip(), url.port()).into();
                    none.insert(Relay::start(LOOPBACK, to, self.conditions.clone())?)
                }
            };
            self.workers.push(Worker::start(&url.via(relay.address()), &options)?);
        }
        Ok(())
    }

    fn keep(&mut self, count: usize) {
        self.leaving.retain(|goodbye| !goodbye.is_finished());
        let others = self.workers.drain(count.min(self.size())..);
        self.leaving.extend(others.map(|worker| thread::spawn(|| drop(worker))));
    }

    /// Whether all the workers joined `server`, and installed its modules, within `patience`.
    pub fn wait_until_joined(&self, server: &Server, patience: Duration) -> bool {
        let started = Instant::now();
        let ready = |Status { workers, advisors, .. }| {
            advisors.iter().map(|advisor| advisor.workers).fold(workers.len(), usize::min)
        };
        while ready(server.status()) < self.workers.len() {
            if started.elapsed() > patience {
                return false;
            }
            thread::sleep(Duration::from_millis(10));
        }
        true
    }

    /// Changes every worker's link.
    pub fn set_conditions(&mut self, conditions: Conditions) -> Result<()> {
        self.conditions = conditions.clone();
        self.relay.as_ref().map_or(Ok(()), |relay| relay.set_conditions(conditions))
    }
}

impl Drop for LoopbackWorkers {
    fn drop(&mut self) {
        self.keep(0);
        for goodbye in self.leaving.drain(..) {
            goodbye.join().ok();
        }
    }
}
