//! Ways round walls: routes over cells, and itineraries over summaries of tiles.
//!
//! Each job is one search from the goal, which serves all of its starts. Costs are integers and
//! ties are broken by the order of discovery, so the answer is the same everywhere.

mod exam;
mod frontier;
mod gates;
mod itinerary;
mod jump;
mod pocket;
mod taut;
#[cfg(test)]
mod tests;
mod tree;
mod window_map;

use npcgrid_protocol::route::{ItineraryGlimpse, RouteGlimpse};
use npcgrid_protocol::wire::WireError;
use npcgrid_protocol::{Blob, JobKind};

use self::itinerary::ItinerarySearch;
use self::jump::JumpSearch;
use self::pocket::Pockets;
use self::taut::StringPuller;
use self::tree::{Finding, Tree};
use self::window_map::WindowMap;
use crate::registry::Advise;

/// A search gives up after this much work. What follows it, tautening a route or flooding an
/// itinerary's pockets, gives up after as much again.
const MAX_SEARCH_WORK: u32 = 200_000_000;

/// Answers route jobs, in memory that it keeps from one to the next.
#[derive(Debug, Default)]
pub(crate) struct RouteAdvisor {
    grid: WindowMap,
    search: JumpSearch,
    puller: StringPuller,
    pockets: Pockets,
    tree: Tree,
}

impl Advise for RouteAdvisor {
    fn kind(&self) -> JobKind {
        JobKind::ROUTE
    }

    fn advise(
        &mut self,
        glimpse: &[u8],
        blobs: &[Blob],
        advice: &mut Vec<u8>,
    ) -> Result<u32, WireError> {
        let RouteGlimpse { window, goal, starts } = RouteGlimpse::decode(glimpse, blobs.len())?;
        let Self { grid, search, puller, pockets, tree } = self;
        let starts = starts.iter().map(|start| start.cell());
        grid.load(&window, blobs)?;
        let is_thorough = search.run(grid, goal, starts.clone());
        tree.clear();
        puller.begin(search);
        pockets.clear();
        let mut round_goal = None;
        for start in starts {
            let finding = if let Some(node) = search.settled_at(grid, start) {
                Finding::Way(puller.way_from(node, search, grid, tree))
            } else if is_thorough && !grid.is_solid(start) {
                let round_goal = *round_goal.get_or_insert_with(|| pockets.round(grid, goal));
                Finding::of_no_way([round_goal, pockets.round(grid, start)])
            } else {
                Finding::Undecided
            };
            tree.record(finding);
        }
        Ok(tree.write(advice) + grid.work + search.work + puller.work + pockets.work)
    }

    fn exam(&self, glimpse: &mut Vec<u8>) -> Vec<Blob> {
        vec![exam::write_route(glimpse)]
    }
}

/// Answers itinerary jobs, in memory that it keeps from one to the next.
#[derive(Debug, Default)]
pub(crate) struct ItineraryAdvisor {
    search: ItinerarySearch,
    tree: Tree,
}

impl Advise for ItineraryAdvisor {
    fn kind(&self) -> JobKind {
        JobKind::ITINERARY
    }

    fn advise(
        &mut self,
        glimpse: &[u8],
        blobs: &[Blob],
        advice: &mut Vec<u8>,
    ) -> Result<u32, WireError> {
        let glimpse = ItineraryGlimpse::decode(glimpse, blobs.len())?;
        self.tree.clear();
        let work = self.search.run(&glimpse, blobs, &mut self.tree)?;
        Ok(work + self.tree.write(advice))
    }

    fn exam(&self, glimpse: &mut Vec<u8>) -> Vec<Blob> {
        vec![exam::write_itinerary(glimpse)]
    }
}
