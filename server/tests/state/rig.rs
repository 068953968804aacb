//! A folder, a server on it, and real workers to try its tickets with.

use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use npcgrid::{JoinUrl, Server, Settings, StateDir, TicketStatus};
use npcgrid_worker::{Options, State, Worker, WorkerError};
use tempfile::TempDir;

/// Any free port on loopback.
pub const LOOPBACK: SocketAddr = SocketAddr::V4(SocketAddrV4::new(Ipv4Addr::LOCALHOST, 0));
/// Far longer than anything takes, even on a heavily loaded machine.
const PATIENCE: Duration = Duration::from_secs(60);

pub fn folder() -> TempDir {
    TempDir::new().unwrap()
}

pub fn defaults() -> Settings {
    Settings::from_toml("").unwrap()
}

pub fn serve(folder: impl AsRef<Path>) -> Server {
    Server::listen_with(&defaults(), LOOPBACK, &StateDir::open(folder).unwrap()).unwrap()
}

/// Where `server` listens. It is left with the tickets that it had.
pub fn address_of(server: &mut Server) -> SocketAddr {
    let url = server.invite("probe").unwrap();
    server.revoke("probe").unwrap();
    url.address().parse().unwrap()
}

/// The tickets in the folder, as a process that has just started finds them.
pub fn stored(folder: impl AsRef<Path>) -> Vec<TicketStatus> {
    StateDir::open(folder).unwrap().tickets().unwrap()
}

pub fn names(tickets: &[TicketStatus]) -> Vec<&str> {
    tickets.iter().map(|ticket| ticket.name.as_str()).collect()
}

/// Waits until `probe` finds something.
pub fn find<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        sleep(Duration::from_millis(5));
    }
}

pub fn start(url: &JoinUrl) -> Worker {
    Worker::start(url, &Options::default().low_priority(false)).unwrap()
}

/// A worker that has joined, or why it was turned away.
pub fn join(url: &JoinUrl) -> Result<Worker, WorkerError> {
    let worker = start(url);
    let verdict = find("the server's verdict", || match worker.status().state {
        State::Joined => Some(Ok(())),
        State::Failed(error) => Some(Err(error)),
        _ => None,
    });
    verdict.map(|()| worker)
}

/// Waits for a worker to be sent away.
pub fn ending(worker: &Worker) -> WorkerError {
    find("the worker to stop", || match worker.status().state {
        State::Failed(error) => Some(error),
        _ => None,
    })
}
