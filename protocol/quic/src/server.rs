//! The server's settings.

use std::io;
use std::sync::Arc;

use npcgrid_protocol::link::ALPN;
use quinn::ServerConfig;
use quinn::crypto::rustls::QuicServerConfig;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::transport::{crypto_provider, transport_config};

/// The most connection attempts that wait to be accepted or refused.
const MAX_INCOMING: usize = 256;

/// How a server with this certificate and key sets QUIC up.
pub fn server_config(
    certificate: CertificateDer<'static>,
    key: PrivateKeyDer<'static>,
) -> io::Result<ServerConfig> {
    let mut tls = rustls::ServerConfig::builder_with_provider(crypto_provider())
        .with_protocol_versions(&[&rustls::version::TLS13])
        .and_then(|tls| tls.with_no_client_auth().with_single_cert(vec![certificate], key))
        .map_err(io::Error::other)?;
    tls.alpn_protocols = vec![ALPN.to_vec()];
    tls.send_tls13_tickets = 0;

    let mut transport = transport_config();
    transport
        // A worker opens one stream, for its hello, and sends nothing larger than a reply.
        .max_concurrent_uni_streams(1_u32.into())
        .max_concurrent_bidi_streams(0_u32.into())
        // A module's advice seldom needs a second round trip.
        .stream_receive_window((256_u32 << 10).into())
        // Until it is let in.
        .receive_window((16_u32 << 10).into())
        // Larger datagrams would save a sixth of the packets, but a path that stopped carrying them
        // would lose jobs until QUIC noticed.
        .mtu_discovery_config(None);

    let tls = QuicServerConfig::try_from(tls).map_err(io::Error::other)?;
    let mut config = ServerConfig::with_crypto(Arc::new(tls));
    config
        .transport_config(Arc::new(transport))
        // A NAT may give a worker another port at any time.
        .migration(true)
        .max_incoming(MAX_INCOMING)
        .incoming_buffer_size(16 << 10);
    Ok(config)
}
