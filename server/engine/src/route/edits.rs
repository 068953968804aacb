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
    /// Newest first. One with no area is a change to the layer's links.
    latest: VecDeque<(Layer, Option<Rect>)>,
    /// The moments after the last change of a whole layer, and of a link, that has been forgotten.
    /// They count for all layers, so that nothing is kept for one that is gone.
    replaced: Stamp,
    relinked: Stamp,
    /// For each layer, the moment after the last edit that has been forgotten, and the bounds of all.
    forgotten: FxHashMap<Layer, (Stamp, Rect)>,
}

impl Edits {
    pub fn stamp(&self) -> Stamp {
        Stamp(self.count)
    }

    pub fn record(&mut self, layer: Layer, area: Rect) {
        self.push(layer, Some(area));
    }

    pub fn record_link(&mut self, layer: Layer) {
        self.push(layer, None);
    }

    fn push(&mut self, layer: Layer, area: Option<Rect>) {
        if self.latest.len() == REMEMBERED
            && let Some((layer, area)) = self.latest.pop_back()
        {
            let after = Stamp(self.count - self.latest.len() as u64);
            match area {
                None => self.relinked = after,
                Some(Rect::EVERYWHERE) => {
                    self.replaced = after;
                    self.forgotten.remove(&layer);
                }
                Some(area) => {
                    let forgotten = self.forgotten.entry(layer).or_insert((after, area));
                    *forgotten = (after, forgotten.1.union(area));
                }
            }
        }
        self.latest.push_front((layer, area));
        self.count += 1;
    }

    /// The bounds of what has changed in an area since `stamp`.
    pub fn since(&self, stamp: Stamp, layer: Layer, area: Rect) -> Option<Rect> {
        let forgotten = self.forgotten.get(&layer).filter(|(after, _)| after.0 > stamp.0);
        let changes = (self.newer(stamp, layer).flatten())
            .chain(forgotten.map(|&(_, bounds)| bounds))
            .chain((self.replaced.0 > stamp.0).then_some(area));
        let inside = changes.filter(|change| change.meets(area));
        inside.map(|change| change.intersection(area)).reduce(Rect::union)
    }

    /// Whether any link of a layer may have changed since `stamp`.
    pub fn has_relinked(&self, stamp: Stamp, layer: Layer) -> bool {
        self.relinked.0 > stamp.0 || self.newer(stamp, layer).any(|area| area.is_none())
    }

    fn newer(&self, stamp: Stamp, layer: Layer) -> impl Iterator<Item = Option<Rect>> {
        let newer = self.latest.iter().take((self.count - stamp.0) as usize);
        newer.filter(move |(edited, _)| *edited == layer).map(|&(_, area)| area)
    }
}
