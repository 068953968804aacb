//! The UDP port.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::sync::Arc;

use npcgrid_grid::{Greeter, Limits};
use npcgrid_protocol::link::MAX_DATAGRAM_BYTES;
use quinn::{Endpoint, EndpointConfig, ServerConfig};
use tokio::sync::mpsc::Sender;

use super::greeting::Acceptor;
use super::{Event, TicketIndex, reset};
use crate::NetworkError;
use crate::state::Identity;

const SOCKET_BUFFER_BYTES: usize = 4 << 20;

/// A port that is bound but not yet served.
pub(crate) struct Listener {
    socket: UdpSocket,
    endpoint: EndpointConfig,
    config: ServerConfig,
    index: TicketIndex,
}

impl Listener {
    /// Binds `address`, and returns the one at which this machine reaches the port.
    pub fn bind(
        address: SocketAddr,
        identity: Identity,
        index: TicketIndex,
    ) -> Result<(Self, SocketAddr), NetworkError> {
        let refused = |cause| NetworkError::Listen { address, cause };
        let socket = npcgrid_quic::bind(address, SOCKET_BUFFER_BYTES).map_err(refused)?;
        let (certificate, key) = identity.into_der();
        let endpoint = reset::endpoint_config(key.secret_der())?;
        let config = npcgrid_quic::server_config(certificate, key).map_err(NetworkError::System)?;
        let mut bound = socket.local_addr().map_err(refused)?;
        tracing::info!(address = %bound, "listening for workers");
        // Nobody can connect to "every address", and only the operator knows the public one.
        if bound.ip().is_unspecified() {
            let (v4, v6) = (Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into());
            bound.set_ip(if bound.is_ipv4() { v4 } else { v6 });
        }
        Ok((Self { socket, endpoint, config, index }, bound))
    }

    /// Starts to accept workers on the current runtime, and reports each as an [`Event::Arrived`].
    pub(super) fn serve(
        self,
        greeter: Greeter,
        limits: Limits,
        events: Sender<Event>,
    ) -> io::Result<Endpoint> {
        let Self { socket, mut endpoint, config, index } = self;
        endpoint.max_udp_payload_size(MAX_DATAGRAM_BYTES).map_err(io::Error::other)?;
        let endpoint =
            Endpoint::new(endpoint, Some(config), socket, Arc::new(quinn::TokioRuntime))?;
        tokio::spawn(Acceptor { greeter, index, limits, events }.run(endpoint.clone()));
        Ok(endpoint)
    }
}
