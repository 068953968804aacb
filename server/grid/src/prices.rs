//! What a job costs the server, here and on the grid.

/// The server's CPU time for computing and for shipping.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Prices {
    /// Computing one unit of [`Job::work`](npcgrid_protocol::Job::work).
    pub unit_nanos: f64,
    /// Shipping one replica, whatever its size.
    pub replica_nanos: f64,
    /// Shipping one byte, and taking in its share of the reply.
    pub byte_nanos: f64,
}

impl Prices {
    /// Whether shipping a job's glimpse to `replicas` workers, with this chance of auditing it, is
    /// cheaper than its `work_nanos`. Blobs are left out, since each is sent once and serves many jobs.
    pub(crate) fn favour_grid(
        &self,
        work_nanos: f64,
        glimpse_bytes: usize,
        replicas: usize,
        audit_chance: f64,
    ) -> bool {
        replicas as f64 * self.shipping_nanos(glimpse_bytes) < (1.0 - audit_chance) * work_nanos
    }

    /// The price of one replica of so many bytes.
    pub(crate) fn shipping_nanos(&self, bytes: usize) -> f64 {
        self.replica_nanos + self.byte_nanos * bytes as f64
    }
}

impl Default for Prices {
    /// As measured for quinn on an AMD EPYC, with batches of jobs over 128 connections.
    fn default() -> Self {
        Self { unit_nanos: 1.0, replica_nanos: 40_000.0, byte_nanos: 7.0 }
    }
}
