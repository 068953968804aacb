//! The settings that both sides share.

use std::sync::Arc;
use std::time::Duration;

use npcgrid_protocol::link::{INITIAL_WINDOW_BYTES, STANDBY_TIMEOUT};
use quinn::congestion::CubicConfig;
use quinn::{AckFrequencyConfig, TransportConfig};
use rustls::crypto::{CryptoProvider, aws_lc_rs};

/// The round trip assumed before any is measured. Half again QUIC's usual, which would let a
/// handshake time out on a link of three seconds.
const INITIAL_ROUND_TRIP: Duration = Duration::from_millis(500);
/// Each side asks the other to let so many packets wait for one acknowledgement, for up to QUIC's
/// usual 25 ms. That is a whole glimpse or reply, whose acknowledgement then needs one packet at most.
const PACKETS_PER_ACK: u32 = 9;

/// Named outright, since a game may link another provider too.
pub(crate) fn crypto_provider() -> Arc<CryptoProvider> {
    Arc::new(aws_lc_rs::default_provider())
}

pub(crate) fn transport_config() -> TransportConfig {
    let mut congestion = CubicConfig::default();
    congestion.initial_window(INITIAL_WINDOW_BYTES);
    let mut acks = AckFrequencyConfig::default();
    acks.ack_eliciting_threshold(PACKETS_PER_ACK.into());
    let mut transport = TransportConfig::default();
    transport
        .send_window(2 << 20)
        // A ping is an empty datagram. quinn sends none unless it could take one itself.
        .datagram_receive_buffer_size(Some(256))
        // One whole job is worth more than parts of several.
        .send_fairness(false)
        .max_idle_timeout(STANDBY_TIMEOUT.try_into().ok())
        .ack_frequency_config(Some(acks))
        .initial_rtt(INITIAL_ROUND_TRIP)
        .congestion_controller_factory(Arc::new(congestion));
    transport
}
