//! Turns requests for routes into batched jobs, and their advice into routes.
//!
//! A body of `size` x `size` cells is placed by its *anchor*, the least cell of its square. With the
//! walls thickened to match, every search is for a body of one cell.
//!
//! A request is first asked as a route job over the tiles round its goal. If that cannot decide it,
//! an itinerary job names stops on the way, and route jobs then give one leg at a time.

mod batch;
mod body;
mod budget;
mod clearance;
mod edits;
mod glimpse;
mod itinerary;
mod reply;
mod request;
mod step;
#[cfg(test)]
pub(crate) mod tests;
mod window;

use std::collections::VecDeque;

use npcgrid_protocol::{Cell, JobId, Origin, Priority, Rect};

use self::batch::{Batches, Member, Question, Target};
pub(crate) use self::budget::Budget;
use self::clearance::ClearanceCache;
use self::edits::Edits;
use self::glimpse::GlimpseWriter;
use self::itinerary::Itineraries;
use self::request::{RequestId, Requests, Stage, Trip};
use self::step::{Decision, Step};
use crate::ground::Filter;
use crate::intent::Intents;
use crate::jobs::{JobEnd, Outbox};
use crate::position::{Layer, Position};
use crate::rules::Kind;
use crate::system::System;
use crate::terrain::{Floor, Footprint, Hop, Terrain};
use crate::world::{Event, World};

/// The most cells along the side of a body.
pub const MAX_BODY_SIZE: u8 = 16;
/// The job of an answer that needed none. No real job has this id.
pub const NO_JOB: JobId = JobId(0);

const ADMISSION_WORK: u32 = 150;

/// Asks the way for one agent.
#[derive(Debug, Clone, Copy)]
pub struct RouteRequest<'a> {
    /// A small dense index, which may be reused after [`Router::forget`].
    pub agent: u32,
    /// It tells which links may be taken.
    pub kind: Kind,
    /// What the grounds are to it.
    pub filter: Filter<'a>,
    /// Its shape.
    pub footprint: Footprint,
    /// The centre of the body.
    pub start: Position,
    /// Where it is going.
    pub goal: Position,
    /// How urgent its jobs are.
    pub priority: Priority,
    /// The game's id of the player who is the goal, if one is.
    pub player: Option<u64>,
}

/// The one answer to a request.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Answer<'a> {
    /// Who asked.
    pub agent: u32,
    /// The job that decided it, or [`NO_JOB`].
    pub job: JobId,
    /// The job whose itinerary it is a leg of, or [`NO_JOB`].
    pub itinerary: JobId,
    /// What was decided.
    pub plan: Plan<'a>,
}

/// What came of a request.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Plan<'a> {
    /// A way to walk.
    Route {
        /// Who found it.
        origin: Origin,
        /// For the centre of the body, from beside the start. There is at least one.
        waypoints: &'a [Position],
        /// The links among them, in order.
        crossings: &'a [Crossing],
        /// Whether it ends by the goal. If not, ask again within 64 m of its end.
        complete: bool,
    },
    /// There is no way, until the terrain changes.
    Unreachable {
        /// Who found that out.
        origin: Origin,
    },
    /// Nothing was learnt. Asking again may help.
    Failed,
}

/// A link on a route.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Crossing {
    /// The index of the waypoint by its start. The next waypoint is by its end.
    pub waypoint: usize,
    /// The link.
    pub hop: Hop,
}

/// An answer that needed no job.
#[derive(Debug, Clone, Copy)]
enum Immediate {
    Straight([Position; 2]),
    NoRoom,
}

/// Plans routes for all agents. Every request gets one answer, unless replaced or forgotten.
#[derive(Debug, Default)]
pub struct Router {
    requests: Requests,
    itineraries: Itineraries,
    batches: Batches,
    immediate: VecDeque<(RequestId, Immediate)>,
    clearance: ClearanceCache,
    edits: Edits,
    writer: GlimpseWriter,
    waypoints: Vec<Position>,
}

impl System for Router {
    fn on_event(&mut self, _: &World, event: Event) {
        match event {
            Event::Despawning(slot) => self.forget(slot.0),
            _ => self.level_changed(event),
        }
    }

    fn post_jobs(&mut self, world: &World, _: &mut Intents, outbox: &mut Outbox) {
        self.dispatch(&world.terrain, outbox);
    }

    fn finish_job(&mut self, _: &World, _: &mut Intents, end: JobEnd) {
        self.finish(end);
    }

    /// Routes that have been given out are for their takers to drop.
    fn revoke(&mut self, is_revoked: &dyn Fn(JobId) -> bool) {
        self.batches.revoke(is_revoked);
        self.itineraries.revoke(is_revoked);
    }
}

impl Router {
    /// A router with no requests.
    pub fn new() -> Self {
        Self::default()
    }

    /// The same for requests whose starts may be where players stand.
    pub(crate) fn with_private_starts() -> Self {
        Self { writer: GlimpseWriter::with_private_starts(), ..Self::default() }
    }

    /// Takes note of an event, if it is about the terrain.
    pub(crate) fn level_changed(&mut self, event: Event) {
        if let Event::TerrainEdited { layer, cells } = event {
            self.terrain_changed(layer, cells.min, cells.max);
        }
    }

    /// Asks for a route, in place of any that the agent has asked for before.
    pub fn request(&mut self, request: RouteRequest) {
        self.requests.begin(request);
    }

    /// Drops an agent's request and all that is kept for it.
    pub fn forget(&mut self, agent: u32) {
        self.requests.end(agent);
        self.itineraries.forget(agent);
    }

    /// Must be told of every change to the terrain: for a new or cleared layer, of
    /// [`Rect::EVERYWHERE`].
    pub fn terrain_changed(&mut self, layer: Layer, min: Cell, max: Cell) {
        self.clearance.invalidate(layer, Rect { min, max });
        self.edits.record(layer, Rect { min, max });
        for (request, _) in self.immediate.drain(..) {
            self.requests.requeue(request);
        }
    }

    /// Posts a tick's share of the jobs.
    pub fn dispatch(&mut self, terrain: &Terrain, outbox: &mut Outbox) {
        self.batches.recheck(terrain, &self.edits);
        self.admit_requests(terrain);
        self.post_batches(terrain, outbox);
    }

    /// Takes in the end of one of its jobs.
    pub fn finish(&mut self, end: JobEnd) {
        let batch = self.batches.land(end.key_index);
        if let Some((advice, origin)) = end.advice {
            batch.read(advice, origin);
        }
    }

    /// The next answer. Call it until there is none, every tick: journeys of several jobs move on
    /// to their next job here.
    pub fn poll(&mut self, _: &Terrain) -> Option<Answer<'_>> {
        let (agent, [job, itinerary], decision) =
            self.next_immediate().or_else(|| self.next_advised())?;
        self.requests.end(agent);
        let plan = match decision {
            Decision::Route { origin, complete } => {
                Plan::Route { origin, waypoints: &self.waypoints, crossings: &[], complete }
            }
            Decision::Unreachable { origin } => Plan::Unreachable { origin },
            Decision::Failed => Plan::Failed,
        };
        Some(Answer { agent, job, itinerary, plan })
    }

    fn admit_requests(&mut self, terrain: &Terrain) {
        let mut budget = Budget::for_step();
        for priority in [Priority::Watched, Priority::Background] {
            while !budget.is_spent()
                && self.batches.has_room(priority)
                && let Some((request, trip)) = self.requests.next_waiting(priority)
            {
                budget.spend(ADMISSION_WORK);
                let Some(floor) = terrain.layer(trip.body.layer) else {
                    let ends = [trip.start, trip.goal].map(|end| trip.body.centred_on(end));
                    let ends = ends.map(|anchor| trip.body.centre(anchor));
                    self.immediate.push_back((request, Immediate::Straight(ends)));
                    continue;
                };
                let Some([start, goal]) =
                    trip.body.anchors(floor, trip.start, trip.goal, &mut budget)
                else {
                    self.immediate.push_back((request, Immediate::NoRoom));
                    continue;
                };
                let (question, itinerary) = self.question(request, &trip, floor, start, goal);
                let member =
                    Member { request, start, player: trip.player, itinerary, is_misled: false };
                self.batches.join(question, priority, member, self.edits.stamp());
            }
        }
    }

    /// What to ask next for an agent, given the anchors of its start and its goal. With it comes
    /// the job of any itinerary that the question follows.
    fn question(
        &mut self,
        request: RequestId,
        trip: &Trip,
        floor: &Floor,
        start: Cell,
        goal: Cell,
    ) -> (Question, JobId) {
        let body = trip.body;
        let ask = |target, goal, window| (Question { body, target, goal, window }, NO_JOB);
        match trip.stage {
            Stage::Route => {
                let stop =
                    self.itineraries.aim(request.agent, body, [start, goal], floor, &self.edits);
                let (target, (end, itinerary)) =
                    stop.map_or((Target::Goal, (goal, NO_JOB)), |stop| (Target::Stop, stop));
                let tiles = window::tiles_round(floor, end);
                if tiles.contains(start) && tiles.contains(end) {
                    (Question { body, target, goal: end, window: tiles }, itinerary)
                } else {
                    ask(Target::Survey, goal, window::districts_round(floor, goal))
                }
            }
            Stage::Survey => ask(Target::Survey, goal, window::districts_round(floor, goal)),
            Stage::Horizon => ask(Target::Horizon, goal, window::districts_round(floor, start)),
        }
    }

    /// Itineraries have a budget of their own, since summarising a large map takes many ticks.
    fn post_batches(&mut self, terrain: &Terrain, outbox: &mut Outbox) {
        for lanes in batch::LANES {
            let mut budget = Budget::for_step();
            for lane in lanes {
                while !budget.is_spent()
                    && let Some((batch, key_index)) = self.batches.next_to_post(lane)
                {
                    batch.members.retain(|member| self.requests.is_current(member.request));
                    let Question { body, target, goal, window } = batch.question;
                    // An edit since the batch began may have made the floor too large for its window.
                    let floor = terrain.layer(body.layer).filter(|floor| {
                        target.is_itinerary() || window::tiles_round(floor, goal) == window
                    });
                    let Some(floor) = floor.filter(|_| !batch.members.is_empty()) else {
                        batch
                            .members
                            .iter()
                            .for_each(|member| self.requests.requeue(member.request));
                        self.batches.discard(lane);
                        continue;
                    };
                    let map = self.clearance.map(body, floor, &mut budget);
                    match self.writer.post(batch, key_index, map, outbox) {
                        Some(job) => self.batches.launch(lane, job),
                        None => break,
                    }
                }
            }
        }
    }

    fn next_immediate(&mut self) -> Option<(u32, [JobId; 2], Decision)> {
        let mut answers = std::iter::from_fn(|| self.immediate.pop_front());
        let (request, immediate) =
            answers.find(|&(request, _)| self.requests.is_current(request))?;
        let decision = match immediate {
            Immediate::Straight(ends) => {
                self.waypoints.clear();
                self.waypoints.extend(ends);
                Decision::Route { origin: Origin::Local, complete: true }
            }
            Immediate::NoRoom => Decision::Unreachable { origin: Origin::Local },
        };
        Some((request.agent, [NO_JOB; 2], decision))
    }

    fn next_advised(&mut self) -> Option<(u32, [JobId; 2], Decision)> {
        let Self { batches, requests, itineraries, edits, waypoints, .. } = self;
        loop {
            let (batch, index) = batches.next_landed(edits)?;
            let Member { request, itinerary, .. } = batch.members[index];
            if !requests.is_current(request) {
                continue;
            }
            let decision = match step::advance(batch, index, itineraries, edits, waypoints) {
                Step::Answer(decision) => decision,
                Step::Ask(stage) if requests.retry(request, stage) => continue,
                Step::Ask(_) => Decision::Failed,
            };
            return Some((request.agent, [batch.job, itinerary], decision));
        }
    }
}
