//! What an operator sees of the grid.

use std::time::Duration;

use npcgrid_protocol::{Failure, Origin, Outcome, reported};
use serde::{Serialize, Serializer};
use strum::{Display, IntoStaticStr, VariantArray};

use crate::{Hindrance, Prices};

reported! {
    /// The workers as they are now, and totals since the server started.
    #[derive(Debug, Clone, Default, PartialEq)]
    pub struct Status with StatusFields {
        /// Each connected worker and the 256 tickets that were banned last, in the order of their
        /// invitations.
        pub workers: Vec<WorkerStatus>,
        /// How many tickets are banned, listed or not.
        #[serde(skip)]
        pub banned_tickets: usize,
        /// Why nothing is being offloaded, if that is so.
        pub hindrance: Option<Hindrance>,
        /// The jobs, by how they ended.
        pub jobs: JobCounts,
        /// Each of the game's own advisors, in the order of their names.
        pub advisors: Vec<AdvisorStatus>,
        /// Bytes of glimpses and blobs sent to workers, without QUIC's own.
        pub bytes_sent: u64,
        /// Bytes of advice received from workers, without QUIC's own.
        pub bytes_received: u64,
        /// Replicas of jobs sent to workers.
        pub replicas_sent: u64,
        /// Agreed jobs that the referee checked all the same.
        pub audits: u64,
        /// Tickets that the referee banned.
        pub convictions: u64,
        /// The local advisor's work, in units of about a nanosecond of one core.
        pub local_work: u64,
        /// The referee's work, in the same units.
        pub referee_work: u64,
        /// Why the recording ended before it was told to, if it did.
        pub recording_fault: Option<String>,
        /// Why the state folder cannot be read or written, for as long as that is so.
        pub state_fault: Option<String>,
        ..
        pub(crate) jobs_submitted: u64,
        pub(crate) prices: Prices,
    }
}

// Games see `Status` and `JobCounts`, so what only drivers and benchmarks need is no method.

/// The jobs so far, ended or not.
pub fn jobs_submitted(status: &Status) -> u64 {
    status.jobs_submitted
}

/// The prices by which the grid places jobs.
pub fn prices_of(status: &Status) -> Prices {
    status.prices
}

reported! {
    /// One worker.
    #[derive(Debug, Clone, PartialEq)]
    #[schemars(rename = "Worker")]
    pub struct WorkerStatus with WorkerStatusFields {
        /// The name on its ticket. Several workers may share one.
        pub name: String,
        /// Whether it gets jobs.
        #[schemars(with = "String", extend("enum" = WorkerState::VARIANTS))]
        pub state: WorkerState,
        /// Whether its advice needs no second opinion.
        pub trusted: bool,
        /// The smoothed seconds from sending it a job to its reply. A banned ticket has none.
        #[serde(serialize_with = "seconds")]
        #[schemars(with = "Option<f64>")]
        pub round_trip: Option<Duration>,
        /// Jobs that it holds and has not answered.
        pub outstanding_jobs: usize,
    }
}

/// Whether a worker gets jobs. `Display` gives the name in lower case.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Display, IntoStaticStr, VariantArray)]
#[serde(into = "&'static str")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum WorkerState {
    /// It gets its share.
    Active,
    /// It is connected but has stopped answering, and gets only an occasional job.
    Silent,
    /// The referee caught it giving wrong advice, or the operator banned it.
    Banned,
    /// It came without a ticket, and its replies do not count yet.
    Probation,
}

fn seconds<S: Serializer>(time: &Option<Duration>, out: S) -> Result<S::Ok, S::Error> {
    time.map(|time| time.as_secs_f64()).serialize(out)
}

reported! {
    /// How many jobs ended in each way.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
    pub struct JobCounts with JobCountsFields {
        /// Answered by workers.
        pub worker: u64,
        /// Answered by the server itself.
        pub local: u64,
        /// Failed, because there was nowhere to run them.
        pub unplaced: u64,
        /// Failed, because a queue or a budget was full.
        pub shed: u64,
        /// Failed at their deadline.
        pub late: u64,
        /// Failed, because replicas disagreed and the referee could not decide in time.
        pub disputed: u64,
        /// Failed, because the server's advisor could not read them.
        pub refused: u64,
        /// Answered by workers, and counted as such, but later found to be wrong, disputed with no
        /// referee to decide, or found to rest on a ticket that was banned or forgotten.
        pub revoked: u64,
        /// Failed, because their advisor had all the jobs under way that it may have.
        pub queue_full: u64,
        /// Replaced by a newer job.
        pub replaced: u64,
        /// Failed, because their module trapped.
        pub trapped: u64,
        /// Failed, because their module used up its fuel.
        pub out_of_fuel: u64,
        /// Failed, because their module asked for more memory than its limit.
        pub out_of_memory: u64,
        /// Failed, because their module's advice was over the limit, or outside its memory.
        pub bad_advice: u64,
    }
}

reported! {
    /// One of the game's own advisors. Its totals run on across reloads.
    #[derive(Debug, Clone, Default, PartialEq)]
    pub struct AdvisorStatus with AdvisorStatusFields {
        /// Its name in the settings.
        pub name: String,
        /// The first twelve digits of the hash of its module, data and limits.
        pub version: String,
        /// The workers that have this version, ready to run.
        pub workers: usize,
        /// Its jobs that have not ended.
        pub open_jobs: usize,
        /// Its jobs, by how they ended.
        pub jobs: JobCounts,
        /// The median of the seconds from job to advice, over the last 256 that had any.
        #[serde(serialize_with = "seconds")]
        #[schemars(with = "Option<f64>")]
        pub latency: Option<Duration>,
        /// The 95th percentile of the same.
        #[serde(serialize_with = "seconds")]
        #[schemars(with = "Option<f64>")]
        pub latency_p95: Option<Duration>,
        /// The seconds of CPU that the server has spent on it: on local jobs, as referee, and
        /// by estimate on shipping.
        pub cpu_spent: f64,
        /// The seconds of CPU that the server would have spent on the jobs that workers answered,
        /// less what it spent to ship and check them. It is an estimate, and may be negative.
        pub cpu_saved: f64,
    }
}

/// Adds `outcome` to `jobs`.
pub fn count_outcome(jobs: &mut JobCounts, outcome: &Outcome) {
    *match outcome {
        Outcome::Accepted { origin: Origin::Worker, .. } => &mut jobs.worker,
        Outcome::Accepted { origin: Origin::Local, .. } => &mut jobs.local,
        Outcome::Failed { failure: Failure::Unplaced, .. } => &mut jobs.unplaced,
        Outcome::Failed { failure: Failure::Shed, .. } => &mut jobs.shed,
        Outcome::Failed { failure: Failure::Late, .. } => &mut jobs.late,
        Outcome::Failed { failure: Failure::Disputed, .. } => &mut jobs.disputed,
        Outcome::Failed { failure: Failure::QueueFull, .. } => &mut jobs.queue_full,
        Outcome::Failed { failure: Failure::Replaced, .. } => &mut jobs.replaced,
        Outcome::Failed { failure: Failure::Trapped, .. } => &mut jobs.trapped,
        Outcome::Failed { failure: Failure::OutOfFuel, .. } => &mut jobs.out_of_fuel,
        Outcome::Failed { failure: Failure::OutOfMemory, .. } => &mut jobs.out_of_memory,
        Outcome::Failed { failure: Failure::BadAdvice, .. } => &mut jobs.bad_advice,
        // Games see `Failure`, so it is not exhaustive. A test holds each to a count of its own.
        Outcome::Failed { .. } => &mut jobs.refused,
        Outcome::Revoked { .. } => &mut jobs.revoked,
    } += 1;
}
