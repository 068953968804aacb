//! Spreads the work that each region needs every so often evenly over the ticks.

use super::regions::{RegionId, Regions};
use crate::clock::{Clock, Stamp};

/// Work that is redone for each region every so often.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Chore {
    Neighbours,
    Field,
    Packs,
}

/// When a region last had a [`Chore`] done.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Turn {
    last: Option<Stamp>,
    /// Something has happened that should not wait for the usual turn.
    pub(super) stirred: bool,
}

/// Goes round the regions for one [`Chore`], a share of them on each tick.
///
/// The share alone staggers the regions: those that a full tick puts off stay that much later.
#[derive(Debug)]
pub(crate) struct Rota {
    chore: Chore,
    cursor: usize,
    due: Vec<RegionId>,
}

impl Rota {
    /// A small world is never spread over ticks.
    const LEAST_SHARE: f32 = 512.0;
    /// Room for regions that are stirred, and for catching up.
    const HEADROOM: f32 = 1.25;

    pub(crate) fn new(chore: Chore) -> Self {
        Self { chore, cursor: 0, due: Vec::new() }
    }

    /// The regions whose turn it is: after `period`, or after `stirred_period` if stirred.
    pub(crate) fn take_turn(
        &mut self,
        regions: &mut Regions,
        &Clock { stamp: now, dt, .. }: &Clock,
        period: f32,
        stirred_period: f32,
    ) -> &[RegionId] {
        let count = regions.tour().len();
        let share = Self::HEADROOM * regions.slot_count() as f32 * dt / period;
        let mut budget = share.max(Self::LEAST_SHARE) as i64;
        self.due.clear();
        self.due.reserve(regions.capacity());
        for index in (self.cursor..count).chain(0..self.cursor) {
            if budget <= 0 {
                self.cursor = index;
                break;
            }
            let id = regions.tour()[index];
            let region = &mut regions[id];
            let turn = &mut region.turns[self.chore as usize];
            let wait = if turn.stirred { stirred_period } else { period };
            // The tick that ends nearest to the period, so that its mean is the period.
            let is_due = turn.last.is_none_or(|last| now.seconds_since(last) + 0.5 * dt >= wait);
            if is_due && region.population > 0 {
                *turn = Turn { last: Some(now), stirred: false };
                budget -= i64::from(region.population);
                self.due.push(id);
            }
        }
        &self.due
    }
}
