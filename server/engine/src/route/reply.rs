//! The advice of one job, checked and kept until each of its members has been answered.

use std::iter;

use npcgrid_protocol::route::{MAX_STARTS, MAX_WAYPOINTS, RouteAdvice, Verdict, Waypoint};
use npcgrid_protocol::{Cell, Origin, Rect};

use super::body::Body;

#[derive(Debug, Default)]
pub struct Reply {
    /// Who gave the advice, if any came and it could be read.
    origin: Option<Origin>,
    /// The least cell of the window.
    corner: Cell,
    verdicts: Vec<Verdict>,
    waypoints: Vec<Waypoint>,
    enclosure: Option<Rect>,
    /// For each waypoint, whether a new wall stands on the way from it.
    cuts: Vec<bool>,
}

impl Reply {
    pub fn clear(&mut self) {
        self.origin = None;
        self.verdicts.clear();
        self.waypoints.clear();
        self.cuts.clear();
    }

    /// Takes untrusted advice into a cleared reply, which stays so if the advice is faulty.
    pub fn read(&mut self, advice: &[u8], origin: Origin, start_count: usize, window: Rect) {
        let max = window.max.shifted(-window.min.x, -window.min.y);
        let cells = Rect { min: Cell::default(), max };
        let Ok(advice) = RouteAdvice::decode(advice, start_count, cells) else { return };
        self.verdicts.reserve(MAX_STARTS);
        self.waypoints.reserve(MAX_WAYPOINTS);
        self.cuts.reserve(MAX_WAYPOINTS);
        (self.origin, self.corner, self.enclosure) = (Some(origin), window.min, advice.enclosure);
        self.verdicts.extend(advice.verdicts.iter().map(|&verdict| Verdict::from(verdict)));
        self.waypoints.extend_from_slice(&advice.waypoints);
        self.cuts.resize(self.waypoints.len(), false);
    }

    pub fn verdict(&self, member: usize) -> Option<(Verdict, Origin)> {
        self.verdicts.get(member).copied().zip(self.origin)
    }

    /// The anchors of the way that begins at a waypoint.
    pub fn way(&self, first: u16) -> impl Iterator<Item = Cell> + Clone {
        let at = |index: u16| self.waypoints[usize::from(index)];
        iter::successors(Some(at(first)), move |waypoint| waypoint.next().map(at))
            .map(|waypoint| self.placed(waypoint.cell()))
    }

    pub fn is_cut(&self, first: u16) -> bool {
        self.cuts[usize::from(first)]
    }

    pub fn enclosure(&self) -> Option<Rect> {
        self.enclosure
            .map(|Rect { min, max }| Rect { min: self.placed(min), max: self.placed(max) })
    }

    /// Marks the ways that come near `change` and are not known to be clear. `is_clear` is given the
    /// ends of a segment, and how many of its rows are near.
    pub fn mark_cuts(
        &mut self,
        body: Body,
        change: Rect,
        mut is_clear: impl FnMut([Cell; 2], u32) -> bool,
    ) {
        for (index, waypoint) in self.waypoints.iter().enumerate() {
            let next = waypoint.next().map_or(index, usize::from);
            let ends = [waypoint.cell(), self.waypoints[next].cell()].map(|end| self.placed(end));
            let bounds = Rect::at(ends[0]).union(Rect::at(ends[1])).grown(body.overhang());
            let near = bounds.intersection(change);
            self.cuts[index] |=
                self.cuts[next] || near.area() > 0 && !is_clear(ends, near.height() as u32);
        }
    }

    fn placed(&self, cell: Cell) -> Cell {
        self.corner.shifted(cell.x, cell.y)
    }
}
