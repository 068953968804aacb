//! An HTTP port, and the thread that serves it.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::mpsc::sync_channel;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use axum::Router;
use tokio::net::TcpListener;
use tokio::runtime::Builder;
use tokio::sync::watch;
use tokio::task;
use tokio::time::{sleep, timeout};

use super::connection::{Site, Standing};
use super::guard::Guard;
use super::limits::Limits;

/// How long to wait for room, when there is none for another connection.
const PAUSE: Duration = Duration::from_millis(20);

/// An open HTTP port, from [`Server::monitor`](crate::Server::monitor).
///
/// Dropping it closes the port and joins its thread. Requests under way get two seconds to end.
#[derive(Debug)]
#[must_use = "dropping it closes the port"]
pub struct Monitor {
    address: SocketAddr,
    closing: watch::Sender<()>,
    thread: Option<JoinHandle<()>>,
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
pub fn serve(
    router: Router,
    address: SocketAddr,
    token: Option<&str>,
) -> Result<Monitor, MonitorError> {
    let site = Site::new(router, Guard::new(address, token)?, Limits::default());
    Monitor::start(site, address).map_err(|cause| MonitorError::Listen { address, cause })
}

impl Monitor {
    /// The address that it serves, with the real port if 0 was asked for.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub(super) fn start(site: Site, address: SocketAddr) -> io::Result<Self> {
        let (closing, closed) = watch::channel(());
        let (report, started) = sync_channel(1);
        // The runtime is made on its own thread: a game that uses tokio itself could not drop it.
        let thread = thread::Builder::new().name("npcgrid-http".into()).spawn(move || {
            let served = Builder::new_current_thread().enable_all().build().and_then(|runtime| {
                let listener = runtime.block_on(TcpListener::bind(address))?;
                _ = report.send(Ok(listener.local_addr()?));
                runtime.block_on(run(listener, Arc::new(site), closed));
                Ok(())
            });
            if let Err(error) = served {
                _ = report.send(Err(error));
            }
        })?;
        let address = started.recv().map_err(io::Error::other)??;
        Ok(Self { address, closing, thread: Some(thread) })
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
type Clients = Vec<(Arc<Standing>, task::JoinHandle<()>)>;

async fn run(listener: TcpListener, site: Arc<Site>, mut closing: watch::Receiver<()>) {
    let mut clients = Clients::new();
    let for_clients = closing.clone();
    tokio::select! {
        () = accept(listener, &site, &mut clients, &for_clients) => {}
        _ = closing.changed() => {}
    }
    let all_gone = async {
        for (_, task) in clients {
            _ = task.await;
        }
    };
    _ = timeout(site.limits.farewell, all_gone).await;
}

async fn accept(
    listener: TcpListener,
    site: &Arc<Site>,
    clients: &mut Clients,
    closing: &watch::Receiver<()>,
) {
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // Most likely the process is out of file descriptors.
            sleep(PAUSE).await;
            continue;
        };
        while !make_room(clients, site.limits.connections) {
            sleep(PAUSE).await;
        }
        let standing = Arc::new(Standing::new(site.limits.greeting));
        let task = Arc::clone(site).attend(stream, Arc::clone(&standing), closing.clone());
        clients.push((standing, tokio::spawn(task)));
        // Lets it be heard before a flood of others can push it out.
        task::yield_now().await;
    }
}

/// Strangers give way to newcomers, so that nobody without the token can fill the port.
fn make_room(clients: &mut Clients, limit: usize) -> bool {
    clients.retain(|(_, task)| !task.is_finished());
    if clients.len() >= limit
        && let Some(stranger) = clients.iter().position(|(standing, _)| !standing.is_known())
    {
        clients.remove(stranger).1.abort();
    }
    clients.len() < limit
}
