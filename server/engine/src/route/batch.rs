//! Requests that share a job, from the first that joins it to the last that is answered.

use std::collections::VecDeque;

use npcgrid_protocol::route::MAX_STARTS;
use npcgrid_protocol::{Cell, JobId, Origin, Priority, Rect};
use rustc_hash::FxHashMap;

use super::body::Body;
use super::budget::Budget;
use super::edits::{Edits, Stamp};
use super::reply::Reply;
use super::request::RequestId;
use crate::jobs::Pool;
use crate::terrain::Terrain;

/// The most jobs that have been posted and not yet wholly answered.
const MAX_FLIGHTS: usize = 1024;
/// The most batches of one priority that wait to be posted. Further requests wait unbatched.
const MAX_WAITING: usize = 1024;

const REPLY_WORK: u32 = 3000;
const ROW_WORK: u32 = 25;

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

    fn index(self) -> usize {
        2 * usize::from(self.is_itinerary) + self.priority as usize
    }
}

/// What a job is to find.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Target {
    /// Routes to the agents' goal.
    #[default]
    Goal,
    /// Routes to a stop of their itineraries.
    Stop,
    /// Itineraries, over the districts round the goal.
    Survey,
    /// Itineraries, over the districts round the starts.
    Horizon,
}

impl Target {
    pub fn is_itinerary(self) -> bool {
        matches!(self, Self::Survey | Self::Horizon)
    }
}

/// All of a job but its starts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Question {
    pub body: Body,
    pub target: Target,
    /// The anchor at which the ways end.
    pub goal: Cell,
    pub window: Rect,
}

#[derive(Debug, Clone, Copy)]
pub struct Member {
    pub request: RequestId,
    pub start: Cell,
    /// The player that it is after.
    pub player: Option<u64>,
    /// The job that named the stop that it makes for, or [`NO_JOB`](super::NO_JOB).
    pub itinerary: JobId,
    /// Whether that job has since been revoked.
    pub is_misled: bool,
}

#[derive(Debug, Default)]
pub struct Batch {
    pub question: Question,
    pub priority: Priority,
    pub members: Vec<Member>,
    pub job: JobId,
    pub reply: Reply,
    /// When its first member was placed on the terrain.
    pub asked: Stamp,
    /// Its routes are known to cross no wall built before this.
    checked: Stamp,
    was_swept: bool,
    answered: usize,
}

impl Batch {
    pub fn read(&mut self, advice: &[u8], origin: Origin) {
        self.reply.read(advice, origin, self.members.len(), self.question.window);
    }

    /// Sweeps its routes over the present terrain, wherever that has changed.
    fn recheck(&mut self, terrain: &Terrain, edits: &Edits, budget: &mut Budget) {
        let Some(change) = self.unchecked_change(edits) else { return };
        let body = self.question.body;
        budget.spend(REPLY_WORK);
        if let Some(floor) = terrain.layer(body.layer) {
            // Only absurd advice needs more than this, and the rest of it then counts as cut.
            let mut allowance = Budget::for_step();
            self.reply.mark_cuts(body, change, |ends, rows| {
                allowance.spend(ROW_WORK * rows);
                budget.spend(ROW_WORK * rows);
                !allowance.is_spent() && body.sweeps_clear(floor, ends, change)
            });
        }
        (self.checked, self.was_swept) = (edits.stamp(), true);
    }

    /// Whether it must wait for a sweep before its members are answered. It waits only once, or a
    /// game that edits without pause could hold it for ever: later edits cut all ways near them.
    fn must_wait(&mut self, edits: &Edits) -> bool {
        let Some(change) = self.unchecked_change(edits) else { return false };
        if self.was_swept {
            self.reply.mark_cuts(self.question.body, change, |_, _| false);
            self.checked = edits.stamp();
        }
        !self.was_swept
    }

    /// Whether an edit may have let out those whom the advice found walled in.
    pub fn may_have_opened(&self, edits: &Edits) -> bool {
        // An edit moves the anchor of a large body by up to its size, which then overhangs as much.
        let Body { layer, size } = self.question.body;
        let walls = self.reply.enclosure().map(|pocket| pocket.grown(2 * i32::from(size)));
        walls.is_some_and(|walls| edits.since(self.asked, layer, walls).is_some())
    }

    /// Itineraries need no check, since each of their legs is planned afresh.
    fn unchecked_change(&mut self, edits: &Edits) -> Option<Rect> {
        let Question { body, target, window, .. } = self.question;
        let change = edits.since(self.checked, body.layer, window.grown(body.overhang()));
        if change.is_none() || target.is_itinerary() {
            self.checked = edits.stamp();
            return None;
        }
        change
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
        let Batch { mut members, mut reply, .. } = std::mem::take(&mut self.pool[index]);
        members.clear();
        members.reserve(MAX_STARTS);
        members.push(member);
        reply.clear();
        let (asked, checked) = (now, now);
        self.pool[index] =
            Batch { question, priority, members, reply, asked, checked, ..Batch::default() };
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
            self.pool.release(index);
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
                self.pool.release(index);
            } else if batch.must_wait(edits) {
                self.doubtful.extend(self.landed.pop_front());
            } else {
                batch.answered += 1;
                return Some((&self.pool[index], self.pool[index].answered - 1));
            }
        }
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
