//! The open spaces over a tile and its margin, and which of them a body can step between.
//!
//! The engine joins two spans by the heights at their middles. Here the heights at their shared side
//! are known too, so each span gets just the slack that its true steps need.

use std::ops::Range;

use npcgrid_engine::position::Height;
use npcgrid_engine::rules::WorldRules;
use npcgrid_engine::terrain::{
    Ground, Heightfield, HeightfieldError, MAX_SLACK, MAX_SPANS_PER_CELL, Span, Stack, cells_of,
};
use npcgrid_protocol::Cell;
use npcgrid_protocol::tile::{TILE_SIDE, TileAt};

use crate::LevelError;

/// A cell's ground depends on its neighbours' slack, that on their neighbours' floors, and those on
/// the walls that they share with theirs. With these cells in view, two tiles agree on their seam.
pub(super) const MARGIN: i32 = 3;
/// The cells across a tile with its margin.
pub(super) const SIDE: usize = (TILE_SIDE + 2 * MARGIN) as usize;
/// What rounding may add to a difference of two heights.
const ROUNDING: i32 = 1;

/// The first cell of a tile's margin.
pub(super) fn origin_of(at: TileAt) -> Cell {
    cells_of(at).grown(MARGIN).min
}

/// A span, with the heights of its floor at the middles of its cell's sides.
#[derive(Debug, Clone, Copy)]
pub(super) struct Space {
    span: Span,
    /// By axis: at the lesser side, and at the greater.
    sides: [[Height; 2]; 2],
}

impl Space {
    /// One with a level floor. Heights are in metres, and the sky's is infinite.
    pub fn level(floor: f64, ceiling: f64, ground: Option<Ground>) -> Self {
        let floor = Height::from_metres(floor);
        let ceiling = if ceiling.is_finite() { Height::from_metres(ceiling) } else { Span::SKY };
        Self { span: Span { floor, ceiling, slack: Height(0), ground }, sides: [[floor; 2]; 2] }
    }

    pub fn with_sides(self, sides: [[f64; 2]; 2]) -> Self {
        Self { sides: sides.map(|sides| sides.map(Height::from_metres)), ..self }
    }

    /// Whether the step to `next`, which is one cell further along `axis`, is too high.
    fn has_cliff_to(&self, next: &Self, axis: usize, world: &WorldRules) -> bool {
        (self.sides[axis][1].0 - next.sides[axis][0].0).abs() > world.climb.0 + ROUNDING
    }

    /// The slack that the two need between them, if a body can truly step from one to the other.
    fn slack_to(&self, next: &Self, axis: usize, world: &WorldRules) -> Option<i32> {
        let (ours, theirs) = (self.span, next.span);
        let opening = ours.ceiling.min(theirs.ceiling).0 - ours.floor.max(theirs.floor).0;
        let stoop = world.headroom.0 - opening;
        let incline = (self.sides[axis][1].0 - ours.floor.0).abs()
            + (next.sides[axis][0].0 - theirs.floor.0).abs();
        let is_joined = !self.has_cliff_to(next, axis, world) && stoop <= incline + 2 * ROUNDING;
        is_joined.then(|| stoop.max((ours.floor.0 - theirs.floor.0).abs() - world.climb.0))
    }
}

/// The spaces over each cell of a tile and its margin. They are given row by row.
#[derive(Debug, Default)]
pub(super) struct Columns {
    spaces: Vec<Space>,
    /// Where each cell's spaces end.
    ends: Vec<u32>,
}

impl Columns {
    pub fn clear(&mut self) {
        self.spaces.clear();
        self.ends.clear();
    }

    /// Adds a space over those that the cell in hand has so far.
    pub fn push(&mut self, space: Space) {
        if space.span.floor >= space.span.ceiling {
            return;
        }
        while self.spaces.len() > self.start(self.ends.len())
            && let Some(Space { span: under, .. }) = self.spaces.last_mut()
            && under.ceiling > space.span.floor
        {
            under.ceiling = space.span.floor;
            if under.floor >= under.ceiling {
                self.spaces.pop();
            }
        }
        self.spaces.push(space);
    }

    /// Goes on to the next cell.
    pub fn end_cell(&mut self) -> Result<(), LevelError> {
        let start = self.start(self.ends.len());
        if self.spaces.len() - start > MAX_SPANS_PER_CELL {
            // The spaces in which nobody stands matter only to sight.
            self.spaces.extract_if(start.., |space| space.span.ground.is_none()).for_each(drop);
        }
        if self.spaces.len() - start > MAX_SPANS_PER_CELL {
            return Err(HeightfieldError::TooManySpans.into());
        }
        self.ends.push(self.spaces.len() as u32);
        Ok(())
    }

    /// The tile, unless it has no span.
    pub fn stack(&mut self, world: &WorldRules) -> Result<Option<Stack>, LevelError> {
        self.for_each_pair(|spaces, [a, b], axis| {
            if let Some(slack @ 1..) = spaces[a].slack_to(&spaces[b], axis, world) {
                let half = Height((slack + 1) / 2).min(MAX_SLACK);
                for index in [a, b] {
                    spaces[index].span.slack = spaces[index].span.slack.max(half);
                }
            }
        });
        // Slack holds on all four sides. Where it would make a cliff a step, the flatter cell goes.
        let mut lost = Vec::new();
        self.for_each_pair(|spaces, [a, b], axis| {
            let (ours, theirs) = (spaces[a].span, spaces[b].span);
            if spaces[a].has_cliff_to(&spaces[b], axis, world) && ours.joins(&theirs, world) {
                lost.push(if (ours.slack, ours.floor) < (theirs.slack, theirs.floor) {
                    a
                } else {
                    b
                });
            }
        });
        lost.into_iter().for_each(|index| self.spaces[index].span.ground = None);
        let field = Heightfield::from_fn(|Cell { x, y }, spans| {
            let column = self.column((y + MARGIN) as usize * SIDE + (x + MARGIN) as usize);
            spans.extend(self.spaces[column].iter().map(|space| space.span));
        })?;
        Ok((field.span_count() > 0).then(|| field.into_stack(world)))
    }

    /// Each two spaces with a ground whose cells share a side, and the axis that leads across it.
    fn for_each_pair(&mut self, mut visit: impl FnMut(&mut [Space], [usize; 2], usize)) {
        for y in 0..SIDE - 1 {
            for cell in y * SIDE..(y + 1) * SIDE - 1 {
                for a in self.column(cell) {
                    for (axis, next) in [(0, cell + 1), (1, cell + SIDE)] {
                        for b in self.column(next) {
                            if self.spaces[a].span.ground.and(self.spaces[b].span.ground).is_some()
                            {
                                visit(&mut self.spaces, [a, b], axis);
                            }
                        }
                    }
                }
            }
        }
    }

    fn start(&self, cell: usize) -> usize {
        cell.checked_sub(1).map_or(0, |before| self.ends[before] as usize)
    }

    fn column(&self, cell: usize) -> Range<usize> {
        self.start(cell)..self.ends[cell] as usize
    }
}
