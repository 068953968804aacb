//! The latest changes to the terrain, against which advice that was on its way is checked.

use std::collections::VecDeque;

use npcgrid_protocol::Rect;
use rustc_hash::FxHashMap;

use crate::position::Layer;

/// Of anything older than this many edits, only the bounds on each layer are kept.
const REMEMBERED: usize = 1024;

/// A moment, as the number of edits before it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Stamp(u64);

#[derive(Debug, Default)]
pub struct Edits {
    count: u64,
    /// Newest first.
    latest: VecDeque<(Layer, Rect)>,
    /// For each layer, the moment after the last edit that has been forgotten, and the bounds of all.
    forgotten: FxHashMap<Layer, (Stamp, Rect)>,
}

impl Edits {
    pub fn stamp(&self) -> Stamp {
        Stamp(self.count)
    }

    pub fn record(&mut self, layer: Layer, area: Rect) {
        if self.latest.len() == REMEMBERED
            && let Some((layer, area)) = self.latest.pop_back()
        {
            let after = Stamp(self.count - self.latest.len() as u64);
            let forgotten = self.forgotten.entry(layer).or_insert((after, area));
            *forgotten = (after, forgotten.1.union(area));
        }
        self.latest.push_front((layer, area));
        self.count += 1;
    }

    /// The bounds of what has changed in an area since `stamp`.
    pub fn since(&self, stamp: Stamp, layer: Layer, area: Rect) -> Option<Rect> {
        let newer = self.latest.iter().take((self.count - stamp.0) as usize);
        let newer = newer.filter(|(edited, _)| *edited == layer).map(|(_, change)| change);
        let forgotten = self.forgotten.get(&layer).filter(|(after, _)| after.0 > stamp.0);
        let changes = newer.chain(forgotten.map(|(_, bounds)| bounds));
        let inside = changes.filter(|change| change.meets(area));
        inside.map(|change| change.intersection(area)).reduce(Rect::union)
    }
}
