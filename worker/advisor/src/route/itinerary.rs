//! A* from gate to gate, thinned to stops that are one route job apart.
//!
//! Whether there is a way is exact. Its length is an estimate, since a room is taken to be crossed
//! in a straight line.

use std::iter;

use npcgrid_protocol::route::{Endpoint, ItineraryGlimpse, LEG_TILES};
use npcgrid_protocol::tile::TILE_SIDE;
use npcgrid_protocol::wire::WireError;
use npcgrid_protocol::{Blob, Cell, Rect};

use super::MAX_SEARCH_WORK;
use super::frontier::{Frontier, Inherited, NodeIndex};
use super::gates::{Gate, GateGraph, tile_of};
use super::tree::{Finding, LinkIndex, Tree};

const COST_PER_CELL: f64 = 16.0;

const GATE_TEST_WORK: u32 = 2;
const QUEUEING_WORK: u32 = 55;

/// The nodes of the search are the graph's gates. The starts are added to them first.
#[derive(Debug, Default)]
pub struct ItinerarySearch {
    graph: GateGraph,
    frontier: Frontier,
    /// For each node, which of its gate's rooms the search goes on into.
    onward: Vec<u8>,
    /// For each start, its node, if it has a room.
    start_nodes: Vec<Option<NodeIndex>>,
    /// For each node, the first stop on the way from it.
    stops: Inherited,
}

impl ItinerarySearch {
    /// Records a finding for each start, and returns the work that it took.
    pub fn run(
        &mut self,
        glimpse: &ItineraryGlimpse<'_>,
        blobs: &[Blob],
        tree: &mut Tree,
    ) -> Result<u32, WireError> {
        let (goal, starts) = (glimpse.ends[0], &glimpse.ends[1..]);
        self.graph.load(&glimpse.window, blobs)?;
        self.frontier.clear();
        self.onward.clear();
        self.start_nodes.clear();
        for &start in starts {
            let node = self.add_end(start);
            self.start_nodes.push(node);
        }
        let is_thorough = self.search(goal);
        self.stops.reset(&self.frontier);
        let mut round_goal = None;
        for (index, &start) in starts.iter().enumerate() {
            let node = self.start_nodes[index];
            // Summaries say nothing of what is joined within a tile, away from its borders.
            let may_share_pocket = node.is_none() && tile_of(start.cell()) == tile_of(goal.cell());
            let finding = match node {
                Some(node) if self.frontier.is_settled(node) => {
                    Finding::Way(self.first_stop(node, tree))
                }
                _ if !is_thorough || may_share_pocket => Finding::Undecided,
                _ => {
                    let round_goal =
                        round_goal.get_or_insert_with(|| self.graph.pocket_round(goal));
                    Finding::of_no_way([*round_goal, self.graph.pocket_round(start)])
                }
            };
            tree.record(finding);
        }
        Ok(self.graph.work)
    }

    /// Tells whether each start that is not settled has no way within the window.
    fn search(&mut self, goal: Endpoint) -> bool {
        let starts = self.graph.gates.iter().map(|start| Rect::at(start.cell));
        let Some(round_starts) = starts.reduce(Rect::union) else { return true };
        let start_count = self.graph.gates.len() as NodeIndex;
        if let Some(root) = self.add_end(goal) {
            self.frontier.offer(root, root, 0, || 0);
        } else if !self.graph.tiles().contains(tile_of(goal.cell())) {
            self.seed_horizon(goal.cell(), round_starts);
        }
        let mut starts_left = start_count;
        while let Some(node) = self.frontier.settle_next() {
            if node < start_count {
                starts_left -= 1;
            } else {
                self.expand(node, start_count, round_starts);
            }
            if starts_left == 0 || self.graph.work > MAX_SEARCH_WORK {
                return starts_left == 0;
            }
        }
        true
    }

    /// Takes the way to be straight from the edge of the window to a goal outside it. Only exits
    /// that are nearer to the goal than every start count, so that no traveller goes in circles.
    fn seed_horizon(&mut self, goal: Cell, round_starts: Rect) {
        let tiles = self.graph.tiles();
        let nearest = distance(goal, tiles.in_cells(TILE_SIDE));
        let furthest = distance(goal, round_starts) - f64::from(2 * TILE_SIDE);
        let first = self.graph.gates.len();
        let mut gates = std::mem::take(&mut self.graph.gates);
        let edge = tiles.cells().filter(|&tile| !tiles.grown(-1).contains(tile));
        let exits = edge.flat_map(|tile| self.graph.exits(tile));
        gates.extend(exits.filter(|exit| distance(goal, Rect::at(exit.cell)) < furthest));
        self.graph.work += QUEUEING_WORK * (gates.len() - first) as u32;
        self.graph.gates = gates;
        self.add_nodes();
        for (node, exit) in (0..).zip(&self.graph.gates).skip(first) {
            let beyond = cost(distance(goal, Rect::at(exit.cell)) - nearest);
            self.frontier.offer(node, node, beyond, || cost(distance(exit.cell, round_starts)));
        }
    }

    fn expand(&mut self, node: NodeIndex, start_count: NodeIndex, round_starts: Rect) {
        let from = self.graph.gates[node as usize];
        let room = from.rooms[usize::from(self.onward[node as usize])];
        let borders = self.graph.gates_round(room.tile());
        self.add_nodes();
        let has_starts = round_starts.in_squares(TILE_SIDE).contains(room.tile());
        let starts = 0..if has_starts { start_count } else { 0 };
        let so_far = self.frontier.cost(node);
        for others in borders.into_iter().chain([starts]) {
            self.graph.work += GATE_TEST_WORK * others.len() as u32;
            for other in others {
                let gate = &self.graph.gates[other as usize];
                if gate.beyond(room).is_none() || self.frontier.is_settled(other) {
                    continue;
                }
                // Rounding up keeps the estimate from ever exceeding the cost.
                let total =
                    so_far.saturating_add(cost(distance(from.cell, Rect::at(gate.cell))) + 1);
                let least_remaining = || cost(distance(gate.cell, round_starts));
                if self.frontier.offer(other, node, total, least_remaining) {
                    self.onward[other as usize] = u8::from(gate.rooms[0] == room);
                    self.graph.work += QUEUEING_WORK;
                }
            }
        }
    }

    /// Places stops along the way from a start, where it has none yet, and gives the first.
    fn first_stop(&mut self, start: NodeIndex, tree: &mut Tree) -> LinkIndex {
        let gate = |node: NodeIndex| self.graph.gates[node as usize];
        let is_within = |tiles: i32, stop: Cell, node| {
            let area = Rect::at(tile_of(stop)).grown(tiles);
            gate(node).rooms.iter().all(|room| area.contains(room.tile()))
        };
        // One tile is kept in hand, for travellers who turn to the next stop a little early.
        let stop = self.stops.of(start, &self.frontier, |node, parent| match parent {
            None => tree.link(gate(node).cell, None),
            Some((_, stop)) if is_within(LEG_TILES - 1, tree.cell(stop), node) => stop,
            Some((parent, stop)) => tree.link(gate(parent).cell, Some(stop)),
        });
        // The start has no need of that tile, and is spared a very short first leg.
        let way = iter::successors(Some(start), |&node| self.frontier.parent(node));
        let mut first_leg = way.take_while(|&node| gate(node).cell != tree.cell(stop));
        let is_in_reach =
            |&next: &LinkIndex| first_leg.all(|node| is_within(LEG_TILES, tree.cell(next), node));
        tree.next(stop).filter(is_in_reach).unwrap_or(stop)
    }

    fn add_end(&mut self, end: Endpoint) -> Option<NodeIndex> {
        let room = self.graph.room_of(end)?;
        self.graph.gates.push(Gate { cell: end.cell(), rooms: [room; 2] });
        self.add_nodes();
        Some(self.graph.gates.len() as NodeIndex - 1)
    }

    /// Gives a node to each gate that has none.
    fn add_nodes(&mut self) {
        while self.onward.len() < self.graph.gates.len() {
            self.frontier.add();
            self.onward.push(0);
        }
    }
}

/// In cells, from a cell to the nearest of an area. Every step is exactly rounded.
#[inline]
fn distance(cell: Cell, area: Rect) -> f64 {
    let dx = f64::from(cell.x.abs_diff(cell.x.max(area.min.x).min(area.max.x)));
    let dy = f64::from(cell.y.abs_diff(cell.y.max(area.min.y).min(area.max.y)));
    (dx * dx + dy * dy).sqrt()
}

#[inline]
fn cost(cells: f64) -> u32 {
    (cells * COST_PER_CELL) as u32
}
