//! Jump-point search: shortest eight-way routes that cut no corner, from one goal to many starts.
//!
//! Of all equally short routes it follows only those that take their diagonal steps first. Those
//! turn only where a wall ends, so the cells between such places never enter the queue.

use npcgrid_protocol::{Cell, Rect};

use super::MAX_SEARCH_WORK;
use super::frontier::{Frontier, NodeIndex};
use super::window_map::WindowMap;

pub const STRAIGHT_COST: u32 = 70;
/// The ratio is within 0.006% of the square root of two.
pub const DIAGONAL_COST: u32 = 99;
/// A diagonal run rejoins the queue this often, so that it goes no further than the estimate allows.
const DIAGONAL_STEPS: u32 = 16;

const RUN_WORK: u32 = 16;
const TILE_CROSSING_WORK: u32 = 3;
const QUEUEING_WORK: u32 = 110;

#[derive(Debug, Clone, Copy)]
struct Node {
    cell: Cell,
    /// The last step of the best way to it. The goal's is zero.
    step: [i8; 2],
}

#[derive(Debug, Default)]
pub struct JumpSearch {
    pub frontier: Frontier,
    /// The starts come first.
    nodes: Vec<Node>,
    start_count: NodeIndex,
    /// The corners of the starts' bounding box.
    round_starts: [Cell; 2],
    /// By the grid's cell index. Never cleared: an entry counts only if its node is at that cell.
    node_by_cell: Vec<NodeIndex>,
    pub work: u32,
}

impl JumpSearch {
    /// Searches, and tells whether each start that is not settled has no way within the window.
    pub fn run(
        &mut self,
        grid: &mut WindowMap,
        goal: Cell,
        starts: impl Iterator<Item = Cell>,
    ) -> bool {
        self.frontier.clear();
        self.nodes.clear();
        self.work = 0;
        for start in starts {
            if !grid.is_solid(start) {
                grid.add_stop(start);
                self.node_or_new(grid, start);
            }
        }
        let bounds = self.nodes.iter().map(|node| Rect::at(node.cell)).reduce(Rect::union);
        let Some(Rect { min, max }) = bounds.filter(|_| !grid.is_solid(goal)) else { return false };
        (self.start_count, self.round_starts) = (self.nodes.len() as NodeIndex, [min, max]);
        let root = self.node_or_new(grid, goal);
        self.frontier.offer(root, root, 0, || 0);
        let mut starts_left = self.start_count;
        while let Some(node) = self.frontier.settle_next() {
            starts_left -= NodeIndex::from(node < self.start_count);
            if starts_left == 0 || self.work > MAX_SEARCH_WORK {
                return starts_left == 0;
            }
            self.expand(grid, node);
        }
        true
    }

    /// The node at `cell`, if the shortest way to it was found.
    pub fn settled_at(&self, grid: &mut WindowMap, cell: Cell) -> Option<NodeIndex> {
        self.node_at(grid, cell).filter(|&node| self.frontier.is_settled(node))
    }

    pub fn cell(&self, node: NodeIndex) -> Cell {
        self.nodes[node as usize].cell
    }

    /// Where the way from `parent` to `node` stops being diagonal.
    pub fn bend(&self, parent: NodeIndex, node: NodeIndex) -> Cell {
        let (from, to) = (self.cell(parent), self.cell(node));
        let (dx, dy) = (to.x - from.x, to.y - from.y);
        let steps = dx.abs().min(dy.abs());
        from.shifted(dx.signum() * steps, dy.signum() * steps)
    }

    fn expand(&mut self, grid: &mut WindowMap, node: NodeIndex) {
        let Node { cell, step } = self.nodes[node as usize];
        let cost = self.frontier.cost(node);
        match step.map(i32::from) {
            [0, 0] => {
                for (dx, dy) in [(1, 0), (0, 1), (-1, 0), (0, -1)] {
                    self.run_straight(grid, node, cell, cost, dx, dy);
                    self.run_diagonally(grid, node, dx - dy, dx + dy);
                }
            }
            [dx, 0] => self.expand_straight(grid, node, dx, 0),
            [0, dy] => self.expand_straight(grid, node, 0, dy),
            [dx, dy] => {
                self.run_straight(grid, node, cell, cost, dx, 0);
                self.run_straight(grid, node, cell, cost, 0, dy);
                self.run_diagonally(grid, node, dx, dy);
            }
        }
    }

    /// Goes on, and round the end of any wall that has just been passed.
    #[inline(always)]
    fn expand_straight(&mut self, grid: &mut WindowMap, node: NodeIndex, dx: i32, dy: i32) {
        let (cell, cost) = (self.cell(node), self.frontier.cost(node));
        self.run_straight(grid, node, cell, cost, dx, dy);
        for (side_x, side_y) in [(dy, dx), (-dy, -dx)] {
            let beside = cell.shifted(side_x, side_y);
            if grid.is_solid(beside.shifted(-dx, -dy)) && !grid.is_solid(beside) {
                self.run_straight(grid, node, cell, cost, side_x, side_y);
                self.run_diagonally(grid, node, dx + side_x, dy + side_y);
            }
        }
    }

    #[inline(always)]
    fn run_straight(
        &mut self,
        grid: &mut WindowMap,
        parent: NodeIndex,
        from: Cell,
        cost: u32,
        dx: i32,
        dy: i32,
    ) {
        let steps = grid.steps_to_stop(from, dx, dy);
        self.work += RUN_WORK + TILE_CROSSING_WORK * (steps as u32 / 64);
        let stop = from.shifted(dx * steps, dy * steps);
        if !grid.is_solid(stop) {
            self.reach(grid, parent, stop, cost + STRAIGHT_COST * steps as u32, [dx, dy]);
        }
    }

    fn run_diagonally(&mut self, grid: &mut WindowMap, parent: NodeIndex, dx: i32, dy: i32) {
        let (mut cell, mut cost) = (self.cell(parent), self.frontier.cost(parent));
        for steps in 1..=DIAGONAL_STEPS {
            let is_solid = |dx, dy| grid.is_solid(cell.shifted(dx, dy));
            if is_solid(dx, 0) | is_solid(0, dy) | is_solid(dx, dy) {
                return;
            }
            (cell, cost) = (cell.shifted(dx, dy), cost + DIAGONAL_COST);
            if steps == DIAGONAL_STEPS || self.is_start(grid, cell) {
                return self.reach(grid, parent, cell, cost, [dx, dy]);
            }
            self.run_straight(grid, parent, cell, cost, dx, 0);
            self.run_straight(grid, parent, cell, cost, 0, dy);
        }
    }

    fn reach(
        &mut self,
        grid: &mut WindowMap,
        parent: NodeIndex,
        cell: Cell,
        cost: u32,
        step: [i32; 2],
    ) {
        let node = self.node_or_new(grid, cell);
        let [min, max] = self.round_starts;
        let least_remaining = || {
            let dx = (min.x - cell.x).max(cell.x - max.x).max(0) as u32;
            let dy = (min.y - cell.y).max(cell.y - max.y).max(0) as u32;
            STRAIGHT_COST * dx.max(dy) + (DIAGONAL_COST - STRAIGHT_COST) * dx.min(dy)
        };
        if self.frontier.offer(node, parent, cost, least_remaining) {
            self.nodes[node as usize].step = step.map(|along| along as i8);
            self.work += QUEUEING_WORK;
        }
    }

    #[inline]
    fn is_start(&self, grid: &mut WindowMap, cell: Cell) -> bool {
        let [min, max] = self.round_starts;
        Rect { min, max }.contains(cell)
            && self.node_at(grid, cell).is_some_and(|node| node < self.start_count)
    }

    #[inline]
    fn node_at(&self, grid: &mut WindowMap, cell: Cell) -> Option<NodeIndex> {
        let node = *self.node_by_cell.get(grid.cell_index(cell))?;
        (self.nodes.get(node as usize)?.cell == cell).then_some(node)
    }

    #[inline]
    fn node_or_new(&mut self, grid: &mut WindowMap, cell: Cell) -> NodeIndex {
        self.node_at(grid, cell).unwrap_or_else(|| {
            let (index, node) = (grid.cell_index(cell), self.frontier.add());
            if index >= self.node_by_cell.len() {
                self.node_by_cell.resize(index + 1, 0);
            }
            self.node_by_cell[index] = node;
            self.nodes.push(Node { cell, step: [0, 0] });
            node
        })
    }
}
