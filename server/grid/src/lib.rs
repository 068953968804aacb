//! From jobs to checked results: admission, placement, replicas, votes and trust.
//!
//! **Internal to npcgrid.** [`Grid`] has no sockets, threads or clocks, and knows nothing of
//! games. A driver tells it what happened through `handle_*`, and learns what to do from `poll_*`.

mod action;
mod admission;
mod audit;
mod backlog;
mod ballot;
mod batch;
mod blobs;
mod budget;
mod egress;
mod estimator;
mod grid;
mod hindrance;
mod id;
mod meter;
mod module_cost;
mod module_load;
mod pool;
mod prices;
mod privacy;
mod settings;
mod status;
mod tally;
mod upload;
mod vouchers;
mod work_queue;
mod worker;

pub use action::{Action, Computed, Dispatch};
pub use admission::{Arrival, Greeter, HandshakeLimiter, Limits, Site, Verdict};
pub use grid::{Grid, MAX_COMPUTING_JOBS, MAX_OPEN_JOBS};
pub use hindrance::Hindrance;
pub use id::{TicketId, WorkerId};
pub use pool::{MAX_LISTED_BANS, PROBATION};
pub use prices::Prices;
pub use settings::{GridSettings, Placement, Vote};
pub use status::{
    AdvisorStatus, AdvisorStatusFields, JobCounts, JobCountsFields, Status, StatusFields,
    WorkerState, WorkerStatus, WorkerStatusFields, count_outcome, jobs_submitted, prices_of,
};
pub use tally::{Tallies, Tally};
pub use vouchers::{ADVICE_LIFETIME, MAX_VOTES};
pub use worker::Path;
