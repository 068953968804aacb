//! What a link does to packets. The relay and the virtual network share this one model.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::RoundTrips;
use super::congestion::{InFlight, PACKET_BYTES, Window};
use crate::Random;

/// The longest round trip or jitter that a link may have.
pub const MAX_DELAY: Duration = Duration::from_secs(60);

/// How long a QUIC peer may sit on an acknowledgement.
const ACKNOWLEDGEMENT_DELAY: Duration = Duration::from_millis(25);
/// Each try waits twice as long as the last, so no connection outlives this many.
const MAX_TRIES: u32 = 12;

/// The state of the path between a worker and the server. The default is a perfect one.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Conditions {
    /// There and back. Each way takes half.
    pub round_trip: Duration,
    /// If given, each connection draws one of these in place of `round_trip`.
    pub round_trips: Option<Arc<RoundTrips>>,
    /// How far a round trip strays either way, evenly. As in a router's queue, no packet overtakes.
    pub jitter: Duration,
    /// The share of packets lost, each way.
    pub loss: f64,
    /// When nothing gets through, counted from the start of the run.
    pub outages: Vec<Range<Duration>>,
}

impl Conditions {
    /// A steady link that loses nothing.
    pub fn with_round_trip(round_trip: Duration) -> Self {
        Self { round_trip, ..Self::default() }
    }

    /// Fails unless every number is in its range.
    pub fn check(&self) -> Result<()> {
        ensure!(self.round_trip <= MAX_DELAY, "the round trip is over {MAX_DELAY:?}");
        ensure!(self.jitter <= MAX_DELAY, "the jitter is over {MAX_DELAY:?}");
        ensure!((0.0..=1.0).contains(&self.loss), "the loss {} is not from 0 to 1", self.loss);
        Ok(())
    }

    /// The conditions of one connection, with its round trip settled.
    pub(super) fn drawn(&self, random: &mut Random) -> Self {
        Self { round_trip: self.round_trip(random), round_trips: None, ..self.clone() }
    }

    /// The round trip of a new connection.
    pub(super) fn round_trip(&self, random: &mut Random) -> Duration {
        self.round_trips.as_ref().map_or(self.round_trip, |all| all.draw(random))
    }

    /// When a packet sent at `now` would arrive with none ahead of it, unless it is lost.
    fn arrival(&self, now: Duration, random: &mut Random) -> Option<Duration> {
        if random.chance(self.loss) || self.outages.iter().any(|outage| outage.contains(&now)) {
            return None;
        }
        let stray = self.jitter.mul_f64(random.between(0.0..2.0));
        Some(now + (self.round_trip + stray).saturating_sub(self.jitter) / 2)
    }

    /// When a message of one packet arrives, on a link too idle for any to wait for another.
    pub fn delivery(&self, now: Duration, random: &mut Random) -> Option<Duration> {
        self.arrival(now, random).or_else(|| self.resend(now, random))
    }

    /// QUIC gives a packet up for lost after nine eighths of a round trip, and then backs off.
    /// Other streams do not wait for it.
    fn resend(&self, mut sent: Duration, random: &mut Random) -> Option<Duration> {
        let patience = self.round_trip * 9 / 8 + ACKNOWLEDGEMENT_DELAY;
        (0..MAX_TRIES).find_map(|tries| {
            sent += patience * (1 << tries);
            self.arrival(sent, random)
        })
    }
}

/// One direction of one link.
#[derive(Debug, Clone)]
pub(super) struct Lane {
    random: Random,
    last_arrival: Duration,
}

impl Lane {
    pub fn new(random: Random) -> Self {
        Self { random, last_arrival: Duration::ZERO }
    }

    /// When a packet sent at `now` arrives, unless it is lost.
    pub fn send_packet(&mut self, conditions: &Conditions, now: Duration) -> Option<Duration> {
        self.last_arrival = conditions.arrival(now, &mut self.random)?.max(self.last_arrival);
        Some(self.last_arrival)
    }
}

/// One direction of a QUIC connection, which resends what its lane loses.
#[derive(Debug, Clone)]
pub(super) struct Sender {
    lane: Lane,
    pub window: Window,
}

impl Sender {
    pub fn new(random: Random) -> Self {
        Self { lane: Lane::new(random), window: Window::new() }
    }

    /// When the whole of a stream has arrived, unless it is still to be sent when its `life` ends.
    pub fn send(
        &mut self,
        conditions: &Conditions,
        life: Range<Duration>,
        bytes: usize,
    ) -> Option<Duration> {
        (0..bytes.max(1)).step_by(PACKET_BYTES).try_fold(life.start, |latest, offset| {
            let bytes = (bytes - offset).min(PACKET_BYTES);
            let sent_at = self.window.departure(life.start, bytes, life.end)?;
            let arrival = self.lane.send_packet(conditions, sent_at);
            let known_at = sent_at + conditions.round_trip;
            self.window.add(InFlight { sent_at, known_at, bytes, is_lost: arrival.is_none() });
            let resent = || conditions.resend(sent_at, &mut self.lane.random);
            Some(latest.max(arrival.or_else(resent)?))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const fn millis(count: u64) -> Duration {
        Duration::from_millis(count)
    }

    /// The delays of 10,000 sends, `gap` apart.
    fn delays(
        gap: Duration,
        mut send: impl FnMut(&mut Sender, Duration) -> Option<Duration>,
    ) -> Vec<Duration> {
        let mut sender = Sender::new(Random::new(3));
        (0..10_000)
            .filter_map(|index| Some(send(&mut sender, gap * index)? - gap * index))
            .collect()
    }

    #[test]
    fn a_packet_takes_half_the_round_trip_give_or_take_half_the_jitter() {
        let link = Conditions { jitter: millis(40), ..Conditions::with_round_trip(millis(200)) };
        let delays = delays(millis(1000), |it, now| it.lane.send_packet(&link, now));
        assert!((millis(80)..millis(81)).contains(delays.iter().min().unwrap()));
        assert!((millis(119)..millis(120)).contains(delays.iter().max().unwrap()));
    }

    #[test]
    fn jitter_never_reorders_packets() {
        let link = Conditions { jitter: millis(90), ..Conditions::with_round_trip(millis(100)) };
        let delays = delays(Duration::ZERO, |it, now| it.lane.send_packet(&link, now));
        assert!(delays.is_sorted() && delays[0] < delays[9_999]);
    }

    #[test]
    fn loss_drops_packets_but_only_delays_messages() {
        let link = Conditions { loss: 0.1, ..Conditions::with_round_trip(millis(200)) };
        let packets = delays(millis(1000), |it, now| it.lane.send_packet(&link, now));
        assert!((8_900..9_100).contains(&packets.len()));

        let messages = delays(millis(1000), |it, now| it.send(&link, now..Duration::MAX, 2800));
        let (prompt, late): (Vec<_>, Vec<_>) = messages.iter().partition(|&&d| d == millis(100));
        assert_eq!(messages.len(), 10_000);
        assert!((7_980..8_220).contains(&prompt.len()), "both packets pass 81% of the time");
        assert_eq!(late.into_iter().min(), Some(millis(350)));
    }

    #[test]
    fn a_lossy_link_carries_about_what_the_square_root_law_says() {
        let link = Conditions { loss: 0.01, ..Conditions::with_round_trip(millis(50)) };
        let (mut sender, life) = (Sender::new(Random::new(1)), Duration::ZERO..millis(200_000));
        let sent = std::iter::from_fn(|| sender.send(&link, life.clone(), PACKET_BYTES)).count();
        // Mathis and others, 1997: a round trip carries the root of 1.5 over the loss, in packets.
        let expected = 4000.0 * (1.5 / link.loss).sqrt();
        assert!((0.8..1.2).contains(&(sent as f64 / expected)), "{sent} against {expected}");
    }

    #[test]
    fn a_message_waits_out_an_outage() {
        let outages = vec![millis(1000)..millis(2000)];
        let link = Conditions { outages, ..Conditions::with_round_trip(millis(200)) };
        let mut sender = Sender::new(Random::new(1));
        assert_eq!(sender.lane.send_packet(&link, millis(1000)), None);
        assert_eq!(sender.send(&link, millis(1000)..millis(4000), 1), Some(millis(2850)));
        assert_eq!(sender.lane.send_packet(&link, millis(2000)), Some(millis(2100)));
    }
}
