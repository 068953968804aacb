//! The server's key, and the self-signed certificate by which workers know it.

use std::io;

use npcgrid_protocol::url::CertificateHash;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, PrivatePkcs8KeyDer};
use serde::{Deserialize, Serialize};

use super::StateError;
use super::folder::{Folder, IDENTITY};
use super::lines::{self, Chain, Reader};

/// It has no `Debug`, so that nothing that holds it can print the key.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Identity {
    #[serde(with = "hex")]
    certificate: Vec<u8>,
    #[serde(with = "hex")]
    key: Vec<u8>,
}

impl Identity {
    pub fn generate() -> Result<Self, StateError> {
        let made = rcgen::generate_simple_self_signed(["npcgrid".to_owned()])
            .map_err(|error| StateError::System(io::Error::other(error)))?;
        Ok(Self { certificate: made.cert.der().to_vec(), key: made.signing_key.serialize_der() })
    }

    pub(super) fn load(folder: &Folder) -> Result<Self, StateError> {
        let mut reader = Reader::open(folder, IDENTITY)?;
        let identity = reader.lone()?;
        if reader.advance()? { Err(reader.faulty_line("does not belong")) } else { Ok(identity) }
    }

    /// The caller holds the folder's lock.
    pub(super) fn create(folder: &Folder) -> Result<Self, StateError> {
        let identity = Self::generate()?;
        folder.replace(IDENTITY, &(lines::title(IDENTITY) + &Chain::default().seal(&identity)))?;
        Ok(identity)
    }

    pub fn certificate_hash(&self) -> CertificateHash {
        CertificateHash::of(&self.certificate)
    }

    pub fn into_der(self) -> (CertificateDer<'static>, PrivateKeyDer<'static>) {
        (self.certificate.into(), PrivatePkcs8KeyDer::from(self.key).into())
    }
}
