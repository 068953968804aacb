//! The read-only routes, and the guards that go round any routes. `docs/reference/http.md` describes both.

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

pub use self::guard::{Tokens, check_token};
pub use self::metrics::ProgramMetrics;
pub use self::monitor::{Monitor, MonitorError, serve};
pub use self::reply::{Refusal, json, json_of, parse_layer};
pub use self::status::StatusReply;
use crate::server::{Server, watch};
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
    /// Clients send `token` as `Authorization: Bearer TOKEN`. It has 16 to 512 visible ASCII
    /// characters, and a [state folder](crate::StateDir::token) can make and keep one. `None` lets
    /// in every user of the machine, and anyone behind a proxy on it, and is for loopback alone.
    ///
    /// ```
    /// use std::io::IsTerminal;
    ///
    /// use npcgrid::{Access, StateDir};
    /// # let folder = tempfile::tempdir()?;
    /// # let mut server = npcgrid::Server::local(&npcgrid::Settings::from_toml("")?)?;
    ///
    /// let token = StateDir::open(&folder)?.token(Access::ReadOnly)?;
    /// let monitor = server.monitor("127.0.0.1:0".parse()?, Some(&token))?;
    /// if std::io::stdout().is_terminal() {
    ///     println!("The dashboard is at {}", monitor.link());
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn monitor(
        &mut self,
        address: SocketAddr,
        token: Option<&str>,
    ) -> Result<Monitor, MonitorError> {
        let tokens = Tokens { full: None, read_only: token.map(str::to_owned) };
        serve(routes(watch(self)), address, tokens)
    }
}
