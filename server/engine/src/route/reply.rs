//! The advice of one job, checked and kept until each of its members has been answered.

use std::iter;

use npcgrid_protocol::route::{MAX_STARTS, RouteAdvice, Verdict, Waypoint, Waypoints};
use npcgrid_protocol::wire::Packed;
use npcgrid_protocol::{MAX_ADVICE_BYTES, Origin, Rect};

use super::body::Anchor;
use super::window::Window;

#[derive(Debug, Default)]
pub struct Reply {
    /// Who gave the advice, if any came and it could be read.
    origin: Option<Origin>,
    verdicts: Vec<Verdict>,
    /// The two parts of its [`Waypoints`].
    is_flat: bool,
    bytes: Vec<u8>,
    /// In the window's cells.
    pub enclosure: Option<Rect>,
    /// For each waypoint, whether a new wall stands on the way from it.
    cuts: Vec<bool>,
}

impl Reply {
    pub fn clear(&mut self) {
        self.origin = None;
        self.verdicts.clear();
        self.bytes.clear();
        self.cuts.clear();
    }

    /// Takes untrusted advice into a cleared reply, which stays so if the advice is faulty.
    pub fn read(&mut self, advice: &[u8], origin: Origin, start_count: usize, cells: Rect) {
        let Ok(advice) = RouteAdvice::decode(advice, start_count, cells) else { return };
        self.verdicts.reserve(MAX_STARTS);
        self.bytes.reserve(MAX_ADVICE_BYTES);
        self.cuts.reserve(Waypoints::most(true));
        (self.origin, self.enclosure) = (Some(origin), advice.enclosure);
        self.verdicts.extend(advice.verdicts.iter().map(|&verdict| Verdict::from(verdict)));
        self.is_flat = advice.waypoints.is_flat;
        self.bytes.extend_from_slice(&advice.waypoints.bytes);
        self.cuts.resize(advice.waypoints.count(), false);
    }

    pub fn verdict(&self, member: usize) -> Option<(Verdict, Origin)> {
        self.verdicts.get(member).copied().zip(self.origin)
    }

    /// The way that begins at a waypoint.
    pub fn way(&self, first: u16) -> impl Iterator<Item = Waypoint> {
        let at = |index: u16| self.waypoint(index.into());
        iter::successors(Some(at(first)), move |waypoint| waypoint.next.map(at))
    }

    pub fn is_cut(&self, first: u16) -> bool {
        self.cuts[usize::from(first)]
    }

    /// Marks the ways that walk a leg which `is_cut`.
    pub fn mark_cuts(&mut self, window: &Window, mut is_cut: impl FnMut([Anchor; 2]) -> bool) {
        for index in 0..self.cuts.len() {
            let Waypoint { place, next, takes_link } = self.waypoint(index);
            let next = next.map_or(index, usize::from);
            let end = if takes_link { place } else { self.waypoint(next).place };
            let ends = window.anchor(place).zip(window.anchor(end));
            self.cuts[index] |= self.cuts[next] || ends.is_some_and(|ends| is_cut(ends.into()));
        }
    }

    fn waypoint(&self, index: usize) -> Waypoint {
        Waypoints { is_flat: self.is_flat, bytes: Packed(&self.bytes) }.at(index)
    }
}
