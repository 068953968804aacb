//! Jobs that come together go to the same workers, and so share packets, acknowledgements, system
//! calls and blobs. Each batch has workers drawn afresh, and its length depends on its jobs alone, so
//! no ticket's share of the jobs changes.

use std::time::Duration;

/// A batch is closed once its next job would wait this long for a worker's thread...
const MAX_WORK: Duration = Duration::from_millis(8);
/// ...or behind so many bytes for its link.
const MAX_BYTES: usize = 24 << 10;
const MAX_JOBS: usize = 16;

/// The jobs that have gone to the workers of the last draw.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Batch {
    at: Duration,
    jobs: usize,
    bytes: usize,
    work: Duration,
}

impl Batch {
    pub fn new(now: Duration) -> Self {
        Self { at: now, jobs: 0, bytes: 0, work: Duration::ZERO }
    }

    pub fn is_open(&self, now: Duration) -> bool {
        now == self.at && self.jobs < MAX_JOBS && self.bytes < MAX_BYTES && self.work < MAX_WORK
    }

    pub fn with(self, bytes: usize, work: Duration) -> Self {
        Self { jobs: self.jobs + 1, bytes: self.bytes + bytes, work: self.work + work, ..self }
    }
}
