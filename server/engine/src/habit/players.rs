//! The players who have made a move, and the lists of those who need something done.

use std::collections::VecDeque;
use std::mem::{replace, take};

use super::journal::Journal;
use super::learner::Learner;
use crate::slot::Slot;

/// A slot in a list counts only while its learner says that it is listed, so that a despawn need
/// not search the lists.
#[derive(Debug, Default)]
pub(super) struct Players {
    /// By slot, as far as the last that has had one.
    learners: Vec<Option<Box<Learner>>>,
    count: usize,
    /// Those with batches for a job, the longest waiting first.
    pub(super) queue: VecDeque<Slot>,
    /// Those whose guess may have changed in this tick.
    dirty: Vec<Slot>,
}

impl Players {
    #[inline]
    pub(super) fn get(&self, player: Slot) -> Option<&Learner> {
        self.learners.get(player.0 as usize)?.as_deref()
    }

    #[inline]
    pub(super) fn get_mut(&mut self, player: Slot) -> Option<&mut Learner> {
        self.learners.get_mut(player.0 as usize)?.as_deref_mut()
    }

    pub(super) fn journal(&mut self, player: Slot) -> Option<&mut Journal> {
        self.get_mut(player)?.journal.as_deref_mut()
    }

    #[inline]
    pub(super) fn get_or_insert(
        &mut self,
        player: Slot,
        new: impl FnOnce() -> Learner,
    ) -> &mut Learner {
        let at = player.0 as usize;
        self.learners.resize_with(self.learners.len().max(at + 1), || None);
        self.learners[at].get_or_insert_with(|| {
            self.count += 1;
            Box::new(new())
        })
    }

    pub(super) fn remove(&mut self, player: Slot) {
        let removed = self.learners.get_mut(player.0 as usize).and_then(Option::take);
        self.count -= usize::from(removed.is_some());
    }

    /// Lists a player whose moves or counts have changed.
    #[inline]
    pub(super) fn mark_dirty(&mut self, player: Slot) {
        if self.get_mut(player).is_some_and(|it| !replace(&mut it.is_dirty, true)) {
            self.dirty.push(player);
        }
        self.queue_if_due(player);
    }

    pub(super) fn take_dirty(&mut self, mut visit: impl FnMut(Slot, &mut Learner)) {
        for player in self.dirty.drain(..) {
            if let Some(learner) = &mut self.learners[player.0 as usize]
                && take(&mut learner.is_dirty)
            {
                visit(player, learner);
            }
        }
    }

    #[inline]
    pub(super) fn queue_if_due(&mut self, player: Slot) {
        if self.journal(player).is_some_and(|it| it.is_due() && !replace(&mut it.is_queued, true)) {
            self.queue.push_back(player);
            // While no job can go out nothing leaves the queue, and players still come and go.
            if self.queue.len() > 2 * self.count {
                self.weed_queue();
            }
        }
    }

    /// Leaves one entry for each journal that is listed.
    #[cold]
    fn weed_queue(&mut self) {
        let mut queue = take(&mut self.queue);
        queue.retain(|&player| self.journal(player).is_some_and(|it| take(&mut it.is_queued)));
        for &player in &queue {
            self.journal(player).into_iter().for_each(|journal| journal.is_queued = true);
        }
        self.queue = queue;
    }
}
