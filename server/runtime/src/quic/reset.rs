//! Stateless resets, by which a restarted server tells its workers that their connections are gone.
//!
//! Otherwise a worker must wait out the silence. QUIC stretches that to several round trips, and a
//! server that was hanging before it died leaves its workers with round trips of seconds.

use std::sync::Arc;
use std::time::Duration;

use quinn::crypto::{CryptoError, HmacKey};
use quinn::{ConnectionId, ConnectionIdGenerator, EndpointConfig};

use crate::NetworkError;

const ID_BYTES: usize = 8;

/// An endpoint that can reset the connections of any earlier one with the same `private_key`.
pub(super) fn endpoint_config(private_key: &[u8]) -> Result<EndpointConfig, NetworkError> {
    let reset_key = ResetKey(blake3::derive_key("npcgrid 1 stateless reset", private_key));
    let ids = RandomIds(blake3::Hasher::new_keyed(&super::random()?).finalize_xof());
    let mut config = EndpointConfig::new(Arc::new(reset_key));
    config
        .cid_generator(move || Box::new(ids.clone()))
        // Every worker needs one at the same moment. Each is smaller than the packet that it answers.
        .min_reset_interval(Duration::ZERO);
    Ok(config)
}

/// quinn's own ids are signed for one run, and it ignores those of another. They also have only 24
/// random bits, and an id that came up twice would give away the token that resets it.
#[derive(Clone)]
struct RandomIds(blake3::OutputReader);

impl ConnectionIdGenerator for RandomIds {
    fn generate_cid(&mut self) -> ConnectionId {
        let mut id = [0; ID_BYTES];
        self.0.fill(&mut id);
        ConnectionId::new(&id)
    }

    fn cid_len(&self) -> usize {
        ID_BYTES
    }

    fn cid_lifetime(&self) -> Option<Duration> {
        None
    }
}

struct ResetKey([u8; 32]);

impl HmacKey for ResetKey {
    fn sign(&self, data: &[u8], signature: &mut [u8]) {
        signature.copy_from_slice(blake3::keyed_hash(&self.0, data).as_bytes());
    }

    fn signature_len(&self) -> usize {
        blake3::OUT_LEN
    }

    fn verify(&self, data: &[u8], signature: &[u8]) -> Result<(), CryptoError> {
        (blake3::keyed_hash(&self.0, data) == *signature).then_some(()).ok_or(CryptoError)
    }
}
