//! The `lag` command: a relay that runs until it is interrupted, and tells of its outages.

use std::io::Write;
use std::net::SocketAddr;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::network::{Conditions, Outages, Relay};

/// What to relay, and how badly.
#[derive(Debug, Clone)]
pub struct Lag {
    /// Where clients send.
    pub listen: SocketAddr,
    /// The server.
    pub to: SocketAddr,
    /// Each client's link, between outages.
    pub conditions: Conditions,
    /// When all links are down.
    pub outages: Outages,
}

impl Lag {
    /// Relays for ever, unless it cannot start.
    pub fn run(&self, screen: &mut dyn Write) -> Result<()> {
        self.outages.check()?;
        // The relay is told of an endless series two at a time, so that it is always one ahead.
        let from = |outages: Outages| Conditions {
            outages: outages.spans().take(2).collect(),
            ..self.conditions.clone()
        };
        let relay = Relay::start(self.listen, self.to, from(self.outages))?;
        let started = Instant::now();
        let (address, link) = (relay.address(), self.link());
        writeln!(screen, "Relaying {address} to {}: {link}. Ctrl-C stops it.", self.to)?;

        let mut announce = |at: Duration, news: &str| {
            thread::sleep(at.saturating_sub(started.elapsed()));
            // A closed log is no reason to stop relaying.
            writeln!(screen, "{:7.1} s  {news}", at.as_secs_f64()).ok();
        };
        for span in self.outages.spans() {
            relay.set_conditions(from(Outages { first_at: span.start, ..self.outages }))?;
            announce(span.start, "An outage begins.");
            announce(span.end, "The outage ends.");
        }
        loop {
            thread::park();
        }
    }

    fn link(&self) -> String {
        let Conditions { round_trip, round_trips, jitter, loss, .. } = &self.conditions;
        let (name, round_trip) = match round_trips {
            Some(all) => ("a round trip drawn for each client, with a median of", all.median()),
            None => ("round trip", *round_trip),
        };
        let (round_trip, jitter) = (round_trip.as_secs_f64(), jitter.as_secs_f64());
        format!("{name} {round_trip} s, jitter {jitter} s, loss {loss} each way")
    }
}
