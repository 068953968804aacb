//! The read-only routes, and the guards that go round any routes. `docs/http.md` describes both.

mod body;
mod connection;
mod dashboard;
mod guard;
mod limits;
mod metrics;
mod monitor;
mod reply;
mod status;
#[cfg(test)]
mod tests;

use std::net::SocketAddr;

use axum::Router;
use axum::routing::get;

pub use self::metrics::Tally;
pub use self::monitor::{Monitor, MonitorError, serve};
pub use self::reply::{Refusal, json};
use crate::Server;
use crate::server::watch;
use crate::watch::Watch;

/// The dashboard, the health check, the metrics and the status. None of them changes anything.
pub fn routes(watch: Watch) -> Router {
    Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/metrics", get(metrics::scrape))
        .route("/v1/status", get(status::report))
        .with_state(watch.clone())
        .merge(dashboard::routes(watch))
}

impl Server {
    /// Serves the dashboard, `/healthz`, `/metrics` and `/v1/status` at a TCP `address`, from a
    /// thread of its own, until the [`Monitor`] is dropped. Port 0 picks a free port.
    ///
    /// Any address but loopback needs a `token` of 16 to 512 visible ASCII characters, which
    /// clients send as `Authorization: Bearer TOKEN`.
    ///
    /// ```
    /// # let mut server = npcgrid::Server::local(&npcgrid::Settings::from_toml("")?)?;
    /// let monitor = server.monitor("127.0.0.1:0".parse()?, None)?;
    /// println!("The dashboard is at http://{}/", monitor.address());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn monitor(
        &mut self,
        address: SocketAddr,
        token: Option<&str>,
    ) -> Result<Monitor, MonitorError> {
        serve(routes(watch(self)), address, token)
    }
}
