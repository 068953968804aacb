//! A running server as other threads see it. Looking never holds up the tick.

mod viewers;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use npcgrid_engine::Engine;
use npcgrid_engine::view::Request;
use npcgrid_grid::Status;

pub use self::viewers::Awaited;
use self::viewers::Viewers;
use crate::activity::Activity;
use crate::driver::{Driver, StatusReader};
use crate::recording::Fault;

/// One server, as of its last tick.
#[derive(Debug, Clone)]
pub struct Watch(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    /// Reads the grid as it is now, if it runs on a thread of its own.
    reader: Option<StatusReader>,
    posted: Mutex<Posted>,
    recording_fault: Fault,
    viewers: Viewers,
}

/// What the tick has left to be read.
#[derive(Debug)]
struct Posted {
    activity: Activity,
    /// Unused if there is a reader.
    status: Status,
}

impl Watch {
    pub(crate) fn new(driver: &dyn Driver, activity: Activity, recording_fault: Fault) -> Self {
        let posted = Mutex::new(Posted { activity, status: driver.status() });
        let (reader, viewers) = (driver.status_reader(), Viewers::new());
        Self(Arc::new(Shared { reader, posted, recording_fault, viewers }))
    }

    /// The game's side.
    pub fn activity(&self) -> Activity {
        self.posted().activity
    }

    /// The grid's side.
    pub fn status(&self) -> Status {
        let mut status = match &self.0.reader {
            Some(reader) => reader.status(),
            None => self.posted().status.clone(),
        };
        status.hindrance = self.activity().main_hindrance(status.hindrance);
        status.recording_fault = self.0.recording_fault.get();
        status
    }

    /// Asks a coming tick for a frame. `None` if too many are waiting already.
    pub fn ask(&self, request: Request) -> Option<Awaited> {
        self.0.viewers.join(request)
    }

    /// Brings it up to date. It runs on the game's thread.
    pub(crate) fn post(&self, engine: &Engine, driver: &dyn Driver, activity: Activity) {
        self.0.viewers.serve(Instant::now(), |request| engine.view().frame(request));
        let status = self.0.reader.is_none().then(|| driver.status());
        let mut posted = self.posted();
        posted.activity = activity;
        if let Some(status) = status {
            posted.status = status;
        }
    }

    fn posted(&self) -> MutexGuard<'_, Posted> {
        self.0.posted.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
