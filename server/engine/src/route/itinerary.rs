//! The stops that lie ahead of each agent on a long journey.

use npcgrid_protocol::route::LEG_TILES;
use npcgrid_protocol::tile::TILE_SIDE;
use npcgrid_protocol::{Cell, JobId, Rect};
use rustc_hash::FxHashMap;

use super::batch::Batch;
use super::body::Body;
use super::edits::{Edits, Stamp};
use crate::terrain::Floor;

/// The most stops kept, which is enough to cross the planner's window. At the last, it plans again.
const MAX_STOPS: usize = 32;
/// How near to a stop an agent turns to the next, and how far a goal may drift, in cells. It is
/// the one tile that the advisor keeps in hand round each leg.
const SLACK: i32 = TILE_SIDE;

#[derive(Debug)]
struct Itinerary {
    body: Body,
    job: JobId,
    planned_goal: Cell,
    /// Where the goal was last seen, which is joined to where it was planned.
    goal: Cell,
    /// Until then, no edit had come near the goal.
    checked: Stamp,
    /// The goal itself is not among them.
    stops: [Cell; MAX_STOPS],
    stop_count: usize,
    passed: usize,
    /// Whether the agent has been given a leg all the way to the present stop.
    has_leg: bool,
}

#[derive(Debug, Default)]
pub struct Itineraries(FxHashMap<u32, Itinerary>);

impl Itineraries {
    /// Takes the stops that a batch's advice gives for one of its members.
    pub fn adopt(&mut self, agent: u32, batch: &Batch, way: impl Iterator<Item = Cell>) {
        let (body, goal) = (batch.question.body, batch.question.goal);
        let mut itinerary = Itinerary {
            body,
            job: batch.job,
            planned_goal: goal,
            goal,
            checked: batch.asked,
            stops: [goal; MAX_STOPS],
            stop_count: 0,
            passed: 0,
            has_leg: false,
        };
        for (place, stop) in itinerary.stops.iter_mut().zip(way.filter(|&stop| stop != goal)) {
            *place = stop;
            itinerary.stop_count += 1;
        }
        self.0.insert(agent, itinerary);
    }

    /// The stop to make for and the job that named it, unless the agent has none left that
    /// serves its present goal.
    pub fn aim(
        &mut self,
        agent: u32,
        body: Body,
        [start, goal]: [Cell; 2],
        floor: &Floor,
        edits: &Edits,
    ) -> Option<(Cell, JobId)> {
        let itinerary = self.0.get_mut(&agent)?;
        let job = itinerary.job;
        let stop =
            itinerary.follow_goal(body, goal, floor, edits).then(|| itinerary.next_stop(start));
        if stop.flatten().is_none() {
            self.forget(agent);
        }
        stop.flatten().map(|stop| (stop, job))
    }

    /// Notes where the route that an agent has been given ends.
    pub fn note_leg(&mut self, agent: u32, end: Cell) {
        if let Some(itinerary) = self.0.get_mut(&agent) {
            itinerary.has_leg |= itinerary.stop() == Some(end);
        }
    }

    pub fn forget(&mut self, agent: u32) {
        self.0.remove(&agent);
    }

    pub fn revoke(&mut self, is_revoked: impl Fn(JobId) -> bool) {
        self.0.retain(|_, itinerary| !is_revoked(itinerary.job));
    }
}

impl Itinerary {
    fn stop(&self) -> Option<Cell> {
        self.stops[..self.stop_count].get(self.passed).copied()
    }

    fn next_stop(&mut self, start: Cell) -> Option<Cell> {
        if self.has_leg && Rect::at(self.stop()?).grown(SLACK).contains(start) {
            (self.passed, self.has_leg) = (self.passed + 1, false);
        }
        self.stop()
    }

    /// Tells whether the stops still lead to `goal`. An edit on the way shows when its leg is
    /// planned, but one that walls in the goal should not wait for the last leg.
    ///
    /// An itinerary that has given no leg yet is always good for one, so that a game which edits
    /// without pause cannot hold an agent still.
    fn follow_goal(&mut self, body: Body, goal: Cell, floor: &Floor, edits: &Edits) -> bool {
        let is_fresh = self.passed == 0 && !self.has_leg;
        if !is_fresh {
            let surroundings = Rect::at(goal).grown(LEG_TILES * TILE_SIDE);
            let checked = std::mem::replace(&mut self.checked, edits.stamp());
            if edits.since(checked, body.layer, surroundings).is_some() {
                return false;
            }
        }
        let last = std::mem::replace(&mut self.goal, goal);
        body == self.body
            && Rect::at(self.planned_goal).grown(SLACK).contains(goal)
            && (last == goal || body.sweeps_clear(floor, [last, goal], Rect::EVERYWHERE))
    }
}
