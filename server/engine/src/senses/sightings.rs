//! Couplings: which enemies each NPC has within sight, by lazy positional updates.
//!
//! The index knows a character only by its anchor, the middle of a covering circle, and hears of
//! it again when it leaves that circle. Each NPC lists the enemies whose anchors are within its
//! sight plus two covers, which is all that it could see before one of the two is indexed again.
//! Refining that list against true positions gives its couplings.

use super::anchors::{Anchor, Entry, SpatialHash, Square};
pub use super::watchlist::MAX_LISTED;
use super::watchlist::Watchlist;
use crate::position::{Position, Spot};
use crate::prefetch::{prefetch, prefetch_at};
use crate::slot::{Slot, SlotSet};

/// Covers the rounding of distances.
const SLACK_METRES: f32 = 0.01;

/// What a character is to the index. The default is nothing.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Side {
    /// How far round it it looks.
    pub sight_metres: f32,
    /// The bit of the faction whose enemies it looks for, if it looks.
    pub faction: u64,
    /// Those of the factions that look for it.
    pub enemy_of: u64,
}

impl Side {
    #[inline]
    fn watches(self) -> bool {
        self.faction != 0
    }

    #[inline]
    fn is_watched(self) -> bool {
        self.enemy_of != 0
    }
}

/// How far a character has moved from its anchor.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Moved {
    Little,
    OutOfCover,
    /// Out of the reach of all who listed it, or to another layer.
    Far,
}

/// The index and the lists. Characters are known by small numbers.
#[derive(Debug, Default)]
pub struct Sightings {
    cover_metres: f32,
    /// The furthest that any NPC lists an enemy's anchor.
    reach_metres: f32,
    spots: Vec<Spot>,
    anchors: Vec<Anchor>,
    lists: Vec<Watchlist>,
    enemies: SpatialHash,
    npcs: SpatialHash,
    /// The enemies within reach of the NPC that is being listed.
    found: Vec<u32>,
    /// Those who have been withdrawn since the last purge, and the squares that have traces of them.
    withdrawn: SlotSet,
    stale: Vec<Square>,
    /// How many entries have been looked at to index characters.
    pub(super) work: usize,
}

impl Sightings {
    /// An empty index for NPCs that see at most `sight_metres`. With no cover, every move is indexed.
    pub fn new(cover_metres: f32, sight_metres: f32) -> Self {
        let reach_metres = sight_metres + 2.0 * cover_metres + SLACK_METRES;
        let hash = || SpatialHash::new(reach_metres);
        Self { cover_metres, reach_metres, enemies: hash(), npcs: hash(), ..Self::default() }
    }

    /// Adds a character, or gives it another side. Returns whether it did either.
    pub fn set(&mut self, key: u32, side: Side, position: Position) -> bool {
        let is_change = self.would_change(key, side);
        if is_change {
            self.withdraw(key);
            self.purge();
            self.insert(key, Anchor { position, side });
        }
        is_change
    }

    pub(super) fn would_change(&self, key: u32, side: Side) -> bool {
        let known = self.anchors.get(key as usize).map_or(Side::default(), |it| it.side);
        side != known && [side, known].iter().any(|it| it.watches() || it.is_watched())
    }

    #[inline]
    pub(crate) fn watches(&self, key: u32) -> bool {
        self.anchors.get(key as usize).is_some_and(|it| it.side.watches())
    }

    fn insert(&mut self, key: u32, anchor: Anchor) {
        let index = key as usize;
        if index >= self.anchors.len() {
            self.spots.resize(index + 1, Spot::default());
            self.anchors.resize(index + 1, Anchor::default());
            self.lists.resize_with(index + 1, Watchlist::default);
        }
        (self.spots[index], self.anchors[index]) = (anchor.spot(), anchor);
        self.lists[index].clear();
        if anchor.side.is_watched() {
            self.enemies.insert(&anchor, Entry::of_enemy(key, &anchor));
            self.relist(key, None, Some(&anchor));
        }
        if anchor.side.watches() {
            let entry = self.entry(key, &anchor);
            self.npcs.insert(&anchor, entry);
            self.list_enemies(&anchor, entry);
        }
    }

    /// Removes a character, and any coupling with it.
    pub fn remove(&mut self, key: u32) {
        self.withdraw(key);
        self.purge();
    }

    /// The same, but others go on listing it until the next [`purge`](Self::purge).
    pub(super) fn withdraw(&mut self, key: u32) {
        let Some(anchor) = self.anchors.get_mut(key as usize).map(std::mem::take) else { return };
        if anchor.side.is_watched() {
            self.stale.extend(self.npcs.squares_round([anchor.position; 2], self.reach_metres));
        } else if anchor.side.watches() {
            self.stale.push(self.npcs.square_of(anchor.position));
        } else {
            return;
        }
        self.lists[key as usize].clear();
        self.withdrawn.grow_to(Slot(key));
        self.withdrawn.insert(Slot(key));
    }

    /// Goes once through the squares and the lists that have any who were withdrawn, however many.
    pub(super) fn purge(&mut self) {
        if self.stale.is_empty() {
            return;
        }
        self.stale.sort_unstable();
        self.stale.dedup();
        let is_gone = |key: u32| self.withdrawn.contains(Slot(key));
        for square in self.stale.drain(..) {
            self.enemies.purge(square, is_gone);
            self.npcs.purge(square, is_gone);
            self.npcs
                .within(square)
                .iter()
                .for_each(|it| self.lists[it.key as usize].purge(is_gone));
        }
        self.withdrawn.clear();
    }

    /// Says where a character is now, and returns whether it had to be indexed again.
    pub fn report(&mut self, key: u32, position: Position) -> bool {
        let side = self.anchors.get(key as usize).map_or(Side::default(), |it| it.side);
        let moved = self.follow(key, position);
        if moved == Moved::Far {
            self.set(key, side, position);
        }
        moved != Moved::Little
    }

    /// The same, but one that has gone far is only withdrawn. This is all that most moves cost.
    #[inline]
    pub(super) fn follow(&mut self, key: u32, position: Position) -> Moved {
        let anchor = self.anchors.get(key as usize);
        let Some(anchor) = anchor.filter(|it| it.side.watches() | it.side.is_watched()) else {
            return Moved::Little;
        };
        self.spots[key as usize] = Spot::new(position);
        let strayed_squared = anchor.position.to(position).length_squared();
        let has_left = strayed_squared > self.cover_metres * self.cover_metres
            || anchor.position.layer != position.layer;
        if has_left {
            self.reindex(key, Anchor { position, side: anchor.side })
        } else {
            Moved::Little
        }
    }

    fn reindex(&mut self, key: u32, new: Anchor) -> Moved {
        let old = self.anchors[key as usize];
        let [from, to] = [old.position, new.position];
        if from.layer != to.layer || from.to(to).length() > self.reach_metres {
            self.withdraw(key);
            return Moved::Far;
        }
        self.anchors[key as usize] = new;
        if new.side.is_watched() {
            self.enemies.shift(&old, &new, Entry::of_enemy(key, &new));
            self.relist(key, Some(&old), Some(&new));
        }
        if new.side.watches() {
            let entry = self.entry(key, &new);
            self.npcs.shift(&old, &new, entry);
            self.list_enemies(&new, entry);
        }
        Moved::OutOfCover
    }

    /// That of an NPC.
    fn entry(&self, key: u32, anchor: &Anchor) -> Entry {
        let reach_metres = anchor.side.sight_metres + 2.0 * self.cover_metres + SLACK_METRES;
        let (spot, factions) = (anchor.spot(), anchor.side.faction);
        Entry { spot, key, reach_squared: reach_metres * reach_metres, factions }
    }

    /// Makes an NPC's list afresh, and returns its nearest coupling.
    fn list_enemies(&mut self, anchor: &Anchor, npc: Entry) -> Option<u32> {
        let list = &mut self.lists[npc.key as usize];
        list.clear();
        self.found.clear();
        self.enemies.around([anchor.position; 2], self.reach_metres).for_each(|enemy| {
            self.work += 1;
            if lists(&npc, enemy) {
                self.found.push(enemy.key);
            }
        });
        if self.found.len() > MAX_LISTED {
            let spot = self.spots[npc.key as usize];
            self.found.select_nth_unstable_by_key(MAX_LISTED, |&enemy| {
                (spot.to(self.spots[enemy as usize]).length_squared().to_bits(), enemy)
            });
        }
        self.found.iter().for_each(|&enemy| list.add(enemy));
        self.refine(npc.key)
    }

    #[cold]
    fn list_again(&mut self, key: u32) -> Option<u32> {
        let anchor = self.anchors[key as usize];
        self.list_enemies(&anchor, self.entry(key, &anchor))
    }

    /// Fetches what refining an NPC's list will read first...
    #[inline]
    pub(super) fn prefetch(&self, key: u32) {
        prefetch_at(&self.lists, key as usize);
        prefetch_at(&self.anchors, key as usize);
        prefetch_at(&self.spots, key as usize);
    }

    /// ...and what it will read next.
    #[inline]
    pub(super) fn prefetch_list(&self, key: u32) {
        let enemies = self.lists.get(key as usize).map_or(&[][..], |list| &list.enemies);
        (0..enemies.len()).step_by(16).for_each(|place| prefetch(&enemies[place]));
    }

    /// Moves an enemy from the lists that reach its `old` anchor to those that reach the `new`.
    fn relist(&mut self, enemy: u32, old: Option<&Anchor>, new: Option<&Anchor>) {
        let Some((from, to)) = old.or(new).zip(new.or(old)) else { return };
        let entries = [old, new].map(|anchor| anchor.map(|it| Entry::of_enemy(enemy, it)));
        let listed = |npc: &Entry| entries.map(|entry| entry.is_some_and(|it| lists(npc, &it)));
        self.npcs.around([from.position, to.position], self.reach_metres).for_each(|npc| {
            self.work += 1;
            match listed(npc) {
                [true, false] => self.lists[npc.key as usize].remove(enemy),
                [false, true] => self.lists[npc.key as usize].add(enemy),
                _ => {}
            }
        });
    }

    /// Brings an NPC's couplings up to date, and returns the nearest.
    #[inline]
    pub fn refine(&mut self, key: u32) -> Option<u32> {
        let Watchlist { enemies, coupled, overflow } = self.lists.get_mut(key as usize)?;
        match overflow {
            Some(0) => return self.list_again(key),
            Some(left) => *left -= 1,
            None => {}
        }
        if enemies.is_empty() {
            return None;
        }
        let sight_metres = self.anchors[key as usize].side.sight_metres;
        let (spot, mut nearest) = (self.spots[key as usize], u64::MAX);
        *coupled = 0;
        // With no branch: whether a listed enemy is in sight is a toss-up.
        for place in 0..enemies.len() {
            let enemy = enemies[place];
            let distance_squared = spot.to(self.spots[enemy as usize]).length_squared();
            enemies.swap(place, *coupled as usize);
            *coupled += u32::from(distance_squared <= sight_metres * sight_metres);
            nearest = nearest.min(u64::from(distance_squared.to_bits()) << 32 | u64::from(enemy));
        }
        (*coupled > 0).then_some(nearest as u32)
    }

    /// Keeps those of an NPC's couplings to which `measure` gives a distance, and returns the nearest.
    pub(super) fn sift(&mut self, key: u32, measure: impl Fn(u32) -> Option<f32>) -> Option<u32> {
        let Watchlist { enemies, coupled, .. } = self.lists.get_mut(key as usize)?;
        let mut nearest = (f32::INFINITY, None);
        for place in 0..std::mem::take(coupled) as usize {
            let Some(distance) = measure(enemies[place]) else { continue };
            if distance < nearest.0 {
                nearest = (distance, Some(enemies[place]));
            }
            enemies.swap(place, *coupled as usize);
            *coupled += 1;
        }
        nearest.1
    }

    /// Keeps only the `nearest` of an NPC's couplings, and so many `others` as `draw` picks.
    pub(super) fn thin(&mut self, key: u32, [nearest, others]: [usize; 2], draw: u64) {
        let list = self.lists.get_mut(key as usize);
        let Some(list) = list.filter(|list| list.coupled as usize > nearest + others) else {
            return;
        };
        let (spot, coupled) =
            (self.spots[key as usize], &mut list.enemies[..list.coupled as usize]);
        coupled.select_nth_unstable_by_key(nearest, |&enemy| {
            (spot.to(self.spots[enemy as usize]).length_squared().to_bits(), enemy)
        });
        let rest = &mut coupled[nearest..];
        rest.rotate_left((draw % rest.len() as u64) as usize);
        list.coupled = (nearest + others) as u32;
    }

    /// The enemies that an NPC saw at its last refinement.
    #[inline]
    pub fn coupled(&self, key: u32) -> &[u32] {
        self.lists.get(key as usize).map_or(&[], |list| &list.enemies[..list.coupled as usize])
    }

    /// The enemies of `faction` within `metres`, each after the square of its distance.
    pub(crate) fn enemies_near(
        &self,
        at: Position,
        metres: f32,
        faction: u64,
    ) -> impl Iterator<Item = (f32, u32)> {
        self.near(&self.enemies, (at, metres), faction)
    }

    /// The same for its NPCs.
    pub(crate) fn npcs_near(
        &self,
        at: Position,
        metres: f32,
        faction: u64,
    ) -> impl Iterator<Item = (f32, u32)> {
        self.near(&self.npcs, (at, metres), faction)
    }

    fn near<'a>(
        &'a self,
        hash: &'a SpatialHash,
        (at, metres): (Position, f32),
        faction: u64,
    ) -> impl Iterator<Item = (f32, u32)> {
        let (spot, entries) = (Spot::new(at), hash.around([at; 2], metres + self.cover_metres));
        entries.filter_map(move |entry| {
            let squared = spot.to(self.spots[entry.key as usize]).length_squared();
            (squared <= metres * metres && entry.factions & faction != 0)
                .then_some((squared, entry.key))
        })
    }
}

#[inline]
fn lists(npc: &Entry, enemy: &Entry) -> bool {
    (npc.spot.to(enemy.spot).length_squared() <= npc.reach_squared)
        & (npc.factions & enemy.factions != 0)
        & (npc.key != enemy.key)
}
