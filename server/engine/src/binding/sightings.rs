//! Couplings: which players each NPC has within sight, by lazy positional updates.
//!
//! The index knows a character only by its anchor, the middle of a covering circle, and hears of
//! it again when it leaves that circle. Each NPC lists the players whose anchors are within its
//! sight plus two covers, which is all that it could see before one of the two is indexed again.
//! Refining that list against true positions gives its couplings.

use npcgrid_protocol::Vec2;
use rustc_hash::FxHashMap;

use crate::position::{Layer, Position, Spot};

/// The most players that one NPC lists. In a denser throng it overlooks the rest.
pub const MAX_LISTED: usize = 512;
/// Covers the rounding of distances.
const SLACK_METRES: f32 = 0.01;
const LEAST_CELL_METRES: f32 = 16.0;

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

#[derive(Debug, Clone, Copy, Default)]
struct Anchor {
    position: Position,
    layer: Layer,
    side: Side,
}

impl Anchor {
    fn spot(&self) -> Spot {
        Spot::new(self.position, self.layer)
    }
}

/// An anchor as a cell holds it.
#[derive(Debug, Clone, Copy)]
struct Peg {
    spot: Spot,
    key: u32,
    /// For an NPC, the square of how far off a player's anchor is listed.
    reach_squared: f32,
}

#[derive(Debug, Default)]
struct Grid {
    cells: FxHashMap<(Layer, [i32; 2]), Vec<Peg>>,
    spare: Vec<Vec<Peg>>,
    side_metres: i32,
}

impl Grid {
    fn cell(&self, position: Position) -> [i32; 2] {
        let cell = position.cell();
        [cell.x, cell.y].map(|metres| metres.div_euclid(self.side_metres))
    }

    fn insert(&mut self, anchor: &Anchor, peg: Peg) {
        let cell = self.cells.entry((anchor.layer, self.cell(anchor.position)));
        cell.or_insert_with(|| self.spare.pop().unwrap_or_default()).push(peg);
    }

    fn remove(&mut self, anchor: &Anchor, key: u32) {
        let cell = (anchor.layer, self.cell(anchor.position));
        let Some(pegs) = self.cells.get_mut(&cell) else { return };
        if let Some(place) = pegs.iter().position(|peg| peg.key == key) {
            pegs.swap_remove(place);
        }
        if pegs.is_empty() {
            self.spare.extend(self.cells.remove(&cell));
        }
    }

    /// Visits every peg within `metres` of `at`, and some beyond.
    #[inline]
    fn around(&self, layer: Layer, at: Position, metres: f32, mut visit: impl FnMut(&Peg)) {
        let [least, most] = [-metres, metres].map(|by| self.cell(at.moved(Vec2::new(by, by))));
        for y in least[1]..=most[1] {
            for x in least[0]..=most[0] {
                self.cells.get(&(layer, [x, y])).into_iter().flatten().for_each(&mut visit);
            }
        }
    }
}

/// The players that an NPC may see. Those that it did at its last refinement come first.
#[derive(Debug, Default)]
struct Watchlist {
    players: Vec<u32>,
    coupled: usize,
}

impl Watchlist {
    fn add(&mut self, player: u32) {
        if self.players.len() < MAX_LISTED {
            self.players.push(player);
        }
    }

    fn remove(&mut self, player: u32) {
        let Some(mut place) = self.players.iter().position(|&listed| listed == player) else {
            return;
        };
        if place < self.coupled {
            self.coupled -= 1;
            self.players.swap(place, self.coupled);
            place = self.coupled;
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
    players: Grid,
    npcs: Grid,
}

impl Sightings {
    /// An empty index for NPCs that see at most `sight_metres`. With no cover, every move is indexed.
    pub fn new(cover_metres: f32, sight_metres: f32) -> Self {
        let reach_metres = sight_metres + 2.0 * cover_metres + SLACK_METRES;
        let side_metres = reach_metres.max(LEAST_CELL_METRES).ceil() as i32;
        let grid = || Grid { side_metres, ..Grid::default() };
        Self { cover_metres, reach_metres, players: grid(), npcs: grid(), ..Self::default() }
    }

    /// Adds a character.
    pub fn insert(&mut self, key: u32, side: Side, layer: Layer, position: Position) {
        let (index, anchor) = (key as usize, Anchor { position, layer, side });
        if index >= self.anchors.len() {
            self.spots.resize(index + 1, Spot::default());
            self.anchors.resize(index + 1, Anchor::default());
            self.lists.resize_with(index + 1, Watchlist::default);
        }
        self.spots[index] = anchor.spot();
        self.enter(key, anchor, None);
    }

    /// Removes a character, and any coupling with it.
    pub fn remove(&mut self, key: u32) {
        self.leave(key, None);
    }

    /// Says where a character is now. This is all that most moves cost.
    #[inline]
    pub fn report(&mut self, key: u32, layer: Layer, position: Position) {
        let Some(anchor) = self.anchors.get(key as usize).filter(|it| it.side != Side::Neither)
        else {
            return;
        };
        self.spots[key as usize] = Spot::new(position, layer);
        let strayed_squared = anchor.position.to(position).length_squared();
        if strayed_squared > self.cover_metres * self.cover_metres || anchor.layer != layer {
            let is_near =
                anchor.layer == layer && strayed_squared < self.reach_metres * self.reach_metres;
            let (old, new) = (*anchor, Anchor { position, layer, side: anchor.side });
            self.leave(key, is_near.then(|| new.spot()));
            self.enter(key, new, is_near.then(|| old.spot()));
        }
    }

    /// Takes an anchor out. A player that is going to `next` stays in the lists that reach there.
    fn leave(&mut self, key: u32, next: Option<Spot>) {
        let Some(anchor) = self.anchors.get_mut(key as usize).map(std::mem::take) else { return };
        match anchor.side {
            Side::Neither => {}
            Side::Npc(_) => {
                self.npcs.remove(&anchor, key);
                let list = &mut self.lists[key as usize];
                list.players.clear();
                list.coupled = 0;
            }
            Side::Player => {
                self.players.remove(&anchor, key);
                let spot = anchor.spot();
                self.npcs.around(anchor.layer, anchor.position, self.reach_metres, |npc| {
                    if lists(npc, spot) && !next.is_some_and(|next| lists(npc, next)) {
                        self.lists[npc.key as usize].remove(key);
                    }
                });
            }
        }
    }

    /// Puts an anchor in. A player that comes from `last` is in the lists that reach there already.
    fn enter(&mut self, key: u32, anchor: Anchor, last: Option<Spot>) {
        let Anchor { position, layer, side } = anchor;
        let spot = anchor.spot();
        self.anchors[key as usize] = anchor;
        match side {
            Side::Neither => {}
            Side::Npc(sight_metres) => {
                let reach_metres = sight_metres + 2.0 * self.cover_metres + SLACK_METRES;
                let peg = Peg { spot, key, reach_squared: reach_metres * reach_metres };
                self.npcs.insert(&anchor, peg);
                self.players.around(layer, position, reach_metres, |player| {
                    if lists(&peg, player.spot) {
                        self.lists[key as usize].add(player.key);
                    }
                });
                self.refine(key);
            }
            Side::Player => {
                self.players.insert(&anchor, Peg { spot, key, reach_squared: 0.0 });
                self.npcs.around(layer, position, self.reach_metres, |npc| {
                    if lists(npc, spot) && !last.is_some_and(|last| lists(npc, last)) {
                        self.lists[npc.key as usize].add(key);
                    }
                });
            }
        }
    }

    /// Brings an NPC's couplings up to date, and returns the nearest.
    #[inline]
    pub fn refine(&mut self, key: u32) -> Option<u32> {
        let Watchlist { players, coupled } = &mut self.lists[key as usize];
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
            players.swap(place, *coupled);
            *coupled += usize::from(distance_squared <= sight_metres * sight_metres);
            nearest = nearest.min(u64::from(distance_squared.to_bits()) << 32 | u64::from(player));
        }
        (*coupled > 0).then_some(nearest as u32)
    }

    /// The players that an NPC saw at its last refinement.
    #[inline]
    pub fn coupled(&self, key: u32) -> &[u32] {
        self.lists.get(key as usize).map_or(&[], |list| &list.players[..list.coupled])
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
        grid: &Grid,
        (layer, at): (Layer, Position),
        metres: f32,
        found: &mut Vec<(f32, u32)>,
    ) {
        let spot = Spot::new(at, layer);
        grid.around(layer, at, metres + self.cover_metres, |peg| {
            let distance_squared = spot.to(self.spots[peg.key as usize]).length_squared();
            if distance_squared <= metres * metres {
                found.push((distance_squared, peg.key));
            }
        });
    }
}

/// Whether `npc` lists a player whose anchor is at `spot`.
#[inline]
fn lists(npc: &Peg, spot: Spot) -> bool {
    npc.spot.to(spot).length_squared() <= npc.reach_squared
}
