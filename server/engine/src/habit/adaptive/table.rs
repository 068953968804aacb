//! A hash table of bounded size, from a context to how often each move has followed it.
//!
//! A row has the commonest few moves, which is all that a prediction reads. Rarer ones are kept on
//! further pages, so their counts are exact when they rise. Once the table is as large as it may
//! be, a new row takes the place of the rarest near it. So no move ever waits for a pruning.

use npcgrid_protocol::mining::BREAK;
use serde::{Deserialize, Serialize};

use crate::prefetch::prefetch;

/// The moves in a row.
pub(super) const LANES: usize = 6;
/// The lane after them is for all moves together.
pub(super) const TOTAL: usize = LANES;
/// The most moves in a context.
pub(super) const MAX_ORDER: usize = 4;

const LEAST_HOMES: usize = 16;
/// How many slots, from its home on, a row may be in.
const USUAL_REACH: usize = 4;
/// While a table is filled from an export, so that no row displaces another.
const MAX_REACH: usize = 64;

/// Names a row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Key {
    /// The newest move is in the lowest byte.
    context: u32,
    order: u8,
    /// 0 for the commonest moves.
    page: u8,
}

impl Key {
    /// For the first `order` of some `latest` moves.
    #[inline]
    pub(super) fn new(latest: u32, order: usize) -> Self {
        let context = (u64::from(latest) & ((1 << (8 * order)) - 1)) as u32;
        Self { context, order: order as u8, page: 0 }
    }

    /// The page that has room for `made`, and its lane there.
    fn page_for(self, made: u8) -> (Self, usize) {
        (Self { page: 1 + made / LANES as u8, ..self }, usize::from(made) % LANES)
    }
}

/// The context of a bout's first move.
const OPENING: u32 = u32::from_le_bytes([BREAK; _]);

/// The newest four of some moves, newest first, as one word. Nothing before a break counts.
pub(super) fn pack(moves: &[u8]) -> u32 {
    moves.iter().rev().fold(OPENING, |latest, &made| then(latest, made))
}

/// The same after one more move, or a break.
#[inline]
pub(super) fn then(latest: u32, made: u8) -> u32 {
    if made == BREAK { OPENING } else { latest << 8 | u32::from(made) }
}

/// One move of a row.
#[derive(Debug, Clone, Copy)]
pub(super) struct Follower {
    pub(super) made: u8,
    pub(super) count: f32,
    pub(super) note: u16,
}

/// It is stored in exported habits.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Row {
    context: u32,
    order: u8,
    page: u8,
    /// An empty lane has a break.
    pub(super) moves: [u8; LANES],
    pub(super) counts: [f32; LANES + 1],
    /// Whatever the table's owner keeps beside each count.
    pub(super) notes: [u16; LANES + 1],
}

impl Row {
    const EMPTY: Self = Self::new(Key { context: 0, order: u8::MAX, page: 0 });

    const fn new(Key { context, order, page }: Key) -> Self {
        Self { context, order, page, moves: [BREAK; _], counts: [0.0; _], notes: [0; _] }
    }

    #[inline]
    fn key(&self) -> Key {
        Key { context: self.context, order: self.order, page: self.page }
    }

    #[inline]
    fn has(&self, key: Key) -> bool {
        (self.context == key.context) & ([self.order, self.page] == [key.order, key.page])
    }

    #[inline]
    fn is_empty(&self) -> bool {
        self.order == Self::EMPTY.order
    }

    /// The moves that its own follow, newest first.
    pub(super) fn context(&self) -> impl Iterator<Item = u8> + use<> {
        self.context.to_le_bytes().into_iter().take(self.order.into())
    }

    #[inline]
    pub(super) fn followers(&self) -> impl Iterator<Item = Follower> {
        self.lanes().filter(|it| it.made != BREAK)
    }

    /// The same with the empty ones.
    #[inline]
    pub(super) fn lanes(&self) -> impl Iterator<Item = Follower> {
        (0..LANES).map(|lane| self.get(lane))
    }

    /// Whether a table over so many moves could have it.
    pub(super) fn is_possible(&self, moves: usize) -> bool {
        let is_named = |made: u8| made == BREAK || usize::from(made) < moves;
        usize::from(self.order) <= MAX_ORDER
            && self.context().chain(self.moves).all(is_named)
            && self.counts.iter().all(|count| (0.0..1e30).contains(count))
    }

    #[inline]
    fn get(&self, lane: usize) -> Follower {
        Follower { made: self.moves[lane], count: self.counts[lane], note: self.notes[lane] }
    }

    fn replace(&mut self, lane: usize, new: Follower) -> Follower {
        let old = self.get(lane);
        (self.moves[lane], self.counts[lane], self.notes[lane]) = (new.made, new.count, new.note);
        if self.page != 0 {
            self.counts[TOTAL] = self.counts[..LANES].iter().sum();
        }
        old
    }

    /// Returns the count that the move had.
    #[inline]
    fn credit(&mut self, lane: usize, made: u8, weight: f32, note: impl Fn(u16) -> u16) -> f32 {
        let before = self.counts[lane];
        self.moves[lane] = made;
        for lane in [lane, TOTAL] {
            self.counts[lane] += weight;
            self.notes[lane] = note(self.notes[lane]);
        }
        before
    }
}

/// A table as it is exported.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct StoredTable {
    homes: u16,
    reach: u8,
    /// In the order of their slots.
    pub(super) rows: Vec<Row>,
}

impl StoredTable {
    pub(super) fn fits(&self, most_homes: usize) -> bool {
        let (homes, reach) = (usize::from(self.homes), usize::from(self.reach));
        (1..=most_homes).contains(&homes)
            && (USUAL_REACH..=MAX_REACH).contains(&reach)
            && reach.is_multiple_of(USUAL_REACH)
            && self.rows.len() <= homes + reach
    }
}

#[derive(Debug, Clone)]
pub(super) struct Table {
    /// One for each home, and then `reach` more, so that no search wraps round.
    slots: Vec<Row>,
    reach: usize,
    /// The greatest total of any row that has been displaced.
    pub(super) floor: f32,
}

impl Default for Table {
    fn default() -> Self {
        Self::with(LEAST_HOMES, USUAL_REACH)
    }
}

impl Table {
    fn with(homes: usize, reach: usize) -> Self {
        Self { slots: vec![Row::EMPTY; homes + reach], reach, floor: 0.0 }
    }

    /// One of so many `homes`, in which `fill` loses nothing unless it is nearly full.
    pub(super) fn filled(homes: usize, fill: impl FnOnce(&mut Self)) -> Self {
        let mut table = Self::with(homes.max(LEAST_HOMES), MAX_REACH);
        fill(&mut table);
        let taken = table.slots.iter().enumerate().filter(|(_, row)| !row.is_empty());
        let reach = taken.map(|(at, row)| at + 1 - table.home(row.key())).fold(1, usize::max);
        let reach = reach.next_multiple_of(USUAL_REACH);
        table.slots.truncate(table.homes() + reach);
        Self { reach, ..table }
    }

    pub(super) fn store(&self) -> StoredTable {
        let rows = self.rows().copied().collect();
        StoredTable { homes: self.homes() as u16, reach: self.reach as u8, rows }
    }

    /// Every row is in the slot that it had.
    pub(super) fn restore(stored: &StoredTable) -> Self {
        let mut table = Self::with(stored.homes.into(), stored.reach.into());
        stored.rows.iter().for_each(|row| *table.claim(row.key(), 0) = *row);
        table
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = &Row> {
        self.slots.iter().filter(|row| !row.is_empty())
    }

    pub(super) fn rows_mut(&mut self) -> impl Iterator<Item = &mut Row> {
        self.slots.iter_mut().filter(|row| !row.is_empty())
    }

    #[inline]
    pub(super) fn get(&self, key: Key) -> Option<&Row> {
        self.find(key).map(|at| &self.slots[at])
    }

    #[inline]
    pub(super) fn prefetch(&self, key: Key) {
        let near = self.slots[self.home(key)..].first_chunk::<USUAL_REACH>();
        near.into_iter().for_each(prefetch);
    }

    /// Counts `made` after a context, and changes its note and that of the total. The table grows
    /// up to `most_homes`. Returns the count that the move had.
    #[inline]
    pub(super) fn add(
        &mut self,
        (key, made): (Key, u8),
        weight: f32,
        most_homes: usize,
        note: impl Fn(u16) -> u16,
    ) -> f32 {
        let row = self.claim(key, most_homes);
        if let Some(lane) = first_where(&row.moves, |&it| (it == made) | (it == BREAK)) {
            return row.credit(lane, made, weight, note);
        }
        row.counts[TOTAL] += weight;
        row.notes[TOTAL] = note(row.notes[TOTAL]);
        let rarer = |a: usize, b: usize| if row.counts[b] < row.counts[a] { b } else { a };
        let rarest = (1..LANES).fold(0, rarer);
        let (rival, (page, lane)) = (row.get(rarest), key.page_for(made));
        let page = self.claim(page, most_homes);
        let before = page.credit(lane, made, weight, note);
        if before + weight >= rival.count {
            let risen = page.replace(lane, Follower { made: BREAK, count: 0.0, note: 0 });
            if let Some(at) = self.find(key) {
                self.slots[at].replace(rarest, risen);
                let (page, lane) = key.page_for(rival.made);
                self.claim(page, most_homes).replace(lane, rival);
            }
        }
        before
    }

    #[inline]
    pub(super) fn homes(&self) -> usize {
        self.slots.len() - self.reach
    }

    #[inline]
    fn home(&self, Key { context, order, page }: Key) -> usize {
        let word = u64::from(context) << 16 | u64::from(order) << 8 | u64::from(page);
        let hash = word.wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32;
        ((hash * self.homes() as u64) >> 32) as usize
    }

    /// The slot of a row, or else the first that is free for it.
    #[inline]
    fn probe(&self, key: Key) -> Option<usize> {
        let home = self.home(key);
        let groups = self.slots[home..home + self.reach].as_chunks::<USUAL_REACH>().0;
        groups.iter().enumerate().find_map(|(group, rows)| {
            let at = first_where(rows, |row| row.has(key) | row.is_empty())?;
            Some(home + group * USUAL_REACH + at)
        })
    }

    #[inline]
    fn find(&self, key: Key) -> Option<usize> {
        self.probe(key).filter(|&at| !self.slots[at].is_empty())
    }

    /// The row of `key`, which is made if there is none.
    #[inline]
    fn claim(&mut self, key: Key, most_homes: usize) -> &mut Row {
        let at = self.probe(key).unwrap_or_else(|| self.make_room(key, most_homes));
        let row = &mut self.slots[at];
        if !row.has(key) {
            *row = Row::new(key);
        }
        row
    }

    /// For a row that has no slot within reach.
    fn make_room(&mut self, key: Key, most_homes: usize) -> usize {
        if self.homes() < most_homes {
            self.grow(most_homes.min(2 * self.homes()));
            return self.probe(key).unwrap_or_else(|| self.make_room(key, most_homes));
        }
        // Of two contexts that have come as often, the shorter is likelier to come again.
        let worth = |row: &Row| row.counts[TOTAL] * f32::from(1u8 << (MAX_ORDER as u8 - row.order));
        let home = self.home(key);
        let near = (home..home + self.reach).map(|at| (at, worth(&self.slots[at])));
        let (least, _) = near.fold((home, f32::INFINITY), |a, b| if b.1 < a.1 { b } else { a });
        self.floor = self.floor.max(self.slots[least].counts[TOTAL]);
        least
    }

    #[cold]
    pub(super) fn grow(&mut self, homes: usize) {
        let rows = |larger: &mut Self| {
            self.rows().for_each(|row| *larger.claim(row.key(), 0) = *row);
        };
        *self = Self { floor: self.floor, ..Self::filled(homes, rows) };
    }
}

/// As `position`, but with no branch for each item, which could not be predicted.
#[inline(always)]
fn first_where<T, const N: usize>(items: &[T; N], is_it: impl Fn(&T) -> bool) -> Option<usize> {
    let bits = (0..N).fold(0, |bits, at| bits | u32::from(is_it(&items[at])) << at);
    (bits != 0).then(|| bits.trailing_zeros() as usize)
}
