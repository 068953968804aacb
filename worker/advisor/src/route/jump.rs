//! Jump-point search: cheapest eight-way routes that cut no corner, from one goal to many starts.
//!
//! Of all equally short routes it follows only those that take their diagonal steps first. Those
//! turn only where a wall ends, so the cells between such places never enter the queue. That holds
//! on one sheet and one ground. From the special cells at their edges it tries every step, as plain
//! A* does.

use npcgrid_protocol::route::{DIRECTIONS, EVEN_WEIGHT, Place, Weight};
use npcgrid_protocol::{Cell, Rect};

use super::MAX_SEARCH_WORK;
use super::frontier::{Cost, Frontier, NodeIndex};
use super::links::{Flow, Guide, Links};
use super::window_map::WindowMap;

pub const STRAIGHT_COST: Cost = 70;
/// The ratio is within 0.006% of the square root of two.
pub const DIAGONAL_COST: Cost = 99;
/// What a cell of open ground costs.
pub const CELL_COST: Cost = STRAIGHT_COST * EVEN_WEIGHT as Cost;
/// A diagonal run rejoins the queue this often, so that it goes no further than the estimate allows.
const DIAGONAL_STEPS: u32 = 16;

const RUN_WORK: u32 = 16;
const TILE_CROSSING_WORK: u32 = 3;
const QUEUEING_WORK: u32 = 110;
const SPECIAL_WORK: u32 = 150;

#[derive(Debug, Clone, Copy)]
struct Node {
    place: Place,
    /// The last step of the best way to it. It is zero at the goal, and at the start of a link.
    step: [i8; 2],
}

/// Where a run has got to, and the node that it began at.
#[derive(Debug, Clone, Copy)]
struct Run {
    parent: NodeIndex,
    place: Place,
    cost: Cost,
    /// That of all the ground that it runs over.
    weight: Cost,
}

#[derive(Debug, Default)]
pub struct JumpSearch {
    pub frontier: Frontier,
    /// The starts come first.
    nodes: Vec<Node>,
    start_count: NodeIndex,
    guide: Guide,
    /// By the grid's place index. Never cleared: an entry counts only if its node is at that place.
    node_by_place: Vec<NodeIndex>,
    pub work: u32,
}

impl JumpSearch {
    /// Searches, and tells whether each start that is not settled has no way within the window.
    pub fn run(
        &mut self,
        grid: &mut WindowMap,
        links: &Links<Place>,
        goal: Place,
        starts: impl Iterator<Item = Place>,
    ) -> bool {
        self.frontier.clear();
        self.nodes.clear();
        self.work = 0;
        for start in starts {
            if grid.has_room(start) {
                grid.add_stop(start);
                self.node_or_new(grid, start);
            }
        }
        let bounds = self.nodes.iter().map(|node| Rect::at(node.place.cell)).reduce(Rect::union);
        let Some(bounds) = bounds.filter(|_| grid.has_room(goal)) else { return false };
        let usable = links.ends(Flow::FromGoal).iter().filter(|end| end.far.is_some());
        usable.for_each(|end| grid.add_special(end.near));
        self.guide = links.guide(bounds, CELL_COST, least_cost(grid.least_weight));
        self.start_count = self.nodes.len() as NodeIndex;
        let root = self.node_or_new(grid, goal);
        self.frontier.offer(root, root, 0, || 0);
        let mut starts_left = self.start_count;
        while let Some(node) = self.frontier.settle_next() {
            starts_left -= NodeIndex::from(node < self.start_count);
            if starts_left == 0 || self.work > MAX_SEARCH_WORK || self.frontier.is_full() {
                return starts_left == 0;
            }
            self.expand(grid, links, node);
        }
        true
    }

    /// The node at `place`, if the cheapest way to it was found.
    pub fn settled_at(&self, grid: &mut WindowMap, place: Place) -> Option<NodeIndex> {
        grid.has_room(place).then_some(())?;
        self.node_at(grid, place).filter(|&node| self.frontier.is_settled(node))
    }

    pub fn place(&self, node: NodeIndex) -> Place {
        self.nodes[node as usize].place
    }

    /// Whether the way from a node to its parent is a link.
    pub fn takes_link(&self, node: NodeIndex) -> bool {
        self.nodes[node as usize].step == [0, 0]
    }

    /// Where the walk from `parent` to `node` stops being diagonal.
    pub fn bend(&self, parent: NodeIndex, node: NodeIndex) -> Place {
        let (from, to) = (self.place(parent), self.place(node));
        let (dx, dy) = (to.cell.x - from.cell.x, to.cell.y - from.cell.y);
        let steps = dx.abs().min(dy.abs());
        let bend = from.shifted(dx.signum() * steps, dy.signum() * steps);
        if bend.cell == to.cell { to } else { bend }
    }

    fn expand(&mut self, grid: &mut WindowMap, links: &Links<Place>, node: NodeIndex) {
        let Node { place, step } = self.nodes[node as usize];
        let (cost, weight) = (self.frontier.cost(node), grid.weight(place).into());
        let run = Run { parent: node, place, cost, weight };
        match step.map(i32::from) {
            _ if grid.is_special(place) => self.expand_special(grid, links, run),
            [0, 0] => {
                for (dx, dy) in [(1, 0), (0, 1), (-1, 0), (0, -1)] {
                    self.run_straight(grid, run, dx, dy);
                    self.run_diagonally(grid, run, dx - dy, dx + dy);
                }
            }
            [dx, 0] => self.expand_straight(grid, run, dx, 0),
            [0, dy] => self.expand_straight(grid, run, 0, dy),
            [dx, dy] => {
                self.run_straight(grid, run, dx, 0);
                self.run_straight(grid, run, 0, dy);
                self.run_diagonally(grid, run, dx, dy);
            }
        }
    }

    /// Takes one step each way. A neighbour that is not special then runs on only in the direction
    /// of its best step, so a long edge sends out no more runs than it has cells.
    #[inline(never)]
    fn expand_special(&mut self, grid: &mut WindowMap, links: &Links<Place>, run: Run) {
        let Run { parent, place, cost, weight } = run;
        self.work += SPECIAL_WORK + RUN_WORK * grid.sheet(place).grounds.len() as u32;
        for (direction, (dx, dy)) in DIRECTIONS.into_iter().enumerate() {
            let is_diagonal = direction >= 4;
            let across = || is_diagonal.then(|| diagonal(grid, place, dx, dy)).flatten();
            if let Some(next) = grid.step(place, direction).or_else(across) {
                let length = if is_diagonal { DIAGONAL_COST } else { STRAIGHT_COST };
                let cost = cost + length * (weight + Cost::from(grid.weight(next))) / 2;
                self.reach(grid, parent, next, cost, [dx, dy]);
            }
        }
        for end in links.within(Flow::FromGoal, place, place) {
            if let Some(start) = end.far {
                self.reach(grid, parent, start, cost + links.cost(end.index, CELL_COST), [0, 0]);
            }
        }
    }

    /// Goes on, and round the end of any wall that has just been passed.
    #[inline(always)]
    fn expand_straight(&mut self, grid: &mut WindowMap, run: Run, dx: i32, dy: i32) {
        self.run_straight(grid, run, dx, dy);
        for (side_x, side_y) in [(dy, dx), (-dy, -dx)] {
            let beside = run.place.shifted(side_x, side_y);
            if grid.is_solid(beside.shifted(-dx, -dy)) && !grid.is_solid(beside) {
                self.run_straight(grid, run, side_x, side_y);
                self.run_diagonally(grid, run, dx + side_x, dy + side_y);
            }
        }
    }

    #[inline(always)]
    fn run_straight(&mut self, grid: &mut WindowMap, run: Run, dx: i32, dy: i32) {
        let steps = grid.steps_to_stop(run.place, dx, dy);
        self.work += RUN_WORK + TILE_CROSSING_WORK * (steps as u32 / 64);
        let stop = run.place.shifted(dx * steps, dy * steps);
        if !grid.is_solid(stop) {
            let cost = run.cost + STRAIGHT_COST * run.weight * steps as Cost;
            self.reach(grid, run.parent, stop, cost, [dx, dy]);
        }
    }

    fn run_diagonally(&mut self, grid: &mut WindowMap, mut run: Run, dx: i32, dy: i32) {
        for steps in 1..=DIAGONAL_STEPS {
            let is_solid = |dx, dy| grid.is_solid(run.place.shifted(dx, dy));
            if is_solid(dx, 0) | is_solid(0, dy) | is_solid(dx, dy) {
                return;
            }
            run.place = run.place.shifted(dx, dy);
            run.cost += DIAGONAL_COST * run.weight;
            if steps == DIAGONAL_STEPS
                || grid.is_special(run.place)
                || self.is_start(grid, run.place)
            {
                return self.reach(grid, run.parent, run.place, run.cost, [dx, dy]);
            }
            self.run_straight(grid, run, dx, 0);
            self.run_straight(grid, run, 0, dy);
        }
    }

    fn reach(
        &mut self,
        grid: &mut WindowMap,
        parent: NodeIndex,
        place: Place,
        cost: Cost,
        step: [i32; 2],
    ) {
        let node = self.node_or_new(grid, place);
        let least_remaining =
            || self.guide.least_remaining(place.cell, least_cost(grid.least_weight));
        if self.frontier.offer(node, parent, cost, least_remaining) {
            self.nodes[node as usize].step = step.map(|along| along as i8);
            self.work += QUEUEING_WORK;
        }
    }

    #[inline]
    fn is_start(&self, grid: &mut WindowMap, place: Place) -> bool {
        self.guide.starts.contains(place.cell)
            && self.node_at(grid, place).is_some_and(|node| node < self.start_count)
    }

    #[inline]
    fn node_at(&self, grid: &mut WindowMap, place: Place) -> Option<NodeIndex> {
        let node = *self.node_by_place.get(grid.place_index(place))?;
        (self.nodes.get(node as usize)?.place == place).then_some(node)
    }

    #[inline]
    fn node_or_new(&mut self, grid: &mut WindowMap, place: Place) -> NodeIndex {
        self.node_at(grid, place).unwrap_or_else(|| {
            let (index, node) = (grid.place_index(place), self.frontier.add());
            if index >= self.node_by_place.len() {
                self.node_by_place.resize(index + 1, 0);
            }
            self.node_by_place[index] = node;
            self.nodes.push(Node { place, step: [0, 0] });
            node
        })
    }
}

/// Where a diagonal step leads, unless it cuts a corner. That of a patch of dear ground counts too,
/// if the way round is over no dearer ground: a body would drag half of itself through the patch.
/// Specks do not count, or a route among many would be far from the cheapest.
#[inline]
fn diagonal(grid: &WindowMap, from: Place, dx: i32, dy: i32) -> Option<Place> {
    let [beside, ahead, to] = grid.quadrant(from, dx, dy)?;
    let ends = [from, to].map(|end| grid.weight(end));
    let is_dear =
        |place| !grid.is_solid(place) && grid.weight(place) > ends[0].max(ends[1]).max(EVEN_WEIGHT);
    let cuts = |corner: Place, other, way: i32| {
        let (x, y) = (way * dx, -way * dy);
        let behind =
            [(x, 0), (0, y), (x, y)].into_iter().filter(|&(x, y)| is_dear(corner.shifted(x, y)));
        grid.weight(other) <= ends[0].min(ends[1]) && is_dear(corner) && behind.count() >= 2
    };
    (!grid.has_weights || !cuts(beside, ahead, 1) && !cuts(ahead, beside, -1)).then_some(to)
}

/// The cost of the shortest eight-way walk from a cell to an area, over ground of one weight.
#[inline]
fn least_cost(weight: Weight) -> impl Fn(Cell, Rect) -> Cost {
    move |cell, Rect { min, max }| {
        let dx = (min.x - cell.x).max(cell.x - max.x).max(0) as Cost;
        let dy = (min.y - cell.y).max(cell.y - max.y).max(0) as Cost;
        Cost::from(weight)
            * (STRAIGHT_COST * dx.max(dy) + (DIAGONAL_COST - STRAIGHT_COST) * dx.min(dy))
    }
}
