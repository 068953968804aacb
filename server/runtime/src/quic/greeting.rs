//! A worker's way from its first packet to the grid.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use npcgrid_advisor::Registry;
use npcgrid_grid::TicketId;
use npcgrid_protocol::JobKind;
use npcgrid_protocol::link::{Dismissal, Hello};
use quinn::{Connecting, Connection, Endpoint};
use tokio::sync::mpsc::Sender;
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::gate::{Gate, Load, Verdict};
use super::{Door, Event, Limits, dismiss, streams};
use crate::state::Site;

/// A worker that the door has recognised, and that waits to be let in.
pub(crate) struct Arrival {
    pub ticket: TicketId,
    pub kinds: Vec<JobKind>,
    pub is_guest: bool,
    pub(super) name: Arc<str>,
    pub(super) instance: [u8; 8],
    /// Where it shook hands, which proves the address. A later one may be forged.
    pub(super) site: Site,
    pub(super) connection: Connection,
}

impl Arrival {
    /// As measured by the handshake.
    pub fn round_trip(&self) -> Duration {
        self.connection.rtt()
    }
}

/// Turns connection attempts into [`Event::Arrived`]s.
#[derive(Clone)]
pub(super) struct Greeter {
    pub door: Door,
    pub limits: Limits,
    pub events: Sender<Event>,
}

impl Greeter {
    /// Runs until `endpoint` is closed.
    pub async fn run(self, endpoint: Endpoint) {
        let mut gate = Gate::new(self.limits);
        // Oldest first. Dropping one ends its greeting.
        let mut greetings = VecDeque::<oneshot::Sender<()>>::new();
        while let Some(incoming) = endpoint.accept().await {
            greetings.retain(|greeting| !greeting.is_closed());
            let site = Site::of(incoming.remote_address().ip());
            let proven = incoming.remote_address_validated().then_some(site);
            let load =
                Load { greetings: greetings.len(), connections: endpoint.open_connections() };
            match gate.judge(Instant::now(), proven, load) {
                Verdict::Refuse => incoming.refuse(),
                // This fails only for an address that is proven.
                Verdict::Retry => drop(incoming.retry()),
                Verdict::Accept => {
                    let Ok(connecting) = incoming.accept() else { continue };
                    // Were the newest to give way, peers that dawdle could keep everyone out.
                    if greetings.len() >= self.limits.greetings {
                        greetings.pop_front();
                    }
                    let (greeting, ousted) = oneshot::channel();
                    greetings.push_back(greeting);
                    tokio::spawn(self.clone().greet(connecting, site, ousted));
                    // Jobs and replies get a turn between any two handshakes.
                    tokio::task::yield_now().await;
                }
            }
        }
    }

    async fn greet(
        self,
        connecting: Connecting,
        site: Site,
        mut ousted: oneshot::Receiver<()>,
    ) -> Option<()> {
        let connection = self.in_time(&mut ousted, connecting).await?.ok()?;
        let hello = async {
            let mut stream = connection.accept_uni().await.ok()?;
            streams::read_message(&connection, &mut stream, Hello::MAX_BYTES, Hello::decode).await
        };
        let Some(hello) = self.in_time(&mut ousted, hello).await else {
            dismiss(&connection, Dismissal::TooSlow, "no hello came");
            return None;
        };
        let Hello { ticket, instance, mut kinds } = hello?;
        kinds.retain(|kind| Registry::built_in().kinds().contains(kind));
        let holder = match ticket {
            _ if kinds.is_empty() => Err(Dismissal::NoCommonKind),
            Some(ticket) => self.door.recognise(ticket).await,
            None => self.door.recognise_guest(site).await,
        };
        let is_guest = ticket.is_none();
        let (ticket, name) = holder.map_err(|why| dismiss(&connection, why, "")).ok()?;
        let arrival = Arrival { ticket, kinds, name, instance, site, is_guest, connection };
        self.events.send(Event::Arrived(arrival)).await.ok()
    }

    async fn in_time<T>(
        &self,
        ousted: &mut oneshot::Receiver<()>,
        step: impl Future<Output = T>,
    ) -> Option<T> {
        tokio::select! {
            done = timeout(self.limits.greeting_time, step) => done.ok(),
            _ = ousted => None,
        }
    }
}
