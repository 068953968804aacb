//! The threaded driver's status, which any thread may read.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use npcgrid_grid::{Hindrance, Status};

use super::{SharedGrid, SharedTickets};
use crate::driver::ReadStatus;

/// What a status is read from.
#[derive(Debug)]
pub(super) struct StatusSource {
    pub grid: SharedGrid,
    /// Built-in jobs that never reached the grid.
    pub shed: AtomicU64,
    /// The same for each advisor.
    pub overflow: Mutex<BTreeMap<String, u64>>,
    /// There is none without a port.
    pub tickets: Option<SharedTickets>,
}

impl StatusSource {
    pub fn overflow(&self) -> MutexGuard<'_, BTreeMap<String, u64>> {
        self.overflow.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ReadStatus for StatusSource {
    fn status(&self) -> Status {
        let mut status = self.grid.lock().status();
        status.jobs.shed += self.shed.load(Ordering::Relaxed);
        let overflow = self.overflow().clone();
        status.jobs.queue_full += overflow.values().sum::<u64>();
        for advisor in &mut status.advisors {
            advisor.jobs.queue_full += overflow.get(&advisor.name).unwrap_or(&0);
        }
        match &self.tickets {
            Some(tickets) => status.state_fault = tickets.fault(),
            None => status.hindrance = Some(Hindrance::NoPort),
        }
        status
    }
}
