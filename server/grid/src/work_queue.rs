//! A queue for the server's own CPU, drained no faster than its budget.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use npcgrid_protocol::{Job, JobId, Priority};
use rustc_hash::FxHashMap;

/// The most jobs that the driver holds at once. The rest wait here, where priority still counts.
pub(crate) const MAX_RUNNING: usize = 256;

/// How far ahead a queue may run.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Pace {
    /// How much unspent budget is kept.
    pub burst_seconds: f64,
    /// The driver gets no further job while it holds so many, or this much work.
    pub max_running: usize,
    pub max_running_work: u64,
    /// It may hold one job for each of these, however much work that is.
    pub threads: usize,
}

/// A token bucket of work units, with the jobs that wait for it.
#[derive(Debug)]
pub(crate) struct WorkQueue {
    share: f64,
    pace: Pace,
    units_per_second: f64,
    /// A job may start unless this is negative, so one larger than the burst still runs.
    credit: f64,
    credited_at: Duration,
    /// Most urgent first and then oldest first, each with its estimated work.
    waiting: BTreeMap<(Reverse<Priority>, JobId), u64>,
    waiting_work: u64,
    waiting_watched_work: u64,
    running: FxHashMap<JobId, u64>,
    running_work: u64,
    work_done: u64,
}

impl WorkQueue {
    /// A queue that may use `share` of one core.
    pub fn new(share: f64, unit_nanos: f64, pace: Pace) -> Self {
        let units_per_second = share * 1e9 / unit_nanos;
        Self {
            share,
            pace,
            units_per_second,
            credit: units_per_second * pace.burst_seconds,
            credited_at: Duration::ZERO,
            waiting: BTreeMap::new(),
            waiting_work: 0,
            waiting_watched_work: 0,
            running: FxHashMap::default(),
            running_work: 0,
            work_done: 0,
        }
    }

    /// Work has turned out to take this long.
    pub fn reprice(&mut self, now: Duration, unit_nanos: f64) {
        self.earn(now);
        self.units_per_second = self.share * 1e9 / unit_nanos;
    }

    /// Whether it has any budget at all.
    pub fn is_open(&self) -> bool {
        self.units_per_second > 0.0
    }

    pub fn work_done(&self) -> u64 {
        self.work_done
    }

    /// Whether a new job would start at once.
    pub fn is_free(&mut self, now: Duration) -> bool {
        self.waiting.is_empty()
            && self.has_room()
            && self.starts_within(now, Priority::Background, Duration::ZERO)
    }

    /// Whether jobs are waiting, and one more could not start within `wait`.
    pub fn is_behind(&mut self, now: Duration, wait: Duration) -> bool {
        !self.waiting.is_empty() && !self.starts_within(now, Priority::Background, wait)
    }

    /// Whether the budget would let a new job start within `wait`.
    pub fn starts_within(&mut self, now: Duration, priority: Priority, wait: Duration) -> bool {
        self.earn(now);
        let work_ahead = match priority {
            Priority::Watched => self.waiting_watched_work,
            Priority::Background => self.waiting_work,
        };
        self.is_open()
            && work_ahead as f64 <= self.credit + self.units_per_second * wait.as_secs_f64()
    }

    /// Queues `job`, however long it must wait.
    pub fn push(&mut self, job: &Job, work: u64) {
        self.waiting.insert((Reverse(job.priority), job.id), work);
        self.waiting_work += work;
        if job.priority == Priority::Watched {
            self.waiting_watched_work += work;
        }
    }

    /// The jobs that have yet to start, in the order in which they will.
    pub fn waiting(&self) -> impl Iterator<Item = JobId> {
        self.waiting.keys().map(|&(_, id)| id)
    }

    /// Takes a job out of the queue and returns its estimated work, unless it has started.
    pub fn withdraw(&mut self, priority: Priority, id: JobId) -> Option<u64> {
        let work = self.waiting.remove(&(Reverse(priority), id))?;
        self.waiting_work -= work;
        if priority == Priority::Watched {
            self.waiting_watched_work -= work;
        }
        Some(work)
    }

    /// The next job that may start now, charged at its estimate.
    pub fn start(&mut self, now: Duration) -> Option<JobId> {
        if self.next_start()? > now {
            return None;
        }
        let &(Reverse(priority), id) = self.waiting.keys().next()?;
        let work = self.withdraw(priority, id)?;
        self.charge(now, work as f64);
        self.running.insert(id, work);
        self.running_work += work;
        Some(id)
    }

    /// When the budget next lets a waiting job start.
    pub fn next_start(&self) -> Option<Duration> {
        if self.waiting.is_empty() || !self.has_room() {
            return None;
        }
        let debt_seconds = (-self.credit).max(0.0) / self.units_per_second;
        self.credited_at.checked_add(Duration::try_from_secs_f64(debt_seconds).ok()?)
    }

    /// Corrects the charge for a job, if it ran in this queue, to the `work` that it really took.
    /// Returns that charge.
    pub fn finish(&mut self, id: JobId, work: Option<u64>) -> Option<u64> {
        let estimate = self.running.remove(&id)?;
        let work = work.unwrap_or(estimate);
        self.running_work -= estimate;
        self.credit += estimate as f64 - work as f64;
        self.work_done += work;
        Some(work)
    }

    /// Takes `work` out of the budget.
    pub fn charge(&mut self, now: Duration, work: f64) {
        self.earn(now);
        self.credit -= work;
    }

    fn has_room(&self) -> bool {
        let Pace { max_running, max_running_work, threads, .. } = self.pace;
        self.running.len() < threads
            || (self.running.len() < max_running
                && self.running_work < max_running_work.saturating_mul(threads as u64))
    }

    fn earn(&mut self, now: Duration) {
        let earned = self.units_per_second * now.saturating_sub(self.credited_at).as_secs_f64();
        self.credit = (self.credit + earned).min(self.units_per_second * self.pace.burst_seconds);
        self.credited_at = self.credited_at.max(now);
    }
}
