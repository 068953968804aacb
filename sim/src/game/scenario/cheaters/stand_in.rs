//! A module that only claims to be heavy, since a million real jobs of 100 ms would take a day.

use std::hash::BuildHasher;
use std::sync::Arc;
use std::time::Duration;

use npcgrid_protocol::link::encoded;
use npcgrid_protocol::link::module::{ModuleRequest, UploadReply};
use npcgrid_protocol::module::{Limits, Manifest, Module, Program, Run, Supervisor};
use npcgrid_protocol::wire::WireError;
use npcgrid_protocol::{Blob, JobId};
use rustc_hash::FxBuildHasher;

/// What each job declares, and whoever runs it pays in virtual time.
pub(super) const WORK: Duration = Duration::from_millis(100);
pub(super) const GLIMPSE_BYTES: usize = 1000;
/// The default of the settings.
const MAX_OPEN_JOBS: usize = 1024;

#[derive(Debug)]
struct StandIn;

impl Program for StandIn {
    fn run(&self, glimpse: &[u8], _: Supervisor) -> Run {
        let advice = FxBuildHasher.hash_one(glimpse).to_le_bytes().to_vec();
        Run { advice: Ok(advice), work: WORK.as_nanos() as u64, detail: String::new() }
    }

    fn interrupt(&self) {}
}

pub(super) fn module(deadline: Duration) -> Arc<Module> {
    let (code, data) = (Blob::new(b"stand-in"), Blob::new(b""));
    let manifest = Manifest::new("heavy", &code, &data, Limits::default());
    let (id, program) = (manifest.id(), Arc::new(StandIn));
    Arc::new(Module { id, manifest, code, data, deadline, max_open_jobs: MAX_OPEN_JOBS, program })
}

/// A glimpse that no other job has.
pub(super) fn glimpse(id: JobId) -> [u8; GLIMPSE_BYTES] {
    let mut glimpse = [0; GLIMPSE_BYTES];
    glimpse[..8].copy_from_slice(&id.0.to_le_bytes());
    glimpse
}

/// How a worker with one thread, which has the module's bytes already, answers a step of its upload.
pub(super) fn upload_reply(request: &[u8]) -> Result<Vec<u8>, WireError> {
    Ok(encoded(&match ModuleRequest::decode(request)? {
        ModuleRequest::Offer(_) => UploadReply::Wants { start: 0, end: 0 },
        _ => UploadReply::Ready { threads: 1 },
    }))
}
