//! QUIC's congestion window, by CUBIC (RFC 9438). On a lossy link it delays more than resends do.

use std::collections::VecDeque;
use std::time::Duration;

use npcgrid_protocol::link::INITIAL_WINDOW_BYTES;

/// The stream data in one QUIC packet, once the path's size has been probed.
pub(super) const PACKET_BYTES: usize = 1400;
const LEAST_PACKETS: f64 = 2.0;
/// What is left of the window after a loss.
const DECREASE: f64 = 0.7;
/// How fast the window returns, in packets per second cubed.
const GROWTH: f64 = 0.4;

/// A packet that awaits its acknowledgement.
#[derive(Debug, Clone, Copy)]
pub(super) struct InFlight {
    pub sent_at: Duration,
    /// When the sender learns its fate.
    pub known_at: Duration,
    pub bytes: usize,
    pub is_lost: bool,
}

/// Says when each packet of one sender may leave.
#[derive(Debug, Clone)]
pub(super) struct Window {
    packets: f64,
    /// When the window was last cut, and its size before that.
    last_cut: Option<(Duration, f64)>,
    in_flight: VecDeque<InFlight>,
    bytes_in_flight: usize,
    /// No packet leaves before the one ahead of it.
    free_at: Duration,
}

impl Window {
    pub fn new() -> Self {
        Self {
            packets: INITIAL_WINDOW_BYTES as f64 / PACKET_BYTES as f64,
            last_cut: None,
            in_flight: VecDeque::new(),
            bytes_in_flight: 0,
            free_at: Duration::ZERO,
        }
    }

    /// How many bytes may be under way.
    pub fn bytes(&self) -> f64 {
        self.packets * PACKET_BYTES as f64
    }

    /// When a packet that is ready at `now` may leave, unless that is after `expiry`.
    pub fn departure(&mut self, now: Duration, bytes: usize, expiry: Duration) -> Option<Duration> {
        self.free_at = self.free_at.max(now);
        while let Some(&oldest) = self.in_flight.front() {
            let must_wait = oldest.known_at > self.free_at;
            if must_wait && (self.bytes_in_flight + bytes) as f64 <= self.bytes() {
                break;
            }
            if oldest.known_at > expiry {
                return None;
            }
            self.free_at = self.free_at.max(oldest.known_at);
            self.in_flight.pop_front();
            self.bytes_in_flight -= oldest.bytes;
            // A window grows only while it holds the sender back.
            if oldest.is_lost || must_wait {
                self.learn(oldest);
            }
        }
        Some(self.free_at).filter(|&at| at <= expiry)
    }

    /// Counts a packet that has left.
    pub fn add(&mut self, packet: InFlight) {
        self.bytes_in_flight += packet.bytes;
        self.in_flight.push_back(packet);
    }

    fn learn(&mut self, packet: InFlight) {
        let doubling = self.packets + packet.bytes as f64 / PACKET_BYTES as f64;
        self.packets = match self.last_cut {
            // The losses of one round trip are one event.
            Some((cut_at, _)) if packet.sent_at <= cut_at => return,
            _ if packet.is_lost => {
                self.last_cut = Some((packet.known_at, self.packets));
                (self.packets * DECREASE).max(LEAST_PACKETS)
            }
            None => doubling,
            Some((cut_at, before)) => {
                let since = packet.known_at - cut_at;
                let past_peak =
                    since.as_secs_f64() - libm::cbrt(before * (1.0 - DECREASE) / GROWTH);
                let cubic = before + GROWTH * past_peak * past_peak * past_peak;
                let round_trips = since.div_duration_f64(packet.known_at - packet.sent_at);
                let reno =
                    before * DECREASE + 3.0 * (1.0 - DECREASE) / (1.0 + DECREASE) * round_trips;
                cubic.max(reno).min(doubling).max(self.packets)
            }
        };
    }
}
