//! From a tree of counts and a player's latest moves to the likely next one.
//!
//! The adaptive predictor has a **view** for each length of context and each of two memories, the
//! long and the short. A view's chance for a move is how often that move followed the context, drawn
//! towards the view with a shorter context as far as it has little to go on. The views are weighed
//! by how well each has lately foretold this player.

use npcgrid_protocol::mining::MAX_PATTERN_LENGTH;

use super::tree::{RECENT_ONE, Tree};
use crate::rules::merge::{Bound, ONE};
use crate::rules::{PredictionRules, Predictor};

/// How many sightings the shorter view is worth: to the long memory of single moves and pairs, which
/// has little else to fall back on, and to the rest.
const FIRST_PRIOR: f32 = 0.5;
const PRIOR: f32 = 2.0;
/// Added to a view's chance when it is scored, so that one slip of the player's does not ruin it.
const MERCY: f32 = 0.1;
/// The share of all weight that is dealt out evenly after each move, so that any view can come back.
const SHARED_WEIGHT: f32 = 0.01;

/// A player's latest moves, the newest first.
pub(super) type Context = [u8; MAX_PATTERN_LENGTH - 1];
/// A number for each view: by memory, and then by the length of its context.
pub(super) type Views = [[f32; MAX_PATTERN_LENGTH]; 2];

/// The weights of a player of whom nothing is known.
pub(super) const EVEN_WEIGHTS: Views = [[0.1; MAX_PATTERN_LENGTH]; 2];
const LONG: usize = 0;
const SHORT: usize = 1;

/// The likeliest move, and its chance.
pub(super) type Guess = Option<(u8, f64)>;

/// Memory that all players share.
#[derive(Debug, Default)]
pub(super) struct Forecaster {
    /// Each move in the tree, with how often it has followed each view's context.
    followers: Vec<(u8, Views)>,
    totals: Views,
}

impl Forecaster {
    pub(super) fn guess(
        &mut self,
        rules: &PredictionRules,
        tree: &Tree,
        context: &Context,
        weights: &Views,
    ) -> Guess {
        if rules.predictor == Predictor::Paper {
            return papers_guess(rules, tree, context[0]);
        }
        self.gather(rules, tree, context);
        let views =
            || views(rules).map(|(memory, length)| (memory, length, weights[memory][length]));
        let whole: f32 = views().map(|(_, _, weight)| weight).sum();
        let guesses = self.followers.iter().map(|(symbol, counts)| {
            let chances = self.chances(rules, counts);
            let sum: f32 = views().map(|(memory, at, weight)| weight * chances[memory][at]).sum();
            (*symbol, f64::from(sum / whole).min(1.0))
        });
        guesses.reduce(|best, other| if other.1 > best.1 { other } else { best })
    }

    /// Shifts `weights` towards the views that gave the move now `made` the best chance.
    pub(super) fn score(
        &mut self,
        rules: &PredictionRules,
        tree: &Tree,
        context: &Context,
        made: u8,
        weights: &mut Views,
    ) {
        if rules.predictor == Predictor::Paper {
            return;
        }
        self.gather(rules, tree, context);
        let counts = self.followers.iter().find(|(symbol, _)| *symbol == made);
        let chances = self.chances(rules, &counts.map(|(_, counts)| *counts).unwrap_or_default());
        let mut whole = 0.0;
        for (memory, length) in views(rules) {
            weights[memory][length] *= chances[memory][length] + MERCY;
            whole += weights[memory][length];
        }
        let (kept, dealt) =
            ((1.0 - SHARED_WEIGHT) / whole, SHARED_WEIGHT / views(rules).count() as f32);
        for (memory, length) in views(rules) {
            weights[memory][length] = weights[memory][length] * kept + dealt;
        }
    }

    /// A pattern is a move and then its context, so each move has one path that matches.
    fn gather(&mut self, rules: &PredictionRules, tree: &Tree, context: &Context) {
        self.followers.clear();
        self.totals = Views::default();
        // The length of the last match, until the nodes have left its subtree.
        let mut matched = 0;
        for node in &tree.nodes {
            if node.length == 1 {
                self.followers.push((node.last, Views::default()));
            } else if node.length != matched + 1 || node.last != context[usize::from(matched) - 1] {
                matched = if node.length <= matched { 0 } else { matched };
                continue;
            }
            matched = node.length;
            let assumed = if rules.merge.bound == Bound::Memory { node.slack } else { 0 };
            let long = node.count.saturating_sub(assumed) as f32 / ONE as f32;
            let short = f32::from(node.recent) / f32::from(RECENT_ONE);
            let Some((_, counts)) = self.followers.last_mut() else { continue };
            for (memory, count) in [(LONG, long), (SHORT, short)] {
                counts[memory][usize::from(matched) - 1] = count;
                self.totals[memory][usize::from(matched) - 1] += count;
            }
        }
    }

    /// Each view's chance for a move with these counts.
    fn chances(&self, rules: &PredictionRules, counts: &Views) -> Views {
        let (mut chances, even) = (Views::default(), 1.0 / rules.moves.len() as f32);
        for (memory, length) in views(rules) {
            let (shorter, prior) = match (memory, length) {
                (_, 0) => (even, FIRST_PRIOR),
                (LONG, 1) => (chances[LONG][0], FIRST_PRIOR),
                // What has not come up lately is still as it used to be.
                (_, 1) => (chances[LONG][1], PRIOR),
                _ => (chances[memory][length - 1], PRIOR),
            };
            chances[memory][length] =
                (counts[memory][length] + prior * shorter) / (self.totals[memory][length] + prior);
        }
        chances
    }
}

fn views(rules: &PredictionRules) -> impl Iterator<Item = (usize, usize)> + use<> {
    let lengths = 0..usize::from(rules.recipe.pattern_length);
    lengths.flat_map(|length| [(LONG, length), (SHORT, length)])
}

/// The commonest frequent pair that begins with the `latest` move, and its share of all sequences.
fn papers_guess(rules: &PredictionRules, tree: &Tree, latest: u8) -> Guess {
    let first = tree.nodes.iter().position(|node| (node.length, node.last) == (1, latest))?;
    let below = tree.nodes[first + 1..].iter().take_while(|node| node.length > 1);
    let pairs = below.filter(|node| node.length == 2);
    let best = pairs.reduce(|best, other| if other.count > best.count { other } else { best })?;
    let is_frequent = best.count > 0 && tree.is_frequent(best.count, &rules.merge);
    is_frequent.then(|| (best.last, f64::from(best.count) / f64::from(tree.total)))
}
