//! Real workers on threads of this process, which reach their server by QUIC through a relay.

use std::net::{Ipv4Addr, SocketAddr};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use npcgrid::{Invite, Server};
use npcgrid_worker::{Options, Worker};

use super::{Conditions, Relay};

/// Any free port on loopback.
pub const LOOPBACK: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 0);

/// Workers behind one relay. Dropping the crew stops them.
#[derive(Debug)]
pub struct Crew {
    workers: Vec<Worker>,
    /// None without workers, since only an invitation tells the server's port.
    relay: Option<Relay>,
}

impl Crew {
    /// Invites and starts `count` workers for a server that listens on [`LOOPBACK`].
    /// A lone worker is marked trusted, since a vote takes two.
    pub fn start(server: &mut Server, count: usize, conditions: Conditions) -> Result<Self> {
        let invite =
            |number| server.invite(Invite::new(format!("worker-{number}")).trusted(count == 1));
        let urls = (1..=count).map(invite).collect::<Result<Vec<_>, _>>()?;
        let Some(first) = urls.first() else { return Ok(Self { workers: vec![], relay: None }) };
        let relay = Relay::start(LOOPBACK, (LOOPBACK.ip(), first.port()).into(), conditions)?;
        // They stand for other machines, so they do not give way to the game.
        let options = Options::default().low_priority(false);
        let start = |url: &npcgrid::JoinUrl| Worker::start(&url.via(relay.address()), &options);
        let workers = urls.iter().map(start).collect::<Result<_, _>>()?;
        Ok(Self { workers, relay: Some(relay) })
    }

    /// Whether all the workers joined `server` within `patience`.
    pub fn wait_until_joined(&self, server: &Server, patience: Duration) -> bool {
        let started = Instant::now();
        while server.status().workers.len() < self.workers.len() {
            if started.elapsed() > patience {
                return false;
            }
            thread::sleep(Duration::from_millis(10));
        }
        true
    }

    /// Changes every worker's link.
    pub fn set_conditions(&self, conditions: Conditions) -> Result<()> {
        self.relay.as_ref().map_or(Ok(()), |relay| relay.set_conditions(conditions))
    }
}

impl Drop for Crew {
    /// Each worker takes a round trip or more over its goodbye, so they say it together.
    fn drop(&mut self) {
        thread::scope(|scope| {
            for worker in self.workers.drain(..) {
                scope.spawn(|| drop(worker));
            }
        });
    }
}
