//! Each NPC's nearest bodies. The server finds these itself: advice is too old to keep bodies apart.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x8, u32x8};
use npcgrid_protocol::Vec2;

use crate::position::Spot;
use crate::rulebook::{Role, Traits};
use crate::world::{Area, BySlot, Chore, Entry, LANES, Region, Rota, Slot, Strips, World};

const REFRESH_SECONDS: f32 = 0.2;
/// However fast bodies are or long the tick, they are looked for no further off than this.
const MAX_LOOKOUT_METRES: f32 = 12.0;
/// Bounds the search when thousands stand on one point.
const MAX_CANDIDATES: usize = 2048;
/// The low bits of a key hold the candidate's index.
const INDEX_MASK: u32 = 0xfff;

/// The bodies that an NPC could touch before its list is next refreshed, at most eight.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Neighbours {
    pub(super) slots: [u32; LANES],
    /// Its own radius plus the largest among them.
    reach_metres: f32,
}

impl Neighbours {
    /// The lanes of those whose gap to the NPC may be under `gap_metres` now.
    #[inline(always)]
    pub(super) fn within<S: Simd>(
        &self,
        simd: S,
        spots: &BySlot<Spot>,
        spot: Spot,
        gap_metres: f32,
    ) -> u8 {
        let [x, y] = spots.offsets(simd, spot, &self.slots);
        let range = self.reach_metres + gap_metres;
        let listed = u32x8::load_array(simd, self.slots).simd_ne(Slot::NOBODY.0);
        ((x * x + y * y).simd_lt(range * range) & listed).to_bitmask() as u8
    }
}

/// Refreshes the lists, a share of the regions on each tick.
#[derive(Debug)]
pub(crate) struct Lookout {
    rota: Rota,
    search: Search,
}

#[derive(Debug, Default)]
struct Search {
    strips: Strips,
    /// Gaps as integers, which order as the floats do, each with its candidate's index.
    keys: Vec<u32>,
}

impl Default for Lookout {
    fn default() -> Self {
        Self { rota: Rota::new(Chore::Neighbours), search: Search::default() }
    }
}

impl Lookout {
    pub(crate) fn refresh(&mut self, level: Level, world: &mut World) {
        let horizon = REFRESH_SECONDS.max(world.clock.dt) + world.clock.dt.min(REFRESH_SECONDS);
        // How far from its centre a body could touch something within the horizon.
        let extent = |traits: &Traits| {
            traits.radius + (traits.speed * horizon + 0.1).min(0.5 * MAX_LOOKOUT_METRES)
        };
        let solid = world.rulebook.kinds.iter().filter(|traits| traits.has_body());
        let widest = solid.map(extent).fold(0.0, f32::max);

        for &id in self.rota.take_turn(&mut world.regions, &world.clock, REFRESH_SECONDS, 0.0) {
            let World { rulebook, regions, npcs, .. } = world;
            let region: &Region = &regions[id];
            let (origin, entries) = (region.origin(), regions.entries(region));
            let area = Area::around(entries.iter().map(|entry| origin.to(entry.spot)));
            let mut widest_here = 0.0;
            self.search.strips.fill(regions, region, area.grown(2.0 * widest), |entry| {
                let traits =
                    Some(rulebook.traits(entry.kind)).filter(|traits| traits.has_body())?;
                widest_here = extent(traits).max(widest_here);
                Some([traits.radius, extent(traits)])
            });
            dispatch!(level, simd => {
                for &Entry { spot, slot, npc, kind, .. } in entries {
                    let traits = rulebook.traits(kind);
                    if traits.role == Role::Npc && traits.has_body() {
                        let (radius, extent) = (traits.radius, extent(traits));
                        let seeker = Seeker { slot, place: origin.to(spot), radius, extent };
                        npcs.neighbours[npc as usize] = self.search.nearest(simd, seeker, widest_here);
                    }
                }
            });
        }
    }
}

#[derive(Clone, Copy)]
struct Seeker {
    slot: Slot,
    place: Vec2,
    radius: f32,
    extent: f32,
}

impl Search {
    #[inline(always)]
    fn nearest<S: Simd>(&mut self, simd: S, seeker: Seeker, widest: f32) -> Neighbours {
        let mut range = self.strips.near(seeker.place, seeker.extent + widest);
        if range.len() > MAX_CANDIDATES {
            range.start += seeker.slot.0 as usize % (range.len() - MAX_CANDIDATES);
            range.end = range.start + MAX_CANDIDATES;
        }
        self.keys.resize(MAX_CANDIDATES + 2 * LANES, 0);
        let mut found = 0;
        let mut index = u32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]);
        for first in range.clone().step_by(LANES) {
            let lanes = self.strips.lanes(simd, first, seeker.place);
            let [radius, extent] = lanes.values;
            let distance = (lanes.x * lanes.x + lanes.y * lanes.y).sqrt();
            let close =
                distance.simd_lt(extent + seeker.extent) & lanes.slot.simd_ne(seeker.slot.0);
            let gap: f32x8<S> = distance - radius + (widest + 1.0);
            let keys = (gap.bitcast::<u32x8<S>>() & !INDEX_MASK) | index;
            keys.compress(close).store_slice(&mut self.keys[found..found + LANES]);
            found += close.to_bitmask().count_ones() as usize;
            index += LANES as u32;
        }
        if found > LANES {
            self.keep_least(simd, found);
        }

        let mut neighbours = Neighbours::default();
        let mut largest = 0.0;
        for (slot, key) in neighbours.slots.iter_mut().zip(&self.keys[..found.min(LANES)]) {
            let (member, [radius, _]) =
                self.strips.member(range.start + (key & INDEX_MASK) as usize);
            (*slot, largest) = (member.0, radius.max(largest));
        }
        Neighbours { reach_metres: seeker.radius + largest, ..neighbours }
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
