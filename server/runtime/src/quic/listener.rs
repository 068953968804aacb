//! The UDP port, and how QUIC is set up on it.

use std::error::Error;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::sync::Arc;

use npcgrid_protocol::link::{
    ALPN, IDLE_TIMEOUT, INITIAL_ROUND_TRIP, INITIAL_WINDOW_BYTES, MAX_DATAGRAM_BYTES,
    PACKETS_PER_ACK,
};
use quinn::congestion::CubicConfig;
use quinn::crypto::rustls::QuicServerConfig;
use quinn::{AckFrequencyConfig, Endpoint, EndpointConfig, ServerConfig, TransportConfig};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use socket2::SockRef;
use tokio::sync::mpsc::Sender;

use super::greeting::Greeter;
use super::{Door, Event, Limits, reset};
use crate::NetworkError;
use crate::state::Identity;

/// The most connection attempts that wait for the gate's verdict.
const MAX_INCOMING: usize = 256;
/// Holds a tick's replies while the thread is busy. The system may grant less.
const SOCKET_BUFFER_BYTES: usize = 4 << 20;

/// A port that is bound but not yet served.
pub(crate) struct Listener {
    socket: UdpSocket,
    endpoint: EndpointConfig,
    config: ServerConfig,
    door: Door,
}

impl Listener {
    /// Binds `address`, and returns the one at which this machine reaches the port.
    pub fn bind(
        address: SocketAddr,
        identity: Identity,
        door: Door,
    ) -> Result<(Self, SocketAddr), NetworkError> {
        let refused = |cause| NetworkError::Listen { address, cause };
        let socket = UdpSocket::bind(address).map_err(refused)?;
        let options = SockRef::from(&socket);
        let resized = options.set_recv_buffer_size(SOCKET_BUFFER_BYTES);
        if let Err(error) = resized.and(options.set_send_buffer_size(SOCKET_BUFFER_BYTES)) {
            tracing::debug!(%error, "keeping the system's socket buffers");
        }
        let (certificate, key) = identity.into_der();
        let endpoint = reset::endpoint_config(key.secret_der())?;
        let config = server_config(certificate, key)
            .map_err(|error| NetworkError::System(io::Error::other(error)))?;
        let mut bound = socket.local_addr().map_err(refused)?;
        tracing::info!(address = %bound, "listening for workers");
        // Nobody can connect to "every address", and only the operator knows the public one.
        if bound.ip().is_unspecified() {
            let (v4, v6) = (Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into());
            bound.set_ip(if bound.is_ipv4() { v4 } else { v6 });
        }
        Ok((Self { socket, endpoint, config, door }, bound))
    }

    /// Starts to accept workers on the current runtime, and reports each as an [`Event::Arrived`].
    pub(super) fn serve(self, limits: Limits, events: Sender<Event>) -> io::Result<Endpoint> {
        let Self { socket, mut endpoint, config, door } = self;
        endpoint.max_udp_payload_size(MAX_DATAGRAM_BYTES).map_err(io::Error::other)?;
        let endpoint =
            Endpoint::new(endpoint, Some(config), socket, Arc::new(quinn::TokioRuntime))?;
        tokio::spawn(Greeter { door, limits, events }.run(endpoint.clone()));
        Ok(endpoint)
    }
}

fn server_config(
    certificate: CertificateDer<'static>,
    key: PrivateKeyDer<'static>,
) -> Result<ServerConfig, Box<dyn Error + Send + Sync>> {
    // Named outright, since the game may link another provider too.
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let mut tls = rustls::ServerConfig::builder_with_provider(provider)
        .with_protocol_versions(&[&rustls::version::TLS13])?
        .with_no_client_auth()
        .with_single_cert(vec![certificate], key)?;
    tls.alpn_protocols = vec![ALPN.to_vec()];
    tls.send_tls13_tickets = 0;

    let mut congestion = CubicConfig::default();
    congestion.initial_window(INITIAL_WINDOW_BYTES);
    let mut acks = AckFrequencyConfig::default();
    acks.ack_eliciting_threshold(PACKETS_PER_ACK.into());
    let mut transport = TransportConfig::default();
    transport
        // A worker opens one stream, for its hello, and sends nothing larger than a reply.
        .max_concurrent_uni_streams(1_u32.into())
        .max_concurrent_bidi_streams(0_u32.into())
        .stream_receive_window((16_u32 << 10).into())
        .receive_window((2_u32 << 20).into())
        .send_window(2 << 20)
        .datagram_receive_buffer_size(None)
        // Larger datagrams would save a sixth of the packets, but a path that stopped carrying them
        // would lose jobs until QUIC noticed.
        .mtu_discovery_config(None)
        // One whole job is worth more than parts of several.
        .send_fairness(false)
        .max_idle_timeout(Some(IDLE_TIMEOUT.try_into()?))
        .ack_frequency_config(Some(acks))
        .initial_rtt(INITIAL_ROUND_TRIP)
        .congestion_controller_factory(Arc::new(congestion));

    let mut config = ServerConfig::with_crypto(Arc::new(QuicServerConfig::try_from(tls)?));
    config
        .transport_config(Arc::new(transport))
        // A NAT may give a worker another port at any time.
        .migration(true)
        .max_incoming(MAX_INCOMING)
        .incoming_buffer_size(16 << 10);
    Ok(config)
}
