//! The latest changes to the terrain, against which advice that was on its way is checked.

use std::collections::VecDeque;

use npcgrid_protocol::Rect;

use crate::position::Layer;

/// Of anything older than this many edits, all is taken to have changed.
const REMEMBERED: usize = 1024;

/// A moment, as the number of edits before it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Stamp(u64);

#[derive(Debug, Default)]
pub struct Edits {
    count: u64,
    /// Newest first.
    latest: VecDeque<(Layer, Rect)>,
}

impl Edits {
    pub fn stamp(&self) -> Stamp {
        Stamp(self.count)
    }

    pub fn record(&mut self, layer: Layer, area: Rect) {
        self.latest.truncate(REMEMBERED - 1);
        self.latest.push_front((layer, area));
        self.count += 1;
    }

    /// The bounds of what has changed in an area since `stamp`.
    pub fn since(&self, stamp: Stamp, layer: Layer, area: Rect) -> Option<Rect> {
        let newer = self.count - stamp.0;
        if newer > self.latest.len() as u64 {
            return Some(area);
        }
        let edits = self.latest.range(..newer as usize);
        let inside = edits.filter(|&&(edited, change)| edited == layer && change.meets(area));
        inside.map(|(_, change)| change.intersection(area)).reduce(Rect::union)
    }
}
