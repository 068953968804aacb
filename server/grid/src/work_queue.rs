//! A queue for the server's own CPU, drained no faster than its budget.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use npcgrid_protocol::{Job, JobId, Priority};
use rustc_hash::FxHashMap;

/// How much unspent budget is kept, so that a tick's jobs can start together.
const BURST_SECONDS: f64 = 0.25;
/// The most jobs that the driver holds at once. The rest wait here, where priority still counts.
pub(crate) const MAX_RUNNING: usize = 256;

/// A token bucket of work units, with the jobs that wait for it.
#[derive(Debug)]
pub(crate) struct WorkQueue {
    share: f64,
    units_per_second: f64,
    /// A job may start unless this is negative, so one larger than the burst still runs.
    credit: f64,
    credited_at: Duration,
    /// Most urgent first and then oldest first, each with its estimated work.
    waiting: BTreeMap<(Reverse<Priority>, JobId), u32>,
    waiting_work: u64,
    waiting_watched_work: u64,
    running: FxHashMap<JobId, u32>,
    work_done: u64,
}

impl WorkQueue {
    /// A queue that may use `share` of one core.
    pub fn new(share: f64, unit_nanos: f64) -> Self {
        let units_per_second = share * 1e9 / unit_nanos;
        Self {
            share,
            units_per_second,
            credit: units_per_second * BURST_SECONDS,
            credited_at: Duration::ZERO,
            waiting: BTreeMap::new(),
            waiting_work: 0,
            waiting_watched_work: 0,
            running: FxHashMap::default(),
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

    /// Queues `job` if the budget would let it start within `wait`.
    pub fn admit(&mut self, now: Duration, job: &Job, wait: Duration) -> bool {
        self.earn(now);
        let work_ahead = match job.priority {
            Priority::Watched => self.waiting_watched_work,
            Priority::Background => self.waiting_work,
        };
        let credit = self.credit + self.units_per_second * wait.as_secs_f64();
        let admitted = self.is_open() && work_ahead as f64 <= credit;
        if admitted {
            self.waiting.insert((Reverse(job.priority), job.id), job.work);
            self.waiting_work += u64::from(job.work);
            if job.priority == Priority::Watched {
                self.waiting_watched_work += u64::from(job.work);
            }
        }
        admitted
    }

    /// Takes a job out of the queue and returns its estimated work, unless it has started.
    pub fn withdraw(&mut self, priority: Priority, id: JobId) -> Option<u32> {
        let work = self.waiting.remove(&(Reverse(priority), id))?;
        self.waiting_work -= u64::from(work);
        if priority == Priority::Watched {
            self.waiting_watched_work -= u64::from(work);
        }
        Some(work)
    }

    /// The next job that may start now, charged at its estimate.
    pub fn start(&mut self, now: Duration) -> Option<JobId> {
        if self.next_start()? > now {
            return None;
        }
        self.earn(now);
        let &(Reverse(priority), id) = self.waiting.keys().next()?;
        let work = self.withdraw(priority, id)?;
        self.credit -= f64::from(work);
        self.running.insert(id, work);
        Some(id)
    }

    /// When the budget next lets a waiting job start.
    pub fn next_start(&self) -> Option<Duration> {
        if self.waiting.is_empty() || self.running.len() >= MAX_RUNNING {
            return None;
        }
        let debt_seconds = (-self.credit).max(0.0) / self.units_per_second;
        self.credited_at.checked_add(Duration::try_from_secs_f64(debt_seconds).ok()?)
    }

    /// Corrects the charge for a job, if it ran in this queue, to the `work` that it really took.
    pub fn finish(&mut self, id: JobId, work: Option<u32>) {
        if let Some(estimate) = self.running.remove(&id) {
            let work = work.unwrap_or(estimate);
            self.credit += f64::from(estimate) - f64::from(work);
            self.work_done += u64::from(work);
        }
    }

    fn earn(&mut self, now: Duration) {
        let earned = self.units_per_second * now.saturating_sub(self.credited_at).as_secs_f64();
        self.credit = (self.credit + earned).min(self.units_per_second * BURST_SECONDS);
        self.credited_at = self.credited_at.max(now);
    }
}
