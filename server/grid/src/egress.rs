//! The cap on what the server sends to workers.

use std::time::Duration;

use npcgrid_protocol::{Job, Priority};

/// How much unspent allowance is kept, so that a tick's jobs can go together.
const BURST_SECONDS: f64 = 0.5;
/// About what QUIC, UDP and IP add: to each replica, and as a share of its bytes.
const REPLICA_OVERHEAD_BYTES: f64 = 100.0;
const PACKET_OVERHEAD_SHARE: f64 = 0.05;

/// What wants to be sent, the most urgent first.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Traffic {
    Watched,
    Background,
    /// A module's job, on its way to a trusted referee.
    Audit,
    ModuleJob,
    Upload,
}

impl Traffic {
    pub fn of(job: &Job) -> Self {
        match job.priority {
            _ if job.module.is_some() => Self::ModuleJob,
            Priority::Watched => Self::Watched,
            Priority::Background => Self::Background,
        }
    }

    /// How much of the burst it may use. Under a steady overload only the most urgent goes.
    fn share(self) -> f64 {
        match self {
            Self::Watched => 1.0,
            Self::Background => 0.5,
            Self::Audit => 0.4,
            Self::ModuleJob => 0.3,
            Self::Upload => 0.2,
        }
    }
}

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

    pub fn has_room(&self, now: Duration, traffic: Traffic) -> bool {
        self.debt_at(now) < traffic.share() * BURST_SECONDS * self.bytes_per_second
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
