//! A game's own advisor: a WebAssembly module, its read-only data, and the limits on its jobs.

use std::fmt::Debug;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::wire::{self, WireError, require};
use crate::{Blob, BlobHash};

/// The most advisors that one game may have.
pub const MAX_MODULES: usize = 32;
/// The most bytes in an advisor's name.
pub const MAX_NAME_BYTES: usize = 64;
/// The most bytes in a module's file.
pub const MAX_CODE_BYTES: usize = 32 << 20;
/// The most bytes of read-only data that one advisor may have.
pub const MAX_DATA_BYTES: usize = 128 << 20;
/// The stack that a thread needs to [run](Program::run) a module.
pub const STACK_BYTES: usize = 4 << 20;

/// What one job of a module may use.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// Its fuel, in the units of [`Job::work`](crate::Job::work).
    pub work: u64,
    /// The size to which its memory may grow.
    pub memory_bytes: u32,
    /// The longest glimpse.
    pub glimpse_bytes: u32,
    /// The longest advice.
    pub advice_bytes: u32,
}

impl Limits {
    /// The most that settings may ask for, and that a worker accepts.
    pub const MAX: Self = Self {
        work: 60_000_000_000,
        memory_bytes: 1 << 30,
        glimpse_bytes: 1 << 20,
        advice_bytes: 1 << 20,
    };
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            work: 1_000_000_000,
            memory_bytes: 256 << 20,
            glimpse_bytes: 128 << 10,
            advice_bytes: 128 << 10,
        }
    }
}

/// One of a module's two files.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    /// Its name.
    pub hash: BlobHash,
    /// Its length.
    pub bytes: u32,
}

impl Part {
    /// That of `blob`.
    pub fn of(blob: &Blob) -> Self {
        Self { hash: blob.hash(), bytes: blob.bytes().len().try_into().unwrap_or(u32::MAX) }
    }
}

/// Names all that a module's advice depends on, so no two versions have the same id.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ModuleId(pub BlobHash);

/// What a worker is told of a module before it is sent any of it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    /// The advisor's name in the settings.
    pub name: String,
    /// The WebAssembly.
    pub code: Part,
    /// The read-only data, which may be empty.
    pub data: Part,
    /// What each job may use.
    pub limits: Limits,
}

impl Manifest {
    /// That of the advisor `name`.
    pub fn new(name: &str, code: &Blob, data: &Blob, limits: Limits) -> Self {
        Self { name: name.to_owned(), code: Part::of(code), data: Part::of(data), limits }
    }

    /// The hash of all of it.
    pub fn id(&self) -> ModuleId {
        let mut bytes = Vec::new();
        wire::encode(self, &mut bytes);
        ModuleId(Blob::new(&bytes).hash())
    }

    /// Fails if it is past any of the protocol's limits.
    pub fn check(&self) -> Result<(), WireError> {
        let (Self { name, code, data, limits }, most) = (self, Limits::MAX);
        require(name.len() <= MAX_NAME_BYTES, "the module's name is too long")?;
        require(code.bytes as usize <= MAX_CODE_BYTES, "the module is too large")?;
        require(data.bytes as usize <= MAX_DATA_BYTES, "the module's data is too large")?;
        let are_allowed = limits.work <= most.work
            && limits.memory_bytes <= most.memory_bytes
            && limits.glimpse_bytes <= most.glimpse_bytes
            && limits.advice_bytes <= most.advice_bytes;
        require(are_allowed, "the module's limits are too high")
    }
}

/// One version of a game's own advisor, as the server holds it. Two are equal if their ids are.
#[derive(Debug)]
pub struct Module {
    /// That of its manifest.
    pub id: ModuleId,
    /// Its name and limits.
    pub manifest: Manifest,
    /// The WebAssembly.
    pub code: Blob,
    /// The read-only data.
    pub data: Blob,
    /// How long after its submission one of its jobs fails.
    pub deadline: Duration,
    /// The most jobs that it may have under way.
    pub max_open_jobs: usize,
    /// Runs it on the server.
    pub program: Arc<dyn Program>,
}

impl PartialEq for Module {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

/// Called on a job's own thread at each [interrupt](Program::interrupt). It may block to pause the
/// job, or break to stop it.
pub type Supervisor = Box<dyn FnMut() -> ControlFlow<()> + Send + Sync>;

/// A module that is ready to run, with its data and its limits.
pub trait Program: Debug + Send + Sync {
    /// Computes one job in a fresh instance, on a thread with [`STACK_BYTES`] of stack.
    fn run(&self, glimpse: &[u8], supervisor: Supervisor) -> Run;

    /// Has each of its running jobs call its supervisor soon. A job also calls it as it starts.
    fn interrupt(&self);
}

/// What came of running a module once.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Run {
    /// Its advice, or why there is none.
    pub advice: Result<Vec<u8>, Trap>,
    /// The fuel that it burnt, in the units of [`Job::work`](crate::Job::work).
    pub work: u64,
    /// After a trap, the cause in a sentence and then any backtrace. The module chooses some of
    /// this text.
    pub detail: String,
}

/// Why a module gave no advice. Platforms may differ in this, so it is never a vote.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Trap {
    /// It panicked, overflowed its stack, or did something that WebAssembly forbids.
    Fault,
    /// It used up its fuel.
    OutOfFuel,
    /// It asked for more memory than its limit.
    OutOfMemory,
    /// Its advice was over the limit, or outside its memory.
    BadAdvice,
    /// Its supervisor stopped it, or the machine could not give it what its limits allow.
    Stopped,
}
