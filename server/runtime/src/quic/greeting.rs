//! A worker's way from its first packet to the grid.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use npcgrid_grid::{Arrival, Greeter, HandshakeLimiter, Limits, Site, Verdict};
use npcgrid_protocol::link::{Dismissal, Hello};
use npcgrid_quic::close;
use quinn::{Connecting, Connection, Endpoint};
use tokio::sync::mpsc::Sender;
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::{Event, TicketIndex, streams};

/// A connection that waits for the grid to let it in.
pub(crate) struct Pending {
    pub arrival: Arrival,
    /// The name on its ticket.
    pub(super) name: Arc<str>,
    pub(super) connection: Connection,
}

/// Turns connection attempts into [`Event::Arrived`]s.
#[derive(Clone)]
pub(super) struct Acceptor {
    pub greeter: Greeter,
    pub index: TicketIndex,
    pub limits: Limits,
    pub events: Sender<Event>,
}

impl Acceptor {
    /// Runs until `endpoint` is closed.
    pub async fn run(self, endpoint: Endpoint) {
        let (mut limiter, start) = (HandshakeLimiter::new(self.limits), Instant::now());
        // Dropping one ends its greeting.
        let mut greetings = HashMap::<u64, oneshot::Sender<()>>::new();
        while let Some(incoming) = endpoint.accept().await {
            for (ended, _) in greetings.extract_if(|_, greeting| greeting.is_closed()) {
                limiter.handle_greeting_end(ended);
            }
            let site = Site::of(incoming.remote_address().ip());
            let proven = incoming.remote_address_validated().then_some(site);
            match limiter.handle_attempt(start.elapsed(), proven, endpoint.open_connections()) {
                Verdict::Refuse => incoming.refuse(),
                // This fails only for an address that is proven.
                Verdict::Retry => drop(incoming.retry()),
                Verdict::Accept { greeting, evicted } => {
                    evicted.and_then(|evicted| greetings.remove(&evicted));
                    let (sender, eviction) = oneshot::channel();
                    greetings.insert(greeting, sender);
                    let Ok(connecting) = incoming.accept() else { continue };
                    tokio::spawn(self.clone().greet(connecting, site, eviction));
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
        mut eviction: oneshot::Receiver<()>,
    ) -> Option<()> {
        let connection = self.in_time(&mut eviction, connecting).await?.ok()?;
        let hello = async {
            let mut stream = connection.accept_uni().await.ok()?;
            streams::read(&connection, &mut stream, Hello::MAX_BYTES, |it| Hello::decode(&it)).await
        };
        let Some(hello) = self.in_time(&mut eviction, hello).await else {
            close(&connection, Dismissal::TooSlow, "no hello came");
            return None;
        };
        let refuse = |why| close(&connection, why, "");
        let hello = self.greeter.handle_hello(hello?).map_err(refuse).ok()?;
        let (ticket, name) = self.index.find(hello.ticket, site).await.map_err(refuse).ok()?;
        let arrival = Arrival { hello, ticket, site, round_trip: connection.rtt() };
        self.events.send(Event::Arrived(Pending { arrival, name, connection })).await.ok()
    }

    async fn in_time<T>(
        &self,
        eviction: &mut oneshot::Receiver<()>,
        step: impl Future<Output = T>,
    ) -> Option<T> {
        tokio::select! {
            done = timeout(self.limits.greeting_time, step) => done.ok(),
            _ = eviction => None,
        }
    }
}
