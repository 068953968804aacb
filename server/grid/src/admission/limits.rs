//! How much of a server its peers can take up. `docs/reference/wire-protocol.md` lists the same numbers.

use std::time::Duration;

/// Tests make these small enough to reach.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// Workers with tickets.
    pub holders: usize,
    /// The same, from one address. A relay or a cluster's gateway may stand for many.
    pub holders_per_site: usize,
    /// Workers without tickets. They have room of their own, and never take a holder's.
    pub guests: usize,
    /// The same, from one address.
    pub guests_per_site: usize,
    /// The addresses whose guests need not serve their probation again.
    pub remembered_sites: usize,
    /// Connections that have not yet been let in or turned away.
    pub greetings: usize,
    /// The time allowed for the handshake, and again for the hello.
    pub greeting_time: Duration,
    /// The handshakes in any one `handshake_window`.
    pub handshakes: usize,
    /// The time over which handshakes are counted.
    pub handshake_window: Duration,
    /// The time that a worker has to make room for one more blob.
    pub blob_time: Duration,
    /// The jobs that one connection may leave without a whole reply. QUIC remembers the stream of
    /// each until the peer ends it, which a hostile one never does.
    pub unanswered_jobs: usize,
}

impl Limits {
    /// All connections, with as many again that are closed and wait for their last packets.
    pub(super) fn connections(&self) -> usize {
        2 * (self.holders + self.guests + self.greetings)
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            holders: 16_384,
            holders_per_site: 1024,
            guests: 2048,
            guests_per_site: 8,
            remembered_sites: 8192,
            greetings: 1024,
            greeting_time: Duration::from_secs(10),
            handshakes: 200,
            handshake_window: Duration::from_secs(1),
            blob_time: Duration::from_secs(20),
            unanswered_jobs: 8192,
        }
    }
}
