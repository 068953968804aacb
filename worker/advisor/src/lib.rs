//! The heavy half of npcgrid's AI: glimpse bytes in, advice bytes out.
//!
//! **Internal to npcgrid.** Advice is a pure function of a job's kind, glimpse and blobs, bit for
//! bit, on every platform, at every SIMD level and whatever the caller's floating-point mode.

mod binding;
mod exam;
mod field;
pub mod mining;
mod route;

use fearless_simd::Level;
pub use npcgrid_float::with_default_float_mode;
use npcgrid_protocol::wire::WireError;
use npcgrid_protocol::{Blob, JobKind};

pub use crate::exam::exam;
use crate::field::FieldAdvisor;
use crate::mining::MiningAdvisor;
use crate::route::RouteAdvisor;

/// Why a job has no advice.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum AdviseError {
    /// This build has no such advisor.
    #[error("this build cannot compute {0}")]
    UnknownKind(JobKind),
    /// The glimpse or one of its blobs is faulty.
    #[error("the glimpse cannot be read: {0}")]
    Glimpse(#[from] WireError),
}

/// Computes advice. It keeps scratch memory between jobs, and nothing that affects an answer.
#[derive(Debug)]
pub struct Advisor {
    level: Level,
    field: FieldAdvisor,
    route: RouteAdvisor,
    mining: MiningAdvisor,
}

impl Default for Advisor {
    fn default() -> Self {
        Self::new()
    }
}

impl Advisor {
    /// The job kinds that this build computes.
    pub const KINDS: &[JobKind] =
        &[JobKind::FIELD, JobKind::ROUTE, JobKind::ITINERARY, JobKind::BINDING, JobKind::MINING];

    /// No job takes more work than this, whoever wrote it. Fields stay within it by their limits,
    /// and searches and rollouts by their budgets.
    pub const MAX_WORK: u32 = 600_000_000;

    /// An advisor that uses the best SIMD level of this CPU.
    pub fn new() -> Self {
        Self::with_level(Level::new())
    }

    /// An advisor that uses `level`, to show that the level makes no difference.
    pub fn with_level(level: Level) -> Self {
        Self {
            level,
            field: FieldAdvisor::default(),
            route: RouteAdvisor::default(),
            mining: MiningAdvisor::default(),
        }
    }

    /// Replaces `advice` with the answer to a job, and returns the work that it took, in the
    /// units of [`Job::work`](npcgrid_protocol::Job::work).
    pub fn advise(
        &mut self,
        kind: JobKind,
        glimpse: &[u8],
        blobs: &[Blob],
        advice: &mut Vec<u8>,
    ) -> Result<u32, AdviseError> {
        advice.clear();
        with_default_float_mode(|| match kind {
            JobKind::FIELD => Ok(self.field.advise(self.level, glimpse, blobs, advice)?),
            JobKind::ROUTE => Ok(self.route.route(glimpse, blobs, advice)?),
            JobKind::ITINERARY => Ok(self.route.itinerary(glimpse, blobs, advice)?),
            JobKind::BINDING => Ok(binding::advise(glimpse, advice)?),
            JobKind::MINING => Ok(self.mining.advise(glimpse, advice)?),
            _ => Err(AdviseError::UnknownKind(kind)),
        })
    }
}
