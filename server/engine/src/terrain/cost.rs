//! What it costs to walk a straight line over grounds.

use npcgrid_protocol::Rect;
use npcgrid_protocol::tile::TILE_SIDE;

use super::floor::Floor;
use super::level::tiles_over;
use crate::ground::{Costs, Filter, GroundSet};
use crate::position::Position;

/// An area of more tiles than this is taken to have every ground of its level.
const MAX_TILES_ASKED: u64 = 128;

/// A floor on which some ground that one body may enter is dearer or cheaper than open ground.
#[derive(Debug, Clone, Copy)]
pub(crate) struct CostMap<'a> {
    floor: &'a Floor,
    costs: &'a Costs,
    uneven: GroundSet,
}

/// A straight line, as the grounds under the middle of a body make it.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct LineCost {
    /// The metres that it counts as.
    pub(crate) metres: f32,
    /// The cost of its dearest ground.
    pub(crate) dearest: f32,
}

impl<'a> CostMap<'a> {
    /// `None` if every metre is a metre.
    #[inline]
    pub(crate) fn new(floor: &'a Floor, Filter { closed, costs }: Filter<'a>) -> Option<Self> {
        let uneven = (costs.uneven() & floor.tiles().named_grounds()).without(closed);
        (!uneven.is_empty()).then_some(Self { floor, costs, uneven })
    }

    /// Past the end of the floor, a line costs what its last ground did.
    pub(crate) fn line(&self, from: Position, to: Position) -> LineCost {
        let (offset, (cell, at)) = (from.to(to), self.floor.locate(from));
        if self.uneven_in(Rect::at(cell).union(Rect::at(self.floor.cell_of(to)))).is_empty() {
            return LineCost { metres: offset.length(), dearest: 1.0 };
        }
        let start = self.floor.span_at(cell, from.height);
        let line = [at, at + self.floor.in_cells(offset)];
        let (mut sum, mut dearest, mut cost, mut since) = (0.0, 0.0f32, 1.0, 0.0);
        for (span, share) in start.into_iter().flat_map(|it| self.floor.spans_along(it, line)) {
            sum += cost * (share - since);
            (cost, since) = (self.costs.of(span.ground()), share);
            dearest = dearest.max(cost);
        }
        LineCost { metres: (sum + cost * (1.0 - since)) * offset.length(), dearest }
    }

    /// The least cost of any ground in the tiles within `metres` of `position`.
    pub(crate) fn least_near(&self, position: Position, metres: f32) -> f32 {
        let grounds = self.uneven_in(self.floor.cells_round(position, metres));
        grounds.iter().map(|ground| self.costs.of(ground)).fold(1.0, f32::min)
    }

    /// The uneven grounds in the tiles that hold `cells`.
    fn uneven_in(&self, cells: Rect) -> GroundSet {
        if cells.in_squares(TILE_SIDE).area() > MAX_TILES_ASKED {
            return self.uneven;
        }
        let all = tiles_over(cells).map(|at| self.floor.stack(at).grounds());
        all.fold(GroundSet::NONE, |all, more| all | more) & self.uneven
    }

    /// The grounds that are dearer than the one under `position`, and than open ground.
    pub(crate) fn dearer_than_at(&self, position: Position) -> GroundSet {
        self.dearer_than(self.costs.of(self.floor.ground_at(position)))
    }

    /// The grounds that are dearer than `cost`, and than open ground.
    pub(crate) fn dearer_than(&self, cost: f32) -> GroundSet {
        self.uneven.iter().filter(|&ground| self.costs.of(ground) > cost.max(1.0)).collect()
    }
}
