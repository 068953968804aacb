//! Jobs that a real engine asked, stored with the advice that every build must give for them.
//!
//! The crate needs nothing but the advisor, so that it builds wherever that does.

use fearless_simd::Level;
use npcgrid_advisor::Advisor;
use npcgrid_protocol::wire::{self, Packed};
use npcgrid_protocol::{Blob, Job, JobKind};
use serde::{Deserialize, Serialize};

const FORMAT_VERSION: u8 = 1;

/// A job and its advice.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Sample<'a> {
    /// The scene that it comes from.
    pub scene: &'a str,
    /// The advisor that reads the glimpse.
    pub kind: JobKind,
    /// The glimpse.
    pub glimpse: Packed<'a, u8>,
    /// The bytes of each blob.
    pub blobs: Vec<Packed<'a, u8>>,
    /// The one right answer.
    pub advice: Packed<'a, u8>,
}

impl Sample<'_> {
    /// The question.
    pub fn job(&self) -> Job {
        let blobs = self.blobs.iter().map(|bytes| Blob::new(bytes)).collect();
        Job { kind: self.kind, glimpse: self.glimpse.to_vec(), blobs, ..Job::default() }
    }

    /// Whether `advisor` gives the stored advice, byte for byte.
    pub fn is_matched_by(&self, advisor: &mut Advisor) -> bool {
        let (Job { kind, glimpse, blobs, .. }, mut advice) = (self.job(), Vec::new());
        advisor.advise(kind, &glimpse, &blobs, &mut advice).is_ok() && advice == *self.advice
    }
}

/// The stored jobs.
pub fn samples() -> Vec<Sample<'static>> {
    let stored: &[u8] = include_bytes!("../jobs.bin");
    let stored = stored.strip_prefix(&[FORMAT_VERSION]).expect("jobs.bin is in this format");
    wire::decode(stored, usize::MAX).expect("jobs.bin is whole")
}

/// What `jobs.bin` must hold for [`samples`] to give these.
pub fn file_of(samples: &[Sample<'_>]) -> Vec<u8> {
    let mut bytes = vec![FORMAT_VERSION];
    wire::encode(&samples, &mut bytes);
    bytes
}

/// Each SIMD level that this CPU can run, with its name, the lowest first.
pub fn levels() -> Vec<(String, Level)> {
    let best = Level::new();
    let mut levels = vec![Level::baseline()];
    #[cfg(target_arch = "x86_64")]
    levels.extend(
        [best.as_sse4_2().map(Level::Sse4_2), best.as_avx2().map(Level::Avx2)].iter().flatten(),
    );
    levels.push(best);
    levels.dedup_by_key(|level| std::mem::discriminant(level));
    let name = |level| format!("{level:?}").chars().take_while(|&c| c != '(').collect();
    levels.into_iter().map(|level| (name(level), level)).collect()
}
