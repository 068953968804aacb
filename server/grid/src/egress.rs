//! The cap on what the server sends to workers.

use std::time::Duration;

use npcgrid_protocol::Priority;

/// How much unspent allowance is kept, so that a tick's jobs can go together.
const BURST_SECONDS: f64 = 0.5;
/// About what QUIC, UDP and IP add: to each replica, and as a share of its bytes.
const REPLICA_OVERHEAD_BYTES: f64 = 100.0;
const PACKET_OVERHEAD_SHARE: f64 = 0.05;

/// A token bucket of bytes.
#[derive(Debug)]
pub(crate) struct Egress {
    bytes_per_second: f64,
    /// The bytes sent that time has yet to pay for.
    debt: f64,
    paid_at: Duration,
}

impl Egress {
    pub fn new(bytes_per_second: f64) -> Self {
        Self { bytes_per_second, debt: 0.0, paid_at: Duration::ZERO }
    }

    /// Half of the burst is kept for jobs near players, so under a steady overload only they go.
    pub fn has_room(&self, now: Duration, priority: Priority) -> bool {
        let share = if priority == Priority::Watched { 1.0 } else { 0.5 };
        self.debt_at(now) < share * BURST_SECONDS * self.bytes_per_second
    }

    pub fn charge(&mut self, now: Duration, bytes: usize) {
        let on_the_wire = bytes as f64 * (1.0 + PACKET_OVERHEAD_SHARE) + REPLICA_OVERHEAD_BYTES;
        (self.debt, self.paid_at) = (self.debt_at(now) + on_the_wire, now);
    }

    fn debt_at(&self, now: Duration) -> f64 {
        let paid = self.bytes_per_second * now.saturating_sub(self.paid_at).as_secs_f64();
        (self.debt - paid).max(0.0)
    }
}
