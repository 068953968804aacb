//! Pulls eight-way routes taut, like string round the corners of the walls.
//!
//! A body of one cell that brushes a wall's corner has its centre at the centre of a cell. So the
//! taut route bends only at centres of cells, and integers decide everything exactly.

use npcgrid_protocol::tile::TILE_SIDE;
use npcgrid_protocol::{Cell, MAX_BLOBS_PER_JOB};

use super::MAX_SEARCH_WORK;
use super::frontier::{Inherited, NodeIndex};
use super::jump::JumpSearch;
use super::tree::{LinkIndex, Tree};
use super::window_map::{WindowMap, within_tile};

/// Bounds the tree's memory. It is a link for each cell of the largest window.
const MAX_LINKS: usize = MAX_BLOBS_PER_JOB * (TILE_SIDE * TILE_SIDE) as usize;

const BEND_WORK: u32 = 40;
const ROW_WORK: u32 = 8;
const CORNER_WORK: u32 = 6;

#[derive(Debug, Default)]
pub struct StringPuller {
    /// The taut way from each node of the search.
    ways: Inherited,
    /// The cells still to be put before the way in hand, the nearest to it last.
    slack: Vec<Cell>,
    corners: Vec<Cell>,
    pub work: u32,
}

impl StringPuller {
    pub fn begin(&mut self, search: &JumpSearch) {
        self.ways.reset(&search.frontier);
        self.work = 0;
    }

    /// The taut way from a settled node to the goal.
    pub fn way_from(
        &mut self,
        node: NodeIndex,
        search: &JumpSearch,
        grid: &mut WindowMap,
        tree: &mut Tree,
    ) -> LinkIndex {
        let mut ways = std::mem::take(&mut self.ways);
        let way = ways.of(node, &search.frontier, |node, parent| match parent {
            None => tree.link(search.cell(node), None),
            Some((parent, way)) => {
                self.slack.extend([search.cell(node), search.bend(parent, node)]);
                self.pull(way, grid, tree)
            }
        });
        self.ways = ways;
        way
    }

    /// Puts the slack before a taut way, and removes each bend that no wall holds.
    fn pull(&mut self, mut way: LinkIndex, grid: &mut WindowMap, tree: &mut Tree) -> LinkIndex {
        while let Some(&from) = self.slack.last() {
            self.work += BEND_WORK;
            let at = tree.cell(way);
            let loose = tree.next(way).map(|next| (next, Bend::new(from, at, tree.cell(next))));
            let loose = loose.filter(|(_, bend)| bend.turn == 0 || !bend.is_held_by(at, grid));
            let has_room = tree.link_count() < MAX_LINKS;
            match loose {
                Some((next, bend)) if from != at && has_room && self.cut(&bend, grid) => way = next,
                _ => {
                    self.slack.pop();
                    way = if from == at { way } else { tree.link(from, Some(way)) };
                }
            }
        }
        way
    }

    /// Puts a way round the walls within a bend in its place, unless the budget runs out first.
    fn cut(&mut self, bend: &Bend, grid: &mut WindowMap) -> bool {
        if self.work >= MAX_SEARCH_WORK {
            return false;
        }
        let uncut = self.slack.len();
        self.find_corners(bend, grid);
        self.wrap_corners(bend);
        if !self.corners.is_empty() {
            self.slack.truncate(uncut);
        }
        self.corners.is_empty()
    }

    /// Lists the corners of the walls that stand in the triangle which the bend would cut off.
    fn find_corners(&mut self, bend: &Bend, grid: &mut WindowMap) {
        self.corners.clear();
        if bend.turn == 0 {
            return;
        }
        let mut points = [bend.from, bend.at, bend.to];
        points.sort_unstable_by_key(|point| point.y);
        let [top, middle, bottom] = points;
        let (long, upper, lower) =
            (Edge::new(top, bottom), Edge::new(top, middle), Edge::new(middle, bottom));
        let last_column = grid.cells().max.x;
        for y in top.y..=bottom.y {
            let a = long.x_at(y);
            let b = if y < middle.y { upper.x_at(y) } else { lower.x_at(y) };
            // One cell each way makes up for the rounding of the edges.
            let (mut x, last) = ((a.min(b) - 1).max(0), (a.max(b) + 1).min(last_column));
            while x <= last {
                let mut bits = grid.corners(Cell::new(x, y)) >> within_tile(x);
                bits &= u64::MAX >> (63 - (last - x).min(63));
                self.work += ROW_WORK + CORNER_WORK * bits.count_ones();
                while bits != 0 {
                    let corner = Cell::new(x + bits.trailing_zeros() as i32, y);
                    if bend.is_held_by(corner, grid) {
                        self.corners.push(corner);
                    }
                    bits &= bits - 1;
                }
                x += TILE_SIDE - within_tile(x) as i32;
            }
        }
    }

    /// Adds the convex hull of the corners to the slack. Any that are left were over the budget.
    fn wrap_corners(&mut self, bend: &Bend) {
        let mut from = bend.from;
        while self.work < MAX_SEARCH_WORK {
            self.work += CORNER_WORK * self.corners.len() as u32;
            let reach = |cell: Cell| (cell.x - from.x).abs() + (cell.y - from.y).abs();
            let outermost = self.corners.iter().copied().reduce(|best, corner| {
                let is_further_out =
                    (bend.inwardness(from, best, corner), reach(best)) < (0, reach(corner));
                if is_further_out { corner } else { best }
            });
            let Some(corner) = outermost else { return };
            self.slack.push(corner);
            self.corners.retain(|&other| bend.inwardness(corner, bend.to, other) < 0);
            from = corner;
        }
    }
}

/// Two clear segments that meet.
struct Bend {
    from: Cell,
    at: Cell,
    to: Cell,
    /// Which way it turns: 1, -1, or 0 if it is straight.
    turn: i64,
}

impl Bend {
    fn new(from: Cell, at: Cell, to: Cell) -> Self {
        Self { from, at, to, turn: cross(from, at, to).signum() }
    }

    /// Positive if `point` lies on the side of the line from `a` to `b` that the bend turns to.
    fn inwardness(&self, a: Cell, b: Cell, point: Cell) -> i64 {
        cross(a, b, point) * self.turn
    }

    /// Whether `point` is in the bend's triangle, at the corner of a wall that reaches into it.
    fn is_held_by(&self, point: Cell, grid: &WindowMap) -> bool {
        let depths = |point| {
            [self.inwardness(self.from, self.at, point), self.inwardness(self.at, self.to, point)]
        };
        let [first, second] = depths(point);
        if first < 0 || second < 0 || self.inwardness(self.from, self.to, point) >= 0 {
            return false;
        }
        // On a segment, a corner counts only if its wall is on the inner side.
        [(1, 1), (1, -1), (-1, 1), (-1, -1)].into_iter().any(|(dx, dy)| {
            let wall = point.shifted(dx, dy);
            let [wall_first, wall_second] = depths(wall);
            first.max(wall_first) > 0 && second.max(wall_second) > 0 && grid.is_solid(wall)
        })
    }
}

/// A side of a triangle, in fixed point.
struct Edge {
    top: Cell,
    slope: i64,
}

impl Edge {
    const FRACTION_BITS: u32 = 24;

    fn new(top: Cell, bottom: Cell) -> Self {
        let run = i64::from(bottom.x - top.x) << Self::FRACTION_BITS;
        Self { top, slope: run.checked_div((bottom.y - top.y).into()).unwrap_or(0) }
    }

    fn x_at(&self, y: i32) -> i32 {
        self.top.x + ((self.slope * i64::from(y - self.top.y)) >> Self::FRACTION_BITS) as i32
    }
}

fn cross(origin: Cell, a: Cell, b: Cell) -> i64 {
    let [[ax, ay], [bx, by]] = [a, b].map(|to| [to.x - origin.x, to.y - origin.y].map(i64::from));
    ax * by - ay * bx
}
