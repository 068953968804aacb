//! Walking a route: which point to head for, from wherever the crowd and the field have pushed.

use npcgrid_protocol::{Rect, Vec2};

use crate::position::Position;
use crate::terrain::Walls;

/// A long leg is checked this far ahead; the rest is checked as it comes nearer.
const CHECKED_METRES: f32 = 32.0;
/// A corner is cut only if the whole of the shorter way can be checked.
const MAX_SHORTCUT_METRES: f32 = 128.0;
/// How many waypoints of a new route the NPC may already have passed.
const MAX_PASSED: usize = 12;

/// Waypoints, and how far along them an NPC is. A worker's route is never trusted: each stretch
/// is checked against the present terrain before it is walked.
#[derive(Debug, Default)]
pub(super) struct Path {
    waypoints: Vec<Position>,
    next: usize,
    /// Where to head for now: the next waypoint, or a way back to the leg that leads to it.
    pub(super) aim: Position,
}

impl Path {
    /// With room for a short one, so that losing sight of a goal never allocates.
    pub(super) fn new() -> Self {
        Self { waypoints: Vec::with_capacity(4), ..Self::default() }
    }

    /// Takes on `waypoints`, which began where the NPC was when it asked. Returns whether it can
    /// get onto them from `position`.
    pub(super) fn join(
        &mut self,
        waypoints: &[Position],
        walls: &Walls,
        position: Position,
    ) -> bool {
        self.waypoints.clear();
        self.waypoints.extend(waypoints);
        let can_reach = |offset: Vec2| offset.length() < CHECKED_METRES && walls.is_clear(offset);
        let joinable = (0..waypoints.len().min(MAX_PASSED)).rfind(|&next| {
            can_reach(position.to(waypoints[next])) || can_reach(self.foot(next, position).0)
        });
        joinable.is_some_and(|next| {
            self.next = next;
            self.take_aim(walls, position)
        })
    }

    /// Chooses the aim afresh, and returns whether there is one.
    pub(super) fn take_aim(&mut self, walls: &Walls, position: Position) -> bool {
        let is_clear = |offset: Vec2| walls.is_clear(offset.at_most(CHECKED_METRES));
        while let Some(&after) = self.waypoints.get(self.next + 1) {
            let (to_next, onward) = (position.to(self.waypoints[self.next]), position.to(after));
            let can_skip = match onward.length() < MAX_SHORTCUT_METRES {
                true => walls.is_clear(onward),
                false => to_next.length() < 1.0 && is_clear(onward),
            };
            if !can_skip && to_next.length() > 0.05 {
                break;
            }
            self.next += 1;
        }

        let next = self.waypoints[self.next];
        if is_clear(position.to(next)) {
            self.aim = next;
            return true;
        }
        let (foot, along) = self.foot(self.next, position);
        if !walls.is_clear_from(position.moved(foot), along.at_most(CHECKED_METRES)) {
            return false;
        }
        let back = position.to(self.waypoints[self.next.saturating_sub(1)]);
        let ways = [foot + along.at_most(3.0), foot + along.at_most(0.75), foot, back];
        let way = ways.into_iter().find(|&way| way.length() > 0.05 && is_clear(way));
        way.inspect(|&way| self.aim = position.moved(way)).is_some()
    }

    /// The offset to the nearest point of the leg that ends at waypoint `end`, and from that point
    /// to the end.
    fn foot(&self, end: usize, position: Position) -> (Vec2, Vec2) {
        let (start, end) = (self.waypoints[end.saturating_sub(1)], self.waypoints[end]);
        let (leg, to_end) = (start.to(end), position.to(end));
        let left = (to_end.dot(leg) / leg.length_squared().max(1e-6)).clamp(0.0, 1.0);
        (to_end - leg * left, leg * left)
    }

    /// The waypoints that are still to come.
    pub(super) fn rest(&self) -> &[Position] {
        &self.waypoints[self.next..]
    }

    /// Whether less than `metres` of the route is left.
    pub(super) fn ends_within(&self, position: Position, mut metres: f32) -> bool {
        let mut from = position;
        self.rest().iter().all(|&waypoint| {
            metres -= std::mem::replace(&mut from, waypoint).to(waypoint).length();
            metres > 0.0
        })
    }

    /// The legs still to come whose bounding boxes come within `margin` cells of `cells`.
    pub(super) fn legs_near(
        &self,
        cells: Rect,
        margin: i32,
    ) -> impl Iterator<Item = (Position, Position)> {
        let legs = self.waypoints[self.next.saturating_sub(1)..].windows(2);
        legs.map(|leg| (leg[0], leg[1])).filter(move |(start, end)| {
            let (start, end) = (start.cell(), end.cell());
            cells.meets(Rect::at(start).union(Rect::at(end)).grown(margin))
        })
    }
}
