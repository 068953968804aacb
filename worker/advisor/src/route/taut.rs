//! Pulls eight-way routes taut, like string round the corners of the walls.
//!
//! A body of one cell that brushes a wall's corner has its centre at the centre of a cell. So the
//! taut route bends only at centres of cells, and on one sheet and one ground it is found exactly.
//! A bend over a seam or a change of ground is [eased](super::ease) instead.

use npcgrid_protocol::route::{Place, ones};
use npcgrid_protocol::tile::TILE_SIDE;
use npcgrid_protocol::{Cell, MAX_BLOBS_PER_JOB};

use super::MAX_SEARCH_WORK;
use super::bend::Bend;
use super::ease::{Eased, ease};
use super::frontier::{Inherited, NodeIndex};
use super::jump::JumpSearch;
use super::tree::{Tree, WayIndex};
use super::window_map::{WindowMap, within_tile};

/// Bounds the tree's memory. It is a way for each cell of the largest flat window.
const MAX_WAYS: usize = MAX_BLOBS_PER_JOB * (TILE_SIDE * TILE_SIDE) as usize;

const BEND_WORK: u32 = 40;
const ROW_WORK: u32 = 8;
const CORNER_WORK: u32 = 6;

#[derive(Debug, Default)]
pub struct StringPuller {
    /// The taut way from each node of the search.
    ways: Inherited,
    /// The places still to be put before the way in hand, the nearest to it last.
    slack: Vec<Place>,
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
    ) -> WayIndex {
        let mut ways = std::mem::take(&mut self.ways);
        let way = ways.of(node, &search.frontier, |node, parent| match parent {
            None => tree.walk(search.place(node), None),
            Some((_, way)) if search.takes_link(node) => tree.cross(search.place(node), way),
            Some((parent, way)) => {
                self.slack.extend([search.place(node), search.bend(parent, node)]);
                self.pull(way, grid, tree)
            }
        });
        self.ways = ways;
        way
    }

    /// Puts the slack before a taut way, and removes each bend that nothing holds.
    fn pull(&mut self, mut way: WayIndex, grid: &mut WindowMap, tree: &mut Tree) -> WayIndex {
        while let Some(&from) = self.slack.last() {
            self.work += BEND_WORK;
            let at = tree.place(way);
            let loose = tree.next(way).map(|next| (next, Bend::new(from, at, tree.place(next))));
            let loose = loose.filter(|(_, bend)| bend.turn == 0 || !is_held(bend, grid));
            let has_room = tree.way_count() < MAX_WAYS;
            match loose {
                Some((next, bend)) if from != at && has_room && self.cut(&bend, grid) => way = next,
                _ => {
                    self.slack.pop();
                    way = if from == at { way } else { tree.walk(from, Some(way)) };
                }
            }
        }
        way
    }

    /// Puts a better way in the place of a bend, unless there is none or the budget runs out first.
    fn cut(&mut self, bend: &Bend, grid: &mut WindowMap) -> bool {
        if self.work >= MAX_SEARCH_WORK {
            false
        } else if bend.turn == 0 {
            true
        } else if self.is_on_plain_ground(bend, grid) {
            let uncut = self.slack.len();
            self.find_corners(bend, grid);
            self.wrap_corners(bend);
            if !self.corners.is_empty() {
                self.slack.truncate(uncut);
            }
            self.corners.is_empty()
        } else {
            match ease(bend, grid, &mut self.work) {
                Eased::Gone => {}
                Eased::Moved(place) => self.slack.push(place),
                Eased::Not => return false,
            }
            true
        }
    }

    /// Whether a body within the bend's triangle could touch no special cell.
    fn is_on_plain_ground(&mut self, bend: &Bend, grid: &mut WindowMap) -> bool {
        if grid.is_plain {
            return true;
        }
        let (triangle, sheet, last_column) = (bend.triangle(), bend.at.sheet, grid.cells().max.x);
        [bend.from, bend.at, bend.to]
            .into_iter()
            .all(|it| it.sheet == sheet && !grid.is_special(it))
            && triangle.rows().all(|y| {
                words(triangle.columns_touched(y), last_column).all(|(x, mask)| {
                    self.work += 2 * ROW_WORK;
                    grid.special(Place { cell: Cell::new(x, y), sheet }) >> within_tile(x) & mask
                        == 0
                })
            })
    }

    /// Lists the corners of the walls that stand in the triangle which the bend would cut off.
    fn find_corners(&mut self, bend: &Bend, grid: &mut WindowMap) {
        self.corners.clear();
        let (triangle, last_column) = (bend.triangle(), grid.cells().max.x);
        for y in triangle.rows() {
            for (x, mask) in words(triangle.columns(y), last_column) {
                let first = Place { cell: Cell::new(x, y), ..bend.at };
                let bits = grid.corners(first) >> within_tile(x) & mask;
                self.work += ROW_WORK + CORNER_WORK * bits.count_ones();
                for corner in ones(bits).map(|x| first.shifted(x as i32, 0)) {
                    if bend.is_held_by(corner.cell, |dx, dy| grid.is_solid(corner.shifted(dx, dy)))
                    {
                        self.corners.push(corner.cell);
                    }
                }
            }
        }
    }

    /// Adds the convex hull of the corners to the slack. Any that are left were over the budget.
    fn wrap_corners(&mut self, bend: &Bend) {
        let mut from = bend.from.cell;
        while self.work < MAX_SEARCH_WORK {
            self.work += CORNER_WORK * self.corners.len() as u32;
            let reach = |cell: Cell| (cell.x - from.x).abs() + (cell.y - from.y).abs();
            let outermost = self.corners.iter().copied().reduce(|best, corner| {
                let is_further_out =
                    (bend.inwardness(from, best, corner), reach(best)) < (0, reach(corner));
                if is_further_out { corner } else { best }
            });
            let Some(corner) = outermost else { return };
            self.slack.push(Place { cell: corner, ..bend.at });
            self.corners.retain(|&other| bend.inwardness(corner, bend.to.cell, other) < 0);
            from = corner;
        }
    }
}

/// Whether a wall, an edge or dearer ground lies just inside a bend.
fn is_held(bend: &Bend, grid: &mut WindowMap) -> bool {
    let at = bend.at;
    if !grid.is_special(at) {
        return bend.is_held_by(at.cell, |dx, dy| grid.is_solid(at.shifted(dx, dy)));
    }
    let is_dearer = |place| grid.weight(place) > grid.weight(at);
    bend.is_held_by(at.cell, |dx, dy| {
        grid.quadrant(at, dx, dy).is_none_or(|round| round.into_iter().any(is_dearer))
    })
}

/// The part of some columns in each tile: its first column, and a mask of its length.
#[inline]
fn words([first, last]: [i32; 2], last_column: i32) -> impl Iterator<Item = (i32, u64)> {
    let last = last.min(last_column);
    let next = |&x: &i32| Some(x + TILE_SIDE - within_tile(x) as i32);
    let firsts = std::iter::successors(Some(first.max(0)), next).take_while(move |&x| x <= last);
    firsts.map(move |x| (x, u64::MAX >> (63 - (last - x).min(63))))
}
