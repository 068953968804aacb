//! One connection: how fast it answers, and how much more it may be given.

use std::sync::Arc;
use std::time::Duration;

use npcgrid_protocol::link::MAX_JOBS_PER_WORKER;
use npcgrid_protocol::{Job, JobKind, Priority};

use crate::backlog::Backlog;
use crate::blobs::SentBlobs;
use crate::module_load::ModuleLoad;
use crate::upload::Uploads;
use crate::{Dispatch, TicketId, WorkerId};

/// A worker with this many bytes unanswered gets no more. The job that crosses the line still
/// goes, or one with many new blobs could never be sent.
const MAX_OUTSTANDING_BYTES: usize = 2 << 20;
/// A worker gets no job that would wait this long for its link.
const MAX_BACKLOG: Duration = Duration::from_millis(250);
/// A worker whose replies take this much longer than its link does is short of CPU or of upload.
const MAX_QUEUEING: Duration = Duration::from_millis(500);
/// The fewest jobs at once that an overloaded worker is cut down to.
const LEAST_WINDOW: usize = 8;
/// How often a worker that is silent or on probation is tried.
const PROBE_INTERVAL: Duration = Duration::from_millis(500);
/// Scheduling alone delays a reply this much, however steady the link.
const LEAST_SLACK: Duration = Duration::from_millis(100);
/// How many times slower than the server a volunteer's machine may be without seeming late.
const SLOW_MACHINE_FACTOR: u32 = 4;
/// Only a lost packet shrinks a link's congestion window. It is lossy for so many round trips after.
const LOSSY_ROUND_TRIPS: u32 = 16;
/// A window of a few packets has too little left to lose for that to show.
const LEAST_SOUND_WINDOW_BYTES: f64 = 4000.0;

/// What the transport has measured of the link to a worker.
#[derive(Debug, Clone, Copy)]
pub struct Path {
    /// How fast it may send to the worker.
    pub bytes_per_second: u64,
    /// The time that a packet and its acknowledgement take.
    pub round_trip: Duration,
}

/// What one replica adds to a worker's load, until it is answered or given up.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Load {
    pub sent_at: Duration,
    pub bytes: usize,
    /// Its expected time, if it is a module's job.
    pub module_work: Option<Duration>,
}

#[derive(Debug)]
pub(crate) struct Worker {
    pub ticket: TicketId,
    /// The game's id for whoever runs it, if its ticket says.
    pub player: Option<u64>,
    /// A bit for each exam that it has yet to pass.
    pub exams_left: u64,
    pub is_on_probation: bool,
    pub is_trusted: bool,
    pub uploads: Uploads,
    module_load: ModuleLoad,
    blobs: SentBlobs,
    backlog: Backlog,
    /// The round trip of the link alone, with no queue at either end.
    path_round_trip: Option<Duration>,
    window_bytes: Option<f64>,
    lossy_until: Duration,
    is_lossy: bool,
    kinds: Vec<JobKind>,
    round_trip: Duration,
    deviation: Duration,
    /// The most jobs that it may hold: halved when it cannot keep up, and one more for each answer.
    window: usize,
    /// Jobs sent before this say nothing about the window as it is now.
    window_cut_at: Option<Duration>,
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
            player: None,
            exams_left: 0,
            is_on_probation: false,
            is_trusted: false,
            uploads: Uploads::default(),
            module_load: ModuleLoad::default(),
            blobs: SentBlobs::default(),
            backlog: Backlog::default(),
            path_round_trip: None,
            window_bytes: None,
            lossy_until: Duration::ZERO,
            is_lossy: false,
            kinds: kinds.to_vec(),
            round_trip,
            deviation: round_trip / 4,
            window: MAX_JOBS_PER_WORKER,
            window_cut_at: None,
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
        self.outstanding_jobs + self.module_load.jobs()
    }

    pub fn is_silent(&self) -> bool {
        self.silent
    }

    pub fn is_lossy(&self) -> bool {
        self.is_lossy
    }

    /// Whether nothing waits for its link.
    pub fn is_link_idle(&self, now: Duration) -> bool {
        self.backlog.delay(now).is_zero()
    }

    pub fn is_ready(&self) -> bool {
        self.exams_left == 0
    }

    pub fn offers(&self, kind: JobKind) -> bool {
        self.kinds.contains(&kind)
    }

    pub fn computes(&self, job: &Job) -> bool {
        self.is_ready()
            && self.offers(job.kind)
            && job.module.as_ref().is_none_or(|module| self.uploads.has(module.id))
    }

    pub fn has_room(&self, now: Duration, job: &Job) -> bool {
        let is_on_trial = self.silent || self.is_on_probation;
        let has_room = match job.module {
            Some(_) => self.starts_module_within(now, self.link_round_trip()),
            None => self.has_room_for_built_in(now, job.priority),
        };
        has_room && (!is_on_trial || now >= self.last_sent_at + PROBE_INTERVAL)
    }

    /// Whether a module's job would start within `patience` of its arrival.
    pub fn starts_module_within(&self, now: Duration, patience: Duration) -> bool {
        self.module_load.has_room(now, self.uploads.threads(), patience)
    }

    /// The last quarter of its room is kept for jobs near players.
    fn has_room_for_built_in(&self, now: Duration, priority: Priority) -> bool {
        let quarters = if priority == Priority::Watched { 4 } else { 3 };
        4 * self.outstanding_jobs < quarters as usize * self.window
            && self.outstanding_bytes < MAX_OUTSTANDING_BYTES
            && 4 * self.backlog.delay(now) < quarters * MAX_BACKLOG
    }

    fn link_round_trip(&self) -> Duration {
        self.path_round_trip.unwrap_or(self.round_trip)
    }

    /// Numbers the blobs of `job` for this worker, whose id is `id`.
    pub fn dispatch(&mut self, id: WorkerId, job: &Arc<Job>) -> Dispatch {
        let (blob_numbers, new_blobs) = self.blobs.number(&job.blobs);
        Dispatch { worker: id, job: Arc::clone(job), is_exam: false, blob_numbers, new_blobs }
    }

    /// When the reply to a job that takes the server up to `work` turns late for this worker.
    pub fn due(&self, now: Duration, work: Duration) -> Duration {
        let slack = (4 * self.deviation).max(self.round_trip / 4).max(LEAST_SLACK);
        now + self.backlog.delay(now) + self.round_trip + SLOW_MACHINE_FACTOR * work + slack
    }

    /// The same for a module's job, which waits for a thread.
    pub fn module_due(&self, now: Duration, work: Duration) -> Duration {
        let wait = self.module_load.wait(self.uploads.threads());
        self.due(now, wait + work).max(now + self.module_load.patience())
    }

    pub fn on_path(&mut self, now: Duration, path: Path) {
        self.backlog.set_rate(now, path.bytes_per_second);
        self.path_round_trip = Some(path.round_trip);
        let window_bytes = path.bytes_per_second as f64 * path.round_trip.as_secs_f64();
        let before = self.window_bytes.replace(window_bytes).unwrap_or(0.0);
        if window_bytes < LEAST_SOUND_WINDOW_BYTES.max(0.9 * before) {
            self.lossy_until = now + LOSSY_ROUND_TRIPS * path.round_trip;
        }
        self.is_lossy = now < self.lossy_until;
    }

    pub fn on_sent(&mut self, Load { sent_at, bytes, module_work }: Load) {
        self.last_sent_at = sent_at;
        if let Some(work) = module_work {
            return self.module_load.add(bytes, work);
        }
        self.outstanding_jobs += 1;
        self.outstanding_bytes += bytes;
        self.backlog.add(sent_at, bytes);
    }

    pub fn on_answered(&mut self, now: Duration, load: Load) {
        match load.module_work {
            Some(_) => self.module_load.note_answer(now.saturating_sub(load.sent_at)),
            None => self.measure(now, load.sent_at),
        }
        (self.last_heard_at, self.silent) = (now, false);
        self.release(load);
    }

    /// Smooths the round trip as TCP does (RFC 6298), and fits the window to it.
    fn measure(&mut self, now: Duration, sent_at: Duration) {
        let sample = now.saturating_sub(sent_at);
        self.deviation = (3 * self.deviation + self.round_trip.abs_diff(sample)) / 4;
        self.round_trip = (7 * self.round_trip + sample) / 8;
        let is_queueing = |path: Duration| self.round_trip.min(sample) > path + MAX_QUEUEING;
        if self.path_round_trip.is_some_and(is_queueing) {
            self.cut_window(now, sent_at);
        } else if Some(sent_at) > self.window_cut_at {
            self.window = (self.window + 1).min(MAX_JOBS_PER_WORKER);
        }
    }

    /// One slow reply among prompt ones is not silence, and nor is a slow module.
    pub fn on_late(&mut self, load: Load) {
        self.silent |= load.module_work.is_none() && self.last_heard_at <= load.sent_at;
    }

    /// It declined a job, or the deadline passed.
    pub fn on_unanswered(&mut self, now: Duration, load: Load) {
        self.on_late(load);
        if load.module_work.is_some() {
            self.module_load.rest(now);
        } else if !self.silent {
            // Silence has its own limit. It leaves the window alone, so that a link that comes
            // back carries its full share at once.
            self.cut_window(now, load.sent_at);
        }
        self.release(load);
    }

    fn cut_window(&mut self, now: Duration, sent_at: Duration) {
        if Some(sent_at) > self.window_cut_at {
            self.window = (self.window / 2).min(self.outstanding_jobs).max(LEAST_WINDOW);
            self.window_cut_at = Some(now);
        }
    }

    /// It no longer holds a job, through no fault of its own.
    pub fn release(&mut self, Load { bytes, module_work, .. }: Load) {
        if let Some(work) = module_work {
            return self.module_load.remove(bytes, work);
        }
        self.outstanding_jobs -= 1;
        self.outstanding_bytes -= bytes;
    }
}
