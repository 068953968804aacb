//! Which layers lead to which. It tells what a job must be shown, and proves at once that a layer
//! cannot be reached.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::budget::Budget;
use crate::position::{Layer, Position};
use crate::rules::Kind;
use crate::terrain::{Hop, Links, PlacedLink};

/// Past this many chains, all are forgotten.
const MAX_CHAINS: usize = 4096;

const LINK_WORK: u32 = 250;
const HOP_WORK: u32 = 20;

/// The hops between one layer and the others that one kind can take.
#[derive(Debug)]
pub struct Portals {
    /// Those that leave it and those that enter it, each sorted by the other layer.
    hops: [Vec<Hop>; 2],
    /// For each other layer that is no dead end, the ends of one link: here, and there.
    pub thoroughfares: Vec<[Position; 2]>,
}

impl Portals {
    fn new(links: &Links, layer: Layer, kind: Kind, budget: &mut Budget) -> Self {
        let all = links.on(layer).inspect(|_| budget.spend(LINK_WORK));
        let hops = all.filter(|link| link.admits(kind)).flat_map(PlacedLink::hops);
        let hops = hops.filter(|hop| hop.from.layer != hop.to.layer);
        let (mut out, mut into): (Vec<_>, Vec<_>) = hops.partition(|hop| hop.from.layer == layer);
        out.sort_by_key(|hop| hop.to.layer);
        into.sort_by_key(|hop| hop.from.layer);
        let ends = out.iter().map(|hop| [hop.from, hop.to]);
        let mut thoroughfares = Vec::from_iter(ends.chain(into.iter().map(|it| [it.to, it.from])));
        thoroughfares.sort_by_key(|[_, there]| there.layer);
        thoroughfares.dedup_by_key(|[_, there]| there.layer);
        thoroughfares.retain(|[_, there]| !is_dead_end(links, there.layer));
        Self { hops: [out, into], thoroughfares }
    }

    /// The hop to or from `other` whose end here is nearest to `position`.
    pub fn nearest(&self, is_entering: bool, other: Layer, position: Position) -> Option<Hop> {
        let ends = |hop: &Hop| if is_entering { [hop.to, hop.from] } else { [hop.from, hop.to] };
        let hops = &self.hops[usize::from(is_entering)];
        let hops = hops[hops.partition_point(|hop| ends(hop)[1].layer < other)..].iter();
        let metres = |hop: &&Hop| position.distance(ends(hop)[0]);
        let hops = hops.take_while(|hop| ends(hop)[1].layer == other);
        hops.min_by(|a, b| metres(a).total_cmp(&metres(b))).copied()
    }
}

/// Whether a layer has only one link, so that no way passes through it.
pub fn is_dead_end(links: &Links, layer: Layer) -> bool {
    links.on(layer).nth(1).is_none()
}

/// What has been worked out since any link last changed.
#[derive(Debug, Default)]
pub struct LayerGraph {
    portals: FxHashMap<(Layer, Kind), Arc<Portals>>,
    chains: FxHashMap<([Layer; 2], Kind), Option<Chain>>,
}

/// Layers that each lead to the next.
type Chain = Arc<[Layer]>;

impl LayerGraph {
    pub fn portals(
        &mut self,
        links: &Links,
        layer: Layer,
        kind: Kind,
        budget: &mut Budget,
    ) -> Arc<Portals> {
        let new = || Arc::new(Portals::new(links, layer, kind, budget));
        Arc::clone(self.portals.entry((layer, kind)).or_insert_with(new))
    }

    /// A short chain from one layer to another, if there is any.
    pub fn chain(
        &mut self,
        links: &Links,
        ends: [Layer; 2],
        kind: Kind,
        budget: &mut Budget,
    ) -> Option<Chain> {
        if let Some(chain) = self.chains.get(&(ends, kind)) {
            return chain.clone();
        } else if !ends.iter().all(|&layer| links.touch(layer)) {
            return None;
        } else if self.chains.len() == MAX_CHAINS {
            self.chains.clear();
        }
        let chain = self.search(links, ends, kind, budget);
        self.chains.insert((ends, kind), chain.clone());
        chain
    }

    /// Breadth first from both ends, and always where there are fewer hops. So a way between two of
    /// a hub's thousands of instances never looks at the rest.
    fn search(
        &mut self,
        links: &Links,
        ends: [Layer; 2],
        kind: Kind,
        budget: &mut Budget,
    ) -> Option<Chain> {
        let mut parents = ends.map(|end| FxHashMap::from_iter([(end, None)]));
        let mut queues = ends.map(|end| VecDeque::from([end]));
        let middle = 'search: loop {
            let fronts = [*queues[0].front()?, *queues[1].front()?];
            let portals = fronts.map(|layer| self.portals(links, layer, kind, budget));
            let side = usize::from(portals[1].hops[1].len() < portals[0].hops[0].len());
            queues[side].pop_front();
            for hop in &portals[side].hops[side] {
                budget.spend(HOP_WORK);
                let next = [hop.to, hop.from][side].layer;
                parents[side].entry(next).or_insert_with(|| {
                    queues[side].push_back(next);
                    Some(fronts[side])
                });
                if parents[1 - side].contains_key(&next) {
                    break 'search next;
                }
            }
        };
        let [mut chain, rest] = parents
            .map(|parents| Vec::from_iter(std::iter::successors(Some(middle), |it| parents[it])));
        chain.reverse();
        chain.extend(&rest[1..]);
        Some(chain.into())
    }
}
