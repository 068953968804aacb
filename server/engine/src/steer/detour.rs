//! The last resort among walls, when no route is to be had: keep one hand on the wall until the
//! goal is nearer than where the wall was met.
//!
//! The hand is that of a scout with no body, which the NPC follows. Other bodies can then push the
//! NPC off the wall without making it lose its way.

use npcgrid_protocol::Vec2;

use crate::position::Position;
use crate::terrain::Walls;

/// Longer steps could pass a door without noticing it.
const MAX_STEP_METRES: f32 = 0.35;
/// How much nearer the goal must be before the wall is left.
const GAIN_METRES: f32 = 0.5;
/// The scout waits for an NPC that is this far behind, and is given up by one twice as far.
const LEAD_METRES: f32 = 3.0;

#[derive(Debug, Clone, Copy)]
pub(super) struct Detour {
    scout: Position,
    /// A unit vector along an axis.
    heading: Vec2,
    /// Which way the wall lies from the heading: 1 or -1.
    hand: f32,
    met_at_metres: f32,
    /// Turns in a row towards the wall. After four there is no wall.
    turns: u8,
}

impl Detour {
    /// Starts along the wall that stops a body at `position`, with its goal at the offset `goal`.
    pub(super) fn begin(walls: &Walls, position: Position, goal: Vec2, hand: f32) -> Self {
        let (x, y) = (Vec2::new(goal.x.signum(), 0.0), Vec2::new(0.0, goal.y.signum()));
        let (most, least) = if goal.x.abs() > goal.y.abs() { (x, y) } else { (y, x) };
        let wall = if walls.is_clear(most * MAX_STEP_METRES) { least } else { most };
        let heading = wall.perpendicular() * -hand;
        Self { scout: position, heading, hand, met_at_metres: goal.length(), turns: 0 }
    }

    /// The next step, of at most `stride`, or none when the detour is over.
    pub(super) fn step(
        &mut self,
        walls: &Walls,
        position: Position,
        goal: Vec2,
        stride: f32,
    ) -> Option<Vec2> {
        let is_nearer = goal.length() < self.met_at_metres - GAIN_METRES;
        let lag = position.to(self.scout).length();
        if lag > 2.0 * LEAD_METRES || (is_nearer && walls.is_clear(goal.at_most(1.0))) {
            return None;
        }
        if lag < LEAD_METRES {
            let next = self.advanced(walls, stride.min(MAX_STEP_METRES))?;
            // It does not go round a corner that the NPC could not follow it round in a line.
            if lag < 0.01 || walls.is_clear(position.to(next.scout)) {
                *self = next;
            }
        }
        let to_scout = position.to(self.scout);
        Some(walls.slide(to_scout.at_most(stride), Some(to_scout), self.hand))
    }

    /// The scout one step on, unless it has lost the wall.
    fn advanced(self, walls: &Walls, stride: f32) -> Option<Self> {
        let wall = self.heading.perpendicular() * self.hand;
        let ways = [wall, self.heading, -wall, -self.heading];
        let choice = ways.iter().position(|&way| walls.is_clear_from(self.scout, way * stride))?;
        let (heading, turns) = (ways[choice], if choice == 0 { self.turns + 1 } else { 0 });
        (turns < 4).then(|| Self {
            scout: self.scout.moved(heading * stride),
            heading,
            turns,
            ..self
        })
    }
}
