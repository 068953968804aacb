//! Ways round the walls of a glimpse.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::ground::{Ground, cell, side_in_cells};
use crate::vec2::Vec2;

/// Costs are whole numbers, and 99 / 70 is within 0.01% of the square root of two.
const STRAIGHT: u32 = 70;
const DIAGONAL: u32 = 99;
const UNREACHED: u32 = u32::MAX;
const MOVES: [[i32; 2]; 8] = [[1, 0], [-1, 0], [0, 1], [0, -1], [1, 1], [-1, 1], [1, -1], [-1, -1]];

/// The least cell of the square that a body takes up.
type Node = [i32; 2];

/// How far it is to walk to one goal from everywhere, by cells and in eight directions.
///
/// Make one before a search, and each question in the search is a look-up.
#[derive(Debug, Clone)]
pub struct DistanceMap {
    goal: Vec2,
    side: i32,
    /// Solid at each node where the body does not fit.
    room: Ground,
    costs: Vec<u32>,
}

impl Ground {
    /// The distances to `goal` for a body of `radius`.
    pub fn distances_to(&self, goal: Vec2, radius: f32) -> DistanceMap {
        let mut map = DistanceMap::new(self, goal, radius);
        map.flood(None);
        map
    }

    /// The corners of a short way for a body of `radius`, ending with `to`, if there is a way.
    pub fn route(&self, from: Vec2, to: Vec2, radius: f32) -> Option<Vec<Vec2>> {
        if self.is_clear(from, to, radius) {
            return Some(vec![to]);
        }
        let mut map = DistanceMap::new(self, to, radius);
        let start = map.node_at(from)?;
        map.flood(Some(start));
        map.cost(start)?;
        let nodes = std::iter::successors(Some(start), |&node| map.downhill(node));
        let (mut corners, mut corner, mut last) = (Vec::new(), from, from);
        for place in nodes.map(|node| map.middle(node)).chain([to]) {
            if last != corner && !self.is_clear(corner, place, radius) {
                corners.push(last);
                corner = last;
            }
            last = place;
        }
        corners.push(to);
        Some(corners)
    }
}

impl DistanceMap {
    /// The length of the walk from `place`, if there is a way.
    #[inline]
    pub fn distance(&self, place: Vec2) -> Option<f32> {
        Some(self.cost(self.node_at(place)?)? as f32 / STRAIGHT as f32)
    }

    /// Where to head from `place`, if there is a way: the next cell's middle, or at last the goal.
    #[inline]
    pub fn next(&self, place: Vec2) -> Option<Vec2> {
        let node = self.node_at(place)?;
        self.cost(node)?;
        Some(self.downhill(node).map_or(self.goal, |next| self.middle(next)))
    }

    fn new(ground: &Ground, goal: Vec2, radius: f32) -> Self {
        let (side, width, height) = (side_in_cells(radius), ground.width(), ground.height());
        let is_tight = |x, y| (y..y + side).any(|y| (x..x + side).any(|x| ground.is_solid(x, y)));
        let tight_cells = |x: u32, y: u32| {
            let bits = 0..(width - x).min(64);
            bits.map(|bit| u64::from(is_tight((x + bit) as i32, y as i32)) << bit).sum()
        };
        let room =
            if side == 1 { ground.clone() } else { Ground::from_fn(width, height, tight_cells) };
        Self { goal, side, room, costs: vec![UNREACHED; (width * height) as usize] }
    }

    /// Dijkstra's search from the goal, as far as `end` if there is one.
    fn flood(&mut self, end: Option<Node>) {
        let mut frontier = BinaryHeap::new();
        if let Some(goal) = self.node_at(self.goal) {
            let index = self.index(goal);
            self.costs[index] = 0;
            frontier.push(Reverse((0, goal)));
        }
        while let Some(Reverse((cost, node))) = frontier.pop().filter(|it| Some(it.0.1) != end) {
            if cost > self.costs[self.index(node)] {
                continue;
            }
            for way in MOVES {
                let Some((next, price)) = self.step(node, way) else { continue };
                let index = self.index(next);
                if cost + price < self.costs[index] {
                    self.costs[index] = cost + price;
                    frontier.push(Reverse((cost + price, next)));
                }
            }
        }
    }

    /// Where a move leads and what it costs, unless it meets a wall or cuts a corner.
    #[inline]
    fn step(&self, [x, y]: Node, [dx, dy]: [i32; 2]) -> Option<(Node, u32)> {
        let is_solid = |x, y| self.room.is_solid(x, y);
        let is_blocked = is_solid(x + dx, y + dy) || is_solid(x + dx, y) || is_solid(x, y + dy);
        (!is_blocked).then_some(([x + dx, y + dy], if dx * dy == 0 { STRAIGHT } else { DIAGONAL }))
    }

    fn downhill(&self, node: Node) -> Option<Node> {
        let cost = self.cost(node)?;
        let mut steps = MOVES.into_iter().filter_map(|way| self.step(node, way));
        let leads_on =
            |&(next, price): &(Node, u32)| self.cost(next).is_some_and(|it| it + price == cost);
        steps.find(leads_on).map(|(next, _)| next)
    }

    /// The nearest of the squares with room that cover `place`.
    #[inline]
    fn node_at(&self, place: Vec2) -> Option<Node> {
        let [x, y] = [cell(place.x), cell(place.y)];
        if self.side == 1 {
            return (!self.room.is_solid(x, y)).then_some([x, y]);
        }
        let back = |last: i32| last.saturating_sub(self.side - 1)..=last;
        let nodes = back(y).flat_map(|y| back(x).map(move |x| [x, y]));
        let gap = |node: &Node| self.middle(*node).distance(place).to_bits();
        nodes.filter(|&[x, y]| !self.room.is_solid(x, y)).min_by_key(gap)
    }

    fn middle(&self, [x, y]: Node) -> Vec2 {
        let half = 0.5 * self.side as f32;
        Vec2::new(x as f32 + half, y as f32 + half)
    }

    #[inline]
    fn cost(&self, node: Node) -> Option<u32> {
        Some(self.costs[self.index(node)]).filter(|&cost| cost != UNREACHED)
    }

    #[inline]
    fn index(&self, [x, y]: Node) -> usize {
        y as usize * self.room.width() as usize + x as usize
    }
}
