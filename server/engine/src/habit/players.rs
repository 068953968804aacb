//! The players who have made a move, and the lists of those who need something done.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::learner::Learner;

/// An id in a list counts only while its learner says that it is listed, so that a despawn need
/// not search the lists.
#[derive(Debug, Default)]
pub(super) struct Players {
    pub(super) learners: FxHashMap<u64, Box<Learner>>,
    /// Those with batches for a job, the longest waiting first.
    pub(super) queue: VecDeque<u64>,
    /// Those whose guess may have changed in this tick.
    pub(super) dirty: Vec<u64>,
}

impl Players {
    /// Lists a player whose moves or counts have changed.
    pub(super) fn mark_dirty(&mut self, id: u64) {
        let Some(learner) = self.learners.get_mut(&id) else { return };
        if !std::mem::replace(&mut learner.is_dirty, true) {
            self.dirty.push(id);
        }
        self.queue_if_due(id);
    }

    pub(super) fn queue_if_due(&mut self, id: u64) {
        let Some(learner) = self.learners.get_mut(&id) else { return };
        if learner.journal.is_due() && !std::mem::replace(&mut learner.is_queued, true) {
            self.queue.push_back(id);
        }
        // While no job can go out nothing leaves the queue, and players still come and go.
        if self.queue.len() > 2 * self.learners.len() {
            self.weed_queue();
        }
    }

    /// Leaves one entry for each learner that is listed.
    #[cold]
    fn weed_queue(&mut self) {
        let Self { learners, queue, .. } = self;
        queue.retain(|id| learners.get_mut(id).is_some_and(|it| std::mem::take(&mut it.is_queued)));
        for id in queue {
            learners.entry(*id).and_modify(|learner| learner.is_queued = true);
        }
    }
}
