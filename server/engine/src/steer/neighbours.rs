//! Each NPC's nearest bodies. The server finds these itself: advice is too old to keep bodies apart.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x8, mask32x8, u32x8};
use npcgrid_protocol::Vec2;

use super::contact::{MARGIN_METRES, TOUCH_METRES, notice_seconds};
use crate::columns::{Columns, LANES, columnar};
use crate::executor::Executor;
use crate::position::Spot;
use crate::rules::{Role, Traits};
use crate::schedule::RegionSlicer;
use crate::slot::{BySlot, Slot};
use crate::wide::{Spots, Vectors, flags, words};
use crate::world::{Area, Entry, Event, RegionId, Strips, World};

pub(super) const MAX_NEIGHBOURS: usize = 8;
const REFRESH_SECONDS: f32 = 0.2;
/// Where an NPC has more bodies than this in range, one that it had no room for may soon be the
/// nearest. Its region is packed, and is refreshed twice as often.
const PACKED: usize = 12;
/// However fast bodies are or long the tick, they are looked for no further off than this.
const MAX_RANGE_METRES: f32 = 12.0;
/// Bounds the search when thousands stand on one point.
const MAX_CANDIDATES: usize = 2048;
/// The low bits of a key hold the candidate's index.
const INDEX_MASK: u32 = 0xfff;
/// Another thread is worth waking for so many regions.
const REGIONS_PER_THREAD: usize = 8;

columnar! {
    /// The bodies that an NPC could touch before its list is next refreshed.
    pub(super) struct Neighbours in NeighboursBlock {
        /// Filled from the front.
        pub(super) slots: [Slot; MAX_NEIGHBOURS],
        /// Its own radius plus the largest among them.
        reach_metres: f32,
        has_player: bool,
    }
}

/// The bodies round eight NPCs.
pub(super) struct CloseBodies<S: Simd> {
    /// For each, a bit for every neighbour that may be close enough to mind.
    pub(super) close: u32x8<S>,
    /// Whether one of those may call for avoidance.
    pub(super) is_in_the_way: mask32x8<S>,
}

impl NeighboursBlock {
    /// For NPCs at `spots` with these top speeds and desired velocities.
    #[inline(always)]
    pub(super) fn close_bodies<S: Simd>(
        &self,
        simd: S,
        all: &BySlot<Spot>,
        (spots, top_speed, desired): (Spots<S>, f32x8<S>, Vectors<S>),
        dt: f32,
    ) -> CloseBodies<S> {
        let reach = f32x8::load_array(simd, self.reach_metres);
        let notice = top_speed * notice_seconds(dt) + TOUCH_METRES;
        let half_width = (reach + MARGIN_METRES) * desired.length_squared().sqrt();
        let has_player = flags(simd, &self.has_player);
        let (mut close, mut is_in_the_way) = (u32x8::splat(simd, 0), mask32x8::splat(simd, false));
        for (place, slots) in self.slots.iter().enumerate() {
            let is_listed = words(simd, slots).simd_ne(Slot::NOBODY.0);
            if !is_listed.any_true() {
                break;
            }
            let offset = spots.to(Spots::of(simd, all, slots));
            let (distance, along) = (offset.length_squared().sqrt(), offset.dot(desired));
            let gap = distance - reach;
            let is_close = is_listed & gap.simd_lt(notice);
            let is_ahead = along.simd_gt(0.0) & offset.cross(desired).abs().simd_lt(half_width);
            // Of the gap between two bodies, each may take half in one tick.
            let is_hit = (along * (2.0 * dt)).simd_gt((gap - MARGIN_METRES) * distance);
            close = is_close.select(close | 1 << place, close);
            is_in_the_way |=
                is_close & (has_player | gap.simd_lt(TOUCH_METRES) | is_ahead | is_hit);
        }
        CloseBodies { close, is_in_the_way }
    }
}

/// Refreshes the lists, a share of the regions on each tick.
#[derive(Debug, Default)]
pub(super) struct NeighbourQuery {
    slicer: RegionSlicer,
    due: Vec<RegionId>,
    /// By region.
    is_packed: Vec<bool>,
    /// One for each thread.
    searches: Vec<Search>,
}

#[derive(Debug, Default)]
struct Search {
    /// Each NPC's index, with its new list.
    found: Vec<(u32, Neighbours)>,
    packed: Vec<RegionId>,
    /// The most bodies that an NPC of the present region has had in range.
    most: usize,
    /// Each body with its radius, which is negated for a player, and its extent.
    strips: Strips,
    /// Among storeys, the height of each.
    heights: Vec<f32>,
    /// Gaps as integers, which order as the floats do, each with its candidate's index.
    keys: Vec<u32>,
}

impl NeighbourQuery {
    pub(super) fn on_event(&mut self, world: &World, event: Event) {
        match event {
            Event::Spawned(slot) | Event::Jumped(slot) | Event::TagsChanged(slot) => {
                self.slicer.mark_dirty(world.bodies.marks[slot].region);
            }
            Event::Reloaded { .. } => self.slicer.mark_all(),
            _ => {}
        }
    }

    pub(super) fn refresh(
        &mut self,
        (level, executor): (Level, &dyn Executor),
        world: &World,
        lists: &mut Columns<Neighbours>,
    ) {
        let (regions, is_packed) = (&world.regions, &mut self.is_packed);
        is_packed.resize(regions.capacity(), false);
        let packed = regions.tour().iter().filter(|id| is_packed[id.index()]);
        let extra = packed.map(|&id| regions[id].population as f32).sum::<f32>();
        let mean = REFRESH_SECONDS / (1.0 + extra / world.bodies.slot_count() as f32);
        let period = |id: RegionId| REFRESH_SECONDS * if is_packed[id.index()] { 0.5 } else { 1.0 };
        self.slicer.take_due(world, mean, |id| [period(id), 0.0], &mut self.due);
        self.searches.resize_with(executor.threads(), Search::default);
        let share = self.due.len().div_ceil(executor.threads()).max(REGIONS_PER_THREAD);
        executor.for_each(self.due.chunks(share).zip(&mut self.searches), |(due, search)| {
            search.list_in(level, world, due);
        });
        self.due.iter().for_each(|id| is_packed[id.index()] = false);
        for id in self.searches.iter_mut().flat_map(|it| it.packed.drain(..)) {
            is_packed[id.index()] = true;
        }
        for (npc, neighbours) in self.searches.iter_mut().flat_map(|it| it.found.drain(..)) {
            lists.set(npc as usize, neighbours);
        }
    }
}

impl Search {
    /// Finds the neighbours of every NPC in the `due` regions.
    fn list_in(&mut self, level: Level, world: &World, due: &[RegionId]) {
        let horizon = REFRESH_SECONDS.max(world.clock.dt) + world.clock.dt.min(REFRESH_SECONDS);
        // How far from its centre a body could touch something within the horizon.
        let extent = |traits: &Traits, factor: f32| {
            traits.radius + (traits.speed * factor * horizon + 0.1).min(0.5 * MAX_RANGE_METRES)
        };
        let solid = world.rulebook.kinds.iter().filter(|traits| traits.has_body());
        let widest = solid.map(|traits| extent(traits, world.statuses.haste())).fold(0.0, f32::max);
        let extent = |traits, slot| extent(traits, world.statuses.of(slot).speed_factor.max(1.0));

        let World { rulebook, regions, .. } = world;
        self.packed.reserve(regions.capacity());
        self.found.reserve(due.iter().map(|&id| regions[id].population as usize).sum());
        for (id, region) in due.iter().map(|&id| (id, &regions[id])) {
            let (origin, entries) = (region.origin(), regions.entries(region));
            let area = Area::around(entries.iter().map(|entry| origin.to(entry.spot)));
            let mut widest_here = 0.0;
            self.strips.fill(regions, region, area.grown(2.0 * widest), |entry| {
                let traits =
                    Some(rulebook.traits(entry.kind)).filter(|traits| traits.has_body())?;
                let extent = extent(traits, entry.slot);
                widest_here = extent.max(widest_here);
                let sign = if traits.role == Role::Player { -1.0 } else { 1.0 };
                Some([sign * traits.radius, extent])
            });
            let floor = world.terrain.layer(region.layer).filter(|floor| floor.has_heights());
            let height = |slot: Slot| world.bodies.all[slot].position.height.metres() as f32;
            self.heights.clear();
            if floor.is_some() {
                self.heights.extend(self.strips.slots().map(height));
                self.heights.extend([0.0; LANES]);
            }
            let storey = floor.map(|floor| floor.eye_level().metres() as f32);
            dispatch!(level, simd => {
                for &Entry { spot, slot, npc, kind, .. } in entries {
                    let traits = rulebook.traits(kind);
                    if traits.role == Role::Npc && traits.has_body() {
                        let (radius, extent) = (traits.radius, extent(traits, slot));
                        let storey = storey.map(|metres| (height(slot), metres));
                        let query = Query { slot, place: origin.to(spot), radius, extent, storey };
                        let neighbours = self.nearest(simd, query, widest_here);
             self.found.push((npc, neighbours));
                    }
                }
            });
            self.packed.extend((std::mem::take(&mut self.most) > PACKED).then_some(id));
        }
    }
}

#[derive(Clone, Copy)]
struct Query {
    slot: Slot,
    place: Vec2,
    radius: f32,
    extent: f32,
    /// Among storeys: its height, and the difference in height at which bodies cease to touch.
    storey: Option<(f32, f32)>,
}

impl Search {
    #[inline(always)]
    fn nearest<S: Simd>(&mut self, simd: S, query: Query, widest: f32) -> Neighbours {
        let mut range = self.strips.near(query.place, query.extent + widest);
        if range.len() > MAX_CANDIDATES {
            range.start += query.slot.0 as usize % (range.len() - MAX_CANDIDATES);
            range.end = range.start + MAX_CANDIDATES;
        }
        self.keys.resize(MAX_CANDIDATES + 2 * LANES, 0);
        let mut found = 0;
        let mut index = u32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]);
        for first in range.clone().step_by(LANES) {
            let lanes = self.strips.lanes(simd, first, query.place);
            let [radius, extent] = lanes.values;
            let distance = (lanes.x * lanes.x + lanes.y * lanes.y).sqrt();
            let mut close =
                distance.simd_lt(extent + query.extent) & lanes.slot.simd_ne(query.slot.0);
            let mut gap: f32x8<S> = distance - radius.abs() + (widest + 1.0);
            if let Some((height, storey)) = query.storey {
                // Those who may be further up a stair are listed after those on the level.
                let rise =
                    (f32x8::from_slice(simd, &self.heights[first..first + LANES]) - height).abs();
                close &= rise.simd_lt(distance + storey);
                gap += rise;
            }
            let keys = (gap.bitcast::<u32x8<S>>() & !INDEX_MASK) | index;
            keys.compress(close).store_slice(&mut self.keys[found..found + LANES]);
            found += close.to_bitmask().count_ones() as usize;
            index += LANES as u32;
        }
        self.most = self.most.max(found);
        if found > LANES {
            self.keep_least(simd, found);
        }

        let mut neighbours = Neighbours::default();
        let mut largest = 0.0;
        for (slot, key) in neighbours.slots.iter_mut().zip(&self.keys[..found.min(LANES)]) {
            let (member, [radius, _]) =
                self.strips.member(range.start + (key & INDEX_MASK) as usize);
            (*slot, largest) = (member, radius.abs().max(largest));
            neighbours.has_player |= radius < 0.0;
        }
        Neighbours { reach_metres: query.radius + largest, ..neighbours }
    }

    /// Moves the least of the first `found` keys to the front.
    #[inline(always)]
    fn keep_least<S: Simd>(&mut self, simd: S, found: usize) {
        self.keys[found..found + LANES].fill(u32::MAX);
        let vectors = self.keys[..found.next_multiple_of(LANES)].as_chunks::<LANES>().0;
        let mut least = [0; LANES];
        let mut floor = 0;
        for key in &mut least {
            // Keys below the floor wrap round to the top.
            let mut best = u32x8::splat(simd, u32::MAX);
            for &keys in vectors {
                best = best.min(u32x8::load_array(simd, keys) - floor);
            }
            *key = best.reduce_min() + floor;
            floor = *key + 1;
        }
        self.keys[..LANES].copy_from_slice(&least);
    }
}
