//! Which blobs a connection holds.
//!
//! Blobs travel in order on a stream of their own, and both ends number them from zero. The worker
//! keeps the latest, so the server knows what it holds without being told.

use std::collections::VecDeque;

use npcgrid_protocol::link::{BLOB_CACHE_BYTES, BLOB_CACHE_COUNT};
use npcgrid_protocol::{Blob, BlobHash};
use rustc_hash::FxHashMap;

/// The newer half of a worker's cache. The older half is a margin: blobs that overtake a job on
/// its way must not push out the ones that it needs.
#[derive(Debug, Default)]
pub(crate) struct SentBlobs {
    numbers: FxHashMap<BlobHash, u64>,
    /// Oldest first, each with its size.
    order: VecDeque<(BlobHash, u32)>,
    bytes: usize,
    next_number: u64,
}

impl SentBlobs {
    /// The number of each of `blobs`, and those among them that must now be sent, in order.
    pub fn number(&mut self, blobs: &[Blob]) -> (Vec<u64>, Vec<Blob>) {
        let mut unsent = Vec::new();
        let number = |blob: &Blob| {
            *self.numbers.entry(blob.hash()).or_insert_with(|| {
                unsent.push(blob.clone());
                self.order.push_back((blob.hash(), blob.bytes().len() as u32));
                self.bytes += blob.bytes().len();
                self.next_number += 1;
                self.next_number - 1
            })
        };
        let numbers = blobs.iter().map(number).collect();
        while (self.order.len() > BLOB_CACHE_COUNT / 2 || self.bytes > BLOB_CACHE_BYTES / 2)
            && let Some((hash, size)) = self.order.pop_front()
        {
            self.numbers.remove(&hash);
            self.bytes -= size as usize;
        }
        (numbers, unsent)
    }
}

#[cfg(test)]
mod tests {
    use npcgrid_protocol::link::BlobCache;
    use npcgrid_protocol::{MAX_BLOB_BYTES, MAX_BLOBS_PER_JOB};
    use rand_chacha::ChaCha8Rng;
    use rand_chacha::rand_core::{Rng, SeedableRng};

    use super::*;

    fn blob(name: u32, bytes: usize) -> Blob {
        Blob::new(&name.to_le_bytes().repeat(bytes / 4))
    }

    #[test]
    fn a_blob_is_sent_once_however_often_it_is_listed() {
        let (mut sent, [a, b]) = (SentBlobs::default(), [blob(1, 4), blob(2, 4)]);
        assert_eq!(sent.number(&[a.clone(), a.clone()]), (vec![0, 0], vec![a.clone()]));
        assert_eq!(sent.number(&[b.clone(), a]), (vec![1, 0], vec![b]));
    }

    #[test]
    fn a_job_finds_its_blobs_even_when_the_next_jobs_blobs_overtake_it() {
        for (count, bytes) in [(3 * BLOB_CACHE_COUNT, 4), (1500, MAX_BLOB_BYTES)] {
            let world: Vec<_> = (0..count as u32).map(|name| blob(name, bytes)).collect();
            let mut random = ChaCha8Rng::seed_from_u64(1);
            let (mut sent, mut cache) = (SentBlobs::default(), BlobCache::default());
            let mut overtaken = (Vec::new(), Vec::new());
            for _ in 0..200 {
                let pick = |_| world[random.next_u32() as usize % count].clone();
                let blobs: Vec<_> = (0..MAX_BLOBS_PER_JOB).map(pick).collect();
                let (numbers, unsent) = sent.number(&blobs);
                unsent.into_iter().for_each(|blob| cache.push(blob));
                assert_eq!(cache.get(&overtaken.0), Some(overtaken.1));
                overtaken = (numbers, blobs);
            }
            assert_eq!(cache.get(&[0]), None, "the cache never overflowed");
            assert!(sent.numbers.len() <= BLOB_CACHE_COUNT / 2);
        }
    }
}
