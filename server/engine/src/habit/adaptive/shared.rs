//! What all players do. The server counts it by itself, so no worker has a hand in it.

use npcgrid_protocol::mining::BREAK;
use serde::{Deserialize, Serialize};

use super::mixer::{Candidates, SHARED};
use super::table::{Key, MAX_ORDER, TOTAL, Table, pack, then};
use crate::chance::scramble;
use crate::rules::PredictionRules;

/// Rows for each of the game's moves, within limits.
const HOMES_PER_MOVE: usize = 512;
const LEAST_HOMES: usize = 4096;
const MOST_HOMES: usize = 65_536;
/// After so many moves by anyone, all counts are halved.
const HALF_LIFE: u32 = 1 << 20;
/// A move counts half once its player has made it so often in that context. So a player's weight
/// grows only with the logarithm of their play, and no bot drowns out the rest.
const FAMILIAR: f32 = 32.0;
/// A pattern is exported only if at least so many players have made it.
const LEAST_PLAYERS: u32 = 5;

/// A note has one of its bits set for each player who has made the move, by a hash of their id. So
/// there have been at least as many players as it has bits.
#[derive(Debug, Default)]
pub(super) struct SharedCounts {
    table: Table,
    moves_since_halving: u32,
}

/// A move after some others, as it is exported.
#[derive(Debug, Serialize, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SharedPattern {
    order: u8,
    /// Newest first. What is past `order` is a break.
    context: [u8; MAX_ORDER],
    made: u8,
    count: u32,
}

impl SharedPattern {
    pub(crate) fn is_possible(&self, moves: usize) -> bool {
        let is_move = |made: u8| usize::from(made) < moves;
        usize::from(self.order) <= MAX_ORDER
            && is_move(self.made)
            && self.context.iter().all(|&it| it == BREAK || is_move(it))
    }
}

impl SharedCounts {
    /// From exported patterns, whose moves `renumber` gives in this game if it has them.
    pub(super) fn of(
        rules: &PredictionRules,
        patterns: &[SharedPattern],
        renumber: impl Fn(u8) -> Option<u8>,
    ) -> Self {
        let table = Table::filled(most_homes(rules).min(2 * patterns.len()), |table| {
            for &SharedPattern { order, context, made, count } in patterns {
                let context: Option<Vec<u8>> = context.into_iter().map(&renumber).collect();
                if let Some((context, made)) = context.zip(renumber(made)) {
                    let key = Key::new(pack(&context), order.into());
                    table.add((key, made), count as f32, 0, |_| u16::MAX);
                }
            }
        });
        Self { table, moves_since_halving: 0 }
    }

    /// Those that enough players have made, in an order that says nothing of when.
    pub(super) fn common_patterns(&self) -> Vec<SharedPattern> {
        let mut patterns = Vec::new();
        for row in self.table.rows() {
            let (order, mut context) = (row.context().count() as u8, [BREAK; _]);
            context.iter_mut().zip(row.context()).for_each(|(place, made)| *place = made);
            let common = row.followers().filter(|it| it.note.count_ones() >= LEAST_PLAYERS);
            patterns.extend(common.map(|it| SharedPattern {
                order,
                context,
                made: it.made,
                count: (it.count + 0.5) as u32,
            }));
        }
        patterns.sort_unstable();
        patterns
    }

    /// Begins a move by the player `id`, and gives what counts it after each context. That is told
    /// how often the player has made it there before.
    #[inline]
    pub(super) fn counter(
        &mut self,
        rules: &PredictionRules,
        id: u64,
        made: u8,
    ) -> impl FnMut(Key, f32) {
        self.moves_since_halving = (self.moves_since_halving + 1) % HALF_LIFE;
        if self.moves_since_halving == 0 {
            let halved = |count: f32| if count < 1e-6 { 0.0 } else { 0.5 * count };
            self.table.rows_mut().for_each(|row| row.counts = row.counts.map(halved));
        }
        let homes = most_homes(rules);
        let bit = 1 << (scramble(0, id) >> 60);
        move |key, repeats| {
            let weight = FAMILIAR / (FAMILIAR + repeats);
            self.table.add((key, made), weight, homes, |players| players | bit);
        }
    }

    #[inline]
    pub(super) fn prefetch(&self, rules: &PredictionRules, latest: u32, made: u8) {
        for order in 2..rules.orders {
            self.table.prefetch(Key::new(latest, order));
            self.table.prefetch(Key::new(then(latest, made), order));
        }
    }

    /// Puts forward the moves that have followed the `latest` ones.
    #[inline]
    pub(super) fn nominate(&self, rules: &PredictionRules, latest: u32, to: &mut Candidates) {
        for order in 0..rules.orders {
            let Some(row) = self.table.get(Key::new(latest, order)) else { break };
            let share = Candidates::share_of_one(row.counts[TOTAL], 1.0);
            row.lanes().for_each(|it| to.shares(it.made)[SHARED + order] = it.count * share);
        }
    }
}

#[inline]
fn most_homes(rules: &PredictionRules) -> usize {
    (HOMES_PER_MOVE * rules.moves.len()).clamp(LEAST_HOMES, MOST_HOMES)
}
