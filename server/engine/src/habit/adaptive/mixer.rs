//! Weighs what several Markov chains say of each move, by softmax regression that learns online.
//!
//! A **view** is one chain: one length of context, in one memory. Its say is the move's share of
//! all that followed the context, and the root of that, which tells "rare" from "never".

use std::mem::{replace, take};

use npcgrid_protocol::mining::BREAK;
use serde::{Deserialize, Serialize};

use super::table::MAX_ORDER;

const ORDERS: usize = MAX_ORDER + 1;
/// The first view of each memory: the player's long one, their short one, and that of all players.
pub(super) const LONG: usize = 0;
pub(super) const SHORT: usize = ORDERS;
pub(super) const SHARED: usize = 2 * ORDERS;
/// The view of the longest pattern that workers have mined.
pub(super) const MINED: usize = 3 * ORDERS;
const VIEWS: usize = MINED + 1;

/// A weight for each view's share, one for its root, and then these two.
const BIAS: usize = 2 * VIEWS;
const RECENCY: usize = BIAS + 1;

/// A share is out of this many sightings more than there were, so that few say little.
const PRIOR: f32 = 4.0;
/// AdaGrad's rate for the weights that all players share, and its sums of squares at the start.
const RATE: f32 = 0.4;
const FIRST_SQUARES: f32 = 30.0;
/// Past this a sum of squares stops growing, so that the weights can still follow a change.
const MAX_SQUARES: f32 = 300.0;
const MAX_WEIGHT: f32 = 20.0;
const MAX_LOGIT: f32 = 40.0;

/// A move that some view expects.
#[derive(Debug, Clone, Copy)]
struct Candidate {
    roots: [f32; VIEWS],
    recency: f32,
    /// How much likelier it is by the player's short memory than by their long one.
    trend: f32,
    /// Its odds against a move that no view expects.
    odds: f32,
    made: u8,
}

/// The likeliest candidate.
#[derive(Debug, Clone, Copy)]
pub(super) struct Pick {
    pub(super) made: u8,
    pub(super) chance: f32,
    trend: f32,
}

/// The one weight that is a player's own: that of a move's trend. It rises while guesses that go with
/// the trend do better than was stated, which is when they have changed their habits.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Fickleness(f32);

impl Fickleness {
    const RATE: f32 = 0.2;
    /// Each move takes this off, so that only a run of evidence raises it.
    const DRAG: f32 = 0.007;
    const RANGE: std::ops::RangeInclusive<f32> = 0.0..=4.0;

    pub(crate) fn is_possible(self) -> bool {
        Self::RANGE.contains(&self.0)
    }

    #[inline]
    pub(super) fn is_high(self) -> bool {
        self.0 > 0.5
    }

    #[inline]
    pub(super) fn learn(&mut self, pick: Pick, made: u8) {
        let slope = (f32::from(pick.made == made) - pick.chance) * pick.trend;
        self.0 = (self.0 + Self::RATE * slope - Self::DRAG)
            .clamp(*Self::RANGE.start(), *Self::RANGE.end());
    }
}

/// The memory in which one prediction after another is made.
#[derive(Debug)]
pub(super) struct Candidates {
    /// By move, and zero between predictions. An empty lane of a row is written to the break's.
    shares: Vec<[f32; VIEWS]>,
    /// The moves whose shares have been written, in the first `count` places.
    nominees: [u8; 257],
    count: usize,
    is_nominee: [bool; 256],
    list: Vec<Candidate>,
    fickleness: Fickleness,
}

impl Default for Candidates {
    fn default() -> Self {
        let (shares, list) = (vec![[0.0; _]; 256], Vec::with_capacity(256));
        let is_nominee = std::array::from_fn(|made| made == usize::from(BREAK));
        Self { shares, nominees: [0; _], count: 0, is_nominee, list, fickleness: Fickleness(0.0) }
    }
}

impl Candidates {
    /// What a count is multiplied by to give its share of `total`, where one sighting is `one`.
    #[inline]
    pub(super) fn share_of_one(total: f32, one: f32) -> f32 {
        (total + PRIOR * one).recip()
    }

    /// Nominates a move, without a branch, and gives each view's share for it.
    #[inline]
    pub(super) fn shares(&mut self, made: u8) -> &mut [f32; VIEWS] {
        self.nominees[self.count] = made;
        self.count += usize::from(!replace(&mut self.is_nominee[usize::from(made)], true));
        &mut self.shares[usize::from(made)]
    }

    /// Ends the nominations.
    #[inline]
    pub(super) fn close(&mut self, fickleness: Fickleness, recency: impl Fn(u8) -> f32) {
        self.fickleness = fickleness;
        self.list.clear();
        self.list.extend(self.nominees[..take(&mut self.count)].iter().map(|&made| {
            self.is_nominee[usize::from(made)] = false;
            let mut roots = take(&mut self.shares[usize::from(made)]);
            // A share is above 1 only if its context was displaced, and has come back.
            roots.iter_mut().for_each(|it| *it = if *it < 1.0 { *it } else { 1.0 }.sqrt());
            let trend = (1..ORDERS).map(|order| roots[SHORT + order] - roots[LONG + order]).sum();
            Candidate { roots, trend, recency: recency(made), odds: 0.0, made }
        }));
    }
}

/// A number for each thing that is weighed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct Weights([[f32; 4]; (RECENCY + 1).div_ceil(4)]);

impl Weights {
    fn are_possible(&self) -> bool {
        self.all().iter().all(|weight| weight.abs() <= MAX_WEIGHT)
    }

    #[inline]
    fn all(&self) -> &[f32] {
        self.0.as_flattened()
    }

    #[inline]
    fn all_mut(&mut self) -> &mut [f32] {
        self.0.as_flattened_mut()
    }

    /// The sum is taken in four lanes, so that it is vectorised and the same everywhere.
    #[inline]
    fn logit(&self, Candidate { roots, recency, .. }: &Candidate) -> f32 {
        let (weights, mut sums) = (self.all(), [0.0; 4]);
        for (at, roots) in roots.as_chunks::<4>().0.iter().enumerate() {
            let (of_shares, of_roots) = (self.0[at], self.0[VIEWS / 4 + at]);
            for (lane, root) in roots.iter().enumerate() {
                sums[lane] += root * (of_shares[lane] * root + of_roots[lane]);
            }
        }
        sums.iter().sum::<f32>() + weights[BIAS] + weights[RECENCY] * recency
    }
}

/// The weights that all players share. It is stored with what they do.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Mixer {
    weights: Weights,
    /// The sum of the squares of each one's gradients.
    squares: Weights,
}

impl Default for Mixer {
    fn default() -> Self {
        let (mut weights, mut squares) = (Weights::default(), Weights::default());
        for view in 0..VIEWS {
            let trust = match view {
                LONG | SHORT | SHARED => 0.1,
                MINED => 4.0,
                _ => 1.0,
            };
            (weights.all_mut()[view], weights.all_mut()[VIEWS + view]) = (0.6 * trust, 0.3 * trust);
        }
        squares.all_mut().fill(FIRST_SQUARES);
        Self { weights, squares }
    }
}

impl Mixer {
    pub(super) fn is_possible(&self) -> bool {
        let is_sum = |sum: &f32| (FIRST_SQUARES..=MAX_SQUARES).contains(sum);
        self.weights.are_possible() && self.squares.all().iter().all(is_sum)
    }

    /// The likeliest of the candidates, in a game of so many `moves`.
    #[inline]
    pub(super) fn pick(&self, candidates: &mut Candidates, moves: usize) -> Option<Pick> {
        let whole = self.weigh(candidates, moves);
        let best = candidates.list.iter().reduce(|a, b| if b.odds > a.odds { b } else { a })?;
        Some(Pick { made: best.made, chance: best.odds / whole, trend: best.trend })
    }

    /// Learns from the move that was `made`.
    pub(super) fn learn(&mut self, candidates: &mut Candidates, moves: usize, made: u8) {
        let (whole, mut gradient) = (self.weigh(candidates, moves), Weights::default());
        let gradient = gradient.all_mut();
        for Candidate { roots, recency, odds, made: expected, .. } in &candidates.list {
            let error = f32::from(*expected == made) - odds / whole;
            for (view, root) in roots.iter().enumerate() {
                gradient[view] += error * root * root;
                gradient[VIEWS + view] += error * root;
            }
            gradient[BIAS] += error;
            gradient[RECENCY] += error * recency;
        }
        let all = self.weights.all_mut().iter_mut().zip(self.squares.all_mut());
        for ((weight, squares), &slope) in all.zip(&*gradient) {
            *squares = (*squares + slope * slope).clamp(FIRST_SQUARES, MAX_SQUARES);
            *weight = (*weight + RATE * slope / squares.sqrt()).clamp(-MAX_WEIGHT, MAX_WEIGHT);
        }
    }

    /// Gives each candidate its odds, and returns the sum of those of all the moves.
    #[inline]
    fn weigh(&self, Candidates { list, fickleness, .. }: &mut Candidates, moves: usize) -> f32 {
        let mut whole = moves.saturating_sub(list.len()) as f32;
        for candidate in list {
            let logit = self.weights.logit(candidate) + fickleness.0 * candidate.trend;
            candidate.odds = exp(logit.clamp(-MAX_LOGIT, MAX_LOGIT));
            whole += candidate.odds;
        }
        whole
    }
}

/// Within 0.4%, which the weights and the calibration absorb. It is several times as fast as libm's.
#[inline]
fn exp(logit: f32) -> f32 {
    let bits = ((logit * std::f32::consts::LOG2_E + 127.0) * (1 << 23) as f32) as i32 as u32;
    let (whole, part) = (f32::from_bits(bits & 0xff80_0000), (bits & 0x7f_ffff) as f32);
    let part = part / (1 << 23) as f32;
    whole * (1.0 + part * (0.6565 + 0.3435 * part))
}
