//! What stands in and round one region, sorted into horizontal strips for SIMD range scans.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, u32x8};
use npcgrid_protocol::Vec2;

use super::regions::{Area, Entry, Region, Regions};
use crate::columns::LANES;
use crate::slot::Slot;

const STRIPS: usize = 32;
/// There is room for this many from the start, so that only a record crowd allocates.
const USUAL_MEMBERS: usize = 1024;
/// Where the lanes after the last member stand.
const NOWHERE: f32 = 1e6;

/// One entity, with two numbers of the caller's choosing.
#[derive(Debug, Clone, Copy, Default)]
struct Member {
    place: Vec2,
    slot: u32,
    values: [f32; 2],
}

/// Eight members, placed relative to a point.
pub(crate) struct Lanes<S: Simd> {
    pub(crate) x: f32x8<S>,
    pub(crate) y: f32x8<S>,
    pub(crate) slot: u32x8<S>,
    pub(crate) values: [f32x8<S>; 2],
}

#[derive(Debug)]
pub(crate) struct Strips {
    unsorted: Vec<Member>,
    x: Vec<f32>,
    y: Vec<f32>,
    slot: Vec<u32>,
    values: [Vec<f32>; 2],
    /// Where each strip starts; the last ends at `unsorted.len()`.
    starts: [u32; STRIPS],
    top: f32,
    strips_per_metre: f32,
}

impl Default for Strips {
    fn default() -> Self {
        let column = || Vec::with_capacity(USUAL_MEMBERS);
        Self {
            unsorted: Vec::with_capacity(USUAL_MEMBERS),
            x: column(),
            y: column(),
            slot: Vec::with_capacity(USUAL_MEMBERS),
            values: [column(), column()],
            starts: [0; STRIPS],
            top: 0.0,
            strips_per_metre: 0.0,
        }
    }
}

impl Strips {
    /// Collects the entities in `area` for which `values` has an answer.
    #[inline]
    pub(crate) fn fill(
        &mut self,
        regions: &Regions,
        region: &Region,
        area: Area,
        mut values: impl FnMut(&Entry) -> Option<[f32; 2]>,
    ) {
        self.unsorted.clear();
        regions.visit(region, area, |entry, place| {
            if let Some(values) = values(entry) {
                self.unsorted.push(Member { place, slot: entry.slot.0, values });
            }
        });
        self.top = area.min.y;
        self.strips_per_metre = STRIPS as f32 / (area.max.y - area.min.y).max(1.0);
        self.sort();
    }

    fn sort(&mut self) {
        let mut cursors = [0; STRIPS];
        for member in &self.unsorted {
            cursors[self.strip(member.place.y)] += 1;
        }
        let mut next = 0;
        for cursor in &mut cursors {
            next += std::mem::replace(cursor, next);
        }
        self.starts = cursors;

        let padded = self.unsorted.len() + LANES;
        let [first, second] = &mut self.values;
        for (column, fill) in
            [(&mut self.x, NOWHERE), (&mut self.y, 0.0), (first, 0.0), (second, 0.0)]
        {
            column.clear();
            column.resize(padded, fill);
        }
        self.slot.resize(padded, 0);
        for member in &self.unsorted {
            let cursor = &mut cursors[self.strip(member.place.y)];
            let index = *cursor as usize;
            (self.x[index], self.y[index]) = (member.place.x, member.place.y);
            [self.values[0][index], self.values[1][index]] = member.values;
            self.slot[index] = member.slot;
            *cursor += 1;
        }
    }

    #[inline]
    fn strip(&self, y: f32) -> usize {
        (((y - self.top) * self.strips_per_metre) as u32 as usize).min(STRIPS - 1)
    }

    /// The indices of the members that may be within `reach` of `place`. A vector that starts
    /// inside the range may run past it, into members that are further away.
    #[inline]
    pub(crate) fn near(&self, place: Vec2, reach: f32) -> std::ops::Range<usize> {
        let end = self.starts.get(self.strip(place.y + reach) + 1);
        let end = end.map_or(self.unsorted.len(), |&end| end as usize);
        self.starts[self.strip(place.y - reach)] as usize..end
    }

    /// Those of all members, by index.
    pub(crate) fn slots(&self) -> impl Iterator<Item = Slot> {
        self.slot[..self.unsorted.len()].iter().map(|&slot| Slot(slot))
    }

    #[inline]
    pub(crate) fn member(&self, index: usize) -> (Slot, [f32; 2]) {
        (Slot(self.slot[index]), [self.values[0][index], self.values[1][index]])
    }

    #[inline(always)]
    pub(crate) fn lanes<S: Simd>(&self, simd: S, first: usize, from: Vec2) -> Lanes<S> {
        let range = first..first + LANES;
        Lanes {
            x: f32x8::from_slice(simd, &self.x[range.clone()]) - from.x,
            y: f32x8::from_slice(simd, &self.y[range.clone()]) - from.y,
            slot: u32x8::from_slice(simd, &self.slot[range.clone()]),
            values: [
                f32x8::from_slice(simd, &self.values[0][range.clone()]),
                f32x8::from_slice(simd, &self.values[1][range]),
            ],
        }
    }
}
