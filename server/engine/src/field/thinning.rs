//! Fits a crowd into a glimpse: the nearest sources stay exact, the rest become centroids.

use std::ops::Range;

use npcgrid_protocol::Vec2;
use npcgrid_protocol::field::{Drift, MAX_CLASSES, Place};

use super::survey::Seen;
use crate::slot::Slot;
use crate::world::Area;

/// Classes with no more members than this stay exact however far off: the players in a horde.
const RARE: u32 = 32;
const MAX_CENTROIDS: usize = 256;

#[derive(Debug, Clone, Copy, Default)]
struct Sum {
    steps: [i64; 2],
    count: u32,
}

#[derive(Debug, Default)]
pub(super) struct Thinner {
    /// For each class, a grid over the area.
    sums: Vec<Sum>,
}

impl Thinner {
    /// Appends to `stack` at most `room` sources that stand for those of `stack[from]` in `area`,
    /// most exactly about its middle, and returns where they are.
    pub(super) fn thin(
        &mut self,
        stack: &mut Vec<Seen>,
        from: Range<usize>,
        area: Area,
        room: usize,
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
        let side = ((room / 3).min(MAX_CENTROIDS) / classes).isqrt().max(1);
        let kept = room - classes * side * side;
        let middle = (area.min + area.max) * 0.5;
        stack[start..].select_nth_unstable_by_key(kept, |source| {
            let distance_squared = (source.place.offset() - middle).length_squared();
            (members[usize::from(source.class)] > RARE, distance_squared.to_bits(), source.slot)
        });

        self.sums.clear();
        self.sums.resize(classes * side * side, Sum::default());
        for source in stack.drain(start + kept..) {
            let (within, size) = (source.place.offset() - area.min, area.max - area.min);
            let cell =
                |within: f32, size: f32| ((within / size * side as f32) as usize).min(side - 1);
            let row = usize::from(source.class) * side + cell(within.y, size.y);
            self.sums[row * side + cell(within.x, size.x)].add(&source);
        }
        let occupied = self.sums.iter().enumerate().filter(|(_, sum)| sum.count > 0);
        stack.extend(occupied.map(|(index, sum)| sum.centroid((index / (side * side)) as u8)));
        start..stack.len()
    }
}

impl Sum {
    fn add(&mut self, source: &Seen) {
        for (sum, steps) in self.steps.iter_mut().zip(source.place.steps()) {
            *sum += i64::from(steps) * i64::from(source.count);
        }
        self.count += source.count;
    }

    fn centroid(&self, class: u8) -> Seen {
        let place = Place::from_steps(self.steps.map(|sum| (sum / i64::from(self.count)) as i16));
        Seen { place, drift: Drift::new(Vec2::ZERO), class, slot: Slot::NOBODY, count: self.count }
    }
}
