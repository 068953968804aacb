//! An HTTP port, and the thread that serves it.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::sync::mpsc::sync_channel;
use std::thread::{self, JoinHandle};
use std::time::Duration;
use std::{fmt, io};

use axum::Router;
use npcgrid_advisor::with_default_float_mode;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::net::TcpListener;
use tokio::runtime::Builder;
use tokio::sync::watch;
use tokio::task;
use tokio::time::{sleep, timeout};

use super::connection::{Client, Endpoint};
use super::guard::{Guard, Permission, Tokens};
use super::limits::Limits;

/// How long to wait for room, when there is none for another connection.
const PAUSE: Duration = Duration::from_millis(20);
/// What is escaped in a link: all that a page, a terminal or a shell might take for its end.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-');

/// An open HTTP port, from [`Server::monitor`](crate::Server::monitor).
///
/// Dropping it closes the port and joins its thread. Requests under way get two seconds to end.
#[must_use = "dropping it closes the port"]
pub struct Monitor {
    address: SocketAddr,
    read_token: Option<String>,
    closing: watch::Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl fmt::Debug for Monitor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Monitor").field("address", &self.address).finish_non_exhaustive()
    }
}

/// Why an HTTP port was not opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum MonitorError {
    /// The address is not loopback, and there is no token.
    #[error("HTTP on {0} needs a token, since that is not a loopback address")]
    NoToken(SocketAddr),
    /// The token could be guessed, or could not be sent in a header.
    #[error("the HTTP token must have 16 to 512 characters, all of them visible ASCII")]
    Token,
    /// The system refused the port or a thread.
    #[error("cannot serve HTTP on {address}: {cause}")]
    #[non_exhaustive]
    Listen {
        /// The address asked for.
        address: SocketAddr,
        /// What the system said.
        cause: io::Error,
    },
}

/// Serves `router` at `address`, behind the guards and within the limits.
///
/// All its routes share one thread, so none may block. They get each body whole.
pub fn serve(router: Router, address: SocketAddr, tokens: Tokens) -> Result<Monitor, MonitorError> {
    let endpoint = Endpoint::new(router, Guard::new(address, &tokens)?, Limits::default());
    Monitor::start(endpoint, address, tokens.read_only)
        .map_err(|cause| MonitorError::Listen { address, cause })
}

impl Monitor {
    /// The address that it serves, with the real port if 0 was asked for.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// A link to the dashboard that carries its token, in the part that browsers do not send.
    ///
    /// It is as secret as the token, so keep it out of logs. For a port that is open on every
    /// address, it leads to loopback.
    pub fn link(&self) -> String {
        let mut address = self.address;
        if address.ip().is_unspecified() {
            let is_v4 = address.is_ipv4();
            address.set_ip(if is_v4 {
                Ipv4Addr::LOCALHOST.into()
            } else {
                Ipv6Addr::LOCALHOST.into()
            });
        }
        match &self.read_token {
            Some(token) => {
                format!("http://{address}/#token={}", utf8_percent_encode(token, ESCAPED))
            }
            None => format!("http://{address}/"),
        }
    }

    pub(super) fn start(
        endpoint: Endpoint,
        address: SocketAddr,
        read_token: Option<String>,
    ) -> io::Result<Self> {
        let (closing, closed) = watch::channel(());
        let (report, started) = sync_channel(1);
        // The runtime is made on its own thread: a game that uses tokio itself could not drop it.
        let serve = move || {
            let served = Builder::new_current_thread().enable_all().build().and_then(|runtime| {
                let listener = runtime.block_on(TcpListener::bind(address))?;
                _ = report.send(Ok(listener.local_addr()?));
                runtime.block_on(run(listener, Arc::new(endpoint), closed));
                Ok(())
            });
            if let Err(error) = served {
                _ = report.send(Err(error));
            }
        };
        let thread = thread::Builder::new().name("npcgrid-http".into());
        let thread = thread.spawn(|| with_default_float_mode(serve))?;
        let address = started.recv().map_err(io::Error::other)??;
        Ok(Self { address, read_token, closing, thread: Some(thread) })
    }
}

impl Drop for Monitor {
    fn drop(&mut self) {
        self.closing.send_replace(());
        // A thread that panicked has said so itself.
        _ = self.thread.take().map(JoinHandle::join);
    }
}

/// The open connections, oldest first.
type Clients = Vec<(Arc<Client>, task::JoinHandle<()>)>;

async fn run(listener: TcpListener, endpoint: Arc<Endpoint>, mut closing: watch::Receiver<()>) {
    let mut clients = Clients::new();
    let for_clients = closing.clone();
    tokio::select! {
        () = accept(listener, &endpoint, &mut clients, &for_clients) => {}
        _ = closing.changed() => {}
    }
    let all_gone = async {
        for (_, task) in clients {
            _ = task.await;
        }
    };
    _ = timeout(endpoint.limits.shutdown, all_gone).await;
}

async fn accept(
    listener: TcpListener,
    endpoint: &Arc<Endpoint>,
    clients: &mut Clients,
    closing: &watch::Receiver<()>,
) {
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // Most likely the process is out of file descriptors.
            sleep(PAUSE).await;
            continue;
        };
        while !make_room(clients, endpoint.limits.connections) {
            sleep(PAUSE).await;
        }
        let client = Arc::new(Client::new(endpoint.limits.first_request));
        let task = Arc::clone(endpoint).serve(stream, Arc::clone(&client), closing.clone());
        clients.push((client, tokio::spawn(task)));
        // Lets its first request be read before a flood of others can push it out.
        task::yield_now().await;
    }
}

/// Closes a connection that lacks the full token if need be, so that no other can fill the port.
fn make_room(clients: &mut Clients, limit: usize) -> bool {
    clients.retain(|(_, task)| !task.is_finished());
    if clients.len() < limit {
        return true;
    }
    let with = |permission| {
        let all = clients.iter().map(|(client, _)| client.permission()).enumerate();
        all.filter(move |&(_, its)| its == permission).map(|(place, _)| place)
    };
    // The game's connection has no permission until its first request, so viewers must leave room.
    let has_more_viewers = with(Permission::ReadOnly).count() > with(Permission::Public).count();
    let oldest =
        with(if has_more_viewers { Permission::ReadOnly } else { Permission::Public }).next();
    oldest.map(|place| clients.remove(place).1.abort()).is_some()
}
