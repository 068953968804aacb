//! Couplings: which players each NPC has within sight, by lazy positional updates.
//!
//! The index knows a character only by its anchor, the middle of a covering circle, and hears of
//! it again when it leaves that circle. Each NPC lists the players whose anchors are within its
//! sight plus two covers, which is all that it could see before one of the two is indexed again.
//! Refining that list against true positions gives its couplings.

use super::anchors::{Anchor, Entry, SpatialHash};
use crate::position::{Layer, Position, Spot};
use crate::prefetch::{prefetch, prefetch_at};

/// The most players that one NPC lists. In a denser crowd it lists the nearest.
pub const MAX_LISTED: usize = 512;
/// A list that has had no room for a player is made afresh after so many refinements.
const OVERFLOW_REFINEMENTS: u8 = 8;
/// Covers the rounding of distances.
const SLACK_METRES: f32 = 0.01;
/// A list starts with room for so many, so that it seldom grows.
const USUAL_LISTED: usize = 16;

/// What a character is to the index.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Side {
    /// Nothing.
    #[default]
    Neither,
    /// One that NPCs look for.
    Player,
    /// One that looks for players, this many metres round it.
    Npc(f32),
}

/// The players that an NPC may see. Those that it did at its last refinement come first.
#[derive(Debug, Default)]
struct Watchlist {
    players: Vec<u32>,
    coupled: u32,
    /// If it has had no room for a player, the refinements until it is made afresh.
    overflow: Option<u8>,
}

impl Watchlist {
    fn clear(&mut self) {
        self.players.clear();
        (self.coupled, self.overflow) = (0, None);
    }

    fn add(&mut self, player: u32) {
        if self.players.len() < MAX_LISTED {
            self.players.reserve(USUAL_LISTED.saturating_sub(self.players.len()));
            self.players.push(player);
        } else {
            self.overflow.get_or_insert(OVERFLOW_REFINEMENTS);
        }
    }

    fn remove(&mut self, player: u32) {
        // A chunk at a time, which takes SIMD.
        let Some(chunk) = self.players.chunks(64).position(|chunk| chunk.contains(&player)) else {
            return;
        };
        let others = self.players[64 * chunk..].iter().take_while(|&&listed| listed != player);
        let mut place = 64 * chunk + others.count();
        if place < self.coupled as usize {
            self.coupled -= 1;
            self.players.swap(place, self.coupled as usize);
            place = self.coupled as usize;
        }
        self.players.swap_remove(place);
    }
}

/// The index and the lists. Characters are known by small numbers.
#[derive(Debug, Default)]
pub struct Sightings {
    cover_metres: f32,
    /// The furthest that any NPC lists a player's anchor.
    reach_metres: f32,
    spots: Vec<Spot>,
    anchors: Vec<Anchor>,
    lists: Vec<Watchlist>,
    players: SpatialHash,
    npcs: SpatialHash,
    /// The players within reach of the NPC that is being listed.
    found: Vec<u32>,
}

impl Sightings {
    /// An empty index for NPCs that see at most `sight_metres`. With no cover, every move is indexed.
    pub fn new(cover_metres: f32, sight_metres: f32) -> Self {
        let reach_metres = sight_metres + 2.0 * cover_metres + SLACK_METRES;
        let hash = || SpatialHash::new(reach_metres);
        Self { cover_metres, reach_metres, players: hash(), npcs: hash(), ..Self::default() }
    }

    /// Adds a character.
    pub fn insert(&mut self, key: u32, side: Side, layer: Layer, position: Position) {
        let (index, anchor) = (key as usize, Anchor { position, layer, side });
        if index >= self.anchors.len() {
            self.spots.resize(index + 1, Spot::default());
            self.anchors.resize(index + 1, Anchor::default());
            self.lists.resize_with(index + 1, Watchlist::default);
        }
        (self.spots[index], self.anchors[index]) = (anchor.spot(), anchor);
        let entry = self.entry(key, &anchor);
        match side {
            Side::Neither => {}
            Side::Npc(_) => {
                self.npcs.insert(&anchor, entry);
                self.list_players(&anchor, entry);
            }
            Side::Player => {
                self.players.insert(&anchor, entry);
                self.relist(key, None, Some(&anchor));
            }
        }
    }

    /// Removes a character, and any coupling with it.
    pub fn remove(&mut self, key: u32) {
        let Some(anchor) = self.anchors.get_mut(key as usize).map(std::mem::take) else { return };
        match anchor.side {
            Side::Neither => {}
            Side::Npc(_) => {
                self.npcs.remove(&anchor, key);
                self.lists[key as usize].clear();
            }
            Side::Player => {
                self.players.remove(&anchor, key);
                self.relist(key, Some(&anchor), None);
            }
        }
    }

    /// Says where a character is now, and returns whether it had to be indexed again. This is all
    /// that most moves cost.
    #[inline]
    pub fn report(&mut self, key: u32, layer: Layer, position: Position) -> bool {
        let Some(anchor) = self.anchors.get(key as usize).filter(|it| it.side != Side::Neither)
        else {
            return false;
        };
        self.spots[key as usize] = Spot::new(position.on(layer));
        let strayed_squared = anchor.position.to(position).length_squared();
        let has_left =
            strayed_squared > self.cover_metres * self.cover_metres || anchor.layer != layer;
        if has_left {
            self.reindex(key, Anchor { position, layer, side: anchor.side });
        }
        has_left
    }

    fn reindex(&mut self, key: u32, new: Anchor) {
        let old = self.anchors[key as usize];
        if old.layer != new.layer || old.position.to(new.position).length() > self.reach_metres {
            self.remove(key);
            return self.insert(key, new.side, new.layer, new.position);
        }
        self.anchors[key as usize] = new;
        let entry = self.entry(key, &new);
        if new.side == Side::Player {
            self.players.shift(&old, &new, entry);
            self.relist(key, Some(&old), Some(&new));
        } else {
            self.npcs.shift(&old, &new, entry);
            self.list_players(&new, entry);
        }
    }

    fn entry(&self, key: u32, anchor: &Anchor) -> Entry {
        let reach_metres = match anchor.side {
            Side::Npc(sight_metres) => sight_metres + 2.0 * self.cover_metres + SLACK_METRES,
            _ => 0.0,
        };
        Entry { spot: anchor.spot(), key, reach_squared: reach_metres * reach_metres }
    }

    /// Makes an NPC's list afresh, and returns its nearest coupling.
    fn list_players(&mut self, anchor: &Anchor, npc: Entry) -> Option<u32> {
        let list = &mut self.lists[npc.key as usize];
        list.clear();
        self.found.clear();
        self.players.around(anchor.layer, [anchor.position; 2], self.reach_metres, |player| {
            if lists(&npc, player.spot) {
                self.found.push(player.key);
            }
        });
        if self.found.len() > MAX_LISTED {
            let spot = self.spots[npc.key as usize];
            self.found.select_nth_unstable_by_key(MAX_LISTED, |&player| {
                (spot.to(self.spots[player as usize]).length_squared().to_bits(), player)
            });
        }
        self.found.iter().for_each(|&player| list.add(player));
        self.refine(npc.key)
    }

    #[cold]
    fn list_again(&mut self, key: u32) -> Option<u32> {
        let anchor = self.anchors[key as usize];
        self.list_players(&anchor, self.entry(key, &anchor))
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
        let players = &self.lists[key as usize].players;
        (0..players.len()).step_by(16).for_each(|place| prefetch(&players[place]));
    }

    /// Moves a player from the lists that reach its `old` anchor to those that reach the `new`.
    fn relist(&mut self, player: u32, old: Option<&Anchor>, new: Option<&Anchor>) {
        let Some((from, to)) = old.or(new).zip(new.or(old)) else { return };
        let [old, new] = [old, new].map(|anchor| anchor.map(Anchor::spot));
        self.npcs.around(to.layer, [from.position, to.position], self.reach_metres, |npc| match [
            old, new,
        ]
        .map(|spot| spot.is_some_and(|spot| lists(npc, spot)))
        {
            [true, false] => self.lists[npc.key as usize].remove(player),
            [false, true] => self.lists[npc.key as usize].add(player),
            _ => {}
        });
    }

    /// Brings an NPC's couplings up to date, and returns the nearest.
    #[inline]
    pub fn refine(&mut self, key: u32) -> Option<u32> {
        let Watchlist { players, coupled, overflow } = &mut self.lists[key as usize];
        match overflow {
            Some(0) => return self.list_again(key),
            Some(left) => *left -= 1,
            None => {}
        }
        let (Side::Npc(sight_metres), false) =
            (self.anchors[key as usize].side, players.is_empty())
        else {
            return None;
        };
        let (spot, mut nearest) = (self.spots[key as usize], u64::MAX);
        *coupled = 0;
        // With no branch: whether a listed player is in sight is a toss-up.
        for place in 0..players.len() {
            let player = players[place];
            let distance_squared = spot.to(self.spots[player as usize]).length_squared();
            players.swap(place, *coupled as usize);
            *coupled += u32::from(distance_squared <= sight_metres * sight_metres);
            nearest = nearest.min(u64::from(distance_squared.to_bits()) << 32 | u64::from(player));
        }
        (*coupled > 0).then_some(nearest as u32)
    }

    /// Keeps those of an NPC's couplings to which `measure` gives a distance, and returns the nearest.
    pub(super) fn sift(&mut self, key: u32, measure: impl Fn(u32) -> Option<f32>) -> Option<u32> {
        let Watchlist { players, coupled, .. } = &mut self.lists[key as usize];
        let mut nearest = (f32::INFINITY, None);
        for place in 0..std::mem::take(coupled) as usize {
            let Some(distance) = measure(players[place]) else { continue };
            if distance < nearest.0 {
                nearest = (distance, Some(players[place]));
            }
            players.swap(place, *coupled as usize);
            *coupled += 1;
        }
        nearest.1
    }

    /// The players that an NPC saw at its last refinement.
    #[inline]
    pub fn coupled(&self, key: u32) -> &[u32] {
        self.lists.get(key as usize).map_or(&[], |list| &list.players[..list.coupled as usize])
    }

    /// Appends the players within `metres` of a position, each after the square of its distance.
    pub(super) fn players_near(
        &self,
        at: (Layer, Position),
        metres: f32,
        found: &mut Vec<(f32, u32)>,
    ) {
        self.near(&self.players, at, metres, found);
    }

    /// The same for NPCs.
    pub(super) fn npcs_near(
        &self,
        at: (Layer, Position),
        metres: f32,
        found: &mut Vec<(f32, u32)>,
    ) {
        self.near(&self.npcs, at, metres, found);
    }

    fn near(
        &self,
        hash: &SpatialHash,
        (layer, at): (Layer, Position),
        metres: f32,
        found: &mut Vec<(f32, u32)>,
    ) {
        let spot = Spot::new(at.on(layer));
        hash.around(layer, [at; 2], metres + self.cover_metres, |entry| {
            let distance_squared = spot.to(self.spots[entry.key as usize]).length_squared();
            if distance_squared <= metres * metres {
                found.push((distance_squared, entry.key));
            }
        });
    }
}

/// Whether `npc` lists a player whose anchor is at `spot`.
#[inline]
fn lists(npc: &Entry, spot: Spot) -> bool {
    npc.spot.to(spot).length_squared() <= npc.reach_squared
}
