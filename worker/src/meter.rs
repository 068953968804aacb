//! Measures what the worker uses, for its status and its budget.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use cpu_time::ThreadTime;
use quinn::{Connection, UdpStats};

use crate::budget::Budget;
use crate::status::SharedStatus;
use crate::{Cap, Options};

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
}

/// For the network thread alone, since it reads the clock of the thread that calls it.
#[derive(Debug)]
pub(crate) struct Meter {
    pub effort: Arc<Effort>,
    status: SharedStatus,
    budget: Mutex<Budget>,
    /// The bytes received and sent before the present connection.
    earlier_bytes: Mutex<[u64; 2]>,
}

impl Meter {
    pub fn new(options: &Options, status: SharedStatus) -> Self {
        let budget = Mutex::new(Budget::new(options, Instant::now()));
        Self { effort: Arc::default(), status, budget, earlier_bytes: Mutex::default() }
    }

    /// Call it before the first reading of each connection.
    pub fn start_connection(&self) {
        let status = self.status.lock();
        *lock(&self.earlier_bytes) = [status.bytes_received, status.bytes_sent];
    }

    /// Brings the status and the budget up to date.
    pub fn read(&self, connection: &Connection) -> MutexGuard<'_, Budget> {
        let on_the_wire = |udp: UdpStats| udp.bytes + HEADER_BYTES * udp.datagrams;
        let (stats, [received, sent]) = (connection.stats(), *lock(&self.earlier_bytes));
        let (received, sent) =
            (received + on_the_wire(stats.udp_rx), sent + on_the_wire(stats.udp_tx));
        let Effort { work, nanoseconds } = &*self.effort;
        let (work, advising) = (work.load(Relaxed), nanoseconds.load(Relaxed));
        let networking = thread_nanoseconds();
        {
            let mut status = self.status.lock();
            (status.bytes_received, status.bytes_sent, status.work) = (received, sent, work);
            status.cpu_time = Duration::from_nanos(networking + advising);
        }
        let mut budget = self.budget();
        budget.settle(Instant::now(), |cap| match cap {
            // Windows samples CPU time every 16 ms, and can miss short jobs altogether.
            Cap::Cpu => networking + advising.max(work),
            Cap::Download => received,
            Cap::Upload => sent,
        });
        budget
    }

    /// The budget as of the last reading.
    pub fn budget(&self) -> MutexGuard<'_, Budget> {
        lock(&self.budget)
    }
}

fn thread_nanoseconds() -> u64 {
    ThreadTime::try_now().map_or(0, |time| time.as_duration().as_nanos() as u64)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
