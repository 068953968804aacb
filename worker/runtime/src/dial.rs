//! Reaching the server, for as long as it takes.

use std::collections::hash_map::{Entry, HashMap};
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use npcgrid_protocol::url::{JoinUrl, UrlParts};
use quinn::{ClientConfig, Connection, Endpoint, EndpointConfig};
use tokio::net::lookup_host;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until, timeout};

use crate::WorkerError;
use crate::backoff::{longest_pause, pause};
use crate::disconnect::Disconnect;
use crate::status::SharedStatus;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// The volunteer is told once there has been no answer for this long.
const NOTICE_TIME: Duration = Duration::from_secs(5);
/// Attempts that fail for this long go on from a new port, in case a NAT's entry for the old one
/// has gone stale.
const REBIND_INTERVAL: Duration = Duration::from_secs(5);
/// The most addresses of one name that are tried.
const MAX_ADDRESSES: usize = 8;
const SOCKET_BUFFER_BYTES: usize = 2 << 20;

/// What a test may change about reaching the server.
#[derive(Debug, Clone)]
pub struct Dialling {
    /// The resolver's answer, in place of the system's.
    pub addresses: Option<Vec<SocketAddr>>,
    /// How many times faster than real time the back-off and the change of port run.
    pub speed: u32,
}

impl Default for Dialling {
    fn default() -> Self {
        Self { addresses: None, speed: 1 }
    }
}

/// A handshake that has ended well, with the local address and the endpoint that it was made from.
type Reached = (IpAddr, Endpoint, Connection);

pub(crate) struct Dialer {
    url: JoinUrl,
    dialling: Dialling,
    config: ClientConfig,
    /// By local address. They outlive connections, so that relays and NATs see one source port
    /// for as long as that works.
    endpoints: HashMap<IpAddr, Endpoint>,
    next_attempt_at: Instant,
}

impl Dialer {
    pub fn new(url: JoinUrl, dialling: Dialling) -> Self {
        let config = npcgrid_quic::client_config(url.certificate());
        Self { url, dialling, config, endpoints: HashMap::new(), next_attempt_at: Instant::now() }
    }

    /// Lets the next attempt start at once.
    pub fn reset_backoff(&mut self) {
        self.next_attempt_at = Instant::now();
    }

    /// Returns the first connection to finish its handshake. `outage_start` sets the back-off.
    ///
    /// Attempts overlap. Each must be given seconds on a slow link, but waiting for one to fail
    /// would leave a link that has just come back unused for that long.
    pub async fn connect(
        &mut self,
        outage_start: Instant,
        status: &SharedStatus,
    ) -> Result<Connection, WorkerError> {
        let (mut attempts, mut tried) = (JoinSet::new(), String::new());
        let rebind_interval = REBIND_INTERVAL / self.dialling.speed;
        let mut rebind_at = Instant::now() + rebind_interval;
        let mut notice_at = Some(Instant::now() + NOTICE_TIME);
        loop {
            let cause = tokio::select! {
                () = sleep_until(notice_at.unwrap_or(rebind_at)), if notice_at.is_some() => {
                    quinn::ConnectionError::TimedOut.to_string()
                }
                () = sleep_until(self.next_attempt_at) => {
                    if Instant::now() >= rebind_at {
                        // Each lives on until the attempts that were made from it have ended.
                        self.endpoints.clear();
                        rebind_at = Instant::now() + rebind_interval;
                    }
                    let started = self.start_attempts(&mut attempts, &mut tried).await;
                    let chance = getrandom::u32().unwrap_or_default();
                    let outage = outage_start.elapsed() * self.dialling.speed;
                    let pause = pause(outage, chance) / self.dialling.speed;
                    self.next_attempt_at = Instant::now() + pause;
                    status.lock().retry_interval = Some(longest_pause(outage));
                    let Err(error) = started else { continue };
                    error.to_string()
                }
                Some(Ok(attempt)) = attempts.join_next() => match attempt {
                    Ok(reached) => return Ok(self.keep(reached)),
                    Err(Disconnect::Fatal(error)) => {
                        // A stranger may live at one of a name's addresses, and the server at another.
                        while let Some(other) = attempts.join_next().await {
                            if let Ok(Ok(reached)) = other {
                                return Ok(self.keep(reached));
                            }
                        }
                        return Err(error);
                    }
                    Err(Disconnect::Transient(cause)) => cause,
                },
            };
            notice_at = None;
            let address = self.url.address();
            status.report_trouble(format!("cannot reach {address} over UDP{tried}: {cause}"));
        }
    }

    /// Goes back to the port that got through, if there has been a new one since.
    fn keep(&mut self, (local, endpoint, connection): Reached) -> Connection {
        self.endpoints.insert(local, endpoint);
        connection
    }

    /// Closes every connection, and gives the server a moment to hear of it.
    pub async fn close(self) {
        for endpoint in self.endpoints.values() {
            npcgrid_quic::shut_down(endpoint).await;
        }
    }

    /// Starts a handshake with each of the host's addresses, and lists them in `tried`.
    async fn start_attempts(
        &mut self,
        attempts: &mut JoinSet<Result<Reached, Disconnect>>,
        tried: &mut String,
    ) -> io::Result<()> {
        tried.clear();
        let addresses = match &self.dialling.addresses {
            Some(addresses) => addresses.clone(),
            None => lookup_host(self.url.address()).await?.take(MAX_ADDRESSES).collect(),
        };
        if self.url.host().parse::<IpAddr>().is_err() {
            *tried = format!(" at {addresses:?}");
        }
        let mut started = Err(io::Error::other("the name has no address"));
        for address in addresses {
            started = started.or(self.start_attempt(address, attempts));
        }
        started
    }

    fn start_attempt(
        &mut self,
        server: SocketAddr,
        attempts: &mut JoinSet<Result<Reached, Disconnect>>,
    ) -> io::Result<()> {
        let local = match server.ip() {
            IpAddr::V4(ip) if ip.is_loopback() => Ipv4Addr::LOCALHOST.into(),
            IpAddr::V6(ip) if ip.is_loopback() => Ipv6Addr::LOCALHOST.into(),
            IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let endpoint = match self.endpoints.entry(local) {
            Entry::Occupied(entry) => entry.get().clone(),
            Entry::Vacant(entry) => entry.insert(bind(local)?).clone(),
        };
        let connecting = endpoint.connect_with(self.config.clone(), server, "npcgrid");
        let handshake = timeout(HANDSHAKE_TIMEOUT, connecting.map_err(io::Error::other)?);
        attempts.spawn(async move {
            let connection = handshake.await.unwrap_or(Err(quinn::ConnectionError::TimedOut))?;
            Ok((local, endpoint, connection))
        });
        Ok(())
    }
}

fn bind(local: IpAddr) -> io::Result<Endpoint> {
    let socket = npcgrid_quic::bind((local, 0).into(), SOCKET_BUFFER_BYTES)?;
    Endpoint::new(EndpointConfig::default(), None, socket, Arc::new(quinn::TokioRuntime))
}
