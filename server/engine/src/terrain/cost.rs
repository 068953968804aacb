//! What it costs to walk a straight line over grounds.

use super::floor::Floor;
use super::level::tiles_over;
use crate::ground::{Costs, Filter, GroundSet};
use crate::position::Position;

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
        let least = |grounds: GroundSet| {
            (grounds & self.uneven).iter().map(|it| self.costs.of(it)).fold(1.0, f32::min)
        };
        if least(self.uneven) == 1.0 {
            return 1.0;
        }
        let stacks = tiles_over(self.floor.cells_round(position, metres));
        least(stacks.fold(GroundSet::NONE, |all, at| all | self.floor.stack(at).grounds()))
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
