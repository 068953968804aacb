//! Bringing the game's modules to the workers, with the egress that jobs leave.

use std::mem;
use std::sync::Arc;
use std::time::Duration;

use npcgrid_protocol::JobKind;
use npcgrid_protocol::link::module::UploadReply;
use npcgrid_protocol::module::Module;

use super::{Action, Grid};
use crate::WorkerId;
use crate::egress::Traffic;

impl Grid {
    /// The game's advisors are now these. Each worker that runs modules is sent those that it
    /// lacks, from the next timeout on. Jobs that are open end on the version that they have.
    pub fn set_modules(&mut self, modules: &[Arc<Module>]) {
        let previous = mem::replace(&mut self.tallies.modules, modules.to_vec());
        for id in self.pool.worker_ids() {
            if let Some(worker) = self.pool.worker_mut(id) {
                worker.uploads.follow(modules, &previous);
            }
            self.review_uploads(id);
        }
    }

    /// A worker answered an [`Action::Upload`] with these bytes. There are none if the stream broke.
    pub fn handle_upload_reply(&mut self, now: Duration, worker: WorkerId, reply: &[u8]) {
        if let Some(state) = self.pool.worker_mut(worker) {
            state.uploads.on_reply(UploadReply::decode(reply).ok());
            self.review_uploads(worker);
        }
        self.catch_up(now);
    }

    /// Notes that a worker may be ready for the next step of an upload.
    pub(super) fn review_uploads(&mut self, id: WorkerId) {
        if let Some(worker) = self.pool.worker_mut(id)
            && worker.offers(JobKind::MODULE)
            && !self.tallies.modules.is_empty()
        {
            self.uploading.insert((worker.is_on_probation, id));
            self.modules_due_at = Some(Duration::ZERO);
        }
    }

    /// Serves the workers in the order in which they joined, and guests on probation last. So when
    /// egress is short a few can soon start work, and not all of them late.
    pub(super) fn upload(&mut self, now: Duration) {
        while let Some(&(_, id)) = self.uploading.first()
            && self.egress.has_room(now, Traffic::Upload)
        {
            let worker = self.pool.worker_mut(id).filter(|worker| worker.is_ready());
            match worker.and_then(|worker| worker.uploads.next_request(&self.tallies.modules)) {
                Some(request) => {
                    self.egress.charge(now, request.len());
                    self.totals.bytes_sent += request.len() as u64;
                    self.actions.push_back(Action::Upload(id, request));
                }
                None => _ = self.uploading.pop_first(),
            }
        }
    }
}
