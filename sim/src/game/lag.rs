//! The `lag` command: a relay that runs until it is interrupted, and tells of its outages.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use clap::Args;

use crate::game::flags::{address, delay, moment, run_time};
use crate::game::network::{Conditions, Outages, Relay, RoundTrips};

/// What to relay, and how badly.
#[derive(Debug, Args)]
#[command(allow_negative_numbers = true)]
pub struct Lag {
    /// Where clients send, as HOST:PORT
    #[arg(long, value_name = "ADDR", value_parser = address)]
    listen: SocketAddr,
    /// The server, as HOST:PORT
    #[arg(long, value_name = "ADDR", value_parser = address)]
    to: SocketAddr,
    /// The round trip to add
    #[arg(long, value_name = "SECONDS", default_value = "0", value_parser = delay)]
    latency: Duration,
    /// How far the round trip strays, either way
    #[arg(long, value_name = "SECONDS", default_value = "0", value_parser = delay)]
    jitter: Duration,
    /// The share of datagrams lost each way, from 0 to 1
    #[arg(long, value_name = "FRACTION", default_value_t = 0.0)]
    loss: f64,
    /// In place of --latency: a file of round trips in seconds, from which each client draws one
    #[arg(long, value_name = "FILE", conflicts_with = "latency")]
    round_trips: Option<PathBuf>,
    /// Lose everything for this long
    #[arg(long, value_name = "SECONDS", value_parser = moment)]
    outage: Option<Duration>,
    /// When the outage begins, counted from the relay's start
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = moment, requires = "outage")]
    outage_at: Duration,
    /// Begin another outage this often [default: never]
    #[arg(long, value_name = "SECONDS", value_parser = run_time, requires = "outage")]
    outage_every: Option<Duration>,
}

impl Lag {
    /// Relays for ever, unless it cannot start.
    pub fn run(&self) -> Result<()> {
        let (link, outages, mut screen) = (self.link()?, self.outages(), io::stdout());
        outages.check()?;
        // The relay is told of an endless series two at a time, so that it is always one ahead.
        let from = |first_at| Conditions {
            outages: Outages { first_at, ..outages }.spans().take(2).collect(),
            ..link.clone()
        };
        let relay = Relay::start(self.listen, self.to, from(outages.first_at))?;
        let started = Instant::now();
        let (address, terms) = (relay.address(), describe(&link));
        writeln!(screen, "Relaying {address} to {}: {terms}. Ctrl-C stops it.", self.to)?;

        let mut announce = |at: Duration, news: &str| {
            thread::sleep(at.saturating_sub(started.elapsed()));
            // A closed log is no reason to stop relaying.
            writeln!(screen, "{:7.1} s  {news}", at.as_secs_f64()).ok();
        };
        for span in outages.spans() {
            relay.set_conditions(from(span.start))?;
            announce(span.start, "An outage begins.");
            announce(span.end, "The outage ends.");
        }
        loop {
            thread::park();
        }
    }

    /// Each client's link, between outages.
    fn link(&self) -> Result<Conditions> {
        let Self { latency: round_trip, jitter, loss, .. } = *self;
        let round_trips =
            self.round_trips.as_deref().map(RoundTrips::load).transpose()?.map(Arc::new);
        Ok(Conditions { round_trip, round_trips, jitter, loss, outages: Vec::new() })
    }

    fn outages(&self) -> Outages {
        let length = self.outage.unwrap_or_default();
        Outages { length, first_at: self.outage_at, every: self.outage_every }
    }
}

fn describe(Conditions { round_trip, round_trips, jitter, loss, .. }: &Conditions) -> String {
    let (name, round_trip) = match round_trips {
        Some(all) => ("a round trip drawn for each client, with a median of", all.median()),
        None => ("round trip", *round_trip),
    };
    let (round_trip, jitter) = (round_trip.as_secs_f64(), jitter.as_secs_f64());
    format!("{name} {round_trip} s, jitter {jitter} s, loss {loss} each way")
}
