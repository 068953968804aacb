//! A UDP relay for one client, which does what home routers and tunnels do.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard};

use npcgrid::JoinUrl;
use tokio::net::UdpSocket;

use crate::rig::LOOPBACK;

/// What it does, and what it has seen.
#[derive(Default)]
pub struct Rules {
    /// Larger datagrams are lost, either way.
    pub max_bytes: Option<usize>,
    /// Whether all that the server sends is lost.
    pub is_one_way: bool,
    /// Has the client's next datagram go out from a new port, and closes the old one.
    pub wants_new_port: bool,
    pub retries_seen: usize,
    /// Where the client's last datagram came from.
    pub client: Option<SocketAddr>,
    /// All that comes from here is lost, as when a NAT's entry has gone stale.
    pub stale_client: Option<SocketAddr>,
    /// Takes the first server's place.
    pub new_server: Option<SocketAddr>,
    /// Whether the client's packets with long headers are lost, so that it cannot connect.
    pub loses_handshakes: bool,
}

/// It runs until the test's runtime ends.
pub struct Middlebox {
    /// The server's URL, by way of this.
    pub url: JoinUrl,
    rules: Arc<Mutex<Rules>>,
}

impl Middlebox {
    pub async fn before(url: &JoinUrl) -> Self {
        let (front, rules) = (UdpSocket::bind(LOOPBACK).await.unwrap(), Arc::default());
        let middlebox = Self { url: url.via(front.local_addr().unwrap()), rules };
        tokio::spawn(relay(front, url.address().parse().unwrap(), Arc::clone(&middlebox.rules)));
        middlebox
    }

    pub fn rules(&self) -> MutexGuard<'_, Rules> {
        self.rules.lock().unwrap()
    }
}

async fn relay(front: UdpSocket, server: SocketAddr, rules: Arc<Mutex<Rules>>) {
    let mut back = UdpSocket::bind(LOOPBACK).await.unwrap();
    let (mut up, mut down) = ([0; 2048], [0; 2048]);
    let rules = || rules.lock().unwrap();
    let fits = |length| rules().max_bytes.is_none_or(|max| length <= max);
    loop {
        tokio::select! {
            Ok((length, from)) = front.recv_from(&mut up) => {
                let is_lost_handshake = up[0] & 0x80 != 0 && rules().loses_handshakes;
                if is_lost_handshake || rules().stale_client == Some(from) {
                    continue;
                }
                rules().client = Some(from);
                let server = rules().new_server.unwrap_or(server);
                if std::mem::take(&mut rules().wants_new_port) {
                    back = UdpSocket::bind(LOOPBACK).await.unwrap();
                }
                if fits(length) {
                    back.send_to(&up[..length], server).await.ok();
                }
            }
            Ok((length, _)) = back.recv_from(&mut down) => {
                // A long header, of type 3.
                rules().retries_seen += usize::from(down[0] & 0xb0 == 0xb0);
                let passes = fits(length) && !rules().is_one_way;
                let client = rules().client;
                if let Some(client) = client.filter(|_| passes) {
                    front.send_to(&down[..length], client).await.ok();
                }
            }
        }
    }
}
