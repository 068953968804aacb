//! The one contract between the engine, which asks, and the grid, which answers.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

use crate::module::{Module, Trap};
use crate::{Blob, Cell, MAX_ADVICE_BYTES, MAX_GLIMPSE_BYTES, Rect};

/// Names a job. An engine counts them upwards, so a higher id is a newer job.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JobId(pub u64);

/// Which advisor a glimpse is for, and which version of it.
///
/// Any change to an advisor's output raises its version, so that honest workers of different
/// builds are never compared with each other. Each built-in kind is declared beside its glimpse.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct JobKind {
    /// The advisor.
    pub id: u16,
    /// Its version.
    pub version: u16,
}

impl JobKind {
    /// A job for a [`Module`]. The version rises with any change to the sandbox that could change
    /// a module's advice.
    pub const MODULE: Self = Self { id: 6, version: 1 };
}

impl fmt::Display for JobKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "job kind {} version {}", self.id, self.version)
    }
}

/// Which jobs go first when there is no room for all. The greater is the more urgent.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// No player would see the difference.
    #[default]
    Background,
    /// A player is close enough to watch.
    Watched,
}

/// A part of the world that a job shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct View {
    /// Its layer.
    pub layer: u16,
    /// The cells of which the job shows anything, be it only their walls.
    pub ground: Rect,
    /// The cells in which a player may be given away, though the job does not name them.
    pub bodies: Rect,
}

/// Where the players whose workers are connected stood on one tick.
#[derive(Debug, Default)]
pub struct Whereabouts {
    /// The game's ids, in rising order.
    pub players: Arc<[u64]>,
    /// The layer and the cell of each, if they are in the world.
    pub places: Vec<Option<(u16, Cell)>>,
}

/// For whom a job is, so that it can be found in a recording.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Requester {
    /// The engine itself.
    #[default]
    Engine,
    /// The game, which gave the job this id.
    Game(u64),
    /// The NPC with this id, or its team.
    Npc(u64),
}

/// A question for an advisor. The answer depends on `kind`, `module`, `glimpse` and `blobs` alone,
/// and nothing else of it is sent to a worker.
#[derive(Debug, Clone, Default)]
pub struct Job {
    /// Matches the job to its [`Outcome`].
    pub id: JobId,
    /// The advisor that reads the glimpse.
    pub kind: JobKind,
    /// The game's own advisor, if the kind is [`JobKind::MODULE`].
    pub module: Option<Arc<Module>>,
    /// At most [`glimpse_limit`](Self::glimpse_limit) bytes.
    pub glimpse: Vec<u8>,
    /// At most [`MAX_BLOBS_PER_JOB`](crate::MAX_BLOBS_PER_JOB). The glimpse refers to them by index.
    pub blobs: Vec<Blob>,
    /// Its place in any queue.
    pub priority: Priority,
    /// How long after its submission the job fails.
    pub deadline: Duration,
    /// The expected work, in units of about a nanosecond of one core. That of a module's job is
    /// not known, and the grid learns it from the earlier ones.
    pub work: u32,
    /// The least share of such jobs that the referee should check although the replicas agree.
    pub audit_rate: f32,
    /// The game's ids of players that it shows, wherever they are. Their own workers never get it.
    pub players: Vec<u64>,
    /// The places that it shows. Nor do the workers of players in or near these.
    pub views: Vec<View>,
    /// As of its glimpse. A player who is not listed could be anywhere.
    pub whereabouts: Option<Arc<Whereabouts>>,
    /// Whether a newer job will soon replace this one, so that it may be shed under load.
    pub droppable: bool,
    /// An older job, which fails as [`Failure::Replaced`] unless it has ended.
    pub replaces: Option<JobId>,
    /// For whom it is.
    pub requester: Requester,
}

impl Job {
    /// The most bytes that its glimpse may have.
    pub fn glimpse_limit(&self) -> usize {
        let limits = self.module.as_ref().map(|module| module.manifest.limits);
        limits.map_or(MAX_GLIMPSE_BYTES, |limits| limits.glimpse_bytes as usize)
    }

    /// The most bytes that its advice may have.
    pub fn advice_limit(&self) -> usize {
        let limits = self.module.as_ref().map(|module| module.manifest.limits);
        limits.map_or(MAX_ADVICE_BYTES, |limits| limits.advice_bytes as usize)
    }
}

/// Who computed a piece of advice.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// Workers on the grid.
    Worker,
    /// The server itself.
    Local,
}

/// What became of a job. Each ends once, as `Accepted` or `Failed`; `Revoked` may follow the first.
#[derive(Debug, Clone, PartialEq)]
pub enum Outcome {
    /// The advice passed every check that the grid makes.
    Accepted {
        /// The job.
        id: JobId,
        /// At most [`Job::advice_limit`] bytes, and still untrusted.
        advice: Vec<u8>,
        /// Who computed it.
        origin: Origin,
    },
    /// No advice will come.
    Failed {
        /// The job.
        id: JobId,
        /// Why.
        failure: Failure,
    },
    /// Advice that was accepted is no longer believed, or its voters are no longer known. All that
    /// rests on workers' word ends so in time, but for a module's, which is soon out of use anyway.
    Revoked {
        /// The job.
        id: JobId,
    },
}

/// Why a job ended without advice. As a `&str` it is its name in snake case, such as `queue_full`.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Hash, thiserror::Error, IntoStaticStr, VariantArray,
)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Failure {
    /// Neither workers nor the local advisor could take the job.
    #[error("there was nowhere to run the job")]
    Unplaced,
    /// A queue or a budget was full.
    #[error("the job was shed under load")]
    Shed,
    /// The deadline passed.
    #[error("the job missed its deadline")]
    Late,
    /// The replicas disagreed and the referee could not decide in time.
    #[error("the job's replicas disagreed")]
    Disputed,
    /// The server's own advisor could not read the glimpse.
    #[error("the advisor refused the glimpse")]
    Refused,
    /// Its advisor had all the jobs under way that it may have.
    #[error("the advisor's queue was full")]
    QueueFull,
    /// A newer job took its place.
    #[error("a newer job replaced it")]
    Replaced,
    /// Its module panicked, overflowed its stack, or did something that WebAssembly forbids.
    #[error("the module trapped")]
    Trapped,
    /// Its module used up its fuel.
    #[error("the module ran out of fuel")]
    OutOfFuel,
    /// Its module asked for more memory than its limit.
    #[error("the module ran out of memory")]
    OutOfMemory,
    /// Its module's advice was over the limit, or outside the module's memory.
    #[error("the module's advice was too long, or outside its memory")]
    BadAdvice,
}

impl From<Trap> for Failure {
    fn from(trap: Trap) -> Self {
        match trap {
            Trap::Fault => Self::Trapped,
            Trap::OutOfFuel => Self::OutOfFuel,
            Trap::OutOfMemory => Self::OutOfMemory,
            Trap::BadAdvice => Self::BadAdvice,
            Trap::Stopped => Self::Shed,
        }
    }
}
