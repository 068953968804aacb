//! The `[prediction]` table of the settings, as it is written and once it is checked.

use std::ops::RangeInclusive;

use npcgrid_protocol::mining::{BREAK, MAX_PATTERN_LENGTH, MAX_SEQUENCE_LENGTH, Recipe, Shape};
use serde::Deserialize;
use toml::Spanned;

use super::are_the_same;
use super::check::read;
use super::file::{Given, any_case};
use super::merge::{Bound, Fade, Merge, ONE};
use super::{Fault, ReloadError, fault, needs_restart};
use crate::moves::{Move, Response};

const MAX_MOVES: usize = BREAK as usize;
const MAX_NAME_BYTES: usize = 64;
/// The longest pattern that the adaptive predictor counts by itself.
const COUNTED_LENGTH: usize = 5;

/// A player's likeliest next move.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Guess {
    pub(crate) next: Move,
    pub(crate) chance: f64,
}

/// `[prediction]`.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PredictionTable {
    moves: Option<Vec<Spanned<String>>>,
    #[serde(default, deserialize_with = "any_case")]
    predictor: Option<Predictor>,
    #[serde(default, deserialize_with = "any_case")]
    merge: Option<Algorithm>,
    batch: Given<i64>,
    sequence_length: Given<i64>,
    pattern_length: Given<i64>,
    nodes: Given<i64>,
    support: Given<f64>,
    error: Given<f64>,
    batch_support: Given<f64>,
    prune_every: Given<i64>,
    short_half_life: Given<f64>,
    long_half_life: Given<f64>,
    recall: Given<i64>,
    audit_rate: Given<f64>,
    counter_from: Given<f64>,
    defend_above: Given<f64>,
}

impl PredictionTable {
    /// As a tree spells them: in lower case, with one space between words.
    pub(super) fn move_words(&self) -> Vec<String> {
        let names = self.moves.iter().flatten().map(|name| name.get_ref().to_ascii_lowercase());
        names.map(|name| Vec::from_iter(name.split_whitespace()).join(" ")).collect()
    }

    /// Whether it has a key that is only about mining, and that a reload cannot change.
    fn asks_for_mining(&self) -> bool {
        let numbers = [&self.batch, &self.nodes, &self.recall];
        self.merge.is_some() || self.error.is_some() || numbers.iter().any(|it| it.is_some())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Predictor {
    /// The chance of each move after the player's latest ones, by counts that fade.
    Adaptive,
    /// The commonest pair that begins with the latest move.
    Paper,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Algorithm {
    MssMb,
    MssBe,
}

/// How habits are learned and answered.
#[derive(Debug, Clone)]
pub(crate) struct PredictionRules {
    pub(crate) moves: Vec<String>,
    pub(crate) predictor: Predictor,
    /// How many lengths of context the adaptive predictor counts, from 0 up.
    pub(crate) orders: usize,
    /// What it multiplies the weight of each new move by, in each memory.
    pub(crate) long_growth: f32,
    pub(crate) short_growth: f32,
    /// Whether moves go out to be mined.
    pub(crate) is_mining: bool,
    pub(crate) recipe: Recipe,
    pub(crate) merge: Merge,
    /// `recall`, in batches.
    recall_batches: usize,
    pub(crate) audit_rate: f32,
    counter_from: f64,
    defend_above: f64,
}

impl PredictionRules {
    /// Checks every value of `table`.
    pub(crate) fn new(table: &PredictionTable) -> Result<Self, Fault> {
        let predictor = table.predictor.unwrap_or(Predictor::Adaptive);
        let (is_paper, algorithm) =
            (predictor == Predictor::Paper, table.merge.unwrap_or(Algorithm::MssMb));
        let is_bounded_error = algorithm == Algorithm::MssBe;
        let (paper, adaptive) = ("`predictor = \"paper\"`", "`predictor = \"adaptive\"`");
        needs("sequence_length", &table.sequence_length, is_paper, paper)?;
        needs("batch_support", &table.batch_support, is_paper, paper)?;
        needs("short_half_life", &table.short_half_life, !is_paper, adaptive)?;
        needs("batch_support", &table.batch_support, is_bounded_error, "`merge = \"mss-be\"`")?;
        needs("prune_every", &table.prune_every, is_bounded_error, "`merge = \"mss-be\"`")?;

        let support = share("support", &table.support, 2..=ONE)?.unwrap_or(20);
        let error = share("error", &table.error, 1..=support - 1)?.unwrap_or(support / 2);
        let batch_support = share("batch_support", &table.batch_support, 0..=error)?;
        let (recipe, moves_per_batch) = recipe(table, predictor, batch_support.unwrap_or(error))?;
        let prune_every = read("prune_every", &table.prune_every, 1..=10_000)?.unwrap_or(32) as u32;
        let short = read("short_half_life", &table.short_half_life, 4.0..=500.0)?.unwrap_or(32.0);
        let long = read("long_half_life", &table.long_half_life, 100.0..=f64::INFINITY)?;
        let long = long.unwrap_or(if is_paper { f64::INFINITY } else { 4000.0 });
        let merge = Merge {
            bound: if is_bounded_error { Bound::Error { prune_every } } else { Bound::Memory },
            max_nodes: read("nodes", &table.nodes, 2..=8192)?.unwrap_or(512) as usize - 1,
            support,
            error,
            least_count: recipe.least_count.into(),
            long_fade: Fade::after(moves_per_batch as f64 / long),
            short_fade: Fade::after(moves_per_batch as f64 / short),
        };
        let recall = read("recall", &table.recall, 1..=16_384)?.unwrap_or(1024) as usize;
        Ok(Self {
            moves: moves(table.moves.as_deref().unwrap_or_default())?,
            predictor,
            orders: COUNTED_LENGTH.min(recipe.pattern_length.into()),
            long_growth: libm::exp2(long.recip()) as f32,
            short_growth: libm::exp2(short.recip()) as f32,
            is_mining: is_paper
                || usize::from(recipe.pattern_length) > COUNTED_LENGTH
                || table.asks_for_mining(),
            recipe,
            merge,
            recall_batches: recall.div_ceil(moves_per_batch),
            audit_rate: read("audit_rate", &table.audit_rate, 0.0..=1.0)?.unwrap_or(0.25) as f32,
            counter_from: read("counter_from", &table.counter_from, 0.0..=1.0)?.unwrap_or(0.5),
            defend_above: read("defend_above", &table.defend_above, 0.0..=1.0)?.unwrap_or(0.0),
        })
    }

    /// Whether what has been learned under these rules means the same under `next`.
    pub(crate) fn allows(&self, next: &Self) -> Result<(), ReloadError> {
        let Merge { long_fade, short_fade, .. } = self.merge;
        let mining = |it: &Self| {
            (
                it.is_mining,
                it.recipe,
                it.recall_batches,
                Merge { long_fade, short_fade, ..it.merge },
            )
        };
        if !are_the_same(&self.moves, &next.moves) {
            Err(needs_restart("the list of `prediction.moves`"))
        } else if mining(self) != mining(next) {
            Err(needs_restart("how `[prediction]` batches, mines and merges"))
        } else {
            Ok(())
        }
    }

    /// The names of the moves, as they were declared.
    pub(crate) fn move_names(&self) -> &[String] {
        &self.moves
    }

    /// The move called `name`, in any letter case.
    pub(crate) fn move_named(&self, name: &str) -> Option<Move> {
        let index = self.moves.iter().position(|known| known.eq_ignore_ascii_case(name));
        index.map(|index| Move::from_index(index as u8))
    }

    /// The most that may wait in a journal.
    pub(crate) fn most_batches(&self) -> usize {
        3 * self.recall_batches
    }

    /// The response to a move that is expected with this chance.
    pub(crate) fn response(&self, chance: f64) -> Response {
        if chance >= self.counter_from {
            Response::Counter
        } else if chance > self.defend_above {
            Response::Defend
        } else {
            Response::TakeHit
        }
    }
}

/// With the number of moves in a batch.
fn recipe(
    table: &PredictionTable,
    predictor: Predictor,
    batch_support: u32,
) -> Result<(Recipe, usize), Fault> {
    let sequences = read("batch", &table.batch, 1..=u8::MAX.into())?;
    let pattern_length = |most: i64| {
        read("pattern_length", &table.pattern_length, 2..=most.min(MAX_PATTERN_LENGTH as i64))
    };
    if predictor == Predictor::Adaptive {
        let sequences = sequences.unwrap_or(8) as u8;
        let pattern_length = pattern_length(i64::MAX)?.unwrap_or(5) as u8;
        let recipe = Recipe { shape: Shape::Contexts, sequences, pattern_length, least_count: 1 };
        return Ok((recipe, sequences.into()));
    }
    let length = read("sequence_length", &table.sequence_length, 2..=MAX_SEQUENCE_LENGTH as i64)?;
    let (sequences, length) = (sequences.unwrap_or(4) as u8, length.unwrap_or(2));
    let recipe = Recipe {
        shape: Shape::Subsequences(length as u8),
        sequences,
        pattern_length: pattern_length(length)?.unwrap_or(2) as u8,
        least_count: (batch_support * u32::from(sequences)).div_ceil(ONE).max(1) as u8,
    };
    match &table.sequence_length {
        Some(length) if recipe.most_batches() == 0 => Err(fault(
            length,
            format!(
                "one batch could have {} patterns, which is more than a job can report; \
                 lower `batch`, `sequence_length` or `pattern_length`",
                recipe.most_patterns()
            ),
        )),
        _ => Ok((recipe, recipe.batch_bytes())),
    }
}

fn moves(names: &[Spanned<String>]) -> Result<Vec<String>, Fault> {
    let mut moves = Vec::<String>::new();
    for entry in names {
        let name = entry.get_ref();
        let message = if moves.len() == MAX_MOVES {
            format!("there may be at most {MAX_MOVES} moves")
        } else if !(1..=MAX_NAME_BYTES).contains(&name.len()) {
            format!("the name of a move must have 1 to {MAX_NAME_BYTES} bytes")
        } else if moves.iter().any(|known| known.eq_ignore_ascii_case(name)) {
            format!("the move {name:?} is listed twice")
        } else {
            moves.push(name.clone());
            continue;
        };
        return Err(fault(entry, message));
    }
    Ok(moves)
}

/// Refuses a key that would have no effect.
fn needs<T>(key: &str, value: &Given<T>, has_it: bool, what: &str) -> Result<(), Fault> {
    match value {
        Some(value) if !has_it => Err(fault(value, format!("`{key}` needs {what}"))),
        _ => Ok(()),
    }
}

/// In whole thousandths, so that no rounding moves a threshold.
fn share(key: &str, value: &Given<f64>, range: RangeInclusive<u32>) -> Result<Option<u32>, Fault> {
    let fraction = |thousandths: u32| f64::from(thousandths) / f64::from(ONE);
    let written = read(key, value, fraction(*range.start())..=fraction(*range.end()))?;
    let Some((written, value)) = written.zip(value.as_ref()) else { return Ok(None) };
    let thousandths = (written * f64::from(ONE)).round() as u32;
    if fraction(thousandths) == written {
        return Ok(Some(thousandths));
    }
    Err(fault(value, format!("`{key}` must be a multiple of 0.001, not {written}")))
}
