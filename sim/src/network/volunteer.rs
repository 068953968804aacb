//! How a worker on the virtual network behaves.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use npcgrid_protocol::link::IDLE_TIMEOUT;

use super::{Conditions, RoundTrips};

/// One ticket on the virtual network, and the worker that uses it. Times are game time.
#[derive(Debug, Clone)]
pub struct Volunteer {
    /// Its link. A worker that is killed or unplugged is an outage, since it says no goodbye.
    pub conditions: Conditions,
    /// If given, the link's round trip is drawn from these each time that the worker joins.
    pub round_trips: Option<Arc<RoundTrips>>,
    /// How many times longer than the server it takes over a job. It computes one at a time.
    pub slowness: f64,
    /// Whether its advice needs no second opinion.
    pub trusted: bool,
    /// When it has closed its connection.
    pub absences: Vec<Range<Duration>>,
    /// When it stays connected and answers nothing.
    pub silences: Vec<Range<Duration>>,
    /// How it comes and goes beside its absences.
    pub churn: Churn,
}

/// How workers replace one another. A newcomer holds no blobs and has a new advisor.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Churn {
    /// The worker stays.
    Never,
    /// It leaves and returns at random.
    Random {
        /// The mean length of a visit.
        stay: Duration,
        /// The mean time between visits.
        away: Duration,
    },
    /// A newcomer takes its place as soon as it has answered all that it was asked.
    AfterEachJob,
}

impl Volunteer {
    /// A worker as fast as the server, who is always there, behind a link with these conditions.
    pub fn behind(conditions: Conditions) -> Self {
        Self {
            conditions,
            round_trips: None,
            slowness: 1.0,
            trusted: false,
            absences: Vec::new(),
            silences: Vec::new(),
            churn: Churn::Never,
        }
    }

    /// When it has no connection: its absences, and the ends of outages that outlast QUIC's patience.
    pub(super) fn disconnections(&self) -> impl Iterator<Item = Range<Duration>> {
        let outages = self.conditions.outages.iter();
        let timed_out = outages.map(|outage| outage.start.saturating_add(IDLE_TIMEOUT)..outage.end);
        self.absences.iter().cloned().chain(timed_out).filter(|span| !span.is_empty())
    }
}
