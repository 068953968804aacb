//! Drivers carry jobs away from the tick and outcomes back to it. Which workers get in,
//! and where each job runs, is for the grid to decide.

mod lockstep;
mod threaded;

use std::fmt::Debug;
use std::sync::Arc;
use std::time::Duration;

use npcgrid_advisor::Advisor;
use npcgrid_grid::{Computed, Status};
use npcgrid_protocol::module::Module;
use npcgrid_protocol::{Job, Outcome};

pub use lockstep::Lockstep;
pub use threaded::{SharedTickets, Threaded};

/// Gives a driver's status on any thread.
pub type StatusReader = Arc<dyn ReadStatus>;

/// What a [`StatusReader`] points to.
pub trait ReadStatus: Send + Sync + Debug {
    /// The workers and the totals.
    fn status(&self) -> Status;
}

/// The tick's only way to reach an advisor. `now` is game time.
pub trait Driver: Send + Debug {
    /// Takes a job, which will end in an outcome.
    fn submit(&mut self, now: Duration, job: Arc<Job>);

    /// Gives it the game's own advisors, at the start and after each reload, so that workers can
    /// have them before their first jobs.
    fn set_modules(&mut self, _modules: &[Arc<Module>]) {}

    /// Ends a tick's submissions. Until then a driver may hold them back, to hand them on together.
    fn flush(&mut self) {}

    /// The next outcome that is ready.
    fn poll(&mut self, now: Duration) -> Option<Outcome>;

    /// The players whose workers are connected, in rising order, if that has changed.
    fn poll_players(&mut self) -> Option<Arc<[u64]>> {
        None
    }

    /// The workers and the totals.
    fn status(&self) -> Status;

    /// How long the engine must be willing to wait for an outcome, whatever the settings say.
    fn least_deadline(&self) -> Duration {
        Duration::ZERO
    }

    /// A way to the status that needs no tick, if the status changes without one.
    fn status_reader(&self) -> Option<StatusReader> {
        None
    }

    /// Whether work may go on between the game's calls, which makes its timing a matter of chance.
    fn has_threads(&self) -> bool {
        false
    }

    /// The tickets, if workers can join.
    fn tickets(&self) -> Option<&SharedTickets> {
        None
    }
}

/// Runs the server's own advisor. It refuses a glimpse only if the engine has a bug.
pub fn compute(advisor: &mut Advisor, job: &Job) -> Option<Computed> {
    let mut advice = Vec::new();
    match advisor.advise(job.kind, &job.glimpse, &job.blobs, &mut advice) {
        Ok(work) => Some(Computed { advice, work }),
        Err(error) => {
            tracing::error!(kind = %job.kind, %error, "the server's advisor refused a job");
            None
        }
    }
}
