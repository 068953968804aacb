//! Fits a crowd into a glimpse: the nearest sources stay exact, the rest become centroids.

use std::ops::Range;

use npcgrid_protocol::Vec2;
use npcgrid_protocol::field::{Drift, MAX_CLASSES, Place};

use super::survey::Seen;
use crate::position::Height;
use crate::slot::Slot;
use crate::world::Area;

/// Classes with no more members than this stay exact however far off: the players in a horde.
const RARE: u32 = 32;
const MAX_CENTROIDS: usize = 256;
/// A metre up counts as so many along, since most of another storey is hidden.
const RISE_WEIGHT: f32 = 8.0;

#[derive(Debug, Clone, Copy, Default)]
struct Sum {
    steps: [i64; 2],
    height: i64,
    count: u32,
}

#[derive(Debug, Default)]
pub(super) struct Thinner {
    /// For each class and each band of heights, a grid over the area.
    sums: Vec<Sum>,
}

impl Thinner {
    /// Appends to `stack` at most `room` sources that stand for those of `stack[from]` in `area`,
    /// most exactly about its middle, and at the `height` of its subjects, and returns where they
    /// are. Those that are a `headroom` apart in height are not merged, as far as there is room.
    pub(super) fn thin(
        &mut self,
        stack: &mut Vec<Seen>,
        from: Range<usize>,
        (area, height): (Area, Height),
        (room, headroom): (usize, Height),
    ) -> Range<usize> {
        let start = stack.len();
        let mut members = [0; MAX_CLASSES];
        for index in from {
            let source = stack[index];
            if area.contains(source.place.offset()) {
                members[usize::from(source.class)] += source.count;
                stack.push(source);
            }
        }
        if stack.len() - start <= room {
            return start..stack.len();
        }

        let classes = members.iter().rposition(|&count| count > 0).map_or(1, |last| last + 1);
        let heights = stack[start..].iter().map(|source| source.height.0);
        let lowest = heights.clone().min().unwrap_or(0);
        let rise = (heights.max().unwrap_or(0) - lowest) as usize;
        let each = ((room / 3).min(MAX_CENTROIDS) / classes).max(1);
        let thickness = (headroom.0 as usize).max(rise / each + 1);
        let bands = rise / thickness + 1;
        let side = (each / bands).isqrt();
        let sums_each = bands * side * side;
        let kept = room - classes * sums_each;
        let middle = (area.min + area.max) * 0.5;
        stack[start..].select_nth_unstable_by_key(kept, |source| {
            let rise = RISE_WEIGHT * height.to(source.height);
            let distance_squared = (source.place.offset() - middle).length_squared() + rise * rise;
            (members[usize::from(source.class)] > RARE, distance_squared.to_bits(), source.slot)
        });

        self.sums.clear();
        self.sums.resize(classes * sums_each, Sum::default());
        for source in stack.drain(start + kept..) {
            let (within, size) = (source.place.offset() - area.min, area.max - area.min);
            let cell =
                |within: f32, size: f32| ((within / size * side as f32) as usize).min(side - 1);
            let band = (source.height.0 - lowest) as usize / thickness;
            let row = (usize::from(source.class) * bands + band) * side + cell(within.y, size.y);
            self.sums[row * side + cell(within.x, size.x)].add(&source);
        }
        let occupied = self.sums.iter().enumerate().filter(|(_, sum)| sum.count > 0);
        stack.extend(occupied.map(|(index, sum)| sum.centroid((index / sums_each) as u8)));
        start..stack.len()
    }
}

impl Sum {
    fn add(&mut self, source: &Seen) {
        for (sum, steps) in self.steps.iter_mut().zip(source.place.steps()) {
            *sum += i64::from(steps) * i64::from(source.count);
        }
        self.height += i64::from(source.height.0) * i64::from(source.count);
        self.count += source.count;
    }

    fn centroid(&self, class: u8) -> Seen {
        let place = Place::from_steps(self.steps.map(|sum| (sum / i64::from(self.count)) as i16));
        let (count, height) = (self.count, Height((self.height / i64::from(self.count)) as i32));
        Seen { place, drift: Drift::new(Vec2::ZERO), class, slot: Slot::NOBODY, count, height }
    }
}
