//! A UDP relay that puts link conditions on real traffic.

use std::collections::BTreeMap;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::sync_channel;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use socket2::SockRef;
use tokio::io::Interest;
use tokio::net::UdpSocket;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot, watch};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until};

use super::link::{Conditions, Lane};
use crate::Random;

/// The most clients at once. A further one takes the place of the one silent for longest.
const MAX_CLIENTS: usize = 4096;
/// The most datagrams held for one client, each way. Further ones are lost.
const MAX_HELD_DATAGRAMS: usize = 8192;
/// The most bytes held for all clients together. Further ones are lost.
const MAX_HELD_BYTES: usize = 256 << 20;
/// What holding a datagram costs beside its bytes, so that empty ones are not free.
const OVERHEAD_BYTES: usize = 64;
/// What UDP and IPv4 add to a datagram.
const HEADER_BYTES: usize = 28;
const MAX_DATAGRAM_BYTES: usize = 65_536;
/// Room for a burst, so that the relay loses only what it is told to.
const SOCKET_BUFFER_BYTES: usize = 4 << 20;

/// Forwards datagrams between any number of clients and one server, on a thread of its own, until
/// it is dropped. The server sees each client at a port of its own.
#[derive(Debug)]
pub struct Relay {
    address: SocketAddr,
    shared: Arc<Shared>,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Relay {
    /// Starts to relay from `listen` to `server`. Outages count from now.
    pub fn start(listen: SocketAddr, server: SocketAddr, conditions: Conditions) -> Result<Self> {
        conditions.check()?;
        ensure!(server.port() != 0, "cannot relay to {server}: it has no port");
        let front = bind(listen).with_context(|| format!("cannot listen on {listen}"))?;
        let address = front.local_addr()?;
        let is_local = |ip: IpAddr| ip.is_loopback() || ip.is_unspecified();
        let same_host = address.ip() == server.ip()
            || (address.ip().is_unspecified() && is_local(server.ip()))
            || (server.ip().is_unspecified() && is_local(address.ip()));
        ensure!(!same_host || address.port() != server.port(), "cannot relay {server} to itself");

        let shared = Arc::new(Shared {
            conditions: watch::Sender::new(conditions),
            started: Instant::now(),
            room: Arc::new(Semaphore::new(MAX_HELD_BYTES)),
            egress_bytes: AtomicU64::new(0),
        });
        let (stop, stopped) = oneshot::channel();
        let (report, failure) = sync_channel(1);
        let (relayed, random) = (Arc::clone(&shared), Random::new(address.port().into()));
        // The runtime lives and dies on its own thread: a caller inside another could not block on it.
        let thread = thread::Builder::new().name("relay".into()).spawn(move || {
            let serve = || {
                let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
                let front = Arc::new(runtime.block_on(async { UdpSocket::from_std(front) })?);
                let clients = BTreeMap::new();
                runtime.spawn(Exchange { front, server, shared: relayed, clients, random }.serve());
                report.send(None).ok();
                runtime.block_on(stopped).ok();
                io::Result::Ok(())
            };
            report.send(serve().err()).ok();
        })?;
        if let Some(error) = failure.recv()? {
            return Err(error).context("cannot start the relay");
        }
        Ok(Self { address, shared, running: Some((stop, thread)) })
    }

    /// Where clients should send.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// All that the server has sent so far, with the headers of UDP and IPv4.
    pub fn egress_bytes(&self) -> u64 {
        self.shared.egress_bytes.load(Relaxed)
    }

    /// Changes the conditions for every datagram from now on. Outages still count from the start.
    pub fn set_conditions(&self, conditions: Conditions) -> Result<()> {
        conditions.check()?;
        self.shared.conditions.send_replace(conditions);
        Ok(())
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            thread.join().ok();
        }
    }
}

#[derive(Debug)]
struct Shared {
    conditions: watch::Sender<Conditions>,
    started: Instant,
    /// One permit for each byte that may still be held.
    room: Arc<Semaphore>,
    egress_bytes: AtomicU64,
}

fn bind(address: SocketAddr) -> io::Result<std::net::UdpSocket> {
    let socket = std::net::UdpSocket::bind(address)?;
    // The system may grant less, which is still better than failing.
    SockRef::from(&socket).set_recv_buffer_size(SOCKET_BUFFER_BYTES).ok();
    socket.set_nonblocking(true)?;
    Ok(socket)
}

/// Waits for a datagram. Waiting first means that idle clients hold no buffer.
async fn receive(socket: &UdpSocket) -> (Vec<u8>, SocketAddr) {
    loop {
        let read = socket.async_io(Interest::READABLE, || {
            let mut buffer = [0; MAX_DATAGRAM_BYTES];
            let (length, from) = socket.try_recv_from(&mut buffer)?;
            Ok((buffer[..length].to_vec(), from))
        });
        // An error here reports an earlier datagram that found nobody, which is only loss.
        if let Ok(datagram) = read.await {
            return datagram;
        }
    }
}

/// The side that faces the clients.
struct Exchange {
    front: Arc<UdpSocket>,
    server: SocketAddr,
    shared: Arc<Shared>,
    clients: BTreeMap<SocketAddr, Client>,
    random: Random,
}

struct Client {
    to_server: DelayLine,
    heard: Instant,
    /// Dropping them ends them, and closes the client's socket.
    _tasks: JoinSet<()>,
}

impl Exchange {
    async fn serve(mut self) {
        loop {
            let (bytes, from) = receive(&self.front).await;
            if !self.clients.contains_key(&from) {
                self.admit(from);
            }
            if let Some(client) = self.clients.get_mut(&from) {
                client.heard = Instant::now();
                client.to_server.push(bytes);
            }
        }
    }

    fn admit(&mut self, address: SocketAddr) {
        let server = self.server;
        let local: IpAddr = match server.ip() {
            ip if ip.is_loopback() => ip,
            IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let back = bind(SocketAddr::new(local, 0)).and_then(UdpSocket::from_std);
        // Out of sockets is as good as full. The client's next datagram will find room.
        if back.is_err() || self.clients.len() >= MAX_CLIENTS {
            let quietest = self.clients.iter().min_by_key(|(_, client)| client.heard);
            if let Some((&quietest, _)) = quietest {
                self.clients.remove(&quietest);
            }
        }
        let Ok(back) = back.map(Arc::new) else { return };

        let (mut tasks, lot) = (JoinSet::new(), self.random.seed());
        let to_server = self.delay_line(Arc::clone(&back), server, lot, &mut tasks);
        let mut to_client = self.delay_line(Arc::clone(&self.front), address, lot, &mut tasks);
        tasks.spawn(async move {
            loop {
                let (bytes, from) = receive(&back).await;
                // A server with several addresses may answer from another, but not another port.
                if from.port() == server.port() {
                    let on_the_wire = (bytes.len() + HEADER_BYTES) as u64;
                    to_client.shared.egress_bytes.fetch_add(on_the_wire, Relaxed);
                    to_client.push(bytes);
                }
            }
        });
        self.clients.insert(address, Client { to_server, heard: Instant::now(), _tasks: tasks });
    }

    fn delay_line(
        &mut self,
        socket: Arc<UdpSocket>,
        to: SocketAddr,
        lot: u64,
        tasks: &mut JoinSet<()>,
    ) -> DelayLine {
        let (held, mut queue) = mpsc::channel::<Held>(MAX_HELD_DATAGRAMS);
        tasks.spawn(async move {
            while let Some(datagram) = queue.recv().await {
                // The timer rounds up to a millisecond, which a perfect link should not pay.
                if datagram.due > Instant::now() + Duration::from_micros(500) {
                    sleep_until(datagram.due).await;
                }
                socket.send_to(&datagram.bytes, to).await.ok();
            }
        });
        let mut news = self.shared.conditions.subscribe();
        news.mark_changed();
        let (lane, shared) = (Lane::new(self.random.fork()), Arc::clone(&self.shared));
        DelayLine { lane, lot, conditions: Conditions::default(), news, held, shared }
    }
}

/// Holds one direction's datagrams until they are due. A lane keeps their order, so a queue will do.
struct DelayLine {
    lane: Lane,
    /// Seeds the draw of a round trip, so that a client's is the same both ways and after a change.
    lot: u64,
    conditions: Conditions,
    news: watch::Receiver<Conditions>,
    held: mpsc::Sender<Held>,
    shared: Arc<Shared>,
}

struct Held {
    due: Instant,
    bytes: Vec<u8>,
    _room: OwnedSemaphorePermit,
}

impl DelayLine {
    fn push(&mut self, bytes: Vec<u8>) {
        if self.news.has_changed().unwrap_or(false) {
            self.conditions = self.news.borrow_and_update().drawn(&mut Random::new(self.lot));
        }
        let Shared { started, room, .. } = &*self.shared;
        let arrival = self.lane.send_packet(&self.conditions, started.elapsed());
        let room = Arc::clone(room).try_acquire_many_owned((bytes.len() + OVERHEAD_BYTES) as u32);
        if let (Some(arrival), Ok(room)) = (arrival, room) {
            self.held.try_send(Held { due: *started + arrival, bytes, _room: room }).ok();
        }
    }
}
