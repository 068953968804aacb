//! The worker's settings. Its TLS trusts one certificate: the one whose hash is in the join URL.

use std::sync::Arc;

use npcgrid_protocol::link::{ALPN, MAX_JOBS_PER_WORKER};
use npcgrid_protocol::url::CertificateHash;
use quinn::crypto::rustls::QuicClientConfig;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, PeerIncompatible, SignatureScheme,
};

use crate::transport::{crypto_provider, transport_config};

/// How a worker sets QUIC up, for the server that has `certificate`.
pub fn client_config(certificate: CertificateHash) -> quinn::ClientConfig {
    let mut transport = transport_config();
    transport
        // The welcome and the blobs.
        .max_concurrent_uni_streams(2_u32.into())
        // Twice the jobs, since the credit for a finished stream takes a round trip to return.
        .max_concurrent_bidi_streams((2 * MAX_JOBS_PER_WORKER as u32).into())
        .stream_receive_window((4_u32 << 20).into())
        .receive_window((8_u32 << 20).into());
    let tls = QuicClientConfig::try_from(tls_config(certificate))
        .expect("aws-lc-rs has the cipher that QUIC starts with");
    let mut config = quinn::ClientConfig::new(Arc::new(tls));
    config.transport_config(Arc::new(transport));
    config
}

/// TLS for the server that has `certificate`.
pub fn tls_config(certificate: CertificateHash) -> ClientConfig {
    let provider = crypto_provider();
    let pin = Pin { certificate, algorithms: provider.signature_verification_algorithms };
    let mut config = ClientConfig::builder_with_provider(provider)
        .with_protocol_versions(&[&rustls::version::TLS13])
        .expect("aws-lc-rs has TLS 1.3")
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(pin))
        .with_no_client_auth();
    config.alpn_protocols = vec![ALPN.to_vec()];
    config
}

/// Ignores names and dates, so that neither a relay nor a wrong clock matters.
#[derive(Debug)]
struct Pin {
    certificate: CertificateHash,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Pin {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        _intermediates: &[CertificateDer<'_>],
        _name: &ServerName<'_>,
        _ocsp_response: &[u8],
        _now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if CertificateHash::of(certificate) == self.certificate {
            Ok(ServerCertVerified::assertion())
        } else {
            Err(CertificateError::ApplicationVerificationFailure.into())
        }
    }

    /// The certificate is public. Only this signature shows that the server holds its key.
    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls12_signature(
        &self,
        _message: &[u8],
        _certificate: &CertificateDer<'_>,
        _signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        Err(PeerIncompatible::Tls13RequiredForQuic.into())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
