//! One connection: how fast it answers, and how much more it may be given.

use std::time::Duration;

use npcgrid_protocol::link::MAX_JOBS_PER_WORKER;
use npcgrid_protocol::{Job, JobKind};

use crate::TicketId;
use crate::blobs::SentBlobs;

/// A worker with this many bytes unanswered gets no more. The job that crosses the line still
/// goes, or one with many new blobs could never be sent.
const MAX_OUTSTANDING_BYTES: usize = 2 << 20;
/// The fewest jobs at once that an overloaded worker is cut down to.
const LEAST_WINDOW: usize = 8;
/// How often a silent worker is tried again.
const PROBE_INTERVAL: Duration = Duration::from_millis(500);
/// Scheduling alone delays a reply this much, however steady the link.
const LEAST_SLACK: Duration = Duration::from_millis(100);
/// How many times slower than the server a volunteer's machine may be without seeming late.
const SLOW_MACHINE_FACTOR: u64 = 4;

#[derive(Debug)]
pub(crate) struct Worker {
    pub ticket: TicketId,
    pub blobs: SentBlobs,
    kinds: Vec<JobKind>,
    round_trip: Duration,
    deviation: Duration,
    /// The most jobs that it may hold: halved when it cannot keep up, and one more for each answer.
    window: usize,
    outstanding_jobs: usize,
    outstanding_bytes: usize,
    last_sent_at: Duration,
    last_heard_at: Duration,
    silent: bool,
}

impl Worker {
    pub fn new(ticket: TicketId, kinds: &[JobKind], round_trip: Duration) -> Self {
        Self {
            ticket,
            blobs: SentBlobs::default(),
            kinds: kinds.to_vec(),
            round_trip,
            deviation: round_trip / 4,
            window: MAX_JOBS_PER_WORKER,
            outstanding_jobs: 0,
            outstanding_bytes: 0,
            last_sent_at: Duration::ZERO,
            last_heard_at: Duration::ZERO,
            silent: false,
        }
    }

    pub fn round_trip(&self) -> Duration {
        self.round_trip
    }

    pub fn outstanding_jobs(&self) -> usize {
        self.outstanding_jobs
    }

    pub fn is_silent(&self) -> bool {
        self.silent
    }

    pub fn computes(&self, kind: JobKind) -> bool {
        self.kinds.contains(&kind)
    }

    pub fn has_room(&self, now: Duration) -> bool {
        self.outstanding_jobs < self.window
            && self.outstanding_bytes < MAX_OUTSTANDING_BYTES
            && (!self.silent || now >= self.last_sent_at + PROBE_INTERVAL)
    }

    /// How long a reply to `job` may take before it is late for this worker.
    pub fn patience(&self, job: &Job) -> Duration {
        let slack = (4 * self.deviation).max(self.round_trip / 4).max(LEAST_SLACK);
        self.round_trip + slack + Duration::from_nanos(SLOW_MACHINE_FACTOR * u64::from(job.work))
    }

    pub fn on_sent(&mut self, now: Duration, bytes: usize) {
        self.outstanding_jobs += 1;
        self.outstanding_bytes += bytes;
        self.last_sent_at = now;
    }

    /// Smooths the round trip as TCP does (RFC 6298).
    pub fn on_answered(&mut self, now: Duration, sent_at: Duration, bytes: usize) {
        let sample = now.saturating_sub(sent_at);
        self.deviation = (3 * self.deviation + self.round_trip.abs_diff(sample)) / 4;
        self.round_trip = (7 * self.round_trip + sample) / 8;
        self.window = (self.window + 1).min(MAX_JOBS_PER_WORKER);
        (self.last_heard_at, self.silent) = (now, false);
        self.release(bytes);
    }

    /// One slow reply among prompt ones is not silence.
    pub fn on_late(&mut self, sent_at: Duration) {
        self.silent |= self.last_heard_at <= sent_at;
    }

    /// It declined a job, or the deadline passed.
    pub fn on_unanswered(&mut self, sent_at: Duration, bytes: usize) {
        self.on_late(sent_at);
        // Silence has its own limit. It leaves the window alone, so that a link that comes back
        // carries its full share at once.
        if !self.silent {
            self.window = (self.window / 2).max(LEAST_WINDOW);
        }
        self.release(bytes);
    }

    fn release(&mut self, bytes: usize) {
        self.outstanding_jobs -= 1;
        self.outstanding_bytes -= bytes;
    }
}
