//! Slow-changing data that many jobs share, named by its content.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// The blake3 hash that names a [`Blob`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct BlobHash([u8; 32]);

/// The first twelve hexadecimal digits, which are enough for a person to tell two apart.
impl fmt::Display for BlobHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(&self.0[..6]))
    }
}

impl fmt::Debug for BlobHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Immutable bytes with their hash, cheap to clone.
///
/// The hash is always computed from the bytes, never taken from a peer, so no cache of blobs can
/// change an answer.
#[derive(Clone)]
pub struct Blob {
    hash: BlobHash,
    bytes: Arc<[u8]>,
}

impl Blob {
    /// Copies and hashes `bytes`.
    pub fn new(bytes: &[u8]) -> Self {
        Self { hash: BlobHash(blake3::hash(bytes).into()), bytes: bytes.into() }
    }

    /// The blob's name.
    pub fn hash(&self) -> BlobHash {
        self.hash
    }

    /// The blob's content.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

impl PartialEq for Blob {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash
    }
}

impl Eq for Blob {}

impl fmt::Debug for Blob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Blob({:?}, {} bytes)", self.hash, self.bytes.len())
    }
}
