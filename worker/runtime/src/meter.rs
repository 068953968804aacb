//! Measures what the worker uses, for its status and its budget.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use cpu_time::ThreadTime;
use quinn::{Connection, UdpStats};

use crate::budget::Usage;
use crate::status::SharedStatus;

/// IPv6 and UDP. IPv4's are shorter.
const HEADER_BYTES: u64 = 48;

/// What the advisors have spent. It has no lock, which a starved thread could hold for long.
#[derive(Debug, Default)]
pub(crate) struct Effort {
    work: AtomicU64,
    nanoseconds: AtomicU64,
}

impl Effort {
    /// Runs `job` on this thread, and counts its CPU time and the work that it reports.
    pub fn count<E>(&self, job: impl FnOnce() -> Result<u32, E>) -> Result<(), E> {
        let before = thread_nanoseconds();
        let work = job();
        self.nanoseconds.fetch_add(thread_nanoseconds().saturating_sub(before), Relaxed);
        self.work.fetch_add(work?.into(), Relaxed);
        Ok(())
    }

    /// Starts to time a long job on this thread.
    pub fn stopwatch(self: Arc<Self>) -> Arc<Stopwatch> {
        let started_at = thread_nanoseconds();
        Arc::new(Stopwatch { effort: self, started_at, counted_at: started_at.into() })
    }
}

/// Counts a job's CPU time while it is still running, so that the caps can hold it back. It reads
/// the clock of the thread that calls it.
#[derive(Debug)]
pub(crate) struct Stopwatch {
    effort: Arc<Effort>,
    started_at: u64,
    counted_at: AtomicU64,
}

impl Stopwatch {
    /// Counts the time since the last call.
    pub fn count(&self) {
        let now = thread_nanoseconds();
        let spent = now.saturating_sub(self.counted_at.swap(now, Relaxed));
        self.effort.nanoseconds.fetch_add(spent, Relaxed);
    }

    /// Counts the rest. Fuel is only a rough measure, so no more `work` counts than the time bears out.
    pub fn finish(&self, work: u64) {
        self.count();
        let spent = self.counted_at.load(Relaxed).saturating_sub(self.started_at);
        self.effort.work.fetch_add(work.min(spent), Relaxed);
    }
}

/// For the network thread alone, since it reads the clock of the thread that calls it.
#[derive(Debug)]
pub(crate) struct Meter {
    pub effort: Arc<Effort>,
    status: SharedStatus,
    /// The bytes received and sent before the present connection.
    earlier_bytes: [u64; 2],
}

impl Meter {
    pub fn new(status: SharedStatus) -> Self {
        Self { effort: Arc::default(), status, earlier_bytes: [0; 2] }
    }

    /// Call it before the first reading of each connection.
    pub fn start_connection(&mut self) {
        let status = self.status.lock();
        self.earlier_bytes = [status.bytes_received, status.bytes_sent];
    }

    /// Brings the status up to date, and returns what counts against the caps.
    pub fn read(&self, connection: &Connection) -> Usage {
        let on_the_wire = |udp: UdpStats| udp.bytes + HEADER_BYTES * udp.datagrams;
        let (stats, [received, sent]) = (connection.stats(), self.earlier_bytes);
        let (received, sent) =
            (received + on_the_wire(stats.udp_rx), sent + on_the_wire(stats.udp_tx));
        let Effort { work, nanoseconds } = &*self.effort;
        let (work, advising) = (work.load(Relaxed), nanoseconds.load(Relaxed));
        let networking = thread_nanoseconds();
        let mut status = self.status.lock();
        (status.bytes_received, status.bytes_sent, status.work) = (received, sent, work);
        status.cpu_time = Duration::from_nanos(networking + advising);
        // Windows samples CPU time every 16 ms, and can miss short jobs altogether.
        let cpu_nanoseconds = networking + advising.max(work);
        Usage { cpu_nanoseconds, bytes_received: received, bytes_sent: sent }
    }
}

fn thread_nanoseconds() -> u64 {
    ThreadTime::try_now().map_or(0, |time| time.as_duration().as_nanos() as u64)
}
