//! What a client may cost.

use std::time::Duration;

/// The limits of one port. Only tests use other than the defaults.
#[derive(Debug, Clone, Copy)]
pub(super) struct Limits {
    pub(super) connections: usize,
    /// For the request line and the headers.
    pub(super) head_bytes: usize,
    pub(super) body_bytes: usize,
    /// For the bodies of all the requests that are being read or handled.
    pub(super) held_bytes: usize,
    /// For a new connection to send a request that the guard admits.
    pub(super) first_request: Duration,
    /// For a body to arrive.
    pub(super) body_time: Duration,
    /// For a client to read its reply, and start the next request.
    pub(super) idle: Duration,
    /// For requests that are under way to end, once the port is closed.
    pub(super) shutdown: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            connections: 256,
            head_bytes: 64 << 10,
            body_bytes: 32 << 20,
            held_bytes: 256 << 20,
            first_request: Duration::from_secs(10),
            body_time: Duration::from_secs(30),
            idle: Duration::from_secs(300),
            shutdown: Duration::from_secs(2),
        }
    }
}
