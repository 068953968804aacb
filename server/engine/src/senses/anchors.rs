//! The spatial index under [`sightings`](super::sightings): anchors, by the square that they are in.

use npcgrid_protocol::Vec2;
use rustc_hash::FxHashMap;

use super::sightings::Side;
use crate::position::{Layer, Position, Spot};

const LEAST_SIDE_METRES: u32 = 32;

pub(super) type Square = (Layer, [i32; 2]);

/// Where a character was when it was last indexed.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Anchor {
    pub(super) position: Position,
    pub(super) side: Side,
}

impl Anchor {
    pub(super) fn spot(&self) -> Spot {
        Spot::new(self.position)
    }
}

/// An anchor as a square holds it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Entry {
    pub(super) spot: Spot,
    pub(super) key: u32,
    /// For an NPC, the square of how far off an enemy's anchor is listed.
    pub(super) reach_squared: f32,
    /// An NPC's own, or those that look for an enemy.
    pub(super) factions: u64,
}

impl Entry {
    pub(super) fn of_enemy(key: u32, anchor: &Anchor) -> Self {
        Self { spot: anchor.spot(), key, reach_squared: 0.0, factions: anchor.side.enemy_of }
    }
}

#[derive(Debug, Default)]
pub(super) struct SpatialHash {
    squares: FxHashMap<Square, Vec<Entry>>,
    spare: Vec<Vec<Entry>>,
    /// The side of a square is two to this power, in metres.
    side_bits: u32,
}

impl SpatialHash {
    /// For searches of about `reach_metres`. Those touch about four squares: each is a cache miss
    /// or two, which costs more than the entries that smaller squares would save.
    pub(super) fn new(reach_metres: f32) -> Self {
        let side_metres = ((1.5 * reach_metres) as u32).max(LEAST_SIDE_METRES).next_power_of_two();
        Self { side_bits: side_metres.ilog2(), ..Self::default() }
    }

    pub(super) fn insert(&mut self, anchor: &Anchor, entry: Entry) {
        let square = self.squares.entry((anchor.position.layer, self.square(anchor.position)));
        square.or_insert_with(|| self.spare.pop().unwrap_or_default()).push(entry);
    }

    fn remove(&mut self, anchor: &Anchor, key: u32) {
        let square = (anchor.position.layer, self.square(anchor.position));
        let Some(entries) = self.squares.get_mut(&square) else { return };
        if let Some(place) = entries.iter().position(|entry| entry.key == key) {
            entries.swap_remove(place);
        }
        if entries.is_empty() {
            self.spare.extend(self.squares.remove(&square));
        }
    }

    /// Removes from one square every entry that `is_gone`.
    pub(super) fn purge(&mut self, square: Square, is_gone: impl Fn(u32) -> bool) {
        let Some(entries) = self.squares.get_mut(&square) else { return };
        entries.retain(|entry| !is_gone(entry.key));
        if entries.is_empty() {
            self.spare.extend(self.squares.remove(&square));
        }
    }

    pub(super) fn square_of(&self, position: Position) -> Square {
        (position.layer, self.square(position))
    }

    /// The entries of a square.
    pub(super) fn within(&self, square: Square) -> &[Entry] {
        self.squares.get(&square).map_or(&[], Vec::as_slice)
    }

    /// Moves an entry within its layer.
    pub(super) fn shift(&mut self, old: &Anchor, new: &Anchor, entry: Entry) {
        let square = self.square(old.position);
        if square != self.square(new.position) {
            self.remove(old, entry.key);
            return self.insert(new, entry);
        }
        let mut entries = self.squares.get_mut(&(old.position.layer, square)).into_iter().flatten();
        if let Some(held) = entries.find(|held| held.key == entry.key) {
            *held = entry;
        }
    }

    /// Every entry within `metres` of either of two positions on one layer, and some beyond.
    #[inline]
    pub(super) fn around(
        &self,
        positions: [Position; 2],
        metres: f32,
    ) -> impl Iterator<Item = &Entry> {
        self.squares_round(positions, metres).flat_map(|square| self.within(square))
    }

    /// The squares that those are in.
    #[inline]
    pub(super) fn squares_round(
        &self,
        positions: [Position; 2],
        metres: f32,
    ) -> impl Iterator<Item = Square> + use<> {
        let corners = |by| positions.map(|at| self.square(at.moved(Vec2::new(by, by))));
        let ([low, other_low], [high, other_high]) = (corners(-metres), corners(metres));
        let [columns, rows] =
            [0, 1].map(|it| low[it].min(other_low[it])..high[it].max(other_high[it]) + 1);
        rows.flat_map(move |y| columns.clone().map(move |x| (positions[0].layer, [x, y])))
    }

    #[inline]
    fn square(&self, position: Position) -> [i32; 2] {
        let cell = position.square();
        [cell.x >> self.side_bits, cell.y >> self.side_bits]
    }
}
