//! The one spatial index: entities sorted by the tile that they stand on.
//!
//! A counting sort on every tick copies what the scans need into one array, so that glimpses and
//! neighbour searches read memory in order. Only occupied tiles exist, so the world has no edge.

use std::ops::{Index, IndexMut, Range};

use npcgrid_protocol::Vec2;
use npcgrid_protocol::field::Drift;
use npcgrid_protocol::tile::{TILE_SIDE, TileAt};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Bodies;
use crate::clock::Stamp;
use crate::position::{Layer, Position, Spot};
use crate::prefetch::prefetch_at;
use crate::rules::Kind;
use crate::slot::Slot;

/// There is room for this many from the start, so that straying onto a new tile seldom allocates.
const USUAL_REGIONS: usize = 128;

/// The tour is put in order again when one region in so many is out of its place.
const DISORDER: usize = 16;

/// A region's index. The default is the region of free slots, which nothing can find.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct RegionId(u32);

impl RegionId {
    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// An entity as the scans see it.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Entry {
    pub(crate) spot: Spot,
    pub(crate) slot: Slot,
    /// Its index among the NPCs, if it is one.
    pub(crate) npc: u32,
    pub(crate) drift: Drift,
    pub(crate) kind: Kind,
}

/// The entities on one tile of one layer.
#[derive(Debug, Clone, Default)]
pub(crate) struct Region {
    pub(crate) layer: Layer,
    pub(crate) tile: TileAt,
    entries: Range<u32>,
    pub(crate) population: u32,
    /// Tells it from the regions that had its id before. It is never zero.
    pub(crate) serial: u32,
    /// When a player was last known to be near. A new one is taken to have had one.
    pub(super) watched: Stamp,
}

impl Region {
    /// The least corner, from which places within the region count.
    pub(crate) fn origin(&self) -> Spot {
        Spot::new(self.corner())
    }

    /// The same as a position, at height zero.
    pub(crate) fn corner(&self) -> Position {
        Position::corner_of(self.tile.origin()).on(self.layer)
    }

    /// Its place along a curve that fills each layer in turn.
    fn z_order(&self) -> (Layer, u64) {
        let spread = |at: i32| {
            let halves = [16, 8, 4, 2, 1].map(|by| (by, u64::MAX / ((1 << by) + 1)));
            let bits = u64::from((at ^ i32::MIN) as u32);
            halves.into_iter().fold(bits, |bits, (by, mask)| (bits | bits << by) & mask)
        };
        (self.layer, spread(self.tile.y) << 1 | spread(self.tile.x))
    }
}

/// A rectangle, in metres from a region's origin.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Area {
    pub(crate) min: Vec2,
    pub(crate) max: Vec2,
}

impl Area {
    const EMPTY: Self = Self::from(Vec2::new(f32::MAX, f32::MAX), Vec2::new(f32::MIN, f32::MIN));

    const fn from(min: Vec2, max: Vec2) -> Self {
        Self { min, max }
    }

    /// The least area that holds `points`, of which there must be one.
    pub(crate) fn around(points: impl IntoIterator<Item = Vec2>) -> Self {
        // Plain comparisons: `f32::min` pays for NaNs, which cannot occur here.
        let (less, more) = (|a, b| if b < a { b } else { a }, |a, b| if b > a { b } else { a });
        points.into_iter().fold(Self::EMPTY, |Self { min, max }, Vec2 { x, y }| Self {
            min: Vec2::new(less(min.x, x), less(min.y, y)),
            max: Vec2::new(more(max.x, x), more(max.y, y)),
        })
    }

    pub(crate) fn grown(self, metres: f32) -> Self {
        let margin = Vec2::new(metres, metres);
        Self::from(self.min - margin, self.max + margin)
    }

    #[inline]
    pub(crate) fn contains(&self, Vec2 { x, y }: Vec2) -> bool {
        (x >= self.min.x) & (x <= self.max.x) & (y >= self.min.y) & (y <= self.max.y)
    }

    /// The tiles that it touches, counted from the region's own.
    pub(crate) fn tiles(self) -> impl Iterator<Item = [i32; 2]> {
        let tile = |metres: f32| (metres / TILE_SIDE as f32).floor() as i32;
        let columns = tile(self.min.x)..=tile(self.max.x);
        (tile(self.min.y)..=tile(self.max.y))
            .flat_map(move |y| columns.clone().map(move |x| [x, y]))
    }
}

#[derive(Debug)]
pub(crate) struct Regions {
    list: Vec<Region>,
    ids: FxHashMap<(Layer, TileAt), RegionId>,
    free: Vec<RegionId>,
    tour: Vec<RegionId>,
    /// How many regions have been added since the tour was put in order.
    newest: usize,
    entries: Vec<Entry>,
    /// Scratch, with room for a number for each region. In a sort, where its next entry goes.
    cursors: Vec<u32>,
}

impl Default for Regions {
    fn default() -> Self {
        let mut list = Vec::with_capacity(USUAL_REGIONS);
        list.push(Region::default());
        let ids = FxHashMap::with_capacity_and_hasher(USUAL_REGIONS, FxBuildHasher);
        let tour = Vec::with_capacity(USUAL_REGIONS);
        let (free, entries, cursors) = Default::default();
        Self { list, ids, free, tour, newest: 0, entries, cursors }
    }
}

impl Index<RegionId> for Regions {
    type Output = Region;
    fn index(&self, id: RegionId) -> &Region {
        &self.list[id.index()]
    }
}

impl IndexMut<RegionId> for Regions {
    fn index_mut(&mut self, id: RegionId) -> &mut Region {
        &mut self.list[id.index()]
    }
}

impl Regions {
    /// Counts one more entity on `tile`.
    pub(super) fn enter(&mut self, layer: Layer, tile: TileAt, now: Stamp) -> RegionId {
        let id = *self.ids.entry((layer, tile)).or_insert_with(|| {
            let id = self.free.pop().unwrap_or_else(|| {
                let id = RegionId(self.list.len() as u32);
                self.list.push(Region::default());
                self.tour.push(id);
                id
            });
            self.newest += 1;
            let serial = self.list[id.index()].serial.checked_add(1).unwrap_or(1);
            self.list[id.index()] =
                Region { layer, tile, serial, watched: now, ..Region::default() };
            id
        });
        self[id].population += 1;
        id
    }

    pub(super) fn leave(&mut self, id: RegionId) {
        self[id].population -= 1;
        if self[id].population == 0 {
            self.ids.remove(&(self[id].layer, self[id].tile));
            self.free.push(id);
        }
    }

    pub(super) fn sort(&mut self, bodies: &Bodies, now: Stamp) {
        if self.newest * DISORDER > self.tour.len() {
            self.tour.sort_unstable_by_key(|id| (self.list[id.index()].z_order(), id.0));
            self.newest = 0;
        }
        self.cursors.reserve(self.list.capacity() - self.cursors.len());
        self.cursors.resize(self.list.len(), 0);
        self.free.reserve(self.list.capacity() - self.free.len());
        let mut next = (bodies.slot_count() - bodies.len()) as u32;
        for id in &self.tour {
            let region = &mut self.list[id.index()];
            self.cursors[id.index()] = next;
            region.entries = next..next + region.population;
            next += region.population;
        }
        self.cursors[0] = 0;
        self.entries.resize(bodies.slot_count(), Entry::default());
        for (slot, (mark, &spot)) in (0..).zip(bodies.marks.0.iter().zip(&bodies.spots.0)) {
            let cursor = &mut self.cursors[mark.region.0 as usize];
            self.entries[*cursor as usize] = Entry {
                spot,
                slot: Slot(slot),
                npc: mark.npc,
                drift: mark.drift_at(now),
                kind: mark.kind,
            };
            *cursor += 1;
            let ahead = *cursor as usize + 3;
            prefetch_at(&self.entries, ahead);
        }
    }

    pub(super) fn mark_watched(&mut self, layer: Layer, corners: [TileAt; 2], now: Stamp) {
        let mut found = std::mem::take(&mut self.cursors);
        found.clear();
        self.between(layer, corners, |id| found.push(id.0));
        found.iter().for_each(|&id| self.list[id as usize].watched = now);
        self.cursors = found;
    }

    /// Every region that has an entity in it.
    pub(crate) fn occupied(&self) -> impl Iterator<Item = &Region> {
        self.tour.iter().map(|&id| &self[id]).filter(|region| region.population > 0)
    }

    /// Every region in an order that keeps neighbours together, but for the newest.
    pub(crate) fn tour(&self) -> &[RegionId] {
        &self.tour
    }

    /// How many regions there can be before the list of them grows.
    pub(crate) fn capacity(&self) -> usize {
        self.list.capacity()
    }

    /// Every region, vacant ones included.
    pub(crate) fn all(&self) -> &[Region] {
        &self.list
    }

    pub(crate) fn at(&self, layer: Layer, tile: TileAt) -> Option<&Region> {
        self.ids.get(&(layer, tile)).map(|&id| &self[id])
    }

    pub(crate) fn entries(&self, region: &Region) -> &[Entry] {
        &self.entries[region.entries.start as usize..region.entries.end as usize]
    }

    /// The entries of each other region that `area`, counted from `region`, touches.
    pub(crate) fn around(&self, region: &Region, area: Area) -> impl Iterator<Item = &[Entry]> {
        area.tiles().filter(|&tile| tile != [0, 0]).filter_map(move |[x, y]| {
            let tile = TileAt { x: region.tile.x + x, y: region.tile.y + y };
            self.ids.get(&(region.layer, tile)).map(|&id| self.entries(&self[id]))
        })
    }

    /// Visits each entry in `area`, counted from `region`, with its place. The region's own come first.
    #[inline]
    pub(crate) fn visit(&self, region: &Region, area: Area, mut visit: impl FnMut(&Entry, Vec2)) {
        let origin = region.origin();
        let (least, most) = (origin.moved(area.min), origin.moved(area.max));
        let [width, height] = least.steps_to(most).map(|steps| steps as u32 + 2);
        let chunks = [self.entries(region)].into_iter().chain(self.around(region, area));
        for chunk in chunks.flat_map(|entries| entries.chunks(u64::BITS as usize)) {
            // With no branch: whether an entry is inside is a toss-up.
            let mut inside = chunk.iter().rev().fold(0, |inside, entry| {
                let [x, y] = least.steps_to(entry.spot).map(|steps| steps.wrapping_add(1) as u32);
                inside << 1 | u64::from((x <= width) & (y <= height))
            });
            while inside != 0 {
                let entry = &chunk[inside.trailing_zeros() as usize];
                visit(entry, origin.to(entry.spot));
                inside &= inside - 1;
            }
        }
    }

    /// Visits the regions from one corner to the other, and perhaps some that are vacant.
    pub(crate) fn between(
        &self,
        layer: Layer,
        [min, max]: [TileAt; 2],
        visit: impl FnMut(RegionId),
    ) {
        let (columns, rows) = (min.x..=max.x, min.y..=max.y);
        if i64::from(max.x - min.x + 1) * i64::from(max.y - min.y + 1) > self.list.len() as i64 {
            let is_within = |&id: &RegionId| {
                let Region { layer: its, tile, .. } = self[id];
                its == layer && columns.contains(&tile.x) && rows.contains(&tile.y)
            };
            self.tour.iter().copied().filter(is_within).for_each(visit);
        } else {
            let tiles = rows.flat_map(|y| columns.clone().map(move |x| TileAt { x, y }));
            tiles.filter_map(|tile| self.ids.get(&(layer, tile)).copied()).for_each(visit);
        }
    }
}
