//! The last resort among walls, when no route is to be had: keep one hand on the wall until the
//! goal is nearer than where the wall was met.

use npcgrid_protocol::Vec2;

use super::walls::Walls;

/// Longer steps could pass a door without noticing it.
const MAX_STEP_METRES: f32 = 0.35;
/// How much nearer the goal must be before the wall is left.
const GAIN_METRES: f32 = 0.5;

#[derive(Debug, Clone, Copy)]
pub(super) struct Detour {
    /// A unit vector along an axis.
    heading: Vec2,
    /// Which way the wall lies from the heading: 1 or -1.
    hand: f32,
    met_at_metres: f32,
    /// Turns in a row towards the wall. After four there is no wall.
    turns: u8,
}

impl Detour {
    /// Starts along the wall that stops a body with its goal at `goal`.
    pub(super) fn begin(walls: &Walls, goal: Vec2, hand: f32) -> Self {
        let (x, y) = (Vec2::new(goal.x.signum(), 0.0), Vec2::new(0.0, goal.y.signum()));
        let (most, least) = if goal.x.abs() > goal.y.abs() { (x, y) } else { (y, x) };
        let wall = if walls.is_clear(most * MAX_STEP_METRES) { least } else { most };
        Self { heading: wall.perpendicular() * -hand, hand, met_at_metres: goal.length(), turns: 0 }
    }

    /// The next step, of at most `stride`, or none when the detour is over.
    pub(super) fn step(&mut self, walls: &Walls, goal: Vec2, stride: f32) -> Option<Vec2> {
        let is_nearer = goal.length() < self.met_at_metres - GAIN_METRES;
        if self.turns >= 4 || (is_nearer && walls.is_clear(goal.at_most(1.0))) {
            return None;
        }
        let stride = stride.min(MAX_STEP_METRES);
        let wall = self.heading.perpendicular() * self.hand;
        let ways = [wall, self.heading, -wall, -self.heading];
        let choice = ways.iter().position(|&way| walls.is_clear(way * stride))?;
        self.turns = if choice == 0 { self.turns + 1 } else { 0 };
        self.heading = ways[choice];
        Some(self.heading * stride)
    }
}
