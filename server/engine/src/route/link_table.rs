//! The links of a window, as one body can take them.

use std::collections::VecDeque;
use std::sync::Arc;

use npcgrid_protocol::route::{Endpoint, Link, LinkList, MAX_LINKS, blobs_of};
use npcgrid_protocol::tile::TILE_SIDE;
use npcgrid_protocol::{Blob, Cell, Rect};

use super::body::{Anchor, Body, End};
use super::budget::Budget;
use super::layers::is_dead_end;
use super::question::Question;
use super::window::Window;
use crate::position::{Layer, Position};
use crate::rules::Kind;
use crate::terrain::{Hop, PlacedLink, Terrain};

/// So many tables are kept for later jobs.
const KEPT_TABLES: usize = 32;

const LOOKUP_WORK: u32 = 200;
const HOP_WORK: u32 = 150;

/// What a table was made for.
#[derive(Debug)]
struct Key {
    body: Body,
    kind: Kind,
    /// The layers of the starts and of the goal.
    ends: [Layer; 2],
    side: i32,
    areas: Vec<(Layer, Rect)>,
}

#[derive(Debug)]
pub struct LinkTable {
    key: Key,
    /// If there were too many links, the tile round which the nearest were chosen.
    middle: Option<Cell>,
    /// The hops that are yet to be listed.
    due: Vec<Hop>,
    records: Vec<Link>,
    /// Those with both ends in the window, sorted by their ends and then by cost.
    hops: Vec<([Anchor; 2], Hop)>,
    /// The starts of those that leave the window and the ends of those that enter it, each with the
    /// layer of its other end.
    pub loose_ends: [Vec<(Anchor, Layer)>; 2],
    pub blobs: Vec<Blob>,
}

impl LinkTable {
    /// One that has found its links, and has yet to [list](Self::list) them.
    pub fn new(
        question: &Question,
        window: &Window,
        terrain: &Terrain,
        budget: &mut Budget,
    ) -> Self {
        let &Question { body, kind, from, goal, .. } = question;
        let (links, ends) = (terrain.links(), [from, goal.layer]);
        let mut found = Vec::new();
        for (layer, cells) in window.areas() {
            let Some(floor) = terrain.layer(layer) else { continue };
            let is_shown =
                |end: &Position| end.layer == layer && cells.contains(floor.cell_of(*end));
            let near = links.in_columns_of(layer, floor.squares_of(cells));
            let near = near.inspect(|_| budget.spend(LOOKUP_WORK));
            found.extend(near.filter(|link| [link.hop.from, link.hop.to].iter().any(is_shown)));
        }
        found.sort_unstable_by_key(|link| link.hop.link);
        found.dedup_by_key(|link| link.hop.link);
        // A way takes the only link of a layer just if it has one end there.
        let is_needless =
            |layer| (ends[0] == layer) == (ends[1] == layer) && is_dead_end(links, layer);
        found.retain(|&&PlacedLink { hop: Hop { from, to, .. }, .. }| {
            from.layer == to.layer || !is_needless(from.layer) && !is_needless(to.layer)
        });
        let usable = found.into_iter().filter(|link| link.admits(kind));
        let mut due = Vec::from_iter(usable.flat_map(PlacedLink::hops));
        let middle = (due.len() > MAX_LINKS).then(|| {
            due.sort_by_cached_key(|hop| remoteness(hop, window));
            due.truncate(MAX_LINKS);
            tile_of(goal)
        });
        let key = Key { body, kind, ends, side: window.side, areas: window.areas().collect() };
        let (records, hops, loose_ends, blobs) = Default::default();
        Self { key, middle, due, records, hops, loose_ends, blobs }
    }

    /// Finds room for the body at the ends of its links, and tells whether it has finished before
    /// the budget did. `endpoint` is given those that are in the window.
    pub fn list(
        &mut self,
        (window, terrain): (&Window, &Terrain),
        budget: &mut Budget,
        mut endpoint: impl FnMut(Anchor, &mut Budget) -> Endpoint,
    ) -> bool {
        while !budget.is_spent()
            && let Some(hop) = self.due.pop()
        {
            budget.spend(HOP_WORK);
            let [Some(from), Some(to)] =
                [hop.from, hop.to].map(|end| self.anchor(end, window, terrain, budget))
            else {
                continue;
            };
            match (from, to) {
                (Some(from), Some(to)) => self.hops.push(([from, to], hop)),
                (Some(from), None) => self.loose_ends[0].push((from, hop.to.layer)),
                (None, Some(to)) => self.loose_ends[1].push((to, hop.from.layer)),
                (None, None) => continue,
            }
            let scale = terrain.layer(hop.from.layer).map_or(1.0, |it| it.world().cells_per_metre);
            let ends =
                [from, to].map(|end| end.map_or(Endpoint::OUTSIDE, |it| endpoint(it, budget)));
            self.records.push(Link { ends, cost: (hop.cost * scale as f32).into() });
        }
        if self.due.is_empty() && (!self.records.is_empty() || self.middle.is_some()) {
            self.hops.sort_by_key(|&(ends, hop)| (ends, hop.cost.to_bits()));
            self.blobs = blobs_of(Link::bytes_of(&std::mem::take(&mut self.records))).collect();
        }
        self.due.is_empty()
    }

    /// The anchor by an end of a link, or none if that is not shown. Neither, if there is no room.
    fn anchor(
        &self,
        end: Position,
        window: &Window,
        terrain: &Terrain,
        budget: &mut Budget,
    ) -> Option<Option<Anchor>> {
        let floor = terrain.layer(end.layer)?;
        let is_shown = |anchor: &Anchor| window.place(*anchor).is_some();
        if !is_shown(&Anchor { layer: end.layer, place: floor.cell_of(end).into() }) {
            return Some(None);
        }
        self.key.body.anchor(floor, end, End::OfLink, budget).map(|it| Some(it).filter(is_shown))
    }

    pub fn completeness(&self) -> LinkList {
        match self.middle {
            Some(_) => LinkList::Partial,
            None if self.blobs.is_empty() => LinkList::None,
            None => LinkList::All,
        }
    }

    /// The cheapest hop from one anchor to another.
    pub fn hop(&self, ends: [Anchor; 2]) -> Option<Hop> {
        let first = self.hops.get(self.hops.partition_point(|(other, _)| *other < ends));
        first.filter(|(other, _)| *other == ends).map(|&(_, hop)| hop)
    }
}

/// Links between the layers of the window come first, and then the nearest to its foci.
fn remoteness(hop: &Hop, window: &Window) -> (bool, u32) {
    let metres = [hop.from, hop.to]
        .map(|end| window.pane(end.layer).map_or(f32::INFINITY, |pane| pane.focus.distance(end)));
    let joins_panes = hop.from.layer != hop.to.layer && metres.iter().all(|it| it.is_finite());
    (!joins_panes, metres[0].min(metres[1]).to_bits())
}

fn tile_of(anchor: Anchor) -> Cell {
    Rect::at(anchor.place.cell).in_squares(TILE_SIDE).min
}

/// The latest tables, since on a level that one job can hold every goal has the same.
#[derive(Debug, Default)]
pub struct LinkTables(VecDeque<Arc<LinkTable>>);

impl LinkTables {
    pub fn get(&self, question: &Question, window: &Window) -> Option<Arc<LinkTable>> {
        let &Question { body, kind, from, goal, .. } = question;
        let serves = |table: &&Arc<LinkTable>| {
            let LinkTable { key, middle, .. } = &***table;
            (key.body, key.kind, key.ends, key.side)
                == (body, kind, [from, goal.layer], window.side)
                && window.areas().eq(key.areas.iter().copied())
                && middle.is_none_or(|middle| middle == tile_of(goal))
        };
        self.0.iter().find(serves).cloned()
    }

    pub fn keep(&mut self, table: Arc<LinkTable>) {
        self.0.truncate(KEPT_TABLES - 1);
        self.0.push_front(table);
    }

    /// Drops those that a change to these cells may have spoilt.
    pub fn invalidate(&mut self, layer: Layer, change: Rect) {
        self.0.retain(|table| {
            let reach = table.key.body.shape.reach();
            !table.key.areas.iter().any(|it| it.0 == layer && it.1.grown(reach).meets(change))
        });
    }
}
