//! The queues through which batches pass.

use std::collections::VecDeque;

use npcgrid_protocol::route::MAX_STARTS;
use npcgrid_protocol::{JobId, Priority};
use rustc_hash::FxHashMap;

use super::batch::Batch;
use super::budget::Budget;
use super::edits::{Edits, Stamp};
use super::question::{Member, Question, Target};
use crate::jobs::Pool;
use crate::terrain::Terrain;

/// The most jobs that have been posted and not yet wholly answered.
const MAX_FLIGHTS: usize = 1024;
/// The most batches of one priority that wait to be posted. Further requests wait unbatched.
const MAX_WAITING: usize = 1024;

/// A queue of batches that wait to be posted.
#[derive(Debug, Clone, Copy)]
pub struct Lane {
    is_itinerary: bool,
    priority: Priority,
}

/// The lanes of routes, then those of itineraries, the more urgent first.
pub const LANES: [[Lane; 2]; 2] = [Lane::both(false), Lane::both(true)];

impl Lane {
    const fn both(is_itinerary: bool) -> [Self; 2] {
        let watched = Self { is_itinerary, priority: Priority::Watched };
        [watched, Self { priority: Priority::Background, ..watched }]
    }

    pub fn index(self) -> usize {
        2 * usize::from(self.is_itinerary) + self.priority as usize
    }
}

/// Every batch is in flight or in one queue, by its index in the pool, which is its job's ticket.
#[derive(Debug, Default)]
pub struct Batches {
    pool: Pool<Batch>,
    waiting: [VecDeque<usize>; 4],
    /// The newest waiting batch for each question.
    open: FxHashMap<Question, usize>,
    flying: usize,
    landed: VecDeque<usize>,
    /// Landed, but held back until their routes have been checked against an edit.
    doubtful: VecDeque<usize>,
}

impl Batches {
    pub fn has_room(&self, priority: Priority) -> bool {
        let waiting = |is_itinerary| self.waiting[Lane { is_itinerary, priority }.index()].len();
        waiting(false) + waiting(true) < MAX_WAITING
    }

    pub fn join(&mut self, question: Question, priority: Priority, member: Member, now: Stamp) {
        if let Some(batch) = self.open.get(&question).map(|&index| &mut self.pool[index])
            && batch.priority >= priority
            && batch.members.len() < MAX_STARTS
        {
            return batch.members.push(member);
        }
        let index = self.pool.take();
        self.pool[index].reset(question, priority, now);
        self.pool[index].members.push(member);
        let lane = Lane { is_itinerary: question.target.is_itinerary(), priority };
        self.waiting[lane.index()].push_back(index);
        self.open.insert(question, index);
    }

    /// The head of a lane and its ticket, if another job may be posted.
    pub fn next_to_post(&mut self, lane: Lane) -> Option<(&mut Batch, usize)> {
        let flights = self.flying + self.landed.len() + self.doubtful.len();
        let &index = self.waiting[lane.index()].front().filter(|_| flights < MAX_FLIGHTS)?;
        Some((&mut self.pool[index], index))
    }

    /// Notes that the head of a lane has been posted.
    pub fn launch(&mut self, lane: Lane, job: JobId) {
        if let Some(index) = self.close(lane) {
            self.pool[index].job = job;
            self.flying += 1;
        }
    }

    /// Drops the head of a lane.
    pub fn discard(&mut self, lane: Lane) {
        if let Some(index) = self.close(lane) {
            self.release(index);
        }
    }

    /// Ends the flight of a job. Its members fail unless the batch is then given advice.
    pub fn land(&mut self, key_index: usize) -> &mut Batch {
        self.flying -= 1;
        self.landed.push_back(key_index);
        &mut self.pool[key_index]
    }

    /// Takes the advice from the landed batches of revoked jobs, so that their members fail, and
    /// marks the members whose stops came from such jobs.
    pub fn revoke(&mut self, is_revoked: impl Fn(JobId) -> bool) {
        let legs = self.pool.iter_mut().filter(|batch| batch.question.target == Target::Stop);
        for member in legs.flat_map(|batch| &mut batch.members) {
            member.is_misled |= is_revoked(member.itinerary);
        }
        for &index in self.landed.iter().chain(&self.doubtful) {
            if is_revoked(self.pool[index].job) {
                self.pool[index].reply.clear();
            }
        }
    }

    /// Checks the landed batches against the edits that they have missed, the oldest first.
    pub fn recheck(&mut self, terrain: &Terrain, edits: &Edits) {
        self.doubtful.drain(..).rev().for_each(|index| self.landed.push_front(index));
        let mut budget = Budget::for_step();
        for &index in &self.landed {
            if budget.is_spent() {
                break;
            }
            self.pool[index].recheck(terrain, edits, &mut budget);
        }
    }

    /// The next member whose job has ended, as its batch and its index there.
    pub fn next_landed(&mut self, edits: &Edits) -> Option<(&Batch, usize)> {
        loop {
            let &index = self.landed.front()?;
            let batch = &mut self.pool[index];
            if batch.answered == batch.members.len() {
                self.landed.pop_front();
                self.release(index);
            } else if batch.must_wait(edits) {
                self.doubtful.extend(self.landed.pop_front());
            } else {
                batch.answered += 1;
                return Some((&self.pool[index], self.pool[index].answered - 1));
            }
        }
    }

    fn release(&mut self, index: usize) {
        self.pool[index].links = None;
        self.pool.release(index);
    }

    fn close(&mut self, lane: Lane) -> Option<usize> {
        let index = self.waiting[lane.index()].pop_front()?;
        let question = &self.pool[index].question;
        if self.open.get(question) == Some(&index) {
            self.open.remove(question);
        }
        Some(index)
    }
}
