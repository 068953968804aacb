//! A*, and the walking of what it finds.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use serde::{Deserialize, Serialize};

use super::{Direction, Land, steps_between};
use crate::game::point::Cell;

/// The costs of a straight and a diagonal step, which are close to 1 : √2.
const STEP_COSTS: [u32; 2] = [5, 7];
/// The most cells that one search looks at.
const BUDGET_CELLS: usize = 5000;
/// Whoever has strayed further than this from a route needs a new one.
const MAX_STRAY_STEPS: i32 = 3;
const NOWHERE: Cell = [-1000, -1000];

/// The rest of a way through a subworld.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Route {
    /// The cell of the route that the walker has come up to.
    mark: Cell,
    /// From there on, last step first.
    steps: Vec<Direction>,
}

impl Route {
    pub fn forget(&mut self) {
        self.mark = NOWHERE;
        self.steps.clear();
    }

    /// The cell to make for from `cell`, unless the route is over or has been left.
    ///
    /// Being beside a cell counts as passing it, so that a walker can step round others.
    pub fn next(&mut self, cell: Cell) -> Option<Cell> {
        while let Some(step) = self.steps.last()
            && (self.mark == cell || steps_between(cell, step.after(self.mark)) <= 1)
        {
            self.mark = step.after(self.mark);
            self.steps.pop();
        }
        (1..=MAX_STRAY_STEPS).contains(&steps_between(cell, self.mark)).then_some(self.mark)
    }
}

/// What A* needs to work in. One serves all the subworlds of a thread.
#[derive(Debug, Default)]
pub struct Pathfinder {
    visits: Vec<Visit>,
    /// Numbers the searches, so that none has to clear the visits of the last.
    search: u32,
    /// The least possible cost of a whole way, the part of it still to go, and the cell.
    frontier: BinaryHeap<Reverse<u64>>,
}

#[derive(Debug, Clone, Copy)]
struct Visit {
    search: u32,
    cost: u16,
    step: Direction,
}

impl Pathfinder {
    /// Makes `route` a shortest way between two open cells, if one is found within the budget.
    /// Bodies and locks are not known ahead, and do not count.
    pub fn find(&mut self, land: &Land, from: Cell, to: Cell, route: &mut Route) -> bool {
        self.begin(land);
        let reach = |finder: &mut Self, cell: Cell, cost: u32, step| {
            let visit = &mut finder.visits[land.index(cell)];
            if visit.search != finder.search || cost < u32::from(visit.cost) {
                *visit = Visit { search: finder.search, cost: cost as u16, step };
                let left = least_cost(cell, to);
                let key = [cost + left, left, cell[0] as u32, cell[1] as u32];
                finder.frontier.push(Reverse(
                    key.into_iter().fold(0, |key, part| key << 16 | u64::from(part)),
                ));
            }
        };
        reach(self, from, 0, Direction::new(0));
        for _ in 0..BUDGET_CELLS {
            let Some(Reverse(key)) = self.frontier.pop() else { break };
            let [whole, left, x, y] = [48, 32, 16, 0].map(|shift| (key >> shift) as u16);
            let (cell, cost) = ([x, y].map(i32::from), whole - left);
            if cell == to {
                self.trace(land, from, to, route);
                return true;
            }
            if cost == self.visits[land.index(cell)].cost {
                for step in Direction::all().filter(|&step| land.can_step(cell, step)) {
                    let cost = u32::from(cost) + STEP_COSTS[usize::from(step.is_diagonal())];
                    reach(self, step.after(cell), cost, step);
                }
            }
        }
        false
    }

    fn begin(&mut self, land: &Land) {
        if self.search == u32::MAX {
            *self = Self::default();
        }
        self.search += 1;
        self.frontier.clear();
        self.visits.resize(land.cells(), Visit { search: 0, cost: 0, step: Direction::new(0) });
    }

    fn trace(&self, land: &Land, from: Cell, mut cell: Cell, route: &mut Route) {
        route.mark = from;
        route.steps.clear();
        while cell != from {
            let step = self.visits[land.index(cell)].step;
            route.steps.push(step);
            cell = step.turned(4).after(cell);
        }
    }
}

fn least_cost(from: Cell, to: Cell) -> u32 {
    let [dx, dy] = [0, 1].map(|axis| from[axis].abs_diff(to[axis]));
    STEP_COSTS[0] * dx.abs_diff(dy) + STEP_COSTS[1] * dx.min(dy)
}

#[cfg(test)]
mod tests {
    use pathfinding::directed::dijkstra::dijkstra;

    use super::*;
    use crate::Random;
    use crate::game::{dungeon, steps_from};

    #[test]
    fn a_route_is_as_short_as_dijkstras_and_can_be_walked() {
        let (mut random, mut finder) = (Random::new(4), Pathfinder::default());
        let land = Land::new(&dungeon(2, &mut random), &[], [true; 4]);
        let cells = land.terrain().main_region();
        for _ in 0..60 {
            let (from, to, mut route) =
                (*random.pick(&cells), *random.pick(&cells), Route::default());
            assert!(finder.find(&land, from, to, &mut route));
            let steps = |&cell: &Cell| steps_from(Some(land.terrain()), cell, STEP_COSTS);
            let costs = route.steps.iter().map(|step| STEP_COSTS[usize::from(step.is_diagonal())]);
            assert_eq!(costs.sum::<u32>(), dijkstra(&from, steps, |&cell| cell == to).unwrap().1);

            let mut cell = from;
            for &step in route.steps.iter().rev() {
                assert!(steps(&cell).any(|(next, _)| next == step.after(cell)));
                cell = step.after(cell);
            }
            assert_eq!(cell, to);
        }
    }
}
