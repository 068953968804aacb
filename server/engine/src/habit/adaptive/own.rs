//! What one player does: each move counted after each length of context, in a long memory and a
//! short one.
//!
//! Counts fade without being visited. Each move weighs a little more than the last, and a count is
//! read in units of the latest move.

use std::collections::BTreeMap;

use npcgrid_protocol::mining::BREAK;
use serde::{Deserialize, Serialize};

use super::mixer::{Candidates, LONG, SHORT};
use super::table::{Key, Row, StoredTable, TOTAL, Table, pack, then};
use crate::prefetch::prefetch;
use crate::rules::PredictionRules;

/// The usual rows for each of the game's moves.
const HOMES_PER_MOVE: usize = 32;
/// With more, an export could be too long.
const MOST_HOMES: usize = 1408;
/// After every so many moves, a table grows if over two fifths of it has a total of `RECURRING` or more.
const REVIEW_MOVES: u64 = 128;
const RECURRING: f32 = 2.5;
/// The short memory never has many sightings, so it is content with this share of the usual.
const SHORT_PRIOR: f32 = 0.25;
/// Once a move weighs this much, all that it is compared with is scaled down.
const MAX_WEIGHT: f32 = (1u64 << 40) as f32;

#[derive(Debug, Default)]
pub(crate) struct OwnCounts {
    /// A note is the short memory's count, as the upper half of a float.
    table: Table,
    state: State,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct State {
    /// What the latest move weighs in each memory.
    long_weight: f32,
    short_weight: f32,
    /// For each move, its short weight when it was last made.
    last_made: Vec<f32>,
    /// The moves behind the counts. It does not fade.
    moves: u64,
    /// Those that a server which mined them had to drop.
    dropped_moves: u64,
}

impl Default for State {
    fn default() -> Self {
        Self {
            long_weight: 1.0,
            short_weight: 1.0,
            last_made: Vec::new(),
            moves: 0,
            dropped_moves: 0,
        }
    }
}

/// A move after some others, with its count in each memory.
#[derive(Debug)]
pub(crate) struct Counted {
    /// The move, and then its context, newest first.
    pub(crate) path: Vec<u8>,
    pub(crate) long: f32,
    pub(crate) short: f32,
}

impl OwnCounts {
    /// From patterns that were counted elsewhere, with the moves that were counted and dropped.
    pub(crate) fn of(
        rules: &PredictionRules,
        patterns: &[Counted],
        [moves, dropped_moves]: [u64; 2],
    ) -> Self {
        let table = Table::filled(MOST_HOMES.min(3 * patterns.len() / 2), |table| {
            for Counted { path, long, short } in patterns {
                let [made, context @ ..] = &path[..] else { continue };
                let is_in_bout =
                    context.iter().skip_while(|&&it| it != BREAK).all(|&it| it == BREAK);
                if context.len() < rules.orders && is_in_bout {
                    let (long, short) = (long.min(MAX_WEIGHT), short.min(MAX_WEIGHT));
                    let key = Key::new(pack(context), context.len());
                    table.add((key, *made), long, 0, |note| narrow(widen(note) + short));
                }
            }
        });
        Self { table, state: State { moves, dropped_moves, ..State::default() } }
    }

    pub(crate) fn moves(&self) -> u64 {
        self.state.moves
    }

    pub(crate) fn dropped_moves(&self) -> u64 {
        self.state.dropped_moves
    }

    /// How many moves the long memory has now.
    pub(crate) fn total(&self) -> f32 {
        let total = self.table.get(Key::new(0, 0)).map_or(0.0, |row| row.counts[TOTAL]);
        total / self.state.long_weight
    }

    /// No pattern that there was no room for had a greater count.
    pub(crate) fn floor(&self) -> f32 {
        self.table.floor / self.state.long_weight
    }

    pub(crate) fn patterns(&self) -> Vec<Counted> {
        self.state.patterns(self.table.rows())
    }

    /// Starts to load what a move will change, and what the next prediction will read.
    #[inline]
    pub(super) fn prefetch(&self, rules: &PredictionRules, latest: u32, made: u8) {
        self.table.prefetch(Key::new(0, 0));
        for order in 1..rules.orders {
            self.table.prefetch(Key::new(latest, order));
            self.table.prefetch(Key::new(then(latest, made), order));
        }
        self.state.last_made.get(usize::from(made)).inspect(|it| prefetch(*it));
    }

    /// Counts a move, and tells `also` of each context and how often it had been made there.
    #[inline]
    pub(super) fn add(
        &mut self,
        rules: &PredictionRules,
        (latest, made): (u32, u8),
        mut also: impl FnMut(Key, f32),
    ) {
        self.advance(rules);
        let State { long_weight, short_weight, .. } = self.state;
        let usual = (HOMES_PER_MOVE * rules.moves.len()).clamp(4 * HOMES_PER_MOVE, MOST_HOMES);
        for key in (0..rules.orders).map(|order| Key::new(latest, order)) {
            let note = |note| narrow(widen(note) + short_weight);
            also(key, self.table.add((key, made), long_weight, usual, note) / long_weight);
        }
        self.state.last_made.resize(rules.moves.len(), 0.0);
        self.state.last_made[usize::from(made)] = short_weight;
        self.state.moves = self.state.moves.saturating_add(1);
    }

    /// Puts forward the moves that have followed the `latest` ones.
    #[inline]
    pub(super) fn nominate(&self, rules: &PredictionRules, latest: u32, to: &mut Candidates) {
        let State { long_weight, short_weight, .. } = self.state;
        for order in 0..rules.orders {
            let Some(row) = self.table.get(Key::new(latest, order)) else { continue };
            let long = Candidates::share_of_one(row.counts[TOTAL], long_weight);
            let short =
                Candidates::share_of_one(widen(row.notes[TOTAL]), SHORT_PRIOR * short_weight);
            for follower in row.lanes() {
                let shares = to.shares(follower.made);
                shares[LONG + order] = follower.count * long;
                shares[SHORT + order] = widen(follower.note) * short;
            }
        }
    }

    /// 1 for the latest move, and half as much for each short half-life since.
    #[inline]
    pub(super) fn recency(&self, made: u8) -> f32 {
        self.state.last_made.get(usize::from(made)).map_or(0.0, |it| it / self.state.short_weight)
    }

    #[inline]
    fn advance(&mut self, rules: &PredictionRules) {
        self.state.long_weight *= rules.long_growth;
        self.state.short_weight *= rules.short_growth;
        if self.state.long_weight.max(self.state.short_weight) > MAX_WEIGHT {
            self.rescale();
        }
        if self.state.moves % REVIEW_MOVES == REVIEW_MOVES - 1 {
            self.grow_if_crowded();
        }
    }

    /// Most rows are of slips that never come again, and those deserve no more memory.
    #[cold]
    fn grow_if_crowded(&mut self) {
        let (homes, least) = (self.table.homes(), RECURRING * self.state.long_weight);
        let recurring = self.table.rows().filter(|row| row.counts[TOTAL] >= least).count();
        if homes < MOST_HOMES && 5 * recurring > 2 * homes {
            self.table.grow(MOST_HOMES.min(2 * homes));
        }
    }

    #[cold]
    fn rescale(&mut self) {
        let State { long_weight, short_weight, last_made, .. } = &mut self.state;
        let [long, short] = [long_weight, short_weight].map(|it| std::mem::replace(it, 1.0));
        // Subnormal numbers are slow.
        let scaled = |count: f32, by: f32| if count < by * 1e-9 { 0.0 } else { count / by };
        for row in self.table.rows_mut() {
            row.counts = row.counts.map(|count| scaled(count, long));
            row.notes = row.notes.map(|note| narrow(scaled(widen(note), short)));
        }
        last_made.iter_mut().for_each(|weight| *weight = scaled(*weight, short));
        self.table.floor = scaled(self.table.floor, long);
    }

    pub(crate) fn store(&self) -> StoredCounts {
        StoredCounts {
            table: self.table.store(),
            floor: self.table.floor,
            state: self.state.clone(),
        }
    }
}

impl State {
    fn patterns<'a>(&self, rows: impl Iterator<Item = &'a Row>) -> Vec<Counted> {
        // A move is on two pages if its context was displaced and has come back.
        let mut counts = BTreeMap::<Vec<u8>, [f32; 2]>::new();
        for row in rows {
            for follower in row.followers() {
                let path = [follower.made].into_iter().chain(row.context()).collect();
                let [long, short] = counts.entry(path).or_default();
                *long += follower.count / self.long_weight;
                *short += widen(follower.note) / self.short_weight;
            }
        }
        counts.into_iter().map(|(path, [long, short])| Counted { path, long, short }).collect()
    }
}

/// A player's counts as they are exported.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct StoredCounts {
    table: StoredTable,
    floor: f32,
    state: State,
}

impl StoredCounts {
    /// Whether a game of so many moves could have counted them.
    pub(crate) fn are_possible(&self, moves: usize) -> bool {
        let State { long_weight, short_weight, ref last_made, .. } = self.state;
        let is_row = |row: &Row| {
            row.is_possible(moves) && row.notes.iter().all(|&it| (0.0..1e30).contains(&widen(it)))
        };
        self.table.fits(MOST_HOMES)
            && self.table.rows.iter().all(is_row)
            && (0.0..1e30).contains(&self.floor)
            && [long_weight, short_weight].iter().all(|it| (1.0..=MAX_WEIGHT).contains(it))
            && last_made.len() <= moves
            && last_made.iter().all(|it| (0.0..=short_weight).contains(it))
    }

    /// Whether they have no longer contexts than the settings allow.
    pub(crate) fn fit(&self, rules: &PredictionRules) -> bool {
        self.table.rows.iter().all(|row| row.context().count() < rules.orders)
    }

    /// For a game with the same moves in the same order.
    pub(crate) fn restore(&self) -> OwnCounts {
        let mut table = Table::restore(&self.table);
        table.floor = self.floor;
        OwnCounts { table, state: self.state.clone() }
    }

    /// Those that were counted, and those that were dropped.
    pub(crate) fn moves(&self) -> [u64; 2] {
        [self.state.moves, self.state.dropped_moves]
    }

    pub(crate) fn patterns(&self) -> Vec<Counted> {
        self.state.patterns(self.table.rows.iter())
    }
}

#[inline]
fn widen(note: u16) -> f32 {
    f32::from_bits(u32::from(note) << 16)
}

#[inline]
fn narrow(count: f32) -> u16 {
    ((count.min(1e29).to_bits() + 0x8000) >> 16) as u16
}
