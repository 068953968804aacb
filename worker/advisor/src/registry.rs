//! The job kinds that a server or a worker computes.

use std::fmt;
use std::sync::Arc;

use npcgrid_float::with_default_float_mode;
use npcgrid_protocol::wire::WireError;
use npcgrid_protocol::{Blob, Job, JobKind};

/// Computes one kind of job. It may keep scratch memory, but nothing that affects an answer.
pub trait Advise: fmt::Debug + Send + Sync {
    /// The kind that it computes.
    fn kind(&self) -> JobKind;

    /// Appends the answer to `advice`, and returns the work that it took, in the units of
    /// [`Job::work`]. The glimpse and the blobs may be hostile.
    fn advise(
        &mut self,
        glimpse: &[u8],
        blobs: &[Blob],
        advice: &mut Vec<u8>,
    ) -> Result<u32, WireError>;

    /// Appends the glimpse of the exam that a worker must pass as it joins, and returns its blobs.
    /// An exam is a small job that a faulty build is likely to get wrong.
    fn exam(&self, glimpse: &mut Vec<u8>) -> Vec<Blob>;
}

type Constructor = Arc<dyn Fn() -> Box<dyn Advise> + Send + Sync>;

/// A set of job kinds, each with a way to make its advisor. The default is empty.
#[derive(Clone, Default)]
pub struct Registry(Vec<(JobKind, Constructor)>);

impl Registry {
    /// Adds the kind of the advisors that `new` makes, one for each thread that computes.
    ///
    /// # Panics
    ///
    /// If the registry has a kind with that id already, in any version.
    #[must_use]
    pub fn with<A: Advise + 'static>(
        mut self,
        new: impl Fn() -> A + Send + Sync + 'static,
    ) -> Self {
        let kind = new().kind();
        assert!(self.0.iter().all(|(it, _)| it.id != kind.id), "the id of {kind} is taken");
        self.0.push((kind, Arc::new(move || Box::new(new()))));
        self
    }

    /// Its kinds, in the order in which they were added.
    pub fn kinds(&self) -> Vec<JobKind> {
        self.0.iter().map(|&(kind, _)| kind).collect()
    }

    /// The exam of each kind. Only their kinds, glimpses and blobs are set.
    pub fn exams(&self) -> impl Iterator<Item = Job> {
        self.0.iter().map(|(kind, new)| {
            let mut glimpse = Vec::new();
            let blobs = with_default_float_mode(|| new().exam(&mut glimpse));
            Job { kind: *kind, glimpse, blobs, ..Job::default() }
        })
    }

    /// An advisor for all of its kinds.
    pub fn advisor(&self) -> Advisor {
        Advisor(self.0.iter().map(|(_, new)| new()).collect())
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Registry").field(&self.kinds()).finish()
    }
}

/// Computes jobs of any kind in a [`Registry`], one at a time.
#[derive(Debug)]
pub struct Advisor(Vec<Box<dyn Advise>>);

impl Advisor {
    /// No built-in job takes more work than this, whoever wrote it. Fields stay within it by their
    /// limits, and searches and rollouts by their budgets.
    pub const MAX_WORK: u32 = 600_000_000;

    /// Replaces `advice` with the answer to a job, and returns the work that it took, in the
    /// units of [`Job::work`].
    pub fn advise(
        &mut self,
        kind: JobKind,
        glimpse: &[u8],
        blobs: &[Blob],
        advice: &mut Vec<u8>,
    ) -> Result<u32, AdviseError> {
        advice.clear();
        let advisor = self.0.iter_mut().find(|advisor| advisor.kind() == kind);
        let advisor = advisor.ok_or(AdviseError::UnknownKind(kind))?;
        Ok(with_default_float_mode(|| advisor.advise(glimpse, blobs, advice))?)
    }
}

/// Why a job has no advice.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum AdviseError {
    /// The registry has no such advisor.
    #[error("this build cannot compute {0}")]
    UnknownKind(JobKind),
    /// The glimpse or one of its blobs is faulty.
    #[error("the glimpse cannot be read: {0}")]
    Glimpse(#[from] WireError),
}
