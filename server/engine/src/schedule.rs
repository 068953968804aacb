//! Spreads work that recurs evenly over the ticks.

use std::time::Duration;

use npcgrid_protocol::Vec2;
use npcgrid_protocol::tile::TileAt;

use crate::clock::{Clock, Stamp};
use crate::position::Layer;
use crate::slot::Slot;
use crate::world::{Body, RegionId, Regions, World};

/// Goes round a list, as far on each tick as a budget allows.
///
/// The budget alone staggers the items: those that a full tick puts off stay that much later.
#[derive(Debug, Default)]
pub(crate) struct TimeSlicer {
    cursor: usize,
}

impl TimeSlicer {
    /// This tick's share of `work` that recurs each `period`, with room for catching up.
    pub(crate) fn share(work: usize, period: f32, clock: &Clock) -> f32 {
        1.25 * work as f32 * clock.dt / period
    }

    /// Calls `run` for the indices below `count` in turn. It returns what each has cost.
    pub(crate) fn run(&mut self, count: usize, mut budget: f32, mut run: impl FnMut(usize) -> f32) {
        // The list may have shrunk since the last round.
        let first = self.cursor.min(count);
        for index in (first..count).chain(0..first) {
            if budget <= 0.0 {
                self.cursor = index;
                return;
            }
            budget -= run(index);
        }
    }
}

/// A time slicer for a task that is done region by region.
#[derive(Debug, Default)]
pub(crate) struct RegionSlicer {
    slicer: TimeSlicer,
    /// By region.
    turns: Vec<Turn>,
}

#[derive(Debug, Clone, Copy, Default)]
struct Turn {
    /// Tells the region that last had a turn from a newer one with its id.
    serial: u32,
    last: Stamp,
    /// Whether something has happened that should not wait for the usual turn.
    is_dirty: bool,
}

impl RegionSlicer {
    /// A world of no more entities than this is never spread over ticks.
    const LEAST_SHARE: f32 = 512.0;

    /// Fills `due` with the regions whose turn it is: after the first of their `periods`, or the
    /// second if they are dirty. On the whole they come round no faster than `period`.
    pub(crate) fn take_due(
        &mut self,
        World { regions, clock, bodies, .. }: &World,
        period: f32,
        periods: impl Fn(RegionId) -> [f32; 2],
        due: &mut Vec<RegionId>,
    ) {
        self.turns.resize(regions.capacity(), Turn::default());
        due.clear();
        due.reserve(regions.capacity());
        let share = TimeSlicer::share(bodies.slot_count(), period, clock);
        self.slicer.run(regions.tour().len(), share.max(Self::LEAST_SHARE).floor(), |index| {
            let id = regions.tour()[index];
            let (region, turn) = (&regions[id], &mut self.turns[id.index()]);
            let wait = periods(id)[usize::from(turn.is_dirty)];
            let is_due = turn.serial != region.serial || clock.has_waited(turn.last, wait);
            if !is_due || region.population == 0 {
                return 0.0;
            }
            *turn = Turn { serial: region.serial, last: clock.stamp, is_dirty: false };
            due.push(id);
            region.population as f32
        });
    }

    /// Starts the next round at the first region.
    pub(crate) fn rewind(&mut self) {
        self.slicer = TimeSlicer::default();
    }

    /// Brings a region's turn forward. One that has had no turn yet is due anyway.
    pub(crate) fn mark_dirty(&mut self, id: RegionId) {
        if let Some(turn) = self.turns.get_mut(id.index()) {
            turn.is_dirty = true;
        }
    }

    /// The same for the regions within `metres` of a body.
    pub(crate) fn mark_around(&mut self, regions: &Regions, body: &Body, metres: f32) {
        let tile =
            |metres: f32| TileAt::of(body.position.moved(Vec2::new(metres, metres)).square());
        self.mark_tiles(regions, body.position.layer, [tile(-metres), tile(metres)]);
    }

    /// The same for the regions between two corners.
    pub(crate) fn mark_tiles(&mut self, regions: &Regions, layer: Layer, corners: [TileAt; 2]) {
        regions.between(layer, corners, |id| self.mark_dirty(id));
    }

    pub(crate) fn mark_all(&mut self) {
        self.turns.iter_mut().for_each(|turn| turn.is_dirty = true);
    }
}

/// Gives each entity one turn in a period, by a hash of its slot. It keeps no state and has no
/// budget, so it suits tasks that are cheap.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Stagger {
    /// The part of the period that this tick covers, in 2^-32.
    start: u32,
    length: u64,
}

impl Stagger {
    pub(crate) fn new(clock: &Clock, period: Duration) -> Self {
        let phase = |time: Duration| (time.as_micros() << 32).checked_div(period.as_micros());
        match (phase(clock.now), phase(clock.now + clock.length)) {
            (Some(start), Some(end)) => Self { start: start as u32, length: (end - start) as u64 },
            _ => Self { start: 0, length: u64::MAX },
        }
    }

    #[inline]
    pub(crate) fn is_due(self, slot: Slot) -> bool {
        u64::from(slot.0.wrapping_mul(0x9e37_79b9).wrapping_sub(self.start)) < self.length
    }
}
