//! How a worker on the virtual network behaves.

use std::ops::Range;
use std::time::Duration;

use npcgrid_protocol::link::IDLE_TIMEOUT;
use npcgrid_worker_runtime::backoff::longest_pause;

use super::Conditions;
use crate::Random;

/// From a worker's first packet until the server has its ticket.
const HANDSHAKE_ROUND_TRIPS: f64 = 1.5;

/// One ticket on the virtual network, and the worker that uses it. Times are game time.
#[derive(Debug, Clone)]
pub struct Volunteer {
    /// Its link. A worker that is killed or unplugged is an outage, since it says no goodbye.
    pub conditions: Conditions,
    /// How many times longer than the server it takes over a job. It computes one at a time.
    pub slowness: f64,
    /// Whether its advice needs no second opinion.
    pub trusted: bool,
    /// The player that its ticket names.
    pub player: Option<u64>,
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
            slowness: 1.0,
            trusted: false,
            player: None,
            absences: Vec::new(),
            silences: Vec::new(),
            churn: Churn::Never,
        }
    }

    /// When it has no connection: its absences, and from the idle timeout in each long outage until
    /// it has joined again.
    pub(super) fn disconnections(&self, random: &mut Random) -> Vec<Range<Duration>> {
        let outages = self.conditions.outages.iter();
        let timed_out = outages.map(|outage| outage.start.saturating_add(IDLE_TIMEOUT)..outage.end);
        let rejoined = timed_out.filter(|span| !span.is_empty()).map(|Range { start, end }| {
            start..end.saturating_add(self.rejoining(end - start, random))
        });
        self.absences.iter().cloned().chain(rejoined).collect()
    }

    /// How long after its link returns a worker that has been dialling for `so_long` is let in:
    /// the rest of the pause that it is in, and then a handshake.
    fn rejoining(&self, so_long: Duration, random: &mut Random) -> Duration {
        let longest = longest_pause(so_long);
        let rest = longest.mul_f64(random.between(0.5..1.0) * random.between(0.0..1.0));
        rest + self.conditions.round_trip(random).mul_f64(HANDSHAKE_ROUND_TRIPS)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_long_outage_disconnects_and_joining_again_takes_time() {
        let second = Duration::from_secs;
        let outages = vec![second(1)..second(3), second(10)..second(20), second(30)..Duration::MAX];
        let link = Conditions { outages, ..Conditions::with_round_trip(second(2)) };
        let spans = Volunteer::behind(link).disconnections(&mut Random::new(1));
        assert_eq!(spans[1..], [second(33)..Duration::MAX]);
        assert!(spans[0].start == second(13) && (second(23)..second(25)).contains(&spans[0].end));
    }
}
