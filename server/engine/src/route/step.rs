//! What each verdict leads to: an answer, or another job.

use npcgrid_protocol::Origin;
use npcgrid_protocol::route::Verdict;

use super::batch::{Batch, Member, Question, Target};
use super::edits::Edits;
use super::itinerary::Itineraries;
use super::request::{RequestId, Stage};
use crate::position::Position;

/// A plan whose waypoints, if it has any, are in the router's buffer.
#[derive(Debug, Clone, Copy)]
pub enum Decision {
    Route { origin: Origin, complete: bool },
    Unreachable { origin: Origin },
    Failed,
}

/// What follows a job, for one of its members.
pub enum Step {
    Answer(Decision),
    Ask(Stage),
}

/// Acts on the verdict for the member at `index`. A route is left in `waypoints`.
pub fn advance(
    batch: &Batch,
    index: usize,
    itineraries: &mut Itineraries,
    edits: &Edits,
    waypoints: &mut Vec<Position>,
) -> Step {
    let Question { body, target, goal, .. } = batch.question;
    let Member { request: RequestId { agent, .. }, start, is_misled, .. } = batch.members[index];
    if is_misled {
        return Step::Ask(Stage::Route);
    }
    let Some((verdict, origin)) = batch.reply.verdict(index) else {
        return Step::Answer(Decision::Failed);
    };
    match (verdict, target) {
        (Verdict::Found(first), Target::Goal | Target::Stop) => {
            let way = batch.reply.way(first);
            let end = way.clone().last().unwrap_or(start);
            if way.clone().next() != Some(start) || (end == start && end != goal) {
                return Step::Answer(Decision::Failed);
            } else if batch.reply.is_cut(first) {
                return Step::Ask(Stage::Route);
            }
            waypoints.clear();
            waypoints.extend(way.map(|anchor| body.centre(anchor)));
            let complete = end == goal && target == Target::Goal;
            itineraries.note_leg(agent, end);
            Step::Answer(Decision::Route { origin, complete })
        }
        (Verdict::Found(first), Target::Survey | Target::Horizon) => {
            itineraries.adopt(agent, batch, batch.reply.way(first));
            Step::Ask(Stage::Route)
        }
        (Verdict::Unreachable, Target::Goal | Target::Survey | Target::Horizon) => {
            itineraries.forget(agent);
            if batch.may_have_opened(edits) {
                Step::Ask(Stage::Route)
            } else {
                Step::Answer(Decision::Unreachable { origin })
            }
        }
        (Verdict::Unreachable, Target::Stop)
        | (Verdict::Undecided, Target::Goal | Target::Stop) => {
            itineraries.forget(agent);
            Step::Ask(Stage::Survey)
        }
        (Verdict::Undecided, Target::Survey) => Step::Ask(Stage::Horizon),
        (Verdict::Undecided, Target::Horizon) => Step::Answer(Decision::Failed),
    }
}
