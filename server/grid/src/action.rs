//! What passes between the grid and its driver, besides jobs and outcomes.

use std::sync::Arc;

use npcgrid_protocol::link::module::ModuleRequest;
use npcgrid_protocol::link::{self, Dismissal, Request};
use npcgrid_protocol::wire::Packed;
use npcgrid_protocol::{Blob, Job, JobId};

use crate::WorkerId;

/// What the grid asks of its driver.
#[derive(Debug)]
pub enum Action {
    /// Send a job, and report back through [`handle_reply`](crate::Grid::handle_reply), or for a
    /// module's job through [`handle_run_reply`](crate::Grid::handle_run_reply).
    Send(Dispatch),
    /// Send this step of a module's upload on a stream of its own, and report back through
    /// [`handle_upload_reply`](crate::Grid::handle_upload_reply).
    Upload(WorkerId, Vec<u8>),
    /// Stop sending a job and waiting for its reply.
    Cancel {
        /// Who has it.
        worker: WorkerId,
        /// The job.
        id: JobId,
    },
    /// Run the server's own advisor, and always report back through
    /// [`handle_computed`](crate::Grid::handle_computed).
    Compute(Arc<Job>),
    /// Run a job's module where it holds up no built-in job, and always report back through
    /// [`handle_run`](crate::Grid::handle_run).
    Run(Arc<Job>),
    /// Have a run end as soon as it can, since nobody waits for it any more.
    Stop(JobId),
    /// Tell a worker why it must go, and close its connection. The grid has forgotten it.
    Dismiss(WorkerId, Dismissal),
}

/// One replica of a job, ready for one connection.
#[derive(Debug)]
pub struct Dispatch {
    /// Who is to compute it.
    pub worker: WorkerId,
    /// The job.
    pub job: Arc<Job>,
    /// Whether it is one of the exams that a worker must pass as it joins.
    pub is_exam: bool,
    /// The number that each of the job's blobs has on this connection.
    pub blob_numbers: Vec<u64>,
    /// The blobs that the worker lacks. They go in this order, even if the job is cancelled.
    pub new_blobs: Vec<Blob>,
}

impl Dispatch {
    /// The bytes that go on the job's stream.
    pub fn request(&self) -> Vec<u8> {
        let glimpse = Packed(&self.job.glimpse);
        if let Some(module) = &self.job.module {
            return ModuleRequest::Run { module: module.id, glimpse }.encoded();
        }
        link::encoded(&Request {
            kind: self.job.kind,
            is_exam: self.is_exam,
            blob_numbers: self.blob_numbers.clone(),
            glimpse,
        })
    }

    /// The size of the glimpse and the new blobs.
    pub fn bytes(&self) -> usize {
        self.job.glimpse.len() + self.new_blobs.iter().map(|blob| blob.bytes().len()).sum::<usize>()
    }
}

/// What the server's own advisor made of a job.
#[derive(Debug)]
pub struct Computed {
    /// The advice.
    pub advice: Vec<u8>,
    /// The work that it took.
    pub work: u32,
}
